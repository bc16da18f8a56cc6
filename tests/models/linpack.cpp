// LU against known solutions, and HPL's test against wrong ones.
#include <ergodyn/energy/measure.hpp>
#include <ergodyn/linpack.hpp>

#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

/// A matrix on the device, from its values in column-major order.
Matrix<Fastest> matrix_of(Index rows, const std::vector<double>& values) {
  auto matrix = detail::linpack::allocate_matrix(Fastest{}, rows, std::ssize(values) / rows);
  detail::copy_from_host(Fastest{}, matrix.data(), values.data(), std::ssize(values));
  return matrix;
}

std::vector<double> values_of(const Matrix<Fastest>& matrix) {
  return to_vector(Fastest{}, Buffer<double, Fastest>(matrix.data(), matrix.size()));
}

struct SystemEntry {
  detail::MatrixBlock system;
  KOKKOS_FUNCTION double operator()(Index row, Index column) const { return system(row, column); }
};

}  // namespace

TEST_CASE("LU finds known solutions with any block, where only pivoting can", "[linpack]") {
  for (const Index n : {1, 2, 33, 257}) {
    std::vector<double> a = uniform_numbers(n * n, 1, 1);
    for (Index k = 0; n > 1 && k < n; ++k) a[to_size(k * n + k)] = 0;
    const std::vector<double> x = uniform_numbers(2 * n, 1, 2);
    std::vector<double> b(x.size());
    for (Index k = 0; k < 2 * n * n; ++k)
      b[to_size(k % n + k / (n * n) * n)] += a[to_size(k % (n * n))] * x[to_size(k / n)];
    for (const Index block : {1, 7, 32, 256, 5000}) {
      Lu<Fastest> lu({}, n, block);
      lu.factor(matrix_of(n, a));
      const auto sides = matrix_of(n, b);
      lu.solve(sides);
      const std::vector<double> found = values_of(sides);
      CHECK(std::equal(x.begin(), x.end(), found.begin(),
                       [](double p, double q) { return std::abs(p - q) < 1e-10; }));
    }
  }
}

TEST_CASE("a singular matrix is reported with its column", "[linpack]") {
  std::vector<double> a = uniform_numbers(2500, 1, 3);
  std::fill_n(a.begin() + 50 * 37, 50, 0);
  Lu<Fastest> lu({}, 50, 16);
  CHECK_ERROR(RunError, "singular: column 38", lu.factor(matrix_of(50, a)));
  CHECK_ERROR(InputError, "no matrix has been factored", lu.solve(matrix_of(50, a)));
  CHECK_ERROR(RunError, "singular: column 2",
              Lu<Fastest>({}, 2, 1).factor(matrix_of(2, {1, 2, 2, 4})));
  CHECK_ERROR(InputError, "is 2 by 1", lu.factor(matrix_of(2, {1, 2})));
}

TEST_CASE("HPL's residual has its value, and passes only right solutions", "[linpack]") {
  const auto system = matrix_of(2, {2, 0, -1, 4, 1, 4});
  const auto residual = [&](const std::vector<double>& x) {
    return hpl_residual(Fastest{}, SystemEntry{detail::MatrixBlock::of(system)}, matrix_of(2, x));
  };
  CHECK(residual({1, 1}) == 0);
  CHECK(residual({1 - 0x1p-40, 1}) == 0x1p-39 / (0x1p-53 * (4 + 4) * 2));
  CHECK(residual({NAN, 1}) > hpl_threshold);

  for (const Index block : {100, 1500}) {
    Linpack<Fastest> linpack({}, {1700, block});
    linpack.run();
    CHECK(linpack.checked_residual() < 0.1);
    detail::fill(Fastest{}, linpack.solution().data(), 1, 0);
    CHECK_ERROR(RunError, "the solution is wrong", linpack.checked_residual());
  }
  CHECK_ERROR(InputError, "GB", Linpack<Fastest>({}, {10000000}));
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("a GPU's counter agrees with the integral of its power", "[linpack][large]") {
  const DgemmLoad<Fastest> load({}, 8192);
  const std::string bus = machine_of(Fastest{}).gpu_bus;
  const Instruments instruments{nvml_counters(bus), {gpu_sensor(bus)}};
  measure_work(instruments, [&] { load.run(); }, {1.5});  // the power is a mean over a second
  const WorkMeasurement steady = measure_work(instruments, [&] { load.run(); });
  CHECK(std::abs(steady.trace.joules() / steady.energy.joules.value_or(0) - 1) < 0.05);
}
#endif
