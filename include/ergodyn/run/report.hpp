// What a run returns, and its two printed forms: summary.json, and a few lines for people.
#pragma once

#include <ergodyn/core/version.hpp>
#include <ergodyn/energy/meter.hpp>
#include <ergodyn/run/detail/progress.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {

struct Report {
  bool complete = false;
  int signal = 0;  ///< the one that stopped the run, or 0
  Index step = 0;
  Description description{};
  std::vector<Result> results{};
  std::string state_hash{};
  double seconds = 0;  ///< in the run loop, over all legs
  double work = 0;     ///< in the description's unit
  EnergyReading energy{};
  std::string warning{};  ///< why the results are in doubt, if they are

  const Estimate& operator[](std::string_view name) const {
    for (const Result& result : results) {
      if (result.name == name) return result.estimate;
    }
    throw InputError(concat("the run has no result called '", name, "'"));
  }

  double rate() const { return seconds > 0 ? work / seconds : unknown; }
  int exit_status() const { return signal != 0 ? 128 + signal : 0; }
};

namespace detail {

inline void add_constants(Report& report) {
  for (const auto& [name, value] : report.description.constants)
    report.results.push_back({name, {value}});
}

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

/// The text of summary.json. `extra` members follow "complete".
inline std::string summary_text(const Report& report, const Json::Members& extra = {}) {
  const Description& model = report.description;
  Json::Members parameters = model.parameters;
  parameters.insert(parameters.end(), model.settings.begin(), model.settings.end());
  Json::Members members{
      {"complete", report.complete},
      {"model", model.name},
      {"step", report.step},
      {"parameters", Json::object(parameters, 1)},
      {"results", results_json(report.results, 1)},
      {"state_hash", report.state_hash.empty() ? Json() : Json(report.state_hash)},
      {"performance", Json::object({{"seconds", report.seconds},
                                    {"rate", report.rate()},
                                    {"unit", model.work_unit + "/s"}})},
      {"energy", energy_json(report.energy)},
      {"build", build_json(model.machine, model.ranks.size())}};
  if (!model.note.empty()) members.emplace_back("note", model.note);
  std::vector<std::string> warnings{model.warning, report.warning};
  std::erase(warnings, "");
  if (!warnings.empty()) members.emplace_back("warning", join(warnings, ". Also, "));
  members.insert(members.begin() + 1, extra.begin(), extra.end());
  return Json::object(members, 0).text() + '\n';
}

inline std::string result_text(const Result& result) {
  const Estimate& estimate = result.estimate;
  if (std::isnan(estimate.value)) return result.reason.empty() ? "none" : "none: " + result.reason;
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

/// The averages and drifts, the speed and the joules.
inline std::ostream& operator<<(std::ostream& stream, const Report& report) {
  const auto line = [&](std::string name, const std::string& text) {
    name.resize(std::max<std::size_t>(name.size() + 1, 26), ' ');
    stream << name << text << '\n';
  };
  if (!report.complete)
    line("stopped",
         concat("at step ", report.step,
                report.signal != 0 ? concat(" by signal ", report.signal) : " by the time limit"));
  for (const Result& result : report.results) {
    if (!result.name.starts_with("final_")) line(result.name, detail::result_text(result));
  }
  if (report.work > 0) {
    line("speed",
         concat(rounded(report.rate(), 3), ' ', report.description.work_unit, "/s for ",
                detail::duration_text(report.seconds), " on ", report.description.machine.backend));
  }
  line("joules", report.energy.joules ? rounded(*report.energy.joules, 4)
                                      : "unavailable (" + report.energy.reason + ')');
  if (!report.description.note.empty()) line("note", report.description.note);
  if (!report.description.warning.empty()) line("warning", report.description.warning);
  return stream;
}

}  // namespace ergodyn
