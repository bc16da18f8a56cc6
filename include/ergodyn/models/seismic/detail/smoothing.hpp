// Low-passes sources, by convolving their rates with a Gaussian.
#pragma once

#include <ergodyn/core/index.hpp>
#include <ergodyn/models/seismic/source.hpp>

namespace ergodyn::detail::seismic {

/// Convolves a pulse with a Gaussian, and returns how much earlier it then begins.
inline double smooth(Pulse& pulse, double sigma) {
  if (pulse.rates.empty()) {
    const double before = std::exchange(pulse.width, std::hypot(pulse.width, sigma));
    return 6 * (pulse.width - before);
  }
  require(sigma <= 1e4 * pulse.width, "smoothing is ", sigma,
          " s, which is over 10000 of a slip rate's steps");
  const auto reach = static_cast<Index>(std::ceil(5 * sigma / pulse.width));
  const Index stride = std::max<Index>(1, reach / 40);
  std::vector<double> bell;
  for (Index k = 0; k <= reach; ++k)
    bell.push_back(std::exp(-std::pow(static_cast<double>(k) * pulse.width / sigma, 2) / 2));
  std::vector<double> old = std::exchange(pulse.rates, {});
  old.front() /= 2;
  old.back() /= 2;
  for (Index at = -reach; at < std::ssize(old) + reach + stride; at += stride) {
    double& sum = pulse.rates.emplace_back(0);
    for (Index k = std::max<Index>(0, at - reach);
         k < std::min<Index>(std::ssize(old), at + reach + 1); ++k)
      sum += old[to_size(k)] * bell[to_size(std::abs(at - k))];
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

/// Delays all the sources alike so that none begins before time 0, and returns by how much.
inline double delay_to_start(Sources& sources) {
  double delay = 0;
  for (const PointSource& point : sources.points) delay = std::max(delay, -point.delay);
  for (PointSource& point : sources.points) point.delay += delay;
  return delay;
}

/// The σ of the Gaussian that brings the highest frequency of a pulse down to `limit`. The
/// variances of convolved pulses add.
inline double smoothing_for(double highest, double limit) {
  const double unit = Pulse::gaussian(1).highest_frequency();
  return unit * std::sqrt(1 / (limit * limit) - 1 / (highest * highest));
}

}  // namespace ergodyn::detail::seismic
