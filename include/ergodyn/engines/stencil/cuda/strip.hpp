// Vector loads and stores for stencils on Cuda. A strip is the 16 bytes of consecutive cells along
// x that one thread handles (four floats or two doubles); each cell is a lane. cuda/march.hpp moves
// the strips along z.
//
// The stencil is still called for one cell at a time. Its stores are buffered in registers until it
// has seen every lane, so the compiler can merge the loads of all the calls and issue them
// together. All loops here are unrolled and all component numbers are known at compile time, so
// only the array entries that a stencil uses take registers.
#pragma once

#include <ergodyn/core/math.hpp>
#include <ergodyn/engines/stencil/grid.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::stencil {

/// The cells in a strip. Types other than float and double are not vectorised.
template <class T>
inline constexpr int lanes_of = std::same_as<T, float> || std::same_as<T, double>
                                    ? 16 / static_cast<int>(sizeof(T))
                                    : 1;

/// The stencil's optional constant `carried`, or 0.
template <class Stencil>
constexpr unsigned carried_mask() {
  if constexpr (requires { Stencil::carried; }) {
    return Stencil::carried;
  } else {
    return 0;
  }
}

/// `Lanes` cells along x that move through the grid along z. For the components in the bit mask
/// `Carried`, the planes z − 2 to z + 2 stay in registers, so each is loaded only once.
template <class T, int Lanes, unsigned Carried>
class Strip {
 public:
  static constexpr int lanes = Lanes;

  /// Starts with lane 0 at (x, y, z). Lanes outside `box` are computed but not stored.
  __device__ __forceinline__ Strip(const GridView<T>& grid, const Box& box, int x, int y, int z)
      : grid_(grid),
        here_(&grid(0, grid.cell(x, y, z))),
        x_(x),
        y_(y),
        low_(box.begin[0]),
        high_(box.begin[0] + box.size[0] - 1) {
#pragma unroll
    for (int c = 0; c < max_buffered; ++c) {
#pragma unroll
      for (int dz = -reach; dz < reach; ++dz) {
        if (is_carried(c)) columns_[c][reach + dz + 1] = load(c, 0, dz);
      }
    }
  }

  /// Applies the stencil in plane z, and moves on by one plane. Call it for consecutive z.
  template <class Stencil>
  __device__ __forceinline__ void apply(const Stencil& stencil, int z) {
#pragma unroll
    for (int c = 0; c < max_buffered; ++c) {
#pragma unroll
      for (int k = 0; k <= 2 * reach; ++k) {
        if (is_carried(c)) columns_[c][k] = k < 2 * reach ? columns_[c][k + 1] : load(c, 0, reach);
      }
    }
    Stores stores;
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) {
      stores.masks[lane] = 0;
      stencil(Cell{*this, stores, lane, math::min(math::max(x_ + lane, low_), high_), y_, z});
    }
    write(stores);
    here_ += grid_.plane;
  }

 private:
  static constexpr int max_buffered = 32;  ///< stores to higher components are not buffered
  static constexpr int reach = 2;          ///< carried planes on each side

  /// One component's values in all lanes.
  struct alignas(Lanes > 1 ? Lanes * sizeof(T) : alignof(T)) Pack {
    T lane[Lanes];
  };

  /// The buffered stores. Bit c of a lane's mask says that the lane has stored component c.
  struct Stores {
    Pack values[max_buffered];
    unsigned masks[Lanes];
  };

  /// One lane, with the interface of GridCell. A lane outside the box reports the x of the nearest
  /// cell inside, and its stores are dropped.
  struct Cell {
    const Strip& strip;
    Stores& stores;
    int lane;
    int x;
    int y;
    int z;

    __device__ __forceinline__ T operator()(int c, int dx = 0, int dy = 0, int dz = 0) const {
      if (dx == 0 && dy == 0 && dz == 0 && c < max_buffered && (stores.masks[lane] >> c & 1U) != 0)
        return stores.values[c].lane[lane];
      const int other = lane + dx;
      if (other < 0 || other >= Lanes) return *strip.address(c, other, dy, dz);
      if (is_carried(c) && dy == 0 && dz >= -reach && dz <= reach)
        return strip.columns_[c][reach + dz].lane[other];
      const Pack all = strip.load(c, dy, dz);
      return all.lane[other];
    }

    __device__ __forceinline__ void store(int c, T value) const {
      if (c < max_buffered) {
        stores.values[c].lane[lane] = value;
        stores.masks[lane] |= 1U << c;
      } else if (x == strip.x_ + lane) {
        *strip.address(c, lane, 0, 0) = value;
      }
    }
  };

  __device__ __forceinline__ static bool is_carried(int c) {
    return c < max_buffered && (Carried >> c & 1U) != 0;
  }

  __device__ __forceinline__ T* address(int c, int dx, int dy, int dz) const {
    return here_ + (c * grid_.pitch + dy * grid_.row + dz * grid_.plane) + dx;
  }

  /// Loads all lanes as one 128-bit integer. The compiler would split the load of a struct into its
  /// lanes, and seldom joins them again.
  __device__ __forceinline__ Pack load(int c, int dy, int dz) const {
    Pack all;
    if constexpr (Lanes == 1) {
      all.lane[0] = *address(c, 0, dy, dz);
    } else {
      const auto word = *reinterpret_cast<const __uint128_t*>(address(c, 0, dy, dz));
#pragma unroll
      for (int lane = 0; lane < Lanes; ++lane)
        all.lane[lane] =
            math::bit_cast<T>(static_cast<math::Bits<T>>(word >> (8 * sizeof(T) * lane)));
    }
    return all;
  }

  /// Writes the buffered stores: as vectors if every lane is in the box and has stored the same
  /// components, and otherwise lane by lane.
  __device__ __forceinline__ void write(const Stores& stores) const {
    bool whole = x_ >= low_ && x_ + Lanes - 1 <= high_;
#pragma unroll
    for (int lane = 1; lane < Lanes; ++lane) whole = whole && stores.masks[lane] == stores.masks[0];
    if (whole) {
#pragma unroll
      for (int c = 0; c < max_buffered; ++c) {
        if ((stores.masks[0] >> c & 1U) != 0)
          *reinterpret_cast<Pack*>(address(c, 0, 0, 0)) = stores.values[c];
      }
      return;
    }
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) {
      if (x_ + lane < low_ || x_ + lane > high_) continue;
#pragma unroll
      for (int c = 0; c < max_buffered; ++c) {
        if ((stores.masks[lane] >> c & 1U) != 0)
          *address(c, lane, 0, 0) = stores.values[c].lane[lane];
      }
    }
  }

  const GridView<T>& grid_;
  T* here_;  ///< component 0 of lane 0, in the current plane
  int x_;
  int y_;
  int low_;                                    ///< the box's first x
  int high_;                                   ///< the box's last x
  Pack columns_[max_buffered][2 * reach + 1];  ///< the carried planes, from z − 2
};

}  // namespace ergodyn::detail::stencil

#endif
