// MeanFieldSurvey: many independent runs of a mean-field model from water bags, presented as one
// model.
//
// The survey takes the runs of its scans (bag_scan.hpp) a batch at a time, as the replicas of one
// MeanField, so that small systems fill a GPU. It has no folder, lock, checkpoint file or progress
// line of its own: `run(survey, options)` supplies those, as for any model, and the grid is that of
// run/scan_grid.hpp. Unlike `scan`, which gives every point a folder and the same number of steps,
// a survey keeps all records in one checkpoint, and lets runs end at different times.
#pragma once

#include <ergodyn/engines/mean_field.hpp>
#include <ergodyn/models/hmf/detail/survey_runs.hpp>
#include <ergodyn/run/options.hpp>

namespace ergodyn {

/// The settings that all scans of a MeanFieldSurvey share, also known as `Survey::Parameters`.
template <class Interaction, class SchemeTag>
struct SurveyParameters {
  double dt = 0.1;            ///< time step; above 0
  std::uint64_t seed = 1;     ///< the runs of a point draw from streams 0, 1, ... of this seed
  Interaction interaction{};  ///< the couplings, and any external field
  SchemeTag integrator{};     ///< under `Integrator<Scheme>`, the scheme chosen at run time
  Communicator ranks{};       ///< the ranks that share out the runs
  /// The most particles that one rank holds at once. A rank still holds at least one whole run,
  /// and in a scan with a stage, its share of one point's seeds.
  Index batch_particles = Index{1} << 25;

  /// Lists the parameters for the checks and a driver's flags. The summary gets the time step and
  /// the seed from the MeanField that runs the batches.
  std::vector<Parameter> declare() {
    return {Parameter("dt", dt, "the time step of the symplectic integrator").above(0).unrecorded(),
            Parameter("seed", seed, "the seed of the random numbers that draw the water bags")
                .unrecorded(),
            Parameter("batch_particles", batch_particles, "the most particles on one rank at once")
                .between(1, 0x1p40)
                .without_flag()
                .unrecorded()};
  }
};

/// Runs every water bag of a list of BagScans, and keeps a BagRun for each. It is a `Runnable`
/// model. The template arguments are those of MeanField.
///
/// Runs differ in size and length, so a "step" of the survey is a unit of work: 65536 time steps of
/// one particle, in whichever run. Under MPI, the ranks share out the whole runs of each batch, and
/// every rank makes the same calls. No result depends on the ranks, the batches, or a resume.
template <class Space, class Interaction, class... Policies>
class MeanFieldSurvey {
  using Model = MeanField<Space, Interaction, Policies...>;
  using Recorder = detail::mean_field::Recorder;
  static constexpr Index work_unit = 65536;           // particle steps in one survey step
  static constexpr Index max_steps = Index{1} << 45;  // so that the particle steps fit in an Index

 public:
  /// The constructor's parameters.
  using Parameters = SurveyParameters<Interaction, decltype(Model::Parameters::integrator)>;

  /// Checks the parameters and every scan, and throws an InputError that names the scan at fault.
  /// Allocates no particles yet. Collective.
  MeanFieldSurvey(const Space& space, const Parameters& parameters, std::vector<BagScan> scans)
      : space_(space), parameters_(parameters), scans_(std::move(scans)) {
    check_parameters(parameters);
    require(!scans_.empty(), "a survey needs at least one scan");
    parameters.ranks.agree([&] {
      for (const BagScan& scan : scans_) {
        try {
          add_scan(scan);
        } catch (const InputError& error) {
          throw InputError(concat("in the scan '", name_of(scan), "', ", error.what()));
        }
      }
    });
    // `add_scan` left the description of one batch. The scans' lists replace its size and start.
    for (const char* name : {"particles", "replicas", "start", "energy", "m0"})
      std::erase_if(description_.parameters,
                    [&](const auto& parameter) { return parameter.first == name; });
    for (const BagScan& scan : scans_)
      detail::mean_field::describe_scan(scan, name_of(scan) + '.', description_);
    description_.name += "_survey";
    description_.ranks = parameters.ranks;
    description_.work_per_step = double{work_unit} * Scheme(parameters.integrator).stages();
    description_.bytes = batch_bytes_ + record_bytes_;
    description_.note.clear();
  }

