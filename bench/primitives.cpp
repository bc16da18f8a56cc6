// Each primitive beside its plain Kokkos or std form, on doubles that are uniform in (0, 1).
#include <ergodyn/primitives.hpp>

#include <algorithm>

#include "harness.hpp"

namespace ergodyn::bench {

constexpr Index count = Index{1} << (detail::is_cpu<Space> ? 23 : 26);
using Policy = detail::IndexPolicy<Space>;

Buffer<double, Space> uniform() {
  auto x = zeros<double>(Space{}, "x", count);
  const RandomKey key = random_key(1);
  const auto draw = KOKKOS_LAMBDA(Index i) { x(i) = Draws<>(key, i).uniform(); };
  for_each(Space{}, "draw", count, draw);
  return x;
}

void copy(benchmark::State& state, bool plain) {
  const auto x = uniform();
  const auto y = uniform();
  const auto body = KOKKOS_LAMBDA(Index i) { y(i) = x(i); };
  time(state, count, Bound::bytes(16), [&] {
    plain ? Kokkos::parallel_for("copy", Policy(0, count), body)
          : for_each(Space{}, "copy", count, body);
  });
}

template <class Rule>
void total(benchmark::State& state, bool plain) {
  const auto x = uniform();
  const Kokkos::View<double, Space::memory_space> result("result");
  Workspace<Space> workspace;
  const auto term = KOKKOS_LAMBDA(Index i) { return x(i); };
  const auto add_term = KOKKOS_LAMBDA(Index i, double& sum) { sum += x(i); };
  time(state, count, Bound::bytes(8), [&] {
    plain ? Kokkos::parallel_reduce("sum", Policy(0, count), add_term, result)
          : reduce(Space{}, "sum", count, term, result, workspace, Reducer<Rule>{});
  });
}

template <class T>
void prefix(benchmark::State& state, bool plain) {
  const auto x = uniform();
  const auto y = zeros<T>(Space{}, "y", count);
  Workspace<Space> workspace;
  const auto term = KOKKOS_LAMBDA(Index i) { return static_cast<T>(100 * x(i)); };
  const auto step = KOKKOS_LAMBDA(Index i, T & sum, bool last) {
    sum += static_cast<T>(100 * x(i));
    if (last) y(i) = sum;
  };
  time(state, count, Bound::bytes(16), [&] {
    plain ? Kokkos::parallel_scan("scan", Policy(0, count), step)
          : inclusive_scan(Space{}, "scan", term, y, workspace);
  });
}

/// Both forms include the copy that restores the unsorted keys.
void sort(benchmark::State& state, bool plain) {
  constexpr Index pairs = 10'000'000 < count ? 10'000'000 : count;
  const auto x = Kokkos::subview(uniform(), std::pair<Index, Index>(0, pairs));
  const Bound moved = Bound::bytes(16 + 8 * 24);  // the copy, and eight passes
  if (plain) {
    std::vector<std::pair<double, int>> unsorted;
    for (const double key : to_vector(Space{}, x)) unsorted.emplace_back(key, 0);
    return time(state, pairs, moved, [&] {
      auto sorted = unsorted;
      std::sort(sorted.begin(), sorted.end());
      benchmark::DoNotOptimize(sorted.data());
    });
  }
  const auto keys = zeros<double>(Space{}, "keys", pairs);
  const auto values = zeros<int>(Space{}, "values", pairs);
  Workspace<Space> workspace;
  time(state, pairs, moved, [&] {
    Kokkos::deep_copy(Space{}, keys, x);
    sort_by_key(Space{}, "sort", keys, values, workspace);
  });
}

template <int Bins>
void bins(benchmark::State& state, bool plain) {
  const auto x = uniform();
  const auto counts = zeros<Index>(Space{}, "counts", Bins);
  Workspace<Space> workspace;
  const auto bin_of = KOKKOS_LAMBDA(Index i) { return static_cast<int>(Bins * x(i)); };
  const auto add_one = KOKKOS_LAMBDA(Index i) {
    Kokkos::atomic_add(&counts(static_cast<int>(Bins * x(i))), Index{1});
  };
  time(state, count, Bound::bytes(8), [&] {
    plain ? Kokkos::parallel_for("histogram", Policy(0, count), add_one)
          : histogram(Space{}, "histogram", count, bin_of, counts, workspace);
  });
}

void select(benchmark::State& state, bool plain) {
  const auto x = uniform();
  const auto indices = zeros<Index>(Space{}, "indices", count);
  const Kokkos::View<Index, Space::memory_space> kept("kept");
  Workspace<Space> workspace;
  const auto keep = KOKKOS_LAMBDA(Index i) { return x(i) < 0.5; };
  const auto step = KOKKOS_LAMBDA(Index i, Index & place, bool last) {
    if (x(i) >= 0.5) return;
    if (last) indices(place) = i;
    ++place;
  };
  time(state, count, Bound::bytes(12), [&] {
    plain ? Kokkos::parallel_scan("compact", Policy(0, count), step)
          : compact(Space{}, "compact", count, keep, indices, kept, workspace);
  });
}

void add_all() {
  using Function = void (*)(benchmark::State&, bool);
  const std::pair<std::string, Function> all[] = {{"for_each", copy},
                                                  {"reduce_tree", total<Tree>},
                                                  {"reduce_atomic", total<Atomic>},
                                                  {"reduce_exact", total<Exact>},
                                                  {"scan_double", prefix<double>},
                                                  {"scan_int64", prefix<Index>},
                                                  {"sort_by_key", sort},
                                                  {"histogram_256", bins<256>},
                                                  {"histogram_8192", bins<8192>},
                                                  {"compact", select}};
  for (const auto& one : all) {
    add(one.first + "/ergodyn",
        [function = one.second](benchmark::State& state) { function(state, false); });
    add(one.first + "/plain",
        [function = one.second](benchmark::State& state) { function(state, true); });
  }
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  ergodyn::bench::add_all();
  return ergodyn::bench::run(argc, argv);
}
