// Tests of the run loop, ensembles and scans, on a small model written here. Real signals and MPI
// ranks are tested through the drivers, in tests/drivers.
#include <ergodyn/policies/random.hpp>
#include <ergodyn/run.hpp>
#include <ergodyn/run/read_series.hpp>

#include <sstream>

#include "../support/folder.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

/// A model whose observable x is normal noise about `centre`, and whose "conserved" mass falls by
/// `leak` at each step. It raises SIGUSR1 when it passes the step `signal_at`.
struct Noise {
  std::uint64_t seed = 1;
  double centre = 0;
  double leak = 0;
  Index signal_at = -1;
  Index step = 0;
  Buffer<double, Fastest> ballast =
      to_buffer(Fastest{}, "ballast", uniform_numbers(40, 1, static_cast<unsigned>(seed)));

  void advance(Index steps) {
    if (step < signal_at && step + steps >= signal_at) std::raise(SIGUSR1);
    step += steps;
  }
  std::vector<Observable> observe() const {
    return {{"x", {centre + Draws<>(random_key(seed), step).normal()}},
            {"mass", {2 - leak * static_cast<double>(step)}, Role::conserved}};
  }
  void serialize(Archive& archive) {
    archive.value("step", step);
    archive.array(Fastest{}, "ballast", ballast);
  }
  Description describe() const {
    const Json::Members parameters{{"seed", seed}, {"centre", centre}};
    return {.name = "noise", .parameters = parameters};
  }
};

Report run_noise(Noise noise, const std::filesystem::path& out, Index steps,
                 IfExists if_exists = IfExists::resume) {
  return run(noise, {.steps = steps,
                     .measure_every = 7,
                     .warmup = 20,
                     .max_drift = 0.5,
                     .out = out,
                     .if_exists = if_exists});
}

/// A model of so many replicas that its series is written in the background.
struct Crowd : Noise {
  static std::vector<Observable> at(Index when) {
    std::vector<double> values(700);
    for (std::size_t r = 0; r < values.size(); ++r)
      values[r] = Draws<>({}, static_cast<Index>(r), when).uniform();
    return {{"x", values}};
  }
  std::vector<Observable> observe() const { return at(step); }
};

/// The same model with measurements that it queues. It notes how far it has run ahead of them.
struct QueuedCrowd : Crowd {
  Index lead = 0;
  std::vector<Observable> observe() const { return at(step); }
  PendingObservation observe_later() {
    return [this, when = step] {
      lead = std::max(lead, step - when);
      return at(when);
    };
  }
};

struct RedefinedCrowd : QueuedCrowd {
  std::vector<Observable> observe() const { return {{"x", {2.0}}}; }
};

/// A model with the costly observable y, which is the step. It lists the steps where it measured y.
struct Costly : Noise {
  bool skip = false;
  std::vector<Index> measured{};

  void skip_costly_measurements(bool on) { skip = on; }
  std::vector<Observable> observe() {
    std::vector<Observable> all = Noise::observe();
    all.insert(all.begin(), {"y", {}});
    if (!skip) all[0].values = {static_cast<double>(measured.emplace_back(step))};
    return all;
  }
  Description describe() const {
    Description description = Noise::describe();
    description.derived = {
        {"sum", {"x", "y"}, [](const std::vector<double>& m, Index) { return m[0] + m[1]; }}};
    description.tables["means"] = [](const RunAverages& averages) {
      return ResultTable{{"y", "count"},
                         {{averages.mean("y").value, averages.series("y")[0].count()}}};
    };
    return description;
  }
};

/// The options of run_noise, for another model.
RunOptions resuming(const std::filesystem::path& out, Index steps) {
  return {
      .steps = steps, .measure_every = 7, .warmup = 20, .out = out, .if_exists = IfExists::resume};
}

}  // namespace

