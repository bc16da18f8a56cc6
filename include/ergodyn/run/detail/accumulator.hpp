// The statistics of a run. Accumulator takes the model's observables at each measurement, keeps a
// binned running mean of each average and the largest drift of each conserved value, and turns them
// into Results at the end: means with error bars, functions of means by the jackknife, and a
// verdict on whether each error can be trusted. docs/reference/running.md ("Results") states the
// rules.
#pragma once

#include <ergodyn/analysis/detail/short_run.hpp>
#include <ergodyn/analysis/jackknife.hpp>
#include <ergodyn/run/options.hpp>
#include <ergodyn/run/report.hpp>

namespace ergodyn::detail {

/// With fewer replicas, their spread is too uncertain to judge an error by.
inline constexpr Index min_replicas_for_spread = 8;

/// One observable's running mean and estimate, for each replica.
struct Averages {
  std::span<const RunningMean> means;
  std::vector<Estimate> estimates;

  /// The number of measurements of each replica.
  double count() const { return means[0].count(); }

  /// Whether the series look stationary: they move, they are many autocorrelation times long, and
  /// their first and second halves agree. Replicas share the bias of their start, so their spread
  /// alone cannot show it.
  bool is_stationary() const {
    std::vector<double> changes;
    double time = 0;
    bool moves = false;
    for (std::size_t r = 0; r < means.size(); ++r) {
      if (means[r].bins().size() < 2) return false;
      const std::vector<double> halves = block_means(means[r].bins(), 2);
      changes.push_back(halves[1] - halves[0]);
      time += estimates[r].autocorrelation_time / static_cast<double>(means.size());
      moves = moves || estimates[r].error > 0;
    }
    constexpr double min_times = 30;  // the run's length in autocorrelation times
    constexpr double max_errors = 4;  // between the halves
    return moves && means[0].count() >= min_times * time &&
           (std::ssize(changes) < min_replicas_for_spread ||
            std::abs(mean_of(changes)) <= max_errors * std::sqrt(variance_of_mean(changes)));
  }

  /// Whether R-hat is under 1.1: the replicas' means differ by much less than each one fluctuates.
  /// See Gelman and Rubin, "Inference from iterative simulation using multiple sequences".
  bool replicas_agree() const {
    if (means.size() < 2) return true;
    const auto count = static_cast<double>(means.size());
    std::vector<double> values;
    double within = 0;
    for (std::size_t r = 0; r < means.size(); ++r) {
      values.push_back(estimates[r].value);
      within += means[r].variance() / count;
    }
    constexpr double max_r_hat = 1.1;
    return !(count * variance_of_mean(values) > (max_r_hat * max_r_hat - 1) * within);
  }
};

/// The inputs of a Derived result that have as many measurements as any. Only those are averages
/// over the same states.
struct DerivedInputs {
  explicit DerivedInputs(const std::vector<const Averages*>& all) {
    for (const Averages* input : all) count = std::max(count, input->count());
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i]->count() < count) continue;
      averages.push_back(all[i]);
      positions.push_back(i);
    }
  }

  double count = 0;  ///< of the measurements of each
  std::vector<const Averages*> averages;
  std::vector<std::size_t> positions;  ///< of each among Derived::inputs
};

