// The stages of a run, a block at a time.
#pragma once

#include <ergodyn/models/fclse/detail/jastrow_step.hpp>
#include <ergodyn/models/fclse/detail/sampler.hpp>
#include <ergodyn/models/fclse/expansion.hpp>

namespace ergodyn::detail::fclse {

template <class Space, class Generator>
class Solver {
 public:
  using Stage = Schedule::Stage;

  Solver(const Space& space, const Problem& problem, Scaler<Space> scaler)
      : space_(space),
        problem_(problem),
        schedule_(problem),
        sampler_(space, problem),
        functions_(space, problem.basis, scaler, sampler_.size()),
        tally_(space, ranks(), problem.given.block),
        jastrow_(problem.basis.jastrow.start) {
    if (problem.jastrow_basis)
      terms_.emplace(space, *problem.jastrow_basis, scale_distances<Space, Decaying>,
                     sampler_.size());
  }

  /// On the instance.
  static double bytes_needed(const Space& space, const Problem& problem) {
    const Index points = problem.given.ranks.share(problem.given.block).count;
    return Expansion<Space>::bytes_needed(space, problem.basis, points) +
           (problem.jastrow_basis
                ? Expansion<Space>::bytes_needed(space, *problem.jastrow_basis, points)
                : 0) +
           8 * static_cast<double>(points * (Sampler<Space, Generator>::numbers_a_point(problem) +
                                             AddToSlots::sums));
  }

  const Problem& problem() const { return problem_; }
  const Schedule& schedule() const { return schedule_; }
  Index step() const { return step_; }
  bool is_solved() const { return !root_.coefficients.empty(); }
  const Root& root() const { return root_; }

  /// A fit that has been reopened first makes up for the fresh blocks that it has dropped.
  void advance(Index steps) {
    for (step_ += steps; done_ < step_; ++done_) take_block(schedule_.place_of(done_));
  }

  /// Of the wave function that the stage has, on its points so far.
  FclseMeasurement measure() { return tally_.measure(problem_.basis.shift); }

  std::vector<WaveValue> values_at(const std::vector<Vector3>& places) {
    return fclse::values_at(space_, functions_, problem_.basis, places);
  }

  void serialize(Archive& archive) {
    Index fit_end = schedule_.start_of(Stage::measuring);
    archive.value("step", step_);
    archive.value("done", done_);
    archive.value("fit_end", fit_end);
    archive.values("jastrow", jastrow_);
    archive.values("coefficients", root_.coefficients);
    archive.value("eigenvalue", root_.energy);
    archive.value("variance", root_.variance);
    archive.value("independent", root_.independent);
    archive.part("tally", tally_);
    sampler_.serialize(archive);
    functions_.serialize(archive, "functions", ranks());
    if (terms_) terms_->serialize(archive, "jastrow_terms", ranks());
    if (archive.loading()) restore(fit_end);
  }

 private:
  const Communicator& ranks() const { return problem_.given.ranks; }

  void take_block(const Schedule::Place& place) {
    sampler_.draw(place);
    if (place.stage == Stage::settling) return;
    if (place.block == 0) tally_.restart(root_.energy);
    if (place.stage == Stage::measuring) {
      functions_.apply(sampler_.points(), sampler_.size(),
                       [&](Range slots, const double* values, const double* applied) {
                         tally_.add(slots, values, applied);
                       });
      return;
    }
    (place.stage == Stage::jastrow ? *terms_ : functions_)
        .fit(sampler_.points(), sampler_.size(), tally_);
    if (place.is_last) place.stage == Stage::jastrow ? improve_jastrow() : solve();
  }

  /// Rank 0 finds the root for all.
  void solve() {
    const SampledMatrices matrices = functions_.matrices(ranks());
    ranks().on_root([&] { root_ = matrices.solve(problem_.guides(), problem_.given.state, {}); });
    root_ = {ranks().concatenate(root_.coefficients), ranks().all_gather(root_.energy)[0],
             ranks().all_gather(root_.variance)[0], ranks().all_gather(root_.independent)[0]};
    const auto points =
        (schedule_.start_of(Stage::measuring) - schedule_.start_of(Stage::fitting)) *
        problem_.given.block;
    for (double& c : root_.coefficients) c *= std::sqrt(static_cast<double>(points));
    functions_.set_coefficients(root_.coefficients);
    sampler_.keep();
  }

  void improve_jastrow() {
    const SampledMatrices matrices = terms_->matrices(ranks());
    const Index points = tally_.measure(0).points;
    std::vector<double> step;
    ranks().on_root([&] { step = jastrow_step(*problem_.jastrow_basis, matrices, points); });
    step = ranks().concatenate(step);
    for (std::size_t k = 0; k < step.size(); ++k) jastrow_[k] += step[k];
    terms_->clear();
    use_jastrow();
  }

  void use_jastrow() {
    functions_.set_jastrow(jastrow_);
    if (terms_) terms_->set_jastrow(jastrow_);
  }

  /// The fit of the run that was saved was to end at that step.
  void restore(Index fit_end) {
    const Index wanted = schedule_.start_of(Stage::measuring);
    const Index fitted = std::min(done_, fit_end);
    require(wanted == fit_end || wanted > fitted, "it has been fitted on ",
            (fitted - schedule_.start_of(Stage::fitting)) * problem_.given.block,
            " points; to go on, points must be ", is_solved() ? "that or more" : "more");
    if (wanted > fit_end && is_solved()) {
      require(schedule_.steps() > step_, "with more points, fresh-points cannot be so much fewer");
      done_ = fit_end;
      root_ = {};
      sampler_.go_back();
      tally_.restart(0);
    }
    use_jastrow();
    functions_.set_coefficients(root_.coefficients);
  }

  Space space_;
  Problem problem_;
  Schedule schedule_;
  Sampler<Space, Generator> sampler_;
  Expansion<Space> functions_;
  std::optional<Expansion<Space>> terms_;  // of the Jastrow factor
  EnergyTally<Space> tally_;
  std::vector<double> jastrow_;
  Root root_;
  Index step_ = 0;
  Index done_ = 0;
};

}  // namespace ergodyn::detail::fclse
