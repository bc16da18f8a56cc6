#pragma once

#include <ergodyn/core/text.hpp>

#include <cmath>
#include <string>

namespace ergodyn {

/// Builds CSV text a cell at a time.
class Csv {
 public:
  /// Quoted where it must be, and kept from reading as a spreadsheet's formula.
  Csv& operator<<(std::string_view text) {
    separate();
    const bool formula = text.find_first_of("=+-@\t\r") == 0;
    const bool quote = text.find_first_of(",\"\n\r") != std::string_view::npos;
    text_ += concat(quote ? "\"" : "", formula ? "'" : "");
    for (const char c : text) text_.append(c == '"' ? 2 : 1, c);
    if (quote) text_ += '"';
    return *this;
  }

  /// NaN leaves the cell empty.
  template <class Number>
  requires std::is_arithmetic_v<Number> Csv& operator<<(Number number) {
    separate();
    if (!std::isnan(static_cast<double>(number))) detail::append(text_, number);
    return *this;
  }

  void end_row() {
    text_ += '\n';
    in_row_ = false;
  }

  const std::string& text() const { return text_; }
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
