// What a run remembers of its observables: running means, and how far conserved values have moved.
#pragma once

#include <ergodyn/run/report.hpp>

namespace ergodyn::detail {

class Tally {
 public:
  /// `first` fixes the names, the roles, the number of replicas, and what is to be conserved.
  explicit Tally(const std::vector<Observable>& first)
      : replicas_(first.empty() ? 1 : first[0].values.size()) {
    require(replicas_ > 0, "the observable '", first.empty() ? "" : first[0].name,
            "' has no value");
    for (const Observable& observable : first) {
      for (const Track& track : tracks_)
        require(track.first.name != observable.name, "two observables are called '",
                observable.name, "'");
      tracks_.push_back(
          {observable, std::vector<RunningMean>(observable.role == Role::averaged ? replicas_ : 0),
           std::vector<double>(observable.role == Role::conserved ? replicas_ : 0)});
    }
  }

  std::size_t replicas() const { return replicas_; }

  /// Throws a RunError that names the step if a value is not finite, or has drifted too far.
  void check(Index step, const std::vector<Observable>& now, double max_drift) const {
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
        const double scale = std::max(std::abs(first.values[r]), first.least_scale);
        const bool unstable =
            first.role == Role::conserved &&
            std::abs(value - first.values[r]) > max_drift * (scale > 0 ? scale : 1);
        if (std::isfinite(value) && !unstable) continue;
        throw RunError(concat(
            "at step ", step, " the ", first.name, replicas_ > 1 ? concat(" of replica ", r) : "",
            " is ", rounded(value, 6),
            unstable
                ? concat(", from ", rounded(first.values[r], 6),
                         " at the start: the time step is unstable. Shorten it, or raise max-drift")
                : ""));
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

  /// One replica's results, given the last observation, which need not have been added.
  std::vector<Result> results(const std::vector<Observable>& last, std::size_t replica) const {
    std::vector<Result> all;
    for (std::size_t k = 0; k < tracks_.size(); ++k) {
      const Track& track = tracks_[k];
      const std::string& name = track.first.name;
      const double value = last[k].values[replica];
      if (!track.means.empty()) all.push_back({name, track.means[replica].estimate(), true});
      if (!track.drifts.empty()) all.push_back({name + "_drift", {track.drift(replica, value)}});
      all.push_back({"final_" + name, {value}});
    }
    return all;
  }

  /// Over the replicas: the worst drift, and the mean of all else.
  std::vector<Result> combined(const std::vector<std::vector<Result>>& replicas) const {
    std::vector<Result> all = replicas[0];
    for (std::size_t i = 0; i < all.size(); ++i) {
      const bool drift =
          !all[i].averaged && std::any_of(tracks_.begin(), tracks_.end(), [&](const Track& track) {
            return track.first.name + "_drift" == all[i].name;
          });
      std::vector<Estimate> each;
      double worst = 0;
      for (const std::vector<Result>& replica : replicas) {
        each.push_back(replica[i].estimate);
        worst = std::max(worst, each.back().value);
      }
      all[i].estimate = drift ? Estimate{worst} : combine(each);
    }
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

  std::size_t replicas_;
  std::vector<Track> tracks_;
};

}  // namespace ergodyn::detail
