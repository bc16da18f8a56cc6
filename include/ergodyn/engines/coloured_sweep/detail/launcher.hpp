// How a backend runs the kernels. cuda/launcher.hpp specialises what it does faster.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/kernels.hpp>
#include <ergodyn/engines/coloured_sweep/parameters.hpp>

namespace ergodyn::detail::sweep {

template <class Space>
class PortableLauncher {
  static constexpr int words = patch_words<Space>;

 public:
  PortableLauncher(const Space& space, const SweepTuning& tuning)
      : space_(space), tuning_(tuning) {}

  /// One colour of a box.
  template <class AnyJob>
  void pass(const AnyJob& job, const Box& box, int colour, Index sweep) const {
    const Runs runs{box, run_layers(box.cells() * job.lattices.count)};
    with_dimensions(job.lattices.geometry.dimensions, [&](auto d) {
      for_each_in_grains(
          space_, "ergodyn::sweep::pass", runs.count() * job.lattices.count, 16,
          Pass<AnyJob, decltype(d)::value, words>{job, runs, runs.count(), colour, sweep});
    });
  }

  template <class AnyJob>
  void visit(const AnyJob& job, const Visits& visits) const {
    with_dimensions(job.lattices.geometry.dimensions, [&](auto d) {
      for_each_task(space_, "ergodyn::sweep::visit", visits.mine.cells() * job.lattices.count,
                    VisitTile<AnyJob, decltype(d)::value, words>{job, visits});
    });
  }

  /// Takes whole lattices through checkerboard sweeps in one launch, and returns true, if that is
  /// faster than a pass for each colour.
  template <class AnyJob>
  bool resident(const AnyJob& job, Range sweeps) const {
    // Sharing a lattice costs a barrier a pass, which is worth about this many words.
    constexpr Index barrier = 256;
    const Geometry& geometry = job.lattices.geometry;
    const Index threads = space_.concurrency();
    const Index alone = ceil_div(job.lattices.count, threads) * geometry.words.cells();
    if (!is_cpu<Space> || alone > job.lattices.count * geometry.words.cells() / threads + barrier)
      return false;
    visit(job, {Tiles::whole(geometry), {{}, {1, 1, 1, 1}}, 0, sweeps});
    return true;
  }

 protected:
  /// Long enough to pay for finding the column, while a GPU still has threads to spare.
  int run_layers(Index all_words) const {
    if (tuning_.run_layers > 0) return tuning_.run_layers;
    return is_cpu<Space> ? words
                         : words * static_cast<int>(std::clamp<Index>(all_words >> 22, 1, 4));
  }

  const Space& space() const { return space_; }
  const SweepTuning& tuning() const { return tuning_; }

 private:
  Space space_;
  SweepTuning tuning_;
};

template <class Space>
class Launcher : public PortableLauncher<Space> {
 public:
  using PortableLauncher<Space>::PortableLauncher;
};

}  // namespace ergodyn::detail::sweep
