// NeighbourList: finds the pairs of particles within a cutoff in a periodic box, for models with
// short-range interactions. It uses a cell list, and by default Verlet lists with a skin;
// detail/neighbours/grid.hpp describes the method.
#pragma once

#include <ergodyn/policies/neighbours.hpp>
#include <ergodyn/primitives/detail/neighbours/tiled_cell_list.hpp>

#include <optional>

namespace ergodyn {

namespace detail::neighbours {

/// Copies the user's positions into the box. For a new build it wraps each one and records the
/// shift. Otherwise it applies the recorded shift, and reports a particle that has moved too far.
struct WrapPositions {
  Rows<const double> positions;
  PeriodicBox box;
  Rows<double> wrapped;    ///< the positions minus the shifts
  Rows<double> reference;  ///< `wrapped` at the last build
  Rows<double> shifts;
  LaunchGuard guard;
  Index* first_invalid;     ///< lowest particle that is not finite, or too far away
  double max_displacement;  ///< half the skin; negative for a new build

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Vector3 position{positions(i, 0), positions(i, 1),
                           box.dimensions == 3 ? positions(i, 2) : 0};
    if (max_displacement < 0) {
      if (!image_in_range(box.fractional(position))) Kokkos::atomic_fetch_min(first_invalid, i);
      shifts.set(i, box.span(box.image_of(position)));
      reference.set(i, difference(position, shifts[i]));
    }
    wrapped.set(i, difference(position, shifts[i]));
    if (max_displacement >= 0 &&
        !(squared(difference(wrapped[i], reference[i])) <= max_displacement * max_displacement))
      guard.cancel_later_launches();
  }
};

/// The device memory that a NeighbourList takes for its three tables of positions.
inline constexpr double position_bytes_per_particle = 3 * sizeof(Vector3);

}  // namespace detail::neighbours

/// The pairs of particles within a cutoff, in a periodic box of two or three dimensions. Call
/// `update` whenever the particles have moved, and then `for_each_pair`. The box may be triclinic,
/// thinner than the cutoff, and open along any axis.
template <ExecutionSpace Space>
class NeighbourList {
 public:
  /// Allocates for a fixed number of particles. Throws an InputError if a value is out of range, or
  /// the memory is too small.
  /// @param space the instance on which all kernels run
  /// @param particles from 1 to 2³¹ − 2
  /// @param cutoff in the units of the positions; from 10⁻¹⁵ to 10¹⁵
  /// @param skin 0 or more. The lists are kept until a particle has moved by half of it.
  /// @tparam Rule VerletLists, or CellSearch to store no lists
  template <class Rule = VerletLists>
  NeighbourList(const Space& space, Index particles, double cutoff, double skin = 0,
                Neighbours<Rule> /*policy*/ = {})
      : space_(space),
        cutoff_(cutoff),
        skin_(skin),
        tiles_(space, {particles, cutoff + skin, Rule::keeps_lists,
                       detail::neighbours::default_tile_size<Space>(particles)}) {
    require_within<Index>("the number of particles", particles, 1, Buckets<Space>::max_items);
    require_within("cutoff", cutoff, 1e-15, 1e15);
    require_within("skin", skin, 0, 1e15);
    const auto count = static_cast<double>(particles);
    require_memory(space, "the particles", detail::neighbours::position_bytes_per_particle * count);
    for (auto* table : {&wrapped_, &reference_, &shifts_})
      *table =
          detail::allocate_table<double>(space, label, particles, 3, SoA::strides(particles, 3));
    status_ = detail::allocate<QueueStatus>(space, label, 1);
    first_invalid_ = detail::allocate<Index>(space, label, 1);
  }

  /// Takes the present positions, and rebuilds the lists if the box has changed or a particle has
  /// moved by more than half the skin. Waits for the instance.
  ///
  /// Throws an InputError if a position is not finite or over 10⁹ box lengths away, or if the
  /// particles are too dense for the cutoff.
  /// @param box the periodic box
  /// @param positions a device View of double, indexed (particle, axis). It is copied, and its
  ///   points may lie outside the box.
  /// @return whether the lists were rebuilt
  template <class Positions>
  bool update(const PeriodicBox& box, const Positions& positions) {
    static_assert(Kokkos::SpaceAccessibility<Space, typename Positions::memory_space>::accessible,
                  "ergodyn: the positions must be where the instance can reach them");
    box.validate();
    const Index count = tiles_.plan().particles;
    require(static_cast<Index>(positions.extent(0)) == count &&
                static_cast<int>(positions.extent(1)) >= box.dimensions,
            "NeighbourList: the positions are ", positions.extent(0), " by ", positions.extent(1),
            ", not ", count, " by ", box.dimensions);
    const auto wrap = [&](double max_displacement) {
      using detail::rows, detail::neighbours::WrapPositions;
      const detail::Rows<const double> source{positions.data(), rows(positions).strides};
      reset_status();
      for_each(space_, label, count,
               WrapPositions{source, box, rows(wrapped_), rows(reference_), rows(shifts_), guard(),
                             first_invalid_.data(), max_displacement});
    };
    if (built_for_ && same(*built_for_, box)) {
      wrap(skin_ / 2);
      if (status().cancelled_after == QueueStatus::never) return false;
    }
    const double bytes = tiles_.plan().bytes(box);
    if (!built_for_) require_memory(space_, "the lists of neighbours", bytes);
    built_for_.reset();
    detail::fill(space_, first_invalid_.data(), 1, count);
    wrap(-1);
    const Index first_invalid = to_vector(space_, first_invalid_)[0];
    require(first_invalid == count, "NeighbourList: particle ", first_invalid,
            " has a position that is not finite, or is over ", detail::neighbours::max_image,
            " box lengths away");
    build(box);
    return true;
  }

