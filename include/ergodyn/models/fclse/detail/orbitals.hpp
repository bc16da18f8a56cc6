// The one-electron orbitals of FC-LSE, as linear combinations of Slater or Gaussian basis functions
// in Cartesian form. `Orbitals` describes them on the host. `OrbitalsView` is the copy on the
// device, which evaluates them with their gradients and Laplacians. tiles.hpp explains the number
// type `Real`.
#pragma once

#include <ergodyn/models/fclse/detail/molecule.hpp>
#include <ergodyn/models/fclse/detail/tiles.hpp>

#include <array>

namespace ergodyn::detail::fclse {

/// One term of a radial function: c r^power e^(−exponent r), or c e^(−exponent r²) in a Gaussian
/// shell.
struct Primitive {
  double coefficient;
  double exponent;
  int power = 0;
};

/// The exponents (i, j, k) of x^i y^j z^k.
using Powers = std::array<int, 3>;

/// All the Cartesian powers with i + j + k = l, in the order in which a Shell stores them.
inline std::vector<Powers> cartesian_powers(int l) {
  std::vector<Powers> all;
  for (int i = l; i >= 0; --i) {
    for (int j = l - i; j >= 0; --j) all.push_back({i, j, l - i - j});
  }
  return all;
}

/// The basis functions that are one radial function about a nucleus times each Cartesian power of
/// degree l.
struct Shell {
  int nucleus;
  int l;
  bool gaussian;  ///< whether the primitives are Gaussians, and not Slater functions
  std::vector<Primitive> primitives;
  /// [orbital][Cartesian power]; missing ones are 0.
  std::vector<std::vector<double>> coefficients{};
  double inner_radius = 0;         ///< the shell is 0 nearer to the nucleus than this
  double outer_radius = HUGE_VAL;  ///< the shell is also 0 from this distance on

  void set_coefficients(int orbital, const std::vector<double>& values) {
    coefficients.resize(std::max(coefficients.size(), to_size(orbital + 1)));
    at(coefficients, orbital) = values;
  }
  double coefficient(int orbital, int powers) const {
    const bool is_set = orbital < count(coefficients) && !at(coefficients, orbital).empty();
    return is_set ? at(at(coefficients, orbital), powers) : 0;
  }
};

/// A set of orbitals. Each shell holds its own coefficients in all of them.
struct Orbitals {
  int size = 0;  ///< the number of orbitals
  std::vector<Shell> shells{};
};

/// The occupied spin orbitals of a Slater determinant, called slots. Slots are numbered as the
/// electrons are, with spin up first. Each belongs to a level, which is a set of degenerate
/// orbitals such as 2p. Within a spin the levels are in rising order.
struct Occupation {
  std::vector<int> orbitals{};  ///< the orbital in each slot
  std::vector<int> levels{};    ///< the level of each slot, from 0
};

/// The orbitals of a Slater determinant, and the slots that they fill.
struct OccupiedOrbitals {
  Orbitals orbitals;
  Occupation occupation;
};

/// Orbitals in device memory. A thread evaluates one group of orbitals at one position.
struct OrbitalsView {
  static constexpr int group_size = 8;

  struct DeviceShell {
    Vector3 centre;
    double inner_squared;
    double outer_squared;
    int l;
    int first;  ///< its first primitive
    int end;    ///< one past its last primitive
    bool gaussian;
  };

  const DeviceShell* shells;
  const Primitive* primitives;
  const double* coefficients;  ///< [shell and Cartesian power][group][orbital in the group]
  int shell_count;
  int size;    ///< the number of orbitals
  int groups;  ///< the number of groups; the last is padded with zeros

  /// Copies the orbitals to device memory that `arrays` owns.
  template <class Space>
  static OrbitalsView of(const Orbitals& orbitals, const Molecule& molecule,
                         DeviceArrays<Space>& arrays) {
    const auto groups = static_cast<int>(ceil_div(orbitals.size, group_size));
    std::vector<DeviceShell> shells;
    std::vector<Primitive> primitives;
    std::vector<double> coefficients;
    for (const Shell& shell : orbitals.shells) {
      shells.push_back({at(molecule.nuclei, shell.nucleus).position,
                        shell.inner_radius * shell.inner_radius,
                        shell.outer_radius * shell.outer_radius, shell.l, count(primitives),
                        count(primitives) + count(shell.primitives), shell.gaussian});
      primitives.insert(primitives.end(), shell.primitives.begin(), shell.primitives.end());
      for (int k = 0; k < count(cartesian_powers(shell.l)); ++k) {
        for (int p = 0; p < groups * group_size; ++p)
          coefficients.push_back(shell.coefficient(p, k));
      }
    }
    return {arrays.upload(shells),
            arrays.upload(primitives),
            arrays.upload(coefficients),
            count(shells),
            orbitals.size,
            groups};
  }

