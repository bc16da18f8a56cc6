// The streamed path on Cuda, for replicas too large for the chip or shared among ranks.
//
// A stage that reads and writes q and p moves 32 bytes a particle and leaves the arithmetic units
// idle. So most passes only read: they replay the stages since the last store, whose moments are
// known, and go one further. The operations are the same, and so are the bits.
#pragma once

#include <ergodyn/engines/mean_field/detail/pass.hpp>
#include <ergodyn/primitives/cuda/tree.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::mean_field {

/// Asks the L2 cache for the particles of a block that will start soon. With two blocks on a
/// multiprocessor, their own loads are too few to keep memory busy while they compute.
template <int Each, class System>
__device__ __forceinline__ void prefetch(const System& system, Index first, bool backward) {
  constexpr int distance = 1 << 19;  // a few megabytes, of a cache of fifty
  constexpr int half = cuda::block_size / 2;
  const auto thread = static_cast<int>(threadIdx.x);
  const Index i = first + (backward ? -distance : distance) + thread % half * (2 * Each);
  if (i < 0 || i >= system.replicas * system.particles) return;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(thread < half ? &system.q[i] : &system.p[i]));
}

template <class System, int Each>
__global__ void __launch_bounds__(cuda::block_size, 2)
    streamed_kernel(System system, Pass<typename System::Moments> pass,
                    TileSink<typename System::Moments> sink) {
  using Real = typename System::Real;
  using Moments = typename System::Moments;
  const unsigned block = pass.backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const Index replica = block / static_cast<unsigned>(sink.tiles);
  const Index tile = block % static_cast<unsigned>(sink.tiles);
  const Index first = cuda::first_striped<Each>(tile);
  const auto home_q = system.q.from(replica * system.particles + first);
  const auto home_p = system.p.from(replica * system.particles + first);
  const auto reach =
      static_cast<int>(math::min<Index>(system.particles - first, Each * cuda::warp_size));
  const auto live = [&](int j) { return j * cuda::warp_size < reach; };

  Real q[Each] = {};
  Real p[Each] = {};
  Phase<Real> phase[Each];
  // Contiguous and all there: the addresses are then constant offsets, and need no tests.
  const bool plain = home_q.stride == 1 && home_p.stride == 1 && live(Each - 1);
  const auto visit = [&](const auto& particle) {
    if (plain) {
      ERGODYN_UNROLL
      for (int j = 0; j < Each; ++j)
        particle(j, home_q.data[j * cuda::warp_size], home_p.data[j * cuda::warp_size]);
    } else {
      ERGODYN_UNROLL
      for (int j = 0; j < Each; ++j) {
        if (live(j)) particle(j, home_q[j * cuda::warp_size], home_p[j * cuda::warp_size]);
      }
    }
  };
  visit([&](int j, const Real& at_q, const Real& at_p) {
    q[j] = at_q;
    p[j] = at_p;
  });
  prefetch<Each>(system, replica * system.particles + tile * Each * cuda::block_size,
                 pass.backward);

  const auto constants = system.constants[replica];
  Index step = pass.step;
  int r = pass.first_row;
  int evaluation = 0;
  for (int left = pass.rows, stale = true;; --left) {
    const Row row = system.rows[r];
    if (stale && (left > 0 ? row.kick != 0 : pass.evaluates)) {
      ERGODYN_UNROLL
      for (int j = 0; j < Each; ++j) phase[j] = math::sincos(q[j]);
      stale = false;
    }
    if (left == 0) break;
    const Moments moments =
        row.kick != 0 ? pass.moments(evaluation, system.replicas)[replica] : Moments{};
    if (tile == 0 && threadIdx.x == 0) system.watch(moments, step);
    const auto update = system.update(constants, row, moments);
    if (row.kick != 0) {
      ERGODYN_UNROLL
      for (int j = 0; j < Each; ++j) update.kick(p[j], phase[j]);
    }
    if (row.drift != 0) {
      ERGODYN_UNROLL
      for (int j = 0; j < Each; ++j) update.drift(q[j], p[j]);
      stale = true;
    }
    evaluation += row.evaluates ? 1 : 0;
    if (++r == system.row_count) {
      r = 0;
      ++step;
    }
  }

  if (pass.stores) {
    visit([&](int j, Real& at_q, Real& at_p) {
      at_q = q[j];
      at_p = p[j];
    });
  }
  if (!pass.evaluates) return;
  Array<Moments, Each> leaves;
  ERGODYN_UNROLL
  for (int j = 0; j < Each; ++j) leaves[j] = System::leaf(live(j) ? phase[j] : Phase<Real>{});
  cuda::put_tile(leaves, sink, replica, tile);
}

}  // namespace ergodyn::detail::mean_field

#endif
