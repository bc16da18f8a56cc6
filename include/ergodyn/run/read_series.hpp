// Reads back columns of the series.csv that a run has written, for an analysis after the run. The
// file is streamed, so only the rows that are kept take memory.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/io/text.hpp>

#include <fstream>

namespace ergodyn {

/// Returns the named `columns` of the series of the run in `folder`, with the replicas one after
/// the other. It keeps the steps from `first` on that are multiples of `every`, which is at
/// least 1. A value that was not measured at a step is NaN. Throws an InputError if the file or a
/// column is missing, or if a row that is kept is damaged.
inline std::vector<std::vector<double>> read_series(const std::filesystem::path& folder,
                                                    const std::vector<std::string>& columns,
                                                    Index first = 0, Index every = 1) {
  require(every >= 1, "read_series: every is ", every, "; it must be at least 1");
  const std::string path = (folder / "series.csv").string();
  std::ifstream file(path);
  std::string header;
  require(std::getline(file, header).good(), "cannot read ", path);
  const std::vector<std::string_view> names = split(header, ',');
  std::vector<std::size_t> positions;
  for (const std::string& column : columns) {
    positions.push_back(to_size(std::find(names.begin(), names.end(), column) - names.begin()));
    require(positions.back() < names.size(), path, " has no column '", column, "'");
  }

  std::vector<std::vector<double>> in_file_order(columns.size());
  std::size_t rows = 0;
  std::size_t steps = 0;
  Index last_step = -1;
  std::string line;
  for (Index number = 2; std::getline(file, line); ++number) {
    const auto value_of = [&](std::string_view cell) {
      const std::optional<double> value = parse_number(cell);
      require(value && std::isfinite(*value), path, " is damaged at line ", number);
      return *value;
    };
    const Index step =
        whole_number("a step", value_of(std::string_view(line).substr(0, line.find(','))));
    if (step < first || step % every != 0) continue;
    const std::vector<std::string_view> cells = split(line, ',');
    require(cells.size() == names.size(), path, " is damaged at line ", number);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const std::string_view cell = cells[positions[k]];
      in_file_order[k].push_back(cell.empty() ? unknown : value_of(cell));
    }
    ++rows;
    if (std::exchange(last_step, step) != step) ++steps;
  }
  require(!file.bad(), "cannot read ", path);
  if (rows == steps) return in_file_order;

  require(steps > 0 && rows % steps == 0, path, " lacks the rows of some replicas");
  const std::size_t replicas = rows / steps;
  std::vector<std::vector<double>> by_replica(columns.size(), std::vector<double>(rows));
  for (std::size_t k = 0; k < columns.size(); ++k) {
    for (std::size_t row = 0; row < rows; ++row)
      by_replica[k][row % replicas * steps + row / replicas] = in_file_order[k][row];
  }
  return by_replica;
}

}  // namespace ergodyn
