// The facts that the header of a gauge file states.
#pragma once

#include <ergodyn/core/index.hpp>

#include <optional>
#include <vector>

namespace ergodyn {

/// The header of an ILDG or NERSC file, as gauge_file_info returns it.
struct GaugeFileInfo {
  std::vector<Index> size{};     ///< the four sides; empty if the file does not state them
  std::optional<double> beta{};  ///< the coupling, if the file states it
  Index sweeps = 0;  ///< the field's sequence number in its Markov chain; 0 if not stated
  int colours = 0;   ///< 2 for SU(2) and 3 for SU(3); 0 if the file does not state its group
};

}  // namespace ergodyn
