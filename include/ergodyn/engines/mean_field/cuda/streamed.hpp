// The streamed path on Cuda, for replicas too large for the chip or shared among ranks.
//
// A stage that reads and writes q and p moves 32 bytes a particle and leaves the arithmetic units
// idle. So most passes only read: they replay the stages since the last store, whose moments are
// known, and go one further. The operations are the same, and so are the bits.
#pragma once

#include <ergodyn/engines/mean_field/pass.hpp>
#include <ergodyn/primitives/cuda/tree.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::mean_field {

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
  const auto reach = static_cast<int>(math::min<Index>(system.particles - first, Each * cuda::warp_size));
  const auto live = [&](int j) { return j * cuda::warp_size < reach; };

  Real q[Each] = {};
  Real p[Each] = {};
  Phase<Real> phase[Each];
  // Contiguous and all there: the addresses are then constant offsets, and need no tests.
  const bool plain = home_q.stride == 1 && home_p.stride == 1 && live(Each - 1);
  const auto visit = [&](const auto& particle) {
    if (plain) {
      ERGODYN_UNROLL
      for (int j = 0; j < Each; ++j) particle(j, home_q.data[j * cuda::warp_size], home_p.data[j * cuda::warp_size]);
    } else {
      ERGODYN_UNROLL
      for (int j = 0; j < Each; ++j) {
        if (live(j)) particle(j, home_q[j * cuda::warp_size], home_p[j * cuda::warp_size]);
      }
    }
  };
  visit([&](int j, const Real& at_q, const Real& at_p) {
    q[j] = at_q;
    if (pass.rows > 0) p[j] = at_p;
  });
  if (524288 > 0) {
    constexpr int size = Each * cuda::block_size;
    const Index ahead = replica * system.particles + tile * size + (pass.backward ? -524288 : 524288) + threadIdx.x % 128 * (size / 128);
    if (ahead >= 0 && ahead < system.replicas * system.particles && (threadIdx.x < 128 || pass.rows > 0))
      asm volatile("prefetch.global.L2 [%0];" ::"l"(threadIdx.x < 128 ? &system.q[ahead] : &system.p[ahead]));
  }

  const auto constants = system.constants[replica];
  Index step = pass.step;
  int r = pass.first_row;
  int evaluation = 0;
  for (int left = pass.rows, moved = true;; --left) {
    if (moved && (left > 0 || pass.evaluates)) {
      ERGODYN_UNROLL
      for (int j = 0; j < Each; ++j) phase[j] = math::sincos(q[j]);
    }
    if (left == 0) break;
    const Row row = system.rows[r];
    const Moments moments = pass.moments(evaluation, system.replicas)[replica];
    if (tile == 0 && threadIdx.x == 0) system.watch(moments, step);
    const auto update = system.update(constants, row, moments);
    ERGODYN_UNROLL
    for (int j = 0; j < Each; ++j) update.kick(p[j], phase[j]);
    if (row.drift != 0) {
      ERGODYN_UNROLL
      for (int j = 0; j < Each; ++j) update.drift(q[j], p[j]);
    }
    moved = row.evaluates;
    evaluation += moved;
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
