// Checks a Domain's ghost cells, sums and fields on any number of ranks. Each cell is given a value
// that encodes its coordinates, so a read of the wrong cell shows.
#pragma once

#include <ergodyn/engines/stencil.hpp>

#include "catch.hpp"

namespace domain_test {

using namespace ergodyn;

KOKKOS_INLINE_FUNCTION double name_of_cell(int component, int x, int y, int z) {
  return component + 4 * (x + 128 * (y + 128 * z));
}

struct NameCells {
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& cell) const {
    for (int k = 1; k < 3; ++k) cell.store(k, name_of_cell(k, cell.x, cell.y, cell.z));
  }
};

/// A term of a sum: 1 to count the cell, and the number of wrong values in components 1 and 2 of
/// the cell at the offset `step`.
struct Misread {
  Array<int, 3> step;
  Array<int, 3> cells;
  Array<bool, 3> mirrored;

  template <class Cell>
  KOKKOS_FUNCTION Array<double, 2> operator()(const Cell& cell) const {
    Array<int, 3> at{cell.x + step[0], cell.y + step[1], cell.z + step[2]};
    for (int axis = 0; axis < 3; ++axis) {
      const int period = mirrored[axis] ? 2 * cells[axis] : cells[axis];
      at[axis] = (at[axis] + period) % period;
      if (at[axis] >= cells[axis]) at[axis] = period - 1 - at[axis];
    }
    double wrong = 0;
    for (int k = 1; k < 3; ++k)
      wrong += cell(k, step[0], step[1], step[2]) == name_of_cell(k, at[0], at[1], at[2]) ? 0 : 1;
    return {1, wrong};
  }
};

template <class Space, class... Policies>
void check_domain(const std::vector<Index>& size, const Communicator& ranks = {}) {
  Box whole{{}, {1, 1, 1, 1}};
  Box steps = whole;
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    whole.size[axis] = static_cast<int>(size[to_size(axis)]);
    steps = steps.along(axis, -2, 5);
  }
  for (unsigned mirrors = 0; mirrors < 1U << size.size(); ++mirrors) {
    CAPTURE(size, mirrors);
    const auto ends = [&](unsigned bit) {
      return (mirrors & bit) != 0 ? Ends::mirrored : Ends::periodic;
    };
    Domain<double, Space, Policies...> domain(Space{}, {.size = size,
                                                        .components = 3,
                                                        .depth = 2,
                                                        .ends = {ends(1), ends(2), ends(4)},
                                                        .ranks = ranks});
    domain.apply("name", NameCells{}, 1, 2);
    Array<double, 2> all{};
    for (Index n = 0; n < steps.cells(); ++n) {
      const Coordinates step = steps.at(n);
      all = all + domain.sum("misread", Misread{{step[0], step[1], step[2]},
                                                {whole.size[0], whole.size[1], whole.size[2]},
                                                {(mirrors & 1U) != 0, (mirrors & 2U) != 0,
                                                 (mirrors & 4U) != 0}});
    }
    CHECK(all[0] == static_cast<double>(steps.cells() * whole.cells()));
    CHECK(all[1] == 0);

    std::vector<double> names;
    names.reserve(ergodyn::to_size(whole.cells()));
    for (Index i = 0; i < whole.cells(); ++i)
      names.push_back(name_of_cell(2, whole.at(i)[0], whole.at(i)[1], whole.at(i)[2]));
    const Field field = domain.field("names", 2);
    CHECK((field.values == names));
    CHECK((field.axes.size() == size.size() && field.axes.back().high == whole.size[0]));
  }
}

/// Terms of ±2³⁴ that cancel, and in every odd row 2⁻³⁰, which a double cannot add to those.
struct Cancelling {
  KOKKOS_FUNCTION double operator()(const GridCell<double>& cell) const {
    if (cell.y % 2 != 0) return 0x1p-30;
    return cell.y < 20 ? 0x1p34 : -0x1p34;
  }
};

/// The sum of Cancelling over 3 × 40 cells, in units of 2⁻³⁰. It is 60 if nothing is rounded.
template <class Space, class... Policies>
double cancelling_sum(const Communicator& ranks = {}) {
  Domain<double, Space, Policies...> domain(Space{}, {.size = {3, 40}, .ranks = ranks});
  return 0x1p30 * domain.sum("cancelling", Cancelling{});
}

}  // namespace domain_test
