// Checks the input of a MeanField model before anything is allocated, and builds its Description.
// The description's parameters identify the run: a resume is refused if one of them has changed.
//
// Throughout, `replica(r)` gives the ResolvedReplica r, for r from 0 to count − 1.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/engines/mean_field/interaction.hpp>
#include <ergodyn/engines/mean_field/parameters.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/policies/integrator.hpp>
#include <ergodyn/primitives/buffer.hpp>
#include <ergodyn/run/detail/replica_parameters.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::mean_field {

/// The largest momentum for which a drift still lands on a meaningful angle.
template <class Real>
inline constexpr double max_momentum = sizeof(Real) == 8 ? 1e12 : 1e4;

/// An estimate of the memory that one rank allocates on its instance.
template <class Space, class Real, class Parameters>
double bytes_needed(const Parameters& parameters, bool owns_particles) {
  const auto replicas = static_cast<double>(parameters.replicas);
  const double particles =
      replicas * std::ceil(static_cast<double>(parameters.particles) / parameters.ranks.size());
  const double cached =
      is_cpu<Space> ? std::min(particles, static_cast<double>(parameters.tuning.max_cached_phases))
                    : 0;
  constexpr double sum_bytes_per_particle = 0.25;
  constexpr double bytes_per_replica = 1024;
  return 2 * sizeof(Real) * ((owns_particles ? particles : 0) + cached) +
         sum_bytes_per_particle * particles + bytes_per_replica * replicas;
}

/// Checks the length and the values of a list of particles.
template <class Real, class Parameters>
void check_start(const Parameters& parameters, const Particles& start) {
  require(start.size() == parameters.particles && start.p.size() == start.q.size(), "particles is ",
          parameters.particles, ", but the start has ", start.q.size(), " positions and ",
          start.p.size(), " momenta");
  for (std::size_t i = 0; i < start.q.size(); ++i) {
    require(std::abs(start.q[i]) <= 1e12 && std::abs(start.p[i]) <= max_momentum<Real>, "particle ",
            i + 1, " has q = ", start.q[i], " and p = ", start.p[i],
            "; |q| must be at most 1e12, and |p| at most ", max_momentum<Real>);
  }
}

/// Checks the types and lengths of the caller's Views.
template <class Real, class Parameters, class Positions, class Momenta>
void check_start(const Parameters& parameters, const InPlace<Positions, Momenta>& start) {
  static_assert(std::same_as<typename Positions::value_type, Real> &&
                    std::same_as<typename Momenta::value_type, Real>,
                "ergodyn: InPlace takes writable Views of the model's Precision");
  const Index expected = parameters.replicas * parameters.ranks.share(parameters.particles).count;
  require(length(start.q) == expected && length(start.p) == expected, "InPlace has ",
          length(start.q), " positions and ", length(start.p), " momenta, and this rank holds ",
          expected, " particles");
  require(start.q.data() != start.p.data(), "InPlace was given the same View for q and p");
}

/// Checks one replica's time step and couplings, and its start if that is sampled.
template <class Real, class Settings>
void check_replica(const Settings& settings) {
  require(std::isfinite(settings.dt) && settings.dt != 0, "dt is ", settings.dt,
          "; it must be finite and not 0");
  for (int k = 1; k <= settings.interaction.modes; ++k) {
    const double coupling = settings.interaction.coupling(k);
    require(std::isfinite(coupling), "coupling ", k, " is ", coupling, "; it must be finite");
  }
  if constexpr (SampledStart<decltype(settings.start), decltype(settings.interaction)>) {
    settings.start.sampler(settings.interaction);
    // Keeps p within max_momentum out to about seven standard deviations.
    constexpr double max_energy = max_momentum<Real> * max_momentum<Real> / 100;
    require(settings.start.energy <= max_energy, "energy is ", settings.start.energy,
            "; it must be at most ", max_energy);
  }
}

