// Storage for stencil codes. StencilGrid holds several components on one rank's block of a
// three-dimensional grid, and exchanges its ghost cells with the neighbouring ranks. Kernels reach
// the values through a GridView, or through a GridCell, which addresses them relative to one cell.
//
// The cells are numbered with x running fastest, and a Layout policy arranges their components; by
// default each component is a separate array. Coordinates always refer to the whole grid, so a
// stencil sees the same coordinates on any number of ranks.
#pragma once

#include <ergodyn/comm/halo.hpp>
#include <ergodyn/core/box.hpp>
#include <ergodyn/policies/detail/select.hpp>
#include <ergodyn/policies/layout.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn {
namespace detail::stencil {

/// Holds a GridView's stride along x. In SoA that stride is the constant 1, and takes no space.
template <class LayoutTag>
struct CellStride {
  Index cell_stride = 0;
};
template <>
struct CellStride<SoA> {};

}  // namespace detail::stencil

/// Non-owning view of a StencilGrid, to capture by value in a kernel. The value of a component at a
/// cell is `view(component, view.cell(x, y, z))`. Nothing checks the bounds.
/// @tparam LayoutTag the tag of the grid's Layout
template <class T, LayoutRule LayoutTag = SoA>
struct GridView : private detail::stencil::CellStride<LayoutTag> {
  T* data = nullptr;  ///< the first stored cell of component 0
  Index first = 0;    ///< offset of the cell (0, 0, 0), which need not be stored
  Index row = 0;      ///< stride along y, in elements
  Index plane = 0;    ///< stride along z
  Index pitch = 0;    ///< stride from one component to the next

  GridView() = default;
  /// Views `components` values in each cell of the box `stored`. `memory` needs
  /// `span_of(stored, components)` elements.
  GridView(T* memory, const Box& stored, int components) : data(memory) {
    const Strides strides = LayoutTag::strides(padded_cells(stored), components);
    if constexpr (!std::same_as<LayoutTag, SoA>) this->cell_stride = strides.item;
    first = stored.number_of({0, 0, 0, 0}) * step();
    row = stored.size[0] * step();
    plane = row * stored.size[1];
    pitch = strides.field;
  }

  /// The number of elements that hold `components` values in each cell of the box `stored`.
  static Index span_of(const Box& stored, int components) {
    return detail::required_span<LayoutTag>(padded_cells(stored), components);
  }

  /// The stride along x, in elements. In SoA it is the compile-time constant 1.
  KOKKOS_FORCEINLINE_FUNCTION Index step() const {
    if constexpr (std::same_as<LayoutTag, SoA>) {
      return 1;
    } else {
      return this->cell_stride;
    }
  }

  /// The offset of a cell from the first stored cell, in elements.
  KOKKOS_FORCEINLINE_FUNCTION Index cell(int x, int y, int z) const {
    return first + z * plane + y * row + x * step();
  }
  /// A component's value at the offset `at`, which comes from cell().
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int component, Index at) const {
    return data[component * pitch + at];
  }

 private:
  /// The number of items that the layout arranges. It is padded, because components that were a
  /// power of two apart would compete for the same cache sets.
  static Index padded_cells(const Box& stored) {
    return detail::ceil_div(stored.cells(), 1024) * 1024 + 192;
  }
};

/// The cell that a stencil is applied to, with access to its neighbours.
///
/// On Cuda a stencil receives another type, which has `x`, `y`, `z` and the same two functions.
/// Write the stencil's call operator as a template over the cell's type.
/// @tparam LayoutTag the tag of the grid's Layout
template <class T, LayoutRule LayoutTag = SoA>
struct GridCell {
  const GridView<T, LayoutTag>& grid;  ///< the grid that holds the cell
  int x;                               ///< the cell's index along x, in the whole grid
  int y;                               ///< its index along y
  int z;                               ///< its index along z

  /// Reads a component of this cell, or of the neighbour at the offset (dx, dy, dz).
  KOKKOS_FORCEINLINE_FUNCTION T operator()(int component, int dx = 0, int dy = 0,
                                           int dz = 0) const {
    // Multiplying by a step of 1 would be free, but nvcc then merges fewer repeated loads.
    if constexpr (std::same_as<LayoutTag, SoA>) {
      return grid(component, grid.cell(x, y, z) + dx + dy * grid.row + dz * grid.plane);
    } else {
      return grid(component,
                  grid.cell(x, y, z) + dx * grid.step() + dy * grid.row + dz * grid.plane);
    }
  }
  /// Writes a component of this cell.
  KOKKOS_FORCEINLINE_FUNCTION void store(int component, T value) const {
    grid(component, grid.cell(x, y, z)) = value;
  }
};

/// The intersection of two boxes. It has no cells if they are disjoint.
inline Box overlap_of(const Box& a, const Box& b) {
  Box both = a;
  for (int axis = 0; axis < max_axes; ++axis) {
    const int begin = std::max(a.begin[axis], b.begin[axis]);
    const int end = std::min(a.begin[axis] + a.size[axis], b.begin[axis] + b.size[axis]);
    both = both.along(axis, begin, std::max(0, end - begin));
  }
  return both;
}

