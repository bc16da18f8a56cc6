// The coloured sweep for values on links. A link's rule may read across the diagonal of a square,
// so a sweep is a pass for each axis and colour, and ranks exchange edges too.
#pragma once

#include <ergodyn/comm/halo.hpp>
#include <ergodyn/engines/coloured_sweep/cuda/link_launcher.hpp>
#include <ergodyn/engines/coloured_sweep/detail/links.hpp>
#include <ergodyn/engines/coloured_sweep/detail/partition.hpp>
#include <ergodyn/policies/layout.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/detail/segment_sums.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::sweep {

template <class Body>
struct AtSite {
  LinkGrid grid;
  Body body;

  KOKKOS_FUNCTION void operator()(Index i) const { body(grid[i]); }
  KOKKOS_FUNCTION auto operator()(Index /*segment*/, Index i) const {
    return Summation<Exact, decltype(body(grid[i]))>::of(body(grid[i]));
  }
};

/// Checks a lattice, and cuts it among the ranks: `parts` along each of its axes, 0 for any number.
inline Cartesian cut_links(const std::vector<Index>& size, const Communicator& ranks,
                           const std::vector<Index>& parts) {
  require(size.size() >= 2 && size.size() <= most_axes, "size is ", join(size, "x"),
          "; it must have 2 to 4 sides");
  check_size(size, 1);
  require(parts.empty() || parts.size() == size.size(), "the grid of ranks is ", join(parts, "x"),
          "; it must have as many sides as the lattice");
  const Geometry geometry = Geometry::of(size, 1);
  Coordinates kept{};
  for (int axis = 0; axis < std::ssize(parts); ++axis) {
    require_within<Index>("a side of the grid of ranks", parts[to_size(axis)], 0, ranks.size());
    kept[kept_axis(axis, geometry.dimensions)] = static_cast<int>(parts[to_size(axis)]);
  }
  try {
    return {ranks, geometry.words.size, kept};
  } catch (const InputError&) {
    throw InputError(concat("a lattice of ", join(size, "x"), " cannot be cut among ", ranks.size(),
                            " ranks", parts.empty() ? "" : " as " + join(parts, "x"),
                            "; each needs a site along each axis, and two along x"));
  }
}

/// The most cells of a colour that this rank stores, with ghosts.
inline double stored_cells(const Cartesian& cut) {
  double cells = 1;
  for (int axis = 0; axis < most_axes; ++axis)
    cells *= cut.mine().size[axis] + (cut.parts(axis) > 1 ? 2 : 0);
  return cells;
}

/// Runs kernels over this rank's sites, and keeps the ghosts of their fields of T.
template <class Space, class T>
class LinkSweep {
 public:
  LinkSweep(const Space& space, const std::vector<Index>& size, const Cartesian& cut)
      : space_(space),
        ranks_(cut.ranks()),
        halo_(space, cut, cut.mine(), 1, 2, Reach::edges),
        grid_{Geometry::of(size, 1), cut.mine(), halo_.whole()},
        launcher_(space, grid_) {}

  const Space& space() const { return space_; }
  const Communicator& ranks() const { return ranks_; }
  const LinkGrid& grid() const { return grid_; }
  Workspace<Space>& workspace() { return workspace_; }

  /// Memory for that many fields.
  Buffer<T, Space> allocate(std::string_view label, int fields) const {
    return zeros<T>(space_, label, 2 * grid_.stored.cells() * fields);
  }
  /// Memory for a field on each axis, with any gaps that the layout leaves.
  template <class Rule>
  Buffer<T, Space> allocate_links(std::string_view label) const {
    return zeros<T>(space_, label,
                    span_of<Rule>(2 * grid_.stored.cells(), grid_.geometry.dimensions));
  }

  SiteField<T> field(const Buffer<T, Space>& memory, int number) const {
    return {memory.data() + 2 * grid_.stored.cells() * number, 1,
            static_cast<int>(grid_.stored.cells())};
  }
  /// A field for each axis, from field `first` of the memory.
  template <class Rule = SoA>
  Links<T> links(const Buffer<T, Space>& memory, int first = 0) const {
    const int dimensions = grid_.geometry.dimensions;
    const Strides strides = Rule::strides(2 * grid_.stored.cells(), dimensions);
    Links<T> all{};
    for (int axis = 0; axis < dimensions; ++axis) {
      SiteField<T>& one = all[kept_axis(axis, dimensions)] = field(memory, first);
      one.data += axis * strides.field;
      one.stride = static_cast<int>(strides.item);
    }
    return all;
  }

  template <class Visit>
  void for_each_axis(const Visit& visit) const {
    for (int axis = 0; axis < most_axes; ++axis) {
      if (grid_.has(axis)) visit(axis);
    }
  }

  /// `rule(sites, count)` updates `updated` at some sites of one colour; first the even ones.
  template <class Rule>
  void update(std::string_view label, const SiteField<T>& updated, const Rule& rule) {
    if (ranks_.size() == 1 && launcher_.both_colours(label, rule)) return;
    for (int colour = 0; colour < 2; ++colour) {
      halo_.overlap({&updated(colour, 0), 1, 0, updated.stride}, 1,
                    [&](const Box& box) { launcher_.pass(label, box, colour, rule); });
    }
  }

  /// `body(site)` for each of this rank's sites.
  template <class Body>
  void for_each_site(std::string_view label, const Body& body) const {
    for_each(space_, label, grid_.sites(), AtSite<Body>{grid_, body});
  }

  /// The mean of `term(site)` over the lattice, in a way that no split of the work changes.
  template <class Term>
  auto mean(std::string_view label, const Term& term) {
    using Value = decltype(term(LinkSite{}));
    using Sum = typename Summation<Exact, Value>::Sum;
    std::vector<Sum> total =
        fetch(space_,
              sum_segments(space_, label, Segments<Sum>{1, grid_.sites(), false, nullptr},
                           AtSite<Term>{grid_, term}, workspace_),
              1);
    ranks_.sum(total);
    Value mean = Summation<Exact, Value>::value(total[0]);
    for (double& value : mean.values) value /= static_cast<double>(grid_.geometry.sites.cells());
    return mean;
  }

  void fill_ghosts(const SiteField<T>& field) {
    halo_.start({field.data, 2, Index{field.cells} * field.stride, field.stride});
    halo_.finish();
  }
  void fill_ghosts(const Links<T>& links) {
    for_each_axis([&](int axis) { fill_ghosts(links[axis]); });
  }

  /// As numbers of the type Unit, in a table for each axis and colour.
  template <class Unit>
  void serialize(Archive& archive, const Links<T>& links) {
    constexpr Index width = sizeof(T) / sizeof(Unit);
    for_each_axis([&](int axis) {
      for (int colour = 0; colour < 2; ++colour) {
        archive.grid(
            space_,
            concat("axis_", std::min(axis, grid_.geometry.dimensions - 1), "/colour_", colour),
            reinterpret_cast<Unit*>(&links[axis](colour, 0)),
            {grid_.geometry.words.size, grid_.owned, grid_.stored, width,
             width * links[axis].stride});
      }
    });
    if (archive.loading()) fill_ghosts(links);
  }

 private:
  Space space_;
  Communicator ranks_;
  Halo<T, Space> halo_;
  LinkGrid grid_;
  LinkLauncher<Space, T> launcher_;
  Workspace<Space> workspace_;
};

}  // namespace ergodyn::detail::sweep
