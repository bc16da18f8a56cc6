// The Metropolis walkers that give FC-LSE its sample points when the wave function has a Slater
// determinant. sampler.hpp launches these kernels, and tiles.hpp explains `Real` and `Table`.
//
// The n electrons of each spin are sampled separately. With D[e, s] their Slater matrix, for
// electrons e and occupied orbitals s, and W its inverse, the density is (det D)² f, where
//   f = 1 + Σ_e |row e of D|² |column e of W|² / 4n².
// The second term is the density of n − 1 electrons and one independent electron, and carries a
// fifth of the probability. It does not vanish on the determinant's nodes, where the complement
// functions do not vanish either, so it keeps the importance weights bounded there.
#pragma once

#include <ergodyn/models/fclse/detail/gamma_mixture.hpp>
#include <ergodyn/models/fclse/detail/gauss_jordan.hpp>

namespace ergodyn::detail::fclse {

/// A one-electron density for the whole molecule: the shells of its neutral atoms, or of its one
/// ion.
inline std::vector<GammaComponent> molecule_components(const Molecule& molecule) {
  std::vector<GammaComponent> all;
  const int total = molecule.is_atom() ? molecule.electrons() : molecule.nuclear_charge();
  for (const Nucleus& nucleus : molecule.nuclei) {
    const Ion ion = Ion::ground_state(nucleus.charge, molecule.is_atom() ? total : nucleus.charge);
    for (int n = 1; n <= ion.shells.back(); ++n) {
      const double weight = static_cast<double>(std::ranges::count(ion.shells, n)) / total;
      for (const auto& component : orbital_components(nucleus.position, n, ion.exponent(n), weight))
        all.push_back(component);
    }
  }
  return all;
}

/// The tables of all the walkers. In a sweep each electron gets one proposed move. A proposal
/// depends on no other electron, so all are made, and their orbitals evaluated, before any is
/// accepted.
template <class Real>
struct Walkers {
  Particles particles;
  Table<Real> proposals;  ///< [electron][axis]: the proposed positions
  Table<Real> uniforms;   ///< [electron]: the uniform number of the acceptance test
  Table<Real> values;     ///< [electron][orbital], at the current or the proposed positions
  Table<Real> inverse;    ///< W[s, e]
  Table<Real> scratch;
  Table<Real> norms;      ///< |row e of D|² for each e; then each spin's det D; then each spin's f
  Points<Real> points{};  ///< the current positions, and their weights
  OrbitalsView orbitals{};
  GammaMixture mixture{};              ///< the density from which long moves are drawn
  const int* slot_orbitals = nullptr;  ///< the orbital in each column of D

  Walkers(Arena<Real>& arena, const Particles& bodies, int orbital_count)
      : particles(bodies),
        proposals(arena.table(3 * bodies.electrons)),
        uniforms(arena.table(bodies.electrons)),
        values(arena.table(bodies.electrons * orbital_count)),
        inverse(arena.table(bodies.electrons * bodies.electrons)),
        scratch(arena.table(3 * bodies.electrons * bodies.electrons)),
        norms(arena.table(bodies.electrons + 4)) {}

  /// Half the side of the cube in which a short move is uniform. It is 0.8 (r + 1/2Z) for the
  /// nucleus that makes this least, and at most 1.6 bohr, so that core electrons take small steps.
  template <class Number>
  KOKKOS_INLINE_FUNCTION Number step_size(const Array<Number, 3>& position) const {
    Number scale = Number{} + 2.0;
    for (int a = 0; a < particles.nucleus_count; ++a) {
      const Array<Number, 3> d = displacement(position, particles.nuclei[a].position);
      const Number reach =
          plain_dot(d, d) * inverse_root(plain_dot(d, d)) + 0.5 / particles.nuclei[a].charge;
      scale = reach < scale ? reach : scale;
    }
    return 0.8 * scale;
  }

