// A kernel's view of one tile of the neighbour search: which particles it stages, and how to find
// those near a point. grid.hpp explains tiles and staging.
//
// A particle has three kinds of number in this folder:
// - `particle` is its row in the caller's array of positions;
// - `index` is its rank when all particles are sorted by cell;
// - `slot` is its rank among the particles that one tile stages, counted from 1, cell by cell along
//   each row. A particle has a slot in each tile whose halo holds it, and one for each periodic
//   image.
#pragma once

#include <ergodyn/primitives/columns.hpp>
#include <ergodyn/primitives/detail/neighbours/grid.hpp>
#include <ergodyn/primitives/detail/neighbours/launch_guard.hpp>

namespace ergodyn::detail::neighbours {

/// The number of a staged particle. Slot 0 holds a dummy that is out of range of all the others,
/// and pads the lists.
using Slot = std::uint16_t;
inline constexpr int max_slots = 65535;
/// The slots of a list that are read at once: 16 bytes on a GPU, and a SIMD vector on a CPU.
inline constexpr int group_size = 8;

/// Starts a load into a GPU's L2 cache. Does nothing on the host.
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

/// The particle that fills a slot, with its periodic image and its type. Bits 0 to 31 hold the
/// particle, the next three bytes the signed image along x, y and z, and the last byte the type.
class SlotSource {
 public:
  SlotSource() = default;
  KOKKOS_FORCEINLINE_FUNCTION SlotSource(int particle, const Int3& image, std::uint8_t type)
      : bits_(static_cast<std::uint32_t>(particle) |
              std::uint64_t{byte(image[0]) | byte(image[1]) << 8U | byte(image[2]) << 16U |
                            byte(type) << 24U}
                  << 32U) {}

  KOKKOS_FORCEINLINE_FUNCTION int particle() const { return static_cast<int>(bits_ & 0xffffffffU); }
  /// Whether the particle must be shifted, because the slot holds one of its periodic images.
  KOKKOS_FORCEINLINE_FUNCTION bool in_image() const { return (bits_ >> 32U & 0xffffffU) != 0; }
  KOKKOS_FORCEINLINE_FUNCTION double image(int axis) const {
    return static_cast<std::int8_t>(bits_ >> (32 + 8 * axis));
  }
  KOKKOS_FORCEINLINE_FUNCTION int type() const { return static_cast<int>(bits_ >> 56U); }
  /// Whether both are the same periodic image of the same particle.
  KOKKOS_FORCEINLINE_FUNCTION bool same_image(SlotSource other) const {
    return (bits_ ^ other.bits_) << 8U == 0;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t byte(int value) {
    return static_cast<std::uint8_t>(value);
  }

  std::uint64_t bits_;  // one word, which a GPU moves in one instruction
};

/// A particle in fast memory. In float, the position is relative to the centre of the tile, so its
/// precision does not depend on the size of the box. The type is a Real, so that one vector load
/// fetches the whole particle.
template <class Real>
struct alignas(4 * sizeof(Real)) StagedParticle {
  Array<Real, 3> position;
  Real type;
};

/// The `Count` further numbers of a particle that a job stages, such as a diameter. An Array cannot
/// be empty, so without any there is one that is never read.
template <class Real, int Count>
using Values = Array<Real, math::max(Count, 1)>;

/// The number of Values that a job stages. It gives them with `job.values(particle)`.
template <class Job>
inline constexpr int staged_values = 0;
template <class Job>
requires(Job::value_count > 0) inline constexpr int staged_values<Job> = Job::value_count;

/// All that a slot holds.
template <class Real, int Count>
struct SlotContent {
  StagedParticle<Real> particle;
  Values<Real, Count> values;
};

/// A tile that is staged in a CPU's cache. Its pairs are visited with SIMD instructions.
template <class Real, int Count>
struct CpuTile {
  static constexpr bool simd = true;
  const StagedParticle<Real>* particles;
  const Values<Real, Count>* values;

  KOKKOS_FORCEINLINE_FUNCTION const StagedParticle<Real>& operator[](int slot) const {
    return particles[slot];
  }
  KOKKOS_FORCEINLINE_FUNCTION SlotContent<Real, Count> content(int slot) const {
    return {particles[slot], Count > 0 ? values[slot] : Values<Real, Count>{}};
  }
};

/// Two particles, as the callback of sum_pairs receives them. Types count from 0.
template <class RealType, int Count = 0>
struct Pair {
  using Real = RealType;
  Array<Real, 3> d;  ///< from the other particle to this one
  Real r2;           ///< the square of d
  int type;
  int other_type;
  Values<Real, Count> values;
  Values<Real, Count> other_values;
};

/// Up to `width` chosen partners of each particle, such as the atoms that it is bonded to. Each is
/// a row of the caller's arrays, in a periodic image. An unused entry has the particle −1.
struct Partners {
  const SlotSource* entries = nullptr;  ///< [k][particle]
  Index particles = 0;
  int width = 0;

  KOKKOS_FORCEINLINE_FUNCTION SlotSource operator()(Index particle, int k) const {
    return entries[k * particles + particle];
  }

