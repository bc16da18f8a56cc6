// Seismograms as a CSV file for each station: time, vx, vy, vz.
#pragma once

#include <ergodyn/io/csv.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/models/seismic/detail/files/traces.hpp>

namespace ergodyn::detail::seismic {

class CsvTraces final : public StationFiles {
 public:
  static std::vector<std::string> files(const std::vector<std::string>& stations) {
    return station_files(stations, {".csv"});
  }

  explicit CsvTraces(const TraceLayout& layout)
      : StationFiles(layout, files(layout.stations.names)), single_(layout.single) {
    std::vector<Index> lengths(paths().size());
    for (std::size_t k = 0; layout.kept > 0 && k < paths().size(); ++k)
      lengths[k] = length_kept(paths()[k], layout);
    for (std::size_t k = 0; k < paths().size(); ++k) {
      const File file(paths()[k], O_WRONLY | O_CREAT);
      file.truncate(lengths[k]);
      if (layout.kept == 0) file.write("time,vx,vy,vz\n");
    }
  }

  void append(const Seismograms& more) override {
    std::vector<std::string> times;
    times.reserve(to_size(more.samples));
    for (Index sample = 0; sample < more.samples; ++sample)
      times.push_back(time_text(more.time(sample)));
    for (Index station = 0; station < more.stations; ++station) {
      Csv csv;
      for (Index sample = 0; sample < more.samples; ++sample) {
        csv << times[to_size(sample)];
        for (int axis = 0; axis < 3; ++axis)
          single_ ? csv << static_cast<float>(more(sample, station, axis))
                  : csv << more(sample, station, axis);
        csv.end_row();
      }
      File(paths()[to_size(station)], O_WRONLY | O_APPEND).write(csv.text());
    }
  }

 private:
  static std::string time_text(double time) { return rounded(time, 14); }

  static Index length_kept(const std::filesystem::path& path, const TraceLayout& layout) {
    std::ifstream file(path, std::ios::binary);
    std::string line;
    for (Index row = 0; row <= layout.kept && file; ++row) std::getline(file, line);
    require_kept(
        file.good() && line.starts_with(
                           time_text(static_cast<double>(layout.kept - 1) * layout.interval) + ','),
        path, layout.kept);
    return file.tellg();
  }

  bool single_;
};

}  // namespace ergodyn::detail::seismic
