// The neighbour lists of a resident system, which has no cells: an atom is tested against all
// others, at their nearest images.
//
// An entry has 16 bits: the other atom, and for each axis whether the pair crosses the boundary.
// An atom in the lower half of the box can only meet images below it, and the other way round, so
// the head of its list holds the three signs. The list is cut into one piece for each lane. Its
// entries are ordered by their remainder modulo the lanes, so that the lanes mostly read different
// banks of shared memory.
//
// An atom has no list if it has too many neighbours, or if the box is so thin that it meets an atom
// in several images. It then visits every image of every atom, which is slow but never fails.
#pragma once

#include <ergodyn/engines/pair_forces/detail/resident/launch.hpp>
#include <ergodyn/primitives/detail/neighbours/shared_tile.hpp>

namespace ergodyn::detail::pair_forces::resident {

/// The low bits of an entry hold the atom, and those of a head the length of a lane's piece.
inline constexpr unsigned index_bits = 13;
inline constexpr unsigned index_mask = (1U << index_bits) - 1;
/// The length that marks an atom without a list.
inline constexpr unsigned unlisted = index_mask;
/// A box that is thinner than this share of the lists' radius has collapsed.
inline constexpr double min_width_in_radii = 0.125;

/// The fractional coordinates of an atom in units of 2⁻³², so that their differences wrap around
/// the box by themselves.
struct alignas(16) FixedPoint {
  Array<std::uint32_t, 3> s;
};

/// The constants with which the lists are built in one box.
struct Search {
  Array<Vector3, 3> reciprocal;  ///< each gives a FixedPoint coordinate of a position in the box
  Array<float, 3> lengths;       ///< per unit of a FixedPoint, as are the tilts
  Array<float, 3> tilts;
  float radius2;
  unsigned periodic;  ///< a bit for each axis
  double min_width;   ///< among the periodic axes
  bool is_thin;

  /// An open axis gets a longer period. Atoms beyond it then only add harmless entries.
  KOKKOS_FUNCTION static Search of(const PeriodicBox& box, double radius) {
    Search search{};
    search.min_width = HUGE_VAL;
    Vector3 units{};
    for (int axis = 0; axis < box.dimensions; ++axis) {
      const Vector3 reciprocal = box.reciprocal_edge(axis);
      const double width = math::reciprocal_root(squared(reciprocal));
      const double period = box.open[axis] ? 2 + 3 * radius / width : 1;
      search.reciprocal[axis] = times(1 / period, reciprocal);
      units[axis] = 0x1p-32 * period;
      if (box.open[axis]) continue;
      search.periodic |= 1U << axis;
      search.min_width = math::min(search.min_width, width);
    }
    const Vector3 lengths = times(units, box.lengths);
    const Vector3 tilts = times(Vector3{units[1], units[2], units[2]}, box.tilts);
    search.lengths = vector_cast<float>(lengths);
    search.tilts = vector_cast<float>(tilts);
    // The margin covers the rounding of float, and of the positions to a FixedPoint.
    const double padded = radius * (1 + 1e-4) + 8 * math::sqrt(squared(lengths) + squared(tilts));
    search.radius2 = static_cast<float>(padded * padded);
    search.is_thin = search.min_width <= 2 * padded;
    return search;
  }

  /// `d` is the position relative to the origin of the box.
  KOKKOS_FORCEINLINE_FUNCTION FixedPoint fixed(const Vector3& d) const {
    FixedPoint point;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      double s = dot(reciprocal[axis], d);
      if ((periodic >> axis & 1U) == 0) s -= ::floor(s);
      point.s[axis] = static_cast<std::uint32_t>(math::min(math::max(s * 0x1p32, 0.0), 0x1p32 - 1));
    }
    return point;
  }
};

/// One lane's part in building an atom's list. Lane k tests the atoms k, k + lanes, and so on.
struct BuildList {
  static constexpr int mask_bits = 32;
  /// The atoms that a lane has found. The highest bit of a mask stands for its first candidate.
  struct Found {
    Array<std::uint32_t, max_atoms / lanes / mask_bits> masks;
    int count;
  };

  Search search;
  const FixedPoint* points;
  neighbours::Partners excluded;
  neighbours::SlotGroup* groups;
  neighbours::Slot* heads;
  int capacity;
  int atoms;

