// The Cuda kernel that streams sites other than bools through a SiteRule, with 16-byte loads. It
// serves lattices whose rows are whole numbers of its strips; detail/strip.hpp explains those.
//
// A thread takes a run of layers of one strip, and keeps the other colour's last three rows in
// registers. One launch may update both colours. The odd sites of each run then follow the even
// ones soon enough to find them in the L2 cache, which saves a third of the traffic to memory.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/site_kernels.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cuda/atomic>

namespace ergodyn::detail::sweep {

#ifndef WT
#define WT 256
#endif
#ifndef WB
#define WB 2
#endif
#ifndef WW
#define WW 16
#endif
inline constexpr int wide_threads = WT;

/// The sites in a thread's strip: whole quads, and at least 16 bytes if that is a power of two.
template <class Site>
inline constexpr int wide_strip_words = sizeof(Site) <= 2 ? WW / sizeof(Site) : quad_sites;

/// Whether wide_kernel can take these sites: they fit in registers, and each field is contiguous.
template <class Site, class Words>
inline constexpr bool has_wide_kernel =
    !std::same_as<Site, bool> && sizeof(Site) <= 32 &&
    (std::is_pointer_v<Words> || std::same_as<Words, SplitPointer<Site, SoA>>);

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
  __device__ __forceinline__ static void prefetch(const T* from) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(from));
    if (bytes > 32) asm volatile("prefetch.global.L2 [%0+32];" ::"l"(from));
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
  __device__ __forceinline__ static void prefetch(const Pointer& from) {
#pragma unroll
    for (int f = 0; f < field_count<Site>; ++f)
      Packed<Field, W>::prefetch(from.data + f * from.strides.field);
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

/// The other colour's sites around a row of a strip.
template <class Site, class Sites, int D, int W>
struct Surrounding {
  Sites centre;
  Site edge;                   ///< see Strip::Row
  bool odd;                    ///< whether the row's sites have odd x
  Array<Sites, 2 * D> beside;  ///< from element 2 on, the rows toward −y, +y, ...

  /// The neighbours of a lane.
  __device__ __forceinline__ Array<Site, 2 * max_axes> of(int lane) const {
    if constexpr (sizeof(Site) == 1) {
      return transposed(lane);
    } else {
      Array<Site, 2 * max_axes> neighbours{};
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
  __device__ __forceinline__ Array<Site, 2 * max_axes> transposed(int lane) const {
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
    return math::bit_cast<Array<Site, 2 * max_axes>>(Array<std::uint32_t, 2>{
        __byte_perm(pairs[0], pairs[1], half), D > 2 ? __byte_perm(pairs[2], pairs[3], half) : 0});
  }
};

/// Applies a rule to one colour of a strip, in the layers from `first` up to `end`.
template <class Generator, class Site, class Words, int D, int W, class Rule>
__device__ __forceinline__ void update_wide(const Strip<Site, Words, D, W>& strip, const Rule& rule,
                                            int colour, Index sweep, int first, int end) {
  using Sites =
      std::conditional_t<std::is_pointer_v<Words>, Packed<Site, W>, PackedFields<Site, W>>;
  const auto start = strip.row(colour, first);
  Sites before = Sites::load(start.centre + start.offsets[2 * D - 2]);
  Sites centre = Sites::load(start.centre);
#pragma unroll 1
  for (int layer = first; layer < end; ++layer) {
    const auto row = strip.row(colour, layer);
    const Sites own = Sites::load(row.own);
    Surrounding<Site, Sites, D, W> around{centre, row.centre[row.edge], row.odd, {}};
#pragma unroll
    for (int n = 2; n < 2 * D; ++n)
      around.beside[n] = n == 2 * D - 2 ? before : Sites::load(row.centre + row.offsets[n]);

#ifdef PREFETCH
    if (layer + 2 < end) {
      Sites::prefetch(row.own + row.offsets[2 * D - 1]);
      Sites::prefetch(row.centre + 2 * row.offsets[2 * D - 1]);
    }
#endif
    const auto shared = strip.template quad_draws<Generator>(row, sweep);
    Array<Site, W> next;
#pragma unroll
    for (int quad = 0; quad < W / quad_sites; ++quad) {
      const auto words = shared.words(quad);
#pragma unroll
      for (int i = quad_sites * quad; i < quad_sites * (quad + 1); ++i) {
        Neighbourhood<Site> site = strip.neighbourhood(row, i);
        site.own = own[i];
        site.neighbours = around.of(i);
        Draws<Generator> draws(strip.key(), row.number + 2 * i, sweep, words[i % quad_sites]);
        next[i] = rule(site, draws);
      }
    }
    Sites::store(row.own, next);
    before = centre;
    centre = around.beside[2 * D - 1];
  }
}

/// The work of one launch of wide_kernel. Each lattice is cut into bands of whole runs of layers,
/// and a task is one block's share of a band. Tasks are numbered by lattice, and then by band.
struct WideWork {
  Box box;
  Index sweep;
  int run_layers;
  int runs_per_band;
  unsigned bands;  ///< in each lattice
  unsigned blocks_per_band;
  int colour;  ///< the colour to update, unless both are
  /// Null for a single colour. Otherwise it counts the blocks that have updated the even sites of
  /// each band. It is never reset, so it accumulates over launches.
  unsigned* finished_blocks = nullptr;
  unsigned expected_blocks = 0;  ///< the count at which a band is done in this launch
  unsigned lag = 0;              ///< the tasks by which the odd sites follow the even ones
};

/// With both colours, blocks take even and odd tasks in turn. Like CUB's single-pass scan, the
/// kernel then relies on blocks starting in the order of their indices.
template <class Updater, int D>
__global__ void __launch_bounds__(wide_threads, sizeof(typename Updater::Site) > 16 ? 1 : WB)
    wide_kernel(const __grid_constant__ Updater updater, const __grid_constant__ WideWork work) {
  using Counter = ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device>;
  using Site = typename Updater::Site;
  using WideStrip = Strip<Site, typename Updater::Words, D, wide_strip_words<Site>>;
  const bool both = work.finished_blocks != nullptr;
  const int colour = both ? static_cast<int>(blockIdx.x % 2) : work.colour;
  const unsigned task = both ? blockIdx.x / 2 - colour * work.lag : blockIdx.x;
  const unsigned lattice = task / work.blocks_per_band / work.bands;
  if (lattice >= updater.lattices.count) return;  // the first odd and the last even blocks
  unsigned band = task / work.blocks_per_band - lattice * work.bands;

  if (both && colour == 1) {
    band = band + 1 < work.bands ? band + 1 : 0;  // band 0 needs the last one, and so comes last
    if (threadIdx.x < 3) {
      const unsigned needed = (band + work.bands - 1 + threadIdx.x) % work.bands;
      const Counter counter(work.finished_blocks[lattice * work.bands + needed]);
      while (counter.load(::cuda::memory_order_acquire) != work.expected_blocks) {
      }
    }
    __syncthreads();
  }
  const auto strips = static_cast<unsigned>(WideStrip::count(work.box));
  const unsigned item = task % work.blocks_per_band * blockDim.x + threadIdx.x;
  const auto run = static_cast<int>(item / strips);
  const Index done = (Index{band} * work.runs_per_band + run) * work.run_layers;
  if (run < work.runs_per_band && done < work.box.size[layer_axis]) {
    const int first = work.box.begin[layer_axis] + static_cast<int>(done);
    update_wide<typename Updater::Generator>(
        WideStrip(updater.lattices.geometry, updater.lattices[lattice], work.box,
                  static_cast<int>(item % strips)),
        updater.rule, colour, work.sweep, first,
        first + math::min(work.run_layers, work.box.size[layer_axis] - static_cast<int>(done)));
  }
  if (both && colour == 0) {
    __syncthreads();
    if (threadIdx.x == 0) {
      Counter(work.finished_blocks[lattice * work.bands + band])
          .fetch_add(1, ::cuda::memory_order_release);
    }
  }
}

}  // namespace ergodyn::detail::sweep

#endif
