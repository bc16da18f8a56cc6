// The gauge group SU(3), and its links, as the example of the concept MatrixGaugeGroup.
//
// A link stores only its first two rows, since the third is their conjugated cross product. That
// saves a third of the memory traffic, and a product of links also needs only two rows.
#pragma once

#include <ergodyn/models/su3/matrix.hpp>

namespace ergodyn {

/// SU(3), with links of type Su3Element.
struct Su3Group {
  static constexpr const char* name = "su3";  ///< the model's name in output files
  static constexpr int colours = 3;           ///< the rows of a matrix
  static constexpr int subgroups = 3;         ///< the SU(2) subgroups that an update visits
  static constexpr double energy_factor = 3;  ///< defined as for Su2Group
  static constexpr double flow_target = 0.3;  ///< the default value of t²⟨E⟩ that defines t0

  /// The type of a link.
  template <class Real>
  using Element = Su3Element<Real>;
};

/// An element of SU(3).
template <class RealType>
struct Su3Element {
  using Group = Su3Group;                    ///< the MatrixGaugeGroup
  using Real = RealType;                     ///< float or double
  using Staple = Su3Matrix<Real>;            ///< the type of a sum of elements
  using Algebra = typename Staple::Algebra;  ///< the type of an element of the Lie algebra
  static constexpr int reals = 12;           ///< the number of components

  /// The first row and then the second, with the real and then the imaginary part of each entry.
  Array<Real, reals> x;

  /// The identity.
  KOKKOS_FORCEINLINE_FUNCTION static Su3Element one() { return {{1, 0, 0, 0, 0, 0, 0, 0, 1}}; }

  /// The whole matrix.
  KOKKOS_FORCEINLINE_FUNCTION Staple staple() const { return {detail::su3::completed(x)}; }

  /// The group product.
  KOKKOS_FORCEINLINE_FUNCTION Su3Element operator*(const Su3Element& other) const {
    return {detail::su3::multiply(x, other.staple().x)};
  }
  /// Returns *this × other†, with less arithmetic than `dagger` and a product take.
  KOKKOS_FORCEINLINE_FUNCTION Su3Element times_dagger(const Su3Element& other) const {
    return {detail::su3::multiply(x, detail::su3::dagger(other.staple().x))};
  }
  /// The Hermitian conjugate, which is the inverse.
  KOKKOS_FORCEINLINE_FUNCTION Su3Element dagger() const {
    return {detail::su3::two_rows(detail::su3::dagger(staple().x))};
  }

  /// The real and imaginary parts of ⅓ Tr.
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 2> trace() const { return staple().trace(); }

  /// Removes the rounding error that takes the element away from the group.
  KOKKOS_FORCEINLINE_FUNCTION Su3Element reunitarised() const {
    return {detail::su3::orthonormalised(x)};
  }

  /// The distance from the group: how far the two rows are from orthonormal.
  KOKKOS_INLINE_FUNCTION Real deviation() const {
    const auto product = [&](int i, int j) { return detail::su3::row_product(x, i, x, j); };
    return math::max(math::abs(product(0, 0).re - 1), math::abs(product(1, 1).re - 1)) / 2 +
           math::sqrt(product(0, 1).norm());
  }

  /// The exponential map, accurate to rounding.
  ///
  /// By the Cayley–Hamilton theorem, X³ = p X + det X with p = ½ Tr X². The Taylor series is
  /// therefore f₀ + f₁ X + f₂ X², and Horner's rule needs only those three numbers.
  KOKKOS_FORCEINLINE_FUNCTION static Su3Element exp(Algebra exponent) {
    using namespace detail::su3;
    // With X·X <= ½, no eigenvalue exceeds 1, and this many terms reach the rounding error.
    constexpr int terms = sizeof(Real) == 8 ? 18 : 11;
    constexpr double last_coefficient = sizeof(Real) == 8 ? 1 / 6402373705728000.0 : 1 / 39916800.0;
    constexpr int max_halvings = 64;
    int halvings = 0;
    for (; exponent.dot(exponent) > Real(0.5) && halvings < max_halvings; ++halvings)
      exponent = exponent.times(Real(0.5));

    const Array<Real, 18> m = Staple::of(exponent).x;
    const Real p = Real(-1.5) * exponent.dot(exponent);
    const Real det = determinant(m).im;  // the real part is 0
    double coefficient = last_coefficient;
    Complex<Real> f0{static_cast<Real>(coefficient), 0};
    Complex<Real> f1{};
    Complex<Real> f2{};
    ERGODYN_UNROLL
    for (int n = terms; n > 0; --n) {
      coefficient *= n;
      const Complex<Real> top = f2;
      f2 = f1;
      f1 = {math::fma(p, top.re, f0.re), math::fma(p, top.im, f0.im)};
      f0 = {math::fma(-det, top.im, n == 1 ? 1 : static_cast<Real>(coefficient)),
            math::fma(det, top.re, Real(0))};
    }

    // f₀ + (f₁ + f₂ X) X
    Array<Real, 12> rows = scaled(f2, two_rows(m));
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 2; ++i) set_entry(rows, i, i, entry(rows, i, i) + f1);
    Su3Element result{multiply(rows, m)};
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 2; ++i) set_entry(result.x, i, i, entry(result.x, i, i) + f0);
    for (; halvings > 0; --halvings) result = result * result;
    return result;
  }
};

}  // namespace ergodyn
