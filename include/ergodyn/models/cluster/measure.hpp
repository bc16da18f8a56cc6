// Measurements of a star cluster: its energies, Lagrange radii, core, anisotropy and mass
// segregation, its density profile, and a copy of its stars on the host. `Cluster` calls these
// between steps. Everything is in the units of the cluster's start, with G = 1.
#pragma once

#include <ergodyn/io/field.hpp>
#include <ergodyn/models/cluster/detail/stepper.hpp>
#include <ergodyn/models/cluster/star_list.hpp>

namespace ergodyn {

/// The state of a whole cluster, from `Cluster::measure`.
struct ClusterMeasurement {
  /// The fractions of the mass that lie within the `lagrange_radii`.
  static constexpr std::array<double, 8> fractions{0.001, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9};

  /// Single stars plus binaries. An encounter in progress counts as the two objects that met.
  Index objects = 0;
  Index binaries = 0;           ///< including those in encounters in progress
  double mass = 0;              ///< the total mass
  double kinetic_energy = 0;    ///< of the objects' motion in the cluster
  double potential_energy = 0;  ///< of the objects as spherical shells, without their self-energy
  /// Energy that the method has yet to take from the objects' motion. It is normally a tiny part
  /// of the total; see "Energy" in docs/models/cluster.md.
  double owed_energy = 0;
  double internal_energy = 0;  ///< of the binaries' orbits, and of encounters in progress
  /// For each of the `fractions`, the radius of the first object that brings the enclosed mass to
  /// it.
  std::array<double, fractions.size()> lagrange_radii{};
  double core_radius = 0;   ///< the density-weighted mean radius, after Casertano and Hut
  double core_density = 0;  ///< the density-weighted mean density
  Index core_objects = 0;   ///< the number of objects within `core_radius`
  double anisotropy = 0;  ///< 1 − ⟨vt²⟩/2⟨vr²⟩ in the outer half of the mass; 0 if isotropic
  /// The mean mass of an object in the inner tenth of the mass, over that in the whole cluster.
  double segregation = 1;

  /// The Lagrange radius of half the mass.
  double half_mass_radius() const { return lagrange_radii[5]; }
  /// The total energy of the objects that are still in the cluster, with that of their binaries.
  double energy() const {
    return kinetic_energy + potential_energy - owed_energy + internal_energy;
  }
};

namespace detail::cluster {

/// The terms of object i in the sums for a ClusterMeasurement.
struct MeasureTerms {
  /// The indices of the sums. "Outer" is the outer half of the mass, and "inner" its inner tenth.
  enum : int {
    total_mass,
    kinetic,
    potential,
    owed,
    internal,
    binaries,
    encounters,
    outer_radial,      ///< m vr²
    outer_tangential,  ///< m vt²
    inner_mass,
    inner_count,
    count
  };

  Objects objects;
  const Knot* knots;
  const double* enclosed_mass;
  Index last;  ///< the index of the outermost object

  KOKKOS_FUNCTION Array<double, count> operator()(Index i) const {
    const double m = objects(i, mass);
    const int own_link = objects(i, link);
    const double outer = enclosed_mass[i] > enclosed_mass[last] / 2 ? m : 0;
    const double inner = enclosed_mass[i] - m < enclosed_mass[last] / 10 ? 1 : 0;
    return {m, m * objects.speed_squared(i) / 2,
            m * math::fma(m, knots[i + 1].u, knots[i + 1].phi) / 2, m * objects(i, owed_energy),
            objects.internal_energy(i),
            // A negative link marks an encounter in progress, and a positive one a binary.
            own_link < 0
                ? static_cast<double>(objects.encounters[-own_link - 1].encounter.initial_binaries)
            : own_link > 0 ? 1.0
                           : 0.0,
            own_link < 0 ? 1.0 : 0.0, outer * objects(i, v_r) * objects(i, v_r),
            outer * objects(i, v_t) * objects(i, v_t), inner * m, inner};
  }
};

/// Finds one Lagrange radius by bisection. The other entries of its result are 0, so a sum over the
/// fractions collects all the radii.
struct LagrangeRadii {
  using PerFraction = Array<double, ClusterMeasurement::fractions.size()>;

  Objects objects;
  const double* enclosed_mass;
  Index count;
  PerFraction fractions;

