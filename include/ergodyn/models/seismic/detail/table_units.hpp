// Finds the unit of length of a column in a table of layers or stations. The unit may stand in the
// column's title, as in "depth (km)", or anywhere in the comments and header before the data.
#pragma once

#include <ergodyn/io/table.hpp>

namespace ergodyn::detail::seismic {

/// The first word in the table's leading comments and header that is among `words`, or "".
inline std::string mentioned(const TextTable& table, const std::vector<std::string>& words) {
  const auto found =
      std::find_first_of(table.words.begin(), table.words.end(), words.begin(), words.end());
  return found == table.words.end() ? "" : *found;
}

/// Metres per unit of a column: 1 or 1000. Returns nothing if the table states no unit, or if the
/// column is all zeros. Throws an InputError if the unit is neither m nor km, or is ambiguous.
inline std::optional<double> metres_per_unit(const std::filesystem::path& file,
                                             const TextTable& table, std::size_t column) {
  const std::vector<std::string> metres{"m", "metre", "metres", "meter", "meters"};
  const std::vector<std::string> kilometres{"km", "kilometre", "kilometres", "kilometer",
                                            "kilometers"};
  const std::string& own = table.units[column];  // the unit in the column's title
  const auto unit_is = [&](const std::vector<std::string>& names) {
    if (own.empty()) return !mentioned(table, names).empty();
    return std::count(names.begin(), names.end(), own) > 0;
  };
  const std::string other =
      own.empty() ? mentioned(table, {"ft", "feet", "kft", "miles", "cm"}) : own;
  require(other.empty() || (!own.empty() && (unit_is(metres) || unit_is(kilometres))),
          file.string(), ": a length is in '", other, "'; it must be in m or km");
  const std::vector<double>& values = table.columns[column];
  if (std::count(values.begin(), values.end(), 0.0) == std::ssize(values)) return {};
  const bool other_column_in_km = std::count(table.units.begin(), table.units.end(), "km") > 0;
  require(
      !own.empty() || !unit_is(kilometres) || !(unit_is(metres) || other_column_in_km),
      file.string(),
      ": its lengths may be in m or in km; give each its unit in the header, as in 'depth (km)'");
  if (unit_is(kilometres)) return 1000;
  return unit_is(metres) ? std::optional(1.0) : std::nullopt;
}

}  // namespace ergodyn::detail::seismic
