// The dense matrix type of ergodyn's linear algebra, in the column-major layout of BLAS and cuBLAS,
// and the view of a part of it that the BLAS wrappers take.
#pragma once

#include <ergodyn/core/kokkos.hpp>

namespace ergodyn {

/// A matrix of doubles in the memory of `Space`, stored by columns and indexed as (row, column).
template <ExecutionSpace Space>
using Matrix = Kokkos::View<double**, Kokkos::LayoutLeft, typename Space::memory_space>;

namespace detail {

/// A non-owning view of a rectangular part of a column-major matrix.
struct MatrixBlock {
  double* data;
  Index rows;
  Index columns;
  Index pitch;  ///< the distance between columns, which BLAS calls the leading dimension

  /// The whole of a Matrix.
  template <class View>
  static MatrixBlock of(const View& view) {
    const auto rows = static_cast<Index>(view.extent(0));
    const auto columns = static_cast<Index>(view.extent(1));
    return {view.data(), rows, columns, columns > 1 ? static_cast<Index>(view.stride(1)) : rows};
  }

  KOKKOS_FORCEINLINE_FUNCTION double& operator()(Index row, Index column) const {
    return data[row + column * pitch];
  }
  MatrixBlock row_range(Range range) const {
    return {data + range.begin, range.count, columns, pitch};
  }
  MatrixBlock column_range(Range range) const {
    return {data + range.begin * pitch, rows, range.count, pitch};
  }
  bool empty() const { return rows == 0 || columns == 0; }
};

/// The part of a matrix that a triangular solve reads. `unit_lower` takes the diagonal to be 1.
enum class Triangle { unit_lower, upper };

/// A queue of BLAS and LAPACK calls. detail/blas.hpp defines it for the host, and cuda/blas.hpp for
/// Cuda.
template <class Space>
class Blas;

}  // namespace detail
}  // namespace ergodyn
