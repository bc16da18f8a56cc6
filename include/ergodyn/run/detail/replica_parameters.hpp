// Merges the parameters of a model's replicas, or of an ensemble's members, for the summary. A
// parameter that is the same in all of them is written once; one that differs becomes a list.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/io/json.hpp>

#include <algorithm>
#include <utility>

namespace ergodyn::detail {

class ReplicaParameters {
 public:
  /// Adds the parameters of the next replica.
  void add(const Json::Members& members) {
    for (const auto& member : members) {
      auto at = std::find_if(lists_.begin(), lists_.end(),
                             [&](const auto& list) { return list.first == member.first; });
      if (at == lists_.end()) at = lists_.insert(at, {member.first, {}});
      at->second.push_back(member.second);
    }
  }

  /// Replaces this rank's lists with those of all ranks, in the order of the ranks. Collective.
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

  /// Whether all replicas have the same value of the parameter `name`.
  bool agree_on(std::string_view name) const {
    return std::all_of(lists_.begin(), lists_.end(),
                       [&](const auto& list) { return list.first != name || same(list.second); });
  }

  /// Appends each parameter, as one value or as a list.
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

}  // namespace ergodyn::detail
