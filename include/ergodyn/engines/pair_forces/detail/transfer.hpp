// Sets and reads the state of the atoms from outside the time loop: the start, new velocities,
// snapshots, a user's Views and checkpoints. These list the atoms by number, whereas the device
// stores them sorted by cell; see storage.hpp.
#pragma once

#include <ergodyn/engines/pair_forces/detail/by_number.hpp>
#include <ergodyn/primitives/kernel_batch.hpp>

namespace ergodyn::detail::pair_forces {

/// Puts atom i on its site of a Crystal.
struct PlaceOnLattice {
  Rows<double> positions;
  LatticeSites sites;
  Index first;  ///< the number of this rank's first atom
  KOKKOS_FUNCTION void operator()(Index i) const { positions.set(i, sites(first + i)); }
};

/// Subtracts the velocity of the centre of mass, and scales to the wanted temperature.
struct AdjustVelocities {
  Rows<double> velocities;
  Vector3 mean;
  double factor;

  KOKKOS_FUNCTION void operator()(Index i) const {
    velocities.set(i, times(factor, difference(velocities[i], mean)));
  }
};

/// Numbers the atoms from `first` on, and clears what the start does not set.
struct InitialiseAtoms {
  AtomArrays atoms;
  Rows<int> images;
  Rows<double> origins;
  int* numbers;
  Index first;

  KOKKOS_FUNCTION void operator()(Index i) const {
    atoms.reference.set(i, {});
    atoms.velocities.set(i, {});
    atoms.velocities(i, heat_field) = 0;
    atoms.forces.set(i, {});
    atoms.forces(i, virial_field) = 0;
    images.set(i, {});
    origins.set(i, {});
    numbers[i] = static_cast<int>(first + i);
  }
};

/// Copies unwrapped positions and velocities to or from a user's Views. Incoming values go to
/// `atoms.scratch` and `atoms.forces`, so that the state is unchanged if one is invalid. The Views'
/// rows are those of AtomArrays::table_row.
struct CopyUserViews {
  AtomArrays atoms;
  Rows<int> images;
  PeriodicBox box;
  Rows<double> positions;
  Rows<double> velocities;
  int* first_invalid;  ///< receives the lowest invalid number; null to copy out to the Views

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index row = atoms.table_row(i);
    const Vector3 shift = box.span(vector_cast<double>(images[row]));
    if (first_invalid == nullptr) {
      const Vector3 unwrapped = atoms.positions[i] + shift;
      for (int axis = 0; axis < box.dimensions; ++axis) {
        positions(row, axis) = unwrapped[axis];
        if (velocities.data != nullptr) velocities(row, axis) = atoms.velocities(i, axis);
      }
      return;
    }
    Vector3 position{};
    Vector3 v{};
    for (int axis = 0; axis < box.dimensions; ++axis) {
      position[axis] = positions(row, axis);
      v[axis] = velocities(row, axis);
    }
    if (!neighbours::image_in_range(box.fractional(position)) || !math::is_finite(squared(v)))
      Kokkos::atomic_fetch_min(first_invalid, atoms.numbers[i]);
    atoms.scratch.set(i, difference(position, shift));
    atoms.forces.set(i, v);
  }
};

/// A short-lived helper that copies the state of a Stepper in or out. With several ranks, its
/// functions are collective, and a `block` is the range of numbers that this rank gives or takes.
template <class Space>
class Transfer {
 public:
  explicit Transfer(Stepper<Space>& stepper) : stepper_(stepper) {}

  /// Loads the start. Velocities that it lacks are left at 0, for `thermalize` to draw.
  void start(const PairStart& start) {
    const Setup<Space>& setup = stepper_.setup;
    const Index first = stepper_.first_share().begin;
    const AtomArrays atoms = stepper_.arrays();
    for_each(space_, label, count(),
             InitialiseAtoms{atoms, rows(storage_.images), rows(storage_.origins),
                             storage_.numbers[0].data(), first});
    if (const Crystal* crystal = start.crystal) {
      const LatticeSites sites(crystal->with_number_density(setup.parameters.units));
      for_each(space_, label, count(), PlaceOnLattice{atoms.positions, sites, first});
      copy_from_host(
          space_, storage_.types[0].data(),
          shuffled_types(setup.contents.counts, setup.force_field->type_key).data() + first,
          count());
      return;
    }
    const Atoms& source = *start.atoms;
    for (int axis = 0; axis < 3; ++axis) {
      const bool absent = axis >= source.box.dimensions;
      upload(column(atoms.positions, axis),
             [&](Index i) { return absent ? 0 : source.positions[to_size(i)][axis]; });
      upload(column(atoms.velocities, axis), [&](Index i) { return source.velocity(i)[axis]; });
      upload(column(rows(storage_.images), axis),
             [&](Index i) { return absent || source.box.open[axis] ? 0 : source.image(i)[axis]; });
    }
    upload(strided(storage_.types[0]), [&](Index i) { return source.type(i) - 1; });
  }

