// Stepper owns the state of molecular dynamics on the device, and is the interface to its time
// loop. There are two such loops: tiled_stepper.hpp for systems of any size, on any number of
// ranks, and resident/stepper.hpp for small systems on a GPU.
#pragma once

#include <ergodyn/engines/pair_forces/detail/setup.hpp>

namespace ergodyn::detail::pair_forces {

/// With several ranks, all functions that launch kernels are collective.
template <class Space>
class Stepper {
 public:
  Space space;
  Setup<Space> setup;
  AtomStorage<Space> storage;

  /// This rank starts with its share of the atoms' numbers. `atoms` is the start, or null for a
  /// crystal.
  Stepper(const Space& instance, const Setup<Space>& constants, const Atoms* atoms)
      : space(instance),
        setup(constants),
        storage(space, first_share().count, ranks().size() == 1, first_capacity(),
                setup.policies.layout, inverse_masses()),
        term_storage_(space, *setup.force_field, setup.contents, atoms, *setup.partners,
                      *setup.parameters.special_bonds, first_share(), storage.capacity()),
        totals_(zeros<double>(space, "ergodyn::pair_forces::totals", total::end)) {
    setup.partners.reset();  // only the device needs them from now on
  }
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  virtual ~Stepper() = default;

  const Communicator& ranks() const { return setup.ranks(); }
  Range first_share() const { return ranks().share(setup.atoms()); }
  const ScheduleCursor& cursor() const { return cursor_; }
  AtomArrays arrays() const { return storage.arrays(cursor_.buffer); }
  const BathState& bath() const { return status_.bath; }
  /// The box when the lists were built. A barostat has since scaled it to box().
  const PeriodicBox& reference_box() const { return reference_box_; }
  PeriodicBox box() const { return reference_box_.scaled(bath().box_scale); }
  /// The table of the present positions.
  const auto& positions() const { return storage.positions[to_size(cursor_.buffer)]; }
  Index builds() const { return builds_; }

  /// The bath's term in the conserved energy.
  double bath_energy() const {
    return constants_.bath_during(cursor_.step - 1, reference_box_).energy(bath());
  }

  /// Advances to step `end`, and waits for that. If an atom blows up first, returns its number, and
  /// leaves the positions as they were before that drift. Throws an InputError if the atoms become
  /// too dense for the lists.
  virtual std::optional<int> advance_to(Index end) = 0;

  /// Moves each atom by its velocity times `time`, outside any step, and waits for the instance.
  /// The lists must have been built for the present box. Returns and throws as advance_to does.
  virtual std::optional<int> displace(double time) = 0;

  /// Rebuilds the lists after the positions have been set from outside.
  virtual void rebuild_lists() = 0;

  /// Returns TilingPlan::refinement, which grows when the atoms gather in part of the box. It fixes
  /// the order of the sums, so a checkpoint stores it.
  virtual int refinement() const = 0;

  /// Rebuilds the lists of a checkpoint. The present positions must be the reference positions that
  /// it stored. The caller then loads the positions and velocities.
  virtual void restore_lists(Index step, const PeriodicBox& box, int refinement,
                             const BathState& bath) = 0;

  /// Stores the forces of the present positions, unless they are stored already.
  virtual void evaluate_forces() = 0;

  /// Says that the arrays have been changed from outside, and the stored forces are lost.
  virtual void forget_forces() { cursor_.has_forces = false; }

  /// Measures the present state, and returns the array of sums.hpp. It has at least the totals
  /// `wanted`, which may be any but the minimiser's.
  virtual Totals measure(Range wanted) = 0;

  /// Computes `wanted` totals of the velocities and the stored forces, and returns the whole array.
  /// Waits for the instance.
  Totals totals(Range wanted, double force_tolerance = 0) {
    queue_totals(wanted, cursor_.buffer, force_tolerance);
    return fetch(space, reinterpret_cast<const Totals*>(totals_.data()));
  }

  /// Recomputes the bath's virial and kinetic energy after positions or velocities have been set
  /// from outside. Returns the virial.
  double refresh_bath() {
    forget_forces();
    evaluate_forces();
    constexpr int first = total::twice_kinetic_along;
    const Totals sums = setup.pistons.per_axis ? measure({first, total::stress + 3 - first})
                                               : totals({total::virial, 2});
    BathState updated = bath();
    updated.virial = {sums[total::virial], 0, 0};
    read_totals(updated, sums.values, setup.pistons);
    set_bath(updated);
    return sums[total::virial];
  }

  /// Queues ComputeDisplacements.
  void compute_displacements(bool reset) {
    for_each(
        space, "ergodyn::pair_forces::displace", storage.count,
        ComputeDisplacements{arrays(), rows(storage.images), rows(storage.origins), box(), reset});
    if (reset) forget_forces();  // and with them any measurement
  }

 protected:
  virtual void set_bath(const BathState& bath) = 0;

  /// The order of the atoms of all ranks, which is found anew if the lists have been rebuilt.
  SortedOrder<Space>& sorted_order() {
    if (!std::exchange(knows_order_, true)) {
      neighbours::TilingPlan plan = setup.plan;
      plan.refinement = refinement();
      order_.find(ranks(), {arrays().reference, reference_box_, plan.grid(reference_box_)},
                  arrays().numbers, storage.count);
    }
    return order_;
  }

  void queue_totals(Range wanted, int buffer, double force_tolerance = 0) {
    setup.policies.sum({space,
                        storage.count,
                        {storage.arrays(buffer), rows(storage.per_atom), force_tolerance},
                        wanted,
                        totals_.data(),
                        workspace_,
                        ranks(),
                        [this]() -> SortedOrder<Space>& { return sorted_order(); }});
  }

  TermStorage<Space> term_storage_;
  StepConstants constants_ = setup.step_constants();
  PeriodicBox reference_box_ = setup.contents.box;
  StepStatus status_;  ///< the last copy that the host has read
  ScheduleCursor cursor_;
  Index builds_ = 0;
  Buffer<double, Space> totals_;
  bool knows_order_ = false;

 private:
  Index first_capacity() const {
    if (ranks().size() == 1) return setup.atoms();
    const double share = held_share(ranks(), setup.contents.box, setup.plan.radius);
    return static_cast<Index>(share * static_cast<double>(setup.atoms())) + 1;
  }

  Buffer<double, Space> inverse_masses() const {
    std::vector<double> inverses = setup.contents.masses;
    for (double& mass : inverses) mass = 1 / (setup.units.kinetic * mass);
    return to_buffer(space, "ergodyn::pair_forces::atoms", inverses);
  }

  Workspace<Space> workspace_;
  SortedOrder<Space> order_{space};
};

}  // namespace ergodyn::detail::pair_forces
