// The numbers of a View of any rank and layout, as a pointer with extents and strides. Archive and
// symplectic_steps use it, so that their kernels do not depend on the type of the View.
#pragma once

#include <ergodyn/core/array.hpp>

namespace ergodyn::detail {

/// Splits a type into numbers: an Array has N of them, and anything else is one.
template <class T>
struct NumbersIn {
  using Number = T;
  static constexpr int count = 1;
  static constexpr bool is_array = false;
};
template <class T, int N>
struct NumbersIn<Array<T, N>> {
  using Number = T;
  static constexpr int count = N;
  static constexpr bool is_array = true;
};

/// Indexes a strided array in row-major order, in which the last axis varies fastest. Index 0
/// refers to number `first`. It owns nothing.
template <class T, int Rank>
struct RowMajor {
  using Number = T;
  static constexpr int rank = Rank;

  T* data;
  Array<Index, Rank> extents;
  Array<Index, Rank> strides;
  Index first = 0;

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](Index i) const {
    Index rest = first + i;
    Index offset = 0;
    for (int axis = Rank - 1; axis > 0; --axis) {
      offset += rest % extents[axis] * strides[axis];
      rest /= extents[axis];
    }
    return data[offset + rest * strides[0]];
  }

  Index size() const {
    Index count = 1;
    for (const Index extent : extents.values) count *= extent;
    return count;
  }

  /// Whether the numbers lie in memory in this order, with no gaps.
  bool contiguous() const {
    Index stride = 1;
    for (int axis = Rank - 1; axis >= 0; stride *= extents[axis--]) {
      if (extents[axis] > 1 && strides[axis] != stride) return false;
    }
    return true;
  }
};

/// Returns the numbers of a View. Elements that are Arrays add a last axis, and a single number has
/// one axis of extent 1.
template <class View>
auto numbers_of(const View& view) {
  using Element = NumbersIn<typename View::value_type>;
  using Number = typename Element::Number;
  constexpr int view_rank = int{View::rank};
  constexpr int rank = view_rank + (Element::is_array || view_rank == 0 ? 1 : 0);
  RowMajor<Number, rank> numbers{reinterpret_cast<Number*>(view.data()), {}, {}};
  numbers.extents[rank - 1] = Element::count;
  numbers.strides[rank - 1] = 1;
  if constexpr (view_rank > 0) {
    for (int axis = 0; axis < view_rank; ++axis) {
      numbers.extents[axis] = static_cast<Index>(view.extent(to_size(axis)));
      numbers.strides[axis] = static_cast<Index>(view.stride(axis)) * Element::count;
    }
  }
  return numbers;
}

}  // namespace ergodyn::detail
