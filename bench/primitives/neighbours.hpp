// Benchmarks of Buckets and NeighbourList. An item is a particle.
#pragma once

#include "forms.hpp"

namespace ergodyn::bench {

/// Sorts particles from a random order into buckets of eight on average. The ceiling counts one int
/// read and one written per particle.
inline void time_buckets(benchmark::State& state) {
  constexpr Index particles = item_count / 4;
  constexpr Index cells = particles / 8;
  const auto cell = uniform<int>(particles, cells);
  const auto cell_of = KOKKOS_LAMBDA(Index i) { return cell(i); };
  Buckets<Space> buckets;
  time(state, particles, Bound::bytes(8),
       [&] { buckets.sort(Space{}, "buckets", particles, cells, cell_of); });
}

/// A randomly displaced cubic lattice with the density and the cutoff of LAMMPS's melt example,
/// which gives each particle 55 neighbours.
struct ShakenLattice {
  static constexpr Index side = is_cpu<Space> ? 48 : 100;
  static constexpr Index particles = side * side * side;
  static constexpr double spacing = 1.058;
  static constexpr double cutoff = 2.5;

  using Positions = Kokkos::View<double**, Space::memory_space>;

  static PeriodicBox box() { return {{side * spacing, side * spacing, side * spacing}}; }

  static Positions positions(std::uint64_t seed) {
    Positions at("positions", particles, 3);
    const RandomKey key = random_key(seed);
    const auto place = KOKKOS_LAMBDA(Index i) {
      Draws<> draws(key, i);
      Index rest = i;
      for (int axis = 0; axis < 3; ++axis, rest /= side)
        at(i, axis) = spacing * (static_cast<double>(rest % side) + draws.uniform());
    };
    for_each(Space{}, "place", particles, place);
    return at;
  }
};

/// Alternates between two sets of positions, so that every update rebuilds the lists.
inline void time_listing(benchmark::State& state) {
  auto now = ShakenLattice::positions(1);
  auto next = ShakenLattice::positions(2);
  NeighbourList<Space> list(Space{}, ShakenLattice::particles, ShakenLattice::cutoff);
  list.update(ShakenLattice::box(), next);
  // An estimate: 27 cells hold 356 particles, and a distance takes 8 operations.
  time(state, ShakenLattice::particles, Bound::flops(356 * 8), [&] {
    list.update(ShakenLattice::box(), now);
    std::swap(now, next);
  });
}

inline void time_pairs(benchmark::State& state) {
  NeighbourList<Space> list(Space{}, ShakenLattice::particles, ShakenLattice::cutoff);
  list.update(ShakenLattice::box(), ShakenLattice::positions(1));
  const auto sums = zeros<double>(Space{}, "sums", ShakenLattice::particles);
  const auto visit = KOKKOS_LAMBDA(Index i, Index /*j*/, const Vector3& /*d*/, double r2) {
    sums(i) += r2;
  };
  time(state, ShakenLattice::particles, Bound::flops(55 * 9),
       [&] { list.for_each_pair("pairs", visit); });
}

inline void add_neighbours() {
  add_case("buckets", time_buckets);
  add_case("neighbours_update", time_listing);
  add_case("neighbours_pairs", time_pairs);
}

}  // namespace ergodyn::bench