  /// D[e, slot], from `values`.
  KOKKOS_FORCEINLINE_FUNCTION Real value(Sample sample, int e, int slot) const {
    return values[sample][e * orbitals.size + slot_orbitals[slot]];
  }

  /// The factor f of a spin's density, from its sum over the electrons.
  KOKKOS_FORCEINLINE_FUNCTION Real node_factor(int spin, const Real& sum) const {
    const int n = math::max(1, particles.end_of(spin) - particles.first_of(spin));
    return 1.0 + sum * (0.25 / (n * n));
  }
};

/// Proposes a move for one electron of one walker, and draws the number for its acceptance test. A
/// long move is drawn from the mixture whatever the old position, and lets electrons pass between
/// shells and atoms.
template <class Real, class Generator>
struct ProposeMoves {
  Walkers<Real> walkers;
  RandomCounter counter;
  bool long_moves;
  Table<Real> to;  ///< where the proposed positions go

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr int tile = points_per_tile<Real>;
    const int n = walkers.particles.electrons;
    const auto e = static_cast<int>(i / tile % n);
    const Index point = i / tile / n * tile + i % tile;
    Draws<Generator> draws(counter.key, (counter.first + point) * n + e, counter.step);
    Vector3 position;
    if (long_moves) {
      walkers.uniforms.element(point, e) = draws.uniform();
      position = walkers.mixture.draw(draws);
    } else {
      const RandomBlock bits = draws.block();
      walkers.uniforms.element(point, e) = uniform_from_bits(bits[3]);
      const Table<Real>& from = walkers.points.positions;
      const Array<double, 3> old{from.element(point, 3 * e), from.element(point, 3 * e + 1),
                                 from.element(point, 3 * e + 2)};
      const double half_side = walkers.step_size(old);
      for (int axis = 0; axis < 3; ++axis)
        position[axis] =
            from.element(point, 3 * e + axis) + half_side * (2 * uniform_from_bits(bits[axis]) - 1);
    }
    for (int axis = 0; axis < 3; ++axis) to.element(point, 3 * e + axis) = position[axis];
  }
};

/// Evaluates one group of orbitals at one electron of `positions`, without derivatives.
template <class Real>
struct ComputeOrbitalValues {
  Walkers<Real> walkers;
  Table<Real> positions;

  KOKKOS_FUNCTION void operator()(Sample sample, int item) const {
    const OrbitalsView& view = walkers.orbitals;
    const int e = item / view.groups;
    view.evaluate(positions[sample].vector3(e), item % view.groups,
                  [&](int p, const Jet<Real>& jet) {
                    walkers.values[sample][e * view.size + p] = jet.value;
                  });
  }
};

/// Computes W, det D and f of one spin from the current positions. Every block starts with this
/// kernel, so the positions are all the state that a checkpoint needs.
template <class Real>
struct InvertSlaterMatrices {
  Walkers<Real> walkers;

  KOKKOS_FUNCTION void operator()(Sample sample, int spin) const {
    const int n = walkers.particles.electrons;
    const int first = walkers.particles.first_of(spin);
    const int end = walkers.particles.end_of(spin);
    const Row<Real> norms = walkers.norms[sample];
    for (int e = first; e < end; ++e) {
      Real norm{};
      for (int s = first; s < end; ++s)
        norm += walkers.value(sample, e, s) * walkers.value(sample, e, s);
      norms[e] = norm;
    }
    Real sum{};
    norms[n + spin] = invert(
        first, end, walkers.scratch[sample],
        [&](int e, int s) { return walkers.value(sample, e, s); },
        [&](int s, int e, const Real& value) {
          walkers.inverse[sample][s * n + e] = value;
          sum += norms[e] * value * value;
        });
    norms[n + 2 + spin] = walkers.node_factor(spin, sum);
  }
};

/// Accepts or rejects the proposal of each electron of one spin in turn, and sets that spin's
/// weight.
template <class Real>
struct AcceptMoves {
  Walkers<Real> walkers;
  bool long_moves;

