#pragma once

#include <ergodyn/energy/tuner.hpp>
#include <ergodyn/io/json.hpp>

namespace ergodyn::driver {

/// For a summary.
inline Json::Members members_of(const Tuning& tuning) {
  const auto json_of = [](const Trial* trial) {
    if (trial == nullptr) return Json();
    return Json::object(Json::Members{
        {"setting", Json::object(Json::Members(trial->setting.begin(), trial->setting.end()))},
        {"seconds", trial->seconds},
        {"joules", trial->joules}});
  };
  std::vector<Json> front;
  for (const Trial* trial : tuning.front()) front.push_back(json_of(trial));
  return {{"fastest", json_of(tuning.fastest())},
          {"most_frugal", json_of(tuning.most_frugal())},
          {"front", Json::array(front)}};
}

}  // namespace ergodyn::driver
