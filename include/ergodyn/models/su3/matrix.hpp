// Su3Matrix: a complex 3 × 3 matrix, such as a sum of SU(3) staples.
//
// Every product that feeds a sum is an explicit fma, so all backends give the same bits.
#pragma once

#include <ergodyn/engines/gauge/su2_group.hpp>
#include <ergodyn/models/su3/detail/link_integral.hpp>
#include <ergodyn/models/su3/detail/rows.hpp>

namespace ergodyn {

template <class Real>
struct Su3Element;

/// A complex 3 × 3 matrix. It is the Staple type of Su3Element.
template <class RealType>
struct Su3Matrix {
  using Real = RealType;            ///< float or double
  static constexpr int reals = 18;  ///< the number of components
  /// An element of the Lie algebra: X = i √(3/2) Σ xₐ λₐ, with Gell-Mann's matrices λₐ.
  using Algebra = AlgebraElement<Real, 8>;
  /// An element of an SU(2) subgroup, or a multiple of one.
  using Su2 = GroupElement<Su2Group, Real>;

  Array<Real, reals> x;  ///< row by row, with the real and then the imaginary part of each entry

  /// The anti-Hermitian matrix with the components `a`.
  KOKKOS_FORCEINLINE_FUNCTION static Su3Matrix of(const Algebra& a) {
    const Array<Real, 8> c = a.times(Real(root_three_halves)).x;
    const Real hypercharge = math::fma(c[7], Real(inverse_root_three), Real(0));
    return {{0, hypercharge + c[2], c[1], c[0], c[4], c[3],   //
             -c[1], c[0], 0, hypercharge - c[2], c[6], c[5],  //
             -c[4], c[3], -c[6], c[5], 0, -(hypercharge + hypercharge)}};
  }

  /// Projects onto the Lie algebra: takes the traceless anti-Hermitian part.
  KOKKOS_FORCEINLINE_FUNCTION Algebra algebra() const {
    const auto re = [&](int i, int j) { return x[6 * i + 2 * j]; };
    const auto im = [&](int i, int j) { return x[6 * i + 2 * j + 1]; };
    const Real hypercharge = math::fma(Real(-2), im(2, 2), im(0, 0) + im(1, 1));
    return Algebra{{im(0, 1) + im(1, 0), re(0, 1) - re(1, 0), im(0, 0) - im(1, 1),
                    im(0, 2) + im(2, 0), re(0, 2) - re(2, 0), im(1, 2) + im(2, 1),
                    re(1, 2) - re(2, 1), hypercharge * Real(inverse_root_three)}}
        .times(Real(root_three_halves / 3));
  }

  /// The matrix product.
  KOKKOS_FORCEINLINE_FUNCTION Su3Matrix operator*(const Su3Matrix& other) const {
    return {detail::su3::multiply(x, other.x)};
  }
  /// Returns *this × other†.
  KOKKOS_FORCEINLINE_FUNCTION Su3Matrix times_dagger(const Su3Matrix& other) const {
    return {detail::su3::multiply(x, detail::su3::dagger(other.x))};
  }
  /// The sum.
  KOKKOS_FORCEINLINE_FUNCTION Su3Matrix operator+(const Su3Matrix& other) const {
    return plus(1, other);
  }
  /// Returns *this + factor × other.
  KOKKOS_FORCEINLINE_FUNCTION Su3Matrix plus(Real factor, const Su3Matrix& other) const {
    return {detail::gauge::add_scaled(x, factor, other.x)};
  }
  /// Returns factor × *this.
  KOKKOS_FORCEINLINE_FUNCTION Su3Matrix times(Real factor) const {
    return Su3Matrix{}.plus(factor, *this);
  }
  /// Returns (re + i im) × *this.
  KOKKOS_FORCEINLINE_FUNCTION Su3Matrix times(Real re, Real im) const {
    return {detail::su3::scaled(detail::su3::Complex<Real>{re, im}, x)};
  }

  /// Returns ⅓ Re Tr(*this × other†).
  KOKKOS_FORCEINLINE_FUNCTION Real dot(const Su3Matrix& other) const {
    return third_of(detail::gauge::dot(x, other.x));
  }
  /// The real and imaginary parts of ⅓ Tr.
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 2> trace() const {
    return {third_of(x[0] + x[8] + x[16]), third_of(x[1] + x[9] + x[17])};
  }

