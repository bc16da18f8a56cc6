// Points for a determinant, from Metropolis walkers. Each spin has its own density, D² f, with
//   f = 1 + Σ_e |row e of D|² |column e of W|² / 4n².
// The second term is the density of n − 1 electrons and an independent one: a fifth of the whole,
// which does not vanish on the nodes, where the complement functions do not either.
#pragma once

#include <ergodyn/models/fclse/detail/clouds.hpp>
#include <ergodyn/models/fclse/detail/inverse.hpp>

namespace ergodyn::detail::fclse {

/// The electrons of all the neutral atoms.
inline std::vector<Puff> puffs_of(const Molecule& molecule) {
  std::vector<Puff> all;
  for (const Nucleus& nucleus : molecule.nuclei) {
    const Ion ion = Ion::ground(
        nucleus.charge, count(molecule.nuclei) == 1 ? molecule.electrons() : nucleus.charge);
    const double total =
        count(molecule.nuclei) == 1 ? molecule.electrons() : protons(molecule.nuclei);
    for (int n = 1; n <= ion.numbers.back(); ++n) {
      const auto held = static_cast<double>(std::count(ion.numbers.begin(), ion.numbers.end(), n));
      for (const Puff& puff : puffs_of(nucleus.position, n, ion.exponent(n), held / total))
        all.push_back(puff);
    }
  }
  return all;
}

/// In a sweep each electron is offered one move. An offer depends on no other, so all are made, and
/// their orbitals found, before any is judged.
template <class Real>
struct Walkers {
  Particles particles;
  Table<Real> offers;   ///< places
  Table<Real> hurdles;  ///< for each electron, the uniform number of its move
  Table<Real> values;   ///< [electron][orbital]
  Table<Real> inverse;  ///< W[s, e]
  Table<Real> scratch;
  Table<Real> norms;  ///< of D's rows; then each spin's determinant, and its f
  Points<Real> points{};
  OrbitalsView orbitals{};
  Cloud cloud{};
  const int* filling = nullptr;

  Walkers(Arena<Real>& arena, const Particles& all, int orbital_count)
      : particles(all),
        offers(arena.table(3 * all.electrons)),
        hurdles(arena.table(all.electrons)),
        values(arena.table(all.electrons * orbital_count)),
        inverse(arena.table(all.electrons * all.electrons)),
        scratch(arena.table(3 * all.electrons * all.electrons)),
        norms(arena.table(all.electrons + 4)) {}

  /// A short move is uniform in a cube. Half its side grows with the distance from the nearest
  /// nucleus.
  template <class Number>
  KOKKOS_INLINE_FUNCTION Number stride_at(const Triple<Number>& place) const {
    Number least = Number{} + 2.0;
    for (int a = 0; a < particles.centres; ++a) {
      const Triple<Number> d = place - particles.nuclei[a].position;
      const Number reach = d.dot(d) * inverse_root(d.dot(d)) + 0.5 / particles.nuclei[a].charge;
      least = reach < least ? reach : least;
    }
    return 0.8 * least;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real value(Spot spot, int e, int slot) const {
    return values[spot][e * orbitals.size + filling[slot]];
  }

  KOKKOS_FORCEINLINE_FUNCTION Real excess(int spin, const Real& sum) const {
    const int n = math::max(1, particles.end_of(spin) - particles.first_of(spin));
    return 1.0 + sum * (0.25 / (n * n));
  }
};

/// A leap goes anywhere in the cloud, and lets electrons pass between shells and atoms.
template <class Real, class Generator>
struct OfferMoves {
  Walkers<Real> walkers;
  Turn turn;
  bool leaps;
  Table<Real> to;

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr int tile = points_a_tile<Real>;
    const int n = walkers.particles.electrons;
    const auto e = static_cast<int>(i / tile % n);
    const Index point = i / tile / n * tile + i % tile;
    Draws<Generator> draws(turn.key, (turn.first + point) * n + e, turn.step);
    Vector3 place;
    if (leaps) {
      walkers.hurdles.of(point, e) = draws.uniform();
      place = walkers.cloud.draw(draws);
    } else {
      const RandomBlock bits = draws.block();
      walkers.hurdles.of(point, e) = unit(bits[3]);
      const Table<Real>& from = walkers.points.places;
      const Triple<double> old{from.of(point, 3 * e), from.of(point, 3 * e + 1),
                               from.of(point, 3 * e + 2)};
      const double half_side = walkers.stride_at(old);
      for (int axis = 0; axis < 3; ++axis)
        place[axis] = from.of(point, 3 * e + axis) + half_side * (2 * unit(bits[axis]) - 1);
    }
    for (int axis = 0; axis < 3; ++axis) to.of(point, 3 * e + axis) = place[axis];
  }
};

template <class Real>
struct FindValues {
  Walkers<Real> walkers;
  Table<Real> places;

  KOKKOS_FUNCTION void operator()(Spot spot, int item) const {
    const OrbitalsView& view = walkers.orbitals;
    const int e = item / view.groups;
    view.evaluate(places[spot].triple(e), item % view.groups, [&](int p, const Jet<Real>& jet) {
      walkers.values[spot][e * view.size + p] = jet.value;
    });
  }
};

/// Each block begins afresh from the places, so that they are all of a walker's state.
template <class Real>
struct StartWalkers {
  Walkers<Real> walkers;

