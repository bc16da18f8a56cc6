// Says where a run's results are on the Earth: a table of its hypocentre and its stations, and the
// latitude and longitude of each pixel of its maps.
#pragma once

#include <ergodyn/io/csv.hpp>
#include <ergodyn/io/field.hpp>
#include <ergodyn/models/seismic/detail/sac.hpp>

namespace ergodyn::detail::seismic {

/// The table's file, in the run's folder.
inline constexpr const char* locations_file = "locations.csv";

/// The text of that table. A cell is empty where its value is unknown.
inline std::string locations_table(const SeismogramLayout& layout) {
  Csv csv;
  for (const char* title : {"kind", "name", "sac_station", "x", "y", "z", "latitude", "longitude",
                            "distance", "azimuth", "back_azimuth", "north"})
    csv << title;
  csv.end_row();
  const Geodesic no_path{NAN, NAN, NAN, NAN};
  const auto finish_row = [&](const Vector3& at, const Geodesic& path, double north) {
    const Geographic location =
        layout.reference ? layout.reference->locate(at) : Geographic{NAN, NAN};
    // The projection is good to a millimetre, which is 10⁻⁸ degrees.
    for (const double value : {at[0], at[1], at[2], location.latitude, location.longitude,
                               path.distance, path.azimuth, path.back_azimuth, north})
      csv << std::round(1e7 * value) / 1e7;
    csv.end_row();
  };
  if (layout.event) {
    csv << "source" << layout.event->name << "";
    finish_row(layout.event->hypocentre, no_path, NAN);
  }
  const std::vector<std::string> codes = sac_station_codes(layout.stations);
  for (std::size_t k = 0; k < codes.size(); ++k) {
    csv << "station" << layout.stations.names[k] << codes[k];
    finish_row(layout.stations.positions[k], layout.event ? layout.path_to(k) : no_path,
               layout.north_at(k));
  }
  return csv.text();
}

/// The fields `latitude` and `longitude` of a map with these axes, which are y and x.
inline std::array<Field, 2> geographic_fields(const Geographic& reference,
                                              const std::vector<Field::Axis>& axes) {
  const auto centre = [](const Field::Axis& axis, Index cell) {
    return std::lerp(axis.low, axis.high,
                     (static_cast<double>(cell) + 0.5) / static_cast<double>(axis.cells));
  };
  std::array fields{Field{"latitude", axes, {}}, Field{"longitude", axes, {}}};
  for (Index y = 0; y < axes[0].cells; ++y) {
    for (Index x = 0; x < axes[1].cells; ++x) {
      const Geographic at = reference.locate({centre(axes[1], x), centre(axes[0], y), 0});
      fields[0].values.push_back(at.latitude);
      // Longitudes stay continuous across the antimeridian, so that they can be contoured.
      fields[1].values.push_back(reference.longitude +
                                 std::remainder(at.longitude - reference.longitude, 360));
    }
  }
  return fields;
}

}  // namespace ergodyn::detail::seismic
