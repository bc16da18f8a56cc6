// The resident (persistent) Cuda kernel of the mean-field engine.
//
// A team of blocks advances one replica through all the steps, and then takes the next replica. q
// and p stay in registers, and cos q and sin q in shared memory, so the particles are read and
// written only once per launch. At each stage the team sums the moments inside the kernel, with
// cuda::TeamSum. kernels.hpp chooses the launch configuration.
#pragma once

#include <ergodyn/engines/mean_field/detail/stage.hpp>
#include <ergodyn/primitives/cuda/team_sum.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::mean_field {

/// The row length of a warp's shared array [particle of the thread][lane]. The padding avoids bank
/// conflicts.
inline constexpr int padded_warp = cuda::warp_size + 1;

/// Sums the moments over the blocks that hold one replica.
template <class System>
using TeamSum = cuda::TeamSum<typename System::Sum, System::modes>;

/// The particles that one thread holds in registers. They are consecutive, so that their sum is a
/// subtree of the fixed summation tree, and the bits do not depend on the launch configuration.
template <class System, int ItemsPerThread>
class ThreadParticles {
  using Real = typename System::Real;
  using Moments = typename System::Moments;

 public:
  /// Loads the particles. `first` is the index of the warp's first particle within the replica. The
  /// whole warp must call this.
  __device__ __forceinline__ ThreadParticles(const System& system, Index replica, Index first,
                                             Phase<Real>* warp_memory)
      : global_q_(system.q.from(replica * system.particles + first)),
        global_p_(system.p.from(replica * system.particles + first)),
        shared_(warp_memory),
        in_warp_(static_cast<int>(
            math::min<Index>(system.particles - first, ItemsPerThread * cuda::warp_size))) {
    // Read in coalesced order, and transpose through shared memory, where a Phase holds (q, p) for
    // the moment. Fully unrolled, this loop would keep its addresses in registers for `store`.
#pragma unroll 2
    for (int j = 0; j < ItemsPerThread; ++j) {
      const int i = j * cuda::warp_size + cuda::lane();
      transposed(i) = i < in_warp_ ? Phase<Real>{global_q_[i], global_p_[i]} : Phase<Real>{};
    }
    __syncwarp();
    ERGODYN_UNROLL
    for (int j = 0; j < ItemsPerThread; ++j) {
      q_[j] = phase(j).cos;
      p_[j] = phase(j).sin;
    }
  }

  /// Writes the particles back to global memory, by the reverse of the constructor's transpose.
  __device__ __forceinline__ void store() {
    ERGODYN_UNROLL
    for (int j = 0; j < ItemsPerThread; ++j) phase(j) = {q_[j], p_[j]};
    __syncwarp();
#pragma unroll 2
    for (int j = 0; j < ItemsPerThread; ++j) {
      const int i = j * cuda::warp_size + cuda::lane();
      if (i < in_warp_) {
        global_q_[i] = transposed(i).cos;
        global_p_[i] = transposed(i).sin;
      }
    }
    __syncwarp();
  }

  /// Kicks each particle, using the phases that `evaluate` left in shared memory.
  template <class Update>
  __device__ __forceinline__ void kick(const Update& update) {
    // Last to first, or the compiler shares these loads with `evaluate` and moves them all ahead of
    // its arithmetic, where nothing hides them.
    asm volatile("" ::: "memory");
    ERGODYN_UNROLL
    for (int j = ItemsPerThread - 1; j >= 0; --j) update.kick(p_[j], phase(j));
  }

  template <class Update>
  __device__ __forceinline__ void drift(const Update& update) {
    ERGODYN_UNROLL
    for (int j = 0; j < ItemsPerThread; ++j) update.drift(q_[j], p_[j]);
  }

  /// Applies `update` to each particle, keeps the new phase for the next kick, and returns this
  /// thread's sum of the harmonics.
  template <class Update>
  __device__ __forceinline__ Moments evaluate(const Update& update) {
    const Moments sum = sum_unrolled<ItemsPerThread>([&](int j) {
      update(q_[j], p_[j], phase(j));
      return System::harmonics_of(phase(j) = math::sincos(q_[j]));
    });
    if (in_warp_ == ItemsPerThread * cuda::warp_size) return sum;

      // Only a replica's last warps have unused slots, so only they pay for zeroing them.
#pragma unroll 1
    for (int j = math::max(0, in_warp_ - cuda::lane() * ItemsPerThread); j < ItemsPerThread; ++j)
      phase(j) = {};
    return sum_unrolled<ItemsPerThread>([&](int j) { return System::harmonics_of(phase(j)); });
  }

 private:
  /// The shared-memory slot of this thread's particle j.
  __device__ __forceinline__ Phase<Real>& phase(int j) {
    return shared_[j * padded_warp + cuda::lane()];
  }
  /// The shared-memory slot of the warp's particle i.
  __device__ __forceinline__ Phase<Real>& transposed(int i) {
    return shared_[i % ItemsPerThread * padded_warp + i / ItemsPerThread];
  }

  Strided<Real> global_q_;
  Strided<Real> global_p_;
  Phase<Real>* shared_;
  int in_warp_;  // how many of the warp's slots hold a particle; at most 0 past the replica's end
  Real q_[ItemsPerThread];
  Real p_[ItemsPerThread];
};

/// Advances every replica through `steps`. With MinBlocks blocks on a multiprocessor, one block
/// computes while another waits for its team's sum.
template <class System, int ItemsPerThread, int Threads, int MinBlocks>
__global__ void __launch_bounds__(Threads, MinBlocks)
    resident_kernel(System system, Range steps, cuda::Mailboxes mail) {
  using Moments = typename System::Moments;
  extern __shared__ __align__(16) unsigned char phase_memory[];
  __shared__ typename TeamSum<System>::Shared sum_memory;
  TeamSum<System> team(sum_memory, mail);

  auto* const warp_memory = reinterpret_cast<Phase<typename System::Real>*>(phase_memory) +
                            cuda::warp() * ItemsPerThread * padded_warp;
  const Index first =
      (Index{team.member()} * blockDim.x + cuda::warp() * cuda::warp_size) * ItemsPerThread;
  const bool records_faults = team.member() == 0 && threadIdx.x == 0;

  for (Index replica = team.team(); replica < system.replicas; replica += team.teams()) {
    const auto constants = system.constants[replica];
    ThreadParticles<System, ItemsPerThread> particles(system, replica, first, warp_memory);
    SchemeRow row = system.rows[0];
    Moments moments{};
    if (row.kick != 0) moments = team(particles.evaluate([](auto&&...) {}));
    for (int step = 0; step < static_cast<int>(steps.count); ++step) {
      for (int r = 1; r <= system.row_count; ++r) {
        if (records_faults) system.record_fault(moments, steps.begin + step);
        const auto update = system.update(constants, row, moments);
        const bool sums_moments = row.sums_moments;
        if (sums_moments) {
          moments = particles.evaluate(update);
        } else {
          particles.kick(update);
          if (row.drift != 0) particles.drift(update);
        }
        row = system.rows[r < system.row_count ? r : 0];  // this load overlaps the team's sum
        if (sums_moments) moments = team(moments);
      }
    }
    particles.store();
  }
}

}  // namespace ergodyn::detail::mean_field

#endif
