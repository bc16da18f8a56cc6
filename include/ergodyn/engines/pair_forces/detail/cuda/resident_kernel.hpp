// The Cuda form of the resident kernel of ../resident/steps.hpp. A block takes a whole
// multiprocessor, and the blocks of a team join their sums over the pairs through global memory.
#pragma once

#include <ergodyn/engines/pair_forces/detail/resident/steps.hpp>
#include <ergodyn/primitives/cuda/stamped.hpp>
#include <ergodyn/primitives/cuda/summation_tree.hpp>

#include <bit>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::pair_forces::resident {

inline constexpr int block_threads = 512;
inline constexpr int block_warps = block_threads / cuda::warp_size;
/// The most totals that BlockTeam::sum adds up at once.
inline constexpr int max_block_sums = 8;
/// The static shared memory of the kernel, with a margin.
inline constexpr int static_shared_bytes = 2 * block_warps * max_block_sums * sizeof(double);

template <int Count>
inline constexpr int next_power_of_two = static_cast<int>(std::bit_ceil(unsigned{Count}));

/// Sums each of `Count` numbers over 2 × `Distance` adjacent lanes, and calls store(k, sum) in one
/// lane for each. At each level partner lanes swap half of their numbers, which saves shuffles.
template <int Distance, int Count, class T, class Store>
__device__ __forceinline__ void sum_across(const Array<T, Count>& mine, const Store& store,
                                           int first = 0, bool stores = true) {
  if constexpr (Distance == 0) {
    ERGODYN_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (stores) store(first + k, mine[k]);
    }
  } else {
    const bool upper = (threadIdx.x & Distance) != 0;
    if constexpr (Count == 1) {
      const Array<T, 1> sum{mine[0] + cuda::shuffle_xor(mine[0], Distance)};
      sum_across<Distance / 2>(sum, store, first, stores && !upper);
    } else {
      constexpr int half = Count / 2;
      Array<T, half> kept;
      ERGODYN_UNROLL
      for (int k = 0; k < half; ++k)
        kept[k] = cuda::select_words(upper, mine[half + k], mine[k]) +
                  cuda::shuffle_xor(cuda::select_words(upper, mine[k], mine[half + k]), Distance);
      sum_across<Distance / 2>(kept, store, first + (upper ? half : 0), stores);
    }
  }
}

/// The Team of the threads of some blocks; SerialTeam documents its functions.
struct BlockTeam {
  static constexpr unsigned all_lanes = 0xffffffffU;

  __device__ __forceinline__ static int thread() { return static_cast<int>(threadIdx.x); }

  __device__ __forceinline__ BlockContext& context() const {
    extern __shared__ double2 resident_memory[];
    return *reinterpret_cast<BlockContext*>(resident_memory);
  }

  __device__ __forceinline__ void synchronise() const { __syncthreads(); }

  /// An exchange of one number for each block.
  __device__ __forceinline__ void synchronise_blocks() const {
    const int size = context().launch.team_size;
    if (size == 1) return;
    once([&] { post(++context().round, context().member, 0); });
    collect<1>(context().round, size, context().table(part::sums).data);
    __syncthreads();
  }

  template <class Body>
  __device__ __forceinline__ void for_each_nowait(int count, const Body& body) const {
    ERGODYN_NO_UNROLL
    for (int i = thread(); i < count; i += block_threads) body(i);
  }

  template <class Body>
  __device__ __forceinline__ void for_each(int count, const Body& body) const {
    for_each_nowait(count, body);
    __syncthreads();
  }

  template <class Body>
  __device__ __forceinline__ void once(const Body& body) const {
    __syncthreads();
    if (thread() == 0) body();
    __syncthreads();
  }

