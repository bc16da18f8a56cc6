#pragma once

#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/linalg/detail/blas.hpp>
#include <ergodyn/models/linpack/system.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {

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

  /// Throws the InputError that the constructor would, or describes the load. Allocates nothing.
  static Description validate(const Space& space, Index n, std::uint64_t seed = 1) {
    require_within<Index>("n", n, 1, 1 << 29);
    const double bytes = 24 * std::pow(n, 2);
    require_memory(space, "three matrices", bytes);
    return {.name = "dgemm",
            .parameters = Json::Members{{"n", n}, {"seed", seed}},
            .machine = machine_of(space),
            .work_unit = "GFLOP",
            .bytes = bytes};
  }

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
