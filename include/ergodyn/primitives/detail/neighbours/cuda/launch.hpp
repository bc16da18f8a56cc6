// A block stages a tile in shared memory, and each thread takes a particle.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/primitives/detail/neighbours/sweep.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::neighbours {

inline constexpr int most_threads = 512;

/// The threads of a warp read scattered slots, and wait on shared memory's banks for as long as
/// there are bytes to read. So the spots are taken apart, and no padding is read.
template <class Real, bool Typed>
struct SharedSpots {
  struct alignas(2 * sizeof(Real)) Xy {
    Real x;
    Real y;
  };
  static constexpr int bytes_each = 3 * sizeof(Real) + (Typed ? 1 : 0);

  Xy* xy;
  Real* z;
  std::uint8_t* types;

  __device__ __forceinline__ SharedSpots(void* memory, int slots)
      : xy(static_cast<Xy*>(memory)),
        z(reinterpret_cast<Real*>(xy + slots)),
        types(reinterpret_cast<std::uint8_t*>(z + slots)) {}

  KOKKOS_FORCEINLINE_FUNCTION Spot<Real> operator[](int slot) const {
    const Xy both = xy[slot];
    return {{both.x, both.y, z[slot]}, Typed ? static_cast<Real>(types[slot]) : 0};
  }

  __device__ __forceinline__ void set(int slot, const Spot<Real>& spot) const {
    xy[slot] = {spot.at[0], spot.at[1]};
    z[slot] = spot.at[2];
    if constexpr (Typed) types[slot] = static_cast<std::uint8_t>(spot.type);
  }
};

template <class Job>
__global__ void __launch_bounds__(most_threads, 2)
    by_block(const __grid_constant__ Sweep sweep, const __grid_constant__ Job job) {
  using Real = typename Job::Real;
  extern __shared__ double2 staging[];
  if (sweep.gate.closed()) return;
  const auto number = static_cast<int>(blockIdx.x);
  const auto thread = static_cast<int>(threadIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  const Index first = sweep.map.first_place(number);
  const Index end = sweep.map.first_place(number + 1);
  const Tile<Real> tile(sweep.map, number);
  const SharedSpots<Real, Job::typed> spots(staging, sweep.stage_size());
  if (thread == 0) spots.set(0, tile.padding());
  // A thread's loads all start before it waits for any.
  constexpr int batch = 6;
  for (int slot = 1 + thread; slot < tile.slots(); slot += batch * threads) {
    Source sources[batch];
    Vector3 positions[batch];
    ERGODYN_UNROLL
    for (int k = 0; k < batch; ++k)
      sources[k] = tile.source(math::min(slot + k * threads, tile.slots() - 1));
    ERGODYN_UNROLL
    for (int k = 0; k < batch; ++k) positions[k] = sweep.positions[sources[k].particle()];
    ERGODYN_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (slot + k * threads < tile.slots())
        spots.set(slot + k * threads, tile.spot(sources[k], positions[k]));
    }
  }
  __syncthreads();
  for (Index place = first + thread; place < end; place += threads) job(tile, spots, place);
}

/// Returns false, with nothing done, if a tile does not fit in shared memory.
template <class Job>
bool launch_by_block(const Kokkos::Cuda& space, std::string_view label, const Sweep& sweep,
                     const Job& job) {
  const int bytes = sweep.stage_size() * SharedSpots<typename Job::Real, Job::typed>::bytes_each;
  const int most_bytes = cuda::attribute(space, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (bytes > most_bytes) return false;
  const cuda::Launch launch(space, label);
  launch(
      cudaFuncSetAttribute(by_block<Job>, cudaFuncAttributeMaxDynamicSharedMemorySize, most_bytes));
  const int warps = sweep.usual_own * 9 / 8 / cuda::warp_size + 2;
  by_block<<<static_cast<unsigned>(product(sweep.map.grid.tiles)),
             static_cast<unsigned>(math::min(most_threads, warps * cuda::warp_size)),
             to_size(bytes), launch.stream()>>>(sweep, job);
  launch(cudaGetLastError());
  return true;
}

}  // namespace ergodyn::detail::neighbours

#endif
