// Pairwise summation within one thread, in the order that makes ergodyn's sums reproducible.
//
// Terms 2i and 2i + 1 are added, then those sums in the same way, until one is left. Any aligned
// run of 2^k terms is a subtree, so tiles, warps and blocks of any power-of-two size can share the
// work and still give the same bits. S is an accumulator type (a PartialSum), and a "leaf" is one
// term as an S.
#pragma once

#include <ergodyn/core/array.hpp>

namespace ergodyn::detail {

/// A leaf function that asks for a GPU thread for each leaf.
template <class Leaf>
concept CostlyLeaf = Leaf::is_costly;

/// Sums leaf(First) to leaf(First + Count − 1) pairwise, fully unrolled. Count is a power of two.
template <int Count, int First = 0, class Leaf>
KOKKOS_FORCEINLINE_FUNCTION auto sum_unrolled(const Leaf& leaf) {
  if constexpr (Count == 1) {
    return leaf(First);
  } else {
    const auto left = sum_unrolled<Count / 2, First>(leaf);
    return left + sum_unrolled<Count / 2, First + Count / 2>(leaf);
  }
}

/// A GPU thread sums up to this many leaves in its registers.
inline constexpr int max_unrolled_leaves = 8;

/// Sums `count` stored accumulators pairwise, and overwrites them. `spare` has room for half as
/// many, rounded up. One compiled copy serves every sum of this type in a program.
template <class S>
ERGODYN_NOINLINE KOKKOS_FUNCTION S sum_stored(int count, S* sums, S* spare) {
  for (; count > 1; count = (count + 1) / 2) {
    S* const level = sums;
    ERGODYN_INDEPENDENT_LOOP
    for (int i = 0; i < count / 2; ++i) spare[i] = level[2 * i] + level[2 * i + 1];
    if (count % 2 != 0) spare[count / 2] = level[count - 1];
    sums = spare;
    spare = level;
  }
  return sums[0];
}

/// Sums 1 <= count <= MaxCount leaves pairwise, one level of the tree at a time, so that each level
/// vectorises. MaxCount is a power of two.
template <int MaxCount, class Leaf>
KOKKOS_FORCEINLINE_FUNCTION auto sum_levels(int count, const Leaf& leaf) {
  if constexpr (MaxCount == 1) {
    return leaf(0);
  } else {
    decltype(leaf(0)) pairs[static_cast<std::size_t>(MaxCount / 2)];
    pairs[0] = {};
    for (int i = 0; i < count / 2; ++i) pairs[i] = leaf(2 * i) + leaf(2 * i + 1);
    if (count % 2 != 0) pairs[count / 2] = leaf(count - 1);
    if constexpr (MaxCount > max_unrolled_leaves) {
      decltype(leaf(0)) spare[static_cast<std::size_t>(MaxCount / 4)];
      return sum_stored((count + 1) / 2, pairs, spare);
    } else {
      return sum_levels<MaxCount / 2>((count + 1) / 2, [&](int i) { return pairs[i]; });
    }
  }
}

/// Sums 1 <= count <= MaxCount plain numbers into an S. It uses `S::of_terms` if there is one, and
/// pairwise summation otherwise.
template <class S, int MaxCount, class Term>
KOKKOS_FORCEINLINE_FUNCTION S sum_terms(int count, const Term& term) {
  if constexpr (requires { S::of_terms(count, term); }) {
    return S::of_terms(count, term);
  } else {
    return sum_levels<MaxCount>(count, [&](int i) { return S::of(term(i)); });
  }
}

/// Sums leaves pairwise as they arrive one by one, in memory that is logarithmic in their number.
template <class S>
class StreamingTreeSum {
 public:
  KOKKOS_FORCEINLINE_FUNCTION void add(S sum) {
    for (Index full = leaves_++; full % 2 != 0; full /= 2) sum = subtrees_[--depth_] + sum;
    subtrees_[depth_++] = sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION S total() const {
    S sum{};
    for (int i = depth_; i-- > 0;) sum = subtrees_[i] + sum;
    return sum;
  }

 private:
  static constexpr int max_depth = 40;  // enough for 2^40 − 1 leaves

  // The sums of the complete subtrees, largest first: one for each set bit of `leaves_`.
  S subtrees_[max_depth];
  int depth_ = 0;
  Index leaves_ = 0;
};

/// The output of a kernel that sums tiles: it takes the sum of each tile of each segment.
template <class S>
struct TileSink {
  S* sums;      ///< [segment][tile], or [segment] if `atomic`
  Index tiles;  ///< per segment
  bool atomic;  ///< whether a segment's tiles are added atomically into one sum

  KOKKOS_FORCEINLINE_FUNCTION void put(Index segment, Index tile, const S& sum) const {
    if (atomic) {
      add(sums[segment], sum);
    } else {
      sums[segment * tiles + tile] = sum;
    }
  }

 private:
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void add(T& to, const T& sum) {
    if constexpr (requires { to.add_atomically(sum); }) to.add_atomically(sum);
  }
  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION static void add(Array<T, N>& to, const Array<T, N>& sum) {
    for (int i = 0; i < N; ++i) add(to[i], sum[i]);
  }
};

}  // namespace ergodyn::detail