/// Estimates a Derived result by the jackknife, over the pooled blocks of a range of replicas.
/// Pooling avoids the bias that a variance has when it comes from one short series.
inline Estimate jackknife_estimate(const Derived& derived, const DerivedInputs& inputs,
                                   Range replicas) {
  const Index bins = std::ssize(inputs.averages[0]->means[0].bins());
  constexpr Index total_blocks = 32;         // over all the replicas
  constexpr double min_times_per_block = 5;  // autocorrelation times
  const Index blocks = std::min(bins, ceil_div(total_blocks, replicas.count));
  JackknifeBlocks jackknife;
  double time = 0;
  bool reliable = true;
  for (std::size_t r = to_size(replicas.begin); r < to_size(replicas.end()); ++r) {
    std::vector<std::span<const double>> series;
    double slowest = 0;
    for (const Averages* input : inputs.averages) {
      series.push_back(input->means[r].bins());
      slowest = std::max(slowest, input->estimates[r].autocorrelation_time);
      reliable = reliable && input->estimates[r].reliable;
    }
    jackknife.add(series, blocks);
    time += slowest / static_cast<double>(replicas.count);
  }
  std::vector<double> arguments(derived.inputs.size(), unknown);
  Estimate result = jackknife.estimate([&](const std::vector<double>& means) {
    for (std::size_t i = 0; i < means.size(); ++i) arguments[inputs.positions[i]] = means[i];
    return derived.function(arguments, replicas.begin);
  });
  result.autocorrelation_time = time;
  result.reliable =
      std::isfinite(result.error) &&
      (blocks == 1
           ? replicas.count >= min_replicas_for_spread
           : reliable && inputs.count >= min_times_per_block * static_cast<double>(blocks) * time);
  return result;
}

/// Holds the same data on every rank, and does no communication.
class Accumulator {
 public:
  /// The `first` observation fixes the names, the roles, the number of replicas, and the values
  /// that are to be conserved.
  Accumulator(const std::vector<Observable>& first, const Description& model)
      : replicas_(count_replicas(first)), model_(model) {
    for (const Observable& observable : first) {
      require(indices_.emplace(observable.name, histories_.size()).second,
              "two observables are called '", observable.name, "'");
      require(observable.role != Role::conserved || !observable.values.empty(),
              "the conserved observable '", observable.name, "' has no value");
      const bool averaged = observable.role == Role::averaged || observable.role == Role::moment;
      histories_.push_back(
          {observable, std::vector<RunningMean>(averaged ? replicas_ : 0),
           std::vector<double>(observable.role == Role::conserved ? replicas_ : 0)});
    }
    for (const Derived& derived : model_.derived) {
      require(!derived.inputs.empty(), "the result '", derived.name, "' has no inputs");
      for (const std::string& input : derived.inputs) index_of_average(input);
    }
  }

  std::size_t replicas() const { return replicas_; }

  /// The number of running means, over all observables and replicas.
  double averages() const {
    double means = 0;
    for (const History& history : histories_) means += static_cast<double>(history.means.size());
    return means;
  }

  /// Throws an UnstableRun that names the step if a value is not finite or has drifted too far, and
  /// a RunError if the model has changed its set of observables.
  void check(Index step, const std::vector<Observable>& now,
             std::optional<double> max_drift) const {
    if (now.size() != histories_.size())
      throw RunError(concat("at step ", step, " the number of observables changed"));
    for (std::size_t k = 0; k < now.size(); ++k) {
      const Observable& first = histories_[k].first;
      const bool skipped = now[k].values.empty() && first.role != Role::conserved;
      if (now[k].name != first.name || (now[k].values.size() != replicas_ && !skipped))
        throw RunError(concat("at step ", step, " the observable '", now[k].name, "' has ",
                              now[k].values.size(), " values, where ", replicas_, " of '",
                              first.name, "' were expected"));
      for (std::size_t r = 0; r < now[k].values.size(); ++r) {
        const double value = now[k].values[r];
        const bool unstable =
            first.role == Role::conserved && has_drifted(first, now[k], r, max_drift);
        if (std::isfinite(value) && !unstable) continue;
        throw UnstableRun(
            concat("at step ", step, " the ", first.name,
                   replicas_ > 1 ? concat(" of replica ", r) : "", " is ", rounded(value, 6),
                   unstable ? concat(", from ", rounded(first.values[r], 6),
                                     " at the start: the time step is unstable, or too long for "
                                     "right results. Shorten it, or set max-drift")
                            : ": the run is unstable",
                   now[k].suspect ? ". " + now[k].suspect() : ""));
      }
    }
  }

