// The time loop of molecular dynamics on a tiled cell list: queues the passes of the integrator
// (schedule.hpp), and rebuilds the neighbour lists when they expire.
//
// On a GPU the host queues about as many passes as the previous lists lasted, without waiting. The
// first atom to move half the skin cancels the passes behind it (neighbours/launch_guard.hpp). The
// host thus waits about once for each build, and the step of a build does not depend on how many
// passes were queued. Several ranks instead compare their status after each pass.
#pragma once

#include <ergodyn/engines/pair_forces/detail/ranks/domain.hpp>
#include <ergodyn/engines/pair_forces/detail/stepper.hpp>

namespace ergodyn::detail::pair_forces {

/// The single-thread kernel that clears the cancellation and the box's scale before a build.
struct ResetStatus {
  StepStatus* step_status;
  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    step_status->queue = {};
    step_status->bath.box_scale = {1, 1, 1};
  }
};

template <class Space>
class TiledStepper final : public Stepper<Space> {
  using Base = Stepper<Space>;

 public:
  using Base::space, Base::setup, Base::storage, Base::arrays, Base::ranks;

  TiledStepper(const Space& instance, const Setup<Space>& constants, const Atoms* atoms)
      : Base(instance, constants, atoms),
        step_status_(to_buffer(space, "ergodyn::pair_forces::status", std::vector<StepStatus>(1))) {
    if (ranks().size() > 1)
      domain_.emplace(space, ranks(), reference_box_, storage, term_storage_,
                      setup.policies.layout);
  }

  /// This rank's domain, if there are several.
  std::optional<Domain<Space>>& domain() { return domain_; }

  /// Queues a kernel that calls visit(i, j, d, r2) for each listed pair within `radius`.
  template <class Visit>
  void for_each_pair(const char* label, double radius, const Visit& visit) {
    update_ghosts(cursor_.buffer);
    tiles_.traverse(label, guard(), arrays().positions, box_scale(),
                    neighbours::VisitPairs<Visit>{tiles_.lists(), radius * radius, visit});
  }

  std::optional<int> advance_to(Index end) override {
    while (cursor_.step < end || !build_confirmed_) {
      cursors_.assign(1, cursor_);
      for (Index left = batch_size(); left > 0 && cursor_.step < end; --left) {
        const int buffer = cursor_.buffer;
        launch(setup.schedule.next(cursor_, end), buffer);
        cursors_.push_back(cursor_);
      }
      if (const std::optional<int> unstable = finish_batch()) return unstable;
    }
    return {};
  }

  std::optional<int> displace(double time) override {
    cursors_.assign(1, cursor_);
    launch({.drift = time}, cursor_.buffer);
    cursor_.buffer = 1 - cursor_.buffer;
    cursor_.has_forces = false;
    cursors_.push_back(cursor_);
    const std::optional<int> unstable = finish_batch();
    return unstable ? unstable : advance_to(cursor_.step);
  }

  void rebuild_lists() override {
    wrap_and_build();
    advance_to(cursor_.step);
  }

  int refinement() const override { return tiles_.plan().refinement; }

  void restore_lists(Index step, const PeriodicBox& box, int refinement,
                     const BathState& bath) override {
    cursor_ = ScheduleCursor{.step = step, .buffer = cursor_.buffer};
    reference_box_ = box;
    tiles_.set_refinement(refinement);
    set_bath({});
    build();
    advance_to(step);
    set_bath(bath);
    ghosts_are_current_ = false;
  }

  void evaluate_forces() override {
    if (!std::exchange(cursor_.has_forces, true)) launch({.computes_forces = true}, cursor_.buffer);
  }

  Totals measure(Range wanted) override {
    measure_atoms(cursor_.buffer);
    if (wanted.end() > total::displacement) this->compute_displacements(false);
    return this->totals(wanted);
  }

 private:
  using Base::term_storage_, Base::constants_, Base::reference_box_, Base::status_, Base::cursor_;

  bool has_barostat() const { return setup.pistons.count > 0; }
  bool stores_sorted() const { return setup.parameters.tuning.sort && !domain_; }

  // The arguments for a traversal of the tiles between steps; see ForceField.
  neighbours::LaunchGuard guard() const { return {&step_status_.data()->queue, launch_id_}; }
  const Vector3* box_scale() const {
    return has_barostat() ? &step_status_.data()->bath.box_scale : nullptr;
  }

