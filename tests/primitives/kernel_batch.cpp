// KernelBatch against `sum`, for systems of mixed sizes.
#include <ergodyn/primitives.hpp>

#include "../support/spaces.hpp"

using namespace ergodyn;

namespace kernel_batch_test {
namespace {

struct SegmentOf {
  const double* data;
  Index length;
  KOKKOS_FUNCTION double operator()(Index segment, Index i) const {
    return data[segment * length + i];
  }
};

struct DivideBy {
  double* data;
  const double* divisor;
  KOKKOS_FUNCTION void operator()(Index i) const { data[i] /= *divisor; }
};

}  // namespace

TEMPLATE_LIST_TEST_CASE("a batch keeps each system's kernels in order, and the bits of their sums",
                        "[primitives]", Spaces) {
  const TestType space;
  const std::vector<Index> lengths{33, 5000, 33, 1, 5000, 33};
  KernelBatch<TestType> batch(space);
  for (unsigned round = 0; round < 3; ++round) {
    std::vector<Buffer<double, TestType>> data;
    const auto totals = zeros<double>(space, "totals", std::ssize(lengths));
    std::vector<std::vector<double>> found(lengths.size());
    std::vector<std::vector<double>> expected(lengths.size());
    for (std::size_t k = 0; k < lengths.size(); ++k) {
      const Index length = lengths[k];
      std::vector<double> numbers =
          uniform_numbers(2 * length, 1, 10 * round + static_cast<unsigned>(k));
      double* const own = data.emplace_back(to_buffer(space, "data", numbers)).data();
      batch.next_system();
      batch.sum_into("total", 1, 2 * length, SegmentOf{own, 0}, totals.data() + k);
      batch.for_each("divide", 2 * length, DivideBy{own, totals.data() + k});
      batch.sum("halves", 2, length, SegmentOf{own, length},
                [&found, k](const double* sums) { found[k].assign(sums, sums + 2); });

      const auto sum_of = [&](Index first, Index count) {
        return sum(Oracle{}, "sum", count, ElementOf<double>{numbers.data() + first});
      };
      const double total = sum_of(0, 2 * length);
      for (double& number : numbers) number /= total;
      expected[k] = {sum_of(0, length), sum_of(length, length)};
    }
    batch.launch();
    CHECK(found[0].empty());
    round == 0 ? batch.finish() : batch.launch();
    CHECK(found == expected);
  }
}

TEMPLATE_LIST_TEST_CASE("the host's threads share a large batch's functions, and pass on an error",
                        "[primitives]", Spaces) {
  const TestType space;
  constexpr std::size_t systems = 200;
  const std::vector<double> numbers = uniform_numbers(systems, 1, 3);
  const auto data = to_buffer(space, "data", numbers);
  KernelBatch<TestType> batch(space);
  std::vector<std::vector<double>> calls(systems);
  for (std::size_t k = 0; k < systems; ++k) {
    batch.next_system();
    for (const double factor : {1, 2})
      batch.sum("one", 1, 1, SegmentOf{data.data() + k, 0},
                [&own = calls[k], factor](const double* sum) { own.push_back(factor * *sum); });
    batch.on_host([&own = calls[k]] { own.push_back(0); });
  }
  batch.finish();
  for (std::size_t k = 0; k < systems; ++k)
    CHECK(calls[k] == std::vector{0.0, numbers[k], 2 * numbers[k]});

  for (std::size_t k = 0; k < systems; ++k)
    batch.on_host([k] { require(k < 150, "system ", k, " fails"); });
  CHECK_THROWS_WITH(batch.launch(), "system 150 fails");
  CHECK_NOTHROW(batch.finish());
}

}  // namespace kernel_batch_test
