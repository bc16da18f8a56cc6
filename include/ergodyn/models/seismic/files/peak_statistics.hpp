// Statistics of the peak ground motion over the points of a finished scan, such as one over the
// hypocentres of a fault. Link the target ergodyn::hdf5.
#pragma once

#include <ergodyn/io/write_fields.hpp>
#include <ergodyn/run/detail/scan_folder.hpp>

namespace ergodyn {
namespace detail::seismic {

/// Reads a map indexed (y, x) from the fields.h5 in a run's folder.
inline Field read_map(const std::filesystem::path& folder, const std::string& name) {
  const hdf5::Quiet quiet;
  const hdf5::Handle handle = hdf5::open_file(folder / files::fields);
  const auto read = [&](const std::string& part) {
    const auto data = hdf5::Dataset::open(handle.id(), name + '/' + part, H5T_NATIVE_DOUBLE);
    std::vector<double> values(static_cast<std::size_t>(hdf5::count_of(data)));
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

/// The names of the maps in the fields.h5 of a run's folder.
inline std::vector<std::string> map_names(const std::filesystem::path& folder) {
  const hdf5::Quiet quiet;
  return hdf5::names_in(hdf5::open_file(folder / files::fields).id());
}

}  // namespace detail::seismic

/// Writes fields.h5 and fields.xdmf into the folder `scan`, from the maps of two or more finished
/// `points`. For each map, such as `peak_velocity`, they hold the minimum (`_least`), the
/// maximum (`_most`), the mean (`_mean`) and the sample standard deviation (`_spread`). Any
/// `latitude`, `longitude` and `elevation` are copied.
///
/// The scan must have an axis "spacing". If the points differ in it, their maps cannot be compared,
/// and the two files are removed instead. Call it on one rank only.
inline void write_peak_statistics(const std::filesystem::path& scan,
                                  const std::vector<ScanPoint>& points) {
  for (const ScanPoint& point : points) {
    if (point.at("spacing") == points[0].at("spacing")) continue;
    for (const char* outdated : {detail::files::fields, detail::files::fields_index})
      std::filesystem::remove(scan / outdated);
    return;
  }
  std::vector<Field> all;
  // A point that an earlier release has finished may have fewer maps than the others.
  std::map<std::string, std::size_t> counts;
  for (const ScanPoint& point : points) {
    for (const std::string& name : detail::seismic::map_names(detail::folder_of(point, scan)))
      ++counts[name];
  }
  for (const auto& [peak, count] : counts) {
    if (count < points.size()) continue;
    const Field first = detail::seismic::read_map(detail::folder_of(points[0], scan), peak);
    if (peak == "latitude" || peak == "longitude" || peak == "elevation") {
      all.push_back(first);
      continue;
    }
    std::vector<double> minimum = first.values;
    std::vector<double> maximum = minimum;
    std::vector<double> mean = minimum;
    std::vector<double> spread(mean.size());
    for (std::size_t n = 1; n < points.size(); ++n) {
      const std::vector<double> values =
          detail::seismic::read_map(detail::folder_of(points[n], scan), peak).values;
      for (std::size_t i = 0; i < mean.size(); ++i) {
        minimum[i] = std::min(minimum[i], values.at(i));
        maximum[i] = std::max(maximum[i], values[i]);
        // Welford's update of the mean and the variance.
        const double deviation = values[i] - mean[i];
        mean[i] += deviation / static_cast<double>(n + 1);
        spread[i] += deviation * (values[i] - mean[i]) / static_cast<double>(points.size() - 1);
      }
    }
    for (double& value : spread) value = std::sqrt(value);
    all.push_back({peak + "_least", first.axes, minimum});
    all.push_back({peak + "_most", first.axes, maximum});
    all.push_back({peak + "_mean", first.axes, mean});
    all.push_back({peak + "_spread", first.axes, spread});
  }
  write_fields(scan, all);
}

}  // namespace ergodyn