  PairTraversal<Space> traversal(const Vector3* scale) {
    PairTraversal<Space> pairs{tiles_, stores_sorted() ? nullptr : tiles_.order(), scale,
                               term_storage_.arrays(rows(storage.images))};
    if (domain_)
      pairs.share_values = [this] {
        domain_->update_ghosts(term_storage_.arrays({}).values,
                               static_cast<int>(setup.force_field->staged_columns.size()));
      };
    return pairs;
  }

  void update_ghosts(int buffer) {
    if (domain_ && !std::exchange(ghosts_are_current_, true))
      domain_->update_ghosts(storage.arrays(buffer).positions, 3);
  }

  /// Queues the kernels that fill `storage.per_atom` with the stress and the energy.
  void measure_atoms(int buffer) {
    update_ghosts(buffer);
    setup.force_field->measure(traversal(box_scale()), guard(), storage.arrays(buffer),
                               rows(storage.per_atom));
  }

  /// Queues the totals that `read_totals` needs. The force kernel gives only the trace of the
  /// stress.
  void sum_for_bath(int buffer) {
    if (!setup.pistons.per_axis)
      return this->queue_totals(
          has_barostat() ? Range{total::virial, 2} : Range{total::twice_kinetic, 1}, buffer);
    measure_atoms(buffer);
    this->queue_totals({total::twice_kinetic_along, 3}, buffer);
    this->queue_totals({total::stress, 3}, buffer);
  }

  void set_bath(const BathState& bath) override {
    status_ = StepStatus{{}, bath};
    copy_from_host(space, step_status_.data(), &status_, 1);
  }

  /// Waits for the device, and reads the status. It reports what has happened on any rank.
  void read_status() {
    copy_to_host(space, &status_, step_status_.data(), 1);
    if (!domain_) return;
    struct Faults {
      neighbours::QueueStatus queue;
      int first_unstable;
    };
    for (const Faults& theirs : ranks().all_gather(Faults{status_.queue, status_.first_unstable})) {
      status_.queue.merge(theirs.queue);
      status_.first_unstable = std::min(status_.first_unstable, theirs.first_unstable);
    }
  }

  /// Waits for the passes of `cursors_`, goes back to the last one that ran, and queues a build if
  /// the lists need one. Returns the number of an atom that has blown up.
  std::optional<int> finish_batch() {
    const Index first_launch_id = launch_id_ - (std::ssize(cursors_) - 1);
    read_status();
    const Index last_run = status_.queue.cancelled_after;
    const Index done = std::clamp(last_run, first_launch_id, launch_id_) - first_launch_id;
    cursor_ = cursors_[to_size(done)];
    list_age_ += done;
    build_confirmed_ = last_run == neighbours::QueueStatus::never;
    if (status_.first_unstable != StepStatus::no_atom) {
      cursor_.buffer = 1 - cursor_.buffer;
      return status_.first_unstable;
    }
    if (status_.queue.overflowed()) {
      tiles_.grow(status_.queue);
      build();
    } else if (!build_confirmed_) {
      last_lifetime_ = list_age_;
      wrap_and_build();
    }
    return {};
  }

  /// The passes to queue before the host reads the status: enough to outlast lists like the
  /// previous ones, or a quarter of the age of lists that have already lasted longer. A rank takes
  /// no pass until it knows that the lists of all ranks are complete.
  Index batch_size() const {
    if (domain_) return build_confirmed_ ? 1 : 0;
    if (is_cpu<Space>) return 1;
    constexpr Index max_batch = 256;
    const Index left = list_age_ <= last_lifetime_ ? last_lifetime_ - list_age_ : list_age_ / 4;
    return std::min(left + 1, max_batch);
  }

  /// Queues one pass, after the sums and the bath's update that it needs.
  void launch(const Pass& pass, int buffer) {
    StepStatus* const status = step_status_.data();
    ++launch_id_;
    if (pass.ends_step) sum_for_bath(buffer);
    if (pass.needs_bath())
      for_each(
          space, "ergodyn::pair_forces::bath", 1,
          constants_.advance_bath(pass, reference_box_, status, launch_id_, this->totals_.data()));
    if (pass.computes_forces) update_ghosts(buffer);
    setup.force_field->run_pass(
        space, traversal(pass.moves_box ? &status->bath.box_scale_before_drift : box_scale()),
        constants_.update(pass, reference_box_, status, launch_id_, storage.arrays(buffer)));
    if (pass.drift != 0) ghosts_are_current_ = false;
  }

