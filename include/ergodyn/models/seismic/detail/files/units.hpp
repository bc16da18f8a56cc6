// The unit of a table's lengths.
#pragma once

#include <ergodyn/io/table.hpp>

namespace ergodyn::detail::seismic {

/// The first that its first lines have, or "".
inline std::string mentioned(const TextTable& table, const std::vector<std::string>& words) {
  const auto found =
      std::find_first_of(table.words.begin(), table.words.end(), words.begin(), words.end());
  return found == table.words.end() ? "" : *found;
}

/// The unit that the header gives a column, or else the one that the first lines mention.
inline std::optional<double> metres_in(const std::filesystem::path& file, const TextTable& table,
                                       std::size_t column) {
  const std::vector<std::string> metres{"m", "metre", "metres", "meter", "meters"};
  const std::vector<std::string> kilometres{"km", "kilometre", "kilometres", "kilometer",
                                            "kilometers"};
  const auto is = [&](const std::vector<std::string>& names) {
    return table.units[column].empty()
               ? !mentioned(table, names).empty()
               : std::count(names.begin(), names.end(), table.units[column]) > 0;
  };
  const std::string other = table.units[column].empty()
                                ? mentioned(table, {"ft", "feet", "kft", "miles", "cm"})
                                : table.units[column];
  require(other.empty() || (!table.units[column].empty() && (is(metres) || is(kilometres))),
          file.string(), ": a length is in '", other, "'; it must be in m or km");
  const std::vector<double>& values = table.columns[column];
  if (std::count(values.begin(), values.end(), 0.0) == std::ssize(values)) return {};
  const bool others_say = std::any_of(table.units.begin(), table.units.end(),
                                      [](const std::string& unit) { return unit == "km"; });
  require(
      !table.units[column].empty() || !is(kilometres) || !(is(metres) || others_say), file.string(),
      ": its lengths may be in m or in km; give each its unit in the header, as in 'depth (km)'");
  if (is(kilometres)) return 1000;
  return is(metres) ? std::optional(1.0) : std::nullopt;
}

}  // namespace ergodyn::detail::seismic
