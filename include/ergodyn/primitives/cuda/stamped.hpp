// Messages between the running blocks of a kernel, which need no fence. Each 8-byte word holds 4
// bytes of data and the number of a round, so a reader that sees the round has the data too.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::cuda {

/// Writes 8 bytes to a slot in global memory, stamped with the round.
__device__ __forceinline__ void post_stamped(ulonglong2* slot, unsigned round, unsigned low,
                                             unsigned high) {
  const auto stamp = static_cast<unsigned long long>(round) << 32U;
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(slot), "l"(stamp | low),
               "l"(stamp | high));
}

/// Reads a slot, and returns 0 if its bytes are those of the round.
__device__ __forceinline__ unsigned read_stamped(const ulonglong2* slot, unsigned round,
                                                 unsigned& low, unsigned& high) {
  ulonglong2 words;
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(words.x), "=l"(words.y)
               : "l"(slot));
  low = static_cast<unsigned>(words.x);
  high = static_cast<unsigned>(words.y);
  return (static_cast<unsigned>(words.x >> 32U) ^ round) |
         (static_cast<unsigned>(words.y >> 32U) ^ round);
}

}  // namespace ergodyn::detail::cuda

#endif
