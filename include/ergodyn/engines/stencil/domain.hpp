// Domain: fields on a rectangular grid with periodic or mirrored boundaries, decomposed among MPI
// ranks. It gives a stencil model everything but the stencils: ghost cells, sums, output fields,
// checkpoints and a description. examples/cahn-hilliard shows a whole model.
#pragma once

#include <ergodyn/engines/stencil/detail/access_check.hpp>
#include <ergodyn/engines/stencil/detail/boundaries.hpp>
#include <ergodyn/engines/stencil/detail/gather.hpp>
#include <ergodyn/engines/stencil/detail/policies.hpp>

namespace ergodyn {

/// The boundary condition at both ends of an axis.
enum class Ends {
  periodic,  ///< the axis wraps round
  mirrored,  ///< reflected in the last cell's outer face: zero flux (Neumann)
};

/// The shape of a Domain.
struct DomainParameters {
  /// Cells along one to three axes, x first; each from `depth` to 2²⁰.
  std::vector<Index> size{};
  int components = 1;          ///< values per cell; 1 to 1024
  int depth = 1;               ///< how many cells away a stencil may read; 1 to 16
  std::array<Ends, 3> ends{};  ///< boundary conditions along x, y and z
  double spacing = 1;          ///< side of a cell, for the axes of output fields; above 0
  Communicator ranks{};        ///< the ranks that share the grid
};

/// Fields of type T on a grid of one to three dimensions, which start at zero.
///
/// The values do not depend on the layout, or on the number of threads or ranks. Every rank must
/// make the same calls in the same order.
/// @tparam Policies in any order: `Reducer<>` for sum(), by default Tree; and `Layout<>` for the
/// components, by default SoA
template <std::floating_point T, ExecutionSpace Space, class... Policies>
class Domain {
  static_assert(detail::PolicyKinds<Reducer, Layout>::accepts<Policies...>);
  using ReducerTag = detail::stencil::ReducerOf<Policies...>;
  using LayoutTag = detail::stencil::LayoutOf<Policies...>;
  using Grid = StencilGrid<T, Space, Layout<LayoutTag>>;

 public:
  using Parameters = DomainParameters;  ///< the constructor's argument
  using View = GridView<T, LayoutTag>;  ///< the type of view()
  using Cell = GridCell<T, LayoutTag>;  ///< the argument of a term of sum()

  /// Allocates this rank's part of the grid. Throws an InputError as validate() does.
  Domain(const Space& space, const Parameters& parameters)
      : description_(validate(space, parameters)),
        parameters_(parameters),
        decomposition_(parameters.ranks, cells(parameters)),
        mine_(decomposition_.mine()),
        grid_(space, decomposition_,
              {cells(parameters_), with_ghosts(parameters_, mine_, &decomposition_),
               parameters_.components, parameters_.depth, parameters_.components, Reach::corners,
               mine_.begin[0]}),
        boundaries_(grid_.view(), {image_map(0), image_map(1), image_map(2)},
                    with_ghosts(parameters_, mine_)),
        checker_(space, parameters_.ranks) {}

  /// Describes the domain without allocating it. Throws an InputError if a parameter is out of
  /// range, if the grid is too small for the ranks, or if it does not fit in memory. Collective.
  static Description validate(const Space& space, const Parameters& parameters) {
    const std::string size = join(parameters.size, "x");
    require(!parameters.size.empty() && parameters.size.size() <= 3, "size is '", size,
            "'; it must have one to three sides");
    require_within("components", parameters.components, 1, 1024);
    require_within("depth", parameters.depth, 1, 16);
    require_positive("spacing", parameters.spacing);
    for (const Index side : parameters.size)
      require_within<Index>("a side of size", side, parameters.depth, 1 << 20);
    const Box mine = Cartesian(parameters.ranks, cells(parameters)).mine();
    const Box all = with_ghosts(parameters, mine);
    const double bytes = sizeof(T) *
                         static_cast<double>(Grid::elements_per_cell(parameters.components)) *
                         Grid::padded_row(all.size[0]) * all.size[1] * all.size[2];
    const Index count = Box{{}, cells(parameters)}.cells();
    parameters.ranks.agree([&] {
      for (int axis = 0; axis < std::ssize(parameters.size); ++axis)
        require(mine.size[axis] >= parameters.depth, "size is ", size, ", which is too small for ",
                parameters.ranks.size(), " ranks");
      require_memory(space, concat(count, " cells"), bytes, parameters.ranks.size_on_node());
    });
    return detail::stencil::with_policies<ReducerTag, LayoutTag>(
        {.name = "domain",
         .parameters = Json::Members{{"size", size}},
         .machine = machine_of(space),
         .ranks = parameters.ranks,
         .work_per_step = static_cast<double>(count),
         .work_unit = "cells",
         .bytes = bytes});
  }

  /// The execution space instance on which all work is queued.
  const Space& space() const { return grid_.space(); }
  /// The parameters that the domain was built with.
  const Parameters& parameters() const { return parameters_; }
  /// The cells that this rank owns.
  const Box& mine() const { return mine_; }
  /// Direct access to this rank's cells and ghosts, for kernels.
  const View& view() const { return grid_.view(); }

  /// Queues `stencil(cell)` for each of this rank's cells, as apply_stencil() does, and fills no
  /// ghosts. Throws an InputError if the stencil reads further than `depth`.
  template <class Stencil>
  void apply(std::string_view label, const Stencil& stencil) {
    checker_.check(label, stencil, view(), mine_, limits(0, parameters_.components));
    apply_stencil(label, grid_, mine_, stencil);
  }

