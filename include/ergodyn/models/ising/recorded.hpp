// RecordedIsing wraps an Ising model for a run out of equilibrium, such as a quench or a hysteresis
// loop. It records the schedules and the domain length, and writes snapshots of the spins.
// docs/models/ising-protocols.md is the manual.
#pragma once

#include <ergodyn/models/ising/domains.hpp>
#include <ergodyn/models/ising/spin_file.hpp>
#include <ergodyn/run/model_wrapper.hpp>

#include <set>

namespace ergodyn {
namespace detail::ising {

/// The rule that sets each spin to a given value.
struct GivenSpins {
  const std::uint8_t* up;
  Index replica_stride;  ///< 0 if all the replicas get the same spins

  template <class AnyDraws>
  KOKKOS_FUNCTION bool operator()(const Neighbourhood<bool>& site, AnyDraws& /*draws*/) const {
    return up[site.replica * replica_stride + site.number] != 0;
  }
};

/// Saves or loads a schedule. One that is loaded must agree with it on the `steps` already taken.
inline void serialize_schedule(Archive& archive, const std::string& name, const Schedule& schedule,
                               Index steps) {
  if (schedule.empty()) return;
  std::string saved = schedule.text();
  archive.values(name, saved);
  if (saved == schedule.text()) return;
  const Schedule earlier = Schedule::parse(saved);
  for (Index step = 0; step < steps; ++step) {
    require(earlier.at(step) == schedule.at(step), name, " was ", saved, " and is now ",
            schedule.text(), ", which differs at step ", step, "; it may change only from step ",
            steps, " on");
  }
}

}  // namespace detail::ising

/// Sets the spins of an Ising model that runs on `space`. `spins` holds one lattice, which every
/// lattice of the model gets, or one for each replica. Waits for the device, and is collective.
/// @throws InputError if the size or the number of lattices does not fit
template <ExecutionSpace Space, class Model>
void set_spins(const Space& space, Model& model, const IsingSpins& spins) {
  require(spins.size == model.parameters().size, "the spins are of ", join(spins.size, "x"),
          " sites, but the size is ", join(model.parameters().size, "x"));
  const Index replicas = model.lattices() / std::ssize(model.parameters().temperatures);
  require(spins.lattices() == 1 || spins.lattices() == replicas, "there are spins for ",
          spins.lattices(), " lattices; give those of one, or of each of the ", replicas,
          " replicas");
  const auto up = to_buffer(space, "ergodyn::ising::given", spins.up);
  model.spins().start(
      detail::ising::GivenSpins{up.data(), spins.lattices() == 1 ? 0 : spins.sites()});
  detail::wait_for(space);
}

/// Returns the spins of an Ising model's first `lattices` lattices, on every rank. Waits for the
/// device, and is collective.
template <class Model>
IsingSpins get_spins(const Model& model, Index lattices = 1) {
  IsingSpins spins{model.parameters().size};
  for (Index lattice = 0; lattice < lattices; ++lattice) {
    const std::vector<std::uint8_t> up = model.spins().sites(lattice);
    spins.up.insert(spins.up.end(), up.begin(), up.end());
  }
  return spins;
}

/// The steps at which a RecordedIsing writes its first lattice to snapshots/STEP.txt.
struct IsingSnapshots {
  std::set<Index> steps{};  ///< chosen steps
  Index every = 0;          ///< also the multiples of this and the last step, unless it is 0

  /// Whether there is no snapshot.
  bool empty() const { return steps.empty() && every == 0; }
};

/// Returns an Ising model's description as a RecordedIsing gives it, so that a run can be checked
/// before its model is built. Throws an InputError if `snapshots.every` is negative.
template <class Order>
Description describe_recorded(Description description, const IsingParameters<Order>& parameters,
                              const IsingSnapshots& snapshots) {
  require(snapshots.every >= 0, "snapshot-every is ", snapshots.every, "; it must not be negative");
  if (!snapshots.empty())
    description.files = [](Index) { return std::vector<std::string>{"snapshots/*.txt"}; };
  if (!parameters.has_schedule()) return description;

  description.review = {};  // no result is averaged, so none need be withheld
  description.bytes += description.work_per_step / 8 / description.ranks.size();  // DomainMeter's
  const auto replace = [&](const std::string& constant, const Schedule& schedule) {
    if (schedule.empty()) return;
    const std::string name = constant + "_schedule";
    std::erase_if(description.parameters, [&](const auto& member) {
      return member.first == constant || member.first == name;
    });
    description.parameters.emplace_back(constant, Json());
    description.settings.emplace_back(name, schedule.text());  // a resumed run may extend it
  };
  replace("temperature", parameters.temperature_schedule);
  replace("field", parameters.field_schedule);
  return description;
}

/// An Ising model at one temperature, or under one schedule of it, which writes snapshots when it
/// is passed to `run` or `scan`.
///
/// Under a schedule, the series gains `temperature`, `field` and `domain_length`, and the results
/// are only the final values, since an average would describe no equilibrium. A resumed run may
/// change its schedules from the checkpoint's step on. Under MPI all calls are collective.
/// @tparam Space deduced: the model's execution space
/// @tparam Model deduced: the wrapper owns a model given as an rvalue, and refers to an lvalue
template <class Space, class Model>
class RecordedIsing : public ModelWrapper<Model> {
 public:
  using ModelWrapper<Model>::model;

