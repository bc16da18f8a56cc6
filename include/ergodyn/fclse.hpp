// FC-LSE: the electronic Schrödinger equation of atoms and molecules, solved without integrals. The
// method is that of Nakatsuji and Nakashima, "Solving the Schrödinger equations of some organic
// molecules with superparallel computer TSUBAME".
//
// The wave function ψ is a sum of free complement (FC) functions: orbitals times powers of scaled
// distances, antisymmetrised. Its coefficients are fitted so that the local Schrödinger equation
// (LSE), Hψ = Eψ, holds as nearly as it can at sampled points. The energy is then measured on fresh
// points. Lengths are in bohr, and energies in hartree. This header needs the CMake target
// ergodyn::linalg.
#pragma once

#include <ergodyn/models/fclse/detail/sampler.hpp>
#include <ergodyn/models/fclse/files.hpp>
#include <ergodyn/models/fclse/scaling.hpp>

namespace ergodyn {

/// The size of an FC-LSE run, once its defaults have been chosen.
struct FclseSize {
  int functions;  ///< the complement functions
  Index points;   ///< the sample points of the fit, before they are rounded up to whole blocks
  Index steps;    ///< the blocks in the whole run
};

/// Works out the size of a run on the host, without building the model.
/// @throws InputError if a parameter is invalid
inline FclseSize fclse_size(const FclseParameters& parameters) {
  const detail::fclse::Problem problem(parameters);
  return {problem.basis.size(), *problem.parameters.points, problem.schedule.steps()};
}

/// Finds the energy and the wave function of an atom or a molecule with fixed nuclei.
///
/// Call `solve`, or give the model to the run loop. One step processes one block of sample points.
/// A run goes through up to four stages: it equilibrates any Metropolis walkers, fits the Jastrow
/// factor in rounds, fits the coefficients of the functions, and measures the energy on fresh
/// points. Under MPI the ranks share each block, and every rank must make the same calls.
/// @tparam Space the Kokkos execution space
/// @tparam Policies any of `Scaling<>` (Saturating by default), `Random<>` (Philox by default;
/// it must be a keyed generator) and `Reducer<>` (by default, the chains are added in order)
template <ExecutionSpace Space, class... Policies>
class Fclse {
  static_assert(detail::PolicyKinds<Scaling, Reducer, Random>::accepts<Policies...>);

  using Scale = detail::TagOf<Scaling, Saturating, Policies...>;
  using ReducerTag = detail::TagOf<Reducer, detail::fclse::InChainOrder, Policies...>;
  using Generator = typename detail::KeyedGeneratorOf<Policies...>::type;
  using Problem = detail::fclse::Problem;
  using Stage = detail::fclse::Stage;
  using Sampler = detail::fclse::Sampler<Space, Generator>;
  using Expansion = detail::fclse::Expansion<Space>;

 public:
  using Parameters = FclseParameters;  ///< what the constructor takes

  /// Generates the functions and allocates the device memory.
  /// @throws InputError if a parameter is invalid, or if the memory would not suffice
  Fclse(const Space& space, const FclseParameters& parameters)
      : problem_(parameters),
        description_(checked_description(space, problem_)),
        sampler_(space, problem_),
        functions_(space, problem_.basis, detail::fclse::scale_distances<Space, Scale>,
                   sampler_.size()),
        accumulator_(space, ranks(), parameters.block),
        jastrow_(problem_.basis.jastrow.initial_coefficients) {
    using namespace detail::fclse;
    if (problem_.jastrow_basis)
      jastrow_terms_.emplace(space, *problem_.jastrow_basis, scale_distances<Space, JastrowScaling>,
                             sampler_.size());
  }

  /// Throws the InputError that the constructor would, or describes the model. Allocates no device
  /// memory.
  static Description validate(const Space& space, const FclseParameters& parameters) {
    return checked_description(space, Problem(parameters));
  }

  /// Processes `steps` blocks of points, at least 0. Steps beyond `steps()` add more fresh points.
  /// It waits for the device only where a fit ends.
  /// @throws UnstableRun if a fit's eigenproblem cannot be solved
  void advance(Index steps) {
    constexpr Index max_steps = Index{1} << 38;
    require_within<Index>("steps", steps, 0, max_steps - step_);
    for (step_ += steps; done_ < step_; ++done_) process_block(problem_.schedule.block_at(done_));
  }

  /// Takes the remaining steps, and returns `measure()`.
  FclseMeasurement solve() {
    advance(std::max<Index>(0, steps() - step_));
    return measure();
  }

  /// The number of steps taken so far.
  Index step() const { return step_; }
  /// The number of steps in the whole run: equilibration, fits and fresh points.
  Index steps() const { return problem_.schedule.steps(); }
  /// The parameters, with every default filled in.
  const FclseParameters& parameters() const { return problem_.parameters; }
  /// The number of complement functions.
  int functions() const { return problem_.basis.size(); }

  /// The energy of the fitted wave function on the fresh points so far, or NaN before there are
  /// any. Waits for the device.
  FclseMeasurement measure() {
    const bool has_fresh_points = is_solved() && step_ > fit_end();
    return has_fresh_points ? measure_stage() : FclseMeasurement{};
  }

