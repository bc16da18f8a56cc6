// What a run makes of the Wilson loops: their observables, the Creutz ratios, the static potential
// and the string tension, and the checks on whether those can be trusted.
#pragma once

#include <ergodyn/analysis/detail/least_squares.hpp>
#include <ergodyn/core/math.hpp>
#include <ergodyn/engines/gauge/parameters.hpp>

namespace ergodyn::detail::gauge {

inline std::string loop_name(int r, int t) { return concat("wilson_", r, '_', t); }

/// Appends the loops up to `size` × `size`, which have no values if they were skipped.
inline void add_loop_observables(std::vector<Observable>& list, int size,
                                 const std::optional<WilsonLoops>& loops) {
  for (int r = 1; r <= size; ++r) {
    for (int t = 1; t <= size; ++t) {
      list.push_back({loop_name(r, t)});
      if (loops) list.back().values = {(*loops)(r, t)};
    }
  }
}

/// The T of the static potential V(R) = ln(W(R, T) / W(R, T + 1)).
inline int potential_time(const WilsonLoopOptions& loops) {
  return loops.potential_time > 0 ? loops.potential_time : std::min(3, loops.size - 1);
}

/// The shortest distance in the fit of the string tension. Lattice artefacts dominate below 3.
inline int first_fitted_distance(const WilsonLoopOptions& loops) {
  return std::clamp(loops.size - 2, 1, 3);
}

/// Fits V = V₀ + σR − π(d − 2)/(24R) by least squares, and returns σ. `loops` holds W(R, T) and
/// W(R, T + 1) for each R from `first`. A loop's absolute error is nearly independent of its size,
/// so each residual is weighted by W(R, T + 1).
inline double fit_string_tension(const std::vector<double>& loops, int first, int dimensions) {
  std::vector<std::vector<double>> terms;
  std::vector<double> potential;
  std::vector<double> weights;
  for (std::size_t i = 0; i < loops.size(); i += 2) {
    const double r = first + static_cast<double>(i) / 2;
    terms.push_back({1, r});
    potential.push_back(std::log(loops[i] / loops[i + 1]) + math::pi * (dimensions - 2) / (24 * r));
    weights.push_back(loops[i + 1]);
  }
  return least_squares(terms, potential, weights).coefficients[1];
}

/// Appends the Creutz ratios, the potential and, with loops of 3 × 3 or more, the string tension.
inline void add_loop_results(std::vector<Derived>& list, const WilsonLoopOptions& loops,
                             int dimensions) {
  using Means = const std::vector<double>&;
  for (int r = 2; r <= loops.size; ++r) {
    list.push_back(
        {concat("creutz_", r, '_', r),
         {loop_name(r, r), loop_name(r - 1, r - 1), loop_name(r, r - 1), loop_name(r - 1, r)},
         [](Means w, Index) { return -std::log(w[0] * w[1] / (w[2] * w[3])); }});
  }
  const int t = potential_time(loops);
  const int first = first_fitted_distance(loops);
  std::vector<std::string> fitted;
  for (int r = 1; r <= loops.size && t > 0; ++r) {
    list.push_back({concat("potential_", r),
                    {loop_name(r, t), loop_name(r, t + 1)},
                    [](Means w, Index) { return std::log(w[0] / w[1]); }});
    if (r >= first) fitted.insert(fitted.end(), {loop_name(r, t), loop_name(r, t + 1)});
  }
  if (loops.size < 3) return;
  list.push_back({"string_tension", fitted,
                  [=](Means w, Index) { return fit_string_tension(w, first, dimensions); }});
  list.push_back({"sqrt_string_tension", fitted, [=](Means w, Index) {
                    return std::sqrt(fit_string_tension(w, first, dimensions));
                  }});
}

/// How to tell that a group's theory does not confine on a lattice.
struct Deconfinement {
  double side;    ///< √σ/Tc: it deconfines if a side is shorter than this, in units of 1/√σ
  double binder;  ///< if that side is time, the Polyakov loop's Binder cumulant rises above this
};

/// The cumulant is 2/3 in the deconfined phase. In the confined phase it is 0 for SU(2), whose loop
/// is real, and 1/3 for SU(3), whose loop is complex.
inline constexpr Deconfinement su2_deconfinement{1.45, 0.5};
inline constexpr Deconfinement su3_deconfinement{1.55, 0.6};

/// The reason why the fitted slope is not the theory's string tension, or an empty string.
inline std::string why_no_string_tension(const ResultsUnderReview& results,
                                         const std::vector<Index>& size,
                                         Deconfinement deconfinement) {
  const double tension = results["string_tension"].estimate.value;
  if (!(tension > 0))
    return "the potential does not rise, since the box does not confine or the loops are lost in "
           "noise";
  if (size.size() == 2) return {};  // where the area law is exact
  constexpr int min_binder_samples = 30;
  const auto side = static_cast<double>(*std::min_element(size.begin(), size.end()));
  const bool ordered = results.samples >= min_binder_samples &&
                       results["polyakov_binder"].estimate.value > deconfinement.binder;
  if (ordered || side * std::sqrt(tension) < deconfinement.side)
    return "the box does not confine at this beta; enlarge it, or lower beta";
  return {};
}

/// Flags results that rest on noisy loops, and withholds the string tension if the lattice does not
/// confine.
inline void review_loops(const ResultsUnderReview& results, const WilsonLoopOptions& loops,
                         const std::vector<Index>& size, Deconfinement deconfinement) {
  // The logarithm of a loop that is near its noise is biased, and far from normal.
  const auto distrust_noisy = [&](const std::string& name, int r, int t) {
    const Estimate& loop = results[loop_name(r, t)].estimate;
    if (loop.value < 5 * loop.error) results[name].distrust("its largest loop is lost in noise");
  };
  const int t = potential_time(loops);
  for (int r = 1; r <= loops.size && t > 0; ++r) {
    distrust_noisy(concat("potential_", r), r, t + 1);
    if (r > 1) distrust_noisy(concat("creutz_", r, '_', r), r, r);
  }
  if (loops.size < 3) return;
  const std::string reason = why_no_string_tension(results, size, deconfinement);
  for (const char* name : {"string_tension", "sqrt_string_tension"}) {
    distrust_noisy(name, first_fitted_distance(loops) + 1, t + 1);
    if (!reason.empty()) results[name].withhold(reason);
  }
}

}  // namespace ergodyn::detail::gauge
