#pragma once

#include <ergodyn/core/index.hpp>

namespace ergodyn {

/// How the mean-field engine runs. None of it changes a bit of the result under Tree or Exact, and
/// the defaults are the fastest measured; the rest is for benchmarks and tests.
struct MeanFieldTuning {
  /// Keep each replica in one core's cache, or in the GPU's registers, where that pays.
  bool resident = true;
  /// A CPU stores cos q and sin q for up to this many particles; beyond, it computes them twice.
  Index most_kept_phases = Index{1} << 18;
  /// A streaming GPU writes the particles back once in this many stages, and replays the others.
  int stages_per_store = 2;
  /// The particles that one block of a GPU keeps resident: 128, 256, ... 4096; 0 lets it choose.
  int block_particles = 0;
};

}  // namespace ergodyn
