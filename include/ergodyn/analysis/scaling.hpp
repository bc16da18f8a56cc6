// Finite-size scaling of a continuous transition, on the host: the critical temperature from the
// crossing of the Binder cumulants of several sizes, and the exponent ν from their slopes there.
//
// With the log cumulant y of binder_curve.hpp, the sizes L are fitted at the critical point to
//
//   y = y* + corrections,   ln(dy/dβ) = c + ln(L)/ν + corrections.
//
// The corrections are powers of 1/L, whose amplitudes have a Gaussian prior. The data determine
// them as far as they can, and the rest goes into the errors. So two sizes are enough, and small
// sizes give large errors however long the runs are.
#pragma once

#include <ergodyn/analysis/binder_curve.hpp>

#include <utility>

namespace ergodyn {

/// How large the corrections to scaling may be, relative to those of clean periodic lattices. Open
/// edges and disorder need more than 1.
struct ScalingCorrections {
  double cumulant = 1;  ///< multiplies those of the cumulant, in the error of Tc; above 0
  double slope = 1;     ///< multiplies those of its slope, in the error of ν; above 0
};

/// The result of `critical_point`. The errors include the corrections to scaling.
struct CriticalPoint {
  Estimate temperature{};       ///< Tc of the infinite system; NaN if the data give none
  Estimate nu{};                ///< the exponent of the correlation length; NaN likewise
  std::string reason{};         ///< why either is NaN or not reliable, and what to change
  std::vector<double> sizes{};  ///< those that were fitted, in rising order
};

namespace detail {

/// The curves that have two usable temperatures, by size.
inline std::vector<LogCumulant> usable_curves(std::vector<BinderCurve> curves) {
  std::vector<LogCumulant> all;
  all.reserve(curves.size());
  for (BinderCurve& curve : curves) all.emplace_back(std::move(curve));
  std::erase_if(all, [](const LogCumulant& curve) {
    return curve.points().empty() || curve.points().front().beta == curve.points().back().beta;
  });
  std::sort(all.begin(), all.end(),
            [](const auto& a, const auto& b) { return a.size() < b.size(); });
  for (std::size_t i = 1; i < all.size(); ++i)
    require(all[i - 1].size() < all[i].size(), "two Binder curves have the size ", all[i].size());
  return all;
}

/// The range of β that two or more of the curves share, and roughly where in it they cross.
struct RoughCrossing {
  double low = unknown;
  double high = unknown;
  double beta = unknown;  ///< `low` or `high` if they do not seem to cross

  bool is_end(double at) const { return at <= low || at >= high; }
  /// The reason to give if the crossing lies beyond this end of the range.
  std::string no_crossing(double end) const {
    return concat("the Binder cumulants do not cross at the temperatures of the runs; add ",
                  end <= low ? "higher" : "lower", " temperatures");
  }

  /// Each point votes, by its significance, on whether the cumulant grows with the size there. The
  /// crossing is where the fewest votes are on the wrong side, so noise far from it does no harm.
  explicit RoughCrossing(const std::vector<LogCumulant>& curves) {
    constexpr double max_vote = 5;
    std::map<double, double> votes;
    for (std::size_t large = 1; large < curves.size(); ++large) {
      for (const auto& [at, value] : curves[large].points()) {
        for (std::size_t small = 0; small < large; ++small) {
          const Estimate other = curves[small].between_points(at);
          const double vote = (value.value - other.value) / std::hypot(value.error, other.error);
          if (!std::isnan(vote)) votes[at] += std::clamp(vote, -max_vote, max_vote);
        }
      }
    }
    if (votes.size() < 2) return;
    beta = low = votes.begin()->first;
    high = votes.rbegin()->first;
    double sum = 0;
    double lowest = 0;
    for (auto vote = votes.begin(); vote != votes.end(); ++vote) {
      sum += vote->second;
      if (sum >= lowest) continue;
      lowest = sum;
      beta = vote->first == high ? high : (vote->first + std::next(vote)->first) / 2;
    }
  }
};

/// The fits to the tangents of all sizes at one β.
class ScalingFit {
 public:
  ScalingFit(const std::vector<LogCumulant>& curves, double beta, ScalingCorrections corrections)
      : corrections_(corrections) {
    for (const LogCumulant& curve : curves) {
      sizes_.push_back(curve.size());
      tangents_.push_back(curve.at(beta));
    }
  }

