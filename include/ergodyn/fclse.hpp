// The Schrödinger equation of atoms and molecules, by free complement functions and the local
// Schrödinger equation. Lengths are in bohr, and energies in hartree. Needs the target
// ergodyn::linalg.
#pragma once

#include <ergodyn/models/fclse/detail/describe.hpp>
#include <ergodyn/models/fclse/detail/solver.hpp>
#include <ergodyn/models/fclse/files/molden.hpp>
#include <ergodyn/models/fclse/scaling.hpp>

namespace ergodyn {

/// Its policies are Scaling<> and Random<>. A step is a block of points. Every rank makes the same
/// calls.
template <ExecutionSpace Space, class... Policies>
class Fclse {
  static_assert(detail::PolicyKinds<Scaling, Random>::cover<Policies...>,
                "ergodyn: FC-LSE takes only the policies Scaling<> and Random<>");

  using Scale = detail::TagOf<Scaling, Saturating, Policies...>;
  using Generator = typename detail::KeyedOnly<Policies...>::type;
  using Problem = detail::fclse::Problem;
  using Solver = detail::fclse::Solver<Space, Generator>;

 public:
  using Parameters = FclseParameters;

  Fclse(const Space& space, const FclseParameters& parameters)
      : Fclse(space, Problem(parameters)) {}

  /// Throws the InputError that the constructor would, or describes the model. Allocates nothing on
  /// the instance.
  static Description validate(const Space& space, const FclseParameters& parameters) {
    return checked_description(space, Problem(parameters));
  }

  /// Steps past the last of `steps()` add more fresh points.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, (Index{1} << 38) - step());
    solver_.advance(steps);
  }

  /// Takes the steps that are left.
  FclseMeasurement solve() {
    advance(std::max<Index>(0, steps() - step()));
    return measure();
  }

  Index step() const { return solver_.step(); }
  Index steps() const { return solver_.schedule().steps(); }
  /// With all that was chosen.
  const FclseParameters& parameters() const { return solver_.problem().given; }
  int functions() const { return solver_.problem().basis.size(); }

  /// Of the fitted wave function, on the fresh points so far; NaN before there are any. Waits for
  /// the instance.
  FclseMeasurement measure() {
    return solver_.is_solved() && step() > solver_.schedule().start_of(Solver::Stage::measuring)
               ? solver_.measure()
               : FclseMeasurement{};
  }

  /// The fitted ψ, of norm near 1, and Hψ. A point is a place for each electron, those of spin up
  /// first.
  std::vector<WaveValue> wave_function(const std::vector<Vector3>& places) {
    require(solver_.is_solved(), "the wave function has not been fitted yet");
    return solver_.values_at(places);
  }

  std::vector<Observable> observe() {
    const FclseMeasurement now = solver_.measure();
    if (now.points > 0 && !std::isfinite(now.energy.value + now.h_square_error.value))
      throw UnstableRun(concat("at step ", step(), " the local energy is not finite"));
    const auto stage =
        static_cast<double>(solver_.schedule().place_of(std::max<Index>(0, step() - 1)).stage);
    const auto recorded = [&](const char* name, double value) {
      return Observable{name, std::vector{now.points > 0 ? value : 0}, Role::recorded};
    };
    return {recorded("stage", stage), recorded("stage_points", static_cast<double>(now.points)),
            recorded("stage_energy", now.energy.value), recorded("stage_error", now.energy.error)};
  }

  std::vector<Result> findings() {
    const FclseMeasurement now = measure();
    const detail::fclse::Root& root = solver_.root();
    const double once_solved = solver_.is_solved() ? 0 : unknown;
    std::vector<Result> all{
        {"energy", now.energy, true},
        {"h_square_error", now.h_square_error, true},
        {"effective_sample_fraction", {now.effective_sample_fraction}},
        {"sampled_eigenvalue", {once_solved + solver_.problem().basis.shift + root.energy}},
        {"sampled_h_square_error", {once_solved + root.variance}},
        {"independent_functions", {once_solved + root.independent}}};
    const std::string doubt = warning();
    for (Result& result : all) {
      if (result.averaged && !doubt.empty()) result.distrust(doubt);
    }
    return all;
  }

  /// Why the energy's error may be too small; empty if there is no sign of that.
  std::string warning() {
    const FclseMeasurement now = measure();
    const std::string advice =
        concat("; the energy's error is in doubt. Lower the order, or raise points",
               parameters().jastrow == Jastrow::fitted ? " and jastrow-points" : "");
    if (now.effective_sample_fraction < detail::fclse::least_fraction)
      return concat("the effective sample fraction is only ",
                    rounded(now.effective_sample_fraction, 2), advice);
    if (now.h_square_error.value > 30 * solver_.root().variance + 1e-12)
      return concat("the H-square error is ", rounded(now.h_square_error.value, 2),
                    " on fresh points, and only ", rounded(solver_.root().variance, 2),
                    " on those of the fit", advice);
    return {};
  }

  const Description& describe() const { return description_; }
  void serialize(Archive& archive) { solver_.serialize(archive); }

 private:
  Fclse(const Space& space, const Problem& problem)
      : description_(checked_description(space, problem)),
        solver_(space, problem, detail::fclse::scale_distances<Space, Scale>) {}

  static Description checked_description(const Space& space, const Problem& problem) {
    const Communicator& ranks = problem.given.ranks;
    const double size = problem.basis.size();
    const double bytes = Solver::bytes_needed(space, problem);
    ranks.agree([&] {
      const std::string what = concat(size, " functions");
      require_memory(space, what, bytes, ranks.size_on_node());
      // The eigenproblem has about five matrices beside every rank's copy of the four sums.
      const double held = (detail::is_cpu<Space> ? bytes : 0) + 32 * size * size;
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
