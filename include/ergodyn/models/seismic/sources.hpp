// Seismic sources. Sources is a list of point forces and moment tensors, each with a source time
// function (Pulse). A Fault makes such a list for a kinematic rupture, and files.hpp reads one from
// a CMTSOLUTION or SRF file.
//
// Units are SI, with x north, y east and z down. Angles are in degrees, and follow Aki and
// Richards, "Quantitative Seismology".
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/models/seismic/earth.hpp>

#include <complex>
#include <numeric>
#include <optional>
#include <utility>

namespace ergodyn {

/// A source time function: the rate at which a source grows from zero to its full size. It is a
/// Gaussian or a piecewise linear table, starts at time 0, and is normalised to unit area when
/// used.
struct Pulse {
  double width;  ///< in s: the Gaussian's σ, or the time between two `rates`; above 0
  /// Evenly spaced samples of the rate, in any unit. If there are none, the pulse is a Gaussian
  /// centred at 6σ.
  std::vector<double> rates{};

  /// A Gaussian of standard deviation `sigma`, in s.
  static Pulse gaussian(double sigma) { return {sigma}; }
  /// An isosceles triangle that lasts `duration` seconds.
  static Pulse triangle(double duration) { return {duration / 2, {0, 1, 0}}; }

  /// The duration divided by `width`. A Gaussian is cut off at 6σ on both sides.
  int length_in_widths() const { return rates.empty() ? 12 : static_cast<int>(rates.size() - 1); }
  /// The length of the pulse, in s.
  double duration() const { return width * length_in_widths(); }
  /// The integral of `rates` before normalisation, or 1 for a Gaussian.
  double area() const {
    if (rates.empty()) return 1;
    return width *
           (std::accumulate(rates.begin(), rates.end(), 0.0) - (rates.front() + rates.back()) / 2);
  }

  /// The top of the pulse's band, in Hz. For a Gaussian this is 2.5/(2πσ), where its spectrum has
  /// fallen to 4%. A table counts as the Gaussian with the same ratio of ∫(dr/dt)² to ∫r².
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

/// A moment tensor, a force or both, at one point. Each grows from zero to the value given here,
/// and then stays.
struct PointSource {
  Vector3 at;                 ///< position, in m; inside the model, and not necessarily on the grid
  Array<double, 6> moment{};  ///< xx, yy, zz, xy, xz, yz, in N m
  Vector3 force{};            ///< in N
  double delay = 0;           ///< time at which its pulse starts, in s; at least 0
  int pulse = 0;              ///< index into Sources::pulses
  /// Whether this is another slip component of the preceding point. Sources::total_moment() adds
  /// the tensors of such points before it takes their scalar moment.
  bool continues = false;

  /// The scalar moment √(Σ Mij²/2), in N m.
  double scalar_moment() const {
    return std::sqrt(squared(Vector3{moment[0], moment[1], moment[2]}) / 2 +
                     squared(Vector3{moment[3], moment[4], moment[5]}));
  }
};

/// All the sources of a simulation.
struct Sources {
  static constexpr int max_points = 1 << 27;  ///< the largest number of points

  std::vector<PointSource> points{};  ///< at least one
  std::vector<Pulse> pulses{};        ///< the time functions, which points may share

  /// The sum of the points' scalar moments, in N m.
  double total_moment() const {
    double total = 0;
    PointSource sum{};
    for (const PointSource& point : points) {
      if (!point.continues) total += std::exchange(sum, {}).scalar_moment();
      sum.moment = sum.moment + point.moment;
    }
    return total + sum.scalar_moment();
  }

  /// The time at which the last source ends, in s. A Gaussian counts as ended 3σ after its peak.
  double end() const {
    double last = 0;
    for (const PointSource& point : points) {
      const Pulse& pulse = pulses[to_size(point.pulse)];
      last =
          std::max(last, point.delay + (pulse.rates.empty() ? 9 * pulse.width : pulse.duration()));
    }
    return last;
  }

  /// The position of the source that acts first. A Gaussian counts from its peak, and a table from
  /// its start.
  Vector3 hypocentre() const {
    const auto time = [&](const PointSource& point) {
      const Pulse& pulse = pulses[to_size(point.pulse)];
      return point.delay + (pulse.rates.empty() ? 6 * pulse.width : 0);
    };
    const auto is_earlier = [&](const PointSource& a, const PointSource& b) {
      return time(a) < time(b);
    };
    return points.empty() ? Vector3{}
                          : std::min_element(points.begin(), points.end(), is_earlier)->at;
  }

  /// The largest Pulse::highest_frequency() of the pulses, in Hz.
  double highest_frequency() const {
    double highest = 0;
    for (const Pulse& pulse : pulses) highest = std::max(highest, pulse.highest_frequency());
    return highest;
  }

