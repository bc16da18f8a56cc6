// What a run has recorded, as plain numbers: for checkpoints, and for other ranks.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/engines/mean_field/survey/scan.hpp>

namespace ergodyn::detail::mean_field {

template <class Number, class List>
void for_each_record(BagRun& run, const Number& number, const List& list) {
  for (double* one :
       {&run.time, &run.first_energy, &run.energy_drift, &run.magnetization,
        &run.late_magnetization, &run.unsteadiness, &run.profile.bottom, &run.profile.top})
    number(*one);
  for (std::vector<double>* one : {&run.trace, &run.profile.area_density, &run.profile.moments})
    list(*one);
  for (BagRun::Window& window : run.windows) {
    list(window.x);
    list(window.y);
  }
  for (std::vector<double>& snapshot : run.snapshots) list(snapshot);
}

inline void pack(BagRun& run, std::vector<double>& numbers) {
  for_each_record(
      run, [&](double one) { numbers.push_back(one); },
      [&](const std::vector<double>& list) {
        numbers.push_back(static_cast<double>(list.size()));
        numbers.insert(numbers.end(), list.begin(), list.end());
      });
}

/// Takes a run's numbers off the front.
inline void unpack(std::span<const double>& numbers, BagRun& run) {
  const auto take = [&](double count) {
    require(count >= 0 && count <= static_cast<double>(numbers.size()),
            "the saved runs are not this survey's");
    const std::span<const double> front = numbers.first(static_cast<std::size_t>(count));
    numbers = numbers.subspan(front.size());
    return front;
  };
  for_each_record(
      run, [&](double& one) { one = take(1)[0]; },
      [&](std::vector<double>& list) {
        const std::span<const double> values = take(take(1)[0]);
        list.assign(values.begin(), values.end());
      });
}

/// Each rank has recorded its share of the runs; afterwards each has them all.
inline void exchange(const Communicator& ranks, std::span<BagRun> runs) {
  if (ranks.size() == 1) return;
  const Range mine = ranks.share(std::ssize(runs));
  std::vector<double> numbers;
  for (Index r = mine.begin; r < mine.end(); ++r) pack(runs[to_size(r)], numbers);
  numbers = ranks.concatenate(std::move(numbers));
  std::span<const double> rest = numbers;
  for (BagRun& run : runs) unpack(rest, run);
}

}  // namespace ergodyn::detail::mean_field
