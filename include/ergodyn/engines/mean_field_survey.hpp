// Scans over water bags, as one model for the run loop.
#pragma once

#include <ergodyn/engines/mean_field.hpp>
#include <ergodyn/engines/mean_field/detail/survey/describe.hpp>
#include <ergodyn/engines/mean_field/detail/survey/ledger.hpp>
#include <ergodyn/engines/mean_field/detail/survey/record.hpp>
#include <ergodyn/run/options.hpp>

namespace ergodyn {

/// Takes the runs of its scans a batch at a time, as replicas of a MeanField with those policies.
/// Ranks share out each batch. No result depends on the ranks, the batches, or a resume.
///
/// A step of the survey is 65536 steps of one particle, whichever run they fall in.
template <class Space, class Interaction, class... Policies>
class MeanFieldSurvey {
  using Model = MeanField<Space, Interaction, Policies...>;
  using Schedule = detail::mean_field::Schedule;
  static constexpr Index unit = 65536;

 public:
  struct Parameters {
    double dt = 0.1;
    std::uint64_t seed = 1;
    Interaction interaction{};
    decltype(Model::Parameters::integrator) integrator{};
    Communicator ranks{};
    /// The most that a rank holds; but it holds a whole run, and its share of a stage's seeds.
    Index batch_particles = Index{1} << 25;
  };

  /// Checks everything, and allocates no particles yet.
  MeanFieldSurvey(const Space& space, const Parameters& parameters, std::vector<BagScan> scans)
      : space_(space), parameters_(parameters), scans_(std::move(scans)) {
    require_positive("dt", parameters.dt);
    require_within<Index>("batch_particles", parameters.batch_particles, 1, Index{1} << 40);
    require(!scans_.empty(), "a survey needs a scan");
    parameters.ranks.agree([&] {
      for (const BagScan& scan : scans_) {
        try {
          add(scan);
        } catch (const InputError& error) {
          throw InputError(concat("in the scan '", name_of(scan), "', ", error.what()));
        }
      }
    });
    for (const char* name : {"particles", "replicas", "start", "energy", "m0"})
      std::erase_if(description_.parameters, [&](const auto& one) { return one.first == name; });
    for (const BagScan& scan : scans_)
      detail::mean_field::describe_scan(scan, name_of(scan) + '.', description_);
    description_.name += "_survey";
    description_.ranks = parameters.ranks;
    description_.bytes = batch_bytes_ + record_bytes_;
    description_.note.clear();
  }

  static Description validate(const Space& space, const Parameters& parameters,
                              std::vector<BagScan> scans) {
    return MeanFieldSurvey(space, parameters, std::move(scans)).describe();
  }

  /// All that it will take, or an upper bound if a scan has a stage.
  Index steps() const { return static_cast<Index>(steps_); }

  const std::vector<BagScan>& scans() const { return scans_; }
  /// One for each scan. Every rank has all the runs that have finished.
  const std::vector<BagScanResult>& results() const { return results_; }

  void advance(Index steps) {
    require_within<Index>("the number of steps", steps, 0, endless);
    granted_ += std::min(steps, Index{1} << 45) * unit;
    while (left_ > 0 && spent_ < granted_) {
      if (batch_.empty()) {
        begin_batch();
      } else {
        const Index cost = std::ssize(batch_) * batch_[0].particles;
        const Index more = std::min(schedule().next_after(step_) - step_,
                                    detail::ceil_div(granted_ - spent_, cost));
        if (model_) model_->advance(more);
        step_ += more;
        spent_ += more * cost;
      }
      if (const auto* due = schedule().at(step_)) look(*due);
    }
    if (left_ == 0) granted_ = spent_;
  }

  std::optional<Index> ended_at() const {
    return left_ == 0 ? std::optional(spent_ / unit) : std::nullopt;
  }

  /// Of the runs that have finished.
  std::vector<Observable> observe() const {
    detail::wait_for(space_);
    return {{"runs", {static_cast<double>(finished_)}, Role::latest},
            {"energy_drift", {drift_}, Role::latest}};
  }

  void open(const RunOptions& options) {
    max_drift_ = options.max_drift.value_or(default_max_drift);
  }
  const Description& describe() const { return description_; }

  void serialize(Archive& archive) {
    const Index runs = left_ + finished_;
    archive.value("granted", granted_);
    archive.value("spent", spent_);
    archive.value("finished", finished_);
    archive.value("energy_drift", drift_);
    archive.value("scan", scan_);
    archive.value("step", step_);
    left_ = runs - finished_;
    for (std::size_t s = 0; s < scans_.size(); ++s)
      detail::mean_field::serialize_finished(archive, concat("scan_", s), scans_[s], results_[s]);

    std::vector<double> numbers;
    detail::mean_field::exchange(parameters_.ranks, batch_);
    for (BagRun& run : batch_) detail::mean_field::pack(run, numbers);
    archive.values("batch", numbers);
    if (archive.loading()) {
      batch_ = detail::mean_field::unpack(numbers);
      for (const BagRun& run : batch_) place_of(run);
      make_model();
    }
    if (batch_.empty()) return;
    const Index particles = batch_[0].particles;
    const Distribution rows{std::ssize(batch_), particles, {0, particles}, mine()};
    const Column<typename Model::Real, Space> none;
    archive.array(space_, "q", model_ ? model_->positions() : none, rows);
    archive.array(space_, "p", model_ ? model_->momenta() : none, rows);
  }

