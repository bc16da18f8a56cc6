// Reads and writes the sites of a lattice that one rank holds whole, and that has fewer than 2^32
// sites. It follows the layout of geometry.hpp, but needs less arithmetic than a BatchView, and
// takes positions along the lattice's own axes.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

#include <bit>

namespace ergodyn::detail::sweep {

template <class Site, class Words>
class WholeLattice {
 public:
  /// The most sites that get_row and set_row take.
  static constexpr int max_row = 32;
  using Values = Array<Site, max_row>;

  /// The first lattice of a batch.
  WholeLattice(const BatchView<Site, Words>& lattices, const Coordinates& sides)
      : words_(lattices.words),
        colour_words_(static_cast<unsigned>(lattices.box.cells())),
        row_words_(static_cast<unsigned>(lattices.geometry.x_of(lattices.box.size))),
        sides_(sides) {}

  /// The lattice that lies this many later in the batch.
  KOKKOS_FORCEINLINE_FUNCTION WholeLattice later(Index lattices) const {
    WholeLattice other = *this;
    other.words_ = words_ + 2 * lattices * colour_words_;
    return other;
  }

  /// The index of a site's word among the lattice's.
  KOKKOS_FORCEINLINE_FUNCTION Index index_of(const Coordinates& position) const {
    const auto at = [&](int axis) { return static_cast<unsigned>(position[axis]); };
    const unsigned row =
        (at(3) * static_cast<unsigned>(sides_[2]) + at(2)) * static_cast<unsigned>(sides_[1]) +
        at(1);
    return Index{colour_of(position) != 0 ? colour_words_ : 0} +
           (row * row_words_ + at(0) / 2 / lanes);
  }
  KOKKOS_FORCEINLINE_FUNCTION static int lane_of(const Coordinates& position) {
    return static_cast<int>(static_cast<unsigned>(position[0]) / 2 % lanes);
  }
  KOKKOS_FORCEINLINE_FUNCTION const Words& words() const { return words_; }

  KOKKOS_FORCEINLINE_FUNCTION Site get(const Coordinates& position) const {
    return get_lane<Site>(words_[index_of(position)], lane_of(position));
  }

  /// Reads `count` consecutive sites along x.
  KOKKOS_FORCEINLINE_FUNCTION void get_row(const Coordinates& first, int count,
                                           Values& values) const {
    [[maybe_unused]] Array<bits::Word, 2> spins{};
    for_each_colour(first, count, [&](int odd, Words words, [[maybe_unused]] int lane, int sites) {
      if constexpr (lanes > 1) {
        spins[odd] = words[0] >> lane | (lane + sites > 32 ? words[1] << (32 - lane) : 0);
      } else {
        for (int i = 0; i < sites; ++i) values[2 * i + odd] = words[i];
      }
    });
    if constexpr (lanes > 1) {
      static_assert(std::endian::native == std::endian::little);
      Array<std::uint64_t, max_row / 8> bytes;
      for (int i = 0; i < max_row / 8; ++i)
        bytes[i] = spread(spins[0] >> 4 * i) | spread(spins[1] >> 4 * i) << 8U;
      values = math::bit_cast<Values>(bytes);
    }
  }

  /// Writes `count` consecutive sites along x. No other thread may write to their words.
  KOKKOS_FORCEINLINE_FUNCTION void set_row(const Coordinates& first, int count,
                                           const Values& values) const {
    for_each_colour(first, count, [&](int odd, Words words, [[maybe_unused]] int lane, int sites) {
      if constexpr (lanes > 1) {
        std::uint64_t spins = 0;
        for (int i = 0; i < sites; ++i) spins |= std::uint64_t{values[2 * i + odd]} << i;
        const std::uint64_t mask = ((std::uint64_t{1} << sites) - 1) << lane;
        for (int word = 0; 32 * word < lane + sites; ++word) {
          words[word] =
              bits::select(static_cast<bits::Word>(mask >> (32 * word)),
                           static_cast<bits::Word>(spins << lane >> (32 * word)), words[word]);
        }
      } else {
        for (int i = 0; i < sites; ++i) put(words, i, values[2 * i + odd]);
      }
    });
  }

 private:
  static constexpr unsigned lanes = sites_per_word<Site>;

  /// Calls `visit(odd, words, lane, sites)` for the even and the odd ones among `count` consecutive
  /// sites along x. `words` and `lane` locate the first of them.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_colour(const Coordinates& first, int count,
                                                   const Visit& visit) const {
    ERGODYN_UNROLL_INNER
    for (int odd = 0; odd < 2; ++odd) {
      const Coordinates position{first[0] + odd, first[1], first[2], first[3]};
      if (odd < count)
        visit(odd, words_ + index_of(position), lane_of(position), (count + 1 - odd) / 2);
    }
  }

  /// Moves bit i of a word to bit 16 i, for i below 4.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t spread(bits::Word word) {
    return (word & 15U) * std::uint64_t{0x200040008001} & 0x1000100010001;
  }

  Words words_;
  unsigned colour_words_;
  unsigned row_words_;
  Coordinates sides_;
};

}  // namespace ergodyn::detail::sweep
