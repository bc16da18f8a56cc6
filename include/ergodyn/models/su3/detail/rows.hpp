// Complex arithmetic on matrices with three columns, which are Arrays of reals, row by row. An
// Array of 12 reals has two rows, and one of 18 has three.
#pragma once

#include <ergodyn/engines/gauge/algebra.hpp>

namespace ergodyn::detail::su3 {

/// A complex number whose operations end in an fma, so that no compiler can fuse them with others.
template <class Real>
struct Complex {
  Real re;
  Real im;

  KOKKOS_FORCEINLINE_FUNCTION Complex operator-() const { return {-re, -im}; }
  KOKKOS_FORCEINLINE_FUNCTION Complex conj() const { return {re, -im}; }
  KOKKOS_FORCEINLINE_FUNCTION Complex operator+(const Complex& b) const {
    return {re + b.re, im + b.im};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex operator*(const Complex& b) const {
    return {math::fma(-im, b.im, re * b.re), math::fma(im, b.re, re * b.im)};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex times(Real factor) const {
    return {math::fma(factor, re, Real(0)), math::fma(factor, im, Real(0))};
  }
  /// Returns *this + a b.
  KOKKOS_FORCEINLINE_FUNCTION Complex plus(const Complex& a, const Complex& b) const {
    return {math::fma(-a.im, b.im, math::fma(a.re, b.re, re)),
            math::fma(a.im, b.re, math::fma(a.re, b.im, im))};
  }
  /// The squared modulus.
  KOKKOS_FORCEINLINE_FUNCTION Real norm() const { return math::fma(im, im, re * re); }
  KOKKOS_FORCEINLINE_FUNCTION Complex unit() const { return times(math::inverse_root(norm())); }
};

/// The cube root nearest to 1 of a number of modulus 1.
template <class Real>
KOKKOS_INLINE_FUNCTION Complex<Real> cube_root(const Complex<Real>& z) {
  // Adding 1 halves an angle. A sum of the half and the quarter angle is within 0.01 of a third.
  const Complex<Real> one{1, 0};
  const Complex<Real> half =
      (z + one).norm() > Real(1e-6) ? (z + one).unit() : Complex<Real>{0, Real(z.im < 0 ? -1 : 1)};
  Complex<Real> root = (half + (half + one).unit().times(2)).unit();
  for (int iteration = 0; iteration < 3; ++iteration)  // Newton's method; the error falls as a cube
    root = root.times(2).plus(z, (root * root).conj()).unit();
  return root;
}

template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> entry(const Array<Real, N>& m, int row, int column) {
  return {m[6 * row + 2 * column], m[6 * row + 2 * column + 1]};
}

template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION void set_entry(Array<Real, N>& m, int row, int column,
                                           const Complex<Real>& value) {
  m[6 * row + 2 * column] = value.re;
  m[6 * row + 2 * column + 1] = value.im;
}

/// Returns the matrix with N/6 rows whose entries are `entry_at(row, column)`.
template <class Real, int N, class EntryAt>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, N> tabulate(const EntryAt& entry_at) {
  Array<Real, N> m;
  ERGODYN_UNROLL_INNER
  for (int n = 0; n < N / 2; ++n) set_entry(m, n / 3, n % 3, entry_at(n / 3, n % 3));
  return m;
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, 12> two_rows(const Array<Real, 18>& m) {
  return tabulate<Real, 12>([&](int i, int j) { return entry(m, i, j); });
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, 18> dagger(const Array<Real, 18>& m) {
  return tabulate<Real, 18>([&](int i, int j) { return entry(m, j, i).conj(); });
}

template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, N> scaled(const Complex<Real>& factor,
                                                  const Array<Real, N>& m) {
  return tabulate<Real, N>([&](int i, int j) { return factor * entry(m, i, j); });
}

/// The product, which has as many rows as `a`.
template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, N> multiply(const Array<Real, N>& a,
                                                    const Array<Real, 18>& b) {
  return tabulate<Real, N>([&](int i, int j) __attribute__((always_inline)) {
    return (entry(a, i, 0) * entry(b, 0, j))
        .plus(entry(a, i, 1), entry(b, 1, j))
        .plus(entry(a, i, 2), entry(b, 2, j));
  });
}

/// Entry (i, j) of a b†.
template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> row_product(const Array<Real, N>& a, int i,
                                                      const Array<Real, N>& b, int j) {
  return (entry(a, i, 0) * entry(b, j, 0).conj())
      .plus(entry(a, i, 1), entry(b, j, 1).conj())
      .plus(entry(a, i, 2), entry(b, j, 2).conj());
}

/// The cofactor of entry (i, j). It reads only the other two rows.
template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> cofactor(const Array<Real, N>& m, int i, int j) {
  const int upper = (i + 1) % 3;
  const int lower = (i + 2) % 3;
  return (entry(m, upper, (j + 1) % 3) * entry(m, lower, (j + 2) % 3))
      .plus(-entry(m, upper, (j + 2) % 3), entry(m, lower, (j + 1) % 3));
}

/// For an element of SU(3), this is the element itself.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, 18> conjugate_cofactors(const Array<Real, 18>& m) {
  return tabulate<Real, 18>([&](int i, int j) __attribute__((always_inline)) {
    return cofactor(m, i, j).conj();
  });
}

/// Adds the third row to the first two of an element of SU(3).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, 18> completed(const Array<Real, 12>& m) {
  return tabulate<Real, 18>([&](int i, int j) __attribute__((always_inline)) {
    return i < 2 ? entry(m, i % 2, j) : cofactor(m, 2, j).conj();
  });
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> determinant(const Array<Real, 18>& m) {
  return (entry(m, 2, 0) * cofactor(m, 2, 0))
      .plus(entry(m, 2, 1), cofactor(m, 2, 1))
      .plus(entry(m, 2, 2), cofactor(m, 2, 2));
}

/// Makes two rows orthonormal, by Gram and Schmidt's method.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, 12> orthonormalised(Array<Real, 12> m) {
  const auto normalise = [&](int row) __attribute__((always_inline)) {
    const Real factor = math::inverse_root(row_product(m, row, m, row).re);
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < 3; ++k) set_entry(m, row, k, entry(m, row, k).times(factor));
  };
  normalise(0);
  const Complex<Real> overlap = row_product(m, 1, m, 0);
  ERGODYN_UNROLL_INNER
  for (int k = 0; k < 3; ++k) set_entry(m, 1, k, entry(m, 1, k).plus(-overlap, entry(m, 0, k)));
  normalise(1);
  return m;
}

}  // namespace ergodyn::detail::su3
