// Sums and copies of the cells of a grid.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/engines/stencil/grid_view.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn::detail::stencil {

/// Sums a column of cells along y, so that neighbouring calls read neighbouring cells.
template <class T, class Term>
struct ColumnSums {
  static constexpr int height = 16;
  using Value = decltype(std::declval<const Term&>()(std::declval<GridCell<T>>()));

  GridView<T> grid;
  Box box;
  Term term;

  KOKKOS_FUNCTION Box columns() const {
    return box.along(1, 0, (box.size[1] + height - 1) / height);
  }

  KOKKOS_FUNCTION Value operator()(Index i) const {
    const Coordinates at = columns().at(i);
    Value total{};
    for (int row = at[1] * height; row < math::min(box.size[1], (at[1] + 1) * height); ++row)
      total = total + term(GridCell<T>{grid, at[0], box.begin[1] + row, at[2]});
    return total;
  }
};

template <class T>
struct Sample {
  GridView<T> grid;
  int component;
  Box places;
  int every;
  T* values;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = places.at(i);
    values[i] = grid(component, grid.cell(every * at[0], every * at[1], every * at[2]));
  }
};

/// Those of a box's cells whose places are multiples of `every`, with their places divided by it.
inline Box thinned(Box box, int every) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto first = static_cast<int>(ceil_div(box.begin[axis], every));
    box = box.along(axis, first,
                    static_cast<int>(ceil_div(box.begin[axis] + box.size[axis], every)) - first);
  }
  return box;
}

/// The least stride that keeps a copy to a gigabyte, over the ranks of a node.
inline int sample_stride(const Box& whole, const Communicator& ranks) {
  int every = 1;
  while (thinned(whole, every).cells() * ranks.size_on_node() > Index{1} << 27) ++every;
  return ranks.all_gather(every)[0];
}

/// The values at `thinned(whole, every)`, on every rank.
template <class Space, class T>
std::vector<double> sample(const Space& space, const GridView<T>& grid, int component,
                           const Box& whole, const Box& mine, int every,
                           const Communicator& ranks) {
  const char* const label = "ergodyn::stencil::field";
  const Box all = thinned(whole, every);
  const Box places = thinned(mine, every);
  const auto device = allocate<T>(space, label, places.cells());
  for_each(space, label, places.cells(), Sample<T>{grid, component, places, every, device.data()});
  const std::vector<T> found = fetch(space, device.data(), places.cells());
  std::vector<double> values(to_size(all.cells()));
  for (Index i = 0; i < places.cells(); i += places.size[0])
    std::copy_n(found.data() + i, places.size[0], values.data() + all.number_of(places.at(i)));
  ranks.sum(values);
  return values;
}

}  // namespace ergodyn::detail::stencil
