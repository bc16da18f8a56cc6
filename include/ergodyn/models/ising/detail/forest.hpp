#pragma once

#include <ergodyn/core/math.hpp>

namespace ergodyn::detail::ising {

/// Trees over the numbers from 0, in which every parent is below its child. Threads may share it.
struct Forest {
  volatile std::uint32_t* parent;

  KOKKOS_FUNCTION std::uint32_t root(std::uint32_t node) const {
    for (std::uint32_t above = parent[node]; above != node;) {
      const std::uint32_t next = parent[above];
      if (next != above) parent[node] = next;  // any ancestor will do, so a race here does no harm
      node = above;
      above = next;
    }
    return node;
  }

  KOKKOS_FUNCTION void join(std::uint32_t a, std::uint32_t b) const {
    for (a = root(a), b = root(b); a != b; a = root(a), b = root(b)) {
      const std::uint32_t high = math::max(a, b);
      auto* const link = const_cast<std::uint32_t*>(parent + high);
      if (Kokkos::atomic_compare_exchange(link, high, math::min(a, b)) == high) return;
    }
  }
};

}  // namespace ergodyn::detail::ising
