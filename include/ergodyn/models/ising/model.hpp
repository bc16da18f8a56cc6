// The Ising model: one bit a spin, on the coloured sweep.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>
#include <ergodyn/models/ising/detail/report.hpp>
#include <ergodyn/models/ising/flip.hpp>

#include <optional>

namespace ergodyn {

/// Policies, in any order: Lattice<Checkerboard> and Random<Philox> are the defaults. Under MPI,
/// every rank makes the same calls. Lattice `replica * temperatures + t` is at temperature t.
template <class GivenSpace, class... Policies>
class Ising {
  using Sweep = ColouredSweep<GivenSpace, bool, Policies...>;
  using Space = typename Sweep::Space;
  using Generator = typename Sweep::Generator;

 public:
  using Parameters = IsingParameters<typename Sweep::Order>;

  Ising(const Space& space, const Parameters& parameters)
      : parameters_(parameters),
        description_(validate(space, parameters)),
        sweep_(space, detail::ising::sweep_parameters(parameters)),
        measure_{sweep_.site_count(), static_cast<int>(parameters.size.size()),
                 static_cast<int>(parameters.size.back() / 2), parameters.coupling,
                 parameters.field} {
    std::vector<detail::ising::FlipTable> tables;
    for (const double temperature : parameters.temperatures) {
      tables.push_back(detail::ising::FlipTable::at(temperature, parameters));
      plain_ = plain_ && tables.back().is_plain(measure_.dimensions);
    }
    tables_ = to_buffer(space, "ergodyn::ising::tables", tables);
    if (parameters.algorithm == IsingAlgorithm::swendsen_wang)
      clusters_.emplace(space, batch().lattices(), parameters);
    if (parameters.swap_every > 0)
      tempering_.emplace(space, batch().lattices().count, parameters.temperatures);

    sweep_.start(detail::ising::Start{parameters.start == IsingStart::hot,
                                      detail::ising::cold_start(parameters)});
  }

  /// Throws the InputError that the constructor would, or describes the model that it would build.
  static Description validate(const Space& space, const Parameters& parameters) {
    return detail::ising::describe(parameters, checked(space, parameters),
                                   {0, std::ssize(parameters.temperatures)});
  }

  /// The same, for the part of that model at its temperature number `t`.
  static Description validate(const Space& space, const Parameters& parameters, Index t) {
    const Description all = checked(space, parameters);
    require_within<Index>("the number of a temperature", t, 0,
                          std::ssize(parameters.temperatures) - 1);
    return detail::ising::describe(parameters, all, {t, 1});
  }

  /// Queues the steps on the instance. A step is a sweep, or `hits` of them under a tiling.
  void advance(Index steps) {
    const Index every = parameters_.swap_every;
    while (every > 0 && steps >= every - step() % every) {
      const Index to_swap = every - step() % every;
      update(to_swap);
      tempering_->swap(batch(), measure_, step() / every);
      steps -= to_swap;
    }
    update(steps);
  }

  Index step() const { return sweep_.step(); }
  Index lattices() const { return parameters_.replicas * std::ssize(parameters_.temperatures); }
  const Parameters& parameters() const { return parameters_; }
  /// The spins, true for up: their View, host copies, and sums of your own.
  const Sweep& spins() const { return sweep_; }
  /// Through this, `start` sets them by a rule of your own.
  Sweep& spins() { return sweep_; }

  /// All observables of all lattices, in one pass over the spins. Waits for the instance.
  std::vector<IsingMeasurement> measure() const {
    std::vector<IsingMeasurement> all;
    for (const detail::ising::Counts& counts : sweep_.sum(measure_))
      all.push_back(measure_.per_spin(counts));
    return all;
  }
  double energy(Index lattice = 0) const { return measure(lattice).energy; }
  double magnetization(Index lattice = 0) const { return measure(lattice).magnetization; }

  std::vector<Observable> observe() const {
    return detail::ising::observables(parameters_, measure(),
                                      {0, std::ssize(parameters_.temperatures)});
  }
  std::vector<Field> fields() const { return detail::ising::picture(sweep_, parameters_.size, 0); }
  void serialize(Archive& archive) { sweep_.serialize(archive); }
  const Description& describe() const { return description_; }

 private:
  static Description checked(const Space& space, const Parameters& parameters) {
    detail::ising::check(parameters);
    return Sweep::validate(space, detail::ising::sweep_parameters(parameters),
                           detail::ising::more_bytes(parameters));
  }

  auto& batch() { return detail::sweep::Access::batch(sweep_); }

  void update(Index steps) {
    if (clusters_) return clusters_->advance(batch().take(steps));
    plain_ ? sweep_.advance(steps, detail::ising::Flip<true>{tables_.data()})
           : sweep_.advance(steps, detail::ising::Flip<false>{tables_.data()});
  }

  IsingMeasurement measure(Index lattice) const {
    require_within<Index>("lattice", lattice, 0, lattices() - 1);
    return measure()[to_size(lattice)];
  }

  Parameters parameters_;
  Description description_;
  Sweep sweep_;
  detail::ising::Measure measure_;
  bool plain_ = true;
  Buffer<detail::ising::FlipTable, Space> tables_;
  std::optional<detail::ising::SwendsenWang<Space, Generator>> clusters_;
  std::optional<detail::ising::Tempering<Space, Generator>> tempering_;
};

}  // namespace ergodyn
