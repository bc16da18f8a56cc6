// What an update rule, or a term of a sum, sees of the lattice.
#pragma once

#include <ergodyn/core/bits.hpp>
#include <ergodyn/core/box.hpp>
#include <ergodyn/policies/random_run.hpp>

namespace ergodyn {

/// One site. A rule is `Site operator()(const Neighbourhood<Site>&, Draws<>&) const`, and returns
/// the site's next value.
template <class Site>
struct Neighbourhood {
  Site own;
  Array<Site, 2 * most_axes> neighbours;  ///< toward −x, +x, −y, +y, ...
  int count;                              ///< of neighbours
  Coordinates position;
  int group;

  KOKKOS_FORCEINLINE_FUNCTION const Site* begin() const { return neighbours.values; }
  KOKKOS_FORCEINLINE_FUNCTION const Site* end() const { return neighbours.values + count; }
};

namespace detail::sweep {
/// A patch of up to this many words lies in registers; a longer one is a CPU's, and is looped over.
inline constexpr int most_unrolled_words = 16;
}  // namespace detail::sweep

/// Words of one colour that follow each other along the last axis. Where a site is a bool, a word
/// holds 32 of them, at every other x, and a rule may take them all at once: `void
/// update_words(Patch&, const PatchDraws&) const`.
template <class Word, int Dimensions, int Words>
struct Patch {
  static constexpr int dimensions = Dimensions;
  static constexpr int words = Words;

  Array<Word, Words> own;
  /// Two for each axis, as in a Neighbourhood, but the two along x come in either order.
  Array<Array<Word, Words>, 2 * Dimensions> neighbours;
  Array<bits::Word, Words> valid;  ///< the lanes that are sites
  Coordinates position;            ///< of the first lane of the first word
  int colour;                      ///< the parity of x + y + z + t
  int group;
  int layers;  ///< the words that hold any site

  /// The words that are set: those, and enough empty ones to fill a vector.
  KOKKOS_FORCEINLINE_FUNCTION int size() const {
    return Words <= detail::sweep::most_unrolled_words ? Words : (layers + 15) & ~15;
  }
};

/// The random numbers of a Patch: a function of the word's place, the sweep and the draw.
template <KeyedGenerator Generator>
struct PatchDraws {
  RandomKey key;
  std::uint32_t layer;
  std::uint32_t column_and_colour;
  Index sweep;

  /// 128 bits for a word of the patch. `draw` is below 65536.
  KOKKOS_FORCEINLINE_FUNCTION RandomBlock block(int word, int draw) const {
    return Generator::generate(counter(word, draw), key);
  }

  /// Draws 0 to Draws − 1 for all the words, which is faster.
  template <int Draws, class AnyPatch>
  KOKKOS_FORCEINLINE_FUNCTION RandomRun<AnyPatch::words, Draws> run(const AnyPatch& patch) const {
    return detail::generate_run<Generator, AnyPatch::words, Draws>(counter(0, 0), key,
                                                                   patch.size());
  }

 private:
  // In this order, the first rounds of Philox have the most in common between draws.
  KOKKOS_FORCEINLINE_FUNCTION RandomBlock counter(int word, int draw) const {
    return {layer + static_cast<std::uint32_t>(word), column_and_colour,
            static_cast<std::uint32_t>(sweep),
            static_cast<std::uint32_t>(sweep >> 32 << 16 | draw)};
  }
};

template <class Rule, class Site, class Generator = Philox>
concept SiteRule = requires(const Rule& rule, Neighbourhood<Site> site, Draws<Generator> draws) {
  { rule(site, draws) } -> std::convertible_to<Site>;
};

template <class Rule, class Site, class Generator = Philox>
concept WordRule = std::same_as<Site, bool> &&
    requires(const Rule& rule, Patch<bits::Word, 2, 1> patch, PatchDraws<Generator> draws) {
  rule.update_words(patch, draws);
};

}  // namespace ergodyn