  /// Draws velocities with zero total momentum and exactly the given temperature.
  void thermalize(double temperature) {
    const Setup<Space>& setup = stepper_.setup;
    setup.force_field->draw_velocities(space_, count(), stepper_.arrays(), stepper_.cursor().step);
    const Totals sums = stepper_.totals({total::twice_kinetic, 4});
    const double* const p = &sums[total::momentum];
    const double mass = setup.units.kinetic * setup.contents.total_mass();
    const Vector3 mean = times(1 / mass, Vector3{p[0], p[1], p[2]});
    const double thermal = sums[total::twice_kinetic] - mass * squared(mean);
    const double factor = setup.atoms() > 1
                              ? std::sqrt(setup.degrees_of_freedom() *
                                          (setup.units.boltzmann * temperature) / thermal)
                              : 0;
    for_each(space_, "ergodyn::pair_forces::start", count(),
             AdjustVelocities{stepper_.arrays().velocities, mean, factor});
    stepper_.refresh_bath();
  }

  /// All atoms on rank 0, and none on the others.
  Range all_on_root() const {
    const Index all = stepper_.setup.atoms();
    return stepper_.ranks().is_root() ? Range{0, all} : Range{all, 0};
  }

  /// Copies the stored forces to the host of rank 0, ordered by number.
  std::vector<Vector3> forces_on_root() const {
    return ByNumber(stepper_, all_on_root()).template download<Vector3>(stepper_.arrays().forces);
  }

  /// Fills in the box, and the wrapped positions, velocities, image flags and types of a block of
  /// the atoms. `atoms` must have none yet.
  void snapshot(Atoms& atoms, Range block) const {
    ByNumber by_number(stepper_, block);
    atoms.box = stepper_.box();
    atoms.positions = by_number.template download<Vector3>(stepper_.arrays().positions);
    atoms.velocities = by_number.template download<Vector3>(stepper_.arrays().velocities);
    atoms.images = by_number.template download<Array<int, 3>>(rows(storage_.images), true);
    const Rows<std::uint8_t> types{storage_.types[0].data(), {1, 0}};
    for (const int type : by_number.template download<std::uint8_t>(types))
      atoms.types.push_back(type + 1);
    for (std::size_t i = 0; i < atoms.positions.size(); ++i) {
      const Vector3 image = atoms.box.image_of(atoms.positions[i]);
      atoms.positions[i] = difference(atoms.positions[i], atoms.box.span(image));
      atoms.images[i] = atoms.images[i] + vector_cast<int>(image);
    }
  }

  /// Copies the unwrapped positions of a block to a table, and their velocities if they have one.
  /// On one rank the kernel is added to `batch`, if there is one.
  void copy_to(const Rows<double>& positions, const std::optional<Rows<double>>& velocities,
               Range block, KernelBatch<Space>* batch = nullptr) const {
    if (storage_.is_whole) {
      const CopyUserViews copy =
          user_views(positions, velocities.value_or(Rows<double>{}), nullptr);
      return batch ? batch->for_each(label, count(), copy) : for_each(space_, label, count(), copy);
    }
    if (batch) batch->launch();
    ByNumber by_number(stepper_, block);
    const AtomArrays atoms = stepper_.arrays();
    for_each(space_, label, count(), user_views(atoms.scratch, {}, nullptr));
    by_number.copy(atoms.scratch, positions, dimensions(), true);
    if (velocities) by_number.copy(atoms.velocities, *velocities, dimensions(), true);
  }