  const std::vector<Tangent>& tangents() const { return tangents_; }

  /// The first coefficient is the change of β that leads to the crossing.
  Fit crossing() const {
    std::vector<Row> rows;
    rows.reserve(tangents_.size());
    for (const Tangent& at : tangents_)
      rows.push_back({-at.slope.value, at.value.value, at.value.error});
    return fit(rows, corrections_.cumulant);
  }

  /// 1/ν; NaN unless all slopes are positive.
  Estimate inverse_nu() const {
    std::vector<Row> rows;
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      const Estimate& slope = tangents_[i].slope;
      if (!(slope.value > 0)) return {};
      rows.push_back({std::log(sizes_[i]), std::log(slope.value), slope.error / slope.value});
    }
    constexpr double slope_to_cumulant = 0.6;  // the ratio of their corrections on Ising lattices
    return fit(rows, slope_to_cumulant * corrections_.slope).coefficients[0];
  }

  /// By how many errors a larger size is steeper than the smallest. Without that, curves that meet
  /// do not mark a critical point.
  double steepening() const {
    const Estimate& first = tangents_[0].slope;
    double best = 0;
    for (const Tangent& at : tangents_)
      best =
          std::max(best, (at.slope.value - first.value) / std::hypot(at.slope.error, first.error));
    return best;
  }

 private:
  struct Row {
    double term;
    double value;
    double error;
  };

  /// Fits the values to the term, a constant, and the corrections. Their powers span the leading
  /// exponents of common models, such as 0.83 and 1.75 for the cubic and square Ising lattices.
  Fit fit(const std::vector<Row>& rows, double amplitude) const {
    std::vector<std::vector<double>> terms{{0, 0, 1, 0, 0}, {0, 0, 0, 1, 0}, {0, 0, 0, 0, 1}};
    std::vector<double> values{0, 0, 0};
    constexpr double priors[] = {0.1, 0.6, 2};  // about the amplitudes of those two lattices
    std::vector<double> errors;
    for (const double prior : priors) errors.push_back(amplitude * prior);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double inverse = 1 / sizes_[i];
      terms.push_back({rows[i].term, 1, std::sqrt(inverse), inverse, inverse * inverse});
      values.push_back(rows[i].value);
      errors.push_back(rows[i].error);
    }
    return fit_linear(terms, values, errors);
  }

  ScalingCorrections corrections_;
  std::vector<double> sizes_;
  std::vector<Tangent> tangents_;
};

/// Follows the tangents from the rough crossing to the fitted one, or to an end of the range.
inline double refine_crossing(const std::vector<LogCumulant>& curves, const RoughCrossing& rough,
                              ScalingCorrections corrections) {
  constexpr int max_steps = 40;
  constexpr double tolerance = 0.01;  // in errors
  double beta = rough.beta;
  double reach = (rough.high - rough.low) / 2;
  double last = 0;
  for (int i = 0; i < max_steps; ++i) {
    const ScalingFit fit(curves, beta, corrections);
    const Estimate shift = fit.crossing().coefficients[0];
    if (!(std::abs(shift.value) > tolerance * shift.error)) break;
    if (shift.value * last < 0) reach = std::abs(last) / 2;  // it has overshot
    // A tangent holds until the log cumulant has changed by about 1.
    const double limit = std::min(reach, 1 / std::abs(fit.tangents().back().slope.value));
    const double next =
        std::clamp(beta + std::clamp(shift.value, -limit, limit), rough.low, rough.high);
    last = next - std::exchange(beta, next);
    if (last == 0) break;
  }
  return beta;
}

