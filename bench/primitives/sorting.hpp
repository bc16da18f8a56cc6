// Benchmarks of sort_by_key, histogram and compact.
#pragma once

#include <algorithm>

#include "forms.hpp"

namespace ergodyn::bench {

/// Every form includes the copy that restores the unsorted keys.
inline void time_sort(benchmark::State& state, Form form) {
  constexpr int pairs = std::min(10'000'000, item_count);
  const auto x = uniform(pairs);
  const Bound bound = Bound::bytes(16 + 8 * 24);  // the copy, and eight passes
  if (form == Form::plain) {
    std::vector<std::pair<double, int>> unsorted;
    for (const double key : to_vector(Space{}, x)) unsorted.emplace_back(key, 0);
    return time(state, pairs, bound, [&] {
      auto sorted = unsorted;
      std::sort(sorted.begin(), sorted.end());
      benchmark::DoNotOptimize(sorted.data());
    });
  }
  const auto keys = zeros<double>(Space{}, "keys", pairs);
  const auto values = zeros<int>(Space{}, "values", pairs);
#ifdef KOKKOS_ENABLE_CUDA
  if (form == Form::cub) {
    const auto other_keys = zeros<double>(Space{}, "other keys", pairs);
    const auto other_values = zeros<int>(Space{}, "other values", pairs);
    return time_cub(state, pairs, bound, [&](void* storage, std::size_t& bytes, auto stream) {
      Kokkos::deep_copy(Space{}, keys, x);
      cub::DoubleBuffer<double> both_keys(keys.data(), other_keys.data());
      cub::DoubleBuffer<int> both_values(values.data(), other_values.data());
      return cub::DeviceRadixSort::SortPairs(storage, bytes, both_keys, both_values, pairs, 0, 64,
                                             stream);
    });
  }
#endif
  Workspace<Space> workspace;
  time(state, pairs, bound, [&] {
    Kokkos::deep_copy(Space{}, keys, x);
    sort_by_key(Space{}, "sort", keys, values, workspace);
  });
}

template <int Bins>
void time_histogram(benchmark::State& state, Form form) {
  const auto x = uniform();
  const Bound bound = Bound::bytes(8);
#ifdef KOKKOS_ENABLE_CUDA
  if (form == Form::cub) {
    const auto narrow = zeros<unsigned>(Space{}, "counts", Bins);  // CUB's quickest counter
    return time_cub(state, item_count, bound, [&](void* storage, std::size_t& bytes, auto stream) {
      return cub::DeviceHistogram::HistogramEven(storage, bytes, x.data(), narrow.data(), Bins + 1,
                                                 0.0, 1.0, item_count, stream);
    });
  }
#endif
  const auto counts = zeros<Index>(Space{}, "counts", Bins);
  Workspace<Space> workspace;
  const auto bin_of = KOKKOS_LAMBDA(Index i) { return static_cast<int>(Bins * x(i)); };
  const auto add_one = KOKKOS_LAMBDA(Index i) {
    Kokkos::atomic_add(&counts(static_cast<int>(Bins * x(i))), Index{1});
  };
  // Plain atomics are limited by contention, and all the items would take a GPU seconds.
  const Index items = form == Form::plain ? Index{1} << 22 : item_count;
  time(state, items, bound, [&] {
    form == Form::plain ? Kokkos::parallel_for("histogram", PlainRange(0, items), add_one)
                        : histogram(Space{}, "histogram", items, bin_of, counts, workspace);
  });
}

struct BelowHalf {
  KOKKOS_FUNCTION bool operator()(double x) const { return x < 0.5; }
};

inline void time_compact(benchmark::State& state, Form form) {
  const auto x = uniform();
  const auto indices = zeros<Index>(Space{}, "indices", item_count);
  const Kokkos::View<Index, Space::memory_space> kept("kept");
  const Bound bound = Bound::bytes(12);
#ifdef KOKKOS_ENABLE_CUDA
  if (form == Form::cub) {
    return time_cub(state, item_count, bound, [&](void* storage, std::size_t& bytes, auto stream) {
      return cub::DeviceSelect::Flagged(storage, bytes, thrust::make_counting_iterator(Index{0}),
                                        thrust::make_transform_iterator(x.data(), BelowHalf{}),
                                        indices.data(), kept.data(), item_count, stream);
    });
  }
#endif
  Workspace<Space> workspace;
  const auto keep = KOKKOS_LAMBDA(Index i) { return BelowHalf{}(x(i)); };
  const auto step = KOKKOS_LAMBDA(Index i, Index & place, bool last) {
    if (!BelowHalf{}(x(i))) return;
    if (last) indices(place) = i;
    ++place;
  };
  time(state, item_count, bound, [&] {
    form == Form::plain ? Kokkos::parallel_scan("compact", PlainRange(0, item_count), step)
                        : compact(Space{}, "compact", item_count, keep, indices, kept, workspace);
  });
}

inline void add_sorting() {
  add_forms("sort_by_key", time_sort);
  add_forms("histogram_256", time_histogram<256>);
  add_forms("histogram_8192", time_histogram<8192>);
  add_forms("compact", time_compact);
}

}  // namespace ergodyn::bench
