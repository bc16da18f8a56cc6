// PairSystem: the member functions of a molecular dynamics model. PairForces (or Md) builds one
// from its policies and potential, and adds nothing else.
#pragma once

#include <ergodyn/engines/pair_forces/detail/diagnosis.hpp>
#include <ergodyn/engines/pair_forces/detail/fire.hpp>
#include <ergodyn/engines/pair_forces/detail/frame_copy.hpp>
#include <ergodyn/engines/pair_forces/detail/observables.hpp>
#include <ergodyn/engines/pair_forces/detail/radial_distribution.hpp>
#include <ergodyn/engines/pair_forces/detail/resident/stepper.hpp>
#include <ergodyn/engines/pair_forces/detail/transfer.hpp>

namespace ergodyn {

/// The most steps that a PairSystem can take. It keeps a step within the counter of the random
/// numbers.
inline constexpr Index max_md_steps = Index{1} << 47;

/// Atoms in a box, with short-range forces. It is Runnable.
///
/// Its type does not depend on the policies or the potential, so use it to hold a model that is
/// chosen at run time. Build it with PairForces or Md. The device keeps the atoms sorted by cell;
/// an atom's number is its index in the start, from 0.
///
/// With several PairParameters::ranks, the constructor and every function that advances, measures,
/// copies or changes the state are collective.
template <ExecutionSpace Space>
class PairSystem {
  using Setup = detail::pair_forces::Setup<Space>;
  using Transfer = detail::pair_forces::Transfer<Space>;

 public:
  /// A system can be moved, but not copied.
  PairSystem(PairSystem&&) noexcept = default;
  /// Takes over the state of another system.
  PairSystem& operator=(PairSystem&&) noexcept = default;
  /// Frees the device memory.
  ~PairSystem() = default;

  /// Takes `steps` time steps, 0 or more, and waits for them. If an atom blows up, throws
  /// an UnstableRun that names the atom and the step. Later calls that advance, measure or change
  /// the state throw it again, until a checkpoint is loaded; snapshot() still works.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, max_md_steps - step());
    for (const Index end = step() + steps; step() < end; sample_now_if_due())
      advance_to(step() + std::min(end - step(), steps_to_sample()));
  }

  /// The steps taken so far.
  Index step() const { return stepper_->cursor().step; }
  /// The number of atoms, on all ranks.
  Index atoms() const { return stepper_->setup.atoms(); }
  /// The present box, which changes only under Dynamics::npt.
  PeriodicBox box() const { return stepper_->box(); }
  /// The units of the parameters, the atoms and all measurements.
  Units units() const { return parameters().units; }
  /// The parameters, with their defaults filled in.
  const PairParameters<>& parameters() const { return stepper_->setup.parameters; }
  /// The instance on which the model's kernels run.
  const Space& space() const { return stepper_->space; }
  /// Whether the system is small enough to stay on the chip of a GPU from step to step.
  bool is_resident() const { return resident() != nullptr; }
  /// How many times this object has rebuilt its neighbour lists. A checkpoint does not store the
  /// count.
  Index list_builds() const { return stepper_->builds(); }

  /// Measures all observables, in one pass over the pairs. Waits for the instance.
  PairMeasurement measure() const { return detail::pair_forces::measure(checked_stepper()); }
  /// The potential energy per atom. Costs a whole measure().
  double potential_energy() const { return measure().potential_energy; }
  /// The kinetic temperature. Costs a whole measure().
  double temperature() const { return measure().temperature; }
  /// The pressure. Costs a whole measure().
  double pressure() const { return measure().pressure; }
  /// The pressure tensor alone, which is quicker than measure(). Waits for the instance.
  Array<double, 6> pressure_tensor() const {
    namespace engine = detail::pair_forces;
    return engine::pressure_tensor(*stepper_,
                                   checked_stepper().measure({engine::total::stress, 6}));
  }
  /// Makes the present positions the origin of the mean squared displacement.
  void reset_displacements() { checked_stepper().compute_displacements(true); }

