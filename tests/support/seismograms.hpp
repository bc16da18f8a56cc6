// Helpers for the seismic tests: they run a model, extract traces, and measure their misfit.
#pragma once

#include <ergodyn/seismic.hpp>

#include "catch.hpp"
#include "spaces.hpp"

namespace ergodyn {

using Trace = std::vector<double>;
inline const Rock granite{6000, 3464, 2700};

/// Runs a model for `duration` seconds, and returns its seismograms.
template <class Real = float>
Seismograms simulate(const SeismicParameters& parameters, const Earth& earth,
                     const Sources& sources, const std::vector<Vector3>& stations,
                     double duration) {
  Seismic<Fastest, Precision<Real>> model({}, parameters, earth, sources, stations);
  model.advance(model.steps_for(duration));
  return model.take_seismograms();
}

/// The trace of `value(k)` for each sample k of `all`.
template <class Value>
Trace sampled(const Seismograms& all, const Value& value) {
  Trace trace(to_size(all.samples));
  for (Index k = 0; k < all.samples; ++k) trace[to_size(k)] = value(k);
  return trace;
}

/// A station's velocity along a direction.
inline Trace trace_of(const Seismograms& all, Index station, const Vector3& along) {
  return sampled(all, [&](Index k) {
    return along[0] * all(k, station, 0) + along[1] * all(k, station, 1) +
           along[2] * all(k, station, 2);
  });
}

/// The relative error in the L2 norm.
inline double misfit(const Trace& found, const Trace& expected) {
  REQUIRE(found.size() == expected.size());
  double error = 0;
  for (std::size_t k = 0; k < found.size(); ++k) error += std::pow(found[k] - expected[k], 2);
  return std::sqrt(error /
                   std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
}

/// Checks that a source and a station can change places. Run i of the three has a force along the
/// axis i at station i.
inline void check_reciprocity(const std::vector<Seismograms>& from) {
  const auto recorded = [&](int source, int station) {
    const Seismograms& all = from[to_size(source)];
    return sampled(all, [&](Index k) { return all(k, station, station); });
  };
  for (int i = 0; i < 3; ++i)
    CHECK(misfit(recorded(i, (i + 1) % 3), recorded((i + 1) % 3, i)) < 1e-10);
}

/// The value of Pulse::gaussian(sigma) at the time t.
inline double gaussian(double t, double sigma) {
  return std::exp(-std::pow(t / sigma - 6, 2) / 2) / (sigma * std::sqrt(2 * math::pi));
}

/// The Fourier transform of one trace at one frequency.
inline std::complex<double> spectrum(const Seismograms& all, Index station, int axis,
                                     double frequency) {
  std::complex<double> sum = 0;
  for (Index k = 0; k < all.samples; ++k)
    sum +=
        all(k, station, axis) * std::polar(all.interval, -2 * math::pi * frequency * all.time(k));
  return sum;
}

inline Sources gaussian_source(const PointSource& point, double sigma) {
  return {{point}, {Pulse::gaussian(sigma)}};
}

}  // namespace ergodyn
