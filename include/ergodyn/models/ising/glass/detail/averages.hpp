// The thermal averages of an IsingGlass at one temperature, kept sample by sample.
//
// The run loop pools replicas as one system, and keeps a series for each. Samples are different
// systems, and there are thousands, so each has only a few sums here. Thermal variances are taken
// across a sample's replicas at one step, which makes them free of the bias of a short series, and
// makes every result a function of plain means.
#pragma once

#include <ergodyn/models/ising/glass/overlap.hpp>
#include <ergodyn/run/model.hpp>

#include <bit>

namespace ergodyn::detail::ising {

/// The measurements of one sample, as means over its replicas or their pairs.
struct Moments {
  enum Name : std::size_t {
    energy,
    overlap_2,
    drifting,  ///< the number of those above, whose drift is checked
    energy_variance = drifting,
    magnetization,
    magnetization_variance,
    magnetization_2,
    magnetization_4,
    abs_magnetization,
    abs_magnetization_variance,
    staggered,
    staggered_variance,
    staggered_2,
    staggered_4,
    mode_2,
    overlap_4,
    overlap_mode_2,
    link_overlap,
    swap_acceptance,
    /// A slow quantity whose mean is 0 in equilibrium: q, or in a field, two replicas' m − m′.
    imbalance,
    imbalance_2,
    energy_gap,  ///< two replicas' e − e′
    energy_gap_2,
    count
  };

  std::array<double, count> values{};

  double& operator[](std::size_t name) { return values[name]; }
  double operator[](std::size_t name) const { return values[name]; }

  /// Adds two replicas with a weight of 1 over the number of pairs.
  void add_pair(const IsingMeasurement& a, const IsingMeasurement& b, const IsingOverlap& pair,
                double weight, bool in_field) {
    const auto square = [](double x) { return x * x; };
    const auto add_with_variance = [&](Name mean, Name variance, double x, double y) {
      values[mean] += weight * (x + y) / 2;
      values[variance] += weight * square(x - y) / 2;
    };
    add_with_variance(energy, energy_variance, a.energy, b.energy);
    add_with_variance(magnetization, magnetization_variance, a.magnetization, b.magnetization);
    add_with_variance(abs_magnetization, abs_magnetization_variance, std::abs(a.magnetization),
                      std::abs(b.magnetization));
    add_with_variance(staggered, staggered_variance, std::abs(a.staggered_magnetization),
                      std::abs(b.staggered_magnetization));
    for (const IsingMeasurement* one : {&a, &b}) {
      values[magnetization_2] += weight / 2 * square(one->magnetization);
      values[magnetization_4] += weight / 2 * square(square(one->magnetization));
      values[staggered_2] += weight / 2 * square(one->staggered_magnetization);
      values[staggered_4] += weight / 2 * square(square(one->staggered_magnetization));
      values[mode_2] += weight / 2 * (square(one->mode.real()) + square(one->mode.imag()));
    }
    values[overlap_2] += weight * square(pair.overlap);
    values[overlap_4] += weight * square(square(pair.overlap));
    values[overlap_mode_2] += weight * (square(pair.mode.real()) + square(pair.mode.imag()));
    values[link_overlap] += weight * pair.link_overlap;
    values[imbalance] += weight * (in_field ? a.magnetization - b.magnetization : pair.overlap);
    values[imbalance_2] = square(values[imbalance]);
    values[energy_gap] += weight * (a.energy - b.energy);
    values[energy_gap_2] = square(values[energy_gap]);
  }
};

/// The mean over the samples.
inline Moments mean_moments(const std::vector<Moments>& samples) {
  Moments mean;
  for (const Moments& sample : samples) {
    for (std::size_t k = 0; k < Moments::count; ++k) mean[k] += sample[k];
  }
  for (double& value : mean.values) value /= static_cast<double>(samples.size());
  return mean;
}

class SampleAverages {
 public:
  static constexpr double bytes_per_sample =
      sizeof(double) * (std::size_t{Moments::count} + 2 * std::size_t{Moments::drifting});

  explicit SampleAverages(Index samples)
      : samples_(to_size(samples)),
        sums_(samples_ * Moments::count),
        early_(samples_ * Moments::drifting),
        next_early_(early_.size()) {}

  /// Adds one measurement of every sample.
  void add(const std::vector<Moments>& samples) {
    for (std::size_t s = 0; s < samples_; ++s) {
      for (std::size_t k = 0; k < Moments::count; ++k)
        sums_[s * Moments::count + k] += samples[s][k];
    }
    const Moments mean = mean_moments(samples);
    for (std::size_t k = 0; k < Moments::count; ++k) series_[k].add(mean[k]);
    if (!std::has_single_bit(to_size(++count_))) return;
    early_ = next_early_;
    for (std::size_t i = 0; i < early_.size(); ++i)
      next_early_[i] = sums_[i / Moments::drifting * Moments::count + i % Moments::drifting];
  }

  Index samples() const { return static_cast<Index>(samples_); }
  /// The number of measurements.
  Index count() const { return count_; }
  /// The time series of the mean over the samples.
  const RunningMean& series(std::size_t name) const { return series_[name]; }

  /// Each sample's thermal mean.
  std::vector<double> means(std::size_t name) const {
    std::vector<double> all(samples_);
    for (std::size_t s = 0; s < samples_; ++s)
      all[s] = sums_[s * Moments::count + name] / static_cast<double>(count_);
    return all;
  }

  /// Each sample's change from the first 2^n measurements, which are a quarter to a half of them,
  /// to the rest. There must be at least two.
  std::vector<double> drifts(std::size_t name) const {
    const double early = static_cast<double>(std::bit_floor(to_size(count_))) / 2;
    std::vector<double> all(samples_);
    for (std::size_t s = 0; s < samples_; ++s) {
      const double first = early_[s * Moments::drifting + name];
      all[s] = (sums_[s * Moments::count + name] - first) / (static_cast<double>(count_) - early) -
               first / early;
    }
    return all;
  }

  void serialize(Archive& archive) {
    archive.value("count", count_);
    archive.values("sums", sums_);
    archive.values("early", early_);
    archive.values("next_early", next_early_);
    std::vector<double> packed;
    for (const RunningMean& one : series_) one.pack(packed);
    archive.values("series", packed);
    const std::size_t each = packed.size() / Moments::count;
    for (std::size_t k = 0; archive.loading() && k < Moments::count; ++k)
      series_[k] = RunningMean::unpack(std::span(packed).subspan(k * each, each));
  }

 private:
  std::size_t samples_;
  Index count_ = 0;
  std::vector<double> sums_;        // by sample and moment
  std::vector<double> early_;       // the sums at the power of two before the last
  std::vector<double> next_early_;  // and at the last
  std::array<RunningMean, Moments::count> series_;
};

}  // namespace ergodyn::detail::ising
