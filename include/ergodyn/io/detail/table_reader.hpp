// The one reader of text tables. It finds the comments and the separator of each line, divides the
// file into a preamble (titles, comments, a header, a line of units) and rows of cells, and turns
// decimal commas into points. What the columns mean is
// the caller's business: table_columns.hpp finds them by name for the models, and
// energy/facility_log.hpp by keywords and units.
#pragma once

#include <ergodyn/io/detail/lines.hpp>

namespace ergodyn::detail {

/// Whether a cell is what a spreadsheet, R or Fortran writes in place of a number. Such a cell must
/// be refused by name, and not be skipped as a title or a comment.
inline bool is_missing_value(std::string_view cell) {
  return is_one_of(lower_case(cell), {"na", "n/a", "null", "none", "#n/a", "#div/0!", "#value!",
                                      "#ref!", "#num!", "#name?", "#null!"}) ||
         (cell.size() > 1 && cell.find_first_not_of('*') == std::string_view::npos);
}

/// Whether a cell is meant as a number, even if it is mistyped or missing. The unit 1/s is not.
inline bool looks_numeric(std::string_view cell) {
  if (is_one_of(cell, {"1/s", "(1/s)", "[1/s]"})) return false;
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

/// A line before the first row.
struct PreambleLine {
  Index number;           ///< from 1
  std::string_view text;  ///< with any comment
  bool is_comment;        ///< the whole line is a comment, and `cells` is the comment's text
  Cells cells;
};

/// Call read_preamble, and then for_each_row. The text must outlive the reader.
class TableReader : private Lines {
 public:
  using Lines::file, Lines::line_number, Lines::require;

  std::vector<PreambleLine> preamble;
  /// The header's separator and width guide the splitting of the rows. A caller may replace it.
  std::optional<PreambleLine> header;
  Cells first_row;  ///< has no cells if the table has no rows

  /// `name` is the file's, for messages. `has_text` says that some columns hold text, which may
  /// contain blanks and comment marks.
  TableReader(const std::string& name, std::string_view text, bool has_text)
      : Lines(name, text), has_text_(has_text) {}

  /// Reads up to the first row. The header is the last uncommented line for which `is_header(line)`
  /// holds. The first row is the first line with a number after a header; or, before any header,
  /// the first for which `is_row(cells)` holds.
  template <class IsHeader, class IsRow>
  void read_preamble(const IsHeader& is_header, const IsRow& is_row) {
    while (next()) {
      const PreambleLine here{line_number(), line(), false, split_line()};
      if (here.cells.cells.empty()) {
        const std::size_t start = line().find_first_not_of("#!%/", find_comment(line(), has_text_));
        if (start != std::string_view::npos)
          preamble.push_back({here.number, line(), true, split_alone(line().substr(start))});
      } else if (header ? here.cells.has_number() : !is_header(here) && is_row(here.cells)) {
        first_row = here.cells;
        return;
      } else {
        if (is_header(here)) header = here;
        preamble.push_back(here);
      }
    }
  }

  /// Calls visit(cells) for each row; meanwhile `require` names the row's line. Throws an
  /// InputError for an unclosed quote, and at the end if the table's decimal mark is ambiguous.
  template <class Visit>
  void for_each_row(const Visit& visit) {
    for (bool more = !first_row.cells.empty(); more; more = next()) {
      if (const Cells row = split_line(); !row.cells.empty()) visit(row);
    }
    ergodyn::require(
        with_comma_.empty() || with_grouping_.empty(), file(), ": '", with_comma_,
        "' has a decimal comma, so the point in '", with_grouping_,
        "' may mark thousands; write one decimal mark throughout, and thousands with none");
  }

  /// Cell k of a row, with a decimal comma turned into a point. A comma is decimal between
  /// semicolons, and between tabs unless it may mark thousands, as in 1,500.
  std::string numeric_cell(const Cells& row, std::size_t k) {
    std::string cell = row[k];
    if (row.separator != ';' && row.separator != '\t') return cell;
    if (with_grouping_.empty() && may_group_thousands(cell, '.')) with_grouping_ = cell;
    if (row.separator == '\t' && may_group_thousands(cell, ',')) return cell;
    if (with_comma_.empty() && cell.find(',') != std::string::npos) with_comma_ = cell;
    std::replace(cell.begin(), cell.end(), ',', '.');
    return cell;
  }

  /// "FILE, line N: ", to start a message about any line.
  std::string where(Index number) const { return concat(file(), ", line ", number, ": "); }

 private:
  /// Splits the current line, without its comment, at the header's separator if the line has it.
  Cells split_line() const {
    const std::string_view text = line().substr(0, find_comment(line(), has_text_));
    const char mark = header ? header->cells.separator : ' ';
    Cells cells = mark != ' ' && text.find(mark) != text.npos
                      ? Cells(text, mark, header->cells.cells.size())
                      : split_alone(text);
    require(!header || !cells.open_quote, "a quote is not closed; a cell must be on one line");
    return cells;
  }

  /// Splits a line by its own separator. Tabs are like blanks, except in a line without numbers or
  /// after a leading label such as "Some Hill", where a cell may contain blanks.
  Cells split_alone(std::string_view text) const {
    const std::string_view inner = trimmed(text);
    if (inner.find('\t') != inner.npos && inner.find_first_of(";|") == inner.npos &&
        inner.find(",\t") == inner.npos) {
      Cells tabbed(text, '\t');
      const auto has_blank = [](const std::string& cell) { return cell.find(' ') != cell.npos; };
      if (!tabbed.has_number() ||
          (has_text_ && std::none_of(tabbed.cells.begin() + 1, tabbed.cells.end(), has_blank)))
        return tabbed;
    }
    return {text, detect_separator(text)};
  }

  /// Whether a cell is one to three digits, `mark` and three digits, as in 1.500.
  static bool may_group_thousands(std::string_view cell, char mark) {
    cell = cell.substr(0, cell.find(' '));  // without its unit
    cell.remove_prefix(std::min(cell.find_first_not_of("+-"), cell.size()));
    const std::size_t at = cell.find_first_not_of("0123456789");
    return at >= 1 && at <= 3 && cell[0] != '0' && cell[at] == mark && cell.size() == at + 4 &&
           cell.find_first_not_of("0123456789", at + 1) == std::string_view::npos;
  }

  bool has_text_;
  std::string with_comma_;     ///< the first cell with a decimal comma
  std::string with_grouping_;  ///< the first cell whose point may mark thousands
};

}  // namespace ergodyn::detail
