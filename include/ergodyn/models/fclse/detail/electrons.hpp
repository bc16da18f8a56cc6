// What both antisymmetrisers need at a point: the potential, the Jastrow factor, the orbitals at
// each electron, and g of each distance.
#pragma once

#include <ergodyn/linalg/matrix.hpp>
#include <ergodyn/models/fclse/detail/jastrow.hpp>
#include <ergodyn/models/fclse/detail/orbitals.hpp>

namespace ergodyn::detail::fclse {

/// Where the electrons are, and the factor of each point's row, as a product of two.
template <class Real>
struct Points {
  Table<Real> places;
  Table<Real> weights;

  static Points in(Arena<Real>& arena, int electrons) {
    return {arena.table(3 * electrons), arena.table(2)};
  }

  Points from(Index point) const { return {places.from(point), weights.from(point)}; }
};

/// An electron's distances are to its partners: the nuclei, and then the electrons.
struct Particles {
  const Nucleus* nuclei;
  int centres;
  int electrons;
  int up;

  static Particles of(const Molecule& molecule, const Nucleus* nuclei = nullptr) {
    return {nuclei, count(molecule.nuclei), molecule.electrons(), molecule.up};
  }

  KOKKOS_FORCEINLINE_FUNCTION int partners() const { return centres + electrons; }
  KOKKOS_FORCEINLINE_FUNCTION int to_nucleus(int e, int a) const { return e * partners() + a; }
  KOKKOS_FORCEINLINE_FUNCTION int to_electron(int e, int other) const {
    return e * partners() + centres + other;
  }

  /// The electrons of spin up, 0, or down, 1.
  KOKKOS_FORCEINLINE_FUNCTION int spin_of(int e) const { return e < up ? 0 : 1; }
  KOKKOS_FORCEINLINE_FUNCTION int first_of(int spin) const { return spin == 0 ? 0 : up; }
  KOKKOS_FORCEINLINE_FUNCTION int end_of(int spin) const { return spin == 0 ? up : electrons; }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Triple<Real> from_partner(const Row<Real>& places, int e,
                                                        int partner) const {
    return partner < centres ? places.triple(e) - nuclei[partner].position
                             : places.triple(e) - places.triple(partner - centres);
  }
};

/// g of each electron's distance to each partner, with derivatives by that electron.
template <class Real>
struct Distances {
  Particles particles;
  const double* rates;  ///< for each nucleus, and then for electrons
  Table<Real> places;
  Table<Real> field;  ///< whose gradients are the drift; empty for none
  Table<Real> out;

  int items() const { return particles.electrons * particles.partners(); }
};

template <class Real, class Tag>
struct ScaleDistances : Distances<Real> {
  KOKKOS_FUNCTION void operator()(Spot spot, int item) const {
    const Particles& all = this->particles;
    const int e = item / all.partners();
    const int partner = item % all.partners();
    if (partner == all.centres + e) return;
    const double rate = this->rates[math::min(partner, all.centres)];
    const Triple<Real> d = all.from_partner(this->places[spot], e, partner);
    const Real inverse = inverse_root(d.dot(d));
    constexpr int width = points_a_thread<Real>;
    const auto r = math::bit_cast<Array<double, width>>(d.dot(d) * inverse);
    Array<Array<double, width>, 3> each;
    ERGODYN_VECTOR_LOOP
    for (int k = 0; k < width; ++k) {
      const Array<double, 3> one = Tag::at(r[k], rate);
      each[0][k] = one[0];
      each[1][k] = one[1];
      each[2][k] = one[2];
    }
    const Real slope = math::bit_cast<Real>(each[1]) * inverse;
    const Jet<Real> g{math::bit_cast<Real>(each[0]), d * slope,
                      math::bit_cast<Real>(each[2]) + 2.0 * slope};
    this->out[spot].set(item,
                        this->field.size > 0 ? g.drifting(this->field[spot].jet(e).gradient) : g);
  }
};

/// The only kernel that depends on the Scaling, so the rest take it as a pointer.
template <class Space, class Tag>
void scale_distances(const Space& space, Index points, const Distances<RealOf<Space>>& job) {
  for_each_item(space, "ergodyn::fclse::distances", points, job.items(),
                ScaleDistances<RealOf<Space>, Tag>{job});
}

template <class Space>
using Scaler = void (*)(const Space&, Index, const Distances<RealOf<Space>>&);

template <class Real>
struct Electrons {
  Particles particles;
  Points<Real> points{};
  double offset;  ///< the nuclei's repulsion, less the energy that is taken from H
  int orbital_count;
  /// For each electron: its share of ln J, the drift ∇ln J, and its share of V − ½∇²J/J.
  Table<Real> field;
  Table<Real> orbitals;  ///< [electron][orbital]
  Table<Real> scaled;    ///< [electron][partner]

