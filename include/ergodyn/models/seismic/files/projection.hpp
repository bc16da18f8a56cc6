// The transverse Mercator projection of WGS 84, by Krüger's series as in Karney, "Transverse
// Mercator with an accuracy of a few nanometers".
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

#include <complex>

namespace ergodyn {

/// In degrees. As a reference, it is at x = y = 0, where x points north and the scale is true.
struct Geographic {
  double latitude;
  double longitude;

  /// What is wrong with it, or null.
  const char* fault() const {
    if (!(std::abs(latitude) <= 90)) return "a latitude must be from -90 to 90";
    return std::abs(longitude) <= 360 ? nullptr : "a longitude must be from -360 to 360";
  }

  Vector3 place(const Geographic& other, double depth = 0) const {
    const std::complex<double> at = mapped(other) - mapped(*this);
    return {at.real(), at.imag(), depth};
  }

  /// The degrees from x toward y at which north lies there.
  double north_at(const Geographic& other) const {
    const std::complex<double> step =
        mapped({std::min(other.latitude + 1e-4, 90.0), other.longitude}) -
        mapped({std::max(other.latitude - 1e-4, -90.0), other.longitude});
    return std::arg(step) * 180 / math::pi;
  }

 private:
  std::complex<double> mapped(const Geographic& other) const {
    constexpr double n = 1 / (2 * 298.257223563 - 1);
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
    return 6378137 / (1 + n) * (1 + n * n / 4) * sum;
  }
};

}  // namespace ergodyn
