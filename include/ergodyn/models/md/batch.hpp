// MdBatch advances and analyses many systems of molecular dynamics together. replicas.hpp makes one
// model of them, whose results pool theirs.
#pragma once

#include <ergodyn/engines/pair_forces/batch.hpp>
#include <ergodyn/models/md/analysis.hpp>
#include <ergodyn/run/lockstep.hpp>

namespace ergodyn {

/// A PairBatch in which each system has an AnalysedMd. The kernels of their samples are merged too,
/// and each system's results have the bits that they would have alone.
template <ExecutionSpace Space>
class MdBatch {
 public:
  /// One system with its analysis. It is Runnable.
  using Member = AnalysedMd<PairSystem<Space>&>;

  /// Makes an empty batch, whose systems must run on the instance `space`.
  explicit MdBatch(const Space& space)
      : systems_(space), kernels_(std::make_shared<KernelBatch<Space>>(space)) {}

  /// Takes over a system, such as an Md. The returned reference lasts as long as the batch. Throws
  /// as PairBatch::add and the constructor of AnalysedMd do.
  Member& add(PairSystem<Space> system, const MdAnalysis& analysis = {}) {
    with_analysis({}, analysis, system.atoms(), system.box().dimensions);  // checks it
    return members_.emplace_back(Member(systems_.add(std::move(system)), analysis, kernels_));
  }

  /// The number of systems.
  Index size() const { return std::ssize(members_); }
  /// System i with its analysis, in the order in which they were added.
  Member& operator[](Index i) { return members_.at(to_size(i)); }
  /// The systems without their analyses. Advance them only through the MdBatch or its members.
  PairBatch<Space>& systems() { return systems_; }

  /// Advances each system by `steps` steps, stopping for each sample that is due. If one blows up,
  /// throws its UnstableRun.
  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    while (steps > 0) {
      Index now = steps;
      for (const Member& member : members_) now = std::min(now, member.steps_to_sample());
      systems_.advance(now);
      for (Member& member : members_) member.add_sample_if_due();
      kernels_->launch();
      steps -= now;
    }
  }

  /// Returns the members as models `in_lockstep`, for MdReplicas or a scan. The batch must outlive
  /// them, and stay where it is.
  std::vector<AnyModel> models() {
    std::vector<AnyModel> all;
    all.reserve(members_.size());
    for (Member& member : members_) all.emplace_back(member);
    return in_lockstep(std::move(all), [this](Index steps) { advance(steps); });
  }

 private:
  PairBatch<Space> systems_;
  std::shared_ptr<KernelBatch<Space>> kernels_;
  std::deque<Member> members_;
};

}  // namespace ergodyn
