// Reads the type of a coordinate, the shape and the strides from the Views of positions and momenta
// that the force form of symplectic_steps is given.
#pragma once

#include <ergodyn/primitives/detail/hamiltonian/system.hpp>

namespace ergodyn::detail::hamiltonian {

/// The number of components in a View's data type: its last extent if that is fixed, and else 0.
template <class Data>
inline constexpr int fixed_components =
    static_cast<int>(std::extent_v<Data, math::max<std::size_t>(std::rank_v<Data>, 1) - 1>);
static_assert(fixed_components<double[3][2]> == 2 && fixed_components<double**> == 0);

/// A View whose axes are the replica (optional), the item, and the component (optional).
template <class View>
struct StateView {
  using Element = typename View::value_type;
  static constexpr int last_extent = fixed_components<typename View::data_type>;
  using Coordinate =
      std::conditional_t<last_extent == 0, Element, Array<Element, math::max(last_extent, 1)>>;
  static constexpr int item_axis = int{View::rank} - (last_extent == 0 ? 1 : 2);
  static constexpr bool valid =
      (std::same_as<RealOf<Coordinate>, float> ||
       std::same_as<RealOf<Coordinate>, double>)&&(item_axis == 0 || item_axis == 1);

  explicit StateView(const View& view) {
    const auto numbers = numbers_of(view);
    items = numbers.extents[item_axis];
    replicas = item_axis == 1 ? numbers.extents[0] : 1;
    field = {numbers.data, numbers.strides[0], numbers.strides[numbers.rank - 1],
             items > 1 ? numbers.strides[item_axis] : 1};
  }

  Index replicas;
  Index items;
  Field<Coordinate> field;
};

}  // namespace ergodyn::detail::hamiltonian