  /// `space` is the model's execution space. Throws an InputError if it has several temperatures.
  RecordedIsing(const Space& space, Model&& ising, IsingSnapshots snapshots = {})
      : ModelWrapper<Model>(std::forward<Model>(ising)),
        snapshots_(std::move(snapshots)),
        description_(describe_recorded(model().describe(), parameters(), snapshots_)),
        domains_(space, parameters()) {
    require(parameters().temperatures.size() == 1, "a RecordedIsing takes one temperature, not ",
            parameters().temperatures.size());
  }

  /// The model's description, changed by describe_recorded.
  const Description& describe() const { return description_; }

  /// Notes the run's folder, and writes any snapshot of the present step. `run` calls this.
  void open(const RunOptions& options) {
    ModelWrapper<Model>::open(options);
    folder_ = options.out;
    last_step_ = options.steps;
    snapshot_if_due();
  }

  /// Advances the model, and stops to write each snapshot.
  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    require(snapshots_.empty() || !folder_.empty(), "snapshots need a run with a folder");
    for (const Index end = model().step() + steps; model().step() < end; snapshot_if_due()) {
      const Index step = model().step();
      Index count = end - step;
      if (const auto next = snapshots_.steps.upper_bound(step); next != snapshots_.steps.end())
        count = std::min(count, *next - step);
      if (snapshots_.every > 0) count = std::min(count, snapshots_.every - step % snapshots_.every);
      model().advance(count);
    }
  }

  /// The model's observables, with the changes that a schedule makes. Waits for the device.
  std::vector<Observable> observe() {
    std::vector<Observable> all = model().observe();
    if (!parameters().has_schedule()) return all;
    std::erase_if(all, [](const Observable& one) { return one.role == Role::moment; });
    for (Observable& observable : all) observable.role = Role::recorded;

    // A disordered model has a value for each sample, which is the mean over its replicas.
    const std::vector<double> each = domains_.lengths(model().spins());
    std::vector<double> lengths(all[0].values.size());
    const std::size_t pooled = each.size() / lengths.size();
    for (std::size_t i = 0; i < each.size(); ++i)
      lengths[i / pooled] += each[i] / static_cast<double>(pooled);
    const auto add = [&](const char* name, const Schedule& schedule, double constant) {
      all.push_back({name, std::vector(lengths.size(), schedule.at(model().step(), constant)),
                     Role::recorded});
    };
    add("temperature", parameters().temperature_schedule, parameters().temperatures[0]);
    add("field", parameters().field_schedule, parameters().field);
    all.push_back({"domain_length", lengths, Role::recorded});
    return all;
  }

  /// Queues the model's measurement, or returns an empty function if that must be waited for.
  PendingObservation observe_later() {
    if constexpr (requires { model().observe_later(); }) {
      if (!parameters().has_schedule()) return model().observe_later();
    }
    return {};
  }

  /// The model's further results, which assume an equilibrium, so that a schedule leaves none.
  std::vector<Result> findings() {
    return parameters().has_schedule() ? std::vector<Result>{} : ModelWrapper<Model>::findings();
  }

  /// Saves, loads or hashes the model and its schedules. Throws an InputError if a loaded run has
  /// followed other values than these schedules have.
  void serialize(Archive& archive) {
    using detail::ising::serialize_schedule;
    model().serialize(archive);
    const Index step = model().step();
    serialize_schedule(archive, "temperature_schedule", parameters().temperature_schedule, step);
    serialize_schedule(archive, "field_schedule", parameters().field_schedule, step);
  }

 private:
  static constexpr std::size_t step_digits = 8;

  const auto& parameters() const { return model().parameters(); }

  void snapshot_if_due() const {
    const Index step = model().step();
    const bool regular =
        snapshots_.every > 0 && (step % snapshots_.every == 0 || step == last_step_);
    if (!regular && !snapshots_.steps.contains(step)) return;
    std::string name = concat(step);
    if (name.size() < step_digits) name = std::string(step_digits - name.size(), '0') + name;
    const IsingSpins spins = get_spins(model());
    description_.ranks.on_root(
        [&] { write_spins(folder_ / "snapshots" / (name + ".txt"), spins); });
  }

  IsingSnapshots snapshots_;
  Description description_;
  DomainMeter<Space> domains_;
  std::filesystem::path folder_;
  Index last_step_ = 0;
};

/// Deduces a reference for an lvalue model, and a value for an rvalue.
template <class Space, class Model>
RecordedIsing(const Space&, Model&&, IsingSnapshots = {}) -> RecordedIsing<Space, Model>;

}  // namespace ergodyn
