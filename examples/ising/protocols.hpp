// The part of ergodyn-ising that leaves the equilibrium: the defaults under a schedule, snapshots,
// and the loading and saving of spins. `around` wraps the driver's plan, which then knows none of
// it.
#pragma once

#include <ergodyn/driver.hpp>
#include <ergodyn/ising.hpp>
#include <ergodyn/models/ising/recorded.hpp>

namespace ising_protocols {

using namespace ergodyn;
using namespace ergodyn::driver;

/// The run's own copy of the spins of --load, from which it resumes.
inline constexpr const char* initial_file = "initial-spins.txt";

/// Adds the flags of this file to those of the model.
inline std::vector<Flag> with_flags(std::vector<Flag> flags) {
  for (Flag& flag : flags) {
    if (flag.name.ends_with("-schedule")) {
      flag.argument = "POINTS";
      flag.replaces.push_back(flag.name.substr(0, flag.name.find('-')));
    }
    if (flag.name == "temperature" || flag.name == "field")
      flag.replaces.push_back(flag.name + "-schedule");
    if (flag.name == "start") flag.replaces.emplace_back("load");
    if (flag.name == "algorithm") flag.help += ". Under a schedule it is heatbath";
    if (flag.name == "sweeps") flag.help += "; under a schedule, until its last step";
    if (flag.name == "warmup") flag.help += "; the default is 0 with a schedule or --load";
  }
  return flags +
         std::vector<Flag>{
             {"snapshots", "STEPS", "",
              "write the first lattice to snapshots/STEP.txt at these steps, as in 10,100"},
             {"snapshot-every", "N", "0", "also every N steps and at the end; 0 for never"},
             {"load",
              "FILE",
              "",
              "start from a text file with a row of 1 and -1 for each y",
              {"start"}},
             {"save", "FILE", "", "write the last spins of every replica, as --load takes them"}};
}

/// A model that starts from loaded spins. It leaves a copy of them in the run's folder.
class Loaded : public ModelWrapper<AnyModel> {
 public:
  Loaded(AnyModel loaded, Description description, std::function<void()> keep_copy)
      : ModelWrapper(std::move(loaded)),
        description_(std::move(description)),
        keep_copy_(std::move(keep_copy)) {}

  const Description& describe() const { return description_; }
  std::vector<Observable> observe() { return model().observe(); }
  PendingObservation observe_later() { return model().observe_later(); }
  void open(const RunOptions& options) {
    keep_copy_();
    ModelWrapper::open(options);
  }

 private:
  Description description_;
  std::function<void()> keep_copy_;
};

/// The schedules, snapshots and spin files that the flags ask for. Copies of a Protocol share the
/// spins that are loaded or to be saved.
class Protocol {
 public:
  /// Reads the flags, and suggests the defaults that follow from them.
  Protocol(Flags& flags, const Context& context) : ranks_(context.ranks) {
    // T = 0 has no equilibrium to sample, but it has a hysteresis loop.
    if (parse_number(flags.text("temperature")) == 0.0 && !flags.text("field-schedule").empty() &&
        !flags.given("temperature-schedule")) {
      flags.set("temperature", concat(ising_critical_temperature));
      flags.set("temperature-schedule", "0:0");
      schedules_.temperature_schedule = Schedule::parse("0:0");
    } else {
      schedules_.temperature_schedule = schedule_of(flags, "temperature");
    }
    schedules_.field_schedule = schedule_of(flags, "field");

    snapshots_.every = flags.count("snapshot-every");
    for (const std::string_view step : split(flags.text("snapshots"), ',')) {
      if (trimmed(step).empty()) continue;
      const Index value = parse_count("a step of snapshots", step);
      require(value >= 0, "snapshots has the step ", value, "; it must not be negative");
      snapshots_.steps.insert(value);
    }
    saves_ = flags.given("save");
    for (const char* name :
         {"temperature-schedule", "field-schedule", "snapshots", "snapshot-every", "save"})
      require(flags.count("swap-every") == 0 || flags.text(name).empty() || flags.text(name) == "0",
              "--", name, " follows one lattice, so it cannot be used with --swap-every");
    if (flags.given("load")) load(flags, context);
    if (schedules_.has_schedule()) suggest_defaults(flags, context);
  }

  /// Whether the temperature or the field follows a schedule.
  bool has_schedule() const { return schedules_.has_schedule(); }

