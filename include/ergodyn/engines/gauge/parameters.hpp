// The parameters of a GaugeTheory. The action is S = β Σ (1 − P), where P is the normalised trace
// of a plaquette. Lengths are in lattice spacings, and the last axis is time.
#pragma once

#include <ergodyn/engines/gauge/flow_options.hpp>
#include <ergodyn/policies/lattice.hpp>
#include <ergodyn/run/parameter.hpp>

#include <filesystem>

namespace ergodyn {

/// The initial links of a gauge theory.
enum class GaugeStart {
  cold,  ///< every link is the identity
  hot,   ///< every link is drawn from the Haar measure
};

/// Selects the Wilson loops to measure, and how their noise is reduced.
struct WilsonLoopOptions {
  int size = 0;   ///< the largest R and T, at most 64 and half the shortest side; 0 for no loops
  int smear = 0;  ///< steps of APE smearing of the spatial links
  double smear_weight = 0.5;  ///< weight of each staple in smearing; the link's own is 1
  bool multihit = false;      ///< whether temporal links are replaced with their exact means
  /// The static potential is ln(W(R, T) / W(R, T + 1)) at this T, which must be below `size`. 0
  /// selects min(3, size − 1).
  int potential_time = 0;

  /// Lists the options for the checks, the summary and the driver's flags.
  std::vector<Parameter> declare() {
    std::vector<Parameter> all{
        Parameter("wilson_loops", size,
                  "measure Wilson loops up to N x N, with Creutz ratios, the static potential "
                  "and, if N >= 3, the string tension"),
        Parameter("smear", smear, "steps of APE smearing of the loops' spatial links")
            .between(0, 10000),
        Parameter("smear_weight", smear_weight, "weight of each staple in APE smearing")
            .between(0, 1e6),
        Parameter("multihit", multihit,
                  "reduce the loops' noise by replacing their temporal links with exact means"),
        Parameter("potential_time", potential_time,
                  "take the potential from loops of N and N + 1 steps in time; 0 selects 3, or "
                  "less if the loops are smaller")
            .unrecorded()};
    // Without loops, the other options stay out of the summary, but are still checked.
    for (std::size_t i = 1; size == 0 && i < all.size(); ++i) all[i].unrecorded();
    return all;
  }
};

/// The Markov chain of a gauge theory.
enum class GaugeAlgorithm {
  heat_bath,  ///< a step is a sweep of heat bath
  hmc,        ///< a step is a trajectory of hybrid Monte Carlo
};

/// Options of hybrid Monte Carlo.
struct HmcOptions {
  /// The most steps that a trajectory may have.
  static constexpr int max_steps = 10000;

  /// The scheme of the molecular dynamics, which must be reversible. The default is that of the
  /// model's `Integrator` policy, or else BlanesMoan4.
  std::optional<Scheme> integrator{};
  /// The mean length of a trajectory, for the kinetic energy ½ Σ pₐ² of standard generators. Each
  /// trajectory's length is drawn within 20% of it, so that no mode returns to where it started.
  double trajectory_length = 1;
  int steps = 0;       ///< steps of the integrator in a trajectory; 0 lets the model choose
  Index tuning = 100;  ///< if `steps` is 0, this many trajectories tune it; discard them as warm-up

  /// Lists the options for the checks, the summary and the driver's flags.
  std::vector<Parameter> declare() {
    return {
        Parameter("integrator", integrator,
                  "the scheme of HMC: leapfrog, symplectic4, pefrl, symplectic6, blanes-moan6 "
                  "or, by default, blanes-moan4"),
        Parameter("trajectory_length", trajectory_length, "the mean length of an HMC trajectory")
            .above(0)
            .below(1000),
        Parameter("hmc_steps", steps,
                  "steps of the integrator in a trajectory; 0 tunes them during the warm-up")
            .between(0, max_steps),
        Parameter("hmc_tuning", tuning, "the trajectories that tune the step size")
            .at_least(0)
            .used_if(steps == 0)
            .without_flag()};
  }
};

/// Parameters of a GaugeTheory.
/// @tparam Order the tag of the model's `Lattice` policy
template <class Order>
struct GaugeParametersOf {
  std::vector<Index> size{};  ///< two to four even sides, x first and time last; all are periodic
  double beta = 2.3;          ///< the coupling β; for SU(N) it is 2N/g²
  int overrelax = 0;          ///< sweeps of overrelaxation at the end of each step
  GaugeStart start = GaugeStart::cold;  ///< the initial links, unless a file is loaded
  /// An ILDG or NERSC file to start from. If the file states its size, `size` may be empty.
  std::filesystem::path load{};
  std::uint64_t seed = 1;    ///< of all the random numbers
  std::uint64_t stream = 0;  ///< selects one of the seed's independent random streams