  KOKKOS_FORCEINLINE_FUNCTION bool contains(Index particle, SlotSource other) const {
    bool found = false;
    for (int k = 0; k < width; ++k) found = found || other.same_image((*this)(particle, k));
    return found;
  }
};

/// The constants with which a tile converts a position to cell coordinates, and finds the cells
/// within the search radius of it.
struct SearchGeometry {
  Array<float, 3> cells_per_length;  ///< diagonal of the map from space to cells
  Array<float, 3> cells_per_tilt;    ///< its xy, xz and yz elements
  Array<float, 3> radius;            ///< the search radius in cells, along each axis
  /// 1/radius along y and z. It is 0 in a tilted box, where distances along the axes do not add in
  /// quadrature, so that the whole bounding box of the sphere is searched.
  Array<float, 2> inverse_radius;
  /// The range of cell coordinates from which a search may start. A particle that has left the box
  /// along an open axis belongs to the outermost cell, and searches from there.
  Array<float, 3> lowest;
  Array<float, 3> highest;
  Vector3 tile_fraction;  ///< the fraction of each edge that a tile spans
};

/// The device tables that say what every tile stages. TiledCellList owns them, and the kernels of
/// slot_tables.hpp fill them.
struct TileMap {
  Grid grid;
  PeriodicBox box;  ///< the box when the particles were sorted
  SearchGeometry search;
  /// Factors by which a barostat has stretched the box since then; null means 1.
  const Vector3* box_scale;
  const int* cell_starts;   ///< [cell]: index of its first particle
  const Index* row_starts;  ///< [tile][row]: offset of the row in `sources`
  SlotSource* sources;      ///< the slots of all tiles, end to end, without their slots 0
  /// [tile][row][cell]: first slot of the cell, and then the end of the row.
  Slot* cell_slots;
  Slot* own_slots;  ///< [index]: slot of the particle in the tile that owns it

  /// The index of the first particle that a tile owns.
  KOKKOS_FORCEINLINE_FUNCTION int first_index(int tile) const {
    return cell_starts[tile * product(grid.cells_per_tile)];
  }
  /// The offset of a tile's slot 1 in `sources`.
  KOKKOS_FORCEINLINE_FUNCTION Index first_source(int tile) const {
    return row_starts[Index{tile} * grid.rows()];
  }

  /// The tile that owns the particle with the given index, by bisection.
  KOKKOS_INLINE_FUNCTION int tile_of(Index index) const {
    int low = 0;
    for (auto high = static_cast<int>(product(grid.tiles)); high - low > 1;) {
      const int middle = low + (high - low) / 2;
      (first_index(middle) <= index ? low : high) = middle;
    }
    return low;
  }
};

/// One tile, as a kernel sees it. `Real` is the precision of its staged particles.
template <class Real>
class Tile {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Tile(const TileMap& map, int number) : map_(map), number_(number) {
    const Index first = map.first_source(number);
    sources_ = map.sources + first;
    slots_ = static_cast<int>(map.first_source(number + 1) - first) + 1;
    const Int3 coordinates = map.grid.tile_at(number);
    Vector3 edges{};
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis)
      edges[axis] = math::fma(coordinates[axis] + 0.5, map.search.tile_fraction[axis], -0.5);
    centre_ = plus_times(map.box.centre(), box_scale(), map.box.span(edges));
  }

  /// The number of slots, including slot 0.
  KOKKOS_FORCEINLINE_FUNCTION int slots() const { return slots_; }
  KOKKOS_FORCEINLINE_FUNCTION int own_slot(Index index) const { return map_.own_slots[index]; }
  KOKKOS_FORCEINLINE_FUNCTION int particle_in(int slot) const {
    return sources_[slot - 1].particle();
  }

  KOKKOS_FORCEINLINE_FUNCTION SlotSource source(int slot) const { return sources_[slot - 1]; }

  /// The present box.
  KOKKOS_FORCEINLINE_FUNCTION PeriodicBox box() const {
    return map_.box_scale != nullptr ? map_.box.scaled(*map_.box_scale) : map_.box;
  }

  /// Shifts a particle's position to the periodic image that `source` names.
  KOKKOS_FORCEINLINE_FUNCTION Vector3 in_image(SlotSource source, const Vector3& position) const {
    if (!source.in_image()) return position;
    const Vector3 shift = map_.box.span({source.image(0), source.image(1), source.image(2)});
    if (map_.box_scale == nullptr) return position + shift;
    return plus_times(position, *map_.box_scale, shift);
  }

  /// Reads the particle of a slot other than 0 from global memory.
  KOKKOS_FORCEINLINE_FUNCTION StagedParticle<Real> load(const Rows<double>& positions,
                                                        int slot) const {
    return load(source(slot), positions[source(slot).particle()]);
  }

  /// Shifts a position that has already been read to its periodic image, and converts it for
  /// staging.
  KOKKOS_FORCEINLINE_FUNCTION StagedParticle<Real> load(SlotSource source, Vector3 position) const {
    return {to_staged(in_image(source, position)), static_cast<Real>(source.type())};
  }

