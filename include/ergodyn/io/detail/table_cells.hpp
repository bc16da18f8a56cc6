// The lexical rules of a text table: where a comment starts, what separates the cells of a line,
// and which cells are meant as numbers. TableReader (table_reader.hpp) applies them to a file.
#pragma once

#include <ergodyn/io/text.hpp>

#include <algorithm>
#include <vector>

namespace ergodyn::detail {

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Whether a cell is what a spreadsheet, R or Fortran writes in place of a number. Such a cell must
/// be refused by name, and not be skipped as a title or a comment.
inline bool is_missing_value(std::string_view cell) {
  return is_one_of(lower_case(cell), {"na", "n/a", "null", "none", "#n/a", "#div/0!", "#value!",
                                      "#ref!", "#num!", "#name?", "#null!"}) ||
         (cell.size() > 1 && cell.find_first_not_of('*') == std::string_view::npos);
}

/// Whether a cell is meant as a number, even if it is mistyped or missing.
inline bool looks_numeric(std::string_view cell) {
  return starts_like_number(cell) || parse_number(cell) || is_missing_value(cell);
}

/// The position of the line's comment mark, or npos. `#`, `!` and `//` start a comment outside
/// quotes, and `%` does at the start of a line. In a table that `has_text` cells, such as the name
/// "A#1", the mark must also start a word.
inline std::size_t find_comment(std::string_view line, bool has_text) {
  if (trimmed(line).starts_with('%')) return line.find('%');
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::string_view rest = line.substr(at);
    quoted = quoted != (rest[0] == '"');
    if (quoted || !(rest[0] == '#' || rest[0] == '!' || rest.starts_with("//"))) continue;
    const std::string_view word = rest.substr(0, rest.find_first_of(",;| \t\""));
    const bool starts_word = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
    if ((starts_word || !has_text) && !is_missing_value(word)) return at;
    at += word.size() - 1;
  }
  return std::string_view::npos;
}

/// The separator of a line: a semicolon or bar if there is one outside quotes, else a comma, else a
/// blank. The commas of "0,5 1,5" are decimal commas, so that line's separator is the blank.
inline char detect_separator(std::string_view line) {
  std::string unquoted;
  bool quoted = false;
  for (const char c : trimmed(line)) {
    quoted = quoted != (c == '"');
    unquoted += quoted ? '"' : (c == '\t' ? ' ' : c);
  }
  const auto has = [&](const char* text) { return unquoted.find(text) != std::string::npos; };
  if (const auto at = unquoted.find_first_of(";|"); at != std::string::npos) return unquoted[at];
  const bool decimal_commas = has(" ") && !has(", ") && !has(" ,") &&
                              unquoted.find_first_not_of("0123456789+-.,eEdD ") == unquoted.npos;
  return has(",") && !decimal_commas ? ',' : ' ';
}

/// Whether a line has tabs between its cells, and no sign of another separator.
inline bool has_only_tabs(std::string_view line) {
  line = trimmed(line);
  return line.find('\t') != line.npos && line.find_first_of(";|") == line.npos &&
         line.find(",\t") == line.npos;
}

/// The cells of one line.
struct Cells {
  char separator = ' ';              ///< ' ' stands for any run of blanks and tabs
  std::vector<std::string> cells{};  ///< without quotes, and without the empty cells at the end
  std::size_t width = 0;             ///< the number of cells, with the empty ones at the end
  bool open_quote = false;           ///< the last cell's quote is not closed

  Cells() = default;

  /// Splits `line` at `mark`. Two tabs enclose an empty cell, unless the line would then have over
  /// `max_cells`: in that case they only align the columns.
  Cells(std::string_view line, char mark, std::size_t max_cells = 0) : separator(mark) {
    const std::string ends = mark == ' ' ? " \t" : std::string{mark};
    if (mark == ' ') line = trimmed(line);
    for (bool more = !trimmed(line).empty(); more;) {
      line.remove_prefix(std::min(line.find_first_not_of(mark == '\t' ? " " : " \t"), line.size()));
      const std::size_t quote = line.starts_with('"') ? closing_quote(line) : 0;
      const std::size_t end = line.find_first_of(ends, quote);
      open_quote = quote == std::string_view::npos;
      more = end != std::string_view::npos;
      add(trimmed(line.substr(0, end)));
      line.remove_prefix(more ? end + 1 : 0);
    }
    width = cells.size();
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (mark == '\t' && cells.size() > max_cells) width -= std::erase(cells, "");
  }

  /// Cell k, or "" past the end of the line.
  std::string operator[](std::size_t k) const { return k < cells.size() ? cells[k] : ""; }

  bool has_number() const { return std::any_of(cells.begin(), cells.end(), looks_numeric); }

 private:
  /// As in CSV, a quote inside quotes is doubled.
  static std::size_t closing_quote(std::string_view text) {
    std::size_t at = text.find('"', 1);
    while (at < text.size() && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
    return at;
  }

  void add(std::string_view text) {
    std::string cell(text);
    if (cell.size() > 1 && (cell[0] == '"' || cell[0] == '\'') && cell.back() == cell[0]) {
      cell = trimmed(text.substr(1, text.size() - 2));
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
