// The kernels behind Domain::sum and Domain::field: sums over the cells of a grid, and a host copy
// of one component, which is subsampled if the grid is large.
#pragma once

#include <ergodyn/engines/stencil/grid.hpp>
#include <ergodyn/primitives/reduce.hpp>

namespace ergodyn::detail::stencil {

/// Sums `leaf(0, i)`, an accumulator of the reducer, over this rank's `count` leaves and over the
/// ranks. The ranks exchange accumulators, so an exact sum does not depend on how they share the
/// terms. Waits for the device. Collective.
template <class ReducerTag, class Value, class Space, class Leaf>
Value sum_over_ranks(const Space& space, std::string_view label, Index count, const Leaf& leaf,
                     Workspace<Space>& workspace, const Communicator& ranks) {
  using Sum = typename Summation<ReducerTag, Value>::Sum;
  const Segments<Sum> segments{1, count, allows_any_order<ReducerTag>, nullptr};
  const Sum own = fetch(space, sum_segments(space, label, segments, leaf, workspace));
  Sum total{};
  for (const Sum& part : ranks.all_gather(own)) total = total + part;
  return Summation<ReducerTag, Value>::value(total);
}

/// The leaves of a reduction over `box`. Leaf i accumulates a column of up to 16 cells along y, so
/// that neighbouring threads read neighbouring cells.
template <class T, class LayoutTag, class ReducerTag, class Term>
struct ColumnSums {
  static constexpr int height = 16;
  using Value = std::remove_cvref_t<decltype(std::declval<const Term&>()(
      std::declval<GridCell<T, LayoutTag>>()))>;
  using Accumulator = Summation<ReducerTag, Value>;

  GridView<T, LayoutTag> grid;
  Box box;
  Term term;

  /// A box with one cell for each column.
  KOKKOS_FUNCTION Box columns() const {
    return box.along(1, 0, (box.size[1] + height - 1) / height);
  }

  KOKKOS_FUNCTION typename Accumulator::Sum operator()(Index /*segment*/, Index i) const {
    const Coordinates at = columns().at(i);
    typename Accumulator::Sum total{};
    for (int row = at[1] * height; row < math::min(box.size[1], (at[1] + 1) * height); ++row)
      total = total +
              Accumulator::of(term(GridCell<T, LayoutTag>{grid, at[0], box.begin[1] + row, at[2]}));
    return total;
  }
};

/// Kernel: copies every `stride`-th cell along each axis into a dense array.
template <class T, class LayoutTag>
struct CopySamples {
  GridView<T, LayoutTag> grid;
  int component;
  Box samples;  ///< the cells to copy, with their coordinates divided by `stride`
  int stride;
  T* values;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = samples.at(i);
    values[i] = grid(component, grid.cell(stride * at[0], stride * at[1], stride * at[2]));
  }
};

/// The cells of a box whose coordinates are multiples of `stride`, with the coordinates divided by
/// `stride`.
inline Box subsampled(Box box, int stride) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto first = static_cast<int>(ceil_div(box.begin[axis], stride));
    box = box.along(axis, first,
                    static_cast<int>(ceil_div(box.begin[axis] + box.size[axis], stride)) - first);
  }
  return box;
}

/// One component at `subsampled(whole, stride)`, on every rank. Waits for the device. Collective.
template <class Space, class T, class LayoutTag>
std::vector<double> gather_samples(const Space& space, const GridView<T, LayoutTag>& grid,
                                   int component, const Box& whole, const Box& mine, int stride,
                                   const Communicator& ranks) {
  const char* const label = "ergodyn::stencil::field";
  const Box all = subsampled(whole, stride);
  const Box samples = subsampled(mine, stride);
  const auto device = allocate<T>(space, label, samples.cells());
  for_each(space, label, samples.cells(),
           CopySamples<T, LayoutTag>{grid, component, samples, stride, device.data()});
  const std::vector<T> local = fetch(space, device.data(), samples.cells());
  std::vector<double> values(to_size(all.cells()));
  for (Index i = 0; i < samples.cells(); i += samples.size[0])
    std::copy_n(local.data() + i, samples.size[0], values.data() + all.number_of(samples.at(i)));
  ranks.sum(values);
  return values;
}

}  // namespace ergodyn::detail::stencil
