// Scans over water bags, as one model for the run loop.
#pragma once

#include <ergodyn/engines/mean_field.hpp>
#include <ergodyn/engines/mean_field/survey/describe.hpp>
#include <ergodyn/engines/mean_field/survey/ledger.hpp>
#include <ergodyn/engines/mean_field/survey/record.hpp>
#include <ergodyn/run/options.hpp>

namespace ergodyn {

/// Takes the runs of its scans a batch at a time, as replicas of a MeanField with those policies.
/// Ranks share out each batch. No result depends on the ranks, the batches, or a resume.
///
/// A step of the survey is 65536 steps of one particle, whichever run they fall in.
template <class Space, class Interaction, class... Policies>
class MeanFieldSurvey {
  using Model = MeanField<Space, Interaction, Policies...>;
  using Flight = detail::mean_field::Flight;
  static constexpr Index unit = 65536;

 public:
  struct Parameters {
    double dt = 0.1;
    std::uint64_t seed = 1;
    Interaction interaction{};
    decltype(Model::Parameters::integrator) integrator{};
    Communicator ranks{};
    /// The most in a batch, over all ranks; but it has one run, or all the seeds that share a
    /// stage.
    Index batch_particles = Index{1} << 25;
  };

  /// Checks everything, and allocates no particles yet.
  MeanFieldSurvey(const Space& space, const Parameters& parameters, std::vector<BagScan> scans)
      : space_(space),
        parameters_(parameters),
        ledger_(std::move(scans), parameters.dt, parameters.batch_particles,
                [&](const WaterBag& bag) { return bag.exists(parameters.interaction); }),
        description_(checked_description()) {}

  /// All that it will take, or an upper bound if a scan has a stage.
  Index steps() const {
    Index work = 0;
    for (const Flight& flight : ledger_.flights())
      work += flight.runs.count * flight.particles * ledger_.schedule(flight).steps();
    return detail::ceil_div(work, unit);
  }

  /// An upper estimate for one rank, in bytes.
  double memory_needed() const {
    double most = 0;
    for (const Flight& flight : ledger_.flights())
      most = std::max(most, Model::memory_needed(largest_share(flight)));
    return most + ledger_.bytes();
  }

  const std::vector<BagScan>& scans() const { return ledger_.scans(); }
  /// One for each scan. Every rank has all the runs that have finished.
  const std::vector<BagScanResult>& results() const { return ledger_.results(); }

  void advance(Index steps) {
    require_within<Index>("the number of steps", steps, 0, endless);
    granted_ += std::min(steps, Index{1} << 45) * unit;
    while (!ended_at() && spent_ < granted_) {
      if (step_ < 0) {
        board();
        step_ = 0;
      } else {
        const Index cost = flight().runs.count * flight().particles;
        const Index more = std::min(ledger_.schedule(flight()).next_after(step_) - step_,
                                    detail::ceil_div(granted_ - spent_, cost));
        if (model_) model_->advance(more);
        step_ += more;
        spent_ += more * cost;
      }
      if (const auto* due = ledger_.schedule(flight()).at(step_)) look(*due);
    }
    if (ended_at()) granted_ = spent_;
  }

  std::optional<Index> ended_at() const {
    if (landed_ < std::ssize(ledger_.flights())) return {};
    return detail::ceil_div(spent_, unit);
  }

  /// Of the runs that have finished.
  std::vector<Observable> observe() const {
    detail::wait_for(space_);
    return {{"runs", {finished_}, Role::latest}, {"energy_drift", {drift_}, Role::latest}};
  }

  void open(const RunOptions& options) { max_drift_ = options.max_drift; }
  const Description& describe() const { return description_; }

  void serialize(Archive& archive) {
    archive.value("granted", granted_);
    archive.value("spent", spent_);
    archive.value("batches", landed_);
    archive.value("step", step_);
    archive.value("runs", finished_);
    archive.value("energy_drift", drift_);
    if (archive.loading()) model_.reset();
    if (step_ >= 0 && !archive.loading()) exchange();
    archive.part("records", ledger_);
    if (step_ < 0) return;
    if (archive.loading()) board();
    const Distribution rows{
        flight().runs.count, flight().particles, {0, flight().particles}, mine()};
    const Column<typename Model::Real, Space> none;
    archive.array(space_, "q", model_ ? model_->positions() : none, rows);
    archive.array(space_, "p", model_ ? model_->momenta() : none, rows);
  }

