// How the maps of a scan differ.
#pragma once

#include <ergodyn/io/write_fields.hpp>
#include <ergodyn/run/detail/scan_folder.hpp>

namespace ergodyn::driver {

inline Field read_map(const std::filesystem::path& file, const std::string& name) {
  const detail::hdf5::Quiet quiet;
  const detail::hdf5::Handle handle = detail::hdf5::open_file(file);
  const auto read = [&](const std::string& part) {
    const auto data =
        detail::hdf5::Dataset::open(handle.id(), name + '/' + part, H5T_NATIVE_DOUBLE);
    std::vector<double> values(
        std::accumulate(data.shape().begin(), data.shape().end(), hsize_t{1}, std::multiplies{}));
    data.read(values.data());
    return values;
  };
  Field map{name, {}, read("values")};
  for (const std::string axis : {"y", "x"}) {
    const std::vector<double> edges = read(axis + "_edges");
    map.axes.push_back({axis, std::ssize(edges) - 1, edges.front(), edges.back()});
  }
  return map;
}

/// Writes the scan's own fields.h5, unless its maps are on different grids: for each peak, the
/// least, the most and the mean over the points, and their standard deviation.
inline void write_spread(const std::filesystem::path& scan, const std::vector<ScanPoint>& points) {
  for (const ScanPoint& point : points) {
    if (point.at("spacing") == points[0].at("spacing")) continue;
    for (const char* outdated : {detail::files::fields, detail::files::fields_index})
      std::filesystem::remove(scan / outdated);
    return;
  }
  std::vector<Field> all;
  for (const std::string peak : {"peak_velocity", "peak_acceleration"}) {
    const auto map_of = [&](const ScanPoint& point) {
      return read_map(detail::folder_of(point, scan) / detail::files::fields, peak);
    };
    const Field first = map_of(points[0]);
    std::vector<double> least = first.values;
    std::vector<double> most = least;
    std::vector<double> mean = least;
    std::vector<double> spread(mean.size());
    for (std::size_t n = 1; n < points.size(); ++n) {
      const std::vector<double> values = map_of(points[n]).values;
      for (std::size_t i = 0; i < mean.size(); ++i) {
        least[i] = std::min(least[i], values.at(i));
        most[i] = std::max(most[i], values[i]);
        const double off = values[i] - mean[i];
        mean[i] += off / static_cast<double>(n + 1);
        spread[i] += off * (values[i] - mean[i]) / static_cast<double>(points.size() - 1);
      }
    }
    for (double& value : spread) value = std::sqrt(value);
    for (const auto& [ending, values] :
         {std::pair{"_least", &least}, {"_most", &most}, {"_mean", &mean}, {"_spread", &spread}})
      all.push_back({peak + ending, first.axes, *values});
  }
  write_fields(scan, all);
}

}  // namespace ergodyn::driver
