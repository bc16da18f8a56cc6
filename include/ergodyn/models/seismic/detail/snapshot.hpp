// The velocity on an even grid of places, each as a station there would have it.
#pragma once

#include <ergodyn/io/field.hpp>
#include <ergodyn/models/seismic/detail/region.hpp>

namespace ergodyn::detail::seismic {

template <class Real>
struct Resample {
  GridView<Real> grid;
  Array<const AxisSpread<Real>*, 3> spreads;
  Box box;
  int component;
  Real* values;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = Box{{}, box.size}.at(i);
    values[i] =
        interpolated(grid, component, spreads[0][at[0]], spreads[1][at[1]], spreads[2][at[2]]);
  }
};

/// Adds this rank's part of mesh m.
template <class Space, class Real>
void add_to_snapshot(const Plan& plan, std::size_t m, const Region<Space, Real>& region,
                     const SnapshotGrid& grid, std::vector<Field>& fields) {
  const char* const label = "ergodyn::seismic::snapshot";
  const Box whole{{}, plan.given.places(grid)};
  Resample<Real> job{region.grid(), {}, whole, 0, nullptr};
  std::array<Buffer<AxisSpread<Real>, Space>, 3> spreads;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<AxisSpread<Real>> mine;
    for (int k = 0; k < whole.size[axis]; ++k) {
      const double at = plan.given.origin[axis] + k * grid.spacing.value_or(plan.given.spacing);
      const AxisSpread<Real> spread(plan.meshes, m, axis, at, false);
      if (axis == 2 ? !plan.reaches(m, at) : !spread.is_in(plan.owned(m), axis)) continue;
      if (mine.empty()) job.box.begin[axis] = k;
      mine.push_back(spread);
    }
    job.box.size[axis] = static_cast<int>(mine.size());
    job.spreads[axis] = (spreads[to_size(axis)] = to_buffer(region.space(), label, mine)).data();
  }
  const auto values = allocate<Real>(region.space(), label, job.box.cells());
  job.values = values.data();
  for (Field& field : fields) {
    for_each(region.space(), label, job.box.cells(), job);
    const std::vector<Real> found = to_vector(region.space(), values);
    for (Index i = 0; i < job.box.cells(); i += job.box.size[0]) {
      double* const row = field.values.data() + whole.number_of(job.box.at(i));
      for (int x = 0; x < job.box.size[0]; ++x) row[x] += found[to_size(i + x)];
    }
    ++job.component;
  }
}

template <class Space, class Real>
std::vector<Field> snapshot(const Plan& plan, const std::vector<Region<Space, Real>>& regions,
                            const SnapshotGrid& grid) {
  const Box whole{{}, plan.given.places(grid)};
  const double h = grid.spacing.value_or(plan.given.spacing);
  std::vector<Field::Axis> axes;
  for (int axis = grid.volume ? 2 : 1; axis >= 0; --axis) {
    const double low = plan.given.origin[axis] - h / 2;
    axes.push_back({concat("xyz"[axis]), whole.size[axis], low, low + whole.size[axis] * h});
  }
  std::vector<Field> fields;
  for (const char* name : {"vx", "vy", "vz"})
    fields.push_back({name, axes, std::vector<double>(to_size(whole.cells()))});
  for (std::size_t m = 0; m < regions.size(); ++m)
    add_to_snapshot(plan, m, regions[m], grid, fields);
  for (Field& field : fields) plan.given.ranks.sum(field.values);
  return fields;
}

}  // namespace ergodyn::detail::seismic
