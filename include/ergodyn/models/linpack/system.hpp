// A random system of equations, and HPL's test of a solution.
#pragma once

#include <ergodyn/linalg/matrix.hpp>
#include <ergodyn/policies/detail/largest.hpp>
#include <ergodyn/policies/random.hpp>
#include <ergodyn/primitives/reduce.hpp>
#include <ergodyn/primitives/scan.hpp>

namespace ergodyn {
namespace detail::linpack {

/// Uniform on (−½, ½). It is drawn again for the test, so that the matrix needs no copy.
struct RandomEntry {
  RandomKey key;
  KOKKOS_FORCEINLINE_FUNCTION double operator()(Index row, Index column) const {
    return Draws<>(key, row, column).uniform() - 0.5;
  }
};

struct Draw {
  RandomEntry entry;
  Block block;
  Index first_column;

  KOKKOS_FUNCTION void operator()(Index i) const {
    block(i % block.rows, i / block.rows) = entry(i % block.rows, first_column + i / block.rows);
  }
};

template <class Space>
void draw(const Space& space, std::uint64_t seed, const Matrix<Space>& matrix,
          Index first_column = 0) {
  const Block block = Block::of(matrix);
  ergodyn::for_each(space, "ergodyn::linpack::draw", block.rows * block.columns,
                    Draw{{random_key(seed)}, block, first_column});
}

template <class Space>
Matrix<Space> allocate_matrix(const Space& space, Index rows, Index columns) {
  return Matrix<Space>(uninitialised(space, "ergodyn::linpack::matrix"), to_size(rows),
                       to_size(columns));
}

/// A row's terms in the norms of Ax − b, A, x and b. NaN counts as infinite.
template <class Entry>
struct RowNorms {
  Entry entry;
  const double* x;
  Index n;
  Array<double, 4>* norms;

  KOKKOS_FUNCTION void operator()(Index row) const {
    double product = 0;
    double size = 0;
    for (Index column = 0; column < n; ++column) {
      const double a = entry(row, column);
      product = math::fma(a, x[column], product);
      size += math::abs(a);
    }
    const double b = entry(row, n);
    norms[row] = {math::is_finite(product - b) ? math::abs(product - b) : HUGE_VAL, size,
                  math::abs(x[row]), math::abs(b)};
  }
};

}  // namespace detail::linpack

/// HPL passes a solution if this is under it.
inline constexpr double hpl_threshold = 16;

/// ‖Ax − b‖ / (ε (‖A‖‖x‖ + ‖b‖) n), in infinity norms, with ε = 2⁻⁵³. `entry(row, column)` gives A
/// in a kernel, and b as column n.
template <ExecutionSpace Space, class Entry>
double hpl_residual(const Space& space, const Entry& entry, const Matrix<Space>& x) {
  using Norms = Array<double, 4>;
  const char* const label = "ergodyn::linpack::residual";
  const auto n = static_cast<Index>(x.extent(0));
  const auto rows = detail::allocate<Norms>(space, label, n);
  detail::for_each_irregular<64>(space, label, n,
                                 detail::linpack::RowNorms<Entry>{entry, x.data(), n, rows.data()});
  const Norms norms =
      sum(space, label, n, detail::Elements<Norms>{rows.data()}, Reducer<detail::Largest>{});
  if (norms[0] == 0 || std::isinf(norms[0])) return norms[0];
  return norms[0] / (0x1p-53 * (norms[1] * norms[2] + norms[3]) * static_cast<double>(n));
}

}  // namespace ergodyn
