// Keeps one rank's atoms and ghosts up to date; decomposition.hpp defines its domain.
//
// When the lists are built, atoms that have left the domain migrate to their new owners, with all
// their data. Then each rank receives ghosts: copies of the other ranks' atoms that are near its
// domain, which follow its own atoms in the arrays. A ghost is not shifted to a periodic image,
// since the tiles do that. Until the next build, only the ghosts' positions and embedding
// derivatives are sent again. Each atom sums its own force, so no force is ever sent.
#pragma once

#include <ergodyn/engines/pair_forces/detail/ranks/decomposition.hpp>
#include <ergodyn/engines/pair_forces/detail/term_storage.hpp>

namespace ergodyn::detail::pair_forces {

/// The data of an atom that a message carries.
enum class Carried {
  ghost,  ///< what the forces on other atoms depend on
  all,
};

/// Copies the data of some atoms into a message of doubles, or out of it.
struct PackAtoms {
  /// The position, the number and the type.
  static constexpr int ghost_width = 3 + 2;
  /// The reference position, the velocity, the origin, the image flags and the heat.
  static constexpr int owner_width = 4 * 3 + 1;

  AtomArrays atoms;
  int* numbers;
  std::uint8_t* types;
  Rows<int> images;
  Rows<double> origins;
  TermTables tables;
  RowList rows;
  double* message;
  Carried carried;
  bool packs;

  KOKKOS_FUNCTION int width() const {
    return ghost_width + tables.columns +
           (carried == Carried::all ? owner_width + 2 * tables.width : 0);
  }

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index i = rows[k];
    double* next = message + k * width();
    const auto copy = [&](auto& stored) {
      if (packs) {
        *next++ = stored;
      } else {
        stored = static_cast<std::remove_reference_t<decltype(stored)>>(*next++);
      }
    };
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) copy(atoms.positions(i, axis));
    copy(numbers[i]);
    copy(types[i]);
    for (int column = 0; column < tables.columns; ++column) copy(tables.properties(i, column));
    if (carried == Carried::ghost) return;
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) {
      copy(atoms.reference(i, axis));
      copy(atoms.velocities(i, axis));
      copy(origins(i, axis));
      copy(images(i, axis));
    }
    copy(atoms.velocities(i, heat_field));
    for (int column = 0; column < tables.width; ++column) {
      neighbours::SlotSource& partner = tables.partners[i * tables.width + column];
      int number = packs ? partner.particle() : 0;
      auto type = static_cast<std::uint8_t>(packs ? partner.type() : 0);
      copy(number);
      copy(type);
      if (!packs) partner = {number, {}, type};
    }
  }
};

/// Works on the storage of a Stepper. `buffer` is the position buffer that is current. All
/// functions but `reorder` are collective.
template <class Space>
class Domain {
 public:
  Domain(const Space& space, const Communicator& ranks, const PeriodicBox& box,
         AtomStorage<Space>& storage, TermStorage<Space>& terms,
         typename AtomStorage<Space>::LayoutOf layout)
      : space_(space),
        decomposition_(space, ranks, box),
        storage_(storage),
        terms_(terms),
        layout_(layout),
        copier_(space) {}

  /// The rows of the atoms and the ghosts.
  Index held() const { return storage_.count + ghosts_.received(); }

  /// Drops the ghosts, and sends each atom to the rank whose domain it is in.
  void migrate(int buffer, const PeriodicBox& box) {
    ghosts_ = {};
    const Routes routes = routes_within(0, box, storage_.arrays(buffer).positions);
    double* const arrivals =
        send_atoms(buffer, routes, upload_rows(space_, rows_, routes.rows()), Carried::all);
    const auto before = static_cast<int>(storage_.count);
    const auto after = static_cast<int>(before - routes.sent() + routes.received());
    reserve_rows(buffer, after);

    // The arrivals fill the holes, and then follow the last row. The last atoms fill the other
    // holes.
    std::vector<int> holes = routes.rows();
    std::sort(holes.begin(), holes.end());
    std::vector<int> last;
    for (int row = after; row < before; ++row) {
      if (!std::binary_search(holes.begin(), holes.end(), row)) last.push_back(row);
    }
    for (int row = before; row < after; ++row) holes.push_back(row);
    holes.resize(to_size(routes.received()) + last.size());
    const RowList to = upload_rows(space_, rows_, holes);
    unpack(buffer, {routes.received(), to.rows}, arrivals);
    unpack(buffer, {std::ssize(last), to.rows + routes.received()},
           pack(buffer, upload_rows(space_, ghost_rows_, last)));
    storage_.count = after;
  }