  /// Calls `store(orbital, jet)` for each orbital of one group. Derivatives that `store` does not
  /// use are compiled away. jet.hpp says why vectors are indexed through `values`.
  template <class Real, class Store>
  KOKKOS_FORCEINLINE_FUNCTION void evaluate(const Array<Real, 3>& position, int group_index,
                                            const Store& store) const {
    Jet<Real> sums[group_size];
    const double* row = coefficients + group_index * group_size;
    for (int s = 0; s < shell_count; ++s) {
      const DeviceShell& shell = shells[s];
      const Array<Real, 3> d = displacement(position, shell.centre);
      // Few electrons are near enough to a nucleus to need the shells of its cusp correction.
      if constexpr (points_per_thread<Real> == 1) {
        if (plain_dot(d, d) >= shell.outer_squared) {
          row += (shell.l + 1) * (shell.l + 2) / 2 * groups * group_size;
          continue;
        }
      }
      const Jet<Real> radial = radial_part(shell, d);
      for (int i = shell.l; i >= 0; --i) {
        for (int j = shell.l - i; j >= 0; --j, row += groups * group_size) {
          Jet<Real> f = radial;
          for (int k = 0; k < i; ++k) multiply_by_coordinate(f, f.gradient.values[0], d.values[0]);
          for (int k = 0; k < j; ++k) multiply_by_coordinate(f, f.gradient.values[1], d.values[1]);
          for (int k = i + j; k < shell.l; ++k)
            multiply_by_coordinate(f, f.gradient.values[2], d.values[2]);
          ERGODYN_UNROLL_INNER
          for (int p = 0; p < group_size; ++p) sums[p].add(f, row[p]);
        }
      }
    }
    ERGODYN_UNROLL_INNER
    for (int p = 0; p < group_size; ++p) {
      if (group_index * group_size + p < size) store(group_index * group_size + p, sums[p]);
    }
  }

 private:
  /// Multiplies `f` by x, y or z. `slope` must refer to the matching component of f's gradient.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static void multiply_by_coordinate(Jet<Real>& f, Real& slope,
                                                                 const Real& coordinate) {
    f.laplacian = f.laplacian * coordinate + 2.0 * slope;
    f.gradient = f.gradient * coordinate;
    slope += f.value;
    f.value *= coordinate;
  }

  /// The shell's radial function R at the displacement `d` from its nucleus.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> radial_part(const DeviceShell& shell,
                                                    const Array<Real, 3>& d) const {
    const Real r_squared = plain_dot(d, d);
    Real value{};
    // R′/r, so that the gradient is d times this.
    Real slope{};
    Real laplacian{};
    if (shell.gaussian) {
      for (int k = shell.first; k < shell.end; ++k) {
        const double rate = -2 * primitives[k].exponent;
        const Real term = primitives[k].coefficient * exponential(0.5 * rate * r_squared);
        value += term;
        slope += rate * term;
        laplacian += rate * rate * term;
      }
      // On a GPU the fma is explicit, so that nvcc cannot fuse the other product instead.
      if constexpr (points_per_thread<Real> == 1) {
        laplacian = math::fma(laplacian, r_squared, 3.0 * slope);
      } else {
        laplacian = laplacian * r_squared + 3.0 * slope;
      }
    } else {
      const Real inverse_r = inverse_root(r_squared);
      const Real r = r_squared * inverse_r;
      for (int k = shell.first; k < shell.end; ++k) {
        const Primitive& primitive = primitives[k];
        Real term = primitive.coefficient * exponential(-primitive.exponent * r);
        for (int n = 0; n < primitive.power; ++n) term *= r;
        const Real growth = static_cast<double>(primitive.power) * inverse_r;
        const Real rate = growth - primitive.exponent;
        value += term;
        slope += term * rate * inverse_r;
        laplacian += term * (rate * rate + (2.0 * rate - growth) * inverse_r);
      }
    }
    const Real inside = r_squared < shell.outer_squared ? Real{} + 1.0 : Real{};
    const Real mask = r_squared < shell.inner_squared ? Real{} : inside;
    return {value * mask, d * (slope * mask), laplacian * mask};
  }
};

}  // namespace ergodyn::detail::fclse
