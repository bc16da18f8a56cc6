// The output of a driver besides the Report: the line that announces the run, the table of a
// scan's results, and the summary of a dry run.
#pragma once

#include <ergodyn/driver/detail/common.hpp>
#include <ergodyn/driver/plan.hpp>
#include <ergodyn/run/report.hpp>

namespace ergodyn::driver::detail {

/// The number of runs, with the parameters that vary, as in "6 runs (size: 16x16, 32x32; dt: 3
/// values from 0.1 to 0.3)".
inline std::string runs_text(const std::vector<ScanAxis>& axes) {
  constexpr std::size_t max_listed = 4;
  std::vector<std::string> varied;
  for (const ScanAxis& axis : axes) {
    std::vector<std::string> values;
    for (const ScanPoint& point : scan_points({axis})) values.push_back(point.values[0].text);
    if (values.size() < 2) continue;
    varied.push_back(
        concat(axis.name, ": ",
               values.size() <= max_listed
                   ? join(values, ", ")
                   : concat(values.size(), " values from ", values[0], " to ", values.back())));
  }
  if (varied.empty()) return "1 run";
  return concat(scan_points(axes).size(), " runs (", join(varied, "; "), ')');
}

/// One sentence that says what the program is about to do.
inline std::string announcement(const Plan& plan, const RunOptions& options,
                                const Description& model) {
  const bool resumes = options.if_exists == IfExists::resume && holds_run(options.out);
  std::string text =
      concat(resumes ? "Resuming " : "Simulating ",
             plan.subject.empty() ? model.name : plan.subject, ": ", runs_text(plan.axes));
  text += options.steps < endless ? concat(" of ", options.steps, ' ', plan.step_name)
                                  : " until the model ends";
  if (options.warmup > 0)
    text += concat(", including ", options.warmup, " of warm-up before the averages start");
  if (!plan.headline.empty()) text = plan.headline;
  if (!model.machine.backend.empty()) text += concat(", on ", model.machine.backend);
  if (model.ranks.size() > 1) text += concat(", with ", model.ranks.size(), " ranks");
  return text + ".\n";
}

/// Prints columns of text, whose first cell is the title. The first `repeated` columns start every
/// block, and the others fill as many blocks as the width of a terminal needs.
inline void print_columns(std::ostream& out, std::vector<std::vector<std::string>> columns,
                          std::size_t repeated) {
  constexpr std::size_t max_width = 100;
  const auto characters = [](const std::string& cell) {  // a ± takes two bytes
    return cell.size() - (cell.find("±") == std::string::npos ? 0 : 1);
  };
  for (std::vector<std::string>& column : columns) {
    std::size_t width = 0;
    for (const std::string& cell : column) width = std::max(width, characters(cell));
    for (std::string& cell : column) cell.append(width + 2 - characters(cell), ' ');
  }
  for (std::size_t next = repeated; next < columns.size();) {
    std::vector<std::string> lines(columns[0].size());
    const auto add = [&](const std::vector<std::string>& column) {
      for (std::size_t row = 0; row < lines.size(); ++row) lines[row] += column[row];
    };
    for (std::size_t k = 0; k < repeated; ++k) add(columns[k]);
    do {
      add(columns[next++]);
    } while (next < columns.size() && lines[0].size() + columns[next][0].size() <= max_width);
    for (const std::string& line : lines) out << trimmed(line) << '\n';
    out << '\n';
  }
}

/// Prints a table with a row for each point, and a column for each parameter that varies and for
/// each result that a single run prints.
inline void print_scan(std::ostream& out, const std::vector<std::pair<ScanPoint, Report>>& points) {
  if (points.empty()) return;
  std::vector<std::vector<std::string>> columns;
  for (const ScanValue& first : points[0].first.values) {
    std::vector<std::string> column{first.name};
    for (const auto& [point, report] : points) column.push_back(point.at(first.name).text);
    if (std::count(column.begin() + 1, column.end(), first.text) < std::ssize(points))
      columns.push_back(std::move(column));
  }
  const std::size_t parameters = columns.size();
  std::map<std::string, std::size_t> column_of;
  bool any_in_doubt = false;
  for (std::size_t row = 0; row < points.size(); ++row) {
    for (const Result& result : points[row].second.results) {
      if (!is_shown(result, points[row].second)) continue;
      if (column_of.try_emplace(result.name, columns.size()).second)
        columns.emplace_back(points.size() + 1, "none").at(0) = result.name;
      const Estimate& estimate = result.estimate;
      if (std::isnan(estimate.value)) continue;
      Result plain{result.name, estimate, result.averaged};  // without its exact value or reason
      plain.estimate.reliable = true;
      const bool in_doubt = result.averaged && !estimate.reliable;
      columns[column_of[result.name]][row + 1] = result_text(plain) + (in_doubt ? " ?" : "");
      any_in_doubt = any_in_doubt || in_doubt;
    }
  }
  print_columns(out, std::move(columns), parameters);
  if (any_in_doubt)
    out << "A ? marks a result that is not reliable. The summary.json of its point says why.\n";
}

/// Writes the summary of a dry run, beside that of any earlier run, and returns its path.
inline std::filesystem::path write_forecast(const std::filesystem::path& folder, Report report,
                                            std::size_t points) {
  if (!holds_run(folder)) require_no_foreign_files(folder, {files::summary});
  std::filesystem::path file =
      folder / (holds_run(folder) ? "summary.dry-run.json" : files::summary);
  const std::string earlier = first_bytes_of(file);
  require(file.filename() == files::summary || earlier.empty() ||
              ergodyn::detail::is_dry_run_summary(earlier),
          "the dry run would replace ", file.string(), ", which no run here has written");
  report.energy.reason = "a dry run";
  const Json::Members extra{
      {"dry_run", true}, {"memory_bytes", std::ceil(report.description.bytes)}, {"points", points}};
  write_text(file, summary_text(report, extra));
  return file;
}

}  // namespace ergodyn::driver::detail
