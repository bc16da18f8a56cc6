// Turns the flags of ergodyn-seismic into its parameters and its velocity model.
#pragma once

#include <ergodyn/driver.hpp>
#include <ergodyn/models/seismic/files.hpp>

namespace seismic_example {

using namespace ergodyn;
using namespace ergodyn::driver;

/// The parameters of a run with no flags: the box of the LOH.1 benchmark, on a coarse grid.
inline SeismicParameters default_parameters() {
  return {.origin = {-3000, -3000, 0},
          .size = {12000, 14000, 5000},
          .spacing = 250,
          .peak_displacement = true};
}

using Row = std::vector<double>;

/// The flags that have a meaning only with --fault.
inline const std::vector<std::string> fault_flags{"moment",     "asperities",    "hypocentres",
                                                  "hypocentre", "rupture-speed", "patch"};

/// The value of a flag that takes exactly `width` numbers.
inline Row one_row(const Flags& flags, const std::string& name, std::size_t width) {
  const std::vector<Row> rows = flags.numbers(name, {width});
  require(rows.size() == 1, name, " takes ", width, " numbers, with commas between them");
  return rows[0];
}

inline Vector3 vector_at(const Row& row, std::size_t first = 0) {
  return {row[first], row[first + 1], row[first + 2]};
}

/// The material whose Vp is at the index `first`. Qp and Qs are read if the row has them.
inline Rock rock_at(const Row& row, std::size_t first) {
  Rock rock{row[first], row[first + 1], row[first + 2]};
  require(rock.vp >= Rock::min_si_value && !(rock.density > 0 && rock.density < Rock::min_si_value),
          "a rock has Vp ", rock.vp, " and the density ", rock.density,
          "; the units are m/s and kg/m^3");
  if (row.size() > first + 3)
    std::tie(rock.qp, rock.qs) = std::pair(row[first + 3], row[first + 4]);
  return rock;
}

/// Refuses flags that exclude each other, and a flag that would have no effect without another.
inline void require_effect(const Flags& flags) {
  const auto excludes = [&](const char* one, const char* other) {
    require(!flags.given(one) || !flags.given(other), "give --", one, " or --", other,
            ", not both");
  };
  excludes("model", "layers");
  for (const char* other : {"tensors", "forces", "fault"}) excludes("source", other);
  excludes("stations", "receivers");
  const auto needs = [&](const std::vector<std::string>& names, const std::string& other) {
    for (const std::string& name : names)
      require(!flags.given(name) || flags.given(other), "--", name, " needs --", other);
  };
  needs(fault_flags, "fault");
  needs({"fault"}, "moment");
  needs({"sea", "source-depths"}, "topography");
  needs({"smoothing"}, "source");
  needs({"snapshot", "snapshot-spacing"}, "snapshot-every");
}

/// The parameters that all points of a scan share. Scene::at adds the spacing.
inline SeismicParameters parameters_of(const Flags& flags, const Context& context) {
  SeismicParameters parameters = read_parameters(default_parameters(), flags);
  parameters.ranks = context.ranks;
  parameters.free_surface = flags.text("top") == "free";
  parameters.limit_band = flags.text("limit-band") == "on";
  for (const double side : parameters.size.values) require_positive("a side of size", side);
  if (lower_case(flags.text("coarse-below")) != "none")
    parameters.coarse_below = flags.number("coarse-below");
  if (flags.given("periods")) {
    const auto commas = std::count(flags.text("periods").begin(), flags.text("periods").end(), ',');
    parameters.periods = one_row(flags, "periods", to_size(commas + 1));
  }
  return parameters;
}

/// The velocity model of --model or --layers, with any --basins and --topography.
inline Earth earth_of(const Flags& flags, const std::optional<Geographic>& reference) {
  std::vector<Layer> layers;
  for (const Row& row : flags.numbers("layers", {4, 6}))
    layers.push_back({row[0], rock_at(row, 1)});
  std::vector<Basin> basins;
  for (const Row& row : flags.numbers("basins", {9, 11}))
    basins.push_back({vector_at(row), vector_at(row, 3), rock_at(row, 6)});
  Earth earth =
      flags.given("model") ? read_earth(flags.text("model"), reference) : Earth::layered(layers);
  if (flags.given("topography")) {
    Topography& topography =
        earth.topography.emplace(read_topography(flags.text("topography"), reference));
    if (flags.text("sea") == "off") topography.sea.reset();
  }
  return with_cached_surveys(earth.with(basins));
}

}  // namespace seismic_example
