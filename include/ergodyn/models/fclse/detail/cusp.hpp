// Gaussians are flat at a nucleus, where an orbital has a cusp, and their local energy diverges
// there. As in Ma, Towler, Drummond and Needs, "Scheme for adding electron–nucleus cusps to
// Gaussian orbitals", the s part is replaced within a small sphere. Here it becomes the series that
// solves the radial equation, e^(−Zr) (a + b r² (1 + Zr/3 + Z²r²/10)), less the value of the rest
// at the nucleus. That is linear in the orbital, and joins with its value and slope.
#pragma once

#include <ergodyn/models/fclse/detail/orbitals.hpp>

namespace ergodyn::detail::fclse {

/// The value and the slope.
inline std::array<double, 2> radial_at(const Shell& shell, double r) {
  std::array<double, 2> sum{};
  for (const Primitive& one : shell.primitives) {
    const double term = one.coefficient * std::pow(r, one.power) *
                        std::exp(-one.exponent * r * (shell.gaussian ? r : 1));
    sum[0] += term;
    sum[1] +=
        term * ((one.power > 0 ? one.power / r : 0) - one.exponent * (shell.gaussian ? 2 * r : 1));
  }
  return sum;
}

/// Of an orbital, what the shells of other nuclei give at one.
inline double from_others(const Orbitals& orbitals, int p, const Molecule& molecule, int nucleus) {
  double sum = 0;
  for (const Shell& shell : orbitals.shells) {
    if (shell.nucleus == nucleus) continue;
    const Vector3 d = difference(at(molecule.nuclei, nucleus).position,
                                 at(molecule.nuclei, shell.nucleus).position);
    const double radial = radial_at(shell, std::sqrt(squared(d)))[0];
    int k = 0;
    for (const auto& [x, y, z] : cartesian_powers(shell.degree))
      sum += shell.coefficient(p, k++) * radial * std::pow(d[0], x) * std::pow(d[1], y) *
             std::pow(d[2], z);
  }
  return sum;
}

inline Orbitals with_cusps(const Orbitals& gaussians, const Molecule& molecule) {
  Orbitals all = gaussians;
  for (int nucleus = 0; nucleus < count(molecule.nuclei); ++nucleus) {
    const double z = molecule.charge_of(nucleus);
    const double radius = std::min({0.7 / z, 0.4, 0.3 * molecule.room_of(nucleus)});
    const auto is_replaced = [&](const Shell& shell) {
      return shell.nucleus == nucleus && shell.degree == 0;
    };
    for (Shell& shell : all.shells) shell.from = is_replaced(shell) ? radius : shell.from;

    Shell first{nucleus, 0, false, {{1, z}}, {}, 0, radius};
    Shell second{nucleus, 0, false, {{1, z, 2}, {z / 3, z, 3}, {z * z / 10, z, 4}}, {}, 0, radius};
    Shell constant{nucleus, 0, false, {{1, 0}}, {}, 0, radius};
    const std::array<double, 2> u = radial_at(first, radius);
    const std::array<double, 2> v = radial_at(second, radius);
    for (int p = 0; p < all.size; ++p) {
      const double rest = from_others(gaussians, p, molecule, nucleus);
      double value = rest;
      double slope = 0;
      for (const Shell& shell : gaussians.shells) {
        if (!is_replaced(shell)) continue;
        value += shell.coefficient(p, 0) * radial_at(shell, radius)[0];
        slope += shell.coefficient(p, 0) * radial_at(shell, radius)[1];
      }
      const double wronskian = u[0] * v[1] - u[1] * v[0];
      first.give(p, {(value * v[1] - slope * v[0]) / wronskian});
      second.give(p, {(slope * u[0] - value * u[1]) / wronskian});
      constant.give(p, {-rest});
    }
    all.shells.insert(all.shells.end(), {first, second, constant});
  }
  return all;
}

}  // namespace ergodyn::detail::fclse
