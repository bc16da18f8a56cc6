// Reads the shape of the ground (a Topography) from a regular grid of elevations, which is an ESRI
// ASCII grid or a table with a row for each node. docs/models/seismic-files.md describes both.
#pragma once

#include <ergodyn/models/seismic/detail/geographic_window.hpp>
#include <ergodyn/models/seismic/detail/naming_file.hpp>
#include <ergodyn/models/seismic/detail/table_units.hpp>
#include <ergodyn/models/seismic/earth.hpp>

#include <array>
#include <map>
#include <memory>

namespace ergodyn {
namespace detail::seismic {

/// Elevations at evenly spaced nodes. Axis 0 points north and axis 1 east.
struct ElevationGrid {
  /// No ground on Earth is this far from sea level, in m, so a larger value marks a gap.
  static constexpr double max_elevation = 12000;
  /// ESRI's default mark of a gap.
  static constexpr double usual_gap = -9999;

  std::array<Index, 2> nodes{};
  std::array<double, 2> first{};  ///< the coordinates of the south-western node
  std::array<double, 2> spacing{};
  std::vector<double> values{};  ///< in m, with axis 1 varying fastest; NaN in a gap
  bool in_degrees = false;

  double at(Index north, Index east) const { return values[to_size(north * nodes[1] + east)]; }
  /// The edges of the cells whose centres the nodes are.
  double low(std::size_t axis) const { return first[axis] - spacing[axis] / 2; }
  double high(std::size_t axis) const {
    return low(axis) + static_cast<double>(nodes[axis]) * spacing[axis];
  }

  /// Whether the coordinates are in the range of latitudes and longitudes.
  bool may_be_degrees() const {
    return first[0] >= -90 && high(0) - spacing[0] <= 90 && first[1] >= -360 &&
           high(1) - spacing[1] <= 360;
  }

  /// Whether the grid, read in degrees, is fine enough for topography and lies around the
  /// reference.
  bool fits_in_degrees(const std::optional<Geographic>& reference) const {
    if (!reference || !may_be_degrees() || std::max(spacing[0], spacing[1]) > 1) return false;
    constexpr double tolerance = 2;  // in degrees, since the reference may be just off the grid
    const auto is_near = [&](std::size_t axis, double angle) {
      return std::abs(std::remainder(angle - (low(axis) + high(axis)) / 2, 360)) <
             (high(axis) - low(axis)) / 2 + tolerance;
    };
    return is_near(0, reference->latitude) && is_near(1, reference->longitude);
  }

  /// Drops the outer rows and columns that have no value. Throws an InputError if a gap remains.
  void trim_gaps() {
    std::array<Index, 2> from = nodes;
    std::array<Index, 2> to{};
    for (Index k = 0; k < std::ssize(values); ++k) {
      if (std::isnan(values[to_size(k)])) continue;
      from = {std::min(from[0], k / nodes[1]), std::min(from[1], k % nodes[1])};
      to = {std::max(to[0], k / nodes[1] + 1), std::max(to[1], k % nodes[1] + 1)};
    }
    require(to[0] - from[0] >= 2 && to[1] - from[1] >= 2, "it needs at least 2 x 2 elevations");
    const auto coordinate = [&](std::size_t axis, Index node) {
      return first[axis] + static_cast<double>(node) * spacing[axis];
    };
    std::vector<double> kept;
    for (Index north = from[0]; north < to[0]; ++north) {
      for (Index east = from[1]; east < to[1]; ++east) {
        if (std::isnan(kept.emplace_back(at(north, east))))
          throw InputError(concat("it has no elevation (NODATA) at ",
                                  rounded(coordinate(0, north), 9), " north, ",
                                  rounded(coordinate(1, east), 9),
                                  " east; fill its gaps, or cut it to an area that has none"));
      }
    }
    first = {coordinate(0, from[0]), coordinate(1, from[1])};
    nodes = {to[0] - from[0], to[1] - from[1]};
    values = std::move(kept);
  }

