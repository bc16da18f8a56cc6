// Lets the host queue kernels without knowing whether they will be sound to run.
#pragma once

#include <ergodyn/core/kokkos.hpp>

#include <limits>

namespace ergodyn::detail::neighbours {

/// On the device. Each kernel has a ticket, and does nothing if an earlier one has closed the gate.
/// The host then learns where that was, mends the cause, and queues the rest again.
struct Signals {
  static constexpr Index open = std::numeric_limits<Index>::max();

  Index closed_by = open;
  // What did not fit, or 0.
  Index sources = 0;
  Index staged = 0;
  int own = 0;
  int neighbours = 0;

  bool overflowed() const { return sources > 0 || staged > 0 || own > 0 || neighbours > 0; }
};

struct Gate {
  Signals* signals;
  Index ticket;

  KOKKOS_FORCEINLINE_FUNCTION bool closed() const { return signals->closed_by < ticket; }
  /// The rest of this kernel still runs. Its threads all store the same value.
  KOKKOS_FORCEINLINE_FUNCTION void close() const { signals->closed_by = ticket; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void close_for(T& shortfall, T needed) const {
    Kokkos::atomic_fetch_max(&shortfall, needed);
    close();
  }
};

}  // namespace ergodyn::detail::neighbours
