// A state as a function of one particle's energy, h = p²/2 + V(q).
#pragma once

#include <ergodyn/engines/mean_field/detail/frame.hpp>
#include <ergodyn/policies/detail/largest.hpp>

namespace ergodyn {

struct EnergyProfile {
  static constexpr int highest_moment = 10;

  double bottom = 0;  ///< the least value of V; for HMF, −M
  double top = 0;     ///< the highest h of any particle
  /// f(h), the share of the particles over the area that they lie in, in equal bins between those.
  std::vector<double> area_density{};
  /// μₙ = ∫ (h − bottom)ⁿ f dh / ∫ f dh, from n = 0 to 10.
  std::vector<double> moments{};
};

namespace detail::mean_field {

template <class AnyFrame>
struct Height {
  AnyFrame frame;
  double bottom;

  KOKKOS_FUNCTION double operator()(Index i) const {
    return math::max(frame.energy(i) - bottom, 0.0);
  }
};

template <class AnyFrame>
struct HeightBin {
  Height<AnyFrame> height;
  double width;
  Index bins;

  KOKKOS_FUNCTION Index operator()(Index i) const {
    return math::min(static_cast<Index>(height(i) / width), bins - 1);
  }
};

/// (h − bottom)ⁿ / D(h), whose mean over the particles is ∫ (h − bottom)ⁿ f dh.
template <class AnyFrame>
struct WeightedPowers {
  using Terms = Array<double, EnergyProfile::highest_moment + 1>;
  Height<AnyFrame> height;
  Pendulum pendulum;

  KOKKOS_FUNCTION Terms operator()(Index i) const {
    const double x = height(i);
    Terms terms{};
    terms[0] = 1 / pendulum.at_height(x).density_of_states;
    for (int n = 1; n <= EnergyProfile::highest_moment; ++n) terms[n] = terms[n - 1] * x;
    return terms;
  }
};

template <class AnyBatch, class AnyFrame>
EnergyProfile energy_profile(const AnyBatch& batch, const AnyFrame& frame, int bins) {
  const Index count = batch.mine().count;
  const auto orbits = frame.potential.orbits();
  const Height<AnyFrame> height{frame, orbits.bottom()};
  const double span =  // never 0, so that particles at rest on the bottom have an area
      std::max(1e-12, batch.template total<Largest>("ergodyn::mean_field::top", height));

  const auto density = [&](int cells) {
    const double width = span / cells;
    std::vector<double> f;
    double inside = 0;
    for (const Index particles :
         batch.counts(count, HeightBin<AnyFrame>{height, width, cells}, cells)) {
      const double area = orbits.action(height.bottom + width * static_cast<double>(f.size() + 1));
      f.push_back(static_cast<double>(particles) / static_cast<double>(batch.setup().particles) /
                  (area - inside));
      inside = area;
    }
    return f;
  };

  typename WeightedPowers<AnyFrame>::Terms sums{};
  if constexpr (decltype(frame.potential)::is_pendulum) {
    sums = batch.total("ergodyn::mean_field::moments", WeightedPowers<AnyFrame>{height, orbits});
  } else {  // D has no closed form
    constexpr int fine = 1024;
    const std::vector<double> f = density(fine);
    for (int j = 0; j < fine; ++j) {
      for (int n = 0; n <= EnergyProfile::highest_moment; ++n)
        sums[n] += f[to_size(j)] * std::pow((j + 0.5) * span / fine, n);
    }
  }
  EnergyProfile profile{height.bottom, height.bottom + span, density(bins)};
  for (const double total : sums.values) profile.moments.push_back(total / sums[0]);
  return profile;
}

}  // namespace detail::mean_field
}  // namespace ergodyn