  /// Returns q such that (R u)·w = r·q plus a constant, where w is *this, and R is the element r of
  /// an SU(2) subgroup. Subgroups 0, 1 and 2 act on the rows (0, 1), (0, 2) and (1, 2).
  KOKKOS_FORCEINLINE_FUNCTION Su2 subgroup_part(int subgroup, const Su3Matrix& u) const {
    const auto block = [&](int i, int j) __attribute__((always_inline)) {
      return detail::su3::row_product(x, i, u.x, j);
    };
    const int i = first_row(subgroup);
    const int j = second_row(subgroup);
    return Su2{{block(i, i).re + block(j, j).re, block(i, j).im + block(j, i).im,
                block(i, j).re - block(j, i).re, block(i, i).im - block(j, j).im}}
        .times(Real(1) / 3);
  }

  /// Returns R × *this, where R is the element r of an SU(2) subgroup.
  KOKKOS_FORCEINLINE_FUNCTION Su3Matrix rotated(int subgroup, const Su2& r) const {
    using namespace detail::su3;
    const Complex<Real> a{r.x[0], r.x[3]};
    const Complex<Real> b{r.x[2], r.x[1]};
    Su3Matrix result = *this;
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 3; ++k) {
      const Complex<Real> upper = entry(x, first_row(subgroup), k);
      const Complex<Real> lower = entry(x, second_row(subgroup), k);
      set_entry(result.x, first_row(subgroup), k, (a * upper).plus(b, lower));
      set_entry(result.x, second_row(subgroup), k, (a.conj() * lower).plus(-b.conj(), upper));
    }
    return result;
  }

  /// Makes the first two rows orthonormal, by Gram and Schmidt's method. That removes the rounding
  /// error of an element, but is not gauge covariant for other matrices.
  KOKKOS_FORCEINLINE_FUNCTION Su3Element<Real> reunitarised() const {
    return {detail::su3::orthonormalised(detail::su3::two_rows(x))};
  }

  /// Projects onto the group in a gauge covariant way: takes the unitary factor of the polar
  /// decomposition, and divides it by the cube root of its determinant that is nearest to 1. A
  /// singular matrix gives the identity.
  KOKKOS_INLINE_FUNCTION Su3Element<Real> unit() const {
    using namespace detail::su3;
    constexpr int max_iterations = 30;
    constexpr auto converged = Real(sizeof(Real) == 8 ? 1e-17 : 1e-8);  // the error is its square
    const auto normalised = [](const Su3Matrix& m) {
      return m.times(math::inverse_root(m.dot(m)));
    };

    Su3Matrix m = normalised(*this);
    const Complex<Real> det = determinant(m.x);
    if (det.norm() < Real(1e-30)) return Su3Element<Real>::one();
    m = {scaled(cube_root(det.unit()).conj(), m.x)};
    // Newton's method averages m with the inverse of m†. The determinant is now positive, so that
    // inverse is a positive multiple of the conjugated cofactors.
    ERGODYN_NO_UNROLL
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      const Su3Matrix inverse{scaled(determinant(m.x).unit(), conjugate_cofactors(m.x))};
      const Su3Matrix change = normalised(inverse).plus(-1, m);
      m = normalised(m.plus(Real(0.5), change));
      if (change.dot(change) < converged) break;
    }
    return m.reunitarised();
  }

  /// The mean of a link U with the density exp(β U·w), where w is *this. It is NaN where it cannot
  /// be computed accurately, which takes β times a singular value of w in the hundreds.
  KOKKOS_INLINE_FUNCTION Su3Matrix mean_link(double beta) const {
    Array<double, reals> source;
    for (int n = 0; n < reals; ++n) source[n] = math::fma(beta / 6, double{x[n]}, 0.0);
    const Array<double, reals> mean = detail::su3::mean_link(source);
    Su3Matrix result;
    for (int n = 0; n < reals; ++n) result.x[n] = static_cast<Real>(mean[n]);
    return result;
  }

 private:
  static constexpr double root_three_halves = 1.224744871391589;
  static constexpr double inverse_root_three = 0.5773502691896258;

  KOKKOS_FORCEINLINE_FUNCTION static int first_row(int subgroup) { return subgroup / 2; }
  KOKKOS_FORCEINLINE_FUNCTION static int second_row(int subgroup) { return subgroup == 0 ? 1 : 2; }

  /// Divides by 3 in double, since a rounded ⅓ in float would bias every trace by 3e-8.
  KOKKOS_FORCEINLINE_FUNCTION static Real third_of(Real sum) {
    return static_cast<Real>(math::fma(double{sum}, 1.0 / 3, 0.0));
  }
};

}  // namespace ergodyn
