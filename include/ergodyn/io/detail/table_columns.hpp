// Finds the columns that a model wants in a text table, and reads their numbers. A model lists the
// forms that it accepts, such as (m, r, vr, vt) and (m, x, y, z, vx, vy, vz). The table has
//
// 1. the first form whose columns its header names, in any order and among other columns;
// 2. else the first form that a comment above the rows names, as in "# p q";
// 3. else the first form that is as wide as the rows, with the columns taken by position.
//
// Any other line above the rows is a title. Under a commented header, or with no header, a title
// that could be a damaged row is an error; with no header, so is one that could be a header with
// unknown names. So no row is dropped and no columns are swapped unnoticed.
#pragma once

#include <ergodyn/io/detail/table_reader.hpp>

#include <numeric>

namespace ergodyn::detail {

/// One set of columns that a table may have.
struct TableForm {
  /// For each column, its accepted names in lower case. Messages use the first.
  std::vector<std::vector<std::string>> columns;
  bool labelled = false;    ///< the first column is text, such as a station's name
  bool by_position = true;  ///< the table may go without a header
  bool degrees = false;     ///< a header may give a unit of degrees
  /// If there are `words`, each cell of `word_column` is one of them or its index, and is read as
  /// the index. A cell may be in any case, and have blanks or hyphens for underscores.
  std::size_t word_column = 0;
  std::vector<std::string> words{};
};

/// The wanted columns of a table.
struct TextTable {
  std::size_t form = 0;               ///< the index of the form that matched
  bool named = false;                 ///< the columns were found by name, and not by position
  std::vector<std::string> titles{};  ///< every name in the header, in lower case, without units
  std::vector<std::string> units{};   ///< the header's unit of each wanted column, or ""
  std::vector<std::string> labels{};  ///< the first column of a labelled form
  /// In the order of the form. In a labelled form, column 0 holds each row's line number.
  std::vector<std::vector<double>> columns{};
  /// The words before the first row that may name a column or a unit, in lower case.
  std::vector<std::string> words{};
};

/// The unit in a header's cell, as in "x (km)", "x[km]" or "x_km"; or "".
inline std::string header_unit(std::string_view cell) {
  const std::size_t bracket = cell.find_first_of("([");
  const std::size_t from = bracket < cell.size() ? bracket : cell.find_first_of("_/");
  if (from == cell.npos) return "";
  return lower_case(trimmed(cell.substr(from + 1, cell.find_first_of(")]", from) - from - 1)));
}

/// A header's cell in lower case, without a unit, and without the ending of q0, q_0 or q_i.
inline std::string header_title(const std::string& cell, const TableForm& form) {
  std::string title = lower_case(trimmed(cell.substr(0, cell.find_first_of("(["))));
  std::string stem;
  for (const auto& names : form.columns) {
    for (const std::string& name : names) {
      if (title == name) return title;
      if (!title.starts_with(name)) continue;
      const std::string_view ending = std::string_view(title).substr(name.size());
      const bool is_unit = ending.find_first_of("_/") == 0 &&
                           is_one_of(ending.substr(1), {"m", "km", "m/s", "km/s", "m_s", "km_s",
                                                        "kg/m3", "g/cm3", "kg_m3", "g_cm3"});
      if (is_unit || (name == names[0] && is_one_of(ending, {"0", "_0", "_i"}))) stem = name;
    }
  }
  return stem.empty() ? title : stem;
}

/// Where a line, read as a header, puts the columns of a form.
struct HeaderMatch {
  std::vector<std::string> titles;     ///< of every cell
  std::vector<std::size_t> positions;  ///< of each wanted column; titles.size() if it is absent
  bool names_all = true;               ///< no wanted column is absent

  HeaderMatch(const std::vector<std::string>& cells, const TableForm& form) {
    for (const std::string& cell : cells) titles.push_back(header_title(cell, form));
    for (const auto& names : form.columns) {
      auto at = titles.end();
      for (std::size_t k = 0; k < names.size() && at == titles.end(); ++k)
        at = std::find(titles.begin(), titles.end(), names[k]);
      positions.push_back(to_size(at - titles.begin()));
      names_all = names_all && at != titles.end();
    }
  }
};

/// Reads one table, by the rules at the top of this file.
class ColumnReader {
 public:
  ColumnReader(const std::string& file, std::string_view text, const std::vector<TableForm>& forms)
      : reader_(file, text, forms[0].labelled), forms_(forms) {}

