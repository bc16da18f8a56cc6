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

/// The header of FDSN station text, whose columns may have been rearranged in a spreadsheet.
struct FdsnHeader {
  Cells titles;

  explicit FdsnHeader(std::string_view line) : titles(titles_in(line)) {
    for (std::string& title : titles.cells)
      std::erase_if(title, [](char c) { return c == '#' || c == ' ' || c == '_'; });
  }

  /// The index of a column, or an index past the last if there is none.
  std::size_t column(std::string_view title) const {
    const auto found = std::find(titles.cells.begin(), titles.cells.end(), title);
    return found == titles.cells.end() ? std::string::npos : to_size(found - titles.cells.begin());
  }
  bool has(std::string_view title) const { return column(title) != std::string::npos; }

  /// Other tables with a column of networks have neither the format's bars nor its epochs.
  bool is_valid() const {
    return has("network") && has("station") && has("latitude") && has("longitude") &&
           has("elevation") && (titles.separator == '|' || has("starttime"));
  }
};

/// The rows of FDSN station text, or none if the text lacks that format's header. `time` is that of
/// the earthquake.
inline std::vector<NetworkRow> fdsn_rows(Lines lines, std::optional<double> time) {
  FdsnHeader header("");
  std::vector<NetworkRow> rows;
  while (lines.next()) {
    // Lists that were joined have a header each.
    if (lower_case(lines.line()).find("latitude") != std::string::npos &&
        FdsnHeader(lines.line()).is_valid()) {
      header = FdsnHeader(lines.line());
      continue;
    }
    if (!header.is_valid() || lines.bare().empty()) continue;
    const Cells cells(lines.line(), header.titles.separator, header.titles.width);
    if (cells.cells.empty()) continue;
    const auto text = [&](const char* title) { return cells[header.column(title)]; };
    const auto number = [&](const char* title) { return lines.number(text(title), title); };
    NetworkRow row{
        lines.line_number(),
        {text("network"), text("station"), text("location") == "--" ? "" : text("location")},
        {number("latitude"), number("longitude")}};
    row.site.elevation = number("elevation");
    row.site.burial = header.has("depth") ? number("depth") : 0;
    lines.require(row.location.problem().empty(), row.location.problem());
    row.operating = !time || (parse_timestamp(text("starttime")).value_or(*time) <= *time &&
                              *time < parse_timestamp(text("endtime")).value_or(HUGE_VAL));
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
                              titles[3].starts_with("lon") && titles[4].starts_with("el") &&
                              (titles[5].starts_with("bur") || titles[5].starts_with("dep"));
    for (const std::string& cell : titles.cells) {
      const bool coordinate = is_one_of(cell.substr(0, cell.find_first_of(" ([_/")),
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
