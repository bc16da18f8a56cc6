// Places a grid of latitudes and longitudes on the seismic model's map, for the readers of velocity
// models and of topography.
#pragma once

#include <ergodyn/models/seismic/files/projection.hpp>

namespace ergodyn::detail::seismic {

/// A range of latitudes and longitudes, seen from the reference of a map.
struct GeographicWindow {
  /// Degrees of arc from the reference within which a grid is read. A Cartesian box is smaller.
  static constexpr double reach = 10;

  /// The reference, with its longitude in the grid's convention, such as 0 to 360.
  Geographic reference;
  /// The corners of a rectangle on the map that lies within the range. On the map the range's edges
  /// are curved, so the rectangle leaves some of the range out.
  Array<double, 2> low{-HUGE_VAL, -HUGE_VAL};
  Array<double, 2> high{HUGE_VAL, HUGE_VAL};

  /// Throws an InputError if the range is not near the reference.
  GeographicWindow(const Geographic& map, const Geographic& south_west,
                   const Geographic& north_east)
      : reference(map) {
    const double middle = (south_west.longitude + north_east.longitude) / 2;
    reference.longitude = middle + std::remainder(map.longitude - middle, 360);
    const double sideways = std::min(reach / std::cos(map.latitude * math::pi / 180), 45.0);
    const double south = std::max({south_west.latitude, map.latitude - reach, -89.0});
    const double north = std::min({north_east.latitude, map.latitude + reach, 89.0});
    const double west = std::max(south_west.longitude, reference.longitude - sideways);
    const double east = std::min(north_east.longitude, reference.longitude + sideways);
    // An edge is farthest inside at one of its ends, or at the central meridian or the equator.
    for (const double longitude :
         {west, east, std::min(std::max(reference.longitude, west), east)}) {
      low[0] = std::max(low[0], map.project({south, longitude})[0]);
      high[0] = std::min(high[0], map.project({north, longitude})[0]);
    }
    for (const double latitude : {south, north, std::min(std::max(0.0, south), north)}) {
      low[1] = std::max(low[1], map.project({latitude, west})[1]);
      high[1] = std::min(high[1], map.project({latitude, east})[1]);
    }
    require(south < north && west < east && low[0] < high[0] && low[1] < high[1],
            "it covers the latitudes ", rounded(south_west.latitude, 6), " to ",
            rounded(north_east.latitude, 6), " and the longitudes ",
            rounded(south_west.longitude, 6), " to ", rounded(north_east.longitude, 6),
            ", which is no area near the reference ", map.latitude, ", ", map.longitude);
  }

  /// The latitude and longitude of a point of the map, in the grid's convention.
  Geographic locate(double x, double y) const {
    const Geographic at = reference.locate({x, y, 0});
    return {at.latitude,
            reference.longitude + std::remainder(at.longitude - reference.longitude, 360)};
  }
};

}  // namespace ergodyn::detail::seismic
