// The time loop of molecular dynamics: queues the passes of the integrator (schedule.hpp), and
// rebuilds the neighbour lists when they expire.
//
// On a GPU the host queues about as many passes as the previous lists lasted, without waiting. The
// first atom to move half the skin cancels the passes behind it (neighbours/launch_guard.hpp). The
// host thus waits about once for each build, and the step of a build does not depend on how many
// passes were queued.
#pragma once

#include <ergodyn/engines/pair_forces/detail/setup.hpp>

namespace ergodyn::detail::pair_forces {

/// The single-thread kernel that clears the cancellation and the box's scale before a build.
struct ResetStatus {
  StepStatus* step_status;
  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    step_status->queue = {};
    step_status->bath.box_scale = {1, 1, 1};
  }
};

/// Owns the atoms, their neighbour lists and the bath on the device, and advances them.
template <class Space>
class Stepper {
 public:
  Space space;
  Setup<Space> setup;
  AtomStorage<Space> storage{space, setup.atoms(), setup.policies.layout};
  neighbours::TiledCellList<Space> tiles{space, setup.plan};

  /// `atoms` is the start, or null for a crystal.
  Stepper(const Space& instance, const Setup<Space>& constants, const Atoms* atoms)
      : space(instance),
        setup(constants),
        term_storage_(space, *setup.force_field, setup.contents, atoms, *setup.partners,
                      *setup.parameters.special_bonds),
        step_status_(to_buffer(space, "ergodyn::pair_forces::status", std::vector<StepStatus>(1))),
        totals_(zeros<double>(space, "ergodyn::pair_forces::totals", total::end)) {
    tiles.exclude(term_storage_.partners(PartnerTable::special));
    setup.partners.reset();  // only the device needs them from now on
  }

  const ScheduleCursor& cursor() const { return cursor_; }
  AtomArrays arrays() const { return storage.arrays(cursor_.buffer); }
  const BathState& bath() const { return host_status_.bath; }
  /// The box when the lists were built. A barostat has since scaled it to box().
  const PeriodicBox& reference_box() const { return reference_box_; }
  PeriodicBox box() const { return reference_box_.scaled(bath().box_scale); }
  /// The table of the present positions.
  const auto& positions() const { return storage.positions[to_size(cursor_.buffer)]; }
  Index builds() const { return builds_; }

  // The arguments for a traversal of the tiles between steps; see ForceField.
  neighbours::LaunchGuard guard() const { return {&step_status_.data()->queue, launch_id_}; }
  const Vector3* box_scale() const {
    return has_barostat() ? &step_status_.data()->bath.box_scale : nullptr;
  }

  /// The bath's constants during the step from `step` to `step + 1`.
  BathParameters bath_parameters(Index step) const {
    const Surroundings& surroundings = setup.parameters.surroundings;
    return {surroundings.dynamics,
            setup.targets(std::max<Index>(step, 0)),
            surroundings.thermostat_time,
            surroundings.barostat_time,
            setup.pistons,
            setup.degrees_of_freedom(),
            reference_box_.dimensions,
            reference_box_.volume(),
            setup.force_field->tail_virial};
  }

  /// Queues the kernels that fill `storage.per_atom` with the stress and the energy.
  void measure_atoms(int buffer) const {
    setup.force_field->measure(traversal(box_scale()), guard(), storage.arrays(buffer),
                               rows(storage.per_atom));
  }

  /// Advances to step `end`, and waits for the instance. If an atom blows up first, returns its
  /// number, and leaves the positions as they were before that drift. Throws an InputError if the
  /// atoms become too dense for the lists.
  std::optional<int> advance_to(Index end) {
    while (cursor_.step < end || !build_confirmed_) {
      cursors_.assign(1, cursor_);
      for (Index left = batch_size(); left > 0 && cursor_.step < end; --left) {
        const int buffer = cursor_.buffer;
        launch(schedule_.next(cursor_, end), buffer);
        cursors_.push_back(cursor_);
      }
      if (const std::optional<int> unstable = finish_batch()) return unstable;
    }
    return {};
  }

