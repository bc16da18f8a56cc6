// Moving averages over neighbours in radius, and the time step and the core that they give.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>

namespace ergodyn::detail::cluster {

/// So many objects as the neighbours on each side, with averages over twice as many.
struct Zone {
  double temperature;  ///< m σ², in one dimension
  double rate;         ///< 1 over the longest step that suits it
};

/// Sums over the objects from the centre of one zone up to that of the next.
struct HalfZones {
  using Sums = Array<double, 6>;  ///< of m, m², v², m v², the size and its square

  Objects objects;
  Potential potential;
  int width;
  Sums* sums;

  KOKKOS_FUNCTION int begin(Index half) const {
    return math::max(0,
                     math::min(static_cast<int>(half) * width - width / 2, potential.objects - 1));
  }

  KOKKOS_FUNCTION void operator()(Index half) const {
    Sums sum{};
    for (int i = begin(half); i < begin(half + 1); ++i) {
      const double m = objects.real(i, mass);
      const double v2 = objects.speed_squared(i);
      const double s = objects.real(i, size);
      sum = {sum[0] + m, math::fma(m, m, sum[1]), sum[2] + v2, math::fma(m, v2, sum[3]),
             sum[4] + s, math::fma(s, s, sum[5])};
    }
    sums[half] = sum;
  }
};

struct Average {
  HalfZones halves;
  double relaxing;  ///< 8π ln Λ over the square of the deflection
  bool encounters;
  Zone* zones;

  KOKKOS_FUNCTION void operator()(Index z) const {
    const Potential& potential = halves.potential;
    const int first = halves.begin(z);
    const int end = halves.begin(z + 2);  // the object that bounds it
    const auto [m, m2, v2, mv2, s, s2] = (halves.sums[z] + halves.sums[z + 1]).values;
    const double n = end - first;
    // Stars at rest must not stop time.
    const double slowest = -0.02 * potential.knots[end + 1].phi;
    const double w =
        4 * math::sqrt(math::max(v2 / n, slowest) / (3 * math::pi));  // the mean relative speed
    const double density = n / potential.volume(first, end + 1);
    const double rate = relaxing * density * 2 * (m2 + m * m / n) / (n * w * w * w);
    // A chance of a quarter for those that meet most, but one wide binary must not stall the run.
    const double reach = encounters && s > 0 ? s2 / s + s / n : 0;
    const double meeting = 4 * density * math::pi * reach * (reach * w + 4 * m / (n * w));
    zones[z] = {math::max(mv2, m * slowest) / (3 * n),
                math::max(rate, math::min(meeting, 10 * rate))};
  }
};

struct RateOf {
  const Zone* zones;
  KOKKOS_FUNCTION double operator()(Index z) const { return zones[z].rate; }
};

/// Casertano and Hut, "Core radius and density measurements in N-body experiments": each object's
/// density is from its six neighbours.
struct CoreTerms {
  Potential potential;
  const double* within;

  /// ρ, ρr and ρ²; then mρ, mρr and m²ρ.
  KOKKOS_FUNCTION Array<double, 6> operator()(Index i) const {
    const int inner = math::max(0, static_cast<int>(i) - 2);
    const int outer = math::min(inner + 6, potential.objects);
    const double rho =
        (within[outer - 2] - (inner > 0 ? within[inner - 1] : 0)) / potential.volume(inner, outer);
    const double moment = rho / potential.knots[i + 1].u;
    const double m = within[i] - (i > 0 ? within[i - 1] : 0);
    return {rho, moment, rho * rho, m * rho, m * moment, m * m * rho};
  }
};

/// What the host needs for the next step.
struct Survey {
  double mass;
  double rate;
  double core_radius;
  double core_density;
  Index core_objects;
  /// The core's mass in units of its typical star's, with each object weighted by its mass. With a
  /// spectrum of masses this counts the heavy stars, which collapse by themselves.
  double effective_core_objects;
  Array<double, 6> core_sums;
};

struct FindCore {
  Potential potential;
  const double* within;
  Survey* survey;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    survey->mass = within[potential.objects - 1];
    survey->core_radius = survey->core_sums[1] / survey->core_sums[0];
    survey->core_density = 0.8 * survey->core_sums[2] / survey->core_sums[0];  // less its bias
    survey->core_objects = potential.search(1 / survey->core_radius, 0, potential.objects + 1);
    const Array<double, 6>& sums = survey->core_sums;
    const int inside = potential.search(sums[3] / sums[4], 0, potential.objects + 1);
    survey->effective_core_objects = inside > 0 ? within[inside - 1] * sums[3] / sums[5] : 0;
  }
};

}  // namespace ergodyn::detail::cluster
