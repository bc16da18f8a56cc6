// Low-passes seismic sources by convolving their time functions with a Gaussian. The Plan does so
// for sources that the grid cannot resolve, and read_sources does so on request.
#pragma once

#include <ergodyn/core/index.hpp>
#include <ergodyn/models/seismic/sources.hpp>

namespace ergodyn::detail::seismic {

/// Convolves a pulse with a Gaussian, and returns how much earlier it then begins, in s. A table
/// keeps no fixed area, since pulses are normalised when used.
inline double smooth(Pulse& pulse, double sigma) {
  if (pulse.rates.empty()) {
    const double before = std::exchange(pulse.width, std::hypot(pulse.width, sigma));
    return 6 * (pulse.width - before);
  }
  require(sigma <= 1e4 * pulse.width, "smoothing is ", sigma,
          " s, which is over 10000 times the interval between a slip rate's samples");
  // The Gaussian is cut off at 5σ. A wide one is resampled, to no fewer than 8 samples per σ.
  const auto reach = static_cast<Index>(std::ceil(5 * sigma / pulse.width));
  const Index stride = std::max<Index>(1, reach / 40);
  std::vector<double> kernel;
  for (Index k = 0; k <= reach; ++k)
    kernel.push_back(std::exp(-std::pow(static_cast<double>(k) * pulse.width / sigma, 2) / 2));
  std::vector<double> old = std::exchange(pulse.rates, {});
  // The trapezium rule.
  old.front() /= 2;
  old.back() /= 2;
  for (Index at = -reach; at < std::ssize(old) + reach + stride; at += stride) {
    double& sum = pulse.rates.emplace_back(0);
    for (Index k = std::max<Index>(0, at - reach);
         k < std::min<Index>(std::ssize(old), at + reach + 1); ++k)
      sum += old[to_size(k)] * kernel[to_size(std::abs(at - k))];
  }
  return static_cast<double>(reach) *
         std::exchange(pulse.width, static_cast<double>(stride) * pulse.width);
}

/// Convolves every pulse. Each source keeps its centre in time, so its delay may become negative.
inline void smooth(Sources& sources, double sigma) {
  std::vector<double> earlier;
  earlier.reserve(sources.pulses.size());
  for (Pulse& pulse : sources.pulses) earlier.push_back(smooth(pulse, sigma));
  for (PointSource& point : sources.points) point.delay -= earlier[to_size(point.pulse)];
}

/// Delays all sources equally so that none begins before time 0, and returns the delay.
inline double delay_to_start(Sources& sources) {
  double delay = 0;
  for (const PointSource& point : sources.points) delay = std::max(delay, -point.delay);
  for (PointSource& point : sources.points) point.delay += delay;
  return delay;
}

/// The σ of the Gaussian that lowers a pulse's highest frequency from `highest` to `limit`. It
/// follows from the rule that variances add under convolution.
inline double smoothing_for(double highest, double limit) {
  const double unit = Pulse::gaussian(1).highest_frequency();
  return unit * std::sqrt(1 / (limit * limit) - 1 / (highest * highest));
}

}  // namespace ergodyn::detail::seismic
