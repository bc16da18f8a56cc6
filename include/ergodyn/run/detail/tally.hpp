// What a run remembers of its observables: running means, and how far conserved values have moved.
#pragma once

#include <ergodyn/run/detail/derive.hpp>
#include <ergodyn/run/options.hpp>
#include <ergodyn/run/report.hpp>

namespace ergodyn::detail {

class Tally {
 public:
  /// `first` fixes the names, the roles, the number of replicas, and what is to be conserved.
  Tally(const std::vector<Observable>& first, const Description& model)
      : replicas_(first.empty() ? 1 : first[0].values.size()),
        derived_(model.derived),
        kind_(model.replicas),
        equilibrium_(model.equilibrium),
        review_(model.review) {
    require(replicas_ > 0, "the observable '", first.empty() ? "" : first[0].name,
            "' has no value");
    for (const Observable& observable : first) {
      for (const Track& track : tracks_)
        require(track.first.name != observable.name, "two observables are called '",
                observable.name, "'");
      const bool averaged = observable.role == Role::averaged || observable.role == Role::moment;
      tracks_.push_back({observable, std::vector<RunningMean>(averaged ? replicas_ : 0),
                         std::vector<double>(observable.role == Role::conserved ? replicas_ : 0)});
    }
    for (const Derived& derived : derived_) {
      require(!derived.inputs.empty(), "the result '", derived.name, "' has no inputs");
      for (const std::string& input : derived.inputs) place_of(input);
    }
  }

  std::size_t replicas() const { return replicas_; }

  /// Over all observables and replicas.
  double averages() const {
    double means = 0;
    for (const Track& track : tracks_) means += static_cast<double>(track.means.size());
    return means;
  }

