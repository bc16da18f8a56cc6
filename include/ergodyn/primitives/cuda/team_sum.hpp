// An all-reduce inside a running CUDA kernel: a team of thread blocks sums one value per thread,
// and every thread gets the total. The mean-field engine uses it to take many time steps in one
// launch. The order of the additions is that of ../detail/summation_tree.hpp.
//
// A grid barrier would cost one trip to the L2 cache to arrive, and another to read the sums. Here
// each block writes its sum to a mailbox in global memory, as 8-byte words that each hold 4 bytes
// of the sum and the number of the round (one round per all-reduce). The other blocks poll these
// words until the round matches, which takes one trip and no fence. All blocks must be resident at
// once, so a team of several blocks needs a cooperative launch.
#pragma once

#include <ergodyn/primitives/cuda/stamped.hpp>
#include <ergodyn/primitives/cuda/summation_tree.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::cuda {

/// The global memory through which the blocks of each team exchange sums. It must start as zeros,
/// and is kept between launches.
struct Mailboxes {
  ulonglong2* slots;  ///< [team][round % 2][8-byte piece of a sum][sender's slot]
  unsigned* rounds;   ///< [block]: the last round that the block has completed
  int team_size;      ///< in blocks; at most the number of threads in a block
};

/// Sums 2 · Pairs accumulators of type S over a team. Consecutive blocks form a team, and every
/// thread of it must construct a TeamSum and make the same calls.
///
/// After the first level of the tree, even lanes carry the first accumulator of each pair and odd
/// lanes the second. This halves the shuffles, the additions and the slots to poll.
template <class S, int Pairs>
class TeamSum {
  // The accumulators that one lane carries.
  using Half = Array<S, Pairs>;
  static constexpr int slots_per_sum = (sizeof(Half) + 7) / 8;
  // A poll that starts before the sums can have arrived fails, and costs a whole second trip.
  static constexpr unsigned cycles_before_polling = 300;

 public:
  /// The shared memory that the kernel must declare for each block.
  struct Shared {
    WarpSums<Half> sums[2][2];  // [buffer][lane % 2]; two buffers save a barrier per sum
  };

  /// Returns the number of elements of Mailboxes::slots per team, for blocks of `threads` threads.
  KOKKOS_FUNCTION static constexpr int slots_per_team(int threads) {
    return 2 * slots_per_sum * 2 * threads;
  }

  __device__ __forceinline__ TeamSum(Shared& shared, const Mailboxes& mail)
      : shared_(shared), mail_(mail), round_(mail.team_size > 1 ? mail.rounds[blockIdx.x] : 0) {
    // Warps that a small block lacks count as zero.
    if (warp() == 0) shared.sums[lane() % 2][lane() / 2 % 2][lane() / 4] = Half{};
    __syncthreads();

    // Thread t polls for member t/2, or in a large team for the two members t − t%2 and the next.
    const auto threads = static_cast<int>(blockDim.x);
    const auto thread = static_cast<int>(threadIdx.x);
    const bool large = 2 * mail.team_size > threads;
    sums_to_poll_ = large ? math::min(2, mail.team_size - (thread - thread % 2))
                          : int{thread / 2 < mail.team_size};
    warp_polls_ = warp() * (large ? warp_size : warp_size / 2) < mail.team_size;
    team_offset_ = team() * slots_per_team(threads);
    own_slot_ = (large ? member() % 2 * threads + member() / 2 * 2 : 2 * member()) + thread;
  }

  __device__ __forceinline__ ~TeamSum() {
    if (mail_.team_size > 1 && threadIdx.x == 0) mail_.rounds[blockIdx.x] = round_;
  }

  /// Returns the number of this block's team.
  __device__ __forceinline__ int team() const {
    return static_cast<int>(blockIdx.x) / mail_.team_size;
  }
  /// Returns the number of teams in the launch.
  __device__ __forceinline__ int teams() const {
    return static_cast<int>(gridDim.x) / mail_.team_size;
  }
  /// Returns this block's number within its team.
  __device__ __forceinline__ int member() const {
    return static_cast<int>(blockIdx.x) % mail_.team_size;
  }