  /// Throws an InputError that names the first invalid pulse or point, counting from 1.
  void validate() const {
    require_within<std::size_t>("the number of sources", points.size(), 1, max_points);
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

namespace detail::seismic {

// The next three functions low-pass sources. The model does so if its grid cannot resolve them, and
// read_sources does so on request.

/// Convolves a pulse with a Gaussian, and returns how much earlier it then begins, in s. A table
/// keeps no fixed area, since pulses are normalised when used.
inline double smooth(Pulse& pulse, double sigma) {
  if (pulse.rates.empty()) {
    const double before = std::exchange(pulse.width, std::hypot(pulse.width, sigma));
    return 6 * (pulse.width - before);
  }
  require(sigma <= 1e4 * pulse.width, "smoothing is ", sigma,
          " s, which is over 10000 times the interval between a slip rate's samples");
  // The Gaussian is cut off at 5σ. A wide one is resampled, to no fewer than 8 samples per σ.
  const auto reach = static_cast<Index>(std::ceil(5 * sigma / pulse.width));
  const Index stride = std::max<Index>(1, reach / 40);
  std::vector<double> kernel;
  for (Index k = 0; k <= reach; ++k)
    kernel.push_back(std::exp(-std::pow(static_cast<double>(k) * pulse.width / sigma, 2) / 2));
  std::vector<double> old = std::exchange(pulse.rates, {});
  // The trapezium rule.
  old.front() /= 2;
  old.back() /= 2;
  for (Index at = -reach; at < std::ssize(old) + reach + stride; at += stride) {
    double& sum = pulse.rates.emplace_back(0);
    for (Index k = std::max<Index>(0, at - reach);
         k < std::min<Index>(std::ssize(old), at + reach + 1); ++k)
      sum += old[to_size(k)] * kernel[to_size(std::abs(at - k))];
  }
  return static_cast<double>(reach) *
         std::exchange(pulse.width, static_cast<double>(stride) * pulse.width);
}

/// Convolves every pulse. Each source keeps its centre in time, so its delay may become negative.
inline void smooth(Sources& sources, double sigma) {
  std::vector<double> earlier;
  earlier.reserve(sources.pulses.size());
  for (Pulse& pulse : sources.pulses) earlier.push_back(smooth(pulse, sigma));
  for (PointSource& point : sources.points) point.delay -= earlier[to_size(point.pulse)];
}

/// Delays all sources equally so that none begins before time 0, and returns the delay.
inline double delay_to_start(Sources& sources) {
  double delay = 0;
  for (const PointSource& point : sources.points) delay = std::max(delay, -point.delay);
  for (PointSource& point : sources.points) point.delay += delay;
  return delay;
}

/// The unit vectors of a fault plane with a given strike and dip.
struct FaultAxes {
  Vector3 along{};   ///< along the strike
  Vector3 down{};    ///< down the dip
  Vector3 normal{};  ///< into the hanging wall

  FaultAxes(double strike, double dip) {
    const std::complex<double> s = phasor(strike);
    const std::complex<double> d = phasor(dip);
    along = {s.real(), s.imag(), 0};
    down = {-d.real() * s.imag(), d.real() * s.real(), d.imag()};
    normal = {-d.imag() * s.imag(), d.imag() * s.real(), -d.real()};
  }

  /// The direction in which the hanging wall slips.
  Vector3 slip(double rake) const {
    return plus_times(times(phasor(rake).real(), along), -phasor(rake).imag(), down);
  }

  /// The moment tensor M0 (n s + s n), for the normal n and the slip direction s.
  Array<double, 6> tensor(double moment, const Vector3& slip) const {
    const auto part = [&](int i, int j) {
      return moment * (normal[i] * slip[j] + normal[j] * slip[i]);
    };
    return {part(0, 0), part(1, 1), part(2, 2), part(0, 1), part(0, 2), part(1, 2)};
  }

  /// exp(i × angle). It is exact at right angles, so that a fault may lie on a side of the model.
  static std::complex<double> phasor(double degrees) {
    const std::complex<double> approximate = std::polar(1.0, degrees * math::pi / 180);
    return std::fmod(degrees, 90) == 0
               ? std::complex(std::round(approximate.real()), std::round(approximate.imag()))
               : approximate;
  }
};

}  // namespace detail::seismic

/// The moment tensor of shear slip, for PointSource::moment. `moment` is the scalar moment in N m,
/// and the angles are in degrees.
inline Array<double, 6> double_couple(double moment, double strike, double dip, double rake) {
  const detail::seismic::FaultAxes axes(strike, dip);
  return axes.tensor(moment, axes.slip(rake));
}

/// A position on a fault plane, measured from Fault::corner.
struct OnFault {
  double along;  ///< along the strike, in m
  double down;   ///< down the dip, in m
};

/// A rectangle of a fault that slips by another amount than the rest, usually more.
struct Asperity {
  OnFault from;     ///< the corner nearest to the fault's own
  OnFault to;       ///< the opposite corner
  double slip = 2;  ///< its slip divided by the background's; 0 to 10⁶
};

/// A kinematic rupture of a rectangular fault. It spreads from the hypocentre at a constant speed,
/// and every patch slips in the same direction with the same time function.
struct Fault {
  Vector3 corner{};             ///< start of the top edge, in m
  double length = 0;            ///< along the strike, in m; above 0
  double width = 0;             ///< down the dip, in m; above 0
  double strike = 0;            ///< in degrees clockwise from north; −360 to 360
  double dip = 90;              ///< in degrees from the horizontal; 0 to 90
  double rake = 0;              ///< in degrees: 0 is left-lateral, 90 a thrust; −360 to 360
  double moment = 0;            ///< total scalar moment, in N m; above 0
  double patch = 0;             ///< longest side of the patch of one point source, in m; above 0
  double rupture_speed = 2700;  ///< in m/s; above 0
  std::optional<OnFault> hypocentre{};  ///< by default the fault's centre
  std::vector<Asperity> asperities{};   ///< where they overlap, the last counts
  Pulse pulse = Pulse::triangle(1);     ///< the slip rate of each patch

  /// One point source at the centre of each patch. The moment is shared in proportion to a patch's
  /// slip times the rigidity of `earth` there. Throws an InputError if a field is out of range, if
  /// an asperity contains no patch's centre, or if the points do not fit in memory.
  Sources sources(const Earth& earth) const {
    validate();
    const auto columns = static_cast<int>(std::ceil(length / patch - 1e-9));
    const auto rows = static_cast<int>(std::ceil(width / patch - 1e-9));
    const auto count = to_size(rows * columns);
    detail::require_bytes(concat(count, " patches"),
                          static_cast<double>(count * (sizeof(PointSource) + sizeof(double))),
                          detail::free_host_bytes(), "host");
    const OnFault first = hypocentre.value_or(OnFault{length / 2, width / 2});
    const detail::seismic::FaultAxes axes(strike, dip);
    Sources all{{}, {pulse}};
    std::vector<double> shares;
    all.points.reserve(count);
    shares.reserve(count);
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const OnFault at{length * (column + 0.5) / columns, width * (row + 0.5) / rows};
        PointSource& point = all.points.emplace_back();
        point.at = plus_times(plus_times(corner, at.along, axes.along), at.down, axes.down);
        point.delay = std::hypot(at.along - first.along, at.down - first.down) / rupture_speed;
        shares.push_back(slip_at(at) * earth.rock_at(point.at).rigidity());
      }
    }
    for (std::size_t k = 0; k < asperities.size(); ++k) {
      // Whether the centre of a patch with this side lies between `from` and `to`.
      const auto has_centre = [](double from, double to, double side) {
        return (std::ceil(from / side - 0.5) + 0.5) * side < to;
      };
      const Asperity& asperity = asperities[k];
      require(has_centre(asperity.from.along, asperity.to.along, length / columns) &&
                  has_centre(asperity.from.down, asperity.to.down, width / rows),
              "asperity ", k + 1, " is too small for patches of ", patch, " m");
    }
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    require(sum > 0, "the fault does not slip in any solid material");
    const Vector3 slip = axes.slip(rake);
    for (std::size_t k = 0; k < shares.size(); ++k)
      all.points[k].moment = axes.tensor(moment * shares[k] / sum, slip);
    return all;
  }

