// Takes the atoms through their steps.
//
// The host queues about as many passes as the lists lasted before. The atom that first moves too
// far closes the gate, and the passes behind do nothing. So the host waits once for each new list,
// and the step at which one is made does not depend on how many passes it had queued.
#pragma once

#include <ergodyn/engines/pair_forces/setup.hpp>

namespace ergodyn::detail::pair_forces {

struct OpenGate {
  Control* control;
  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    control->signals = {};
    control->bath.growth = 1;
  }
};

template <class Space>
class Stepper {
 public:
  Stepper(const Space& space, const Setup<Space>& setup)
      : space_(space),
        setup_(setup),
        storage_(space, setup.atoms(), setup.choices.layout),
        tiles_(space, setup.plan),
        program_(setup.parameters.integrator, setup.parameters.dt,
                 setup.parameters.surroundings.dynamics),
        listed_box_(setup.box),
        control_(to_buffer(space, "ergodyn::pair_forces::control", std::vector<Control>(1))),
        totals_(zeros<double>(space, "ergodyn::pair_forces::totals", total::end)) {}

  const Space& space() const { return space_; }
  const Setup<Space>& setup() const { return setup_; }
  const Storage<Space>& storage() const { return storage_; }
  Storage<Space>& storage() { return storage_; }
  const neighbours::Tiles<Space>& tiles() const { return tiles_; }
  const Cursor& cursor() const { return cursor_; }
  Arrays arrays() const { return storage_.arrays(cursor_.side); }
  const Bath& bath() const { return known_.bath; }
  const PeriodicBox& listed_box() const { return listed_box_; }
  PeriodicBox box() const { return listed_box_.scaled(bath().growth); }
  Index builds() const { return builds_; }

  // For a sweep of the tiles between steps.
  neighbours::Gate gate() const { return {&control_.data()->signals, ticket_}; }
  const double* growth() const { return stretches() ? &control_.data()->bath.growth : nullptr; }
  const int* order() const { return setup_.parameters.tuning.sort ? nullptr : tiles_.order(); }

  Coupling coupling() const {
    return {setup_.parameters.surroundings, setup_.freedom(), listed_box_.dimensions,
            listed_box_.volume(), setup_.tail_virial};
  }

  /// Goes to that step. If an atom blows up first, returns its number, and stays before its drift.
  std::optional<int> advance_to(Index end) {
    while (cursor_.step < end || !settled_) {
      trail_.assign(1, cursor_);
      const Index first_ticket = ticket_;
      for (Index left = batch(); left > 0 && cursor_.step < end; --left) {
        const int side = cursor_.side;
        launch(program_.next(cursor_, end), side);
        trail_.push_back(cursor_);
      }
      copy_to_host(space_, &known_, control_.data(), 1);
      const Index done = std::clamp(known_.signals.closed_by, first_ticket, ticket_) - first_ticket;
      cursor_ = trail_[to_size(done)];
      age_ += done;
      settled_ = known_.signals.closed_by == neighbours::Signals::open;
      if (known_.runaway != Control::nobody) {
        cursor_.side = 1 - cursor_.side;
        return known_.runaway;
      }
      if (known_.signals.overflowed()) {
        tiles_.grow(known_.signals);
        build();
      } else if (!settled_) {
        lifetime_ = age_;
        wrap_and_build();
      }
    }
    return {};
  }

  /// After the positions have been set from outside.
  void relist() {
    wrap_and_build();
    advance_to(cursor_.step);
  }

  /// Makes the lists that a saved run had, from the positions at which it made them.
  void relist_as(Index step, const PeriodicBox& box, int refinement, const Bath& bath) {
    cursor_ = {.step = step, .side = cursor_.side};
    listed_box_ = box;
    tiles_.refine_to(refinement);
    set_bath({});
    build();
    advance_to(step);
    set_bath(bath);
  }

  void forget_forces() { cursor_.has_forces = false; }

  void evaluate_forces() {
    if (!std::exchange(cursor_.has_forces, true)) launch({.evaluates = true}, cursor_.side);
  }

  /// After the positions or the velocities have been set from outside. Returns the virial.
  double inform_bath() {
    evaluate_forces();
    const std::vector<double> sums = totals({total::virial, 2});
    Bath informed = bath();
    informed.virial = sums[total::virial];
    informed.twice_kinetic = sums[total::twice_kinetic];
    set_bath(informed);
    return informed.virial;
  }

