// Rows of a strip of sites in a GPU thread's registers, for wide_kernel.hpp: their 16-byte loads
// and stores, and the neighbours of each site among them. W is the number of sites in a row.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

/// W consecutive values of type T in registers. They stay packed, so that bytes do not each take a
/// register.
template <class T, int W>
struct Packed {
  static constexpr std::size_t bytes = W * sizeof(T);
  using Vector = std::conditional_t<bytes % 16 == 0, uint4,
                                    std::conditional_t<bytes % 8 == 0, uint2, unsigned>>;
  static constexpr int vectors = bytes / sizeof(Vector);

  Array<Vector, vectors> data;

  __device__ __forceinline__ static Packed load(const T* from) {
    Packed packed;
#pragma unroll
    for (int v = 0; v < vectors; ++v) packed.data[v] = reinterpret_cast<const Vector*>(from)[v];
    return packed;
  }
  __device__ __forceinline__ static void store(T* to, const Array<T, W>& values) {
    const auto packed = math::bit_cast<Array<Vector, vectors>>(values);
#pragma unroll
    for (int v = 0; v < vectors; ++v) reinterpret_cast<Vector*>(to)[v] = packed[v];
  }
  __device__ __forceinline__ T operator[](int i) const {
    return math::bit_cast<Array<T, W>>(data)[i];
  }
};

/// The same for sites in the layout SoA.
template <class Site, int W>
struct PackedFields {
  using Pointer = SplitPointer<Site, SoA>;
  using Field = typename Pointer::Field;

  Array<Packed<Field, W>, field_count<Site>> fields;

  __device__ __forceinline__ static PackedFields load(const Pointer& from) {
    PackedFields packed;
#pragma unroll
    for (int f = 0; f < field_count<Site>; ++f)
      packed.fields[f] = Packed<Field, W>::load(from.data + f * from.strides.field);
    return packed;
  }
  __device__ __forceinline__ static void store(const Pointer& to, const Array<Site, W>& sites) {
#pragma unroll
    for (int f = 0; f < field_count<Site>; ++f) {
      Array<Field, W> field;
#pragma unroll
      for (int i = 0; i < W; ++i) field[i] = math::bit_cast<typename Pointer::Fields>(sites[i])[f];
      Packed<Field, W>::store(to.data + f * to.strides.field, field);
    }
  }
  __device__ __forceinline__ Site operator[](int i) const {
    typename Pointer::Fields site;
#pragma unroll
    for (int f = 0; f < field_count<Site>; ++f) site[f] = fields[f][i];
    return math::bit_cast<Site>(site);
  }
};

template <class Site, class Words, int W>
using PackedSites =
    std::conditional_t<std::is_pointer_v<Words>, Packed<Site, W>, PackedFields<Site, W>>;

/// The other colour's sites around a row of a strip.
template <class Site, class Sites, int D, int W>
struct Surrounding {
  Sites centre;
  Site edge;                   ///< see Strip::Row
  bool odd;                    ///< whether the row's sites have odd x
  Array<Sites, 2 * D> beside;  ///< from element 2 on, the rows toward −y, +y, ...

  /// The neighbours of a lane.
  __device__ __forceinline__ Array<Site, 2 * max_offsets> of(int lane) const {
    if constexpr (sizeof(Site) == 1) {
      return transposed(lane);
    } else {
      Array<Site, 2 * max_offsets> neighbours{};
#pragma unroll
      for (int n = 0; n < 2 * D; ++n) neighbours[n] = n < 2 ? along_x(lane + n) : beside[n][lane];
      return neighbours;
    }
  }

 private:
  /// Lane i lies between along_x(i) and along_x(i + 1).
  __device__ __forceinline__ Site along_x(int i) const {
    const Site if_odd = i < W ? centre[i] : edge;
    const Site if_even = i > 0 ? centre[i - 1] : edge;
    return odd ? Site{if_odd} : Site{if_even};
  }

  /// Gathers neighbours of one byte by shuffling whole words, which the lanes of a quad share.
  __device__ __forceinline__ Array<Site, 2 * max_offsets> transposed(int lane) const {
    const auto word = [](const Sites& sites, int k) {
      return math::bit_cast<Array<std::uint32_t, W / 4>>(sites)[k];
    };
    const int k = lane / 4;
    const std::uint32_t beyond = math::bit_cast<std::uint8_t>(edge);
    const std::uint32_t previous = k > 0 ? word(centre, k - 1) : beyond << 24U;
    const std::uint32_t next = k + 1 < W / 4 ? word(centre, k + 1) : beyond;
    Array<std::uint32_t, max_axes> pairs{};  // along each axis, both neighbours of two lanes
#pragma unroll
    for (int axis = 0; axis < D; ++axis) {
      const std::uint32_t low = axis > 0 ? word(beside[2 * axis], k)
                                         : __funnelshift_l(previous, word(centre, k), odd ? 0 : 8);
      const std::uint32_t high = axis > 0 ? word(beside[2 * axis + 1], k)
                                          : __funnelshift_r(word(centre, k), next, odd ? 8 : 0);
      pairs[axis] = __byte_perm(low, high, lane % 4 < 2 ? 0x5140 : 0x7362);
    }
    const unsigned half = lane % 2 == 0 ? 0x5410 : 0x7632;
    return math::bit_cast<Array<Site, 2 * max_offsets>>(Array<std::uint32_t, max_offsets / 2>{
        __byte_perm(pairs[0], pairs[1], half), D > 2 ? __byte_perm(pairs[2], pairs[3], half) : 0});
  }
};

}  // namespace ergodyn::detail::sweep

#endif
