// Sets the particles of a mean-field batch from its starts: drawn by a sampler, copied from the
// host, or adopted in place.
//
// No bit depends on the backend, the ranks or the reducer: each particle's random numbers are keyed
// by its global index, and the sums that rescale the momenta are exact. Angles are wrapped into
// [−π, π], and a momentum of −0 becomes +0, so that equal states have equal hashes.
#pragma once

#include <ergodyn/engines/mean_field/detail/batch.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/policies/random.hpp>
#include <ergodyn/policies/reducer.hpp>

namespace ergodyn::detail::mean_field {

/// One replica's sampler, with the key of its random numbers.
template <class Sampler>
struct KeyedSampler {
  Sampler sampler;
  RandomKey key;
};

/// Draws local particle i. `mine` is this rank's range of particles within each replica.
template <class Real, class Generator, class Sampler>
struct DrawParticles {
  Strided<Real> q;
  Strided<Real> p;
  Range mine;
  const KeyedSampler<Sampler>* samplers;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const KeyedSampler<Sampler>& keyed = samplers[i / mine.count];
    Draws<Generator> draws(keyed.key, mine.begin + i % mine.count);
    const PhasePoint point = keyed.sampler(draws);
    q[i] = static_cast<Real>(math::wrap_angle(point.q));
    p[i] = static_cast<Real>(point.p);
  }
};

/// One replica's map of the momenta, p → (p − mean) factor.
struct Rescaling {
  double mean;
  double factor;
};

template <class Real>
struct RescaleMomenta {
  Strided<Real> p;
  Index particles;
  const Rescaling* rescalings;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Rescaling& rescaling = rescalings[i / particles];
    p[i] = static_cast<Real>(math::fma(p[i] - rescaling.mean, rescaling.factor, 0.0));  // never −0
  }
};

/// Draws each replica, then shifts and scales its momenta to give zero total momentum and the
/// energy asked for. If the potential energy drawn already exceeds that energy, the particles start
/// at rest.
template <class Generator, class Space, class Interaction, class Real, class Rule, class Sampler>
void draw(Batch<Space, Interaction, Real, Rule>& batch,
          const std::vector<KeyedSampler<Sampler>>& samplers, const std::vector<double>& energies) {
  const Space& space = batch.space();
  const auto on_device = to_buffer(space, "ergodyn::mean_field::sources", samplers);
  ergodyn::for_each(space, "ergodyn::mean_field::draw", length(batch.q()),
                    DrawParticles<Real, Generator, Sampler>{strided(batch.q()), strided(batch.p()),
                                                            batch.mine(), on_device.data()});
  std::vector<Rescaling> rescalings;
  for (const MeanFieldMeasurement& drawn : batch.template measure<Exact>()) {
    const double mean = batch.setup().particles > 1 ? drawn.momentum : 0;
    const double variance = math::fma(-mean, mean, 2 * drawn.kinetic_energy);
    const double target_variance = 2 * (energies[rescalings.size()] - drawn.potential_energy);
    rescalings.push_back(
        {mean, target_variance > 0 && variance > 0 ? std::sqrt(target_variance / variance) : 0});
  }
  const auto factors = to_buffer(space, "ergodyn::mean_field::rescalings", rescalings);
  ergodyn::for_each(space, "ergodyn::mean_field::rescale", length(batch.p()),
                    RescaleMomenta<Real>{strided(batch.p()), batch.mine().count, factors.data()});
  wait_for(space);
}

/// Copies this rank's part of `particles` into one replica.
template <class Space, class Interaction, class Real, class Rule>
void copy_particles(Batch<Space, Interaction, Real, Rule>& batch, Index replica,
                    const Particles& particles) {
  const Range mine = batch.mine();
  std::vector<Real> host(to_size(mine.count));
  const auto put = [&](const auto& column, const auto& value) {
    for (Index i = 0; i < mine.count; ++i)
      host[to_size(i)] = static_cast<Real>(value(to_size(mine.begin + i)));
    scatter_from_host(batch.space(), strided(column).from(replica * mine.count), host.data(),
                      mine.count);
  };
  put(batch.q(), [&](std::size_t i) { return math::wrap_angle(particles.q[i]); });
  put(batch.p(), [&](std::size_t i) { return particles.p[i] + 0.0; });  // never −0
}

/// Wraps the angles of the caller's own Views, and clears the sign of zero momenta.
template <class Real>
struct NormaliseInPlace {
  Strided<Real> q;
  Strided<Real> p;

  KOKKOS_FUNCTION void operator()(Index i) const {
    q[i] = static_cast<Real>(math::wrap_angle(static_cast<double>(q[i])));
    p[i] += 0;  // never −0
  }
};

/// Sets every replica from its start. `replica(r)` gives the ResolvedReplica r.
template <class Generator, class Space, class Interaction, class Real, class Rule, class Replicas>
void fill_batch(Batch<Space, Interaction, Real, Rule>& batch, const Replicas& replica) {
  using Start = std::remove_cvref_t<decltype(replica(0).start)>;
  if constexpr (is_in_place<Start>) {
    ergodyn::for_each(batch.space(), "ergodyn::mean_field::wrap", length(batch.q()),
                      NormaliseInPlace<Real>{strided(batch.q()), strided(batch.p())});
  } else if constexpr (std::same_as<Start, Particles>) {
    for (Index r = 0; r < batch.replicas(); ++r) copy_particles(batch, r, replica(r).start);
  } else if constexpr (SampledStart<Start, Interaction>) {
    std::vector<KeyedSampler<decltype(replica(0).start.sampler(replica(0).interaction))>> samplers;
    std::vector<double> energies;
    for (Index r = 0; r < batch.replicas(); ++r) {
      const auto settings = replica(r);
      samplers.push_back({settings.start.sampler(settings.interaction),
                          random_key<Generator>(settings.seed, settings.stream)});
      energies.push_back(settings.start.energy);
    }
    draw<Generator>(batch, samplers, energies);
  } else {
    static_assert(is_in_place<Start>,
                  "ergodyn: a start is Particles, InPlace, or a type such as WaterBag with an "
                  "`energy` and a `sampler` for this interaction");
  }
}

}  // namespace ergodyn::detail::mean_field
