// Each primitive against a plain serial reference.
#include <ergodyn/primitives.hpp>

#include <algorithm>
#include <numeric>

#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

template <class T>
T pairwise(std::vector<T> terms) {
  while (terms.size() > 1) {
    if (terms.size() % 2 != 0) terms.push_back(0);
    for (std::size_t i = 0; i < terms.size() / 2; ++i) terms[i] = terms[2 * i] + terms[2 * i + 1];
    terms.resize(terms.size() / 2);
  }
  return terms.empty() ? 0 : terms[0];
}

template <class T>
std::vector<T> numbers(Index count, double limit, unsigned seed) {
  std::vector<T> converted;
  for (const double x : uniform_numbers(count, limit, seed)) {
    converted.push_back(static_cast<T>(std::is_signed_v<T> ? x : std::abs(x)));
  }
  return converted;
}

struct Increment {
  int* visits;
  KOKKOS_FUNCTION void operator()(Index i) const { ++visits[i]; }
};

struct Powers {
  const double* x;
  KOKKOS_FUNCTION Array<double, 3> operator()(Index i) const { return {1, x[i], -2 * x[i]}; }
};

struct Identity {
  KOKKOS_FUNCTION Index operator()(Index i) const { return i; }
};

struct HighWord {
  KOKKOS_FUNCTION int operator()(Index i) const { return static_cast<int>(i >> 32); }
};

struct BeyondInt {
  KOKKOS_FUNCTION bool operator()(Index i) const { return i >> 31 != 0; }
};

struct Above {
  const double* x;
  double threshold;
  KOKKOS_FUNCTION bool operator()(Index i) const { return x[i] > threshold; }
};

template <class Key, class Space>
void check_sort(Index count, double limit) {
  const Space space;
  Workspace<Space> workspace;
  std::vector<Key> keys = numbers<Key>(count, limit, 5);
  for (std::size_t i = 0; i + 2 < keys.size(); i += 7) {
    keys[i] = keys[i / 2];
    keys[i + 1] = static_cast<Key>(i % 2 == 0 ? 0.0 : -0.0);
  }
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key_view = to_buffer(space, "keys", keys);
  const auto value_view = to_buffer(space, "values", order);
  sort_by_key(space, "sort", key_view, value_view, workspace);

  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return keys[to_size(a)] < keys[to_size(b)]; });
  std::sort(keys.begin(), keys.end());
  CAPTURE(count, sizeof(Key));
  CHECK((to_vector(space, value_view) == order));
  CHECK((to_vector(space, key_view) == keys));
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("for_each visits each index once", "[primitives]", Spaces) {
  const TestType space;
  for (const Index count : awkward_sizes) {
    const auto visits = zeros<int>(space, "visits", count + 1);
    for_each(space, "visit", count, Increment{visits.data()});
    std::vector<int> expected(to_size(count), 1);
    expected.push_back(0);
    CHECK((to_vector(space, visits) == expected));
  }
}

TEMPLATE_LIST_TEST_CASE("Tree has the bits of the pairwise sum; Atomic and Exact agree with it",
                        "[primitives]", Spaces) {
  const TestType space;
  Workspace<TestType> workspace;
  const auto results = zeros<double>(space, "results", 3);
  std::vector<Index> sizes(std::begin(awkward_sizes), std::end(awkward_sizes));
  sizes.push_back(is_cpu<TestType> ? 1100001 : 17000001);  // three levels of tiles
  for (const Index count : sizes) {
    CAPTURE(count);
    const auto x = numbers<double>(count, 1, 4);
    const auto view = to_buffer(space, "x", x);
    reduce(space, "tree", count, element_of(view), Kokkos::subview(results, 0), workspace);
    reduce(space, "atomic", count, element_of(view), Kokkos::subview(results, 1), workspace,
           Reducer<Atomic>{});
    reduce(space, "exact", count, element_of(view), Kokkos::subview(results, 2), workspace,
           Reducer<Exact>{});
    const auto found = to_vector(space, results);
    FixedPointSum exact{};
    for (const double term : x) exact = exact + FixedPointSum::of(term);
    CHECK(found[0] == pairwise(x));
    CHECK(found[2] == exact.value());
    CHECK(std::abs(found[0] - found[2]) <= 1e-15 * static_cast<double>(count));
    CHECK(std::abs(found[1] - found[2]) <= 1e-15 * static_cast<double>(count));

    const Array<double, 3> three = sum(space, "three", count, Powers{view.data()});
    CHECK((three[0] == static_cast<double>(count) && three[1] == found[0] &&
           three[2] == -2 * found[0]));
    const auto narrow = numbers<float>(count, 1, 4);
    CHECK(sum(space, "float", count, element_of(to_buffer(space, "x", narrow))) ==
          pairwise(narrow));
    CHECK(sum(space, "whole", count, Identity{}, Reducer<Exact>{}) == count * (count - 1) / 2);
  }
}

