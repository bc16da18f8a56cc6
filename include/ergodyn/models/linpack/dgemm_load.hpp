// A steady load of double-precision matrix products (DGEMM), for measuring a machine's peak
// arithmetic rate, its power, or a room's cooling. It needs the CMake target ergodyn::linalg.
#pragma once

#include <ergodyn/core/stopwatch.hpp>
#include <ergodyn/linalg/detail/blas.hpp>
#include <ergodyn/models/linpack/system.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {

/// Computes C −= AB for n × n matrices. They are random, because zeros would draw less power than
/// real data.
template <ExecutionSpace Space>
class DgemmLoad {
 public:
  /// Allocates and fills the three matrices, which take 24 n² bytes. Waits for the device.
  /// @throws InputError if `n` is not from 1 to 2²⁹, or if the memory would not suffice
  DgemmLoad(const Space& space, Index n, std::uint64_t seed = 1)
      : space_(space), blas_(space), n_(n) {
    validate(space, n);
    matrices_ = detail::linpack::allocate_matrix(space, n, 3 * n);
    detail::linpack::fill_random(space, seed, matrices_);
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

  /// Computes one product, waits for the device, and returns the seconds that it took.
  double run() const {
    const Stopwatch watch;
    const auto all = detail::MatrixBlock::of(matrices_);
    const auto matrix = [&](Index k) { return all.column_range({k * n_, n_}); };
    blas_.subtract_product(matrix(2), matrix(0), matrix(1));
    detail::wait_for(space_);
    return watch.seconds();
  }

  /// The floating-point operations in one product, 2n³.
  double operations() const { return 2 * std::pow(n_, 3); }

 private:
  Space space_;
  detail::Blas<Space> blas_;
  Index n_;
  Matrix<Space> matrices_;  ///< A, B and C side by side
};

}  // namespace ergodyn