/// The results of the fit at `beta`, where `refine_crossing` has ended, with the verdict on them.
inline CriticalPoint judge_crossing(const std::vector<LogCumulant>& curves,
                                    const RoughCrossing& rough, double beta,
                                    ScalingCorrections corrections) {
  constexpr double min_steepening = 2;
  constexpr double reliable_steepening = 3;
  constexpr double max_errors_outside = 2;
  constexpr double max_misfit = 3.5;
  constexpr double max_relative_error = 1.0 / 3;  // of ν
  const ScalingFit fit(curves, beta, corrections);
  const Fit crossing = fit.crossing();
  const Estimate& shift = crossing.coefficients[0];
  const Estimate inverse_nu = fit.inverse_nu();
  const char* const too_noisy =
      "the Binder cumulants are too noisy to tell the sizes apart; run longer, or add temperatures "
      "near the crossing or a larger size";
  if (!(std::abs(shift.value) <= max_errors_outside * shift.error && inverse_nu.value > 0 &&
        fit.steepening() >= min_steepening)) {
    const bool apart = fit.steepening() >= min_steepening;
    return {.reason = apart && rough.is_end(beta) ? rough.no_crossing(beta) : too_noisy};
  }

  const double critical = beta + shift.value;
  const auto nearby = [&](double sign) {
    const double at = std::clamp(critical + sign * shift.error, beta / 2, 2 * beta);
    return ScalingFit(curves, at, corrections).inverse_nu().value;
  };
  const double nu = 1 / inverse_nu.value;
  const double nu_error = nu * nu * std::hypot(inverse_nu.error, (nearby(1) - nearby(-1)) / 2);
  CriticalPoint result{{1 / critical, shift.error / (critical * critical)}, {nu, nu_error}};
  if (crossing.misfit > max_misfit)
    result.reason = "the sizes do not cross at one temperature; leave out the smallest";
  if (fit.steepening() < reliable_steepening) result.reason = too_noisy;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    result.sizes.push_back(curves[i].size());
    if (!curves[i].is_reweighted() && (critical < rough.low || critical > rough.high))
      result.reason = "the crossing is just beyond the temperatures of the runs; widen their range";
    if (!fit.tangents()[i].trustworthy)
      result.reason =
          concat("the Binder cumulant of size ", curves[i].size(),
                 " is not reliable near the crossing; run longer, or use faster updates");
  }
  result.temperature.reliable = result.reason.empty();
  result.nu.reliable = result.reason.empty() && nu_error <= max_relative_error * nu;
  if (result.reason.empty() && !result.nu.reliable)
    result.reason = "the Binder cumulants' slopes are too uncertain; run longer, on larger sizes";
  return result;
}

}  // namespace detail

/// The temperature near which the runs' cumulants cross, to within their spacing. It is an end of
/// their range if they do not cross, and NaN unless two sizes share two temperatures. It needs no
/// histograms, and so tells which series are worth reading. Throws as `critical_point` does.
inline double rough_crossing(std::vector<BinderCurve> curves) {
  return 1 / detail::RoughCrossing(detail::usable_curves(std::move(curves))).beta;
}

/// Estimates Tc and ν from the Binder cumulants of two or more sizes of one shape.
///
/// A size whose runs are too far from the crossing is left out. Throws an InputError if two curves
/// have the same size, or if a size, a temperature or a correction is not above 0.
inline CriticalPoint critical_point(std::vector<BinderCurve> curves,
                                    ScalingCorrections corrections = {}) {
  require_positive("corrections.cumulant", corrections.cumulant);
  require_positive("corrections.slope", corrections.slope);
  std::vector<detail::LogCumulant> usable = detail::usable_curves(std::move(curves));
  const detail::RoughCrossing of_all(usable);
  std::string failure;  // why there is no result, unless the sizes that remain give one
  while (true) {
    const detail::RoughCrossing rough(usable);
    if (std::isnan(rough.beta)) break;
    const double beta = detail::refine_crossing(usable, rough, corrections);
    // The search can stall where a histogram ends, with its tangent pointing into the gap.
    const double shift =
        detail::ScalingFit(usable, beta, corrections).crossing().coefficients[0].value;
    const double aim = std::fmin(std::fmax(beta + shift, rough.low), rough.high);
    const auto uncovered = std::find_if(usable.rbegin(), usable.rend(), [&](const auto& curve) {
      return !curve.at(beta).covered || !curve.at(aim).covered;
    });
    if (uncovered == usable.rend()) {
      CriticalPoint found = detail::judge_crossing(usable, rough, beta, corrections);
      if (!found.sizes.empty()) return found;
      if (failure.empty()) failure = found.reason;
      break;
    }
    failure =
        concat(uncovered->is_reweighted() ? "the energy histograms" : "the runs", " of size ",
               uncovered->size(),
               " are too far apart or too short; space the temperatures more closely around the "
               "crossing, or run longer");
    usable.erase(std::prev(uncovered.base()));
  }
  if (of_all.is_end(of_all.beta)) return {.reason = of_all.no_crossing(of_all.beta)};
  if (!failure.empty()) return {.reason = failure};
  return {.reason =
              "it takes two sizes whose Binder cumulants have errors at two shared temperatures; "
              "add those, or run longer"};
}

}  // namespace ergodyn
