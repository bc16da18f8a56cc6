#include <ergodyn/driver/detail/process.hpp>
#include <ergodyn/driver/detail/summaries.hpp>
#include <ergodyn/run.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn::driver {
namespace {

namespace fs = std::filesystem;
using detail::Process;

/// The first line of resume.toml. A folder whose file lacks it is of format 1.
constexpr std::string_view format_line = "# ergodyn run folder, format 2\n";

/// The common flags that belong to the run, and so are remembered for --resume.
std::vector<Flag> run_flags() {
  return {
      {"seed", "N", "1", "seeds the random numbers; the same seed gives the same bits"},
      {"measure-every", "N", "",
       "steps between the rows of series.csv: by default as suits the model"},
      {"rows-per-decade", "N", "0",
       "keep this many rows of series.csv for each factor of ten in the step, so that a long run "
       "leaves a small file; 0 keeps all"},
      {"max-drift", "X", "",
       "stop as unstable if a conserved value changes by this fraction: by default 0.05, or the "
       "model's own limit"}};
}

/// The common flags that hold for one call of the program only.
std::vector<Flag> process_flags(const Driver& driver) {
  const std::vector<Flag> own{
      detail::backend_flag(),
      {"cuda-aware-mpi", "", "",
       "pass messages to MPI in the GPU's memory, and not through pinned host memory"},
      {"resume", "", "",
       "go on from the folder's checkpoint, with its parameters; a greater length extends a "
       "finished run"},
      {"checkpoint-every", "SECONDS", "600",
       "the time between checkpoints; there is also one at the end, and on SIGINT, SIGTERM and "
       "SIGUSR1"},
      {"max-wall", "SECONDS", "inf", "write a checkpoint and exit with 0 before this time is up"}};
  return detail::folder_flags(driver.name) + own + detail::dry_run_and_plot_flags() +
         detail::printing_flags();
}

std::string help(const Driver& driver) {
  return concat(driver.name, ": ", driver.about, "\n\nModel, with defaults in brackets:\n",
                Flags::help(driver.flags), "\nRun:\n",
                Flags::help(run_flags() + process_flags(driver)),
                "\nA flag that takes VALUES takes a number, a list a,b,c or a range from:to:count; "
                "several make a scan.\n"
                "Counts may be written 1e6. Exit status: 0 done, 1 the run failed, 2 bad input, "
                "128 + signal if\n"
                "stopped with a checkpoint.\n",
                detail::examples_section(driver.examples));
}

/// Fills in the flags that the command line leaves out: first from the configuration file, and then
/// from the resume.toml of a resumed run. It also chooses the output folder.
void complete_flags(const Driver& driver, Flags& flags, const Communicator& ranks) {
  if (flags.on("resume") != flags.on("overwrite"))
    flags.set(flags.on("resume") ? "overwrite" : "resume", "false");
  ranks.agree([&] {
    if (flags.given("config")) flags.read_toml(flags.text("config"));
  });
  require(!(flags.on("resume") && flags.on("overwrite")), "give --resume or --overwrite, not both");
  if (!flags.given("out")) {
    const bool new_run = !flags.on("resume") && !flags.on("overwrite");
    flags.set("out", ranks.broadcast(detail::default_folder(flags.text("out"), new_run).string()));
  }
  const fs::path folder = flags.text("out");
  ranks.agree([&] {
    detail::require_inputs_survive(flags, driver.flags);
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
    write_text(folder / detail::files::flags,
               concat(format_line, remembered.toml(driver.flags + run_flags())));
  };
  options.validate();
  return options;
}

/// Checks that the run could start in its folder, writes the summary of the dry run, and returns a
/// sentence about it. `largest` is the point that needs the most memory.
std::string dry_run(const Plan& plan, const RunOptions& options, const Description& largest,
                    bool scans) {
  const Communicator& ranks = largest.ranks;
  std::optional<detail::FolderLock> lock;
  ranks.on_root([&] {
    lock.emplace(options.out, options.if_exists);
    const std::vector<std::string> files = largest.files(options.steps);
    detail::require_no_foreign_files(
        options.out, scans ? detail::scan_files(options) : detail::run_files(files, options));
  });
  Report report{.description = detail::describe_run(largest, options)};

  detail::add_constants(report);
  std::size_t points = 1;
  if (scans) {
    const std::vector<ScanPoint> all = detail::points_to_run(plan.axes, options, ranks);
    detail::steps_to_resume(all, options, plan.models, ranks);
    detail::list_axes(report.description.parameters, all);
    points = all.size();
  } else {
    detail::step_to_resume(options, ranks, [&] { return largest; });
  }
  fs::path file;
  ranks.on_root([&] { file = detail::write_forecast(options.out, report, points); });
  const bool large = largest.bytes >= 999e6;
  const std::string memory = concat(", in ", rounded(largest.bytes / (large ? 1e9 : 1e6), 3),
                                    large ? " GB" : " MB", " a rank");
  return concat(points, points == 1 ? " run" : " runs",
                options.steps < endless ? concat(" of ", options.steps, " steps") : "",
                largest.bytes > 0 ? memory : "", ". See ", file.string(), ".\n");
}

/// Plans the run, checks every point, and then runs them. Returns the exit status.
int execute(const Driver& driver, Flags& flags, Process& process, const Stopwatch& clock) {
  const Communicator& ranks = process.ranks();
  process.require_all_ranks();
  complete_flags(driver, flags, ranks);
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
  const bool resumes_scan =
      flags.on("resume") && ranks.all_gather(char{detail::holds_scan(flags.text("out"))})[0] != 0;
  std::optional<Plan> plan;
  ranks.agree([&] {
    const auto seed = ParameterText<std::uint64_t>::parse("seed", flags.text("seed"));
    plan = driver.plan(flags,
                       {flags.text("backend"), seed, ranks, note, warn, remember, resumes_scan});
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
    model.bytes += detail::require_memory_for_averages(forecast.averages, options, ranks);
    if (model.bytes > largest.description.bytes) largest = std::move(forecast);
  }
  const Index rows = options.steps / options.measure_every;
  if (options.rows_per_decade == 0 && largest.averages * static_cast<double>(rows) > 1e8)
    note("the series will be near a gigabyte or more, and slow the run; raise --measure-every");
  plan->models.describe = [&](const ScanPoint& point) { return plan->check(point).description; };
  const bool scans = points.size() > 1 || resumes_scan;
  if (scans)
    options.files.insert(options.files.end(), plan->scan_files.begin(), plan->scan_files.end());
  if (flags.on("dry-run")) {
    const std::string forecast = dry_run(*plan, options, largest.description, scans);
    out << (warned.empty() ? "The input is sound: " : "See the warnings. Apart from them: ")
        << forecast;
    return 0;
  }

  out << detail::announcement(*plan, options, largest.description) << std::flush;
  Report report;
  std::vector<ScanPoint> all;
  if (scans) {
    const ScanReport scanned = scan(plan->axes, options, plan->models, ranks);
    detail::print_scan(out, scanned.points);
    out << scanned.total;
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

void check_output(const Flags& flags, const std::string& output, const fs::path& file) {
  const fs::path path = fs::absolute(file.empty() ? fs::path(flags.text(output)) : file);
  const fs::path out = flags.text("out");
  const bool in_out = detail::same_path(path.parent_path(), out);
  require(!fs::is_directory(path) && path.has_filename() &&
              (in_out || ::access(path.parent_path().c_str(), W_OK) == 0),
          "cannot write ", path.string(),
          ": it must name a file, in a folder that exists and can be written");
  const std::set<fs::path> endings{".csv", ".json", ".toml", ".png", ".xdmf", ".part"};
  const std::set<fs::path> names{detail::files::checkpoint, detail::files::previous_checkpoint,
                                 detail::files::fields, ".lock"};
  require(!detail::same_path(path, out) &&
              !(in_out && (endings.contains(path.extension()) || names.contains(path.filename()))),
          "cannot write ", path.string(), ": the run keeps such names for its own files");
  for (const std::string& other : flags.file_flags()) {
    if (other == output) continue;
    for (const fs::path& named : flags.paths(other))
      require(!detail::same_path(path, named), "--", output, " names the file of --", other,
              ", and would replace it: choose another name");
  }
  require(!fs::exists(path) || flags.on("overwrite") ||
              (flags.on("resume") && detail::holds_run(out) && flags.as_in_file(output)),
          path.string(), " exists: choose another name, or --overwrite it");
}

int main(const Driver& driver, int argc, char** argv) {
  const Stopwatch clock;
  const StopSignals signals;
  std::signal(SIGXFSZ, SIG_IGN);  // so that a file size limit is an error, like a full disk
  H5dont_atexit();                // HDF5 1.10 crashes at exit on a file that it failed to close
  Process process;
  const std::string prefix = concat(driver.name, ": ");
  try {
    Flags flags(driver.flags + run_flags() + process_flags(driver));
    const std::vector<std::string> by_position =
        flags.read_command_line({argv + 1, argv + argc}, driver.positional);
    if (std::count(by_position.begin(), by_position.end(), "out") > 0 && !flags.on("overwrite"))
      flags.suggest("resume", "true");
    if (!flags.on("help") && !flags.on("version")) return execute(driver, flags, process, clock);
    if (process.ranks().is_root())
      std::cout << (flags.on("help") ? help(driver) : detail::version_line(driver.name));
    return 0;
  } catch (const InputError& error) {
    return process.fail(2, prefix + error.what());
  } catch (const std::exception& error) {
    return process.fail(1, prefix + error.what());
  }
}

}  // namespace ergodyn::driver