 private:
  /// The slip relative to the background's.
  double slip_at(const OnFault& at) const {
    double slip = 1;
    for (const Asperity& asperity : asperities) {
      if (at.along >= asperity.from.along && at.along < asperity.to.along &&
          at.down >= asperity.from.down && at.down < asperity.to.down)
        slip = asperity.slip;
    }
    return slip;
  }

  void validate() const {
    require_positive("the fault's length", length);
    require_positive("the fault's width", width);
    require_within("strike", strike, -360, 360);
    require_within("dip", dip, 0, 90);
    require_within("rake", rake, -360, 360);
    require_positive("moment", moment);
    require_positive("the rupture's speed", rupture_speed);
    require_positive("the side of a patch", patch);
    require(std::ceil(length / patch) * std::ceil(width / patch) <= Sources::max_points,
            "patches of ", patch, " m would make more than ", Sources::max_points, " sources");
    const auto require_on_fault = [&](const std::string& what, const OnFault& at) {
      require(at.along >= 0 && at.along <= length && at.down >= 0 && at.down <= width, what, " is ",
              at.along, " m along and ", at.down, " m down, which is off a fault of ", length,
              " by ", width, " m");
    };
    if (hypocentre) require_on_fault("the hypocentre", *hypocentre);
    for (std::size_t k = 0; k < asperities.size(); ++k) {
      const Asperity& asperity = asperities[k];
      const std::string name = concat("asperity ", k + 1);
      for (const OnFault& end : {asperity.from, asperity.to})
        require_on_fault("a corner of " + name, end);
      require(asperity.from.along < asperity.to.along && asperity.from.down < asperity.to.down,
              name, " must end beyond where it begins");
      require_within("the slip of " + name, asperity.slip, 0, 1e6);
    }
  }
};

}  // namespace ergodyn
