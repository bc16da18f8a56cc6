// The main loop of FC-LSE. `Solver` takes one block of sample points at a time through the stages
// of its `Schedule`: it equilibrates the walkers, fits the Jastrow factor in rounds, accumulates
// and solves the eigenproblem for the coefficients, and then measures the energy on fresh points.
// The public `Fclse` is a thin layer over it.
#pragma once

#include <ergodyn/models/fclse/detail/sampler.hpp>

namespace ergodyn::detail::fclse {

/// One round of the Jastrow factor's fit. Returns the change in each coefficient.
///
/// With the Jastrow terms times Ψ as the functions, the eigenvector is Ψ (1 + δ), where δ has mean
/// 0. The new wave function is Ψ e^δ, with δ scaled down if it is large. This is the linear method
/// of Umrigar, Toulouse, Filippi, Sorella and Hennig, "Alleviation of the fermion-sign problem by
/// optimization of many-body wave functions".
inline std::vector<double> jastrow_step(const Basis& terms, const SampledMatrices& matrices,
                                        Index points) {
  const double others = terms.molecule.electrons() - 1;
  // The first term is the constant 1 for each ordered pair of electrons.
  const double constant = others * (others + 1);
  const double norm = matrices.overlap(0, 0);

  // Where no point has fallen, δ could be anything, and e^δ would then outweigh all the rest. So
  // each term is penalised as if one point lay where the term is largest in all the pairs of one
  // electron.
  Regularisation regularisation{.cutoff = 1e-11, .level_shift = 0.3};
  const double one_point = norm / (constant * constant * static_cast<double>(points));
  for (const JastrowTerm& term : terms.jastrow.terms) {
    const int degree = term.a + term.b + term.c;
    const double largest = degree == 0 ? 0 : others * std::pow(0.5, degree);
    regularisation.ridge.push_back(one_point * largest * largest);
  }

  std::vector<double> step = matrices.solve(1, 0, regularisation).coefficients;
  double overlap = 0;
  for (int k = 0; k < count(step); ++k) overlap += at(step, k) * matrices.overlap(0, k);
  // The standard deviation of δ.
  const double spread = std::sqrt(std::max(0.0, norm / (overlap * overlap) - 1));
  for (int k = 0; k < count(step); ++k)
    at(step, k) =
        (at(step, k) * norm / overlap - (k == 0 ? 1 : 0)) / constant / std::max(1.0, 2 * spread);
  return step;
}

/// The state of a run. Its functions are collective, except for those that only return a member.
template <class Space, class Generator>
class Solver {
 public:
  using Stage = Schedule::Stage;

  Solver(const Space& space, const Problem& problem, DistanceLauncher<Space> launch_distances)
      : space_(space),
        problem_(problem),
        schedule_(problem),
        sampler_(space, problem),
        functions_(space, problem.basis, launch_distances, sampler_.size()),
        accumulator_(space, ranks(), problem.parameters.block),
        jastrow_(problem.basis.jastrow.initial_coefficients) {
    if (problem.jastrow_basis)
      jastrow_terms_.emplace(space, *problem.jastrow_basis, scale_distances<Space, JastrowScaling>,
                             sampler_.size());
  }

  /// The device memory that the constructor would allocate on this rank.
  static double bytes_needed(const Space& space, const Problem& problem) {
    const Index points = problem.parameters.ranks.share(problem.parameters.block).count;
    return Expansion<Space>::bytes_needed(space, problem.basis, points) +
           (problem.jastrow_basis
                ? Expansion<Space>::bytes_needed(space, *problem.jastrow_basis, points)
                : 0) +
           8 * static_cast<double>(points * (Sampler<Space, Generator>::doubles_per_point(problem) +
                                             AccumulateEnergy::sums));
  }

  const Problem& problem() const { return problem_; }
  const Schedule& schedule() const { return schedule_; }
  Index step() const { return step_; }
  /// Whether the coefficients have been fitted.
  bool is_solved() const { return !eigenstate_.coefficients.empty(); }
  const Eigenstate& eigenstate() const { return eigenstate_; }

  /// Processes `steps` more blocks. If a resumed run has extended its fit, its earlier fresh blocks
  /// were dropped, and as many blocks are first made up for.
  void advance(Index steps) {
    for (step_ += steps; done_ < step_; ++done_) process_block(schedule_.block_at(done_));
  }

  /// The energy on the current stage's points so far. During a fit it is that of the first
  /// function; on fresh points it is that of the fitted ψ.
  FclseMeasurement measure() { return accumulator_.measure(problem_.basis.reference_energy); }

  /// ψ and Hψ at points that the caller has chosen.
  std::vector<WaveValue> values_at(const std::vector<Vector3>& positions) {
    return fclse::values_at(space_, functions_, problem_.basis, positions);
  }

