// One explicit Euler step of a dendrite, as a stencil for the stencil engine. The phase φ is 1 in
// the solid and −1 in the melt, and u is the temperature. The equations are those of Karma and
// Rappel, "Quantitative phase-field modeling of dendritic growth in two and three dimensions":
//
//   a² ∂φ/∂t = Σ H_ij ∂i∂j φ + [φ − λu(1 − φ²)](1 − φ²),   a = 1 − 3ε + 4ε Σn⁴,
//   ∂u/∂t = D∇²u + ½ ∂φ/∂t.
//
// Here n is the direction of ∇φ, and H is the Hessian of ½ a² |∇φ|² with respect to ∇φ. Unlike the
// usual divergence of fluxes, this form needs n once in each cell, and not on each face.
// Differences of φ are of fourth order, and those of u of second order.
//
// Sums are grouped, and fused by hand, so that exchanging x and y changes no bit. The crystal then
// keeps that symmetry exactly.
#pragma once

#include <ergodyn/core/math.hpp>
#include <ergodyn/models/dendrite/parameters.hpp>

namespace ergodyn::detail::dendrite {

/// The two fields. The grid holds two copies of the pair: a step reads one and writes the other.
enum Component : int { phase, temperature, components };

/// The constants of the equations, in the precision of the fields.
template <class Real>
struct Coefficients {
  Real epsilon;         ///< ε, the anisotropy
  Real base;            ///< 1 − 3ε
  Real tau_correction;  ///< see DendriteParameters::tau_correction
  Real coupling;        ///< λ
  Real dt;
  Real phase_scale;  ///< 1/(12 dx²)
  Real heat_scale;   ///< D dt/dx²

  static Coefficients of(const DendriteParameters& parameters) {
    const double area = parameters.dx * parameters.dx;
    const auto real = [](double value) { return static_cast<Real>(value); };
    return {real(parameters.anisotropy),
            real(1 - 3 * parameters.anisotropy),
            real(parameters.tau_correction()),
            real(parameters.coupling()),
            real(*parameters.dt),
            real(1 / (12 * area)),
            real(parameters.diffusivity * *parameters.dt / area)};
  }
};

/// A product that the compiler cannot fuse into a following sum. Fusing would round one of two
/// symmetric terms and not the other.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real unfused_product(Real a, Real b) {
  return math::fma(a, b, Real(0));
}

/// A dot product that rounds its x and y terms alike. Were it named `dot`, a call in three
/// dimensions would find the one in core/vector.hpp.
template <class Real, int Dims>
KOKKOS_FORCEINLINE_FUNCTION Real symmetric_dot(const Array<Real, Dims>& a,
                                               const Array<Real, Dims>& b) {
  const Real in_plane = unfused_product(a[0], b[0]) + unfused_product(a[1], b[1]);
  return Dims == 2 ? in_plane : math::fma(a[Dims - 1], b[Dims - 1], in_plane);
}

/// The even powers of the interface's normal n, from a gradient of φ in any scale.
template <class Real, int Dims>
struct Normal {
  Real inverse_square;        ///< 1 over the squared length of the gradient
  Array<Real, Dims> squares;  ///< n_i²
  Real quartic;               ///< Σn⁴

  KOKKOS_FORCEINLINE_FUNCTION static Normal of(const Array<Real, Dims>& gradient) {
    // The small term makes n = 0 where there is no gradient.
    Normal n{math::reciprocal(symmetric_dot(gradient, gradient) + Real(1e-9)), {}, 0};
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < Dims; ++i)
      n.squares[i] = unfused_product(gradient[i] * gradient[i], n.inverse_square);
    n.quartic = symmetric_dot(n.squares, n.squares);
    return n;
  }
};

/// The stencil of one step. The factor a² on the left of the equation for φ is corrected for the
/// grid (see DendriteParameters::tau_correction). It reads the pair of components that starts at
/// `From`, which is 0 or 2, and writes the other pair.
template <class Real, int Dims, int From>
struct Step {
  static constexpr int to = components - From;
  /// Tells the stencil engine that in float this needs few registers, so a GPU may run more blocks.
  static constexpr bool light = sizeof(Real) == 4;

  Coefficients<Real> c;