  /// Moves each atom by its velocity times `time`, outside any step, and waits for the instance.
  /// The lists must have been built for the present box. Returns and throws as advance_to does.
  std::optional<int> displace(double time) {
    cursors_.assign(1, cursor_);
    launch({.drift = time}, cursor_.buffer);
    cursor_.buffer = 1 - cursor_.buffer;
    cursor_.has_forces = false;
    cursors_.push_back(cursor_);
    const std::optional<int> unstable = finish_batch();
    return unstable ? unstable : advance_to(cursor_.step);
  }

  /// Rebuilds the lists after the positions have been set from outside.
  void rebuild_lists() {
    wrap_and_build();
    advance_to(cursor_.step);
  }

  /// Rebuilds the lists of a checkpoint. The present positions must be the reference positions that
  /// it stored. `refinement` is how far the tiles, the blocks of cells that the lists are built
  /// from, had been subdivided to fit the atoms; it fixes the order of the sums.
  void restore_lists(Index step, const PeriodicBox& box, int refinement, const BathState& bath) {
    cursor_ = {.step = step, .buffer = cursor_.buffer};
    reference_box_ = box;
    tiles.set_refinement(refinement);
    set_bath({});
    build();
    advance_to(step);
    set_bath(bath);
  }

  void forget_forces() { cursor_.has_forces = false; }

  /// Stores the forces of the present positions, unless they are stored already.
  void evaluate_forces() {
    if (!std::exchange(cursor_.has_forces, true)) launch({.computes_forces = true}, cursor_.buffer);
  }

  /// Recomputes the bath's virial and kinetic energy after positions or velocities have been set
  /// from outside. Returns the virial.
  double refresh_bath() {
    evaluate_forces();
    if (setup.pistons.per_axis) sum_for_bath(cursor_.buffer);
    const std::vector<double> sums = totals({total::virial, 2});
    BathState updated = bath();
    updated.virial = {sums[total::virial], 0, 0};
    read_totals(updated, sums.data(), setup.pistons);
    set_bath(updated);
    return sums[total::virial];
  }

  /// Computes the `wanted` totals, and returns the whole array of them; see sums.hpp. Waits for the
  /// instance.
  std::vector<double> totals(Range wanted, double force_tolerance = 0) const {
    queue_totals(wanted, cursor_.buffer, force_tolerance);
    return to_vector(space, totals_);
  }

 private:
  bool has_barostat() const { return setup.pistons.count > 0; }

  PairTraversal<Space> traversal(const Vector3* scale) const {
    return {tiles, setup.parameters.tuning.sort ? nullptr : tiles.order(), scale,
            term_storage_.arrays(rows(storage.images))};
  }

  void queue_totals(Range wanted, int buffer, double force_tolerance = 0) const {
    setup.policies.sum(space, setup.atoms(),
                       {storage.arrays(buffer), rows(storage.per_atom), force_tolerance}, wanted,
                       totals_.data(), workspace_);
  }

  /// Queues the totals that `read_totals` needs. The force kernel gives only the trace of the
  /// stress.
  void sum_for_bath(int buffer) const {
    if (!setup.pistons.per_axis)
      return queue_totals(has_barostat() ? Range{total::virial, 2} : Range{total::twice_kinetic, 1},
                          buffer);
    measure_atoms(buffer);
    queue_totals({total::twice_kinetic_along, 3}, buffer);
    queue_totals({total::stress, 3}, buffer);
  }

  void set_bath(const BathState& bath) {
    host_status_ = {.bath = bath};
    copy_from_host(space, step_status_.data(), &host_status_, 1);
  }

  /// Waits for the passes of `cursors_`, goes back to the last one that ran, and queues a build if
  /// the lists need one. Returns the number of an atom that has blown up.
  std::optional<int> finish_batch() {
    const Index first_launch_id = launch_id_ - (std::ssize(cursors_) - 1);
    copy_to_host(space, &host_status_, step_status_.data(), 1);
    const Index last_run = host_status_.queue.cancelled_after;
    const Index done = std::clamp(last_run, first_launch_id, launch_id_) - first_launch_id;
    cursor_ = cursors_[to_size(done)];
    list_age_ += done;
    build_confirmed_ = last_run == neighbours::QueueStatus::never;
    if (host_status_.first_unstable != StepStatus::no_atom) {
      cursor_.buffer = 1 - cursor_.buffer;
      return host_status_.first_unstable;
    }
    if (host_status_.queue.overflowed()) {
      tiles.grow(host_status_.queue);
      build();
    } else if (!build_confirmed_) {
      last_lifetime_ = list_age_;
      wrap_and_build();
    }
    return {};
  }