  /// Interpolates by cubic convolution (Catmull–Rom), which passes through the nodes and has a
  /// continuous slope. Beyond the grid's edge it returns the value at the edge.
  double operator()(double north, double east) const {
    const auto along_east = [&](Index row) {
      return cubic(1, east, [&](Index column) { return at(row, column); });
    };
    return cubic(0, north, along_east);
  }

 private:
  template <class Value>
  double cubic(std::size_t axis, double coordinate, const Value& value) const {
    const auto last = static_cast<double>(nodes[axis] - 1);
    const double index = std::clamp((coordinate - first[axis]) / spacing[axis], -0.5, last + 0.5);
    const auto node = static_cast<Index>(std::clamp(index, 0.0, last - 1));
    const double t = index - static_cast<double>(node);
    const double start = value(node);
    const double end = value(node + 1);
    const double rise = end - start;
    // The slopes are central differences, and one-sided at the outermost nodes.
    const double start_slope = node > 0 ? (end - value(node - 1)) / 2 : rise;
    const double end_slope = node + 2 < nodes[axis] ? (value(node + 2) - start) / 2 : rise;
    if (t < 0 || t > 1) return start + t * rise;
    return start + t * (rise + (1 - t) * ((1 - t) * (start_slope - rise) - t * (end_slope - rise)));
  }
};

/// Whether a word is a key of an ESRI grid's header.
inline bool is_esri_key(std::string_view word) {
  return is_one_of(lower_case(word), {"ncols", "nrows", "xllcorner", "xllcenter", "yllcorner",
                                      "yllcenter", "cellsize", "dx", "dy", "nodata_value"});
}

/// Reads an ESRI ASCII grid, from the first line of its header. Its values run from west to east,
/// in rows from north to south, and its line breaks mean nothing.
inline ElevationGrid read_esri_grid(Lines lines) {
  std::map<std::string, double> header;
  bool more = true;
  for (; more && is_esri_key(lines.words()[0]); more = lines.next_nonblank()) {
    const std::string key = lower_case(lines.words()[0]);
    lines.require_words(2, "a line of the header");
    const std::string_view word = lines.words()[1];
    const bool not_a_number = key == "nodata_value" && lower_case(word).ends_with("nan");
    lines.require(header.emplace(key, not_a_number ? NAN : lines.number(word, key)).second, key,
                  " is given twice");
  }
  const auto either = [&](const std::string& one, const std::string& other) {
    lines.require(header.contains(one) != header.contains(other), "the header must have one of ",
                  one, " and ", other);
    return header.at(header.contains(one) ? one : other);
  };
  ElevationGrid grid;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::string letter = axis == 0 ? "y" : "x";
    const std::string count = axis == 0 ? "nrows" : "ncols";
    lines.require(header.contains(count), "the header lacks ", count);
    grid.nodes[axis] = lines.whole(concat(header[count]), count, 2, Index{1} << 24);
    grid.spacing[axis] = either("cellsize", 'd' + letter);
    lines.require(grid.spacing[axis] > 0, "the size of a cell must be above 0");
    grid.first[axis] = either(letter + "llcorner", letter + "llcenter") +
                       (header.contains(letter + "llcorner") ? grid.spacing[axis] / 2 : 0);
  }
  const double gap = header.emplace("nodata_value", ElevationGrid::usual_gap).first->second;
  for (; more; more = lines.next_nonblank()) {
    for (const std::string_view word : lines.words()) {
      const std::optional<double> parsed = parse_number(word);
      const double value = parsed ? *parsed : lines.number(word, "an elevation");
      const bool known = value != gap && std::abs(value) < ElevationGrid::max_elevation;
      grid.values.push_back(known ? value : NAN);
    }
  }
  const auto [rows, columns] = grid.nodes;
  lines.require(std::ssize(grid.values) == rows * columns, "the file has ", grid.values.size(),
                " elevations, and its header announces ", rows, " rows of ", columns);
  const auto row = [&](Index k) { return grid.values.begin() + k * grid.nodes[1]; };
  for (Index k = 0; k < rows / 2; ++k) std::swap_ranges(row(k), row(k + 1), row(rows - 1 - k));
  return grid;
}

/// The grid of a table's rows, which may be in any order.
inline ElevationGrid gridded(const std::vector<double>& north, const std::vector<double>& east,
                             const std::vector<double>& elevations) {
  ElevationGrid grid;
  std::vector<Index> places(elevations.size());
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::vector<double>& column = axis == 0 ? north : east;
    std::vector<double> distinct = column;
    std::sort(distinct.begin(), distinct.end());
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    require(distinct.size() >= 2, "it needs at least 2 x 2 elevations");
    grid.nodes[axis] = std::ssize(distinct);
    grid.first[axis] = distinct[0];
    grid.spacing[axis] = (distinct.back() - distinct[0]) / static_cast<double>(distinct.size() - 1);
    for (std::size_t k = 0; k < column.size(); ++k) {
      const double index = (column[k] - grid.first[axis]) / grid.spacing[axis];
      // Coordinates may have been rounded when they were printed.
      require(std::abs(index - std::round(index)) < 0.1, "the coordinate ", column[k],
              " is off an even spacing; the points must form a regular grid");
      places[k] = places[k] * grid.nodes[axis] + std::llround(index);
    }
  }
  require(grid.nodes[0] * grid.nodes[1] == std::ssize(elevations), "it has ", elevations.size(),
          " rows for a grid of ", grid.nodes[0], " x ", grid.nodes[1],
          " nodes; the points must form a regular grid, with one row for each node");
  // A repeated row leaves another node as a gap.
  grid.values.assign(elevations.size(), NAN);
  for (std::size_t k = 0; k < places.size(); ++k) {
    if (std::abs(elevations[k]) < ElevationGrid::max_elevation &&
        elevations[k] != ElevationGrid::usual_gap)
      grid.values[to_size(places[k])] = elevations[k];
  }
  return grid;
}

