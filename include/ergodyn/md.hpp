// The front header of molecular dynamics: the model Md, the shipped force terms, and the
// readers and writers of atom files. It needs only Kokkos. Trajectories need HDF5, and are in
// <ergodyn/models/md/trajectory.hpp>.
#pragma once

#include <ergodyn/engines/pair_forces.hpp>
#include <ergodyn/models/md/bonded.hpp>
#include <ergodyn/models/md/eam.hpp>
#include <ergodyn/models/md/eam_file.hpp>
#include <ergodyn/models/md/external_fields.hpp>
#include <ergodyn/models/md/files.hpp>
#include <ergodyn/models/md/lennard_jones.hpp>

namespace ergodyn {

/// Molecular dynamics with any force terms. PairForces has the constructor
/// and the policies, and PairSystem the member functions.
template <class Space, class... Policies>
using Md = PairForces<Space, Policies...>;

}  // namespace ergodyn
