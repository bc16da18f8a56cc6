// The data layout and the launcher that all FC-LSE kernels share.
//
// A sample point is one configuration of all the electrons. A `Table` holds a fixed number of
// values for each point, as an array of structures of arrays: the points form small tiles, and the
// same value of a tile's points is contiguous. A CPU thread processes a whole tile as one SIMD
// vector, and a GPU thread processes one point. Each kernel is therefore written once, for a number
// type `Real` that is a SIMD vector or a double, and reads value k of its points as
// `table[sample][k]`.
#pragma once

#include <ergodyn/models/fclse/detail/jet.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include <utility>

namespace ergodyn::detail::fclse {

// The widest SIMD vector of doubles that the CPU has. Device code never uses it.
#if !defined(__GNUC__) || defined(__CUDA_ARCH__)
using Pack = double;
#elif defined(__AVX512F__)
using Pack = double __attribute__((vector_size(64)));
#elif defined(__AVX__)
using Pack = double __attribute__((vector_size(32)));
#else
using Pack = double __attribute__((vector_size(16)));
#endif

/// The number type of the kernels on an execution space.
template <class Space>
using RealOf = std::conditional_t<is_cpu<Space>, Pack, double>;

/// The points that one thread processes at once.
template <class Real>
inline constexpr int points_per_thread = std::same_as<Real, Pack> ? sizeof(Pack) / sizeof(double)
                                                                  : 1;

/// The threads that share a tile. On a GPU four doubles fill one 32-byte cache sector.
template <class Real>
inline constexpr int threads_per_tile = std::same_as<Real, double> ? 4 : 1;
/// The points in a tile.
template <class Real>
inline constexpr int points_per_tile = threads_per_tile<Real>* points_per_thread<Real>;

template <class Real>
Index round_up_to_tiles(Index points) {
  return ceil_div(points, points_per_tile<Real>) * points_per_tile<Real>;
}

/// Applies a scalar `function` to each SIMD lane of `x`.
template <class Real, class Function>
KOKKOS_FORCEINLINE_FUNCTION Real map_lanes(const Real& x, const Function& function) {
  constexpr int width = points_per_thread<Real>;
  auto lanes = math::bit_cast<Array<double, width>>(x);
  ERGODYN_VECTOR_LOOP
  for (int k = 0; k < width; ++k) lanes[k] = function(lanes[k]);
  return math::bit_cast<Real>(lanes);
}

/// e^x.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exponential(const Real& x) {
  return map_lanes(x, [](double lane) { return math::exp(lane); });
}

/// 1/√x.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inverse_root(const Real& x) {
  return map_lanes(x, [](double lane) { return math::inverse_root(lane); });
}

/// Selects the sample points of one thread: a whole tile on a CPU, and one point on a GPU.
struct Sample {
  Index tile;
  int lane;  ///< the point within the tile; always 0 on a CPU

  /// The points of thread `k`, when consecutive threads take consecutive points.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Sample of(Index k) {
    return {k / threads_per_tile<Real>, static_cast<int>(k % threads_per_tile<Real>)};
  }
};

/// The values that a table holds for one thread's points, as scalars, 3-vectors or jets.
template <class Real, int Stride = threads_per_tile<Real>>
struct Row {
  Real* data;

  KOKKOS_FORCEINLINE_FUNCTION Real& operator[](int k) const { return data[k * Stride]; }
  /// The part of the row that starts at scalar `k`.
  KOKKOS_FORCEINLINE_FUNCTION Row from(int k) const { return {&(*this)[k]}; }

  /// Reads scalars 3k to 3k + 2.
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 3> vector3(int k) const {
    return {(*this)[3 * k], (*this)[3 * k + 1], (*this)[3 * k + 2]};
  }
  /// Reads jet `k` of a row of jets.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> jet(int k) const {
    const Row row = from(jet_size * k);
    return {row[0], row.from(1).vector3(0), row[4]};
  }
  /// Writes jet `k` of a row of jets.
  KOKKOS_FORCEINLINE_FUNCTION void set(int k, const Jet<Real>& jet) const {
    const Row row = from(jet_size * k);
    row[0] = jet.value;
    row[1] = jet.gradient[0];
    row[2] = jet.gradient[1];
    row[3] = jet.gradient[2];
    row[4] = jet.laplacian;
  }
};

/// A row of scratch memory, which is not interleaved with the values of other points.
template <class Real>
using ContiguousRow = Row<Real, 1>;

/// Calls `work(row)` with scratch for `doubles` values. A GPU thread keeps a small scratch on its
/// stack, whose stores stay in the cache. In all other cases the scratch is `fallback`.
template <class Real, class Work>
KOKKOS_FORCEINLINE_FUNCTION void with_scratch([[maybe_unused]] int doubles,
                                              const Row<Real>& fallback, const Work& work) {
  if constexpr (threads_per_tile<Real> != 1) {
    constexpr int max_on_stack = 128;
    Real stack[max_on_stack];
    if (doubles <= max_on_stack) return work(ContiguousRow<Real>{stack});
  }
  work(fallback);
}

