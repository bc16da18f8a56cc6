// A periodic grid of cells, cut into one box for each rank.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/box.hpp>

#include <limits>

namespace ergodyn {

class Cartesian {
 public:
  /// `parts` is the number of ranks along each axis. Where it is 0, the number is chosen that
  /// leaves the least surface. Throws an InputError if some rank would have no cell.
  Cartesian(Communicator ranks, const Coordinates& cells, const Coordinates& parts = {})
      : ranks_(std::move(ranks)), cells_(cells) {
    double least = std::numeric_limits<double>::infinity();
    search(parts, most_axes - 1, ranks_.size(), least);
    require(std::isfinite(least), "a grid of ", join(cells.values, "x"), " cannot be cut into ",
            ranks_.size(), " parts as ", join(parts.values, "x"), ", where 0 is any number");
    place_ = grid_.at(ranks_.rank());
  }

  const Communicator& ranks() const { return ranks_; }
  int parts(int axis) const { return grid_.size[axis]; }

  /// This rank's cells.
  Box mine() const {
    Box box{};
    for (int axis = 0; axis < most_axes; ++axis) {
      const Range part = detail::share(cells_[axis], parts(axis), place_[axis]);
      box = box.along(axis, static_cast<int>(part.begin), static_cast<int>(part.count));
    }
    return box;
  }

  /// The rank that is that many steps away along each axis: −1, 0 or 1.
  int neighbour(const Coordinates& steps) const {
    Coordinates place = place_ + steps;
    for (int axis = 0; axis < most_axes; ++axis)
      place[axis] = detail::wrapped(place[axis], parts(axis));
    return static_cast<int>(grid_.number_of(place));
  }

 private:
  /// Tries every way to share `ranks` among the axes up to `axis`. Of equals, the first stands,
  /// which cuts the slowest axes most.
  void search(Coordinates parts, int axis, int ranks, double& least) {
    if (axis < 0) {
      double surface = 0;  // over the volume
      for (int a = 0; a < most_axes; ++a) surface += parts[a] > 1 ? 1.0 * parts[a] / cells_[a] : 0;
      if (ranks > 1 || surface >= least) return;
      least = surface;
      grid_.size = parts;
      return;
    }
    const int asked = parts[axis];
    for (int count = std::min(ranks, cells_[axis]); count > 0; --count) {
      parts[axis] = count;
      if (ranks % count == 0 && (asked == 0 || asked == count))
        search(parts, axis - 1, ranks / count, least);
    }
  }

  Communicator ranks_;
  Coordinates cells_;
  Box grid_{};  // of the ranks
  Coordinates place_{};
};

}  // namespace ergodyn
