// The resident path on Cuda: a team of blocks takes one replica through all the steps, with q and p
// in registers and their phases in shared memory, and then takes the next replica.
#pragma once

#include <ergodyn/engines/mean_field/detail/stage.hpp>
#include <ergodyn/primitives/cuda/team_sum.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::mean_field {

/// Shared memory for a warp's phases: [particle of the thread][lane], padded against bank
/// conflicts.
inline constexpr int padded_warp = cuda::warp_size + 1;

template <class System>
using TeamSum = cuda::TeamSum<typename System::Sum, System::modes>;

/// The consecutive particles of one thread, which are a subtree of the sum.
template <class System, int Each>
class ThreadParticles {
  using Real = typename System::Real;
  using Moments = typename System::Moments;

 public:
  /// `first` is the warp's first particle within the replica.
  __device__ __forceinline__ ThreadParticles(const System& system, Index replica, Index first,
                                             Phase<Real>* warp_memory)
      : home_q_(system.q.from(replica * system.particles + first)),
        home_p_(system.p.from(replica * system.particles + first)),
        shared_(warp_memory),
        in_warp_(
            static_cast<int>(math::min<Index>(system.particles - first, Each * cuda::warp_size))) {
    // Read in coalesced order, and deal out through shared memory. Fully unrolled, this loop would
    // keep its addresses in registers for `store`.
#pragma unroll 2
    for (int j = 0; j < Each; ++j) {
      const int i = j * cuda::warp_size + cuda::lane();
      slot_of(i) = i < in_warp_ ? Phase<Real>{home_q_[i], home_p_[i]} : Phase<Real>{};
    }
    __syncwarp();
    ERGODYN_UNROLL
    for (int j = 0; j < Each; ++j) {
      q_[j] = phase(j).cos;
      p_[j] = phase(j).sin;
    }
  }

  __device__ __forceinline__ void store() {
    ERGODYN_UNROLL
    for (int j = 0; j < Each; ++j) phase(j) = {q_[j], p_[j]};
    __syncwarp();
#pragma unroll 2
    for (int j = 0; j < Each; ++j) {
      const int i = j * cuda::warp_size + cuda::lane();
      if (i < in_warp_) {
        home_q_[i] = slot_of(i).cos;
        home_p_[i] = slot_of(i).sin;
      }
    }
    __syncwarp();
  }

  template <class Update>
  __device__ __forceinline__ void kick(const Update& update) {
    // Last to first, or the compiler shares these loads with `evaluate` and moves them all ahead of
    // its arithmetic, where nothing hides them.
    asm volatile("" ::: "memory");
    ERGODYN_UNROLL
    for (int j = Each - 1; j >= 0; --j) update.kick(p_[j], phase(j));
  }

  template <class Update>
  __device__ __forceinline__ void drift(const Update& update) {
    ERGODYN_UNROLL
    for (int j = 0; j < Each; ++j) update.drift(q_[j], p_[j]);
  }

  /// Moves each particle, keeps its new phase for the next kick, and returns the sum.
  template <class Update>
  __device__ __forceinline__ Moments evaluate(const Update& update) {
    const Moments sum = sum_unrolled<Each>([&](int j) {
      update(q_[j], p_[j], phase(j));
      return System::leaf(phase(j) = math::sincos(q_[j]));
    });
    if (in_warp_ == Each * cuda::warp_size) return sum;

      // Only a replica's last warps have empty places, so only they pay for leaving them out.
#pragma unroll 1
    for (int j = math::max(0, in_warp_ - cuda::lane() * Each); j < Each; ++j) phase(j) = {};
    return sum_unrolled<Each>([&](int j) { return System::leaf(phase(j)); });
  }

 private:
  __device__ __forceinline__ Phase<Real>& phase(int j) {
    return shared_[j * padded_warp + cuda::lane()];
  }
  __device__ __forceinline__ Phase<Real>& slot_of(int i) {
    return shared_[i % Each * padded_warp + i / Each];
  }

  Strided<Real> home_q_;
  Strided<Real> home_p_;
  Phase<Real>* shared_;
  int in_warp_;
  Real q_[Each];
  Real p_[Each];
};

// With several Blocks on a multiprocessor, one computes while another waits for its team.
template <class System, int Each, int Threads, int Blocks>
__global__ void __launch_bounds__(Threads, Blocks)
    resident_kernel(System system, Range steps, cuda::Mailboxes mail) {
  using Moments = typename System::Moments;
  extern __shared__ __align__(16) unsigned char phase_memory[];
  __shared__ typename TeamSum<System>::Shared sum_memory;
  TeamSum<System> team(sum_memory, mail);

  auto* const warp_memory = reinterpret_cast<Phase<typename System::Real>*>(phase_memory) +
                            cuda::warp() * Each * padded_warp;
  const Index first = (Index{team.member()} * blockDim.x + cuda::warp() * cuda::warp_size) * Each;
  const bool watches = team.member() == 0 && threadIdx.x == 0;

  for (Index replica = team.team(); replica < system.replicas; replica += team.teams()) {
    const auto constants = system.constants[replica];
    ThreadParticles<System, Each> particles(system, replica, first, warp_memory);
    Row row = system.rows[0];
    Moments moments{};
    if (row.kick != 0) moments = team(particles.evaluate([](auto&&...) {}));
    for (int step = 0; step < static_cast<int>(steps.count); ++step) {
      for (int r = 1; r <= system.row_count; ++r) {
        if (watches) system.watch(moments, steps.begin + step);
        const auto update = system.update(constants, row, moments);
        const bool evaluates = row.evaluates;
        if (evaluates) {
          moments = particles.evaluate(update);
        } else {
          particles.kick(update);
          if (row.drift != 0) particles.drift(update);
        }
        row = system.rows[r < system.row_count ? r : 0];  // it arrives while the team sums
        if (evaluates) moments = team(moments);
      }
    }
    particles.store();
  }
}

}  // namespace ergodyn::detail::mean_field

#endif
