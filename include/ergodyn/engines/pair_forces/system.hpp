// All that a model of pair forces can do. Its policies have become values by now, so this is the
// type to hold when they are chosen at run time.
#pragma once

#include <ergodyn/engines/pair_forces/detail/blame.hpp>
#include <ergodyn/engines/pair_forces/detail/describe.hpp>
#include <ergodyn/engines/pair_forces/detail/radial.hpp>
#include <ergodyn/engines/pair_forces/detail/report.hpp>
#include <ergodyn/engines/pair_forces/detail/transfer.hpp>

namespace ergodyn {

template <ExecutionSpace Space>
class PairSystem {
  using Setup = detail::pair_forces::Setup<Space>;
  using Transfer = detail::pair_forces::Transfer<Space>;

 public:
  /// Use PairForces to build one.
  PairSystem(const Space& space, const Setup& setup, const PairStart& start)
      : description_(checked_description(space, setup, start)),
        stepper_(space, setup),
        shares_(detail::allocate_table<double>(space, "ergodyn::pair_forces::shares", atoms(), 8,
                                               SoA::strides(atoms(), 8))) {
    labels_.masses = setup.masses;
    if (const Atoms* given = start.atoms) {
      std::tie(labels_.ids, labels_.species, labels_.pairs, labels_.pair_style) =
          std::tie(given->ids, given->species, given->pairs, given->pair_style);
    }
    Transfer(stepper_).start(start);
    stepper_.relist();
    reset_displacements();
    require_no_overlap();
    if (start.crystal != nullptr) thermalize(start.crystal->temperature);
    if (start.atoms != nullptr && start.atoms->velocities.empty())
      thermalize(start.atoms->temperature);
    sample_if_due();
  }
  PairSystem(PairSystem&&) noexcept = default;
  PairSystem& operator=(PairSystem&&) noexcept = default;
  ~PairSystem() = default;

  static Description checked_description(const Space& space, const Setup& setup,
                                         const PairStart& start) {
    require_memory(space, concat(setup.atoms(), " atoms"), setup.bytes());
    Description description = detail::pair_forces::describe(space, setup, start);
    description.bytes = setup.bytes();  // for an even fluid
    return description;
  }

  /// Waits for the instance, since the size of a list depends on the atoms. Throws an UnstableRun
  /// that names the atom and the step if one blows up, and so does any use of the model after that.
  void advance(Index steps) {
    require_within<Index>("steps", steps, 0, (Index{1} << 47) - step());
    const Index every = parameters().radial.every;
    for (const Index end = step() + steps; step() < end; sample_if_due())
      advance_to(every > 0 ? std::min(end, step() + every - step() % every) : end);
  }

  Index step() const { return stepper_.cursor().step; }
  Index atoms() const { return stepper_.setup().atoms(); }
  PeriodicBox box() const { return stepper_.box(); }
  /// How often this object has made its lists.
  Index list_builds() const { return stepper_.builds(); }

  /// All the observables, in one pass over the pairs. Waits for the instance.
  PairMeasurement measure() const {
    return detail::pair_forces::measure(sound(), detail::rows(shares_));
  }
  double potential_energy() const { return measure().potential_energy; }
  double temperature() const { return measure().temperature; }
  double pressure() const { return measure().pressure; }
  /// The mean squared displacement counts from now.
  void reset_displacements() { detail::pair_forces::displace(sound(), true); }

  /// g(r) of the present state in the parameters' bins, between two types; 0 is any type.
  std::vector<double> radial_distribution(int a = 0, int b = 0) {
    for (const int type : {a, b})
      require_within("the type", type, 0, static_cast<int>(labels_.masses.size()));
    return counter_.count(sound(), a, b).normalised(radial_radius(), box().dimensions);
  }

  /// The state where it lies, as (place, axis), until the next call that changes it. The atoms are
  /// in the order of their cells, and up to half the skin outside the box.
  auto positions() const { return vectors(storage().positions[to_size(stepper_.cursor().side)]); }
  auto velocities() const { return vectors(storage().velocities); }
  auto forces() {
    sound();
    stepper_.evaluate_forces();
    return vectors(storage().forces);
  }
  /// For each place, the atom's place in the start.
  Buffer<const int, Space> numbers() const { return storage().numbers[0]; }

  /// Fills two Views of (atom, axis) on the instance, in the order of the start, with no wrapping.
  template <class Positions, class Velocities>
  void copy_to(const Positions& positions, const Velocities& velocities) {
    sound();
    Transfer(stepper_).give(rows_of(positions), rows_of(velocities));
  }

  /// Takes the state from two such Views.
  template <class Positions, class Velocities>
  void copy_from(const Positions& positions, const Velocities& velocities) {
    sound();
    const std::optional<int> bad = Transfer(stepper_).take(rows_of(positions), rows_of(velocities));
    require(!bad, "atom ", labels_.id(bad.value_or(0)),
            " has no finite velocity or place, or is over ", detail::neighbours::farthest_image,
            " boxes away");
    require_no_overlap();
  }

