// The neighbour lists of a resident system, which has no cells: an atom is tested against all
// others, at their nearest images. A quick test in 8-bit coordinates comes first.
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

/// The low bits of an entry and of a head are for the axes. Above them an entry has the atom, and a
/// head the length of a lane's piece.
inline constexpr unsigned axis_bits = 3;
/// The length that marks an atom without a list.
inline constexpr unsigned unlisted = 0xffffU >> axis_bits;
/// A box that is thinner than this share of the lists' radius has collapsed.
inline constexpr double min_width_in_radii = 0.125;

/// The fractional coordinates of an atom in units of 2⁻³², so that their differences wrap around
/// the box by themselves.
struct alignas(16) FixedPoint {
  Array<std::uint32_t, 3> s;
};

/// Four atoms that one lane tests, each as the highest byte of its three FixedPoint coordinates.
struct alignas(16) CoarsePoints {
  static constexpr int size = 4;
  /// The most by which the length of a difference is wrong, from rounding and from borrows between
  /// the bytes.
  static constexpr double max_error = 3;

  Array<std::uint32_t, size> bytes;

  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t of(const FixedPoint& point) {
    return (point.s[0] >> 16U & 0xff00U) | (point.s[1] >> 8U & 0xff0000U) |
           (point.s[2] & 0xff000000U);
  }

  /// Stores an atom in an array that is indexed [its candidate number / size][lane].
  KOKKOS_FORCEINLINE_FUNCTION static void set(CoarsePoints* all, int atom,
                                              const FixedPoint& point) {
    all[atom / (lanes * size) * lanes + atom % lanes].bytes[atom / lanes % size] = of(point);
  }

  /// Returns `start` plus the squares of the four signed bytes.
  KOKKOS_FORCEINLINE_FUNCTION static int add_squares(std::uint32_t word, int start) {
#ifdef __CUDA_ARCH__
    return __dp4a(static_cast<int>(word), static_cast<int>(word), start);
#else
    for (; word != 0; word >>= 8U)
      start += static_cast<std::int8_t>(word) * static_cast<std::int8_t>(word);
    return start;
#endif
  }
};

/// The constants with which the lists are built in one box.
struct Search {
  Array<Vector3, 3> reciprocal;  ///< each gives a FixedPoint coordinate of a position in the box
  Array<float, 3> lengths;       ///< per unit of a FixedPoint, as are the tilts
  Array<float, 3> tilts;
  float radius2;
  int coarse_radius2;  ///< of a sphere in coarse coordinates that holds the sphere of the search
  unsigned periodic;   ///< a bit for each axis
  double min_width;    ///< among the periodic axes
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
    double stretch2 = 0;  // Gershgorin's bound on the square of the coordinates' gradient
    for (const Vector3& a : search.reciprocal.values) {
      double row = 0;
      for (const Vector3& b : search.reciprocal.values) row += math::abs(dot(a, b));
      stretch2 = math::max(stretch2, row);
    }
    const double coarse =
        256 * math::min(padded * math::sqrt(stretch2), 1.0) + CoarsePoints::max_error;
    search.coarse_radius2 = static_cast<int>(coarse * coarse) + 1;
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
  const CoarsePoints* coarse;
  neighbours::Partners excluded;
  neighbours::SlotGroup* groups;
  neighbours::Slot* heads;
  int capacity;
  int atoms;

  KOKKOS_FORCEINLINE_FUNCTION void find(int atom, int lane, Found& found) const {
    test_all(atom, lane, found);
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
    unsigned head = (fits ? static_cast<unsigned>(length) : unlisted) << axis_bits;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis) head |= own.s[axis] >> 31U << axis;
    if (lane == 0) heads[atom] = static_cast<neighbours::Slot>(head);
    if (!fits || count == 0) return;

