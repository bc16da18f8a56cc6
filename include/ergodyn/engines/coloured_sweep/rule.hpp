// The interface between a ColouredSweep and your physics: the arguments that an update rule, or a
// term of a sum, receives.
//
// Most rules are a SiteRule, which gets one site and its neighbours. A rule for bool sites may
// instead be a WordRule, which updates 32 sites at a time with bitwise operations (multi-spin
// coding); models/ising/flip.hpp is an example.
#pragma once

#include <ergodyn/core/bits.hpp>
#include <ergodyn/core/box.hpp>
#include <ergodyn/engines/coloured_sweep/offsets.hpp>
#include <ergodyn/policies/detail/random_batch.hpp>

#include <iterator>

namespace ergodyn {
namespace detail::sweep {

/// A forward iterator that counts with an index. A GPU's compiler can unroll a loop over these,
/// where it cannot unroll one over pointers to structs.
template <class T>
struct IndexIterator {
  using iterator_category = std::forward_iterator_tag;
  using value_type = T;
  using difference_type = int;
  using pointer = const T*;
  using reference = const T&;

  const T* values;
  int index;

  KOKKOS_FORCEINLINE_FUNCTION const T& operator*() const { return values[index]; }
  KOKKOS_FORCEINLINE_FUNCTION const T* operator->() const { return values + index; }
  KOKKOS_FORCEINLINE_FUNCTION IndexIterator& operator++() {
    ++index;
    return *this;
  }
  KOKKOS_FORCEINLINE_FUNCTION IndexIterator operator++(int) { return {values, index++}; }
  KOKKOS_FORCEINLINE_FUNCTION bool operator==(const IndexIterator& other) const {
    return index == other.index;
  }
};

/// Loops over a Patch of up to this many words are unrolled, so that a GPU keeps it in registers.
/// Only CPUs use longer patches.
inline constexpr int max_unrolled_words = 16;

}  // namespace detail::sweep

/// One site and its neighbours, as a SiteRule or a term of a sum sees them. A range-for over it
/// visits the neighbours.
template <class Site>
struct Neighbourhood {
  Site own;  ///< the site's present value
  /// The first `count` are the neighbours that exist, in the order of their directions. On a
  /// hypercubic lattice that is −x, +x, −y, +y, ...
  Array<Site, 2 * max_offsets> neighbours;
  int count;             ///< the number of neighbours: twice the offsets, or fewer at an open edge
  Coordinates position;  ///< x first; 0 along axes that the lattice lacks
  int group;             ///< the lattice's index in SweepParameters::groups
  int replica = 0;       ///< the lattice's replica, counted over all ranks
  int sample = 0;        ///< the sample to which that replica belongs
  Index step = 0;        ///< the steps completed before this update or sum; 0 in `start`
  Index number = 0;      ///< the site's index in its lattice, with x varying fastest
  std::uint32_t missing = 0;  ///< a bit for each direction that leads beyond an open edge

  /// The direction of `neighbours[n]`: 2k for minus offset k, and 2k + 1 for plus offset k. It is n
  /// except at an open edge.
  KOKKOS_FORCEINLINE_FUNCTION int direction(int n) const {
    for (int earlier = 0; missing >> earlier != 0 && earlier <= n; ++earlier)
      n += static_cast<int>(missing >> earlier & 1U);
    return n;
  }

  /// The first neighbour.
  KOKKOS_FORCEINLINE_FUNCTION detail::sweep::IndexIterator<Site> begin() const {
    return {neighbours.values, 0};
  }
  /// One past the last neighbour.
  KOKKOS_FORCEINLINE_FUNCTION detail::sweep::IndexIterator<Site> end() const {
    return {neighbours.values, count};
  }

  /// The number of neighbours that are equal to `value`. A GPU compares four bytes at once.
  KOKKOS_FORCEINLINE_FUNCTION int count_equal(const Site& value) const {
    int equal = 0;
#ifdef __CUDA_ARCH__
    if constexpr (std::integral<Site> && sizeof(Site) == 1) {
      const auto words = math::bit_cast<Array<std::uint32_t, sizeof(neighbours) / 4>>(neighbours);
      const std::uint32_t values = __byte_perm(static_cast<std::uint32_t>(value), 0, 0);
      ERGODYN_UNROLL
      for (int n = 0; n < static_cast<int>(sizeof(neighbours)); n += 4) {
        if (n >= count) break;
        const std::uint32_t in_use = 0x80808080U >> (8 * math::max(n + 4 - count, 0));
        // The sum carries into the top bit of each byte whose other bits differ.
        const std::uint32_t differ = words[n / 4] ^ values;
        equal += __popc(~(((differ & 0x7f7f7f7fU) + 0x7f7f7f7fU) | differ) & in_use);
      }
    } else
#endif
    {
      for (const Site& neighbour : *this) equal += neighbour == value ? 1 : 0;
    }
    return equal;
  }
};

/// The argument of a WordRule: words of sites of one colour, with their neighbours.
///
/// A word holds 32 bool sites, one per bit (lane), at every second x. The words of a patch are
/// consecutive along the lattice's last axis. Lane i of `neighbours[n][k]` is a neighbour of lane i
/// of `own[k]`.
/// @tparam Word the type of a word; bits::Word for bool sites
/// @tparam Dimensions the dimension of the lattice
/// @tparam Words the capacity of the patch, which depends on the backend
template <class Word, int Dimensions, int Words>
struct Patch {
  static constexpr int dimensions = Dimensions;  ///< the dimension of the lattice
  static constexpr int words = Words;            ///< the capacity of the patch