  /// Returns the sum of `mine` over the team's threads, added pairwise in thread order.
  __device__ __forceinline__ Array<S, 2 * Pairs> operator()(const Array<S, 2 * Pairs>& mine) {
    const bool odd = lane() % 2 != 0;
    Half half;
    ERGODYN_UNROLL
    for (int k = 0; k < Pairs; ++k) {
      half[k] = select_words(odd, mine[2 * k + 1], mine[2 * k]) +
                shuffle_xor(select_words(odd, mine[2 * k], mine[2 * k + 1]), 1);
    }
    half = sum_warps(sum_across_lanes<2>(half));
    if (mail_.team_size > 1) half = sum_warps(exchange(half));

    const Half other = shuffle_xor(half, 1);
    Array<S, 2 * Pairs> total;
    ERGODYN_UNROLL
    for (int k = 0; k < Pairs; ++k) {
      total[2 * k] = select_words(odd, other[k], half[k]);
      total[2 * k + 1] = select_words(odd, half[k], other[k]);
    }
    return total;
  }

 private:
  /// Sums one value per warp over the block, through shared memory.
  __device__ __forceinline__ Half sum_warps(const Half& of_warp) {
    WarpSums<Half>& warps = shared_.sums[shared_buffer_ ^= 1][lane() % 2];
    if (lane() < 2) warps[warp()] = of_warp;
    __syncthreads();
    return warps.total();
  }

  /// Posts this block's sum, waits for the blocks that this warp polls, and returns their sum. Two
  /// mailboxes used in turn are enough: no block posts round n + 2 before all have read round n.
  __device__ __forceinline__ Half exchange(const Half& of_block) {
    const auto row = static_cast<int>(2 * blockDim.x);
    ulonglong2* const mailbox =
        mail_.slots + (team_offset_ + static_cast<int>(++round_ % 2) * slots_per_sum * row);
    if (threadIdx.x < 2) post(mailbox + own_slot_, row, of_block);
    if (!warp_polls_) return {};
    for (const auto start = static_cast<unsigned>(clock());
         static_cast<unsigned>(clock()) - start < cycles_before_polling;) {
    }

    Half first{};
    Half second{};
    for (bool waiting = true; waiting;) {
      bool arrived = true;
      if (sums_to_poll_ > 0) arrived &= read(mailbox + threadIdx.x, row, first);
      if (sums_to_poll_ > 1) arrived &= read(mailbox + threadIdx.x + blockDim.x, row, second);
      waiting = __any_sync(0xffffffff, !arrived) != 0;
    }
    return sum_across_lanes<2>(first + second);
  }

  /// Writes `sum`, stamped with the round, to slots that are `row` apart.
  __device__ __forceinline__ void post(ulonglong2* to, int row, const Half& sum) const {
    Array<unsigned, 2 * slots_per_sum> words{};
    memcpy(&words, &sum, sizeof(sum));
    ERGODYN_UNROLL
    for (int i = 0; i < slots_per_sum; ++i)
      post_stamped(to + i * row, round_, words[2 * i], words[2 * i + 1]);
  }

  /// Reads a posted sum, and returns whether all of its words are from the current round.
  __device__ __forceinline__ bool read(const ulonglong2* from, int row, Half& sum) const {
    Array<unsigned, 2 * slots_per_sum> words;
    unsigned stale = 0;
    ERGODYN_UNROLL
    for (int i = 0; i < slots_per_sum; ++i)
      stale |= read_stamped(from + i * row, round_, words[2 * i], words[2 * i + 1]);
    memcpy(&sum, &words, sizeof(sum));
    return stale == 0;
  }

  Shared& shared_;
  Mailboxes mail_;
  unsigned round_;
  int shared_buffer_ = 0;
  int team_offset_;
  int own_slot_;
  int sums_to_poll_;  ///< 0, 1 or 2, by this thread
  bool warp_polls_;
};

}  // namespace ergodyn::detail::cuda

#endif
