// Takes a text table line by line, and tells its header from its titles and its rows.
#pragma once

#include <ergodyn/io/detail/cells.hpp>
#include <ergodyn/io/detail/decimals.hpp>

#include <numeric>

namespace ergodyn {

/// The names, in lower case, under which a column may appear. Messages use the first.
using ColumnNames = std::vector<std::string>;

namespace detail {

struct TableForm {
  std::vector<ColumnNames> columns;
  bool labelled = false;    ///< whether the first is text
  bool by_position = true;  ///< whether it may go without a header
  bool degrees = false;
};

struct TextTable {
  std::size_t form = 0;
  bool named = false;                 ///< by a header
  std::vector<std::string> titles{};  ///< all of the header's, in lower case
  std::vector<std::string> units{};   ///< that it gives for each wanted column, or ""
  std::vector<std::string> labels{};
  std::vector<std::vector<double>> columns{};  ///< that of the labels has their lines
  std::vector<std::string> words{};            ///< of the lines before the rows, as by `add_words`
};

class TableReader {
 public:
  TableReader(std::string file, const TableForm& form)
      : file_(std::move(file)),
        wanted_(form.columns),
        labelled_(form.labelled),
        degrees_(form.degrees),
        columns_(wanted_.size()) {}

  /// That of the first row, or 0 before it.
  std::size_t width() const { return width_; }
  bool named() const { return !header_.titles.empty() && (header_.binding || width_ > 0); }

  void read_line(std::size_t number, std::string_view line) {
    line_ = number;
    const TableLine parts(line, labelled_);
    const bool before_rows = columns_[0].empty();
    if (!parts.remark.empty() && before_rows && !header_.binding) {
      take_header(parts.remark, false);
      // As in "# columns: p q".
      if (const std::size_t label = parts.remark.find(": "); label < parts.remark.size())
        take_header(parts.remark.substr(label + 1), false);
    }
    const Cells row = cells_of(parts.text);
    if (row.open_quote && header_.binding && !header_.prose)
      throw InputError(here() + "a quote is not closed; a cell must be on one line");
    if (row.cells.empty() || (before_rows && skips_as_preamble(parts.text, row))) {
      if (before_rows) add_words(line, words_);
      return;
    }
    if (before_rows) settle_header(row);
    take_row(row);
  }

  TextTable finish() && {
    require(doubt_.empty(), doubt_);
    require(!columns_[0].empty(), file_, ": it has no rows of numbers; expected the columns ",
            names());
    decimals_.require_one_mark(file_);
    require(!declared_ || *declared_ == static_cast<double>(columns_[0].size()), file_,
            ": its first lines give a count of ", declared_.value_or(0), ", but it has ",
            columns_[0].size(), " rows");
    header_.units.resize(wanted_.size());
    return {0,
            named(),
            header_.titles,
            header_.units,
            std::move(labels_),
            std::move(columns_),
            std::move(words_)};
  }

 private:
  struct Header {
    std::vector<std::size_t> places;  ///< of the wanted columns
    std::size_t width = 0;
    bool binding = false;  ///< one in a comment counts only if it is as wide as the rows
    bool prose = false;    ///< it may be a title that happens to mention the names
    std::vector<std::string> titles{};
    std::vector<std::string> units{};
    char separator = ' ';
  };

  std::string here() const { return concat(file_, ", line ", line_, ": "); }

  std::string names() const {
    std::vector<std::string> first;
    first.reserve(wanted_.size());
    for (const ColumnNames& aliases : wanted_) first.push_back(aliases[0]);
    return join(first, ", ");
  }

  /// Between tabs, a label may have blanks; under a header with tabs, any cell may, or be empty.
  Cells cells_of(std::string_view line) const {
    const char separator = header_.binding ? header_.separator : ' ';
    if (separator != ' ' && line.find(separator) < line.size()) {
      if (separator == '\t') {
        Cells tabbed = Cells::between_tabs(line, header_.width);
        if (labelled_ || (tabbed.cells.size() <= header_.width && tabbed.width >= header_.width))
          return tabbed;
      } else if (labelled_) {
        return {line, separator};
      }
    }
    Cells plain(line);
    if (!labelled_ || plain.separator != ' ') return plain;
    const Cells tabbed = Cells::between_tabs(line, 0);
    return tabbed.cells.size() == (header_.binding ? header_.width : wanted_.size()) ? tabbed
                                                                                     : plain;
  }

  /// As in "x (km)", "x[km]" and "x_km".
  static std::string unit_of(const std::string& cell) {
    const std::size_t bracket = cell.find_first_of("([");
    const std::size_t from = bracket < cell.size() ? bracket : cell.find_first_of("_/");
    if (from == std::string::npos) return "";
    return lower_case(trimmed(
        std::string_view(cell).substr(from + 1, cell.find_first_of(")]", from) - from - 1)));
  }

