// The results of measuring one gauge field, as GaugeTheory's plaquette(), polyakov() and
// wilson_loops() return them. Every trace is normalised, so that it is 1 for the identity.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <complex>
#include <optional>

namespace ergodyn {

/// The trace of the plaquette, the product of the links around a unit square, averaged over sites.
struct Plaquette {
  double mean;        ///< over all planes
  double space;       ///< over the spatial planes; NaN in two dimensions, which have none
  double time;        ///< over the planes that contain the time axis
  double link_trace;  ///< the mean trace of a single link, which gauge files record
};

/// The trace L(x) of the Polyakov loop, the product of the links around the time axis.
struct Polyakov {
  std::complex<double> mean;  ///< the average over space; real for SU(2)
  /// Element r − 1 is the mean of Re L(x) L*(x + r) along the spatial axes.
  std::vector<double> correlator;
};

/// The traces W(R, T) of rectangular Wilson loops, averaged over sites and planes.
struct WilsonLoops {
  int size = 0;                  ///< the largest R and T
  std::vector<double> values{};  ///< W(R, T) is element (R − 1) × size + T − 1

  /// Returns W(r, t), for a loop of r links in space and t in time.
  /// @throws InputError unless both are from 1 to `size`
  double operator()(int r, int t) const {
    require_within("R", r, 1, size);
    require_within("T", t, 1, size);
    return values.at(to_size((r - 1) * size + t - 1));
  }
};

/// The state of a field after one step of the gradient flow, with the clover definition of the
/// field strength.
struct FlowPoint {
  double time;    ///< the flow time t, in squared lattice spacings
  double energy;  ///< the energy density E, averaged over sites
  double charge;  ///< the topological charge Q of the whole lattice; 0 below four dimensions
};

/// The outcome of one trajectory of hybrid Monte Carlo.
struct HmcTrajectory {
  double delta_h;  ///< the change in the Hamiltonian; infinite if the integration diverged
  bool accepted;   ///< whether the field at its end was kept
  int steps;       ///< of the integrator
};

/// All that a run measures on one field. A costly measurement is empty if it was skipped.
struct GaugeMeasurements {
  Plaquette plaquette;                           ///< always measured
  Polyakov polyakov;                             ///< always measured
  std::optional<WilsonLoops> loops{};            ///< costly
  std::optional<std::vector<FlowPoint>> flow{};  ///< costly
  std::optional<HmcTrajectory> trajectory{};     ///< the latest one, if there has been any
};

}  // namespace ergodyn