  /// Returns a model for each temperature of `model`, as by_temperature does.
  template <class Space, class Model>
  std::vector<AnyModel> models(const Space& space, Model model) const {
    if (initial_) set_spins(space, model, *initial_);
    if (!records()) return by_temperature(std::move(model));
    std::vector<AnyModel> one;
    using Recorded = RecordedIsing<Space, Model>;
    if (saves_) {  // the model must outlive the run
      const auto kept = std::make_shared<Recorded>(space, std::move(model), snapshots_);
      *last_spins_ = [kept] { return get_spins(kept->model(), kept->model().lattices()); };
      one.emplace_back(*kept);
    } else {
      one.emplace_back(Recorded(space, std::move(model), snapshots_));
    }
    return one;
  }

  /// Adds to the plan that the driver has made from the same flags.
  Plan complete(Plan plan, const Flags& flags, const Context& context) const {
    const bool scans = scan_points(plan.axes).size() > 1;
    if (records()) plan.models.max_batch_size = {};
    if (!snapshots_.steps.empty() && *snapshots_.steps.rbegin() > plan.steps)
      context.note(concat("the run ends at step ", plan.steps, ", before its last snapshot"));
    if (saves_) {
      require(!scans, "--save takes a single run; for a scan, use --snapshot-every");
      if (ranks_.is_root()) check_output(flags, "save");
      plan.finish = [*this, path = flags.text("save")](const std::vector<ScanPoint>& scanned) {
        if (!scanned.empty()) return;
        const IsingSpins spins = (*last_spins_)();
        ranks_.on_root([&] { write_spins(path, spins); });
      };
    }
    if (initial_) plan.scan_files.emplace_back(initial_file);

    // A schedule takes the place of an axis, which the driver's own functions still expect.
    std::vector<ScanValue> replaced;
    std::erase_if(plan.axes, [&](const ScanAxis& axis) {
      const bool follows =
          (axis.name == "temperature" && !schedules_.temperature_schedule.empty()) ||
          (axis.name == "field" && !schedules_.field_schedule.empty());
      if (follows) replaced.push_back(scan_points({axis})[0].values[0]);
      return follows;
    });
    const auto whole = [replaced](ScanPoint point) {
      point.values.insert(point.values.end(), replaced.begin(), replaced.end());
      return point;
    };
    plan.check = [*this, whole, check = plan.check](const ScanPoint& point) {
      Forecast forecast = check(whole(point));
      if (initial_) check_initial(point, forecast.description);
      forecast.description =
          with_initial(describe_recorded(forecast.description, schedules_, snapshots_));
      return forecast;
    };
    plan.models.make = [*this, whole, make = plan.models.make](std::vector<ScanPoint> points) {
      for (ScanPoint& point : points) point = whole(point);
      std::vector<AnyModel> all = make(points);
      if (!initial_) return all;
      for (AnyModel& model : all) {
        Description description = with_initial(model.describe());
        model =
            AnyModel(Loaded(std::move(model), std::move(description), [*this] { keep_copy(); }));
      }
      return all;
    };
    if (!has_schedule()) return plan;

    plan.models.analyse = {};
    plan.subject +=
        concat(" from ", initial_ ? "loaded spins" : "a " + flags.text("start") + " start",
               ", under a schedule");
    if (std::exchange(plan.warmup, 0) > 0)
      context.note("a schedule has no averages, so --warmup only lengthens the run");
    if (plan.steps < last_point())
      context.note(concat("the run ends at step ", plan.steps, ", before its schedule does"));
    constexpr Index short_run = 10000;
    plan.measure_every = plan.steps < short_run ? 1 : 10;
    context.remember("measure-every", concat(plan.measure_every));
    return plan;
  }

 private:
  static Schedule schedule_of(const Flags& flags, const std::string& constant) {
    const std::string name = constant + "-schedule";
    Schedule schedule = Schedule::parse(flags.text(name), name);
    require(schedule.empty() || !flags.given(constant), "give --", constant, " or --", name,
            ", not both");
    return schedule;
  }

  bool records() const { return has_schedule() || !snapshots_.empty() || saves_; }

  /// The step of the schedules' last point.
  Index last_point() const {
    Index last = 0;
    for (const Schedule* schedule : {&schedules_.temperature_schedule, &schedules_.field_schedule})
      last = std::max(last, schedule->empty() ? 0 : schedule->points().back().step);
    return last;
  }

