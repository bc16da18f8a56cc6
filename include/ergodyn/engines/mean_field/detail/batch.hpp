// The state of a MeanField model: the particles of all replicas, and the operations on them
// (advance, measure, histogram, serialize). Measurements work in double precision, whatever the
// precision of q and p.
//
// Batch is templated only on the types that reach a kernel. The integrator, the layout, and the
// choice between Tree and Atomic are run-time values, so models that differ in them share compiled
// code.
#pragma once

#include <ergodyn/engines/mean_field/detail/stepper.hpp>
#include <ergodyn/engines/mean_field/measurements.hpp>
#include <ergodyn/primitives/columns.hpp>
#include <ergodyn/primitives/histogram.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn::detail::mean_field {

/// One particle's terms of a measurement: cos kq and sin kq for each mode, then p, p², and U(q) if
/// there is an external field. S is the reducer's accumulator type.
template <class Interaction, class Real, class S>
struct MeasureParticle {
  static constexpr int momentum_index = 2 * Interaction::modes;
  static constexpr int count = momentum_index + (HasExternalField<Interaction> ? 3 : 2);
  using Sums = Array<S, count>;

  Strided<Real> q;
  Strided<Real> p;
  Index particles;
  const ReplicaConstants<Interaction>* constants;

  KOKKOS_FORCEINLINE_FUNCTION Sums operator()(Index replica, Index i) const {
    const Phase<double> phase = math::sincos(static_cast<double>(q[replica * particles + i]));
    const double momentum = p[replica * particles + i];
    const auto moment_terms = harmonics<S, Interaction::modes>(phase);
    Sums terms{};
    for (int k = 0; k < momentum_index; ++k) terms[k] = moment_terms[k];
    terms[momentum_index] = S::of(momentum);
    // An explicit fma, so that no compiler can fuse this product with the sum that follows.
    terms[momentum_index + 1] = S::of(math::fma(momentum, momentum, 0.0));
    if constexpr (HasExternalField<Interaction>) {
      terms[momentum_index + 2] = S::of(constants[replica].interaction.external_potential(phase));
    }
    return terms;
  }

  /// Turns the sums over all `total` particles of a replica into its measurement.
  static MeanFieldMeasurement finish(const Sums& sums, Index total,
                                     const Interaction& interaction) {
    const auto mean = [&](int k) {
      return k < count ? sums[k].value() / static_cast<double>(total) : 0.0;
    };
    MeanFieldMeasurement result{
        {}, mean(momentum_index), mean(momentum_index + 1) / 2, mean(momentum_index + 2)};
    for (int k = 0; k < Interaction::modes; ++k) {
      const double x = mean(2 * k);
      const double y = mean(2 * k + 1);
      result.moments.emplace_back(x, y);
      result.potential_energy =
          math::fma(0.5 * interaction.coupling(k + 1), math::fma(-x, x, math::fma(-y, y, 1.0)),
                    result.potential_energy);
    }
    return result;
  }
};

/// Maps a particle to its cell in [p bin][q bin], or to −1 if it lies outside the range of p or is
/// not finite.
template <class Real>
struct PhaseSpaceBin {
  Strided<Real> q;
  Strided<Real> p;
  PhaseSpaceBins bins;

  KOKKOS_FUNCTION Index operator()(Index i) const {
    const double q_fraction =
        math::fma(math::wrap_angle(static_cast<double>(q[i])), 0.5 / math::pi, 0.5);
    const double p_fraction = math::fma(static_cast<double>(p[i]), 0.5 / bins.p_limit, 0.5);
    if (!(p_fraction >= 0 && p_fraction < 1 && math::is_finite(q_fraction))) return -1;
    const auto cell = [](double fraction, int cells) {
      return math::max<Index>(0, math::min<Index>(static_cast<Index>(fraction * cells), cells - 1));
    };
    return cell(p_fraction, bins.p) * bins.q + cell(q_fraction, bins.q);
  }
};

/// Owns the particles of a batch of replicas. Rule is the ReducerRule that sums the moments.
template <class Space, class Interaction, class RealType, class Rule>
class Batch {
 public:
  using Real = RealType;

  Space space;
  Communicator ranks;
  Index particles;  ///< of one replica, over all ranks
  Range mine;       ///< the indices, within each replica, of this rank's particles
  std::vector<ReplicaConstants<Interaction>> constants;  ///< one for each replica
  Column<Real, Space> q;  ///< this rank's particles, replica by replica
  Column<Real, Space> p;
  Index step = 0;  ///< the steps taken so far

