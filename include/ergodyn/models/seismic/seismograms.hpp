// What stations have heard.
#pragma once

#include <ergodyn/core/vector.hpp>

#include <string>
#include <vector>

namespace ergodyn {

struct StationList {
  std::vector<std::string> names{};
  std::vector<Vector3> places{};
  bool unit_assumed =
      false;  ///< whether they are from a file that does not say that they are metres
};

/// Some samples in a row, of all the stations.
struct Seismograms {
  Index first = 0;  ///< the number of the first, which is 0 at time 0
  Index samples = 0;
  Index stations = 0;
  double interval = 0;
  std::vector<double> values{};  ///< [sample][station][axis], in m/s

  double time(Index sample) const { return static_cast<double>(first + sample) * interval; }
  double operator()(Index sample, Index station, int axis) const {
    return values[to_size(3 * (sample * stations + station) + axis)];
  }
};

}  // namespace ergodyn
