// Evaluates a star between two tracks, on the device. track_pairs.hpp prepares the tracks.
#pragma once

#include <ergodyn/models/cluster/stellar/detail/track_pairs.hpp>

namespace ergodyn::detail::stellar {

/// The last of `count` indices for which `holds(index)`, by bisection; 0 if there is none.
template <class Holds>
KOKKOS_FUNCTION int last_where(int count, const Holds& holds) {
  int last = 0;
  for (int end = count; end - last > 1;) {
    const int middle = (last + end) / 2;
    (holds(middle) ? last : end) = middle;
  }
  return last;
}

/// The life of a star of one initial mass. Its lifetime, masses, radii and luminosities are power
/// laws in the initial mass between the tracks. Ages are interpolated as shares of the lifetime.
///
/// Ages are computed with explicit fused operations, so that the `next_age` of one call is exactly
/// the age of a knot in the next call, however the compiler has inlined the two.
class InterpolatedStar {
 public:
  KOKKOS_FUNCTION InterpolatedStar(const TrackPair& pair, const TrackKnot* all_knots,
                                   const RadiusPeak* all_peaks, double initial_mass)
      : pair_(&pair),
        knots_(all_knots + pair.first_knot),
        peaks_(all_peaks + pair.first_peak),
        initial_mass_(initial_mass) {
    if (pair.log_mass_ratio == 0) return;
    weight_ = math::min(math::log(initial_mass / pair.light_mass) / pair.log_mass_ratio, 1.0);
    light_age_factor_ = (1 - weight_) * math::exp(weight_ * pair.log_lifetime_ratio);
    heavy_age_factor_ = weight_ * math::exp((weight_ - 1) * pair.log_lifetime_ratio);
  }

  KOKKOS_FUNCTION double lifetime() const { return age_at(pair_->knots); }

  KOKKOS_FUNCTION StellarState at(double age) const {
    if (age >= lifetime()) return remnant();
    const int k = last_where(pair_->knots, [&](int j) { return age_at(j) <= age; });
    TrackPoint point = point_at(k);
    if (const double start = age_at(k); age > start && k + 1 < pair_->knots)
      point = between(point, point_at(k + 1), (age - start) / (age_at(k + 1) - start));
    StellarState state;
    state.type = knots_[k].type;
    state.mass = initial_mass_ * math::exp(point.log_mass);
    state.radius = math::exp(point.log_radius);
    state.luminosity = math::exp(point.log_luminosity);
    if (state.type == StellarType::giant)
      state.core_mass = state.mass * math::min(point.core_fraction, 1.0);
    const int peak =
        peaks_[last_where(pair_->peaks, [&](int j) { return peaks_[j].from_weight <= weight_; })]
            .knot;
    state.next_age =
        age_at(k < peak ? math::min(peak, knots_[k].next_visit) : knots_[k].next_visit);
    return state;
  }

 private:
  /// The age at knot k, or the lifetime if k is one past the last knot.
  KOKKOS_FUNCTION double age_at(int k) const {
    const bool dead = k == pair_->knots;
    return math::fma(light_age_factor_, dead ? pair_->light_remnant.age : knots_[k].light.age,
                     heavy_age_factor_ * (dead ? pair_->heavy_remnant.age : knots_[k].heavy.age));
  }

  KOKKOS_FUNCTION TrackPoint point_at(int k) const {
    const TrackKnot& knot = knots_[k];
    TrackPoint point = between(knot.light, knot.heavy, weight_);
    // In this form, rounding cannot make the mass grow from one knot to the next.
    point.log_mass = math::fma(1 - weight_, knot.light.log_mass, weight_ * knot.heavy.log_mass);
    return point;
  }

  /// Between remnants of different types, a star leaves that of the nearer track.
  KOKKOS_FUNCTION StellarState remnant() const {
    const TrackRow& light = pair_->light_remnant;
    const TrackRow& heavy = pair_->heavy_remnant;
    const TrackRow& nearer = weight_ < 0.5 ? light : heavy;
    double mass = nearer.mass;
    double kick = nearer.kick;
    if (pair_->log_mass_ratio == 0) {
      mass *= initial_mass_ / pair_->light_mass;  // 1, unless the star is outside the table
    } else if (light.type == heavy.type && light.type != StellarType::no_remnant) {
      mass = light.mass * math::exp(weight_ * math::log(heavy.mass / light.mass));
      kick = math::fma(weight_, heavy.kick - light.kick, light.kick);
    }
    StellarState state;
    state.type = nearer.type;
    state.mass = math::min(mass, initial_mass_ * math::exp(point_at(pair_->knots - 1).log_mass));
    if (state.type == StellarType::neutron_star || state.type == StellarType::black_hole)
      state.kick = kick;
    state.next_age = HUGE_VAL;
    return state;
  }

  const TrackPair* pair_;
  const TrackKnot* knots_;
  const RadiusPeak* peaks_;
  double initial_mass_;
  double weight_ = 0;  ///< of the heavier track, from 0 to 1
  double light_age_factor_ =
      1;  ///< what an age of the lighter track adds to the star's age, per Myr
  double heavy_age_factor_ = 0;  ///< likewise
};

}  // namespace ergodyn::detail::stellar
