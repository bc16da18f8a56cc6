// The numbers of a table that may have decimal commas.
#pragma once

#include <ergodyn/io/text.hpp>

#include <algorithm>

namespace ergodyn::detail {

class Decimals {
 public:
  /// The cell with a decimal point. Commas are decimal between semicolons, and between tabs unless
  /// they may mark thousands.
  std::string with_point(std::string cell, char separator) {
    if (separator != ';' && separator != '\t') return cell;
    if (grouped_.empty() && may_have_thousands(cell, '.')) grouped_ = cell;
    if (separator == '\t' && may_have_thousands(cell, ',')) return cell;
    if (comma_.empty() && cell.find(',') != std::string::npos) comma_ = cell;
    std::replace(cell.begin(), cell.end(), ',', '.');
    return cell;
  }

  /// Beside 0,5 the cell 1.500 may be either of two numbers.
  void require_one_mark(std::string_view file) const {
    require(comma_.empty() || grouped_.empty(), file, ": '", comma_,
            "' has a decimal comma, so the point in '", grouped_,
            "' may mark thousands; write one decimal mark throughout, and thousands with none");
  }

 private:
  static bool may_have_thousands(std::string_view cell, char mark) {
    cell = cell.substr(0, cell.find(' '));  // without its unit
    cell.remove_prefix(std::min(cell.find_first_not_of("+-"), cell.size()));
    const std::size_t at = cell.find_first_not_of("0123456789");
    return at >= 1 && at <= 3 && cell[0] != '0' && cell[at] == mark && cell.size() == at + 4 &&
           cell.find_first_not_of("0123456789", at + 1) == std::string_view::npos;
  }

  std::string comma_;
  std::string grouped_;
};

}  // namespace ergodyn::detail
