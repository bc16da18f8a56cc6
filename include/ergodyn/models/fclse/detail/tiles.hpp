// How the kernels see points. Every table holds a tile of points side by side. A CPU's thread takes
// a whole tile, as one vector; a GPU's takes one point. So a kernel is written once, for a `Real`.
#pragma once

#include <ergodyn/models/fclse/detail/jet.hpp>
#include <ergodyn/primitives/strided.hpp>

#include <utility>

namespace ergodyn::detail::fclse {

#if !defined(__GNUC__) || defined(__CUDA_ARCH__)  // a device has no vectors, and never uses this
using Pack = double;
#elif defined(__AVX512F__)
using Pack = double __attribute__((vector_size(64)));
#elif defined(__AVX__)
using Pack = double __attribute__((vector_size(32)));
#else
using Pack = double __attribute__((vector_size(16)));
#endif

template <class Space>
using RealOf = std::conditional_t<is_cpu<Space>, Pack, double>;

template <class Real>
inline constexpr int points_a_thread = sizeof(Real) / 8;

/// The threads that share a tile, and its points. Four doubles fill a sector of a GPU's cache.
template <class Real>
inline constexpr int threads_a_tile = std::same_as<Real, double> ? 4 : 1;
template <class Real>
inline constexpr int points_a_tile = threads_a_tile<Real>* points_a_thread<Real>;

template <class Real>
Index in_whole_tiles(Index points) {
  return ceil_div(points, points_a_tile<Real>) * points_a_tile<Real>;
}

/// `function` of each point's number.
template <class Real, class Function>
KOKKOS_FORCEINLINE_FUNCTION Real each_of(const Real& x, const Function& function) {
  constexpr int width = points_a_thread<Real>;
  auto numbers = math::bit_cast<Array<double, width>>(x);
  ERGODYN_VECTOR_LOOP
  for (int k = 0; k < width; ++k) numbers[k] = function(numbers[k]);
  return math::bit_cast<Real>(numbers);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exponential(const Real& x) {
  return each_of(x, [](double one) { return math::exp(one); });
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inverse_root(const Real& x) {
  return each_of(x, [](double one) { return math::inverse_root(one); });
}

/// The points of one thread.
struct Spot {
  Index tile;
  int lane;

  /// That of thread number k.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Spot of(Index k) {
    return {k / threads_a_tile<Real>, static_cast<int>(k % threads_a_tile<Real>)};
  }
};

/// Their numbers in one table, which may be read as vectors or as jets.
template <class Real, int Stride = threads_a_tile<Real>>
struct Row {
  Real* data;

  KOKKOS_FORCEINLINE_FUNCTION Real& operator[](int k) const { return data[k * Stride]; }
  KOKKOS_FORCEINLINE_FUNCTION Row from(int k) const { return {&(*this)[k]}; }

  KOKKOS_FORCEINLINE_FUNCTION Triple<Real> triple(int k) const {
    return {(*this)[3 * k], (*this)[3 * k + 1], (*this)[3 * k + 2]};
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> jet(int k) const {
    const Row one = from(jet_size * k);
    return {one[0], one.from(1).triple(0), one[4]};
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int k, const Jet<Real>& jet) const {
    const Row one = from(jet_size * k);
    one[0] = jet.value;
    one[1] = jet.gradient.x;
    one[2] = jet.gradient.y;
    one[3] = jet.gradient.z;
    one[4] = jet.laplacian;
  }
};

/// Numbers that are in no table, and so lie side by side.
template <class Real>
using OwnRow = Row<Real, 1>;

/// Calls `work(row)` with scratch for so many numbers. A GPU's thread keeps a few on its stack,
/// whose stores stay in its cache.
template <class Real, class Work>
KOKKOS_FORCEINLINE_FUNCTION void with_scratch([[maybe_unused]] int numbers,
                                              const Row<Real>& otherwise, const Work& work) {
  if constexpr (threads_a_tile<Real> != 1) {
    constexpr int most = 128;
    Real own[most];
    if (numbers <= most) return work(OwnRow<Real>{own});
  }
  work(otherwise);
}

template <int Size>
struct FixedSize {
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for an int
  KOKKOS_FORCEINLINE_FUNCTION constexpr operator int() const { return Size; }
};

/// Calls `work(size)`, for one from 1 to `Most`. A GPU gets it as a constant, since branches would
/// keep its loads from overlapping.
template <class Real, int Most, class Work>
KOKKOS_FORCEINLINE_FUNCTION void with_size([[maybe_unused]] int size, const Work& work) {
  if constexpr (threads_a_tile<Real> == 1) {
    work(size);
  } else if constexpr (Most == 1) {
    work(FixedSize<1>{});
  } else {
    size == Most ? work(FixedSize<Most>{}) : with_size<Real, Most - 1>(size, work);
  }
}

/// Unrolled, so that arrays which `visit(k)` indexes stay in registers.
template <int Most, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_below(int size, const Visit& visit) {
  ERGODYN_UNROLL_INNER
  for (int k = 0; k < Most; ++k) {
    if (k < size) visit(k);
  }
}

/// `size` numbers for each point.
template <class Real>
struct Table {
  static constexpr int tile = points_a_tile<Real>;

  double* data = nullptr;
  int size = 0;

  KOKKOS_FORCEINLINE_FUNCTION Row<Real> operator[](Spot spot) const {
    return {reinterpret_cast<Real*>(data + spot.tile * tile * size) + spot.lane};
  }
  KOKKOS_FORCEINLINE_FUNCTION double& of(Index point, int k) const {
    return data[(point / tile * size + k) * tile + point % tile];
  }
  /// `point` begins a tile.
  Table from(Index point) const { return {data + point * size, size}; }
};

/// A table as a plain array, a point after the other.
template <class Real>
struct Untiled {
  Table<Real> table;

  KOKKOS_FUNCTION double& operator[](Index i) const {
    return table.of(i / table.size, static_cast<int>(i % table.size));
  }
};

/// Deals out one buffer as tables of so many points. Without a buffer it only counts.
template <class Real>
struct Arena {
  double* data = nullptr;
  Index points = 0;
  Index numbers = 0;  ///< of a point, so far

  Table<Real> table(Index size) {
    require(size < (1 << 26), "a point would need ", size, " numbers of one kind; lower the order");
    const Index before = std::exchange(numbers, numbers + size);
    return {data != nullptr ? data + before * points : nullptr, static_cast<int>(size)};
  }
  Table<Real> jets(Index size) { return table(jet_size * size); }
};

/// Copies a kernel's constant arrays to the instance, and keeps them there.
template <class Space>
class Constants {
 public:
  explicit Constants(const Space& space) : space_(space) {}

  /// Uninitialised.
  template <class T>
  T* room(Index count) {
    kept_.push_back(allocate<char>(space_, "ergodyn::fclse::constants", count * Index{sizeof(T)}));
    return reinterpret_cast<T*>(kept_.back().data());
  }

  template <class T>
  T* keep(const std::vector<T>& values) {
    T* const data = room<T>(std::ssize(values));
    copy_from_host(space_, data, values.data(), std::ssize(values));
    return data;
  }

 private:
  Space space_;
  std::vector<Buffer<char, Space>> kept_;
};

/// Neighbouring threads take the same tile, so that a GPU's L1 serves them all.
template <class Real, class Kernel>
struct OnItems {
  Kernel kernel;
  std::uint32_t items;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const auto task = static_cast<std::uint32_t>(i / threads_a_tile<Real>);
    kernel(Spot{task / items, static_cast<int>(i % threads_a_tile<Real>)},
           static_cast<int>(task % items));
  }
};

/// Calls `kernel(spot, item)` for so many items of every tile that holds one of the points.
template <class Space, class Kernel>
void for_each_item(const Space& space, const char* label, Index points, int items,
                   const Kernel& kernel) {
  using Real = RealOf<Space>;
  const Index calls = ceil_div(points, points_a_tile<Real>) * items * threads_a_tile<Real>;
  const OnItems<Real, Kernel> body{kernel, static_cast<std::uint32_t>(items)};
  if constexpr (is_cpu<Space>) {
    for_each_task(space, label, calls, body);
  } else {
    for_each_irregular<128>(space, label, calls, body);
  }
}

}  // namespace ergodyn::detail::fclse
