// LinkSweep: the coloured sweep for values on links. It allocates fields, runs kernels over this
// rank's sites and exchanges halos. GaugeTheory is built on it; links.hpp has the layout.
//
// A link's update reads the other links of its plaquettes. Links with the same axis and colour
// share no plaquette, so a sweep is one parallel pass per axis and colour. Plaquettes also reach
// diagonal neighbours, so halos include edges as well as faces.
#pragma once

#include <ergodyn/comm/halo.hpp>
#include <ergodyn/engines/coloured_sweep/cuda/launcher.hpp>
#include <ergodyn/engines/gauge/detail/link_orders.hpp>
#include <ergodyn/policies/layout.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/reduce.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::sweep {

/// Adapts `body(LinkSite)` to for_each and to a sum, which count this rank's sites.
template <class Body>
struct AtSite {
  LinkGrid grid;
  Body body;

  KOKKOS_FUNCTION auto operator()(Index i) const { return body(grid[i]); }
};

/// Checks a lattice's size, and divides its cells among the ranks. `parts` is the number of ranks
/// along each axis; 0 or an empty list leaves that open. Throws an InputError if it cannot.
inline Cartesian decompose_links(const std::vector<Index>& size, const Communicator& ranks,
                                 const std::vector<Index>& parts) {
  require(size.size() >= 2 && size.size() <= max_axes, "size is ", join(size, "x"),
          "; it must have 2 to 4 sides");
  check_size(size, 1);
  require(parts.empty() || parts.size() == size.size(), "the grid of ranks is ", join(parts, "x"),
          "; it must have as many sides as the lattice");
  for (const Index part : parts)
    require_within<Index>("a side of the grid of ranks", part, 0, ranks.size());
  try {
    return {ranks, Geometry::of(size, 1).words.size, to_storage(parts, 0)};
  } catch (const InputError&) {
    throw InputError(concat("a lattice of ", join(size, "x"), " cannot be cut among ", ranks.size(),
                            " ranks", parts.empty() ? "" : " as " + join(parts, "x"),
                            "; each needs a site along each axis, and two along x"));
  }
}

/// The cells that this rank stores, ghosts included. It is a double, since it is used before the
/// size is known to fit.
inline double stored_cells(const Cartesian& decomposition) {
  double cells = 1;
  for (int axis = 0; axis < max_axes; ++axis)
    cells *= decomposition.mine().size[axis] + (decomposition.parts(axis) > 1 ? 2 : 0);
  return cells;
}

/// Runs kernels on fields of T. Under MPI, every rank makes the same calls.
template <class Space, class T>
class LinkSweep {
 public:
  LinkSweep(const Space& space, const std::vector<Index>& size, const Cartesian& decomposition)
      : space_(space),
        ranks_(decomposition.ranks()),
        halo_(space, decomposition, decomposition.mine(), 1, 2, Reach::edges),
        grid_{Geometry::of(size, 1), decomposition.mine(), halo_.whole()},
        launcher_(space) {
    const int dimensions = grid_.geometry.dimensions;
    for (int axis = 0; axis < dimensions; ++axis) axes_.push_back(storage_axis(axis, dimensions));
    launcher_.template plan_both_colours<T>(grid_);
  }

  const Space& space() const { return space_; }
  const Communicator& ranks() const { return ranks_; }
  const LinkGrid& grid() const { return grid_; }
  /// The storage axes that the lattice has, in increasing order.
  const std::vector<int>& axes() const { return axes_; }
  Workspace<Space>& workspace() { return workspace_; }

  /// Replaces `memory` with `fields` zeroed fields, one after another, unless it has room for them.
  void reserve(Buffer<T, Space>& memory, std::string_view label, int fields) const {
    const Index count = 2 * grid_.stored.cells() * fields;
    if (length(memory) < count) memory = zeros<T>(space_, label, count);
  }

