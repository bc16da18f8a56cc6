// Reads a table of flat layers.
#pragma once

#include <ergodyn/models/seismic/detail/files/units.hpp>
#include <ergodyn/models/seismic/earth.hpp>

namespace ergodyn {
namespace detail::seismic {

/// No rock is near these in SI units, and none is past them in km/s and g/cm³.
inline constexpr double most_small_unit = 30;

/// Those of odd number have thicknesses.
inline std::vector<TableForm> layer_forms() {
  const ColumnNames depth{"depth", "top", "z", "ztop", "z_top", "top_depth", "depth_top", "dep"};
  const ColumnNames thickness{"thickness", "thick", "thk", "dz", "h"};
  const ColumnNames vp{"vp", "v_p", "alpha"};
  const ColumnNames vs{"vs", "v_s", "beta"};
  const ColumnNames density{"density", "rho", "dens", "den", "ρ"};
  const ColumnNames qp{"qp", "q_p"};
  const ColumnNames qs{"qs", "q_s"};
  return {TableForm{{depth, vp, vs, density, qp, qs}},
          TableForm{{thickness, vp, vs, density, qp, qs}, false, false},
          TableForm{{depth, vp, vs, density}},
          TableForm{{thickness, vp, vs, density}, false, false},
          TableForm{{depth, vp, vs, density}}};
}

/// With `density_first`, the columns are density, Vp and Vs.
inline std::vector<Layer> layers_of(const std::filesystem::path& path, const TextTable& table,
                                    bool density_first) {
  const auto column = [&](std::size_t c) -> const std::vector<double>& {
    return table.columns[density_first ? c % 3 + 1 : c];
  };
  const auto scale = [&](std::size_t c) {
    return *std::max_element(column(c).begin(), column(c).end()) < most_small_unit ? 1000.0 : 1.0;
  };
  const double speeds = scale(1);
  const double densities = scale(3);
  const double lengths = metres_in(path, table, 0).value_or(speeds);
  std::vector<Layer> layers;
  double above = 0;
  for (std::size_t k = 0; k < table.columns[0].size(); ++k) {
    const double length = lengths * table.columns[0][k];
    Layer layer{table.form % 2 == 1 ? std::exchange(above, above + length) : length,
                {speeds * column(1)[k], speeds * column(2)[k], densities * column(3)[k]}};
    if (table.columns.size() > 4)
      std::tie(layer.rock.qp, layer.rock.qs) = std::pair(table.columns[4][k], table.columns[5][k]);
    if (layer.rock.vs == 0 && layer.rock.qs == 0) layer.rock.qs = layer.rock.qp;  // as in water
    layers.push_back(layer);
  }
  return layers;
}

}  // namespace detail::seismic

/// A row for each layer: the depth of its top or its thickness, Vp, Vs, density, and perhaps Qp and
/// Qs. Speeds in km/s and densities in g/cm³ are known by their size. Lengths are in the unit of
/// the speeds, unless the first lines give theirs.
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
    const auto can_be = [](const std::vector<Layer>& all) {
      return std::all_of(all.begin(), all.end(), [](const Layer& one) {
        return one.rock.fault() == nullptr && one.rock.density > 500 && one.rock.density < 6000 &&
               (one.rock.vs == 0 || one.rock.vs > most_small_unit);
      });
    };
    const std::vector<Layer> other = layers_of(path, table, true);
    require(
        layers[0].top <= 0 && !(can_be(layers) && can_be(other)) &&
            mentioned(table, {"qp", "qs"}) != "qs",
        path.string(),
        ": its columns can be read in two ways; give it a header, such as 'depth vp vs density'");
    if (can_be(other)) layers = other;
  }
  try {
    Earth earth = Earth::layered(layers);
    earth.unit_assumed = !metres_in(path, table, 0);
    return earth;
  } catch (const InputError& error) {
    throw InputError(concat(path.string(), ": ", error.what()));
  }
}

}  // namespace ergodyn