  /// Returns g(r) of the present state between the atom types a and b, where 0 means any type. The
  /// bins are those of PairParameters::radial. Waits for the instance. Throws an InputError for a
  /// type out of range.
  std::vector<double> radial_distribution(int a = 0, int b = 0) {
    for (const int type : {a, b})
      require_within("the type", type, 0, static_cast<int>(metadata_.masses.size()));
    detail::pair_forces::PairHistogram histogram;
    counter_.count(checked_stepper(), kernels_, a, b, histogram);
    kernels_.finish();
    return histogram.normalised(radial_radius(), box().dimensions);
  }

  /// Returns g(r) of the present state for all atoms. With 2 to 8 types, it is followed by g(r) of
  /// the types (1, 1), (1, 2), ..., (2, 2), ..., all from one pass. Waits for the instance.
  std::vector<std::vector<double>> radial_distributions() {
    std::vector<std::vector<double>> curves;
    radial_distributions(kernels_, [&](auto found) { curves = std::move(found); });
    kernels_.finish();
    return curves;
  }

  /// Adds the kernels of radial_distributions() to a batch, which must be launched before the state
  /// changes. The batch calls `use` with the curves.
  void radial_distributions(KernelBatch<Space>& batch,
                            const std::function<void(std::vector<std::vector<double>>)>& use) {
    counter_.distributions(checked_stepper(), batch, use);
  }

  /// A read-only device View of the positions of this rank's atoms, indexed (row, axis), with no
  /// copy. Rows may be sorted by cell; see numbers(). Atoms may lie up to half the skin outside the
  /// box. The View is valid until the next call that changes the state.
  auto positions() const { return vectors(stepper_->positions()); }
  /// A View of the velocities, with the rows and lifetime of positions().
  auto velocities() const { return vectors(stepper_->storage.velocities); }
  /// A View of the forces, with the rows and lifetime of positions(). Queues their computation if
  /// needed, and does not wait for it.
  auto forces() {
    checked_stepper();
    stepper_->evaluate_forces();
    return vectors(stepper_->storage.forces);
  }
  /// A device View of the number of the atom in each row of positions().
  Buffer<const int, Space> numbers() const {
    return Kokkos::subview(stepper_->storage.numbers[0], own_rows());
  }

  /// Copies the unwrapped positions and the velocities into two device Views of double, indexed
  /// (number, axis). On one rank it does not wait. Throws an InputError if a View has the wrong
  /// shape.
  ///
  /// With several ranks, each gets as many atoms as its Views have rows, from the number `first`
  /// on. These blocks must follow each other in the order of the ranks, and cover all atoms.
  template <class Positions, class Velocities>
  void copy_to(const Positions& positions, const Velocities& velocities, Index first = 0) {
    const Range block = checked_block(positions, velocities, first);
    checked_transfer().copy_to(rows_of(positions), rows_of(velocities), block);
  }

  /// Adds to a batch the copy of just the positions, as copy_to makes it. The batch must be
  /// launched before the state changes.
  template <class Positions>
  void copy_positions(KernelBatch<Space>& batch, const Positions& positions, Index first = 0) {
    const Range block = checked_block(positions, positions, first);
    checked_transfer().copy_to(rows_of(positions), {}, block, &batch);
  }

  /// Sets the state from two Views like those of copy_to, and waits for the instance. Throws an
  /// InputError, and keeps the old state, for a wrong shape or a value that is not finite. Also
  /// throws one if the new positions overlap.
  template <class Positions, class Velocities>
  void copy_from(const Positions& positions, const Velocities& velocities, Index first = 0) {
    const Range block = checked_block(positions, velocities, first);
    const auto invalid =
        checked_transfer().copy_from(rows_of(positions), rows_of(velocities), block);
    require(!invalid, "atom ",
            text_of_root([&] { return concat(metadata_.id(invalid.value_or(0))); }),
            " has no finite position or velocity, or is over ", detail::neighbours::max_image,
            " box lengths away");
    require_no_overlap();
  }

