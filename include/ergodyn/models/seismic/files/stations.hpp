// Reads a table of stations.
#pragma once

#include <ergodyn/io/table.hpp>
#include <ergodyn/models/seismic/files/projection.hpp>
#include <ergodyn/models/seismic/files/units.hpp>
#include <ergodyn/models/seismic/seismograms.hpp>

#include <map>

namespace ergodyn {

/// Name, x, y and z, in metres unless a header says km. Or, under a header, name, latitude,
/// longitude and perhaps depth.
inline StationList read_stations(const std::filesystem::path& path,
                                 const std::optional<Geographic>& reference = {}) {
  using detail::TableForm;
  const ColumnNames name{"name", "station",  "sta",          "code",
                         "id",   "receiver", "station_name", "station name"};
  const ColumnNames depth{"z", "depth"};
  const ColumnNames latitude{"latitude", "lat"};
  const ColumnNames longitude{"longitude", "lon", "long"};
  const ColumnNames x{"x", "north", "northing"};
  const ColumnNames y{"y", "east", "easting"};
  const detail::Table table = detail::read_any_table(
      path, {TableForm{{name, x, y, depth}, true, true, true},
             TableForm{{name, latitude, longitude, depth}, true, false, true},
             TableForm{{name, latitude, longitude}, true, false, true},
             TableForm{{name, x, y, depth}, true}});
  const bool geographic = table.form == 1 || table.form == 2;
  require(!geographic || reference, path.string(),
          ": its places are geographic, so they need a reference");
  Vector3 units{1, 1, 1};
  for (std::size_t c = geographic ? 3 : 1; c < table.columns.size(); ++c)
    units[static_cast<int>(c) - 1] = detail::seismic::metres_in(path, table.units[c]).value_or(1);

  StationList all{table.labels, {}};
  std::map<std::string, double> lines;
  for (std::size_t k = 0; k < all.names.size(); ++k) {
    const auto check = [&](bool condition, const auto&... message) {
      require(condition, path.string(), ", line ", table.columns[0][k], ": ", message...);
    };
    const auto [first, is_new] = lines.emplace(all.names[k], table.columns[0][k]);
    check(is_new, "there is already a station '", all.names[k], "', on line ", first->second);
    Vector3 at{};
    for (int c = 1; c < std::ssize(table.columns); ++c)
      at[c - 1] = units[c - 1] * table.columns[detail::to_size(c)][k];
    if (geographic && reference) {
      const char* const fault = Geographic{at[0], at[1]}.fault();
      check(fault == nullptr, fault != nullptr ? fault : "");
      at = reference->place({at[0], at[1]}, at[2]);
    }
    all.places.push_back(at);
  }
  return all;
}

}  // namespace ergodyn
