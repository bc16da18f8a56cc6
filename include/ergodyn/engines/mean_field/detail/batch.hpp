// The state of a batch of replicas, and what is done to it. Of the policies it knows only the
// types that reach a kernel, so integrators, layouts, and Tree and Atomic share its code.
#pragma once

#include <ergodyn/engines/mean_field/detail/stepper.hpp>
#include <ergodyn/engines/mean_field/measure.hpp>
#include <ergodyn/primitives/columns.hpp>
#include <ergodyn/primitives/reduce.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::mean_field {

/// Everything about a batch but its particles.
template <class Interaction>
struct Setup {
  Index particles;  ///< of one replica, over all ranks
  std::vector<Constants<Interaction>> replicas;
  Scheme scheme;
  Communicator ranks;
  bool any_order;
  MeanFieldTuning tuning;
};

/// Rule is a ReducerRule.
template <class Space, class Interaction, class Real, class Rule>
class Batch {
  using Kernel = System<Interaction, Real, typename Rule::template Sum<Real>>;

 public:
  Batch(const Space& space, Setup<Interaction> setup, std::array<Column<Real, Space>, 2> columns)
      : space_(space),
        setup_(std::move(setup)),
        q_(columns[0]),
        p_(columns[1]),
        constants_(to_buffer(space, "ergodyn::mean_field::constants", setup_.replicas)),
        rows_(to_buffer(space, "ergodyn::mean_field::rows", rows_of(setup_.scheme))),
        fault_(to_buffer(space, "ergodyn::mean_field::fault", std::vector{no_fault})),
        stepper_(space,
                 Kernel{strided(q_), strided(p_), mine().count, replicas(),
                        1 / static_cast<double>(setup_.particles), constants_.data(), rows_.data(),
                        static_cast<int>(rows_.size()), fault_.data()},
                 setup_.scheme, setup_.ranks, setup_.any_order, setup_.tuning) {}

  // A copy would share the particles but not the step count.
  Batch(const Batch&) = delete;
  Batch(Batch&&) noexcept = default;
  Batch& operator=(const Batch&) = delete;
  Batch& operator=(Batch&&) noexcept = default;
  ~Batch() = default;

  const Space& space() const { return space_; }
  const Setup<Interaction>& setup() const { return setup_; }
  Index replicas() const { return std::ssize(setup_.replicas); }
  Range mine() const { return setup_.ranks.share(setup_.particles); }
  Index step() const { return step_; }
  const Column<Real, Space>& q() const { return q_; }
  const Column<Real, Space>& p() const { return p_; }

  void advance(Index steps) {
    require_within<Index>("the number of steps", steps, 0, (Index{1} << 62) - step_);
    if (steps > 0) stepper_.advance({step_ + 1, steps});
    step_ += steps;
  }

  /// Every replica's observables, by the reducer `By`. Waits for the instance.
  template <class By = Rule>
  std::vector<MeanFieldMeasurement> measure() const {
    using Measure = MeasureParticle<Interaction, Real, typename By::template Sum<double>>;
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

  /// Counts [p bin][q bin] over some replicas and all ranks.
  std::vector<Index> histogram(const PhaseSpaceBins& bins, Range of_replicas) const {
    require_within("the number of q bins", bins.q, 1, 1 << 14);
    require_within("the number of p bins", bins.p, 1, 1 << 14);
    require_positive("p_limit", bins.p_limit);
    const Index first = of_replicas.begin * mine().count;
    return counts(of_replicas.count * mine().count,
                  PhaseSpaceBin<Real>{strided(q_).from(first), strided(p_).from(first), bins},
                  Index{bins.q} * bins.p);
  }

  /// How many of the items, over all ranks, fall in each bin.
  template <class BinOf>
  std::vector<Index> counts(Index items, const BinOf& bin_of, Index bins) const {
    if (length(cells_) != bins)
      cells_ = allocate<Index>(space_, "ergodyn::mean_field::counts", bins);
    ergodyn::histogram(space_, "ergodyn::mean_field::histogram", items, bin_of, cells_, workspace_);
    std::vector<Index> all = to_vector(space_, cells_);
    setup_.ranks.sum(all);
    return all;
  }

  /// Of term(i) over one replica's particles, on all ranks, by the reducer `By`.
  template <class By = Tree, class Term>
  auto total(std::string_view label, const Term& term) const {
    using Value = decltype(term(Index{}));
    auto sums =
        fetch(space_, total_of<By, Value>(space_, label, mine().count, term, workspace_), 1);
    setup_.ranks.sum(sums);
    return Summation<By, Value>::value(sums[0]);
  }

  void serialize(Archive& archive) {
    const Distribution distribution{replicas(), setup_.particles, mine()};
    archive.value("step", step_);
    archive.array(space_, "q", q_, distribution);
    archive.array(space_, "p", p_, distribution);
    if (archive.loading()) fill(space_, fault_.data(), 1, no_fault);
  }

 private:
  // NaN never leaves a replica, so the flag need only be read to say when it came.
  [[noreturn]] void report_fault(std::size_t replica) const {
    const Index first = fetch(space_, fault_.data());
    throw UnstableRun(concat("at step ", math::min(first, step_),
                             " the state stopped being finite (replica ", replica,
                             " is affected): the time step or a momentum is too large"));
  }

  Space space_;
  Setup<Interaction> setup_;
  Column<Real, Space> q_;
  Column<Real, Space> p_;
  Buffer<Constants<Interaction>, Space> constants_;
  Buffer<Row, Space> rows_;
  Buffer<Index, Space> fault_;
  Stepper<Space, Kernel> stepper_;
  mutable Workspace<Space> workspace_;
  mutable Buffer<Index, Space> cells_;
  Index step_ = 0;
};

}  // namespace ergodyn::detail::mean_field
