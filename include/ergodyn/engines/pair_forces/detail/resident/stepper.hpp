// The time loop of small systems, which one kernel keeps on the chip; launch.hpp explains that
// kernel. ResidentStepper is the Stepper of one system, and a Group launches the kernel for one or
// many of them.
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>
#include <ergodyn/primitives/detail/mailbox.hpp>

#include <typeinfo>

namespace ergodyn::detail::pair_forces::resident {

template <class Space>
class ResidentStepper;

template <class Space>
Shape shape_of(const Setup<Space>& setup) {
  const ForceField<Space>& terms = *setup.force_field;
  return {.atoms = static_cast<int>(setup.atoms()),
          .types = setup.contents.types(),
          .passes = TabledPass::row_of(setup.schedule.operations(), false, false),
          .term_bytes = terms.term_bytes,
          .staged_columns = static_cast<int>(terms.staged_columns.size()),
          .columns = static_cast<int>(terms.columns().size()),
          .partners = setup.partners->width(),
          .general = terms.needs_general};
}

template <class Space>
MemoryPlan memory_plan(const Space& space, const Shape& shape) {
  return {shape, sizeof(BlockContext), max_shared_bytes(space)};
}

/// Whether a system stays on the chip: it must suit the kernel, and its tile and passes must fit in
/// shared memory.
template <class Space>
bool fits(const Space& space, const Setup<Space>& setup) {
  if (!setup.suits_resident_kernel()) return false;
  const MemoryPlan memory = memory_plan(space, shape_of(setup));
  return memory.is_shared[part::tile] && memory.is_shared[part::passes];
}

/// Systems that each launch advances together. They must outlive the group.
template <class Space>
class Group {
 public:
  using Member = ResidentStepper<Space>;

  explicit Group(Member& first)
      : space_(first.space),
        members_{&first},
        memory_(memory_plan(space_, first.shape_)),
        max_blocks_(max_blocks(space_)) {}
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group() {
    if (steps_ahead_ > 0) wait_for(space_);
  }

  /// Adds a system if the same kernel can run it, and returns whether it did.
  bool try_add(Member& member) {
    const Member& first = *members_[0];
    const ForceField<Space>& ours = *first.setup.force_field;
    const ForceField<Space>& theirs = *member.setup.force_field;
    if (member.shape_ != first.shape_ || typeid(ours) != typeid(theirs) ||
        !same_instance(member.space, space_))
      return false;
    members_.push_back(&member);
    return true;
  }

  /// Carries out a command that takes no steps, and waits for it.
  void run(const Command& command) {
    start(command);
    finish(0);
  }