  /// Draws new Maxwellian velocities, with zero total momentum and exactly the given temperature,
  /// which must be 0 or more. They depend on the seed and the step. Waits for the instance.
  void thermalize(double temperature) {
    require_within("temperature", temperature, 0, 1e100);
    checked_transfer().thermalize(temperature);
  }

  /// Moves the atoms toward the nearest minimum of the potential energy, within the limits of
  /// PairParameters::minimization, and says whether they have reached it. The box, the velocities
  /// and step() stay as they are. Waits for the instance. Throws an UnstableRun if a force is not
  /// finite, and a RunError if StopSignals has received a signal.
  Relaxation minimize() {
    namespace engine = detail::pair_forces;
    const Index steps = engine::minimize(checked_stepper());
    stepper_->refresh_bath();
    if (engine::is_stopped(ranks()))
      throw RunError(concat("a signal has stopped the minimisation, after ", steps, " steps"));
    const std::vector<Vector3> all = Transfer(*stepper_).forces_on_root();
    double largest2 = 0;
    for (const Vector3& force : all)
      largest2 = std::isfinite(squared(force)) ? std::max(largest2, squared(force)) : HUGE_VAL;
    largest2 = ranks().all_gather(largest2)[0];
    if (!std::isfinite(largest2))
      throw UnstableRun(describe_state([&](const Atoms& now) {
        return engine::describe_failed_minimisation(*stepper_->setup.force_field, now, all);
      }));
    const double tolerance = *parameters().minimization.tolerance;
    return {steps, std::sqrt(largest2), largest2 <= tolerance * tolerance};
  }

  /// Copies the state to the host, ordered by number, wrapped into the box and with image flags.
  /// Waits for the instance. With several ranks, rank 0 gets all atoms, and the others none.
  Atoms snapshot() { return with_state(metadata_, Transfer(*stepper_).all_on_root()); }

  /// Copies a block of the atoms as snapshot() does, but without their ids, properties and bonds.
  /// The ranks' blocks must be as for copy_to.
  Atoms snapshot_block(Range block) {
    return with_state({.masses = metadata_.masses, .units = metadata_.units}, block);
  }

  /// Queues a copy of the box, positions, velocities and image flags that snapshot() would give,
  /// and does not wait for it. The result throws an UnstableRun if a value is not finite. Each one
  /// that exists holds AtomsFrame::bytes_per_atom for each atom on the host, and on a GPU they
  /// share one such copy. With several ranks it waits, and gathers the frame on rank 0.
  PendingFrame snapshot_later() {
    if (ranks().size() > 1) {
      const auto whole =
          std::make_shared<const Atoms>(snapshot_block(Transfer(*stepper_).all_on_root()));
      return [whole] { return AtomsFrame::of(*whole); };
    }
    const double time = static_cast<double>(step()) * parameters().dt;
    return frames_.take(space(), stepper_->arrays(), detail::rows(stepper_->storage.images),
                        atoms(), {.box = box(), .step = step(), .time = time});
  }

  /// The run loop's observables: energies, temperature, pressure, density and mean squared
  /// displacement. Waits for the instance.
  std::vector<Observable> observe() {
    namespace engine = detail::pair_forces;
    return engine::observables(stepper_->setup, step(), box(), measure(),
                               [this] { return describe_state(engine::describe_fastest_atom); });
  }
  /// The model's name, parameters and memory, for the run loop.
  const Description& describe() const { return description_; }

  /// The results `minimize_steps` and `largest_force`, if PairParameters::minimize has relaxed the
  /// start.
  std::vector<Result> findings() const {
    if (!relaxation_) return {};
    return {Result{"minimize_steps", {static_cast<double>(relaxation_->steps)}},
            Result{"largest_force", {relaxation_->largest_force}}};
  }
  /// Says if that relaxation has not converged; otherwise it is empty.
  std::string warning() const {
    if (!relaxation_ || relaxation_->converged) return {};
    return concat("the minimisation has not converged: after ", relaxation_->steps,
                  " steps the largest force is ", rounded(relaxation_->largest_force, 3),
                  ". Raise minimize-steps or minimize-tolerance, or go on from the saved state");
  }

