// The parameters of a MeanField model: those of the whole batch, those that one replica may
// override, and the tuning of the kernels.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/index.hpp>
#include <ergodyn/run/parameter.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace ergodyn {

/// Overrides the engine's choice of kernels, for benchmarks and tests. The defaults are the fastest
/// measured. No setting changes a bit of the result under `Reducer<Tree>` or `Reducer<Exact>`.
struct MeanFieldTuning {
  /// Allows the resident kernels, which keep a replica in one core's cache or in the GPU's
  /// registers for all the steps. Otherwise the streamed kernels read the particles from memory at
  /// each stage.
  bool resident = true;
  /// A CPU caches cos q and sin q from one stage to the next for up to this many particles. With
  /// more particles, it computes them twice.
  Index max_cached_phases = Index{1} << 18;
  /// The streamed GPU kernel writes the particles back once in this many stages, from 1 to 8, and
  /// recomputes the stages in between.
  int stages_per_store = 2;
  /// Particles per block of the resident GPU kernel: a power of two from 128 to 4096, or 0 to let
  /// the engine choose.
  int block_particles = 0;
};

/// The parameters of a MeanField model, also known as `Model::Parameters`.
template <class Interaction, class SchemeTag>
struct MeanFieldParameters {
  Index particles = 0;        ///< N of each replica, over all ranks; at least the number of ranks
  double dt = 0.1;            ///< time step; finite and not 0; negative runs time backward
  std::uint64_t seed = 1;     ///< seed of the random numbers that draw the start
  Index replicas = 1;         ///< number of independent systems; a list of replicas overrides it
  Interaction interaction{};  ///< the couplings, and any external field
  SchemeTag integrator{};     ///< under `Integrator<Scheme>`, the scheme chosen at run time
  Communicator ranks{};       ///< the ranks over which each replica is spread
  MeanFieldTuning tuning{};   ///< overrides the choice of kernels

  /// Lists the parameters for the checks, the summary and a driver's flags. The time step and the
  /// seed are recorded replica by replica, since a replica may have its own.
  std::vector<Parameter> declare() {
    std::vector<Parameter> list{
        Parameter("particles", particles, "N, the number of particles in each replica")
            .between(1, 4e18)
            .scanned(),
        Parameter("dt", dt,
                  "the time step; for scale, small oscillations at M = 1 have the period 2 pi")
            .scanned()
            .unrecorded(),
        Parameter("replicas", replicas, "the number of independent systems, advanced together")
            .between(1, 1 << 30),
        Parameter("seed", seed, "the seed of the random numbers that draw the start").unrecorded()};
    if constexpr (std::same_as<SchemeTag, Scheme>) {
      list.push_back(Parameter("integrator", integrator,
                               "symplectic1, leapfrog, symplectic4, pefrl, symplectic6, "
                               "blanes-moan4 or blanes-moan6")
                         .unrecorded());
    }
    return list;
  }
};

/// One replica of a batch whose replicas differ, also known as `Model::Replica<Start>`. A field
/// that is not set takes its value from the MeanFieldParameters.
template <class Start, class Interaction>
struct MeanFieldReplica {
  Start start{};                        ///< initial condition
  std::optional<double> dt{};           ///< time step
  std::optional<std::uint64_t> seed{};  ///< seed of the random numbers that draw the start
  /// Which of the seed's random streams draws the start. The default is the replica's index in the
  /// batch, or 0 if the replica has a seed of its own.
  std::optional<std::uint64_t> stream{};
  std::optional<Interaction> interaction{};  ///< the couplings, and any external field
};

namespace detail::mean_field {

/// The settings of one replica, with every default filled in.
template <class Start, class Interaction>
struct ResolvedReplica {
  const Start& start;
  double dt;
  Interaction interaction;
  std::uint64_t seed;
  std::uint64_t stream;
};

/// Maps an index r to its ResolvedReplica, in a batch whose replicas share one start.
template <class Start, class Parameters>
struct ReplicasFromStart {
  const Parameters& parameters;
  const Start& start;

  ResolvedReplica<Start, decltype(Parameters::interaction)> operator()(Index r) const {
    return {start, parameters.dt, parameters.interaction, parameters.seed,
            static_cast<std::uint64_t>(r)};
  }
};

/// Maps an index r to its ResolvedReplica, in a batch given as a list of replicas.
template <class Start, class Parameters>
struct ReplicasFromList {
  using Interaction = decltype(Parameters::interaction);

  const Parameters& parameters;
  const std::vector<MeanFieldReplica<Start, Interaction>>& replicas;

  ResolvedReplica<Start, Interaction> operator()(Index r) const {
    const auto& replica = replicas[to_size(r)];
    return {replica.start, replica.dt.value_or(parameters.dt),
            replica.interaction.value_or(parameters.interaction),
            replica.seed.value_or(parameters.seed),
            replica.stream.value_or(replica.seed ? 0 : static_cast<std::uint64_t>(r))};
  }
};

}  // namespace detail::mean_field
}  // namespace ergodyn