  /// Sets the state and rebuilds the lists. If an atom is invalid, returns its number and keeps the
  /// old state.
  std::optional<int> copy_from(Rows<double> positions, Rows<double> velocities, Range block) {
    const AtomArrays atoms = stepper_.arrays();
    const auto first_invalid = to_buffer(space_, label, std::vector{StepStatus::no_atom});
    stepper_.forget_forces();
    if (!storage_.is_whole) {
      ByNumber by_number(stepper_, block);
      by_number.copy(atoms.scratch, std::exchange(positions, atoms.scratch), dimensions(), false);
      by_number.copy(atoms.forces, std::exchange(velocities, atoms.forces), dimensions(), false);
    }
    for_each(space_, label, count(), user_views(positions, velocities, first_invalid.data()));
    const int number =
        std::ranges::min(stepper_.ranks().all_gather(fetch(space_, first_invalid.data())));
    if (number != StepStatus::no_atom) return number;
    for (int axis = 0; axis < 3; ++axis) {
      copy_elements(space_, column(atoms.positions, axis), column(atoms.scratch, axis), count());
      copy_elements(space_, column(atoms.velocities, axis), column(atoms.forces, axis), count());
    }
    stepper_.rebuild_lists();
    return {};
  }

  /// The lists fix the order of the sums, so a checkpoint also holds the reference positions from
  /// which they were built. Loading rebuilds the lists from those first.
  void serialize(Archive& archive) {
    Index step = stepper_.cursor().step;
    PeriodicBox box = stepper_.reference_box();
    int refinement = stepper_.refinement();
    BathState bath = stepper_.bath();
    archive.value("step", step);
    archive.value("refinement", refinement);
    const Setup<Space>& setup = stepper_.setup;
    bath.serialize(
        archive, setup.pistons,
        setup.parameters.has_schedule() || setup.parameters.barostat.has_own_pressures());
    archive.part("box", box);
    std::optional<ByNumber<Space>> by_number(std::in_place, stepper_, stepper_.first_share());
    const auto columns = [&](const char* name, const auto& table, int width, bool is_table) {
      serialize_columns(archive, *by_number, name, table, width, is_table);
    };
    columns("image_", rows(storage_.images), 3, true);
    columns("origin_", rows(storage_.origins), 3, true);
    columns("listed_",
            archive.loading() ? stepper_.arrays().positions : stepper_.arrays().reference, 3,
            false);
    if (archive.loading()) {
      stepper_.restore_lists(step, box, refinement, bath);
      by_number.emplace(stepper_, stepper_.first_share());
    }
    columns("position_", stepper_.arrays().positions, 3, false);
    columns("velocity_", stepper_.arrays().velocities, 4, false);
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::transfer";

  Index count() const { return storage_.count; }
  int dimensions() const { return stepper_.reference_box().dimensions; }

  CopyUserViews user_views(const Rows<double>& positions, const Rows<double>& velocities,
                           int* first_invalid) const {
    return {stepper_.arrays(), rows(storage_.images), stepper_.box(), positions,
            velocities,        first_invalid};
  }

  /// Fills a device column with value_of(number), for the atoms that this rank starts with.
  template <class T, class ValueOf>
  void upload(const Strided<T>& to, const ValueOf& value_of) const {
    const Index first = stepper_.first_share().begin;
    std::vector<T> values(to_size(count()));
    for (Index i = 0; i < count(); ++i) values[to_size(i)] = static_cast<T>(value_of(first + i));
    scatter_from_host(space_, to, values.data(), count());
  }

  /// Saves or loads `width` columns of an array, or of a table by number, one at a time.
  template <class T>
  void serialize_columns(Archive& archive, ByNumber<Space>& by_number, const char* name,
                         const Rows<T>& stored, int width, bool is_table) {
    const Rows<T> numbered = by_number.template scratch<T>(1);
    const Range block = by_number.block();
    for (int field = 0; field < width; ++field) {
      const auto copy = [&](bool to_numbered) {
        const Rows<T> one{column(stored, field).data, stored.strides};
        is_table ? by_number.copy_table(one, numbered, 1, to_numbered)
                 : by_number.copy(one, numbered, 1, to_numbered);
      };
      if (!archive.loading()) copy(true);
      archive.array(space_, concat(name, field),
                    Buffer<T, Space>(numbered.data, to_size(block.count)),
                    Distribution{1, stepper_.setup.atoms(), block});
      if (archive.loading()) copy(false);
    }
  }

  Stepper<Space>& stepper_;
  const Space& space_ = stepper_.space;
  AtomStorage<Space>& storage_ = stepper_.storage;
};

}  // namespace ergodyn::detail::pair_forces
