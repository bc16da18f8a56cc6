// Moves the atoms between the device and a start, a snapshot, a user's Views or a checkpoint. All
// of those have them in the order of their numbers.
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::pair_forces {

/// Gives the atoms their numbers, and no heat or images.
struct Enrol {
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

/// Between a user's Views, with positions unwrapped, and the spare tables or the state.
struct Exchange {
  Arrays atoms;
  Rows<int> images;
  PeriodicBox box;
  Rows<double> positions;
  Rows<double> velocities;
  int* bad;  ///< null to give them out

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int number = atoms.numbers[i];
    const Vector3 shift = box.span(converted<double>(images[number]));
    Vector3 at = bad == nullptr ? atoms.positions[i] + shift : Vector3{};
    Vector3 v = bad == nullptr ? atoms.velocities[i] : Vector3{};
    for (int axis = 0; axis < box.dimensions; ++axis) {
      (bad == nullptr ? positions(number, axis) : at[axis]) =
          bad == nullptr ? at[axis] : positions(number, axis);
      (bad == nullptr ? velocities(number, axis) : v[axis]) =
          bad == nullptr ? v[axis] : velocities(number, axis);
    }
    if (bad == nullptr) return;
    if (!neighbours::within_range(box.image_of(at)) || !math::is_finite(squared(v)))
      Kokkos::atomic_fetch_min(bad, number);
    atoms.spare.set(i, difference(at, shift));
    atoms.forces.set(i, v);
  }
};

template <class Space>
class Transfer {
 public:
  explicit Transfer(Stepper<Space>& stepper)
      : stepper_(stepper),
        space_(stepper.space()),
        storage_(stepper.storage()),
        count_(storage_.count) {}

  /// All but velocities that are to be drawn.
  void start(const PairStart& start) {
    const Setup<Space>& setup = stepper_.setup();
    std::vector<double> inverse_masses = setup.masses;
    for (double& mass : inverse_masses) mass = 1 / mass;
    storage_.inverse_masses = to_buffer(space_, label, inverse_masses);
    const Arrays atoms = stepper_.arrays();
    for_each(space_, label, count_,
             Enrol{atoms.velocities, rows(storage_.images), storage_.numbers[0].data()});
    if (const Crystal* crystal = start.crystal) {
      for_each(space_, label, count_,
               PlaceOnLattice{atoms.positions, crystal->spacing(), crystal->cells[0],
                              crystal->cells[1], crystal->basis()});
      copy_from_host(space_, storage_.types[0].data(),
                     shuffled_types(setup.counts, setup.key(type_stream)).data(), count_);
      return;
    }
    const Atoms& given = *start.atoms;
    const bool flat = given.box.dimensions == 2;
    for (int axis = 0; axis < 3; ++axis) {
      const bool absent = flat && axis == 2;
      upload(column(atoms.positions, axis),
             [&](Index i) { return absent ? 0 : given.positions[to_size(i)][axis]; });
      upload(column(atoms.velocities, axis), [&](Index i) { return given.velocity(i)[axis]; });
      upload(column(rows(storage_.images), axis),
             [&](Index i) { return absent ? 0 : given.image(i)[axis]; });
    }
    upload(strided(storage_.types[0]), [&](Index i) { return given.type(i) - 1; });
  }

  std::vector<Vector3> vectors(const Rows<double>& sorted) const {
    const Rows<double> spare = stepper_.arrays().spare;
    by_number(sorted, spare, 3, true);
    return download(spare);
  }

  void snapshot(Atoms& atoms) const {
    atoms.box = stepper_.box();
    atoms.positions = vectors(stepper_.arrays().positions);
    atoms.velocities = vectors(stepper_.arrays().velocities);
    atoms.images = download(rows(storage_.images));
    by_number<std::uint8_t>({storage_.types[0].data(), {1, 0}}, {storage_.types[1].data(), {1, 0}},
                            1, true);
    atoms.types.clear();
    for (const int type : to_vector(space_, storage_.types[1])) atoms.types.push_back(type + 1);
    for (std::size_t i = 0; i < atoms.positions.size(); ++i) {
      const Vector3 image = atoms.box.image_of(atoms.positions[i]);
      atoms.positions[i] = difference(atoms.positions[i], atoms.box.span(image));
      atoms.images[i] = atoms.images[i] + converted<int>(image);
    }
  }

  void give(const Rows<double>& positions, const Rows<double>& velocities) const {
    for_each(space_, label, count_,
             Exchange{stepper_.arrays(), rows(storage_.images), stepper_.box(), positions,
                      velocities, nullptr});
  }

  /// Returns the number of an atom that is not sound, having changed nothing; or none.
  std::optional<int> take(const Rows<double>& positions, const Rows<double>& velocities) {
    const Arrays atoms = stepper_.arrays();
    const auto bad = to_buffer(space_, label, std::vector{Control::nobody});
    stepper_.forget_forces();
    for_each(
        space_, label, count_,
        Exchange{atoms, rows(storage_.images), stepper_.box(), positions, velocities, bad.data()});
    if (const int number = to_vector(space_, bad)[0]; number != Control::nobody) return number;
    for (int axis = 0; axis < 3; ++axis) {
      copy_elements(space_, column(atoms.positions, axis), column(atoms.spare, axis), count_);
      copy_elements(space_, column(atoms.velocities, axis), column(atoms.forces, axis), count_);
    }
    stepper_.relist();
    return {};
  }

  /// The lists decide the order of the sums, so the positions at which they were made are state
  /// too.
  void serialize(Archive& archive) {
    Index step = stepper_.cursor().step;
    PeriodicBox box = stepper_.listed_box();
    int refinement = stepper_.tiles().plan().refinement;
    Bath bath = stepper_.bath();
    archive.value("step", step);
    archive.value("refinement", refinement);
    bath.for_each_number(
        [&](const std::string& name, double& number) { archive.value("bath/" + name, number); });
    for (int axis = 0; axis < 3; ++axis) {
      archive.value(concat("box/length_", axis), box.lengths[axis]);
      archive.value(concat("box/tilt_", axis), box.tilts[axis]);
      archive.value(concat("box/origin_", axis), box.origin[axis]);
      archive.array(space_, concat("image_", axis),
                    Kokkos::subview(storage_.images, Kokkos::ALL, axis));
      archive.array(space_, concat("origin_", axis),
                    Kokkos::subview(storage_.origins, Kokkos::ALL, axis));
    }
    fields(archive, "listed_",
           archive.loading() ? stepper_.arrays().positions : stepper_.arrays().listed, 3);
    if (archive.loading()) stepper_.relist_as(step, box, refinement, bath);
    fields(archive, "position_", stepper_.arrays().positions, 3);
    fields(archive, "velocity_", stepper_.arrays().velocities, 4);
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::transfer";

  template <class T>
  static Strided<T> column(const Rows<T>& table, int field) {
    return {table.data + field * table.strides.field, table.strides.item};
  }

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
  void by_number(const Rows<T>& sorted, const Rows<T>& numbered, int width,
                 bool to_numbered) const {
    for_each(space_, label, count_,
             ByNumber<T>{sorted, numbered, storage_.numbers[0].data(), width, to_numbered});
  }

  void fields(Archive& archive, const std::string& name, const Rows<double>& sorted, int width) {
    const auto& spare = storage_.positions[to_size(1 - stepper_.cursor().side)];
    for (int field = 0; field < width; ++field) {
      const Rows<double> one{column(sorted, field).data, sorted.strides};
      if (!archive.loading()) by_number(one, rows(spare), 1, true);
      archive.array(space_, concat(name, field), Kokkos::subview(spare, Kokkos::ALL, 0));
      if (archive.loading()) by_number(one, rows(spare), 1, false);
    }
  }

  Stepper<Space>& stepper_;
  const Space& space_;
  Storage<Space>& storage_;
  Index count_;
};

}  // namespace ergodyn::detail::pair_forces
