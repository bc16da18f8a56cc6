// The neighbour lists of a resident system: how they are built, and how threads sum over them.
//
// An entry has 16 bits: the other atom, and for each axis whether the pair crosses the boundary.
// An atom in the lower half of the box can only meet images below it, and the other way round, so
// the head of its list holds the three signs. The list is cut into pieces, one for each thread
// that sums it. Its entries are ordered by their remainder modulo `pieces`, so that those threads
// mostly read different banks of shared memory.
//
// An atom has no list if it has too many neighbours, or if the box is so thin that it meets an atom
// in several images. It then visits every image of every atom, which is slow but never fails.
#pragma once

#include <ergodyn/engines/pair_forces/detail/resident/launch.hpp>
#include <ergodyn/primitives/detail/neighbours/shared_tile.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// The low bits of an entry and of a head are for the axes. Above them an entry has the atom, and a
/// head the length of a piece.
inline constexpr unsigned axis_bits = 3;
/// The length that marks an atom without a list.
inline constexpr unsigned unlisted = 0xffffU >> axis_bits;
/// A box that is thinner than this share of the lists' radius has collapsed.
inline constexpr double collapsed_width_in_radii = 0.125;

/// The steps in building an atom's list. The searchers put the atoms that pass the coarse test in a
/// queue, turn those that pass the exact test into entries, and then write these out.
struct BuildList {
  static constexpr int mask_bits = 32;
  /// The result of `entry_of` for an atom that is not a neighbour.
  static constexpr unsigned no_entry = 0xffffU;

  /// The atoms that have passed one searcher's coarse test. The highest bit of a mask stands for
  /// the first of its atoms.
  struct Candidates {
    static constexpr int words = max_atoms / searchers / mask_bits;
    Array<std::uint32_t, words> masks;
    int count;

    KOKKOS_FORCEINLINE_FUNCTION void append_to(neighbours::Slot* queue, int searcher) const {
      ERGODYN_UNROLL
      for (int word = 0; word < words; ++word) {
        const int last = CoarsePoints::atom_of(searcher, (word + 1) * mask_bits - 1);
        for (std::uint32_t mask = masks[word]; mask != 0;) {
          const int bit = bits::highest(mask);
          mask ^= 1U << bit;
          *queue++ = static_cast<neighbours::Slot>(last - searchers * bit);
        }
      }
    }
  };

  Search search;
  const FixedPoint* points;
  const CoarsePoints* coarse;
  const neighbours::Partners& excluded;
  neighbours::SlotGroup* groups;
  std::uint32_t* heads;
  int capacity;
  int atoms;

  KOKKOS_FORCEINLINE_FUNCTION Candidates candidates(const FixedPoint& own, int searcher) const {
    constexpr int size = CoarsePoints::size;
    const std::uint32_t own_bytes = CoarsePoints::of(own);
    const int minus_radius2 = -search.coarse_radius2;
    const int mine = (atoms - CoarsePoints::atom_of(searcher, 0) + searchers - 1) / searchers;
    Candidates found{};
    ERGODYN_UNROLL
    for (int word = 0; word < Candidates::words; ++word) {
      const int count = math::min(mine - word * mask_bits, int{mask_bits});
      if (count <= 0) break;
      const CoarsePoints* const next = coarse + (word * mask_bits / size * searchers + searcher);
      std::uint32_t near = 0;
      ERGODYN_UNROLL
      for (int group = 0; group < mask_bits / size; ++group) {
        // A searcher that has fewer atoms repeats its last group, so that no load waits for a
        // branch.
        const CoarsePoints others = next[math::min(group, (count - 1) / size) * searchers];
        ERGODYN_UNROLL
        for (int k = 0; k < size; ++k) {
          const int excess = CoarsePoints::add_squares(own_bytes - others.bytes[k], minus_radius2);
          near = near << 1U | static_cast<std::uint32_t>(excess) >> 31U;
        }
      }
      found.masks[word] = near >> (mask_bits - count) << (mask_bits - count);
      found.count += bits::count(found.masks[word]);
    }
    return found;
  }

