// Molecular dynamics with the Lennard-Jones potential, or your own. Needs Kokkos alone.
#pragma once

#include <ergodyn/engines/pair_forces.hpp>
#include <ergodyn/models/md/files.hpp>
#include <ergodyn/models/md/lennard_jones.hpp>

namespace ergodyn {

template <class Space, class... Policies>
using Md = PairForces<Space, Policies...>;

}  // namespace ergodyn
