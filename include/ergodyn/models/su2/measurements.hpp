// What a gauge theory measures.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <complex>
#include <vector>

namespace ergodyn {

struct Plaquette {
  double mean;
  double space;  ///< NaN in two dimensions
  double time;
  double link_trace;  ///< the mean normalised trace of a link, which gauge files record
};

struct Polyakov {
  std::complex<double> mean;       ///< over space; real for SU(2)
  std::vector<double> correlator;  ///< [r − 1], along the axes of space
};

/// Mean normalised traces.
struct WilsonLoops {
  int size = 0;
  std::vector<double> values{};

  /// Of R × T, each from 1 to `size`.
  double operator()(int r, int t) const {
    require_within("R", r, 1, size);
    require_within("T", t, 1, size);
    return values.at(to_size((r - 1) * size + t - 1));
  }
};

}  // namespace ergodyn