 private:
  std::string name_of(const BagScan& scan) const {
    return scan.name.empty() ? concat(&scan - scans_.data()) : scan.name;
  }
  const Schedule& schedule() const { return schedules_.at(scan_); }
  BagRun& place_of(const BagRun& run) {
    return detail::mean_field::place_of(scans_.at(scan_), results_.at(scan_), run);
  }
  Range mine() const { return parameters_.ranks.share(std::ssize(batch_)); }
  std::span<BagRun> my_runs() {
    return std::span(batch_).subspan(to_size(mine().begin), to_size(mine().count));
  }
  Index most_on_a_rank(Index particles) const {
    return std::max<Index>(1, parameters_.batch_particles / particles);
  }
  typename Model::Parameters model_parameters(Index particles, Index replicas) const {
    return {particles, parameters_.dt,          parameters_.seed,
            replicas,  parameters_.interaction, parameters_.integrator};
  }

  void add(const BagScan& scan) {
    const Schedule& schedule = schedules_.emplace_back(scan, parameters_.dt);
    const std::vector<BagRun>& runs =
        results_
            .emplace_back(detail::mean_field::runs_of(
                scan, schedule,
                [&](const WaterBag& bag) { return bag.exists(parameters_.interaction); }))
            .runs;
    const WaterBag hottest = std::max_element(runs.begin(), runs.end(), [](auto& a, auto& b) {
                               return a.bag.energy < b.bag.energy;
                             })->bag;
    const Communicator& ranks = parameters_.ranks;
    const Index each = std::ssize(runs) / std::ssize(scan.particles);
    for (const Index particles : scan.particles) {
      description_ = Model::validate(space_, model_parameters(particles, 1), hottest);
      description_.work_per_step *= static_cast<double>(unit) / static_cast<double>(particles);
      const Index most =
          scan.stage ? detail::ceil_div(scan.seeds, ranks.size())
                     : std::min(most_on_a_rank(particles), detail::ceil_div(each, ranks.size()));
      batch_bytes_ =
          std::max(batch_bytes_, detail::mean_field::bytes_needed<Space, typename Model::Real>(
                                     model_parameters(particles, most), true));
      require_memory(space_, concat(most, " runs of ", particles, " particles"), batch_bytes_,
                     ranks.size_on_node());
      steps_ += static_cast<double>(each) * std::ceil(static_cast<double>(particles) *
                                                      static_cast<double>(schedule.steps()) / unit);
    }
    require(steps_ < 0x1p45, "there are ", steps_ * unit,
            " particle steps; at most 2e18 are counted");
    left_ += std::ssize(runs);
    // With the copy that a checkpoint makes.
    record_bytes_ +=
        16 * static_cast<double>(runs.size()) * static_cast<double>(schedule.numbers() + 100);
    detail::require_bytes("the records", record_bytes_ * ranks.size_on_node(),
                          detail::free_host_bytes(), "host");
  }

  void begin_batch() {
    for (scan_ = 0; scan_ < scans_.size(); ++scan_) {
      batch_ = detail::mean_field::next_batch(scans_[scan_], results_[scan_], [&](Index particles) {
        return parameters_.ranks.size() * most_on_a_rank(particles);
      });
      if (!batch_.empty()) break;
    }
    make_model();
  }

  /// For this rank's share of the batch, if it has one.
  void make_model() {
    model_.reset();
    std::vector<typename Model::template Replica<WaterBag>> replicas;
    for (const BagRun& run : my_runs())
      replicas.push_back({.start = run.bag, .stream = static_cast<std::uint64_t>(run.replica)});
    parameters_.ranks.agree([&] {
      if (!replicas.empty())
        model_.emplace(space_, model_parameters(batch_[0].particles, 1), replicas);
    });
  }

  void look(const detail::mean_field::Look& due) {
    parameters_.ranks.agree([&] {
      if (!model_) return;
      detail::mean_field::record_look(*model_, due, scans_[scan_].bins,
                                      static_cast<double>(step_) * parameters_.dt, my_runs());
      detail::mean_field::require_stable(my_runs(), max_drift_);
    });
    if (step_ == schedule().steps()) return end_batch();
    if (!scans_[scan_].stage || !due.closes_bin) return;
    detail::mean_field::exchange(parameters_.ranks, batch_);
    const Estimate found = lifetime(batch_[0].stage, schedule().times(), batch_);
    if (std::isfinite(batch_.size() > 1 ? found.error : found.value)) end_batch();
  }

  void end_batch() {
    parameters_.ranks.agree([&] {
      if (model_) detail::mean_field::record_end(*model_, schedule(), my_runs());
    });
    detail::mean_field::exchange(parameters_.ranks, batch_);
    for (const BagRun& run : batch_) {
      place_of(run) = run;
      drift_ = std::max(drift_, run.energy_drift);
      spent_ += (unit - run.particles * step_ % unit) % unit;  // a run takes whole steps
      ++finished_;
      --left_;
    }
    batch_.clear();
    model_.reset();
    scan_ = 0;
    step_ = 0;
  }

  Space space_;
  Parameters parameters_;
  std::vector<BagScan> scans_;
  std::vector<Schedule> schedules_;
  std::vector<BagScanResult> results_;
  Description description_;
  double steps_ = 0;
  double batch_bytes_ = 0;
  double record_bytes_ = 0;
  double max_drift_ = default_max_drift;

  Index granted_ = 0;  // particle steps
  Index spent_ = 0;
  Index finished_ = 0;  // runs
  Index left_ = 0;
  double drift_ = 0;

  std::vector<BagRun> batch_;
  std::size_t scan_ = 0;
  Index step_ = 0;
  std::optional<Model> model_;
};

}  // namespace ergodyn
