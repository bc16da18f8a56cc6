// Orbitals as sums over shells of Slater or Gaussian functions, and their values at electrons.
#pragma once

#include <ergodyn/models/fclse/detail/tiles.hpp>
#include <ergodyn/models/fclse/molecule.hpp>

#include <array>

namespace ergodyn::detail::fclse {

/// c r^power e^(−exponent r), or c e^(−exponent r²).
struct Primitive {
  double coefficient;
  double exponent;
  int power = 0;
};

using Powers = std::array<int, 3>;

/// The x^i y^j z^k of a degree.
inline std::vector<Powers> cartesian_powers(int degree) {
  std::vector<Powers> all;
  for (int i = degree; i >= 0; --i) {
    for (int j = degree - i; j >= 0; --j) all.push_back({i, j, degree - i - j});
  }
  return all;
}

/// One radial function about a nucleus, times each of the Cartesian powers of a degree.
struct Shell {
  int nucleus;
  int degree;
  bool gaussian;
  std::vector<Primitive> primitives;
  std::vector<std::vector<double>> coefficients{};  ///< [orbital][Cartesian powers]; 0 if not given
  double from = 0;                                  ///< it is 0 outside these radii
  double to = HUGE_VAL;

  void give(int orbital, const std::vector<double>& values) {
    coefficients.resize(std::max(coefficients.size(), to_size(orbital + 1)));
    at(coefficients, orbital) = values;
  }
  double coefficient(int orbital, int powers) const {
    const bool given = orbital < count(coefficients) && !at(coefficients, orbital).empty();
    return given ? at(at(coefficients, orbital), powers) : 0;
  }
};

struct Orbitals {
  int size = 0;
  std::vector<Shell> shells{};
};

/// The orbitals of a determinant. Slots are numbered as the electrons are, those of spin up first.
/// Each belongs to a level, such as the core or 2p, and within a spin the levels rise.
struct Filling {
  std::vector<int> orbitals{};
  std::vector<int> levels{};
};

/// What kernels see of them. A thread works out a group of orbitals.
struct OrbitalsView {
  static constexpr int group = 8;

  struct Entry {
    Vector3 centre;
    double from_squared;
    double to_squared;
    int degree;
    int first;
    int end;  ///< of its primitives
    bool gaussian;
  };

  const Entry* shells;
  const Primitive* primitives;
  const double* coefficients;  ///< [shell and Cartesian powers][group][orbital]
  int shell_count;
  int size;
  int groups;

  template <class Space>
  static OrbitalsView of(const Orbitals& orbitals, const Molecule& molecule,
                         Constants<Space>& constants) {
    const auto groups = static_cast<int>(ceil_div(orbitals.size, group));
    std::vector<Entry> shells;
    std::vector<Primitive> primitives;
    std::vector<double> coefficients;
    for (const Shell& shell : orbitals.shells) {
      shells.push_back({at(molecule.nuclei, shell.nucleus).position, shell.from * shell.from,
                        shell.to * shell.to, shell.degree, count(primitives),
                        count(primitives) + count(shell.primitives), shell.gaussian});
      primitives.insert(primitives.end(), shell.primitives.begin(), shell.primitives.end());
      for (int k = 0; k < count(cartesian_powers(shell.degree)); ++k) {
        for (int p = 0; p < groups * group; ++p) coefficients.push_back(shell.coefficient(p, k));
      }
    }
    return {constants.keep(shells),
            constants.keep(primitives),
            constants.keep(coefficients),
            count(shells),
            orbitals.size,
            groups};
  }

  /// Calls `store(orbital, jet)` for one group. What that does not use is compiled away.
  template <class Real, class Store>
  KOKKOS_FORCEINLINE_FUNCTION void evaluate(const Triple<Real>& place, int which,
                                            const Store& store) const {
    Jet<Real> sums[group];
    const double* row = coefficients + which * group;
    for (int s = 0; s < shell_count; ++s) {
      const Entry& shell = shells[s];
      const Triple<Real> d = place - shell.centre;
      if constexpr (points_a_thread<Real> == 1) {  // few electrons are within a cusp's shells
        if (d.dot(d) >= shell.to_squared) {
          row += (shell.degree + 1) * (shell.degree + 2) / 2 * groups * group;
          continue;
        }
      }
      const Jet<Real> radial = radial_part(shell, d);
      for (int i = shell.degree; i >= 0; --i) {
        for (int j = shell.degree - i; j >= 0; --j, row += groups * group) {
          Jet<Real> f = radial;
          for (int k = 0; k < i; ++k) raise(f, f.gradient.x, d.x);
          for (int k = 0; k < j; ++k) raise(f, f.gradient.y, d.y);
          for (int k = i + j; k < shell.degree; ++k) raise(f, f.gradient.z, d.z);
          ERGODYN_UNROLL_INNER
          for (int p = 0; p < group; ++p) sums[p].add(f, row[p]);
        }
      }
    }
    ERGODYN_UNROLL_INNER
    for (int p = 0; p < group; ++p) {
      if (which * group + p < size) store(which * group + p, sums[p]);
    }
  }

 private:
  /// Multiplies by a coordinate, along which `slope` is f's own derivative.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static void raise(Jet<Real>& f, Real& slope, const Real& coordinate) {
    f.laplacian = f.laplacian * coordinate + 2.0 * slope;
    f.gradient = f.gradient * coordinate;
    slope += f.value;
    f.value *= coordinate;
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> radial_part(const Entry& shell,
                                                    const Triple<Real>& d) const {
    const Real square = d.dot(d);
    Real value{};
    Real slope{};  // over r
    Real laplacian{};
    if (shell.gaussian) {
      for (int k = shell.first; k < shell.end; ++k) {
        const double rate = -2 * primitives[k].exponent;
        const Real term = primitives[k].coefficient * exponential(0.5 * rate * square);
        value += term;
        slope += rate * term;
        laplacian += rate * rate * term;
      }
      laplacian = laplacian * square + 3.0 * slope;
    } else {
      const Real inverse = inverse_root(square);
      const Real r = square * inverse;
      for (int k = shell.first; k < shell.end; ++k) {
        const Primitive& one = primitives[k];
        Real term = one.coefficient * exponential(-one.exponent * r);
        for (int n = 0; n < one.power; ++n) term *= r;
        const Real growth = static_cast<double>(one.power) * inverse;
        const Real rate = growth - one.exponent;
        value += term;
        slope += term * rate * inverse;
        laplacian += term * (rate * rate + (2.0 * rate - growth) * inverse);
      }
    }
    const Real inside = square < shell.to_squared ? Real{} + 1.0 : Real{};
    const Real kept = square < shell.from_squared ? Real{} : inside;
    return {value * kept, d * (slope * kept), laplacian * kept};
  }
};

}  // namespace ergodyn::detail::fclse