/// One rank's block of a grid, with several components per cell that start at zero.
///
/// A rank stores its own cells, and `depth` ghost cells at both ends of each axis that is divided
/// among ranks. An undivided axis has no ghosts, so a stencil must stay `depth` cells away from its
/// ends.
/// @tparam Policy the Layout of the components
template <class T, ExecutionSpace Space, class Policy = Layout<SoA>>
class StencilGrid {
  static_assert(detail::PolicyKinds<Layout>::accepts<Policy>);
  using LayoutTag = detail::TagOf<Layout, SoA, Policy>;

 public:
  using View = GridView<T, LayoutTag>;  ///< the type of view()

  /// The dimensions of a StencilGrid.
  struct Shape {
    Coordinates cells;               ///< size of the whole grid
    Box owned;                       ///< the cells that this rank owns
    int components;                  ///< values per cell
    int depth;                       ///< width of the ghost layers, in cells
    int max_exchanged = components;  ///< the most components in one exchange
    Reach reach = Reach::faces;      ///< whether diagonal ghosts are filled too
    /// x that is aligned in memory; a stencil is fastest on a box that begins there.
    int aligned_x = owned.begin[0];
  };

  /// Allocates this rank's block in the memory of `space`. `ranks` is the grid's decomposition.
  StencilGrid(const Space& space, const Cartesian& ranks, const Shape& shape)
      : space_(space),
        shape_(shape),
        halo_(space, ranks, shape.owned, shape.depth, shape.max_exchanged, shape.reach),
        stored_(halo_.whole().along(0, halo_.whole().begin[0], padded_row(halo_.whole().size[0]))),
        memory_(zeros<T>(space, "ergodyn::stencil::grid",
                         View::span_of(stored_, shape.components) + margin())),
        view_(memory_.data(), stored_, shape.components) {
    view_.data = aligned_start();
  }

  /// The execution space instance on which the grid queues its work.
  const Space& space() const { return space_; }
  /// The cells that this rank owns.
  const Box& owned() const { return shape_.owned; }
  /// The cells in memory: the owned cells, the ghosts, and padding at the end of each row.
  const Box& stored() const { return stored_; }
  /// The view for kernels. It is valid for as long as the grid lives.
  const View& view() const { return view_; }

  /// The stored length of a row of `cells` cells, which is a multiple of 64 bytes. On a GPU it is a
  /// multiple of 256 or 128 bytes, if that wastes at most 15%.
  static int padded_row(int cells) {
    const auto padded = [&](int alignment) {
      return static_cast<int>(detail::ceil_div(cells, alignment)) * alignment;
    };
    int alignment = is_cpu<Space> ? max_alignment / 4 : max_alignment;
    while (alignment > max_alignment / 4 && padded(alignment) > 1.15 * cells) alignment /= 2;
    return padded(alignment);
  }

  /// The elements of memory that a cell of a large grid takes, with any padding of the layout.
  static Index elements_per_cell(int components) {
    constexpr Index cells = 1 << 20;
    return detail::ceil_div(detail::required_span<LayoutTag>(cells, components), cells);
  }

  /// Starts to send `count` components from `first` to the neighbouring ranks, after the work that
  /// is queued so far. Collective.
  void start_exchange(int first, int count) {
    halo_.start({view_.data + first * view_.pitch, count, view_.pitch, view_.step()}, stored_);
  }
  /// Waits for the messages of start_exchange(), and queues the filling of the ghosts. Collective.
  void finish_exchange() { halo_.finish(); }

  /// Saves or loads the owned cells of `count` components from `first`, each under `name` followed
  /// by its number. Loading does not fill the ghosts. Collective.
  void serialize(Archive& archive, const std::string& name, int first, int count) const {
    for (int component = first; component < first + count; ++component)
      archive.grid(
          space_, concat(name, component), view_.data + component * view_.pitch,
          {.cells = shape_.cells, .mine = owned(), .stored = stored(), .pitch = view_.step()});
  }

 private:
  /// The largest alignment of a row, in cells.
  static constexpr int max_alignment = 256 / std::min<int>(sizeof(T), 64);

  /// The elements that are allocated beyond the grid's own: room to align it, and on a GPU the two
  /// planes that a thread loads ahead of its cell for a stencil's `carried` components.
  Index margin() const {
    const Index plane = View(nullptr, stored_, shape_.components).plane;
    return 3 * max_alignment + (!is_cpu<Space> && stored_.size[2] > 1 ? 2 * plane : 0);
  }

  /// The address of the first stored cell, chosen so that `aligned_x` is aligned. It leaves room in
  /// front, because a Cuda thread's vector load may begin before the grid.
  T* aligned_start() const {
    const auto cell =
        static_cast<Index>(reinterpret_cast<std::uintptr_t>(memory_.data()) / sizeof(T));
    return memory_.data() + 2 * max_alignment -
           (cell + (shape_.aligned_x - stored_.begin[0]) * view_.step()) % max_alignment;
  }

  Space space_;
  Shape shape_;
  Halo<T, Space> halo_;
  Box stored_;
  Buffer<T, Space> memory_;
  View view_;
};

}  // namespace ergodyn
