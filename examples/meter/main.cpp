// ergodyn-meter: measures the energy that any command uses, or integrates a facility's power log.
#include <ergodyn/driver/command.hpp>
#include <ergodyn/energy.hpp>
#include <ergodyn/run/report.hpp>

#include <cstdio>
#include <iostream>

#include "nodes.hpp"

using namespace ergodyn;
using namespace ergodyn::driver;
using namespace meter;

namespace {

/// Writes summary.json. Unless `out` is null, it also prints the results there, and draws the plot.
void write_results(const Flags& flags, const std::filesystem::path& folder, const Report& report,
                   const Json::Members& extra, std::ostream* out) {
  write_text(folder / "summary.json", summary_text(report, extra));
  if (out == nullptr) return;
  Report shown = report;
  std::erase_if(shown.results, [](const Result& result) {
    return std::isnan(result.estimate.value) || result.name == "joules";
  });
  if (!flags.on("quiet")) *out << shown << "The results are in " << folder.string() << std::endl;
  if (flags.on("plot")) try_to_plot(folder);
}

/// The report of a usage. It is complete once all the nodes of the job are included.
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

/// The program with --log. Returns the exit status.
int integrate_log(const Flags& flags) {
  const LogColumns columns{flags.text("time-column"), flags.text("total-column"),
                           flags.text("it-column"),   flags.text("time-unit"),
                           flags.text("total-unit"),  flags.text("it-unit"),
                           flags.text("energy"),      flags.number_if_given("max-gap")};
  const FacilityLog log = read_facility_log(flags.text("log"), columns);
  const FacilityLog::Series& whole = log.total.values.empty() ? log.it : log.total;
  const double joules = log.joules(whole);
  Report report = report_of(Json::Members{{"log", flags.text("log")}},
                            {1, log.seconds.back(), {joules, "", {{whole.title, joules}}}});
  report.results.push_back({"kilowatt_hours", {joules / 3.6e6}});
  report.results.push_back({"it_joules", {log.joules(log.it)}});
  report.results.push_back({"pue", {log.pue()}});
  Trace trace;  // the mean power of each interval, at its middle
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
  write_results(flags, output.folder(), report, {}, &std::cout);
  return 0;
}

/// Runs the command under the meter, and returns its exit status. The results are printed to the
/// standard error, so that the command's own output stays as it is.
int meter_command(const Flags& flags, const std::vector<std::string>& command) {
  const double interval = flags.number("interval");
  require_within("interval", interval, 0.02, 60);
  const Placement placement = Placement::from_environment();
  const auto report_not_started = [](const CommandExit& ended) {
    std::cerr << concat("ergodyn-meter: ", ended.reason, '\n');
    return ended.status;
  };
  if (const CommandExit search = find_program(command[0]); search.status != 0)
    return report_not_started(search);
  const NodeBarrier barrier;
  if (placement.rank_on_node != 0) return run_command(command).status;
  const Instruments instruments = chosen_instruments(flags);
  std::optional<NodeReadings> nodes;
  if (launcher_ranks() > 1)
    nodes.emplace(flags.text("out"), flags.on("overwrite"), placement, with_plot(flags, {}));
  const Output output(nodes ? nodes->own_folder() : std::filesystem::path(flags.text("out")),
                      nodes || flags.on("overwrite"), with_plot(flags, {"trace.csv"}));

  // The trace is written as it grows, so that it survives a job that is killed.
  const std::filesystem::path trace_path = output.folder() / "trace.csv";
  const Descriptor file(trace_path, O_WRONLY | O_CREAT | O_TRUNC);
  const auto trace_error = [&] {
    return concat("cannot write ", trace_path.string(), ": ", std::strerror(errno));
  };
  if (file.id < 0) throw RunError(trace_error());
  std::string write_error;
  Tracer tracer(instruments.sensors, interval, [&](const std::string& rows) {
    if (write_error.empty() && dprintf(file.id, "%s", rows.c_str()) < 0)
      write_error = trace_error();
  });
  EnergyMeter energy(instruments.counters, std::min(interval, 1.0));
  const Stopwatch watch;
  const CommandExit ended = run_command(command);
  if (ended.status == 0) barrier.wait();
  const Usage usage{1, watch.seconds(), energy.read(), ended.status};
  const Trace trace = tracer.finish();
  if (!ended.reason.empty()) return report_not_started(ended);

  try {
    const Json::Members parameters{{"command", Json::array({command.begin(), command.end()})}};

    Report report = report_of(parameters, usage);
    report.results.push_back({"integrated_joules", {trace.joules()}});
    write_results(flags, output.folder(), report, Json::Members{{"exit_status", ended.status}},
                  nodes ? nullptr : &std::cerr);
    if (nodes)
      nodes->report(usage, [&](const Usage& total) {
        const Report all = report_of(parameters, total);
        write_results(flags, flags.text("out"), all, Json::Members{{"exit_status", total.status}},
                      all.complete ? &std::cerr : nullptr);
      });
  } catch (const std::exception& error) {
    write_error = error.what();
  }
  if (!write_error.empty()) std::cerr << concat("ergodyn-meter: ", write_error, '\n');
  return ended.status == 0 && !write_error.empty() ? 1 : ended.status;
}

}  // namespace

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv);
  const std::vector<Flag> main_flags{
      {"interval", "SECONDS", "0.2", "time between the rows of trace.csv, from 0.02 to 60"},
      gpus_flag(),
      {"plot", "", "true", "draw plot.png, unless --plot=false; needs matplotlib and h5py"},
      {"log", "FILE", "",
       "integrate this table of times and of total or IT power or energy, and run no command"}};
  const std::vector<Flag> log_flags{
      {"time-column", "TITLE", "", "title of the log's column of times, if it is not recognised"},
      {"total-column", "TITLE", "", "title of the log's column for the whole facility"},
      {"it-column", "TITLE", "", "title of the log's column for the IT equipment"},
      {"time-unit", "UNIT", "", "unit of the times, such as s, min or days; overrides the header"},
      {"total-unit", "UNIT", "", "unit of the facility's column, such as kW or kWh"},
      {"it-unit", "UNIT", "", "unit of the IT equipment's column"},
      {"energy", "counter|interval", "",
       "whether a column of energy is a running count, or the energy since the previous row"},
      {"max-gap", "SECONDS", "",
       "longest time between rows over which power is interpolated; by default ten times the "
       "median"}};
  const Program program{
      .name = "ergodyn-meter",
      .about = "measures the energy that a command uses, or integrates a facility's power log.",
      .examples =
          "  ergodyn-meter -- ./my-program --its-flag\n"
          "  mpirun -np 64 ergodyn-meter --out hpl -- ./xhpl\n"
          "  ergodyn-meter --log facility.csv\n"
          "\nThe exit status is the command's, or 2 for bad input.\n",
      .flags = main_flags + log_flags};
  return run_program(program, arguments.own, [&](const Flags& flags) {
    require(flags.given("log") == arguments.command.empty(),
            "give either a command after --, or --log FILE; --help has examples");
    for (const Flag& flag : log_flags)
      require(flags.given("log") || !flags.given(flag.name), "--", flag.name, " needs --log");
    return flags.given("log") ? integrate_log(flags) : meter_command(flags, arguments.command);
  });
}
