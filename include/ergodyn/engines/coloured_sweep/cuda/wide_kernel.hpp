// The Cuda kernels that stream sites other than bools through a SiteRule, with 16-byte loads. They
// serve lattices whose rows are whole numbers of their strips; detail/strip.hpp explains those.
//
// wide_kernel updates one colour. A thread takes a run of layers of one strip, and keeps the other
// colour's last three rows in registers. fused_kernel updates both colours of a brick of the
// lattice, the odd sites one layer behind the even ones, so that it finds them in the cache. It
// leaves the odd sites on the brick's faces, which need other bricks' results, to wide_kernel.
#pragma once

#include <ergodyn/engines/coloured_sweep/cuda/packed_sites.hpp>
#include <ergodyn/engines/coloured_sweep/detail/site_kernels.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace ergodyn::detail::sweep {

inline constexpr int wide_threads = 256;
inline constexpr int fused_threads = 512;

/// The sites in a thread's strip: whole quads, and at least 16 bytes if that is a power of two.
template <class Site>
inline constexpr int wide_strip_words = sizeof(Site) <= 2 ? 16 / sizeof(Site) : quad_sites;

/// Whether wide_kernel can take these sites: they fit in registers, and each field is contiguous.
template <class Site, class Words>
inline constexpr bool has_wide_kernel =
    !std::same_as<Site, bool> && sizeof(Site) <= 32 &&
    (std::is_pointer_v<Words> || std::same_as<Words, SplitPointer<Site, SoA>>);

/// Whether fused_kernel can gain. Smaller sites are limited more by arithmetic than by memory, and
/// larger ones overflow the registers and the caches.
template <class Site>
inline constexpr bool has_fused_kernel = sizeof(Site) >= 12 && sizeof(Site) <= 16;

/// Applies a rule to one colour of a strip, in the layers from `first` up to `end`.
template <class Generator, class Site, class Words, int D, int W, class Rule>
__device__ __forceinline__ void update_wide(const Strip<Site, Words, D, W>& strip, const Rule& rule,
                                            int colour, Index sweep, int first, int end) {
  using Sites = PackedSites<Site, Words, W>;
  const auto start = strip.row(colour, first, sweep);
  Sites before = Sites::load(start.centre + start.offsets[2 * D - 2]);
  Sites centre = Sites::load(start.centre);
#pragma unroll 1
  for (int layer = first; layer < end; ++layer) {
    const auto row = strip.row(colour, layer, sweep);
    const Sites own = Sites::load(row.own);
    Surrounding<Site, Sites, D, W> around{centre, row.centre[row.edge], row.odd, {}};
#pragma unroll
    for (int n = 2; n < 2 * D; ++n)
      around.beside[n] = n == 2 * D - 2 ? before : Sites::load(row.centre + row.offsets[n]);

    const auto shared = strip.template quad_draws<Generator>(row);
    Array<Site, W> next;
#pragma unroll
    for (int quad = 0; quad < W / quad_sites; ++quad) {
      const auto words = shared.words(quad);
#pragma unroll
      for (int i = quad_sites * quad; i < quad_sites * (quad + 1); ++i) {
        Neighbourhood<Site> site = strip.neighbourhood(row, i);
        site.own = own[i];
        site.neighbours = around.of(i);
        Draws<Generator> draws(strip.key(), site.number, sweep, words[i % quad_sites]);
        next[i] = rule(site, draws);
      }
    }
    Sites::store(row.own, next);
    before = centre;
    centre = around.beside[2 * D - 1];
  }
}

/// Some of the numbers below `total`: `width` consecutive ones in each `period`, from `first` on,
/// wrapping around at the end.
struct Comb {
  unsigned total;
  unsigned period = total;
  unsigned width = period;
  unsigned first = 0;

  __host__ __device__ unsigned count() const { return total / period * width; }
  __device__ int operator[](unsigned i) const {
    return wrapped(static_cast<int>(i / width * period + i % width + first),
                   static_cast<int>(total));
  }
};

/// The work of one launch of wide_kernel: some of the strips, in some of the runs of layers.
struct WideWork {
  Box box;
  Comb strips;
  Comb runs;
  int run_layers;
  int colour;
  Index sweep;
};

template <class Updater, int D>
using WideStrip = Strip<typename Updater::Site, typename Updater::Words, D,
                        wide_strip_words<typename Updater::Site>>;

template <class Updater, int D>
__global__ void __launch_bounds__(wide_threads, sizeof(typename Updater::Site) > 16 ? 1 : 2)
    wide_kernel(const __grid_constant__ Updater updater, WideWork work, unsigned strips,
                unsigned runs, unsigned blocks_per_lattice) {
  const unsigned item = blockIdx.x % blocks_per_lattice * wide_threads + threadIdx.x;
  if (item / strips >= runs) return;
  const int done = work.runs[item / strips] * work.run_layers;
  const int first = work.box.begin[layer_axis] + done;
  const WideStrip<Updater, D> strip(updater.lattices.geometry,
                                    updater.lattices[blockIdx.x / blocks_per_lattice], work.box,
                                    work.strips[item % strips]);
  update_wide<typename Updater::Generator>(
      strip, updater.rule, work.colour, work.sweep, first,
      first + math::min(work.run_layers, work.box.size[layer_axis] - done));
}

/// The bricks into which fused_kernel cuts whole lattices, along their last two axes. A block has
/// one thread for each of a brick's strips.
struct Bricks {
  unsigned across;        ///< the bricks side by side in a layer
  unsigned along;         ///< the bricks along the last axis
  int layers;             ///< in a brick
  unsigned slice_strips;  ///< a brick's first and last so many strips border on other bricks
};

template <class Updater, int D>
__global__ void __launch_bounds__(fused_threads, 1)
    fused_kernel(const __grid_constant__ Updater updater, Bricks bricks, Index sweep) {
  const unsigned stack = blockIdx.x / bricks.across;
  const int first = static_cast<int>(stack % bricks.along) * bricks.layers;
  const WideStrip<Updater, D> strip(
      updater.lattices.geometry, updater.lattices[stack / bricks.along], updater.lattices.box,
      static_cast<int>(blockIdx.x % bricks.across * blockDim.x + threadIdx.x));
  const bool inside =
      threadIdx.x >= bricks.slice_strips && threadIdx.x < blockDim.x - bricks.slice_strips;
#pragma unroll 1
  for (int half = 0; half < 2 * bricks.layers; ++half) {
    const int colour = half % 2;
    const int layer = first + half / 2 - colour;
    if (colour == 0 || (inside && layer > first))
      update_wide<typename Updater::Generator>(strip, updater.rule, colour, sweep, layer,
                                               layer + 1);
    if (colour == 1) __syncthreads();
  }
}

}  // namespace ergodyn::detail::sweep

#endif