  template <int Count, class Term>
  __device__ __forceinline__ void sum(int count, const Term& term, double* totals) const {
    static_assert(Count <= max_block_sums);
    Array<double, next_power_of_two<Count>> sums{};
    for_each_nowait(count, [&](int i) {
      ERGODYN_UNROLL
      for (int k = 0; k < Count; ++k) sums[k] += term(k, i);
    });
    double* const of_warps = warp_sums();
    sum_across<cuda::warp_size / 2>(sums, [&](int k, double sum) {
      of_warps[thread() / cuda::warp_size * max_block_sums + k] = sum;
    });
    __syncthreads();
    if (thread() < Count) {
      Array<double, 4> partial{};  // which shorten the chain of additions
      ERGODYN_UNROLL
      for (int warp = 0; warp < block_warps; ++warp)
        partial[warp % 4] += of_warps[warp * max_block_sums + thread()];
      totals[thread()] = (partial[0] + partial[1]) + (partial[2] + partial[3]);
    }
    __syncthreads();
  }

  /// Each warp builds one list at a time.
  __device__ __forceinline__ void build_lists(const BuildList& list) const {
    static_assert(searchers == cuda::warp_size &&
                  block_warps * sizeof(neighbours::Slot) <= per_atom_columns * sizeof(double));
    constexpr int batch = 4;  // candidates that each thread tests at once
    const auto searcher = static_cast<int>(threadIdx.x % searchers);
    const auto warp = static_cast<int>(threadIdx.x / searchers);
    auto* const queue = context().data<neighbours::Slot>(part::sums) + warp * list.atoms;
    ERGODYN_NO_UNROLL
    for (int atom = first_atom() + warp; atom < end_atom(); atom += block_warps) {
      const FixedPoint own = list.points[atom];
      const BuildList::Candidates found = list.candidates(own, searcher);
      int through = found.count;
      ERGODYN_UNROLL
      for (int distance = 1; distance < searchers; distance *= 2) {
        const int lower = __shfl_up_sync(all_lanes, through, distance);
        if (searcher >= distance) through += lower;
      }
      const int candidates = __shfl_sync(all_lanes, through, searchers - 1);
      found.append_to(queue + (through - found.count), searcher);
      __syncwarp();
      int count = 0;
      ERGODYN_NO_UNROLL
      for (int first = 0; first < candidates; first += batch * searchers) {
        Array<unsigned, batch> entries;
        ERGODYN_UNROLL
        for (int k = 0; k < batch; ++k) {
          const int place = first + k * searchers + searcher;
          entries[k] = list.entry_of(atom, own, place < candidates ? queue[place] : atom);
        }
        if (list.excluded.width > 0) {
          ERGODYN_UNROLL
          for (unsigned& entry : entries.values) entry = list.unless_excluded(atom, own, entry);
        }
        __syncwarp();  // the entries overwrite the candidates
        ERGODYN_UNROLL
        for (const unsigned entry : entries.values) {
          const unsigned kept = __ballot_sync(all_lanes, entry != BuildList::no_entry);
          if (entry != BuildList::no_entry)
            queue[count + __popc(kept & ((1U << searcher) - 1))] =
                static_cast<neighbours::Slot>(entry);
          count += __popc(kept);
        }
      }
      __syncwarp();
      list.write(atom, own, searcher, queue, count);
      __syncwarp();
    }
    __syncthreads();
  }

  template <class Stage, class Piece>
  __device__ __forceinline__ void sum_pairs(const Stage& stage, const Piece& sum_piece,
                                            const Rows<double>& table) const {
    const int atoms = sum_piece.atoms;
    const auto start_of = [&](int atom) {
      return sum_piece.start_of(math::min(atom, end_atom() - 1), thread() % pieces);
    };
    auto next = start_of(first_atom() + thread() / pieces);
    // For a plain increment the compiler lets all threads load the number, which is a race.
    if (thread() == 0) atomicAdd(&context().round, 1U);
    stage();
    __syncthreads();
    for_each_piece([&](int atom, int piece, bool is_real) {
      const auto start = next;
      next = start_of(atom + block_threads / pieces);
      const typename Piece::Sums own = sum_piece(atom, piece, start);
      Array<std::remove_cvref_t<decltype(own[0])>, next_power_of_two<Piece::count>> padded{};
      ERGODYN_UNROLL
      for (int k = 0; k < Piece::count; ++k) padded[k] = own[k];
      sum_across<pieces / 2>(padded, [&](int k, double sum) {
        if (!is_real || k >= Piece::count) return;
        context().launch.team_size == 1 ? void(table.data[k * atoms + atom] = sum)
                                        : post(context().round, k * atoms + atom, sum);
      });
    });
    constexpr int batch = 7;  // loads in flight for each thread; 864 atoms need seven
    if (context().launch.team_size > 1)
      collect<batch>(context().round, Piece::count * atoms, table.data);
    __syncthreads();
  }

