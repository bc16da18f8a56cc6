// What a cluster is given, besides its start.
#pragma once

#include <ergodyn/engines/few_body/encounter.hpp>

#include <optional>

namespace ergodyn {

/// Where a cluster stops by itself: at whichever comes first.
struct ClusterEnd {
  bool collapse = false;
  std::optional<double> time{};  ///< in initial half-mass relaxation times
};

struct ClusterParameters {
  std::uint64_t seed = 1;
  bool relaxation = true;
  bool encounters = true;  ///< strong ones of binaries, and collisions of stars that have radii
  bool formation = true;   ///< of binaries, from three single stars
  /// In ln γN. Without one, 0.1 for equal masses and 0.01 for others.
  std::optional<double> gamma{};
  /// Of a typical pair where relaxation is quickest, in radians. It sets the step.
  double deflection = 1;
  std::optional<double> dt{};  ///< in place of that, in the start's own unit of time
  int neighbours = 20;         ///< on each side, in a local average
  /// At the start; it shrinks as the cube root of the mass. Without one, the start's own.
  std::optional<double> tidal_radius{};
  EncounterAccuracy accuracy{1e-7, 1e-3};
  /// That an encounter takes in a step of the cluster; a longer one goes on in the next. Without
  /// it, 4000 on a CPU, and on a GPU one for each 25000 objects, from 256 to 4000.
  std::optional<Index> encounter_steps{};
  bool log_events = false;
  ClusterEnd until{};

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require_within("gamma", gamma.value_or(1), 1e-6, 10);
    require_within("deflection", deflection, 1e-3, 2);
    require_positive("dt", dt.value_or(1));
    require_within("neighbours", neighbours, 3, 1000);
    require(tidal_radius.value_or(1) > 0, "tidal-radius is ", tidal_radius.value_or(0),
            "; it must be above 0");
    require_within<Index>("encounter-steps", encounter_steps.value_or(1), 1, Index{1} << 40);
    require_within("until", until.time.value_or(0), 0, 1e100);
    accuracy.validate();
  }
};

}  // namespace ergodyn
