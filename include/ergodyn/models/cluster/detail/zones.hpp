// Local averages in a star cluster: the temperature, and the longest time step that each region
// allows. G = 1.
//
// The objects are sorted by radius, and zone z is the `width` objects that begin at z × width. A
// zone's averages run over a window twice as wide, from the middle of the zone before it to the
// middle of the zone after it. Adjacent windows share a half, so the halves are summed first. The
// cluster's time step is the shortest that any zone allows.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>

namespace ergodyn::detail::cluster {

/// The averages of one zone.
struct Zone {
  double temperature;  ///< kT = ⟨m σ²⟩, with σ the velocity dispersion in one dimension
  double rate;         ///< 1 over the longest time step that the zone allows
};

/// Kernel: sums over one half-window. Half h runs from the middle of zone h − 1 to that of zone h.
struct SumHalfWindows {
  using Sums = Array<double, 6>;  ///< of m, m², v², m v², the reach, and the squared reach

  Objects objects;
  Potential potential;
  int width;
  Sums* sums;

  /// The first object of a half. The outermost object is in none: it only bounds the last volume.
  KOKKOS_FUNCTION int begin(Index half) const {
    return math::max(0,
                     math::min(static_cast<int>(half) * width - width / 2, potential.objects - 1));
  }

  KOKKOS_FUNCTION void operator()(Index half) const {
    Sums sum{};
    for (int i = begin(half); i < begin(half + 1); ++i) {
      const double m = objects(i, mass);
      const double v2 = objects.speed_squared(i);
      const double s = objects(i, reach);
      sum = {sum[0] + m, math::fma(m, m, sum[1]), sum[2] + v2, math::fma(m, v2, sum[3]),
             sum[4] + s, math::fma(s, s, sum[5])};
    }
    sums[half] = sum;
  }
};

/// Kernel: the averages of zone z, from its two half-windows.
///
/// Relaxation limits the step to the time in which a typical pair is deflected by the angle
/// ClusterParameters::deflection. Strong encounters limit it to the time in which the objects of
/// large reach have a chance of a quarter to have one.
struct AverageZones {
  /// A floor on ⟨v²⟩, as a fraction of |φ|, so that stars at rest do not make the step 0.
  static constexpr double min_v2_over_phi = 0.02;
  /// Encounters shorten the step by this factor at most, so one wide binary cannot stall a run.
  static constexpr double max_encounter_speedup = 10;

  SumHalfWindows halves;
  double relaxation_factor;  ///< 8π ln Λ over the square of the deflection angle
  bool encounters;           ///< whether strong encounters are on
  Zone* zones;

  KOKKOS_FUNCTION void operator()(Index z) const {
    const Potential& potential = halves.potential;
    const int first = halves.begin(z);
    const int end = halves.begin(z + 2);  // the object just outside the window
    const auto [m, m2, v2, mv2, s, s2] = (halves.sums[z] + halves.sums[z + 1]).values;
    const double n = end - first;
    const double min_v2 = -min_v2_over_phi * potential.knots[end + 1].phi;
    // The mean relative speed of a Maxwellian, 4σ/√π.
    const double w = 4 * math::sqrt(math::max(v2 / n, min_v2) / (3 * math::pi));
    const double density = n / potential.volume(first, end + 1);
    // ⟨(m₁ + m₂)²⟩ = 2 (⟨m²⟩ + ⟨m⟩²).
    const double relaxation_rate =
        relaxation_factor * density * 2 * (m2 + m * m / n) / (n * w * w * w);
    // The reach of a pair: the mean reach weighted by itself, plus the plain mean.
    const double pair_reach = encounters && s > 0 ? s2 / s + s / n : 0;
    const double encounter_rate =
        4 * density * math::pi * pair_reach * (pair_reach * w + 4 * m / (n * w));
    zones[z] = {math::max(mv2, m * min_v2) / (3 * n),
                math::max(relaxation_rate,
                          math::min(encounter_rate, max_encounter_speedup * relaxation_rate))};
  }
};

/// Term z of the maximum that sets the cluster's time step.
struct RateOf {
  const Zone* zones;
  KOKKOS_FUNCTION double operator()(Index z) const { return zones[z].rate; }
};

}  // namespace ergodyn::detail::cluster
