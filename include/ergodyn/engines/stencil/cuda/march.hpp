// The Cuda kernel of apply_stencil, which uses 2.5-dimensional blocking. A thread block takes a
// tile of the xy plane and marches along z, so that the planes that it has just read are still in
// its cache or its registers. A thread handles one cell of each plane, or a Strip of cells along x.
//
// A strip is the 16 bytes of consecutive cells that one vector load or store moves (four floats or
// two doubles); each cell is a lane. The stencil is still called for one cell at a time. Its stores
// are buffered in registers until it has seen every lane, so the compiler can merge the loads of
// all the calls and issue them together. All loops in Strip are unrolled and all component numbers
// are known at compile time, so only the array entries that a stencil uses take registers. In any
// layout but SoA, a strip is one cell.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/core/math.hpp>
#include <ergodyn/engines/stencil/grid.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::stencil {

/// The cells in a strip. Only float and double are vectorised, and only in SoA, where a component's
/// values are adjacent and aligned.
template <class T, class LayoutTag>
inline constexpr int lanes_of = std::same_as<LayoutTag, SoA> &&
                                        (std::same_as<T, float> || std::same_as<T, double>)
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
template <class T, class LayoutTag, int Lanes, unsigned Carried>
class Strip {
 public:
  static constexpr int lanes = Lanes;

  /// Starts with lane 0 at (x, y, z). Lanes outside `box` are computed but not stored.
  __device__ __forceinline__ Strip(const GridView<T, LayoutTag>& grid, const Box& box, int x, int y,
                                   int z)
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
    return here_ + (c * grid_.pitch + dy * grid_.row + dz * grid_.plane) + dx * grid_.step();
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

  const GridView<T, LayoutTag>& grid_;
  T* here_;  ///< component 0 of lane 0, in the current plane
  int x_;
  int y_;
  int low_;                                    ///< the box's first x
  int high_;                                   ///< the box's last x
  Pack columns_[max_buffered][2 * reach + 1];  ///< the carried planes, from z − 2
};

inline constexpr int block_threads = 256;
inline constexpr int tile_width = 32;       ///< threads along x
inline constexpr int max_march_depth = 32;  ///< the most planes that one block marches through

/// Blocks per multiprocessor for `__launch_bounds__`, which sets a thread's register budget. It
/// follows the stencil's optional constants `heavy` and `light`.
template <class Stencil>
constexpr int resident_blocks_of() {
  if constexpr (requires { Stencil::heavy; }) {
    return Stencil::heavy ? 1 : 2;
  } else if constexpr (requires { Stencil::light; }) {
    return Stencil::light ? 3 : 2;
  } else {
    return 2;
  }
}

/// One thread's work for a stencil that takes (x, y, z): one cell in each plane of [first, end).
template <class Stencil>
struct CellColumn {
  static constexpr int resident_blocks = resident_blocks_of<Stencil>();

  Stencil stencil;

  __device__ __forceinline__ void operator()(const Box& box, int thread, int y, int first,
                                             int end) const {
#pragma unroll 1
    for (int z = first; z < end; ++z) stencil(box.begin[0] + thread, y, z);
  }
};

/// One thread's work for a stencil that takes a cell: one Strip in each plane of [first, end).
template <class T, class LayoutTag, class Stencil>
struct StripColumn {
  using Cells = Strip<T, LayoutTag, lanes_of<T, LayoutTag>, carried_mask<Stencil>()>;
  static constexpr int resident_blocks = resident_blocks_of<Stencil>();

  Stencil stencil;
  GridView<T, LayoutTag> grid;
  int first_x;  ///< x of the first strip, which is aligned and so may lie before the box

  __device__ __forceinline__ void operator()(const Box& box, int thread, int y, int first,
                                             int end) const {
    Cells strip(grid, box, first_x + Cells::lanes * thread, y, first);
#pragma unroll 1
    for (int z = first; z < end; ++z) strip.apply(stencil, z);
  }
};

/// Runs `work` on a column of up to `depth` planes per thread. `threads` is their number along x.
template <class Work>
__global__ void __launch_bounds__(block_threads, Work::resident_blocks)
    march(const __grid_constant__ Work work, const Box box, const int threads, const int depth) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= threads || y >= box.size[1]) return;
  const int first = static_cast<int>(blockIdx.z) * depth;
  work(box, x, box.begin[1] + y, box.begin[2] + first,
       box.begin[2] + math::min(first + depth, box.size[2]));
}

/// Launches `march` over the box, with `threads` threads along x. Returns false, having done
/// nothing, if the box needs more blocks than a Cuda grid can have.
template <class Work>
bool launch_marching(const Kokkos::Cuda& space, std::string_view label, const Box& box, int threads,
                     const Work& work) {
  int width = tile_width;
  while (width / 2 >= threads) width /= 2;
  const int height = block_threads / width;
  const Index blocks_x = ceil_div(threads, width);
  const Index blocks_y = ceil_div(box.size[1], height);
  // A small box is cut finer along z, to fill the device 16 times over. The last, partly filled
  // wave of blocks then costs little.
  const Index wanted_blocks =
      Index{16} * Work::resident_blocks * cuda::attribute(space, cudaDevAttrMultiProcessorCount);
  const Index depth = math::max<Index>(
      1, math::min<Index>(max_march_depth, blocks_x * blocks_y * box.size[2] / wanted_blocks));
  const Index blocks_z = ceil_div(box.size[2], depth);
  if (blocks_y > 65535 || blocks_z > 65535) return false;
  const cuda::Launch launch(space, label);
  launch.prefer_cache(march<Work>);
  march<<<dim3(static_cast<unsigned>(blocks_x), static_cast<unsigned>(blocks_y),
               static_cast<unsigned>(blocks_z)),
          dim3(static_cast<unsigned>(width), static_cast<unsigned>(height)), 0, launch.stream()>>>(
      work, box, threads, static_cast<int>(depth));
  launch(cudaGetLastError());
  return true;
}

/// Calls launch_marching with strips that are aligned for 16-byte loads. All rows of the grid must
/// have the same alignment, as those of a StencilGrid do.
template <class T, class LayoutTag, class Stencil>
bool launch_strips(const Kokkos::Cuda& space, std::string_view label,
                   const GridView<T, LayoutTag>& grid, const Box& box, const Stencil& stencil) {
  constexpr int lanes = lanes_of<T, LayoutTag>;
  const T* const corner = &grid(0, grid.cell(box.begin[0], box.begin[1], box.begin[2]));
  const auto before =
      static_cast<int>(reinterpret_cast<std::uintptr_t>(corner) / sizeof(T) % lanes);
  return launch_marching(space, label, box, static_cast<int>(ceil_div(before + box.size[0], lanes)),
                         StripColumn<T, LayoutTag, Stencil>{stencil, grid, box.begin[0] - before});
}

}  // namespace ergodyn::detail::stencil

#endif
