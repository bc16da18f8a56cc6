// The class Ising: Monte Carlo simulation of H = −J Σ s s' − h Σ s, with one bit per spin.
//
// It combines a ColouredSweep, which stores the spins, with the local updates of flip.hpp, or with
// Swendsen–Wang cluster updates, and optionally with parallel tempering.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>
#include <ergodyn/models/ising/clusters.hpp>
#include <ergodyn/models/ising/detail/local_updates.hpp>
#include <ergodyn/models/ising/detail/report.hpp>

namespace ergodyn {

/// A batch of Ising lattices: one for each replica and temperature.
///
/// Lattice `replica * temperatures.size() + t` is at temperature number t. Under MPI, every rank
/// must make the same calls.
/// @tparam SpaceType a Kokkos execution space
/// @tparam Policies in any order: `Lattice`, by default Checkerboard, and `Random`, by default
///   Philox. `Reducer` and `Layout` go to the ColouredSweep. They change nothing here, since a spin
///   is one field and the model's sums are of integers.
template <class SpaceType, class... Policies>
class Ising {
  using Sweep = ColouredSweep<SpaceType, bool, Policies...>;
  using Space = typename Sweep::Space;

 public:
  /// The constructor's parameters.
  using Parameters = IsingParameters<typename Sweep::Order>;

  /// Allocates the lattices and sets their initial spins.
  /// @throws InputError if a parameter is out of range, the algorithm would not be ergodic, or the
  ///   lattices do not fit in memory
  Ising(const Space& space, const Parameters& parameters)
      : parameters_(parameters),
        description_(validate(space, parameters)),
        sweep_(space, detail::ising::sweep_parameters(parameters)),
        flips_(space, parameters) {
    if (parameters.algorithm == IsingAlgorithm::swendsen_wang)
      clusters_.emplace(space, sweep_, parameters);
    if (parameters.swap_every > 0)
      tempering_.emplace(sweep_, parameters.temperatures, parameters.swap_every);

    sweep_.start(detail::ising::InitialSpins{parameters.start == IsingStart::hot,
                                             detail::ising::cold_start(parameters)});
  }

  /// Checks the parameters and describes the model, without allocating it.
  /// @throws InputError in the same cases as the constructor
  static Description validate(const Space& space, const Parameters& parameters) {
    return validate(space, parameters, Range{0, std::ssize(parameters.temperatures)});
  }

  /// Checks the parameters and describes model number `t` of those that by_temperature would
  /// return.
  static Description validate(const Space& space, const Parameters& parameters, Index t) {
    return validate(space, parameters, Range{t, 1});
  }

  /// Queues `steps` steps on the execution space instance, with any tempering swaps that fall due.
  /// A step is one sweep, one Swendsen–Wang update, or `hits` sweeps of a DoubleCheckerboard.
  void advance(Index steps) {
    if (!tempering_) return update(steps);
    tempering_->advance(sweep_, steps, measure_term(), [&](Index count) { update(count); });
  }

  /// The number of steps taken so far.
  Index step() const { return sweep_.step(); }
  /// The number of lattices on all ranks: replicas times temperatures.
  Index lattices() const { return parameters_.replicas * std::ssize(parameters_.temperatures); }
  /// The parameters that the model was built with.
  const Parameters& parameters() const { return parameters_; }
  /// The ColouredSweep that holds the spins, with true for up. Use it for the device View, host
  /// copies and sums of your own.
  const Sweep& spins() const { return sweep_; }
  /// Mutable access, so that ColouredSweep::start can set the spins by a rule of your own.
  Sweep& spins() { return sweep_; }

  /// Measures every lattice, in one pass over the spins. Waits for the device.
  std::vector<IsingMeasurement> measure() const { return measure_later()(); }
  /// Queues that pass, and returns a function that waits for it and gives the measurements.
  std::function<std::vector<IsingMeasurement>()> measure_later() const {
    return [term = measure_term(), sums = sweep_.sum_later(measure_term())] {
      const std::vector<detail::ising::Counts> counts = sums();
      std::vector<IsingMeasurement> all(counts.size());
      for (std::size_t i = 0; i < all.size(); ++i) all[i] = term.per_spin(counts[i]);
      return all;
    };
  }
  /// The energy per spin of one lattice. It costs a call of measure().
  double energy(Index lattice = 0) const { return measure(lattice).energy; }
  /// The magnetisation per spin of one lattice. It costs a call of measure().
  double magnetization(Index lattice = 0) const { return measure(lattice).magnetization; }

  /// The observables that the run loop records and averages. Waits for the device.
  std::vector<Observable> observe() const { return observe_later()(); }
  /// Queues the measurement of those observables. Call the result while this model lives.
  PendingObservation observe_later() const {
    return [this, later = measure_later()] {
      return detail::ising::observables(parameters_, later(),
                                        {0, std::ssize(parameters_.temperatures)});
    };
  }
  /// An image of lattice 0: the spins, as ±1, in the plane z = t = 0, thinned to at most 512 × 512.
  std::vector<Field> fields() const {
    return detail::ising::spin_image(sweep_, parameters_.size, 0);
  }
  /// Saves, loads or hashes the spins and the step count.
  void serialize(Archive& archive) { sweep_.serialize(archive); }
  /// The parameters, derived results and exact values, for the run loop.
  const Description& describe() const { return description_; }

 private:
  /// Checks the parameters, and describes the lattices at a range of the temperatures.
  static Description validate(const Space& space, const Parameters& parameters, Range selected) {
    detail::ising::check(parameters);
    const Description all = Sweep::validate(space, detail::ising::sweep_parameters(parameters),
                                            detail::ising::extra_bytes<Space>(parameters));
    const Index last = std::ssize(parameters.temperatures) - 1;
    require_within("the number of a temperature", selected.begin, 0, last);
    return detail::ising::describe(parameters, all, selected);
  }

  /// Queues steps without tempering swaps.
  void update(Index steps) {
    if (clusters_) return clusters_->advance(sweep_, parameters_, steps);
    flips_.advance(sweep_, parameters_, steps);
  }

  /// The term that measures the spins, in the field of the present step.
  detail::ising::Measure measure_term() const {
    return {sweep_.site_count(),
            bonds_,
            static_cast<int>(parameters_.size.size()) - 1,
            static_cast<int>(parameters_.size.back()),
            parameters_.coupling,
            parameters_.field_schedule.at(step(), parameters_.field)};
  }

  IsingMeasurement measure(Index lattice) const {
    require_within<Index>("lattice", lattice, 0, lattices() - 1);
    return measure()[to_size(lattice)];
  }

  Parameters parameters_;
  Description description_;
  Sweep sweep_;
  Index bonds_ = detail::ising::bond_count(parameters_);
  detail::ising::LocalUpdates<Space> flips_;
  std::optional<detail::ising::ClusterUpdates<Space>> clusters_;
  std::optional<ParallelTempering<Space>> tempering_;
};

}  // namespace ergodyn
