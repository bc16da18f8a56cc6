// The Cuda form of the resident kernel of ../resident/steps.hpp. A block takes a whole
// multiprocessor, and the blocks of a team join their sums over the pairs through global memory.
#pragma once

#include <ergodyn/engines/pair_forces/detail/resident/steps.hpp>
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

__device__ __forceinline__ char* dynamic_shared_memory() {
  extern __shared__ double2 resident_memory[];
  return reinterpret_cast<char*>(resident_memory);
}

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
  static constexpr unsigned top_bit = 0x80000000U;

  int size;
  int my_number;  ///< in the team
  int first_atom;
  int end_atom;
  double* exchange;  ///< the team's two tables
  int table_length;
  unsigned* barrier;
  unsigned generation;  ///< the top bit of `barrier` before the next meeting
  int exchanges = 0;    ///< so far

  __device__ __forceinline__ static int thread() { return static_cast<int>(threadIdx.x); }
  __device__ __forceinline__ int block() const { return static_cast<int>(blockIdx.x); }
  __device__ __forceinline__ int member() const { return my_number; }
  __device__ __forceinline__ Range my_share() const { return {first_atom, end_atom - first_atom}; }
  template <class T>
  __device__ __forceinline__ T* tile(Workplace& /*work*/) const {
    return reinterpret_cast<T*>(dynamic_shared_memory() + sizeof(Workplace));
  }

  __device__ __forceinline__ void synchronise() const { __syncthreads(); }

  /// The arrivals add up to 2³¹, so the counter's top bit flips once all are there, and the counter
  /// needs no reset.
  __device__ __forceinline__ void meet() {
    __syncthreads();
    if (size == 1) return;
    if (thread() == 0) {
      const unsigned arrival = my_number == 0 ? top_bit - (size - 1) : 1;
      asm volatile("red.release.gpu.global.add.u32 [%0], %1;"
                   :
                   : "l"(barrier), "r"(arrival)
                   : "memory");
      for (unsigned seen = generation; (seen & top_bit) == generation;)
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(barrier) : "memory");
    }
    generation ^= top_bit;
    __syncthreads();
  }

  template <class Body>
  __device__ __forceinline__ void share_out(int count, const Body& body) const {
    ERGODYN_NO_UNROLL
    for (int i = thread(); i < count; i += block_threads) body(i);
  }

  template <class Body>
  __device__ __forceinline__ void for_each(int count, const Body& body) const {
    share_out(count, body);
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
    share_out(count, [&](int i) {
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

  __device__ __forceinline__ void build_lists(const BuildList& list) const {
    for_each_lane([&](int atom, int lane, bool is_real) {
      BuildList::Found found;
      list.find(atom, lane, found);
      int through = found.count;
      ERGODYN_UNROLL
      for (int distance = 1; distance < lanes; distance *= 2) {
        const int lower = __shfl_up_sync(0xffffffff, through, distance, lanes);
        if (lane >= distance) through += lower;
      }
      const int count = __shfl_sync(0xffffffff, through, lanes - 1, lanes);
      if (is_real) list.write(atom, lane, found, through - found.count, count);
    });
    __syncthreads();
  }

  /// Two tables in turn are enough: no block passes a meeting before all have read the table of the
  /// meeting before it.
  template <class Stage, class Lane>
  __device__ __forceinline__ Rows<double> sum_pairs(const Stage& stage, const Lane& sum_lane,
                                                    const Rows<double>& local) {
    const int atoms = sum_lane.atoms;
    double* const table = size == 1 ? local.data : exchange + exchanges++ % 2 * table_length;
    const auto start_of = [&](int atom) {
      return sum_lane.start_of(math::min(atom, end_atom - 1), thread() % lanes);
    };
    auto next = start_of(first_atom + thread() / lanes);
    stage();
    __syncthreads();
    for_each_lane([&](int atom, int lane, bool is_real) {
      const auto start = next;
      if (atom + block_threads / lanes - thread() % cuda::warp_size / lanes < end_atom)
        next = start_of(atom + block_threads / lanes);
      const typename Lane::Sums own = sum_lane(atom, lane, start);
      Array<std::remove_cvref_t<decltype(own[0])>, next_power_of_two<Lane::count>> padded{};
      ERGODYN_UNROLL
      for (int k = 0; k < Lane::count; ++k) padded[k] = own[k];
      sum_across<lanes / 2>(padded, [&](int k, double sum) {
        if (is_real && k < Lane::count) table[k * atoms + atom] = sum;
      });
    });
    meet();
    return {table, {1, atoms}};
  }

 private:
  __device__ __forceinline__ static double* warp_sums() {
    __shared__ double sums[block_warps * max_block_sums];
    return sums;
  }

  /// Calls body(atom, lane, is_real) for the block's atoms, with whole warps. The spare threads of
  /// the last warp repeat the last atom, with `is_real` false.
  template <class Body>
  __device__ __forceinline__ void for_each_lane(const Body& body) const {
    const int in_warp = thread() % cuda::warp_size / lanes;
    ERGODYN_NO_UNROLL
    for (int atom = first_atom + thread() / lanes; atom - in_warp < end_atom;
         atom += block_threads / lanes)
      body(math::min(atom, end_atom - 1), thread() % lanes, atom < end_atom);
  }
};

template <class Real, class Terms, class Generator>
__global__ void __launch_bounds__(block_threads, 1)
    resident_kernel(const __grid_constant__ Launch launch) {
  const auto block = static_cast<int>(blockIdx.x);
  const int number = block / launch.team_size;
  const int member = block % launch.team_size;
  const BlockTeam team{launch.team_size,
                       member,
                       member * launch.shape.atoms / launch.team_size,
                       (member + 1) * launch.shape.atoms / launch.team_size,
                       launch.exchange + 2 * number * launch.exchange_length(),
                       launch.exchange_length(),
                       launch.barriers + number,
                       launch.barriers[number] & BlockTeam::top_bit};
  Steps<BlockTeam, Real, Terms, Generator>(team, launch,
                                           *reinterpret_cast<Workplace*>(dynamic_shared_memory()))
      .run(number);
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
