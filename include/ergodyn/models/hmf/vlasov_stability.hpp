// Linear Vlasov stability of a state f(p) that is uniform in q, for any mean-field interaction.
//
// Mode k has a wave e^{ik(q − zt)} wherever the dielectric function
// ε(z) = 1 + (Jₖ/2) ∫ f′(p)/(p − z) dp is zero, and the wave grows at the rate k Im z. Nyquist's
// method (the argument principle) tells whether a zero lies above a line Im z = constant, and a
// root search on that constant finds the highest zero. Host only.
#pragma once

#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/mean_field/interaction.hpp>

#include <complex>
#include <numeric>
#include <vector>

namespace ergodyn {
namespace detail::mean_field {

/// The dielectric function ε(z) of one mode. f is interpolated linearly between the centres of its
/// bins, and falls to zero one bin beyond them. The integral is then a sum of logarithms, one for
/// each kink of f.
class DielectricFunction {
 public:
  DielectricFunction(const std::vector<double>& density, double p_limit, double coupling)
      : width_(2 * p_limit / static_cast<double>(density.size())),
        zero_radius_(std::sqrt(std::abs(coupling))),
        limit_(p_limit + width_ + zero_radius_) {
    const double mass = width_ * std::accumulate(density.begin(), density.end(), 0.0);
    const auto f = [&](std::size_t i) { return i < density.size() ? density[i] / mass : 0; };
    for (std::size_t i = 0; i < density.size() + 2; ++i) {
      const double slope_change = (f(i) - 2 * f(i - 1) + f(i - 2)) / width_;
      if (slope_change != 0)
        kinks_.push_back(
            {(static_cast<double>(i) - 0.5) * width_ - p_limit, coupling / 2 * slope_change});
    }
  }

  /// The largest Im z of any zero of ε, or 0 if no zero is above 1e-4 √|J|.
  double highest_zero() const {
    const double threshold = 1e-4 * zero_radius_;
    if (zero_radius_ == 0 || !has_zero_above(threshold)) return 0;
    return root_between(threshold, zero_radius_, 1e-7 * zero_radius_,
                        [&](double height) { return has_zero_above(height) ? 1.0 : -1.0; });
  }

 private:
  struct Kink {
    double p;
    double strength;  ///< J/2 times the change in the slope of f at p
  };

  std::complex<double> at(std::complex<double> z) const {
    std::complex<double> total = 1;
    for (const Kink& kink : kinks_) {
      const std::complex<double> gap = kink.p - z;
      total -= kink.strength * std::complex(std::log(std::norm(gap)) / 2, std::arg(gap));
    }
    return total;
  }

  /// The change in arg ε along the segment between two points, at which ε is `first` and `last`.
  /// The segment is halved until each piece is too short to hide a whole turn.
  double phase_change(std::complex<double> from, std::complex<double> to,
                      std::complex<double> first, std::complex<double> last) const {
    const double angle = std::arg(last / first);
    if (std::abs(angle) < 0.5 || std::abs(to - from) < 1e-10 * zero_radius_) return angle;
    const std::complex<double> middle = (from + to) / 2.0;
    const std::complex<double> value = at(middle);
    return phase_change(from, middle, first, value) + phase_change(middle, to, value, last);
  }

  /// Whether ε winds around 0 along the line Im z = height, which means that a zero lies above it.
  bool has_zero_above(double height) const {
    const double stride = std::max(height, width_) / 2;
    std::complex<double> z(-limit_, height);
    std::complex<double> value = at(z);
    double angle = 0;
    while (z.real() < limit_) {
      const std::complex<double> next =
          z + std::max(stride, (std::abs(z) - limit_ + zero_radius_) / 4);
      const std::complex<double> next_value = at(next);
      angle += phase_change(z, next, value, next_value);
      z = next;
      value = next_value;
    }
    return angle > math::pi;
  }

  double width_;        // of a bin
  double zero_radius_;  // √|J|: further than this from the support of f, |ε − 1| < 1/2
  double limit_;        // the line is followed from Re z = −limit_ to +limit_
  std::vector<Kink> kinks_;
};

}  // namespace detail::mean_field

/// The growth rate of the most unstable mode of a uniform state, or 0 if the state is stable.
///
/// `density` is f(p) in 1 to 4096 equal bins over [−p_limit, p_limit), with any normalisation. It
/// is not smoothed, so a noisy histogram may have weak instabilities of its own. Throws an
/// InputError if a value is negative, or all are 0.
template <MeanFieldInteraction Interaction>
double vlasov_growth_rate(const Interaction& interaction, const std::vector<double>& density,
                          double p_limit) {
  static_assert(!HasExternalField<Interaction>,
                "ergodyn: in an external field, a uniform state is not stationary");
  require_positive("p_limit", p_limit);
  require_within<std::size_t>("the number of bins of f(p)", density.size(), 1, 4096);
  for (const double f : density)
    require(f >= 0, "f(p) has the value ", f, "; none may be negative");
  require_positive("the sum of f(p)", std::accumulate(density.begin(), density.end(), 0.0));
  double fastest = 0;
  for (int k = 1; k <= Interaction::modes; ++k) {
    const detail::mean_field::DielectricFunction mode(density, p_limit, interaction.coupling(k));
    fastest = std::max(fastest, k * mode.highest_zero());
  }
  return fastest;
}

}  // namespace ergodyn
