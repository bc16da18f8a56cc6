// What a kernel knows of a tile: which particles it stages, and where each cell's are.
#pragma once

#include <ergodyn/primitives/columns.hpp>
#include <ergodyn/primitives/neighbours/grid.hpp>

#include <cstdint>

namespace ergodyn::detail::neighbours {

/// A place among a tile's staged particles. Slot 0 is beyond everyone's reach, and pads the lists.
using Slot = std::uint16_t;
inline constexpr int most_slots = 65535;

/// Where a slot's particle comes from.
struct alignas(8) Source {
  int particle;
  Array<std::int8_t, 3> image;
  std::uint8_t type;
};

/// A staged particle. In float it is measured from the tile's centre, and so keeps its digits in a
/// box of any size.
template <class Real>
struct alignas(4 * sizeof(Real)) Spot {
  Array<Real, 3> at;
  Real type;
};

/// Finds the cells near a point, in units of cells from the first staged one.
struct Search {
  Array<float, 3> per_length;  ///< the diagonal of the map from space to cells
  Array<float, 3> per_tilt;    ///< and the rest of it: xy, xz, yz
  Array<float, 3> radius;
  Array<float, 2> per_gap;  ///< 1/radius along y and z; 0 in a tilted box, whose gaps do not add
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
      edges[axis] = (at[axis] + 0.5) / map.grid.tiles[axis] - 0.5;
    centre_ = plus_times(map.box.centre(), growth_, map.box.span(edges));
  }

  KOKKOS_FORCEINLINE_FUNCTION int slots() const { return slots_; }
  KOKKOS_FORCEINLINE_FUNCTION int own_slot(Index place) const { return map_.own_slots[place]; }
  KOKKOS_FORCEINLINE_FUNCTION int particle_in(int slot) const {
    return sources_[slot - 1].particle;
  }

  /// What goes in a slot other than 0.
  KOKKOS_FORCEINLINE_FUNCTION Spot<Real> spot(const Rows<double>& positions, int slot) const {
    const Source source = source_of(slot);
    Vector3 at = positions[source.particle];
    if (source.image[0] != 0 || source.image[1] != 0 || source.image[2] != 0)
      at = plus_times(at, growth_, map_.box.span(converted<double>(source.image)));
    return {staged(at), static_cast<Real>(source.type)};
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
  KOKKOS_FORCEINLINE_FUNCTION Source source_of(int slot) const {
#ifdef __CUDA_ARCH__  // one load, and not five
    return math::bit_cast<Source>(__ldg(reinterpret_cast<const long long*>(sources_) + slot - 1));
#else
    return sources_[slot - 1];
#endif
  }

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