  /// Advances every member, and waits for that. After two calls with the same few steps, the device
  /// starts on as many more, which the next call will probably ask for.
  void advance(Index steps) {
    const auto next_launch = [](Index left) {
      return static_cast<int>(std::min<Index>(left, Command::max_steps));
    };
    const bool repeats = std::exchange(last_steps_, steps) == steps && steps <= Command::max_steps;
    for (Index left = steps; left > 0;) {
      const int now = next_launch(left);
      if (steps_ahead_ != now || !is_pending())
        start({.from_pending = steps_ahead_ == 0 && is_pending(), .steps = now});
      left -= now;
      finish(next_launch(left == 0 && repeats ? steps : left));
    }
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::resident";

  /// Whether nothing but this group has changed the members since its last launch.
  bool is_pending() const {
    return std::ranges::all_of(members_,
                               [&](const Member* one) { return one->pending_from_ == id_; });
  }

  /// Launches a command. Unless it goes on from the pending state, it takes that of the host.
  void start(const Command& command) {
    if (length(systems_) != std::ssize(members_)) allocate_all();
    for (Member* member : members_) {
      if (!command.from_pending) member->upload_state();
      member->pending_from_ = id_;
    }
    launch(command);
  }

  /// Commits the latest launch, starts the next `steps_ahead` steps, and waits for the former.
  void finish(int steps_ahead) {
    const Mailbox<Space>& results = *mailboxes_[latest_];
    launch({.from_pending = true, .runs = steps_ahead > 0, .steps = steps_ahead});
    steps_ahead_ = steps_ahead;
    const std::span<const State> states = results.template collect<State>(std::ssize(members_));
    for (std::size_t k = 0; k < states.size(); ++k) members_[k]->take(states[k]);
  }

  /// A block gets at least a few warps' worth of atoms, and a larger team would only wait longer.
  int team_size() const {
    constexpr int min_atoms_per_block = 32;
    constexpr int max_team_size = 32;
    if (is_cpu<Space>) return 1;
    const int wanted = std::min(members_[0]->shape_.atoms / min_atoms_per_block, max_team_size);
    return std::max(1, std::min(wanted, max_blocks_ / static_cast<int>(members_.size())));
  }

  Launch launch_of(const Command& command) const {
    const auto count = static_cast<int>(members_.size());
    return {.systems = systems_.data(),
            .count = count,
            .shape = members_[0]->shape_,
            .memory = memory_,
            .command = command,
            .teams = std::min(count, max_blocks_),
            .team_size = team_size(),
            .global_memory = global_memory_.data(),
            .exchange = exchange_.data(),
            .rounds = rounds_.data(),
            .results = nullptr};
  }

  void launch(const Command& command) {
    Launch arguments = launch_of(command);
    if (command.runs) latest_ = 1 - latest_;
    arguments.results = static_cast<State*>(mailboxes_[latest_]->data());
    members_[0]->setup.force_field->run_resident(space_, arguments);
    if (command.runs) mailboxes_[latest_]->close();
  }

  void allocate_all() {
    wait_for(space_);
    std::vector<System> systems;
    systems.reserve(members_.size());
    for (const Member* member : members_) systems.push_back(member->system());
    systems_ = to_buffer(space_, label, systems);
    const Launch sizes = launch_of({});
    const Index block_bytes = memory_.global_bytes + (is_cpu<Space> ? memory_.shared_bytes : 0);
    global_memory_ = allocate<char>(space_, label, block_bytes * sizes.teams * sizes.team_size);
    exchange_ = zeros<std::uint64_t>(
        space_, label,
        sizes.team_size > 1 ? Launch::exchange_words * sizes.teams * sizes.exchange_length() : 0);
    rounds_ = zeros<unsigned>(space_, label, sizes.teams * sizes.team_size);
    for (auto& mailbox : mailboxes_)
      mailbox = std::make_unique<Mailbox<Space>>(space_, sizes.count * Index{sizeof(State)});
  }

  Space space_;
  std::vector<Member*> members_;
  MemoryPlan memory_;
  int max_blocks_;
  /// Marks the members whose pending state is from this group. No later group can have the same.
  std::shared_ptr<const char> id_ = std::make_shared<char>();
  Buffer<System, Space> systems_;
  Buffer<char, Space> global_memory_;
  Buffer<std::uint64_t, Space> exchange_;
  Buffer<unsigned, Space> rounds_;
  std::array<std::unique_ptr<Mailbox<Space>>, 2> mailboxes_;
  std::size_t latest_ = 0;  ///< the mailbox of the latest launch that runs
  int steps_ahead_ = 0;     ///< that the pending state is ahead of the committed one
  Index last_steps_ = 0;    ///< of the previous call of `advance`
};

template <class Space>
class ResidentStepper final : public Stepper<Space> {
  using Base = Stepper<Space>;

 public:
  using Base::space, Base::setup, Base::storage;

  ResidentStepper(const Space& instance, const Setup<Space>& constants, const Atoms* atoms)
      : Base(instance, constants, atoms),
        shape_(shape_of(constants)),
        capacity_(setup.resident_list_capacity()),
        pending_(allocate<double>(space, label, pending_columns * setup.atoms())),
        pending_images_(allocate<int>(space, label, 3 * setup.atoms())),
        state_(allocate<State>(space, label, 1)),
        groups_(zeros<neighbours::SlotGroup>(space, label, setup.atoms() * pieces * capacity_)),
        heads_(zeros<std::uint32_t>(space, label, setup.atoms())),
        passes_(to_buffer(space, label, pass_table(setup.schedule))),
        temperatures_(to_buffer(space, label, setup.parameters.temperature_schedule.points())),
        pressures_(to_buffer(space, label, setup.parameters.pressure_schedule.points())) {}

  /// Frees the memory of the group in which the system runs alone.
  void leave_own_group() { own_group_.reset(); }

