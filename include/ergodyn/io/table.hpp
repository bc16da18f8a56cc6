// Reads columns of numbers from a text table.
#pragma once

#include <ergodyn/io/table_reader.hpp>

namespace ergodyn {
namespace detail {

/// The first form whose columns a header names; or else the first that may go without one and is
/// as wide as the rows; or else the last.
inline std::size_t form_of(std::string_view text, const std::vector<TableForm>& forms) {
  std::optional<std::size_t> by_width;
  for (std::size_t f = 0; forms.size() > 1 && f < forms.size(); ++f) {
    TableReader probe("", forms[f]);
    bool sound = true;
    for_each_line(text, [&](std::size_t number, std::string_view line) {
      try {
        if (sound && probe.width() == 0) probe.read_line(number, line);
      } catch (const InputError&) {
        sound = false;  // if this is the form, reading it will say why
      }
    });
    if (probe.named()) return f;
    if (!by_width && forms[f].by_position && probe.width() == forms[f].columns.size()) by_width = f;
  }
  return by_width.value_or(forms.size() - 1);
}

inline TextTable table_from(const std::string& file, std::string_view text,
                            const std::vector<TableForm>& forms) {
  const std::size_t form = form_of(text, forms);
  TableReader reader(file, forms[form]);
  for_each_line(text,
                [&](std::size_t number, std::string_view line) { reader.read_line(number, line); });
  TextTable table = std::move(reader).finish();
  table.form = form;
  return table;
}

inline TextTable read_any_table(const std::filesystem::path& file,
                                const std::vector<TableForm>& forms) {
  return table_from(file.string(), read_text(file), forms);
}

}  // namespace detail

/// The wanted columns of a table, found by a header line in any order and case, or else by
/// position. What is ambiguous is refused with file, line and cause.
inline std::vector<std::vector<double>> read_table(const std::filesystem::path& file,
                                                   const std::vector<ColumnNames>& wanted) {
  require(!wanted.empty(), "read_table: no column is wanted");
  return detail::read_any_table(file, {detail::TableForm{wanted}}).columns;
}

}  // namespace ergodyn
