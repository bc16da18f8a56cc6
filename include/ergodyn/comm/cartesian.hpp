// Cartesian domain decomposition: cuts a periodic grid into one box of cells per MPI rank. `Halo`
// exchanges ghost cells between the boxes.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/box.hpp>

#include <limits>

namespace ergodyn {

/// The decomposition of a periodic grid among the ranks of a Communicator. The ranks form a grid
/// themselves, with x varying fastest. No member function communicates.
class Cartesian {
 public:
  /// Cuts a grid of size `cells`. `parts` is the number of ranks along each axis; where it is 0,
  /// the number is chosen to minimise the area of the cuts.
  ///
  /// Throws an InputError if no such decomposition gives every rank at least one cell.
  Cartesian(Communicator ranks, const Coordinates& cells, const Coordinates& parts = {})
      : ranks_(std::move(ranks)), cells_(cells) {
    double min_surface = std::numeric_limits<double>::infinity();
    choose_rank_grid(parts, max_axes - 1, ranks_.size(), min_surface);
    require(std::isfinite(min_surface), "a grid of ", join(cells.values, "x"),
            " cannot be cut into ", ranks_.size(), " parts as ", join(parts.values, "x"),
            ", where 0 is any number");
    position_ = rank_grid_.at(ranks_.rank());
  }

  /// Returns the ranks that share the grid.
  const Communicator& ranks() const { return ranks_; }
  /// Returns the number of ranks along `axis`.
  int parts(int axis) const { return rank_grid_.size[axis]; }

  /// Returns this rank's position in the grid of ranks.
  const Coordinates& position() const { return position_; }
  /// Returns the rank at a position in the grid of ranks, wrapping periodically.
  int rank_at(Coordinates position) const {
    for (int axis = 0; axis < max_axes; ++axis)
      position[axis] = (position[axis] % parts(axis) + parts(axis)) % parts(axis);
    return static_cast<int>(rank_grid_.number_of(position));
  }

  /// Returns the cells that this rank owns, in the coordinates of the whole grid.
  Box mine() const {
    Box box{};
    for (int axis = 0; axis < max_axes; ++axis) {
      const Range part = detail::share(cells_[axis], parts(axis), position_[axis]);
      box = box.along(axis, static_cast<int>(part.begin), static_cast<int>(part.count));
    }
    return box;
  }

  /// Returns the rank at an offset of −1, 0 or 1 ranks along each axis, wrapping periodically.
  int neighbour(const Coordinates& steps) const { return rank_at(position_ + steps); }

 private:
  /// Tries every factorisation of `ranks` over the axes from `axis` down to 0, and keeps the one
  /// with the smallest surface. A tie goes to the first one found, which cuts the slowest-varying
  /// axes most.
  void choose_rank_grid(Coordinates parts, int axis, int ranks, double& min_surface) {
    if (axis < 0) {
      double surface = 0;  // the area of all cuts, divided by the grid's volume
      for (int a = 0; a < max_axes; ++a) surface += parts[a] > 1 ? 1.0 * parts[a] / cells_[a] : 0;
      if (ranks > 1 || surface >= min_surface) return;
      min_surface = surface;
      rank_grid_.size = parts;
      return;
    }
    const int requested = parts[axis];
    for (int count = std::min(ranks, cells_[axis]); count > 0; --count) {
      parts[axis] = count;
      if (ranks % count == 0 && (requested == 0 || requested == count))
        choose_rank_grid(parts, axis - 1, ranks / count, min_surface);
    }
  }

  Communicator ranks_;
  Coordinates cells_;
  Box rank_grid_{};         // one cell per rank
  Coordinates position_{};  // of this rank in rank_grid_
};

}  // namespace ergodyn