  /// The fitted ψ, whose norm is near 1, and Hψ at each of some points. Waits for the device.
  /// @param positions in bohr: the electrons of the first point, with spin up first, then those of
  /// the second point, and so on
  /// @throws InputError before the fit has ended, or if the positions do not make whole points
  std::vector<WaveValue> wave_function(const std::vector<Vector3>& positions) {
    require(is_solved(), "the wave function has not been fitted yet");
    return functions_.values_at(problem_.basis, positions);
  }

  /// The columns of the series: the current stage, and its points, energy and error so far. Waits
  /// for the device.
  /// @throws UnstableRun if the local energy is not finite
  std::vector<Observable> observe() {
    const FclseMeasurement now = measure_stage();
    if (now.points > 0 && !std::isfinite(now.energy.value + now.h_square_error.value))
      throw UnstableRun(concat("at step ", step_, " the local energy is not finite"));
    const Stage stage = problem_.schedule.block_at(std::max<Index>(0, step_ - 1)).stage;
    const auto recorded = [&](const char* name, double value) {
      return Observable{name, std::vector{now.points > 0 ? value : 0}, Role::recorded};
    };
    return {recorded("stage", static_cast<double>(stage)),
            recorded("stage_points", static_cast<double>(now.points)),
            recorded("stage_energy", now.energy.value), recorded("stage_error", now.energy.error)};
  }

  /// The final results, for the run's summary. Those that are not known yet are NaN. Waits for the
  /// device.
  std::vector<Result> findings() {
    const FclseMeasurement now = measure();
    const auto fitted = [&](double value) { return Estimate{is_solved() ? value : unknown}; };
    std::vector<Result> results{
        {"energy", now.energy, true},
        {"h_square_error", now.h_square_error, true},
        {"effective_sample_fraction", {now.effective_sample_fraction}},
        {"sampled_eigenvalue", fitted(problem_.basis.reference_energy + eigenstate_.energy)},
        {"sampled_h_square_error", fitted(eigenstate_.variance)},
        {"independent_functions", fitted(eigenstate_.independent)}};
    const std::string doubt = warning();
    for (Result& result : results) {
      if (result.averaged && !doubt.empty()) result.distrust(doubt);
    }
    return results;
  }

  /// Explains why the energy's error may be too small; empty if there is no sign of that. Waits for
  /// the device.
  std::string warning() {
    const FclseMeasurement now = measure();
    const std::string advice =
        concat("; the energy's error is in doubt. Lower the order, or raise points",
               parameters().jastrow == Jastrow::fitted ? " and jastrow-points" : "");
    if (now.effective_sample_fraction < detail::fclse::min_sample_fraction)
      return concat("the effective sample fraction is only ",
                    rounded(now.effective_sample_fraction, 2), advice);
    constexpr double max_variance_ratio = 30;  // more than this is a sign of overfitting
    constexpr double negligible_variance = 1e-12;
    if (now.h_square_error.value > max_variance_ratio * eigenstate_.variance + negligible_variance)
      return concat("the H-square error is ", rounded(now.h_square_error.value, 2),
                    " on fresh points, and only ", rounded(eigenstate_.variance, 2),
                    " on the points of the fit", advice);
    return {};
  }

  /// The model's name, parameters and memory, for the run loop.
  const Description& describe() const { return description_; }
  /// Saves the state to a checkpoint, or loads it. A loaded run may ask for more points of either
  /// kind.
  void serialize(Archive& archive) {
    Index saved_fit_end = fit_end();
    archive.value("step", step_);
    archive.value("done", done_);
    archive.value("fit_end", saved_fit_end);
    archive.values("jastrow", jastrow_);
    archive.values("coefficients", eigenstate_.coefficients);
    archive.value("eigenvalue", eigenstate_.energy);
    archive.value("variance", eigenstate_.variance);
    archive.value("independent", eigenstate_.independent);
    archive.part("tally", accumulator_);
    sampler_.serialize(archive);
    functions_.serialize(archive, "functions", ranks());
    if (jastrow_terms_) jastrow_terms_->serialize(archive, "jastrow_terms", ranks());
    if (archive.loading()) restore(saved_fit_end);
  }

 private:
  /// Describes the problem, after checking that the device and the host have enough memory for it.
  static Description checked_description(const Space& space, const Problem& problem) {
    const Communicator& ranks = problem.parameters.ranks;
    const double size = problem.basis.size();
    const Index points = ranks.share(problem.parameters.block).count;
    const Index doubles = Sampler::doubles_per_point(problem) + detail::fclse::sums_per_chain;
    double bytes = 8 * static_cast<double>(points * doubles);
    bytes += Expansion::bytes_needed(space, problem.basis, points);
    if (problem.jastrow_basis)
      bytes += Expansion::bytes_needed(space, *problem.jastrow_basis, points);
    ranks.agree([&] {
      const std::string what = concat(size, " functions");
      require_memory(space, what, bytes, ranks.size_on_node());
      // The host holds every rank's Gram matrix, of 4 size² doubles, and about 5 size² for the
      // eigenproblem.
      const double held = (is_cpu<Space> ? bytes : 0) + 32 * size * size;
      detail::require_bytes(what, held * ranks.size_on_node() + 40 * size * size,
                            detail::free_host_bytes(), "host");
    });
    Description description = problem.describe<Scale, Generator>(machine_of(space), bytes);
    if (!std::same_as<ReducerTag, detail::fclse::InChainOrder>)
      description.parameters.emplace_back("reducer", detail::name_of<ReducerTag>());
    return description;
  }

