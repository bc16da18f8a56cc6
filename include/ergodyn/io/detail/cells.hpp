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

/// Whether tabs alone part its cells, which may then have blanks and commas.
inline bool is_tabbed(std::string_view line) {
  line = trimmed(line);
  return line.find('\t') != std::string_view::npos &&
         line.find_first_of(";|") == std::string_view::npos &&
         line.find(",\t") == std::string_view::npos;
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

/// What heads the row that a spreadsheet has under its data.
inline bool is_summary_word(std::string_view cell) {
  const std::string lower = lower_case(cell.substr(0, cell.find_last_not_of(": ") + 1));
  for (const char* word :
       {"total", "totals", "subtotal", "grand total", "sum", "mean", "average"}) {
    if (lower == word) return true;
  }
  return false;
}

inline bool starts_comment(std::string_view text) {
  return text.starts_with('!') || text.starts_with("//") ||
         (text.starts_with('#') &&
          !is_missing_value(text.substr(0, text.find_first_of(",;| \t\""))));
}

/// Where a comment starts, if one does.
inline std::size_t comment_in(std::string_view line) {
  std::size_t at = line.find_first_of("#!/");
  while (at < line.size() && !starts_comment(line.substr(at)))
    at = line.find_first_of("#!/", line[at] == '#' ? line.find_first_of(",;| \t\"", at) : at + 1);
  return at;
}

/// The same where cells may be any text: a comment then begins a word, outside quotes.
inline std::size_t comment_among_names(std::string_view line) {
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    quoted = quoted != (line[at] == '"');
    const bool begins = !quoted && (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t');
    if (begins && starts_comment(line.substr(at))) return at;
  }
  return std::string_view::npos;
}

struct TableLine {
  std::string_view text{};    ///< before any comment
  std::string_view remark{};  ///< a comment that has the line to itself, without its marks

  explicit TableLine(std::string_view line, bool has_names = false) {
    const std::string_view bare = trimmed(line);
    if (bare.starts_with('%') || starts_comment(bare)) {
      remark = bare.substr(std::min(bare.find_first_not_of("#!%/"), bare.size()));
    } else {
      text = line.substr(0, has_names ? comment_among_names(line) : comment_in(line));
    }
  }
};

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
  bool open_quote = false;

  explicit Cells(std::string_view line) : Cells(line, separator_of(line)) {}

  Cells(std::string_view line, char given) : separator(given) {
    const std::string ends = separator == ' ' ? " \t" : std::string{separator};
    if (separator == ' ') line = trimmed(line);
    for (bool more = !trimmed(line).empty(); more;) {
      line.remove_prefix(
          std::min(line.find_first_not_of(separator == '\t' ? " " : " \t"), line.size()));
      const std::size_t quote = line.starts_with('"') ? closing_quote(line) : 0;
      const std::size_t end = line.find_first_of(ends, quote);
      open_quote = quote == std::string_view::npos;
      more = end != std::string_view::npos;
      add(trimmed(line.substr(0, end)));
      line.remove_prefix(more ? end + 1 : 0);
    }
    width = cells.size();
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
  }

  /// Two tabs have an empty cell between them, unless that makes over `most`: then they only align.
  static Cells between_tabs(std::string_view line, std::size_t most) {
    Cells row(line, '\t');
    if (row.cells.size() > most) row.width -= std::erase(row.cells, "");
    return row;
  }

 private:
  /// Inside quotes, one is written as two.
  static std::size_t closing_quote(std::string_view text) {
    std::size_t at = text.find('"', 1);
    while (at < text.size() && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
    return at;
  }

  void add(std::string_view given) {
    std::string cell(given);
    if (cell.size() > 1 && (cell[0] == '"' || cell[0] == '\'') && cell.back() == cell[0]) {
      cell = trimmed(given.substr(1, given.size() - 2));
      replace_all(cell, "\"\"", "\"");
    }
    // In "q (rad)  p" the unit belongs to the name before it.
    const bool unit = separator == ' ' && cell.find_first_of("([") == 0 && !cells.empty() &&
                      !parse_number(cells.back());
    if (!unit) cells.emplace_back();
    cells.back() += cell;
  }
};

}  // namespace ergodyn::detail
