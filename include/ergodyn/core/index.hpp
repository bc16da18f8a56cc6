// The library's index type, and helpers that divide a range of indices among threads or ranks.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ergodyn {

/// The signed 64-bit type of every count and global index.
using Index = std::int64_t;

/// The consecutive indices from `begin` to `begin + count − 1`.
struct Range {
  Index begin = 0;  ///< the first index
  Index count = 0;  ///< the number of indices

  /// Returns the index just past the last one.
  constexpr Index end() const { return begin + count; }
};

/// Converts a count or index, which must not be negative, for use with a standard container.
constexpr std::size_t to_size(Index count) { return static_cast<std::size_t>(count); }

namespace detail {

/// Returns a / b rounded up, for a >= 0 and b > 0.
constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// Splits `total` indices into `parts` consecutive ranges, and returns range number `part`. Their
/// lengths differ by at most one, and the longer ones come first.
constexpr Range share(Index total, Index parts, Index part) {
  const Index each = total / parts;
  const Index extra = total % parts;
  return {part * each + (part < extra ? part : extra), each + (part < extra ? 1 : 0)};
}

}  // namespace detail
}  // namespace ergodyn
