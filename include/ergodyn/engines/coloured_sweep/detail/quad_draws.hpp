// The random words that the sites of a checkerboard share out from one block of the generator.
//
// A quad is the four sites of one colour among x = 8q to 8q + 7 in a row. Each of the first four
// narrow draws of a site (see Draws) is one word of a block that belongs to its quad. A GPU
// kernel asks for all four blocks in advance, and its compiler removes those that the rule never
// reads.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

namespace ergodyn::detail::sweep {

inline constexpr int quad_sites = 4;

/// The shared blocks of one quad, and of the quads that follow it in its row.
template <class Generator>
class QuadDraws {
 public:
  /// Selects the quad of the site at `position`, in a lattice of D dimensions.
  template <int D>
  KOKKOS_FORCEINLINE_FUNCTION static QuadDraws at(const Geometry& geometry, RandomKey key,
                                                  const Coordinates& position, Index sweep) {
    constexpr unsigned span = 2 * quad_sites;
    constexpr std::uint32_t shared_mark = 0xc0000000;  // no site's own Draws counts this high
    std::uint32_t quad = static_cast<unsigned>(position[0]) / span;
    std::uint32_t stride = (static_cast<unsigned>(geometry.sites.size[0]) + span - 1) / span;
    ERGODYN_UNROLL_INNER
    for (int axis = 1; axis < D - 1; ++axis) {
      quad += static_cast<std::uint32_t>(position[axis]) * stride;
      stride *= static_cast<std::uint32_t>(geometry.sites.size[axis]);
    }
    QuadDraws draws;
    draws.key_ = key;
    draws.counter_ = {quad, D > 1 ? static_cast<std::uint32_t>(position[D - 1]) : 0,
                      static_cast<std::uint32_t>(sweep),
                      shared_mark | static_cast<std::uint32_t>(sweep >> 32 << 3) |
                          static_cast<std::uint32_t>(colour_of(position) << 2)};
    return draws;
  }

  /// The words of the four sites of a quad: element [i][n] is narrow draw n of site i. `later`
  /// counts quads from the selected one.
  KOKKOS_FORCEINLINE_FUNCTION Array<RandomBlock, quad_sites> words(int later = 0) const {
    Array<RandomBlock, quad_sites> words;
    ERGODYN_UNROLL_INNER
    for (int draw = 0; draw < 4; ++draw) {
      RandomBlock block = Generator::generate(counter(later, draw), key_);
#ifdef __CUDA_ARCH__
      // An empty instruction that ties the four words together. Without it, if a rule draws inside
      // a branch, the compiler repeats the generator in that branch for each site.
      asm("" : "+r"(block[0]), "+r"(block[1]), "+r"(block[2]), "+r"(block[3]));
#endif
      ERGODYN_UNROLL_INNER
      for (int site = 0; site < quad_sites; ++site) words[site][draw] = block[site];
    }
    return words;
  }

  /// Stores narrow draw number `draw` of the first `count` sites, with a CPU's vector instructions.
  template <int Sites>
  [[gnu::noinline]] void fill(Array<std::uint32_t, Sites>& words, int draw, int count) const {
    const int quads = (count + quad_sites - 1) / quad_sites;
    const auto blocks =
        generate_batch<Generator, Sites / quad_sites, 1>(counter(0, draw), key_, quads);
    for (int quad = 0; quad < quads; ++quad) {
      ERGODYN_UNROLL_INNER
      for (int site = 0; site < quad_sites; ++site)
        words[quad_sites * quad + site] = blocks[site][quad];
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION RandomBlock counter(int later, int draw) const {
    return {counter_[0] + static_cast<std::uint32_t>(later), counter_[1], counter_[2],
            counter_[3] + static_cast<std::uint32_t>(draw)};
  }

  RandomKey key_{};
  RandomBlock counter_{};
};

/// Picks from a quad's words those of its site at `x`, without a run-time index, which would move a
/// GPU's array out of registers. Each unary + makes the choice one of values, and not of addresses.
KOKKOS_FORCEINLINE_FUNCTION RandomBlock words_at(const Array<RandomBlock, quad_sites>& words,
                                                 int x) {
  RandomBlock picked{};
  ERGODYN_UNROLL_INNER
  for (int draw = 0; draw < 4; ++draw) {
    const std::uint32_t low = (x & 2) != 0 ? +words[1][draw] : +words[0][draw];
    const std::uint32_t high = (x & 2) != 0 ? +words[3][draw] : +words[2][draw];
    picked[draw] = (x & 4) != 0 ? +high : +low;
  }
  return picked;
}

}  // namespace ergodyn::detail::sweep