 private:
  const Flight& flight() const { return ledger_.flights().at(detail::to_size(landed_)); }
  Range mine() const { return parameters_.ranks.share(flight().runs.count); }
  std::span<BagRun> my_runs() {
    return ledger_.runs(flight()).subspan(detail::to_size(mine().begin),
                                          detail::to_size(mine().count));
  }
  void exchange() { detail::mean_field::exchange(parameters_.ranks, ledger_.runs(flight())); }

  typename Model::Parameters largest_share(const Flight& flight) const {
    return {flight.particles,        parameters_.dt,
            parameters_.seed,        detail::ceil_div(flight.runs.count, parameters_.ranks.size()),
            parameters_.interaction, parameters_.integrator};
  }

  Description checked_description() {
    Description all;
    parameters_.ranks.agree([&] {
      detail::require_bytes("the survey's records",
                            ledger_.bytes() * parameters_.ranks.size_on_node(),
                            detail::free_host_bytes(), "host");
      for (const Flight& flight : ledger_.flights()) {
        typename Model::Parameters one = largest_share(flight);
        require_memory(space_,
                       detail::concat(one.replicas, " runs of ", one.particles, " particles"),
                       Model::memory_needed(one), parameters_.ranks.size_on_node());
        const std::span<BagRun> runs = ledger_.runs(flight);
        one.replicas = 1;
        all = Model::validate(space_, one,
                              std::max_element(runs.begin(), runs.end(), [](auto& a, auto& b) {
                                return a.bag.energy < b.bag.energy;
                              })->bag);
        all.work_per_step *= static_cast<double>(unit) / static_cast<double>(one.particles);
      }
    });
    for (const char* name : {"particles", "replicas", "start", "energy", "m0"})
      std::erase_if(all.parameters, [&](const auto& member) { return member.first == name; });
    all.parameters.emplace_back("batch_particles", parameters_.batch_particles);
    for (std::size_t s = 0; s < scans().size(); ++s) {
      const std::string& name = scans()[s].name;
      detail::mean_field::describe_scan(scans()[s], results()[s],
                                        name.empty() ? detail::concat(s, '.') : name + '.',
                                        all.parameters);
    }
    all.name += "_survey";
    all.ranks = parameters_.ranks;
    all.note.clear();
    return all;
  }

  /// Makes this rank's share of the batch, if it has one.
  void board() {
    std::vector<typename Model::template Replica<WaterBag>> replicas;
    for (const BagRun& run : my_runs())
      replicas.push_back({.start = run.bag, .stream = static_cast<std::uint64_t>(run.replica)});
    parameters_.ranks.agree([&] {
      if (!replicas.empty()) model_.emplace(space_, largest_share(flight()), replicas);
    });
  }

  void look(const detail::mean_field::Look& due) {
    const BagScan& scan = scans()[flight().scan];
    const std::vector<double>& times = results()[flight().scan].times;
    const std::span<BagRun> runs = ledger_.runs(flight());
    parameters_.ranks.agree([&] {
      if (!model_) return;
      detail::mean_field::record_look(*model_, due, scan.bins,
                                      static_cast<double>(step_) * parameters_.dt, my_runs());
      detail::mean_field::require_stable(my_runs(), max_drift_);
    });
    bool ends = step_ == ledger_.schedule(flight()).steps();
    if (!ends && scan.stage && due.closes_bin) {
      exchange();
      const Estimate found = lifetime(scan.stage(runs[0].bag), times, runs);
      ends = std::isfinite(runs.size() > 1 ? found.error : found.value);
    }
    if (!ends) return;
    parameters_.ranks.agree([&] {
      if (model_) detail::mean_field::record_end(*model_, times, my_runs());
    });
    exchange();
    for (const BagRun& run : runs) drift_ = std::max(drift_, run.energy_drift);
    finished_ += static_cast<double>(runs.size());
    model_.reset();
    step_ = -1;
    ++landed_;
  }

  Space space_;
  Parameters parameters_;
  detail::mean_field::Ledger ledger_;
  Description description_;
  std::optional<Model> model_;
  double max_drift_ = RunOptions{}.max_drift;
  Index granted_ = 0;  // particle steps
  Index spent_ = 0;
  Index landed_ = 0;  // batches
  Index step_ = -1;   // of the batch; −1 between two
  double finished_ = 0;
  double drift_ = 0;
};

}  // namespace ergodyn
