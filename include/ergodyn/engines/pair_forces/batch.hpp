// PairBatch advances many small systems of molecular dynamics at once, such as replicas or the
// points of a scan.
#pragma once

#include <ergodyn/engines/pair_forces/system.hpp>

#include <deque>

namespace ergodyn {

/// The most atoms of a system that stays on the chip of a GPU.
inline constexpr Index max_resident_atoms = detail::pair_forces::resident::max_atoms;

/// Independent systems that advance together. Each has its own box, parameters and lists, and gets
/// the bits that it would have alone.
///
/// Resident systems with the same number of atoms and the same types of terms share each launch.
/// Any others take their steps one after another.
template <ExecutionSpace Space>
class PairBatch {
 public:
  /// Makes an empty batch, whose systems must run on the instance `space`.
  explicit PairBatch(const Space& space) : space_(space), kernels_(space) {}

  /// Takes over a system, such as an Md. The returned reference lasts as long as the batch. Throws
  /// an InputError if the system runs on another instance of a GPU.
  PairSystem<Space>& add(PairSystem<Space> system) {
    require(!system.is_resident() || detail::same_instance(system.space(), space_),
            "the systems of a batch must run on the instance of the batch");
    PairSystem<Space>& added = systems_.emplace_back(std::move(system));
    if (auto* const stepper = added.resident()) {
      stepper->leave_own_group();
      if (std::ranges::none_of(groups_, [&](Group& group) { return group.try_add(*stepper); }))
        groups_.emplace_back(*stepper);
    }
    return added;
  }

  /// The number of systems.
  Index size() const { return std::ssize(systems_); }
  /// System i, in the order in which they were added. It may also be changed or advanced alone, but
  /// not assigned to.
  PairSystem<Space>& operator[](Index i) { return systems_.at(to_size(i)); }

  /// Advances each system by `steps` steps, and waits for that. If one blows up, throws its
  /// UnstableRun.
  void advance(Index steps) {
    for (const PairSystem<Space>& system : systems_) {
      require_within<Index>("steps", steps, 0, max_md_steps - system.step());
      system.checked_stepper();
    }
    while (steps > 0) {
      Index now = steps;
      for (const PairSystem<Space>& system : systems_)
        now = std::min(now, system.steps_to_sample());
      for (Group& group : groups_) group.advance(now);
      // A resident system is there already, unless it has blown up.
      for (PairSystem<Space>& system : systems_)
        system.advance_to(system.step() + (system.is_resident() ? 0 : now));
      for (PairSystem<Space>& system : systems_) {
        kernels_.next_system();
        // The ranks of a divided system exchange their counts, which no other thread may do.
        system.ranks().size() > 1 ? system.sample_now_if_due() : system.sample_if_due(kernels_);
      }
      kernels_.finish();
      steps -= now;
    }
  }

  /// The first system whose blow-up has been thrown, if there is one.
  std::optional<Index> first_failed() const {
    for (Index i = 0; i < size(); ++i) {
      if (!systems_[to_size(i)].failure_.empty()) return i;
    }
    return {};
  }

 private:
  using Group = detail::pair_forces::resident::Group<Space>;

  Space space_;
  std::deque<PairSystem<Space>> systems_;
  std::deque<Group> groups_;
  KernelBatch<Space> kernels_;
};

}  // namespace ergodyn
