// The random linear system Ax = b of the Linpack benchmark, and the scaled residual by which HPL,
// the High-Performance Linpack, accepts a solution. Each entry is a function of the seed, its row
// and its column, so the residual can regenerate A after the factorisation has overwritten it.
#pragma once

#include <ergodyn/linalg/matrix.hpp>
#include <ergodyn/policies/random.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/reduce.hpp>
#include <ergodyn/primitives/scan.hpp>

namespace ergodyn {
namespace detail::linpack {

/// An entry of the system of n equations, uniform on (−½, ½). Columns 0 to n − 1 are A, and column
/// n is b.
struct RandomEntry {
  RandomKey key;
  KOKKOS_FORCEINLINE_FUNCTION double operator()(Index row, Index column) const {
    return Draws<>(key, row, column).uniform() - 0.5;
  }
};

/// Fills one element of a block with its entry of the system.
struct FillRandom {
  RandomEntry entry;
  MatrixBlock block;
  Index first_column;

  KOKKOS_FUNCTION void operator()(Index i) const {
    block(i % block.rows, i / block.rows) = entry(i % block.rows, first_column + i / block.rows);
  }
};

/// Fills `matrix` with the system's columns from `first_column` on. Does not wait for the device.
template <class Space>
void fill_random(const Space& space, std::uint64_t seed, const Matrix<Space>& matrix,
                 Index first_column = 0) {
  const MatrixBlock block = MatrixBlock::of(matrix);
  ergodyn::for_each(space, "ergodyn::linpack::draw", block.rows * block.columns,
                    FillRandom{{random_key(seed)}, block, first_column});
}

/// An uninitialised matrix.
template <class Space>
Matrix<Space> allocate_matrix(const Space& space, Index rows, Index columns) {
  return Matrix<Space>(uninitialised(space, "ergodyn::linpack::matrix"), to_size(rows),
                       to_size(columns));
}

/// Computes one row's terms in the infinity norms of Ax − b, A, x and b. A NaN residual counts as
/// infinite.
template <class Entry>
struct RowNorms {
  Entry entry;
  const double* x;
  Index n;
  Array<double, 4>* norms;

  KOKKOS_FUNCTION void operator()(Index row) const {
    double product = 0;
    double absolute_sum = 0;
    for (Index column = 0; column < n; ++column) {
      const double a = entry(row, column);
      product = math::fma(a, x[column], product);
      absolute_sum += math::abs(a);
    }
    const double b = entry(row, n);
    norms[row] = {math::is_finite(product - b) ? math::abs(product - b) : HUGE_VAL, absolute_sum,
                  math::abs(x[row]), math::abs(b)};
  }
};

}  // namespace detail::linpack

/// HPL accepts a solution whose `hpl_residual` is below this.
inline constexpr double hpl_threshold = 16;

/// HPL's scaled residual ‖Ax − b‖ / (ε (‖A‖‖x‖ + ‖b‖) n), in infinity norms, with ε = 2⁻⁵³. It is
/// infinite if Ax − b is not finite. Waits for the device.
/// @param space the execution space instance
/// @param entry a functor for kernels: `entry(row, column)` gives A, and gives b as column n
/// @param x the solution, as one column of n rows
template <ExecutionSpace Space, class Entry>
double hpl_residual(const Space& space, const Entry& entry, const Matrix<Space>& x) {
  using Norms = Array<double, 4>;
  const char* const label = "ergodyn::linpack::residual";
  const auto n = static_cast<Index>(x.extent(0));
  const auto rows = detail::allocate<Norms>(space, label, n);
  detail::for_each_irregular<64>(space, label, n,
                                 detail::linpack::RowNorms<Entry>{entry, x.data(), n, rows.data()});
  const Norms norms =
      sum(space, label, n, detail::Elements<Norms>{rows.data()}, Reducer<detail::MaxRule>{});
  if (norms[0] == 0 || std::isinf(norms[0])) return norms[0];
  return norms[0] / (0x1p-53 * (norms[1] * norms[2] + norms[3]) * static_cast<double>(n));
}

}  // namespace ergodyn
