// What a file of sources is read with, and what comes of it.
#pragma once

#include <ergodyn/io/detail/lines.hpp>
#include <ergodyn/models/seismic/earth.hpp>
#include <ergodyn/models/seismic/files/projection.hpp>
#include <ergodyn/models/seismic/source.hpp>

namespace ergodyn {

struct SourceReading {
  std::optional<Geographic> reference{};  ///< without one, the first source
  std::optional<double>
      pulse_width{};                  ///< a Gaussian's σ, in place of CMTSOLUTION's half durations
  std::optional<double> smoothing{};  ///< the σ of a Gaussian that every rate is convolved with
  /// For the points of an SRF file that do not give their rigidity, or that open.
  std::function<Rock(const Vector3&)> rock_at{};
};

struct SourceFile {
  Sources sources{};
  std::optional<Geographic> reference{};  ///< the one that was used
  double origin_time = 0;                 ///< when, in the run, the file's time 0 is
  std::vector<std::string> notes{};       ///< of what was odd
  std::vector<std::string> warnings{};    ///< of what was wrong, and has been changed

  /// The first place is the reference, if there is none.
  const Geographic& reference_for(const Geographic& place) {
    if (!reference) reference = place;
    return *reference;
  }
};

}  // namespace ergodyn
