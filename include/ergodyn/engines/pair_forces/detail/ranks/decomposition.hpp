// The spatial decomposition of molecular dynamics. A Cartesian grid of ranks cuts the box into
// domains of equal size, along its edges, and each rank owns the atoms that were in its domain when
// the lists were built. Along an open axis, the outermost domains reach to infinity.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/comm/detail/routes.hpp>
#include <ergodyn/core/periodic_box.hpp>
#include <ergodyn/primitives/compact.hpp>

namespace ergodyn::detail::pair_forces {

/// The grid of ranks whose domains have the least surface. Its cells are so fine that any number of
/// ranks fits.
inline Cartesian cartesian_for(const Communicator& ranks, const PeriodicBox& box) {
  constexpr double max_cells = 1 << 28;
  double widest = 0;
  for (int axis = 0; axis < box.dimensions; ++axis) widest = std::max(widest, box.width(axis));
  Coordinates cells{1, 1, 1, 1};
  for (int axis = 0; axis < box.dimensions; ++axis)
    cells[axis] = static_cast<int>(std::max(1.0, max_cells * box.width(axis) / widest));
  return {ranks, cells};
}

/// Each rank allocates this many rows for each that it needs.
inline constexpr double row_margin = 1.15;

/// The share of a uniform fluid's atoms for which a rank needs rows: its own, the ghosts within
/// `radius` of its domain, and the margin.
inline double held_share(const Communicator& ranks, const PeriodicBox& box, double radius) {
  const Cartesian grid = cartesian_for(ranks, box);
  double share = row_margin;
  for (int axis = 0; axis < box.dimensions; ++axis)
    share *= std::min(1.0, 1.0 / grid.parts(axis) + 2 * radius / box.width(axis));
  return share;
}

/// Finds the domains within some distance of a point, along each axis.
struct NearbyDomains {
  /// Consecutive positions in the grid of ranks, which may wrap around it.
  struct Span {
    int first;
    int count;
  };

  Array<Vector3, 3> reciprocal{};  ///< each gives a coordinate in units of domains
  Vector3 origin;
  Vector3 reach{};  ///< in domains
  Array<int, 3> parts{1, 1, 1};
  Array<int, 3> own{};     ///< this rank's position
  Array<bool, 3> wraps{};  ///< whether the search crosses the boundary

  /// With a `distance` of 0, it finds just the domain that owns the point.
  NearbyDomains(const Cartesian& grid, const PeriodicBox& box, double distance)
      : origin(box.origin) {
    for (int axis = 0; axis < box.dimensions; ++axis) {
      parts[axis] = grid.parts(axis);
      own[axis] = grid.position()[axis];
      reciprocal[axis] = times(1.0 * parts[axis], box.reciprocal_edge(axis));
      wraps[axis] = !box.open[axis] && distance > 0;
      const double edges = distance / box.width(axis);
      reach[axis] = parts[axis] * (wraps[axis] ? std::min(edges, 1.0) : edges);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Span along(int axis, const Vector3& point) const {
    if (parts[axis] == 1) return {0, 1};
    const double s = dot(reciprocal[axis], difference(point, origin));
    const auto domain = [&](double at) {
      return static_cast<int>(wraps[axis] ? ::floor(at)
                                          : math::min(math::max(at, 0.0), parts[axis] - 1.0));
    };
    const int first = domain(s - reach[axis]);
    return {first, math::min(domain(s + reach[axis]) - first + 1, parts[axis])};
  }
};

/// Whether an atom is near any domain but this rank's.
struct IsNearOtherDomain {
  NearbyDomains domains;
  Rows<double> positions;

  KOKKOS_FUNCTION bool operator()(Index i) const {
    bool is_near = false;
    ERGODYN_UNROLL_INNER
    for (int axis = 0; axis < 3; ++axis) {
      const NearbyDomains::Span span = domains.along(axis, positions[i]);
      is_near = is_near || span.count > 1 || span.first != domains.own[axis];
    }
    return is_near;
  }
};

/// An atom, and the domains that it is near.
struct NearAtom {
  int row;
  Array<NearbyDomains::Span, 3> spans;
};

struct DescribeNearAtoms {
  IsNearOtherDomain search;
  const Index* rows;
  NearAtom* atoms;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Vector3 position = search.positions[rows[k]];
    atoms[k] = {static_cast<int>(rows[k]),
                {search.domains.along(0, position), search.domains.along(1, position),
                 search.domains.along(2, position)}};
  }
};

/// Finds the ranks to which atoms must be sent.
template <class Space>
class Decomposition {
 public:
  Decomposition(const Space& space, const Communicator& ranks, const PeriodicBox& box)
      : space_(space), grid_(cartesian_for(ranks, box)) {}

  const Communicator& ranks() const { return grid_.ranks(); }

  /// The routes from each of `count` atoms to the other ranks whose domains are within `distance`
  /// of it. Those for a distance of 0 lead to the atoms' new owners. Collective.
  Routes routes_within(double distance, const PeriodicBox& box, const Rows<double>& positions,
                       Index count) {
    const char* const label = "ergodyn::pair_forces::domains";
    const IsNearOtherDomain search{{grid_, box, distance}, positions};
    Index* const rows = reserve_with_margin(space_, rows_, count + 1);
    compact(space_, label, count, search, rows_, Kokkos::subview(rows_, count), workspace_);
    const Index near = fetch(space_, rows + count);
    NearAtom* const atoms = reserve_with_margin(space_, near_, near);
    for_each(space_, label, near, DescribeNearAtoms{search, rows, atoms});

    std::vector<Routes::Route> routes;
    for (const auto& [row, spans] : fetch(space_, atoms, near)) {
      const Box domains{{spans[0].first, spans[1].first, spans[2].first, 0},
                        {spans[0].count, spans[1].count, spans[2].count, 1}};
      for (int k = 0; k < domains.cells(); ++k) {
        const int rank = grid_.rank_at(domains.at(k));
        if (rank != ranks().rank()) routes.push_back({row, rank});
      }
    }
    return {ranks(), routes};
  }

 private:
  Space space_;
  Cartesian grid_;
  Buffer<Index, Space> rows_;
  Buffer<NearAtom, Space> near_;
  Workspace<Space> workspace_;
};

}  // namespace ergodyn::detail::pair_forces
