// What an Ising model is given. H = −J Σ s s' − h Σ s over nearest neighbours, and k_B = 1.
#pragma once

#include <ergodyn/engines/coloured_sweep/parameters.hpp>

namespace ergodyn {

/// Of the square lattice, for |J| = 1: 2 / ln(1 + √2).
inline constexpr double ising_critical_temperature = 2.269185314213022;

enum class IsingAlgorithm { metropolis, heat_bath, swendsen_wang };

enum class IsingStart {
  cold,  ///< the ground state: along the field, or staggered
  hot,   ///< each spin at random
};

template <class Order = Checkerboard>
struct IsingParameters {
  std::vector<Index> size{};  ///< one to four even sides, x first; all are periodic
  /// Each replica has a lattice at each of them.
  std::vector<double> temperatures{ising_critical_temperature};
  double coupling = 1;  ///< J; negative for an antiferromagnet
  double field = 0;     ///< h
  IsingAlgorithm algorithm = IsingAlgorithm::metropolis;
  IsingStart start = IsingStart::cold;
  std::uint64_t seed = 1;
  Index replicas = 1;
  /// Parallel tempering: the steps between swaps of neighbours in `temperatures`; 0 for none.
  Index swap_every = 0;
  Order lattice{};
  /// The ranks share the replicas if there are enough, and else cut each lattice into slabs.
  Communicator ranks{};
  SweepTuning tuning{};
};

}  // namespace ergodyn
