// A rectangle of cells with periodic or mirrored ends: all that a stencil model needs but its
// stencils.
#pragma once

#include <ergodyn/engines/stencil/detail/access_check.hpp>
#include <ergodyn/engines/stencil/detail/gather.hpp>
#include <ergodyn/engines/stencil/walls.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {

struct DomainParameters {
  std::vector<Index> size{};  ///< in cells: one to three sides, x first
  int components = 1;
  int depth = 1;  ///< how many cells away a stencil reads
  std::array<Ends, 3> ends{};
  double spacing = 1;  ///< the side of a cell, for the axes of fields
  Communicator ranks{};
};

/// It starts as zeros. Its cells do not depend on the threads or the ranks. Every rank makes the
/// same calls.
template <std::floating_point T, ExecutionSpace Space>
class Domain {
 public:
  using Parameters = DomainParameters;

  Domain(const Space& space, const Parameters& parameters)
      : description_(validate(space, parameters)),
        given_(parameters),
        cut_(cut(parameters)),
        mine_(cut_.mine()),
        grid_(space, cut_,
              {cells(given_), with_ghosts(given_, mine_, &cut_), given_.components, given_.depth,
               given_.components, Reach::corners, mine_.begin[0]}),
        walls_(grid_.view(), {image(0), image(1), image(2)}, with_ghosts(given_, mine_)),
        checker_(space, given_.ranks) {}

  /// Throws the InputError that the constructor would, or describes it. Allocates nothing.
  static Description validate(const Space& space, const Parameters& given) {
    const std::string size = join(given.size, "x");
    require(!given.size.empty() && given.size.size() <= 3, "size is '", size,
            "'; it must have one to three sides");
    require_within("components", given.components, 1, 1024);
    require_within("depth", given.depth, 1, 16);
    require_positive("spacing", given.spacing);
    for (const Index side : given.size)
      require_within<Index>("a side of size", side, given.depth, 1 << 20);
    const Box mine = cut(given).mine();
    const Box all = with_ghosts(given, mine);
    const double bytes = 1.0 * sizeof(T) * given.components *
                         StencilGrid<T, Space>::padded_row(all.size[0]) * all.size[1] * all.size[2];
    const Index count = Box{{}, cells(given)}.cells();
    given.ranks.agree([&] {
      for (int axis = 0; axis < std::ssize(given.size); ++axis)
        require(mine.size[axis] >= given.depth, "size is ", size, ", which is too small for ",
                given.ranks.size(), " ranks");
      require_memory(space, concat(count, " cells"), bytes, given.ranks.size_on_node());
    });
    return {.name = "domain",
            .parameters = Json::Members{{"size", size}},
            .machine = machine_of(space),
            .ranks = given.ranks,
            .work_per_step = static_cast<double>(count),
            .work_unit = "cells",
            .bytes = bytes};
  }

  const Space& space() const { return grid_.space(); }
  const Parameters& parameters() const { return given_; }
  /// This rank's cells.
  const Box& mine() const { return mine_; }
  const GridView<T>& view() const { return grid_.view(); }

  /// Queues `stencil(cell)` for each of them, as `apply_stencil` does. It fills no ghosts.
  /// Throws an InputError if the stencil reads further than `depth`.
  template <class Stencil>
  void apply(std::string_view label, const Stencil& stencil) {
    checker_.check(label, stencil, view(), mine_, limits(0, given_.components));
    apply_stencil(label, grid_, mine_, stencil);
  }

  /// The same, and then fills the ghosts of the components that it changes. Throws an InputError if
  /// it stores any other.
  template <class Stencil>
  void apply(std::string_view label, const Stencil& stencil, int first, int count = 1) {
    require_components(first, count);
    checker_.check(label, stencil, view(), mine_, limits(first, count));
    apply_stencil(label, grid_, mine_, stencil);
    fill_ghosts(first, count);
  }

  /// Call it for the components that have changed, before a stencil reads their neighbours.
  void fill_ghosts(int first, int count = 1) {
    require_components(first, count);
    grid_.start_exchange(first, count);
    grid_.finish_exchange();
    walls_.fill(space(), "ergodyn::stencil::walls", first, count);
  }