  TextTable read() && {
    reader_.read_preamble([&](const PreambleLine& line) { return is_header(line.cells); },
                          [&](const Cells& line) { return is_row(line); });
    auto& header = reader_.header;
    // A sentence such as "Initial q and p for the HMF model" names the columns, but is a title.
    if (header && header->cells.separator == ' ' &&
        header->cells.width > reader_.first_row.width + 2)
      header.reset();
    if (header) {  // some form matches, by is_header
      while (!use_header(header->cells.cells, header->number)) ++table_.form;
    } else if (!use_commented_header()) {
      use_positions();
    }
    for (const PreambleLine& line : reader_.preamble) {
      if (!header && line.number > header_line_) require_title(line);
      add_words(line);
    }
    table_.columns.resize(form().columns.size());
    reader_.for_each_row([&](const Cells& row) { add_row(row); });
    const auto rows = static_cast<double>(table_.columns[0].size());
    require(rows > 0, reader_.file(), ": it has no rows of numbers; expected the columns ",
            names());
    // A number on a line of its own, above the header, states the number of rows.
    for (const PreambleLine& line : reader_.preamble) {
      const double count = parse_number(line.cells[0]).value_or(rows);
      require(line.is_comment || line.cells.cells.size() != 1 || count == rows, reader_.file(),
              ": its first lines give a count of ", count, ", but it has ", rows, " rows");
    }
    return std::move(table_);
  }

 private:
  static constexpr std::size_t max_quoted = 60;  ///< characters of the file in a message

  const TableForm& form() const { return forms_[table_.form]; }

  std::string names() const {
    std::string text;
    for (const auto& names : form().columns) text += concat(text.empty() ? "" : ", ", names[0]);
    return text;
  }

  bool is_header(const Cells& line) const {
    return !line.has_number() && std::any_of(forms_.begin(), forms_.end(), [&](const auto& form) {
      return HeaderMatch(line.cells, form).names_all;
    });
  }

  /// The time of day in a title does not count as a number.
  static bool is_value(const std::string& cell) {
    return looks_numeric(cell) && cell.find(':') == cell.npos;
  }

  /// Under a commented header, a row is any line of the same width with a number. Elsewhere it has
  /// enough numbers for some form, and two of them side by side, which a title such as "HMF run 3
  /// with e = 0.69" has not.
  bool is_row(const Cells& line) const {
    const Cells above = reader_.preamble.empty() ? Cells() : reader_.preamble.back().cells;
    if (above.width == line.width && line.has_number() && is_header(above)) return true;
    const auto& cells = line.cells;
    const auto numbers = to_size(std::count_if(cells.begin(), cells.end(), is_value));
    const auto both = [](const auto& a, const auto& b) { return is_value(a) && is_value(b); };
    return std::any_of(forms_.begin(), forms_.end(), [&](const TableForm& form) {
      const std::size_t needed =
          form.columns.size() - (form.labelled || !form.words.empty() ? 1 : 0);
      return numbers >= needed &&
             (needed < 2 ? is_value(cells.back())
                         : std::adjacent_find(cells.begin(), cells.end(), both) != cells.end());
    });
  }

  void require_no_degrees(const std::string& unit, Index line) const {
    require(form().degrees || !is_one_of(unit.substr(0, unit.find('/')),
                                         {"deg", "deg.", "degs", "degree", "degrees", "°"}),
            reader_.where(line), "a column is in degrees; angles are read as radians");
  }

  /// Takes the cells as the header, if they name every column of the current form.
  bool use_header(const std::vector<std::string>& cells, Index line) {
    HeaderMatch match(cells, form());
    if (!match.names_all) return false;
    for (const std::size_t k : match.positions) {
      require(std::count(match.titles.begin(), match.titles.end(), match.titles[k]) == 1,
              reader_.where(line), "two columns are called ", match.titles[k]);
      require_no_degrees(table_.units.emplace_back(header_unit(cells[k])), line);
    }
    table_.named = true;
    header_line_ = line;
    table_.titles = std::move(match.titles);
    positions_ = std::move(match.positions);
    width_ = cells.size();
    return true;
  }

