// A sum over a team of blocks, given back to every thread, inside a running kernel.
//
// A grid barrier would cost one trip to the L2 cache to arrive and another to read the sums. Here
// each block posts its sum in 8-byte words that also carry the round's number, and the others poll
// the words themselves: one trip, and no fence. A team of several blocks needs a cooperative
// launch.
#pragma once

#include <ergodyn/primitives/cuda/tree.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::cuda {

/// Device memory that teams keep between launches. It starts as zeros.
struct Mailboxes {
  ulonglong2* letters;  ///< [team][round % 2][piece of a sum][place]
  unsigned* rounds;     ///< [block]: the last round so far
  int team_size;        ///< in blocks; at most the threads of a block
};

/// Sums Pairs pairs of S. After the first level, even lanes carry the first of each pair and odd
/// lanes the second, which halves the exchanges, the additions and the letters to poll.
template <class S, int Pairs>
class TeamSum {
  using Half = Array<S, Pairs>;
  static constexpr int pieces = (sizeof(Half) + 7) / 8;
  // A poll that leaves before the letters can be there fails, and costs a whole second trip.
  static constexpr unsigned cycles_before_polling = 300;

 public:
  struct Shared {
    WarpSums<Half> sums[2][2];  // [level][lane % 2]; two levels, so that one barrier each is enough
  };

  /// The letters of one team.
  KOKKOS_FUNCTION static constexpr int letters(int threads) { return 2 * pieces * 2 * threads; }

  __device__ __forceinline__ TeamSum(Shared& shared, const Mailboxes& mail)
      : shared_(shared), mail_(mail), round_(mail.team_size > 1 ? mail.rounds[blockIdx.x] : 0) {
    // Warps that a small block lacks count as zero.
    if (warp() == 0) shared.sums[lane() % 2][lane() / 2 % 2][lane() / 4] = Half{};
    __syncthreads();

    // Thread t polls for member t/2, or in a large team for the two members t − t%2 and the next.
    const auto threads = static_cast<int>(blockDim.x);
    const auto thread = static_cast<int>(threadIdx.x);
    const bool large = 2 * mail.team_size > threads;
    awaited_ = large ? math::min(2, mail.team_size - (thread - thread % 2))
                     : int{thread / 2 < mail.team_size};
    warp_polls_ = warp() * (large ? warp_size : warp_size / 2) < mail.team_size;
    box_ = team() * letters(threads);
    place_ = (large ? member() % 2 * threads + member() / 2 * 2 : 2 * member()) + thread;
  }

  __device__ __forceinline__ ~TeamSum() {
    if (mail_.team_size > 1 && threadIdx.x == 0) mail_.rounds[blockIdx.x] = round_;
  }

  __device__ __forceinline__ int team() const {
    return static_cast<int>(blockIdx.x) / mail_.team_size;
  }
  __device__ __forceinline__ int teams() const {
    return static_cast<int>(gridDim.x) / mail_.team_size;
  }
  __device__ __forceinline__ int member() const {
    return static_cast<int>(blockIdx.x) % mail_.team_size;
  }

  /// The tree over the team's threads, in their order.
  __device__ __forceinline__ Array<S, 2 * Pairs> operator()(const Array<S, 2 * Pairs>& mine) {
    const bool odd = lane() % 2 != 0;
    Half half;
    ERGODYN_UNROLL
    for (int k = 0; k < Pairs; ++k) {
      half[k] = choose(odd, mine[2 * k + 1], mine[2 * k]) +
                from_partner(choose(odd, mine[2 * k], mine[2 * k + 1]), 1);
    }
    half = sum_warps(sum_lanes<2>(half));
    if (mail_.team_size > 1) half = sum_warps(exchange(half));

    const Half other = from_partner(half, 1);
    Array<S, 2 * Pairs> total;
    ERGODYN_UNROLL
    for (int k = 0; k < Pairs; ++k) {
      total[2 * k] = choose(odd, other[k], half[k]);
      total[2 * k + 1] = choose(odd, half[k], other[k]);
    }
    return total;
  }

 private:
  __device__ __forceinline__ Half sum_warps(const Half& of_warp) {
    WarpSums<Half>& warps = shared_.sums[level_ ^= 1][lane() % 2];
    if (lane() < 2) warps[warp()] = of_warp;
    __syncthreads();
    return warps.total();
  }

  /// Posts the block's sum, and returns this warp's share of the team's. Two boxes are enough: no
  /// block posts round n + 2 before all have read round n.
  __device__ __forceinline__ Half exchange(const Half& of_block) {
    const auto row = static_cast<int>(2 * blockDim.x);
    ulonglong2* const box = mail_.letters + (box_ + static_cast<int>(++round_ % 2) * pieces * row);
    if (threadIdx.x < 2) post(box + place_, row, of_block);
    if (!warp_polls_) return {};
    for (const auto start = static_cast<unsigned>(clock());
         static_cast<unsigned>(clock()) - start < cycles_before_polling;) {
    }

    Half first{};
    Half second{};
    for (bool waiting = true; waiting;) {
      bool arrived = true;
      if (awaited_ > 0) arrived &= read(box + threadIdx.x, row, first);
      if (awaited_ > 1) arrived &= read(box + threadIdx.x + blockDim.x, row, second);
      waiting = __any_sync(0xffffffff, !arrived) != 0;
    }
    return sum_lanes<2>(first + second);
  }

  __device__ __forceinline__ void post(ulonglong2* to, int row, const Half& sum) const {
    Array<unsigned, 2 * pieces> words{};
    memcpy(&words, &sum, sizeof(sum));
    const auto stamp = static_cast<unsigned long long>(round_) << 32U;
    ERGODYN_UNROLL
    for (int i = 0; i < pieces; ++i) {
      asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(to + i * row),
                   "l"(stamp | words[2 * i]), "l"(stamp | words[2 * i + 1]));
    }
  }

  /// Whether what it has read is all of this round.
  __device__ __forceinline__ bool read(const ulonglong2* from, int row, Half& sum) const {
    Array<unsigned, 2 * pieces> words;
    unsigned stale = 0;
    ERGODYN_UNROLL
    for (int i = 0; i < pieces; ++i) {
      ulonglong2 letter;
      asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(letter.x), "=l"(letter.y)
                   : "l"(from + i * row));
      stale |= (static_cast<unsigned>(letter.x >> 32U) ^ round_) |
               (static_cast<unsigned>(letter.y >> 32U) ^ round_);
      words[2 * i] = static_cast<unsigned>(letter.x);
      words[2 * i + 1] = static_cast<unsigned>(letter.y);
    }
    memcpy(&sum, &words, sizeof(sum));
    return stale == 0;
  }

  Shared& shared_;
  Mailboxes mail_;
  unsigned round_;
  int level_ = 0;
  int box_;
  int place_;
  int awaited_;
  bool warp_polls_;
};

}  // namespace ergodyn::detail::cuda

#endif
