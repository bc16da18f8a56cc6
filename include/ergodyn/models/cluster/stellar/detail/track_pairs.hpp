// Prepares two neighbouring tracks for interpolation, on the host.
//
// The two tracks are resampled onto one list of knots. A knot holds a point of each track, at the
// same phase of evolution, and every row of either track is in some knot. A star between the
// tracks is a weighted mean of the two points, so a bound that both tracks keep holds for it too.
// A "visit" is a knot at which a cluster updates the star; StellarState::next_age leads from one
// visit to the next.
#pragma once

#include <ergodyn/core/index.hpp>
#include <ergodyn/models/cluster/stellar/track.hpp>

#include <algorithm>
#include <cmath>
#include <span>

namespace ergodyn::detail::stellar {

/// The largest changes of the logarithms between two visits of a star.
inline constexpr double max_mass_step = 0.01;
inline constexpr double max_surface_step = 0.095;  ///< of the radius and the luminosity

/// The least relative difference between the ages of two knots. It is far above rounding errors,
/// so that each knot of an interpolated star has an age of its own.
inline constexpr double min_age_gap = 1e-12;

/// A living star, in the variables that are interpolated linearly.
struct TrackPoint {
  double age;
  double log_mass;  ///< of the mass over the initial mass
  double log_radius;
  double log_luminosity;
  double core_fraction;  ///< of the present mass
};

/// The point at `fraction` of the way from `from` to `to`.
KOKKOS_INLINE_FUNCTION TrackPoint between(const TrackPoint& from, const TrackPoint& to,
                                          double fraction) {
  return {math::fma(fraction, to.age - from.age, from.age),
          math::fma(fraction, to.log_mass - from.log_mass, from.log_mass),
          math::fma(fraction, to.log_radius - from.log_radius, from.log_radius),
          math::fma(fraction, to.log_luminosity - from.log_luminosity, from.log_luminosity),
          math::fma(fraction, to.core_fraction - from.core_fraction, from.core_fraction)};
}

/// The lighter and the heavier track at the same phase.
struct TrackKnot {
  TrackPoint light;
  TrackPoint heavy;
  StellarType type;    ///< holds until the next knot
  int next_visit = 0;  ///< the knot that gives `next_age`; one past the last for the remnant
};

/// The knot at which a star has its largest radius. It depends on the weight of the heavier track.
struct RadiusPeak {
  double from_weight;  ///< it holds from this weight to that of the next peak
  int knot;
};

/// Two neighbouring tracks, or one track paired with itself.
struct TrackPair {
  double light_mass;          ///< the initial mass of the lighter track
  double log_mass_ratio;      ///< of the heavier track to the lighter
  double log_lifetime_ratio;  ///< likewise
  TrackRow light_remnant;
  TrackRow heavy_remnant;
  Index first_knot;
  Index first_peak;
  int knots;
  int peaks;
};

/// The points of a track in one phase, and the point that ends the phase. If the track lacks the
/// phase, that leaves only the point at which the phase would be.
inline std::vector<TrackPoint> points_in_phase(const StellarTrack& track, StellarType phase) {
  std::vector<TrackPoint> points;
  for (std::size_t k = 0; k < track.rows.size(); ++k) {
    if (track.rows[k].type < phase) continue;
    // The last living state holds until the age of the remnant.
    const TrackRow& row = track.rows[std::min(k, track.rows.size() - 2)];
    // A giant keeps its last core fraction until it is a helium star.
    const double last_core = points.empty() ? 0 : points.back().core_fraction;
    points.push_back({track.rows[k].age, std::log(row.mass / track.initial_mass),
                      std::log(row.radius), std::log(row.luminosity),
                      row.type == StellarType::giant ? row.core_mass / row.mass : last_core});
    if (track.rows[k].type > phase) break;
  }
  return points;
}

/// How far through its phase each point is, rising from 0 to 1: by its number if `by_row`, and
/// otherwise by the length of the path in the logarithms and in the share of the phase's time.
inline std::vector<double> progress_of(const std::vector<TrackPoint>& points, bool by_row) {
  constexpr double min_length = 1e-9;  // keeps equal points apart
  const double duration = points.back().age - points.front().age;
  std::vector<double> progress{0};
  for (std::size_t k = 1; k < points.size(); ++k) {
    const TrackPoint& from = points[k - 1];
    const TrackPoint& to = points[k];
    const double length = std::hypot(to.log_mass - from.log_mass, to.log_radius - from.log_radius,
                                     to.log_luminosity - from.log_luminosity) +
                          (duration > 0 ? (to.age - from.age) / duration : 0);
    progress.push_back(progress.back() + (by_row ? 1 : length + min_length));
  }
  const double total = progress.back();
  for (double& value : progress) value /= total;
  return progress;
}

/// The point of a phase at the progress `at`.
inline TrackPoint point_at(const std::vector<TrackPoint>& points,
                           const std::vector<double>& progress, double at) {
  const auto k = to_size(std::ranges::upper_bound(progress, at) - progress.begin()) - 1;
  if (k + 1 == points.size()) return points[k];
  return between(points[k], points[k + 1], (at - progress[k]) / (progress[k + 1] - progress[k]));
}

/// The points for a track that lacks a phase. It spends no time there and keeps the mass that it
/// has at `place`. The radius, the luminosity and the core are those of the `other` track.
inline std::vector<TrackPoint> borrowed_phase(TrackPoint place, std::vector<TrackPoint> other) {
  for (TrackPoint& point : other) {
    point.age = place.age;
    point.log_mass = place.log_mass;
  }
  return other;
}

/// The change from one knot to another on either track, in units of the largest allowed step.
inline double steps_between(const TrackKnot& from, const TrackKnot& to) {
  const auto steps = [](const TrackPoint& a, const TrackPoint& b) {
    return std::max({std::abs(b.log_mass - a.log_mass) / max_mass_step,
                     std::abs(b.log_radius - a.log_radius) / max_surface_step,
                     std::abs(b.log_luminosity - a.log_luminosity) / max_surface_step});
  };
  return std::max(steps(from.light, to.light), steps(from.heavy, to.heavy));
}

/// Appends a knot, after as many others as keep each step within the limits.
inline void append_in_steps(std::vector<TrackKnot>& knots, const TrackKnot& to) {
  if (!knots.empty()) {
    const TrackKnot from = knots.back();
    const int steps = static_cast<int>(std::ceil(steps_between(from, to)));
    for (int k = 1; k < steps; ++k) {
      const double fraction = static_cast<double>(k) / steps;
      knots.push_back({between(from.light, to.light, fraction),
                       between(from.heavy, to.heavy, fraction), from.type});
    }
  }
  knots.push_back(to);
}

/// Appends the knots of one phase. Tracks with equally many rows in it are matched row by row.
inline void append_phase(std::vector<TrackKnot>& knots, std::vector<TrackPoint> light,
                         std::vector<TrackPoint> heavy, StellarType phase) {
  if (light.size() == 1 && heavy.size() == 1) return;
  if (light.size() == 1) light = borrowed_phase(light[0], heavy);
  if (heavy.size() == 1) heavy = borrowed_phase(heavy[0], light);
  const std::vector<double> on_light = progress_of(light, light.size() == heavy.size());
  const std::vector<double> on_heavy = progress_of(heavy, light.size() == heavy.size());
  std::vector<double> on_either;
  std::ranges::set_union(on_light, on_heavy, std::back_inserter(on_either));
  for (const double at : on_either)
    append_in_steps(knots, {point_at(light, on_light, at), point_at(heavy, on_heavy, at), phase});
}

/// Moves knots back in time until each is `min_age_gap` before the next, and the last before death.
inline void separate_ages(std::span<TrackKnot> knots, TrackPoint TrackKnot::*track) {
  double next = (knots.back().*track).age;
  for (std::size_t k = knots.size(); k-- > 0;) {
    double& age = (knots[k].*track).age;
    next = age = std::min(age, next * (1 - min_age_gap));
  }
}

/// Appends the peaks of a pair, in order of weight. A knot's log radius is a straight line in the
/// star's weight, so this follows the upper envelope of the lines.
inline void append_peaks(std::vector<RadiusPeak>& peaks, const std::vector<TrackKnot>& knots) {
  const auto height = [&](int k) { return knots[to_size(k)].light.log_radius; };
  const auto slope = [&](int k) { return knots[to_size(k)].heavy.log_radius - height(k); };
  const auto count = static_cast<int>(knots.size());
  RadiusPeak next{0, 0};
  for (int k = 0; k < count; ++k) next.knot = height(k) > height(next.knot) ? k : next.knot;
  while (next.from_weight < 1) {
    const int peak = peaks.emplace_back(next).knot;
    next.from_weight = 1;
    for (int k = 0; k < count; ++k) {
      if (slope(k) <= slope(peak)) continue;
      const double crossing = (height(peak) - height(k)) / (slope(k) - slope(peak));
      if (crossing < next.from_weight) next = {crossing, k};
    }
  }
}

/// Sets `next_visit`. A walk skips knots as long as any two of them are within one step of each
/// other, but it skips no change of type, and not the last knot.
inline void choose_visits(std::vector<TrackKnot>& knots) {
  std::size_t visited = 0;
  for (std::size_t k = 1; k <= knots.size(); ++k) {
    bool skip = k + 1 < knots.size() && knots[k].type == knots[visited].type;
    for (std::size_t j = visited; skip && j < k; ++j)
      skip = steps_between(knots[j], knots[k + 1]) <= 1;
    if (skip) continue;
    for (; visited < k; ++visited) knots[visited].next_visit = static_cast<int>(k);
  }
}

/// Pairs of tracks, with the knots and the peaks of all of them.
struct PairedTracks {
  std::vector<TrackPair> pairs;
  std::vector<TrackKnot> knots;
  std::vector<RadiusPeak> peaks;

  /// Adds the pair of two valid tracks.
  void add(const StellarTrack& light, const StellarTrack& heavy) {
    std::vector<TrackKnot> own;
    for (const StellarType phase :
         {StellarType::main_sequence, StellarType::giant, StellarType::helium_star})
      append_phase(own, points_in_phase(light, phase), points_in_phase(heavy, phase), phase);
    separate_ages(own, &TrackKnot::light);
    separate_ages(own, &TrackKnot::heavy);
    choose_visits(own);
    const Index first_peak = std::ssize(peaks);
    append_peaks(peaks, own);
    pairs.push_back({.light_mass = light.initial_mass,
                     .log_mass_ratio = std::log(heavy.initial_mass / light.initial_mass),
                     .log_lifetime_ratio = std::log(heavy.rows.back().age / light.rows.back().age),
                     .light_remnant = light.rows.back(),
                     .heavy_remnant = heavy.rows.back(),
                     .first_knot = std::ssize(knots),
                     .first_peak = first_peak,
                     .knots = static_cast<int>(own.size()),
                     .peaks = static_cast<int>(std::ssize(peaks) - first_peak)});
    knots.insert(knots.end(), own.begin(), own.end());
  }
};

}  // namespace ergodyn::detail::stellar