  /// Adds a measurement. During the warmup `averaging` is false, and only the drifts are updated.
  void add(const std::vector<Observable>& now, bool averaging) {
    for (std::size_t k = 0; k < histories_.size(); ++k) {
      History& history = histories_[k];
      if (now[k].values.empty()) continue;
      for (std::size_t r = 0; averaging && r < history.means.size(); ++r)
        history.means[r].add(now[k].values[r]);
      for (std::size_t r = 0; r < history.drifts.size(); ++r)
        history.drifts[r] = history.drift(r, now[k].values[r]);
    }
  }

  struct Results {
    std::vector<std::vector<Result>> replicas;  ///< the results of each replica alone
    std::vector<Result> combined;  ///< over the replicas: the worst drift, and the mean of all else
    std::map<std::string, ResultTable> tables;
  };

  /// Computes the results. `last` is the latest observation, which need not have been added.
  Results results(const std::vector<Observable>& last) const {
    Results all{std::vector<std::vector<Result>>(replicas_), {}, {}};
    std::vector<Sampling> sampling;  // of each result
    const auto add = [&](const std::string& name, Sampling from, const auto& estimate_of) {
      const bool averaged = from.kind != Sampling::none;
      std::vector<Estimate> each;
      for (std::size_t r = 0; r < replicas_; ++r)
        all.replicas[r].push_back({name, each.emplace_back(estimate_of(r)), averaged});
      all.combined.push_back({name, over_replicas(each), averaged});
      sampling.push_back(from);
    };

    const auto check_equilibrium = [&](const Averages& input) {
      if (!model_.equilibrium) return;
      if (!input.is_stationary()) all.combined.back().estimate.reliable = false;
      if (model_.replicas == Replicas::independent && !input.replicas_agree())
        all.combined.back().distrust("the replicas have not reached the same equilibrium");
    };

    std::vector<Averages> averages;
    for (std::size_t k = 0; k < histories_.size(); ++k) {
      const History& history = histories_[k];
      const std::string& name = history.first.name;
      auto& estimates = averages.emplace_back(Averages{history.means, {}}).estimates;
      for (const RunningMean& mean : history.means) estimates.push_back(mean.estimate());
      if (history.first.role == Role::moment) continue;
      if (!estimates.empty()) {
        add(name, {Sampling::mean, averages.back().count()},
            [&](std::size_t r) { return estimates[r]; });
        check_equilibrium(averages.back());
      }
      if (!history.drifts.empty()) {
        double worst = 0;
        add(name + "_drift", {}, [&](std::size_t r) {
          worst = std::max(worst, history.drift(r, last[k].values[r]));
          return Estimate{history.drift(r, last[k].values[r])};
        });
        all.combined.back().estimate = {worst};
      }
      const bool measured = !last[k].values.empty();
      add(history.first.role == Role::latest ? name : "final_" + name, {},
          [&](std::size_t r) { return Estimate{measured ? last[k].values[r] : unknown}; });
      if (!measured) all.combined.back().withhold("it was not measured at the last step");
    }

    const Range everyone{0, Index(replicas_)};
    for (const Derived& derived : model_.derived) {
      const DerivedInputs inputs = inputs_of(derived, averages);
      add(derived.name, {Sampling::function, inputs.count, derived.min_samples},
          [&](std::size_t r) {
            return jackknife_estimate(derived, inputs, {Index(r), 1});
          });
      if (model_.replicas == Replicas::independent)
        all.combined.back().estimate = jackknife_estimate(derived, inputs, everyone);
      for (const Averages* input : inputs.averages) check_equilibrium(*input);
    }
    review(all.combined, sampling, averages, everyone);
    for (std::size_t r = 0; r < replicas_; ++r)
      review(all.replicas[r], sampling, averages, {Index(r), 1});
    for (const auto& [name, compute] : model_.tables)
      all.tables[name] = compute(run_averages(averages, everyone));
    return all;
  }

