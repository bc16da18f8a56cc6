// Checks the input of a MeanField model before anything is allocated, and builds its Description.
// The description's parameters identify the run: a resume is refused if one of them has changed.
//
// Throughout, Input is a ModelInput (parameters.hpp).
#pragma once

#include <ergodyn/engines/mean_field/parameters.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/run/detail/replica_parameters.hpp>

namespace ergodyn::detail::mean_field {

/// Checks one replica's time step, couplings and start.
template <class Real, class ReducerTag, class Parameters, class Start, class Interaction>
void check_replica([[maybe_unused]] const Parameters& parameters,
                   const ResolvedReplica<Start, Interaction>& replica) {
  require(std::isfinite(replica.dt) && replica.dt != 0, "dt is ", replica.dt,
          "; it must be finite and not 0");
  for (int k = 1; k <= Interaction::modes; ++k) {
    const double coupling = replica.interaction.coupling(k);
    require(std::isfinite(coupling), "coupling ", k, " is ", coupling, "; it must be finite");
  }

  // The largest momentum for which a drift still lands on a meaningful angle.
  [[maybe_unused]] constexpr double max_p = sizeof(Real) == 8 ? 1e12 : 1e4;
  [[maybe_unused]] const Start& start = replica.start;
  if constexpr (std::same_as<Start, Particles>) {
    require(start.size() == parameters.particles && start.p.size() == start.q.size(),
            "particles is ", parameters.particles, ", but the start has ", start.q.size(),
            " positions and ", start.p.size(), " momenta");
    for (std::size_t i = 0; i < start.q.size(); ++i) {
      require(std::abs(start.q[i]) <= 1e12 && std::abs(start.p[i]) <= max_p, "particle ", i + 1,
              " has q = ", start.q[i], " and p = ", start.p[i],
              "; |q| must be at most 1e12, and |p| at most ", max_p);
    }
  } else if constexpr (is_in_place<Start>) {
    static_assert(std::same_as<typename decltype(start.q)::value_type, Real> &&
                      std::same_as<typename decltype(start.p)::value_type, Real>,
                  "ergodyn: InPlace takes writable Views of the model's Precision");
    const Index expected = parameters.replicas * parameters.ranks.share(parameters.particles).count;
    require(length(start.q) == expected && length(start.p) == expected, "InPlace has ",
            length(start.q), " positions and ", length(start.p), " momenta, and this rank holds ",
            expected, " particles");
    require(start.q.data() != start.p.data(), "InPlace was given the same View for q and p");
  } else if constexpr (SampledStart<Start, Interaction>) {
    start.sampler(replica.interaction);  // throws if the start is invalid
    // This keeps p within max_p out to about seven standard deviations.
    require(start.energy <= max_p * max_p / 100, "energy is ", start.energy,
            "; it must be at most ", max_p * max_p / 100);
    // The fixed-point accumulator must hold p², out to ten standard deviations, and the sum of p².
    const double max_exact = std::min(5e8, 1e14 / static_cast<double>(parameters.particles));
    require(!std::same_as<ReducerTag, Exact> || start.energy <= max_exact, "energy is ",
            start.energy, "; with the exact reducer and this many particles it must be at most ",
            max_exact);
  }
}

/// Makes every check. Returns an estimate of the bytes that one rank allocates on its instance.
/// Collective.
template <class Real, class ReducerTag, class Space, class Input>
double check(const Space& space, const Input& input) {
  const auto& parameters = input.parameters;
  check_parameters(parameters);
  require(parameters.particles >= parameters.ranks.size(), "particles is ", parameters.particles,
          "; it must be at least the number of ranks, ", parameters.ranks.size());
  require_within("tuning.stages_per_store", parameters.tuning.stages_per_store, 1, 8);
  const int tile = parameters.tuning.block_particles;
  require(tile == 0 || (tile >= 128 && tile <= 4096 && (tile & (tile - 1)) == 0),
          "tuning.block_particles is ", tile, "; it must be 0, or a power of two from 128 to 4096");
  constexpr bool in_place = is_in_place<StartOf<Input>>;
  require(!in_place || input.distinct() == 1,
          "an InPlace start holds all the replicas, so it cannot be part of a list of replicas");

  const auto replicas = static_cast<double>(parameters.replicas);
  const double particles =
      replicas * std::ceil(static_cast<double>(parameters.particles) / parameters.ranks.size());
  const auto max_cached = static_cast<double>(parameters.tuning.max_cached_phases);
  const double cached = is_cpu<Space> ? std::min(particles, max_cached) : 0;
  constexpr double sum_bytes_per_particle = 0.25;
  constexpr double bytes_per_replica = 1024;
  const double bytes = 2 * sizeof(Real) * ((in_place ? 0 : particles) + cached) +
                       sum_bytes_per_particle * particles + bytes_per_replica * replicas;
  const std::string several = replicas > 1 ? concat(replicas, " replicas of ") : "";
  parameters.ranks.agree([&] {
    require_memory(space, concat(several, parameters.particles, " particles"), bytes,
                   parameters.ranks.size_on_node());
    for (Index r = 0; r < input.distinct(); ++r)
      check_replica<Real, ReducerTag>(parameters, input[r]);
  });
  return bytes;
}

/// The parameters of a start. A list of particles is identified by its hash.
template <class Start>
Json::Members describe_start([[maybe_unused]] const Start& start) {
  if constexpr (std::same_as<Start, Particles>) {
    const auto hash = [](std::uint64_t salt, const std::vector<double>& values) {
      return hash_words(salt, 0, values.data(), values.size(), sizeof(double));
    };
    return {{"start", "table"}, {"table_hash", hex(hash(1, start.q) + hash(2, start.p))}};
  } else if constexpr (requires { start.describe(); }) {
    return start.describe();
  } else {
    return {{"start", "custom"}};
  }
}

/// The couplings. An external potential is identified by its value at q = 1.
template <class Interaction>
Json::Members describe_interaction(const Interaction& interaction) {
  std::vector<Json> couplings;
  for (int k = 1; k <= Interaction::modes; ++k) couplings.emplace_back(interaction.coupling(k));
  Json::Members members{{"couplings", Json::array(couplings)}};
  if constexpr (HasExternalField<Interaction>) {
    members.emplace_back("external_potential_at_1",
                         rounded(interaction.external_potential(math::sincos(1.0)), 12));
  }
  return members;
}

/// Describes the batch. A parameter on which the replicas differ becomes a list.
template <class Input>
Description describe(const Input& input) {
  const auto& parameters = input.parameters;
  const Index count = parameters.replicas;
  const Scheme scheme = parameters.integrator;
  Description description = with_parameters(
      {.name = name_of<typename Input::Interaction>("mean_field"),
       .ranks = parameters.ranks,
       .work_per_step = static_cast<double>(parameters.particles * count) * scheme.stages(),
       .work_unit = "particle stages"},
      parameters);

  ReplicaParameters per_replica;
  for (Index r = 0; r < input.distinct(); ++r) {
    const auto replica = input[r];
    per_replica.add(describe_start(replica.start));
    per_replica.add(describe_interaction(replica.interaction));
    per_replica.add(Json::Members{{"dt", replica.dt},
                                  {"seed", replica.seed},
                                  {"stream_offset", static_cast<Index>(replica.stream) - r}});
  }
  per_replica.append_to(description.parameters);
  // The streams are mentioned only if some replica does not use its default one.
  std::erase(description.parameters, Json::Members::value_type{"stream_offset", 0});
  description.parameters.emplace_back("integrator", scheme.identity());
  if constexpr (requires { input[0].start.exact(); }) {
    if (input.distinct() == 1) description.exact = input[0].start.exact();
  }
  if constexpr (std::same_as<StartOf<Input>, Particles>) {
    if (count > 1 && !Input::is_list) description.replicas = Replicas::identical;
  } else if (count == 1) {
    description.note =
        "the error bars are for this one random start; 8 replicas would also include the scatter "
        "between starts";
  }
  if (!description.exact.empty())
    description.note +=
        concat(description.note.empty() ? "" : "; ", "exact values are for infinite N");
  return description;
}

}  // namespace ergodyn::detail::mean_field
