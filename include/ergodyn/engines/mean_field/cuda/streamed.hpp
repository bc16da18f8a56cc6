// The streamed Cuda kernel of the mean-field engine, for replicas that are too large to stay in
// registers, or are spread over ranks. Stepper launches it once for each stage of the integrator.
//
// A stage that reads and writes q and p in double precision moves 32 bytes a particle, and leaves
// the arithmetic units idle. So a launch may skip the write. The next launch then "replays": it
// recomputes the stages since the last store, whose moments are known, and goes one stage further.
// The operations are the same either way, and so are the bits.
#pragma once

#include <ergodyn/engines/mean_field/detail/portable_kernels.hpp>
#include <ergodyn/primitives/cuda/summation_tree.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::mean_field {

/// Prefetches into the L2 cache the particles of a block that will start soon. With two blocks on a
/// multiprocessor, their own loads are too few to keep memory busy while they compute. Half the
/// threads fetch q, and the other half p.
template <int ItemsPerThread, class System>
__device__ __forceinline__ void prefetch(const System& system, Index first, bool backward) {
  constexpr int distance = 1 << 19;  // in particles: a few megabytes, of an H100's 50 MB of L2
  constexpr int half = cuda::block_size / 2;
  const auto thread = static_cast<int>(threadIdx.x);
  const Index i = first + (backward ? -distance : distance) + thread % half * (2 * ItemsPerThread);
  if (i < 0 || i >= system.replicas * system.particles) return;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(thread < half ? &system.q[i] : &system.p[i]));
}

/// Applies the rows of `pass` to one tile of one replica per block, and puts the tile's sum of the
/// harmonics in `sink` if the pass asks for it.
template <class System, int ItemsPerThread>
__global__ void __launch_bounds__(cuda::block_size, 2)
    streamed_kernel(System system, Pass<typename System::Moments> pass,
                    TileSink<typename System::Moments> sink) {
  using Real = typename System::Real;
  using Moments = typename System::Moments;
  const unsigned block = pass.backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const Index replica = block / static_cast<unsigned>(sink.tiles);
  const Index tile = block % static_cast<unsigned>(sink.tiles);
  const Index first = cuda::first_striped<ItemsPerThread>(tile);
  const auto global_q = system.q.from(replica * system.particles + first);
  const auto global_p = system.p.from(replica * system.particles + first);
  const auto remaining = static_cast<int>(
      math::min<Index>(system.particles - first, ItemsPerThread * cuda::warp_size));
  const auto in_range = [&](int j) { return j * cuda::warp_size < remaining; };

  Real q[ItemsPerThread] = {};
  Real p[ItemsPerThread] = {};
  Phase<Real> phase[ItemsPerThread];
  // With unit stride and a full tile, the addresses are constant offsets and need no bounds checks.
  const bool contiguous =
      global_q.stride == 1 && global_p.stride == 1 && in_range(ItemsPerThread - 1);
  const auto visit = [&](const auto& particle) {
    if (contiguous) {
      ERGODYN_UNROLL
      for (int j = 0; j < ItemsPerThread; ++j)
        particle(j, global_q.data[j * cuda::warp_size], global_p.data[j * cuda::warp_size]);
    } else {
      ERGODYN_UNROLL
      for (int j = 0; j < ItemsPerThread; ++j) {
        if (in_range(j)) particle(j, global_q[j * cuda::warp_size], global_p[j * cuda::warp_size]);
      }
    }
  };
  visit([&](int j, const Real& stored_q, const Real& stored_p) {
    q[j] = stored_q;
    p[j] = stored_p;
  });
  prefetch<ItemsPerThread>(
      system, replica * system.particles + tile * ItemsPerThread * cuda::block_size, pass.backward);

  const auto constants = system.constants[replica];
  Index step = pass.step;
  int r = pass.first_row;
  int evaluation = 0;
  for (int rows_left = pass.rows, phases_stale = true;; --rows_left) {
    const SchemeRow row = system.rows[r];
    if (phases_stale && (rows_left > 0 ? row.kick != 0 : pass.sums_moments)) {
      ERGODYN_UNROLL
      for (int j = 0; j < ItemsPerThread; ++j) phase[j] = math::sincos(q[j]);
      phases_stale = false;
    }
    if (rows_left == 0) break;
    const Moments moments =
        row.kick != 0 ? pass.moments(evaluation, system.replicas)[replica] : Moments{};
    if (tile == 0 && threadIdx.x == 0) system.record_fault(moments, step);
    const auto update = system.update(constants, row, moments);
    if (row.kick != 0) {
      ERGODYN_UNROLL
      for (int j = 0; j < ItemsPerThread; ++j) update.kick(p[j], phase[j]);
    }
    if (row.drift != 0) {
      ERGODYN_UNROLL
      for (int j = 0; j < ItemsPerThread; ++j) update.drift(q[j], p[j]);
      phases_stale = true;
    }
    evaluation += row.sums_moments ? 1 : 0;
    if (++r == system.row_count) {
      r = 0;
      ++step;
    }
  }

  if (pass.stores) {
    visit([&](int j, Real& stored_q, Real& stored_p) {
      stored_q = q[j];
      stored_p = p[j];
    });
  }
  if (!pass.sums_moments) return;
  Array<Moments, ItemsPerThread> terms;
  ERGODYN_UNROLL
  for (int j = 0; j < ItemsPerThread; ++j)
    terms[j] = System::harmonics_of(in_range(j) ? phase[j] : Phase<Real>{});
  cuda::store_tile_sum(terms, sink, replica, tile);
}

}  // namespace ergodyn::detail::mean_field

#endif