  /// Throws the InputError that the constructor would throw, or returns the survey's description.
  static Description validate(const Space& space, const Parameters& parameters,
                              std::vector<BagScan> scans) {
    return MeanFieldSurvey(space, parameters, std::move(scans)).describe();
  }

  /// The survey steps that all runs take together. It is an upper bound if a scan has a stage.
  Index steps() const { return static_cast<Index>(total_steps_); }

  /// The scans, as they were given.
  const std::vector<BagScan>& scans() const { return scans_; }
  /// The records, one BagScanResult for each scan. Every rank has all the finished runs.
  const std::vector<BagScanResult>& results() const { return results_; }

  /// Does `steps` more survey steps of work, or less if the last run ends first. Collective. Throws
  /// an UnstableRun if the energy of a run drifts by more than the limit (see `open`).
  void advance(Index steps) {
    require_within<Index>("the number of steps", steps, 0, endless);
    work_requested_ += std::min(steps, max_steps) * work_unit;
    while (runs_finished_ < runs_ && work_done_ < work_requested_)
      batch_.empty() ? begin_batch() : advance_batch();
    if (runs_finished_ == runs_) work_requested_ = work_done_;
  }

  /// The survey steps taken, once every run has finished, and nothing before that.
  std::optional<Index> ended_at() const {
    if (runs_finished_ < runs_) return std::nullopt;
    return work_done_ / work_unit;
  }

  /// The number of finished runs, and their worst energy drift. Waits for the instance.
  std::vector<Observable> observe() const {
    detail::wait_for(space_);
    return {{"runs", {static_cast<double>(runs_finished_)}, Role::latest},
            {"energy_drift", {worst_drift_}, Role::latest}};
  }

  /// Called by the run loop. Takes the limit on each run's energy drift from `options.max_drift`.
  void open(const RunOptions& options) {
    max_drift_ = options.max_drift.value_or(default_max_drift);
  }
  /// The parameters that identify this survey, and its cost per step.
  const Description& describe() const { return description_; }

  /// Saves, loads or hashes the counters, the finished runs, and the records and particles of the
  /// batch under way. Loading throws an InputError if a stored run is not in this survey's scans.
  void serialize(Archive& archive) {
    archive.value("granted", work_requested_);
    archive.value("spent", work_done_);
    archive.value("finished", runs_finished_);
    archive.value("energy_drift", worst_drift_);
    archive.value("scan", scan_index_);
    archive.value("step", batch_step_);
    for (std::size_t s = 0; s < scans_.size(); ++s) {
      std::vector<double> finished = detail::mean_field::pack(results_[s].runs, true);
      archive.values(concat("scan_", s), finished);
      if (!archive.loading()) continue;
      for (const BagRun& run : detail::mean_field::unpack(finished)) find_run(s, run) = run;
    }

    all_gather_batch();
    std::vector<double> under_way = detail::mean_field::pack(batch_);
    archive.values("batch", under_way);
    if (archive.loading()) {
      batch_ = detail::mean_field::unpack(under_way);
      for (const BagRun& run : batch_) find_run(scan_index_, run);  // throws if it is missing
      make_model();
    }
    if (batch_.empty()) return;
    const Index particles = batch_[0].particles;
    const Distribution rows{std::ssize(batch_), particles, {0, particles}, local_range()};
    const Column<typename Model::Real, Space> empty;
    archive.array(space_, "q", model_ ? model_->positions() : empty, rows);
    archive.array(space_, "p", model_ ? model_->momenta() : empty, rows);
  }

