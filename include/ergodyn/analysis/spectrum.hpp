#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/error.hpp>

#include <bit>
#include <complex>
#include <numbers>

namespace ergodyn {
namespace detail {

/// The discrete Fourier transform, in place, of a power of two of values.
inline void fourier_transform(std::span<std::complex<double>> values) {
  const std::size_t half = values.size() / 2;
  if (half == 0) return;
  std::vector<std::complex<double>> parts(values.size());  // the even, then the odd
  for (std::size_t i = 0; i < values.size(); ++i) parts[i % 2 * half + i / 2] = values[i];
  fourier_transform(std::span(parts).first(half));
  fourier_transform(std::span(parts).last(half));
  for (std::size_t k = 0; k < half; ++k) {
    const double angle = -std::numbers::pi * static_cast<double>(k) / static_cast<double>(half);
    const std::complex<double> odd = std::polar(1.0, angle) * parts[half + k];
    values[k] = parts[k] + odd;
    values[half + k] = parts[k] - odd;
  }
}

}  // namespace detail

/// The amplitudes in an evenly sampled series, less its mean, through a Hann window. A sinusoid
/// makes a peak as high as its amplitude. Two are told apart from about 2/duration.
class Spectrum {
 public:
  struct Peak {
    double frequency;  ///< in cycles for a unit of time
    double amplitude;
  };

  Spectrum(std::span<const double> series, double interval) {
    require(series.size() >= 4, "a spectrum needs 4 samples, and has ", series.size());
    require_positive("the interval of a spectrum's samples", interval);
    const double mean = detail::mean_of(series);
    require(std::isfinite(mean), "a sample of a spectrum is not finite");
    const auto count = static_cast<double>(series.size());
    std::vector<std::complex<double>> padded(4 * std::bit_ceil(series.size()));
    for (std::size_t i = 0; i < series.size(); ++i) {
      const double root = std::sin(std::numbers::pi * (static_cast<double>(i) + 0.5) / count);
      padded[i] = root * root * (series[i] - mean);
    }
    detail::fourier_transform(padded);
    spacing_ = 1 / (interval * static_cast<double>(padded.size()));
    for (std::size_t k = 0; k <= padded.size() / 2; ++k)
      amplitudes_.push_back(4 * std::abs(padded[k]) / count);
  }

  /// At the frequencies 0, `spacing`, ... up to half the rate of sampling.
  const std::vector<double>& amplitudes() const { return amplitudes_; }
  double spacing() const { return spacing_; }

  /// Up to that many, the highest first, each from a parabola through its top.
  std::vector<Peak> peaks(std::size_t most) const {
    std::vector<Peak> all;
    for (std::size_t k = 1; k + 1 < amplitudes_.size(); ++k) {
      const double rise = amplitudes_[k] - amplitudes_[k - 1];
      const double fall = amplitudes_[k] - amplitudes_[k + 1];
      if (rise <= 0 || fall < 0) continue;
      const double shift = (rise - fall) / (2 * (rise + fall));
      all.push_back({(static_cast<double>(k) + shift) * spacing_,
                     amplitudes_[k] + shift * (rise - fall) / 4});
    }
    std::sort(all.begin(), all.end(),
              [](const Peak& a, const Peak& b) { return a.amplitude > b.amplitude; });
    all.resize(std::min(most, all.size()));
    return all;
  }

 private:
  std::vector<double> amplitudes_;
  double spacing_;
};

}  // namespace ergodyn
