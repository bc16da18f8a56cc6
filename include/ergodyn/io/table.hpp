// Reads columns of numbers from a text table, as editors, spreadsheets and other programs save it.
// docs/reference/files.md lists the separators, comments and headers that a table may have.
#pragma once

#include <ergodyn/io/detail/table_columns.hpp>

namespace ergodyn {

/// The names, in lower case, under which a column may appear in a header. Messages use the first.
using ColumnNames = std::vector<std::string>;

/// Reads the `wanted` columns of a text table, and returns them in that order.
///
/// A header line finds them by name, in any order and case, among other columns. A table without a
/// header must have exactly the wanted columns. Throws an InputError with the file, the line and
/// the cause if the table is empty or ambiguous, or if a wanted cell is not a finite number.
inline std::vector<std::vector<double>> read_table(const std::filesystem::path& file,
                                                   const std::vector<ColumnNames>& wanted) {
  require(!wanted.empty(), "read_table: no column is wanted");
  return detail::read_any_table(file, {detail::TableForm{wanted}}).columns;
}

}  // namespace ergodyn
