// What the BLAS of every backend take.
#pragma once

#include <ergodyn/core/kokkos.hpp>

namespace ergodyn {

/// By columns, as BLAS has them.
template <ExecutionSpace Space>
using Matrix = Kokkos::View<double**, Kokkos::LayoutLeft, typename Space::memory_space>;

namespace detail {

/// Part of such a matrix.
struct Block {
  double* data;
  Index rows;
  Index columns;
  Index pitch;

  template <class View>
  static Block of(const View& view) {
    const auto rows = static_cast<Index>(view.extent(0));
    const auto columns = static_cast<Index>(view.extent(1));
    return {view.data(), rows, columns, columns > 1 ? static_cast<Index>(view.stride(1)) : rows};
  }

  KOKKOS_FORCEINLINE_FUNCTION double& operator()(Index row, Index column) const {
    return data[row + column * pitch];
  }
  Block rows_in(Range range) const { return {data + range.begin, range.count, columns, pitch}; }
  Block columns_in(Range range) const {
    return {data + range.begin * pitch, rows, range.count, pitch};
  }
  bool empty() const { return rows == 0 || columns == 0; }
};

enum class Triangle { unit_lower, upper };

/// A queue of BLAS and LAPACK calls. One that is `urgent` runs beside the instance's own, and
/// before it.
template <class Space>
class Blas;

}  // namespace detail
}  // namespace ergodyn
