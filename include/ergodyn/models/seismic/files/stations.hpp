// Reads the seismic model's stations from a text table with Cartesian or geographic coordinates, or
// from a network's list. A table that could be misread, such as degrees taken for metres, is
// refused.
#pragma once

#include <ergodyn/models/seismic/detail/network_files.hpp>
#include <ergodyn/models/seismic/detail/table_units.hpp>
#include <ergodyn/models/seismic/files/projection.hpp>
#include <ergodyn/models/seismic/seismograms.hpp>

#include <map>

namespace ergodyn {
namespace detail::seismic {

/// The sets of columns that a table of stations may have. Forms 1 and 2 are geographic. The last
/// form is the one that errors refer to if none matches.
inline std::vector<TableForm> station_forms() {
  const ColumnNames name{"name",         "station",    "sta",        "code",        "id",
                         "receiver",     "site",       "stnm",       "label",       "station_name",
                         "station name", "station_id", "station id", "station code"};
  const ColumnNames depth{"z", "depth", "burial", "stdp"};
  const ColumnNames latitude{"latitude", "lat", "stla"};
  const ColumnNames longitude{"longitude", "lon", "long", "stlo"};
  const ColumnNames x{"x", "north", "northing"};
  const ColumnNames y{"y", "east", "easting"};
  return {TableForm{{name, x, y, depth}, true, true, true},
          TableForm{{name, latitude, longitude, depth}, true, false, true},
          TableForm{{name, latitude, longitude}, true, false, true},
          TableForm{{name, x, y}, true, false, true}, TableForm{{name, x, y, depth}, true}};
}

/// Throws an InputError if the header or the comments contradict the form that was matched: they
/// mention angles in a Cartesian table, or name a vertical coordinate that would be ignored.
inline void require_consistent_header(const std::filesystem::path& path, const TextTable& table,
                                      bool geographic) {
  const std::string angle =
      mentioned(table, {"lat", "lon", "latitude", "longitude", "stla", "deg", "degrees"});
  const bool in_metres = table.named && (!angle.starts_with("deg") || !table.units[1].empty());
  require(
      geographic || angle.empty() || in_metres, path.string(), ": its first lines mention '", angle,
      "'; give it the header 'name, latitude, longitude, depth', or 'name, x (m), y (m), z (m)'");
  for (const std::string& title : table.titles) {
    const bool height = title.starts_with("elev") || title.starts_with("alt") ||
                        title.starts_with("height") || title == "up";
    require(table.columns.size() == 4 ||
                !(title.starts_with("dep") || title.starts_with("z_") || (height && !geographic)),
            path.string(), ": it has the column '", title,
            "'; give the depth as 'z', in m and downward");
  }
}

/// Whether the coordinates could be latitudes and longitudes, in either order. All must be in
/// range, and some row must be within 10° of the reference or, if there is no header, have a
/// fraction.
inline bool may_be_degrees(const TextTable& table, const std::optional<Geographic>& reference) {
  bool suggestive = false;
  for (std::size_t k = 0; k < table.labels.size(); ++k) {
    const double a = table.columns[1][k];
    const double b = table.columns[2][k];
    if (std::min(std::abs(a), std::abs(b)) > 90 || std::max(std::abs(a), std::abs(b)) > 360)
      return false;
    const auto is_near = [&](double latitude, double longitude) {
      return reference && (a != 0 || b != 0) &&
             std::hypot(reference->latitude, reference->longitude) > 0 &&
             std::hypot(latitude - reference->latitude, longitude - reference->longitude) < 10;
    };
    suggestive = suggestive || (!table.named && (a != std::floor(a) || b != std::floor(b))) ||
                 is_near(a, b) || is_near(b, a);
  }
  return suggestive;
}

}  // namespace detail::seismic

/// Reads a text table with one row per station: name, x, y and z. Lengths are in m, unless the
/// header or a leading comment says km.
///
/// With a header, z may be left out, and latitude and longitude may replace x and y; those need a
/// `reference`. Throws an InputError if the table is invalid. Numbers without a unit that could be
/// degrees are also refused, unless `assume_metres` is set.
///
/// It also reads SPECFEM's STATIONS and FDSN station text, whose stations are named
/// NETWORK.STATION. If an FDSN station has moved, `event_time`, in s since 1970, selects its epoch.
inline StationList read_stations(const std::filesystem::path& path,
                                 const std::optional<Geographic>& reference = {},
                                 bool assume_metres = false,
                                 std::optional<double> event_time = {}) {
  using namespace detail::seismic;
  const std::string text = read_text(path);
  std::vector<NetworkRow> rows = fdsn_rows({path.string(), text}, event_time);
  if (rows.empty()) rows = specfem_rows(path.string(), text);
  if (!rows.empty()) return network_stations(path.string(), rows, reference);
  const detail::TextTable table = detail::parse_table(path.string(), text, station_forms());
  const bool geographic = table.form == 1 || table.form == 2;
  require_consistent_header(path, table, geographic);
  require(!geographic || reference, path.string(),
          ": it gives latitudes and longitudes, so it needs a reference");
  Vector3 units{1, 1, 1};
  for (std::size_t c = geographic ? 3 : 1; c < 4 && c < table.columns.size(); ++c)
    units[static_cast<int>(c) - 1] = metres_per_unit(path, table, c).value_or(1);

  StationList stations{.names = table.labels};
  stations.unit_assumed =
      !geographic && !metres_per_unit(path, table, 1) && !metres_per_unit(path, table, 2);
  require(assume_metres || !stations.unit_assumed || !may_be_degrees(table, reference),
          path.string(),
          ": its coordinates may be in degrees or in metres; give it the header 'name, latitude, "
          "longitude, depth', or 'name, x (m), y (m), z (m)'");
  std::map<std::string, double> lines;
  for (std::size_t k = 0; k < stations.names.size(); ++k) {
    const auto check = [&](bool condition, const auto&... message) {
      require(condition, path.string(), ", line ", table.columns[0][k], ": ", message...);
    };
    const auto [first, is_new] = lines.emplace(stations.names[k], table.columns[0][k]);
    check(is_new, "there is already a station '", stations.names[k], "', on line ", first->second);
    Vector3 at{};
    for (int c = 1; c < 4 && c < std::ssize(table.columns); ++c)
      at[c - 1] = units[c - 1] * table.columns[to_size(c)][k];
    if (geographic) {
      const Geographic location{at[0], at[1]};
      check(location.problem().empty(), location.problem());
      at = reference->project(location, at[2]);
      stations.sites.push_back({.code = stations.names[k], .burial = at[2]});
    }
    check(std::isfinite(squared(at)), "station '", stations.names[k], "' is at no finite place");
    stations.positions.push_back(at);
  }
  return stations;
}

}  // namespace ergodyn
