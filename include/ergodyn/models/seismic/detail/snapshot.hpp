// Samples the seismic model's velocity on the regular lattice of a snapshot.
#pragma once

#include <ergodyn/models/seismic/detail/subgrid.hpp>

namespace ergodyn::detail::seismic {

/// Kernel: interpolates one velocity component at the snapshot's points in `box`.
template <class Real, class LayoutTag>
struct InterpolateSnapshot {
  GridView<Real, LayoutTag> grid;
  Array<const AxisWeights<Real>*, 3> all_weights;
  Box box;
  int component;
  Real* values;
  bool by_column = false;  ///< whether each point has its own weights along z

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = Box{{}, box.size}.at(i);
    values[i] = interpolated(grid, component, all_weights[0][at[0]], all_weights[1][at[1]],
                             all_weights[2][by_column ? i : at[2]]);
  }
};

/// The weights along z on mesh m for the points `box` of a snapshot that cuts through a topography.
/// They are 0 in the air.
template <class Real>
std::vector<AxisWeights<Real>> weights_under_terrain(const Plan& plan, std::size_t m,
                                                     const Box& box, double h) {
  std::vector<AxisWeights<Real>> all(to_size(box.cells()));
  for_each(Host{}, "ergodyn::seismic::snapshot", box.cells(), [&](Index i) {
    const Coordinates at = box.at(i);
    const Vector3 steps{1.0 * at[0], 1.0 * at[1], 1.0 * at[2]};
    const double zeta =
        plan.to_grid(plan.parameters.nearest(plus_times(plan.parameters.origin, h, steps)))[2];
    if (zeta >= plan.terrain->top() && plan.reaches(m, zeta))
      all[to_size(i)] = AxisWeights<Real>(plan.meshes, m, 2, zeta, false);
  });
  return all;
}

/// Adds the contribution of this rank's part of mesh m to some `planes` of the three `fields`. A
/// field covers the lattice `whole`, of spacing h. `by_column` says that the mesh is sloped at the
/// depth of these planes.
template <class Space, class Real, class LayoutTag>
void add_to_snapshot(const Plan& plan, std::size_t m,
                     const Subgrid<Space, Real, LayoutTag>& subgrid, const Box& whole,
                     const Box& planes, double h, bool by_column, std::vector<Field>& fields) {
  const char* const label = "ergodyn::seismic::snapshot";
  InterpolateSnapshot<Real, LayoutTag> kernel{subgrid.grid(), {}, planes, 0, nullptr, by_column};
  std::array<Buffer<AxisWeights<Real>, Space>, 3> all_weights;
  const auto upload = [&](int axis, const std::vector<AxisWeights<Real>>& weights) {
    kernel.all_weights[axis] =
        (all_weights[to_size(axis)] = to_buffer(subgrid.space(), label, weights)).data();
  };
  for (int axis = 0; axis < (by_column ? 2 : 3); ++axis) {
    std::vector<AxisWeights<Real>> mine;
    for (int k = planes.begin[axis]; k < planes.begin[axis] + planes.size[axis]; ++k) {
      const double at = plan.parameters.origin[axis] + k * h;
      const AxisWeights<Real> weights(plan.meshes, m, axis, at, false);
      if (axis == 2 ? !plan.reaches(m, at) : !weights.is_owned_by(plan.owned(m), axis)) continue;
      if (mine.empty()) kernel.box.begin[axis] = k;
      mine.push_back(weights);
    }
    kernel.box.size[axis] = static_cast<int>(mine.size());
    upload(axis, mine);
  }
  if (by_column) upload(2, weights_under_terrain<Real>(plan, m, kernel.box, h));
  const auto values = allocate<Real>(subgrid.space(), label, kernel.box.cells());
  kernel.values = values.data();
  for (Field& field : fields) {
    for_each(subgrid.space(), label, kernel.box.cells(), kernel);
    const std::vector<Real> found = to_vector(subgrid.space(), values);
    for (Index i = 0; i < kernel.box.cells(); i += kernel.box.size[0]) {
      double* const row = field.values.data() + whole.number_of(kernel.box.at(i));
      for (int x = 0; x < kernel.box.size[0]; ++x) row[x] += found[to_size(i + x)];
    }
    ++kernel.component;
  }
}

/// The fields vx, vy and vz at the points of `grid`, on every rank. Unlike a station, a snapshot
/// has no special weights at a sea floor, so there it includes the drift of sea_floor_drift. Waits
/// for the device. Collective.
template <class Space, class Real, class LayoutTag>
std::vector<Field> snapshot(const Plan& plan,
                            const std::vector<Subgrid<Space, Real, LayoutTag>>& subgrids,
                            const SnapshotGrid& grid) {
  const Box whole{{}, plan.parameters.snapshot_shape(grid)};
  const double h = grid.spacing.value_or(plan.parameters.spacing);
  std::vector<Field::Axis> axes;
  for (int axis = grid.volume ? 2 : 1; axis >= 0; --axis) {
    const double low = plan.parameters.origin[axis] - h / 2;
    axes.push_back({concat("xyz"[axis]), whole.size[axis], low, low + whole.size[axis] * h});
  }
  std::vector<Field> fields;
  for (const char* name : {"vx", "vy", "vz"})
    fields.push_back({name, axes, std::vector<double>(to_size(whole.cells()))});
  // A volume's planes are level. Those that cut through the sloped planes are taken one at a time,
  // since each point has its own weights.
  const double sloped_depth = grid.volume ? plan.sloped_planes() * plan.parameters.dz() : 0;
  int z = 0;
  for (; z < whole.size[2] && z * h < sloped_depth; ++z) {
    for (std::size_t m = 0; m < subgrids.size(); ++m)
      add_to_snapshot(plan, m, subgrids[m], whole, whole.along(2, z, 1), h, true, fields);
  }
  for (std::size_t m = 0; m < subgrids.size(); ++m)
    add_to_snapshot(plan, m, subgrids[m], whole, whole.along(2, z, whole.size[2] - z), h, false,
                    fields);
  for (Field& field : fields) plan.parameters.ranks.sum(field.values);
  return fields;
}

}  // namespace ergodyn::detail::seismic
