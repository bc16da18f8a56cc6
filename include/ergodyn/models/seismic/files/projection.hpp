// Converts latitude and longitude to the seismic model's x (north) and y (east), for the readers of
// sources and stations. The map is the transverse Mercator projection of the WGS 84 ellipsoid, by
// Krüger's series as in Karney, "Transverse Mercator with an accuracy of a few nanometers".
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

#include <complex>

namespace ergodyn {

/// A point on the WGS 84 ellipsoid. As the reference of a map it lies at x = y = 0, and along its
/// meridian x points north and the scale is true.
struct Geographic {
  double latitude;   ///< in degrees north; −90 to 90
  double longitude;  ///< in degrees east; −360 to 360

  /// Says which value is out of range, or returns an empty text if both are valid.
  std::string_view problem() const {
    if (!(std::abs(latitude) <= 90)) return "a latitude must be from -90 to 90";
    return std::abs(longitude) <= 360 ? "" : "a longitude must be from -360 to 360";
  }

  /// The x, y and z of `other` at `depth`, in m, on the map that has this point as its reference.
  Vector3 project(const Geographic& other, double depth = 0) const {
    const std::complex<double> at = northing_easting(other) - northing_easting(*this);
    return {at.real(), at.imag(), depth};
  }

  /// The direction of true north at `other` on that map, in degrees from x toward y.
  double north_at(const Geographic& other) const {
    const std::complex<double> step =
        northing_easting({std::min(other.latitude + 1e-4, 90.0), other.longitude}) -
        northing_easting({std::max(other.latitude - 1e-4, -90.0), other.longitude});
    return std::arg(step) * 180 / math::pi;
  }

 private:
  /// Northing from the equator + i × easting from this point's meridian, in m.
  std::complex<double> northing_easting(const Geographic& other) const {
    constexpr double equatorial_radius = 6378137;
    constexpr double inverse_flattening = 298.257223563;
    constexpr double n = 1 / (2 * inverse_flattening - 1);  // the third flattening
    constexpr double alpha[] = {n * (1.0 / 2 + n * (-2.0 / 3 + n * 5 / 16)),
                                n * n * (13.0 / 48 - n * 3 / 5), n * n * n * 61 / 240};
    const double e = 2 * std::sqrt(n) / (1 + n);
    const double phi = other.latitude * math::pi / 180;
    const double lambda = std::remainder(other.longitude - longitude, 360) * math::pi / 180;
    const double tau = std::sinh(std::asinh(std::tan(phi)) - e * std::atanh(e * std::sin(phi)));
    const std::complex<double> sphere(
        std::atan2(tau, std::cos(lambda)),
        std::asinh(std::sin(lambda) / std::hypot(tau, std::cos(lambda))));
    std::complex<double> sum = sphere;
    for (int j = 0; j < 3; ++j) sum += alpha[j] * std::sin(2.0 * (j + 1) * sphere);
    return equatorial_radius / (1 + n) * (1 + n * n / 4) * sum;
  }
};

}  // namespace ergodyn
