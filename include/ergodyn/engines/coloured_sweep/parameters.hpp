// The parameters of a ColouredSweep: the shape and number of its lattices, and how they are run.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/engines/coloured_sweep/offsets.hpp>
#include <ergodyn/policies/lattice.hpp>

namespace ergodyn {

/// Overrides the engine's choice of kernels, for benchmarks and tests. No setting changes a result,
/// and the defaults are the fastest measured. A layer is a cross-section of the lattice at one
/// value of its last coordinate.
struct SweepTuning {
  /// Whether lattices may stay in one core's cache, or in the GPU's shared memory, for many sweeps.
  /// If false, each half sweep is a pass over main memory.
  bool resident = true;
  /// When a GPU splits a resident lattice into slabs, the ghost layers on each side of a slab:
  /// even, and at most 64. A value that fits in shared memory also forces the use of slabs. 0 lets
  /// the engine choose.
  int ghost_layers = 0;
  /// The consecutive layers that one thread updates in a pass over main memory, at most 2^20. 0
  /// lets the engine choose.
  int run_layers = 0;
  /// Makes a GPU stream both colours in one launch wherever it can, even if that is slower.
  bool both_colours = false;
};

/// Parameters of a ColouredSweep, which holds `replicas * groups.size()` lattices, at most 2^30.
/// @tparam Order the tag of the sweep's `Lattice` policy
template <class Order = Checkerboard>
struct SweepParameters {
  /// The sides in sites, x first: one to four numbers, from 2 to below 2^30. On a hypercubic
  /// lattice, those that are periodic must be even.
  std::vector<Index> size{};
  std::uint64_t seed = 1;  ///< seed of all the random numbers
  Index replicas = 1;      ///< independent lattices in each group; at least 1
  /// One entry per group of lattices, from 1 to 2^20 of them. A rule sees the group's index, and
  /// may use it to look up a temperature, say. The entry's value selects the group's random stream,
  /// so a group gives the same results whatever else is in the batch. Give each a different value.
  std::vector<std::uint64_t> groups{0};
  Order lattice{};  ///< settings of the site order, such as DoubleCheckerboard's tile size
  /// The MPI ranks; by default, this process alone. With at least as many samples as ranks, each
  /// rank gets whole samples. Otherwise every lattice is cut into slabs along its last axis.
  Communicator ranks{};
  SweepTuning tuning{};  ///< choice of kernels; it never changes a result
  Offsets
      offsets{};  ///< the offsets to a site's neighbours; by default, those of a hypercubic lattice
  Array<bool, max_axes>
      open{};  ///< for each axis, whether it is open; by default, all are periodic
  /// The consecutive replicas that make one sample; it divides `replicas`. A sample's replicas
  /// share its Quenched data, and are never on different ranks.
  Index replicas_per_sample = 1;
};

namespace detail {
/// The product of the sides. It is a double, since the sides may not have been checked yet.
inline double site_count(const std::vector<Index>& size) {
  double sites = 1;
  for (const Index side : size) sites *= static_cast<double>(side);
  return sites;
}
}  // namespace detail

}  // namespace ergodyn
