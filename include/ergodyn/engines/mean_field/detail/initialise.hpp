// Builds a mean-field batch from a ModelInput (parameters.hpp). The particles are drawn by a
// sampler, copied from the host, or adopted in place.
//
// No bit depends on the backend, the ranks or the reducer: each particle's random numbers are keyed
// by its global index, and the sums that rescale the momenta are exact. Angles are wrapped into
// [−π, π], and a momentum of −0 becomes +0, so that equal states have equal hashes.
#pragma once

#include <ergodyn/engines/mean_field/detail/batch.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/policies/random.hpp>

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

/// Applies to local particle i the Rescaling of its replica, which has `particles` on this rank.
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
template <class Generator, class Batch, class Input>
void draw(Batch& batch, const Input& input) {
  using Real = typename Batch::Real;
  using Sampler = decltype(input[0].start.sampler(input[0].interaction));
  std::vector<KeyedSampler<Sampler>> samplers;
  for (Index r = 0; r < batch.replicas(); ++r) {
    const auto replica = input[r];
    samplers.push_back({replica.start.sampler(replica.interaction),
                        random_key<Generator>(replica.seed, replica.stream)});
  }
  const auto on_device = to_buffer(batch.space, "ergodyn::mean_field::sources", samplers);
  ergodyn::for_each(batch.space, "ergodyn::mean_field::draw", length(batch.q),
                    DrawParticles<Real, Generator, Sampler>{strided(batch.q), strided(batch.p),
                                                            batch.mine, on_device.data()});
  std::vector<Rescaling> rescalings;
  for (const MeanFieldMeasurement& drawn : batch.template measure<Exact>()) {
    const double energy = input[std::ssize(rescalings)].start.energy;
    const double mean = batch.particles > 1 ? drawn.momentum : 0;
    const double variance = math::fma(-mean, mean, 2 * drawn.kinetic_energy);
    const double target_variance = 2 * (energy - drawn.potential_energy);
    rescalings.push_back(
        {mean, target_variance > 0 && variance > 0 ? std::sqrt(target_variance / variance) : 0});
  }
  const auto factors = to_buffer(batch.space, "ergodyn::mean_field::rescalings", rescalings);
  ergodyn::for_each(batch.space, "ergodyn::mean_field::rescale", length(batch.p),
                    RescaleMomenta<Real>{strided(batch.p), batch.mine.count, factors.data()});
  wait_for(batch.space);
}

/// Copies this rank's part of `particles` into one replica.
template <class Batch>
void copy_particles(Batch& batch, Index replica, const Particles& particles) {
  using Real = typename Batch::Real;
  const auto [first, count] = batch.mine;
  std::vector<Real> q;
  std::vector<Real> p;
  for (Index i = first; i < first + count; ++i) {
    q.push_back(static_cast<Real>(math::wrap_angle(particles.q[to_size(i)])));
    p.push_back(static_cast<Real>(particles.p[to_size(i)] + 0.0));  // never −0
  }
  scatter_from_host(batch.space, strided(batch.q).from(replica * count), q.data(), count);
  scatter_from_host(batch.space, strided(batch.p).from(replica * count), p.data(), count);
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

/// Returns a batch with every replica at its start. It allocates q and p in the given layout,
/// unless it adopts the Views of an InPlace start.
template <class Batch, class Generator, class Space, class Input, class LayoutTag>
Batch initial_batch(const Space& space, const Input& input,
                    [[maybe_unused]] Layout<LayoutTag> layout, bool any_order) {
  using Real = typename Batch::Real;
  using Start = StartOf<Input>;
  const auto& parameters = input.parameters;
  std::vector<ReplicaConstants<typename Input::Interaction>> constants;
  constants.reserve(to_size(parameters.replicas));
  for (Index r = 0; r < parameters.replicas; ++r)
    constants.push_back({input[r].dt, input[r].interaction});
  std::array<Column<Real, Space>, 2> columns;
  if constexpr (is_in_place<Start>) {
    columns = {input[0].start.q, input[0].start.p};
  } else {
    const Index items = parameters.replicas * parameters.ranks.share(parameters.particles).count;
    columns = allocate_columns<Real, 2>(space, "ergodyn::mean_field::particles", items, layout);
  }

  Batch batch(space, parameters, any_order, std::move(constants), columns);
  if constexpr (is_in_place<Start>) {
    ergodyn::for_each(space, "ergodyn::mean_field::wrap", length(batch.q),
                      NormaliseInPlace<Real>{strided(batch.q), strided(batch.p)});
  } else if constexpr (std::same_as<Start, Particles>) {
    for (Index r = 0; r < batch.replicas(); ++r) copy_particles(batch, r, input[r].start);
  } else if constexpr (SampledStart<Start, typename Input::Interaction>) {
    draw<Generator>(batch, input);
  } else {
    static_assert(is_in_place<Start>,
                  "ergodyn: a start is Particles, InPlace, or a type such as WaterBag with an "
                  "`energy` and a `sampler` for this interaction");
  }
  return batch;
}

}  // namespace ergodyn::detail::mean_field
