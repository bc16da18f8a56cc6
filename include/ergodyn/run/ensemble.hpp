// Ensemble turns independent copies of any model, its "members", into one model with replicas.
// The members may be spread over MPI ranks.
#pragma once

#include <ergodyn/run/detail/relay_archive.hpp>
#include <ergodyn/run/detail/replica_parameters.hpp>
#include <ergodyn/run/model_wrapper.hpp>

namespace ergodyn {

/// The Description of an Ensemble, from those of this rank's members; for a dry run that builds no
/// member. A parameter that differs between members becomes a list. Collective over `ranks`.
inline Description describe_ensemble(const std::vector<Description>& members,
                                     const Communicator& ranks = {}) {
  Description all = members.at(0);
  detail::ReplicaParameters parameters;
  detail::ReplicaParameters exact;
  std::vector<double> totals{static_cast<double>(members.size()), 0};  // members, work per step
  all.bytes = 0;
  for (const Description& member : members) {
    require(member.replicas != Replicas::identical,
            "a member of an ensemble has replicas that are copies of each other; give it one");
    all.bytes += member.bytes;
    if (all.warning.empty()) all.warning = member.warning;
    parameters.add(member.parameters);
    exact.add(Json::Members{{"all", Json::object({member.exact.begin(), member.exact.end()})}});
    totals[1] += member.work_per_step;
  }
  parameters.gather(ranks);
  exact.gather(ranks);
  ranks.sum(totals);

  all.parameters = {{"members", totals[0]}};
  parameters.append_to(all.parameters);
  if (!exact.agree_on("all")) all.exact.clear();
  all.work_per_step = totals[1];
  if (ranks.size() > 1) all.ranks = ranks;
  return all;
}

/// Independent copies of a model, which together are a Runnable model with replicas.
///
/// A run writes rows for each member, and takes its error bars from their spread. Members advance
/// one after the other, so a model that has replicas of its own is faster with those. The members'
/// fields and files are not written. With several ranks, the constructor and the functions of
/// Runnable are collective.
template <Runnable M>
class Ensemble {
 public:
  /// Makes `size` members: `make(i)` returns member i, usually with a seed of its own.
  ///
  /// Each of the `ranks` makes only its share, and the members must then be models of one rank. The
  /// results do not depend on the number of ranks. Throws an InputError if there are fewer members
  /// than ranks.
  template <class Make>
  Ensemble(Index size, const Make& make, Communicator ranks = {})
      : size_(size), ranks_(std::move(ranks)), mine_(ranks_.share(size)) {
    require_within<Index>("the size of an ensemble", size, ranks_.size(), Index{1} << 30);
    ranks_.agree([&] {
      for (Index i = mine_.begin; i < mine_.end(); ++i) members_.push_back(make(i));
      require(ranks_.size() == 1 || members_[0].describe().ranks.size() == 1,
              "an ensemble that is spread over ranks takes members of one rank");
    });
  }

  /// The number of members, over all ranks.
  Index size() const { return size_; }
  /// The indices of the members that this rank holds.
  Range mine() const { return mine_; }
  /// Member `i`, which must be in mine(); otherwise it throws std::out_of_range.
  M& operator[](Index i) { return members_.at(to_size(i - mine_.begin)); }

  /// Advances each member by `steps` steps.
  void advance(Index steps) {
    ranks_.agree([&] {
      for (M& member : members_) member.advance(steps);
    });
  }

  /// Visits each member's state, under the name "member_I".
  void serialize(Archive& archive) {
    const auto mine = [&](Archive& to) {
      for (Index i = mine_.begin; i < mine_.end(); ++i) to.part(concat("member_", i), (*this)[i]);
    };
    ranks_.size() == 1 ? mine(archive) : detail::RelayArchive::rank_by_rank(archive, mine);
  }

  /// Tells each member whether to skip its costly measurements.
  void skip_costly_measurements(bool skip) {
    for (M& member : members_) ModelWrapper<M&>(member).skip_costly_measurements(skip);
  }

  /// The members' observables, with the values of all members one after the other. An observable
  /// that some member has not measured has no values.
  std::vector<Observable> observe() {
    std::vector<Observable> all;
    std::vector<double> missing;  // for each observable, the members that have not measured it
    ranks_.agree([&] {
      all = members_[0].observe();
      for (const Observable& observable : all) missing.push_back(observable.values.empty() ? 1 : 0);
      for (std::size_t i = 1; i < members_.size(); ++i) {
        const std::vector<Observable> theirs = members_[i].observe();
        for (std::size_t k = 0; k < all.size(); ++k) {
          if (theirs.at(k).values.empty()) ++missing[k];
          for (const double value : theirs[k].values) all[k].values.push_back(value);
          for (const double value : theirs[k].harmless) all[k].harmless.push_back(value);
          all[k].drift_limit = std::max(all[k].drift_limit, theirs[k].drift_limit);
        }
      }
    });
    ranks_.sum(missing);
    for (std::size_t k = 0; k < all.size(); ++k) {
      Observable& observable = all[k];
      if (missing[k] > 0) {
        observable.values.clear();
        continue;
      }
      observable.values = ranks_.concatenate(std::move(observable.values));
      observable.least_scale = ranks_.all_gather(observable.least_scale)[0];
      if (observable.role != Role::conserved) continue;
      observable.harmless = ranks_.concatenate(std::move(observable.harmless));
      for (const double limit : ranks_.all_gather(observable.drift_limit.value_or(0))) {
        if (limit > observable.drift_limit.value_or(0)) observable.drift_limit = limit;
      }
    }
    return all;
  }