  /// Calls `visit(i, j, d, r2)` in a kernel labelled `name`, for each particle i and each periodic
  /// image of a particle j within the cutoff. The Vector3 d points from j to i, and r2 is its
  /// square.
  ///
  /// Each pair is visited twice, once from each side. One thread makes all the calls for a given i,
  /// in a reproducible order, so it can add to that particle's data without atomics. Does not wait
  /// for the device. Throws an InputError unless an `update` has succeeded.
  template <class Visit>
  void for_each_pair(const std::string& name, const Visit& visit) const {
    require(built_for_.has_value(), "NeighbourList: update must come before for_each_pair");
    tiles_.traverse(
        name, guard(), detail::rows(wrapped_), nullptr,
        detail::neighbours::VisitPairs<Visit>{tiles_.lists(), cutoff_ * cutoff_, visit});
  }

  /// Saves, loads or hashes the positions from which the lists were built. Use it as
  /// `archive.part(name, list)`. With a skin, the order of the pairs and the last bits of d depend
  /// on those positions, so a model needs this to resume bit for bit.
  template <class AnyArchive>
  void serialize(AnyArchive& archive) {
    PeriodicBox box = built_for_.value_or(PeriodicBox{.dimensions = 0});
    int refinement = tiles_.plan().refinement;
    // The two lowest bits hold the dimensions, and the next three the open axes.
    int shape = box.dimensions + 4 * box.open[0] + 8 * box.open[1] + 16 * box.open[2];
    archive.value("dimensions", shape);
    box.dimensions = shape % 4;
    box.open = {(shape & 4) != 0, (shape & 8) != 0, (shape & 16) != 0};
    archive.value("refinement", refinement);
    if (archive.loading()) built_for_.reset();
    if (box.dimensions == 0) return;  // there are no lists yet
    box.serialize(archive);
    for (int axis = 0; axis < 3; ++axis) {
      for (const auto& [name, table] :
           {std::pair{"inside_", &wrapped_}, {"listed_", &reference_}, {"shift_", &shifts_}})
        archive.array(space_, concat(name, axis), Kokkos::subview(*table, Kokkos::ALL, axis));
    }
    if (!archive.loading()) return;
    box.validate();
    tiles_.set_refinement(refinement);
    build(box);
  }

 private:
  using QueueStatus = detail::neighbours::QueueStatus;
  static constexpr const char* label = "ergodyn::neighbours::positions";

  static bool same(const PeriodicBox& a, const PeriodicBox& b) {
    return a.dimensions == b.dimensions && std::ranges::equal(a.open.values, b.open.values) &&
           squared(difference(a.lengths, b.lengths)) == 0 &&
           squared(difference(a.tilts, b.tilts)) == 0 &&
           squared(difference(a.origin, b.origin)) == 0;
  }

  detail::neighbours::LaunchGuard guard() const { return {status_.data(), 0}; }
  void reset_status() { detail::fill(space_, status_.data(), 1, QueueStatus{}); }
  QueueStatus status() const { return to_vector(space_, status_)[0]; }

  /// Builds the lists from the reference positions, growing the buffers until they fit.
  void build(const PeriodicBox& box) {
    while (true) {
      reset_status();
      tiles_.sort(box, detail::rows(reference_), detail::buckets::IndexAsKey{});
      tiles_.build_lists(guard(), detail::rows(reference_), nullptr, false);
      const QueueStatus needed = status();
      if (!needed.overflowed()) break;
      tiles_.grow(needed);
    }
    built_for_ = box;
  }

  Space space_;
  double cutoff_;
  double skin_;
  detail::neighbours::TiledCellList<Space> tiles_;
  std::optional<PeriodicBox> built_for_;  ///< empty while there are no valid lists
  Table<double, Space> wrapped_;
  Table<double, Space> reference_;
  Table<double, Space> shifts_;
  Buffer<QueueStatus, Space> status_;
  Buffer<Index, Space> first_invalid_;
};

}  // namespace ergodyn
