// What is measured of a cluster as a whole.
#pragma once

#include <ergodyn/io/field.hpp>
#include <ergodyn/models/cluster/detail/stepper.hpp>

namespace ergodyn {

struct ClusterMeasurement {
  /// Of the mass, within each Lagrange radius.
  static constexpr std::array<double, 8> fractions{0.001, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9};

  Index objects = 0;  ///< an encounter under way counts as the two that met
  Index binaries = 0;
  Index stars = 0;
  double mass = 0;
  double kinetic_energy = 0;
  double potential_energy = 0;
  double owed_energy = 0;      ///< that the motions are still to give up
  double internal_energy = 0;  ///< of binaries and encounters
  std::array<double, fractions.size()> lagrange_radii{};
  /// Weighted by density, and the objects within that radius.
  double core_radius = 0;
  double core_density = 0;
  Index core_objects = 0;
  double anisotropy = 0;   ///< 1 − ⟨vt²⟩/2⟨vr²⟩, in the outer half of the mass
  double segregation = 1;  ///< the mean mass in its inner tenth, over that of all

  double half_mass_radius() const { return lagrange_radii[5]; }
  double energy() const {
    return kinetic_energy + potential_energy - owed_energy + internal_energy;
  }
};

namespace detail::cluster {

struct MeasureTerms {
  enum : int {
    weight,
    kinetic,
    potential,
    debt,
    internal,
    binaries,
    meetings,
    outer_radial,
    outer_tangential,
    inner_mass,
    inner_count,
    count
  };

  Objects objects;
  const Knot* knots;
  const double* within;
  Index last;

  KOKKOS_FUNCTION Array<double, count> operator()(Index i) const {
    const double m = objects.real(i, mass);
    const int own = objects.whole(i, link);
    const double outer = within[i] > within[last] / 2 ? m : 0;
    const double inner = within[i] - m < within[last] / 10 ? 1 : 0;
    return {m,
            m * objects.speed_squared(i) / 2,
            m * math::fma(m, knots[i + 1].u, knots[i + 1].phi) / 2,
            m * objects.real(i, owed),
            objects.internal_energy(i),
            own < 0   ? static_cast<double>(objects.meetings[-own - 1].encounter.pairs)
            : own > 0 ? 1.0
                      : 0.0,
            own < 0 ? 1.0 : 0.0,
            outer * objects.real(i, radial) * objects.real(i, radial),
            outer * objects.real(i, tangential) * objects.real(i, tangential),
            inner * m,
            inner};
  }
};

/// The radius of the first object that brings the mass to each fraction, to rounding.
struct LagrangeRadii {
  using Each = Array<double, ClusterMeasurement::fractions.size()>;

  Objects objects;
  const double* within;
  Index count;
  Each fractions;

  KOKKOS_FUNCTION Each operator()(Index which) const {
    const double wanted = fractions[static_cast<int>(which)] * within[count - 1] * (1 - 1e-12);
    Index i = 0;
    for (Index left = count; left > 1; left -= left / 2)
      i += within[i + left / 2 - 1] < wanted ? left / 2 : 0;
    Each radii{};
    radii[static_cast<int>(which)] = objects.real(i, radius);
    return radii;
  }
};

/// The potential must be that of the objects as they are.
template <class Space, class Generator>
ClusterMeasurement measure(Stepper<Space, Generator>& stepper) {
  constexpr const char* label = "ergodyn::cluster::measure";
  using Terms = MeasureTerms;
  Store<Space>& store = stepper.store;
  if (store.count == 0) return {};
  const double* const within = store.enclosed_masses();
  const auto sums = stepper.total(
      label, store.count,
      Terms{store.objects(), store.shells.potential().knots, within, store.count - 1});
  LagrangeRadii lagrange{store.objects(), within, store.count, {}};
  std::copy(ClusterMeasurement::fractions.begin(), ClusterMeasurement::fractions.end(),
            lagrange.fractions.values);
  const Index objects = store.count + std::llround(sums[Terms::meetings]);
  const Index binaries = std::llround(sums[Terms::binaries]);
  return {objects,
          binaries,
          objects + binaries,
          sums[Terms::weight],
          sums[Terms::kinetic],
          sums[Terms::potential],
          sums[Terms::debt],
          sums[Terms::internal],
          std::to_array(
              stepper.total(label, std::ssize(ClusterMeasurement::fractions), lagrange).values),
          stepper.survey.core_radius,
          stepper.survey.core_density,
          stepper.survey.core_objects,
          sums[Terms::outer_radial] > 0
              ? 1 - sums[Terms::outer_tangential] / (2 * sums[Terms::outer_radial])
              : 0,
          sums[Terms::inner_mass] / sums[Terms::inner_count] * static_cast<double>(store.count) /
              sums[Terms::weight]};
}

struct MassWithin {
  Potential potential;
  const double* within;
  double lowest;  ///< log₁₀ r
  double width;
  double* masses;

  KOKKOS_FUNCTION void operator()(Index edge) const {
    const int count =
        potential.knot_within(::pow(10.0, -lowest - width * static_cast<double>(edge)));
    masses[edge] = count > 0 ? within[count - 1] : 0;
  }
};

/// Against log₁₀ r, over the ten decades about a length.
template <class Space>
Field density_profile(Store<Space>& store, double length) {
  constexpr const char* label = "ergodyn::cluster::profile";
  constexpr Index bins = 100;
  const double lowest = std::round(std::log10(length)) - 7;
  const auto masses = allocate<double>(store.space, label, bins + 1);
  const double* const within = store.enclosed_masses();
  for_each(store.space, label, bins + 1,
           MassWithin{store.shells.potential(), within, lowest, 0.1, masses.data()});
  const std::vector<double> edges = to_vector(store.space, masses);
  Field density{"density", {{"log_radius", bins, lowest, lowest + 10}}, {}};
  for (std::size_t k = 0; k < bins; ++k)
    density.values.push_back(
        (edges[k + 1] - edges[k]) /
        (4 * math::pi / 3 * std::pow(1000, lowest + 0.1 * static_cast<double>(k)) *
         (std::pow(1000, 0.1) - 1)));
  return density;
}

}  // namespace detail::cluster
}  // namespace ergodyn
