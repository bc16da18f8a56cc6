// LinkField: the memory of a few fields with one value per site, such as the links along each axis,
// with the exchange of their halos and their checkpoints.
//
// Plaquettes reach diagonal neighbours, so halos include edges as well as faces.
#pragma once

#include <ergodyn/comm/halo.hpp>
#include <ergodyn/engines/coloured_sweep/detail/decomposition.hpp>
#include <ergodyn/engines/gauge/detail/links.hpp>
#include <ergodyn/policies/layout.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::gauge {

/// The division of a lattice among ranks.
struct LinkDomain {
  Cartesian decomposition;  ///< of the cells
  LinkGrid grid;
  int depth;  ///< of the halo, in cells

  /// Checks a lattice's size, and divides it. `parts` is the number of ranks along each axis; 0 or
  /// an empty list leaves that open. Throws an InputError if it cannot.
  static LinkDomain of(const std::vector<Index>& size, const Communicator& ranks,
                       const std::vector<Index>& parts, int depth) {
    require(size.size() >= 2 && size.size() <= max_axes, "size is ", join(size, "x"),
            "; it must have 2 to 4 sides");
    sweep::check_size(size, 1);
    require(parts.empty() || parts.size() == size.size(), "the grid of ranks is ", join(parts, "x"),
            "; it must have as many sides as the lattice");
    for (const Index part : parts)
      require_within<Index>("a side of the grid of ranks", part, 0, ranks.size());
    const sweep::Geometry geometry = sweep::Geometry::of(size, 1);
    try {
      const Cartesian decomposition(ranks, geometry.words.size, sweep::to_storage(parts, 0));
      const Box owned = decomposition.mine();
      Box stored = owned;
      for (int axis = 0; axis < max_axes; ++axis) {
        if (decomposition.parts(axis) == 1) continue;
        require(geometry.words.size[axis] / decomposition.parts(axis) >= depth, "too thin");
        stored = stored.along(axis, owned.begin[axis] - depth, owned.size[axis] + 2 * depth);
      }
      constexpr int max_column_planes = 6;
      int planes = max_column_planes;
      while (owned.size[2] % planes != 0) --planes;
      return {decomposition, {geometry, owned, stored, planes}, depth};
    } catch (const InputError&) {
      throw InputError(concat("a lattice of ", join(size, "x"), " cannot be cut among ",
                              ranks.size(), " ranks",
                              parts.empty() ? "" : " as " + join(parts, "x"), "; each needs ",
                              depth == 1 ? "a site" : concat(depth, " sites"),
                              " along each axis, and twice that along x"));
    }
  }

  /// The sites that this rank stores, ghosts included. It is a double, since it is used before the
  /// size is known to fit.
  double stored_sites() const {
    double sites = 2;
    for (const int side : grid.stored.size.values) sites *= side;
    return sites;
  }
};

/// Owns a few fields of values of type T, with their ghosts. Under MPI, every rank makes the same
/// calls.
template <class T, class Space>
class LinkField {
 public:
  using Piece = typename Pieces<T>::Piece;

  /// Allocates `count` fields, which are zero.
  template <class LayoutTag = SoA>
  LinkField(const Space& space, const LinkDomain& domain, std::string_view label, int count,
            LayoutTag /*layout*/ = {})
      : space_(space),
        grid_(domain.grid),
        // A deep halo serves a user's action, whose paths may turn along any number of axes.
        halo_(space, domain.decomposition, grid_.owned, domain.depth, 2 * pieces,
              domain.depth > 1 ? Reach::corners : Reach::edges),
        memory_(zeros<Piece>(space, label,
                             required_span<LayoutTag>(2 * grid_.stored.cells(), count * pieces))) {
    const Strides strides = LayoutTag::strides(2 * grid_.stored.cells(), count * pieces);
    view_ = {{memory_.data(), strides.field, static_cast<int>(strides.item),
              static_cast<int>(grid_.stored.cells())},
             count};
  }

  const Links<T>& view() const { return view_; }
  SiteField<T> operator[](int number) const { return view_[number]; }
  const Buffer<Piece, Space>& memory() const { return memory_; }

  /// Copies the neighbouring ranks' values into the ghosts of one of these fields.
  void fill_ghosts(const SiteField<T>& field) {
    halo_.start(colours(field, 0, 2));
    halo_.finish();
  }
  void fill_ghosts() {
    for (int number = 0; number < view_.axes; ++number) fill_ghosts(view_[number]);
  }

  /// Calls `update(box)`, which changes one colour of a field, on boxes that cover the owned cells.
  /// The halo of that colour is exchanged while the interior is updated.
  template <class Update>
  void update_and_exchange(int number, int colour, const Update& update) {
    halo_.overlap(colours(view_[number], colour, 1), 1, update);
  }

  /// Archives the fields, in one table for each field, colour and piece.
  void serialize(Archive& archive) {
    constexpr Index width = Pieces<T>::reals;
    for (int axis = 0; axis < view_.axes; ++axis) {
      const SiteField<T> field = view_[axis];
      for (int table = 0; table < 2 * pieces; ++table) {
        const int colour = table / pieces;
        const int piece = table % pieces;
        archive.grid(
            space_,
            concat("axis_", axis, "/colour_", colour, pieces > 1 ? concat("/piece_", piece) : ""),
            reinterpret_cast<typename T::Real*>(field.first_piece(colour, 0) + piece * field.pitch),
            {grid_.geometry.words.size, grid_.owned, grid_.stored, width, width * field.stride});
      }
    }
    if (archive.loading()) fill_ghosts();
  }

 private:
  static constexpr int pieces = Pieces<T>::count;

  static Components<Piece> colours(const SiteField<T>& field, int first, int count) {
    return {field.first_piece(first, 0),
            count,
            Index{field.cells} * field.stride,
            field.stride,
            pieces,
            field.pitch};
  }

  Space space_;
  LinkGrid grid_;
  Halo<Piece, Space> halo_;
  Buffer<Piece, Space> memory_;
  Links<T> view_{};
};

}  // namespace ergodyn::detail::gauge
