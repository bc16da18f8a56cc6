// The Ising model's exact solutions on finite, periodic lattices.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>
#include <ergodyn/models/ising/detail/jet.hpp>

#include <algorithm>
#include <numbers>
#include <optional>
#include <vector>

namespace ergodyn {

/// Per spin.
struct IsingExact {
  double energy;
  double specific_heat;
};

namespace detail::ising {

/// ln Z of an m × n torus, but for a constant, after Kaufman, "Crystal statistics II". Its four
/// products share a factor that is taken out, and m >= n keeps the rest near 1.
inline Jet log_z_of_torus(Index long_side, Index n, Jet k) {
  const auto m = static_cast<long double>(long_side);
  const Jet one{1};
  const Jet s = sinh(2 * k);
  const Jet gap = 0.25L * (s - one) * (s - one) * pow(s, -1);  // (cosh 2K coth 2K − 2)/4
  Jet sums[] = {{0}, {0}};                                     // [l mod 2]: of γ_l
  Jet excess{0};                                               // their difference, which is small
  Jet plus[] = {one, one};
  Jet minus[] = {one, one};
  long double sign = 1;
  for (Index l = 0; l < 2 * n; ++l) {
    const long double sine =
        std::sin(std::numbers::pi_v<long double> * static_cast<long double>(l) /
                 static_cast<long double>(2 * n));
    Jet gamma = l > 0 ? 2 * asinh(pow(2 * gap + Jet{sine * sine}, 0.5L))
                      : 2 * k + log(sinh(k)) - log(cosh(k));
    if (gamma.value < 0) {  // γ_0, above Tc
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

/// The same for a ring, from the two eigenvalues of its transfer matrix.
inline Jet log_z_of_ring(Index spins, Jet k, Jet field) {
  const auto n = static_cast<long double>(spins);
  const Jet root = pow(sinh(field) * sinh(field) + exp(-4 * k), 0.5L);
  const Jet larger = cosh(field) + root;
  return n * (k + log(larger)) + log(Jet{1} + pow((cosh(field) - root) * pow(larger, -1), n));
}

}  // namespace detail::ising

/// For a ring in any field, and for a torus in none, where an antiferromagnet needs even sides.
/// Nothing for other lattices, or where |J|/T or |h|/T is over 300, or the torus's is below 1e-6.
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
