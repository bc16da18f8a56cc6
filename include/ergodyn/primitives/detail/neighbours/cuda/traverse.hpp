// The Cuda kernel of ../traverse.hpp: each block stages one tile in shared memory, and then each
// thread runs the job for one of the tile's particles at a time.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/primitives/detail/neighbours/tile.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::neighbours {

inline constexpr int max_block_threads = 512;

/// `Length` numbers that one instruction loads.
template <class Real, int Length>
struct alignas(Length * sizeof(Real)) Packed {
  Real numbers[Length];
};

/// A staged tile in shared memory. The threads of a warp read scattered slots, so bank conflicts
/// make the time grow with the bytes read, and fall with the width of a load. The three coordinates
/// and the `Count` values therefore lie in arrays of 16, 8 and 4 bytes, with no padding, and types
/// are left out unless `Typed`.
template <class Real, bool Typed, int Count>
struct SharedTile {
  static constexpr bool simd = false;
  static constexpr int numbers = 3 + Count;
  static constexpr int bytes_per_slot = numbers * sizeof(Real) + (Typed ? 1 : 0);

  Real* memory;
  int slots;

  KOKKOS_FORCEINLINE_FUNCTION StagedParticle<Real> operator[](int slot) const {
    return content(slot).particle;
  }

  KOKKOS_FORCEINLINE_FUNCTION SlotContent<Real, Count> content(int slot) const {
    Array<Real, numbers> all;
    copy<false>(slot, all);
    SlotContent<Real, Count> content{
        {{all[0], all[1], all[2]}, Typed ? static_cast<Real>(types()[slot]) : 0}, {}};
    ERGODYN_UNROLL
    for (int k = 0; k < Count; ++k) content.values[k] = all[3 + k];
    return content;
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(int slot, const StagedParticle<Real>& particle,
                                       const Values<Real, Count>& values) const {
    Array<Real, numbers> all{particle.position[0], particle.position[1], particle.position[2]};
    ERGODYN_UNROLL
    for (int k = 0; k < Count; ++k) all[3 + k] = values[k];
    copy<true>(slot, all);
    if constexpr (Typed) types()[slot] = static_cast<std::uint8_t>(particle.type);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION std::uint8_t* types() const {
    return reinterpret_cast<std::uint8_t*>(memory + numbers * slots);
  }

  /// Stores or loads a slot's numbers from `First` on, in the widest pieces that are left.
  template <bool Store, int First = 0>
  KOKKOS_FORCEINLINE_FUNCTION void copy(int slot, Array<Real, numbers>& all) const {
    constexpr int left = numbers - First;
    constexpr int length = left >= 4 && sizeof(Real) == 4 ? 4 : (left >= 2 ? 2 : 1);
    auto* const address = reinterpret_cast<Packed<Real, length>*>(memory + First * slots) + slot;
    Packed<Real, length> piece;
    if constexpr (!Store) piece = *address;
    ERGODYN_UNROLL
    for (int k = 0; k < length; ++k)
      (Store ? piece.numbers[k] : all[First + k]) = Store ? all[First + k] : piece.numbers[k];
    if constexpr (Store) *address = piece;
    if constexpr (left > length) copy<Store, First + length>(slot, all);
  }
};

template <class Job>
using SharedTileFor = SharedTile<typename Job::Real, Job::needs_types, staged_values<Job>>;

template <class Job>
__global__ void __launch_bounds__(max_block_threads, 2)
    tile_kernel(const __grid_constant__ Traversal traversal, const __grid_constant__ Job job) {
  using Real = typename Job::Real;
  extern __shared__ double2 staging[];
  if (traversal.guard.cancelled()) return;
  const auto number = static_cast<int>(blockIdx.x);
  const auto thread = static_cast<int>(threadIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  const Index first = traversal.map.first_index(number);
  const Index end = traversal.map.first_index(number + 1);
  const Tile<Real> tile(traversal.map, number);
  const SharedTileFor<Job> staged{reinterpret_cast<Real*>(staging), traversal.staging_size()};
  constexpr int count = staged_values<Job>;
  if (thread == 0) {
    Values<Real, count> values{};  // any particle's, so that a job sees none that is out of range
    if constexpr (count > 0) values = job.values(0);
    staged.set(0, tile.padding(), values);
  }
  // Each thread starts a batch of loads before it uses any, to hide their latency. A longer batch
  // spills registers.
  constexpr int batch = 4;
  for (int slot = 1 + thread; slot < tile.slots(); slot += batch * threads) {
    SlotSource sources[batch];
    Vector3 positions[batch];
    Values<Real, count> values[batch]{};
    ERGODYN_UNROLL
    for (int k = 0; k < batch; ++k)
      sources[k] = tile.source(math::min(slot + k * threads, tile.slots() - 1));
    ERGODYN_UNROLL
    for (int k = 0; k < batch; ++k) {
      positions[k] = traversal.positions[sources[k].particle()];
      if constexpr (count > 0) values[k] = job.values(sources[k].particle());
    }
    ERGODYN_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (slot + k * threads < tile.slots())
        staged.set(slot + k * threads, tile.load(sources[k], positions[k]), values[k]);
    }
  }
  __syncthreads();
  for (Index index = first + thread; index < end; index += threads) job(tile, staged, index);
}

/// Launches one block for each tile. Returns false, having launched nothing, if a tile does not fit
/// in shared memory.
template <class Job>
bool try_launch_tile_kernel(const Kokkos::Cuda& space, std::string_view label,
                            const Traversal& traversal, const Job& job) {
  const int bytes = traversal.staging_size() * SharedTileFor<Job>::bytes_per_slot;
  const int max_bytes = cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (bytes > max_bytes) return false;
  // A margin over the mean, so that most tiles have a thread for every particle.
  const int warps = traversal.mean_owned * 9 / 8 / cuda::warp_size + 2;
  cuda::Launch(space, label)
      .allow_shared_memory(tile_kernel<Job>, max_bytes)
      .kernel_with_shared_memory(tile_kernel<Job>, product(traversal.map.grid.tiles),
                                 math::min(max_block_threads, warps * cuda::warp_size), bytes,
                                 traversal, job);
  return true;
}

}  // namespace ergodyn::detail::neighbours

#endif
