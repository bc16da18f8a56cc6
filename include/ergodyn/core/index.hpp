// The index type, and the arithmetic of dividing a range.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ergodyn {

/// Every count and global index.
using Index = std::int64_t;

/// The indices `begin` to `begin + count - 1`.
struct Range {
  Index begin = 0;
  Index count = 0;

  constexpr Index end() const { return begin + count; }
};

constexpr std::size_t to_size(Index count) { return static_cast<std::size_t>(count); }

namespace detail {

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// Part number `part` of `total` indices cut into `parts` runs, which differ by at most one.
constexpr Range share(Index total, Index parts, Index part) {
  const Index each = total / parts;
  const Index extra = total % parts;
  return {part * each + (part < extra ? part : extra), each + (part < extra ? 1 : 0)};
}

}  // namespace detail
}  // namespace ergodyn