  /// A comment is the header if it has a name for each cell of the first row. A label may come
  /// before the names ("# columns: p q"); and if the rows have no other columns, words may follow.
  bool use_commented_header() {
    const Cells& row = reader_.first_row;
    for (table_.form = 0; table_.form < forms_.size(); ++table_.form) {
      for (std::size_t k = reader_.preamble.size(); k-- > 0;) {
        const PreambleLine& line = reader_.preamble[k];
        if (!line.is_comment) continue;
        const std::size_t colon = line.text.find(": ");
        const std::string_view rest = colon < line.text.size() ? line.text.substr(colon + 1) : "";
        for (std::vector<std::string> cells :
             {Cells(rest, detect_separator(rest)).cells, line.cells.cells}) {
          if (row.cells.size() == form().columns.size() && cells.size() > row.width)
            cells.resize(row.cells.size());
          if (cells.size() >= row.cells.size() && cells.size() <= row.width &&
              use_header(cells, line.number))
            return true;
        }
      }
    }
    return false;
  }

  /// If no form is as wide as the rows, the last one is taken, so that errors name its columns.
  void use_positions() {
    const auto fits = [&](const TableForm& form) {
      return form.by_position && form.columns.size() == reader_.first_row.cells.size();
    };
    table_.form = to_size(std::find_if(forms_.begin(), forms_.end() - 1, fits) - forms_.begin());
    require(std::ranges::any_of(forms_, &TableForm::by_position), reader_.file(),
            ": it needs a header that names the columns ", names(),
            ", and rows of numbers below it");
    width_ = form().columns.size();
    table_.units.resize(width_);
    positions_.resize(width_);
    std::iota(positions_.begin(), positions_.end(), 0);
  }

  /// Throws an InputError if a line that was skipped could be a damaged row, or a header with names
  /// that are not known.
  void require_title(const PreambleLine& line) const {
    const char* const remedy = "; if it is a title, start it with #";
    for (const Cells& as : {line.cells, Cells(line.text, reader_.first_row.separator)}) {
      const auto numbers = to_size(std::count_if(as.cells.begin(), as.cells.end(), is_value));
      require(line.is_comment || numbers == 0 || as.cells.size() > std::max(width_, 2 * numbers),
              reader_.where(line.number), "'", trimmed(line.text).substr(0, max_quoted),
              "' is not a row of the columns ", names(), remedy);
    }
    if (table_.named || line.cells.cells.size() != width_ ||
        reader_.first_row.cells.size() != width_)
      return;
    const HeaderMatch match(line.cells.cells, form());
    bool misplaced = false;
    bool symbols = true;
    for (std::size_t k = 0; k < width_; ++k) {
      misplaced = misplaced || (match.positions[k] != k && match.positions[k] < width_);
      symbols = symbols && match.titles[k].size() <= 2;
    }
    // "Waterbag, N=1000" is a title, but "first speed, first angle" may be a header.
    const bool title =
        line.text.find(", ") != line.text.npos &&
        (line.text.find('=') != line.text.npos || Cells(line.text, ' ').has_number());
    const bool like_header = symbols || (line.cells.separator != ' ' && !title);
    require(!misplaced && (line.is_comment || !like_header), reader_.where(line.number),
            "the header must name the columns ", names(), line.is_comment ? "" : remedy);
  }

  /// Adds a line's words to TextTable::words. It leaves out the unit of a number, as in "10 km",
  /// and the initial "M.", which would be taken for the units of the columns.
  void add_words(const PreambleLine& line) {
    const std::size_t first = table_.words.size();
    bool after_number = false;
    for (std::string_view rest = line.text; !rest.empty();) {
      std::string_view word = rest.substr(0, rest.find_first_of(" \t,;:|=#!%_()[]<>\""));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
      if (word.ends_with('.')) word.remove_suffix(1);
      if (word.empty()) continue;
      if (!after_number && word != "M") table_.words.push_back(lower_case(word));
      after_number = parse_number(word).has_value() && !rest.starts_with('(');
    }
    // A line of units has a word for each column, as in "deg, m/s".
    if (line.number == header_line_ || table_.words.size() - first != width_) return;
    for (const std::size_t k : positions_) require_no_degrees(table_.words[first + k], line.number);
  }

