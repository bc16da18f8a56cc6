// The core of a star cluster: its radius and density, which are estimated after every step, and the
// rule that decides when it has collapsed.
//
// The estimates are the density-weighted ones of Casertano and Hut, "Core radius and density
// measurements in N-body experiments". The local density ρ at an object comes from the shell
// between its third neighbours in radius on either side.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>

#include <algorithm>

namespace ergodyn::detail::cluster {

/// The few numbers about the whole cluster that are copied to the host after every step.
struct ClusterSummary {
  double mass;          ///< of the whole cluster
  double max_rate;      ///< 1 over the longest time step that every zone allows (see zones.hpp)
  double core_radius;   ///< Σρr / Σρ
  double core_density;  ///< Σρ² / Σρ, corrected for its bias
  Index core_objects;   ///< the number of objects within `core_radius`
  /// The core's mass over the mass of its typical star, with every object weighted by its mass too.
  /// With a spectrum of masses this counts the heavy stars, which collapse by themselves.
  double effective_core_objects;
  Array<double, 7> core_sums;  ///< the sums of CoreTerms
  double orbital_energy;  ///< the objects' kinetic and potential energy; summed only with a tide
  Array<double, 2> lost;  ///< the mass and the energy that stellar evolution took in the last step
};

/// The terms of object i in the sums for the core: ρ, ρr, ρ², mρ, mρr and m²ρ. The last is
/// its part of ClusterSummary::orbital_energy.
struct CoreTerms {
  Objects objects;
  Potential potential;
  const double* enclosed_mass;
  bool with_energy;

  KOKKOS_FUNCTION Array<double, 7> operator()(Index i) const {
    // The shell lies between these two knots; object i is at knot i + 1. The mass of the two
    // objects on the shell's boundaries is left out.
    const int inner = math::max(0, static_cast<int>(i) - 2);
    const int outer = math::min(inner + 6, potential.objects);
    const double rho = (enclosed_mass[outer - 2] - (inner > 0 ? enclosed_mass[inner - 1] : 0)) /
                       potential.volume(inner, outer);
    const Knot here = potential.knots[i + 1];
    const double rho_r = rho / here.u;
    const double m = enclosed_mass[i] - (i > 0 ? enclosed_mass[i - 1] : 0);
    return {rho,
            rho_r,
            rho * rho,
            m * rho,
            m * rho_r,
            m * m * rho,
            with_energy ? m * (objects.speed_squared(i) + math::fma(m, here.u, here.phi)) / 2 : 0};
  }
};

/// Kernel of one thread: works out the total mass and the core from `summary->core_sums`.
struct FindCore {
  /// The noise of densities from so few neighbours makes Σρ² / Σρ too large by a factor of 5/4.
  static constexpr double density_bias = 0.8;

  Potential potential;
  const double* enclosed_mass;
  ClusterSummary* summary;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    const Array<double, 7>& sums = summary->core_sums;
    summary->mass = enclosed_mass[potential.objects - 1];
    summary->orbital_energy = sums[6];
    summary->core_radius = sums[1] / sums[0];
    summary->core_density = density_bias * sums[2] / sums[0];
    summary->core_objects = potential.search(1 / summary->core_radius, 0, potential.objects + 1);
    // Weighted by mass, the core radius is Σmρr / Σmρ, and the typical mass Σm²ρ / Σmρ.
    const int inside = potential.search(sums[3] / sums[4], 0, potential.objects + 1);
    summary->effective_core_objects =
        inside > 0 ? enclosed_mass[inside - 1] * sums[3] / sums[5] : 0;
  }
};

/// Whether the core starts with enough objects for its collapse to be seen.
inline bool can_show_collapse(const ClusterSummary& start) { return start.core_objects >= 30; }

/// A core has collapsed once it is ten times as dense as at the start, and holds so few stars that
/// binaries from three-body encounters are about to halt the collapse. "Few" is a quarter of the
/// initial number, but at most 100, and at least 20, at about which binaries halt any collapse.
inline bool has_collapsed(const ClusterSummary& start, const ClusterSummary& now) {
  const double few = std::clamp(0.25 * start.effective_core_objects, 20.0, 100.0);
  return can_show_collapse(start) && now.core_density > 10 * start.core_density &&
         std::round(now.effective_core_objects) < few;
}

}  // namespace ergodyn::detail::cluster
