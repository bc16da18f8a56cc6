// A sum over a team of blocks, given back to every thread, inside a running kernel.
//
// A grid barrier would cost one trip to the L2 cache to arrive and another to read the sums. Here
// each block posts its sum in 8-byte words that also carry the round's number, and the others poll
// the words themselves: one trip, and no fence. A team of several blocks needs a cooperative launch.
#pragma once

#include <ergodyn/primitives/cuda/tree.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::cuda {

/// Device memory that teams keep between launches. It starts as zeros.
struct Mailboxes {
  unsigned long long* words;  ///< [team][round % 2][member][word]
  unsigned* rounds;           ///< [block]: the last round so far
  int team_size;              ///< in blocks; at most the threads of a block
};

template <class S>
class TeamSum {
 public:
  static constexpr int words = sizeof(S) / 4;
  static_assert(words % 2 == 0, "words are posted in pairs");

  struct Shared {
    WarpSums<S> levels[2];  // used by turns, so that one barrier a sum is enough
  };

  __device__ __forceinline__ TeamSum(Shared& shared, const Mailboxes& mail)
      : shared_(shared), mail_(mail), round_(mail.team_size > 1 ? mail.rounds[blockIdx.x] : 0) {
    // Warps that a small block lacks count as zero.
    if (threadIdx.x < 2 * block_warps) shared.levels[threadIdx.x % 2][threadIdx.x / 2] = S{};
    __syncthreads();
  }

  __device__ __forceinline__ ~TeamSum() {
    if (mail_.team_size > 1 && threadIdx.x == 0) mail_.rounds[blockIdx.x] = round_;
  }

  __device__ __forceinline__ int team() const { return static_cast<int>(blockIdx.x) / mail_.team_size; }
  __device__ __forceinline__ int teams() const { return static_cast<int>(gridDim.x) / mail_.team_size; }
  __device__ __forceinline__ int member() const { return static_cast<int>(blockIdx.x) % mail_.team_size; }

  /// The tree over the team's threads, in their order.
  __device__ __forceinline__ S operator()(const S& mine) {
    WarpSums<S>& warps = gather(sum_lanes(mine));
    if (mail_.team_size == 1) return warps.total();

    // Two boxes are enough: no block posts round n + 2 before all have read round n.
    ++round_;
    auto* const box = mail_.words + (2 * team() + static_cast<int>(round_ % 2)) * mail_.team_size * words;
    if (threadIdx.x == 0) post(box + member() * words, warps.total());
    S theirs{};
    if (warp() * warp_size < mail_.team_size) {
      if (static_cast<int>(threadIdx.x) < mail_.team_size) theirs = await(box + threadIdx.x * words);
      theirs = sum_lanes(theirs);
    }
    return gather(theirs).total();
  }

 private:
  __device__ __forceinline__ WarpSums<S>& gather(const S& warp_sum) {
    WarpSums<S>& warps = shared_.levels[level_ ^= 1];
    if (lane() == 0) warps[warp()] = warp_sum;
    __syncthreads();
    return warps;
  }

  __device__ __forceinline__ void post(unsigned long long* to, const S& sum) const {
    const auto data = math::bit_cast<Words<S>>(sum);
    const auto stamp = static_cast<unsigned long long>(round_) << 32U;
    ERGODYN_UNROLL
    for (int w = 0; w < words; w += 2) {
      asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(to + w), "l"(stamp | data[w]),
                   "l"(stamp | data[w + 1]));
    }
  }

  __device__ __forceinline__ S await(const unsigned long long* from) const {
    Words<S> data;
    for (bool arrived = false; !arrived;) {
      arrived = true;
      ERGODYN_UNROLL
      for (int w = 0; w < words; w += 2) {
        unsigned long long a = 0;
        unsigned long long b = 0;
        asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];" : "=l"(a), "=l"(b) : "l"(from + w));
        arrived &= static_cast<unsigned>(a >> 32U) == round_ && static_cast<unsigned>(b >> 32U) == round_;
        data[w] = static_cast<unsigned>(a);
        data[w + 1] = static_cast<unsigned>(b);
      }
    }
    return math::bit_cast<S>(data);
  }

  Shared& shared_;
  Mailboxes mail_;
  unsigned round_;
  int level_ = 0;
};

}  // namespace ergodyn::detail::cuda

#endif