  /// Adopts the columns q and p, and does not initialise them. With `any_order`, tiles may be
  /// summed atomically, as under Reducer<Atomic>.
  template <class Parameters>
  Batch(const Space& instance, const Parameters& parameters, bool any_order,
        std::vector<ReplicaConstants<Interaction>> replica_constants,
        const std::array<Column<Real, Space>, 2>& columns)
      : space(instance),
        ranks(parameters.ranks),
        particles(parameters.particles),
        mine(ranks.share(particles)),
        constants(std::move(replica_constants)),
        q(columns[0]),
        p(columns[1]),
        constants_(to_buffer(space, "ergodyn::mean_field::constants", constants)),
        first_fault_(to_buffer(space, "ergodyn::mean_field::fault", std::vector{no_fault})),
        stepper_(space,
                 System{strided(q), strided(p), mine.count, replicas(),
                        1 / static_cast<double>(particles), constants_.data(), nullptr, 0,
                        first_fault_.data()},
                 parameters.integrator, ranks, any_order, parameters.tuning) {}

  // A batch can only be moved, because a copy would share the particles but not the step count.
  Batch(Batch&&) noexcept = default;
  Batch& operator=(Batch&&) noexcept = default;

  Index replicas() const { return std::ssize(constants); }

  /// Queues the steps. Steps are numbered from 1.
  void advance(Index steps) {
    require_within<Index>("the number of steps", steps, 0, max_steps - step);
    if (steps > 0) stepper_.advance({step + 1, steps});
    step += steps;
  }

  /// Measures every replica, with the reducer WithRule. Waits for the instance, and is collective.
  /// Throws an UnstableRun if an energy is not finite.
  template <class WithRule = Rule>
  std::vector<MeanFieldMeasurement> measure() const {
    using Measure = MeasureParticle<Interaction, Real, typename WithRule::template Sum<double>>;
    using Sums = typename Measure::Sums;
    const Sums* const totals =
        sum_segments(space, "ergodyn::mean_field::measure",
                     Segments<Sums>{replicas(), mine.count, false, nullptr},
                     Measure{strided(q), strided(p), mine.count, constants_.data()}, workspace_);
    std::vector<Sums> sums = fetch(space, totals, replicas());
    ranks.sum(sums);

    std::vector<MeanFieldMeasurement> results;
    results.reserve(sums.size());
    for (std::size_t r = 0; r < sums.size(); ++r) {
      results.push_back(Measure::finish(sums[r], particles, constants[r].interaction));
      if (std::isfinite(results.back().energy())) continue;
      // A replica never recovers from NaN, so a measurement always notices it. The device's record
      // only says at which step it began.
      throw UnstableRun(concat("at step ", math::min(fetch(space, first_fault_.data()), step),
                               " the state stopped being finite (replica ", r,
                               " is affected): the time step or a momentum is too large"));
    }
    return results;
  }

  /// Counts the particles of a range of replicas, on all ranks, as [p bin][q bin].
  std::vector<Index> histogram(const PhaseSpaceBins& bins, Range of_replicas) const {
    check_bins(bins);
    const Index first = of_replicas.begin * mine.count;
    return counts(of_replicas.count * mine.count,
                  PhaseSpaceBin<Real>{strided(q).from(first), strided(p).from(first), bins},
                  Index{bins.q} * bins.p);
  }

  /// A histogram of `bin_of(i)` over this rank's `items`, summed over the ranks.
  template <class BinOf>
  std::vector<Index> counts(Index items, const BinOf& bin_of, Index bins) const {
    if (length(cells_) != bins)
      cells_ = allocate<Index>(space, "ergodyn::mean_field::counts", bins);
    ergodyn::histogram(space, "ergodyn::mean_field::histogram", items, bin_of, cells_, workspace_);
    std::vector<Index> all = to_vector(space, cells_);
    ranks.sum(all);
    return all;
  }

  /// Reduces `term(i)` over the particles of one replica, on all ranks, with the reducer WithRule.
  /// The index i counts this rank's particles; `term` itself selects the replica.
  template <class WithRule = Tree, class Term>
  auto total(std::string_view label, const Term& term) const {
    using Value = decltype(term(Index{}));
    auto sums =
        fetch(space, total_of<WithRule, Value>(space, label, mine.count, term, workspace_), 1);
    ranks.sum(sums);
    return Summation<WithRule, Value>::value(sums[0]);
  }

  void serialize(Archive& archive) {
    const Distribution distribution{replicas(), particles, mine};
    archive.value("step", step);
    archive.array(space, "q", q, distribution);
    archive.array(space, "p", p, distribution);
    if (archive.loading()) fill(space, first_fault_.data(), 1, no_fault);
  }

 private:
  using System = SystemView<Interaction, Real, typename Rule::template Sum<Real>>;
  static constexpr Index max_steps = Index{1} << 62;

  Buffer<ReplicaConstants<Interaction>, Space> constants_;  // the device's copy of `constants`
  Buffer<Index, Space> first_fault_;                        // see SystemView
  Stepper<Space, System> stepper_;
  mutable Workspace<Space> workspace_;
  mutable Buffer<Index, Space> cells_;
};

}  // namespace ergodyn::detail::mean_field