  /// Draws Maxwell's velocities, with no momentum in all and exactly that temperature.
  void thermalize(double temperature) {
    namespace engine = detail::pair_forces;
    require_within("temperature", temperature, 0, 1e100);
    const Setup& setup = sound().setup();
    setup.field().draw_velocities(stepper_.space(), atoms(), stepper_.arrays(),
                                  setup.key(engine::velocity_stream), step(), box().dimensions);
    const std::vector<double> sums = stepper_.totals({engine::total::twice_kinetic, 4});
    const double* const p = &sums[engine::total::momentum];
    const Vector3 mean = times(1 / setup.mass, Vector3{p[0], p[1], p[2]});
    const double thermal = sums[engine::total::twice_kinetic] - setup.mass * squared(mean);
    for_each(stepper_.space(), "ergodyn::pair_forces::start", atoms(),
             engine::AdjustVelocities{
                 stepper_.arrays().velocities, mean,
                 atoms() > 1 ? std::sqrt(setup.freedom() * temperature / thermal) : 0});
    stepper_.inform_bath();
  }

  /// A copy on the host, in the order of the start, wrapped into the box.
  Atoms snapshot() {
    Atoms copy = labels_;
    Transfer(stepper_).snapshot(copy);
    copy.step = step();
    copy.time = static_cast<double>(step()) * parameters().dt;
    return copy;
  }

  std::vector<Observable> observe() {
    std::vector<Observable> all =
        detail::pair_forces::observables(stepper_.setup(), step(), measure());
    for (Observable& one : all) {
      one.suspect = [this] {
        const Atoms now = snapshot();
        const Index fastest = detail::pair_forces::largest_of(now.velocities);
        return concat("The fastest is atom ", now.id(fastest), ", and ",
                      detail::pair_forces::nearest_to(now, fastest));
      };
    }
    return all;
  }
  const Description& describe() const { return description_; }

  /// g(r), over the samples so far, or of the present state if there are none.
  std::vector<Field> fields() {
    const Field::Axis r{"r", parameters().radial.bins, 0, radial_radius()};
    return {Field{"radial_distribution", std::vector{r},
                  sampled_.pairs.empty() ? radial_distribution()
                                         : sampled_.normalised(r.high, box().dimensions)}};
  }

  void serialize(Archive& archive) {
    if (archive.loading()) failure_.clear();
    sound();
    Transfer(stepper_).serialize(archive);
    if (parameters().radial.every > 0) archive.part("radial", sampled_);
  }

 private:
  const PairParameters<>& parameters() const { return stepper_.setup().parameters; }
  const detail::pair_forces::Storage<Space>& storage() const { return stepper_.storage(); }
  double radial_radius() const {
    return parameters().radial.radius.value_or(stepper_.setup().cutoff);
  }

  static Table<const double, Space> vectors(const Table<double, Space>& table) {
    return Kokkos::subview(table, Kokkos::ALL, std::pair(0, 3));
  }

  template <class View>
  detail::Rows<double> rows_of(const View& view) const {
    static_assert(Kokkos::SpaceAccessibility<Space, typename View::memory_space>::accessible,
                  "ergodyn: the Views of a state must be where the instance can reach them");
    require(static_cast<Index>(view.extent(0)) == atoms() &&
                static_cast<int>(view.extent(1)) >= box().dimensions,
            "a View is ", view.extent(0), " by ", view.extent(1), ", not ", atoms(), " by ",
            box().dimensions);
    return {const_cast<double*>(view.data()), detail::rows(view).strides};
  }

  const detail::pair_forces::Stepper<Space>& sound() const {
    if (!failure_.empty()) throw UnstableRun(failure_);
    return stepper_;
  }

  void advance_to(Index end) {
    sound();
    try {
      if (const std::optional<int> number = stepper_.advance_to(end)) {
        const Atoms now = snapshot();
        const double speed = std::sqrt(squared(now.velocity(*number)));
        failure_ = concat("at step ", stepper_.cursor().drifting_step, " atom ", now.id(*number),
                          " blows up: its speed is ", rounded(speed, 3), ", and ",
                          detail::pair_forces::nearest_to(now, *number),
                          ". Atoms overlap, or dt is too long");
        if (!(std::abs(stepper_.bath().strain_rate * parameters().dt) < 0.01))
          failure_ +=
              "; but the box runs away too, so the atoms may be unable to hold the pressure, or "
              "barostat-time is too short";
      }
    } catch (const InputError& error) {  // the input was sound when the run began
      failure_ = concat("at step ", stepper_.cursor().drifting_step, ", ", error.what());
    }
    sound();
  }

  void require_no_overlap() {
    // A merely large energy is still an answer. With Lennard-Jones atoms this is below 0.005 σ.
    const double cutoff = stepper_.setup().cutoff;
    const double absurd = 1e25 * labels_.masses[0] * std::pow(cutoff / parameters().dt, 2);
    if (std::abs(stepper_.inform_bath()) < absurd) return;
    const Index i =
        detail::pair_forces::largest_of(Transfer(stepper_).vectors(stepper_.arrays().forces));
    throw InputError(concat("at step ", step(), " atoms overlap: the force on atom ", labels_.id(i),
                            " is beyond measure, and ",
                            detail::pair_forces::nearest_to(snapshot(), i)));
  }

  void sample_if_due() {
    const RadialBins& radial = parameters().radial;
    if (radial.every > 0 && step() >= radial.from && step() % radial.every == 0)
      sampled_.add(counter_.count(stepper_, 0, 0));
  }

  Description description_;
  detail::pair_forces::Stepper<Space> stepper_;
  Table<double, Space> shares_;
  Atoms labels_;  ///< all that a snapshot has from the start
  detail::pair_forces::RadialCounter<Space> counter_;
  detail::pair_forces::RadialCounts sampled_;
  std::string failure_;
};

}  // namespace ergodyn
