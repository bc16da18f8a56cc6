// One step of the phase φ and the temperature u, as a stencil:
//
//   a² ∂φ/∂t = Σ H_ij ∂i∂j φ + [φ − λu(1 − φ²)](1 − φ²),   a = 1 − 3ε + 4ε Σn⁴,
//   ∂u/∂t = D∇²u + ½ ∂φ/∂t,
//
// where H is the Hessian of ½ a² |∇φ|² in ∇φ. That form needs the direction n once a cell, and not
// on each face. Differences of φ are of fourth order. Exchanging x and y changes no bit.
#pragma once

#include <ergodyn/core/math.hpp>
#include <ergodyn/models/dendrite/parameters.hpp>

namespace ergodyn::detail::dendrite {

/// The grid has each twice: a step reads one pair and writes the other.
enum Component : int { phase, temperature, components };

template <class Real>
struct Coefficients {
  Real e;
  Real base;  ///< 1 − 3ε
  Real haste;
  Real coupling;
  Real dt;
  Real phase_scale;  ///< 1/12dx²
  Real heat_scale;   ///< D dt/dx²

  static Coefficients of(const DendriteParameters& given) {
    const double area = given.dx * given.dx;
    const auto real = [](double value) { return static_cast<Real>(value); };
    return {real(given.anisotropy),
            real(1 - 3 * given.anisotropy),
            real(given.haste()),
            real(given.coupling()),
            real(*given.dt),
            real(1 / (12 * area)),
            real(given.diffusivity * *given.dt / area)};
  }
};

/// A product that no compiler fuses with a sum, which would favour one of its terms.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real product(Real a, Real b) {
  return math::fma(a, b, Real(0));
}

template <class Real, int Dims>
KOKKOS_FORCEINLINE_FUNCTION Real dot(const Array<Real, Dims>& a, const Array<Real, Dims>& b) {
  const Real flat = product(a[0], b[0]) + product(a[1], b[1]);
  return Dims == 2 ? flat : math::fma(a[Dims - 1], b[Dims - 1], flat);
}

/// The direction of a gradient. One of none has n = 0.
template <class Real, int Dims>
struct Direction {
  Real inverse;  ///< of its square
  Array<Real, Dims> squares;
  Real quartic;  ///< Σn⁴

  KOKKOS_FORCEINLINE_FUNCTION static Direction of(const Array<Real, Dims>& gradient) {
    Direction n{math::reciprocal(dot(gradient, gradient) + Real(1e-9)), {}, 0};
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < Dims; ++i) n.squares[i] = product(gradient[i] * gradient[i], n.inverse);
    n.quartic = dot(n.squares, n.squares);
    return n;
  }
};

template <class Real, int Dims, int From>
struct Step {
  static constexpr int to = components - From;
  static constexpr bool light = sizeof(Real) == 4;

  Coefficients<Real> c;

  /// So far along axis i, and so far along axis j.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Real near(const Cell& cell, Component which, int i, int far,
                                               int j = 0, int aside = 0) {
    return cell(From + which, int{i == 0} * far + int{j == 0} * aside,
                int{i == 1} * far + int{j == 1} * aside, int{i == 2} * far + int{j == 2} * aside);
  }

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Real bend(const Cell& cell, Component which, int i, int far) {
    return (near(cell, which, i, far) - cell(From + which)) +
           (near(cell, which, i, -far) - cell(From + which));
  }

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Real twist(const Cell& cell, int i, int j, int far) {
    return (near(cell, phase, i, far, j, far) + near(cell, phase, i, -far, j, -far)) -
           (near(cell, phase, i, far, j, -far) + near(cell, phase, i, -far, j, far));
  }

  /// 12 dx² Σ H_ij ∂i∂j φ, and Σn⁴.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 2> spread(const Cell& cell) const {
    using math::fma;
    Array<Real, Dims> slopes;
    Array<Real, Dims> bends;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < Dims; ++i) {
      slopes[i] = fma(Real(8), near(cell, phase, i, 1) - near(cell, phase, i, -1),
                      near(cell, phase, i, -2) - near(cell, phase, i, 2));
      bends[i] = fma(Real(16), bend(cell, phase, i, 1), -bend(cell, phase, i, 2));
    }
    const auto n = Direction<Real, Dims>::of(slopes);
    const Real a = fma(4 * c.e, n.quartic, c.base);
    const Real g = fma(-12 * c.e, n.quartic, c.base);
    const Real h = fma(-60 * c.e, n.quartic, c.base);
    // With w_i = g + 16ε n_i²,
    // H_ij = n_i n_j [w_i w_j − a (h + 48ε (n_i² + n_j²))] + δ_ij a (g + 48ε n_i²).
    const auto bracket = [&](int i, int j) {
      return fma(fma(16 * c.e, n.squares[i], g), fma(16 * c.e, n.squares[j], g),
                 -a * fma(48 * c.e, n.squares[i] + n.squares[j], h));
    };
    Array<Real, Dims> diagonal;
    Array<Real, 3> mixed{};  // by the axis that each lacks
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < Dims; ++i) {
      diagonal[i] = fma(n.squares[i], bracket(i, i), a * fma(48 * c.e, n.squares[i], g));
      const int j = (i + 1) % Dims;
      if (Dims == 3 || i == 0)
        mixed[3 - i - j] = product(slopes[i] * slopes[j] * bracket(i, j),
                                   fma(Real(16), twist(cell, i, j, 1), -twist(cell, i, j, 2)));
    }
    return {fma(n.inverse / 2, Dims == 2 ? mixed[2] : mixed[0] + mixed[1] + mixed[2],
                dot(diagonal, bends)),
            n.quartic};
  }

  /// Far from a front the phase is the same to the last bit, and a GPU skips its derivatives.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static bool is_flat([[maybe_unused]] const Cell& cell) {
    int flat = 0;
#ifdef __CUDA_ARCH__
    flat = 1;
    ERGODYN_UNROLL
    for (int k = 0; k < 2 * Dims; ++k)
      flat &= int{near(cell, phase, k / 2, 2 * (k % 2) - 1) == cell(From + phase)};
#endif
    return flat != 0;
  }

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& cell) const {
    using math::fma;
    const Real phi = cell(From + phase);
    const Real u = cell(From + temperature);
    Real heat = bend(cell, temperature, 0, 1) + bend(cell, temperature, 1, 1);
    if constexpr (Dims == 3) heat += bend(cell, temperature, 2, 1);
    const Array<Real, 2> front = is_flat(cell) ? Array<Real, 2>{} : spread(cell);
    const Real a = fma(4 * c.e, front[1], c.base);
    const Real gap = fma(-phi, phi, Real(1));
    const Real force = fma(fma(-c.coupling * u, gap, phi), gap, c.phase_scale * front[0]);
    const Real next = fma(force, c.dt * math::reciprocal(fma(a, a, -c.haste * front[1])), phi);
    cell.store(to + phase, next);
    cell.store(to + temperature, u + fma(c.heat_scale, heat, (next - phi) / 2));
  }
};

}  // namespace ergodyn::detail::dendrite