  /// All the totals, of which the `wanted` are up to date.
  std::vector<double> totals(Range wanted, const Rows<double>& shares = {}) const {
    setup_.choices.sum(space_, setup_.atoms(), {arrays(), shares}, wanted, totals_.data(),
                       workspace_);
    return to_vector(space_, totals_);
  }

 private:
  bool stretches() const { return setup_.parameters.surroundings.dynamics == Dynamics::npt; }

  void set_bath(const Bath& bath) {
    known_ = {.bath = bath};
    copy_from_host(space_, control_.data(), &known_, 1);
  }

  /// The passes to queue before the host looks.
  Index batch() const {
    if (is_cpu<Space>) return 1;
    return std::min<Index>(age_ <= lifetime_ ? lifetime_ + 1 - age_ : 1 + age_ / 4, 256);
  }

  void launch(const Pass& pass, int side) {
    const PairParameters<>& given = setup_.parameters;
    const Arrays atoms = storage_.arrays(side);
    Control* const control = control_.data();
    ++ticket_;
    if (pass.closes) {
      const Range wanted = stretches() ? Range{total::virial, 2} : Range{total::twice_kinetic, 1};
      setup_.choices.sum(space_, setup_.atoms(), {atoms, {}}, wanted, totals_.data(), workspace_);
    }
    const bool grows = stretches() && pass.drift != 0;
    if (pass.closes || pass.opens || grows)
      for_each(space_, "ergodyn::pair_forces::bath", 1,
               MoveBath{&control->bath, totals_.data(), coupling(), pass, given.dt / 2, gate()});

    const double damping = given.dt / given.surroundings.thermostat_time;
    setup_.field().move(
        space_, tiles_, order(), grows ? &control->bath.growth_before_drift : growth(),
        {atoms, pass, control, ticket_, setup_.cutoff, setup_.plan.radius, centre(), noise_key_,
         std::exp(-damping), -std::expm1(-2 * damping) * given.surroundings.temperature,
         listed_box_.dimensions, stretches()});
  }

  /// In two dimensions the atoms are at z = 0, and stay there.
  Vector3 centre() const {
    const Vector3 at = listed_box_.centre();
    return {at[0], at[1], listed_box_.dimensions == 3 ? at[2] : 0};
  }

  void wrap_and_build() {
    listed_box_ = box();
    known_.bath.growth = 1;
    ++builds_;
    for_each(space_, "ergodyn::pair_forces::wrap", setup_.atoms(),
             Wrap{arrays().positions, arrays().numbers, rows(storage_.images), listed_box_});
    build();
  }

  /// A cell's atoms are in the order of their numbers, so the lists depend on the positions alone.
  void build() {
    const bool sorts = setup_.parameters.tuning.sort;
    for_each(space_, "ergodyn::pair_forces::open", 1, OpenGate{control_.data()});
    tiles_.sort(listed_box_, arrays().positions, Elements<int>{arrays().numbers});
    storage_.permute(space_, cursor_.side, sorts ? tiles_.order() : nullptr);
    cursor_.side = 1 - cursor_.side;
    cursor_.has_forces = false;
    ++ticket_;
    tiles_.link(gate(), arrays().positions, setup_.field().types() > 0 ? arrays().types : nullptr,
                sorts);
    ++ticket_;
    age_ = 0;
    settled_ = false;
  }

  Space space_;
  Setup<Space> setup_;
  Storage<Space> storage_;
  neighbours::Tiles<Space> tiles_;
  Program program_;
  RandomKey noise_key_ = setup_.key(noise_stream);
  PeriodicBox listed_box_;
  Buffer<Control, Space> control_;
  Control known_;  ///< as it was when the host last looked
  Buffer<double, Space> totals_;
  mutable Workspace<Space> workspace_;

  Cursor cursor_;
  std::vector<Cursor> trail_;  ///< before the batch, and after each of its passes
  Index ticket_ = 0;
  bool settled_ = true;  ///< whether the host has seen that the last build had room
  Index age_ = 0;        ///< of the lists, in passes
  Index lifetime_ = 4;   ///< of those before
  Index builds_ = 0;
};

}  // namespace ergodyn::detail::pair_forces
