#include "driver.hpp"

#include <ergodyn/io/text.hpp>
#include <ergodyn/run.hpp>

#include "forecast.hpp"
#include "plot.hpp"
#include "process.hpp"

namespace ergodyn::driver {
namespace {

namespace fs = std::filesystem;

/// The first line of resume.toml. A folder whose file lacks it is of format 1.
constexpr std::string_view format_line = "# ergodyn run folder, format 2\n";

/// The common flags that belong to the run, and so are remembered for --resume.
std::vector<Flag> run_flags() {
  return {
      {"seed", "N", "1", "the same seed gives the same bits"},
      {"measure-every", "N", "",
       "steps between the rows of series.csv: by default 1 to 500, as suits the model"},
      {"rows-per-decade", "N", "0",
       "space the rows evenly in log time, so that a long run leaves a small file; 0 keeps all"},
      {"max-drift", "X", "",
       "stop as unstable if a conserved value changes by this fraction: by default 0.05, or the "
       "model's own limit"}};
}

std::vector<Flag> process_flags(const Driver& driver) {
  const std::vector<Flag> own{
      backend_flag(),
      {"cuda-aware-mpi", "", "", "give MPI the GPU's memory, and not pinned host memory"},
      {"resume", "", "",
       "go on from the folder's checkpoint, with its parameters; a greater length extends a "
       "finished run"},
      {"checkpoint-every", "SECONDS", "600",
       "there is also one at the end, and on SIGINT, SIGTERM and SIGUSR1"},
      {"max-wall", "SECONDS", "inf", "write a checkpoint and exit with 0 before this time is up"}};
  return folder_flags(driver.name) + own + trial_flags() + speech_flags();
}

std::string help(const Driver& driver) {
  return concat("ergodyn-", driver.name, ": ", driver.about,
                "\n\nModel, with defaults in brackets:\n", Flags::help(driver.flags), "\nRun:\n",
                Flags::help(run_flags() + process_flags(driver)),
                "\nA flag that takes VALUES takes a number, a list a,b,c or a range from:to:count; "
                "several make a scan.\n"
                "Counts may be written 1e6. Exit status: 0 done, 1 the run failed, 2 bad input, "
                "128 + signal if\n"
                "stopped with a checkpoint.\n\nExamples:\n",
                driver.examples);
}

/// Adds the configuration, then what a resumed run remembers, under the command line.
void complete(const Driver& driver, Flags& flags, const Communicator& ranks) {
  if (flags.on("resume") != flags.on("overwrite"))
    flags.set(flags.on("resume") ? "overwrite" : "resume", "false");
  ranks.agree([&] {
    if (flags.given("config")) flags.read_toml(flags.text("config"));
  });
  require(!(flags.on("resume") && flags.on("overwrite")), "give --resume or --overwrite, not both");
  if (!flags.given("out")) {
    const bool new_run = !flags.on("resume") && !flags.on("overwrite");
    flags.set("out", ranks.broadcast(default_folder(flags.text("out"), new_run).string()));
  }
  const fs::path folder = flags.text("out");
  ranks.agree([&] {
    require_inputs_survive(flags, driver.flags);
    const fs::path saved = folder / detail::files::flags;
    if (!flags.on("resume") || !detail::holds_run(folder) || !fs::exists(saved)) return;
    flags.read_toml(saved);
    if (read_text(saved).find(trimmed(format_line)) != std::string::npos) return;
    if (driver.migrate) driver.migrate(flags);
    flags.suggest("max-drift", "0.5");
  });
}

/// `remembered` is held by reference and written to resume.toml when the run starts, because a plan
/// adds derived defaults to it until then.
RunOptions run_options(const Driver& driver, const Flags& flags, const Flags& remembered,
                       const Plan& plan, const Stopwatch& clock) {
  RunOptions options{.steps = plan.steps,
                     .measure_every = flags.given("measure-every") ? flags.count("measure-every")
                                                                   : plan.measure_every,
                     .warmup = plan.warmup,
                     .max_drift = flags.number_if_given("max-drift"),
                     .rows_per_decade = flags.count("rows-per-decade"),
                     .out = flags.text("out"),
                     .checkpoint_every = flags.number("checkpoint-every"),
                     .max_wall = flags.number("max-wall"),
                     .clock = clock,
                     .progress = flags.on("quiet") ? nullptr : &std::cerr};
  if (flags.on("resume")) options.if_exists = IfExists::resume;
  if (flags.on("overwrite")) options.if_exists = IfExists::overwrite;
  options.files = with_plot(flags, {detail::files::flags});
  options.on_start = [&, folder = options.out] {
    // An earlier run's plot is outdated once its summary is.
    if (!detail::holds_summary(folder)) {
      detail::release_file(folder, detail::files::plot);
      if (flags.on("plot")) detail::claim_files(folder, {detail::files::plot});
    }
    detail::replace_text(folder / detail::files::flags,
                         concat(format_line, remembered.toml(driver.flags + run_flags())));
  };
  options.validate();
  return options;
}

/// An earlier run's summary is left alone.
std::string dry_run(const Plan& plan, const RunOptions& options, const Description& largest,
                    bool scans) {
  const Communicator& ranks = largest.ranks;
  std::optional<detail::FolderLock> lock;
  ranks.on_root([&] {
    lock.emplace(options.out, options.if_exists);
    const std::vector<std::string> files = largest.files(options.steps);
    detail::require_free(options.out,
                         scans ? detail::scan_files(options) : detail::run_files(files, options));
  });
  Report report{.description = detail::describe_run(largest, options)};

  detail::add_constants(report);
  std::size_t points = 1;
  if (scans) {
    const std::vector<ScanPoint> all = detail::points_to_run(plan.axes, options, ranks);
    detail::steps_so_far(all, options, plan.models, ranks);
    detail::list_axes(report.description.parameters, all);
    points = all.size();
  } else {
    detail::step_to_resume(options, ranks, [&] { return largest; });
  }
  fs::path file;
  ranks.on_root([&] { file = write_forecast(options.out, report, points); });
  const bool large = largest.bytes >= 999e6;
  return concat(points, points == 1 ? " run" : " runs",
                options.steps < endless ? concat(" of ", options.steps, " steps") : "", ", in ",
                rounded(largest.bytes / (large ? 1e9 : 1e6), 3), large ? " GB" : " MB",
                " a rank. See ", file.string(), ".\n");
}

void print(std::ostream& out, const ScanReport& scan) {
  for (const auto& [point, report] : scan.points) {
    out << point.label();
    if (!report.results.empty()) {
      const auto first = std::find_if(report.results.begin(), report.results.end(),
                                      [](const Result& result) { return result.averaged; });
      if (first != report.results.end())
        out << "  " << first->name << ' ' << detail::result_text(*first);
    }
    out << '\n';
  }
  out << scan.total;
}

int execute(const Driver& driver, Flags& flags, Process& process, const Stopwatch& clock) {
  const Communicator& ranks = process.ranks();
  process.require_all_ranks();
  complete(driver, flags, ranks);
  if (flags.on("cuda-aware-mpi")) process.use_cuda_aware_mpi();
  std::ostream nowhere(nullptr);
  const bool speaks = ranks.is_root() && !flags.on("quiet");
  std::ostream& out = speaks ? std::cout : nowhere;
  std::set<std::string> noted;
  std::set<std::string> warned;
  const auto once = [](std::set<std::string>& said, const char* kind, bool aloud) {
    return [&said, kind, aloud](const std::string& text) {
      if (said.insert(text).second && aloud) std::cerr << kind << text << '\n';
    };
  };
  const auto note = once(noted, "note: ", speaks);
  const auto warn = once(warned, "warning: ", ranks.is_root());

  Flags remembered = flags;
  const auto remember = [&](const std::string& flag, const std::string& value) {
    remembered.suggest(flag, value);
  };
  std::optional<Plan> plan;
  ranks.agree([&] {
    plan = driver.plan(flags,
                       {flags.text("backend"), flags.seed("seed"), ranks, note, warn, remember});
  });
  RunOptions options = run_options(driver, flags, remembered, *plan, clock);
  const std::vector<ScanPoint> points = scan_points(plan->axes);
  if (options.warmup > options.steps)
    note("the warmup is longer than the run, so there will be no averages");
  process.start_kokkos();
  if (plan->count_steps) options.steps = plan->count_steps();

  Forecast largest{{.bytes = -1}};
  for (const ScanPoint& point : points) {
    Forecast forecast = plan->check(point);
    Description& model = forecast.description;
    if (!model.warning.empty()) warn(model.warning);
    model.bytes += detail::room_for_averages(forecast.averages, options, ranks);
    if (model.bytes > largest.description.bytes) largest = std::move(forecast);
  }
  const Index rows = options.steps / options.measure_every;
  if (options.rows_per_decade == 0 && largest.averages * static_cast<double>(rows) > 1e8)
    note("the series will be near a gigabyte or more, and slow the run; raise --measure-every");
  plan->models.describe = [&](const ScanPoint& point) { return plan->check(point).description; };
  const bool scans =
      points.size() > 1 ||
      (flags.on("resume") && ranks.all_gather(char{detail::holds_scan(options.out)})[0] != 0);
  if (scans)
    options.files.insert(options.files.end(), plan->scan_files.begin(), plan->scan_files.end());
  if (flags.on("dry-run")) {
    const std::string forecast = dry_run(*plan, options, largest.description, scans);
    out << (warned.empty() ? "The input is sound: " : "See the warnings. Apart from them: ")
        << forecast;
    return 0;
  }

  Report report;
  std::vector<ScanPoint> all;
  if (scans) {
    const ScanReport scanned = scan(plan->axes, options, plan->models, ranks);
    print(out, scanned);
    report = scanned.total;
    for (const auto& done : scanned.points) all.push_back(done.first);
  } else {
    report = run(plan->models.make(points)[0], options);
    out << report;
  }
  if (!report.warning.empty()) warn(report.warning);
  if (plan->finish && report.complete) plan->finish(all);
  out << (report.complete ? "The results are in " : "To go on, use --resume --out ")
      << options.out.string() << std::endl;
  if (flags.on("plot") && report.complete) {
    ranks.on_root([&] { plot(options.out); });
    out << "The plot is " << (options.out / "plot.png").string() << '\n';
  }
  return report.exit_status();
}

}  // namespace

int main(const Driver& driver, int argc, char** argv) {
  const Stopwatch clock;
  const StopSignals signals;
  std::signal(SIGXFSZ, SIG_IGN);  // so that a file size limit is an error, like a full disk
  H5dont_atexit();                // HDF5 1.10 crashes at exit on a file that it failed to close
  Process process;
  const std::string prefix = concat("ergodyn-", driver.name, ": ");
  try {
    Flags flags(driver.flags + run_flags() + process_flags(driver));
    flags.read_command_line({argv + 1, argv + argc});
    if (!flags.on("help") && !flags.on("version")) return execute(driver, flags, process, clock);
    if (process.ranks().is_root())
      std::cout << (flags.on("help") ? help(driver)
                                     : concat("ergodyn-", driver.name, ' ', version, '\n'));
    return 0;
  } catch (const InputError& error) {
    return process.fail(2, prefix + error.what());
  } catch (const std::exception& error) {
    return process.fail(1, prefix + error.what());
  }
}

}  // namespace ergodyn::driver
