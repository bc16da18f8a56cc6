// A few cells along x, which one thread loads and stores as a whole.
//
// The stencil is still called for one cell at a time. Its stores are held back until it has had the
// whole strip, so the compiler may merge the loads of all the calls, and issue them together.
#pragma once

#include <ergodyn/core/math.hpp>
#include <ergodyn/engines/stencil/grid_view.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::stencil {

template <class T>
inline constexpr int lanes_of = std::same_as<T, float> || std::same_as<T, double>
                                    ? 16 / static_cast<int>(sizeof(T))
                                    : 1;

template <class Stencil>
constexpr unsigned carried_by() {
  if constexpr (requires { Stencil::carried; }) {
    return Stencil::carried;
  } else {
    return 0;
  }
}

/// The components in the mask `Carried` stay in registers as it moves down.
template <class T, int Lanes, unsigned Carried>
class Strip {
 public:
  static constexpr int lanes = Lanes;

  __device__ __forceinline__ Strip(const GridView<T>& grid, const Box& box, int x, int y, int z)
      : grid_(grid),
        here_(&grid(0, grid.cell(x, y, z))),
        x_(x),
        y_(y),
        low_(box.begin[0]),
        high_(box.begin[0] + box.size[0] - 1) {
#pragma unroll
    for (int c = 0; c < held; ++c) {
#pragma unroll
      for (int dz = -reach; dz < reach; ++dz) {
        if (is_carried(c)) columns_[c][reach + dz + 1] = pack(c, 0, dz);
      }
    }
  }

  /// To each plane in turn.
  template <class Stencil>
  __device__ __forceinline__ void apply(const Stencil& stencil, int z) {
#pragma unroll
    for (int c = 0; c < held; ++c) {
#pragma unroll
      for (int k = 0; k <= 2 * reach; ++k) {
        if (is_carried(c)) columns_[c][k] = k < 2 * reach ? columns_[c][k + 1] : pack(c, 0, reach);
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
  static constexpr int held = 32;  ///< stores to later components are not held back
  static constexpr int reach = 2;

  struct alignas(Lanes > 1 ? Lanes * sizeof(T) : alignof(T)) Pack {
    T lane[Lanes];
  };

  struct Stores {
    Pack values[held];
    unsigned masks[Lanes];
  };

  /// Outside the box it has the x of the nearest cell inside, and its stores are dropped.
  struct Cell {
    const Strip& strip;
    Stores& stores;
    int lane;
    int x;
    int y;
    int z;

    __device__ __forceinline__ T operator()(int c, int dx = 0, int dy = 0, int dz = 0) const {
      if (dx == 0 && dy == 0 && dz == 0 && c < held && (stores.masks[lane] >> c & 1U) != 0)
        return stores.values[c].lane[lane];
      const int other = lane + dx;
      if (other < 0 || other >= Lanes) return *strip.address(c, other, dy, dz);
      if (is_carried(c) && dy == 0 && dz >= -reach && dz <= reach)
        return strip.columns_[c][reach + dz].lane[other];
      const Pack all = strip.pack(c, dy, dz);
      return all.lane[other];
    }

    __device__ __forceinline__ void store(int c, T value) const {
      if (c < held) {
        stores.values[c].lane[lane] = value;
        stores.masks[lane] |= 1U << c;
      } else if (x == strip.x_ + lane) {
        *strip.address(c, lane, 0, 0) = value;
      }
    }
  };

  __device__ __forceinline__ static bool is_carried(int c) {
    return c < held && (Carried >> c & 1U) != 0;
  }

  __device__ __forceinline__ T* address(int c, int dx, int dy, int dz) const {
    return here_ + (c * grid_.pitch + dy * grid_.row + dz * grid_.plane) + dx;
  }

  /// As one integer, since a struct's load is split into its lanes, and seldom joined again.
  __device__ __forceinline__ Pack pack(int c, int dy, int dz) const {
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

  __device__ __forceinline__ void write(const Stores& stores) const {
    bool whole = x_ >= low_ && x_ + Lanes - 1 <= high_;
#pragma unroll
    for (int lane = 1; lane < Lanes; ++lane) whole = whole && stores.masks[lane] == stores.masks[0];
    if (whole) {
#pragma unroll
      for (int c = 0; c < held; ++c) {
        if ((stores.masks[0] >> c & 1U) != 0)
          *reinterpret_cast<Pack*>(address(c, 0, 0, 0)) = stores.values[c];
      }
      return;
    }
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) {
      if (x_ + lane < low_ || x_ + lane > high_) continue;
#pragma unroll
      for (int c = 0; c < held; ++c) {
        if ((stores.masks[lane] >> c & 1U) != 0)
          *address(c, lane, 0, 0) = stores.values[c].lane[lane];
      }
    }
  }

  const GridView<T>& grid_;
  T* here_;
  int x_;
  int y_;
  int low_;
  int high_;
  Pack columns_[held][2 * reach + 1];
};

}  // namespace ergodyn::detail::stencil

#endif
