// Reads single stars from a text table.
#pragma once

#include <ergodyn/io/table.hpp>
#include <ergodyn/models/cluster/star_list.hpp>

namespace ergodyn::detail::cluster {

/// Mass, r, vr and vt; or mass, x, y, z, vx, vy and vz, about the centre of mass. Under a header
/// either may have a star's `size` too. Stars are numbered by their rows, from 1. `gravity` is G in
/// the table's units.
inline StarList read_star_table(const std::filesystem::path& path, double gravity) {
  const ColumnNames weight{"m", "mass"};
  const ColumnNames extent{"size", "reff", "star_radius", "stellar_radius"};
  std::vector<TableForm> forms;
  for (const bool sized : {true, false}) {
    for (std::vector<ColumnNames> columns :
         {std::vector<ColumnNames>{
              weight, {"x"}, {"y"}, {"z"}, {"vx", "v_x"}, {"vy", "v_y"}, {"vz", "v_z"}},
          std::vector<ColumnNames>{weight,
                                   {"r", "radius"},
                                   {"vr", "v_r", "radial_velocity"},
                                   {"vt", "v_t", "tangential_velocity"}}}) {
      if (sized) columns.push_back(extent);
      forms.push_back({columns, false, !sized});
    }
  }
  const TextTable table = read_any_table(path, forms);
  const std::vector<std::vector<double>>& columns = table.columns;
  const auto vector_at = [&](std::size_t c, std::size_t row) {
    return Vector3{columns[c][row], columns[c + 1][row], columns[c + 2][row]};
  };
  const bool cartesian = table.form % 2 == 0;

  double total = 0;
  Vector3 centre{};
  Vector3 drift{};
  for (std::size_t row = 0; cartesian && row < columns[0].size(); ++row) {
    const double m = std::max(0.0, columns[0][row]);
    total += m;
    centre = plus_times(centre, m, vector_at(1, row));
    drift = plus_times(drift, m, vector_at(4, row));
  }
  StarList list;
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    Vector3 motion = vector_at(1, row);
    if (cartesian) {
      const Vector3 x = plus_times(motion, total > 0 ? -1 / total : 0, centre);
      const Vector3 v = plus_times(vector_at(4, row), total > 0 ? -1 / total : 0, drift);
      const double r = std::sqrt(squared(x));
      motion = r > 0 ? Vector3{r, dot(x, v) / r, std::sqrt(squared(cross(x, v))) / r}
                     : Vector3{0, std::sqrt(squared(v)), 0};
    }
    list.objects.push_back(
        {{{columns[0][row], table.form < 2 ? columns.back()[row] : 0, static_cast<Index>(row) + 1}},
         motion[0],
         motion[1] / std::sqrt(gravity),
         motion[2] / std::sqrt(gravity)});
  }
  return list;
}

}  // namespace ergodyn::detail::cluster
