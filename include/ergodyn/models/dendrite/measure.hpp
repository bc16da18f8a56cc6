// A melt's sums, its fields, and its description.
#pragma once

#include <ergodyn/models/dendrite/melt.hpp>
#include <ergodyn/primitives/reduce.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {

struct DendriteMeasures {
  double solid_fraction;
  double enthalpy;     ///< the mean of u − φ/2
  double free_energy;  ///< of the whole grid, as in PFHub's benchmark 3
  double tip_position;
};

namespace detail::dendrite {

/// Sums over one column of cells along y, so that neighbouring calls read neighbouring cells.
template <class Real>
struct ColumnSums {
  static constexpr int height = 16;

  State<Real> state;
  Box box;
  int upward;  ///< 0 in two dimensions
  double dx;
  double anisotropy;
  double coupling;

  KOKKOS_FUNCTION Array<double, 3> operator()(Index i) const {
    const Coordinates at = box.along(1, 0, (box.size[1] + height - 1) / height).at(i);
    const int x = at[0];
    const int z = at[2];
    Array<double, 3> sums{};
    for (int row = at[1] * height; row < math::min(box.size[1], (at[1] + 1) * height); ++row) {
      const int y = box.begin[1] + row;
      const double phi = state(phase, x, y, z);
      const double u = state(temperature, x, y, z);
      const Real p = state(phase, x + 1, y, z) - state(phase, x - 1, y, z);
      const Real q = state(phase, x, y + 1, z) - state(phase, x, y - 1, z);
      const Real r = state(phase, x, y, z + upward) - state(phase, x, y, z - upward);
      const double a = 1 + anisotropy * (4 * Direction<Real, 3>::of({p, q, r}).quartic - 3);
      const double square = phi * phi;
      sums =
          sums + Array<double, 3>{(1 + phi) / 2, u - phi / 2,
                                  a * a * (p * p + q * q + r * r) * (0.125 / (dx * dx)) +
                                      square * (square / 4 - 0.5) +
                                      coupling * u * phi * (1 + square * (0.2 * square - 2.0 / 3))};
    }
    return sums;
  }
};

/// Leaves the tip out.
template <class Space, class Real>
DendriteMeasures measure(const Melt<Space, Real>& melt, Workspace<Space>& workspace,
                         const Buffer<Array<double, 3>, Space>& total) {
  const DendriteParameters& given = melt.given();
  const Box& box = melt.mine();
  reduce(melt.space(), "ergodyn::dendrite::measure",
         box.size[0] * ceil_div(box.size[1], ColumnSums<Real>::height) * box.size[2],
         ColumnSums<Real>{melt.state(), box, given.dimensions() - 2, given.dx, given.anisotropy,
                          given.coupling()},
         Kokkos::View<Array<double, 3>, typename Space::memory_space>(total.data()), workspace);
  std::vector<double> sums(3);
  copy_to_host(melt.space(), sums.data(), reinterpret_cast<const double*>(total.data()), 3);
  given.ranks.sum(sums);
  const auto cells = static_cast<double>(Box{{}, given.cells()}.cells());
  return {sums[0] / cells, sums[1] / cells, sums[2] * std::pow(given.dx, given.dimensions()), 0};
}

template <class Real>
struct Sample {
  State<Real> state;
  Component which;
  Box places;
  int every;
  Real* values;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = places.at(i);
    values[i] = state(which, every * at[0], every * at[1], every * at[2]);
  }
};

/// Those of a box's cells whose places are multiples of `every`, with their places divided by it.
inline Box thinned(Box box, int every) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto first = static_cast<int>(ceil_div(box.begin[axis], every));
    box = box.along(axis, first,
                    static_cast<int>(ceil_div(box.begin[axis] + box.size[axis], every)) - first);
  }
  return box;
}

/// The least stride that keeps a field to a gigabyte, over the ranks of a node.
inline int field_stride(const DendriteParameters& given) {
  int every = 1;
  while (thinned({{}, given.cells()}, every).cells() * given.ranks.size_on_node() > Index{1} << 27)
    ++every;
  return given.ranks.all_gather(every)[0];
}

template <class Space, class Real>
Field field_of(const Melt<Space, Real>& melt, Component which, int every) {
  const DendriteParameters& given = melt.given();
  const Box whole = thinned({{}, given.cells()}, every);
  Field field{
      which == phase ? "phase" : "temperature", {}, std::vector<double>(to_size(whole.cells()))};
  for (int axis = given.dimensions() - 1; axis >= 0; --axis) {
    const double low = (0.5 - 0.5 * every - given.origin(axis)) * given.dx;
    field.axes.push_back(
        {concat("xyz"[axis]), whole.size[axis], low, low + whole.size[axis] * every * given.dx});
  }
  const std::string label = "ergodyn::dendrite::fields";
  const Box places = thinned(melt.mine(), every);
  const auto values = allocate<Real>(melt.space(), label, places.cells());
  for_each(melt.space(), label, places.cells(),
           Sample<Real>{melt.state(), which, places, every, values.data()});
  const std::vector<Real> found = to_vector(melt.space(), values);
  for (Index i = 0; i < places.cells(); i += places.size[0])
    std::copy_n(found.data() + i, places.size[0],
                field.values.data() + whole.number_of(places.at(i)));
  given.ranks.sum(field.values);
  return field;
}

/// `given` has its step.
template <class Real, class Space>
Description checked_description(const Space& space, const DendriteParameters& given) {
  const Index cells = Box{{}, given.cells()}.cells();
  given.ranks.agree([&] {
    require_memory(space, concat(cells, " cells"), Melt<Space, Real>::bytes_needed(given),
                   given.ranks.size_on_node());
  });
  Description model{"dendrite",
                    Json::Members{{"size", join(given.size, "x")},
                                  {"dx", given.dx},
                                  {"undercooling", given.undercooling},
                                  {"diffusivity", given.diffusivity},
                                  {"anisotropy", given.anisotropy},
                                  {"seed_radius", given.seed_radius},
                                  {"centred", given.centred},
                                  {"noise", given.noise},
                                  {"seed", given.seed},
                                  {"dt", *given.dt},
                                  {"precision", name_of<Real>()}},
                    {},
                    machine_of(space),
                    given.ranks,
                    static_cast<double>(cells),
                    "cells"};
  model.constants["capillary_length"] = given.capillary_length();
  model.steps_per_look = 50;
  if (given.dx > 1) model.note = "with dx above 1 the grid does not resolve the interface";
  return model;
}

}  // namespace detail::dendrite
}  // namespace ergodyn