/// The forms of a table of elevations: geographic, Cartesian, and with unnamed axes.
inline std::vector<TableForm> elevation_forms() {
  const ColumnNames elevation{"elevation", "elev", "height", "altitude", "topography", "topo", "z"};
  return {
      TableForm{{{"latitude", "lat"}, {"longitude", "lon", "long"}, elevation}, false, false, true},
      TableForm{{{"north", "northing"}, {"east", "easting"}, elevation}, false, false},
      TableForm{{{"x"}, {"y"}, elevation}, false, true, true}};
}

/// Reads a table of elevations. If its header does not name the axes, they are longitude and
/// latitude, and the reference tells in which order. In a model without a reference, coordinates
/// that are too large for degrees are its own x and y.
inline ElevationGrid elevations_of(TextTable table, const std::optional<Geographic>& reference) {
  auto& columns = table.columns;
  if (table.form < 2) {
    ElevationGrid grid = gridded(columns[0], columns[1], columns[2]);
    grid.in_degrees = table.form == 0;
    require(!grid.in_degrees || grid.may_be_degrees(),
            "its latitudes or longitudes are out of range");
    return grid;
  }
  ElevationGrid grid = gridded(columns[1], columns[0], columns[2]);
  ElevationGrid swapped = gridded(columns[0], columns[1], columns[2]);
  const char* const remedy =
      "; give it a header that names the columns in their order, such as 'longitude latitude "
      "elevation', or 'east north elevation' for metres";
  const bool may_be_degrees = grid.may_be_degrees() || swapped.may_be_degrees();
  if (!may_be_degrees && !reference) return swapped;
  require(may_be_degrees,
          "its first column may point east, as on a map, or north, as the model's x does", remedy);
  const bool fits = grid.fits_in_degrees(reference);
  require(fits || swapped.fits_in_degrees(reference),
          "its coordinates may be in degrees or in metres, and no reference lies near them",
          remedy);
  require(fits != swapped.fits_in_degrees(reference),
          "its first column may be the longitude or the latitude", remedy);
  if (!fits) grid = std::move(swapped);
  grid.in_degrees = true;
  return grid;
}

