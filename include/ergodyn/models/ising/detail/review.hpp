// Flags the results of an Ising run as unreliable when the spins cannot have explored the
// equilibrium, although the time series look steady. The run loop calls Review once, on the final
// averages.
#pragma once

#include <ergodyn/models/ising/detail/setup.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::ising {

/// The `review` function of an Ising model's Description.
class Review {
 public:
  /// `temperature` is the lowest of the temperatures under review.
  template <class Order>
  Review(const IsingParameters<Order>& parameters, double temperature)
      : staggered_(parameters.coupling < 0),
        clusters_(parameters.algorithm == IsingAlgorithm::swendsen_wang &&
                  (!staggered_ || parameters.field == 0)),
        quenched_(parameters.start == IsingStart::hot &&
                  temperature <
                      std::abs(parameters.coupling) * critical_temperature(parameters.size.size())),
        walls_(
            has_domain_walls(parameters.size, temperature, parameters.coupling, parameters.field)),
        field_energy_(2 * site_count(parameters.size) * parameters.field / temperature) {}

  void operator()(const ResultsUnderReview& results) const {
    if (clusters_) return;
    const double m = results["magnetization"].estimate.value;
    const double abs_m = results["abs_magnetization"].estimate.value;
    const bool reverses = std::abs(m) < 0.5 * abs_m;
    const std::string reason = why_unreliable(results, reverses && !staggered_);
    for (Result& result : results.all) {
      if (result.averaged && !reason.empty()) result.distrust(reason);
    }
    // The opposite phase's weight, relative to this one's, is exp(−2Nhm/T).
    const bool opposite_phase_counts = field_energy_ * m < negligible_exponent;
    const bool one_phase = field_energy_ == 0 ? !reverses : std::abs(m) > 0.999 * abs_m;
    if (staggered_ || !one_phase || !opposite_phase_counts) return;
    for (const char* name : {"magnetization", "susceptibility_signed"})
      results[name].distrust("the spins have kept to one of the two ordered phases");
  }

 private:
  /// A phase whose relative weight is exp(−this) cannot affect an average.
  static constexpr double negligible_exponent = 20;
  /// Below this Binder cumulant, the order parameter fluctuates by more than 4%.
  static constexpr double ordered_binder = 0.6645;
  /// A Markov chain that has not yet visited its rare states underestimates its autocorrelation
  /// time. So if the order parameter fluctuates widely, the run must be this many of them long.
  static constexpr double min_autocorrelation_times = 500;
  /// This many replicas are unlikely to freeze into the same domains.
  static constexpr Index enough_replicas = 4;

  /// The reason to distrust all the averages, or an empty string. `reverses` says whether the
  /// magnetisation has spent time at both signs.
  std::string why_unreliable(const ResultsUnderReview& results, bool reverses) const {
    const Estimate& order =
        results[staggered_ ? "staggered_magnetization" : "abs_magnetization"].estimate;
    const double binder = results[staggered_ ? "staggered_binder" : "binder"].estimate.value;
    if (walls_ && !reverses)
      return "local updates have not put domain walls across this long lattice; use swendsen-wang";
    if (quenched_ && !reverses && !(results.replicas >= enough_replicas && order.reliable))
      return "a hot start below the critical temperature can freeze into domains; start cold, or "
             "use swendsen-wang, tempering or four replicas";
    if (binder < ordered_binder &&
        results.samples < min_autocorrelation_times * order.autocorrelation_time)
      return "the order parameter is too slow for a run of this length; use swendsen-wang, or "
             "more sweeps";
    return {};
  }

  bool staggered_;       ///< whether the order parameter is the staggered magnetisation
  bool clusters_;        ///< whether cluster updates move freely between all the states
  bool quenched_;        ///< whether the start was hot, and the temperature below Tc
  bool walls_;           ///< whether domain walls are present in equilibrium
  double field_energy_;  ///< 2Nh/T
};

}  // namespace ergodyn::detail::ising
