// Molecular orbitals in Gaussians as a file gives them, and their Cartesian form.
#pragma once

#include <ergodyn/models/fclse/detail/orbitals.hpp>

#include <map>

namespace ergodyn {

/// With Molden's conventions: each primitive and each function has norm 1, and a shell's functions
/// are in its order.
struct MolecularOrbitals {
  struct Shell {
    int nucleus;
    int degree;  ///< 0 to 4
    bool spherical = true;
    std::vector<double> exponents{};
    std::vector<double> coefficients{};

    int functions() const { return spherical ? 2 * degree + 1 : (degree + 1) * (degree + 2) / 2; }
  };
  struct Orbital {
    double energy = 0;
    double occupation = 0;
    bool beta = false;
    std::vector<double> coefficients{};
  };

  std::string name{};  ///< for messages
  std::vector<Nucleus> nuclei{};
  std::vector<Shell> shells{};
  std::vector<Orbital> orbitals{};

  int functions() const {
    int sum = 0;
    for (const Shell& shell : shells) sum += shell.functions();
    return sum;
  }
};

namespace detail::fclse {

/// Orbitals are taken as orthonormal if their overlaps are off by less.
inline constexpr double max_overlap_error = 1e-3;

using Polynomial = std::map<Powers, double>;

inline double binomial(int n, int k) { return k == 0 ? 1 : binomial(n - 1, k - 1) * n / k; }

/// But for a positive factor: the real or, for m < 0, imaginary part of (x + iy)^|m| P_l^(|m|)(z/r)
/// r^(l − |m|).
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

/// Function k of a shell, but for a positive factor.
inline Polynomial angular_function(const MolecularOrbitals::Shell& shell, int k) {
  if (shell.spherical && shell.degree > 1)
    return solid_harmonic(shell.degree, k % 2 == 1 ? (k + 1) / 2 : -k / 2);
  constexpr std::string_view orders[] = {
      "", "x y z", "xx yy zz xy xz yz", "xxx yyy zzz xyy xxy xxz xzz yzz yyz xyz",
      "xxxx yyyy zzzz xxxy xxxz yyyx yyyz zzzx zzzy xxyy xxzz yyzz xxyz yyxz zzxy"};
  Powers powers{};
  for (const char axis :
       orders[shell.degree].substr(to_size(k * (shell.degree + 1)), to_size(shell.degree)))
    ++at(powers, axis - 'x');
  return {{powers, 1}};
}

/// The integrals of the products of two Gaussian shells' Cartesian functions, [first's][second's].
/// `apart` leads from the first to the second.
inline std::vector<double> overlaps(const Shell& first, const Shell& second, const Vector3& apart) {
  const std::vector<Powers> left = cartesian_powers(first.degree);
  const std::vector<Powers> right = cartesian_powers(second.degree);
  std::vector<double> all(left.size() * right.size());
  for (const Primitive& a : first.primitives) {
    for (const Primitive& b : second.primitives) {
      const double p = a.exponent + b.exponent;
      double s[3][6][6] = {};  // by Obara and Saika's recurrence, from index 1
      for (int axis = 0; axis < 3; ++axis) {
        auto& t = s[axis];
        const double d = apart[axis];
        t[1][1] = std::sqrt(math::pi / p) * std::exp(-a.exponent * b.exponent / p * d * d);
        for (int i = 1; i <= first.degree + 1; ++i) {
          if (i > 1) t[i][1] = (b.exponent * d * t[i - 1][1] + 0.5 * (i - 2) * t[i - 2][1]) / p;
          for (int j = 1; j <= second.degree; ++j)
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

/// aᵀ S b.
inline double between(const std::vector<double>& a, const std::vector<double>& s,
                      const std::vector<double>& b) {
  double sum = 0;
  const double* next = s.data();
  for (const double left : a) {
    for (const double right : b) sum += left * *next++ * right;
  }
  return sum;
}

/// The chosen ones, in that order.
inline Orbitals cartesian_form(const MolecularOrbitals& given, const std::vector<int>& chosen) {
  Orbitals all{count(chosen)};
  int function = 0;
  for (const MolecularOrbitals::Shell& from : given.shells) {
    const std::vector<Powers> powers = cartesian_powers(from.degree);
    Shell& shell = all.shells.emplace_back(Shell{from.nucleus, from.degree, true, {}});
    shell.coefficients.assign(chosen.size(), std::vector<double>(powers.size()));
    for (int k = 0; k < count(from.exponents); ++k) {
      const double exponent = at(from.exponents, k);
      if (at(from.coefficients, k) != 0)
        shell.primitives.push_back(
            {at(from.coefficients, k) * std::pow(exponent, 0.75 + 0.5 * from.degree), exponent});
    }
    const std::vector<double> own = overlaps(shell, shell, {});
    for (int k = 0; k < from.functions(); ++k, ++function) {
      Polynomial polynomial = angular_function(from, k);
      std::vector<double> parts(powers.size());
      for (int c = 0; c < count(powers); ++c) at(parts, c) = polynomial[at(powers, c)];
      const double norm = std::sqrt(between(parts, own, parts));
      for (int p = 0; p < all.size; ++p) {
        const double weight = at(at(given.orbitals, at(chosen, p)).coefficients, function) / norm;
        for (int c = 0; c < count(powers); ++c)
          at(at(shell.coefficients, p), c) += weight * at(parts, c);
      }
    }
  }
  return all;
}

/// [p][q].
inline std::vector<double> overlaps(const Orbitals& orbitals, const std::vector<Nucleus>& nuclei) {
  const int n = orbitals.size;
  std::vector<double> all(to_size(n * n));
  for (const Shell& first : orbitals.shells) {
    for (const Shell& second : orbitals.shells) {
      const std::vector<double> s = overlaps(
          first, second,
          difference(at(nuclei, second.nucleus).position, at(nuclei, first.nucleus).position));
      for (int k = 0; k < n * n; ++k)
        at(all, k) += between(at(first.coefficients, k / n), s, at(second.coefficients, k % n));
    }
  }
  return all;
}

}  // namespace detail::fclse
}  // namespace ergodyn