  /// The dummy particle of slot 0. It lies four widths of the staged region away along y, or if
  /// that axis is open, so far that its squared distance only just fits a float.
  KOKKOS_FORCEINLINE_FUNCTION StagedParticle<Real> padding() const {
    const double width =
        box_scale()[1] * map_.grid.staged_cells(1) / map_.search.cells_per_length[1];
    return {to_staged(centre_ + Vector3{0, map_.box.open[1] ? 1e19 : 4 * width, 0}), 0};
  }

  /// Calls visit(first, end) with the range of slots in each row of cells that the search sphere
  /// around `position` touches. Each range is cut to the cells under the sphere's chord in that
  /// row.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_nearby_run(const Array<Real, 3>& position,
                                                       const Visit& visit) const {
    const Grid& grid = map_.grid;
    const SearchGeometry& search = map_.search;
    auto d = vector_cast<float>(difference(position, to_staged(centre_)));
    if (const Vector3* scale = map_.box_scale)
      d = times(vector_cast<float>(Vector3{1 / (*scale)[0], 1 / (*scale)[1], 1 / (*scale)[2]}), d);
    const auto along = [&](int axis, float tilt) {
      const float cell = d[axis] * search.cells_per_length[axis] + tilt +
                         0.5F * static_cast<float>(grid.staged_cells(axis));
      return math::min(math::max(cell, search.lowest[axis]), search.highest[axis]);
    };
    const float x = along(0, d[1] * search.cells_per_tilt[0] + d[2] * search.cells_per_tilt[1]);
    const float y = along(1, d[2] * search.cells_per_tilt[2]);
    const float z = along(2, 0);
    const auto first = [](float low) { return math::max(0, static_cast<int>(low)); };
    const auto end = [&](int axis, float high) {
      return math::min(grid.staged_cells(axis), static_cast<int>(high) + 1);
    };
    // The squared distance, in search radii, from a coordinate to a slab of cells.
    const auto gap = [&](int axis, float from, int cell) {
      const float beyond = math::abs(static_cast<float>(cell) + 0.5F - from) - 0.5F;
      const float radii = (beyond + math::abs(beyond)) * 0.5F * search.inverse_radius[axis - 1];
      return radii * radii;
    };

    const int pitch = grid.staged_cells(0) + 1;
    const Slot* const slots = map_.cell_slots + Index{number_} * grid.rows() * pitch;
    const int first_y = first(y - search.radius[1]);
    const int end_y = end(1, y + search.radius[1]);
    const int end_z = end(2, z + search.radius[2]);
    for (int layer = first(z - search.radius[2]); layer < end_z; ++layer) {
      const float remaining_after_z = 1 - gap(2, z, layer);
      for (int row = first_y; row < end_y; ++row) {
        const float remaining = remaining_after_z - gap(1, y, row);
        if (remaining <= 0) continue;
        const float half_chord = search.radius[0] * math::sqrt(remaining);
        const Slot* const cells = slots + (layer * grid.staged_cells(1) + row) * pitch;
        visit(int{cells[first(x - half_chord)]}, int{cells[end(0, x + half_chord)]});
      }
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Vector3 box_scale() const {
    return map_.box_scale != nullptr ? *map_.box_scale : Vector3{1, 1, 1};
  }

  // In double a position is left unchanged, so that distances have the bits that any other code
  // would compute.
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 3> to_staged(const Vector3& position) const {
    return vector_cast<Real>(std::same_as<Real, double> ? position : difference(position, centre_));
  }

  const TileMap& map_;
  int number_;
  const SlotSource* sources_;
  int slots_;
  Vector3 centre_;
};

/// The sizes for which the buffers are allocated. A build that exceeds one is cancelled and
/// repeated.
struct Capacity {
  Index sources = 0;   ///< slots of all tiles together
  int slots = 0;       ///< slots of one tile
  int owned = 0;       ///< particles that a tile may own before the grid is refined
  int neighbours = 0;  ///< entries in one particle's list
};

/// The particles that are only neighbours, because another rank owns them. They are the caller's
/// last rows, and no job is run for them.
struct Ghosts {
  const int* order = nullptr;  ///< [index]: the particle; null if there are no ghosts
  int first = 0;               ///< the first particle that is a ghost

  KOKKOS_FORCEINLINE_FUNCTION bool contains(Index index) const {
    return order != nullptr && order[index] >= first;
  }
};

/// The arguments of a kernel that stages every tile; see traverse.hpp.
struct Traversal {
  TileMap map;
  Rows<double> positions;
  LaunchGuard guard;
  Capacity capacity;
  Index particles;
  int mean_owned;  ///< particles that an occupied tile is expected to own
  Ghosts ghosts;

  /// The slots to allocate for staging a tile. A vector load may run one group past the last slot.
  KOKKOS_FORCEINLINE_FUNCTION int staging_size() const { return capacity.slots + group_size; }
};

}  // namespace ergodyn::detail::neighbours
