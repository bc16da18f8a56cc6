// The boundary conditions of a Domain. Each ghost cell beyond an end of the whole grid is a copy of
// a cell inside: its periodic image or its mirror image. Ghosts between ranks are filled by the
// halo exchange instead, which must come first.
#pragma once

#include <ergodyn/engines/stencil/apply.hpp>

namespace ergodyn::detail::stencil {

/// Maps a ghost's index along one axis to the index of the cell that it copies.
struct ImageMap {
  int cells = 1;  ///< length of the axis
  int sign = 1;   ///< −1 for a mirror
  int below = 0;  ///< shift for indices below 0
  int above = 0;  ///< shift for indices from `cells` up

  /// A periodic axis that is divided among ranks needs no copies, since its halo exchange wraps
  /// round.
  static ImageMap of(int cells, bool mirrored, bool is_divided) {
    if (mirrored) return {cells, -1, -1, 2 * cells - 1};
    return is_divided ? ImageMap{cells} : ImageMap{cells, 1, cells, -cells};
  }

  bool needs_copies() const { return below != 0; }

  /// An index inside the grid maps to itself.
  KOKKOS_FORCEINLINE_FUNCTION int operator()(int index) const {
    const int beyond = sign * index + (index < 0 ? below : above);
    return static_cast<unsigned>(index) < static_cast<unsigned>(cells) ? index : beyond;
  }
};

/// Stencil: sets one ghost cell of component `component + next` to the value of its image.
template <class T>
struct CopyImage {
  GridView<T> grid;
  Array<ImageMap, 3> images;
  int component;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z, int next = 0) const {
    grid(component + next, grid.cell(x, y, z)) =
        grid(component + next, grid.cell(images[0](x), images[1](y), images[2](z)));
  }
};

/// GPU kernel: fills the ghosts of all six faces, for several components, in one launch.
template <class T>
struct FillFaces {
  CopyImage<T> copy;
  Array<Box, 6> faces;     ///< the ghosts at low x, high x, low y and so on
  Array<Index, 7> starts;  ///< running sum of their cells

  KOKKOS_FUNCTION void operator()(Index i) const {
    int next = 0;
    for (; i >= starts[6]; i -= starts[6]) ++next;
    int face = 0;
    while (i >= starts[face + 1]) ++face;
    const Coordinates at = faces[face].at(static_cast<unsigned>(i - starts[face]));
    copy(at[0], at[1], at[2], next);
  }
};

/// Fills a rank's ghost cells that lie outside the whole grid.
template <class T>
class BoundaryGhosts {
 public:
  /// `all` is the rank's cells with their ghosts.
  BoundaryGhosts(const GridView<T>& grid, const Array<ImageMap, 3>& images, const Box& all)
      : fill_{{grid, images, 0}, {}, {}} {
    // Each face is cut off what remains, so that no ghost belongs to two faces.
    Box rest = all;
    for (int face = 5; face >= 0; --face) {
      const int axis = face / 2;
      if (!images[axis].needs_copies()) continue;
      const int begin = rest.begin[axis];
      const int end = begin + rest.size[axis];
      const int depth = math::max(0, face % 2 == 0 ? -begin : end - images[axis].cells);
      fill_.faces[face] = rest.along(axis, face % 2 == 0 ? begin : end - depth, depth);
      rest = rest.along(axis, face % 2 == 0 ? begin + depth : begin, end - begin - depth);
    }
    for (int face = 0; face < 6; ++face)
      fill_.starts[face + 1] = fill_.starts[face] + fill_.faces[face].cells();
  }

  /// Queues the copies for `count` components from `first`.
  template <class Space>
  void fill(const Space& space, std::string_view label, int first, int count) const {
    FillFaces<T> all = fill_;
    all.copy.component = first;
    if constexpr (is_cpu<Space>) {
      for (; all.copy.component < first + count; ++all.copy.component) {
        for (const Box& face : all.faces.values) apply_stencil(space, label, face, all.copy);
      }
    } else {
      for_each_irregular<128>(space, label, count * all.starts[6], all);
    }
  }

 private:
  FillFaces<T> fill_;
};

}  // namespace ergodyn::detail::stencil
