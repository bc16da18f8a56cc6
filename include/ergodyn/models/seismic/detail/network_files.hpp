// Parses the station lists of seismic networks, for read_stations: SPECFEM's STATIONS, and the text
// format of the FDSN's station service at the level of stations or channels.
#pragma once

#include <ergodyn/io/detail/table_columns.hpp>
#include <ergodyn/io/detail/timestamp.hpp>
#include <ergodyn/models/seismic/files/projection.hpp>
#include <ergodyn/models/seismic/seismograms.hpp>

#include <map>

namespace ergodyn::detail::seismic {

/// One row of either format.
struct NetworkRow {
  Index line;
  StationSite site;
  Geographic location;    ///< in STATIONS, it may instead hold a northing and an easting in m
  bool operating = true;  ///< false if the row's epoch does not include the earthquake
};

/// A line's cells in lower case, without the mark of a comment.
inline Cells titles_in(std::string_view line) {
  const std::string text =
      lower_case(line.substr(std::min(line.find_first_not_of("# \t"), line.size())));
  return {text, detect_separator(text)};
}

/// The rows of FDSN station text, or none if the text lacks that format's header. `time` is that of
/// the earthquake.
inline std::vector<NetworkRow> fdsn_rows(Lines lines, std::optional<double> time) {
  Cells header;
  std::size_t first = 0;  // the column of the latitude
  while (first == 0 && lines.next()) {
    if (lower_case(lines.line()).find("network") == std::string::npos) continue;
    header = titles_in(lines.line());
    const std::string titles = join(header.cells, "|") + '|';
    if (titles.starts_with("network|station|latitude|longitude|elevation|")) first = 2;
    if (titles.starts_with("network|station|location|channel|latitude|longitude|elevation|depth|"))
      first = 4;
  }
  // A table with more coordinates than the format has is left to the reader of tables.
  const auto column_of = [&](const char* title) {
    return to_size(std::find(header.cells.begin(), header.cells.end(), title) -
                   header.cells.begin());
  };
  if (first == 0 ||
      (header.width > first + 3 && !is_one_of(header[first + 3], {"sitename", "depth"})))
    return {};
  const bool has_depth = header[first + 3] == "depth";
  std::vector<NetworkRow> rows;
  while (lines.next_nonblank()) {
    const Cells cells(lines.line(), header.separator);
    // Lists that were joined repeat the header.
    if (cells.cells.empty() || lower_case(cells[0]) == "network") continue;
    const auto number = [&](std::size_t k) { return lines.number(cells[k], header[k]); };
    NetworkRow row{lines.line_number(),
                   {cells[0], cells[1], first == 4 && cells[2] != "--" ? cells[2] : ""},
                   {number(first), number(first + 1)}};
    row.site.elevation = number(first + 2);
    row.site.burial = has_depth ? number(first + 3) : 0;
    lines.require(row.location.problem().empty(), row.location.problem());
    const auto date = [&](const char* title) { return parse_timestamp(cells[column_of(title)]); };
    row.operating = !time || (date("starttime").value_or(*time) <= *time &&
                              *time < date("endtime").value_or(HUGE_VAL));
    rows.push_back(row);
  }
  return rows;
}

/// The rows of SPECFEM's STATIONS: station, network, latitude, longitude, elevation and burial.
/// Returns none if the first row has another form, or if a line above it names other columns or
/// units.
inline std::vector<NetworkRow> specfem_rows(const std::string& file, std::string_view text) {
  TableReader reader(file, text, true);
  reader.read_preamble(
      [](const PreambleLine&) { return false; },
      [](const Cells& line) { return looks_numeric(line[2]) && looks_numeric(line[3]); });
  const Cells& first = reader.first_row;
  if (first.cells.size() != 6 || (first[1].size() > 2 && parse_number(first[1]))) return {};
  for (const PreambleLine& line : reader.preamble) {
    const Cells titles = titles_in(line.text);
    const bool same_columns = titles[1].starts_with("net") && titles[2].starts_with("lat") &&
                              titles[3].starts_with("lon") && titles[4].starts_with("el");
    for (const std::string& cell : titles.cells) {
      const bool coordinate = is_one_of(cell.substr(0, cell.find_first_of(" ([_")),
                                        {"x", "lat", "latitude", "stla", "north", "northing"});
      if ((coordinate && !same_columns) || is_one_of(header_unit(cell), {"km", "ft"})) return {};
    }
  }
  std::vector<NetworkRow> rows;
  reader.for_each_row([&](const Cells& cells) {
    reader.require(cells.cells.size() == 6, "it has ", cells.cells.size(),
                   " values, not 6 (station, network, latitude, longitude, elevation, burial)");
    const auto number = [&](std::size_t k, const char* name) {
      const double value = parse_number(reader.numeric_cell(cells, k)).value_or(NAN);
      reader.require(std::abs(value) < 1e9, name, " is '", cells[k].substr(0, 40),
                     "', which is not a coordinate");
      return value;
    };
    rows.push_back({reader.line_number(),
                    {cells[1], cells[0], "", number(4, "the elevation"), number(5, "the burial")},
                    {number(2, "the latitude"), number(3, "the longitude")}});
  });
  return rows;
}

/// The stations of these rows, named NETWORK.STATION or NETWORK.STATION.LOCATION. The channels and
/// epochs of a station count once. Of a station that has moved, the row that was operating counts.
inline StationList network_stations(const std::string& file, const std::vector<NetworkRow>& rows,
                                    const std::optional<Geographic>& reference) {
  const bool in_metres = std::any_of(rows.begin(), rows.end(), [](const NetworkRow& row) {
    return row.location.exceeds_any_angle();
  });
  require(in_metres || reference, file,
          ": it gives latitudes and longitudes, so it needs a reference");
  StationList stations;
  std::map<std::string, std::vector<const NetworkRow*>> by_name;
  for (const NetworkRow& row : rows) {
    const StationSite& site = row.site;
    const std::string where = concat(file, ", line ", row.line, ": ");
    require(!site.network.empty() && !site.code.empty(), where,
            "it lacks a network or a station code");
    require(in_metres || row.location.problem().empty(), where, row.location.problem());
    require(
        !reference || !row.location.exceeds_any_angle(), where,
        "its coordinates are too large for degrees, but the source or the reference is in degrees");
    const std::string name =
        concat(site.network, '.', site.code, site.location.empty() ? "" : ".", site.location);
    if (!by_name.contains(name)) stations.names.push_back(name);
    by_name[name].push_back(&row);
  }
  for (const std::string& name : stations.names) {
    std::vector<const NetworkRow*>& epochs = by_name[name];
    const auto is_closed = [](const NetworkRow* row) { return !row->operating; };
    if (!std::all_of(epochs.begin(), epochs.end(), is_closed)) std::erase_if(epochs, is_closed);
    const auto position = [&](const NetworkRow& row) {
      const double depth = row.site.burial.value_or(0);
      return in_metres || !reference ? Vector3{row.location.latitude, row.location.longitude, depth}
                                     : reference->project(row.location, depth);
    };
    // A new survey or a new vault moves a station by a few metres.
    constexpr double same_place = 10;
    for (const NetworkRow* other : epochs)
      require(
          squared(difference(position(*other), position(*epochs[0]))) <= same_place * same_place,
          file, ", line ", other->line, ": station '", name, "' is at another place on line ",
          epochs[0]->line, "; keep one of the two lines");
    stations.positions.push_back(position(*epochs[0]));
    stations.sites.push_back(epochs[0]->site);
    require(std::isfinite(squared(stations.positions.back())), file, ", line ", epochs[0]->line,
            ": station '", name, "' is at no finite place");
  }
  return stations;
}

}  // namespace ergodyn::detail::seismic