  WilsonLoopOptions loops{};  ///< the Wilson loops that a run measures
  /// A run measures the Polyakov-loop correlator up to this distance, which is at most half the
  /// shortest spatial side.
  int correlator = 0;
  FlowOptions flow{};  ///< the gradient flow that a run measures

  Communicator ranks{};  ///< the MPI ranks among which the lattice is divided
  /// The number of ranks along each axis. The model chooses where it is 0, or if the list is empty.
  std::vector<Index> rank_grid{};
  Order lattice{};  ///< settings of the update order, such as DoubleCheckerboard's tile size

  /// The Markov chain. A model with an `Action` policy always uses hybrid Monte Carlo.
  GaugeAlgorithm algorithm = GaugeAlgorithm::heat_bath;
  HmcOptions hmc{};  ///< the options of hybrid Monte Carlo

  /// Lists the parameters for the checks, the summary and the driver's flags.
  std::vector<Parameter> declare() {
    static constexpr const char* starts[] = {"cold", "hot"};
    std::vector<Parameter> all{
        Parameter("size", size,
                  "two to four even sides, with time last; with --load, the default is the file's")
            .scanned(),
        Parameter("beta", beta,
                  "the coupling of the Wilson action; with --load, the default is the file's")
            .between(0, 1e6)
            .scanned(),
        Parameter("overrelax", overrelax, "sweeps of overrelaxation after each sweep of heat bath")
            .between(0, 1000),
        Parameter("start", start, "the initial links")
            .one_of(starts)
            .used_if(load.empty())
            .without_flag(),
        Parameter("seed", seed, "of the random numbers"),
        Parameter("stream", stream, "the random stream").without_flag(),
        Parameter("polyakov_correlator", correlator,
                  "measure the correlator of Polyakov loops up to this distance"),
        Parameter("rank_grid", rank_grid,
                  "the MPI ranks along each axis, as in 1x1x2x2; by default, the grid with the "
                  "smallest halos")
            .unrecorded()};
    static constexpr const char* algorithms[] = {"heatbath", "hmc"};
    std::vector<Parameter> of_hmc = hmc.declare();
    of_hmc.insert(of_hmc.begin(), Parameter("algorithm", algorithm,
                                            "a sweep is heat bath, or a trajectory of hybrid Monte "
                                            "Carlo")
                                      .one_of(algorithms));
    for (Parameter& parameter : of_hmc) {
      if (algorithm == GaugeAlgorithm::heat_bath) parameter.unrecorded();
    }
    for (const std::vector<Parameter>& more : {of_hmc, loops.declare(), flow.declare()})
      all.insert(all.end(), more.begin(), more.end());
    return all;
  }
};

/// Parameters of a GaugeTheory with the default `Lattice` policy.
using GaugeParameters = GaugeParametersOf<Checkerboard>;

// Checks of the options for measurements, which also depend on each other and on the lattice's
// size. Each throws an InputError.
namespace detail::gauge {

inline void check(const WilsonLoopOptions& loops, const std::vector<Index>& size) {
  const Index max_size = std::min<Index>(*std::min_element(size.begin(), size.end()) / 2, 64);
  require(loops.size >= 0 && loops.size <= max_size, "wilson-loops is ", loops.size,
          "; it must be from 0 to ", max_size, " (at most half the shortest side, and at most 64)");
  check_parameters(loops);
  require_within("potential-time", loops.potential_time, 0, std::max(0, loops.size - 1));
}

inline void check_correlator(int distance, const std::vector<Index>& size) {
  require_within<Index>("polyakov-correlator", distance, 0,
                        *std::min_element(size.begin(), size.end() - 1) / 2);
}

}  // namespace detail::gauge
}  // namespace ergodyn
