// Reads a velocity model (an Earth) from a text table of horizontal layers, from the formats of
// TauP and of Computer Programs in Seismology, or from a three-dimensional grid in HDF5 or
// netCDF-4. docs/models/seismic-files.md describes the formats. Link the target ergodyn::hdf5.
#pragma once

#include <ergodyn/models/seismic/detail/emc_file.hpp>
#include <ergodyn/models/seismic/detail/profile_files.hpp>
#include <ergodyn/models/seismic/detail/table_units.hpp>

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

/// Call it within the life of an hdf5::Quiet.
inline bool is_hdf5(const std::filesystem::path& path) {
  return std::filesystem::is_regular_file(path) && H5Fis_hdf5(path.c_str()) > 0;
}

/// Converts a table of layers to an Earth, or throws an InputError if it is invalid or ambiguous.
inline Earth layered_earth(const std::filesystem::path& path, const TextTable& table) {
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
  Earth earth = naming_file(path.string(), [&] { return Earth::layered(layers); });
  earth.unit_assumed = !metres_per_unit(path, table, 0);
  return earth;
}

/// Reads a velocity model in any of the text formats.
inline Earth read_text_model(const std::filesystem::path& path) {
  const std::string file = path.string();
  if (std::filesystem::is_regular_file(path)) {
    std::string magic(4, ' ');
    std::ifstream(path, std::ios::binary).read(magic.data(), 4);
    require(!is_one_of(magic, {"CDF\1", "CDF\2", "CDF\5"}), file,
            ": it is in the classic netCDF format; convert it with 'nccopy -k nc4 OLD NEW'");
  }
  const std::string text = read_text(path);
  if (is_one_of(lower_case(path.extension().string()), {".nd", ".tvel"}))
    return read_taup(file, text);
  if (is_model96(text)) return read_model96(file, text);
  return layered_earth(path, parse_table(file, text, layer_forms()));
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
  return layered_earth(path, detail::read_any_table(path, layer_forms()));
}

/// Whether a file is a velocity model in latitude and longitude, for which read_earth() needs a
/// reference. It is false for a file that cannot be read.
inline bool is_geographic_model(const std::filesystem::path& path) {
  const detail::hdf5::Quiet quiet;
  try {
    return detail::seismic::is_hdf5(path) && detail::seismic::EmcReader(path).is_geographic();
  } catch (const RunError&) {
    return false;  // read_earth reports the cause
  }
}

/// Reads a velocity model, whose format is one of these:
/// - TauP's, if the name ends in .nd or .tvel, which is linear between its depths;
/// - model96 of Computer Programs in Seismology, with its speeds converted to those at 1 Hz;
/// - a table of layers, as for read_layers();
/// - an HDF5 grid with the increasing axes `x`, `y` and `z`, and the datasets `vp`, `vs`, `density`
///   and optionally `qp` and `qs`, indexed (z, y, x) and in SI units;
/// - a netCDF-4 grid in latitude, longitude and depth, as the IRIS EMC publishes them. It is placed
///   on the map of `reference`, and its material is NaN where it has no value.
///
/// Grids are interpolated trilinearly. Throws an InputError if the file is invalid.
inline Earth read_earth(const std::filesystem::path& path,
                        const std::optional<Geographic>& reference = {}) {
  using namespace detail::seismic;
  const detail::hdf5::Quiet quiet;
  if (!is_hdf5(path)) return read_text_model(path);
  try {
    if (EmcReader reader(path); reader.is_geographic()) {
      if (!reference)
        throw InputError("it gives latitudes and longitudes, so it needs a reference");
      require(reference->problem().empty(), "in the reference, ", reference->problem());
      return geographic_earth(std::move(reader).read(), *reference);
    }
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