  /// Of `term(cell)`, a number or an Array, over the whole domain. Waits for the instance. Its last
  /// bits depend on the ranks.
  template <class Term>
  auto sum(std::string_view label, const Term& term) {
    checker_.require_no_fault();
    const detail::stencil::ColumnSums<T, Term> sums{view(), mine_, term};
    const auto own = ergodyn::sum(space(), label, sums.columns().cells(), sums, workspace_);
    std::remove_const_t<decltype(own)> total{};
    for (const auto& part : given_.ranks.all_gather(own)) total = total + part;
    return total;
  }

  /// A component, whole, on every rank; of over 512³ cells, every second cell or fewer. The axes
  /// are 0 at the lower corner of the cell `origin`.
  Field field(const std::string& name, int component, const Coordinates& origin = {}) const {
    using namespace detail::stencil;
    require_components(component, 1);
    checker_.require_no_fault();
    const Box whole{{}, cells(given_)};
    const int every = sample_stride(whole, given_.ranks);
    Field field{name, {}, sample(space(), view(), component, whole, mine_, every, given_.ranks)};
    for (auto axis = static_cast<int>(given_.size.size()); axis-- > 0;) {
      const int count = thinned(whole, every).size[axis];
      const double low = (0.5 - 0.5 * every - origin[axis]) * given_.spacing;
      field.axes.push_back({concat("xyz"[axis]), count, low, low + count * every * given_.spacing});
    }
    return field;
  }

  /// One component. Loading fills its ghosts.
  void serialize(Archive& archive, const std::string& name, int component) {
    require_components(component, 1);
    checker_.require_no_fault();
    archive.grid(space(), name, view().data + component * view().pitch,
                 {cells(given_), mine_, grid_.stored()});
    if (archive.loading()) fill_ghosts(component);
  }

  /// That of a model with this name, and with these parameters beside the size and the ends.
  Description describe(const std::string& name, const Json::Members& parameters) const {
    Description model = description_;
    model.name = name;
    std::vector<Json> ends;
    ends.reserve(given_.size.size());
    for (std::size_t axis = 0; axis < given_.size.size(); ++axis)
      ends.emplace_back(given_.ends[axis] == Ends::mirrored ? "mirrored" : "periodic");
    model.parameters.emplace_back("ends", Json::array(ends));
    model.parameters.insert(model.parameters.end(), parameters.begin(), parameters.end());
    return model;
  }

 private:
  static Coordinates cells(const Parameters& given) {
    Coordinates all{1, 1, 1, 1};
    std::copy(given.size.begin(), given.size.end(), all.values);
    return all;
  }

  static Cartesian cut(const Parameters& given) { return {given.ranks, cells(given)}; }

  /// If `ranks` is given, only where no halo adds them.
  static Box with_ghosts(const Parameters& given, Box box, const Cartesian* ranks = nullptr) {
    for (int axis = 0; axis < std::ssize(given.size); ++axis) {
      if (ranks == nullptr || ranks->parts(axis) == 1)
        box = box.along(axis, box.begin[axis] - given.depth, box.size[axis] + 2 * given.depth);
    }
    return box;
  }

  detail::stencil::Image image(int axis) const {
    return detail::stencil::Image::of(cells(given_)[axis], given_.ends[to_size(axis)],
                                      cut_.parts(axis) > 1);
  }

  detail::stencil::AccessLimits limits(int first_stored, int stored) const {
    Array<int, 3> depth{};
    std::fill_n(depth.values, given_.size.size(), given_.depth);
    return {depth, given_.components, first_stored, stored};
  }

  void require_components(int first, int count) const {
    require(first >= 0 && count > 0 && count <= given_.components - first, "the domain has ",
            given_.components, " components, and so not ", count, " from number ", first);
  }

  Description description_;
  Parameters given_;
  Cartesian cut_;
  Box mine_;
  StencilGrid<T, Space> grid_;
  detail::stencil::Walls<T> walls_;
  detail::stencil::AccessChecker<Space> checker_;
  Workspace<Space> workspace_;
};

}  // namespace ergodyn