TEST_CASE("costly measurements are made once, and only where a run uses them", "[run]") {
  using Steps = std::vector<Index>;
  const TemporaryFolder folder;
  Costly whole;
  const Report report = run(whole, resuming(folder / "whole", 37));
  CHECK(whole.measured == Steps{21, 28, 35, 37});
  CHECK((report["y"].value == 28 && report["final_y"].value == 37 && !whole.skip));
  CHECK(std::abs(report["sum"].value - 28 - report["x"].value) < 1e-12);
  CHECK(report.tables.at("means")["count"] == std::vector{3.0});
  CHECK(folder.read("whole/means.csv") == "y,count\n28,3\n");
  const std::vector<double> column = read_series(folder / "whole", {"y"})[0];
  CHECK((column.size() == 6 && std::isnan(column[2]) && column[3] == 21));

  const auto leg = [&](Costly model, Index steps, const Steps& expected) {
    const StopSignals signals;
    Report part = run(model, resuming(folder / "parts", steps));
    CHECK(model.measured == expected);
    return part;
  };
  CHECK(leg({}, 7, {7})["final_y"].value == 7);
  const Report stopped = leg({{.signal_at = 9}}, 37, {});
  CHECK((!stopped.complete && std::isnan(stopped["final_y"].value)));
  CHECK(stopped.results[1].reason == "it was not measured at the last step");
  leg({}, 28, {21, 28});
  leg({}, 37, {35, 37});
  CHECK(detail::results_json(leg({}, 37, {37}).results, 0) ==
        detail::results_json(report.results, 0));
  CHECK(folder.read("parts/series.csv") == folder.read("whole/series.csv"));

  Costly still;
  CHECK(run(still, {.steps = 0})["y"].value == 0);
  CHECK(still.measured == Steps{0});

  Ensemble pair(2, [](Index) { return Costly{}; });
  run(pair, resuming({}, 28));
  CHECK(pair[1].measured == Steps{21, 28});
  pair[1].skip = true;
  CHECK(pair.observe()[0].values.empty());
}

TEST_CASE("a model that has gained an observable resumes, and one that has lost it does not",
          "[run]") {
  const TemporaryFolder folder;
  const Report whole = run_noise({}, folder / "whole", 70);
  run_noise({}, folder / "parts", 35);
  for (const Index steps : {49, 70}) {
    Costly grown;
    const Report report = run(grown, resuming(folder / "parts", steps));
    CHECK(report["y"].value == static_cast<double>(42 + steps) / 2);
    CHECK(std::isnan(report["sum"].value));  // x and y are means over different steps
    CHECK((report["x"].value == whole["x"].value) == (steps == 70));
  }
  CHECK(folder.read("parts/series.csv") == folder.read("whole/series.csv"));
  CHECK_ERROR(InputError, "not this model's", run_noise({}, folder / "parts", 100));

  // With no average yet, only the series knows of y.
  Costly early;
  run(early, resuming(folder / "early", 7));
  CHECK_ERROR(InputError, "no observable for the column 'y'", run_noise({}, folder / "early", 100));
}

TEST_CASE("measurements that are queued and written in the background keep their steps", "[run]") {
  const TemporaryFolder folder;
  Crowd plain;
  QueuedCrowd queued;
  const Report expected =
      run(plain, {.steps = 603, .measure_every = 3, .warmup = 50, .out = folder / "plain"});
  run(queued, {.steps = 301, .measure_every = 3, .warmup = 50, .out = folder / "queued"});
  const Report found = run(queued, {.steps = 603,
                                    .measure_every = 3,
                                    .warmup = 50,
                                    .out = folder / "queued",
                                    .if_exists = IfExists::resume});
  CHECK(queued.lead == 6);
  CHECK(detail::results_json(found.results, 0) == detail::results_json(expected.results, 0));
  std::string rows = "step,replica,x\n";
  for (Index step = 0; step <= 603; step += 3) {
    const std::vector<double> values = Crowd::at(step)[0].values;
    for (std::size_t r = 0; r < values.size(); ++r)
      rows += concat(step, ',', r, ',', values[r], '\n');
  }
  CHECK((folder.read("queued/series.csv") == rows));

  RedefinedCrowd redefined;
  CHECK(run(redefined, {.steps = 100, .measure_every = 1})["x"].value == 2);
}

TEST_CASE("a run that is stopped and extended repeats one that is not", "[run]") {
  const TemporaryFolder folder;
  const Report whole = run_noise({.leak = 1e-5}, folder / "whole", 20000);
  CHECK(std::abs(whole["x"].value) < 4 * whole["x"].error);
  CHECK(std::abs(whole["x"].error * std::sqrt(20000 / 7) - 1) < 0.25);
  CHECK(std::abs(whole["mass_drift"].value - 0.1) < 1e-12);

  run_noise({.leak = 1e-5}, folder / "parts", 10);
  {
    const StopSignals signals;
    const Report stopped = run_noise({.leak = 1e-5, .signal_at = 9000}, folder / "parts", 20000);
    CHECK((!stopped.complete && stopped.step < 9010 && stopped.exit_status() == 128 + SIGUSR1));
  }
  std::ofstream(folder / "parts/series.csv", std::ios::app) << "9100,half a ro";
  const Report resumed = run_noise({.leak = 1e-5}, folder / "parts", 20000);
  CHECK(resumed.state_hash == whole.state_hash);
  CHECK(detail::results_json(resumed.results, 0) == detail::results_json(whole.results, 0));
  CHECK((folder.read("parts/series.csv") == folder.read("whole/series.csv")));
  CHECK_ERROR(InputError, "already at step 20000", run_noise({}, folder / "parts", 100));
}

