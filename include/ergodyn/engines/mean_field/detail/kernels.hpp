// The kernels of one backend for one batch, and the choice between resident and streamed.
#pragma once

#include <ergodyn/engines/mean_field/detail/pass.hpp>
#include <ergodyn/engines/mean_field/detail/resident.hpp>
#include <ergodyn/engines/mean_field/tuning.hpp>

namespace ergodyn::detail::mean_field {

/// The primary template holds the portable kernels; cuda/kernels.hpp specialises it.
template <class Space, class System>
class Kernels {
  using Real = typename System::Real;
  static constexpr int size = is_cpu<Space> ? 512 : portable_tile<Space>;

 public:
  using Moments = typename System::Moments;

  Kernels(const Space& space, const System& system, const MeanFieldTuning& tuning) {
    if constexpr (is_cpu<Space>) {
      // Sharing a replica costs a barrier a stage, which is worth about this many particles.
      constexpr Index barrier = 4096;
      const Index threads = space.concurrency();
      const Index alone = ceil_div(system.replicas, threads) * system.particles;
      const Index shared = system.replicas * system.particles / threads + barrier;
      if (tuning.resident && alone <= shared) workers_ = math::min(threads, system.replicas);
      const Index kept = (resident() ? workers_ : system.replicas) * system.particles;
      if (kept <= tuning.most_kept_phases) {
        phases_ = allocate<Real>(space, "ergodyn::mean_field::phases", 2 * kept);
        kept_ = {phases_.data(), phases_.data() + kept};
      }
    }
  }

  bool resident() const { return workers_ > 0; }
  Index tile() const { return size; }
  /// Whether a pass may hold several rows, and need not store.
  static constexpr bool replays = false;

  void advance_resident([[maybe_unused]] const Space& space, [[maybe_unused]] const System& system,
                        [[maybe_unused]] Range steps) const {
    if constexpr (is_cpu<Space>) {
      for_each_task(space, "ergodyn::mean_field::advance", workers_,
                    AdvanceReplicas<System, size>{system, kept_, workers_, steps});
    }
  }

  void launch(const Space& space, const System& system, const Pass<Moments>& pass,
              const TileSink<Moments>& sink) const {
    for_each_task(space, "ergodyn::mean_field::stage", system.replicas * sink.tiles,
                  SweepTiles<System, size>{system, kept_, pass, sink});
  }

 private:
  Index workers_ = 0;
  Buffer<Real, Space> phases_;
  KeptPhases<Real> kept_;
};

}  // namespace ergodyn::detail::mean_field