 private:
  std::string name_of(const BagScan& scan) const {
    return scan.name.empty() ? concat(&scan - scans_.data()) : scan.name;
  }
  const Recorder& recorder() const { return recorders_.at(scan_index_); }
  BagRun& find_run(std::size_t scan, const BagRun& run) {
    return detail::mean_field::find_run(scans_.at(scan), results_.at(scan), run);
  }
  // This rank's share of the runs in the batch.
  Range local_range() const { return parameters_.ranks.share(std::ssize(batch_)); }
  std::span<BagRun> local_runs() {
    return std::span(batch_).subspan(to_size(local_range().begin), to_size(local_range().count));
  }
  // Updates every record of the batch from the rank that advances the run. Collective.
  void all_gather_batch() {
    const Communicator& ranks = parameters_.ranks;
    if (ranks.size() > 1)
      batch_ =
          detail::mean_field::unpack(ranks.concatenate(detail::mean_field::pack(local_runs())));
  }
  Index max_runs_per_rank(Index particles) const {
    return std::max<Index>(1, parameters_.batch_particles / particles);
  }
  typename Model::Parameters model_parameters(Index particles, Index replicas = 1) const {
    return {particles, parameters_.dt,          parameters_.seed,
            replicas,  parameters_.interaction, parameters_.integrator};
  }

  // Validates a scan, lists its runs, and adds its work and memory to the totals.
  void add_scan(const BagScan& scan) {
    const Recorder& recorder = recorders_.emplace_back(scan, parameters_.dt);
    results_.push_back(detail::mean_field::plan_runs(scan, recorder, parameters_.interaction));
    const std::vector<BagRun>& runs = results_.back().runs;
    // Only the energy has an upper limit, so validating the hottest bag is enough.
    const auto colder = [](auto& a, auto& b) { return a.bag.energy < b.bag.energy; };
    const WaterBag hottest = std::max_element(runs.begin(), runs.end(), colder)->bag;
    const Communicator& ranks = parameters_.ranks;
    const Index runs_per_size = std::ssize(runs) / std::ssize(scan.particles);
    for (const Index particles : scan.particles) {
      const Index share = detail::ceil_div(scan.stage ? scan.seeds : runs_per_size, ranks.size());
      const Index local_batch = scan.stage ? share : std::min(share, max_runs_per_rank(particles));
      description_ = Model::validate(space_, model_parameters(particles, local_batch), hottest);
      batch_bytes_ = std::max(batch_bytes_, description_.bytes);
      require_memory(space_, concat(local_batch, " runs of ", particles, " particles"),
                     batch_bytes_, ranks.size_on_node());
      total_steps_ += static_cast<double>(runs_per_size) *
                      std::ceil(static_cast<double>(particles) *
                                static_cast<double>(recorder.steps()) / work_unit);
    }
    require(total_steps_ < static_cast<double>(max_steps), "there are ", total_steps_ * work_unit,
            " particle steps; a survey may have at most 2e18");
    runs_ += std::ssize(runs);
    constexpr double bytes_per_value = 16;  // a double, and the copy that a checkpoint makes
    constexpr Index other_values = 100;     // a bound on a record's scalars and energy profile
    record_bytes_ += bytes_per_value * static_cast<double>(runs.size()) *
                     static_cast<double>(recorder.recorded_values() + other_values);
    detail::require_bytes("the records", record_bytes_ * ranks.size_on_node(),
                          detail::free_host_bytes(), "host");
  }

