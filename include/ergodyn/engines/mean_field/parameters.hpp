// The parameters of a MeanField model: those of the whole batch, those that one replica may
// override, and the tuning of the kernels.
#pragma once

#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// Overrides the engine's choice of kernels, for benchmarks and tests. The defaults are the fastest
/// measured. No setting changes a bit of the result under `Reducer<Tree>` or `Reducer<Exact>`.
struct MeanFieldTuning {
  /// Allows the resident kernels, which keep a replica in one core's cache or in the GPU's
  /// registers for all the steps. Otherwise the streamed kernels read the particles from memory at
  /// each stage.
  bool resident = true;
  /// A CPU caches cos q and sin q from one stage to the next, if the threads work on at most this
  /// many particles at once. Otherwise it computes them twice a stage.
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

/// The arguments of MeanField's constructor, as a list of replicas: `input[r]` is the
/// ResolvedReplica r. Starts is one start that all replicas share, or a vector of MeanFieldReplica.
template <class Parameters, class Starts>
struct ModelInput {
  using Interaction = decltype(Parameters::interaction);
  static constexpr bool is_list = requires(Starts list) { list[0].stream; };

  Parameters parameters;  ///< its `replicas` is the length of the list, if there is one
  const Starts& starts;

  ModelInput(const Parameters& requested, const Starts& start_or_list)
      : parameters(requested), starts(start_or_list) {
    if constexpr (is_list) parameters.replicas = std::ssize(starts);
    // Ranks exchange the moments at every stage, which a resident kernel cannot do.
    if (parameters.ranks.size() > 1) parameters.tuning.resident = false;
  }

  /// How many replicas need a check and a description of their own. Replicas that share a start
  /// differ only in their random stream.
  Index distinct() const { return is_list ? parameters.replicas : 1; }

  auto operator[](Index r) const {
    const auto stream = static_cast<std::uint64_t>(r);
    if constexpr (is_list) {
      const auto& own = starts[to_size(r)];
      return ResolvedReplica<decltype(own.start), Interaction>{
          own.start, own.dt.value_or(parameters.dt),
          own.interaction.value_or(parameters.interaction), own.seed.value_or(parameters.seed),
          own.stream.value_or(own.seed ? 0 : stream)};
    } else {
      return ResolvedReplica<Starts, Interaction>{starts, parameters.dt, parameters.interaction,
                                                  parameters.seed, stream};
    }
  }
};

/// The type of one replica's start in a ModelInput.
template <class Input>
using StartOf = std::remove_cvref_t<decltype(std::declval<Input>()[0].start)>;

}  // namespace detail::mean_field
}  // namespace ergodyn