  KOKKOS_FUNCTION void operator()(Sample sample, int spin) const {
    const int n = walkers.particles.electrons;
    const int first = walkers.particles.first_of(spin);
    const int size = walkers.particles.end_of(spin) - first;
    const Row<Real> stored = walkers.inverse[sample].from(size > 0 ? first * (n + 1) : 0);
    const Row<Real> scratch = walkers.scratch[sample].from(size > 0 ? 3 * first * first : 0);
    with_scratch(size * (size + 2), scratch, [&](const auto& w) {
      for (int s = 0; s < size; ++s) {
        for (int e = 0; e < size; ++e) w[s * size + e] = stored[s * n + e];
      }
      for (int e = 0; e < size; ++e) accept_or_reject(sample, spin, e, w);
      for (int s = 0; s < size; ++s) {
        for (int e = 0; e < size; ++e) stored[s * n + e] = w[s * size + e];
      }
    });
    const Row<Real> state = walkers.norms[sample].from(walkers.particles.electrons + spin);
    walkers.points.weights[sample][spin] = inverse_root(state[0] * state[0] * state[2]);
  }

 private:
  /// The Hastings ratio: the density of proposing the reverse move, over that of proposing this
  /// move.
  KOKKOS_INLINE_FUNCTION Real proposal_ratio(const Array<Real, 3>& from,
                                             const Array<Real, 3>& to) const {
    if (long_moves) return walkers.mixture.density(from) / walkers.mixture.density(to);
    const Real reverse_step = walkers.step_size(to);
    const Real ratio = walkers.step_size(from) / reverse_step;
    const Array<Real, 3> d = difference(to, from);
    Real result = ratio * ratio * ratio;
    result = d[0] * d[0] < reverse_step * reverse_step ? result : Real{};
    result = d[1] * d[1] < reverse_step * reverse_step ? result : Real{};
    return d[2] * d[2] < reverse_step * reverse_step ? result : Real{};
  }

  /// The Metropolis test for electron `e`, counted within its spin. `w` holds that spin's W,
  /// followed by two rows of scratch. By the Sherman–Morrison formula, an accepted move subtracts a
  /// multiple of column e from each column of W.
  template <class Matrix>
  KOKKOS_FORCEINLINE_FUNCTION void accept_or_reject(Sample sample, int spin, int e,
                                                    const Matrix& w) const {
    const int first = walkers.particles.first_of(spin);
    const int n = walkers.particles.end_of(spin) - first;
    const Matrix values = w.from(n * n);
    const Matrix multiples = values.from(n);
    const Row<Real> norms = walkers.norms[sample].from(first);
    // state[0] is this spin's determinant, and state[2] is its f.
    const Row<Real> state = walkers.norms[sample].from(walkers.particles.electrons + spin);
    Real ratio{};
    Real norm{};
    for (int s = 0; s < n; ++s) {
      const Real value = values[s] = walkers.value(sample, first + e, first + s);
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
    const Real f = walkers.node_factor(spin, sum);
    const Row<Real> position = walkers.points.positions[sample].from(3 * (first + e));
    const Row<Real> proposal = walkers.proposals[sample].from(3 * (first + e));
    const auto accepted =
        ratio * ratio * f * proposal_ratio(position.vector3(0), proposal.vector3(0)) >
        state[2] * walkers.uniforms[sample][first + e];
    for (int s = 0; s < n; ++s) {
      const Real pivot = w[s * n + e];
      for (int column = 0; column < n; ++column)
        w[s * n + column] =
            accepted ? w[s * n + column] - multiples[column] * pivot : w[s * n + column];
    }
    for (int k = 0; k < 3; ++k) position[k] = accepted ? proposal[k] : position[k];
    norms[e] = accepted ? norm : norms[e];
    state[0] = accepted ? state[0] * ratio : state[0];
    state[2] = accepted ? f : state[2];
  }
};

}  // namespace ergodyn::detail::fclse