  /// A number, or what a program writes where one is missing.
  static bool looks_numeric(const std::string& cell) {
    return starts_like_number(cell) || parse_number(cell) || is_missing_value(cell);
  }

  static bool is_unit(std::string_view word) {
    constexpr std::string_view units[] = {"m",    "km",    "m/s",   "km/s",  "m_s",
                                          "km_s", "kg/m3", "g/cm3", "kg_m3", "g_cm3"};
    return std::find(std::begin(units), std::end(units), word) != std::end(units);
  }

  /// A column's name without its unit, or an ending as in q0 or p_i.
  std::string title_of(const std::string& cell) const {
    std::string title = lower_case(trimmed(cell.substr(0, cell.find_first_of("(["))));
    for (const ColumnNames& aliases : wanted_) {
      for (const std::string& name : aliases) {
        if (title == name) return title;
      }
    }
    for (const ColumnNames& aliases : wanted_) {
      for (const char* ending : {"0", "_0", "_i"}) {
        if (title == aliases[0] + ending) return aliases[0];
      }
      for (const std::string& name : aliases) {
        if (title.starts_with(name) && title.find_first_of("_/", name.size()) == name.size() &&
            is_unit(std::string_view(title).substr(name.size() + 1)))
          return name;
      }
    }
    return title;
  }

  /// Takes the line as the header if it names every column wanted.
  void take_header(std::string_view text, bool binding) {
    const Cells line = is_tabbed(text) ? Cells::between_tabs(text, 0) : Cells(text);
    const std::vector<std::string>& cells = line.cells;
    std::vector<std::string> titles(cells.size());
    std::transform(cells.begin(), cells.end(), titles.begin(),
                   [&](const std::string& cell) { return title_of(cell); });
    const bool terse = std::all_of(titles.begin(), titles.end(),
                                   [](const std::string& title) { return title.size() <= 2; });
    const bool sentence = text.find(", ") != std::string_view::npos &&
                          std::any_of(titles.begin(), titles.end(), [](const std::string& title) {
                            return title.find(' ') != std::string::npos;
                          });
    const bool is_names =
        binding && titles.size() == wanted_.size() && !sentence && (line.separator != ' ' || terse);
    std::vector<std::size_t> places;
    for (std::size_t c = 0; c < wanted_.size(); ++c) {
      const auto name =
          std::find_first_of(wanted_[c].begin(), wanted_[c].end(), titles.begin(), titles.end());
      if (name == wanted_[c].end()) continue;
      require(!binding || std::count(titles.begin(), titles.end(), *name) == 1, here(),
              "two columns are called ", *name);
      places.push_back(static_cast<std::size_t>(std::find(titles.begin(), titles.end(), *name) -
                                                titles.begin()));
      // If the other names are unknown, the columns would be taken by position, which this denies.
      if (titles.size() == wanted_.size() && places.back() != c)
        doubt_ = concat(here(), "the header must name the columns ", names());
    }
    if (places.size() < wanted_.size()) {
      if (is_names && !header_.binding && doubt_.empty())
        doubt_ = concat(here(), "the header must name the columns ", names(),
                        "; if it is a title, start it with #");
      return;
    }
    header_ = {places, titles.size(), binding,
               line.separator == ' ' && titles.size() > wanted_.size() + 2, titles};
    header_.separator = line.separator;
    for (const std::size_t place : places) header_.units.push_back(unit_of(cells[place]));
    if (!binding) commented_.push_back(header_);
    const std::string lower = lower_case(text);
    const bool degrees = lower.find("(deg") != std::string::npos ||
                         lower.find("[deg") != std::string::npos ||
                         lower.find("°") != std::string::npos;
    doubt_ =
        degrees && !degrees_ ? here() + "a column is in degrees; angles are read as radians" : "";
  }

  /// Whether it has enough numbers in a row, after a label.
  bool is_labelled_row(const Cells& line) const {
    if (!commented_.empty() && line.separator != ' ' && line.separator == header_.separator &&
        line.width == header_.width &&
        std::all_of(header_.places.begin() + 1, header_.places.end(), [&](std::size_t place) {
          return place < line.cells.size() && looks_numeric(line.cells[place]);
        }))
      return true;
    std::size_t run = 0;
    for (std::size_t k = 1; k < line.cells.size() && run + 1 < wanted_.size(); ++k)
      run = parse_number(line.cells[k]) ||
                    (k + wanted_.size() > line.cells.size() && looks_numeric(line.cells[k]))
                ? run + 1
                : 0;
    return run + 1 == wanted_.size();
  }

