// Every check on a mean-field model's input. They all come before the first allocation.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/engines/mean_field/interaction.hpp>
#include <ergodyn/engines/mean_field/parameters.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/primitives/strided.hpp>

namespace ergodyn::detail::mean_field {

/// The largest momentum for which a drift still lands on a meaningful angle.
template <class Real>
inline constexpr double most_momentum = sizeof(Real) == 8 ? 1e12 : 1e4;

template <class Space, class Real, class Parameters>
double bytes_needed(const Parameters& parameters, bool owns_particles) {
  const auto replicas = static_cast<double>(parameters.replicas);
  const double particles =
      replicas * std::ceil(static_cast<double>(parameters.particles) / parameters.ranks.size());
  const double kept =
      is_cpu<Space> ? std::min(particles, static_cast<double>(parameters.tuning.most_kept_phases))
                    : 0;
  constexpr double sums_a_particle = 0.25;
  constexpr double bytes_a_replica = 1024;
  return 2 * sizeof(Real) * ((owns_particles ? particles : 0) + kept) +
         sums_a_particle * particles + bytes_a_replica * replicas;
}

template <class Real, class Parameters>
void check_start(const Parameters& parameters, const Particles& start) {
  require(start.size() == parameters.particles && start.p.size() == start.q.size(), "particles is ",
          parameters.particles, ", but the start has ", start.q.size(), " positions and ",
          start.p.size(), " momenta");
  for (std::size_t i = 0; i < start.q.size(); ++i) {
    require(std::abs(start.q[i]) <= 1e12 && std::abs(start.p[i]) <= most_momentum<Real>,
            "particle ", i + 1, " has q = ", start.q[i], " and p = ", start.p[i],
            "; |q| must be at most 1e12, and |p| at most ", most_momentum<Real>);
  }
}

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

template <class Real, class One>
void check_replica(const One& one) {
  require(std::isfinite(one.dt) && one.dt != 0, "dt is ", one.dt, "; it must be finite and not 0");
  for (int k = 1; k <= one.interaction.modes; ++k) {
    const double coupling = one.interaction.coupling(k);
    require(std::isfinite(coupling), "coupling ", k, " is ", coupling, "; it must be finite");
  }
  if constexpr (SampledStart<decltype(one.start), decltype(one.interaction)>) {
    one.start.sampler(one.interaction);
    constexpr double most = most_momentum<Real> * most_momentum<Real> / 100;
    require(one.start.energy <= most, "energy is ", one.start.energy, "; it must be at most ",
            most);
  }
}

/// Reducer<Exact> must be able to hold p², out to ten standard deviations, and its sum.
template <class Parameters, class Replicas>
void check_exact_range(const Parameters& parameters, Index count,
                       [[maybe_unused]] const Replicas& replica) {
  [[maybe_unused]] const double most =
      std::min(5e8, 1e14 / static_cast<double>(parameters.particles));
  for (Index r = 0; r < count; ++r) {
    if constexpr (requires { replica(r).start.energy; }) {
      require(replica(r).start.energy <= most, "energy is ", replica(r).start.energy,
              "; with the exact reducer and this many particles it must be at most ", most);
    }
  }
}

/// `replica(r)` gives the Resolved replica r, of `count`. Returns the bytes that it needs.
template <class Real, class Space, class Parameters, class Replicas>
double check(const Space& space, Parameters parameters, Index count, const Replicas& replica) {
  using Start = std::remove_cvref_t<decltype(replica(0).start)>;
  parameters.replicas = count;
  require_within<Index>("particles", parameters.particles, 1, Index{1} << 62);
  require(parameters.particles >= parameters.ranks.size(), "particles is ", parameters.particles,
          "; it must be at least the number of ranks, ", parameters.ranks.size());
  require_within<Index>("replicas", count, 1, Index{1} << 30);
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
      const auto one = replica(r);
      check_replica<Real>(one);
      if constexpr (std::same_as<Start, Particles> || is_in_place<Start>) {
        if (r > 0 && &one.start == &replica(r - 1).start) continue;
        require(r == 0 || !is_in_place<Start>, "one InPlace holds all the replicas; give it alone");
        check_start<Real>(parameters, one.start);
      }
    }
  });
  return bytes;
}

}  // namespace ergodyn::detail::mean_field
