// Finds the runs whose spins have not explored the equilibrium, although their series look steady.
#pragma once

#include <ergodyn/models/ising/detail/check.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::ising {

/// The `review` of an Ising model's Description.
class Review {
 public:
  template <class Order>
  Review(const IsingParameters<Order>& model, double temperature)
      : staggered_(model.coupling < 0),
        clusters_(model.algorithm == IsingAlgorithm::swendsen_wang &&
                  (!staggered_ || model.field == 0)),
        quenched_(model.start == IsingStart::hot &&
                  temperature < std::abs(model.coupling) * critical_temperature(model.size.size())),
        walls_(has_domain_walls(model.size, temperature, model.coupling, model.field)),
        field_energy_(2 * sites_of(model) * model.field / temperature) {}

  void operator()(const ResultsUnderReview& results) const {
    if (clusters_) return;
    const double m = results["magnetization"].estimate.value;
    const double abs_m = results["abs_magnetization"].estimate.value;
    const bool reverses = std::abs(m) < 0.5 * abs_m;
    const std::string fault = fault_of(results, reverses && !staggered_);
    for (Result& result : results.all) {
      if (result.averaged && !fault.empty()) result.distrust(fault);
    }
    // The opposite phase has exp(-2Nhm/T) of this one's weight.
    const bool opposite_phase_counts = field_energy_ * m < 20;
    const bool one_phase = field_energy_ == 0 ? !reverses : std::abs(m) > 0.999 * abs_m;
    if (staggered_ || !one_phase || !opposite_phase_counts) return;
    for (const char* name : {"magnetization", "susceptibility_signed"})
      results[name].distrust("the spins have kept to one of the two ordered phases");
  }

 private:
  /// With this Binder cumulant, the order parameter fluctuates by 4%.
  static constexpr double ordered_binder = 0.6645;
  /// A chain that has not yet met its rare states shows too short an autocorrelation time, so an
  /// order parameter that fluctuates widely needs this many of them.
  static constexpr double min_autocorrelation_times = 500;
  /// So many replicas would not all freeze into the same domains.
  static constexpr Index enough_replicas = 4;

  /// Why no average can be trusted, or nothing.
  std::string fault_of(const ResultsUnderReview& results, bool reverses) const {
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

  bool staggered_;
  bool clusters_;  ///< whether cluster moves take the spins between all their states
  bool quenched_;
  bool walls_;           ///< whether domain walls belong to the equilibrium
  double field_energy_;  ///< 2Nh/T
};

}  // namespace ergodyn::detail::ising
