// Reads a velocity model (an Earth) from a text table of horizontal layers, or from a
// three-dimensional grid in HDF5. docs/models/seismic.md describes both formats. Link the target
// ergodyn::hdf5.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/models/seismic/detail/table_units.hpp>
#include <ergodyn/models/seismic/earth.hpp>

#include <array>
#include <map>
#include <memory>

namespace ergodyn {
namespace detail::seismic {

/// The sets of columns that a table of layers may have. Forms 1 and 3 give thicknesses instead of
/// depths, and need a header. The last form is the one that errors refer to if none matches.
inline std::vector<TableForm> layer_forms() {
  const ColumnNames depth{"depth", "top", "z", "ztop", "z_top", "top_depth", "depth_top", "dep"};
  const ColumnNames thickness{"thickness", "thick", "thk", "dz", "h"};
  const ColumnNames vp{"vp", "v_p", "alpha"};
  const ColumnNames vs{"vs", "v_s", "beta"};
  const ColumnNames density{"density", "rho", "dens", "den", "ρ"};
  const ColumnNames qp{"qp", "q_p"};
  const ColumnNames qs{"qs", "q_s"};
  return {TableForm{{depth, vp, vs, density, qp, qs}},
          TableForm{.columns = {thickness, vp, vs, density, qp, qs}, .by_position = false},
          TableForm{{depth, vp, vs, density}},
          TableForm{.columns = {thickness, vp, vs, density}, .by_position = false},
          TableForm{{depth, vp, vs, density}}};
}

/// Converts a table to layers in SI units. With `density_first`, the columns after the depth are
/// read as density, Vp, Vs instead of Vp, Vs, density.
inline std::vector<Layer> layers_of(const std::filesystem::path& path, const TextTable& table,
                                    bool density_first) {
  const auto column = [&](std::size_t c) -> const std::vector<double>& {
    return table.columns[density_first ? c % 3 + 1 : c];
  };
  const auto scale = [&](std::size_t c) {
    const double largest = *std::max_element(column(c).begin(), column(c).end());
    return largest < Rock::min_si_value ? 1000.0 : 1.0;
  };
  const double speed_scale = scale(1);
  const double density_scale = scale(3);
  const double length_scale = metres_per_unit(path, table, 0).value_or(speed_scale);
  std::vector<Layer> layers;
  double above = 0;
  for (std::size_t k = 0; k < table.columns[0].size(); ++k) {
    const double length = length_scale * table.columns[0][k];
    Layer layer{
        table.form % 2 == 1 ? std::exchange(above, above + length) : length,
        {speed_scale * column(1)[k], speed_scale * column(2)[k], density_scale * column(3)[k]}};
    if (table.columns.size() > 4)
      std::tie(layer.rock.qp, layer.rock.qs) = std::pair(table.columns[4][k], table.columns[5][k]);
    if (layer.rock.vs == 0 && layer.rock.qs == 0) layer.rock.qs = layer.rock.qp;  // as in water
    layers.push_back(layer);
  }
  return layers;
}

/// A velocity model on a rectilinear grid.
struct EarthGrid {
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

/// Reads and checks an EarthGrid. Dataset names may be in any case, and "rho" means "density".
inline EarthGrid read_earth_grid(const std::filesystem::path& path) {
  const hdf5::Handle file = hdf5::open_file(path);
  std::map<std::string, std::string> names;  // from a dataset's standard name to the file's
  const H5L_iterate_t keep = [](hid_t /*group*/, const char* name, const H5L_info_t* /*info*/,
                                void* all) -> herr_t {
    const std::string lower = lower_case(name);
    (*static_cast<decltype(names)*>(all))[lower == "rho" ? "density" : lower] = name;
    return 0;
  };
  hdf5::check(H5Literate(file.id(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, keep, &names),
              "list it");
  const auto open = [&](const std::string& name, hid_t type) {
    require(names.contains(name), "it has no dataset '", name,
            "'; a grid needs x, y, z, vp, vs, density, and both or neither of qp and qs");
    return hdf5::open_numbers(file.id(), names.at(name), type);
  };

  EarthGrid grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string name = concat("xyz"[axis]);
    const hdf5::Dataset data = open(name, H5T_NATIVE_DOUBLE);
    require(data.shape().size() == 1 && data.shape()[0] >= 2 && data.shape()[0] <= 1000000, name,
            " must be a list of 2 to 1000000 coordinates");
    std::vector<double>& points = grid.axes[axis];
    points.resize(data.shape()[0]);
    data.read(points.data());
    for (std::size_t k = 1; k < points.size(); ++k)
      require(points[k] > points[k - 1] && std::isfinite(points[k] - points[k - 1]), name,
              " must be finite and increasing, but ", points[k], " follows ", points[k - 1]);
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
      if (name[0] == 'q') value = std::min(value, 1e30F);  // an infinite Q cannot be interpolated
      require(std::isfinite(value), name, " has a value that is not a finite number");
    }
    require(name[0] == 'q' || name == "vs" ||
                *std::max_element(values.begin(), values.end()) >= Rock::min_si_value,
            name, " is below ", Rock::min_si_value, " everywhere; units must be m, m/s and kg/m^3");
  }
  return grid;
}

}  // namespace detail::seismic

/// Reads a text table with one row per layer: the depth of its top or its thickness, then Vp, Vs,
/// density, and optionally Qp and Qs.
///
/// Speeds in km/s and densities in g/cm³ are recognised by their size. Lengths are in km if the
/// speeds are in km/s, unless the header or a leading comment states their unit. Throws an
/// InputError if the table is invalid or ambiguous.
inline Earth read_layers(const std::filesystem::path& path) {
  using namespace detail::seismic;
  const detail::TextTable table = detail::read_any_table(path, layer_forms());
  for (const std::string& title : table.titles)
    require(table.columns.size() > 4 || !title.starts_with('q'), path.string(),
            ": it has the column '", title, "', but attenuation takes both Qp and Qs");
  const std::string unit = mentioned(table, {"ft/s", "ft/sec", "kft/s", "cm/s"});
  require(unit.empty(), path.string(), ": a speed is in '", unit, "'; it must be in m/s or km/s");
  std::vector<Layer> layers = layers_of(path, table, false);
  require(!table.named || layers[0].top <= 0, path.string(), ": its first layer begins at ",
          layers[0].top, " m, below the surface; a depth must be that of a layer's top");
  if (!table.named) {
    // Without a header, the order of the columns is the one that gives plausible rock. A comment
    // that names Qs before Qp makes the order unclear too.
    const auto plausible = [](const std::vector<Layer>& all) {
      return std::all_of(all.begin(), all.end(), [](const Layer& layer) {
        return layer.rock.problem().empty() && layer.rock.density > 500 &&
               layer.rock.density < 6000 &&
               (layer.rock.vs == 0 || layer.rock.vs > Rock::min_si_value);
      });
    };
    const std::vector<Layer> other = layers_of(path, table, true);
    require(
        layers[0].top <= 0 && !(plausible(layers) && plausible(other)) &&
            mentioned(table, {"qp", "qs"}) != "qs",
        path.string(),
        ": its columns can be read in two ways; give it a header, such as 'depth vp vs density'");
    if (plausible(other)) layers = other;
  }
  try {
    Earth earth = Earth::layered(layers);
    earth.unit_assumed = !metres_per_unit(path, table, 0);
    return earth;
  } catch (const InputError& error) {
    throw InputError(concat(path.string(), ": ", error.what()));
  }
}

/// Reads a velocity model from an HDF5 grid, or from any other file as read_layers() does.
///
/// A grid has the increasing axes `x`, `y` and `z`, and the datasets `vp`, `vs`, `density` and
/// optionally `qp` and `qs`, indexed (z, y, x) and in SI units. It is interpolated trilinearly.
/// Throws an InputError if the file is invalid.
inline Earth read_earth(const std::filesystem::path& path) {
  using namespace detail::seismic;
  const detail::hdf5::Quiet quiet;
  if (!std::filesystem::is_regular_file(path) || H5Fis_hdf5(path.c_str()) <= 0)
    return read_layers(path);
  try {
    const auto grid = std::make_shared<const EarthGrid>(read_earth_grid(path));
    Earth earth{[grid](const Vector3& at) { return (*grid)(at); }};
    for (int axis = 0; axis < 3; ++axis) {
      earth.low[axis] = grid->axes[to_size(axis)].front();
      earth.high[axis] = grid->axes[to_size(axis)].back();
    }
    return earth;
  } catch (const std::exception& error) {
    throw InputError(concat(path.string(), ": ", error.what()));
  }
}

}  // namespace ergodyn