  KOKKOS_FUNCTION void operator()(Spot spot, int spin) const {
    const int n = walkers.particles.electrons;
    const int first = walkers.particles.first_of(spin);
    const int end = walkers.particles.end_of(spin);
    const Row<Real> norms = walkers.norms[spot];
    for (int e = first; e < end; ++e) {
      Real norm{};
      for (int s = first; s < end; ++s)
        norm += walkers.value(spot, e, s) * walkers.value(spot, e, s);
      norms[e] = norm;
    }
    Real sum{};
    norms[n + spin] = invert(
        first, end, walkers.scratch[spot], [&](int e, int s) { return walkers.value(spot, e, s); },
        [&](int s, int e, const Real& value) {
          walkers.inverse[spot][s * n + e] = value;
          sum += norms[e] * value * value;
        });
    norms[n + 2 + spin] = walkers.excess(spin, sum);
  }
};

template <class Real>
struct JudgeMoves {
  Walkers<Real> walkers;
  bool leaps;

  KOKKOS_FUNCTION void operator()(Spot spot, int spin) const {
    const int n = walkers.particles.electrons;
    const int first = walkers.particles.first_of(spin);
    const int size = walkers.particles.end_of(spin) - first;
    const Row<Real> kept = walkers.inverse[spot].from(size > 0 ? first * (n + 1) : 0);
    const Row<Real> scratch = walkers.scratch[spot].from(size > 0 ? 3 * first * first : 0);
    with_scratch(size * (size + 2), scratch, [&](const auto& w) {
      for (int s = 0; s < size; ++s) {
        for (int e = 0; e < size; ++e) w[s * size + e] = kept[s * n + e];
      }
      for (int e = 0; e < size; ++e) judge(spot, spin, e, w);
      for (int s = 0; s < size; ++s) {
        for (int e = 0; e < size; ++e) kept[s * n + e] = w[s * size + e];
      }
    });
    const Row<Real> state = walkers.norms[spot].from(walkers.particles.electrons + spin);
    walkers.points.weights[spot][spin] = inverse_root(state[0] * state[0] * state[2]);
  }

 private:
  /// The chance of offering the move back, over that of this one.
  KOKKOS_INLINE_FUNCTION Real odds(const Triple<Real>& from, const Triple<Real>& to) const {
    if (leaps) return walkers.cloud.density(from) / walkers.cloud.density(to);
    const Real back = walkers.stride_at(to);
    const Real ratio = walkers.stride_at(from) / back;
    const Triple<Real> d = to - from;
    Real result = ratio * ratio * ratio;
    result = d.x * d.x < back * back ? result : Real{};
    result = d.y * d.y < back * back ? result : Real{};
    return d.z * d.z < back * back ? result : Real{};
  }

  /// Of the spin's electron number e. By Sherman and Morrison's formula, each column of that spin's
  /// W loses a multiple of column e. Two rows of scratch follow W.
  template <class Matrix>
  KOKKOS_FORCEINLINE_FUNCTION void judge(Spot spot, int spin, int e, const Matrix& w) const {
    const int first = walkers.particles.first_of(spin);
    const int n = walkers.particles.end_of(spin) - first;
    const Matrix values = w.from(n * n);
    const Matrix multiples = values.from(n);
    const Row<Real> norms = walkers.norms[spot].from(first);
    const Row<Real> state = walkers.norms[spot].from(walkers.particles.electrons + spin);
    Real ratio{};
    Real norm{};
    for (int s = 0; s < n; ++s) {
      const Real value = values[s] = walkers.value(spot, first + e, first + s);
      ratio += value * w[s * n + e];
      norm += value * value;
    }
    const Real inverse = 1.0 / ratio;
    Real sum{};
    for (int column = 0; column < n; ++column) {
      Real multiple = Real{} - (column == e ? 1.0 : 0.0);
      for (int s = 0; s < n; ++s) multiple += values[s] * w[s * n + column];
      multiples[column] = multiple *= inverse;
      Real square{};
      for (int s = 0; s < n; ++s) {
        const Real next = w[s * n + column] - multiple * w[s * n + e];
        square += next * next;
      }
      sum += square * (column == e ? norm : norms[column]);
    }
    const Real excess = walkers.excess(spin, sum);
    const Row<Real> place = walkers.points.places[spot].from(3 * (first + e));
    const Row<Real> offer = walkers.offers[spot].from(3 * (first + e));
    const auto taken = ratio * ratio * excess * odds(place.triple(0), offer.triple(0)) >
                       state[2] * walkers.hurdles[spot][first + e];
    for (int s = 0; s < n; ++s) {
      const Real pivot = w[s * n + e];
      for (int column = 0; column < n; ++column)
        w[s * n + column] =
            taken ? w[s * n + column] - multiples[column] * pivot : w[s * n + column];
    }
    for (int k = 0; k < 3; ++k) place[k] = taken ? offer[k] : place[k];
    norms[e] = taken ? norm : norms[e];
    state[0] = taken ? state[0] * ratio : state[0];
    state[2] = taken ? excess : state[2];
  }
};

}  // namespace ergodyn::detail::fclse
