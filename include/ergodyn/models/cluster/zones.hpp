// Moving averages over neighbours in radius, and the time step and the core that they give.
#pragma once

#include <ergodyn/models/cluster/objects.hpp>

namespace ergodyn::detail::cluster {

/// So many objects as the neighbours on each side, with averages over twice as many.
struct Zone {
  double temperature;  ///< m σ², in one dimension
  double rate;         ///< 1 over the longest step that suits it
};

struct Average {
  Objects objects;
  Potential potential;
  int width;
  double relaxing;  ///< 8π ln Λ over the square of the deflection
  bool encounters;
  Zone* zones;

  KOKKOS_FUNCTION void operator()(Index z) const {
    const int centre = math::min(static_cast<int>(z) * width + width / 2, potential.objects - 1);
    const int first = math::max(0, centre - width);
    const int end = math::min(centre + width, potential.objects - 1);  // the object that bounds it
    double m = 0;
    double m2 = 0;
    double v2 = 0;
    double mv2 = 0;
    double s = 0;
    double s2 = 0;
    for (int i = first; i < end; ++i) {
      m += objects.real(i, mass);
      m2 += objects.real(i, mass) * objects.real(i, mass);
      v2 += objects.speed_squared(i);
      mv2 += objects.real(i, mass) * objects.speed_squared(i);
      s += objects.real(i, size);
      s2 += objects.real(i, size) * objects.real(i, size);
    }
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

/// A Reducer's rule that keeps the largest term, of those from 0 up.
struct Largest {
  template <class T>
  struct Sum {
    T most;
    KOKKOS_FUNCTION static Sum of(T term) { return {term}; }
    KOKKOS_FUNCTION Sum operator+(const Sum& other) const { return {math::max(most, other.most)}; }
    KOKKOS_FUNCTION T value() const { return most; }
  };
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

  KOKKOS_FUNCTION Array<double, 3> operator()(Index i) const {
    const int inner = math::max(0, static_cast<int>(i) - 2);
    const int outer = math::min(inner + 6, potential.objects);
    const double rho =
        (within[outer - 2] - (inner > 0 ? within[inner - 1] : 0)) / potential.volume(inner, outer);
    return {rho, rho / potential.knots[i + 1].u, rho * rho};
  }
};

/// What the host needs for the next step.
struct Survey {
  double mass;
  double rate;
  double core_radius;
  double core_density;
  Index core_objects;
  Array<double, 3> core_sums;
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
  }
};

}  // namespace ergodyn::detail::cluster
