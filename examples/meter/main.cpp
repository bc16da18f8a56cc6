// ergodyn-meter
#include <ergodyn/energy/facility_log.hpp>
#include <ergodyn/energy/trace.hpp>
#include <ergodyn/run/report.hpp>

#include <iostream>

#include <ergodyn/driver/command.hpp>
#include "nodes.hpp"

namespace ergodyn::driver {
namespace {

/// Writes the summary and the plot, and says what was found.
void conclude(const Flags& flags, const std::filesystem::path& folder, const Report& report,
              const Json::Members& extra, std::ostream* out) {
  detail::replace_text(folder / detail::files::summary, detail::summary_text(report, extra));
  if (out == nullptr) return;
  Report shown = report;
  std::erase_if(shown.results, [](const Result& result) {
    return std::isnan(result.estimate.value) || result.name == "joules";
  });
  if (!flags.on("quiet")) *out << shown << "The results are in " << folder.string() << std::endl;
  if (flags.on("plot")) try_to_plot(folder);
}

Report report_of(const Json::Members& parameters, const Usage& usage) {
  const double joules = usage.energy.joules.value_or(NAN);
  Report report;
  report.complete = usage.share > 1 - 1e-9;
  report.description.name = "meter";
  report.description.parameters = parameters;
  report.results = {
      {"seconds", {usage.seconds}}, {"joules", {joules}}, {"mean_watts", {joules / usage.seconds}}};
  report.seconds = usage.seconds;
  report.energy = usage.energy;
  return report;
}

int integrate_log(const Flags& flags) {
  LogColumns columns{flags.text("time-column"), flags.text("total-column"), flags.text("it-column"),
                     flags.text("time-unit"),   flags.text("total-unit"),   flags.text("it-unit"),
                     flags.text("energy")};
  columns.max_gap = flags.number_if_given("max-gap");
  const FacilityLog log = read_facility_log(flags.text("log"), columns);
  const FacilityLog::Series& whole = log.total.values.empty() ? log.it : log.total;
  const double joules = log.joules(whole);
  Report report = report_of(Json::Members{{"log", flags.text("log")}},
                            {1, log.seconds.back(), {joules, "", {{whole.title, joules}}}});
  report.results.push_back({"kilowatt_hours", {joules / 3.6e6}});
  report.results.push_back({"it_joules", {log.joules(log.it)}});
  report.results.push_back({"pue", {log.pue()}});
  Trace trace;
  for (std::size_t k = 0; k + 1 < log.seconds.size(); ++k) {
    const double span = log.seconds[k + 1] - log.seconds[k];
    for (const FacilityLog::Series* series : {&log.total, &log.it}) {
      if (series->values.empty()) continue;
      trace.samples.push_back({log.seconds[k] + span / 2, series->title, {}});
      trace.samples.back().conditions.values[Conditions::watts] =
          log.joules(*series, k, k + 1) / span;
    }
  }
  const Output output(flags.text("out"), flags.on("overwrite"), with_plot(flags, {"trace.csv"}));
  output.write("trace.csv", trace.csv());
  conclude(flags, output.folder(), report, {}, &std::cout);
  return 0;
}

/// What it has to say goes to the standard error, and leaves the command's own output as it is.
int meter_command(const Flags& flags, const std::vector<std::string>& command) {
  const double interval = flags.number("interval");
  require_within("interval", interval, 0.02, 60);
  const Place place = Place::here();
  const auto unstarted = [](const CommandExit& ending) {
    std::cerr << concat("ergodyn-meter: ", ending.reason, '\n');
    return ending.status;
  };
  if (const CommandExit absent = find_program(command[0]); absent.status != 0)
    return unstarted(absent);
  const Siblings siblings;
  if (place.rank_on_node != 0) return run_command(command).status;
  const Instruments instruments = chosen_instruments(flags);
  std::optional<Nodes> nodes;
  if (launcher_ranks() > 1)
    nodes.emplace(flags.text("out"), flags.on("overwrite"), place, with_plot(flags, {}));
  const Output output(nodes ? nodes->own_folder() : std::filesystem::path(flags.text("out")),
                      nodes || flags.on("overwrite"), with_plot(flags, {"trace.csv"}));

  const detail::File file(output.folder() / "trace.csv", O_WRONLY | O_CREAT | O_TRUNC);
  std::string trouble;
  Tracer tracer(instruments.sensors, interval, [&](const std::string& rows) {
    try {
      if (trouble.empty()) file.write(rows);
    } catch (const RunError& error) {
      trouble = error.what();
    }
  });
  EnergyMeter meter(instruments.counters, std::min(interval, 1.0));
  const Stopwatch watch;
  const CommandExit ending = run_command(command);
  if (ending.status == 0) siblings.wait();
  const Usage usage{1, watch.seconds(), meter.read(), ending.status};
  const Trace trace = tracer.finish();
  if (!ending.reason.empty()) return unstarted(ending);

  try {
    const Json::Members parameters{{"command", Json::array({command.begin(), command.end()})}};

    Report report = report_of(parameters, usage);
    report.results.push_back({"integrated_joules", {trace.joules()}});
    conclude(flags, output.folder(), report, Json::Members{{"exit_status", ending.status}},
             nodes ? nullptr : &std::cerr);
    if (nodes)
      nodes->report(usage, [&](const Usage& total) {
        const Report all = report_of(parameters, total);
        conclude(flags, flags.text("out"), all, Json::Members{{"exit_status", total.status}},
                 all.complete ? &std::cerr : nullptr);
      });
  } catch (const std::exception& error) {
    trouble = error.what();
  }
  if (!trouble.empty()) std::cerr << concat("ergodyn-meter: ", trouble, '\n');
  return ending.status == 0 && !trouble.empty() ? 1 : ending.status;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  using namespace ergodyn::driver;
  const Arguments words(argc, argv);
  const Program program{
      "ergodyn-meter",
      "the joules that a command uses, or that a facility's meter has logged.",
      "  ergodyn-meter -- ./my-program --its-flag\n"
      "  mpirun -np 64 ergodyn-meter --out hpl -- ./xhpl\n"
      "  ergodyn-meter --log facility.csv\n"
      "\nThe exit status is the command's; or 2 for bad input.\n",
      {{"interval", "SECONDS", "0.2", "between the rows of trace.csv"},
       gpus_flag(),
       {"log", "FILE", "",
        "a table of times, and of total or IT power or energy, in place of a command"},
       {"time-column", "TITLE", "", "in that table, where its title would not tell"},
       {"total-column", "TITLE", "", "likewise"},
       {"it-column", "TITLE", "", "likewise"},
       {"time-unit", "UNIT", "", "such as s, min or days, where the header does not give it"},
       {"total-unit", "UNIT", "", "such as kW or kWh, likewise"},
       {"it-unit", "UNIT", "", "likewise"},
       {"energy", "counter|interval", "",
        "whether a column of energy is a running count, or that used since the row before"},
       {"max-gap", "SECONDS", "",
        "the longest over which a power is interpolated; by default ten times the usual one"},
       {"plot", "", "true", "draw plot.png, unless --plot=false; needs matplotlib and h5py"}}};
  return run_program(program, words.own, [&](const Flags& flags) {
    ergodyn::require(flags.given("log") == words.command.empty(),
                     "give either a command after --, or --log FILE; --help has examples");
    for (const char* name : {"time-column", "total-column", "it-column", "time-unit", "total-unit",
                             "it-unit", "energy", "max-gap"})
      ergodyn::require(flags.given("log") || !flags.given(name), "--", name, " needs --log");
    return flags.given("log") ? integrate_log(flags) : meter_command(flags, words.command);
  });
}