  KOKKOS_FORCEINLINE_FUNCTION unsigned entry_of(int atom, const FixedPoint& own, int other) const {
    const FixedPoint point = points[other];
    const unsigned entry = static_cast<unsigned>(other) << axis_bits | search.crossings(own, point);
    return search.is_near(own, point) && other != atom ? entry : no_entry;
  }

  /// Returns the entry, or `no_entry` if it is that of an excluded partner.
  KOKKOS_FORCEINLINE_FUNCTION unsigned unless_excluded(int atom, const FixedPoint& own,
                                                       unsigned entry) const {
    neighbours::Int3 image{};
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if ((entry >> axis & 1U) != 0) image[axis] = own.s[axis] >> 31U != 0 ? 1 : -1;
    }
    return excluded.contains(atom, {static_cast<int>(entry >> axis_bits), image, 0}) ? no_entry
                                                                                     : entry;
  }

  /// Writes one searcher's share of the `count` entries, and the head. Each piece is padded to
  /// whole groups with a dummy, which is staged after the last atom.
  KOKKOS_FORCEINLINE_FUNCTION void write(int atom, const FixedPoint& own, int searcher,
                                         const neighbours::Slot* entries, int count) const {
    constexpr int size = neighbours::group_size;
    const int length = (count + pieces - 1) / pieces;
    const bool fits = !search.is_thin && length <= capacity * size;
    unsigned head = (fits ? static_cast<unsigned>(length) : unlisted) << axis_bits;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) head |= own.s[axis] >> 31U << axis;
    if (searcher == 0) heads[atom] = head;
    if (!fits) return;
    const int piece = searcher & (pieces - 1);
    const int first = piece * length;
    const int end = math::min(first + length, count);
    const auto entry = [&](int k) -> std::uint32_t {
      return first + k < end ? entries[first + k] : static_cast<unsigned>(atoms) << axis_bits;
    };
    // The searchers of a piece each write one word of a group.
    static_assert(searchers / pieces == size / 2);
    const auto word = static_cast<int>(static_cast<unsigned>(searcher) / pieces);
    neighbours::SlotGroup* group = groups + (atom * pieces + piece);
    ERGODYN_NO_UNROLL
    for (int place = 0; place < length; place += size, group += atoms * pieces)
      group->words[word] = entry(place + 2 * word) | entry(place + 2 * word + 1) << 16U;
  }
};

/// Sums the pairs in one piece of an atom's list. `Add` is one of the functors of
/// force_kernels.hpp, and `Tile` a SharedTile of all atoms.
template <class Real, class Tile, class Add>
struct SumPiece {
  static constexpr int count = Add::count;
  using Sums = Array<Real, count>;

  /// The head and the first group of a piece, which are loaded well before they are needed.
  struct Start {
    unsigned head;
    neighbours::SlotGroup group;
  };

  Tile tile;
  Add add;
  const System& system;
  int atoms;
  const PeriodicBox& box;  ///< the present one
  bool is_tilted;
  const neighbours::Partners& excluded;

  KOKKOS_FORCEINLINE_FUNCTION Start start_of(int atom, int piece) const {
    return {system.heads[atom], system.groups[atom * pieces + piece]};
  }