  /// The index of a cell among the form's words. `number` is the cell as a number, or NaN.
  double word_index(const std::string& cell, double number) const {
    const auto& words = form().words;
    std::string word = lower_case(cell);
    std::ranges::replace_if(
        word, [](char c) { return c == ' ' || c == '-'; }, '_');
    std::size_t k = 0;
    while (k < words.size() && word != words[k] && number != static_cast<double>(k)) ++k;
    if (k == words.size())  // so that a good row builds no message
      reader_.require(false, form().columns[form().word_column][0], " is '",
                      cell.substr(0, max_quoted), "'; it must be one of ", join(words, ", "),
                      ", or its number from 0 to ", k - 1);
    return static_cast<double>(k);
  }

  void add_row(const Cells& row) {
    // A spreadsheet's row of totals would pass for data if its heading is a label, or in a column
    // that is not read. SUM and MEAN in capitals may be the codes of stations.
    const auto is_filled = [](const std::string& cell) { return !cell.empty(); };
    const std::string& head = *std::find_if(row.cells.begin(), row.cells.end(), is_filled);
    reader_.require(
        !is_one_of(lower_case(head.substr(0, head.find(':'))),
                   {"total", "totals", "subtotal", "grand total", "sum", "mean", "average"}) ||
            (form().labelled && is_one_of(head, {"SUM", "MEAN"})),
        "'", head,
        "' seems to head a summary of the other rows; start it with #, or call it otherwise");
    reader_.require((row.separator == ';') == (reader_.first_row.separator == ';') || row.width < 2,
                    "its separator is not that of the first row");
    const std::size_t count = row.cells.size();
    if (count > width_ || row.width < width_)  // so that a good row builds no message
      reader_.require(false, "it has ", count, count == 1 ? " value" : " values", ", not ", width_,
                      table_.named ? " as in the header"
                                   : concat(" (", names(), "); other columns need a header line"));
    for (std::size_t c = 0; c < positions_.size(); ++c) {
      const std::string cell = row[positions_[c]];
      if (form().labelled && c == 0) {
        reader_.require(!cell.empty(), "it has no ", form().columns[0][0]);
        table_.labels.push_back(cell);
        table_.columns[0].push_back(static_cast<double>(reader_.line_number()));
        continue;
      }
      const double value = parse_number(reader_.numeric_cell(row, positions_[c])).value_or(NAN);
      if (!form().words.empty() && c == form().word_column) {
        table_.columns[c].push_back(word_index(cell, value));
        continue;
      }
      const char* const hint = "; write decimals with a point, and thousands with no mark";
      reader_.require(std::isfinite(value), form().columns[c][0], " is '",
                      std::string_view(cell).substr(0, max_quoted),
                      "', which is not a finite number", cell.find(',') == cell.npos ? "" : hint);
      table_.columns[c].push_back(value);
    }
  }

  TableReader reader_;
  const std::vector<TableForm>& forms_;
  TextTable table_;
  Index header_line_ = 0;               ///< 0 if there is no header
  std::vector<std::size_t> positions_;  ///< of the wanted columns in a row
  std::size_t width_ = 0;               ///< the number of cells that a row must have
};

/// Reads a table of one of the `forms` from its text; either all forms are labelled, or none is.
/// `file` is for messages. Throws an InputError with the file, the line and the cause.
inline TextTable parse_table(const std::string& file, std::string_view text,
                             const std::vector<TableForm>& forms) {
  return ColumnReader(file, text, forms).read();
}

/// parse_table, on the text of a file.
inline TextTable read_any_table(const std::filesystem::path& file,
                                const std::vector<TableForm>& forms) {
  return parse_table(file.string(), read_text(file), forms);
}

}  // namespace ergodyn::detail
