// The Linpack benchmark on one device: it times the solution of a random dense system by LU
// factorisation, and checks the residual as HPL does. This header also brings `DgemmLoad`, a steady
// load of matrix products. It needs the CMake target ergodyn::linalg.
#pragma once

#include <ergodyn/linalg/lu.hpp>
#include <ergodyn/models/linpack/dgemm_load.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// The parameters of the Linpack benchmark.
struct LinpackParameters {
  Index n = 2048;                ///< the number of equations
  std::optional<Index> block{};  ///< the columns in a panel; by default as `Lu` chooses
  std::uint64_t seed = 1;        ///< selects the random system

  /// Lists the parameters, with their help and their ranges.
  std::vector<Parameter> declare() {
    return {Parameter("n", n, "the number of equations, whose matrix takes 8 n^2 bytes")
                .between(1, 1 << 30)
                .scanned(),
            Parameter("block", block,
                      "the columns in a panel of the factorisation; by default 256 on a CPU, and "
                      "512 or 1024 on a GPU")
                .between(1, 1 << 30)
                .scanned(),
            Parameter("seed", seed, "the seed of the random system")};
  }
};

/// Solves a random system of n equations, as often as `run` is called. It runs on one rank.
template <ExecutionSpace Space>
class Linpack {
 public:
  using Parameters = LinpackParameters;  ///< what the constructor takes

  /// Allocates the matrix.
  /// @throws InputError if a parameter is out of range, or if the memory would not suffice
  Linpack(const Space& space, const LinpackParameters& parameters)
      : description_(validate(space, parameters)),
        space_(space),
        parameters_(parameters),
        lu_(space, parameters.n, parameters.block),
        a_(detail::linpack::allocate_matrix(space, parameters.n, parameters.n)),
        x_(detail::linpack::allocate_matrix(space, parameters.n, 1)) {}

  /// Throws the InputError that the constructor would, or describes the run. Allocates nothing.
  static Description validate(const Space& space, LinpackParameters parameters) {
    check_parameters(parameters);
    const Index n = parameters.n;
    parameters.block = Lu<Space>::checked_block(n, parameters.block);
    const double bytes = 8 * static_cast<double>(n) * static_cast<double>(n + 6);
    require_memory(space, concat(n, " equations"), bytes);
    return with_parameters(
        {.name = "linpack", .machine = machine_of(space), .work_unit = "GFLOP", .bytes = bytes},
        parameters);
  }

  /// Generates the system, solves it, and waits for the device. Returns the seconds of the
  /// factorisation and the solution, without the generation.
  double run() {
    detail::linpack::fill_random(space_, parameters_.seed, a_);
    detail::linpack::fill_random(space_, parameters_.seed, x_, parameters_.n);
    detail::wait_for(space_);
    const Stopwatch watch;
    lu_.factor(a_);
    lu_.solve(x_);
    detail::wait_for(space_);
    solved_ = true;
    return watch.seconds();
  }

  /// The `hpl_residual` of the last run. Waits for the device.
  /// @throws RunError if HPL would reject the solution
  /// @throws InputError before the first run
  double checked_residual() const {
    require(solved_, "there is no residual before a run");
    const double residual =
        hpl_residual(space_, detail::linpack::RandomEntry{random_key(parameters_.seed)}, x_);
    if (!(residual < hpl_threshold))
      throw RunError(concat("the solution is wrong: its residual is ", residual,
                            ", and must be under ", hpl_threshold));
    return residual;
  }

  /// The floating-point operations in one run, as HPL counts them: ⅔n³ + 1.5n².
  double operations() const {
    const auto n = static_cast<double>(parameters_.n);
    return n * n * (2 * n / 3 + 1.5);
  }

  /// The solution of the last run, as one column in device memory.
  const Matrix<Space>& solution() const { return x_; }
  /// The benchmark's name, parameters and memory.
  const Description& describe() const { return description_; }

 private:
  Description description_;
  Space space_;
  LinpackParameters parameters_;
  Lu<Space> lu_;
  Matrix<Space> a_;
  Matrix<Space> x_;
  bool solved_ = false;
};

}  // namespace ergodyn