TEST_CASE("a run needs no folder, and installs no signal handler", "[run]") {
  struct sigaction before {};
  struct sigaction during {};
  sigaction(SIGUSR1, nullptr, &before);
  const TemporaryFolder folder;
  Noise noise;
  const Report kept = run(noise, {.steps = 100, .out = folder / "run", .on_start = [&] {
                                    sigaction(SIGUSR1, nullptr, &during);
                                  }});
  CHECK(during.sa_handler == before.sa_handler);
  Noise again;
  CHECK(run(again, {.steps = 100})["x"].value == kept["x"].value);
}

TEST_CASE("drift and NaN stop a run at a named step", "[run]") {
  CHECK_ERROR(RunError, "at step 21 the mass is 0.95, from 2", Noise noise{.leak = 0.05};
              run(noise, {.steps = 100, .measure_every = 1, .max_drift = 0.5}));
  CHECK_ERROR(RunError, "at step 4 the mass is 1.88, from 2", Noise noise{.leak = 0.03};
              run(noise, {.steps = 100, .measure_every = 1}));
  CHECK_ERROR(RunError, "at step 0 the x is nan", Noise noise{.centre = unknown};
              run(noise, {.steps = 100}));
}

TEST_CASE("a folder is refused if it is in use, or holds another run", "[run]") {
  const TemporaryFolder folder;
  run_noise({}, folder / "run", 100);
  const std::string checkpoint = folder.read("run/checkpoint.h5");
  CHECK_ERROR(InputError, "holds an earlier run",
              run_noise({}, folder / "run", 100, IfExists::refuse));
  CHECK_ERROR(InputError, "centre was 0 and is now 1; seed was 1 and is now 2",
              run_noise({2, 1}, folder / "run", 200));
  {
    const detail::FolderLock other(folder / "run", IfExists::resume);
    CHECK_ERROR(InputError, "another run is using",
                run_noise({}, folder / "run", 200, IfExists::overwrite));
  }
  folder.write("run/series.csv", "step,x\n");
  CHECK_ERROR(InputError, "series.csv is missing, shorter or changed",
              run_noise({}, folder / "run", 200));
  CHECK((folder.read("run/checkpoint.h5") == checkpoint));

  folder.write("summary.json", "mine");
  CHECK_ERROR(InputError, "would replace", run_noise({}, folder / "", 10));

  folder.write("run/notes.txt", "mine");
  CHECK(run_noise({2, 1}, folder / "run", 50, IfExists::overwrite).step == 50);
  CHECK(folder.read("run/notes.txt") == "mine");
  CHECK_FALSE(std::filesystem::exists(folder / "run/checkpoint.previous.h5"));
}

TEST_CASE("any damage to a checkpoint is refused, and the one before still serves", "[run]") {
  const TemporaryFolder folder;
  run_noise({}, folder / "run", 100);
  const Report second = run_noise({}, folder / "run", 200);
  const std::string sound = folder.read("run/checkpoint.h5");
  std::mt19937 engine(5);
  for (int trial = 0; trial < 200; ++trial) {
    std::string bytes = sound;
    const std::size_t at = engine() % bytes.size();
    if (trial % 4 == 0) {
      bytes.resize(at);
    } else {
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << engine() % 8));
    }
    folder.write("run/checkpoint.h5", bytes);
    CHECK_ERROR(InputError, "damaged", run_noise({}, folder / "run", 200));
  }
  std::filesystem::remove(folder / "run/checkpoint.h5");
  CHECK(run_noise({}, folder / "run", 200)["x"].value == second["x"].value);
}