  void suggest_defaults(Flags& flags, const Context& context) const {
    flags.suggest("algorithm", "heatbath");
    flags.suggest("warmup", "0");

    // A schedule of one point, or one that ends in a jump, gets some time at its last value.
    constexpr Index time_after_jump = 1000;
    Index end = last_point() > 0 ? last_point() : time_after_jump;
    for (const Schedule* schedule :
         {&schedules_.temperature_schedule, &schedules_.field_schedule}) {
      const std::vector<Schedule::Point>& points = schedule->points();
      if (points.size() > 1 && points.back().step == points[points.size() - 2].step)
        end = std::max(end, points.back().step + time_after_jump);
    }
    if (!snapshots_.steps.empty()) end = std::max(end, *snapshots_.steps.rbegin());
    flags.suggest("sweeps",
                  concat(std::max<Index>(0, end - std::max<Index>(0, flags.count("warmup")))));

    // A quench or an annealing starts from disorder, and a heating or a loop from the ground state.
    const std::vector<Schedule::Point>& points = schedules_.temperature_schedule.points();
    const auto change =
        std::find_if(points.begin(), points.end(),
                     [&](const Schedule::Point& point) { return point.value != points[0].value; });
    const bool heats = change != points.end() && change->value > points[0].value;
    if (schedules_.field_schedule.empty() && !heats) flags.suggest("start", "hot");
    if (!initial_ && flags.given("start")) context.remember("start", flags.text("start"));
  }

  void load(Flags& flags, const Context& context) {
    require(!flags.given("start"), "give --start or --load, not both");
    copy_ = std::filesystem::path(flags.text("out")) / initial_file;
    const bool resumes =
        flags.on("resume") && flags.as_in_file("load") && std::filesystem::exists(copy_);
    file_ = resumes ? copy_.string() : flags.text("load");
    std::vector<Index> size;
    if (flags.given("size"))
      size = scan_points({ScanAxis::parse_shapes("size", flags.text("size"))})[0].values[0].sides();
    initial_ = std::make_shared<const IsingSpins>(read_spins(file_, size));
    const std::vector<std::uint8_t>& up = initial_->up;
    hash_ = initial_->hash();
    flags.suggest("size", join(initial_->size, "x"));
    context.remember("size", flags.text("size"));
    flags.suggest("warmup", "0");
    // Spins that are far from uniform may freeze into domains, so their averages get the checks of
    // a hot start.
    const Index sum = 2 * std::count(up.begin(), up.end(), 1) - std::ssize(up);
    flags.set("start", 2 * std::abs(sum) > std::ssize(up) ? "cold" : "hot");
  }

  void check_initial(const ScanPoint& point, const Description& model) const {
    require(point.at("size").sides() == initial_->size, file_, " has lattices of ",
            join(initial_->size, "x"), ", but the size is ", point.at("size").text);
    Index replicas = 1;
    for (const auto& [name, value] : model.parameters) {
      if (name == "replicas" || name == "samples") replicas *= parse_count(name, value.text());
    }
    require(initial_->lattices() == 1 || initial_->lattices() == replicas, file_, " has spins for ",
            initial_->lattices(), " lattices, but the run has ", replicas,
            "; give one lattice, or one for each replica");
  }

  Description with_initial(Description description) const {
    if (!initial_) return description;
    for (auto& [name, value] : description.parameters) {
      if (name == "start") value = "loaded";
    }
    description.parameters.emplace_back("initial_spins_hash", hash_);
    description.files = [files = description.files](Index steps) {
      std::vector<std::string> names = files(steps);
      names.emplace_back(initial_file);
      return names;
    };
    return description;
  }

  void keep_copy() const {
    if (!std::exchange(*copied_, true)) ranks_.on_root([&] { write_spins(copy_, *initial_); });
  }

  Communicator ranks_;
  IsingParameters<> schedules_;  // only its schedules are set
  IsingSnapshots snapshots_;
  bool saves_ = false;
  std::shared_ptr<std::function<IsingSpins()>> last_spins_ =
      std::make_shared<std::function<IsingSpins()>>();
  std::shared_ptr<const IsingSpins> initial_;  // null without --load
  std::string file_;                           // from which they were read
  std::string hash_;
  std::filesystem::path copy_;
  std::shared_ptr<bool> copied_ = std::make_shared<bool>(false);
};

/// Returns the driver's planning function, given `make_plan(flags, context, protocol)`, which must
/// build its models with Protocol::models.
template <class MakePlan>
auto around(MakePlan make_plan) {
  return [make_plan](Flags flags, const Context& context) {
    const Protocol protocol(flags, context);
    // The length is not remembered, so that a resumed run follows a longer schedule to its end.
    Context inner = context;
    inner.remember = [remember = context.remember, follows = protocol.has_schedule()](
                         const std::string& flag, const std::string& value) {
      if (!follows || flag != "sweeps") remember(flag, value);
    };
    return protocol.complete(make_plan(flags, inner, protocol), flags, context);
  };
}

}  // namespace ising_protocols
