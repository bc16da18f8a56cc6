#pragma once

#include <ergodyn/run/model.hpp>
#include <ergodyn/run/relay_archive.hpp>

#include <algorithm>

namespace ergodyn {
namespace detail {

/// Collects the parameters of each replica: one value where all agree, else the list.
class ReplicaParameters {
 public:
  void add(const Json::Members& members) {
    for (const auto& member : members) {
      auto at = std::find_if(lists_.begin(), lists_.end(),
                             [&](const auto& list) { return list.first == member.first; });
      if (at == lists_.end()) at = lists_.insert(at, {member.first, {}});
      at->second.push_back(member.second);
    }
  }

  /// Adds what the other ranks have collected, in their order.
  void gather(const Communicator& ranks) {
    std::string mine;
    for (const auto& [name, values] : std::exchange(lists_, {})) {
      for (const Json& value : values) mine += name + '\0' + value.text() + '\0';
    }
    const std::vector<char> all = ranks.concatenate(std::vector(mine.begin(), mine.end()));
    const std::vector<std::string_view> words = split({all.data(), all.size()}, '\0');
    for (std::size_t i = 0; i + 1 < words.size(); i += 2)
      add(Json::Members{{std::string(words[i]), Json::from_text(std::string(words[i + 1]))}});
  }

  bool agree_on(std::string_view name) const {
    return std::all_of(lists_.begin(), lists_.end(),
                       [&](const auto& list) { return list.first != name || same(list.second); });
  }

  void append_to(Json::Members& members) const {
    for (const auto& [name, values] : lists_)
      members.emplace_back(name, same(values) ? values[0] : Json::array(values));
  }

 private:
  static bool same(const std::vector<Json>& values) {
    return std::count(values.begin(), values.end(), values[0]) == std::ssize(values);
  }

  std::vector<std::pair<std::string, std::vector<Json>>> lists_;
};

}  // namespace detail

/// What an Ensemble says of itself, given what this rank's members say.
inline Description describe_ensemble(const std::vector<Description>& members,
                                     const Communicator& ranks = {}) {
  Description all = members.at(0);
  detail::ReplicaParameters parameters;
  detail::ReplicaParameters exact;
  std::vector<double> totals{static_cast<double>(members.size()), 0};
  for (const Description& one : members) {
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
  Range local_members() const { return mine_; }
  M& operator[](Index i) { return members_.at(detail::to_size(i - mine_.begin)); }

  void advance(Index steps) {
    ranks_.agree([&] {
      for (M& member : members_) member.advance(steps);
    });
  }

  void serialize(Archive& archive) {
    const auto mine = [&](Archive& to) {
      for (Index i = mine_.begin; i < mine_.end(); ++i)
        to.part(detail::concat("member_", i), (*this)[i]);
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
        }
      }
    });
    for (Observable& observable : all) {
      observable.values = ranks_.concatenate(std::move(observable.values));
      observable.least_scale = ranks_.all_gather(observable.least_scale)[0];
    }
    return all;
  }

  Description describe() {
    std::vector<Description> mine;
    mine.reserve(members_.size());
    for (M& member : members_) mine.push_back(member.describe());
    return describe_ensemble(mine, ranks_);
  }

 private:
  Index size_;
  Communicator ranks_;
  Range mine_;
  std::vector<M> members_;
};

template <class Make>
Ensemble(Index, const Make&, Communicator = {}) -> Ensemble<std::invoke_result_t<Make, Index>>;

}  // namespace ergodyn