TEST_CASE("state goes into the caller's HDF5 group and back", "[run]") {
  const TemporaryFolder folder;
  const auto file = detail::hdf5::create_file(folder / "mine.h5");
  const detail::hdf5::Handle group(
      H5Gcreate2(file.id(), "model", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), "group");
  Noise saved{.seed = 3, .step = 12};
  Noise loaded;
  save_state(saved, group.id());
  REQUIRE(state_hash(loaded) != state_hash(saved));
  load_state(loaded, group.id());
  CHECK(state_hash(loaded) == state_hash(saved));
  CHECK((to_vector(Fastest{}, loaded.ballast) == to_vector(Fastest{}, saved.ballast)));
  loaded.ballast = zeros<double>(Fastest{}, "shorter", 5);
  CHECK_ERROR(InputError, "is 1 x 40, and the model's is 1 x 5", load_state(loaded, group.id()));
}

TEST_CASE("an ensemble is a model with replicas", "[run]") {
  const TemporaryFolder folder;
  const auto run_to = [&](const std::string& name, Index steps) {
    Ensemble ensemble(16, [](Index i) {
      return Noise{static_cast<std::uint64_t>(i), static_cast<double>(i)};
    });
    return run(
        ensemble,
        {.steps = steps, .measure_every = 1, .out = folder / name, .if_exists = IfExists::resume});
  };
  const Report whole = run_to("whole", 400);
  CHECK(std::abs(whole["x"].value - 7.5) < 4 / std::sqrt(16 * 400));
  CHECK(std::abs(whole["x"].error - std::sqrt(17.0 / 12)) < 0.02);  // from the spread of 0 to 15
  run_to("parts", 123);
  CHECK(run_to("parts", 400).state_hash == whole.state_hash);
  CHECK((folder.read("parts/replicas.csv") == folder.read("whole/replicas.csv")));
}

TEST_CASE("an ensemble passes on what its members find, doubt and end at", "[run]") {
  struct Ending : Noise {
    Index last() const { return 10 * static_cast<Index>(seed); }
    void advance(Index steps) { step = std::min(step + steps, last()); }
    std::optional<Index> ended_at() const {
      return step == last() ? std::optional(step) : std::nullopt;
    }
    std::vector<Result> findings() const { return {{seed < 9 ? "centre" : "other", {centre}}}; }
    std::string warning() const { return seed > 1 ? "late" : ""; }
  };
  Ensemble ensemble(3, [](Index i) {
    return Ending{{static_cast<std::uint64_t>(i + 1), static_cast<double>(i)}};
  });
  const Report report = run(ensemble, {.steps = endless, .measure_every = 7});
  CHECK((report.complete && report.step == 30));
  CHECK(report["centre"].value == 1);
  CHECK(std::abs(report["centre"].error - std::sqrt(1.0 / 3)) < 1e-15);
  CHECK(report.warning == "member 1: late");
  ensemble[2].seed = 9;
  CHECK_ERROR(InputError, "one has {centre}, and another {other}", ensemble.findings());
}

TEST_CASE("scan axes read shapes", "[run]") {
  using Shapes = std::vector<std::string>;
  CHECK(ScanAxis::parse_shapes("size", "64X32, 1e2 × 4,8").shapes == Shapes{"64x32", "100x4", "8"});
  CHECK(ScanAxis::parse_shapes("size", "16x8:48x8:3").shapes == Shapes{"16x8", "32x8", "48x8"});
  CHECK(ScanAxis::parse_shapes("size", "16:64:6", 2).shapes ==
        Shapes{"16", "26", "36", "46", "54", "64"});
  for (const char* bad : {"", "64x", "x64", "8x8:16:2", "8x8:16x16", "8x-8", "8x2.5", "big"})
    CHECK_ERROR(InputError, "size is ", ScanAxis::parse_shapes("size", bad));
}

TEST_CASE("scan axes read numbers, lists and ranges", "[run]") {
  CHECK(ScanAxis::parse("e", "1e6").values == std::vector{1e6});
  CHECK(ScanAxis::parse("e", "0.1:0.3:3, 7").values == std::vector{0.1, 0.2, 0.3, 7.0});
  CHECK(ScanAxis::parse("e", "0.3:-0.1:5").values == std::vector{0.3, 0.2, 0.1, 0.0, -0.1});
  for (const char* bad :
       {"", "1,,2", "1:2", "1:2:0", "1:2:1", "1:2:2.5", "1:inf:3", "0:1:1e9", "one", "1,024"}) {
    CHECK_ERROR(InputError, "e is '", ScanAxis::parse("e", bad));
  }
  CHECK(ScanAxis::parse("n", "1:10:3", true).values == std::vector{1.0, 6.0, 10.0});
  CHECK(scan_points({{"a", {1, 2, 1}}, {"b", {3, 4}}}).size() == 4);
}

