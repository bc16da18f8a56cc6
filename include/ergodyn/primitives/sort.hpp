// sort_by_key: a least-significant-digit radix sort of key-value pairs. It is stable, so every
// backend gives the same result. The portable form below takes 8 bits per pass; Cuda uses CUB.
#pragma once

#include <ergodyn/primitives/cuda/sort.hpp>
#include <ergodyn/primitives/scan.hpp>

namespace ergodyn {
namespace detail {

inline constexpr int radix_bits = 8;
inline constexpr int radix = 1 << radix_bits;

/// Maps a key to an unsigned integer that sorts in the same order. As in CUB, −0 and +0 are equal.
template <class Key>
KOKKOS_FORCEINLINE_FUNCTION math::Bits<Key> ordered_bits(Key key) {
  using Bits = math::Bits<Key>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(Key) - 1);
  const auto bits = math::bit_cast<Bits>(key);
  if constexpr (std::floating_point<Key>) {
    return bits > sign ? ~bits : bits | sign;
  } else {
    return std::is_signed_v<Key> ? bits ^ sign : bits;
  }
}

/// Kernel over contiguous chunks of the pairs, which is launched twice for each digit: first to
/// count the digit's values, and then to scatter the pairs.
template <class Key, class Value>
struct RadixPass {
  Key* keys;
  Value* values;
  Key* sorted_keys;
  Value* sorted_values;
  Index* offsets;  ///< [digit][chunk]: counts, and after the scan the first output positions
  Index count;
  Index chunks;
  int shift = 0;         ///< position of the digit's lowest bit
  bool scatter = false;  ///< false in the counting pass

  KOKKOS_FUNCTION void operator()(Index chunk) const {
    const Index chunk_size = (count + chunks - 1) / chunks;
    const Index end = math::min(count, (chunk + 1) * chunk_size);
    Index next[radix];
    for (int d = 0; d < radix; ++d) next[d] = scatter ? offsets[d * chunks + chunk] : 0;
    for (Index i = chunk * chunk_size; i < end; ++i) {
      const Index position = next[(ordered_bits(keys[i]) >> shift) % radix]++;
      if (scatter) {
        sorted_keys[position] = keys[i];
        sorted_values[position] = values[i];
      }
    }
    for (int d = 0; d < radix; ++d) offsets[d * chunks + chunk] = next[d];
  }
};

/// The portable form, with one chunk per thread. cuda/sort.hpp overloads it.
template <class Space, class Key, class Value>
void sort_pairs(const Space& space, std::string_view label, Key* keys, Value* values, Index count,
                Workspace<Space>& workspace) {
  constexpr Index min_items_per_chunk = 4096;
  const auto chunks = math::min<Index>(space.concurrency(), ceil_div(count, min_items_per_chunk));
  const Index counters = radix * chunks;
  const auto [other_keys, other_values, offsets, scratch] =
      workspace.template arrays<Key, Value, Index, Index>(space, count, count, counters,
                                                          scan_scratch<Space, Index>(counters));
  RadixPass<Key, Value> pass{keys, values, other_keys, other_values, offsets, count, chunks};
  // The number of passes is even, so the last one ends in the caller's arrays.
  for (; pass.shift < 8 * static_cast<int>(sizeof(Key)); pass.shift += radix_bits) {
    pass.scatter = false;
    for_each_task(space, label, chunks, pass);
    scan_by_tiles(space, label, counters, Elements<Index>{offsets}, offsets, false, scratch);
    pass.scatter = true;
    for_each_task(space, label, chunks, pass);
    std::swap(pass.keys, pass.sorted_keys);
    std::swap(pass.values, pass.sorted_values);
  }
}

}  // namespace detail

/// Sorts `keys` in place in increasing order, and permutes `values` in the same way. Equal keys
/// keep their order. It does not wait for the instance.
///
/// Keys are numbers of 4 or 8 bytes. Throws an InputError unless the two Views are contiguous and
/// of equal length.
template <ExecutionSpace Space, class Keys, class Values>
void sort_by_key(const Space& space, std::string_view label, const Keys& keys, const Values& values,
                 Workspace<Space>& workspace) {
  using Key = typename Keys::value_type;
  static_assert(std::is_arithmetic_v<Key> && (sizeof(Key) == 4 || sizeof(Key) == 8),
                "ergodyn: sort_by_key takes keys that are numbers of 4 or 8 bytes");
  const Index count = detail::length(keys);
  require(count == detail::length(values), label, ": there are ", count, " keys and ",
          detail::length(values), " values");
  if (count < 2) return;
  detail::sort_pairs(space, label, detail::contiguous(label, keys),
                     detail::contiguous(label, values), count, workspace);
}

}  // namespace ergodyn