  Array<Word, Words> own;  ///< the sites; a rule overwrites these with their next values
  /// Two per axis, as in a Neighbourhood, except that the two along x are swapped for sites at even
  /// x.
  Array<Array<Word, Words>, 2 * Dimensions> neighbours;
  Array<bits::Word, Words> valid;  ///< masks of the lanes that hold real sites
  Coordinates position;            ///< of the site in lane 0 of word 0
  int colour;                      ///< the parity of x + y + z + t of these sites
  int group;                       ///< the lattice's index in SweepParameters::groups
  int layers;                      ///< the number of words that hold real sites
  int replica;                     ///< as in a Neighbourhood
  int sample;                      ///< as in a Neighbourhood
  Index step;                      ///< as in a Neighbourhood

  /// The number of words that a rule should loop over: `layers`, padded with empty words to a
  /// length that vectorises.
  KOKKOS_FORCEINLINE_FUNCTION int size() const {
    return Words <= detail::sweep::max_unrolled_words ? Words : (layers + 15) & ~15;
  }
};

/// The random numbers of a Patch. Each block is a pure function of the word's position, the sweep
/// and a draw number that the rule chooses, so asking twice gives the same bits.
template <KeyedGenerator Generator>
struct PatchDraws {
  RandomKey key;                    ///< the lattice's key
  std::uint32_t layer;              ///< word 0's index along the last axis
  std::uint32_t column_and_colour;  ///< 2 × the words' index within a layer, plus their colour
  Index sweep;                      ///< the number of the sweep, below 2^48

  /// Returns 128 random bits for word number `word` of the patch. `draw` is from 0 to 65535.
  KOKKOS_FORCEINLINE_FUNCTION RandomBlock block(int word, int draw) const {
    return Generator::generate(counter(word, draw), key);
  }

  /// Returns draws 0 to Draws − 1 of every word of `patch`. It is faster than calling block().
  template <int Draws, class AnyPatch>
  KOKKOS_FORCEINLINE_FUNCTION RandomRun<AnyPatch::words, Draws> run(const AnyPatch& patch) const {
    return detail::generate_batch<Generator, AnyPatch::words, Draws>(counter(0, 0), key,
                                                                     patch.size());
  }

 private:
  // With the counter's words in this order, draws share most of Philox's first rounds.
  KOKKOS_FORCEINLINE_FUNCTION RandomBlock counter(int word, int draw) const {
    return {layer + static_cast<std::uint32_t>(word), column_and_colour,
            static_cast<std::uint32_t>(sweep),
            static_cast<std::uint32_t>(sweep >> 32 << 16 | draw)};
  }
};

/// An update rule with `Site operator()(const Neighbourhood<Site>&, Draws<>&) const`, which returns
/// the site's next value. It is copied to the device and called there, at times more than once for
/// the same update, so it must have no side effects.
template <class Rule, class Site, class Generator = Philox>
concept SiteRule = requires(const Rule& rule, Neighbourhood<Site> site, Draws<Generator> draws) {
  { rule(site, draws) } -> std::convertible_to<Site>;
};

/// An update rule for bool sites with a template `void update_words(Patch&, const PatchDraws&)
/// const`, which overwrites `patch.own`. It serves periodic hypercubic lattices under a parallel
/// order. A rule that is also a SiteRule is used as one elsewhere. It may have these `static
/// constexpr int`:
/// - `gpu_words`, the words per patch in a GPU's passes over main memory;
/// - `layers_together`, which is 2, 4, 6 or 8: the first layer and the capacity of a patch of more
///   than one word are then multiples of it. It may not exceed `gpu_words`;
/// - `dimensions`, the only dimension for which the rule is compiled.
template <class Rule, class Site, class Generator = Philox>
concept WordRule = std::same_as<Site, bool> &&
    requires(const Rule& rule, Patch<bits::Word, 2, 1> patch, PatchDraws<Generator> draws) {
  rule.update_words(patch, draws);
};

}  // namespace ergodyn
