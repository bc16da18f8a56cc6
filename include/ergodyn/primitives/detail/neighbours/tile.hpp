// What a kernel knows of a tile: which particles it stages, and where each cell's are.
#pragma once

#include <ergodyn/primitives/columns.hpp>
#include <ergodyn/primitives/detail/neighbours/grid.hpp>

#include <cstdint>

namespace ergodyn::detail::neighbours {

/// A place among a tile's staged particles. Slot 0 is beyond everyone's reach, and pads the lists.
using Slot = std::uint16_t;
inline constexpr int most_slots = 65535;
/// A list is read so many slots at a time.
inline constexpr int group_size = 8;

/// Starts a GPU's load into its L2 cache.
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

/// Where a slot's particle comes from.
class Source {
 public:
  Source() = default;
  KOKKOS_FORCEINLINE_FUNCTION Source(int particle, const Triple& image, std::uint8_t type)
      : bits_(static_cast<std::uint32_t>(particle) |
              std::uint64_t{byte(image[0]) | byte(image[1]) << 8U | byte(image[2]) << 16U |
                            byte(type) << 24U}
                  << 32U) {}

  KOKKOS_FORCEINLINE_FUNCTION int particle() const { return static_cast<int>(bits_ & 0xffffffffU); }
  KOKKOS_FORCEINLINE_FUNCTION bool in_image() const { return (bits_ >> 32U & 0xffffffU) != 0; }
  KOKKOS_FORCEINLINE_FUNCTION double image(int axis) const {
    return static_cast<std::int8_t>(bits_ >> (32 + 8 * axis));
  }
  KOKKOS_FORCEINLINE_FUNCTION int type() const { return static_cast<int>(bits_ >> 56U); }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t byte(int value) {
    return static_cast<std::uint8_t>(value);
  }

  std::uint64_t bits_;  // as separate members, a GPU would move them one by one
};

/// A staged particle. In float it is measured from the tile's centre, and so keeps its digits in a
/// box of any number of particles.
template <class Real>
struct alignas(4 * sizeof(Real)) Spot {
  Array<Real, 3> at;
  Real type;
};

template <class Real>
struct Pair {
  Array<Real, 3> d;  ///< from the other particle to this one
  Real r2;
  int type;
  int other_type;
};

/// Finds the cells near a point, in units of cells from the first staged one.
struct Search {
  Array<float, 3> per_length;  ///< the diagonal of the map from space to cells
  Array<float, 3> per_tilt;    ///< and the rest of it: xy, xz, yz
  Array<float, 3> radius;
  Array<float, 2> per_gap;  ///< 1/radius along y and z; 0 in a tilted box, whose gaps do not add
  Vector3 per_tile;         ///< a tile's share of each edge
};

struct TileMap {
  Grid grid;
  PeriodicBox box;  ///< when the particles were sorted
  Search search;
  const double* growth;     ///< of the box since then; null for none
  const int* cell_starts;   ///< in the sorted order
  const Index* row_starts;  ///< [tile][row], in `sources`
  Source* sources;
  Slot* cell_slots;  ///< [tile][row][cell, and one more]
  Slot* own_slots;   ///< by place in the sorted order

  KOKKOS_FORCEINLINE_FUNCTION int first_place(int tile) const {
    return cell_starts[tile * product(grid.own)];
  }
  KOKKOS_FORCEINLINE_FUNCTION Index first_source(int tile) const {
    return row_starts[Index{tile} * grid.rows()];
  }

  /// The tile of a place in the sorted order.
  KOKKOS_INLINE_FUNCTION int tile_of(Index place) const {
    int low = 0;
    for (auto high = static_cast<int>(product(grid.tiles)); high - low > 1;) {
      const int middle = low + (high - low) / 2;
      (first_place(middle) <= place ? low : high) = middle;
    }
    return low;
  }
};

template <class Real>
class Tile {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Tile(const TileMap& map, int number)
      : map_(map), number_(number), growth_(map.growth != nullptr ? *map.growth : 1) {
    const Index first = map.first_source(number);
    sources_ = map.sources + first;
    slots_ = static_cast<int>(map.first_source(number + 1) - first) + 1;
    const Triple at = map.grid.tile_at(number);
    Vector3 edges{};
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis)
      edges[axis] = math::fma(at[axis] + 0.5, map.search.per_tile[axis], -0.5);
    centre_ = plus_times(map.box.centre(), growth_, map.box.span(edges));
  }

