// Describes the samples, stations and earthquake of a run for the writers of seismogram files.
#pragma once

#include <ergodyn/models/seismic/files/projection.hpp>
#include <ergodyn/models/seismic/parameters.hpp>
#include <ergodyn/models/seismic/seismograms.hpp>

#include <filesystem>

namespace ergodyn::detail::seismic {

/// Describes the seismograms that a writer is to hold.
struct SeismogramLayout {
  std::filesystem::path folder;  ///< the run's folder
  StationList stations;
  double interval;        ///< time between samples, in s
  bool single_precision;  ///< whether the model computes in float
  Index kept;             ///< samples written up to the checkpoint, or 0 in a new run
  Index planned;          ///< samples at the end of the run
  double origin_time;     ///< the simulation's time at the earthquake's time 0, in s
  GroundMotion motion = GroundMotion::velocity;
  std::optional<Geographic> reference{};  ///< the point at x = y = 0
  std::optional<SeismicEvent> event{};
  bool true_north = true;  ///< whether SAC's horizontal components are turned to true north

  const char* quantity() const { return ground_motion_names[static_cast<std::size_t>(motion)]; }
  const char* unit() const {
    return std::array{"m", "m/s", "m/s^2"}[static_cast<std::size_t>(motion)];
  }

  /// The direction of true north at a station, in degrees from x toward y.
  double north_at(std::size_t station) const {
    return reference ? reference->north_at(reference->locate(stations.positions[station])) : 0;
  }

  /// The path from the epicentre to a station. Without a reference it is a straight line on the
  /// map, and has no arc.
  Geodesic path_to(std::size_t station) const {
    const Vector3 from = event ? event->hypocentre : Vector3{};
    const Vector3& to = stations.positions[station];
    if (reference) return reference->locate(from).path_to(reference->locate(to));
    const Vector3 d = difference(to, from);
    const double azimuth = std::atan2(d[1], d[0]) * 180 / math::pi;
    return {std::hypot(d[0], d[1]), std::fmod(azimuth + 360, 360), std::fmod(azimuth + 180, 360),
            NAN};
  }
};

}  // namespace ergodyn::detail::seismic
