// The state of a MeanField model: the particles of all replicas, and the operations on them
// (advance, measure, histogram, serialize).
//
// Batch is templated only on the types that reach a kernel. The integrator, the layout, and the
// choice between Tree and Atomic are run-time values, so models that differ in them share compiled
// code.
#pragma once

#include <ergodyn/engines/mean_field/detail/measure_kernels.hpp>
#include <ergodyn/engines/mean_field/detail/stepper.hpp>
#include <ergodyn/primitives/columns.hpp>
#include <ergodyn/primitives/reduce.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::mean_field {

/// The settings of a batch: everything but the particles themselves.
template <class Interaction>
struct BatchSetup {
  Index particles;  ///< of one replica, over all ranks
  std::vector<ReplicaConstants<Interaction>> replicas;
  Scheme scheme;
  Communicator ranks;
  bool any_order;  ///< whether tiles may be summed atomically, as under Reducer<Atomic>
  MeanFieldTuning tuning;
};

/// Owns the particles of a batch of replicas. Rule is the ReducerRule that sums the moments.
template <class Space, class Interaction, class Real, class Rule>
class Batch {
  using System = SystemView<Interaction, Real, typename Rule::template Sum<Real>>;

 public:
  /// Adopts the columns q and p, and does not initialise them.
  Batch(const Space& space, BatchSetup<Interaction> setup,
        std::array<Column<Real, Space>, 2> columns)
      : space_(space),
        setup_(std::move(setup)),
        q_(columns[0]),
        p_(columns[1]),
        constants_(to_buffer(space, "ergodyn::mean_field::constants", setup_.replicas)),
        rows_(to_buffer(space, "ergodyn::mean_field::rows", rows_of(setup_.scheme))),
        first_fault_(to_buffer(space, "ergodyn::mean_field::fault", std::vector{no_fault})),
        stepper_(space,
                 System{strided(q_), strided(p_), mine().count, replicas(),
                        1 / static_cast<double>(setup_.particles), constants_.data(), rows_.data(),
                        static_cast<int>(rows_.size()), first_fault_.data()},
                 setup_.scheme, setup_.ranks, setup_.any_order, setup_.tuning) {}

  // A copy would share the particles but not the step count.
  Batch(const Batch&) = delete;
  Batch(Batch&&) noexcept = default;
  Batch& operator=(const Batch&) = delete;
  Batch& operator=(Batch&&) noexcept = default;
  ~Batch() = default;

  const Space& space() const { return space_; }
  const BatchSetup<Interaction>& setup() const { return setup_; }
  Index replicas() const { return std::ssize(setup_.replicas); }
  /// The indices, within each replica, of this rank's particles.
  Range mine() const { return setup_.ranks.share(setup_.particles); }
  Index step() const { return step_; }
  const Column<Real, Space>& q() const { return q_; }
  const Column<Real, Space>& p() const { return p_; }

  /// Queues the steps. Steps are numbered from 1.
  void advance(Index steps) {
    require_within<Index>("the number of steps", steps, 0, max_steps - step_);
    if (steps > 0) stepper_.advance({step_ + 1, steps});
    step_ += steps;
  }

  /// Measures every replica, with the reducer WithRule. Waits for the instance, and is collective.
  /// Throws an UnstableRun if an energy is not finite.
  template <class WithRule = Rule>
  std::vector<MeanFieldMeasurement> measure() const {
    using Measure = MeasureParticle<Interaction, Real, typename WithRule::template Sum<double>>;
    using Sums = typename Measure::Sums;
    const Sums* const totals = sum_segments(
        space_, "ergodyn::mean_field::measure",
        Segments<Sums>{replicas(), mine().count, false, nullptr},
        Measure{strided(q_), strided(p_), mine().count, constants_.data()}, workspace_);
    std::vector<Sums> sums = fetch(space_, totals, replicas());
    setup_.ranks.sum(sums);

    std::vector<MeanFieldMeasurement> results;
    results.reserve(sums.size());
    for (std::size_t r = 0; r < sums.size(); ++r) {
      results.push_back(Measure::finish(sums[r], setup_.particles, setup_.replicas[r].interaction));
      if (!std::isfinite(results.back().energy())) report_fault(r);
    }
    return results;
  }

  /// Counts the particles of a range of replicas, on all ranks, as [p bin][q bin].
  std::vector<Index> histogram(const PhaseSpaceBins& bins, Range of_replicas) const {
    check_bins(bins);
    const Index first = of_replicas.begin * mine().count;
    return counts(of_replicas.count * mine().count,
                  PhaseSpaceBin<Real>{strided(q_).from(first), strided(p_).from(first), bins},
                  Index{bins.q} * bins.p);
  }

  /// A histogram of `bin_of(i)` over this rank's `items`, summed over the ranks.
  template <class BinOf>
  std::vector<Index> counts(Index items, const BinOf& bin_of, Index bins) const {
    if (length(cells_) != bins)
      cells_ = allocate<Index>(space_, "ergodyn::mean_field::counts", bins);
    ergodyn::histogram(space_, "ergodyn::mean_field::histogram", items, bin_of, cells_, workspace_);
    std::vector<Index> all = to_vector(space_, cells_);
    setup_.ranks.sum(all);
    return all;
  }

  /// Reduces `term(i)` over the particles of one replica, on all ranks, with the reducer WithRule.
  /// The index i counts this rank's particles; `term` itself selects the replica.
  template <class WithRule = Tree, class Term>
  auto total(std::string_view label, const Term& term) const {
    using Value = decltype(term(Index{}));
    auto sums =
        fetch(space_, total_of<WithRule, Value>(space_, label, mine().count, term, workspace_), 1);
    setup_.ranks.sum(sums);
    return Summation<WithRule, Value>::value(sums[0]);
  }

  void serialize(Archive& archive) {
    const Distribution distribution{replicas(), setup_.particles, mine()};
    archive.value("step", step_);
    archive.array(space_, "q", q_, distribution);
    archive.array(space_, "p", p_, distribution);
    if (archive.loading()) fill(space_, first_fault_.data(), 1, no_fault);
  }

 private:
  static constexpr Index max_steps = Index{1} << 62;

  // A replica never recovers from NaN, so `measure` always notices it. The device's record is read
  // only to say at which step it began.
  [[noreturn]] void report_fault(std::size_t replica) const {
    const Index first = fetch(space_, first_fault_.data());
    throw UnstableRun(concat("at step ", math::min(first, step_),
                             " the state stopped being finite (replica ", replica,
                             " is affected): the time step or a momentum is too large"));
  }

  Space space_;
  BatchSetup<Interaction> setup_;
  Column<Real, Space> q_;
  Column<Real, Space> p_;
  Buffer<ReplicaConstants<Interaction>, Space> constants_;
  Buffer<SchemeRow, Space> rows_;
  Buffer<Index, Space> first_fault_;
  Stepper<Space, System> stepper_;
  mutable Workspace<Space> workspace_;
  mutable Buffer<Index, Space> cells_;
  Index step_ = 0;
};

}  // namespace ergodyn::detail::mean_field