  void wrap_and_build() {
    reference_box_ = this->box();
    status_.bath.box_scale = {1, 1, 1};
    ++this->builds_;
    for_each(space, "ergodyn::pair_forces::wrap", storage.count,
             WrapIntoBox{arrays(), rows(storage.images), reference_box_});
    build();
  }

  /// Queues the sort and the build of the lists.
  void build() {
    for_each(space, "ergodyn::pair_forces::reset_status", 1, ResetStatus{step_status_.data()});
    domain_ ? sort_domain() : sort_whole();
    cursor_.has_forces = false;
    ++launch_id_;
    tiles_.exclude(term_storage_.arrays({}).special);
    ranks().agree([&] {
      tiles_.build_lists(guard(), arrays().positions,
                         setup.force_field->has_types ? arrays().types : nullptr, stores_sorted());
    });
    ++launch_id_;
    list_age_ = 0;
    build_confirmed_ = false;
  }

  /// The atoms of a cell are ordered by number, so the lists depend only on the positions, and not
  /// on earlier sorts or on the ranks.
  void sort() { tiles_.sort(reference_box_, arrays().positions, Elements<int>{arrays().numbers}); }

  void sort_whole() {
    sort();
    storage.permute(space, cursor_.buffer, stores_sorted() ? tiles_.order() : nullptr);
    cursor_.buffer = 1 - cursor_.buffer;
    term_storage_.follow_sort(space, arrays(), reference_box_, storage.count, storage.count);
  }

  /// Renews this rank's atoms and ghosts, and sorts them. The grid is refined just when it would be
  /// on one rank, where a tile's atoms are not split.
  void sort_domain() {
    domain_->migrate(cursor_.buffer, reference_box_);
    // The tiles read the rows in the order of their cells, and wait for memory unless that is also
    // the order in which they are stored.
    tiles_.hold({storage.count, storage.count, storage.capacity()});
    sort();
    domain_->reorder(cursor_.buffer, tiles_.order());
    storage.copy_positions_to_reference(space, cursor_.buffer);
    const neighbours::TilingPlan& plan = tiles_.plan();
    for (;; tiles_.set_refinement(plan.refinement + 1)) {
      const neighbours::Grid grid = plan.grid(reference_box_);
      fetch_ghosts(2 * plan.search_radius(reference_box_, grid) - plan.radius);
      tiles_.hold({storage.count, domain_->held(), storage.capacity()});
      sort();
      std::vector<int> owned = tiles_.owned_by_tile();
      ranks().sum(owned);
      if (std::ranges::max(owned) <= plan.expected_capacity(reference_box_, grid).owned) break;
    }
    ghosts_are_current_ = true;
    this->knows_order_ = false;
  }

  /// Fetches the ghosts within `radius`, and farther ones until each atom has all its partners in
  /// bonds and angles. The distance that they needed is kept, and shrinks slowly.
  void fetch_ghosts(double radius) {
    constexpr double growth = 1.2;
    constexpr double decay = 0.995;
    for (ghost_distance_ = std::max(radius, decay * ghost_distance_);; ghost_distance_ *= growth) {
      domain_->fetch_ghosts(cursor_.buffer, reference_box_, ghost_distance_);
      term_storage_.follow_sort(space, arrays(), reference_box_, storage.count, domain_->held());
      if (term_storage_.tables().width == 0 ||
          std::ranges::max(ranks().all_gather(int{term_storage_.lacks_partner(space)})) == 0)
        return;
    }
  }

  neighbours::TiledCellList<Space> tiles_{space, setup.plan};
  Buffer<StepStatus, Space> step_status_;
  std::optional<Domain<Space>> domain_;
  double ghost_distance_ = 0;
  bool ghosts_are_current_ = false;

  std::vector<ScheduleCursor> cursors_;  ///< before the batch, and after each of its passes
  /// Numbers the queued launches. The device skips those after the one that has cancelled the
  /// queue, so a launch that may cancel it needs a number of its own.
  Index launch_id_ = 0;
  bool build_confirmed_ = true;  ///< whether the host has seen that the last build did not overflow
  Index list_age_ = 0;           ///< passes since the last build
  Index last_lifetime_ = 4;      ///< passes that the previous lists lasted
};

}  // namespace ergodyn::detail::pair_forces
