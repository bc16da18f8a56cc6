// AtomsFrame: the part of a configuration that changes from step to step, as a trajectory takes it
// from a model.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>

#include <functional>
#include <span>

namespace ergodyn {

/// The state of the atoms at one step, without their ids, types, bonds and other constants. It
/// refers to host memory that it does not own. Its fields mean the same as those of Atoms.
struct AtomsFrame {
  /// The memory of one atom's position, velocity and image flags.
  static constexpr Index bytes_per_atom = 2 * sizeof(Vector3) + sizeof(Array<int, 3>);

  PeriodicBox box{};                        ///< the box at this step
  std::span<const Vector3> positions{};     ///< one for each atom
  std::span<const Vector3> velocities{};    ///< if empty, all are 0
  std::span<const Array<int, 3>> images{};  ///< the image flags; if empty, all are 0
  Index step = 0;                           ///< the steps that the model has taken
  double time = 0;                          ///< the simulated time

  /// Refers to the state of `atoms`, which must outlive the frame.
  static AtomsFrame of(const Atoms& atoms) {
    return {atoms.box, atoms.positions, atoms.velocities, atoms.images, atoms.step, atoms.time};
  }

  /// The number of atoms.
  Index size() const { return std::ssize(positions); }
  /// The velocity of atom i, from 0.
  Vector3 velocity(Index i) const {
    return velocities.empty() ? Vector3{} : velocities[to_size(i)];
  }
  /// The image flags of atom i.
  Array<int, 3> image(Index i) const {
    return images.empty() ? Array<int, 3>{} : images[to_size(i)];
  }
};

/// Returns a frame of an earlier step, once it has reached the host. Any thread may call it. The
/// frame is valid while the function, or a copy of it, exists; destroy it before Kokkos ends.
using PendingFrame = std::function<AtomsFrame()>;

}  // namespace ergodyn
