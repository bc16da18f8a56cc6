// The energy of one wave function, from weighted points. Each slot of the block keeps its own sums.
// Slots are independent, as a walker stays in its own, so their scatter gives an error that allows
// for any autocorrelation.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn {

struct FclseMeasurement {
  Estimate energy{};
  Estimate h_square_error{};  ///< ⟨(H − E)²⟩/⟨1⟩, the variance of the local energy
  /// (Σw)²/(points Σw²), for the weights w = ψ²/density. It is 1 if the density is ψ².
  double effective_sample_fraction = unknown;
  Index points = 0;
};

namespace detail::fclse {

inline constexpr double least_fraction = 0.05;

/// With r = (H − E)ψ, a slot has the sums of ψ², ψr and r², and of ψ² times each.
struct AddToSlots {
  static constexpr int sums = 6;

  const double* values;
  const double* applied;
  double energy;
  double* slots;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const double psi = values[i];
    const double r = applied[i] - energy * psi;
    const double terms[] = {psi * psi, psi * r, r * r};
    for (int k = 0; k < 3; ++k) {
      slots[sums * i + k] += terms[k];
      slots[sums * i + 3 + k] += terms[k] * terms[0];
    }
  }
};

template <class Space>
class EnergyTally {
 public:
  EnergyTally(const Space& space, const Communicator& ranks, Index block)
      : space_(space),
        ranks_(ranks),
        block_(block),
        slots_(zeros<double>(space, "ergodyn::fclse::slots", width * ranks.share(block).count)) {}

  /// `energy` is near the one to come, and like it counts from E₀.
  void restart(double energy) {
    fill(space_, slots_.data(), length(slots_), 0);
    energy_ = energy;
    blocks_ = 0;
  }

  /// From ψ and (H − E₀)ψ at some of this rank's slots. A block begins at slot 0.
  void add(Range slots, const double* values, const double* applied) {
    for_each(space_, "ergodyn::fclse::tally", slots.count,
             AddToSlots{values, applied, energy_, slots_.data() + width * slots.begin});
    blocks_ += slots.begin == 0 ? 1 : 0;
  }

  /// Waits for the instance.
  FclseMeasurement measure(double shift) {
    if (blocks_ == 0) return {};
    host_.resize(slots_.size());
    copy_to_host(space_, host_.data(), slots_.data(), length(slots_));
    const std::vector<double> total =
        over_slots(width, [](const double* slot, std::size_t k) { return slot[k]; });
    const double mean = total[1] / total[0];
    const double square = total[2] / total[0];
    const std::vector<double> scatter = over_slots(2, [&](const double* slot, std::size_t k) {
      const double first = slot[1] - mean * slot[0];
      const double change =
          (k == 0 ? first : slot[2] - square * slot[0] - 2 * mean * first) / total[0];
      return change * change * static_cast<double>(block_) / static_cast<double>(block_ - 1);
    });
    const double if_independent =
        (total[5] - 2 * mean * total[4] + mean * mean * total[3]) / (total[0] * total[0]);
    const double time = if_independent > 0 ? 0.5 * scatter[0] / if_independent : 0.5;
    const double effective = total[0] * total[0] / total[3];
    const double fraction = effective / static_cast<double>(blocks_ * block_);
    const bool reliable = fraction >= least_fraction && effective >= 1000;
    // No energy is known better than its own rounding.
    const double energy = shift + energy_ + mean;
    return {{energy, std::max(std::sqrt(scatter[0]), 1e-15 * std::abs(energy)), time, reliable},
            {std::max(0.0, square - mean * mean), std::sqrt(scatter[1]), time, reliable},
            fraction,
            blocks_ * block_};
  }

  void serialize(Archive& archive) {
    archive.value("energy", energy_);
    archive.value("blocks", blocks_);
    archive.array(space_, "slots", slots_, {block_, width, {0, width}, ranks_.share(block_)});
  }

 private:
  static constexpr int width = AddToSlots::sums;

  template <class Term>
  std::vector<double> over_slots(std::size_t terms, const Term& term) const {
    std::vector<double> sums(terms);
    for (std::size_t i = 0; i < host_.size(); i += width) {
      for (std::size_t k = 0; k < terms; ++k) sums[k] += term(&host_[i], k);
    }
    ranks_.sum(sums);
    return sums;
  }

  Space space_;
  Communicator ranks_;
  Index block_;
  Buffer<double, Space> slots_;
  std::vector<double> host_;
  double energy_ = 0;
  Index blocks_ = 0;
};

}  // namespace detail::fclse
}  // namespace ergodyn
