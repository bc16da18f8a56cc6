// The first kernels of an FC-LSE evaluation. At each sample point they tabulate what both
// antisymmetrisers (permutations.hpp and determinants.hpp) need: the Coulomb potential, the Jastrow
// factor J, every orbital at every electron, and the scaling function g of every distance.
//
// tiles.hpp explains `Real`, `Table` and `Sample`. The Laplacians of the orbitals and of g
// include the cross term 2 ∇ln J·∇, as jet.hpp describes. E₀ is a fixed estimate of the energy,
// which is subtracted from H.
#pragma once

#include <ergodyn/linalg/matrix.hpp>
#include <ergodyn/models/fclse/detail/jastrow.hpp>
#include <ergodyn/models/fclse/detail/orbitals.hpp>

namespace ergodyn::detail::fclse {

/// Sample points, each a configuration of all the electrons, with their importance weights.
template <class Real>
struct Points {
  Table<Real> positions;  ///< [electron][axis]
  Table<Real> weights;    ///< two factors, whose product is proportional to 1/√density

  static Points allocate(Arena<Real>& arena, int electrons) {
    return {arena.table(3 * electrons), arena.table(2)};
  }

  /// The points from `point` on, which must be the first of a tile.
  Points from(Index point) const { return {positions.from(point), weights.from(point)}; }
};

/// The nuclei and the numbers of electrons, as a kernel sees them. An electron's partners are the
/// particles to which it has a distance. They are numbered with the nuclei first, and then the
/// electrons.
struct Particles {
  const Nucleus* nuclei;  ///< in device memory; may be null where only the counts are used
  int nucleus_count;
  int electrons;
  int up;  ///< the electrons of spin up, which are numbered first

  static Particles of(const Molecule& molecule, const Nucleus* nuclei = nullptr) {
    return {nuclei, count(molecule.nuclei), molecule.electrons(), molecule.up};
  }

  KOKKOS_FORCEINLINE_FUNCTION int partners() const { return nucleus_count + electrons; }
  /// The index, in an [electron][partner] table, of the distance from electron `e` to partner `k`.
  KOKKOS_FORCEINLINE_FUNCTION int to_partner(int e, int k) const { return e * partners() + k; }
  /// The same index for the distance to the electron `other`.
  KOKKOS_FORCEINLINE_FUNCTION int to_electron(int e, int other) const {
    return e * partners() + nucleus_count + other;
  }

  /// Spin is 0 for up and 1 for down. The electrons of a spin are `first_of` ≤ e < `end_of`.
  KOKKOS_FORCEINLINE_FUNCTION int spin_of(int e) const { return e < up ? 0 : 1; }
  KOKKOS_FORCEINLINE_FUNCTION int first_of(int spin) const { return spin == 0 ? 0 : up; }
  KOKKOS_FORCEINLINE_FUNCTION int end_of(int spin) const { return spin == 0 ? up : electrons; }

  /// The vector from a partner to electron `e`.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 3> from_partner(const Row<Real>& positions, int e,
                                                          int partner) const {
    return partner < nucleus_count
               ? displacement(positions.vector3(e), nuclei[partner].position)
               : difference(positions.vector3(e), positions.vector3(partner - nucleus_count));
  }
};

/// The arguments of `scale_distances`.
template <class Real>
struct DistanceJob {
  Particles particles;
  const double* rates;  ///< g's parameter for each nucleus, and then for pairs of electrons
  Table<Real> positions;
  Table<Real> drift;  ///< a jet for each electron, whose gradient is ∇ln J; empty for no drift
  Table<Real> out;    ///< [electron][partner]: g, with derivatives by that electron
};

/// Computes g = `Tag::at` of one distance from an electron to a partner.
template <class Real, class Tag>
struct ScaleDistances : DistanceJob<Real> {
  KOKKOS_FUNCTION void operator()(Sample sample, int item) const {
    const Particles& bodies = this->particles;
    const int e = item / bodies.partners();
    const int partner = item % bodies.partners();
    if (partner == bodies.nucleus_count + e) return;
    const double rate = this->rates[math::min(partner, bodies.nucleus_count)];
    const Array<Real, 3> d = bodies.from_partner(this->positions[sample], e, partner);
    const Real inverse_r = inverse_root(plain_dot(d, d));
    constexpr int width = points_per_thread<Real>;
    const auto r = math::bit_cast<Array<double, width>>(plain_dot(d, d) * inverse_r);
    Array<Array<double, width>, 3> lanes;
    ERGODYN_VECTOR_LOOP
    for (int k = 0; k < width; ++k) {
      const Array<double, 3> derivatives = Tag::at(r[k], rate);
      lanes[0][k] = derivatives[0];
      lanes[1][k] = derivatives[1];
      lanes[2][k] = derivatives[2];
    }
    const Real slope = math::bit_cast<Real>(lanes[1]) * inverse_r;
    const Jet<Real> g{math::bit_cast<Real>(lanes[0]), d * slope,
                      math::bit_cast<Real>(lanes[2]) + 2.0 * slope};
    this->out[sample].set(
        item, this->drift.size > 0 ? g.with_drift(this->drift[sample].jet(e).gradient) : g);
  }
};

/// Tabulates the scaling function `Tag` of every distance at the first `points` points.
template <class Space, class Tag>
void scale_distances(const Space& space, Index points, const DistanceJob<RealOf<Space>>& job) {
  for_each_item(space, "ergodyn::fclse::distances", points,
                job.particles.electrons * job.particles.partners(),
                ScaleDistances<RealOf<Space>, Tag>{job});
}

