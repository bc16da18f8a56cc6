// The stations (receivers) of a seismic simulation, the ground motion that they record, and the
// file formats in which files.hpp can write it.
#pragma once

#include <ergodyn/core/vector.hpp>

#include <optional>
#include <string>
#include <vector>

namespace ergodyn {

/// A station's codes and its height, as a network lists them.
struct StationSite {
  std::string network{};              ///< the network's code, or empty
  std::string code{};                 ///< the station's own code
  std::string location{};             ///< the code of a sensor's place within the station, or empty
  std::optional<double> elevation{};  ///< in m above sea level, as the file states it
  /// The depth below the ground, in m. A station that is given by latitude and longitude has one,
  /// and its z is this depth. A station that is given by x, y and z has none.
  std::optional<double> burial{};
};

/// Named stations, as read_stations() returns them and SeismicOutput takes them.
struct StationList {
  std::vector<std::string> names{};  ///< distinct, and one for each station
  std::vector<Vector3> positions{};  ///< each station's x, y and z, in m
  /// Whether the positions come from a file that does not state their unit, so that metres were
  /// assumed.
  bool unit_assumed = false;
  std::vector<StationSite> sites{};  ///< one for each station, or none

  /// The site of station k. If there are no sites, it has only a code, which is the name.
  StationSite site(std::size_t k) const {
    return sites.empty() ? StationSite{.code = names[k]} : sites[k];
  }
};

/// The earthquake to which the headers of seismograms refer.
struct SeismicEvent {
  Vector3 hypocentre{};          ///< in m; see Sources::hypocentre()
  std::optional<double> time{};  ///< the origin time in UTC, in s since 1970
  std::string name{};            ///< as in the catalogue, or empty
};

/// Consecutive samples of the ground motion at all stations, from Seismic::take_seismograms(). They
/// are velocities, unless Sampling::motion says otherwise.
struct Seismograms {
  Index first = 0;               ///< number of the first sample here; sample 0 is at time 0
  Index samples = 0;             ///< samples per station
  Index stations = 0;            ///< number of stations
  double interval = 0;           ///< time between samples, in s
  std::vector<double> values{};  ///< in SI units, indexed [sample][station][axis]

  /// The time of a sample, in s. `sample` runs from 0 to `samples` − 1.
  double time(Index sample) const { return static_cast<double>(first + sample) * interval; }
  /// The motion along `axis`: 0 is x (north), 1 is y (east) and 2 is z (down).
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
