// What a coloured sweep is given.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/policies/lattice.hpp>

#include <vector>

namespace ergodyn {

/// How the sweep runs. None of it changes a bit of the result, and the defaults are the fastest
/// measured; the rest is for benchmarks and tests.
struct SweepTuning {
  /// Keep a lattice in one core's cache, or in the GPU's shared memory, where that pays.
  bool resident = true;
  /// The layers that a GPU's blocks repeat of each other's slabs, an even number; 0 lets it choose.
  int ghost_layers = 0;
  /// The layers that one thread of a streaming sweep takes; 0 lets it choose.
  int run_layers = 0;
};

template <class Order = Checkerboard>
struct SweepParameters {
  std::vector<Index> size{};  ///< one to four even sides, x first; all are periodic
  std::uint64_t seed = 1;
  Index replicas = 1;
  /// Each replica has one lattice for each group, such as a temperature. The number names the
  /// group's random stream, so that its lattices need not depend on what else is in the batch.
  std::vector<std::uint64_t> groups{0};
  Order lattice{};
  /// The ranks share the replicas if there are enough, and else cut each lattice into slabs.
  Communicator ranks{};
  SweepTuning tuning{};
};

}  // namespace ergodyn
