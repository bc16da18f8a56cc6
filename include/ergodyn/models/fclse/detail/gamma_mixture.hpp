// Sampling densities for FC-LSE that can be drawn from directly. A `GammaMixture` is a density of
// one electron: a mixture of spherical components about the nuclei, each with a gamma distribution
// of the radius.
//
// With up to four electrons, whole sample points are drawn independently from products of such
// mixtures. With a determinant, a mixture proposes the long moves of metropolis.hpp. tiles.hpp
// explains `Real`, `Table` and `Sample`.
#pragma once

#include <ergodyn/models/fclse/detail/valence_bond.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn::detail::fclse {

/// A spherical density about `centre`, whose radius is distributed as r^(shape − 1) e^(−rate r).
struct GammaComponent {
  Vector3 centre;
  int shape;  ///< at least 2
  double rate;
  double weight;  ///< in the mixture
  /// The constant factor of the density in three dimensions, times the weight.
  double normalisation = weight * std::pow(rate, shape) / (4 * math::pi * std::tgamma(shape));
};

/// Three components for a Slater orbital of shell `n`: the orbital's own density, a wider one that
/// bounds the importance weights in the tails, and a narrower one where the local energy is
/// largest.
inline std::vector<GammaComponent> orbital_components(const Vector3& centre, int n, double exponent,
                                                      double weight) {
  return {{centre, 2 * n + 1, 2 * exponent, 0.6 * weight},
          {centre, n + 2, exponent, 0.2 * weight},
          {centre, 2, 2 * exponent, 0.2 * weight}};
}

/// A density of one electron, as a view of components whose weights sum to 1.
struct GammaMixture {
  const GammaComponent* components;
  int size;

  /// Copies the components to device memory that `arrays` owns.
  template <class Space>
  static GammaMixture of(const std::vector<GammaComponent>& host, DeviceArrays<Space>& arrays) {
    return {arrays.upload(host), count(host)};
  }

  /// Draws a position. The radius is a sum of `shape` exponential variates, taken with one
  /// logarithm.
  template <class Draws>
  KOKKOS_INLINE_FUNCTION Vector3 draw(Draws& draws) const {
    const RandomBlock first = draws.block();
    int k = 0;
    for (double remaining = uniform_from_bits(first[0]) - components[0].weight;
         remaining > 0 && k + 1 < size;)
      remaining -= components[++k].weight;
    double product = uniform_from_bits(first[1]);
    for (int done = 1; done < components[k].shape; done += 4) {
      const RandomBlock more = draws.block();
      for (int i = 0; i < 4; ++i)
        product *= done + i < components[k].shape ? uniform_from_bits(more[i]) : 1;
    }
    const double r = -math::log(product) / components[k].rate;
    const double z = 2 * uniform_from_bits(first[2]) - 1;
    const double sin_theta = math::sqrt(1 - z * z);
    const auto phase = math::sincos(2 * math::pi * uniform_from_bits(first[3]));
    return plus_times(components[k].centre, r,
                      Vector3{sin_theta * phase.cos, sin_theta * phase.sin, z});
  }

  /// The normalised density at a position.
  template <class Real>
  KOKKOS_INLINE_FUNCTION Real density(const Array<Real, 3>& position) const {
    Real sum{};
    for (int k = 0; k < size; ++k) {
      const Array<Real, 3> d = displacement(position, components[k].centre);
      const Real inverse_r = inverse_root(plain_dot(d, d));
      const Real r = plain_dot(d, d) * inverse_r;
      Real term = components[k].normalisation * inverse_r * exponential(-components[k].rate * r);
      for (int power = 2; power < components[k].shape; ++power) term *= r;
      sum += term;
    }
    return sum;
  }
};

/// Addresses the counter-based random numbers of one pass over a block of points.
struct RandomCounter {
  RandomKey key;
  Index first;  ///< the global index of this rank's first point
  Index step;   ///< tells this pass from others over the same indices
};

/// A density of all the electrons. It is an equal mixture over the assignments of orbitals to
/// electrons that occur in the antisymmetrised structures, so it has the exchange symmetry of ψ².
/// Within an assignment the electrons are independent.
struct ProductMixture {
  const GammaMixture* mixtures;  ///< [assignment][electron]
  int size;                      ///< the number of assignments
  int electrons;

  /// Copies the mixtures to device memory that `arrays` owns.
  template <class Space>
  static ProductMixture of(const InitialFunctions& initial, const Molecule& molecule,
                           DeviceArrays<Space>& arrays) {
    std::vector<GammaMixture> per_orbital;
    for (const SlaterOrbital& orbital : initial.orbitals) {
      const Vector3& centre = at(molecule.nuclei, orbital.nucleus).position;
      per_orbital.push_back(
          GammaMixture::of(orbital_components(centre, orbital.n, orbital.exponent, 1), arrays));
    }
    std::set<std::vector<int>> assignments;
    for (const Structure& structure : initial.functions.structures) {
      for (const auto& term : initial.functions.terms_of(structure))
        assignments.insert(term.orbitals);
    }
    std::vector<GammaMixture> all;
    for (const std::vector<int>& assignment : assignments) {
      for (const int orbital : assignment) all.push_back(at(per_orbital, orbital));
    }
    return {arrays.upload(all), count(assignments), molecule.electrons()};
  }
};

/// Draws one point: first an assignment, and then each electron from its orbital's mixture.
template <class Real, class Generator>
struct DrawPoints {
  ProductMixture mixture;
  RandomCounter counter;
  Table<Real> positions;

  KOKKOS_FUNCTION void operator()(Index point) const {
    Draws<Generator> draws(counter.key, counter.first + point, counter.step);
    const GammaMixture* const mixtures =
        mixture.mixtures + static_cast<int>(draws.uniform() * mixture.size) * mixture.electrons;
    for (int e = 0; e < mixture.electrons; ++e) {
      const Vector3 position = mixtures[e].draw(draws);
      for (int axis = 0; axis < 3; ++axis) positions.element(point, 3 * e + axis) = position[axis];
    }
  }
};

/// Sets the two weight factors of each point, whose product is 1/√density.
template <class Real>
struct WeighPoints {
  ProductMixture mixture;
  Points<Real> points;

  KOKKOS_FUNCTION void operator()(Sample sample, int /*only*/) const {
    Real sum{};
    for (int k = 0; k < mixture.size; ++k) {
      Real product = Real{} + 1.0;
      for (int e = 0; e < mixture.electrons; ++e)
        product *= mixture.mixtures[k * mixture.electrons + e].density(
            points.positions[sample].vector3(e));
      sum += product;
    }
    points.weights[sample][0] = inverse_root(sum);
    points.weights[sample][1] = Real{} + math::sqrt(static_cast<double>(mixture.size));
  }
};

}  // namespace ergodyn::detail::fclse