  /// Field `number` of memory from reserve().
  SiteField<T> field(const Buffer<T, Space>& memory, int number) const {
    return {memory.data() + 2 * grid_.stored.cells() * number, 1,
            static_cast<int>(grid_.stored.cells())};
  }
  /// Views one field per axis in `memory`, starting at field `first`.
  template <class LayoutTag = SoA>
  Links<T> links(const Buffer<T, Space>& memory, int first = 0) const {
    const Strides strides = LayoutTag::strides(2 * grid_.stored.cells(), grid_.geometry.dimensions);
    SiteField<T> next = field(memory, first);
    next.stride = static_cast<int>(strides.item);
    Links<T> all{};
    for (const int axis : axes_) {
      all[axis] = next;
      next.data += strides.field;
    }
    return all;
  }

  /// Queues `rule(sites, count)` on the even sites and then on the odd ones. The rule changes the
  /// field `updated`, whose ghosts are refreshed after each colour.
  template <class Rule>
  void update(std::string_view label, const SiteField<T>& updated, const Rule& rule) {
    if (ranks_.size() == 1 && launcher_.template try_both_colours<T>(label, grid_, rule)) return;
    for (int colour = 0; colour < 2; ++colour) {
      halo_.overlap({&updated(colour, 0), 1, 0, updated.stride}, 1, [&](const Box& box) {
        launcher_.template update_links<T>(label, grid_, box, colour, rule);
      });
    }
  }

  /// As `update`, but only at the sites of `cells`, which are the tiles of one colour.
  template <class Rule>
  void update(std::string_view label, const SiteField<T>& updated, const Rule& rule,
              const TileCells& cells) {
    constexpr int sites_per_call = is_cpu<Space> ? 16 : 1;  // enough to fill a CPU's vectors
    constexpr int gpu_threads = 128;
    for (int colour = 0; colour < 2; ++colour) {
      for_each_irregular<gpu_threads>(space_, label,
                                      ceil_div(cells.indices.cells(), sites_per_call),
                                      TilePass<Rule, sites_per_call>{grid_, cells, rule, colour});
      halo_.start({&updated(colour, 0), 1, 0, updated.stride});
      halo_.finish();
    }
  }

  /// Queues `body(site)` for each owned site, in any order. It refreshes no ghosts.
  template <class Body>
  void for_each_site(std::string_view label, const Body& body) const {
    for_each(space_, label, grid_.sites(), AtSite<Body>{grid_, body});
  }

  /// Averages `term(site)`, an Array of doubles, over the whole lattice, with the accumulators of
  /// ReducerTag. Waits for the device.
  template <class ReducerTag, class Term>
  auto mean(std::string_view label, const Term& term) {
    using Value = decltype(term(LinkSite{}));
    const AtSite<Term> terms{grid_, term};
    auto total = fetch(
        space_, total_of<ReducerTag, Value>(space_, label, grid_.sites(), terms, workspace_), 1);
    ranks_.sum(total);
    Value mean = Summation<ReducerTag, Value>::value(total[0]);
    for (double& value : mean.values) value /= static_cast<double>(grid_.geometry.sites.cells());
    return mean;
  }

  /// Copies the neighbouring ranks' values into the ghosts.
  void fill_ghosts(const SiteField<T>& field) {
    halo_.start({field.data, 2, Index{field.cells} * field.stride, field.stride});
    halo_.finish();
  }
  void fill_ghosts(const Links<T>& links) {
    for (const int axis : axes_) fill_ghosts(links[axis]);
  }

  /// Archives the links as numbers of type Unit, in one table per axis and colour.
  template <class Unit>
  void serialize(Archive& archive, const Links<T>& links) {
    constexpr Index width = sizeof(T) / sizeof(Unit);
    for (std::size_t mu = 0; mu < axes_.size(); ++mu) {
      const SiteField<T> field = links[axes_[mu]];
      for (int colour = 0; colour < 2; ++colour) {
        archive.grid(
            space_, concat("axis_", mu, "/colour_", colour),
            reinterpret_cast<Unit*>(&field(colour, 0)),
            {grid_.geometry.words.size, grid_.owned, grid_.stored, width, width * field.stride});
      }
    }
    if (archive.loading()) fill_ghosts(links);
  }

 private:
  Space space_;
  Communicator ranks_;
  Halo<T, Space> halo_;
  LinkGrid grid_;
  std::vector<int> axes_;
  Launcher<Space> launcher_;
  Workspace<Space> workspace_;
};

}  // namespace ergodyn::detail::sweep
