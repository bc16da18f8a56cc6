// Multi-histogram reweighting, on the host: canonical averages at any temperature, from runs at
// nearby ones (Ferrenberg and Swendsen, "Optimized Monte Carlo data analysis"). The free energies
// of the runs come from Bennett's acceptance ratio between neighbouring temperatures, and k_B = 1.
//
// Errors are by the jackknife, which leaves the same block out of all runs at once. So the runs may
// be correlated with each other, as they are under parallel tempering or with a shared seed.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <map>

namespace ergodyn {

/// The measurements of one run, summed in bins of the energy. Its size does not grow with the run.
class EnergyHistogram {
 public:
  /// The number of consecutive blocks into which the series are cut for the jackknife.
  static constexpr std::size_t blocks = 32;

  /// `energy` is the series of the total energy, discrete or continuous, and `observables` are
  /// series of the same length. Put independent replicas one after the other. Throws an InputError
  /// if the lengths differ or are below `blocks`, or if an energy is not finite.
  EnergyHistogram(double temperature, const std::vector<double>& energy,
                  const std::vector<std::vector<double>>& observables)
      : temperature_(temperature) {
    require_positive("the temperature of a histogram", temperature);
    require(energy.size() >= blocks, "a histogram has ", energy.size(), " samples; it needs ",
            blocks);
    for (const std::vector<double>& series : observables)
      require(series.size() == energy.size(), "a histogram has ", energy.size(), " energies, but ",
              series.size(), " values of an observable");
    // Bins this narrow lose under 0.1% of a covariance with the energy.
    constexpr double bins_per_deviation = 10;
    const double width = standard_deviation(energy) / bins_per_deviation;
    require(std::isfinite(width), "an energy of a histogram is not finite");
    std::map<double, Bin> bins;
    for (std::size_t i = 0; i < energy.size(); ++i) {
      Bin& bin = bins[width > 0 ? std::round((energy[i] - energy[0]) / width) : 0];
      if (bin.sums.empty())
        bin.sums.assign(blocks + 1, std::vector<double>(1 + observables.size()));
      bin.energy += energy[i];
      for (const std::size_t block : {i * blocks / energy.size(), blocks}) {
        bin.sums[block][0] += 1;
        for (std::size_t k = 0; k < observables.size(); ++k)
          bin.sums[block][1 + k] += observables[k][i];
      }
    }
    for (auto& [key, bin] : bins) {
      const std::vector<double>& all = bin.sums[blocks];
      bin.energy /= all[0];
      for (std::size_t block = 0; block < blocks; ++block) {
        for (std::size_t k = 0; k < all.size(); ++k)
          bin.sums[block][k] = all[k] - bin.sums[block][k];
      }
      bins_.push_back(std::move(bin));
    }
  }

 private:
  friend class MultiHistogram;

  struct Bin {
    double energy = 0;  // the mean of its samples
    // [the block that is left out, or `blocks` for none][the count, and then each observable]
    std::vector<std::vector<double>> sums;
  };

  double count(std::size_t left_out) const {
    double sum = 0;
    for (const Bin& bin : bins_) sum += bin.sums[left_out][0];
    return sum;
  }

  double temperature_;
  std::vector<Bin> bins_;  // by energy
};

/// Combines the histograms of runs of one system at several temperatures.
class MultiHistogram {
 public:
  /// The runs must be in order of temperature, rising or falling, and have the same observables.
  /// Throws an InputError otherwise, or if there is none. The time grows as the square of their
  /// number, and is about 0.1 s for 64.
  explicit MultiHistogram(std::vector<EnergyHistogram> runs) : runs_(std::move(runs)) {
    require(!runs_.empty(), "reweighting needs a histogram");
    const auto is_colder = [](const EnergyHistogram& a, const EnergyHistogram& b) {
      return a.temperature_ < b.temperature_;
    };
    require(std::is_sorted(runs_.begin(), runs_.end(), is_colder) ||
                std::is_sorted(runs_.rbegin(), runs_.rend(), is_colder),
            "the histograms to reweight must be in order of temperature");
    for (const EnergyHistogram& run : runs_)
      require(run.bins_[0].sums[0].size() == observables() + 1,
              "the histograms to reweight must have the same observables");
    for (std::size_t left_out = 0; left_out <= blocks; ++left_out)
      log_densities_.push_back(log_densities(left_out));
  }

  /// Estimates `function(means, slopes)` at a temperature, with its jackknife error. The vectors
  /// hold the means of the observables, and their derivatives by 1/T. The result is `reliable` if
  /// there are at least 100 `effective_samples`; the runs' own equilibration is not checked.
  template <class Function>
  Estimate estimate(double temperature, const Function& function) const {
    std::vector<double> values;
    for (std::size_t left_out = 0; left_out <= blocks; ++left_out) {
      const auto [means, slopes] = means_and_slopes(temperature, left_out);
      values.push_back(function(means, slopes));
    }
    // Neighbouring blocks are correlated unless they are many autocorrelation times long.
    const std::span<const double> parts = std::span(values).first(blocks);
    const auto covariance = [&](std::size_t lag) {
      return detail::autocovariance(parts, mean_of(parts), lag);
    };
    const double deviation = std::sqrt(covariance(0) + 2 * std::max(covariance(1), 0.0));
    constexpr double min_samples = 100;
    return {values[blocks], std::sqrt(blocks - 1.0) * deviation, unknown,
            std::isfinite(deviation) && effective_samples(temperature) >= min_samples};
  }

