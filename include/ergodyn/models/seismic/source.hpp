// Point forces and moment tensors, and how they grow with time.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

#include <complex>
#include <numeric>
#include <utility>
#include <vector>

namespace ergodyn {

/// The rate at which a source grows from nothing to its full size. Its area is taken as 1.
struct Pulse {
  double width;  ///< a Gaussian's σ, or the time between the `rates`
  std::vector<double>
      rates{};  ///< joined by straight lines; if there are none, a Gaussian centred at 6σ

  static Pulse gaussian(double sigma) { return {sigma}; }
  static Pulse triangle(double duration) { return {duration / 2, {0, 1, 0}}; }

  /// Its length, in widths.
  int widths() const { return rates.empty() ? 12 : static_cast<int>(rates.size() - 1); }
  double duration() const { return width * widths(); }
  /// Under the rates as they are given.
  double area() const {
    if (rates.empty()) return 1;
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
  int pulse = 0;           ///< its place in the Sources
  bool continues = false;  ///< whether it is more of the slip of the source before it, and so
                           ///< counts with that as one tensor

  /// √(Σ Mij²/2).
  double scalar_moment() const {
    return std::sqrt(squared(Vector3{moment[0], moment[1], moment[2]}) / 2 +
                     squared(Vector3{moment[3], moment[4], moment[5]}));
  }
};

struct Sources {
  static constexpr int most = 1 << 27;

  std::vector<PointSource> points{};
  std::vector<Pulse> pulses{};

  /// In N m: the sum of the points' scalar moments.
  double total_moment() const {
    double total = 0;
    PointSource sum{};
    for (const PointSource& point : points) {
      if (!point.continues) total += std::exchange(sum, {}).scalar_moment();
      sum.moment = sum.moment + point.moment;
    }
    return total + sum.scalar_moment();
  }

  /// When the last has all but ended.
  double end() const {
    double last = 0;
    for (const PointSource& point : points) {
      const Pulse& pulse = pulses[static_cast<std::size_t>(point.pulse)];
      last =
          std::max(last, point.delay + (pulse.rates.empty() ? 9 * pulse.width : pulse.duration()));
    }
    return last;
  }

  double highest_frequency() const {
    double highest = 0;
    for (const Pulse& pulse : pulses) highest = std::max(highest, pulse.highest_frequency());
    return highest;
  }

  /// Throws an InputError that names what is wrong, counting from 1.
  void validate() const {
    require_within<std::size_t>("the number of sources", points.size(), 1, most);
    for (std::size_t k = 0; k < pulses.size(); ++k) {
      const Pulse& pulse = pulses[k];
      require(std::isfinite(pulse.width) && pulse.width > 0, "the width of pulse ", k + 1, " is ",
              pulse.width, "; it must be finite and above 0");
      require(std::isfinite(pulse.area()) && pulse.area() != 0, "pulse ", k + 1,
              " has no finite area");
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

/// The directions of a fault, from angles in degrees, as in Aki and Richards, "Quantitative
/// Seismology".
struct FaultAxes {
  Vector3 along{};   ///< the strike
  Vector3 down{};    ///< the dip
  Vector3 normal{};  ///< into the hanging wall

  FaultAxes(double strike, double dip) {
    const std::complex<double> s = turn(strike);
    const std::complex<double> d = turn(dip);
    along = {s.real(), s.imag(), 0};
    down = {-d.real() * s.imag(), d.real() * s.real(), d.imag()};
    normal = {-d.imag() * s.imag(), d.imag() * s.real(), -d.real()};
  }

  Vector3 slip(double rake) const {
    return plus_times(times(turn(rake).real(), along), -turn(rake).imag(), down);
  }

  /// Of the hanging wall's move in that direction.
  Array<double, 6> tensor(double moment, const Vector3& slip) const {
    const auto part = [&](int i, int j) {
      return moment * (normal[i] * slip[j] + normal[j] * slip[i]);
    };
    return {part(0, 0), part(1, 1), part(2, 2), part(0, 1), part(0, 2), part(1, 2)};
  }

  /// Exact at right angles, so that a fault may lie on a side of the model.
  static std::complex<double> turn(double degrees) {
    const std::complex<double> near = std::polar(1.0, degrees * math::pi / 180);
    return std::fmod(degrees, 90) == 0
               ? std::complex(std::round(near.real()), std::round(near.imag()))
               : near;
  }
};

inline Array<double, 6> double_couple(double moment, double strike, double dip, double rake) {
  const FaultAxes axes(strike, dip);
  return axes.tensor(moment, axes.slip(rake));
}

}  // namespace ergodyn