  /// The mean of each finding over the members, with an error from their spread. More members
  /// make up for a run that is too short for an error. Any other doubt stands if at least half of
  /// them have one. A constant that they share gets no error. Throws an InputError unless all
  /// members have the same findings.
  std::vector<Result> findings() {
    std::vector<std::vector<Result>> mine;
    ranks_.agree([&] {
      for (M& member : members_) mine.push_back(ModelWrapper<M&>(member).findings());
    });
    const std::string names = ranks_.broadcast(names_of(mine[0]));
    ranks_.agree([&] {
      for (const std::vector<Result>& member : mine)
        require(names_of(member) == names,
                "the members of an ensemble must have the same findings; one has ", names,
                ", and another ", names_of(member));
    });
    std::vector<Result> all = mine[0];
    for (std::size_t k = 0; k < all.size(); ++k) {
      std::vector<Result> own;
      std::vector<Estimate> each;
      own.reserve(mine.size());
      each.reserve(mine.size());
      for (const std::vector<Result>& member : mine)
        each.push_back(own.emplace_back(member[k]).estimate);
      if (size_ == 1 || is_shared_constant(own)) continue;
      all[k].estimate = combine(ranks_.concatenate(std::move(each)));
      all[k].averaged = true;
      if (!std::isnan(all[k].estimate.value)) {
        pool_doubts(own, all[k]);
      } else if (all[k].reason.empty()) {
        all[k].reason = "a member of the ensemble has no value";
      }
    }
    return all;
  }

  /// The warning of the first member that has one, or "".
  std::string warning() {
    std::string first;
    ranks_.agree([&] {
      for (Index i = mine_.begin; first.empty() && i < mine_.end(); ++i) {
        const std::string text = ModelWrapper<M&>((*this)[i]).warning();
        if (!text.empty()) first = concat("member ", i, ": ", text, '\0');
      }
    });
    const std::vector<char> all = ranks_.concatenate(std::vector(first.begin(), first.end()));
    return {all.begin(), std::find(all.begin(), all.end(), '\0')};
  }

  /// The step at which the last member ended, once all have.
  std::optional<Index> ended_at() {
    if constexpr (requires(M member) { member.ended_at(); }) {
      constexpr Index never = std::numeric_limits<Index>::max();
      Index last = 0;
      for (M& member : members_) last = std::max(last, member.ended_at().value_or(never));
      for (const Index theirs : ranks_.all_gather(last)) last = std::max(last, theirs);
      if (last != never) return last;
    }
    return std::nullopt;
  }

  /// The first member's Description, with the parameters, work and memory of all members.
  Description describe() {
    std::vector<Description> mine;
    mine.reserve(members_.size());
    for (M& member : members_) mine.push_back(member.describe());
    return describe_ensemble(mine, ranks_);
  }

 private:
  bool is_shared_constant(const std::vector<Result>& mine) const {
    if (mine[0].averaged) return false;
    std::vector<double> values;
    values.reserve(mine.size());
    for (const Result& one : mine) values.push_back(one.estimate.value);
    values = ranks_.concatenate(std::move(values));
    return std::ranges::count(values, values[0]) == std::ssize(values);
  }

  /// Sets whether a `pooled` finding is reliable and why not, from this rank's members' findings.
  void pool_doubts(const std::vector<Result>& mine, Result& pooled) {
    const auto doubts = [&](const Result& one) {
      return !one.estimate.reliable && !one.reason.empty() && one.reason != detail::run_too_short;
    };
    const std::vector<Index> counts = ranks_.all_gather(Index{std::ranges::count_if(mine, doubts)});
    const Index count = std::accumulate(counts.begin(), counts.end(), Index{0});
    if (2 * count >= size_) pooled.estimate.reliable = false;
    if (pooled.estimate.reliable) {
      pooled.reason.clear();
    } else if (count == 0) {
      pooled.reason = mine[0].averaged ? detail::run_too_short
                                       : "there are too few replicas for a reliable error";
    } else {
      const auto first = std::ranges::find_if(mine, doubts);
      const auto rank = std::ranges::find_if(counts, [](Index n) { return n > 0; });
      pooled.reason = ranks_.broadcast(first == mine.end() ? "" : first->reason,
                                       static_cast<int>(rank - counts.begin()));
    }
  }

  static std::string names_of(const std::vector<Result>& results) {
    std::string names;
    for (const Result& result : results) names += concat(names.empty() ? "" : ", ", result.name);
    return concat('{', names, '}');
  }

  Index size_;
  Communicator ranks_;
  Range mine_;
  std::vector<M> members_;
};

/// Deduces the members' type from what `make` returns.
template <class Make>
Ensemble(Index, const Make&, Communicator = {}) -> Ensemble<std::invoke_result_t<Make, Index>>;

}  // namespace ergodyn