  /// A field at the neighbour that is `di` cells along axis i and `dj` cells along axis j.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Real neighbour(const Cell& cell, Component which, int i,
                                                    int di, int j = 0, int dj = 0) {
    return cell(From + which, int{i == 0} * di + int{j == 0} * dj,
                int{i == 1} * di + int{j == 1} * dj, int{i == 2} * di + int{j == 2} * dj);
  }

  /// f(+d) − 2 f(0) + f(−d) along axis i, with d = `di`.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Real second_difference(const Cell& cell, Component which,
                                                            int i, int di) {
    return (neighbour(cell, which, i, di) - cell(From + which)) +
           (neighbour(cell, which, i, -di) - cell(From + which));
  }

  /// φ(+d, +d) + φ(−d, −d) − φ(+d, −d) − φ(−d, +d) in the plane of axes i and j, with d = `di`.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static Real mixed_difference(const Cell& cell, int i, int j, int di) {
    return (neighbour(cell, phase, i, di, j, di) + neighbour(cell, phase, i, -di, j, -di)) -
           (neighbour(cell, phase, i, di, j, -di) + neighbour(cell, phase, i, -di, j, di));
  }

  /// Returns 12 dx² Σ H_ij ∂i∂j φ, and Σn⁴.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 2> gradient_term(const Cell& cell) const {
    using math::fma;
    Array<Real, Dims> slopes;      // 12 dx ∂i φ
    Array<Real, Dims> curvatures;  // 12 dx² ∂i² φ
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < Dims; ++i) {
      slopes[i] = fma(Real(8), neighbour(cell, phase, i, 1) - neighbour(cell, phase, i, -1),
                      neighbour(cell, phase, i, -2) - neighbour(cell, phase, i, 2));
      curvatures[i] = fma(Real(16), second_difference(cell, phase, i, 1),
                          -second_difference(cell, phase, i, 2));
    }
    const auto n = Normal<Real, Dims>::of(slopes);
    const Real a = fma(4 * c.epsilon, n.quartic, c.base);
    const Real g = fma(-12 * c.epsilon, n.quartic, c.base);
    const Real h = fma(-60 * c.epsilon, n.quartic, c.base);
    // With g = 1 − 3ε − 12ε Σn⁴, h = 1 − 3ε − 60ε Σn⁴ and w_i = g + 16ε n_i²,
    // H_ij = n_i n_j [w_i w_j − a (h + 48ε (n_i² + n_j²))] + δ_ij a (g + 48ε n_i²).
    const auto bracket = [&](int i, int j) {
      return fma(fma(16 * c.epsilon, n.squares[i], g), fma(16 * c.epsilon, n.squares[j], g),
                 -a * fma(48 * c.epsilon, n.squares[i] + n.squares[j], h));
    };
    Array<Real, Dims> diagonal;
    Array<Real, 3> mixed{};  // the terms with i ≠ j, indexed by the third axis
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < Dims; ++i) {
      diagonal[i] = fma(n.squares[i], bracket(i, i), a * fma(48 * c.epsilon, n.squares[i], g));
      const int j = (i + 1) % Dims;
      if (Dims == 3 || i == 0)
        mixed[3 - i - j] = unfused_product(
            slopes[i] * slopes[j] * bracket(i, j),
            fma(Real(16), mixed_difference(cell, i, j, 1), -mixed_difference(cell, i, j, 2)));
    }
    return {fma(n.inverse_square / 2, Dims == 2 ? mixed[2] : mixed[0] + mixed[1] + mixed[2],
                symmetric_dot(diagonal, curvatures)),
            n.quartic};
  }

  /// Whether the nearest neighbours have exactly this cell's phase, as they do far from a front. A
  /// GPU then skips the derivatives of φ. On a CPU this is always false, so that the loop has no
  /// branch.
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION static bool is_flat([[maybe_unused]] const Cell& cell) {
    int flat = 0;
#ifdef __CUDA_ARCH__
    flat = 1;
    ERGODYN_UNROLL
    for (int k = 0; k < 2 * Dims; ++k)
      flat &= int{neighbour(cell, phase, k / 2, 2 * (k % 2) - 1) == cell(From + phase)};
#endif
    return flat != 0;
  }

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& cell) const {
    using math::fma;
    const Real phi = cell(From + phase);
    const Real u = cell(From + temperature);
    Real laplacian =
        second_difference(cell, temperature, 0, 1) + second_difference(cell, temperature, 1, 1);
    if constexpr (Dims == 3) laplacian += second_difference(cell, temperature, 2, 1);
    const Array<Real, 2> terms = is_flat(cell) ? Array<Real, 2>{} : gradient_term(cell);
    const Real a = fma(4 * c.epsilon, terms[1], c.base);
    const Real well = fma(-phi, phi, Real(1));  // 1 − φ²
    const Real force = fma(fma(-c.coupling * u, well, phi), well, c.phase_scale * terms[0]);
    const Real next =
        fma(force, c.dt * math::reciprocal(fma(a, a, -c.tau_correction * terms[1])), phi);
    cell.store(to + phase, next);
    cell.store(to + temperature, u + fma(c.heat_scale, laplacian, (next - phi) / 2));
  }
};

}  // namespace ergodyn::detail::dendrite