TEST_CASE("a resumed scan takes new points, keeps the old, and refuses other parameters", "[run]") {
  const TemporaryFolder folder;
  const auto scan_over = [&](const std::string& name, const std::string& centres,
                             std::uint64_t seed = 1) {
    return scan({ScanAxis::parse("centre", centres)},
                {.steps = 100, .out = folder / name, .if_exists = IfExists::resume},
                [&](const ScanPoint& point) {
                  return Noise{seed, point["centre"]};
                });
  };
  CHECK(scan_over("whole", "-1:10:12").total.complete);
  scan_over("parts", "10,2");
  CHECK_ERROR(InputError, "seed was 1 and is now 2", scan_over("parts", "5", 2));
  scan_over("parts", "-1:9:11");
  CHECK(folder.read("parts/scan.csv") == folder.read("whole/scan.csv"));
  CHECK(folder.read("parts/points/centre=10/series.csv") ==
        folder.read("whole/points/centre=10/series.csv"));
  CHECK_ERROR(InputError, "holds a scan", run_noise({}, folder / "parts", 100));
}

TEST_CASE("a scan extends its old points too, and changes nothing if one refuses", "[run]") {
  const TemporaryFolder folder;
  const auto scan_to = [&](Index steps, std::vector<double> centres) {
    return scan({{"centre", std::move(centres)}},
                {.steps = steps, .out = folder / "scan", .if_exists = IfExists::resume},
                [](const ScanPoint& point) { return Noise{.centre = point["centre"]}; });
  };
  scan_to(50, {2, 3});
  const ScanReport longer = scan_to(100, {4});
  CHECK((longer.points.size() == 3 && longer.total.step == 100));
  const std::string summary = folder.read("scan/summary.json");
  CHECK_ERROR(InputError, "already at step 100", scan_to(80, {1}));
  CHECK(folder.read("scan/summary.json") == summary);
}

TEST_CASE("an unstable point is named, and the others still run", "[run]") {
  const TemporaryFolder folder;
  CHECK_ERROR(UnstableRun, "leak=-1: at step",
              scan({{"leak", {-1, 0}}}, {.steps = 50, .out = folder / "scan"},
                   [](const ScanPoint& point) { return Noise{.leak = point["leak"]}; }));
  CHECK(folder.read("scan/points/leak=0/summary.json").starts_with("{\n  \"complete\": true"));
  CHECK(folder.read("scan/summary.json").starts_with("{\n  \"complete\": false"));
}

TEST_CASE("coupled points that a kill has left apart go on from a common step", "[run]") {
  const TemporaryFolder folder;
  ScanModels models = ScanModels::one_by_one(
      [](const ScanPoint& point) { return Noise{.centre = point["centre"]}; });
  models.coupled = true;
  const auto scan_to = [&](const std::string& name, Index steps) {
    return scan({{"centre", {1, 2, 3}}},
                {.steps = steps, .out = folder / name, .if_exists = IfExists::resume}, models);
  };
  scan_to("whole", 300);
  scan_to("parts", 100);
  scan_to("parts", 200);
  std::filesystem::remove(folder / "parts/points/centre=3/checkpoint.h5");
  scan_to("parts", 300);
  CHECK(folder.read("parts/scan.csv") == folder.read("whole/scan.csv"));
  std::filesystem::remove_all(folder / "parts/points/centre=3");
  CHECK_ERROR(InputError, "has no checkpoint of step 0", scan_to("parts", 400));
}

TEST_CASE("the joules of legs add, and a leg without a figure leaves the whole without", "[run]") {
  const EnergyReading leg{3, "", {{"gpu 0", 1}, {"package", 2}}};
  const EnergyReading failed{{}, "too short"};
  CHECK((EnergyReading::from_text(leg.to_text()) + leg).joules == 6);
  CHECK((EnergyReading{} + leg).joules == 3);
  CHECK_FALSE((leg + failed).joules.has_value());
  CHECK_FALSE((failed + leg).joules.has_value());
}

TEST_CASE("a report names the backend only if the model has named a machine", "[run]") {
  const auto printed = [](const Report& report) { return (std::ostringstream() << report).str(); };
  Report report{.complete = true, .seconds = 2, .work = 10};
  CHECK(printed(report).find("5 steps/s for 2 s\n") != std::string::npos);
  report.description.machine.backend = "serial";
  CHECK(printed(report).find("for 2 s on serial\n") != std::string::npos);
}
