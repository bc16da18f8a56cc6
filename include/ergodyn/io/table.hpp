// Reads columns of numbers from a text table.
#pragma once

#include <ergodyn/io/text.hpp>

#include <algorithm>
#include <vector>

namespace ergodyn {

/// The names, in lower case, under which a column may appear. Messages use the first.
using ColumnNames = std::vector<std::string>;

namespace detail {

using Cells = std::vector<std::string>;

/// Splits at semicolons if there are any, else at commas, else at blanks. Commas inside the cells of
/// a line that has another separator stay in them.
inline Cells split_cells(std::string_view line) {
  line = trimmed(line);
  const std::size_t blank = line.find_first_of(" \t");
  const bool blanks_separate = blank != std::string_view::npos && line.find(", ") == std::string_view::npos &&
      line.find(",\t") == std::string_view::npos && trimmed(line.substr(blank))[0] != ',' &&
      parse_number(line.substr(0, std::min(blank, line.find(',')))).has_value();
  std::string_view separators = " \t";
  if (line.find(',') != std::string_view::npos && !blanks_separate) separators = ",";
  if (line.find('|') != std::string_view::npos) separators = "|";
  if (line.find(';') != std::string_view::npos) separators = ";";

  Cells cells;
  while (!line.empty()) {
    const std::size_t closing = line[0] == '"' ? line.find('"', 1) : 0;
    const std::size_t end = std::min(line.find_first_of(separators, closing), line.size());
    std::string_view cell = trimmed(line.substr(0, end));
    if (cell.size() > 1 && (cell[0] == '"' || cell[0] == '\'') && cell.back() == cell[0]) {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    const bool unit = separators.size() > 1 && (cell.starts_with('(') || cell.starts_with('[')) && !cells.empty() && !parse_number(cells.back());
    if (!unit) cells.emplace_back(cell);
    line = trimmed(line.substr(std::min(end + 1, line.size())));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

class TableReader {
 public:
  TableReader(std::string file, std::vector<ColumnNames> wanted)
      : file_(std::move(file)), wanted_(std::move(wanted)), columns_(wanted_.size()) {}

  void read_line(std::size_t number, std::string_view line) {
    line = trimmed(line);
    const std::size_t comment = std::min(line.find_first_of("#!"), line.starts_with('%') ? 0 : line.find("//"));
    if (comment == 0) {
      const std::size_t text = std::min(line.find_first_not_of("#!%/"), line.size());
      if (columns_[0].empty()) take_header(split_cells(line.substr(text)), number, true);
      return;
    }
    const Cells cells = split_cells(line.substr(0, comment));
    if (cells.empty()) return;
    if (columns_[0].empty() && skip_preamble(cells, number)) return;
    take_row(cells, number, line.find(';') != std::string_view::npos);
  }

  std::vector<std::vector<double>> finish() && {
    require(!columns_[0].empty() || doubtful_.empty(), doubtful_);
    require(!columns_[0].empty(), file_, ": it has no rows of numbers; expected the columns ", names());
    return std::move(columns_);
  }

 private:
  std::string at(std::size_t line) const { return concat(file_, ", line ", line, ": "); }

  std::string names() const {
    Cells first;
    for (const ColumnNames& aliases : wanted_) first.push_back(aliases[0]);
    return join(first, ", ");
  }

  static bool looks_numeric(const std::string& cell) {
    const std::size_t digit = cell.find_first_not_of("+-.");
    return parse_number(cell) || (digit < cell.size() && cell[digit] >= '0' && cell[digit] <= '9');
  }

  /// Whether the cells name every column wanted. In a comment, other words make it prose.
  bool take_header(const Cells& cells, std::size_t line, bool in_comment) {
    Cells titles;
    for (const std::string& cell : cells) titles.push_back(lower_case(trimmed(cell.substr(0, cell.find_first_of("([")))));
    std::vector<std::size_t> places;
    for (const ColumnNames& aliases : wanted_) {
      auto found = titles.end();
      for (auto alias = aliases.begin(); alias != aliases.end() && found == titles.end(); ++alias) {
        found = std::find(titles.begin(), titles.end(), *alias);
      }
      if (found == titles.end()) continue;
      require(in_comment || std::count(titles.begin(), titles.end(), *found) == 1, at(line), "two columns are called ", *found);
      places.push_back(static_cast<std::size_t>(found - titles.begin()));
      if (!in_comment && cells.size() == wanted_.size() && &aliases != &wanted_[places.back()]) {
        doubtful_ = concat(at(line), "the header must name the columns ", names());
      }
    }
    if (places.size() < wanted_.size() || (in_comment && header_.binding)) return false;
    header_ = {places, cells.size(), !in_comment};
    if (!in_comment) doubtful_.clear();
    return true;
  }

  /// Passes over a title or header. A line that could as well be a broken row needs a header after
  /// it, so that no row is dropped unnoticed.
  bool skip_preamble(const Cells& cells, std::size_t line) {
    const auto numbers = static_cast<std::size_t>(std::count_if(cells.begin(), cells.end(), looks_numeric));
    if (numbers == 0) {
      take_header(cells, line, false);
      return true;
    }
    if (header_.binding || numbers >= wanted_.size()) {
      const bool prose = !header_.binding && cells.size() > 2 * numbers && cells.size() != header_.width;
      return prose;
    }
    if (cells.size() <= wanted_.size() && doubtful_.empty()) {
      doubtful_ = concat(at(line), "'", join(cells, " ").substr(0, 60), "' is not a row of the columns ", names(), "; if it is a title, start it with #");
    }
    return true;
  }

  void take_row(const Cells& cells, std::size_t line, bool decimal_commas) {
    require(doubtful_.empty(), doubtful_);
    if (columns_[0].empty() && !header_.binding && header_.width != cells.size()) {
      header_ = {{}, wanted_.size(), false};
      for (std::size_t c = 0; c < wanted_.size(); ++c) header_.places.push_back(c);
    }
    if (cells.size() > header_.width || (cells.size() < header_.width && (!header_.binding || cells.size() <= *std::max_element(header_.places.begin(), header_.places.end()) || std::all_of(cells.begin(), cells.end(), looks_numeric)))) {
      throw InputError(concat(at(line), "it has ", cells.size(), cells.size() == 1 ? " value" : " values", ", not ", header_.width,
                              header_.binding ? " as in the header" : concat(" (", names(), "); other columns need a header line")));
    }
    for (std::size_t c = 0; c < wanted_.size(); ++c) {
      std::string cell = cells[header_.places[c]];
      if (decimal_commas) std::replace(cell.begin(), cell.end(), ',', '.');
      const std::optional<double> value = parse_number(cell);
      if (!value || !std::isfinite(*value)) {
        throw InputError(concat(at(line), wanted_[c][0], " is '", cells[header_.places[c]].substr(0, 40), "', which is not a finite number",
                                cell.find(',') != std::string::npos ? "; write decimals with a point" : ""));
      }
      columns_[c].push_back(*value);
    }
  }

  struct Header {
    std::vector<std::size_t> places;  ///< of the wanted columns
    std::size_t width = 0;
    bool binding = false;  ///< one in a comment counts only if it is as wide as the rows
  };

  std::string file_;
  std::vector<ColumnNames> wanted_;
  std::vector<std::vector<double>> columns_;
  Header header_;
  std::string doubtful_;  ///< the error that is due unless a header comes
};

}  // namespace detail

/// The wanted columns of a table, found by a header line in any order and case, or else by
/// position. What is ambiguous is refused with file, line and cause.
inline std::vector<std::vector<double>> read_table(const std::filesystem::path& file,
                                                   const std::vector<ColumnNames>& wanted) {
  require(!wanted.empty(), "read_table: no column is wanted");
  detail::TableReader reader(file.string(), wanted);
  detail::for_each_line(read_text(file), [&](std::size_t number, std::string_view line) {
    reader.read_line(number, line);
  });
  return std::move(reader).finish();
}

}  // namespace ergodyn