  /// Throws a RunError that names the step if a value is not finite, or has drifted too far.
  void check(Index step, const std::vector<Observable>& now,
             std::optional<double> max_drift) const {
    if (now.size() != tracks_.size())
      throw RunError(concat("at step ", step, " the number of observables changed"));
    for (std::size_t k = 0; k < now.size(); ++k) {
      const Observable& first = tracks_[k].first;
      if (now[k].name != first.name || now[k].values.size() != replicas_) {
        throw RunError(concat("at step ", step, " the observable '", now[k].name, "' has ",
                              now[k].values.size(), " values, where ", replicas_, " of '",
                              first.name, "' were expected"));
      }
      for (std::size_t r = 0; r < replicas_; ++r) {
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
                            : "",
                   now[k].suspect ? ". " + now[k].suspect() : ""));
      }
    }
  }

  void add(const std::vector<Observable>& now, bool averaging) {
    for (std::size_t k = 0; k < tracks_.size(); ++k) {
      Track& track = tracks_[k];
      for (std::size_t r = 0; averaging && r < track.means.size(); ++r)
        track.means[r].add(now[k].values[r]);
      for (std::size_t r = 0; r < track.drifts.size(); ++r)
        track.drifts[r] = track.drift(r, now[k].values[r]);
    }
  }

  struct Results {
    std::vector<std::vector<Result>> replicas;
    std::vector<Result> combined;  ///< the worst drift, and the mean of all else
  };

  /// Given the last observation, which need not have been added.
  Results results(const std::vector<Observable>& last) const {
    Results all{std::vector<std::vector<Result>>(replicas_), {}};
    const auto add = [&](const std::string& name, bool averaged, const auto& estimate_of) {
      std::vector<Estimate> each;
      for (std::size_t r = 0; r < replicas_; ++r)
        all.replicas[r].push_back({name, each.emplace_back(estimate_of(r)), averaged});
      all.combined.push_back(
          {name, kind_ == Replicas::identical ? each[0] : combine(each), averaged});
    };

    const auto doubt_unless_settled = [&](const Averages& input) {
      if (!equilibrium_) return;
      if (!input.settled()) all.combined.back().estimate.reliable = false;
      if (kind_ == Replicas::independent && !input.replicas_agree())
        all.combined.back().distrust("the replicas have not reached the same equilibrium");
    };

    std::vector<Averages> averages;
    for (std::size_t k = 0; k < tracks_.size(); ++k) {
      const Track& track = tracks_[k];
      const std::string& name = track.first.name;
      auto& estimates = averages.emplace_back(Averages{track.means, {}}).estimates;
      for (const RunningMean& mean : track.means) estimates.push_back(mean.estimate());
      if (track.first.role == Role::moment) continue;
      if (!estimates.empty()) {
        add(name, true, [&](std::size_t r) { return estimates[r]; });
        doubt_unless_settled(averages.back());
      }
      if (!track.drifts.empty()) {
        double worst = 0;
        add(name + "_drift", false, [&](std::size_t r) {
          worst = std::max(worst, track.drift(r, last[k].values[r]));
          return Estimate{track.drift(r, last[k].values[r])};
        });
        all.combined.back().estimate = {worst};
      }
      add(track.first.role == Role::latest ? name : "final_" + name, false,
          [&](std::size_t r) { return Estimate{last[k].values[r]}; });
    }

    for (const Derived& derived : derived_) {
      std::vector<const Averages*> inputs;
      inputs.reserve(derived.inputs.size());
      for (const std::string& input : derived.inputs) inputs.push_back(&averages[place_of(input)]);
      add(derived.name, true, [&](std::size_t r) {
        return derive(derived, inputs, {Index(r), 1});
      });
      if (kind_ == Replicas::independent)
        all.combined.back().estimate = derive(derived, inputs, {0, Index(replicas_)});
      for (const Averages* input : inputs) doubt_unless_settled(*input);
    }
    review(all.combined, kind_ == Replicas::independent ? replicas_ : 1);
    for (std::vector<Result>& replica : all.replicas) review(replica, 1);
    return all;
  }

  void serialize(Archive& archive) {
    std::string names;
    for (const Track& track : tracks_)
      names +=
          concat(track.first.name, ' ', static_cast<int>(track.first.role), ' ', replicas_, '\n');
    std::string saved = names;
    archive.values("names", saved);
    require(saved == names, "its observables are not this model's");

    for (std::size_t k = 0; k < tracks_.size(); ++k) {
      Track& track = tracks_[k];
      if (!track.drifts.empty()) {
        archive.values(concat(k, "/first"), track.first.values);
        archive.values(concat(k, "/drift"), track.drifts);
      }
      if (track.means.empty()) continue;
      std::vector<double> packed;
      for (const RunningMean& mean : track.means) mean.pack(packed);
      archive.values(concat(k, "/means"), packed);
      const std::size_t each = packed.size() / replicas_;
      for (std::size_t r = 0; archive.loading() && r < replicas_; ++r) {
        track.means[r] = RunningMean::unpack(std::span(packed).subspan(r * each, each));
      }
    }
  }

 private:
  struct Track {
    Observable first;
    std::vector<RunningMean> means;
    std::vector<double> drifts;

    /// The largest so far, relative to the first value, or absolute if that was zero.
    double drift(std::size_t replica, double value) const {
      const double start = first.values[replica];
      return std::max(drifts[replica],
                      std::abs(value - start) / (start != 0 ? std::abs(start) : 1));
    }
  };

  static bool has_drifted(const Observable& first, const Observable& now, std::size_t replica,
                          std::optional<double> max_drift) {
    double change = now.values[replica] - first.values[replica];
    if (!now.harmless.empty()) change -= now.harmless.at(replica) - first.harmless.at(replica);
    if (!max_drift && now.drift_limit)
      return std::abs(change) > std::max(first.drift_limit, now.drift_limit);
    const double scale = std::max(std::abs(first.values[replica]), first.least_scale);
    return std::abs(change) > max_drift.value_or(default_max_drift) * (scale > 0 ? scale : 1);
  }

  /// The measurements that each replica's averages hold.
  double samples() const {
    for (const Track& track : tracks_) {
      if (!track.means.empty()) return track.means[0].count();
    }
    return 0;
  }

  /// Lets the model review the results, and gives a reason to each that still needs one.
  void review(std::vector<Result>& results, std::size_t replicas) const {
    const double count = samples() * static_cast<double>(replicas);
    for (Result& result : results) {
      const bool derived = std::any_of(derived_.begin(), derived_.end(),
                                       [&](const Derived& one) { return one.name == result.name; });
      if (equilibrium_ && result.averaged) allow_for_length(result.estimate, count, derived);
    }
    for (const Derived& derived : derived_) {
      if (count > 0 && count < static_cast<double>(derived.min_samples))
        ResultsUnderReview{results, count, 1}[derived.name].withhold(
            concat("it takes at least ", derived.min_samples, " measurements"));
    }
    if (review_ && count > 0) review_({results, count, static_cast<Index>(replicas)});
    for (Result& result : results) {
      if (!result.averaged || result.estimate.reliable || !result.reason.empty()) continue;
      if (count == 0) {
        result.reason = "there is no measurement after the warmup";
      } else {
        result.reason = std::isnan(result.estimate.value)
                            ? "it is not defined for these measurements"
                            : "the run is too short for a reliable error";
      }
    }
  }

  std::size_t place_of(const std::string& average) const {
    for (std::size_t k = 0; k < tracks_.size(); ++k) {
      if (tracks_[k].first.name == average && !tracks_[k].means.empty()) return k;
    }
    throw InputError(concat("a derived result needs the average of '", average,
                            "', which the model does not give"));
  }

  std::size_t replicas_;
  std::vector<Derived> derived_;
  Replicas kind_;
  bool equilibrium_;
  decltype(Description::review) review_;
  std::vector<Track> tracks_;
};

}  // namespace ergodyn::detail
