// Positions: what a force functor of symplectic_steps reads.
#pragma once

#include <ergodyn/primitives/detail/view_numbers.hpp>

namespace ergodyn {

/// The positions of one replica's items at the current stage of `symplectic_steps`. They may be in
/// a GPU's shared memory or in scratch memory, so a force must read them here and not in the View.
/// @tparam Coordinate float, double, or an Array of either
template <class Coordinate>
class Positions {
  using Parts = detail::NumbersIn<Coordinate>;
  using Real = typename Parts::Number;

 public:
  /// Refers to `count` items, of which component c of item i is `data[i + c * pitch]`.
  KOKKOS_FORCEINLINE_FUNCTION Positions(const Real* data, Index count, Index pitch)
      : data_(data), count_(count), pitch_(pitch) {}

  /// Returns the number of items in the replica.
  KOKKOS_FORCEINLINE_FUNCTION Index size() const { return count_; }

  /// Returns the position of item i, for 0 <= i < size(). The index is not checked.
  KOKKOS_FORCEINLINE_FUNCTION Coordinate operator()(Index i) const {
    if constexpr (Parts::is_array) {
      Coordinate position;
      ERGODYN_UNROLL_INNER
      for (int c = 0; c < Parts::count; ++c) position[c] = data_[i + c * pitch_];
      return position;
    } else {
      return data_[i];
    }
  }

 private:
  const Real* data_;
  Index count_;
  Index pitch_;
};

}  // namespace ergodyn
