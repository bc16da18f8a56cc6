// The linear Vlasov stability of a state that is uniform in q. Mode k has a wave e^{ik(q − zt)}
// wherever ε(z) = 1 + (Jₖ/2) ∫ f′(p)/(p − z) dp is zero, and that grows at the rate k Im z.
#pragma once

#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/mean_field/interaction.hpp>

#include <complex>
#include <numeric>
#include <vector>

namespace ergodyn {
namespace detail::mean_field {

/// ε for an f that is straight between the middles of its bins, and zero a bin beyond them.
class Dielectric {
 public:
  Dielectric(const std::vector<double>& density, double p_limit, double coupling)
      : width_(2 * p_limit / static_cast<double>(density.size())),
        reach_(std::sqrt(std::abs(coupling))),
        limit_(p_limit + width_ + reach_) {
    const double mass = width_ * std::accumulate(density.begin(), density.end(), 0.0);
    const auto f = [&](std::size_t i) { return i < density.size() ? density[i] / mass : 0; };
    for (std::size_t i = 0; i < density.size() + 2; ++i) {
      const double bend = (f(i) - 2 * f(i - 1) + f(i - 2)) / width_;
      if (bend != 0)
        kinks_.push_back({(static_cast<double>(i) - 0.5) * width_ - p_limit, coupling / 2 * bend});
    }
  }

  /// The largest Im z of any zero; 0 if none is above 1e-4 √|J|.
  double highest_zero() const {
    if (reach_ == 0 || !has_zero_above(1e-4 * reach_)) return 0;
    return root_between(1e-4 * reach_, reach_, 1e-7 * reach_,
                        [&](double height) { return has_zero_above(height) ? 1.0 : -1.0; });
  }

 private:
  struct Kink {
    double p;
    double strength;
  };

  std::complex<double> at(std::complex<double> z) const {
    std::complex<double> total = 1;
    for (const Kink& kink : kinks_) {
      const std::complex<double> gap = kink.p - z;
      total -= kink.strength * std::complex(std::log(std::norm(gap)) / 2, std::arg(gap));
    }
    return total;
  }

  /// The angle through which ε turns from one point to another.
  double turn(std::complex<double> from, std::complex<double> to, std::complex<double> first,
              std::complex<double> last) const {
    const double angle = std::arg(last / first);
    if (std::abs(angle) < 0.5 || std::abs(to - from) < 1e-10 * reach_) return angle;
    const std::complex<double> middle = (from + to) / 2.0;
    const std::complex<double> value = at(middle);
    return turn(from, middle, first, value) + turn(middle, to, value, last);
  }

  /// By the argument principle. Further than `reach_` from f, ε is within 1/2 of 1.
  bool has_zero_above(double height) const {
    const double stride = std::max(height, width_) / 2;
    std::complex<double> z(-limit_, height);
    std::complex<double> value = at(z);
    double angle = 0;
    while (z.real() < limit_) {
      const std::complex<double> next = z + std::max(stride, (std::abs(z) - limit_ + reach_) / 4);
      const std::complex<double> there = at(next);
      angle += turn(z, next, value, there);
      z = next;
      value = there;
    }
    return angle > math::pi;
  }

  double width_;
  double reach_;
  double limit_;
  std::vector<Kink> kinks_;
};

}  // namespace detail::mean_field

/// The rate at which the fastest mode grows, or 0 if the state is stable. `density` is f(p) in
/// equal bins over [−p_limit, p_limit), on any scale. It is taken as it is, so a noisy one may have
/// weak instabilities of its own.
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
    const detail::mean_field::Dielectric mode(density, p_limit, interaction.coupling(k));
    fastest = std::max(fastest, k * mode.highest_zero());
  }
  return fastest;
}

}  // namespace ergodyn
