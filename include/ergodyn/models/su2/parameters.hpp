// The parameters of a GaugeTheory. The action is S = β Σ (1 − P), where P is the normalised trace
// of a plaquette. Lengths are in lattice spacings, and the last axis is time.
#pragma once

#include <ergodyn/comm/communicator.hpp>

#include <filesystem>
#include <optional>
#include <vector>

namespace ergodyn {

/// The initial links of a gauge theory.
enum class GaugeStart {
  cold,  ///< every link is the identity
  hot,   ///< every link is drawn from the Haar measure
};

/// Selects the Wilson loops to measure, and how their noise is reduced.
struct WilsonLoopOptions {
  int size = 0;               ///< loops up to this × this; 0 for none
  int smear = 0;              ///< APE steps on the links in space
  double smear_weight = 0.5;  ///< of each staple, where the link has 1
  bool multihit = false;      ///< replace the links in time with their exact means
  int potential_time = 0;     ///< the potential is from T and T + 1; 0 takes min(3, size − 1)
};

/// Selects the gradient (Wilson) flow to measure.
struct FlowOptions {
  double time = 0;  ///< in lattice units; 0 for none
  double step = 0.02;
  double target = 0.1;  ///< t0 is where t² ⟨E⟩ reaches this
};

/// Parameters of a GaugeTheory.
struct GaugeParameters {
  std::vector<Index> size{};  ///< two to four even sides, x first; all are periodic
  double beta = 2.3;
  int overrelax = 0;  ///< sweeps of it after each of heat bath
  GaugeStart start = GaugeStart::cold;
  /// An ILDG or NERSC file, in place of a start. If it states its size, `size` may be empty.
  std::filesystem::path load{};
  std::uint64_t seed = 1;
  std::uint64_t stream = 0;  ///< which of the seed's independent streams to draw from

  // What `observe` measures beside the plaquette and the Polyakov loop.
  WilsonLoopOptions loops{};
  int correlator = 0;  ///< of Polyakov loops, up to this distance
  FlowOptions flow{};

  Communicator ranks{};
  std::vector<Index> rank_grid{};  ///< the ranks along each axis; 0 or empty lets it choose
};

/// The header of an ILDG or NERSC file, as gauge_file_info returns it.
struct GaugeFileInfo {
  std::vector<Index> size{};     ///< the four sides; empty if the file does not state them
  std::optional<double> beta{};  ///< the coupling, if the file states it
  Index sweeps = 0;  ///< the field's sequence number in its Markov chain; 0 if not stated
};

}  // namespace ergodyn
