// Sets and reads the state of the atoms from outside the time loop: the start, new velocities,
// snapshots, a user's Views and checkpoints. These list the atoms by number, whereas the device
// stores them sorted by cell; see storage.hpp.
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>

namespace ergodyn::detail::pair_forces {

/// Puts atom i on its site of a Crystal.
struct PlaceOnLattice {
  Rows<double> positions;
  LatticeSites sites;
  KOKKOS_FUNCTION void operator()(Index i) const { positions.set(i, sites(i)); }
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

/// Numbers the atoms, and clears their velocities, heat and image flags.
struct InitialiseAtoms {
  Rows<double> velocities;
  Rows<int> images;
  int* numbers;

  KOKKOS_FUNCTION void operator()(Index i) const {
    velocities.set(i, {});
    velocities(i, heat_field) = 0;
    images.set(i, {});
    numbers[i] = static_cast<int>(i);
  }
};

/// Copies unwrapped positions and velocities to or from a user's Views. Incoming values go to
/// `atoms.scratch` and `atoms.forces`, so that the state is unchanged if one is invalid.
struct CopyUserViews {
  AtomArrays atoms;
  Rows<int> images;
  PeriodicBox box;
  Rows<double> positions;
  Rows<double> velocities;
  int* first_invalid;  ///< receives the lowest invalid number; null to copy out to the Views

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int number = atoms.numbers[i];
    const Vector3 shift = box.span(vector_cast<double>(images[number]));
    if (first_invalid == nullptr) {
      const Vector3 unwrapped = atoms.positions[i] + shift;
      for (int axis = 0; axis < box.dimensions; ++axis) {
        positions(number, axis) = unwrapped[axis];
        velocities(number, axis) = atoms.velocities(i, axis);
      }
      return;
    }
    Vector3 position{};
    Vector3 v{};
    for (int axis = 0; axis < box.dimensions; ++axis) {
      position[axis] = positions(number, axis);
      v[axis] = velocities(number, axis);
    }
    if (!neighbours::image_in_range(box.fractional(position)) || !math::is_finite(squared(v)))
      Kokkos::atomic_fetch_min(first_invalid, number);
    atoms.scratch.set(i, difference(position, shift));
    atoms.forces.set(i, v);
  }
};

/// A short-lived helper that copies the state of a Stepper in or out.
template <class Space>
class Transfer {
 public:
  explicit Transfer(Stepper<Space>& stepper) : stepper_(stepper) {}

