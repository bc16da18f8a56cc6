// The kernels of a Swendsen–Wang step.
//
// Clusters are found by union–find, and named by their first site, so that no bit depends on the
// order of the threads. A field is one more spin, number 0, that is bonded to all and never flips.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>
#include <ergodyn/models/ising/detail/forest.hpp>

namespace ergodyn::detail::ising {

struct BondChances {
  std::uint64_t pair;
  std::uint64_t field;
};

/// What the four kernels of a step share. Site i is node i + 1.
template <class Generator>
struct Clusters {
  // A site's mark has a bit for the bond along each axis, if it is yet to be joined, and these.
  static constexpr unsigned flips = 1U << most_axes;
  static constexpr unsigned coin = 2 * flips;  // which its cluster follows, if it is the first site
  static constexpr unsigned to_field = 2 * coin;

  sweep::Lattices<bool> lattices;
  const BondChances* chances;  // for each group
  unsigned ferromagnet;        // 0 or 1
  unsigned field_is_up;
  std::uint32_t* parents;
  std::uint8_t* marks;
  Index step;

  struct Site {
    Index lattice;
    std::uint32_t number;
    Forest forest;
  };
  KOKKOS_FORCEINLINE_FUNCTION Site site_of(Index item) const {
    const Index sites = lattices.geometry.sites.cells();
    const Index lattice = lattices.count > 1 ? item / sites : 0;
    return {lattice,
            static_cast<std::uint32_t>(item - lattice * sites),
            {parents + lattice * (sites + 1)}};
  }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t node_at(const Coordinates& place) const {
    return static_cast<std::uint32_t>(lattices.geometry.sites.number_of(place)) + 1;
  }
};

/// The spins along x, through one site.
class Row {
 public:
  Row() = default;
  KOKKOS_FORCEINLINE_FUNCTION Row(const sweep::Geometry& geometry,
                                  const sweep::Window<bool>& window, const Coordinates& site) {
    const Coordinates first = geometry.with_x(site, 0);
    even_ = &window.at(sweep::colour_of(first), first);
    odd_ = &window.at(1 - sweep::colour_of(first), first);
  }

  KOKKOS_FORCEINLINE_FUNCTION unsigned operator[](int x) const {
    return ((x & 1) != 0 ? +odd_ : +even_)[x >> 6] >> (x >> 1 & 31) & 1U;
  }

 private:
  const bits::Word* even_ = nullptr;
  const bits::Word* odd_ = nullptr;
};

/// For `length` sites of a row, draws the bonds toward −x, −y, ... and to the field. A site's first
/// bond to a lower one gives its parent.
template <class Generator>
struct DrawBonds : Clusters<Generator> {
  int length;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const sweep::Geometry& geometry = this->lattices.geometry;
    const auto [lattice, first, forest] = this->site_of(item * length);
    const auto window = this->lattices[lattice];
    const BondChances chance = this->chances[window.group];
    const Coordinates place = geometry.sites.at(first);
    const int side = geometry.x_of(geometry.sites.size);
    const auto in_use = [&](int axis) {
      return axis == 0 || (geometry.dimensions > 1 && geometry.sites.size[axis] > 1);
    };

    Array<Row, most_axes> rows;
    Array<std::uint32_t, most_axes> back{1, 0, 0, 0};  // in nodes
    ERGODYN_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      if (!in_use(axis)) continue;
      const Coordinates other = axis == 0 ? place : geometry.beside(place, axis, -1);
      rows[axis] = {geometry, window, other};
      if (axis > 0) back[axis] = first + 1 - this->node_at(other);
    }

    if (first == 0) forest.parent[0] = 0;
    for (int i = 0; i < length; ++i) {
      const int x = geometry.x_of(place) + i;
      const std::uint32_t node = first + static_cast<std::uint32_t>(i) + 1;
      Draws<Generator> draws(window.key, node, this->step);
      const RandomBlock random = draws.block();
      // With fewer than four axes, the first block has a word to spare.
      const bool more = chance.field > 0 || geometry.dimensions == most_axes;
      const RandomBlock rest = more ? draws.block() : RandomBlock{random[2], 0, 0, 0};

      // In arithmetic, since no branch here could be predicted.
      const unsigned own = rows[0][x];
      unsigned mark = (rest[0] & this->coin) |
                      (own == this->field_is_up && rest[1] < chance.field ? this->to_field : 0);
      std::uint32_t parent = node;
      ERGODYN_UNROLL
      for (int axis = 0; axis < most_axes; ++axis) {
        if (!in_use(axis)) continue;
        const unsigned other = rows[axis][axis > 0 ? x : wrapped(x - 1, side)];
        const unsigned bond =
            (own ^ other ^ this->ferromagnet) & unsigned{random[axis] < chance.pair};
        const unsigned adopts =
            bond & unsigned{parent == node} & unsigned{(axis > 0 ? place[axis] : x) > 0};
        parent -= adopts * back[axis];
        mark |= (bond - adopts) << axis;
      }
      forest.parent[node] = parent;
      this->marks[item * length + i] = static_cast<std::uint8_t>(mark);
    }
  }
};

template <class Generator>
struct JoinBonds : Clusters<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const unsigned bonds = this->marks[item] & ~this->coin;
    if (bonds == 0) return;
    const auto [lattice, number, forest] = this->site_of(item);
    const sweep::Geometry& geometry = this->lattices.geometry;
    const Coordinates place = geometry.sites.at(number);
    ERGODYN_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      if ((bonds >> axis & 1U) == 0) continue;
      const Coordinates other = geometry.dimensions == 1
                                    ? geometry.beside(place, sweep::layer_axis, -1)
                                    : geometry.beside(place, axis, -1);
      forest.join(number + 1, this->node_at(other));
    }
    if ((bonds & this->to_field) != 0) forest.join(number + 1, 0);
  }
};

template <class Generator>
struct FollowCoins : Clusters<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const auto [lattice, number, forest] = this->site_of(item);
    const std::uint32_t root = forest.root(number + 1);
    const unsigned first = root == 0 ? 0 : this->marks[item - number + root - 1];
    this->marks[item] |= static_cast<std::uint8_t>((first & this->coin) / 2);
  }
};

/// One word of both colours.
template <class Generator>
struct FlipMarked : Clusters<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const sweep::Geometry& geometry = this->lattices.geometry;
    const Index lattice = item / geometry.words.cells();
    const Coordinates word = geometry.words.at(item % geometry.words.cells());
    const int x = 64 * geometry.x_of(word);
    const Coordinates first = geometry.with_x(word, x);
    const std::uint8_t* const mark =
        this->marks + lattice * geometry.sites.cells() + geometry.sites.number_of(first);
    const int pairs = math::min(32, (geometry.x_of(geometry.sites.size) - x) / 2);
    bits::Word even = 0;
    bits::Word odd = 0;
    for (int lane = 0; lane < pairs; ++lane) {
      even |= (mark[2 * lane] / this->flips & 1U) << lane;
      odd |= (mark[2 * lane + 1] / this->flips & 1U) << lane;
    }
    this->lattices[lattice].at(sweep::colour_of(first), word) ^= even;
    this->lattices[lattice].at(1 - sweep::colour_of(first), word) ^= odd;
  }
};

}  // namespace ergodyn::detail::ising