  KOKKOS_FUNCTION PerFraction operator()(Index which) const {
    // With equal masses an object can reach the fraction exactly, and rounding must not pass it
    // over.
    const double wanted =
        fractions[static_cast<int>(which)] * enclosed_mass[count - 1] * (1 - 1e-12);
    Index i = 0;
    for (Index left = count; left > 1; left -= left / 2)
      i += enclosed_mass[i + left / 2 - 1] < wanted ? left / 2 : 0;
    PerFraction radii{};
    radii[static_cast<int>(which)] = objects(i, radius);
    return radii;
  }
};

/// Measures a cluster whose potential is up to date. The core is taken from `stepper.summary`.
template <class Space, class Generator, class ReducerTag>
ClusterMeasurement measure(Stepper<Space, Generator, ReducerTag>& stepper) {
  constexpr const char* label = "ergodyn::cluster::measure";
  const auto& fractions = ClusterMeasurement::fractions;
  using Terms = MeasureTerms;
  Storage<Space>& storage = stepper.storage;
  if (storage.count == 0) return {};
  const double* const enclosed_mass = storage.enclosed_masses();
  const auto sums = stepper.sum_of(
      label, storage.count,
      Terms{storage.objects(), storage.potential().knots, enclosed_mass, storage.count - 1});
  LagrangeRadii lagrange{storage.objects(), enclosed_mass, storage.count, {}};
  std::copy(fractions.begin(), fractions.end(), lagrange.fractions.values);
  return {
      .objects = storage.count + std::llround(sums[Terms::encounters]),
      .binaries = std::llround(sums[Terms::binaries]),
      .mass = sums[Terms::total_mass],
      .kinetic_energy = sums[Terms::kinetic],
      .potential_energy = sums[Terms::potential],
      .owed_energy = sums[Terms::owed],
      .internal_energy = sums[Terms::internal],
      .lagrange_radii = std::to_array(
          sum(stepper.space(), label, std::ssize(fractions), lagrange, storage.workspace).values),
      .core_radius = stepper.summary.core_radius,
      .core_density = stepper.summary.core_density,
      .core_objects = stepper.summary.core_objects,
      .anisotropy = sums[Terms::outer_radial] > 0
                        ? 1 - sums[Terms::outer_tangential] / (2 * sums[Terms::outer_radial])
                        : 0,
      .segregation = sums[Terms::inner_mass] / sums[Terms::inner_count] *
                     static_cast<double>(storage.count) / sums[Terms::total_mass]};
}

/// Kernel: the mass inside one edge of bins that are uniform in log₁₀ r.
struct MassWithinEdges {
  Potential potential;
  const double* enclosed_mass;
  double lowest;  ///< log₁₀ r of edge 0
  double width;   ///< of a bin, in decades
  double* masses;

  KOKKOS_FUNCTION void operator()(Index edge) const {
    const int count =
        potential.knot_within(::pow(10.0, -lowest - width * static_cast<double>(edge)));
    masses[edge] = count > 0 ? enclosed_mass[count - 1] : 0;
  }
};

/// The mass density in 100 bins of log₁₀ r, from about 10⁻⁷ to 10³ times `length`.
template <class Space>
Field density_profile(Storage<Space>& storage, double length) {
  constexpr const char* label = "ergodyn::cluster::profile";
  constexpr Index bins = 100;
  constexpr double width = 0.1;
  const double lowest = std::round(std::log10(length)) - 7;
  const auto masses = allocate<double>(storage.space, label, bins + 1);
  const double* const enclosed_mass = storage.enclosed_masses();
  for_each(storage.space, label, bins + 1,
           MassWithinEdges{storage.potential(), enclosed_mass, lowest, width, masses.data()});
  const std::vector<double> within = to_vector(storage.space, masses);
  Field density{"density", {{"log_radius", bins, lowest, lowest + 10}}, {}};
  for (std::size_t k = 0; k < bins; ++k)  // r³ is 1000 to the power log₁₀ r
    density.values.push_back(
        (within[k + 1] - within[k]) /
        (4 * math::pi / 3 * std::pow(1000, lowest + width * static_cast<double>(k)) *
         (std::pow(1000, width) - 1)));
  return density;
}

/// Copies the objects to the host. An encounter in progress is listed as the two systems that met,
/// with the relative velocity that they had before it.
template <class Space>
StarList star_list_of(const Storage<Space>& storage) {
  const auto host = [&](auto which) { return to_vector(storage.space, storage.column(which)); };
  const std::vector<double> values[] = {host(mass), host(radius), host(v_r), host(v_t),
                                        host(reach)};
  const std::vector<int> ids = host(id);
  const std::vector<int> links = host(link);
  const auto binaries = fetch(storage.space, storage.objects().binaries, storage.counters.binaries);
  const auto encounters =
      fetch(storage.space, storage.objects().encounters, storage.encounter_slots);
  StarList list{.unbound_may_escape = true};
  for (std::size_t i = 0; i < ids.size(); ++i) {
    // Adds a system that moves with the object's velocity plus `share` times w.
    const auto add = [&](const StarSystem& system, double share = 0, const Vector3& w = {}) {
      list.objects.push_back({system, values[radius][i], values[v_r][i] + share * w[2],
                              std::hypot(values[v_t][i] + share * w[0], share * w[1])});
    };
    if (links[i] >= 0) {
      add(links[i] > 0 ? binaries[to_size(links[i] - 1)]
                       : StarSystem{{values[mass][i], values[reach][i], ids[i]}});
      continue;
    }
    const ActiveEncounter& active = encounters[to_size(-links[i] - 1)];
    add(active.first, -active.second.mass() / values[mass][i], active.velocity);
    add(active.second, active.first.mass() / values[mass][i], active.velocity);
  }
  return list;
}

}  // namespace detail::cluster
}  // namespace ergodyn