    // The staged atom after the last is a dummy, which pads the pieces to a multiple of four.
    const unsigned dummy = static_cast<unsigned>(atoms) << axis_bits;
    if (count + lane < lanes * length)
      put(atom, (count + lane) / length, (count + lane) % length, dummy);
    for (int place = length; place % 4 != 0; ++place) put(atom, lane, place, dummy);
    int piece = before / length;
    int place = before % length;
    for (int word = 0, left = found.count; left > 0; ++word) {
      for (std::uint32_t mask = found.masks[word]; mask != 0; --left) {
        const int bit = bits::highest(mask);
        mask ^= 1U << bit;
        const int other = lane + lanes * (word * mask_bits + mask_bits - 1 - bit);
        put(atom, piece, place,
            static_cast<unsigned>(other) << axis_bits | crossings(own, points[other]));
        if (++place < length) continue;
        place = 0;
        ++piece;
      }
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void test_all(int atom, int lane, Found& found) const {
    constexpr int size = CoarsePoints::size;
    const FixedPoint own = points[atom];
    const std::uint32_t own_bytes = CoarsePoints::of(own);
    const int candidates = (atoms - lane + lanes - 1) / lanes;
    int total = 0;
    for (int first = 0; first < candidates; first += mask_bits) {
      const int count = math::min(candidates - first, int{mask_bits});
      const CoarsePoints* next = coarse + (first / size * lanes + lane);
      std::uint32_t near = 0;
      int tested = 0;
      for (; tested < count; tested += size, next += lanes) {
        const CoarsePoints others = *next;
        ERGODYN_UNROLL
        for (int k = 0; k < size; ++k) {
          const int excess =
              CoarsePoints::add_squares(own_bytes - others.bytes[k], -search.coarse_radius2);
          near = near << 1U | static_cast<std::uint32_t>(excess) >> 31U;
        }
      }
      near = near >> (tested - count) << (mask_bits - count);
      const int last = lane + lanes * (first + mask_bits - 1);
      for (std::uint32_t left = near; left != 0;) {
        const int bit = bits::highest(left);
        left ^= 1U << bit;
        if (!is_near(own, points[last - lanes * bit])) near ^= 1U << bit;
      }
      found.masks[first / mask_bits] = near;
      total += bits::count(near);
    }
    found.count = total;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_near(const FixedPoint& own, FixedPoint other) const {
    Array<float, 3> s;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      s[axis] = static_cast<float>(static_cast<std::int32_t>(own.s[axis] - other.s[axis]));
    Array<float, 3> d = times(search.lengths, s);
    d[0] = math::fma(s[2], search.tilts[1], math::fma(s[1], search.tilts[0], d[0]));
    d[1] = math::fma(s[2], search.tilts[2], d[1]);
    return squared(d) < search.radius2;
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
  KOKKOS_FORCEINLINE_FUNCTION unsigned crossings(const FixedPoint& own, FixedPoint other) const {
    unsigned crossed = 0;
    ERGODYN_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      // The atoms lie in different halves, and the difference has wrapped around.
      const std::uint32_t a = own.s[axis];
      const std::uint32_t b = other.s[axis];
      crossed = crossed << 1U | ((a ^ b) & ~(a ^ (a - b))) >> 31U;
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
    constexpr unsigned size = neighbours::group_size;
    const auto group = static_cast<unsigned>(place) / size;
    reinterpret_cast<neighbours::Slot*>(
        groups +
        atom *
            lanes)[(group * static_cast<unsigned>(atoms * lanes) + static_cast<unsigned>(piece)) *
                       size +
                   static_cast<unsigned>(place) % size] = static_cast<neighbours::Slot>(entry);
  }
};

/// Sums one lane's share of an atom's pairs. `Add` is one of the functors of force_kernels.hpp, and
/// `Tile` a SharedTile of all atoms.
template <class Real, class Tile, class Add>
struct SumLane {
  static constexpr int count = Add::count;
  using Sums = Array<Real, count>;

  /// The head and the first groups of a lane's piece, which are loaded well before they are needed.
  struct Start {
    unsigned head;
    neighbours::SlotGroup first;
    neighbours::SlotGroup second;
  };

  Tile tile;
  Add add;
  const neighbours::SlotGroup* groups;
  const neighbours::Slot* heads;
  int atoms;
  Array<Real, 3> lengths;
  bool is_tilted;
  const PeriodicBox& box;  ///< the present one
  const double& radius;
  const neighbours::Partners& excluded;

  KOKKOS_FORCEINLINE_FUNCTION Start start_of(int atom, int lane) const {
    const neighbours::SlotGroup* const first = groups + (atom * lanes + lane);
    return {heads[atom], first[0], first[atoms * lanes]};
  }

  KOKKOS_FORCEINLINE_FUNCTION Sums operator()(int atom, int lane, const Start& start) const {
    const auto length = static_cast<int>(start.head >> axis_bits);
    if (length == unlisted) return over_all_images(atom, lane);
    const auto own = tile.content(atom);
    const auto toward_images = [&](int axis, Real distance) {
      return (start.head >> axis & 1U) != 0 ? distance : -distance;
    };
    Array<Real, 3> shifted;
    ERGODYN_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      shifted[axis] = own.particle.position[axis] - toward_images(axis, lengths[axis]);
    const auto pair_of = [&](std::uint32_t entry) {
      auto image = own;
      ERGODYN_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if ((entry >> axis & 1U) != 0) image.particle.position[axis] = shifted[axis];
      }
      return neighbours::pair_of(image, tile.content(static_cast<int>(entry >> axis_bits)));
    };
    const auto tilted_pair_of = [&](std::uint32_t entry) {
      auto pair = pair_of(entry);
      if ((entry & 2U) != 0) pair.d[0] -= toward_images(1, static_cast<Real>(box.tilts[0]));
      if ((entry & 4U) != 0) pair.d[0] -= toward_images(2, static_cast<Real>(box.tilts[1]));
      if ((entry & 4U) != 0) pair.d[1] -= toward_images(2, static_cast<Real>(box.tilts[2]));
      pair.r2 = squared(pair.d);
      return pair;
    };

    // Four pairs at once hide the latency of their arithmetic. A tilted box takes a slower loop,
    // and so does the end of a piece that has just one or two entries left.
    Sums sums{};
    const auto visit = [&](std::uint32_t low, std::uint32_t high, int left) {
      if (left > 2 && !is_tilted) {
        const auto a = pair_of(low & 0xffffU);
        const auto b = pair_of(low >> 16U);
        const auto c = pair_of(high & 0xffffU);
        const auto d = pair_of(high >> 16U);
        add(sums, a);
        add(sums, b);
        add(sums, c);
        add(sums, d);
        return;
      }
      ERGODYN_NO_UNROLL
      for (int k = 0; k < math::min(left, 4); k += 2, low = high) {
        const auto a = tilted_pair_of(low & 0xffffU);
        const auto b = tilted_pair_of(low >> 16U);
        add(sums, a);
        add(sums, b);
      }
    };
    neighbours::SlotGroup group = start.first;
    neighbours::SlotGroup next = start.second;
    constexpr int size = neighbours::group_size;
    ERGODYN_NO_UNROLL
    for (int done = 0; done < length; done += size / 2) {
      visit(group.words[0], group.words[1], length - done);
      if (done % size == 0) {
        group.words[0] = group.words[2];
        group.words[1] = group.words[3];
        continue;
      }
      group = next;
      const int later = done / size + 2;
      if (later * size < length) next = groups[(later * atoms + atom) * lanes + lane];
    }
    return sums;
  }

  KOKKOS_FORCEINLINE_FUNCTION Sums over_all_images(int atom, int lane) const {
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