  std::optional<int> advance_to(Index end) override {
    if (end > cursor_.step && !has_failed_) own_group().advance(end - cursor_.step);
    return outcome();
  }

  std::optional<int> displace(double time) override {
    own_group().run({.displacement = time});
    return outcome();
  }

  void rebuild_lists() override {
    own_group().run({.wraps = true});
    outcome();
  }

  /// There are no tiles, but a checkpoint from a CPU keeps its value.
  int refinement() const override { return refinement_; }

  void restore_lists(Index step, const PeriodicBox& box, int refinement,
                     const BathState& bath) override {
    storage.copy_positions_to_reference(space, 0);
    cursor_ = ScheduleCursor{.step = step};
    this->reference_box_ = box;
    refinement_ = refinement;
    has_failed_ = has_collapsed_ = false;
    set_bath(bath);
    forget_forces();
  }

  /// Every launch ends with the forces and a measurement.
  void evaluate_forces() override {
    if (!cursor_.has_forces) own_group().run({});
  }

  void forget_forces() override {
    Base::forget_forces();
    pending_from_.reset();
  }

  Totals measure(Range /*wanted*/) override {
    evaluate_forces();
    return measured_;
  }

 private:
  friend class Group<Space>;
  using Base::cursor_, Base::status_;
  static constexpr const char* label = "ergodyn::pair_forces::resident";
  static constexpr int pending_columns = 3 + 3 + 4 + 4;

  Group<Space>& own_group() { return own_group_ ? *own_group_ : own_group_.emplace(*this); }

  void set_bath(const BathState& bath) override {
    status_ = StepStatus{{}, bath};
    pending_from_.reset();
  }

  std::optional<int> outcome() const {
    require(!has_collapsed_, "the box has shrunk to less than ", collapsed_width_in_radii,
            " of the cutoff and the skin");
    if (status_.first_unstable == StepStatus::no_atom) return {};
    return status_.first_unstable;
  }

  System system() const {
    const Index count = setup.atoms();
    const auto pending = [&](int column) {
      return Rows<double>{pending_.data() + column * count, {1, count}};
    };
    const AtomArrays atoms = storage.arrays(0);
    StepConstants constants = this->constants_;
    constants.temperatures.points = temperatures_.data();
    constants.pressures.points = pressures_.data();
    return {.constants = constants,
            .passes = passes_.data(),
            .terms = setup.force_field->resident_terms,
            .committed = {atoms.positions, atoms.reference, atoms.velocities, atoms.forces,
                          rows(storage.images)},
            .pending = {pending(0),
                        pending(3),
                        pending(6),
                        pending(10),
                        {pending_images_.data(), {1, count}}},
            .state = state_.data(),
            .numbers = atoms.numbers,
            .types = atoms.types,
            .inverse_masses = atoms.inverse_masses,
            .origins = rows(storage.origins),
            .term_tables = this->term_storage_.tables(),
            .term_arrays = this->term_storage_.arrays({}),
            .groups = groups_.data(),
            .heads = heads_.data(),
            .capacity = capacity_};
  }

  void upload_state() const {
    fill(space, state_.data(), 1,
         State{status_, cursor_, this->reference_box_, this->builds_, has_collapsed_});
  }

  void take(const State& state) {
    status_ = state.status;
    cursor_ = state.cursor;
    cursor_.buffer = 0;
    this->reference_box_ = state.box;
    this->builds_ = state.builds;
    has_collapsed_ = state.has_collapsed;
    has_failed_ = state.has_failed();
    measured_ = state.totals;
  }

  Shape shape_;
  int capacity_;
  Buffer<double, Space> pending_;
  Buffer<int, Space> pending_images_;
  Buffer<State, Space> state_;
  Buffer<neighbours::SlotGroup, Space> groups_;
  Buffer<std::uint32_t, Space> heads_;
  Buffer<TabledPass, Space> passes_;
  Buffer<Schedule::Point, Space> temperatures_;
  Buffer<Schedule::Point, Space> pressures_;
  Totals measured_{};
  int refinement_ = 0;
  bool has_collapsed_ = false;
  bool has_failed_ = false;
  /// The group whose launch has left the pending state, unless the host has changed the state
  /// since.
  std::shared_ptr<const char> pending_from_;
  std::optional<Group<Space>> own_group_;
};

}  // namespace ergodyn::detail::pair_forces::resident