  /// Queues `stencil(cell)` for each of this rank's cells, and then fills the ghosts of `count`
  /// components from `first`. Throws an InputError if the stencil reads further than `depth` or
  /// stores any other component. Collective.
  template <class Stencil>
  void apply(std::string_view label, const Stencil& stencil, int first, int count = 1) {
    require_components(first, count);
    checker_.check(label, stencil, view(), mine_, limits(first, count));
    apply_stencil(label, grid_, mine_, stencil);
    fill_ghosts(first, count);
  }

  /// Fills the ghosts of `count` components from `first`. Call it after those components have
  /// changed, and before a stencil reads their neighbours. Collective.
  void fill_ghosts(int first, int count = 1) {
    require_components(first, count);
    grid_.start_exchange(first, count);
    grid_.finish_exchange();
    boundaries_.fill(space(), first, count);
  }

  /// The sum of `term(cell)` over the whole domain. `term` takes a Cell and returns a number or an
  /// Array. The last bits depend on the number of ranks, except with `Reducer<Exact>`. Waits for
  /// the device. Collective.
  template <class Term>
  auto sum(std::string_view label, const Term& term) {
    checker_.require_no_fault();
    using Sums = detail::stencil::ColumnSums<T, LayoutTag, ReducerTag, Term>;
    const Sums sums{view(), mine_, term};
    return detail::stencil::sum_over_ranks<ReducerTag, typename Sums::Value>(
        space(), label, sums.columns().cells(), sums, workspace_, parameters_.ranks);
  }

  /// A host copy of one whole component, on every rank. If the copies on a node would exceed 512³
  /// cells in all, only every k-th cell along each axis is taken, for the least k that fits. The
  /// field's axes are 0 at the lower corner of the cell `origin`. Waits for the device. Collective.
  Field field(const std::string& name, int component, const Coordinates& origin = {}) const {
    using namespace detail::stencil;
    require_components(component, 1);
    checker_.require_no_fault();
    const Box whole{{}, cells(parameters_)};
    const Communicator& ranks = parameters_.ranks;
    int stride = 1;
    while (subsampled(whole, stride).cells() * ranks.size_on_node() > Index{1} << 27) ++stride;
    stride = ranks.all_gather(stride)[0];
    Field field{name, {}, gather_samples(space(), view(), component, whole, mine_, stride, ranks)};
    for (auto axis = static_cast<int>(parameters_.size.size()); axis-- > 0;) {
      const int count = subsampled(whole, stride).size[axis];
      const double low = (0.5 - 0.5 * stride - origin[axis]) * parameters_.spacing;
      field.axes.push_back(
          {concat("xyz"[axis]), count, low, low + count * stride * parameters_.spacing});
    }
    return field;
  }

  /// Saves or loads one component under `name`. Loading also fills its ghosts. Collective.
  void serialize(Archive& archive, const std::string& name, int component) {
    require_components(component, 1);
    checker_.require_no_fault();
    archive.grid(space(), name, view().data + component * view().pitch,
                 {.cells = cells(parameters_),
                  .mine = mine_,
                  .stored = grid_.stored(),
                  .pitch = view().step()});
    if (archive.loading()) fill_ghosts(component);
  }

  /// The Description of a model on this domain. Its parameters are the size, any reducer
  /// but Tree, and the ends, followed by the model's own `parameters`.
  Description describe(const std::string& name, const Json::Members& parameters) const {
    Description model = description_;
    model.name = name;
    std::vector<Json> ends;
    ends.reserve(parameters_.size.size());
    for (std::size_t axis = 0; axis < parameters_.size.size(); ++axis)
      ends.emplace_back(parameters_.ends[axis] == Ends::mirrored ? "mirrored" : "periodic");
    model.parameters.emplace_back("ends", Json::array(ends));
    model.parameters.insert(model.parameters.end(), parameters.begin(), parameters.end());
    return model;
  }

 private:
  static Coordinates cells(const Parameters& parameters) {
    Coordinates all{1, 1, 1, 1};
    std::copy(parameters.size.begin(), parameters.size.end(), all.values);
    return all;
  }

  /// Widens a box by `depth` along each axis of the domain. If `ranks` is given, the axes that are
  /// divided among ranks are left alone, since the StencilGrid adds their ghosts.
  static Box with_ghosts(const Parameters& parameters, Box box, const Cartesian* ranks = nullptr) {
    for (int axis = 0; axis < std::ssize(parameters.size); ++axis) {
      if (ranks == nullptr || ranks->parts(axis) == 1)
        box = box.along(axis, box.begin[axis] - parameters.depth,
                        box.size[axis] + 2 * parameters.depth);
    }
    return box;
  }

  detail::stencil::ImageMap image_map(int axis) const {
    const int length = cells(parameters_)[axis];
    if (parameters_.ends[to_size(axis)] == Ends::mirrored) return {length, -1, -1, 2 * length - 1};
    // A periodic axis that is divided among ranks needs no copies, since its halo exchange wraps.
    const int shift = decomposition_.parts(axis) > 1 ? 0 : length;
    return {length, 1, shift, -shift};
  }

  detail::stencil::AccessLimits limits(int first_stored, int stored) const {
    Array<int, 3> depth{};
    std::fill_n(depth.values, parameters_.size.size(), parameters_.depth);
    return {depth, parameters_.components, first_stored, stored};
  }

  void require_components(int first, int count) const {
    require(first >= 0 && count > 0 && count <= parameters_.components - first, "the domain has ",
            parameters_.components, " components, but ", count,
            " are asked for, starting at component ", first);
  }

  Description description_;
  Parameters parameters_;
  Cartesian decomposition_;
  Box mine_;
  Grid grid_;
  detail::stencil::BoundaryGhosts<T, LayoutTag> boundaries_;
  detail::stencil::AccessChecker<Space> checker_;
  Workspace<Space> workspace_;
};

}  // namespace ergodyn