/// A pointer to `scale_distances`. That is the only kernel that depends on the Scaling policy, so
/// passing it by pointer lets all the other code be compiled once.
template <class Space>
using DistanceLauncher = void (*)(const Space&, Index, const DistanceJob<RealOf<Space>>&);

/// The tables that the kernels of this header fill.
template <class Real>
struct ElectronTables {
  Particles particles;
  Points<Real> points{};
  double offset;  ///< the repulsion of the nuclei, minus E₀
  int orbital_count;
  /// Five numbers for each electron, stored as a jet. `value` is the electron's share of ln J,
  /// `gradient` is ∇ln J, and `laplacian` is its share of V − ½∇²J/J.
  Table<Real> jastrow_potential;
  Table<Real> orbitals;  ///< [electron][orbital], as jets
  Table<Real> scaled;    ///< [electron][partner]: g of the distance, as jets

  ElectronTables(Arena<Real>& arena, const Particles& bodies, int size, double energy_offset)
      : particles(bodies),
        offset(energy_offset),
        orbital_count(size),
        jastrow_potential(arena.jets(bodies.electrons)),
        orbitals(arena.jets(bodies.electrons * size)),
        scaled(arena.jets(bodies.electrons * bodies.partners())) {}

  /// The arguments with which `scale_distances` fills `scaled`.
  DistanceJob<Real> distance_job(const double* rates, const Table<Real>& drift = {}) const {
    return {particles, rates, points.positions, drift, scaled};
  }

  /// Orbital `p` at electron `e`.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> orbital(Sample sample, int e, int p) const {
    return orbitals[sample].jet(e * orbital_count + p);
  }

  /// The parts of φ and of (H − E₀)φ that are the same for every function φ at a point.
  struct SharedTerms {
    Real factor;  ///< the point's weight times J
    Real energy;  ///< V − E₀ − ½∇²J/J
  };

  KOKKOS_FORCEINLINE_FUNCTION SharedTerms shared_terms(Sample sample) const {
    Jet<Real> sum;
    for (int e = 0; e < particles.electrons; ++e) sum.add(jastrow_potential[sample].jet(e), 1.0);
    return {points.weights[sample][0] * points.weights[sample][1] * exponential(sum.value),
            sum.laplacian + offset};
  }
};

/// Fills `jastrow_potential` for one electron. With a Jastrow factor, `scaled` must hold the
/// distances under JastrowScaling at this time; g replaces them afterwards.
template <class Real>
struct ComputeJastrowAndPotential {
  ElectronTables<Real> tables;
  const JastrowForm::Polynomial* polynomials;  ///< one for each nucleus; null for J = 1

  KOKKOS_FUNCTION void operator()(Sample sample, int e) const {
    const Particles& particles = tables.particles;
    Real potential{};
    for (int partner = 0; partner < particles.nucleus_count + e; ++partner) {
      const Array<Real, 3> d = particles.from_partner(tables.points.positions[sample], e, partner);
      const double charge =
          partner < particles.nucleus_count ? -particles.nuclei[partner].charge : 1;
      potential += charge * inverse_root(plain_dot(d, d));
    }
    Jet<Real> sum;
    const Row<Real> y = tables.scaled[sample];
    for (int a = 0; polynomials != nullptr && a < particles.nucleus_count; ++a) {
      const JastrowSlice<Real> slice(polynomials[a], y.jet(particles.to_partner(e, a)));
      for (int other = 0; other < particles.electrons; ++other) {
        if (other == e) continue;
        sum.add(slice(y.jet(particles.to_partner(other, a)).value,
                      y.jet(particles.to_electron(e, other))),
                1.0);
      }
    }
    // Each pair appears in the sums of both its electrons, so each gets half of the pair's ln J.
    tables.jastrow_potential[sample].set(
        e, {0.5 * sum.value, sum.gradient,
            potential - 0.5 * (sum.laplacian + plain_dot(sum.gradient, sum.gradient))});
  }
};

/// Evaluates one group of orbitals at one electron.
template <class Real>
struct ComputeOrbitals {
  ElectronTables<Real> tables;
  OrbitalsView view;

  KOKKOS_FUNCTION void operator()(Sample sample, int item) const {
    const int e = item / view.groups;
    view.evaluate(tables.points.positions[sample].vector3(e), item % view.groups,
                  [&](int p, const Jet<Real>& jet) {
                    tables.orbitals[sample].set(
                        e * view.size + p,
                        jet.with_drift(tables.jastrow_potential[sample].jet(e).gradient));
                  });
  }
};

/// The matrix [B A] into which an antisymmetriser writes. It has a row for each point, with the
/// weighted value of every function φ in its left half, and of every (H − E₀)φ in its right half.
template <class Real>
struct OutputRows {
  MatrixBlock block;

  /// Stores φ as `value` and (H − E₀)φ as `applied`.
  KOKKOS_FORCEINLINE_FUNCTION void set(Sample sample, int function, const Real& value,
                                       const Real& applied) const {
    const Index point = sample.tile * points_per_tile<Real> + sample.lane;
    *reinterpret_cast<Real*>(&block(point, function)) = value;
    *reinterpret_cast<Real*>(&block(point, block.columns / 2 + function)) = applied;
  }
};

}  // namespace ergodyn::detail::fclse
