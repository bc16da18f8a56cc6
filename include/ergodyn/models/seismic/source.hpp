// Point forces and moment tensors, and how they grow with time.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

#include <complex>
#include <numeric>
#include <vector>

namespace ergodyn {

/// The rate at which a source grows from nothing to its full size. Its area is taken as 1.
struct Pulse {
  double width;  ///< a Gaussian's σ, or the time between the `rates`
  std::vector<double>
      rates{};  ///< joined by straight lines; if there are none, a Gaussian centred at 6σ

  static Pulse gaussian(double sigma) { return {sigma}; }
  static Pulse triangle(double duration) { return {duration / 2, {0, 1, 0}}; }

  double duration() const {
    return width * (rates.empty() ? 12 : static_cast<double>(rates.size() - 1));
  }
  double area() const {
    return width *
           (std::accumulate(rates.begin(), rates.end(), 0.0) - (rates.front() + rates.back()) / 2);
  }

  /// Where the spectrum of a Gaussian as steep as it has fallen to 4%.
  double highest_frequency() const {
    if (rates.empty()) return 2.5 / (2 * math::pi * width);
    double size = 0;
    double slope = rates.front() * rates.front() + rates.back() * rates.back();
    for (std::size_t k = 1; k < rates.size(); ++k) {
      size += (rates[k] * (rates[k] + rates[k - 1]) + rates[k - 1] * rates[k - 1]) / 3;
      slope += std::pow(rates[k] - rates[k - 1], 2);
    }
    return 2.5 * std::sqrt(2 * slope / size) / (2 * math::pi * width);
  }
};

struct PointSource {
  Vector3 at;
  Array<double, 6> moment{};  ///< xx, yy, zz, xy, xz, yz, in N m
  Vector3 force{};            ///< in N
  double delay = 0;
  int pulse = 0;  ///< its place in the Sources

  /// √(Σ Mij²/2).
  double scalar_moment() const {
    return std::sqrt(squared(Vector3{moment[0], moment[1], moment[2]}) / 2 +
                     squared(Vector3{moment[3], moment[4], moment[5]}));
  }
};

struct Sources {
  std::vector<PointSource> points{};
  std::vector<Pulse> pulses{};

  double total_moment() const {
    return std::accumulate(
        points.begin(), points.end(), 0.0,
        [](double sum, const PointSource& point) { return sum + point.scalar_moment(); });
  }

  double highest_frequency() const {
    double highest = 0;
    for (const Pulse& pulse : pulses) highest = std::max(highest, pulse.highest_frequency());
    return highest;
  }

  /// Throws an InputError that names what is wrong, counting from 1.
  void validate() const {
    require_within<std::size_t>("the number of sources", points.size(), 1, 1U << 27U);
    for (std::size_t k = 0; k < pulses.size(); ++k) {
      const Pulse& pulse = pulses[k];
      require(std::isfinite(pulse.width) && pulse.width > 0, "the width of pulse ", k + 1, " is ",
              pulse.width, "; it must be finite and above 0");
      require(pulse.rates.empty() || (std::isfinite(pulse.area()) && pulse.area() != 0), "pulse ",
              k + 1, " has no finite area");
    }
    for (std::size_t k = 0; k < points.size(); ++k) {
      const PointSource& point = points[k];
      require(point.pulse >= 0 && point.pulse < std::ssize(pulses), "source ", k + 1,
              " has no pulse");
      require(std::isfinite(point.scalar_moment() + squared(point.force) + point.delay) &&
                  point.delay >= 0,
              "source ", k + 1,
              " must have a finite size, and a finite delay that is not negative");
    }
  }
};

/// The tensor of slip on a fault, with angles in degrees, as in Aki and Richards, "Quantitative
/// Seismology".
inline Array<double, 6> double_couple(double moment, double strike, double dip, double rake) {
  const auto turn = [](double degrees) { return std::polar(1.0, degrees * math::pi / 180); };
  const auto [s, d, r] = std::array{turn(strike), turn(dip), turn(rake)};
  const Vector3 normal{-d.imag() * s.imag(), d.imag() * s.real(), -d.real()};
  const Vector3 slip{r.real() * s.real() + r.imag() * d.real() * s.imag(),
                     r.real() * s.imag() - r.imag() * d.real() * s.real(), -r.imag() * d.imag()};
  const auto part = [&](int i, int j) {
    return moment * (normal[i] * slip[j] + normal[j] * slip[i]);
  };
  return {part(0, 0), part(1, 1), part(2, 2), part(0, 1), part(0, 2), part(1, 2)};
}

}  // namespace ergodyn