  const Communicator& ranks() const { return parameters().ranks; }
  /// Whether the coefficients have been fitted.
  bool is_solved() const { return !eigenstate_.coefficients.empty(); }
  /// The step at which the fit of the coefficients ends, and the fresh points start.
  Index fit_end() const { return problem_.schedule.start_of(Stage::measuring); }
  /// The number of points on which the coefficients have been fitted by step `end`.
  Index fitted_points(Index end) const {
    return (end - problem_.schedule.start_of(Stage::fitting)) * parameters().block;
  }

  /// The energy on the current stage's points so far. During a fit it is that of the first
  /// function; on fresh points it is that of the fitted ψ.
  FclseMeasurement measure_stage() {
    return accumulator_.template measure<ReducerTag>(problem_.basis.reference_energy);
  }

  void process_block(const detail::fclse::BlockInfo& info) {
    sampler_.draw(info);
    if (info.stage == Stage::equilibrating) return;
    if (info.block == 0) accumulator_.restart(eigenstate_.energy);
    if (info.stage == Stage::jastrow) {
      jastrow_terms_->fit(sampler_.points(), sampler_.size(), accumulator_);
      if (info.is_last) improve_jastrow();
    } else if (info.stage == Stage::fitting) {
      functions_.fit(sampler_.points(), sampler_.size(), accumulator_);
      if (info.is_last) solve_eigenproblem();
    } else {
      functions_.apply(sampler_.points(), sampler_.size(), std::ref(accumulator_));
    }
  }

  /// Solves on rank 0, and gives every rank the result, scaled so that ψ has norm near 1.
  void solve_eigenproblem() {
    const auto matrices = functions_.matrices(ranks());
    ranks().on_root(
        [&] { eigenstate_ = matrices.solve(problem_.reference_size(), parameters().state); });
    eigenstate_ = {ranks().concatenate(eigenstate_.coefficients),
                   ranks().all_gather(eigenstate_.energy)[0],
                   ranks().all_gather(eigenstate_.variance)[0],
                   ranks().all_gather(eigenstate_.independent)[0]};
    for (double& c : eigenstate_.coefficients) c *= std::sqrt(fitted_points(fit_end()));
    functions_.set_coefficients(eigenstate_.coefficients);
    sampler_.save_positions();
  }

  /// Ends one round of the Jastrow factor's fit.
  void improve_jastrow() {
    const auto matrices = jastrow_terms_->matrices(ranks());
    const Index points = measure_stage().points;
    const int electrons = problem_.molecule().electrons();
    std::vector<double> change;
    ranks().on_root(
        [&] { change = jastrow_step(problem_.basis.jastrow, electrons, matrices, points); });
    change = ranks().concatenate(change);
    for (std::size_t k = 0; k < change.size(); ++k) jastrow_[k] += change[k];
    jastrow_terms_->clear();
    upload_jastrow();
  }

  void upload_jastrow() {
    functions_.set_jastrow(jastrow_);
    if (jastrow_terms_) jastrow_terms_->set_jastrow(jastrow_);
  }

  /// Finishes loading a checkpoint whose fit was to end at step `saved_fit_end`. If more points are
  /// now wanted, it discards the solution and the fresh points, and reopens the fit.
  void restore(Index saved_fit_end) {
    const Index fitted = std::min(done_, saved_fit_end);
    require(fit_end() == saved_fit_end || fit_end() > fitted, "the saved run has been fitted on ",
            fitted_points(fitted), " points; to resume it, points must be ",
            is_solved() ? "at least that" : "more than that");
    if (fit_end() > saved_fit_end && is_solved()) {
      require(steps() > step_,
              "to extend the fit, points plus fresh-points must be more than in the saved run");
      done_ = saved_fit_end;
      eigenstate_ = {};
      sampler_.restore_positions();
      accumulator_.restart(0);
    }
    upload_jastrow();
    functions_.set_coefficients(eigenstate_.coefficients);
  }

  Problem problem_;
  Description description_;
  Sampler sampler_;
  Expansion functions_;
  std::optional<Expansion> jastrow_terms_;  ///< the terms of ln J as functions, if it is fitted
  detail::fclse::EnergyAccumulator<Space> accumulator_;
  std::vector<double> jastrow_;  ///< the coefficient of each term of ln J
  detail::fclse::Eigenstate eigenstate_;
  Index step_ = 0;  ///< the steps that the caller has asked for
  /// The blocks processed. Reopening a fit sets it back, and the next `advance` catches up.
  Index done_ = 0;
};

}  // namespace ergodyn