  KOKKOS_FORCEINLINE_FUNCTION int slots() const { return slots_; }
  KOKKOS_FORCEINLINE_FUNCTION int own_slot(Index place) const { return map_.own_slots[place]; }
  KOKKOS_FORCEINLINE_FUNCTION int particle_in(int slot) const {
    return sources_[slot - 1].particle();
  }

  KOKKOS_FORCEINLINE_FUNCTION Source source(int slot) const { return sources_[slot - 1]; }

  /// What goes in a slot other than 0.
  KOKKOS_FORCEINLINE_FUNCTION Spot<Real> spot(const Rows<double>& positions, int slot) const {
    return spot(source(slot), positions[source(slot).particle()]);
  }

  KOKKOS_FORCEINLINE_FUNCTION Spot<Real> spot(Source source, Vector3 at) const {
    if (source.in_image())
      at = plus_times(at, growth_,
                      map_.box.span({source.image(0), source.image(1), source.image(2)}));
    return {staged(at), static_cast<Real>(source.type())};
  }

  KOKKOS_FORCEINLINE_FUNCTION Spot<Real> padding() const {
    const double far = 4 * growth_ * map_.grid.staged(1) / map_.search.per_length[1];
    return {staged(centre_ + Vector3{0, far, 0}), 0};
  }

  /// Calls visit(first slot, end) for each row of cells, cut to what is within the radius of `at`.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_run(const Array<Real, 3>& at,
                                                const Visit& visit) const {
    const Grid& grid = map_.grid;
    const Search& search = map_.search;
    const auto d =
        times(static_cast<float>(1 / growth_), converted<float>(difference(at, staged(centre_))));
    const auto along = [&](int axis, float tilt) {
      return d[axis] * search.per_length[axis] + tilt +
             0.5F * static_cast<float>(grid.staged(axis));
    };
    const float x = along(0, d[1] * search.per_tilt[0] + d[2] * search.per_tilt[1]);
    const float y = along(1, d[2] * search.per_tilt[2]);
    const float z = along(2, 0);
    const auto first = [](float low) { return math::max(0, static_cast<int>(low)); };
    const auto end = [&](int axis, float high) {
      return math::min(grid.staged(axis), static_cast<int>(high) + 1);
    };
    // The square of the distance to a slab of cells, in radii.
    const auto gap = [&](int axis, float from, int cell) {
      const float beyond = math::abs(static_cast<float>(cell) + 0.5F - from) - 0.5F;
      const float radii = (beyond + math::abs(beyond)) * 0.5F * search.per_gap[axis - 1];
      return radii * radii;
    };

    const int pitch = grid.staged(0) + 1;
    const Slot* const slots = map_.cell_slots + Index{number_} * grid.rows() * pitch;
    const int first_y = first(y - search.radius[1]);
    const int end_y = end(1, y + search.radius[1]);
    const int end_z = end(2, z + search.radius[2]);
    for (int layer = first(z - search.radius[2]); layer < end_z; ++layer) {
      const float left_by_z = 1 - gap(2, z, layer);
      for (int row = first_y; row < end_y; ++row) {
        const float left = left_by_z - gap(1, y, row);
        if (left <= 0) continue;
        const float half = search.radius[0] * math::sqrt(left);
        const Slot* const cells = slots + (layer * grid.staged(1) + row) * pitch;
        visit(int{cells[first(x - half)]}, int{cells[end(0, x + half)]});
      }
    }
  }

 private:
  // In double it stays as it is, so that a distance is the one that any other code would find.
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 3> staged(const Vector3& at) const {
    return converted<Real>(std::same_as<Real, double> ? at : difference(at, centre_));
  }

  const TileMap& map_;
  int number_;
  double growth_;
  const Source* sources_;
  int slots_;
  Vector3 centre_;
};

}  // namespace ergodyn::detail::neighbours
