// Builds CSV text in memory, for series.csv, scan.csv and the other tables that a run writes.
#pragma once

#include <ergodyn/core/text.hpp>

#include <cmath>

namespace ergodyn {

/// Builds CSV text one cell at a time: `csv << "step" << 0.5`, and then `csv.end_row()`.
class Csv {
 public:
  /// Appends a text cell, in quotes if it needs them. A cell that a spreadsheet would run as a
  /// formula gets a leading apostrophe.
  Csv& operator<<(std::string_view text) {
    separate();
    const bool formula = text.find_first_of("=+-@\t\r") == 0;
    const bool quote = text.find_first_of(",\"\n\r") != std::string_view::npos;
    text_ += concat(quote ? "\"" : "", formula ? "'" : "");
    for (const char c : text) text_.append(c == '"' ? 2 : 1, c);
    if (quote) text_ += '"';
    return *this;
  }

  /// Appends a number, with the fewest digits that read back to the same bits. NaN leaves the cell
  /// empty.
  template <class Number>
  requires std::is_arithmetic_v<Number> Csv& operator<<(Number number) {
    separate();
    if (!std::isnan(static_cast<double>(number))) detail::append(text_, number);
    return *this;
  }

  /// Ends the current row.
  void end_row() {
    text_ += '\n';
    in_row_ = false;
  }

  /// The text built so far.
  const std::string& text() const { return text_; }
  /// Discards the text built so far, for example after it has been written to a file.
  void clear() { text_.clear(); }

 private:
  void separate() {
    if (in_row_) text_ += ',';
    in_row_ = true;
  }

  std::string text_;
  bool in_row_ = false;
};

}  // namespace ergodyn
