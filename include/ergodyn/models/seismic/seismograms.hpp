// The stations (receivers) of a seismic simulation, the ground velocity that they record, and the
// file formats in which files.hpp can write it.
#pragma once

#include <ergodyn/core/vector.hpp>

#include <string>
#include <vector>

namespace ergodyn {

/// Named stations, as read_stations() returns them and SeismicOutput takes them.
struct StationList {
  std::vector<std::string> names{};  ///< distinct, and one for each station
  std::vector<Vector3> positions{};  ///< each station's x, y and z, in m
  /// Whether the positions come from a file that does not state their unit, so that metres were
  /// assumed.
  bool unit_assumed = false;
};

/// Consecutive samples of the ground velocity at all stations, from Seismic::take_seismograms().
struct Seismograms {
  Index first = 0;               ///< number of the first sample here; sample 0 is at time 0
  Index samples = 0;             ///< samples per station
  Index stations = 0;            ///< number of stations
  double interval = 0;           ///< time between samples, in s
  std::vector<double> values{};  ///< in m/s, indexed [sample][station][axis]

  /// The time of a sample, in s. `sample` runs from 0 to `samples` − 1.
  double time(Index sample) const { return static_cast<double>(first + sample) * interval; }
  /// The velocity in m/s along `axis`: 0 is north, 1 east and 2 down.
  double operator()(Index sample, Index station, int axis) const {
    return values[to_size(3 * (sample * stations + station) + axis)];
  }
};

/// The file format of seismograms.
enum class TraceFormat {
  csv,   ///< a text file per station
  sac,   ///< three binary SAC files per station
  hdf5,  ///< one file for all stations
};

}  // namespace ergodyn
