// Several components on a three-dimensional grid that is cut among ranks.
#pragma once

#include <ergodyn/comm/halo.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn {

/// What a stencil sees of a grid. Places are those of the whole grid, on any rank.
template <class T>
struct GridView {
  T* data = nullptr;
  Index first = 0;  ///< the cell at (0, 0, 0), which need not be stored
  Index row = 0;    ///< from a cell to the next along y
  Index plane = 0;  ///< along z
  Index pitch = 0;  ///< and to the same cell of the next component

  GridView() = default;
  GridView(T* memory, const Box& stored)
      : data(memory),
        first(stored.number_of({0, 0, 0, 0})),
        row(stored.size[0]),
        plane(row * stored.size[1]),
        pitch(pitch_of(stored)) {}

  /// Components that were a power of two apart would compete for the same lines of a cache.
  static Index pitch_of(const Box& stored) {
    return detail::ceil_div(stored.cells(), 1024) * 1024 + 96;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index cell(int x, int y, int z) const {
    return first + z * plane + y * row + x;
  }
  KOKKOS_FORCEINLINE_FUNCTION Index stride(int axis) const {
    return axis == 0 ? 1 : (axis == 1 ? row : plane);
  }
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int component, Index at) const {
    return data[component * pitch + at];
  }
};

/// The cells that are in both.
inline Box overlap_of(const Box& a, const Box& b) {
  Box both = a;
  for (int axis = 0; axis < most_axes; ++axis) {
    const int begin = std::max(a.begin[axis], b.begin[axis]);
    const int end = std::min(a.begin[axis] + a.size[axis], b.begin[axis] + b.size[axis]);
    both = both.along(axis, begin, std::max(0, end - begin));
  }
  return both;
}

/// It starts as zeros. A rank stores its own cells, and `depth` ghosts at both ends of each axis
/// that is cut. An uncut axis has none, so a stencil must stay that far from the ends of the whole
/// grid.
template <class T, ExecutionSpace Space>
class StencilGrid {
 public:
  struct Shape {
    Coordinates cells;  ///< of the whole grid
    Box owned;
    int components;
    int depth;
    int most_exchanged = components;
    Reach reach = Reach::faces;
  };

  StencilGrid(const Space& space, const Cartesian& ranks, const Shape& shape)
      : space_(space),
        shape_(shape),
        halo_(space, ranks, shape.owned, shape.depth, shape.most_exchanged, shape.reach),
        memory_(zeros<T>(space, "ergodyn::stencil::grid",
                         shape.components * GridView<T>::pitch_of(stored()))) {}

  const Box& owned() const { return shape_.owned; }
  const Box& stored() const { return halo_.whole(); }
  GridView<T> view() const { return {memory_.data(), stored()}; }

  /// Sends the edges of some components, once the instance's work so far is done.
  void start_exchange(int first, int count) {
    halo_.start({memory_.data() + first * view().pitch, count, view().pitch});
  }
  /// Waits for the messages, and queues the filling of the ghosts.
  void finish_exchange() { halo_.finish(); }

  /// The own cells of some components. Loading leaves the ghosts as they were.
  void serialize(Archive& archive, const std::string& name, int first, int count) const {
    for (int component = first; component < first + count; ++component)
      archive.grid(space_, detail::concat(name, component),
                   memory_.data() + component * view().pitch, {shape_.cells, owned(), stored()});
  }

 private:
  Space space_;
  Shape shape_;
  Halo<T, Space> halo_;
  Buffer<T, Space> memory_;
};

}  // namespace ergodyn