  void serialize(Archive& archive) {
    Index fit_end = schedule_.start_of(Stage::measuring);
    archive.value("step", step_);
    archive.value("done", done_);
    archive.value("fit_end", fit_end);
    archive.values("jastrow", jastrow_);
    archive.values("coefficients", eigenstate_.coefficients);
    archive.value("eigenvalue", eigenstate_.energy);
    archive.value("variance", eigenstate_.variance);
    archive.value("independent", eigenstate_.independent);
    archive.part("tally", accumulator_);
    sampler_.serialize(archive);
    functions_.serialize(archive, "functions", ranks());
    if (jastrow_terms_) jastrow_terms_->serialize(archive, "jastrow_terms", ranks());
    if (archive.loading()) restore(fit_end);
  }

 private:
  const Communicator& ranks() const { return problem_.parameters.ranks; }

  void process_block(const Schedule::BlockInfo& info) {
    sampler_.draw(info);
    if (info.stage == Stage::equilibrating) return;
    if (info.block == 0) accumulator_.restart(eigenstate_.energy);
    if (info.stage == Stage::measuring) {
      functions_.apply(sampler_.points(), sampler_.size(),
                       [&](Range range, const double* values, const double* applied) {
                         accumulator_.add(range, values, applied);
                       });
      return;
    }
    (info.stage == Stage::jastrow ? *jastrow_terms_ : functions_)
        .fit(sampler_.points(), sampler_.size(), accumulator_);
    if (info.is_last) info.stage == Stage::jastrow ? improve_jastrow() : solve();
  }

  /// Solves the eigenproblem on rank 0, and gives every rank the result, scaled so that ψ has norm
  /// near 1.
  void solve() {
    const SampledMatrices matrices = functions_.matrices(ranks());
    ranks().on_root([&] {
      eigenstate_ = matrices.solve(problem_.reference_size(), problem_.parameters.state, {});
    });
    eigenstate_ = {ranks().concatenate(eigenstate_.coefficients),
                   ranks().all_gather(eigenstate_.energy)[0],
                   ranks().all_gather(eigenstate_.variance)[0],
                   ranks().all_gather(eigenstate_.independent)[0]};
    const auto points =
        (schedule_.start_of(Stage::measuring) - schedule_.start_of(Stage::fitting)) *
        problem_.parameters.block;
    for (double& c : eigenstate_.coefficients) c *= std::sqrt(static_cast<double>(points));
    functions_.set_coefficients(eigenstate_.coefficients);
    sampler_.save_positions();
  }

  /// Ends one round of the Jastrow factor's fit.
  void improve_jastrow() {
    const SampledMatrices matrices = jastrow_terms_->matrices(ranks());
    const Index points = accumulator_.measure(0).points;
    std::vector<double> step;
    ranks().on_root([&] { step = jastrow_step(*problem_.jastrow_basis, matrices, points); });
    step = ranks().concatenate(step);
    for (std::size_t k = 0; k < step.size(); ++k) jastrow_[k] += step[k];
    jastrow_terms_->clear();
    use_jastrow();
  }

  /// Copies the Jastrow coefficients to the device.
  void use_jastrow() {
    functions_.set_jastrow(jastrow_);
    if (jastrow_terms_) jastrow_terms_->set_jastrow(jastrow_);
  }

  /// Finishes loading a checkpoint whose fit was to end at step `fit_end`. If more points are now
  /// wanted, it discards the solution and reopens the fit.
  void restore(Index fit_end) {
    const Index new_fit_end = schedule_.start_of(Stage::measuring);
    const Index fitted = std::min(done_, fit_end);
    require(new_fit_end == fit_end || new_fit_end > fitted, "the saved run has been fitted on ",
            (fitted - schedule_.start_of(Stage::fitting)) * problem_.parameters.block,
            " points; to resume it, points must be ",
            is_solved() ? "at least that" : "more than that");
    if (new_fit_end > fit_end && is_solved()) {
      require(schedule_.steps() > step_,
              "to extend the fit, points plus fresh-points must be more than in the saved run");
      done_ = fit_end;
      eigenstate_ = {};
      sampler_.restore_positions();
      accumulator_.restart(0);
    }
    use_jastrow();
    functions_.set_coefficients(eigenstate_.coefficients);
  }

  Space space_;
  Problem problem_;
  Schedule schedule_;
  Sampler<Space, Generator> sampler_;
  Expansion<Space> functions_;
  /// The Jastrow terms as functions, if they are fitted.
  std::optional<Expansion<Space>> jastrow_terms_;
  EnergyAccumulator<Space> accumulator_;
  std::vector<double> jastrow_;  ///< the coefficients of those terms
  Eigenstate eigenstate_;
  Index step_ = 0;  ///< the steps that the caller has asked for
  Index done_ = 0;  ///< the blocks processed; behind `step_` only after a fit is reopened
};

}  // namespace ergodyn::detail::fclse