  /// The field `radial_distribution`: g(r) averaged over the samples so far, or of the present
  /// state if there are none.
  std::vector<Field> fields() {
    const Field::Axis r{"r", parameters().radial.bins, 0, radial_radius()};
    return {Field{"radial_distribution", std::vector{r},
                  sampled_.pairs.empty() ? radial_distribution()
                                         : sampled_.normalised(r.high, box().dimensions)}};
  }

  /// Saves, loads or hashes the state, including the thermostats and the samples of g(r).
  void serialize(Archive& archive) {
    if (archive.loading()) failure_.clear();
    checked_transfer().serialize(archive);
    if (parameters().radial.every > 0) archive.part("radial", sampled_);
  }

 private:
  template <class, class...>
  friend class PairForces;
  template <ExecutionSpace>
  friend class PairBatch;
  using Stepper = detail::pair_forces::Stepper<Space>;
  using ResidentStepper = detail::pair_forces::resident::ResidentStepper<Space>;

  PairSystem(const Space& space, const Setup& setup, const PairStart& start)
      : description_(detail::pair_forces::checked_description(space, setup, start)),
        stepper_(make_stepper(space, setup, start.atoms)),
        kernels_(space) {
    if (start.atoms != nullptr && ranks().is_root()) keep_metadata(*start.atoms);
    metadata_.masses = setup.contents.masses;
    metadata_.units = units();
    Transfer(*stepper_).start(start);
    stepper_->rebuild_lists();
    if (parameters().minimize && std::isfinite(stepper_->refresh_bath())) relaxation_ = minimize();
    reset_displacements();
    require_no_overlap();
    if (setup.contents.temperature) thermalize(*setup.contents.temperature);
    sample_now_if_due();
  }

  static std::unique_ptr<Stepper> make_stepper(const Space& space, const Setup& setup,
                                               const Atoms* atoms) {
    namespace engine = detail::pair_forces;
    std::unique_ptr<Stepper> stepper;
    setup.ranks().agree([&] {
      if (engine::resident::fits(space, setup)) {
        stepper = std::make_unique<ResidentStepper>(space, setup, atoms);
      } else {
        stepper = std::make_unique<engine::TiledStepper<Space>>(space, setup, atoms);
      }
    });
    return stepper;
  }

  const Communicator& ranks() const { return parameters().ranks; }
  ResidentStepper* resident() const { return dynamic_cast<ResidentStepper*>(stepper_.get()); }

  Atoms with_state(Atoms copy, Range block) {
    Transfer(*stepper_).snapshot(copy, block);
    copy.step = step();
    copy.time = static_cast<double>(step()) * parameters().dt;
    return copy;
  }

  /// Returns on every rank the text that rank 0 gets from `make`.
  std::string text_of_root(const std::function<std::string()>& make) const {
    return ranks().broadcast(ranks().is_root() ? make() : "");
  }

  /// Returns on every rank what `describe` says of a snapshot of all atoms.
  std::string describe_state(const std::function<std::string(const Atoms&)>& describe) {
    const Atoms now = snapshot();
    return text_of_root([&] { return describe(now); });
  }

  void keep_metadata(const Atoms& source) {
    metadata_ = Atoms{.ids = source.ids,
                      .species = source.species,
                      .pairs = source.pairs,
                      .pair_style = source.pair_style,
                      .molecules = source.molecules,
                      .bonds = source.bonds,
                      .angles = source.angles};
    for (const std::string& name : stepper_->setup.force_field->columns()) {
      if (!name.empty()) metadata_.properties[name] = source.properties.at(name);
    }
  }