  /// The passes to queue before the host reads the status: enough to outlast lists like the
  /// previous ones, or a quarter of the age of lists that have already lasted longer.
  Index batch_size() const {
    if (is_cpu<Space>) return 1;
    constexpr Index max_batch = 256;
    const Index left = list_age_ <= last_lifetime_ ? last_lifetime_ - list_age_ : list_age_ / 4;
    return std::min(left + 1, max_batch);
  }

  /// Queues one pass, after the sums and the bath's update that it needs.
  void launch(const Pass& pass, int buffer) {
    const PairParameters<>& parameters = setup.parameters;
    StepStatus* const step_status = step_status_.data();
    ++launch_id_;
    if (pass.ends_step) sum_for_bath(buffer);
    if (pass.ends_step || pass.starts_step || pass.moves_box)
      for_each(space, "ergodyn::pair_forces::bath", 1,
               AdvanceBath{&step_status->bath, totals_.data(),
                           bath_parameters(pass.step - (pass.starts_step ? 1 : 0)),
                           setup.targets(pass.step), pass, parameters.dt / 2, guard()});

    const double damping = parameters.dt / parameters.surroundings.thermostat_time;
    const double thermal_energy = setup.targets(std::max<Index>(pass.langevin_step, 0)).temperature;
    setup.force_field->run_pass(
        space, traversal(pass.moves_box ? &step_status->bath.box_scale_before_drift : box_scale()),
        {storage.arrays(buffer), pass, step_status, launch_id_, setup.cutoff, setup.plan.radius,
         reference_box_.centre(), setup.force_field->noise_key, std::exp(-damping),
         -std::expm1(-2 * damping) * thermal_energy, reference_box_.dimensions});
  }

  void wrap_and_build() {
    reference_box_ = box();
    host_status_.bath.box_scale = {1, 1, 1};
    ++builds_;
    for_each(
        space, "ergodyn::pair_forces::wrap", setup.atoms(),
        WrapIntoBox{arrays().positions, arrays().numbers, rows(storage.images), reference_box_});
    build();
  }

  /// Queues the sort and the build of the lists. The atoms of a cell are ordered by number, so the
  /// lists depend only on the positions, and not on earlier sorts.
  void build() {
    const bool sorts = setup.parameters.tuning.sort;
    for_each(space, "ergodyn::pair_forces::reset_status", 1, ResetStatus{step_status_.data()});
    tiles.sort(reference_box_, arrays().positions, Elements<int>{arrays().numbers});
    storage.permute(space, cursor_.buffer, sorts ? tiles.order() : nullptr);
    cursor_.buffer = 1 - cursor_.buffer;
    cursor_.has_forces = false;
    term_storage_.follow_sort(space, arrays(), reference_box_);
    ++launch_id_;
    tiles.build_lists(guard(), arrays().positions,
                      setup.force_field->has_types ? arrays().types : nullptr, sorts);
    ++launch_id_;
    list_age_ = 0;
    build_confirmed_ = false;
  }

  TermStorage<Space> term_storage_;
  StepSchedule schedule_{setup.parameters};
  PeriodicBox reference_box_ = setup.contents.box;
  Buffer<StepStatus, Space> step_status_;
  StepStatus host_status_;  ///< the last copy that the host has read
  Buffer<double, Space> totals_;
  mutable Workspace<Space> workspace_;

  ScheduleCursor cursor_;
  std::vector<ScheduleCursor> cursors_;  ///< before the batch, and after each of its passes
  /// Numbers the queued launches. The device skips those after the one that has cancelled the
  /// queue, so a launch that may cancel it needs a number of its own.
  Index launch_id_ = 0;
  bool build_confirmed_ = true;  ///< whether the host has seen that the last build did not overflow
  Index list_age_ = 0;           ///< passes since the last build
  Index last_lifetime_ = 4;      ///< passes that the previous lists lasted
  Index builds_ = 0;
};

}  // namespace ergodyn::detail::pair_forces
