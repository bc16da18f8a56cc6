// Several components on a three-dimensional grid that is cut among ranks.
#pragma once

#include <ergodyn/comm/halo.hpp>
#include <ergodyn/engines/stencil/grid_view.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn {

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
    int aligned_x = owned.begin[0];  ///< a sweep is quickest if its box begins here
  };

  StencilGrid(const Space& space, const Cartesian& ranks, const Shape& shape)
      : space_(space),
        shape_(shape),
        halo_(space, ranks, shape.owned, shape.depth, shape.most_exchanged, shape.reach),
        stored_(halo_.whole().along(0, halo_.whole().begin[0], padded_row(halo_.whole().size[0]))),
        memory_(zeros<T>(space, "ergodyn::stencil::grid",
                         shape.components * GridView<T>::pitch_of(stored_) + 3 * widest_line)),
        view_(aligned_start(), stored_) {}

  const Space& space() const { return space_; }
  const Box& owned() const { return shape_.owned; }
  /// With the ghosts, and unused cells at the end of each row.
  const Box& stored() const { return stored_; }
  const GridView<T>& view() const { return view_; }

  /// Whole cache lines. A GPU is quicker with up to four times as much, if that wastes little.
  static int padded_row(int cells) {
    const auto padded = [&](int line) {
      return static_cast<int>(detail::ceil_div(cells, line)) * line;
    };
    int line = detail::is_cpu<Space> ? widest_line / 4 : widest_line;
    while (line > widest_line / 4 && padded(line) > 1.15 * cells) line /= 2;
    return padded(line);
  }

  /// Sends the edges of some components, once the instance's work so far is done.
  void start_exchange(int first, int count) {
    halo_.start({view_.data + first * view_.pitch, count, view_.pitch}, stored_);
  }
  /// Waits for the messages, and queues the filling of the ghosts.
  void finish_exchange() { halo_.finish(); }

  /// The own cells of some components. Loading leaves the ghosts as they were.
  void serialize(Archive& archive, const std::string& name, int first, int count) const {
    for (int component = first; component < first + count; ++component)
      archive.grid(space_, concat(name, component), view_.data + component * view_.pitch,
                   {shape_.cells, owned(), stored()});
  }

 private:
  static constexpr int widest_line = 256 / std::min<int>(sizeof(T), 64);  ///< in cells

  /// With room before it for the strips that begin outside the grid.
  T* aligned_start() const {
    const auto cell =
        static_cast<Index>(reinterpret_cast<std::uintptr_t>(memory_.data()) / sizeof(T));
    return memory_.data() + 2 * widest_line -
           (cell + shape_.aligned_x - stored_.begin[0]) % widest_line;
  }

  Space space_;
  Shape shape_;
  Halo<T, Space> halo_;
  Box stored_;
  Buffer<T, Space> memory_;
  GridView<T> view_;
};

}  // namespace ergodyn