  /// The number of samples that carry the weight at a temperature, (Σw)²/Σw². It falls toward 1
  /// where no histogram reaches.
  double effective_samples(double temperature) const {
    double squares = 0;
    for_each_weight(temperature, blocks, [&](std::size_t, const Bin& bin, double weight) {
      squares += bin.sums[blocks][0] * weight * weight;
    });
    return 1 / squares;
  }

  /// The share of each run in the weight at a temperature. The shares add up to 1.
  std::vector<double> shares(double temperature) const {
    std::vector<double> all(runs_.size());
    for_each_weight(temperature, blocks, [&](std::size_t run, const Bin& bin, double weight) {
      all[run] += bin.sums[blocks][0] * weight;
    });
    return all;
  }

 private:
  using Bin = EnergyHistogram::Bin;
  static constexpr std::size_t blocks = EnergyHistogram::blocks;

  std::size_t observables() const { return runs_[0].bins_[0].sums[0].size() - 1; }

  static double log_sum_exp(const std::vector<double>& terms) {
    const double largest = *std::max_element(terms.begin(), terms.end());
    double sum = 0;
    for (const double term : terms) sum += std::exp(term - largest);
    return largest + std::log(sum);
  }

  /// ln(n/Z) of run `b` minus that of run `a`, for n samples and the partition function Z. At this
  /// value, as many samples of `a` are attributed to `b` as the other way round.
  static double bennett(const EnergyHistogram& a, const EnergyHistogram& b, std::size_t left_out) {
    const double step = 1 / b.temperature_ - 1 / a.temperature_;
    const auto imbalance = [&](double shift) {
      double sum = 0;
      for (const Bin& bin : a.bins_)
        sum += bin.sums[left_out][0] / (1 + std::exp(step * bin.energy - shift));
      for (const Bin& bin : b.bins_)
        sum -= bin.sums[left_out][0] / (1 + std::exp(shift - step * bin.energy));
      return sum;
    };
    const auto [low, high] =
        std::minmax({step * a.bins_.front().energy, step * a.bins_.back().energy,
                     step * b.bins_.front().energy, step * b.bins_.back().energy});
    const double margin = 1 + std::abs(std::log(b.count(left_out) / a.count(left_out)));
    constexpr double tolerance = 1e-8;
    return root_between(low - margin, high + margin, tolerance, imbalance);
  }

  /// For each bin of each run, ln Σ n exp(−E/T)/Z over the runs: how densely they all sample a
  /// state of the bin's energy.
  std::vector<double> log_densities(std::size_t left_out) const {
    std::vector<double> shifts{0};
    for (std::size_t run = 1; run < runs_.size(); ++run)
      shifts.push_back(shifts.back() + bennett(runs_[run - 1], runs_[run], left_out));
    std::vector<double> all;
    std::vector<double> terms(runs_.size());
    for (const EnergyHistogram& run : runs_) {
      for (const Bin& bin : run.bins_) {
        for (std::size_t k = 0; k < runs_.size(); ++k)
          terms[k] = shifts[k] - bin.energy / runs_[k].temperature_;
        all.push_back(log_sum_exp(terms));
      }
    }
    return all;
  }

  /// Calls `use(run, bin, weight)` for each bin that has samples, with the weight of one sample.
  /// The weights of all samples add up to 1.
  template <class Use>
  void for_each_weight(double temperature, std::size_t left_out, const Use& use) const {
    require_positive("the temperature to reweight to", temperature);
    std::vector<double> logs;  // of the weights of whole bins
    for (const EnergyHistogram& run : runs_) {
      for (const Bin& bin : run.bins_)
        logs.push_back(std::log(bin.sums[left_out][0]) - bin.energy / temperature -
                       log_densities_[left_out][logs.size()]);
    }
    const double total = log_sum_exp(logs);
    std::size_t next = 0;
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      for (const Bin& bin : runs_[run].bins_) {
        const double weight = std::exp(logs[next++] - total);
        if (weight > 0) use(run, bin, weight / bin.sums[left_out][0]);
      }
    }
  }

  std::pair<std::vector<double>, std::vector<double>> means_and_slopes(double temperature,
                                                                       std::size_t left_out) const {
    std::vector<double> means(observables());
    std::vector<double> slopes(observables());  // d⟨x⟩/dβ = ⟨x⟩⟨E⟩ − ⟨xE⟩
    double mean_energy = 0;
    for_each_weight(temperature, left_out, [&](std::size_t, const Bin& bin, double weight) {
      const double energy = bin.energy - runs_[0].bins_[0].energy;
      const std::vector<double>& sums = bin.sums[left_out];
      mean_energy += weight * sums[0] * energy;
      for (std::size_t k = 0; k < means.size(); ++k) {
        means[k] += weight * sums[1 + k];
        slopes[k] -= weight * sums[1 + k] * energy;
      }
    });
    for (std::size_t k = 0; k < means.size(); ++k) slopes[k] += means[k] * mean_energy;
    return {means, slopes};
  }

  std::vector<EnergyHistogram> runs_;
  std::vector<std::vector<double>> log_densities_;  // [the block that is left out][bin]
};

}  // namespace ergodyn
