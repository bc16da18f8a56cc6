// The BLAS and LAPACK routines that `Lu`, Linpack and FC-LSE need, behind one interface for every
// backend. This is the host's form, which calls CBLAS and LAPACK; cuda/blas.hpp specialises it for
// Cuda. It needs the CMake target ergodyn::linalg.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/linalg/cuda/blas.hpp>

// Some versions of these C headers include <complex.h>, whose macros would break a user's code.
#pragma push_macro("I")
#pragma push_macro("complex")
#include <cblas.h>
#include <lapack.h>
#pragma pop_macro("complex")
#pragma pop_macro("I")

namespace ergodyn::detail {

/// A queue of BLAS and LAPACK calls on matrices in the memory of `Space`. On the host each call has
/// ended when it returns, and uses the BLAS library's own threads.
template <class Space>
class Blas {
  static_assert(is_cpu<Space>, "ergodyn: linear algebra runs on Serial, OpenMP and Cuda");

 public:
  using Pivot = lapack_int;  ///< a row's index, counted from 1

  /// On a GPU a `high_priority` queue has a stream of its own, which overtakes that of `space`.
  explicit Blas(const Space& /*space*/, bool /*high_priority*/ = false) {}

  /// Makes this queue's later calls wait for the calls that `other` has queued so far.
  void wait_on(const Blas& /*other*/) const {}

  /// c −= a b (gemm).
  void subtract_product(const MatrixBlock& c, const MatrixBlock& a, const MatrixBlock& b) const {
    if (c.empty()) return;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, narrow(c.rows), narrow(c.columns),
                narrow(a.columns), -1, a.data, narrow(a.pitch), b.data, narrow(b.pitch), 1, c.data,
                narrow(c.pitch));
  }

  /// y = a x (gemv).
  void multiply(double* y, const MatrixBlock& a, const double* x) const {
    if (a.empty()) return;
    cblas_dgemv(CblasColMajor, CblasNoTrans, narrow(a.rows), narrow(a.columns), 1, a.data,
                narrow(a.pitch), x, 1, 0, y, 1);
  }

  /// c += aᵀ a, in the upper triangle only (syrk).
  void add_gram(const MatrixBlock& c, const MatrixBlock& a) const {
    if (a.empty()) return;
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, narrow(a.columns), narrow(a.rows), 1, a.data,
                narrow(a.pitch), 1, c.data, narrow(c.pitch));
  }

  /// Replaces b with T⁻¹ b, where T is a triangle of `a` (trsm).
  void solve(Triangle triangle, const MatrixBlock& a, const MatrixBlock& b) const {
    if (b.empty()) return;
    const bool upper = triangle == Triangle::upper;
    cblas_dtrsm(CblasColMajor, CblasLeft, upper ? CblasUpper : CblasLower, CblasNoTrans,
                upper ? CblasNonUnit : CblasUnit, narrow(b.rows), narrow(b.columns), 1, a.data,
                narrow(a.pitch), b.data, narrow(b.pitch));
  }

  /// Factors `a` in place, by LU with partial pivoting (getrf). `*zero_pivot` becomes the column,
  /// counted from 1, of the first pivot that is zero, or 0 if there is none.
  void factor(const MatrixBlock& a, Pivot* pivots, int* zero_pivot) const {
    const lapack_int rows = narrow(a.rows);
    const lapack_int columns = narrow(a.columns);
    const lapack_int pitch = narrow(a.pitch);
    LAPACK_dgetrf(&rows, &columns, a.data, &pitch, pivots, zero_pivot);
  }

  /// Swaps each of the first `count` rows in turn with the row of its pivot (laswp).
  void exchange_rows(const MatrixBlock& a, const Pivot* pivots, Index count) const {
    if (a.empty()) return;
    const lapack_int columns = narrow(a.columns);
    const lapack_int pitch = narrow(a.pitch);
    const lapack_int one = 1;
    const lapack_int last = narrow(count);
    LAPACK_dlaswp(&columns, a.data, &pitch, &one, &last, pivots, &one);
  }

 private:
  static int narrow(Index size) { return static_cast<int>(size); }
};

}  // namespace ergodyn::detail