  KOKKOS_FORCEINLINE_FUNCTION Sums operator()(int atom, int piece, const Start& start) const {
    const auto length = static_cast<int>(start.head >> axis_bits);
    if (length == unlisted) return over_all_images(atom, piece);
    const auto own = tile.content(atom);
    const auto toward_images = [&](int axis, Real distance) {
      return (start.head >> axis & 1U) != 0 ? distance : -distance;
    };
    Array<Real, 3> shifted;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      shifted[axis] =
          own.particle.position[axis] - toward_images(axis, static_cast<Real>(box.lengths[axis]));
    const auto pair_of = [&](std::uint32_t entry) {
      auto image = own;
      ERGODYN_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if ((entry >> axis & 1U) != 0) image.particle.position[axis] = shifted[axis];
      }
      return neighbours::pair_of(image, tile.content(static_cast<int>(entry >> axis_bits)));
    };
    const auto tilt = [&](auto& pair, std::uint32_t entry) {
      const auto tilts = vector_cast<Real>(box.tilts);
      const Real along_y = (entry & 2U) != 0 ? toward_images(1, 1) : 0;
      const Real along_z = (entry & 4U) != 0 ? toward_images(2, 1) : 0;
      pair.d[0] = math::fma(-along_z, tilts[1], math::fma(-along_y, tilts[0], pair.d[0]));
      pair.d[1] = math::fma(-along_z, tilts[2], pair.d[1]);
      pair.r2 = squared(pair.d);
    };

    // Four pairs at once hide the latency of their arithmetic.
    Sums sums{};
    const auto visit = [&](std::uint32_t low, std::uint32_t high) {
      const Array<std::uint32_t, 4> entries{low & 0xffffU, low >> 16U, high & 0xffffU, high >> 16U};
      decltype(pair_of(0)) pairs[]{pair_of(entries[0]), pair_of(entries[1]), pair_of(entries[2]),
                                   pair_of(entries[3])};
      if (is_tilted) {
        ERGODYN_UNROLL
        for (int k = 0; k < 4; ++k) tilt(pairs[k], entries[k]);
      }
      ERGODYN_UNROLL
      for (const auto& pair : pairs) add(sums, pair);
    };
    neighbours::SlotGroup next = start.group;
    constexpr int size = neighbours::group_size;
    ERGODYN_NO_UNROLL
    for (int done = 0; done < length; done += size) {
      const neighbours::SlotGroup group = next;
      if (done + size < length)
        next = system.groups[((done / size + 1) * atoms + atom) * pieces + piece];
      visit(group.words[0], group.words[1]);
      if (done + size / 2 < length) visit(group.words[2], group.words[3]);
    }
    return sums;
  }

  KOKKOS_FORCEINLINE_FUNCTION Sums over_all_images(int atom, int piece) const {
    const double radius = system.constants.radius;
    neighbours::Int3 reach{};
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis < box.dimensions && !box.open[axis])
        reach[axis] = static_cast<int>(
            ::floor(math::min(radius / box.width(axis), 2 / collapsed_width_in_radii) + 0.5));
    }
    const neighbours::Int3 sides{2 * reach[0] + 1, 2 * reach[1] + 1, 2 * reach[2] + 1};
    const auto own = tile.content(atom);
    Sums sums{};
    ERGODYN_NO_UNROLL
    for (int other = piece; other < atoms; other += pieces) {
      auto pair = neighbours::pair_of(own, tile.content(other));
      const Vector3 direct = vector_cast<double>(pair.d);
      const neighbours::Int3 nearest = vector_cast<int>(box.nearest_image(direct));
      ERGODYN_NO_UNROLL
      for (int k = 0; k < sides[0] * sides[1] * sides[2]; ++k) {
        const neighbours::Int3 offset{k % sides[0], k / sides[0] % sides[1],
                                      k / sides[0] / sides[1]};
        const neighbours::Int3 image = nearest + difference(offset, reach);
        const neighbours::SlotSource source{other, image, 0};
        pair.d = vector_cast<Real>(difference(direct, box.span(vector_cast<double>(image))));
        pair.r2 = squared(pair.d);
        if (pair.r2 < radius * radius && (other != atom || source.in_image()) &&
            !excluded.contains(atom, source))
          add(sums, pair);
      }
    }
    return sums;
  }
};

}  // namespace ergodyn::detail::pair_forces::resident