  // Starts the next batch, from the first unfinished run, and takes its sample at step 0. A batch
  // has one N. If the scan has a stage, it is the seeds of one point. Otherwise the unfinished runs
  // of that N are split into equal batches that fit `batch_particles`.
  void begin_batch() {
    while (results_.at(scan_index_).finished()) ++scan_index_;
    std::vector<const BagRun*> waiting;
    for (const BagRun& run : results_[scan_index_].runs) {
      if (!run.finished() && (waiting.empty() || run.particles == waiting[0]->particles))
        waiting.push_back(&run);
    }
    const Index count = std::ssize(waiting);
    const Index max_runs = parameters_.ranks.size() * max_runs_per_rank(waiting[0]->particles);
    const BagScan& scan = scans_[scan_index_];
    const Index size =
        scan.stage ? scan.seeds : detail::ceil_div(count, detail::ceil_div(count, max_runs));
    for (Index i = 0; i < size; ++i) batch_.push_back(*waiting.at(to_size(i)));
    make_model();
    take_sample();
  }

  // Advances the batch to its next sample, or until it has done the work requested.
  void advance_batch() {
    const Index cost = std::ssize(batch_) * batch_[0].particles;  // of one time step
    const Index sample_step = recorder().next_after(batch_step_);
    const Index steps =
        std::min(sample_step - batch_step_, detail::ceil_div(work_requested_ - work_done_, cost));
    if (model_) model_->advance(steps);
    batch_step_ += steps;
    work_done_ += steps * cost;
    if (batch_step_ == sample_step) take_sample();
  }

  // Builds the model for this rank's share of the batch, if it has a share.
  void make_model() {
    model_.reset();
    std::vector<typename Model::template Replica<WaterBag>> replicas;
    for (const BagRun& run : local_runs())
      replicas.push_back({.start = run.bag, .stream = static_cast<std::uint64_t>(run.replica)});
    parameters_.ranks.agree([&] {
      if (!replicas.empty())
        model_.emplace(space_, model_parameters(batch_[0].particles), replicas);
    });
  }

  // Records a sample. Ends the batch at its last step, or once the lifetime of its stage is known.
  void take_sample() {
    parameters_.ranks.agree([&] {
      if (model_) recorder().record(*model_, batch_step_, local_runs(), max_drift_);
    });
    if (batch_step_ == recorder().steps()) return end_batch();
    if (!scans_[scan_index_].stage || !recorder().at(batch_step_).closes_bin) return;
    all_gather_batch();
    const Estimate duration = lifetime(batch_[0].stage, recorder().times(), batch_);
    if (std::isfinite(batch_.size() > 1 ? duration.error : duration.value)) end_batch();
  }

  // Moves the batch's records into the results.
  void end_batch() {
    parameters_.ranks.agree([&] {
      if (model_) recorder().record_end(*model_, local_runs());
    });
    all_gather_batch();
    // Each run is rounded up to whole survey steps, so the total does not depend on the batches.
    const Index work = batch_[0].particles * batch_step_;
    const Index padding = detail::ceil_div(work, work_unit) * work_unit - work;
    for (const BagRun& run : batch_) {
      find_run(scan_index_, run) = run;
      worst_drift_ = std::max(worst_drift_, run.energy_drift);
      work_done_ += padding;
      ++runs_finished_;
    }
    batch_.clear();
    model_.reset();
    scan_index_ = 0;
    batch_step_ = 0;
  }

  Space space_;
  Parameters parameters_;
  std::vector<BagScan> scans_;
  std::vector<Recorder> recorders_;  // one for each scan
  std::vector<BagScanResult> results_;
  Description description_;
  Index runs_ = 0;  // in all scans
  double total_steps_ = 0;
  double batch_bytes_ = 0;
  double record_bytes_ = 0;
  double max_drift_ = default_max_drift;

  Index work_requested_ = 0;  // particle steps that calls of `advance` have asked for
  Index work_done_ = 0;       // particle steps; may exceed the request by one step of the batch
  Index runs_finished_ = 0;
  double worst_drift_ = 0;  // among the finished runs

  // The batch under way. Every rank lists all of the batch's runs, but advances and records
  // only its own share of them.
  std::vector<BagRun> batch_;
  std::size_t scan_index_ = 0;
  Index batch_step_ = 0;        // time steps that the batch has taken
  std::optional<Model> model_;  // empty if this rank has no run of the batch
};

}  // namespace ergodyn