  double radial_radius() const { return *parameters().radial.radius; }

  std::pair<Index, Index> own_rows() const { return {0, stepper_->storage.count}; }

  /// The first three columns of a table, in the rows of this rank's atoms.
  Table<const double, Space> vectors(const Table<double, Space>& table) const {
    // The kernel that takes a resident system's next steps first stores the present state.
    if (is_resident()) detail::wait_for(space());
    return Kokkos::subview(table, own_rows(), std::pair(0, 3));
  }

  /// The numbers of the atoms in two Views. Throws an InputError if their shapes are wrong.
  template <class Positions, class Velocities>
  Range checked_block(const Positions& positions, const Velocities& velocities, Index first) const {
    const Range block{first, ranks().size() == 1 ? atoms() : detail::length(positions)};
    const int dimensions = stepper_->reference_box().dimensions;
    const auto check = [&](const auto& view) {
      require(detail::length(view) == block.count && static_cast<int>(view.extent(1)) >= dimensions,
              "a View is ", view.extent(0), " by ", view.extent(1), ", not ", block.count, " by ",
              dimensions);
    };
    ranks().agree([&] {
      require(first == 0 || ranks().size() > 1, "on one rank the first atom is 0, not ", first);
      check(positions);
      check(velocities);
    });
    return block;
  }

  template <class View>
  static detail::Rows<double> rows_of(const View& view) {
    static_assert(Kokkos::SpaceAccessibility<Space, typename View::memory_space>::accessible,
                  "ergodyn: the Views of a state must be where the instance can reach them");
    return {const_cast<double*>(view.data()), detail::rows(view).strides};
  }

  /// Returns the stepper, or throws the UnstableRun of an earlier blow-up.
  Stepper& checked_stepper() const {
    if (!failure_.empty()) throw UnstableRun(failure_);
    return *stepper_;
  }

  Transfer checked_transfer() {
    checked_stepper();
    return Transfer(*stepper_);
  }

  void advance_to(Index end) {
    checked_stepper();
    try {
      if (const std::optional<int> number = stepper_->advance_to(end)) {
        failure_ = describe_state([&](const Atoms& now) {
          return detail::pair_forces::describe_blow_up(*stepper_, now, *number);
        });
      }
    } catch (const InputError& error) {
      // The input was valid at the start, so this counts as an instability of the run.
      failure_ = concat("at step ", stepper_->cursor().last_drift_step, ", ", error.what());
    }
    checked_stepper();
  }

  void require_no_overlap() {
    namespace engine = detail::pair_forces;
    if (!engine::has_overlap(*stepper_)) return;
    const std::vector<Vector3> all = Transfer(*stepper_).forces_on_root();
    throw InputError(describe_state([&](const Atoms& now) {
      return engine::describe_overlap(*stepper_->setup.force_field, now, all);
    }));
  }

  /// The steps until g(r) may next be sampled.
  Index steps_to_sample() const {
    const Index every = parameters().radial.every;
    return every > 0 ? every - step() % every : max_md_steps;
  }

  void sample_if_due(KernelBatch<Space>& batch) {
    const RadialSampling& radial = parameters().radial;
    if (radial.every > 0 && step() >= radial.from && step() % radial.every == 0)
      counter_.count(*stepper_, batch, 0, 0, sampled_);
  }

  void sample_now_if_due() {
    sample_if_due(kernels_);
    kernels_.finish();
  }

  Description description_;
  std::unique_ptr<Stepper> stepper_;
  KernelBatch<Space> kernels_;
  Atoms metadata_;  ///< what a snapshot repeats of the start; only rank 0 has its per-atom parts
  detail::pair_forces::FrameCopier<Space> frames_;
  detail::pair_forces::PairCounter<Space> counter_;
  detail::pair_forces::PairHistogram sampled_;
  std::optional<Relaxation> relaxation_;  ///< of the start
  std::string failure_;                   ///< the message of a blow-up; empty if there was none
};

}  // namespace ergodyn