/// Checks that the fixed-point accumulator of Reducer<Exact> can hold p², out to ten standard
/// deviations, and the sum of p².
template <class Parameters, class Replicas>
void check_exact_range(const Parameters& parameters, Index count,
                       [[maybe_unused]] const Replicas& replica) {
  [[maybe_unused]] const double max_energy =
      std::min(5e8, 1e14 / static_cast<double>(parameters.particles));
  for (Index r = 0; r < count; ++r) {
    if constexpr (requires { replica(r).start.energy; }) {
      require(replica(r).start.energy <= max_energy, "energy is ", replica(r).start.energy,
              "; with the exact reducer and this many particles it must be at most ", max_energy);
    }
  }
}

/// Makes every check that does not depend on the reducer. Returns the bytes that a rank needs.
/// Collective.
template <class Real, class Space, class Parameters, class Replicas>
double check(const Space& space, Parameters parameters, Index count, const Replicas& replica) {
  using Start = std::remove_cvref_t<decltype(replica(0).start)>;
  parameters.replicas = count;
  check_parameters(parameters);
  require(parameters.particles >= parameters.ranks.size(), "particles is ", parameters.particles,
          "; it must be at least the number of ranks, ", parameters.ranks.size());
  require_within("tuning.stages_per_store", parameters.tuning.stages_per_store, 1, 8);
  const int tile = parameters.tuning.block_particles;
  require(tile == 0 || (tile >= 128 && tile <= 4096 && (tile & (tile - 1)) == 0),
          "tuning.block_particles is ", tile, "; it must be 0, or a power of two from 128 to 4096");

  const double bytes = bytes_needed<Space, Real>(parameters, !is_in_place<Start>);
  parameters.ranks.agree([&] {
    require_memory(
        space,
        concat(count > 1 ? concat(count, " replicas of ") : "", parameters.particles, " particles"),
        bytes, parameters.ranks.size_on_node());
    for (Index r = 0; r < count; ++r) {
      const auto settings = replica(r);
      check_replica<Real>(settings);
      if constexpr (std::same_as<Start, Particles> || is_in_place<Start>) {
        if (r > 0 && &settings.start == &replica(r - 1).start) continue;
        require(
            r == 0 || !is_in_place<Start>,
            "an InPlace start holds all the replicas, so it cannot be part of a list of replicas");
        check_start<Real>(parameters, settings.start);
      }
    }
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
template <class Parameters, class ReplicaAt>
Description describe(Parameters parameters, Index count, const ReplicaAt& replica) {
  parameters.replicas = count;
  const Scheme scheme = parameters.integrator;
  Description description = with_parameters(
      {.name = name_of<decltype(parameters.interaction)>("mean_field"),
       .ranks = parameters.ranks,
       .work_per_step = static_cast<double>(parameters.particles * count) * scheme.stages(),
       .work_unit = "particle stages"},
      parameters);

  ReplicaParameters per_replica;
  Json::Members start;
  bool one_start = true;
  for (Index r = 0; r < count; ++r) {
    const auto settings = replica(r);
    const bool repeated = r > 0 && &settings.start == &replica(r - 1).start;
    if (!repeated) start = describe_start(settings.start);
    one_start = one_start && (r == 0 || repeated);
    per_replica.add(start);
    per_replica.add(describe_interaction(settings.interaction));
    per_replica.add(Json::Members{{"dt", settings.dt},
                                  {"seed", settings.seed},
                                  {"stream_offset", static_cast<Index>(settings.stream) - r}});
  }
  per_replica.append_to(description.parameters);
  // The streams are mentioned only if some replica has another than its default.
  std::erase(description.parameters, Json::Members::value_type{"stream_offset", 0});
  description.parameters.emplace_back("integrator", scheme.identity());
  if constexpr (requires { replica(0).start.exact(); }) {
    if (one_start) description.exact = replica(0).start.exact();
  }
  if constexpr (std::same_as<std::remove_cvref_t<decltype(replica(0).start)>, Particles>) {
    if (count > 1 && one_start && per_replica.agree_on("dt") && per_replica.agree_on("couplings"))
      description.replicas = Replicas::identical;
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
