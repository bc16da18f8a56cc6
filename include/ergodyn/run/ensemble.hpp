#pragma once

#include <ergodyn/run/detail/relay_archive.hpp>
#include <ergodyn/run/detail/replica_parameters.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {

/// What an Ensemble says of itself, given what this rank's members say.
inline Description describe_ensemble(const std::vector<Description>& members,
                                     const Communicator& ranks = {}) {
  Description all = members.at(0);
  detail::ReplicaParameters parameters;
  detail::ReplicaParameters exact;
  std::vector<double> totals{static_cast<double>(members.size()), 0};
  all.bytes = 0;
  for (const Description& one : members) {
    require(one.replicas != Replicas::identical,
            "a member of an ensemble has replicas that are copies of each other; give it one");
    all.bytes += one.bytes;
    if (all.warning.empty()) all.warning = one.warning;
    parameters.add(one.parameters);
    exact.add(Json::Members{{"all", Json::object({one.exact.begin(), one.exact.end()})}});
    totals[1] += one.work_per_step;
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

/// Independent copies of any model, which together are a model with replicas: a run gives each its
/// rows, and takes its error bars from their spread. They advance one after the other, so a model
/// that has replicas of its own is faster with those.
template <Runnable M>
class Ensemble {
 public:
  /// `make(i)` returns member i, usually with a seed of its own. Each of the `ranks` makes only its
  /// share, and those members must then be models of one rank. The results do not depend on it.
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

  Index size() const { return size_; }
  /// The members that this rank holds.
  Range mine() const { return mine_; }
  M& operator[](Index i) { return members_.at(to_size(i - mine_.begin)); }

  void advance(Index steps) {
    ranks_.agree([&] {
      for (M& member : members_) member.advance(steps);
    });
  }

  void serialize(Archive& archive) {
    const auto mine = [&](Archive& to) {
      for (Index i = mine_.begin; i < mine_.end(); ++i) to.part(concat("member_", i), (*this)[i]);
    };
    ranks_.size() == 1 ? mine(archive) : detail::RelayArchive::rank_by_rank(archive, mine);
  }

  std::vector<Observable> observe() {
    std::vector<Observable> all;
    ranks_.agree([&] {
      all = members_[0].observe();
      for (std::size_t i = 1; i < members_.size(); ++i) {
        const std::vector<Observable> theirs = members_[i].observe();
        for (std::size_t k = 0; k < all.size(); ++k) {
          all[k].values.insert(all[k].values.end(), theirs.at(k).values.begin(),
                               theirs.at(k).values.end());
          all[k].harmless.insert(all[k].harmless.end(), theirs[k].harmless.begin(),
                                 theirs[k].harmless.end());
          all[k].drift_limit = std::max(all[k].drift_limit, theirs[k].drift_limit);
        }
      }
    });
    for (Observable& observable : all) {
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

  /// The members' means, with errors from their spread.
  std::vector<Result> findings() {
    std::vector<std::vector<Result>> mine;
    ranks_.agree([&] {
      for (M& member : members_) mine.push_back(detail::findings_of(member));
    });
    const std::string names = ranks_.broadcast(names_of(mine[0]));
    ranks_.agree([&] {
      for (const std::vector<Result>& one : mine)
        require(names_of(one) == names,
                "the members of an ensemble must have the same findings; one has ", names,
                ", and another ", names_of(one));
    });
    std::vector<Result> all = mine[0];
    for (std::size_t k = 0; k < all.size(); ++k) {
      std::vector<Estimate> each;
      each.reserve(mine.size());
      for (const std::vector<Result>& one : mine) each.push_back(one[k].estimate);
      all[k].estimate = combine(ranks_.concatenate(std::move(each)));
      all[k].averaged = all[k].averaged || size_ > 1;
      if (std::isnan(all[k].estimate.value) && all[k].reason.empty())
        all[k].reason = "a member of the ensemble has no value";
    }
    return all;
  }

  /// That of the first member which has one.
  std::string warning() {
    std::string first;
    ranks_.agree([&] {
      for (Index i = mine_.begin; first.empty() && i < mine_.end(); ++i) {
        const std::string its = detail::warning_of((*this)[i]);
        if (!its.empty()) first = concat("member ", i, ": ", its, '\0');
      }
    });
    const std::vector<char> all = ranks_.concatenate(std::vector(first.begin(), first.end()));
    return {all.begin(), std::find(all.begin(), all.end(), '\0')};
  }

  /// The step of the last member to end, once all have.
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

  Description describe() {
    std::vector<Description> mine;
    mine.reserve(members_.size());
    for (M& member : members_) mine.push_back(member.describe());
    return describe_ensemble(mine, ranks_);
  }

 private:
  static std::string names_of(const std::vector<Result>& results) {
    std::vector<std::string> names;
    names.reserve(results.size());
    for (const Result& result : results) names.push_back(result.name);
    return concat('{', join(names, ", "), '}');
  }

  Index size_;
  Communicator ranks_;
  Range mine_;
  std::vector<M> members_;
};

template <class Make>
Ensemble(Index, const Make&, Communicator = {}) -> Ensemble<std::invoke_result_t<Make, Index>>;

}  // namespace ergodyn
