// Splits one line of a text table, whatever separates its cells.
#pragma once

#include <ergodyn/io/text.hpp>

#include <algorithm>
#include <vector>

namespace ergodyn::detail {

/// A semicolon or bar if the line has one, else a comma, else a blank. In "0,5 1,5" it is the
/// blank.
inline char separator_of(std::string_view line) {
  std::string bare;  // outside quotes
  bool quoted = false;
  for (const char c : trimmed(line)) {
    quoted = quoted != (c == '"');
    bare += quoted ? '"' : (c == '\t' ? ' ' : c);
  }
  if (const auto strong = bare.find_first_of(";|"); strong != std::string::npos)
    return bare[strong];
  if (bare.find(',') == std::string::npos) return ' ';
  const bool blanks_between_numbers =
      bare.find(' ') != std::string::npos && bare.find(", ") == std::string::npos &&
      bare.find(" ,") == std::string::npos &&
      bare.find_first_not_of("0123456789+-.,eEdD ") == std::string::npos;
  return blanks_between_numbers ? ' ' : ',';
}

struct Cells {
  char separator;
  std::vector<std::string> cells{};  ///< without their quotes, or the empty ones at the end
  std::size_t width = 0;             ///< with the empty ones at the end

  explicit Cells(std::string_view line) : separator(separator_of(line)) {
    const std::string ends = separator == ' ' ? " \t" : std::string{separator};
    for (bool more = !trimmed(line).empty(); more;) {
      line = trimmed(line);
      const std::size_t end =
          line.find_first_of(ends, line.starts_with('"') ? line.find('"', 1) : 0);
      more = end != std::string_view::npos;
      add(trimmed(line.substr(0, end)));
      line.remove_prefix(more ? end + 1 : 0);
    }
    width = cells.size();
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
  }

 private:
  void add(std::string_view cell) {
    if (cell.size() > 1 && (cell[0] == '"' || cell[0] == '\'') && cell.back() == cell[0]) {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    // In "q (rad)  p" the unit belongs to the name before it.
    const bool unit = separator == ' ' && cell.find_first_of("([") == 0 && !cells.empty() &&
                      !parse_number(cells.back());
    if (!unit) cells.emplace_back(cell);
  }
};

}  // namespace ergodyn::detail
