// The exact energy and specific heat of the Ising model on finite periodic lattices: the ring, by
// its transfer matrix, and the two-dimensional torus, by Kaufman's formula.
//
// Both quantities are derivatives of ln Z with respect to β = 1/T, which are taken by automatic
// differentiation. Reports print them beside the simulation's results, and tests compare with them.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <algorithm>
#include <numbers>
#include <optional>
#include <vector>

namespace ergodyn {

/// Exact thermal averages of the Ising model.
struct IsingExact {
  double energy;         ///< ⟨H⟩/N, the energy per spin
  double specific_heat;  ///< per spin, with k_B = 1
};

namespace detail::ising {

/// A value with its first and second derivatives, for forward-mode automatic differentiation.
struct Jet {
  long double value;
  long double first = 0;
  long double second = 0;

  /// The chain rule: returns f(*this), given f, f′ and f″ at `value`.
  Jet chain(long double f, long double df, long double ddf) const {
    return {f, df * first, ddf * first * first + df * second};
  }

  friend Jet operator+(Jet a, Jet b) {
    return {a.value + b.value, a.first + b.first, a.second + b.second};
  }
  friend Jet operator*(long double c, Jet a) { return {c * a.value, c * a.first, c * a.second}; }
  friend Jet operator-(Jet a, Jet b) { return a + -1 * b; }
  friend Jet operator*(Jet a, Jet b) {
    return {a.value * b.value, a.first * b.value + a.value * b.first,
            a.second * b.value + 2 * a.first * b.first + a.value * b.second};
  }

  friend Jet pow(Jet a, long double n) {
    const long double lower = n == 2 ? 1 : std::pow(a.value, n - 2);
    return a.chain(lower * a.value * a.value, n * lower * a.value, n * (n - 1) * lower);
  }
  friend Jet exp(Jet a) {
    const long double e = std::exp(a.value);
    return a.chain(e, e, e);
  }
  friend Jet log(Jet a) {
    return a.chain(std::log(a.value), 1 / a.value, -1 / (a.value * a.value));
  }
  friend Jet sinh(Jet a) {
    return a.chain(std::sinh(a.value), std::cosh(a.value), std::sinh(a.value));
  }
  friend Jet cosh(Jet a) {
    return a.chain(std::cosh(a.value), std::sinh(a.value), std::cosh(a.value));
  }
  friend Jet asinh(Jet a) {
    const long double slope = 1 / std::sqrt(1 + a.value * a.value);
    return a.chain(std::asinh(a.value), slope, -a.value * slope * slope * slope);
  }
};

/// ln Z of an m × n torus at K = β|J|, up to a constant, where m = `long_side`. From Kaufman,
/// "Crystal statistics II": Z is a sum of four products over the γ_l. Their common factor is taken
/// out to avoid overflow, and m >= n keeps what remains near 1.
inline Jet log_z_of_torus(Index long_side, Index n, Jet k) {
  const auto m = static_cast<long double>(long_side);
  const Jet one{1};
  const Jet s = sinh(2 * k);
  const Jet gap = 0.25L * (s - one) * (s - one) * pow(s, -1);  // (cosh 2K coth 2K − 2)/4
  Jet sums[] = {{0}, {0}};                                     // of γ_l over even and odd l
  Jet excess{0};  // sums[0] − sums[1], without cancellation
  Jet plus[] = {one, one};
  Jet minus[] = {one, one};
  long double sign = 1;
  for (Index l = 0; l < 2 * n; ++l) {
    const long double sine =
        std::sin(std::numbers::pi_v<long double> * static_cast<long double>(l) /
                 static_cast<long double>(2 * n));
    Jet gamma = l > 0 ? 2 * asinh(pow(2 * gap + Jet{sine * sine}, 0.5L))
                      : 2 * k + log(sinh(k)) - log(cosh(k));
    if (gamma.value < 0) {  // only γ_0, and only above Tc
      sign = -1;
      gamma = -1 * gamma;
    }
    const Jet decay = exp(-m * gamma);
    sums[l % 2] = sums[l % 2] + gamma;
    excess = l % 2 == 0 ? excess + gamma : excess - gamma;
    plus[l % 2] = plus[l % 2] * (one + decay);
    minus[l % 2] = minus[l % 2] * (one - decay);
  }
  return m / 2 * (static_cast<long double>(n) * log(s) + sums[1]) +
         log(plus[1] + minus[1] + exp(m / 2 * excess) * (plus[0] + sign * minus[0]));
}

/// ln Z of a ring at K = βJ and `field` = βh, from the two eigenvalues of its transfer matrix.
inline Jet log_z_of_ring(Index spins, Jet k, Jet field) {
  const auto n = static_cast<long double>(spins);
  const Jet root = pow(sinh(field) * sinh(field) + exp(-4 * k), 0.5L);
  const Jet larger = cosh(field) + root;
  return n * (k + log(larger)) + log(Jet{1} + pow((cosh(field) - root) * pow(larger, -1), n));
}

}  // namespace detail::ising

/// Returns the exact energy and specific heat of a ring in any field, or of a two-dimensional torus
/// in zero field (with even sides if `coupling` is negative).
///
/// Returns nothing for any other lattice, if |J|/T or |h|/T exceeds 300, or for a torus with |J|/T
/// below 1e-6.
/// @throws InputError unless the temperature is above 0 and each side is from 2 to 2^30
inline std::optional<IsingExact> ising_exact(const std::vector<Index>& size, double temperature,
                                             double coupling = 1, double field = 0) {
  using detail::ising::Jet;
  require_positive("temperature", temperature);
  for (const Index side : size) require_within<Index>("a side", side, 2, Index{1} << 30);
  const Jet beta{1.0L / temperature, 1};
  if (!(std::max(std::abs(coupling), std::abs(field)) <= 300 * temperature)) return {};

  Jet log_z{0};
  if (size.size() == 1) {
    log_z = detail::ising::log_z_of_ring(size[0], coupling * beta, field * beta);
  } else if (size.size() == 2 && field == 0 && std::abs(coupling) >= 1e-6 * temperature &&
             (coupling > 0 || (size[0] % 2 == 0 && size[1] % 2 == 0))) {
    log_z = detail::ising::log_z_of_torus(std::max(size[0], size[1]), std::min(size[0], size[1]),
                                          std::abs(coupling) * beta);
  } else {
    return {};
  }
  for (const Index side : size) log_z = 1 / static_cast<long double>(side) * log_z;
  return IsingExact{static_cast<double>(-log_z.first),
                    static_cast<double>(std::max(0.0L, beta.value * beta.value * log_z.second))};
}

}  // namespace ergodyn
