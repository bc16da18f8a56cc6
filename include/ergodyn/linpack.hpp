// The Linpack benchmark, and a steady load of matrix products. Needs the target ergodyn::linalg.
#pragma once

#include <ergodyn/linalg/lu.hpp>
#include <ergodyn/models/linpack/dgemm_load.hpp>

namespace ergodyn {

struct LinpackParameters {
  Index n = 2048;
  std::optional<Index> block{};  ///< without one, what suits the backend and n
  std::uint64_t seed = 1;
};

template <ExecutionSpace Space>
class Linpack {
 public:
  using Parameters = LinpackParameters;

  Linpack(const Space& space, const LinpackParameters& parameters)
      : description_(validate(space, parameters)),
        space_(space),
        given_(parameters),
        lu_(space, parameters.n, parameters.block),
        a_(detail::linpack::allocate_matrix(space, parameters.n, parameters.n)),
        x_(detail::linpack::allocate_matrix(space, parameters.n, 1)) {}

  /// Throws the InputError that the constructor would, or describes the run. Allocates nothing.
  static Description validate(const Space& space, const LinpackParameters& parameters) {
    const Index n = parameters.n;
    const Index block = Lu<Space>::checked_block(n, parameters.block);
    const double bytes = 8 * static_cast<double>(n) * static_cast<double>(n + 6);
    require_memory(space, concat(n, " equations"), bytes);
    return {.name = "linpack",
            .parameters = Json::Members{{"n", n}, {"seed", parameters.seed}, {"block", block}},
            .machine = machine_of(space),
            .work_unit = "GFLOP",
            .bytes = bytes};
  }

  /// Draws the system, and returns the seconds that factoring and solving it take.
  double run() {
    detail::linpack::draw(space_, given_.seed, a_);
    detail::linpack::draw(space_, given_.seed, x_, given_.n);
    detail::wait_for(space_);
    const Stopwatch watch;
    lu_.factor(a_);
    lu_.solve(x_);
    detail::wait_for(space_);
    solved_ = true;
    return watch.seconds();
  }

  /// That of the last run. Throws a RunError if HPL would fail it.
  double checked_residual() const {
    require(solved_, "there is no residual before a run");
    const double residual =
        hpl_residual(space_, detail::linpack::RandomEntry{random_key(given_.seed)}, x_);
    if (!(residual < hpl_threshold))
      throw RunError(concat("the solution is wrong: its residual is ", residual,
                            ", and must be under ", hpl_threshold));
    return residual;
  }

  /// Of a run, as HPL counts them.
  double operations() const {
    const auto n = static_cast<double>(given_.n);
    return n * n * (2 * n / 3 + 1.5);
  }

  const Matrix<Space>& solution() const { return x_; }
  const Description& describe() const { return description_; }

 private:
  Description description_;
  Space space_;
  LinpackParameters given_;
  Lu<Space> lu_;
  Matrix<Space> a_;
  Matrix<Space> x_;
  bool solved_ = false;
};

}  // namespace ergodyn