/// Reads either format.
inline ElevationGrid read_elevations(const std::filesystem::path& path,
                                     const std::optional<Geographic>& reference) {
  const std::string file = path.string();
  const std::string text = read_text(path);
  bool says_metres = false;
  for (Lines lines(file, text); lines.next();) {
    says_metres = says_metres || is_one_of(lower_case(lines.comment()), {"metres", "meters"});
    if (lines.words().empty()) continue;
    if (starts_like_number(lines.words()[0])) break;
    if (!is_esri_key(lines.words()[0])) continue;
    ElevationGrid grid = read_esri_grid(lines);
    grid.in_degrees = !says_metres && grid.may_be_degrees();
    require(!grid.in_degrees || grid.fits_in_degrees(reference), file,
            ": its coordinates may be in degrees or in metres. Degrees need a reference on the "
            "grid, and cells of at most 1; for metres, begin the file with the line '# metres'");
    return grid;
  }
  TextTable table = parse_table(file, text, elevation_forms());
  for (std::size_t c = table.form == 1 ? 0 : 2; c < 3; ++c) {
    const double unit = metres_per_unit(path, table, c).value_or(1);
    for (double& length : table.columns[c]) length *= unit;
  }
  return naming_file(file, [&] { return elevations_of(std::move(table), reference); });
}

}  // namespace detail::seismic

/// Reads a regular grid of elevations, in m above sea level, from an ESRI ASCII grid or from a
/// table with a row for each node. The ground is interpolated by cubics, and has a continuous
/// slope.
///
/// Coordinates in degrees need the `reference` of the model's map. Those in metres are the model's
/// own: the northing is x and the easting y. Topography::low and `high` reach half a cell beyond
/// the outermost nodes, and farther out `ground` repeats the value at the edge. Throws an
/// InputError if the file is invalid, has a gap, or leaves its unit or its axes unclear.
inline Topography read_topography(const std::filesystem::path& path,
                                  const std::optional<Geographic>& reference = {}) {
  using namespace detail::seismic;
  const std::string_view problem = reference ? reference->problem() : "";
  require(problem.empty(), "in the reference, ", problem);
  const auto grid = std::make_shared<ElevationGrid>(read_elevations(path, reference));
  return naming_file(path.string(), [&] {
    grid->trim_gaps();
    Topography topography{.ground = [grid](double x, double y) { return -(*grid)(x, y); },
                          .low = {grid->low(0), grid->low(1)},
                          .high = {grid->high(0), grid->high(1)}};
    constexpr double max_offset = 1e6;
    for (int axis = 0; axis < 2; ++axis) {
      require(std::isfinite(topography.high[axis] - topography.low[axis]),
              "its extent is not finite");
      require(!reference || std::max(topography.low[axis], -topography.high[axis]) < max_offset,
              "it lies over 1000 km from the reference, which is at x = y = 0; if it is in a "
              "projection such as UTM, convert it to latitude and longitude");
    }
    if (!grid->in_degrees) return topography;
    if (!reference) throw InputError("it gives latitudes and longitudes, so it needs a reference");
    const GeographicWindow window(*reference, {grid->low(0), grid->low(1)},
                                  {grid->high(0), grid->high(1)});
    topography.ground = [grid, window](double x, double y) {
      const Geographic at = window.locate(x, y);
      return -(*grid)(at.latitude, at.longitude);
    };
    topography.low = window.low;
    topography.high = window.high;
    return topography;
  });
}

}  // namespace ergodyn
