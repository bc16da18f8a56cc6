// What a gauge theory is given. S = β Σ (1 − P), where P is the normalised
// trace of a plaquette. The last axis is time.
#pragma once

#include <ergodyn/comm/communicator.hpp>

#include <filesystem>
#include <optional>
#include <vector>

namespace ergodyn {

enum class GaugeStart { cold, hot };

struct WilsonLoopOptions {
  int size = 0;               ///< loops up to this × this; 0 for none
  int smear = 0;              ///< APE steps on the links in space
  double smear_weight = 0.5;  ///< of each staple, where the link has 1
  bool multihit = false;      ///< replace the links in time with their exact means
  int potential_time = 0;     ///< the potential is from T and T + 1; 0 takes min(3, size − 1)
};

struct FlowOptions {
  double time = 0;  ///< in lattice units; 0 for none
  double step = 0.02;
  double target = 0.1;  ///< t0 is where t² ⟨E⟩ reaches this
};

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

/// What an ILDG or NERSC file states of its field.
struct GaugeFileInfo {
  std::vector<Index> size{};  ///< empty if it does not
  std::optional<double> beta{};
  Index sweeps = 0;  ///< its place in its chain
};

}  // namespace ergodyn
