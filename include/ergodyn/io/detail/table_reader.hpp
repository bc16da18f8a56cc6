// The one reader of text tables. It divides a file into a preamble (titles, comments, a header, a
// line of units) and rows of cells, and turns decimal commas into points. What the columns mean is
// the caller's business: table_columns.hpp finds them by name for the models, and
// energy/facility_log.hpp by keywords and units.
#pragma once

#include <ergodyn/io/detail/table_cells.hpp>

namespace ergodyn::detail {

/// A line before the first row.
struct PreambleLine {
  std::size_t number;     ///< from 1
  std::string_view text;  ///< with any comment
  bool is_comment;        ///< the whole line is a comment, and `cells` is the comment's text
  Cells cells;
};

/// Call read_preamble, and then for_each_row. The text must outlive the reader.
class TableReader {
 public:
  /// `file` is for messages. `has_text` says that some columns hold text, which may contain blanks
  /// and comment marks.
  TableReader(std::string file, std::string_view text, bool has_text)
      : file_(std::move(file)), text_(text), has_text_(has_text) {}

  /// Reads up to the first row. The header is the last uncommented line for which `is_header(line)`
  /// holds. The first row is the first line with a number after a header; or, before any header,
  /// the first for which `is_row(cells)` holds.
  template <class IsHeader, class IsRow>
  void read_preamble(const IsHeader& is_header, const IsRow& is_row) {
    for (std::string_view rest = text_; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      ++line_;
      const std::size_t comment = find_comment(line, has_text_);
      PreambleLine here{line_, line, false, split(line.substr(0, comment))};
      if (here.cells.cells.empty()) {
        if (comment == line.npos) continue;
        const std::size_t start = std::min(line.find_first_not_of("#!%/", comment), line.size());
        preamble_.push_back({line_, line, true, split_alone(line.substr(start))});
      } else if (header_ ? here.cells.has_number() : !is_header(here) && is_row(here.cells)) {
        first_row_ = std::move(here.cells);
        first_row_line_ = line_;
        return;
      } else {
        if (is_header(here)) set_header(here);
        preamble_.push_back(std::move(here));
      }
    }
  }

  const std::vector<PreambleLine>& preamble() const { return preamble_; }
  const std::optional<PreambleLine>& header() const { return header_; }
  /// Has no cells if the table has no rows.
  const Cells& first_row() const { return first_row_; }

  /// Replaces or drops the header, whose separator and width guide the splitting of the rows.
  void set_header(std::optional<PreambleLine> line) { header_ = std::move(line); }

  /// Calls visit(cells) for each row. Throws an InputError for an unclosed quote, and at the end if
  /// the table's decimal mark is ambiguous.
  template <class Visit>
  void for_each_row(const Visit& visit) {
    for_each_line(text_, [&](std::size_t number, std::string_view line) {
      if (number < first_row_line_) return;
      line_ = number;
      const Cells row = split(line.substr(0, find_comment(line, has_text_)));
      if (!row.cells.empty()) visit(row);
    });
    require(with_comma_.empty() || with_grouping_.empty(), file_, ": '", with_comma_,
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

  const std::string& file() const { return file_; }
  /// The number of the line that was read last.
  std::size_t line() const { return line_; }
  /// "FILE, line N: ", to start a message.
  std::string where(std::size_t line) const { return concat(file_, ", line ", line, ": "); }
  std::string where() const { return where(line_); }

 private:
  /// Splits a line at the header's separator, if the line has it.
  Cells split(std::string_view line) const {
    const char mark = header_ ? header_->cells.separator : ' ';
    Cells cells = mark != ' ' && line.find(mark) != line.npos
                      ? Cells(line, mark, header_->cells.cells.size())
                      : split_alone(line);
    if (header_ && cells.open_quote)
      throw InputError(where() + "a quote is not closed; a cell must be on one line");
    return cells;
  }

  /// Splits a line by its own separator. Tabs are like blanks, except in a line without numbers or
  /// after a leading label such as "Some Hill", where a cell may contain blanks.
  Cells split_alone(std::string_view line) const {
    if (has_only_tabs(line)) {
      Cells tabbed(line, '\t');
      const auto has_blank = [](const std::string& cell) { return cell.find(' ') != cell.npos; };
      if (!tabbed.has_number() ||
          (has_text_ && std::none_of(tabbed.cells.begin() + 1, tabbed.cells.end(), has_blank)))
        return tabbed;
    }
    return {line, detect_separator(line)};
  }

  /// Whether a cell is one to three digits, `mark` and three digits, as in 1.500.
  static bool may_group_thousands(std::string_view cell, char mark) {
    cell = cell.substr(0, cell.find(' '));  // without its unit
    cell.remove_prefix(std::min(cell.find_first_not_of("+-"), cell.size()));
    const std::size_t at = cell.find_first_not_of("0123456789");
    return at >= 1 && at <= 3 && cell[0] != '0' && cell[at] == mark && cell.size() == at + 4 &&
           cell.find_first_not_of("0123456789", at + 1) == std::string_view::npos;
  }

  std::string file_;
  std::string_view text_;
  bool has_text_;
  std::size_t line_ = 0;
  std::vector<PreambleLine> preamble_;
  std::optional<PreambleLine> header_;
  Cells first_row_;
  std::size_t first_row_line_ = std::string_view::npos;
  std::string with_comma_;     ///< the first cell with a decimal comma
  std::string with_grouping_;  ///< the first cell whose point may mark thousands
};

}  // namespace ergodyn::detail