/// A compile-time constant that converts to int in device code.
template <int Size>
struct FixedSize {
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for an int
  KOKKOS_FORCEINLINE_FUNCTION constexpr operator int() const { return Size; }
};

/// Calls `work(size)` for a size from 1 to `Max`. A GPU gets the size as a compile-time constant,
/// because branches on it would keep loads from overlapping.
template <class Real, int Max, class Work>
KOKKOS_FORCEINLINE_FUNCTION void dispatch_size([[maybe_unused]] int size, const Work& work) {
  if constexpr (threads_per_tile<Real> == 1) {
    work(size);
  } else if constexpr (Max == 1) {
    work(FixedSize<1>{});
  } else {
    size == Max ? work(FixedSize<Max>{}) : dispatch_size<Real, Max - 1>(size, work);
  }
}

/// Calls `visit(k)` for 0 ≤ k < size ≤ Max. The loop is unrolled, so that arrays indexed by k stay
/// in registers.
template <int Max, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void unrolled_for(int size, const Visit& visit) {
  ERGODYN_UNROLL_INNER
  for (int k = 0; k < Max; ++k) {
    if (k < size) visit(k);
  }
}

/// A non-owning view of `size` doubles for each sample point, stored in tiles.
template <class Real>
struct Table {
  static constexpr int tile = points_per_tile<Real>;

  double* data = nullptr;
  int size = 0;

  KOKKOS_FORCEINLINE_FUNCTION Row<Real> operator[](Sample sample) const {
    return {reinterpret_cast<Real*>(data + sample.tile * tile * size) + sample.lane};
  }
  /// Value `k` of a single point, for kernels that take one point at a time on every backend.
  KOKKOS_FORCEINLINE_FUNCTION double& element(Index point, int k) const {
    return data[(point / tile * size + k) * tile + point % tile];
  }
  /// The part of the table that starts at `point`, which must be the first of a tile.
  Table from(Index point) const { return {data + point * size, size}; }
};

/// Indexes a table as a flat [point][value] array, for copies to and from the host.
template <class Real>
struct UntiledView {
  Table<Real> table;

  KOKKOS_FUNCTION double& operator[](Index i) const {
    return table.element(i / table.size, static_cast<int>(i % table.size));
  }
};

/// Divides one buffer into tables. With a null buffer it only counts the memory that they need.
template <class Real>
struct Arena {
  double* data = nullptr;
  Index points = 0;   ///< in every table; a whole number of tiles
  Index doubles = 0;  ///< allocated so far for each point

  /// Allocates a table of `size` doubles for each point.
  Table<Real> table(Index size) {
    constexpr Index max_table_size = 1 << 26;
    require(size < max_table_size, "one table would need ", size,
            " numbers for each point; lower the order");
    const Index before = std::exchange(doubles, doubles + size);
    return {data != nullptr ? data + before * points : nullptr, static_cast<int>(size)};
  }
  /// Allocates a table of `size` jets for each point.
  Table<Real> jets(Index size) { return table(jet_size * size); }
};

/// Owns arrays in device memory, so that kernels can hold plain pointers to them.
template <class Space>
class DeviceArrays {
 public:
  explicit DeviceArrays(const Space& space) : space_(space) {}

  /// Allocates an uninitialised array.
  template <class T>
  T* reserve(Index count) {
    buffers_.push_back(allocate<char>(space_, "ergodyn::fclse::array", count * Index{sizeof(T)}));
    return reinterpret_cast<T*>(buffers_.back().data());
  }

  /// Copies `values` to the device, and returns the copy.
  template <class T>
  T* upload(const std::vector<T>& values) {
    T* const data = reserve<T>(std::ssize(values));
    copy_from_host(space_, data, values.data(), std::ssize(values));
    return data;
  }

 private:
  Space space_;
  std::vector<Buffer<char, Space>> buffers_;
};

/// Maps a flat index to a sample and an item, which is one piece of work at a point, such as an
/// electron. Neighbouring threads take items of the same tile, so that a GPU's L1 cache serves all.
template <class Real, class Kernel>
struct ForEachItem {
  Kernel kernel;
  std::uint32_t items;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const auto task = static_cast<std::uint32_t>(i / threads_per_tile<Real>);
    kernel(Sample{task / items, static_cast<int>(i % threads_per_tile<Real>)},
           static_cast<int>(task % items));
  }
};

/// Calls `kernel(sample, item)` for 0 ≤ item < `items` at each of the first `points` points,
/// rounded up to whole tiles. Does not wait for the device.
template <class Space, class Kernel>
void for_each_item(const Space& space, const char* label, Index points, int items,
                   const Kernel& kernel) {
  using Real = RealOf<Space>;
  const Index calls = ceil_div(points, points_per_tile<Real>) * items * threads_per_tile<Real>;
  const ForEachItem<Real, Kernel> body{kernel, static_cast<std::uint32_t>(items)};
  if constexpr (is_cpu<Space>) {
    for_each_task(space, label, calls, body);
  } else {
    constexpr int block_threads = 128;
    for_each_irregular<block_threads>(space, label, calls, body);
  }
}

}  // namespace ergodyn::detail::fclse
