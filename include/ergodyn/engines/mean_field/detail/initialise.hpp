// Fills a batch from its starts. No bit depends on the backend, the ranks or the reducer.
#pragma once

#include <ergodyn/engines/mean_field/detail/batch.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/policies/random.hpp>
#include <ergodyn/policies/reducer.hpp>

namespace ergodyn::detail::mean_field {

template <class Sampler>
struct Source {
  Sampler sampler;
  RandomKey key;
};

template <class Real, class Generator, class Sampler>
struct DrawParticles {
  Strided<Real> q;
  Strided<Real> p;
  Range mine;
  const Source<Sampler>* sources;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Source<Sampler>& source = sources[i / mine.count];
    Draws<Generator> draws(source.key, mine.begin + i % mine.count);
    const PhasePoint point = source.sampler(draws);
    q[i] = static_cast<Real>(math::wrap_angle(point.q));
    p[i] = static_cast<Real>(point.p);
  }
};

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
    const Rescaling& by = rescalings[i / particles];
    p[i] = static_cast<Real>(math::fma(p[i] - by.mean, by.factor, 0.0));  // never −0
  }
};

/// Draws each replica, then gives it no momentum and the energy asked for. Where the positions
/// drawn already hold more than that, the particles start at rest.
template <class Generator, class Space, class Interaction, class Real, class Rule, class Sampler>
void draw(Batch<Space, Interaction, Real, Rule>& batch, const std::vector<Source<Sampler>>& sources,
          const std::vector<double>& energies) {
  const Space& space = batch.space();
  const auto on_device = to_buffer(space, "ergodyn::mean_field::sources", sources);
  ergodyn::for_each(space, "ergodyn::mean_field::draw", length(batch.q()),
                    DrawParticles<Real, Generator, Sampler>{strided(batch.q()), strided(batch.p()),
                                                            batch.mine(), on_device.data()});
  std::vector<Rescaling> rescalings;
  for (const MeanFieldMeasurement& drawn : batch.template measure<Exact>()) {
    const double mean = batch.setup().particles > 1 ? drawn.momentum : 0;
    const double variance = math::fma(-mean, mean, 2 * drawn.kinetic_energy);
    const double wanted = 2 * (energies[rescalings.size()] - drawn.potential_energy);
    rescalings.push_back({mean, wanted > 0 && variance > 0 ? std::sqrt(wanted / variance) : 0});
  }
  const auto factors = to_buffer(space, "ergodyn::mean_field::rescalings", rescalings);
  ergodyn::for_each(space, "ergodyn::mean_field::rescale", length(batch.p()),
                    RescaleMomenta<Real>{strided(batch.p()), batch.mine().count, factors.data()});
  wait_for(space);
}

template <class Space, class Interaction, class Real, class Rule>
void place(Batch<Space, Interaction, Real, Rule>& batch, Index replica,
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

template <class Real>
struct Normalise {
  Strided<Real> q;
  Strided<Real> p;

  KOKKOS_FUNCTION void operator()(Index i) const {
    q[i] = static_cast<Real>(math::wrap_angle(static_cast<double>(q[i])));
    p[i] += 0;  // never −0
  }
};

/// `replica(r)` gives the Resolved replica r.
template <class Generator, class Space, class Interaction, class Real, class Rule, class Replicas>
void fill_batch(Batch<Space, Interaction, Real, Rule>& batch, const Replicas& replica) {
  using Start = std::remove_cvref_t<decltype(replica(0).start)>;
  if constexpr (is_in_place<Start>) {
    ergodyn::for_each(batch.space(), "ergodyn::mean_field::wrap", length(batch.q()),
                      Normalise<Real>{strided(batch.q()), strided(batch.p())});
  } else if constexpr (std::same_as<Start, Particles>) {
    for (Index r = 0; r < batch.replicas(); ++r) place(batch, r, replica(r).start);
  } else if constexpr (SampledStart<Start, Interaction>) {
    std::vector<Source<decltype(replica(0).start.sampler(replica(0).interaction))>> sources;
    std::vector<double> energies;
    for (Index r = 0; r < batch.replicas(); ++r) {
      const auto one = replica(r);
      sources.push_back(
          {one.start.sampler(one.interaction), random_key<Generator>(one.seed, one.stream)});
      energies.push_back(one.start.energy);
    }
    draw<Generator>(batch, sources, energies);
  } else {
    static_assert(is_in_place<Start>,
                  "ergodyn: a start is Particles, InPlace, or a type such as WaterBag with an "
                  "`energy` and a `sampler` for this interaction");
  }
}

}  // namespace ergodyn::detail::mean_field