  /// Saves or loads the means and drifts, each under the observable's line number in the entry
  /// "names". An observable that the checkpoint does not name starts with no measurements, so one
  /// that has none is not saved, and a model may have gained observables since the checkpoint.
  void serialize(Archive& archive) {
    std::string names;
    for (const History& history : histories_) {
      if (history.means.empty() || history.means[0].count() > 0) names += signature(history) + '\n';
    }
    archive.values("names", names);

    std::map<std::string, History*, std::less<>> by_signature;
    for (History& history : histories_) by_signature[signature(history)] = &history;
    const std::vector<std::string_view> lines = split(names, '\n');
    for (std::size_t k = 0; k < lines.size() && !lines[k].empty(); ++k) {
      const auto found = by_signature.find(lines[k]);
      require(found != by_signature.end(), "its observables are not this model's");
      History& history = *found->second;
      if (!history.drifts.empty()) {
        archive.values(concat(k, "/first"), history.first.values);
        archive.values(concat(k, "/drift"), history.drifts);
      }
      if (history.means.empty()) continue;
      std::vector<double> packed;
      for (const RunningMean& mean : history.means) mean.pack(packed);
      archive.values(concat(k, "/means"), packed);
      const std::size_t each = packed.size() / replicas_;
      for (std::size_t r = 0; archive.loading() && r < replicas_; ++r)
        history.means[r] = RunningMean::unpack(std::span(packed).subspan(r * each, each));
    }
  }

 private:
  /// What is kept of one observable.
  struct History {
    Observable first;                ///< its value at the start of the run
    std::vector<RunningMean> means;  ///< one for each replica, if it is averaged
    std::vector<double> drifts;      ///< the largest so far for each replica, if it is conserved

    /// The largest drift so far, with `value` included. It is relative to the first value, or
    /// absolute if that was zero.
    double drift(std::size_t replica, double value) const {
      const double start = first.values[replica];
      return std::max(drifts[replica],
                      std::abs(value - start) / (start != 0 ? std::abs(start) : 1));
    }
  };

  /// What a result is estimated from.
  struct Sampling {
    enum Kind { none, mean, function };
    Kind kind = none;       ///< a mean, a function of means, or no average at all
    double count = 0;       ///< the measurements of each replica
    Index min_samples = 1;  ///< as in Derived
  };

  static std::size_t count_replicas(const std::vector<Observable>& observables) {
    for (const Observable& observable : observables) {
      if (!observable.values.empty()) return observable.values.size();
    }
    require(observables.empty(), "the observable '", observables.empty() ? "" : observables[0].name,
            "' has no value, and nor has any other; at least one must be measured at every step");
    return 1;
  }

  /// An observable's line in a checkpoint: its name, its role and the number of replicas.
  std::string signature(const History& history) const {
    return concat(history.first.name, ' ', static_cast<int>(history.first.role), ' ', replicas_);
  }

  /// Whether a conserved value has moved far enough to stop the run; see Observable for the limits.
  static bool has_drifted(const Observable& first, const Observable& now, std::size_t replica,
                          std::optional<double> max_drift) {
    double change = now.values[replica] - first.values[replica];
    if (!now.harmless.empty()) change -= now.harmless.at(replica) - first.harmless.at(replica);
    if (!max_drift && now.drift_limit)
      return std::abs(change) > std::max(first.drift_limit, now.drift_limit);
    const double scale = std::max(std::abs(first.values[replica]), first.least_scale);
    return std::abs(change) > max_drift.value_or(default_max_drift) * (scale > 0 ? scale : 1);
  }

  /// The most measurements that any average of a replica has.
  double samples() const {
    double most = 0;
    for (const History& history : histories_) {
      if (!history.means.empty()) most = std::max(most, history.means[0].count());
    }
    return most;
  }

