// Report is what a run returns. This header also has its two text forms: summary.json, and the few
// lines that are printed for people.
#pragma once

#include <ergodyn/core/version.hpp>
#include <ergodyn/energy/meter.hpp>
#include <ergodyn/run/detail/progress.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {

/// The outcome of a run. Every rank gets one.
struct Report {
  /// The run has reached its end; false if a signal or the time limit stopped it.
  bool complete = false;
  int signal = 0;                 ///< the signal that stopped the run, or 0
  Index step = 0;                 ///< the step that was reached
  Description description{};      ///< the model's, with the run's options among its parameters
  std::vector<Result> results{};  ///< averages, drifts, last values, findings and constants
  std::string state_hash{};       ///< of the final state
  /// The time spent in the run loop, with the time before any resume.
  double seconds = 0;
  double work = 0;         ///< the work of all steps, in `description.work_unit`
  EnergyReading energy{};  ///< the energy used in `seconds`, by all ranks
  std::string warning{};   ///< the model's `warning()`: why the results are in doubt, or ""
  std::map<std::string, ResultTable> tables{};  ///< those of Description::tables, by name

  /// The value and error of the result called `name`. Throws an InputError if there is none.
  const Estimate& operator[](std::string_view name) const {
    for (const Result& result : results) {
      if (result.name == name) return result.estimate;
    }
    throw InputError(concat("the run has no result called '", name, "'"));
  }

  /// Work per second; NaN if no time was spent.
  double rate() const { return seconds > 0 ? work / seconds : unknown; }
  /// The status for a program to exit with: 128 + the signal that stopped the run, or 0.
  int exit_status() const { return signal != 0 ? 128 + signal : 0; }
};

namespace detail {

/// Appends the description's constants to the results.
inline void add_constants(Report& report) {
  for (const auto& [name, value] : report.description.constants)
    report.results.push_back({name, {value}});
}

/// The "build" member of summary.json: the versions, the compiler and the machine.
inline Json build_json(const Machine& machine, int ranks) {
#ifdef __clang__
  const std::string host = concat("clang ", __clang_major__, '.', __clang_minor__);
#else
  const std::string host = "gcc " __VERSION__;
#endif
#ifdef __CUDACC_VER_MAJOR__
  const std::string compiler =
      concat("nvcc ", __CUDACC_VER_MAJOR__, '.', __CUDACC_VER_MINOR__, " with ", host);
#else
  const std::string& compiler = host;
#endif
  return Json::object({{"version", version},
                       {"compiler", compiler},
                       {"kokkos", kokkos_version()},
                       {"backend", machine.backend},
                       {"device", machine.device},
                       {"threads", machine.threads},
                       {"ranks", ranks}},
                      1);
}

/// The "results" member of summary.json, indented for the nesting `depth`.
inline Json results_json(const std::vector<Result>& results, int depth) {
  Json::Members all;
  for (const Result& result : results) {
    const Estimate& estimate = result.estimate;
    Json::Members one{{"value", estimate.value}};
    if (result.averaged) {
      one.insert(one.end(), {{"error", estimate.error},
                             {"autocorrelation_time", estimate.autocorrelation_time},
                             {"reliable", estimate.reliable}});
    }
    if (!std::isnan(result.exact)) one.emplace_back("exact", result.exact);
    if (!result.reason.empty()) one.emplace_back("reason", result.reason);
    all.emplace_back(result.name, Json::object(one));
  }
  return Json::object(all, depth);
}

inline Json energy_json(const EnergyReading& energy) {
  if (!energy.joules) return Json::object({{"joules", Json()}, {"reason", energy.reason}});
  return Json::object({{"joules", *energy.joules},
                       {"parts", Json::object({energy.parts.begin(), energy.parts.end()})}});
}

/// A result for people, such as "0.5123 ± 0.0021 (exact 0.5)".
inline std::string result_text(const Result& result) {
  const Estimate& estimate = result.estimate;
  if (std::isnan(estimate.value)) return result.reason.empty() ? "none" : "none: " + result.reason;
  // Seven digits, or more if the error is so small that they would hide it.
  const double resolved = std::log10(std::abs(estimate.value / estimate.error));
  const int digits = resolved > 5 ? static_cast<int>(std::min(resolved + 3, 13.0)) : 7;
  std::string text = rounded(estimate.value, digits);
  if (result.averaged && !std::isnan(estimate.error)) text += " ± " + rounded(estimate.error, 2);
  if (!std::isnan(result.exact)) text += "  (exact " + rounded(result.exact, digits) + ')';
  if (result.averaged && !estimate.reliable)
    text += concat("  (not reliable", result.reason.empty() ? "" : ": ", result.reason, ')');
  return text;
}

}  // namespace detail

/// The text of summary.json for a report. The `extra` members are written right after "complete".
inline std::string summary_text(const Report& report, const Json::Members& extra = {}) {
  const Description& model = report.description;
  Json::Members parameters = model.parameters;
  parameters.insert(parameters.end(), model.settings.begin(), model.settings.end());
  Json::Members members{
      {"complete", report.complete},
      {"model", model.name},
      {"step", report.step},
      {"parameters", Json::object(parameters, 1)},
      {"results", detail::results_json(report.results, 1)},
      {"state_hash", report.state_hash.empty() ? Json() : Json(report.state_hash)},
      {"performance", Json::object({{"seconds", report.seconds},
                                    {"rate", report.rate()},
                                    {"unit", model.work_unit + "/s"}})},
      {"energy", detail::energy_json(report.energy)},
      {"build", detail::build_json(model.machine, model.ranks.size())}};
  if (!model.note.empty()) members.emplace_back("note", model.note);
  std::vector<std::string> warnings{model.warning, report.warning};
  std::erase(warnings, "");
  if (!warnings.empty()) members.emplace_back("warning", join(warnings, ". Also, "));
  members.insert(members.begin() + 1, extra.begin(), extra.end());
  return Json::object(members, 0).text() + '\n';
}

namespace detail {

/// Whether a result is printed. The summary has them all.
inline bool is_shown(const Result& result, const Report& report) {
  const auto is_final = [](const Result& one) { return one.name.starts_with("final_"); };
  return !is_final(result) || std::all_of(report.results.begin(), report.results.end(), is_final);
}

}  // namespace detail

/// Prints the results (the `final_` values only if there are no others), the speed, the joules, and
/// the description's note and warning.
inline std::ostream& operator<<(std::ostream& stream, const Report& report) {
  const auto line = [&](std::string name, const std::string& text) {
    constexpr std::size_t name_width = 26;
    name.resize(std::max(name.size() + 1, name_width), ' ');
    stream << name << text << '\n';
  };
  if (!report.complete)
    line("stopped",
         concat("at step ", report.step,
                report.signal != 0 ? concat(" by signal ", report.signal) : " by the time limit"));
  for (const Result& result : report.results) {
    if (detail::is_shown(result, report)) line(result.name, detail::result_text(result));
  }
  if (report.work > 0) {
    const std::string& backend = report.description.machine.backend;
    line("speed",
         concat(rounded(report.rate(), 3), ' ', report.description.work_unit, "/s for ",
                detail::duration_text(report.seconds), backend.empty() ? "" : " on ", backend));
  }
  line("joules", report.energy.joules ? rounded(*report.energy.joules, 4)
                                      : "unavailable (" + report.energy.reason + ')');
  if (!report.description.note.empty()) line("note", report.description.note);
  if (!report.description.warning.empty()) line("warning", report.description.warning);
  return stream;
}

}  // namespace ergodyn
