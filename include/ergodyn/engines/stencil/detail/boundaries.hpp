// The boundary conditions of a Domain. Each ghost cell beyond an end of the whole grid is a copy of
// a cell inside: its periodic image or its mirror image. Ghosts between ranks are filled by the
// halo exchange instead, which must come first.
#pragma once

#include <ergodyn/engines/stencil/apply.hpp>

namespace ergodyn::detail::stencil {

/// Maps a ghost's index along one axis to the index of the cell that it copies. With no
/// shifts, the axis needs no copies.
struct ImageMap {
  int cells = 1;  ///< length of the axis
  int sign = 1;   ///< −1 for a mirror
  int below = 0;  ///< shift for indices below 0
  int above = 0;  ///< shift for indices from `cells` up

  /// An index inside the grid maps to itself.
  KOKKOS_FORCEINLINE_FUNCTION int operator()(int index) const {
    const int beyond = sign * index + (index < 0 ? below : above);
    return static_cast<unsigned>(index) < static_cast<unsigned>(cells) ? index : beyond;
  }
};

/// Stencil: sets one ghost cell of component `component + next` to the value of its image.
template <class T, class LayoutTag>
struct CopyImage {
  GridView<T, LayoutTag> grid;
  Array<ImageMap, 3> images;
  int component;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z, int next = 0) const {
    grid(component + next, grid.cell(x, y, z)) =
        grid(component + next, grid.cell(images[0](x), images[1](y), images[2](z)));
  }
};

/// Fills a rank's ghost cells that lie outside the whole grid. It is also the GPU's kernel, which
/// fills all six faces, for several components, in one launch.
template <class T, class LayoutTag>
struct BoundaryGhosts {
  CopyImage<T, LayoutTag> copy;
  Array<Box, 6> faces{};     ///< the ghosts at low x, high x, low y and so on
  Array<Index, 7> starts{};  ///< running sum of their cells

  /// `all` is the rank's cells with their ghosts.
  BoundaryGhosts(const GridView<T, LayoutTag>& grid, const Array<ImageMap, 3>& images,
                 const Box& all)
      : copy{grid, images, 0} {
    // Each face is cut off what remains, so that no ghost belongs to two faces.
    Box rest = all;
    for (int face = 5; face >= 0; --face) {
      const int axis = face / 2;
      if (images[axis].below == 0) continue;
      const int begin = rest.begin[axis];
      const int end = begin + rest.size[axis];
      const int depth = math::max(0, face % 2 == 0 ? -begin : end - images[axis].cells);
      faces[face] = rest.along(axis, face % 2 == 0 ? begin : end - depth, depth);
      rest = rest.along(axis, face % 2 == 0 ? begin + depth : begin, end - begin - depth);
    }
    for (int face = 0; face < 6; ++face) starts[face + 1] = starts[face] + faces[face].cells();
  }

  /// Queues the copies for `count` components from `first`.
  template <class Space>
  void fill(const Space& space, int first, int count) {
    const char* const label = "ergodyn::stencil::boundaries";
    copy.component = first;
    if constexpr (is_cpu<Space>) {
      for (; copy.component < first + count; ++copy.component) {
        for (const Box& face : faces.values) apply_stencil(space, label, face, copy);
      }
    } else {
      for_each_irregular<128>(space, label, count * starts[6], *this);
    }
  }

  /// Fills ghost number i, counting through the faces of one component after another.
  KOKKOS_FUNCTION void operator()(Index i) const {
    int next = 0;
    for (; i >= starts[6]; i -= starts[6]) ++next;
    int face = 0;
    while (i >= starts[face + 1]) ++face;
    const Coordinates at = faces[face].at(static_cast<unsigned>(i - starts[face]));
    copy(at[0], at[1], at[2], next);
  }
};

}  // namespace ergodyn::detail::stencil
