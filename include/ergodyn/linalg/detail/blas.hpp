// BLAS and LAPACK for each backend. Needs the target ergodyn::linalg.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/linalg/cuda/blas.hpp>

#include <vector>

namespace ergodyn::detail {

// Under names of our own, so that they clash with no other header's. Lengths of texts come last.
namespace fortran {

void gemm(const char*, const char*, const int*, const int*, const int*, const double*,
          const double*, const int*, const double*, const int*, const double*, double*, const int*,
          std::size_t, std::size_t) __asm__("dgemm_");
void gemv(const char*, const int*, const int*, const double*, const double*, const int*,
          const double*, const int*, const double*, double*, const int*,
          std::size_t) __asm__("dgemv_");
void syrk(const char*, const char*, const int*, const int*, const double*, const double*,
          const int*, const double*, double*, const int*, std::size_t,
          std::size_t) __asm__("dsyrk_");
void trsm(const char*, const char*, const char*, const char*, const int*, const int*, const double*,
          const double*, const int*, double*, const int*, std::size_t, std::size_t, std::size_t,
          std::size_t) __asm__("dtrsm_");
void getrf(const int*, const int*, double*, const int*, int*, int*) __asm__("dgetrf_");
void laswp(const int*, double*, const int*, const int*, const int*, const int*,
           const int*) __asm__("dlaswp_");

}  // namespace fortran

/// On the host each call has ended when it returns, and has the library's own threads.
template <class Space>
class Blas {
  static_assert(is_cpu<Space>, "ergodyn: linear algebra runs on Serial, OpenMP and Cuda");

 public:
  using Pivot = int;

  explicit Blas(const Space& /*space*/, bool /*urgent*/ = false) {}

  /// What is queued here from now on waits for what is queued there so far.
  void follow(const Blas& /*other*/) const {}

  /// c −= a b.
  void subtract_product(const Block& c, const Block& a, const Block& b) const {
    if (c.empty()) return;
    const Sizes of_a(a);
    const Sizes of_c(c);
    const int pitch = Sizes(b).pitch;
    const double factors[] = {-1, 1};
    fortran::gemm("N", "N", &of_c.rows, &of_c.columns, &of_a.columns, factors, a.data, &of_a.pitch,
                  b.data, &pitch, factors + 1, c.data, &of_c.pitch, 1, 1);
  }

  /// y = a x.
  void multiply(double* y, const Block& a, const double* x) const {
    if (a.empty()) return;
    const Sizes of_a(a);
    const int step = 1;
    const double factors[] = {1, 0};
    fortran::gemv("N", &of_a.rows, &of_a.columns, factors, a.data, &of_a.pitch, x, &step,
                  factors + 1, y, &step, 1);
  }

  /// c += aᵀ a, on and above the diagonal.
  void add_square(const Block& c, const Block& a) const {
    if (a.empty()) return;
    const Sizes of_a(a);
    const int pitch = Sizes(c).pitch;
    const double one = 1;
    fortran::syrk("U", "T", &of_a.columns, &of_a.rows, &one, a.data, &of_a.pitch, &one, c.data,
                  &pitch, 1, 1);
  }

  /// b becomes the inverse of a's triangle times b.
  void solve(Triangle triangle, const Block& a, const Block& b) const {
    if (b.empty()) return;
    const bool upper = triangle == Triangle::upper;
    const Sizes of_b(b);
    const int pitch = Sizes(a).pitch;
    const double one = 1;
    fortran::trsm("L", upper ? "U" : "L", "N", upper ? "N" : "U", &of_b.rows, &of_b.columns, &one,
                  a.data, &pitch, b.data, &of_b.pitch, 1, 1, 1, 1);
  }

  /// getrf. Pivots count from 1, and so does the first that is zero; `zero` is 0 if none is.
  void factor(const Block& a, Pivot* pivots, int* zero) const {
    const Sizes of_a(a);
    fortran::getrf(&of_a.rows, &of_a.columns, a.data, &of_a.pitch, pivots, zero);
  }

  /// Exchanges each of the first `count` rows in turn with its pivot's.
  void exchange_rows(const Block& a, const Pivot* pivots, Index count) const {
    if (a.empty()) return;
    const Sizes of_a(a);
    const int one = 1;
    const auto last = static_cast<int>(count);
    fortran::laswp(&of_a.columns, a.data, &of_a.pitch, &one, &last, pivots, &one);
  }

 private:
  struct Sizes {
    int rows;
    int columns;
    int pitch;

    explicit Sizes(const Block& block)
        : rows(static_cast<int>(block.rows)),
          columns(static_cast<int>(block.columns)),
          pitch(static_cast<int>(block.pitch)) {}
  };
};

}  // namespace ergodyn::detail