TEST_CASE("a sum may have more than 2^32 terms", "[primitives][large]") {
  const Index count = (Index{1} << 32) + 3;
  CHECK(sum(Fastest{}, "large", count, HighWord{}) == 3);
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("a scan and a compaction may have more than 2^31 items", "[primitives][large]") {
  const Fastest space;
  const Index count = (Index{1} << 31) + 3;
  Workspace<Fastest> workspace;
  const auto values = zeros<Index>(space, "values", count);  // 17 GB
  inclusive_scan(space, "scan", Identity{}, values, workspace);
  CHECK(detail::fetch(space, values.data() + count - 1) == count * (count - 1) / 2);

  const auto kept = zeros<Index>(space, "kept", 1);
  compact(space, "compact", count, BeyondInt{}, values, Kokkos::subview(kept, 0), workspace);
  CHECK(to_vector(space, kept)[0] == 3);
  CHECK(detail::fetch(space, values.data() + 2) == count - 1);
}
#endif

TEMPLATE_LIST_TEST_CASE("scans match std's, also in place, and floating ones repeat",
                        "[primitives]", Spaces) {
  const TestType space;
  Workspace<TestType> workspace;
  std::vector<Index> sizes(std::begin(awkward_sizes), std::end(awkward_sizes));
  sizes.push_back(is_cpu<TestType> ? 1100001 : 17000001);
  for (const Index count : sizes) {
    CAPTURE(count);
    auto whole = numbers<Index>(count, 1e9, 6);
    const auto view = to_buffer(space, "whole", whole);
    exclusive_scan(space, "exclusive", element_of(view), view, workspace);
    std::exclusive_scan(whole.begin(), whole.end(), whole.begin(), Index{0});
    CHECK((to_vector(space, view) == whole));

    const auto x = numbers<double>(count, 1, 7);
    const auto in = to_buffer(space, "x", x);
    const auto out = zeros<double>(space, "out", count);
    inclusive_scan(space, "inclusive", element_of(in), out, workspace);
    const auto found = to_vector(space, out);
    long double running = 0;
    long double worst = 0;
    for (std::size_t i = 0; i < x.size(); ++i)
      worst = std::max(worst, std::abs(found[i] - (running += x[i])));
    CHECK(worst < 1e-11);

    using Again = std::conditional_t<is_cpu<TestType>, Oracle, TestType>;  // one thread
    Workspace<Again> other;
    inclusive_scan(Again{}, "again", element_of(in), in, other);
    CHECK((to_vector(space, in) == found));
  }
}

TEMPLATE_LIST_TEST_CASE("sort_by_key is a stable sort", "[primitives]", Spaces) {
  for (const Index count : awkward_sizes) {
    check_sort<double, TestType>(count, 1e5);
    check_sort<int, TestType>(count, 2e9);
  }
  check_sort<float, TestType>(9001, 1);
  check_sort<std::uint64_t, TestType>(9001, 1.8e19);
  Workspace<TestType> workspace;
  CHECK_ERROR(InputError, "3 keys and 2 values",
              sort_by_key(TestType{}, "sort", zeros<int>(TestType{}, "k", 3),
                          zeros<int>(TestType{}, "v", 2), workspace));
}

TEMPLATE_LIST_TEST_CASE("histogram counts what falls in its bins", "[primitives]", Spaces) {
  const TestType space;
  Workspace<TestType> workspace;
  for (const Index bins : {1, 100, 256, 257, 12288, 12289}) {
    const auto counts = zeros<Index>(space, "counts", bins);
    for (const Index count : awkward_sizes) {
      auto items = numbers<Index>(count, 1.5 * static_cast<double>(bins), 8);
      if (count > 2) items[2] = Index{1} << 32;  // bin 0, were it narrowed
      const auto view = to_buffer(space, "items", items);
      histogram(space, "histogram", count, element_of(view), counts, workspace);
      std::vector<Index> expected(to_size(bins));
      for (const Index item : items) {
        if (item >= 0 && item < bins) ++expected[to_size(item)];
      }
      CAPTURE(bins, count);
      CHECK((to_vector(space, counts) == expected));
    }
  }
}

TEMPLATE_LIST_TEST_CASE("compact lists the kept indices in order, and writes nothing else",
                        "[primitives]", Spaces) {
  const TestType space;
  Workspace<TestType> workspace;
  const auto kept = zeros<Index>(space, "kept", 1);
  for (const double threshold : {-2.0, 0.3, 0.999, 2.0}) {
    for (const Index count : awkward_sizes) {
      const auto x = numbers<double>(count, 1, 9);
      const auto view = to_buffer(space, "x", x);
      const auto indices = zeros<Index>(space, "indices", count);
      compact(space, "compact", count, Above{view.data(), threshold}, indices,
              Kokkos::subview(kept, 0), workspace);
      std::vector<Index> expected;
      for (Index i = 0; i < count; ++i) {
        if (x[to_size(i)] > threshold) expected.push_back(i);
      }
      CAPTURE(threshold, count);
      CHECK(to_vector(space, kept)[0] == std::ssize(expected));
      expected.resize(x.size());
      CHECK((to_vector(space, indices) == expected));
    }
  }
}