  /// The number of replicas in a range whose measurements add up.
  Index pooled(Range replicas) const {
    return model_.replicas == Replicas::independent ? replicas.count : 1;
  }

  Estimate over_replicas(std::span<const Estimate> each) const {
    return model_.replicas == Replicas::identical ? each[0] : combine(each);
  }

  void widen(Estimate& estimate, const Sampling& from, Range replicas) const {
    if (!model_.equilibrium || from.kind == Sampling::none) return;
    widen_for_short_run(estimate, from.count * static_cast<double>(pooled(replicas)),
                        from.kind == Sampling::function);
  }

  DerivedInputs inputs_of(const Derived& derived, const std::vector<Averages>& averages) const {
    require(!derived.inputs.empty(), "the result '", derived.name, "' has no inputs");
    std::vector<const Averages*> inputs;
    inputs.reserve(derived.inputs.size());
    for (const std::string& input : derived.inputs)
      inputs.push_back(&averages[index_of_average(input)]);
    return DerivedInputs(inputs);
  }

  /// What a model's review and tables see of a range of replicas. It refers to `averages`.
  RunAverages run_averages(const std::vector<Averages>& averages, Range replicas) const {
    const std::size_t first = to_size(replicas.begin);
    const std::size_t count = to_size(replicas.count);
    RunAverages view;
    view.series = [=, this, &averages](const std::string& name) {
      return averages[index_of_average(name)].means.subspan(first, count);
    };
    view.mean = [=, this, &averages](const std::string& name) {
      const Averages& input = averages[index_of_average(name)];
      Estimate mean = over_replicas(std::span(input.estimates).subspan(first, count));
      widen(mean, {Sampling::mean, input.count()}, replicas);
      return mean;
    };
    view.estimate = [=, this, &averages](const Derived& derived) {
      const DerivedInputs inputs = inputs_of(derived, averages);
      std::vector<Estimate> each;
      for (Index r = replicas.begin; r < replicas.end(); r += pooled(replicas))
        each.push_back(jackknife_estimate(derived, inputs, {r, pooled(replicas)}));
      Estimate result = over_replicas(each);
      widen(result, {Sampling::function, inputs.count}, replicas);
      return result;
    };
    return view;
  }

  /// Applies the rules for short runs and the model's own review to the results of a range of
  /// replicas. Then gives a reason to each unreliable result that lacks one.
  void review(std::vector<Result>& results, const std::vector<Sampling>& sampling,
              const std::vector<Averages>& averages, Range replicas) const {
    const auto pool = static_cast<double>(pooled(replicas));
    const double count = samples() * pool;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Sampling& from = sampling[i];
      widen(results[i].estimate, from, replicas);
      if (from.kind == Sampling::none || count == 0) continue;
      if (from.count == 0) {
        results[i].withhold("it was not measured at any step that is averaged");
      } else if (from.count * pool < static_cast<double>(from.min_samples)) {
        results[i].withhold(concat("it takes at least ", from.min_samples, " measurements"));
      }
    }
    if (model_.review && count > 0)
      model_.review({results, count, pooled(replicas), run_averages(averages, replicas)});
    for (Result& result : results) {
      if (!result.averaged || result.estimate.reliable || !result.reason.empty()) continue;
      result.reason = run_too_short;
      if (std::isnan(result.estimate.value))
        result.reason = "it is not defined for these measurements";
      if (count == 0) result.reason = "there is no measurement after the warmup";
    }
  }

  std::size_t index_of_average(const std::string& average) const {
    const auto found = indices_.find(average);
    require(found != indices_.end() && !histories_[found->second].means.empty(),
            "a derived result needs the average of '", average, "', which the model does not give");
    return found->second;
  }

  std::size_t replicas_;
  Description model_;
  std::vector<History> histories_;
  std::map<std::string, std::size_t> indices_;  ///< in `histories_`, by name
};

}  // namespace ergodyn::detail
