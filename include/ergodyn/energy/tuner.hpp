// The tuner measures a workload at every combination of some parameters, and finds the Pareto front
// of time against energy: the settings that no other setting beats in both.
#pragma once

#include <ergodyn/energy/measure.hpp>

#include <ostream>
#include <set>

namespace ergodyn {

/// A parameter to vary.
struct TuningParameter {
  std::string name;                 ///< must differ from those in Tuning::columns
  std::vector<std::string> values;  ///< the values to try; at least one
};

/// One combination to try: the value of each parameter, by its name.
using Setting = std::map<std::string, std::string>;

/// The measurement of one setting.
struct Trial {
  Setting setting{};              ///< the parameters' values
  double seconds = NAN;           ///< the time of one unit of work; NaN if the trial has failed
  double joules = NAN;            ///< the energy of one unit of work; NaN if it is not known
  WorkMeasurement measurement{};  ///< of all the repeats
  std::string failure{};          ///< the error's message, if the trial has failed
  std::map<std::string, double> results{};  ///< the caller's further columns for Tuning::csv

  /// The setting as text, such as "block=256 precision=float".
  std::string label() const {
    std::vector<std::string> parts;
    for (const auto& [name, value] : setting) parts.push_back(concat(name, '=', value));
    return join(parts, " ");
  }
};

/// The result of tune(). The pointers that it returns point into `trials`.
struct Tuning {
  std::vector<Trial> trials{};  ///< in the order in which they ran
  std::string unit = "run";     ///< the name of one unit of work, for printing

  /// The trial that took the least time; null if all have failed.
  const Trial* fastest() const { return front().empty() ? nullptr : front()[0]; }
  /// The trial that used the least energy; null if no trial's energy is known.
  const Trial* most_frugal() const {
    const Trial* best = nullptr;
    for (const Trial* trial : front())
      best = trial->joules < (best != nullptr ? best->joules : HUGE_VAL) ? trial : best;
    return best;
  }

  /// Whether no other trial is at least as good in both time and energy, and better in one. An
  /// unknown energy counts as the worst.
  bool is_on_front(const Trial& trial) const {
    const auto joules = [](const Trial& of) { return std::fmin(of.joules, HUGE_VAL); };
    return !std::isnan(trial.seconds) &&
           std::none_of(trials.begin(), trials.end(), [&](const Trial& other) {
             return other.seconds <= trial.seconds && joules(other) <= joules(trial) &&
                    (other.seconds < trial.seconds || joules(other) < joules(trial));
           });
  }

  /// The Pareto front, from the fastest trial to the one that used the least energy.
  std::vector<const Trial*> front() const {
    std::vector<const Trial*> best;
    for (const Trial& trial : trials) {
      if (is_on_front(trial)) best.push_back(&trial);
    }
    std::stable_sort(best.begin(), best.end(),
                     [](const Trial* a, const Trial* b) { return a->seconds < b->seconds; });
    return best;
  }

  /// The text of scan.csv: a row for each trial, with its setting, the `columns`, its `results`,
  /// and the mean conditions of each device.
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

  /// The columns that csv() always writes after the parameters.
  static constexpr std::array<const char*, 6> columns{"seconds", "joules", "on_front",
                                                      "repeats", "spread", "remark"};
};

/// Prints the Pareto front, and the settings that have failed.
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

/// Every combination of the parameters' values, with the last parameter varying fastest. Throws an
/// InputError if a parameter has no value, a name is taken, or there are over 10,000 combinations.
inline std::vector<Setting> settings_of(const std::vector<TuningParameter>& parameters) {
  constexpr std::size_t max_settings = 10000;
  std::vector<Setting> all(1);
  for (const auto& [name, values] : parameters) {
    require(!values.empty(), "the parameter '", name, "' has no value");
    require(!all[0].contains(name), "two parameters are called '", name, "'");
    require(std::count(Tuning::columns.begin(), Tuning::columns.end(), name) == 0,
            "a parameter is called '", name,
            "', as is a column of the results; give it another name");
    require(all.size() * values.size() <= max_settings, "there are over ", max_settings,
            " settings");
    for (const Setting& some : std::exchange(all, {})) {
      for (const std::string& value : values) all.emplace_back(some)[name] = value;
    }
  }
  return all;
}

/// The options of tune(), such as the time for which each setting is measured.
struct TuningOptions {
  WorkWindow window{5, 1};  ///< how long the work is repeated
  bool warm_up = true;      ///< do the work once before it is measured
  /// Optional: called after each trial with the trials so far. Returning false stops the tuning.
  std::function<bool(const Tuning&)> on_trial{};
};

/// Measures a workload at every combination of the parameters.
///
/// `prepare(setting)` returns a function that does one unit of work, the same amount for every
/// setting, and waits for its device. If either throws an InputError or a RunError, that trial is
/// marked as failed and the rest still run.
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
