// A velocity model on a rectilinear grid, and its reader for an HDF5 file in x, y and z.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/models/seismic/earth.hpp>

#include <array>
#include <map>

namespace ergodyn::detail::seismic {

/// A velocity model on a rectilinear grid.
struct EarthGrid {
  static constexpr float max_q = 1e30F;  ///< stands for an infinite Q, which cannot be interpolated

  std::array<std::vector<double>, 3> axes;  ///< the increasing coordinates along x, y and z
  /// In the order of Rock's fields, each indexed (z, y, x).
  std::vector<std::vector<float>> properties;

  /// Interpolates trilinearly. A position outside the grid gets the value of the nearest point
  /// inside.
  Rock operator()(const Vector3& at) const {
    std::size_t cells[3];
    Vector3 fractions{};
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<double>& points = axes[to_size(axis)];
      const auto above = std::upper_bound(points.begin() + 1, points.end() - 1, at[axis]);
      cells[axis] = to_size(above - points.begin() - 1);
      fractions[axis] = std::clamp((at[axis] - above[-1]) / (above[0] - above[-1]), 0.0, 1.0);
    }
    const std::size_t row = axes[0].size();
    const std::size_t plane = row * axes[1].size();
    const auto value = [&](std::size_t property) {
      const float* const corner =
          properties[property].data() + cells[2] * plane + cells[1] * row + cells[0];
      const auto mix = [](double a, double b, double fraction) { return a + fraction * (b - a); };
      const auto line = [&](std::size_t from) {
        return mix(corner[from], corner[from + 1], fractions[0]);
      };
      const auto face = [&](std::size_t from) {
        return mix(line(from), line(from + row), fractions[1]);
      };
      return mix(face(0), face(plane), fractions[2]);
    };
    Rock rock{value(0), value(1), value(2)};
    if (properties.size() > 3) std::tie(rock.qp, rock.qs) = std::pair(value(3), value(4));
    return rock;
  }
};

/// Reads the dataset `name`, which is an axis of a grid.
inline std::vector<double> read_coordinates(const hdf5::Dataset& data, const std::string& name) {
  require(data.shape().size() == 1 && data.shape()[0] >= 2 && data.shape()[0] <= 1000000, name,
          " must be a list of 2 to 1000000 coordinates");
  std::vector<double> points(data.shape()[0]);
  data.read(points.data());
  return points;
}

inline void require_increasing(const std::vector<double>& points, const std::string& name) {
  for (std::size_t k = 1; k < points.size(); ++k)
    require(points[k] > points[k - 1] && std::isfinite(points[k] - points[k - 1]), name,
            " must be finite and increasing, but ", points[k], " follows ", points[k - 1]);
}

/// Reads and checks an EarthGrid. Dataset names may be in any case, and "rho" means "density".
inline EarthGrid read_earth_grid(const std::filesystem::path& path) {
  const hdf5::Handle file = hdf5::open_file(path);
  std::map<std::string, std::string> names;  // from a dataset's standard name to the file's
  for (const std::string& name : hdf5::names_in(file.id()))
    names[lower_case(name) == "rho" ? "density" : lower_case(name)] = name;
  const auto open = [&](const std::string& name, hid_t type) {
    require(names.contains(name), "it has no dataset '", name,
            "'; a grid needs x, y, z, vp, vs, density, and both or neither of qp and qs");
    return hdf5::open_numbers(file.id(), names.at(name), type);
  };

  EarthGrid grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string name = concat("xyz"[axis]);
    grid.axes[axis] = read_coordinates(open(name, H5T_NATIVE_DOUBLE), name);
    require_increasing(grid.axes[axis], name);
  }

  std::vector<std::string> wanted{"vp", "vs", "density"};
  if (names.contains("qp") || names.contains("qs") || names.contains("q"))
    wanted.insert(wanted.end(), {"qp", "qs"});
  const hdf5::Dataset::Shape shape{grid.axes[2].size(), grid.axes[1].size(), grid.axes[0].size()};
  const std::size_t count = shape[0] * shape[1] * shape[2];
  require_bytes("its values", 4 * static_cast<double>(wanted.size() * count), free_host_bytes(),
                "host");
  for (const std::string& name : wanted) {
    const hdf5::Dataset data = open(name, H5T_NATIVE_FLOAT);
    require(data.shape() == shape, name, " has the shape (", join(data.shape(), ", "),
            "); it must be that of (z, y, x), (", join(shape, ", "), ")");
    std::vector<float>& values = grid.properties.emplace_back(count);
    data.read(values.data());
    for (float& value : values) {
      if (name[0] == 'q') value = std::min(value, EarthGrid::max_q);
      require(std::isfinite(value), name, " has a value that is not a finite number");
    }
    require(name[0] == 'q' || name == "vs" ||
                *std::max_element(values.begin(), values.end()) >= Rock::min_si_value,
            name, " is below ", Rock::min_si_value, " everywhere; units must be m, m/s and kg/m^3");
  }
  return grid;
}

}  // namespace ergodyn::detail::seismic
