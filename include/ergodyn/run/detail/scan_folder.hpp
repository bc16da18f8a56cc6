// The output folder of a scan. Each point is an ordinary run in points/NAME=VALUE,.../, where it
// also leaves its results as a one-row table, scan-row.csv. scan.csv is those rows together, so a
// resumed scan keeps the points that it ran before.
#pragma once

#include <ergodyn/run/detail/store.hpp>
#include <ergodyn/run/scan_grid.hpp>

namespace ergodyn::detail {

/// The folder of a point, below the folder `scan`.
inline fs::path folder_of(const ScanPoint& point, const fs::path& scan) {
  return scan / files::points / point.label();
}

/// The files that a scan claims in its top folder.
inline std::vector<std::string> scan_files(const RunOptions& options) {
  std::vector<std::string> names = options.files;
  names.insert(names.end(), {files::summary, files::scan});
  return names;
}

/// The points of the axes, together with those already in the folder if the scan resumes, in
/// numerical order. Collective. Throws an InputError if the folder holds a single run, or a scan of
/// other parameters.
inline std::vector<ScanPoint> points_to_run(const std::vector<ScanAxis>& axes,
                                            const RunOptions& options, const Communicator& ranks) {
  std::vector<ScanPoint> points = scan_points(axes);
  std::vector<std::string> labels;
  ranks.on_root([&] {
    if (options.if_exists != IfExists::resume) return;
    require(holds_scan(options.out) || !holds_run(options.out),
            "cannot resume: ", options.out.string(), " holds a single run, not a scan");
    for (const fs::path& folder : point_folders(options.out)) {
      if (holds_run(folder)) labels.push_back(folder.filename().string());
    }
  });
  const std::string earlier = ranks.broadcast(join(labels, "/"));
  for (const std::string_view label : split(earlier, '/')) {
    if (label.empty()) continue;
    const ScanPoint& point = points.emplace_back(ScanPoint::from_label(label));
    require(std::equal(axes.begin(), axes.end(), point.values.begin(), point.values.end(),
                       [](const auto& axis, const auto& value) { return axis.name == value.name; }),
            "cannot resume: the scan in ", options.out.string(), " has other parameters, as in ",
            label);
  }
  std::sort(points.begin(), points.end());
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

/// Takes a point back to its previous checkpoint, which must be of `step`. Coupled points write
/// their checkpoints one after the other, so a kill can leave some of them a checkpoint ahead.
inline void fall_back_to(Index step, const fs::path& folder) {
  const fs::path previous = folder / files::previous_checkpoint;
  require(fs::exists(previous) && checkpoint_step(previous, {}) == step,
          "cannot resume: the points advance together, but ", folder.string(),
          " has no checkpoint of step ", step, ", where another point is");
  fs::remove(folder / files::checkpoint);
}

/// Writes a point's scan-row.csv, with a header. A parameter that shares its name with a result
/// gets the prefix "set_".
inline void write_scan_row(const fs::path& folder, const ScanPoint& point, const Report& report) {
  Csv csv;
  for (const ScanValue& value : point.values) {
    const auto is_namesake = [&](const Result& result) { return result.name == value.name; };
    const bool measured = std::any_of(report.results.begin(), report.results.end(), is_namesake);
    csv << (measured ? "set_" + value.name : value.name);
  }
  add_result_names(csv, report.results);
  for (const char* name : {"step", "complete", "state_hash"}) csv << name;
  csv.end_row();
  for (const ScanValue& value : point.values)
    parse_number(value.text) ? csv << value.number : csv << value.text;
  add_result_values(csv, report.results);
  (csv << report.step << (report.complete ? 1 : 0) << report.state_hash).end_row();
  write_text(folder_of(point, folder) / files::scan_row, csv.text());
}

/// Writes scan.csv from the rows that the points have so far. A result that only some points have,
/// such as an antiferromagnet's, is empty in the other rows.
inline void write_scan_table(const fs::path& folder, const std::vector<ScanPoint>& points) {
  std::vector<std::string> columns;
  std::vector<std::pair<std::string, std::string>> rows;  // each with its own header
  for (const ScanPoint& point : points) {
    const fs::path file = folder_of(point, folder) / files::scan_row;
    if (!fs::exists(file)) continue;
    const std::string text = read_text(file);
    const std::vector<std::string_view> lines = split(text, '\n');
    if (lines.size() < 2) continue;
    rows.emplace_back(lines[0], lines[1]);
    auto next = columns.begin();
    for (const std::string_view name : split(lines[0], ',')) {
      const auto found = std::find(next, columns.end(), name);
      next = std::next(found != columns.end() ? found : columns.emplace(next, name));
    }
  }
  const std::string header = join(columns, ",");
  std::string table = rows.empty() ? "" : header + '\n';
  for (const auto& [own_header, row] : rows) {
    if (own_header == header) {
      table += row + '\n';
      continue;
    }
    const std::vector<std::string_view> names = split(own_header, ',');
    const std::vector<std::string_view> cells = split(row, ',');
    std::size_t own = 0;
    for (const std::string& column : columns) {
      if (own < std::min(names.size(), cells.size()) && names[own] == column) table += cells[own++];
      table += &column == &columns.back() ? '\n' : ',';
    }
  }
  write_text(folder / files::scan, table);
}

/// Replaces each of the `parameters` that varies between the points with the list of its values.
inline void list_axes(Json::Members& parameters, const std::vector<ScanPoint>& points) {
  for (std::size_t axis = 0; axis < points[0].values.size(); ++axis) {
    std::set<ScanValue> values;
    for (const ScanPoint& point : points) values.insert(point.values[axis]);
    if (values.size() == 1) continue;
    std::vector<Json> list;
    list.reserve(values.size());
    for (const ScanValue& value : values)
      list.push_back(parse_number(value.text) ? Json(value.number) : Json(value.text));
    const std::string& name = values.begin()->name;
    std::erase_if(parameters, [&](const auto& member) { return member.first == name; });
    parameters.emplace_back(name, Json::array(list));
  }
}

}  // namespace ergodyn::detail
