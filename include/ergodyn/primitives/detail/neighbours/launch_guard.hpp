// Lets a kernel cancel the kernels that are queued behind it, so that the host need not wait after
// each one.
//
// The host gives its launches increasing ids. A kernel that finds the neighbour lists out of date,
// or a buffer too small, records its id in device memory, and every kernel with a larger id returns
// at once. When the host next reads the status, it rebuilds the lists or grows the buffer, and
// queues the cancelled work again.
#pragma once

#include <ergodyn/core/kokkos.hpp>

#include <algorithm>
#include <limits>

namespace ergodyn::detail::neighbours {

/// Records, in device memory, which launch cancelled its successors, and which buffers overflowed.
struct QueueStatus {
  static constexpr Index never = std::numeric_limits<Index>::max();

  Index cancelled_after = never;  ///< id of the last launch that ran
  // The sizes that were needed, each 0 unless it exceeded the same field of Capacity.
  Index sources = 0;
  Index slots = 0;
  int owned = 0;
  int neighbours = 0;

  bool overflowed() const { return sources > 0 || slots > 0 || owned > 0 || neighbours > 0; }

  /// Adds what another rank has recorded.
  void merge(const QueueStatus& other) {
    *this = {std::min(cancelled_after, other.cancelled_after), std::max(sources, other.sources),
             std::max(slots, other.slots), std::max(owned, other.owned),
             std::max(neighbours, other.neighbours)};
  }
};

/// A kernel's handle to the status, with the id of its own launch.
struct LaunchGuard {
  QueueStatus* status;
  Index launch_id;

  /// Whether an earlier launch has cancelled this one.
  KOKKOS_FORCEINLINE_FUNCTION bool cancelled() const { return status->cancelled_after < launch_id; }
  /// The present launch still runs to its end. Its threads all store the same value, so they need
  /// no atomic operation.
  KOKKOS_FORCEINLINE_FUNCTION void cancel_later_launches() const {
    status->cancelled_after = launch_id;
  }

  /// Cancels the later launches, and raises `largest_need`, a field of the status, to `needed`.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void report_overflow(T& largest_need, T needed) const {
    Kokkos::atomic_fetch_max(&largest_need, needed);
    cancel_later_launches();
  }
};

}  // namespace ergodyn::detail::neighbours
