#pragma once

#include <ergodyn/run/model.hpp>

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

/// Independent copies of any model, which together are a model with replicas: a run gives each its
/// rows, and takes its error bars from their spread. They advance one after the other, so a model
/// that has replicas of its own is faster with those.
template <Runnable M>
class Ensemble {
 public:
  /// `make(i)` returns member i, usually with a seed of its own.
  template <class Make>
  Ensemble(Index size, const Make& make) {
    require_within<Index>("the size of an ensemble", size, 1, Index{1} << 30);
    for (Index i = 0; i < size; ++i) members_.push_back(make(i));
  }

  Index size() const { return std::ssize(members_); }
  M& operator[](Index i) { return members_.at(detail::to_size(i)); }

  void advance(Index steps) {
    for (M& member : members_) member.advance(steps);
  }

  void serialize(Archive& archive) {
    for (Index i = 0; i < size(); ++i) archive.part(detail::concat("member_", i), (*this)[i]);
  }

  std::vector<Observable> observe() {
    std::vector<Observable> all = members_[0].observe();
    for (Index i = 1; i < size(); ++i) {
      const std::vector<Observable> theirs = (*this)[i].observe();
      for (std::size_t k = 0; k < all.size(); ++k) {
        all[k].values.insert(all[k].values.end(), theirs.at(k).values.begin(),
                             theirs.at(k).values.end());
      }
    }
    return all;
  }

  Description describe() {
    Description all = members_[0].describe();
    all.parameters = {{"members", size()}};
    all.work_per_step = 0;
    detail::ReplicaParameters parameters;
    for (M& member : members_) {
      const Description one = member.describe();
      parameters.add(one.parameters);
      all.work_per_step += one.work_per_step;
      if (one.exact != all.exact) all.exact.clear();
    }
    parameters.append_to(all.parameters);
    return all;
  }

 private:
  std::vector<M> members_;
};

template <class Make>
Ensemble(Index, const Make&) -> Ensemble<std::invoke_result_t<Make, Index>>;

}  // namespace ergodyn
