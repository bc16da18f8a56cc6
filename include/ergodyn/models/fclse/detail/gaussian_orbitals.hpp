// Turns Gaussian molecular orbitals from a file into the orbitals of FC-LSE's Slater determinant.
// `occupied_orbitals`, at the end, does it in four steps: it chooses the occupied orbitals, expands
// their solid harmonics in Cartesian powers, checks that they are orthonormal, and gives them the
// electron–nucleus cusps that Gaussians lack.
#pragma once

#include <ergodyn/models/fclse/detail/orbitals.hpp>

#include <map>

namespace ergodyn::detail::fclse {

/// Orbitals count as orthonormal if their overlap matrix is this near to the identity.
inline constexpr double max_overlap_error = 1e-3;

/// A polynomial in x, y and z, as the coefficient of each Cartesian power.
using Polynomial = std::map<Powers, double>;

inline double binomial(int n, int k) { return k == 0 ? 1 : binomial(n - 1, k - 1) * n / k; }

/// A real solid harmonic, up to a positive factor: the real part, or for m < 0 the imaginary part,
/// of (x + iy)^|m| r^(l − |m|) times the |m|-th derivative of the Legendre polynomial P_l at z/r.
inline Polynomial solid_harmonic(int l, int signed_m) {
  const int m = std::abs(signed_m);
  Polynomial sum;
  for (int k = 0; 2 * k <= l - m; ++k) {
    const double legendre = (k % 2 == 0 ? 1 : -1) * binomial(l, k) * binomial(2 * l - 2 * k, l) *
                            binomial(l - 2 * k, m);
    for (const auto& [a, b, c] : cartesian_powers(k)) {
      for (int j = signed_m < 0 ? 1 : 0; j <= m; j += 2)
        sum[{2 * a + m - j, 2 * b + j, 2 * c + l - m - 2 * k}] +=
            legendre * binomial(k, a) * binomial(k - a, b) * binomial(m, j) *
            (j / 2 % 2 == 0 ? 1 : -1);
    }
  }
  return sum;
}

/// The angular part of function `k` of a shell, up to a positive factor. Molden orders the solid
/// harmonics as m = 0, +1, −1, +2 and so on.
inline Polynomial angular_function(const MolecularOrbitals::Shell& shell, int k) {
  if (shell.spherical && shell.l > 1)
    return solid_harmonic(shell.l, k % 2 == 1 ? (k + 1) / 2 : -k / 2);
  constexpr std::string_view orders[] = {
      "", "x y z", "xx yy zz xy xz yz", "xxx yyy zzz xyy xxy xxz xzz yzz yyz xyz",
      "xxxx yyyy zzzz xxxy xxxz yyyx yyyz zzzx zzzy xxyy xxzz yyzz xxyz yyxz zzxy"};
  Powers powers{};
  for (const char axis : orders[shell.l].substr(to_size(k * (shell.l + 1)), to_size(shell.l)))
    ++at(powers, axis - 'x');
  return {{powers, 1}};
}

/// The overlap integrals of the Cartesian functions of two Gaussian shells, as a [first][second]
/// matrix. `separation` is the vector from the first shell's nucleus to the second's.
inline std::vector<double> overlaps(const Shell& first, const Shell& second,
                                    const Vector3& separation) {
  const std::vector<Powers> left = cartesian_powers(first.l);
  const std::vector<Powers> right = cartesian_powers(second.l);
  std::vector<double> all(left.size() * right.size());
  for (const Primitive& a : first.primitives) {
    for (const Primitive& b : second.primitives) {
      const double p = a.exponent + b.exponent;
      // Overlaps along each axis, by Obara and Saika's recurrence. Power i is at index i + 1.
      double s[3][6][6] = {};
      for (int axis = 0; axis < 3; ++axis) {
        auto& t = s[axis];
        const double d = separation[axis];
        t[1][1] = std::sqrt(math::pi / p) * std::exp(-a.exponent * b.exponent / p * d * d);
        for (int i = 1; i <= first.l + 1; ++i) {
          if (i > 1) t[i][1] = (b.exponent * d * t[i - 1][1] + 0.5 * (i - 2) * t[i - 2][1]) / p;
          for (int j = 1; j <= second.l; ++j)
            t[i][j + 1] =
                (0.5 * ((i - 1) * t[i - 1][j] + (j - 1) * t[i][j - 1]) - a.exponent * d * t[i][j]) /
                p;
        }
      }
      double* next = all.data();
      for (const Powers& i : left) {
        for (const Powers& j : right)
          *next++ += a.coefficient * b.coefficient * s[0][i[0] + 1][j[0] + 1] *
                     s[1][i[1] + 1][j[1] + 1] * s[2][i[2] + 1][j[2] + 1];
      }
    }
  }
  return all;
}

/// aᵀ S b, for a matrix S that is stored by rows.
inline double bilinear_form(const std::vector<double>& a, const std::vector<double>& s,
                            const std::vector<double>& b) {
  double sum = 0;
  const double* next = s.data();
  for (const double left : a) {
    for (const double right : b) sum += left * *next++ * right;
  }
  return sum;
}

/// The `chosen` orbitals, in that order, with every normalisation folded into their coefficients.
inline Orbitals cartesian_form(const MolecularOrbitals& input, const std::vector<int>& chosen) {
  Orbitals result{count(chosen)};
  int function = 0;
  for (const MolecularOrbitals::Shell& source : input.shells) {
    const std::vector<Powers> powers = cartesian_powers(source.l);
    Shell& shell = result.shells.emplace_back(Shell{source.nucleus, source.l, true, {}});
    shell.coefficients.assign(chosen.size(), std::vector<double>(powers.size()));
    for (int k = 0; k < count(source.exponents); ++k) {
      const double exponent = at(source.exponents, k);
      if (at(source.coefficients, k) != 0)
        shell.primitives.push_back(
            {at(source.coefficients, k) * std::pow(exponent, 0.75 + 0.5 * source.l), exponent});
    }
    const std::vector<double> self_overlaps = overlaps(shell, shell, {});
    for (int k = 0; k < source.functions(); ++k, ++function) {
      Polynomial polynomial = angular_function(source, k);
      std::vector<double> parts(powers.size());
      for (int c = 0; c < count(powers); ++c) at(parts, c) = polynomial[at(powers, c)];
      const double norm = std::sqrt(bilinear_form(parts, self_overlaps, parts));
      for (int p = 0; p < result.size; ++p) {
        const double weight = at(at(input.orbitals, at(chosen, p)).coefficients, function) / norm;
        for (int c = 0; c < count(powers); ++c)
          at(at(shell.coefficients, p), c) += weight * at(parts, c);
      }
    }
  }
  return result;
}

/// An element of the overlap matrix of a file's orbitals.
struct Overlap {
  int first = 0;  ///< the two orbitals, as indices into `MolecularOrbitals::orbitals`
  int second = 0;
  double overlap = 0;
  double error = 0;  ///< its distance from the identity's element; infinite for NaN
};

/// Finds the pair of `chosen` orbitals of one spin that is farthest from orthonormal.
inline Overlap worst_overlap(const MolecularOrbitals& input, const std::vector<int>& chosen) {
  const int n = count(chosen);
  const Orbitals orbitals = cartesian_form(input, chosen);
  std::vector<double> s(to_size(n * n));
  for (const Shell& a : orbitals.shells) {
    for (const Shell& b : orbitals.shells) {
      const std::vector<double> block = overlaps(
          a, b,
          difference(at(input.nuclei, b.nucleus).position, at(input.nuclei, a.nucleus).position));
      for (int k = 0; k < n * n; ++k)
        at(s, k) += bilinear_form(at(a.coefficients, k / n), block, at(b.coefficients, k % n));
    }
  }
  Overlap worst;
  for (int k = 0; k < n * n; ++k) {
    const int p = at(chosen, k / n);
    const int q = at(chosen, k % n);
    const double error = std::isnan(at(s, k)) ? HUGE_VAL : std::abs(at(s, k) - (p == q ? 1 : 0));
    if (at(input.orbitals, p).beta == at(input.orbitals, q).beta && error > worst.error)
      worst = {p, q, at(s, k), error};
  }
  return worst;
}

/// The value and the derivative of a shell's radial function at the distance `r`.
inline std::array<double, 2> radial_at(const Shell& shell, double r) {
  std::array<double, 2> sum{};
  for (const Primitive& primitive : shell.primitives) {
    const double term = primitive.coefficient * std::pow(r, primitive.power) *
                        std::exp(-primitive.exponent * r * (shell.gaussian ? r : 1));
    sum[0] += term;
    sum[1] += term * ((primitive.power > 0 ? primitive.power / r : 0) -
                      primitive.exponent * (shell.gaussian ? 2 * r : 1));
  }
  return sum;
}

/// `radial_at` for the series of a cusp correction. It is not inlined, because the compiler would
/// then fuse other products, and the last bits of the results would depend on the calling code.
[[gnu::noinline]] inline std::array<double, 2> series_at(const Shell& shell, double r) {
  return radial_at(shell, r);
}

/// The part of orbital `p`, at one nucleus, that comes from the shells of all the other nuclei.
inline double value_from_other_nuclei(const Orbitals& orbitals, int p, const Molecule& molecule,
                                      int nucleus) {
  double sum = 0;
  for (const Shell& shell : orbitals.shells) {
    if (shell.nucleus == nucleus) continue;
    const Vector3 d = difference(at(molecule.nuclei, nucleus).position,
                                 at(molecule.nuclei, shell.nucleus).position);
    const double radial = radial_at(shell, std::sqrt(squared(d)))[0];
    int k = 0;
    for (const auto& [x, y, z] : cartesian_powers(shell.l))
      sum += shell.coefficient(p, k++) * radial * std::pow(d[0], x) * std::pow(d[1], y) *
             std::pow(d[2], z);
  }
  return sum;
}

/// Gives Gaussian orbitals the cusp at each nucleus, without which the local energy diverges there.
///
/// As in Ma, Towler, Drummond and Needs, "Scheme for adding electron–nucleus cusps to Gaussian
/// orbitals", the s part is replaced within a small sphere. Here it becomes the series that solves
/// the radial equation, e^(−Zr) (a + b r² (1 + Zr/3 + Z²r²/10)), minus the value of the rest of the
/// orbital at the nucleus. a and b match the value and the slope on the sphere, so they are linear
/// in the orbital.
inline Orbitals with_cusps(const Orbitals& gaussians, const Molecule& molecule) {
  Orbitals corrected = gaussians;
  for (int nucleus = 0; nucleus < count(molecule.nuclei); ++nucleus) {
    const double z = molecule.charge_of(nucleus);
    // The sphere is small beside the 1s orbital, and well clear of the next nucleus.
    const double radius = std::min({0.7 / z, 0.4, 0.3 * molecule.nearest_distance(nucleus)});
    const auto is_replaced = [&](const Shell& shell) {
      return shell.nucleus == nucleus && shell.l == 0;
    };
    for (Shell& shell : corrected.shells)
      shell.inner_radius = is_replaced(shell) ? radius : shell.inner_radius;

    Shell first{nucleus, 0, false, {{1, z}}, {}, 0, radius};
    Shell second{nucleus, 0, false, {{1, z, 2}, {z / 3, z, 3}, {z * z / 10, z, 4}}, {}, 0, radius};
    Shell constant{nucleus, 0, false, {{1, 0}}, {}, 0, radius};
    const std::array<double, 2> u = series_at(first, radius);
    const std::array<double, 2> v = series_at(second, radius);
    for (int p = 0; p < corrected.size; ++p) {
      const double rest = value_from_other_nuclei(gaussians, p, molecule, nucleus);
      double value = rest;
      double slope = 0;
      for (const Shell& shell : gaussians.shells) {
        if (!is_replaced(shell)) continue;
        value += shell.coefficient(p, 0) * radial_at(shell, radius)[0];
        slope += shell.coefficient(p, 0) * radial_at(shell, radius)[1];
      }
      const double wronskian = u[0] * v[1] - u[1] * v[0];
      first.set_coefficients(p, {(value * v[1] - slope * v[0]) / wronskian});
      second.set_coefficients(p, {(slope * u[0] - value * u[1]) / wronskian});
      constant.set_coefficients(p, {-rest});
    }
    corrected.shells.insert(corrected.shells.end(), {first, second, constant});
  }
  return corrected;
}

/// Throws an InputError if the sizes are inconsistent, or if an occupation is not 0, 1 or 2.
inline void check_orbitals(const MolecularOrbitals& input) {
  for (const MolecularOrbitals::Shell& shell : input.shells) {
    require(shell.nucleus >= 0 && shell.nucleus < count(input.nuclei) && shell.l >= 0 &&
                shell.l <= 4 && shell.exponents.size() == shell.coefficients.size(),
            input.name,
            ": a shell needs one of the nuclei, an angular momentum from 0 to 4, and a coefficient "
            "for each exponent");
  }
  for (const MolecularOrbitals::Orbital& orbital : input.orbitals) {
    require(count(orbital.coefficients) == input.functions(), input.name, ": an orbital has ",
            orbital.coefficients.size(), " coefficients, for ", input.functions(), " functions");
    require(std::abs(orbital.occupation - std::round(orbital.occupation)) < 1e-3 &&
                orbital.occupation > -0.5 && orbital.occupation < 2.5,
            input.name, ": an orbital's occupation is ", orbital.occupation,
            "; each must be 0, 1 or 2, as in one determinant");
  }
}

/// The numbers of electrons of spin up and of spin down that the occupations give.
inline std::array<int, 2> electrons_in(const MolecularOrbitals& input) {
  std::array<int, 2> sums{};
  for (const MolecularOrbitals::Orbital& orbital : input.orbitals) {
    sums[orbital.beta ? 1 : 0] += orbital.occupation > 0.5 ? 1 : 0;
    sums[1] += orbital.occupation > 1.5 ? 1 : 0;
  }
  return sums;
}

/// Chooses the orbitals with the highest occupations, and among those the lowest energies, and
/// corrects their cusps. Orbitals of one energy form a level, and so do the cores of like atoms.
/// Throws an InputError if there are too few orbitals, or if they are not orthonormal.
inline OccupiedOrbitals occupied_orbitals(const MolecularOrbitals& input,
                                          const Molecule& molecule) {
  const auto orbital = [&](int k) -> const auto& { return at(input.orbitals, k); };
  const auto lowest = [&](bool beta, int wanted) {
    std::vector<int> all;
    for (int k = 0; k < count(input.orbitals); ++k) {
      if (orbital(k).beta == beta) all.push_back(k);
    }
    require(count(all) >= wanted, input.name, " has ", all.size(), beta ? " beta" : "",
            " orbitals, and this charge and spin need ", wanted);
    std::ranges::stable_sort(all, {}, [&](int k) {
      return std::pair(-std::round(orbital(k).occupation), orbital(k).energy);
    });
    all.resize(to_size(wanted));
    return all;
  };
  std::vector<int> chosen = lowest(false, molecule.up);
  constexpr double core_below = -2;        // hartree
  constexpr double core_spread = 0.02;     // of a core level, relative to its energy
  constexpr double valence_spread = 1e-4;  // of any other level, in hartree
  Occupation occupation{{0}, {0}};
  for (int s = 1; s < molecule.up; ++s) {
    const double energy = orbital(at(chosen, s)).energy;
    const bool new_level = std::abs(energy - orbital(at(chosen, s - 1)).energy) >
                           (energy < core_below ? -core_spread * energy : valence_spread);
    occupation.orbitals.push_back(s);
    occupation.levels.push_back(occupation.levels.back() + (new_level ? 1 : 0));
  }
  // In an unrestricted set, the electrons of spin down have orbitals of their own.
  const bool unrestricted = std::ranges::any_of(input.orbitals, &MolecularOrbitals::Orbital::beta);
  for (int s = 0; s < molecule.down; ++s) {
    occupation.orbitals.push_back(unrestricted ? molecule.up + s : s);
    occupation.levels.push_back(at(occupation.levels, s));
  }
  if (unrestricted) std::ranges::copy(lowest(true, molecule.down), std::back_inserter(chosen));

  const Overlap worst = worst_overlap(input, chosen);
  require(worst.error < max_overlap_error, input.name,
          ": the orbitals are not orthonormal: the overlap of orbitals ", worst.first + 1, " and ",
          worst.second + 1, " is ", rounded(worst.overlap, 4),
          ". The file is truncated, or follows neither Molden's conventions nor those of ORCA, "
          "Psi4, Turbomole or CFOUR");
  return {with_cusps(cartesian_form(input, chosen), molecule), occupation};
}

}  // namespace ergodyn::detail::fclse
