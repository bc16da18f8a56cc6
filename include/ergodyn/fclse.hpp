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

#include <ergodyn/models/fclse/detail/solver.hpp>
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
  return {problem.basis.size(), *problem.parameters.points,
          detail::fclse::Schedule(problem).steps()};
}

/// Finds the energy and the wave function of an atom or a molecule with fixed nuclei.
///
/// Call `solve`, or give the model to the run loop. One step processes one block of sample points.
/// Under MPI the ranks share each block, and every rank must make the same calls.
/// @tparam Space the Kokkos execution space
/// @tparam Policies any of `Scaling<>` (Saturating by default) and `Random<>` (Philox by default;
/// it must be a keyed generator)
template <ExecutionSpace Space, class... Policies>
class Fclse {
  static_assert(detail::PolicyKinds<Scaling, Random>::accepts<Policies...>,
                "ergodyn: FC-LSE takes only the policies Scaling<> and Random<>");

  using Scale = detail::TagOf<Scaling, Saturating, Policies...>;
  using Generator = typename detail::KeyedGeneratorOf<Policies...>::type;
  using Problem = detail::fclse::Problem;
  using Solver = detail::fclse::Solver<Space, Generator>;

 public:
  using Parameters = FclseParameters;  ///< what the constructor takes

  /// Generates the functions and allocates the device memory.
  /// @throws InputError if a parameter is invalid, or if the memory would not suffice
  Fclse(const Space& space, const FclseParameters& parameters)
      : Fclse(space, Problem(parameters)) {}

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
    require_within<Index>("steps", steps, 0, max_steps - step());
    solver_.advance(steps);
  }

  /// Takes the remaining steps, and returns `measure()`.
  FclseMeasurement solve() {
    advance(std::max<Index>(0, steps() - step()));
    return measure();
  }

  /// The number of steps taken so far.
  Index step() const { return solver_.step(); }
  /// The number of steps in the whole run: equilibration, fits and fresh points.
  Index steps() const { return solver_.schedule().steps(); }
  /// The parameters, with every default filled in.
  const FclseParameters& parameters() const { return solver_.problem().parameters; }
  /// The number of complement functions.
  int functions() const { return solver_.problem().basis.size(); }

  /// The energy of the fitted wave function on the fresh points so far, or NaN before there are
  /// any. Waits for the device.
  FclseMeasurement measure() {
    return solver_.is_solved() && step() > solver_.schedule().start_of(Solver::Stage::measuring)
               ? solver_.measure()
               : FclseMeasurement{};
  }

  /// The fitted ψ, whose norm is near 1, and Hψ at each of some points. Waits for the device.
  /// @param positions in bohr: the electrons of the first point, with spin up first, then those of
  /// the second point, and so on
  /// @throws InputError before the fit has ended, or if the positions do not make whole points
  std::vector<WaveValue> wave_function(const std::vector<Vector3>& positions) {
    require(solver_.is_solved(), "the wave function has not been fitted yet");
    return solver_.values_at(positions);
  }

  /// The columns of the series: the current stage, and its points, energy and error so far. Waits
  /// for the device.
  /// @throws UnstableRun if the local energy is not finite
  std::vector<Observable> observe() {
    const FclseMeasurement now = solver_.measure();
    if (now.points > 0 && !std::isfinite(now.energy.value + now.h_square_error.value))
      throw UnstableRun(concat("at step ", step(), " the local energy is not finite"));
    const auto stage =
        static_cast<double>(solver_.schedule().block_at(std::max<Index>(0, step() - 1)).stage);
    const auto recorded = [&](const char* name, double value) {
      return Observable{name, std::vector{now.points > 0 ? value : 0}, Role::recorded};
    };
    return {recorded("stage", stage), recorded("stage_points", static_cast<double>(now.points)),
            recorded("stage_energy", now.energy.value), recorded("stage_error", now.energy.error)};
  }

  /// The final results, for the run's summary. Those that are not known yet are NaN. Waits for the
  /// device.
  std::vector<Result> findings() {
    const FclseMeasurement now = measure();
    const detail::fclse::Eigenstate& eigenstate = solver_.eigenstate();
    const double nan_until_solved = solver_.is_solved() ? 0 : unknown;
    std::vector<Result> results{
        {"energy", now.energy, true},
        {"h_square_error", now.h_square_error, true},
        {"effective_sample_fraction", {now.effective_sample_fraction}},
        {"sampled_eigenvalue",
         {nan_until_solved + solver_.problem().basis.reference_energy + eigenstate.energy}},
        {"sampled_h_square_error", {nan_until_solved + eigenstate.variance}},
        {"independent_functions", {nan_until_solved + eigenstate.independent}}};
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
    if (now.h_square_error.value >
        max_variance_ratio * solver_.eigenstate().variance + negligible_variance)
      return concat("the H-square error is ", rounded(now.h_square_error.value, 2),
                    " on fresh points, and only ", rounded(solver_.eigenstate().variance, 2),
                    " on the points of the fit", advice);
    return {};
  }

  /// The model's name, parameters and memory, for the run loop.
  const Description& describe() const { return description_; }
  /// Saves the state to a checkpoint, or loads it. A loaded run may ask for more points of either
  /// kind.
  void serialize(Archive& archive) { solver_.serialize(archive); }

 private:
  Fclse(const Space& space, const Problem& problem)
      : description_(checked_description(space, problem)),
        solver_(space, problem, detail::fclse::scale_distances<Space, Scale>) {}

  /// Describes the problem, after checking that the device and the host have enough memory for it.
  static Description checked_description(const Space& space, const Problem& problem) {
    const Communicator& ranks = problem.parameters.ranks;
    const double size = problem.basis.size();
    const double bytes = Solver::bytes_needed(space, problem);
    ranks.agree([&] {
      const std::string what = concat(size, " functions");
      require_memory(space, what, bytes, ranks.size_on_node());
      // The host holds every rank's Gram matrix, of 4 size² doubles, and about 5 size² for the
      // eigenproblem.
      const double held = (is_cpu<Space> ? bytes : 0) + 32 * size * size;
      detail::require_bytes(what, held * ranks.size_on_node() + 40 * size * size,
                            detail::free_host_bytes(), "host");
    });
    Description description = detail::fclse::describe(
        problem, machine_of(space), detail::name_of<Scale>(), detail::name_of<Generator>());
    description.bytes = bytes;
    return description;
  }

  Description description_;
  Solver solver_;
};

}  // namespace ergodyn