  /// Loads the start. Velocities that it lacks are left at 0, for `thermalize` to draw.
  void start(const PairStart& start) {
    const Setup<Space>& setup = stepper_.setup;
    std::vector<double> inverse_masses = setup.contents.masses;
    for (double& mass : inverse_masses) mass = 1 / (setup.units.kinetic * mass);
    storage_.inverse_masses = to_buffer(space_, label, inverse_masses);
    const AtomArrays atoms = stepper_.arrays();
    for_each(space_, label, count_,
             InitialiseAtoms{atoms.velocities, rows(storage_.images), storage_.numbers[0].data()});
    if (const Crystal* crystal = start.crystal) {
      for_each(space_, label, count_,
               PlaceOnLattice{atoms.positions,
                              LatticeSites(crystal->with_number_density(setup.parameters.units))});
      copy_from_host(space_, storage_.types[0].data(),
                     shuffled_types(setup.contents.counts, setup.force_field->type_key).data(),
                     count_);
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
    setup.force_field->draw_velocities(space_, count_, stepper_.arrays(), stepper_.cursor().step);
    const std::vector<double> sums = stepper_.totals({total::twice_kinetic, 4});
    const double* const p = &sums[total::momentum];
    const double mass = setup.units.kinetic * setup.contents.total_mass();
    const Vector3 mean = times(1 / mass, Vector3{p[0], p[1], p[2]});
    const double thermal = sums[total::twice_kinetic] - mass * squared(mean);
    const double factor = count_ > 1 ? std::sqrt(setup.degrees_of_freedom() *
                                                 (setup.units.boltzmann * temperature) / thermal)
                                     : 0;
    for_each(space_, "ergodyn::pair_forces::start", count_,
             AdjustVelocities{stepper_.arrays().velocities, mean, factor});
    stepper_.refresh_bath();
  }

  /// Copies a vector of each atom to the host, ordered by number. Overwrites the scratch positions.
  std::vector<Vector3> vectors_by_number(const Rows<double>& sorted) const {
    const Rows<double> scratch = stepper_.arrays().scratch;
    copy_by_number(sorted, scratch, 3, true);
    return download(scratch);
  }

  /// Copies the velocities to a table whose rows are by number, or back from it.
  void copy_velocities(const Rows<double>& numbered, bool to_numbered) const {
    copy_by_number(stepper_.arrays().velocities, numbered, 3, to_numbered);
  }

  /// Fills in the box, the wrapped positions, and the velocities, image flags and types of `atoms`,
  /// which must have none yet.
  void snapshot(Atoms& atoms) const {
    atoms.box = stepper_.box();
    atoms.positions = vectors_by_number(stepper_.arrays().positions);
    atoms.velocities = vectors_by_number(stepper_.arrays().velocities);
    atoms.images = download(rows(storage_.images));
    copy_by_number<std::uint8_t>({storage_.types[0].data(), {1, 0}},
                                 {storage_.types[1].data(), {1, 0}}, 1, true);
    for (const int type : to_vector(space_, storage_.types[1])) atoms.types.push_back(type + 1);
    for (std::size_t i = 0; i < atoms.positions.size(); ++i) {
      const Vector3 image = atoms.box.image_of(atoms.positions[i]);
      atoms.positions[i] = difference(atoms.positions[i], atoms.box.span(image));
      atoms.images[i] = atoms.images[i] + vector_cast<int>(image);
    }
  }

  /// Launches CopyUserViews, which copies out to the Views unless `first_invalid` is given.
  void copy_views(const Rows<double>& positions, const Rows<double>& velocities,
                  int* first_invalid = nullptr) const {
    for_each(space_, label, count_,
             CopyUserViews{stepper_.arrays(), rows(storage_.images), stepper_.box(), positions,
                           velocities, first_invalid});
  }

  /// Sets the state and rebuilds the lists. If an atom is invalid, returns its number and keeps the
  /// old state.
  std::optional<int> copy_from(const Rows<double>& positions, const Rows<double>& velocities) {
    const AtomArrays atoms = stepper_.arrays();
    const auto first_invalid = to_buffer(space_, label, std::vector{StepStatus::no_atom});
    stepper_.forget_forces();
    copy_views(positions, velocities, first_invalid.data());
    if (const int number = fetch(space_, first_invalid.data()); number != StepStatus::no_atom)
      return number;
    for (int axis = 0; axis < 3; ++axis) {
      copy_elements(space_, column(atoms.positions, axis), column(atoms.scratch, axis), count_);
      copy_elements(space_, column(atoms.velocities, axis), column(atoms.forces, axis), count_);
    }
    stepper_.rebuild_lists();
    return {};
  }

  /// The lists fix the order of the sums, so a checkpoint also holds the reference positions from
  /// which they were built. Loading rebuilds the lists from those first.
  void serialize(Archive& archive) {
    Index step = stepper_.cursor().step;
    PeriodicBox box = stepper_.reference_box();
    int refinement = stepper_.tiles.plan().refinement;
    BathState bath = stepper_.bath();
    archive.value("step", step);
    archive.value("refinement", refinement);
    const Setup<Space>& setup = stepper_.setup;
    bath.serialize(
        archive, setup.pistons,
        setup.parameters.has_schedule() || setup.parameters.barostat.has_own_pressures());
    for (int axis = 0; axis < 3; ++axis) {
      archive.value(concat("box/length_", axis), box.lengths[axis]);
      archive.value(concat("box/tilt_", axis), box.tilts[axis]);
      archive.value(concat("box/origin_", axis), box.origin[axis]);
      archive.array(space_, concat("image_", axis),
                    Kokkos::subview(storage_.images, Kokkos::ALL, axis));
      archive.array(space_, concat("origin_", axis),
                    Kokkos::subview(storage_.origins, Kokkos::ALL, axis));
    }
    const AtomArrays atoms = stepper_.arrays();
    serialize_columns(archive, "listed_", archive.loading() ? atoms.positions : atoms.reference, 3);
    if (archive.loading()) stepper_.restore_lists(step, box, refinement, bath);
    serialize_columns(archive, "position_", stepper_.arrays().positions, 3);
    serialize_columns(archive, "velocity_", stepper_.arrays().velocities, 4);
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::transfer";

  template <class T>
  static Strided<T> column(const Rows<T>& table, int field) {
    return {table.data + field * table.strides.field, table.strides.item};
  }

  /// Sets element i of a device column to value_of(i).
  template <class T, class ValueOf>
  void upload(const Strided<T>& to, const ValueOf& value_of) const {
    std::vector<T> values(to_size(count_));
    for (Index i = 0; i < count_; ++i) values[to_size(i)] = static_cast<T>(value_of(i));
    scatter_from_host(space_, to, values.data(), count_);
  }

  template <class T>
  std::vector<Array<T, 3>> download(const Rows<T>& from) const {
    std::vector<Array<T, 3>> all(to_size(count_));
    std::vector<T> values(all.size());
    for (int axis = 0; axis < 3; ++axis) {
      gather_to_host(space_, values.data(), column(from, axis), count_);
      for (std::size_t i = 0; i < all.size(); ++i) all[i][axis] = values[i];
    }
    return all;
  }

  template <class T>
  void copy_by_number(const Rows<T>& sorted, const Rows<T>& numbered, int width,
                      bool to_numbered) const {
    for_each(space_, label, count_,
             CopyByNumber<T>{sorted, numbered, storage_.numbers[0].data(), width, to_numbered});
  }

  /// Saves or loads `width` columns, ordered by number, through the scratch positions.
  void serialize_columns(Archive& archive, const std::string& name, const Rows<double>& sorted,
                         int width) {
    const auto& scratch = storage_.positions[to_size(1 - stepper_.cursor().buffer)];
    for (int field = 0; field < width; ++field) {
      const Rows<double> one{column(sorted, field).data, sorted.strides};
      if (!archive.loading()) copy_by_number(one, rows(scratch), 1, true);
      archive.array(space_, concat(name, field), Kokkos::subview(scratch, Kokkos::ALL, 0));
      if (archive.loading()) copy_by_number(one, rows(scratch), 1, false);
    }
  }

  Stepper<Space>& stepper_;
  const Space& space_ = stepper_.space;
  AtomStorage<Space>& storage_ = stepper_.storage;
  Index count_ = storage_.count;
};

}  // namespace ergodyn::detail::pair_forces
