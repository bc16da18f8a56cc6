// Densities of one electron that can be drawn from: mixtures of gamma distributions in the distance
// from a nucleus. And independent points for few electrons, from products of them.
#pragma once

#include <ergodyn/models/fclse/detail/valence_bond.hpp>
#include <ergodyn/policies/random.hpp>

#include <set>

namespace ergodyn::detail::fclse {

/// r has the density r^(shape − 1) e^(−rate r).
struct Puff {
  Vector3 centre;
  int shape;
  double rate;
  double weight;
  double height = weight * std::pow(rate, shape) / (4 * math::pi * std::tgamma(shape));
};

/// An orbital's density, with a wider part that bounds the weights in the tails, and a narrower
/// one where the local energy is largest.
inline std::vector<Puff> puffs_of(const Vector3& centre, int n, double exponent, double weight) {
  return {{centre, 2 * n + 1, 2 * exponent, 0.6 * weight},
          {centre, n + 2, exponent, 0.2 * weight},
          {centre, 2, 2 * exponent, 0.2 * weight}};
}

/// The weights sum to 1.
struct Cloud {
  const Puff* puffs;
  int size;

  template <class Space>
  static Cloud of(const std::vector<Puff>& puffs, Constants<Space>& constants) {
    return {constants.keep(puffs), count(puffs)};
  }

  template <class Draws>
  KOKKOS_INLINE_FUNCTION Vector3 draw(Draws& draws) const {
    const RandomBlock first = draws.block();
    int k = 0;
    for (double left = unit(first[0]) - puffs[0].weight; left > 0 && k + 1 < size;)
      left -= puffs[++k].weight;
    double product = unit(first[1]);
    for (int done = 1; done < puffs[k].shape; done += 4) {
      const RandomBlock more = draws.block();
      for (int i = 0; i < 4; ++i) product *= done + i < puffs[k].shape ? unit(more[i]) : 1;
    }
    const double r = -math::log(product) / puffs[k].rate;
    const double z = 2 * unit(first[2]) - 1;
    const double across = math::sqrt(1 - z * z);
    const auto phase = math::sincos(2 * math::pi * unit(first[3]));
    return plus_times(puffs[k].centre, r, Vector3{across * phase.cos, across * phase.sin, z});
  }

  template <class Real>
  KOKKOS_INLINE_FUNCTION Real density(const Triple<Real>& place) const {
    Real sum{};
    for (int k = 0; k < size; ++k) {
      const Triple<Real> d = place - puffs[k].centre;
      const Real inverse = inverse_root(d.dot(d));
      const Real r = d.dot(d) * inverse;
      Real term = puffs[k].height * inverse * exponential(-puffs[k].rate * r);
      for (int power = 2; power < puffs[k].shape; ++power) term *= r;
      sum += term;
    }
    return sum;
  }
};

/// Whose random numbers: those of point `first` and on, in one pass over a block.
struct Turn {
  RandomKey key;
  Index first;
  Index step;
};

/// A point takes one of the ways in which the antisymmetriser's terms give orbitals to electrons,
/// so that the density has the wave function's own symmetry under exchange.
template <class Real>
struct Seatings {
  const Cloud* clouds;  ///< [seating][electron]
  int size;
  int electrons;

  template <class Space>
  static Seatings of(const ValenceBond& start, const Molecule& molecule,
                     Constants<Space>& constants) {
    std::vector<Cloud> own;
    for (const SlaterOrbital& one : start.slaters())
      own.push_back(Cloud::of(
          puffs_of(at(molecule.nuclei, one.nucleus).position, one.n, one.exponent, 1), constants));
    std::set<std::vector<int>> seatings;
    for (const Structure& structure : start.products().structures) {
      for (const Products::Term& term : start.products().terms_of(structure))
        seatings.insert(term.orbitals);
    }
    std::vector<Cloud> all;
    for (const std::vector<int>& seating : seatings) {
      for (const int orbital : seating) all.push_back(at(own, orbital));
    }
    return {constants.keep(all), count(seatings), molecule.electrons()};
  }
};

template <class Real, class Generator>
struct DrawPoints {
  Seatings<Real> seatings;
  Turn turn;
  Table<Real> places;

  KOKKOS_FUNCTION void operator()(Index point) const {
    Draws<Generator> draws(turn.key, turn.first + point, turn.step);
    const Cloud* const clouds =
        seatings.clouds + static_cast<int>(draws.uniform() * seatings.size) * seatings.electrons;
    for (int e = 0; e < seatings.electrons; ++e) {
      const Vector3 place = clouds[e].draw(draws);
      for (int axis = 0; axis < 3; ++axis) places.of(point, 3 * e + axis) = place[axis];
    }
  }
};

template <class Real>
struct WeighPoints {
  Seatings<Real> seatings;
  Points<Real> points;

  KOKKOS_FUNCTION void operator()(Spot spot, int /*only*/) const {
    Real sum{};
    for (int k = 0; k < seatings.size; ++k) {
      Real product = Real{} + 1.0;
      for (int e = 0; e < seatings.electrons; ++e)
        product *=
            seatings.clouds[k * seatings.electrons + e].density(points.places[spot].triple(e));
      sum += product;
    }
    points.weights[spot][0] = inverse_root(sum);
    points.weights[spot][1] = Real{} + math::sqrt(static_cast<double>(seatings.size));
  }
};

}  // namespace ergodyn::detail::fclse