  /// Moves the atom in row order[i] to row i. There must be no ghosts.
  void reorder(int buffer, const int* order) {
    unpack(buffer, {storage_.count}, pack(buffer, {storage_.count, order}));
  }

  /// Fetches as ghosts the atoms within `distance` of this rank's domain.
  void fetch_ghosts(int buffer, const PeriodicBox& box, double distance) {
    ghosts_ = routes_within(distance, box, storage_.arrays(buffer).positions);
    double* const arrivals = send_atoms(
        buffer, ghosts_, upload_rows(space_, ghost_rows_, ghosts_.rows()), Carried::ghost);
    reserve_rows(buffer, held());
    unpack(buffer, {ghosts_.received(), nullptr, storage_.count}, arrivals, Carried::ghost);
  }

  /// Copies the first `width` columns of a table from the atoms to their ghosts on other ranks.
  void update_ghosts(const Rows<double>& table, int width) {
    copier_.copy(ghosts_, table, {ghosts_.sent(), ghost_rows_.data()}, table,
                 {ghosts_.received(), nullptr, storage_.count}, width);
  }

  /// The routes from this rank's atoms, at the given positions, to the domains within `distance`.
  Routes routes_within(double distance, const PeriodicBox& box, const Rows<double>& positions) {
    return decomposition_.routes_within(distance, box, positions, storage_.count);
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::migrate";

  PackAtoms packing(int buffer, const RowList& list, double* message, Carried carried,
                    bool packs) const {
    return {storage_.arrays(buffer),
            storage_.numbers[0].data(),
            storage_.types[0].data(),
            rows(storage_.images),
            rows(storage_.origins),
            terms_.tables(),
            list,
            message,
            carried,
            packs};
  }
  int width(Carried carried) const { return packing(0, {}, nullptr, carried, true).width(); }

  /// Packs some atoms into the outgoing message, and returns it.
  double* pack(int buffer, const RowList& list, Carried carried = Carried::all) {
    auto* const message = copier_.template outgoing<double>(list.count * width(carried));
    for_each(space_, label, list.count, packing(buffer, list, message, carried, true));
    return message;
  }

  void unpack(int buffer, const RowList& list, double* message,
              Carried carried = Carried::all) const {
    for_each(space_, label, list.count, packing(buffer, list, message, carried, false));
  }

  double* send_atoms(int buffer, const Routes& routes, const RowList& list, Carried carried) {
    pack(buffer, list, carried);
    return copier_.template send<double>(routes, width(carried));
  }

  /// Enlarges the storage to at least `count` rows. It keeps this rank's atoms, but not their
  /// forces.
  void reserve_rows(int buffer, Index count) {
    decomposition_.ranks().agree([&] {
      if (count <= storage_.capacity()) return;
      const auto capacity = static_cast<Index>(row_margin * static_cast<double>(count)) + 1;
      double* const kept = pack(buffer, {storage_.count});
      wait_for(space_);
      storage_ = AtomStorage<Space>(space_, storage_.count, false, capacity, layout_,
                                    storage_.inverse_masses);
      terms_.allocate_rows(space_, capacity);
      unpack(buffer, {storage_.count}, kept);
    });
  }

  Space space_;
  Decomposition<Space> decomposition_;
  AtomStorage<Space>& storage_;
  TermStorage<Space>& terms_;
  typename AtomStorage<Space>::LayoutOf layout_;
  RoutedCopy<Space> copier_;
  Routes ghosts_;
  Buffer<int, Space> ghost_rows_;  ///< the rows of `ghosts_`
  Buffer<int, Space> rows_;
};

}  // namespace ergodyn::detail::pair_forces
