// The Cuda kernel of one stage, for systems that are too large for resident.hpp.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/primitives/detail/hamiltonian/system.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::hamiltonian {

inline constexpr int pass_threads = 256;
/// The items of one thread, enough to keep the memory busy.
template <class Coordinate>
inline constexpr int pass_slots = math::max(1, 16 / int{sizeof(Coordinate)});

/// Each block updates one tile of one replica.
template <class System>
__global__ void __launch_bounds__(pass_threads)
    pass_kernel(const __grid_constant__ System system,
                const __grid_constant__ Pass<typename System::Coordinate> pass, unsigned tiles,
                bool backward) {
  using Coordinate = typename System::Coordinate;
  constexpr int slots = pass_slots<Coordinate>;
  const unsigned block = backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const Index replica = block / tiles;
  const Index first = Index{block % tiles} * (slots * pass_threads) + threadIdx.x;

  // All the loads come first, and bring in the lines that a short-ranged force then reads.
  Coordinate q[slots];
  Coordinate p[slots];
  ERGODYN_UNROLL
  for (int j = 0; j < slots; ++j) {
    const Index i = math::min(first + j * pass_threads, system.items - 1);
    q[j] = pass.from.contiguous_from(replica).load(i);
    p[j] = system.p.contiguous_from(replica).load(i);
  }
  ERGODYN_UNROLL
  for (int j = 0; j < slots; ++j) {
    const Index i = first + j * pass_threads;
    if (i < system.items) pass.update(system, replica, i, q[j], p[j]);
  }
}

/// Launches the passes of one call. They alternate in direction, so that each starts with what the
/// one before has left in the L2 cache.
template <class System>
class PassLauncher {
 public:
  PassLauncher(const Kokkos::Cuda& space, std::string_view label) : launch_(space, label) {
    launch_.prefer_cache(pass_kernel<System>);
  }

  void operator()(const System& system, const Pass<typename System::Coordinate>& pass) {
    const Index tiles =
        ceil_div(system.items, pass_slots<typename System::Coordinate> * pass_threads);
    launch_.kernel(pass_kernel<System>, system.replicas * tiles, pass_threads, system, pass,
                   static_cast<unsigned>(tiles), backward_);
    backward_ = !backward_;
  }

 private:
  cuda::Launch launch_;
  bool backward_ = false;
};

}  // namespace ergodyn::detail::hamiltonian

#endif
