// The pairs of particles within a cutoff, in a periodic box.
#pragma once

#include <ergodyn/policies/neighbours.hpp>
#include <ergodyn/primitives/detail/neighbours/pairs.hpp>
#include <ergodyn/primitives/detail/neighbours/tiles.hpp>

#include <optional>

namespace ergodyn {
namespace detail::neighbours {

/// Copies the user's positions into the box: anew, or into the images that they had at the build.
struct TakePositions {
  Rows<const double> given;
  PeriodicBox box;
  Rows<double> inside;
  Rows<double> listed;
  Rows<double> shifts;
  Gate gate;
  Index* lost;
  double leeway;  ///< negative to wrap them anew

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Vector3 at{given(i, 0), given(i, 1), box.dimensions == 3 ? given(i, 2) : 0};
    if (leeway < 0) {
      if (!within_range(box.image_of(at))) Kokkos::atomic_fetch_min(lost, i);
      shifts.set(i, box.span(box.image_of(at)));
      listed.set(i, difference(at, shifts[i]));
    }
    inside.set(i, difference(at, shifts[i]));
    if (leeway >= 0 && !(squared(difference(inside[i], listed[i])) <= leeway * leeway))
      gate.close();
  }
};

}  // namespace detail::neighbours

template <ExecutionSpace Space>
class NeighbourList {
 public:
  /// With a skin, the lists last until a particle has moved by half of it.
  template <class Rule = VerletLists>
  NeighbourList(const Space& space, Index particles, double cutoff, double skin = 0,
                Neighbours<Rule> /*policy*/ = {})
      : space_(space),
        cutoff_(cutoff),
        skin_(skin),
        tiles_(space, {particles, cutoff + skin, Rule::keeps_lists,
                       detail::neighbours::usual_tile<Space>(particles)}) {
    require_within<Index>("the number of particles", particles, 1, Buckets<Space>::most);
    require_within("cutoff", cutoff, 1e-15, 1e15);
    require_within("skin", skin, 0, 1e15);
    require_memory(space, "the particles", 72 * static_cast<double>(particles));
    for (auto* table : {&inside_, &listed_, &shifts_})
      *table =
          detail::allocate_table<double>(space, label, particles, 3, SoA::strides(particles, 3));
    signals_ = detail::allocate<Signals>(space, label, 1);
    lost_ = detail::allocate<Index>(space, label, 1);
  }

  /// Takes the present positions: a View of (particle, axis) in double, which may lie outside the
  /// box. Waits for the instance, and returns whether it had to build the lists again.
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
    const auto take = [&](double leeway) {
      using detail::rows;
      open_gate();
      for_each(space_, label, count,
               detail::neighbours::TakePositions{{positions.data(), rows(positions).strides},
                                                 box,
                                                 rows(inside_),
                                                 rows(listed_),
                                                 rows(shifts_),
                                                 gate(),
                                                 lost_.data(),
                                                 leeway});
    };
    if (built_for_ && same(*built_for_, box)) {
      take(skin_ / 2);
      if (signals().closed_by == Signals::open) return false;
    }
    const double bytes = tiles_.plan().bytes(box);
    if (!built_for_) require_memory(space_, "the lists of neighbours", bytes);
    built_for_.reset();
    detail::fill(space_, lost_.data(), 1, count);
    take(-1);
    const Index lost = to_vector(space_, lost_)[0];
    require(lost == count, "NeighbourList: particle ", lost, " is at no finite place, or over ",
            detail::neighbours::farthest_image, " boxes away");
    build(box);
    return true;
  }

  /// Calls `visit(i, j, d, r2)` in a kernel, for each particle i and each image of a particle j
  /// that is nearer than the cutoff. The Vector3 d points from j to i, and r2 is its square. Each
  /// pair comes twice; the calls for one i are made by one thread, in an order that repeats.
  template <class Visit>
  void for_each_pair(const std::string& name, const Visit& visit) const {
    require(built_for_.has_value(), "NeighbourList: update must come before for_each_pair");
    tiles_.sweep(name, gate(), detail::rows(inside_), nullptr,
                 detail::neighbours::VisitPairs<Visit>{tiles_.lists(), cutoff_ * cutoff_, visit});
  }

  /// Saves, loads or hashes what the lists were built from, for `archive.part(name, list)`. With a
  /// skin, the order of the pairs and the last bits of d depend on that, so a model must call this
  /// to resume to the same bits.
  template <class AnyArchive>
  void serialize(AnyArchive& archive) {
    PeriodicBox box = built_for_.value_or(PeriodicBox{.dimensions = 0});
    int refinement = tiles_.plan().refinement;
    archive.value("dimensions", box.dimensions);
    archive.value("refinement", refinement);
    if (archive.loading()) built_for_.reset();
    if (box.dimensions == 0) return;  // there are no lists yet
    for (int axis = 0; axis < 3; ++axis) {
      archive.value(concat("length_", axis), box.lengths[axis]);
      archive.value(concat("tilt_", axis), box.tilts[axis]);
      archive.value(concat("origin_", axis), box.origin[axis]);
      for (const auto& [name, table] :
           {std::pair{"inside_", &inside_}, {"listed_", &listed_}, {"shift_", &shifts_}})
        archive.array(space_, concat(name, axis), Kokkos::subview(*table, Kokkos::ALL, axis));
    }
    if (!archive.loading()) return;
    box.validate();
    tiles_.refine_to(refinement);
    build(box);
  }

 private:
  using Signals = detail::neighbours::Signals;
  static constexpr const char* label = "ergodyn::neighbours::positions";

  static bool same(const PeriodicBox& a, const PeriodicBox& b) {
    return a.dimensions == b.dimensions && squared(difference(a.lengths, b.lengths)) == 0 &&
           squared(difference(a.tilts, b.tilts)) == 0 &&
           squared(difference(a.origin, b.origin)) == 0;
  }

  detail::neighbours::Gate gate() const { return {signals_.data(), 0}; }
  void open_gate() { detail::fill(space_, signals_.data(), 1, Signals{}); }
  Signals signals() const { return to_vector(space_, signals_)[0]; }

  /// From `listed_`. Builds again until the buffers are large enough.
  void build(const PeriodicBox& box) {
    for (bool fits = false; !fits;) {
      open_gate();
      tiles_.sort(box, detail::rows(listed_), detail::buckets::OwnNumber{});
      tiles_.link(gate(), detail::rows(listed_), nullptr, false);
      const Signals needs = signals();
      fits = !needs.overflowed();
      if (!fits) tiles_.grow(needs);
    }
    built_for_ = box;
  }

  Space space_;
  double cutoff_;
  double skin_;
  detail::neighbours::Tiles<Space> tiles_;
  std::optional<PeriodicBox> built_for_;
  Table<double, Space> inside_;
  Table<double, Space> listed_;
  Table<double, Space> shifts_;
  Buffer<Signals, Space> signals_;
  Buffer<Index, Space> lost_;
};

}  // namespace ergodyn