  Electrons(Arena<Real>& arena, const Particles& all, int orbital_total, double energy_offset)
      : particles(all),
        offset(energy_offset),
        orbital_count(orbital_total),
        field(arena.jets(all.electrons)),
        orbitals(arena.jets(all.electrons * orbital_total)),
        scaled(arena.jets(all.electrons * all.partners())) {}

  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> orbital(Spot spot, int e, int p) const {
    return orbitals[spot].jet(e * orbital_count + p);
  }

  struct Common {
    Real factor;  ///< the row's weight times J
    Real energy;  ///< V − ½∇²J/J, less the offset's energy
  };

  KOKKOS_FORCEINLINE_FUNCTION Common common(Spot spot) const {
    Jet<Real> sum;
    for (int e = 0; e < particles.electrons; ++e) sum.add(field[spot].jet(e), 1.0);
    return {points.weights[spot][0] * points.weights[spot][1] * exponential(sum.value),
            sum.laplacian + offset};
  }
};

/// With a Jastrow factor, `scaled` holds its own variables as yet.
template <class Real>
struct FindField {
  Electrons<Real> all;
  const JastrowForm::Polynomial* polynomials;  ///< null for none

  KOKKOS_FUNCTION void operator()(Spot spot, int e) const {
    const Particles& particles = all.particles;
    Real potential{};
    for (int partner = 0; partner < particles.centres + e; ++partner) {
      const Triple<Real> d = particles.from_partner(all.points.places[spot], e, partner);
      const double charge = partner < particles.centres ? -particles.nuclei[partner].charge : 1;
      potential += charge * inverse_root(d.dot(d));
    }
    Jet<Real> sum;
    const Row<Real> y = all.scaled[spot];
    for (int a = 0; polynomials != nullptr && a < particles.centres; ++a) {
      const JastrowSlice<Real> slice(polynomials[a], y.jet(particles.to_nucleus(e, a)));
      for (int other = 0; other < particles.electrons; ++other) {
        if (other == e) continue;
        sum.add(slice(y.jet(particles.to_nucleus(other, a)).value,
                      y.jet(particles.to_electron(e, other))),
                1.0);
      }
    }
    all.field[spot].set(e, {0.5 * sum.value, sum.gradient,
                            potential - 0.5 * (sum.laplacian + sum.gradient.dot(sum.gradient))});
  }
};

template <class Real>
struct FindOrbitals {
  Electrons<Real> all;
  OrbitalsView view;

  KOKKOS_FUNCTION void operator()(Spot spot, int item) const {
    const int e = item / view.groups;
    view.evaluate(
        all.points.places[spot].triple(e), item % view.groups, [&](int p, const Jet<Real>& jet) {
          all.orbitals[spot].set(e * view.size + p, jet.drifting(all.field[spot].jet(e).gradient));
        });
  }
};

/// Where functions go: a row for each point, with every φ, and then every (H − E₀)φ.
template <class Real>
struct Rows {
  Block block;

  KOKKOS_FORCEINLINE_FUNCTION void set(Spot spot, int function, const Real& value,
                                       const Real& applied) const {
    const Index point = spot.tile * points_a_tile<Real> + spot.lane;
    *reinterpret_cast<Real*>(&block(point, function)) = value;
    *reinterpret_cast<Real*>(&block(point, block.columns / 2 + function)) = applied;
  }
};

}  // namespace ergodyn::detail::fclse
