// The Linpack benchmark, and a steady load of matrix products. Needs the target ergodyn::linalg.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/linalg/lu.hpp>
#include <ergodyn/models/linpack/system.hpp>

namespace ergodyn {

struct LinpackParameters {
  Index n = 2048;
  std::optional<Index> block{};  ///< without one, what suits the backend and n
  std::uint64_t seed = 1;
};

template <ExecutionSpace Space>
class Linpack {
 public:
  Linpack(const Space& space, const LinpackParameters& parameters)
      : space_(space),
        given_(parameters),
        lu_(space, parameters.n, validate(space, parameters)),
        a_(detail::linpack::allocate_matrix(space, parameters.n, parameters.n)),
        x_(detail::linpack::allocate_matrix(space, parameters.n, 1)) {}

  /// Throws the InputError that the constructor would, or gives the block. Allocates nothing.
  static Index validate(const Space& space, const LinpackParameters& parameters) {
    const Index block = Lu<Space>::checked_block(parameters.n, parameters.block);
    require_memory(space, detail::concat(parameters.n, " equations"), bytes_needed(parameters));
    return block;
  }

  static double bytes_needed(const LinpackParameters& parameters) {
    const auto n = static_cast<double>(parameters.n);
    return 8 * n * (n + 6);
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
      throw RunError(detail::concat("the solution is wrong: its residual is ", residual,
                                    ", and must be under ", hpl_threshold));
    return residual;
  }

  /// Of a run, as HPL counts them.
  double operations() const {
    const auto n = static_cast<double>(given_.n);
    return n * n * (2 * n / 3 + 1.5);
  }

  const Matrix<Space>& solution() const { return x_; }

 private:
  Space space_;
  LinpackParameters given_;
  Lu<Space> lu_;
  Matrix<Space> a_;
  Matrix<Space> x_;
  bool solved_ = false;
};

/// Products of random matrices, which draw as much power as real ones; zeros would draw less.
template <ExecutionSpace Space>
class DgemmLoad {
 public:
  DgemmLoad(const Space& space, Index n, std::uint64_t seed = 1)
      : space_(space), blas_(space), n_(n) {
    validate(space, n);
    all_ = detail::linpack::allocate_matrix(space, n, 3 * n);
    detail::linpack::draw(space, seed, all_);
    detail::wait_for(space);
  }

  static void validate(const Space& space, Index n) {
    require_within<Index>("n", n, 1, 1 << 29);
    require_memory(space, "three matrices", bytes_needed(n));
  }
  static double bytes_needed(Index n) { return 24 * std::pow(n, 2); }

  /// Returns the seconds of one product.
  double run() const {
    const Stopwatch watch;
    const auto matrix = [&](Index k) { return detail::Block::of(all_).columns_in({k * n_, n_}); };
    blas_.subtract_product(matrix(2), matrix(0), matrix(1));
    detail::wait_for(space_);
    return watch.seconds();
  }

  double operations() const { return 2 * std::pow(n_, 3); }

 private:
  Space space_;
  detail::Blas<Space> blas_;
  Index n_;
  Matrix<Space> all_;
};

}  // namespace ergodyn
