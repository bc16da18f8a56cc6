// The amplitude spectrum of an evenly sampled time series, and its peaks, by a fast Fourier
// transform on the host. The HMF study finds the frequencies of the magnetization with it.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/error.hpp>

#include <bit>
#include <complex>
#include <numbers>

namespace ergodyn {
namespace detail {

/// The radix-2 Cooley-Tukey FFT, in place. The number of values must be a power of two.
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

/// The amplitude spectrum of a series, after its mean is removed and a Hann window is applied. A
/// sinusoid gives a peak as high as its amplitude. Two frequencies are resolved if they differ by
/// about 2/duration.
class Spectrum {
 public:
  /// A local maximum of the spectrum.
  struct Peak {
    double frequency;  ///< in cycles per unit of time
    double amplitude;  ///< in the units of the series
  };

  /// Transforms a series whose samples are `interval` apart, padded with zeros to at least four
  /// times its length. Throws an InputError unless there are at least 4 samples, all finite, and
  /// `interval` is above 0.
  Spectrum(std::span<const double> series, double interval) {
    require(series.size() >= 4, "a spectrum needs 4 samples, and has ", series.size());
    require_positive("the interval of a spectrum's samples", interval);
    const double mean = mean_of(series);
    require(std::isfinite(mean), "a sample of a spectrum is not finite");
    const auto count = static_cast<double>(series.size());
    std::vector<std::complex<double>> padded(4 * std::bit_ceil(series.size()));
    for (std::size_t i = 0; i < series.size(); ++i) {
      const double sine = std::sin(std::numbers::pi * (static_cast<double>(i) + 0.5) / count);
      padded[i] = sine * sine * (series[i] - mean);
    }
    detail::fourier_transform(padded);
    spacing_ = 1 / (interval * static_cast<double>(padded.size()));
    for (std::size_t k = 0; k <= padded.size() / 2; ++k)
      amplitudes_.push_back(4 * std::abs(padded[k]) / count);
  }

  /// The amplitudes at the frequencies 0, `spacing()`, 2 `spacing()`, ..., up to the Nyquist
  /// frequency.
  const std::vector<double>& amplitudes() const { return amplitudes_; }
  /// The difference in frequency between successive amplitudes.
  double spacing() const { return spacing_; }

  /// The highest `max_count` peaks or fewer, highest first. Each is refined by a parabola through
  /// its three top points.
  std::vector<Peak> peaks(std::size_t max_count) const {
    std::vector<Peak> maxima;
    for (std::size_t k = 1; k + 1 < amplitudes_.size(); ++k) {
      const double rise = amplitudes_[k] - amplitudes_[k - 1];
      const double fall = amplitudes_[k] - amplitudes_[k + 1];
      if (rise <= 0 || fall < 0) continue;
      const double shift = (rise - fall) / (2 * (rise + fall));
      maxima.push_back({(static_cast<double>(k) + shift) * spacing_,
                        amplitudes_[k] + shift * (rise - fall) / 4});
    }
    std::sort(maxima.begin(), maxima.end(),
              [](const Peak& a, const Peak& b) { return a.amplitude > b.amplitude; });
    maxima.resize(std::min(max_count, maxima.size()));
    return maxima;
  }

 private:
  std::vector<double> amplitudes_;
  double spacing_;
};

}  // namespace ergodyn
