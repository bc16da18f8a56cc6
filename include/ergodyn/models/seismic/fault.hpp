// A kinematic rupture: it spreads over a rectangle from the hypocentre at one speed, and slips more
// in the asperities.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/models/seismic/earth.hpp>
#include <ergodyn/models/seismic/source.hpp>

#include <optional>

namespace ergodyn {

/// A place on a fault, in metres from its corner.
struct OnFault {
  double along;
  double down;
};

struct Asperity {
  OnFault from;
  OnFault to;
  double slip = 2;  ///< over that of the background
};

struct Fault {
  Vector3 corner{};  ///< where its top edge begins
  double length = 0;
  double width = 0;
  // In degrees.
  double strike = 0;
  double dip = 90;
  double rake = 0;
  double moment = 0;  ///< in N m
  double patch = 0;   ///< the longest side that one point source stands for
  double rupture_speed = 2700;
  std::optional<OnFault> hypocentre{};  ///< without one, its centre
  std::vector<Asperity> asperities{};   ///< where they overlap, the last counts
  Pulse pulse = Pulse::triangle(1);

  Vector3 place(const OnFault& at) const {
    const FaultAxes axes(strike, dip);
    return plus_times(plus_times(corner, at.along, axes.along), at.down, axes.down);
  }

  /// The moment is shared among the patches as their slip times the ground's rigidity.
  Sources sources(const Earth& earth) const {
    validate();
    const auto columns = static_cast<Index>(std::ceil(length / patch - 1e-9));
    const auto rows = static_cast<Index>(std::ceil(width / patch - 1e-9));
    const auto count = to_size(rows * columns);
    detail::require_bytes(concat(count, " patches"),
                          static_cast<double>(count * (sizeof(PointSource) + sizeof(double))),
                          detail::free_host_bytes(), "host");
    const OnFault first = hypocentre.value_or(OnFault{length / 2, width / 2});
    Sources all{{}, {pulse}};
    std::vector<double> shares;
    all.points.reserve(count);
    shares.reserve(count);
    for (Index row = 0; row < rows; ++row) {
      for (Index column = 0; column < columns; ++column) {
        const OnFault at{
            length * (static_cast<double>(column) + 0.5) / static_cast<double>(columns),
            width * (static_cast<double>(row) + 0.5) / static_cast<double>(rows)};
        all.points.push_back(
            {.at = place(at),
             .delay = std::hypot(at.along - first.along, at.down - first.down) / rupture_speed});
        shares.push_back(slip_at(at) * earth.rock_at(all.points.back().at).rigidity());
      }
    }
    for (std::size_t k = 0; k < asperities.size(); ++k) {
      const auto holds_centre = [](double from, double to, double side) {
        return (std::ceil(from / side - 0.5) + 0.5) * side < to;
      };
      const Asperity& one = asperities[k];
      require(holds_centre(one.from.along, one.to.along, length / static_cast<double>(columns)) &&
                  holds_centre(one.from.down, one.to.down, width / static_cast<double>(rows)),
              "asperity ", k + 1, " is too small for patches of ", patch, " m");
    }
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    require(sum > 0, "the fault does not slip in any solid ground");
    const FaultAxes axes(strike, dip);
    const Vector3 slip = axes.slip(rake);
    for (std::size_t k = 0; k < shares.size(); ++k)
      all.points[k].moment = axes.tensor(moment * shares[k] / sum, slip);
    return all;
  }

 private:
  double slip_at(const OnFault& at) const {
    double slip = 1;
    for (const Asperity& one : asperities) {
      if (at.along >= one.from.along && at.along < one.to.along && at.down >= one.from.down &&
          at.down < one.to.down)
        slip = one.slip;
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
    require(std::ceil(length / patch) * std::ceil(width / patch) <= Sources::most, "patches of ",
            patch, " m would make more than ", Sources::most, " sources");
    const auto require_on_it = [&](const std::string& what, const OnFault& at) {
      require(at.along >= 0 && at.along <= length && at.down >= 0 && at.down <= width, what, " is ",
              at.along, " m along and ", at.down, " m down, which is off a fault of ", length,
              " by ", width, " m");
    };
    if (hypocentre) require_on_it("the hypocentre", *hypocentre);
    for (std::size_t k = 0; k < asperities.size(); ++k) {
      const Asperity& one = asperities[k];
      const std::string name = concat("asperity ", k + 1);
      for (const OnFault& end : {one.from, one.to}) require_on_it("a corner of " + name, end);
      require(one.from.along < one.to.along && one.from.down < one.to.down, name,
              " must end beyond where it begins");
      require_within("the slip of " + name, one.slip, 0, 1e6);
    }
  }
};

}  // namespace ergodyn