  KOKKOS_FORCEINLINE_FUNCTION void find(int atom, int lane, Found& found) const {
    search.tilts[0] != 0 || search.tilts[1] != 0 || search.tilts[2] != 0
        ? test_all<true>(atom, lane, found)
        : test_all<false>(atom, lane, found);
    drop(atom, lane, found);
    for (int k = 0; k < excluded.width; ++k) {
      const neighbours::SlotSource partner = excluded(atom, k);
      const int other = partner.particle();
      if (other >= 0 && partner.same_image({other, image_of(atom, other), 0}))
        drop(other, lane, found);
    }
  }

  /// Writes what the lane has found. The lower lanes have found `before` atoms, and all `count`.
  KOKKOS_FORCEINLINE_FUNCTION void write(int atom, int lane, const Found& found, int before,
                                         int count) const {
    const int length = (count + lanes - 1) / lanes;
    const bool fits = !search.is_thin && length <= capacity * neighbours::group_size;
    const FixedPoint own = points[atom];
    unsigned head = fits ? static_cast<unsigned>(length) : unlisted;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) head |= own.s[axis] >> 31U << (index_bits + axis);
    if (lane == 0) heads[atom] = static_cast<neighbours::Slot>(head);
    if (!fits || count == 0) return;

    // The staged atom after the last is a dummy, which pads the pieces to an even length.
    const auto dummy = static_cast<unsigned>(atoms);
    if (count + lane < lanes * length)
      put(atom, (count + lane) / length, (count + lane) % length, dummy);
    if (length % 2 != 0) put(atom, lane, length, dummy);
    int piece = before / length;
    int place = before % length;
    for (int word = 0, left = found.count; left > 0; ++word) {
      for (std::uint32_t mask = found.masks[word]; mask != 0; --left) {
        const int bit = bits::highest(mask);
        mask ^= 1U << bit;
        const int other = lane + lanes * (word * mask_bits + mask_bits - 1 - bit);
        put(atom, piece, place,
            static_cast<unsigned>(other) | crossings(own, points[other]) << index_bits);
        if (++place < length) continue;
        place = 0;
        ++piece;
      }
    }
  }

 private:
  template <bool Tilted>
  KOKKOS_FORCEINLINE_FUNCTION void test_all(int atom, int lane, Found& found) const {
    const FixedPoint own = points[atom];
    const int candidates = (atoms - lane + lanes - 1) / lanes;
    found.count = 0;
    for (int first = 0; first < candidates; first += mask_bits) {
      const int count = math::min(candidates - first, int{mask_bits});
      const FixedPoint* const others = points + lane + lanes * first;
      std::uint32_t near = 0;
      const auto test = [&](int k) {
        const FixedPoint other = others[lanes * k];
        Array<float, 3> s;
        ERGODYN_UNROLL
        for (int axis = 0; axis < 3; ++axis)
          s[axis] = static_cast<float>(static_cast<std::int32_t>(own.s[axis] - other.s[axis]));
        Array<float, 3> d = times(search.lengths, s);
        if constexpr (Tilted) {
          d[0] = math::fma(s[2], search.tilts[1], math::fma(s[1], search.tilts[0], d[0]));
          d[1] = math::fma(s[2], search.tilts[2], d[1]);
        }
        const float excess =
            math::fma(d[2], d[2], math::fma(d[1], d[1], math::fma(d[0], d[0], -search.radius2)));
        near = near << 1U | math::bit_cast<std::uint32_t>(excess) >> 31U;
      };
      int k = 0;
      ERGODYN_NO_UNROLL
      for (; k + 4 <= count; k += 4) {
        ERGODYN_UNROLL
        for (int u = 0; u < 4; ++u) test(k + u);
      }
      ERGODYN_NO_UNROLL
      for (; k < count; ++k) test(k);
      found.masks[first / mask_bits] = near << (mask_bits - count);
      found.count += bits::count(near);
    }
  }

  /// Removes an atom, if this lane has found it.
  KOKKOS_FORCEINLINE_FUNCTION static void drop(int other, int lane, Found& found) {
    if (other % lanes != lane) return;
    std::uint32_t& mask = found.masks[other / lanes / mask_bits];
    const std::uint32_t bit = 0x80000000U >> (other / lanes % mask_bits);
    found.count -= (mask & bit) != 0 ? 1 : 0;
    mask &= ~bit;
  }

  /// A bit for each periodic axis along which the nearest image of `other` lies outside the box.
  KOKKOS_FORCEINLINE_FUNCTION unsigned crossings(const FixedPoint& own,
                                                 const FixedPoint& other) const {
    unsigned crossed = 0;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const bool lies_above = static_cast<std::int32_t>(own.s[axis] - other.s[axis]) < 0;
      crossed |= (lies_above != (own.s[axis] < other.s[axis]) ? 1U : 0U) << axis;
    }
    return crossed & search.periodic;
  }

  KOKKOS_FORCEINLINE_FUNCTION neighbours::Int3 image_of(int atom, int other) const {
    const unsigned crossed = crossings(points[atom], points[other]);
    neighbours::Int3 image{};
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if ((crossed >> axis & 1U) != 0) image[axis] = points[atom].s[axis] >> 31U != 0 ? 1 : -1;
    }
    return image;
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(int atom, int piece, int place, unsigned entry) const {
    constexpr int size = neighbours::group_size;
    neighbours::SlotGroup* const group = groups + ((place / size * atoms + atom) * lanes + piece);
    reinterpret_cast<neighbours::Slot*>(group)[place % size] = static_cast<neighbours::Slot>(entry);
  }
};

