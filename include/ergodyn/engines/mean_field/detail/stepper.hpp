// Advances a mean-field batch by a range of time steps.
//
// If the backend can keep the replicas in cache or registers, one launch of its resident kernel
// takes all the steps. Otherwise, and always on several ranks, the streamed kernel is launched
// stage by stage, and the moments are summed over tiles and ranks between launches.
#pragma once

#include <ergodyn/engines/mean_field/cuda/kernels.hpp>
#include <ergodyn/engines/mean_field/detail/portable_kernels.hpp>

namespace ergodyn::detail::mean_field {

/// Owns the kernels and the scratch memory that advance one batch. System is a SystemView.
template <class Space, class System>
class Stepper {
  using Moments = typename System::Moments;
  using Backend = Kernels<Space, System>;

 public:
  /// The stepper fills in the system's `rows` and `row_count`, from the scheme.
  Stepper(const Space& space, const System& system, const Scheme& scheme, Communicator ranks,
          bool any_order, const MeanFieldTuning& tuning)
      : space_(space),
        system_(system),
        ranks_(std::move(ranks)),
        any_order_(any_order),
        stages_per_store_(Backend::replays ? tuning.stages_per_store : 1),
        kernels_(space, system, tuning) {
    for (const Move& move : scheme.table)
      rows_.push_back({move.kick, move.drift, scheme.needs_force_after(rows_.size())});
    device_rows_ = to_buffer(space, "ergodyn::mean_field::rows", rows_);
    system_.rows = device_rows_.data();
    system_.row_count = static_cast<int>(rows_.size());
    if (kernels_.resident()) return;
    ring_ = allocate<Moments>(space, "ergodyn::mean_field::moments",
                              (stages_per_store_ + 1) * system.replicas);
  }

  /// Queues the steps. No moments are kept between calls, so the caller may change q and p in
  /// between.
  void advance(Range steps) {
    if (!kernels_.resident()) return advance_streamed(steps);
    constexpr Index max_steps = 1 << 30;  // per launch; the GPU kernel counts steps in an int
    for (Index step = steps.begin; step < steps.end(); step += max_steps)
      kernels_.advance_resident(space_, system_, {step, math::min(max_steps, steps.end() - step)});
  }

 private:
  // A pass grows by one row at a time, and is launched whenever the moments are needed. If the
  // backend replays (cuda/streamed.hpp), a pass that does not store is kept, so the next launch
  // repeats its rows from the stored particles and goes one stage further. A pass that stores
  // starts a new, empty one.
  void advance_streamed(Range steps) {
    Pass<Moments> pass{.step = steps.begin, .ring = ring_.data(), .slots = stages_per_store_ + 1};
    if (rows_[0].kick != 0) run_pass(pass, 0);
    int evaluations = 0;  // sums of the moments since the particles were last stored
    for (Index step = steps.begin; step < steps.end(); ++step) {
      for (int row = 0; row < system_.row_count; ++row) {
        const bool ends_step = row + 1 == system_.row_count;
        const bool last = ends_step && step + 1 == steps.end();
        ++pass.rows;
        pass.sums_moments = rows_[to_size(row)].sums_moments && !last;
        if (Backend::replays && !pass.sums_moments && !last) continue;

        evaluations += pass.sums_moments ? 1 : 0;
        pass.stores = !Backend::replays || last || evaluations == stages_per_store_;
        pass.backward = !pass.backward;  // start on the tiles that the last pass left in cache
        run_pass(pass, evaluations);
        if (!pass.stores) continue;

        pass.step = ends_step ? step + 1 : step;
        pass.first_row = ends_step ? 0 : row + 1;
        pass.rows = 0;
        pass.first_slot = (pass.first_slot + std::exchange(evaluations, 0)) % pass.slots;
      }
    }
  }

  // Launches a pass. If it sums the moments, their totals over all tiles and ranks go to the ring
  // buffer's slot for `evaluation`.
  void run_pass(const Pass<Moments>& pass, int evaluation) {
    const auto launch = [&](const TileSink<Moments>& sink) {
      kernels_.launch(space_, system_, pass, sink);
    };
    if (!pass.sums_moments)
      return launch({nullptr, ceil_div(system_.particles, kernels_.tile()), false});

    Moments* const totals = pass.moments(evaluation, system_.replicas);
    sum_tiles_then_fold(space_, "ergodyn::mean_field::sum",
                        Segments<Moments>{system_.replicas, system_.particles, any_order_, totals},
                        kernels_.tile(), workspace_, launch);
    if (ranks_.size() == 1) return;
    host_moments_.resize(to_size(system_.replicas));
    copy_to_host(space_, host_moments_.data(), totals, system_.replicas);
    ranks_.sum(host_moments_, gather_scratch_);
    copy_from_host(space_, totals, host_moments_.data(), system_.replicas);
  }

  Space space_;
  System system_;
  std::vector<SchemeRow> rows_;
  Buffer<SchemeRow, Space> device_rows_;
  Communicator ranks_;
  bool any_order_;
  int stages_per_store_;
  Backend kernels_;
  Buffer<Moments, Space> ring_;
  Workspace<Space> workspace_;
  std::vector<Moments> host_moments_;
  std::vector<Moments> gather_scratch_;
};

}  // namespace ergodyn::detail::mean_field
