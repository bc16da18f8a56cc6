// A scan: one run for each point of a grid, each in its own subfolder, and a table of them all.
#pragma once

#include <ergodyn/run/loop.hpp>
#include <ergodyn/run/scan_grid.hpp>

namespace ergodyn {

struct ScanReport {
  /// Completeness, cost and a hash over the points asked for; it has no results of its own.
  Report total;
  std::vector<std::pair<ScanPoint, Report>> points;
};

namespace detail {

using MakeModel = std::function<AnyModel(const ScanPoint&)>;

/// Refuses to add to a scan that has other axes, or other fixed parameters.
inline void require_same_scan(const std::vector<ScanAxis>& axes, const RunOptions& options,
                              const MakeModel& make, const Communicator& ranks) {
  std::string checkpoint;
  ranks.on_root([&] {
    require(holds_scan(options.out) || !holds_run(options.out),
            "cannot resume: ", options.out.string(), " holds a single run, not a scan");
    for (const std::filesystem::path& folder : point_folders(options.out)) {
      if (checkpoint.empty()) checkpoint = last_checkpoint(folder).string();
    }
  });
  const std::filesystem::path path = ranks.broadcast(checkpoint);
  if (path.empty()) return;
  const ScanPoint point = ScanPoint::from_label(path.parent_path().filename().string());
  require(
      std::equal(axes.begin(), axes.end(), point.values.begin(), point.values.end(),
                 [](const ScanAxis& axis, const auto& value) { return axis.name == value.first; }),
      "cannot resume: the scan in ", options.out.string(), " has other parameters, as in ",
      point.label());
  const Description description = describe_run(make(point).describe(), options);
  read_checkpoint(path, ranks, identity_text(description.name, description.parameters),
                  [](Archive& /*unread*/) {});
}

inline void write_scan_row(const std::filesystem::path& folder, const ScanPoint& point,
                           const Report& report) {
  Csv csv;
  for (const auto& value : point.values) csv << value.first;
  add_result_names(csv, report.results);
  (csv << "step"
       << "complete"
       << "state_hash")
      .end_row();
  for (const auto& value : point.values) csv << value.second;
  add_result_values(csv, report.results);
  (csv << report.step << (report.complete ? 1 : 0) << report.state_hash).end_row();
  replace_text(folder / files::scan_row, csv.text());
}

/// scan.csv, from the rows of every point in the folder, earlier ones too, in numerical order.
inline void write_scan_table(const std::filesystem::path& folder) {
  std::string header;
  std::map<decltype(ScanPoint::values), std::string> rows;
  for (const std::filesystem::path& point : point_folders(folder)) {
    if (!std::filesystem::exists(point / files::scan_row)) continue;
    const std::string text = read_text(point / files::scan_row);
    header = text.substr(0, text.find('\n') + 1);
    rows[ScanPoint::from_label(point.filename().string()).values] = text.substr(header.size());
  }
  for (const auto& row : rows) header += row.second;
  replace_text(folder / files::scan, header);
}

inline void add_to_total(ScanReport& scan, const ScanPoint& point, const Report& report) {
  Report& total = scan.total;
  if (scan.points.empty()) total.description = report.description;
  total.signal = report.signal;
  total.step = report.step;
  total.seconds += report.seconds;
  total.work += report.work;
  total.energy = in_sequence(total.energy, report.energy);
  total.state_hash = hex(hash_text(total.state_hash + report.state_hash));
  scan.points.emplace_back(point, report);
}

/// Replaces, among the parameters, the value of each axis that varies with its list.
inline void list_axes(Json::Members& parameters, const std::vector<ScanAxis>& axes) {
  for (const ScanAxis& axis : axes) {
    if (axis.values.size() == 1) continue;
    std::erase_if(parameters, [&](const auto& member) { return member.first == axis.name; });
    parameters.emplace_back(axis.name, Json::array({axis.values.begin(), axis.values.end()}));
  }
}

inline ScanReport scan(const std::vector<ScanAxis>& axes, const RunOptions& options,
                       const MakeModel& make, const Communicator& ranks) {
  options.validate();
  require(!axes.empty() && !options.out.empty(), "a scan needs an axis and a folder");
  for (const ScanAxis& axis : axes) require_plain_name("an axis", axis.name);
  const std::vector<ScanPoint> points = scan_points(axes);
  std::optional<FolderLock> lock;
  ranks.on_root([&] { lock.emplace(options.out, options.if_exists); });
  if (options.if_exists == IfExists::resume) require_same_scan(axes, options, make, ranks);

  ScanReport scan;
  Stopwatch since_table;
  for (const ScanPoint& point : points) {
    AnyModel model = make(point);
    RunOptions one = options;
    one.out = options.out / files::points / point.label();
    one.if_exists = IfExists::resume;
    one.on_start = [&] {
      if (!scan.points.empty()) return;
      std::filesystem::remove(options.out / files::summary);
      if (options.on_start) options.on_start();
    };
    if (scan.points.empty() && options.if_exists == IfExists::overwrite)
      ranks.on_root([&] { remove_run(options.out); });

    const Report report = run(model, one);
    add_to_total(scan, point, report);
    ranks.on_root([&] {
      write_scan_row(one.out, point, report);
      if (scan.points.size() > 100 && since_table.seconds() < 10) return;  // it reads every row
      write_scan_table(options.out);
      since_table = Stopwatch();
    });
    if (!report.complete) break;
  }

  scan.total.complete = scan.points.size() == points.size() && scan.points.back().second.complete;
  list_axes(scan.total.description.parameters, axes);
  ranks.on_root([&] {
    write_scan_table(options.out);
    replace_text(options.out / files::summary,
                 summary_text(scan.total, {{"points", points.size()}}));
  });
  return scan;
}

}  // namespace detail

/// Runs `make(point)`, a model, at every point. A resumed scan takes new points and keeps the old.
/// `ranks` must be those that the models are given.
template <class Make>
ScanReport scan(const std::vector<ScanAxis>& axes, const RunOptions& options, const Make& make,
                const Communicator& ranks = {}) {
  return detail::scan(
      axes, options, [&](const ScanPoint& point) { return AnyModel(make(point)); }, ranks);
}

}  // namespace ergodyn