/// Sums one lane's share of an atom's pairs. `Add` is one of the functors of force_kernels.hpp, and
/// `Tile` a SharedTile of all atoms.
template <class Real, class Tile, class Add>
struct SumLane {
  static constexpr int count = Add::count;
  using Sums = Array<Real, count>;

  Tile tile;
  Add add;
  const System& system;
  const PeriodicBox& box;  ///< the present one
  const neighbours::Partners& excluded;
  int atoms;

  KOKKOS_FORCEINLINE_FUNCTION Sums operator()(int atom, int lane) const {
    const neighbours::SlotGroup* next = system.groups + (atom * lanes + lane);
    neighbours::SlotGroup group = *next;
    const unsigned head = system.heads[atom];
    if ((head & index_mask) == unlisted) return over_all_images(atom, lane);

    const auto own = tile.content(atom);
    const Array<Real, 3>& position = own.particle.position;
    Array<Real, 3> signs;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      signs[axis] = (head >> (index_bits + axis) & 1U) != 0 ? 1 : -1;
    const Array<Real, 3> shifted =
        difference(position, times(signs, vector_cast<Real>(box.lengths)));
    const Array<Real, 3> tilts =
        times(Array<Real, 3>{signs[1], signs[2], signs[2]}, vector_cast<Real>(box.tilts));
    const bool tilted = box.tilted();
    const auto crosses = [](int entry, int axis) {
      return (entry >> (index_bits + axis) & 1) != 0;
    };
    const auto pair_of = [&](int entry) {
      auto image = own;
      ERGODYN_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        image.particle.position[axis] = crosses(entry, axis) ? shifted[axis] : position[axis];
      return neighbours::pair_of(image, tile.content(entry & int{index_mask}));
    };
    const auto tilt = [&](auto& pair, int entry) {
      if (crosses(entry, 1)) pair.d[0] -= tilts[0];
      if (crosses(entry, 2)) pair.d[0] -= tilts[1];
      if (crosses(entry, 2)) pair.d[1] -= tilts[2];
    };

    Sums sums{};
    constexpr int size = neighbours::group_size;
    ERGODYN_NO_UNROLL
    for (auto left = static_cast<int>(head & index_mask); left > 0; left -= size) {
      const neighbours::SlotGroup current = group;
      if (left > size) group = *(next += atoms * lanes);  // loads while this group is visited
      ERGODYN_UNROLL
      for (int k = 0; k < size; k += 2) {
        if (k >= left) break;
        auto first = pair_of(current[k]);
        auto second = pair_of(current[k + 1]);
        if (tilted) {
          tilt(first, current[k]);
          tilt(second, current[k + 1]);
        }
        first.r2 = squared(first.d);
        second.r2 = squared(second.d);
        add(sums, first);
        add(sums, second);
      }
    }
    return sums;
  }

  KOKKOS_FORCEINLINE_FUNCTION Sums over_all_images(int atom, int lane) const {
    const double radius = system.constants.radius;
    neighbours::Int3 reach{};
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis < box.dimensions && !box.open[axis])
        reach[axis] =
            static_cast<int>(math::min(radius / box.width(axis), 2 / min_width_in_radii) + 0.5);
    }
    const neighbours::Int3 sides{2 * reach[0] + 1, 2 * reach[1] + 1, 2 * reach[2] + 1};
    const auto own = tile.content(atom);
    Sums sums{};
    ERGODYN_NO_UNROLL
    for (int other = lane; other < atoms; other += lanes) {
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
