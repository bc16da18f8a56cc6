// The parameters that tell one mean-field run from another, so that a resume cannot change them.
#pragma once

#include <ergodyn/engines/mean_field/interaction.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/policies/integrator.hpp>
#include <ergodyn/run/detail/replica_parameters.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::mean_field {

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

/// `replica(r)` gives the Resolved replica r, of `count`.
template <class Parameters, class ReplicaAt>
Description describe(const Parameters& parameters, Index count, const ReplicaAt& replica) {
  const Scheme scheme = parameters.integrator;
  Description description{
      .name = name_of<decltype(parameters.interaction)>("mean_field"),
      .parameters = Json::Members{{"particles", parameters.particles}, {"replicas", count}},
      .ranks = parameters.ranks,
      .work_per_step = static_cast<double>(parameters.particles * count) * scheme.stages(),
      .work_unit = "particle stages"};

  ReplicaParameters each;
  Json::Members start;
  bool one_start = true;
  for (Index r = 0; r < count; ++r) {
    const auto one = replica(r);
    const bool repeated = r > 0 && &one.start == &replica(r - 1).start;
    if (!repeated) start = describe_start(one.start);
    one_start = one_start && (r == 0 || repeated);
    each.add(start);
    each.add(describe_interaction(one.interaction));
    each.add(Json::Members{
        {"dt", one.dt}, {"seed", one.seed}, {"stream_offset", static_cast<Index>(one.stream) - r}});
  }
  each.append_to(description.parameters);
  std::erase(description.parameters, Json::Members::value_type{"stream_offset", 0});
  description.parameters.emplace_back("integrator", scheme.identity());
  if constexpr (requires { replica(0).start.exact(); }) {
    if (one_start) description.exact = replica(0).start.exact();
  }
  if constexpr (std::same_as<std::remove_cvref_t<decltype(replica(0).start)>, Particles>) {
    if (count > 1 && one_start && each.agree_on("dt") && each.agree_on("couplings"))
      description.replicas = Replicas::identical;
  } else if (count == 1) {
    description.note =
        "the errors are of this one draw of the start; 8 replicas would add the scatter between "
        "draws";
  }
  if (!description.exact.empty())
    description.note +=
        concat(description.note.empty() ? "" : "; ", "exact values are for infinite N");
  return description;
}

}  // namespace ergodyn::detail::mean_field
