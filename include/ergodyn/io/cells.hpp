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

/// What spreadsheets, R and Fortran write in place of a number.
inline bool is_missing_value(std::string_view cell) {
  const std::string lower = lower_case(cell);
  for (const char* word : {"na", "n/a", "null", "none", "#n/a", "#div/0!", "#value!", "#ref!",
                           "#num!", "#name?", "#null!"}) {
    if (lower == word) return true;
  }
  return cell.size() > 1 && cell.find_first_not_of('*') == std::string_view::npos;
}

/// Where a comment starts, if one does.
inline std::size_t comment_in(std::string_view line) {
  if (line.starts_with('%')) return 0;
  for (std::size_t from = 0;;) {
    const std::size_t at = std::min(line.find_first_of("#!", from), line.find("//", from));
    if (at == std::string_view::npos) return at;
    from = line.find_first_of(",;| \t\"", at);
    if (!is_missing_value(line.substr(at, from - at))) return at;
  }
}

/// The same where cells may be any text: a comment then begins a word, outside quotes.
inline std::size_t comment_among_names(std::string_view line) {
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    quoted = quoted != (line[at] == '"');
    const bool begins = !quoted && (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t');
    if (begins && line.find_first_of(at == 0 ? "#!%/" : "#!/", at) == at &&
        comment_in(line.substr(at)) == 0)
      return at;
  }
  return std::string_view::npos;
}

/// Those that may name a column or its unit, in lower case. So not the unit of a number, as in "10
/// km", nor an initial.
inline void add_words(std::string_view line, std::vector<std::string>& words) {
  bool after_number = false;
  while (!line.empty()) {
    std::string_view word = line.substr(0, line.find_first_of(" \t,;:|=#!%_()[]<>\""));
    line.remove_prefix(std::min(word.size() + 1, line.size()));
    if (word.ends_with('.')) word.remove_suffix(1);
    if (word.empty()) continue;
    if (!after_number && word != "M") words.push_back(lower_case(word));
    after_number = parse_number(word).has_value() && !line.starts_with('(');
  }
}

struct Cells {
  char separator;
  std::vector<std::string> cells{};  ///< without their quotes, or the empty ones at the end
  std::size_t width = 0;             ///< with the empty ones at the end

  explicit Cells(std::string_view line) : Cells(line, separator_of(line)) {}

  Cells(std::string_view line, char given) : separator(given) {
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
    if (!unit) cells.emplace_back();
    cells.back() += cell;
  }
};

}  // namespace ergodyn::detail
