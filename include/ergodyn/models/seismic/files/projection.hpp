// Converts between latitude and longitude and the seismic model's x (north) and y (east), for its
// files. The map is the transverse Mercator projection of the WGS 84 ellipsoid, by
// Krüger's series as in Karney, "Transverse Mercator with an accuracy of a few nanometers".
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

#include <complex>

namespace ergodyn {

/// The shortest path between two points of the ellipsoid.
struct Geodesic {
  double distance;      ///< in m
  double azimuth;       ///< its direction at the start, in degrees clockwise from north; 0 to 360
  double back_azimuth;  ///< the direction from its end toward the start, likewise
  double arc;           ///< the angle between the two points at the Earth's centre, in degrees
};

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

  /// Whether a coordinate is too large for any angle. SPECFEM's files then hold metres.
  bool exceeds_any_angle() const { return std::max(std::abs(latitude), std::abs(longitude)) > 360; }

  /// The x, y and z of `other` at `depth`, in m, on the map that has this point as its reference.
  Vector3 project(const Geographic& other, double depth = 0) const {
    const std::complex<double> at = northing_easting(other) - northing_easting(*this);
    return {at.real(), at.imag(), depth};
  }

  /// The point at the x and y of `at` on that map, which is the inverse of project(). Its longitude
  /// is from −180 to 180.
  Geographic locate(const Vector3& at) const {
    constexpr double beta[] = {n * (1.0 / 2 + n * (-2.0 / 3 + n * 37 / 96)),
                               n * n * (1.0 / 48 + n / 15), n * n * n * 17 / 480};
    constexpr double delta[] = {n * (2 + n * (-2.0 / 3 - n * 2)), n * n * (7.0 / 3 - n * 8 / 5),
                                n * n * n * 56 / 15};
    const std::complex<double> plane =
        (std::complex(at[0], at[1]) + northing_easting(*this)) / rectifying_radius;
    std::complex<double> sphere = plane;
    for (int j = 0; j < 3; ++j) sphere -= beta[j] * std::sin(2.0 * (j + 1) * plane);
    const double conformal = std::asin(std::sin(sphere.real()) / std::cosh(sphere.imag()));
    double phi = conformal;
    for (int j = 0; j < 3; ++j) phi += delta[j] * std::sin(2 * (j + 1) * conformal);
    const double lambda = std::atan2(std::sinh(sphere.imag()), std::cos(sphere.real()));
    return {phi / degree, std::remainder(longitude + lambda / degree, 360)};
  }

  /// The path to `other`, by Vincenty's inverse formula. `other` must not be near the antipode.
  Geodesic path_to(const Geographic& other) const {
    constexpr double f = 1 / inverse_flattening;
    // A latitude whose tangent is scaled: by 1 − f it is the reduced one, and by its square the
    // geocentric one.
    const auto scaled = [](const Geographic& point, double factor) {
      return std::polar(1.0, std::atan(factor * std::tan(point.latitude * degree)));
    };
    // On a sphere, the sine of the arc from a to b times exp(i × azimuth), and the arc's cosine.
    const auto on_sphere = [](std::complex<double> a, std::complex<double> b, double lambda) {
      return std::pair(std::complex(a.real() * b.imag() - a.imag() * b.real() * std::cos(lambda),
                                    b.real() * std::sin(lambda)),
                       a.imag() * b.imag() + a.real() * b.real() * std::cos(lambda));
    };
    const std::complex<double> from = scaled(*this, 1 - f);
    const std::complex<double> to = scaled(other, 1 - f);
    const double eastward = std::remainder(other.longitude - longitude, 360) * degree;
    double lambda = eastward;
    double distance = 0;
    // Each round gains two digits.
    for (int round = 0; round < 8; ++round) {
      const auto [heading, cosine] = on_sphere(from, to, lambda);
      const double sine = std::abs(heading);
      if (sine == 0) break;
      const double sigma = std::atan2(sine, cosine);
      const double sin_alpha = from.real() * heading.imag() / sine;
      const double cos2_alpha = 1 - sin_alpha * sin_alpha;
      const double mid = cos2_alpha > 0 ? cosine - 2 * from.imag() * to.imag() / cos2_alpha : 0;
      const double second = cosine * (2 * mid * mid - 1);
      const double c = f / 16 * cos2_alpha * (4 + f * (4 - 3 * cos2_alpha));
      lambda = eastward + (1 - c) * f * sin_alpha * (sigma + c * sine * (mid + c * second));
      const double u2 = cos2_alpha * (1 / ((1 - f) * (1 - f)) - 1);
      const double a = 1 + u2 / 256 * (64 + u2 * (-12 + 5 * u2));
      const double b = u2 / 512 * (128 + u2 * (-64 + 37 * u2));
      distance = equatorial_radius * (1 - f) * a * (sigma - b * sine * (mid + b / 4 * second));
    }
    const auto compass = [](std::complex<double> heading) {
      return std::fmod(std::arg(heading) / degree + 360, 360);
    };
    const auto [heading, cosine] =
        on_sphere(scaled(*this, (1 - f) * (1 - f)), scaled(other, (1 - f) * (1 - f)), eastward);
    return {distance, compass(on_sphere(from, to, lambda).first),
            compass(on_sphere(to, from, -lambda).first),
            std::atan2(std::abs(heading), cosine) / degree};
  }

  /// The direction of true north at `other` on that map, in degrees from x toward y.
  double north_at(const Geographic& other) const {
    const std::complex<double> step =
        northing_easting({std::min(other.latitude + 1e-4, 90.0), other.longitude}) -
        northing_easting({std::max(other.latitude - 1e-4, -90.0), other.longitude});
    return std::arg(step) * 180 / math::pi;
  }

 private:
  static constexpr double degree = math::pi / 180;
  static constexpr double equatorial_radius = 6378137;
  static constexpr double inverse_flattening = 298.257223563;
  static constexpr double n = 1 / (2 * inverse_flattening - 1);  ///< the third flattening
  static constexpr double rectifying_radius = equatorial_radius / (1 + n) * (1 + n * n / 4);

  /// Northing from the equator + i × easting from this point's meridian, in m.
  std::complex<double> northing_easting(const Geographic& other) const {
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
    return rectifying_radius * sum;
  }
};

}  // namespace ergodyn
