// Estimates the energy of an FC-LSE wave function, and its error, from blocks of weighted points.
//
// The points with the same index in successive blocks form a chain, and every chain keeps its own
// sums. A Metropolis walker stays in its chain, so different chains are independent. Their scatter
// therefore gives an error that allows for any autocorrelation within a chain.
#pragma once

#include <ergodyn/models/fclse/measurement.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/detail/summation_tree.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::fclse {

/// For the weights w = ψ²/density, the effective number of points is (Σw)²/Σw². An error bar is not
/// reliable if that number, or its fraction of all the points, is below these limits.
inline constexpr double min_sample_fraction = 0.05;
inline constexpr double min_effective_points = 1000;

/// With r = (H − E)ψ, a chain has the sums of ψ², ψr and r², and then of ψ² times each of those.
inline constexpr int sums_per_chain = 6;

/// Stands for the Reducer policy if there is none: the chains are added one after another.
struct InChainOrder {};

/// Adds point `i` to chain `i`.
struct AccumulateEnergy {
  const double* values;   ///< the weighted ψ at each point
  const double* applied;  ///< the weighted (H − E₀)ψ, for a fixed reference energy E₀
  double energy;          ///< a guess of E − E₀
  double* chains;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const double psi = values[i];
    const double r = applied[i] - energy * psi;
    const double terms[] = {psi * psi, psi * r, r * r};
    for (int k = 0; k < 3; ++k) {
      chains[sums_per_chain * i + k] += terms[k];
      chains[sums_per_chain * i + 3 + k] += terms[k] * terms[0];
    }
  }
};

/// The sums of this rank's chains, in device memory.
template <class Space>
class EnergyAccumulator {
 public:
  /// `block` is the number of chains over all ranks.
  EnergyAccumulator(const Space& space, const Communicator& ranks, Index block)
      : space_(space),
        ranks_(ranks),
        block_(block),
        chains_(zeros<double>(space, "ergodyn::fclse::chains", width * ranks.share(block).count)) {}

  /// Clears the sums. `energy` is a guess of E − E₀, which keeps the variance from cancelling.
  void restart(double energy) {
    fill(space_, chains_.data(), length(chains_), 0);
    energy_guess_ = energy;
    blocks_ = 0;
  }

  /// Adds a point to each of a range of this rank's chains, from device arrays of the weighted ψ
  /// and (H − E₀)ψ. A range that starts at 0 starts a new block.
  void operator()(Range chains, const double* values, const double* applied) {
    double* const sums = chains_.data() + width * chains.begin;
    for_each(space_, "ergodyn::fclse::accumulate", chains.count,
             AccumulateEnergy{values, applied, energy_guess_, sums});
    blocks_ += chains.begin == 0 ? 1 : 0;
  }

  /// The averages so far, where `reference_energy` is E₀. Collective, and waits for the device.
  template <class ReducerTag>
  FclseMeasurement measure(double reference_energy) {
    if (blocks_ == 0) return {};
    host_.resize(chains_.size());
    copy_to_host(space_, host_.data(), chains_.data(), length(chains_));
    const std::vector<double> total = sum_over_chains<ReducerTag>(
        width, [](const double* chain, std::size_t k) { return chain[k]; });
    const double mean = total[1] / total[0];
    const double square = total[2] / total[0];
    // The variances of the two ratios, from each chain's first-order effect on them.
    const std::vector<double> scatter =
        sum_over_chains<ReducerTag>(2, [&](const double* chain, std::size_t k) {
          const double first = chain[1] - mean * chain[0];
          const double change =
              (k == 0 ? first : chain[2] - square * chain[0] - 2 * mean * first) / total[0];
          return change * change * static_cast<double>(block_) / static_cast<double>(block_ - 1);
        });
    const double uncorrelated_variance =
        (total[5] - 2 * mean * total[4] + mean * mean * total[3]) / (total[0] * total[0]);
    // The integrated autocorrelation time, in blocks.
    const double tau = uncorrelated_variance > 0 ? 0.5 * scatter[0] / uncorrelated_variance : 0.5;
    const double effective_points = total[0] * total[0] / total[3];
    const double fraction = effective_points / static_cast<double>(blocks_ * block_);
    const bool reliable =
        fraction >= min_sample_fraction && effective_points >= min_effective_points;
    // The error is never reported as less than the rounding of the energy itself.
    const double energy = reference_energy + energy_guess_ + mean;
    return {{energy, std::max(std::sqrt(scatter[0]), 1e-15 * std::abs(energy)), tau, reliable},
            {std::max(0.0, square - mean * mean), std::sqrt(scatter[1]), tau, reliable},
            fraction,
            blocks_ * block_};
  }

  void serialize(Archive& archive) {
    archive.value("energy", energy_guess_);
    archive.value("blocks", blocks_);
    archive.array(space_, "slots", chains_, {block_, width, {0, width}, ranks_.share(block_)});
  }

 private:
  static constexpr int width = sums_per_chain;

  /// For each k below `terms`, the sum of `term(chain's sums, k)` over the chains of all ranks.
  template <class ReducerTag, class Term>
  std::vector<double> sum_over_chains(std::size_t terms, const Term& term) const {
    std::vector<double> sums(terms);
    if constexpr (std::same_as<ReducerTag, InChainOrder>) {
      for (std::size_t i = 0; i < host_.size(); i += width) {
        for (std::size_t k = 0; k < terms; ++k) sums[k] += term(&host_[i], k);
      }
      ranks_.sum(sums);
    } else {
      for (std::size_t k = 0; k < terms; ++k) {
        double scale = 1;  // the weights have no natural size
        if constexpr (is_fixed_point<ReducerTag>)
          scale = fixed_point_scale(
              reduced<MaxRule>([&](const double* chain) { return std::abs(term(chain, k)); }));
        sums[k] = reduced<ReducerTag>([&](const double* chain) { return scale * term(chain, k); }) /
                  scale;
      }
    }
    return sums;
  }

  /// The sum of `term(chain's sums)` over the chains of all ranks, in the accumulators of Rule.
  template <class Rule, class Term>
  double reduced(const Term& term) const {
    using Sum = typename Rule::template Sum<double>;
    StreamingTreeSum<Sum> tree;
    for (std::size_t i = 0; i < host_.size(); i += width) tree.add(Sum::of(term(&host_[i])));
    std::vector<Sum> sum{tree.total()};
    ranks_.sum(sum);
    return sum[0].value();
  }

  Space space_;
  Communicator ranks_;
  Index block_;
  Buffer<double, Space> chains_;
  std::vector<double> host_;
  double energy_guess_ = 0;
  Index blocks_ = 0;
};

}  // namespace ergodyn::detail::fclse
