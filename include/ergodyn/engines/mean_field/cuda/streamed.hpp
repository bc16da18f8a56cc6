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
__global__ void __launch_bounds__(cuda::block_size)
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

  Real q[Each];
  Real p[Each];
  Phase<Real> phase[Each];
  ERGODYN_UNROLL
  for (int j = 0; j < Each; ++j) {
    q[j] = live(j) ? home_q[j * cuda::warp_size] : 0;
    p[j] = live(j) && pass.rows > 0 ? home_p[j * cuda::warp_size] : 0;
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
    for (int j = 0; j < Each; ++j) update(q[j], p[j], phase[j]);
    moved = row.evaluates;
    evaluation += moved;
    if (++r == system.row_count) {
      r = 0;
      ++step;
    }
  }

  Array<Moments, Each> leaves;
  ERGODYN_UNROLL
  for (int j = 0; j < Each; ++j) {
    if (pass.stores && live(j)) {
      home_q[j * cuda::warp_size] = q[j];
      home_p[j * cuda::warp_size] = p[j];
    }
    leaves[j] = System::leaf(live(j) ? phase[j] : Phase<Real>{});
  }
  if (pass.evaluates) cuda::put_tile(leaves, sink, replica, tile);
}

}  // namespace ergodyn::detail::mean_field

#endif
