// Runs as plain numbers: for checkpoints, and for other ranks.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/engines/mean_field/survey/scan.hpp>

namespace ergodyn::detail::mean_field {

/// Shows every number of a run to `number`, which may change it. A list shows its length first.
template <class Number>
void for_each_number(BagRun& run, const Number& number) {
  const auto whole = [&](Index count) {
    auto value = static_cast<double>(count);
    number(value);
    return static_cast<Index>(value);
  };
  const auto resized = [&](auto& list) -> auto& {
    list.resize(to_size(whole(std::ssize(list))));
    return list;
  };
  const auto list = [&](std::vector<double>& values) {
    for (double& value : resized(values)) number(value);
  };
  run.particles = whole(run.particles);
  run.replica = whole(run.replica);
  for (double* one :
       {&run.bag.energy, &run.bag.magnetization, &run.stage.from, &run.stage.to, &run.stage.toward,
        &run.stage.hold, &run.time, &run.first_energy, &run.energy_drift, &run.magnetization,
        &run.late_magnetization, &run.unsteadiness, &run.profile.bottom, &run.profile.top})
    number(*one);
  list(run.trace);
  list(run.profile.area_density);
  list(run.profile.moments);
  for (BagRun::Window& window : resized(run.windows)) {
    number(window.start);
    number(window.interval);
    list(window.x);
    list(window.y);
  }
  for (std::vector<double>& snapshot : resized(run.snapshots)) list(snapshot);
}

inline void pack(BagRun& run, std::vector<double>& numbers) {
  for_each_number(run, [&](double one) { numbers.push_back(one); });
}

inline std::vector<BagRun> unpack(const std::vector<double>& numbers) {
  std::vector<BagRun> runs;
  for (std::size_t next = 0; next < numbers.size();)
    for_each_number(runs.emplace_back(), [&](double& one) { one = numbers.at(next++); });
  return runs;
}

/// Each rank has recorded its share of the runs; afterwards each has them all.
inline void exchange(const Communicator& ranks, std::vector<BagRun>& runs) {
  if (ranks.size() == 1) return;
  const Range mine = ranks.share(std::ssize(runs));
  std::vector<double> numbers;
  for (Index r = mine.begin; r < mine.end(); ++r) pack(runs[to_size(r)], numbers);
  runs = unpack(ranks.concatenate(std::move(numbers)));
}

}  // namespace ergodyn::detail::mean_field
