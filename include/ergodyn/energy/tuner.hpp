// Tries every setting of a workload, and finds those that trade time against joules best.
#pragma once

#include <ergodyn/energy/measure.hpp>

#include <algorithm>
#include <ostream>
#include <set>

namespace ergodyn {

struct TuningParameter {
  std::string name;
  std::vector<std::string> values;
};

/// A value of each parameter, by name.
using Setting = std::map<std::string, std::string>;

struct Trial {
  Setting setting{};
  double seconds = NAN;  ///< for a unit of work; NaN if it has failed
  double joules = NAN;   ///< likewise, or if there is no meter
  WorkMeasurement measurement{};
  std::string failure{};
  std::map<std::string, double> results{};  ///< further columns of the table

  std::string label() const {
    std::vector<std::string> parts;
    for (const auto& [name, value] : setting) parts.push_back(concat(name, '=', value));
    return join(parts, " ");
  }
};

struct Tuning {
  std::vector<Trial> trials{};
  std::string unit = "run";  ///< of work

  /// Null if there is none.
  const Trial* fastest() const { return front().empty() ? nullptr : front()[0]; }
  const Trial* most_frugal() const {
    const Trial* best = nullptr;
    for (const Trial* trial : front())
      best = trial->joules < (best != nullptr ? best->joules : HUGE_VAL) ? trial : best;
    return best;
  }

  /// Whether no other is as good in both time and joules, and better in one. No figure is worst.
  bool is_on_front(const Trial& trial) const {
    const auto joules = [](const Trial& of) { return std::fmin(of.joules, HUGE_VAL); };
    return !std::isnan(trial.seconds) &&
           std::none_of(trials.begin(), trials.end(), [&](const Trial& other) {
             return other.seconds <= trial.seconds && joules(other) <= joules(trial) &&
                    (other.seconds < trial.seconds || joules(other) < joules(trial));
           });
  }

  /// The Pareto front, from the fastest to the most frugal.
  std::vector<const Trial*> front() const {
    std::vector<const Trial*> best;
    for (const Trial& trial : trials) {
      if (is_on_front(trial)) best.push_back(&trial);
    }
    std::stable_sort(best.begin(), best.end(),
                     [](const Trial* a, const Trial* b) { return a->seconds < b->seconds; });
    return best;
  }

  /// A row for each trial, with the mean conditions that it ran in.
  std::string csv() const {
    std::vector<std::map<std::string, double>> numbers;
    std::set<std::string> names;
    for (const Trial& trial : trials) {
      auto& row = numbers.emplace_back(trial.results);
      for (const auto& [device, mean] : trial.measurement.trace.means()) {
        for (std::size_t k = 0; k < mean.values.size(); ++k) {
          if (!std::isnan(mean.values[k]))
            row[concat(device, ' ', Conditions::names[k])] = mean.values[k];
        }
      }
      for (const auto& cell : row) names.insert(cell.first);
    }
    Csv csv;
    for (const auto& cell : trials.empty() ? Setting{} : trials[0].setting) csv << cell.first;
    for (const char* name : columns) csv << name;
    for (const std::string& name : names) csv << name;
    csv.end_row();
    for (std::size_t k = 0; k < trials.size(); ++k) {
      const Trial& trial = trials[k];
      for (const auto& cell : trial.setting) csv << cell.second;
      csv << trial.seconds << trial.joules << int{is_on_front(trial)} << trial.measurement.repeats
          << trial.measurement.spread
          << (trial.failure.empty() ? trial.measurement.energy.reason : trial.failure);
      for (const std::string& name : names)
        csv << (numbers[k].contains(name) ? numbers[k].at(name) : NAN);
      csv.end_row();
    }
    return csv.text();
  }

  static constexpr std::array<const char*, 6> columns{"seconds", "joules", "on_front",
                                                      "repeats", "spread", "remark"};
};

/// The front, and the settings that have failed.
inline std::ostream& operator<<(std::ostream& stream, const Tuning& tuning) {
  for (const Trial* trial : tuning.front()) {
    const bool fastest = trial == tuning.fastest();
    const bool frugal = trial == tuning.most_frugal();
    stream << (fastest ? (frugal ? "best in both  " : "fastest       ")
                       : (frugal ? "most frugal   " : "between       "))
           << trial->label() << ": " << rounded(trial->seconds, 4) << " s"
           << (std::isnan(trial->joules) ? "" : concat(" and ", rounded(trial->joules, 4), " J"))
           << " a " << tuning.unit << '\n';
  }
  if (tuning.fastest() != nullptr && tuning.most_frugal() == nullptr)
    stream << "joules        unavailable (" << tuning.fastest()->measurement.energy.reason << ")\n";
  for (const Trial& trial : tuning.trials) {
    if (!trial.failure.empty())
      stream << "failed        " << trial.label() << ": " << trial.failure << '\n';
  }
  return stream;
}

/// Every combination, with the last parameter varying fastest.
inline std::vector<Setting> settings_of(const std::vector<TuningParameter>& parameters) {
  std::vector<Setting> all(1);
  for (const auto& [name, values] : parameters) {
    require(!values.empty(), "the parameter '", name, "' has no value");
    require(!all[0].contains(name), "two parameters are called '", name, "'");
    require(
        std::find(Tuning::columns.begin(), Tuning::columns.end(), name) == Tuning::columns.end(),
        "a parameter is called '", name, "', as is a column of the results; give it another name");
    require(all.size() * values.size() <= 10000, "there are over 10000 settings");
    for (const Setting& some : std::exchange(all, {})) {
      for (const std::string& value : values) all.emplace_back(some)[name] = value;
    }
  }
  return all;
}

struct TuningOptions {
  WorkWindow window{5, 1};
  bool warm_up = true;  ///< whether the work is done once before it is measured
  /// Called after each trial. It may return false to stop.
  std::function<bool(const Tuning&)> on_trial{};
};

/// `prepare(setting)` returns a function that does the work, the same for each setting, and waits
/// for its device. A setting for which either throws an InputError or a RunError has failed.
template <class Prepare>
Tuning tune(const Instruments& instruments, const std::vector<TuningParameter>& parameters,
            const Prepare& prepare, const TuningOptions& options = {}) {
  options.window.validate();
  Tuning tuning;
  for (const Setting& setting : settings_of(parameters)) {
    Trial& trial = tuning.trials.emplace_back(Trial{setting});
    try {
      const std::function<void()> work = prepare(setting);
      if (options.warm_up) work();
      trial.measurement = measure_work(instruments, work, options.window);
      trial.seconds = trial.measurement.seconds / static_cast<double>(trial.measurement.repeats);
      trial.joules = trial.seconds * trial.measurement.watts();
    } catch (const InputError& error) {
      trial.failure = error.what();
    } catch (const RunError& error) {
      trial.failure = error.what();
    }
    if (options.on_trial && !options.on_trial(tuning)) break;
  }
  return tuning;
}

}  // namespace ergodyn
