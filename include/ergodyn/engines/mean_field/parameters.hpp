// What a mean-field model is given.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/engines/mean_field/tuning.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace ergodyn {

template <class Interaction, class SchemeTag>
struct MeanFieldParameters {
  Index particles = 0;  ///< of each replica, over all ranks
  double dt = 0.1;      ///< negative runs time backward
  std::uint64_t seed = 1;
  Index replicas = 1;  ///< a list of replicas overrides it
  Interaction interaction{};
  SchemeTag integrator{};  ///< holds the table under Integrator<Scheme>
  Communicator ranks{};
  MeanFieldTuning tuning{};
};

/// One replica of a batch. What it does not set, it takes from the parameters.
template <class Start, class Interaction>
struct MeanFieldReplica {
  Start start{};
  std::optional<double> dt{};
  std::optional<std::uint64_t> seed{};
  /// Which of the seed's streams it draws from: by default its place in the batch, or 0 if it has a
  /// seed of its own. A model of one replica draws from stream 0.
  std::optional<std::uint64_t> stream{};
  std::optional<Interaction> interaction{};
};

namespace detail::mean_field {

/// One replica with every default filled in.
template <class Start, class Interaction>
struct Resolved {
  const Start& start;
  double dt;
  Interaction interaction;
  std::uint64_t seed;
  std::uint64_t stream;
};

/// Replica r of a batch that has one start.
template <class Start, class Parameters>
struct AllFrom {
  const Parameters& all;
  const Start& start;

  Resolved<Start, decltype(Parameters::interaction)> operator()(Index r) const {
    return {start, all.dt, all.interaction, all.seed, static_cast<std::uint64_t>(r)};
  }
};

/// Replica r of a list.
template <class Start, class Parameters>
struct EachFrom {
  using Interaction = decltype(Parameters::interaction);

  const Parameters& all;
  const std::vector<MeanFieldReplica<Start, Interaction>>& replicas;

  Resolved<Start, Interaction> operator()(Index r) const {
    const auto& one = replicas[to_size(r)];
    return {one.start, one.dt.value_or(all.dt), one.interaction.value_or(all.interaction),
            one.seed.value_or(all.seed),
            one.stream.value_or(one.seed ? 0 : static_cast<std::uint64_t>(r))};
  }
};

}  // namespace detail::mean_field
}  // namespace ergodyn