  /// Passes over a title, a header or a line of units. One that could as well be a broken row needs
  /// a header after it, so that no row is dropped unnoticed.
  bool skips_as_preamble(std::string_view text, const Cells& line) {
    const auto numbers = static_cast<std::size_t>(
        std::count_if(line.cells.begin(), line.cells.end(), looks_numeric));
    if (numbers == 0) take_header(text, true);
    if (line.cells.size() == 1 && wanted_.size() > 1 && !header_.binding)
      declared_ = parse_number(line.cells[0]) ? parse_number(line.cells[0]) : declared_;
    if (numbers > 0 && header_.binding) return false;
    // Prose such as "HMF run 3, e = 0.69" has at least as many words as numbers.
    const bool prose = line.cells.size() >= 2 * numbers && line.cells.size() != header_.width;
    if (labelled_ && (is_labelled_row(line) || is_labelled_row({text, ','}))) return false;
    if (numbers >= wanted_.size()) return prose && !looks_numeric(line.cells[0]);
    if (numbers > 0 && line.cells.size() <= wanted_.size() && doubt_.empty()) {
      doubt_ =
          concat(here(), "'", join(line.cells, " ").substr(0, 60), "' is not a row of the columns ",
                 names(), "; if it is a title, start it with #");
    }
    return true;
  }

  void settle_header(const Cells& first_row) {
    width_ = first_row.cells.size();
    semicolons_ = first_row.separator == ';';
    if (!header_.binding || (header_.prose && width_ == wanted_.size())) {
      header_ = {std::vector<std::size_t>(wanted_.size()), wanted_.size(), false};
      std::iota(header_.places.begin(), header_.places.end(), 0);
      for (const Header& header : commented_) {
        if (width_ != wanted_.size() ||
            *std::max_element(header.places.begin(), header.places.end()) >= width_)
          continue;
        header_ = header;  // whatever words follow the names
        header_.titles.resize(header_.width = width_);
      }
      for (const Header& header : commented_) {
        if (header.width == width_ || header.width == first_row.width) header_ = header;
      }
    }
    require(doubt_.empty(), doubt_);
  }

  /// Such a row would pass for data if its word is a label, or in a column that is not read. A
  /// short label in capitals may be a station's code.
  void refuse_summary(const Cells& row) const {
    const auto head = std::find_if(row.cells.begin(), row.cells.end(),
                                   [](const std::string& cell) { return !cell.empty(); });
    if (head == row.cells.end() || !is_summary_word(*head)) return;
    require(labelled_ && (*head == "SUM" || *head == "MEAN"), here(), "'", *head,
            "' seems to head a summary of the other rows; start it with #, or call it otherwise");
  }

  void take_row(const Cells& row) {
    refuse_summary(row);
    if (row.cells.size() > header_.width || row.width < header_.width ||
        (row.separator == ';') != semicolons_) {
      require((row.separator == ';') == semicolons_ || row.width < 2, here(),
              "its separator is not that of the first row");
      throw InputError(concat(here(), "it has ", row.cells.size(),
                              row.cells.size() == 1 ? " value" : " values", ", not ", header_.width,
                              header_.binding
                                  ? " as in the header"
                                  : concat(" (", names(), "); other columns need a header line")));
    }
    for (std::size_t c = 0; c < wanted_.size(); ++c) {
      const std::string given =
          header_.places[c] < row.cells.size() ? row.cells[header_.places[c]] : "";
      if (labelled_ && c == 0) {
        require(!given.empty(), here(), "it has no ", wanted_[0][0]);
        labels_.push_back(given);
        columns_[0].push_back(static_cast<double>(line_));
        continue;
      }
      const std::string cell = decimals_.with_point(given, row.separator);
      const std::optional<double> value = parse_number(cell);
      if (!value || !std::isfinite(*value)) {
        throw InputError(concat(here(), wanted_[c][0], " is '", given.substr(0, 40),
                                "', which is not a finite number",
                                given.find(',') != std::string::npos
                                    ? "; write decimals with a point, and thousands with no mark"
                                    : ""));
      }
      columns_[c].push_back(*value);
    }
  }

  std::string file_;
  std::vector<ColumnNames> wanted_;
  bool labelled_;
  bool degrees_;
  std::vector<std::vector<double>> columns_;
  std::vector<std::string> labels_;
  std::vector<std::string> words_;
  std::size_t width_ = 0;
  std::size_t line_ = 0;
  Header header_;
  std::vector<Header> commented_;
  std::optional<double> declared_;  ///< a count of the rows, on a line of its own
  bool semicolons_ = false;
  Decimals decimals_;
  std::string doubt_;  ///< the error that is due unless a header comes
};

}  // namespace detail
}  // namespace ergodyn
