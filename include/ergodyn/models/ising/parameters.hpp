// The parameters of the Ising model. Its energy is H = −J Σ s s' − h Σ s, summed over pairs of
// nearest neighbours and over sites, with s = ±1 and k_B = 1.
#pragma once

#include <ergodyn/engines/coloured_sweep/parameters.hpp>

namespace ergodyn {

/// The critical temperature of the square lattice for |J| = 1: 2 / ln(1 + √2).
inline constexpr double ising_critical_temperature = 2.269185314213022;

/// The most sites that a lattice may have under Swendsen–Wang, which numbers them in 32 bits.
inline constexpr Index ising_max_cluster_sites = (Index{1} << 32) - 2;

/// The Monte Carlo update of an Ising model.
enum class IsingAlgorithm {
  metropolis,     ///< flips single spins with probability min(1, exp(−ΔH/T))
  heat_bath,      ///< flips single spins with probability 1 / (1 + exp(ΔH/T))
  swendsen_wang,  ///< flips clusters, which is far faster near the critical point
};
/// The initial spins of an Ising model.
enum class IsingStart {
  cold,  ///< the ground state: along the field, or staggered
  hot,   ///< each spin at random
};

/// Parameters of an Ising model.
/// @tparam Order the tag of the model's `Lattice` policy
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