 private:
  __device__ __forceinline__ int first_atom() const {
    return static_cast<int>(context().share.begin);
  }
  __device__ __forceinline__ int end_atom() const {
    return first_atom() + static_cast<int>(context().share.count);
  }

  /// The team's slots for a round. Two tables in turn are enough: no block posts round n + 2 before
  /// all have read round n.
  __device__ __forceinline__ ulonglong2* slots(unsigned round) const {
    const Launch& launch = context().launch;
    return reinterpret_cast<ulonglong2*>(context().exchange) + round % 2 * launch.exchange_length();
  }

  __device__ __forceinline__ void post(unsigned round, int slot, double value) const {
    cuda::post_stamped(slots(round) + slot, round, __double2loint(value), __double2hiint(value));
  }

  /// Waits for the first `count` slots of a round, and stores their numbers. Each thread has
  /// `Batch` loads under way at once.
  template <int Batch>
  __device__ __forceinline__ void collect(unsigned round, int count, double* to) const {
    const ulonglong2* const from = slots(round);
    ERGODYN_NO_UNROLL
    for (int first = thread(); first < count; first += Batch * block_threads) {
      Array<unsigned, Batch> low;
      Array<unsigned, Batch> high;
      for (unsigned stale = 1; stale != 0;) {
        stale = 0;
        ERGODYN_UNROLL
        for (int k = 0; k < Batch; ++k)
          stale |= cuda::read_stamped(from + math::min(first + k * block_threads, count - 1), round,
                                      low[k], high[k]);
      }
      ERGODYN_UNROLL
      for (int k = 0; k < Batch; ++k) {
        if (first + k * block_threads < count)
          to[first + k * block_threads] = __hiloint2double(high[k], low[k]);
      }
    }
  }

  __device__ __forceinline__ static double* warp_sums() {
    __shared__ double sums[block_warps * max_block_sums];
    return sums;
  }

  /// Calls body(atom, piece, is_real) for the block's atoms, with whole warps. The spare threads of
  /// the last warp repeat the last atom, with `is_real` false.
  template <class Body>
  __device__ __forceinline__ void for_each_piece(const Body& body) const {
    const int in_warp = thread() % cuda::warp_size / pieces;
    ERGODYN_NO_UNROLL
    for (int atom = first_atom() + thread() / pieces; atom - in_warp < end_atom();
         atom += block_threads / pieces)
      body(math::min(atom, end_atom() - 1), thread() % pieces, atom < end_atom());
  }
};

template <class Real, class Terms, class Generator>
__global__ void __launch_bounds__(block_threads, 1)
    resident_kernel(const __grid_constant__ Launch launch) {
  run_block<Real, Terms, Generator>(BlockTeam{}, launch, static_cast<int>(blockIdx.x));
}

/// The shared memory that a MemoryPlan may use, or 0 if the GPU cannot run the kernel.
inline int max_shared_bytes(const Kokkos::Cuda& space) {
  if (cuda::attribute(space, cudaDevAttrCooperativeLaunch) == 0) return 0;
  return cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_shared_bytes;
}

inline int max_blocks(const Kokkos::Cuda& space) {
  return cuda::attribute(space, cudaDevAttrMultiProcessorCount);
}

/// The launch is cooperative, which guarantees that the blocks of a team run at the same time.
template <class Real, class Terms, class Generator>
void launch_steps(const Kokkos::Cuda& space, Launch arguments) {
  const cuda::Launch launch(space, "ergodyn::pair_forces::resident");
  const auto kernel = resident_kernel<Real, Terms, Generator>;
  launch.allow_shared_memory(kernel, max_shared_bytes(space));
  void* pointers[] = {&arguments};
  launch(cudaLaunchCooperativeKernel(
      kernel, static_cast<unsigned>(arguments.teams * arguments.team_size), block_threads, pointers,
      to_size(arguments.memory.shared_bytes), launch.stream()));
}

}  // namespace ergodyn::detail::pair_forces::resident

#endif
