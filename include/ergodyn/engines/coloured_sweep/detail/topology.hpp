// Topology: which sites of a lattice are neighbours, and a colouring in which no two neighbours
// have the same colour.
//
// Positions here are along the lattice's own axes. Direction 2k is −offset k, and direction 2k + 1
// is +offset k. A colouring for updates is independent of the storage, which is always the
// checkerboard of geometry.hpp.
#pragma once

#include <ergodyn/engines/coloured_sweep/parameters.hpp>

#include <algorithm>
#include <optional>

namespace ergodyn::detail::sweep {

inline constexpr int max_colours = 32;
/// The limit on an offset's components.
inline constexpr int max_reach = 8;

/// The colour of x is Σ weight_i (x_i mod period_i), modulo `colours`.
struct Colouring {
  Coordinates period;
  Coordinates weight;
  int colours;

  KOKKOS_FORCEINLINE_FUNCTION int of(const Coordinates& position) const {
    int sum = 0;
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < max_axes; ++axis) {
      if (period[axis] > 1) sum += weight[axis] * (position[axis] % period[axis]);
    }
    return sum % colours;
  }
};

struct Topology {
  int dimensions;
  Coordinates sides;  ///< 1 along the axes that the lattice lacks
  unsigned open;      ///< a bit for each axis that is not periodic
  int offset_count;
  Array<Array<std::int16_t, max_axes>, max_offsets> offsets;
  /// Whether this is the periodic hypercubic lattice, which the tuned kernels serve.
  bool is_checkerboard;
  Colouring colouring;

  /// Checks a lattice, and colours it. Throws an InputError if it cannot.
  static Topology of(const std::vector<Index>& size, const Offsets& given,
                     const Array<bool, max_axes>& open_axes);

  /// Moves `position` to its neighbour. Returns false if that lies beyond an open edge. The axes
  /// before `FirstAxis` are left alone.
  template <int FirstAxis = 0>
  KOKKOS_FORCEINLINE_FUNCTION bool move(Coordinates& position, int direction) const {
    bool exists = true;
    ERGODYN_UNROLL_INNER
    for (int axis = FirstAxis; axis < max_axes; ++axis) {
      const int offset = offsets[direction / 2][axis];
      const int moved = position[axis] + (direction % 2 == 0 ? -offset : offset);
      position[axis] = wrapped(moved, sides[axis]);
      exists = exists && (position[axis] == moved || (open >> axis & 1U) == 0);
    }
    return exists;
  }

  /// The sites, numbered with x varying fastest.
  KOKKOS_FORCEINLINE_FUNCTION Box sites() const { return {{}, sides}; }

  /// The farthest that an offset reaches along an axis.
  int reach(int axis) const {
    int farthest = 0;
    for (int k = 0; k < offset_count; ++k)
      farthest = std::max(farthest, std::abs(offsets[k][axis]));
    return farthest;
  }

 private:
  /// Whether a colouring fits the periodic axes, and tells every site from its neighbours. Both
  /// kinds that are tried are invariant under translation, so one site stands for all.
  bool is_coloured_by(const Colouring& tried) const {
    for (int axis = 0; axis < dimensions; ++axis) {
      const int period = tried.period[axis];
      const int wrap = tried.weight[axis] * (sides[axis] % period);
      if ((open >> axis & 1U) == 0 && wrap % tried.colours != 0) return false;
    }
    for (int k = 0; k < offset_count; ++k) {
      Coordinates neighbour{};
      for (int axis = 0; axis < dimensions; ++axis)
        neighbour[axis] = offsets[k][axis] + max_reach * tried.period[axis];
      if (tried.of(neighbour) == 0) return false;
    }
    return true;
  }

  /// Finds the fewest colours among two kinds of colouring: a linear function of the position
  /// modulo their number, as for the triangular lattice's three; and a cell in which each site has
  /// its own.
  std::optional<Colouring> find_colouring() const {
    for (int colours = 2; colours <= max_colours; ++colours) {
      Box choices{{}, {1, 1, 1, 1}};
      for (int axis = 0; axis < dimensions; ++axis) choices.size[axis] = colours;
      for (Index choice = 0; choice < choices.cells(); ++choice) {
        const Coordinates digits = choices.at(choice);
        Colouring cell{digits + Coordinates{1, 1, 1, 1}, {}, 1};
        for (int axis = 0; axis < dimensions; ++axis)
          cell.weight[axis] = std::exchange(cell.colours, cell.colours * cell.period[axis]);
        if (cell.colours == colours && is_coloured_by(cell)) return cell;
        const Colouring linear{choices.size, digits, colours};
        if (is_coloured_by(linear)) return linear;
      }
    }
    return std::nullopt;
  }
};

inline Topology Topology::of(const std::vector<Index>& size, const Offsets& given,
                             const Array<bool, max_axes>& open_axes) {
  const std::string prefix = concat("size is ", join(size, "x"), "; ");
  require(!size.empty() && size.size() <= max_axes, prefix, "it must have 1 to 4 sides");
  for (std::size_t axis = size.size(); axis < max_axes; ++axis)
    require(!open_axes.values[axis], prefix, "`open` names an axis that it lacks");
  Topology lattice{};
  lattice.dimensions = static_cast<int>(size.size());
  lattice.sides = {1, 1, 1, 1};
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    require(size[axis] >= 2 && size[axis] < Index{1} << 30, prefix,
            "each side must be at least 2, and below 2^30");
    lattice.sides.values[axis] = static_cast<int>(size[axis]);
    if (open_axes.values[axis]) lattice.open |= 1U << axis;
  }

  const Offsets hypercubic = hypercubic_offsets(lattice.dimensions);
  const Offsets& table = given.empty() ? hypercubic : given;
  require_within<Index>("the number of offsets", std::ssize(table), 1, max_offsets);
  const auto same = [](const Coordinates& a, const Coordinates& b) {
    return std::equal(a.values, a.values + max_axes, b.values);
  };
  for (const Coordinates& offset : table) {
    const std::string name = concat(
        "the offset (", join(std::vector(offset.values, offset.values + max_axes), ", "), ")");
    for (int axis = 0; axis < max_axes; ++axis) {
      require(offset[axis] >= -max_reach && offset[axis] <= max_reach, name,
              " has a component beyond ±", max_reach);
      require(std::abs(offset[axis]) < lattice.sides[axis], prefix, name, " does not fit in it");
      lattice.offsets[lattice.offset_count][axis] = static_cast<std::int16_t>(offset[axis]);
    }
    require(!same(offset, {}), name, " makes a site its own neighbour");
    for (const Coordinates* other = table.data(); other != &offset; ++other)
      require(!same(offset, *other) && !same(offset + *other, {}), name,
              " repeats a bond; list each in one direction only");
    ++lattice.offset_count;
  }

  const bool is_hypercubic =
      std::equal(table.begin(), table.end(), hypercubic.begin(), hypercubic.end(), same);
  lattice.is_checkerboard = is_hypercubic && lattice.open == 0;
  for (int axis = 0; axis < lattice.dimensions && is_hypercubic; ++axis)
    require(lattice.sides[axis] % 2 == 0 || (lattice.open >> axis & 1U) != 0, prefix,
            "each side must be even if it is periodic, or there is no checkerboard colouring");
  const std::optional<Colouring> colouring = lattice.find_colouring();
  require(colouring.has_value(), prefix, "with these neighbours it has no colouring of at most ",
          max_colours, " colours. Make each periodic side a multiple of a small number, such as 6");
  lattice.colouring = *colouring;
  return lattice;
}

}  // namespace ergodyn::detail::sweep
