// Takes a batch through its steps: in one resident kernel if it can, else a pass at a time.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/engines/mean_field/cuda/kernels.hpp>
#include <ergodyn/engines/mean_field/detail/kernels.hpp>
#include <ergodyn/policies/integrator.hpp>

#include <vector>

namespace ergodyn::detail::mean_field {

inline std::vector<Row> rows_of(const Scheme& scheme) {
  std::vector<Row> rows;
  rows.reserve(scheme.table.size());
  for (const Move& move : scheme.table) {
    rows.push_back({move.kick, move.drift, scheme.evaluates_after(rows.size())});
  }
  return rows;
}

template <class Space, class System>
class Stepper {
  using Moments = typename System::Moments;
  using Backend = Kernels<Space, System>;

 public:
  Stepper(const Space& space, const System& system, const Scheme& scheme, Communicator ranks,
          bool any_order, MeanFieldTuning tuning)
      : space_(space),
        system_(system),
        rows_(rows_of(scheme)),
        ranks_(std::move(ranks)),
        any_order_(any_order),
        depth_(Backend::replays ? tuning.stages_per_store : 1),
        kernels_(space, system, streamed_if(ranks_.size() > 1, tuning)) {
    if (kernels_.resident()) return;
    ring_ =
        allocate<Moments>(space, "ergodyn::mean_field::moments", (depth_ + 1) * system.replicas);
  }

  /// Nothing is remembered between calls, so the caller may change q and p in between.
  void advance(Range steps) {
    if (!kernels_.resident()) return advance_streamed(steps);
    constexpr Index most = 1 << 30;  // a GPU counts them in 32 bits
    for (Index step = steps.begin; step < steps.end(); step += most)
      kernels_.advance_resident(space_, system_, {step, math::min(most, steps.end() - step)});
  }

 private:
  void advance_streamed(Range steps) {
    Pass<Moments> pass{steps.begin, 0, 0, true, false, false, ring_.data(), depth_ + 1, 0};
    if (rows_[0].kick != 0) run(pass, 0);
    int evaluations = 0;  // since the particles were last stored
    for (Index step = steps.begin; step < steps.end(); ++step) {
      for (int row = 0; row < system_.row_count; ++row) {
        const bool ends_step = row + 1 == system_.row_count;
        const bool last = ends_step && step + 1 == steps.end();
        ++pass.rows;
        pass.evaluates = rows_[to_size(row)].evaluates && !last;
        if (Backend::replays && !pass.evaluates && !last) continue;

        evaluations += pass.evaluates ? 1 : 0;
        pass.stores = !Backend::replays || last || evaluations == depth_;
        pass.backward = !pass.backward;  // starts on what the last pass left in the cache
        run(pass, evaluations);
        if (!pass.stores) continue;

        pass.step = ends_step ? step + 1 : step;
        pass.first_row = ends_step ? 0 : row + 1;
        pass.rows = 0;
        pass.first_slot = (pass.first_slot + std::exchange(evaluations, 0)) % pass.slots;
      }
    }
  }

  static MeanFieldTuning streamed_if(bool ranks_must_meet, MeanFieldTuning tuning) {
    tuning.resident = tuning.resident && !ranks_must_meet;
    return tuning;
  }

  void run(const Pass<Moments>& pass, int evaluation) {
    const auto launch = [&](const TileSink<Moments>& sink) {
      kernels_.launch(space_, system_, pass, sink);
    };
    if (!pass.evaluates)
      return launch({nullptr, ceil_div(system_.particles, kernels_.tile()), false});

    Moments* const totals = pass.moments(evaluation, system_.replicas);
    sum_tiles_then_fold(space_, "ergodyn::mean_field::sum",
                        Segments<Moments>{system_.replicas, system_.particles, any_order_, totals},
                        kernels_.tile(), workspace_, launch);
    if (ranks_.size() == 1) return;
    mine_.resize(to_size(system_.replicas));
    copy_to_host(space_, mine_.data(), totals, system_.replicas);
    ranks_.sum(mine_, all_);
    copy_from_host(space_, totals, mine_.data(), system_.replicas);
  }

  Space space_;
  System system_;
  std::vector<Row> rows_;
  Communicator ranks_;
  bool any_order_;
  int depth_;
  Backend kernels_;
  Buffer<Moments, Space> ring_;
  Workspace<Space> workspace_;
  std::vector<Moments> mine_;
  std::vector<Moments> all_;
};

}  // namespace ergodyn::detail::mean_field
