// Storage for the fields of many items, arranged by a Layout policy.
#pragma once

#include <ergodyn/core/kokkos.hpp>
#include <ergodyn/policies/layout.hpp>

#include <array>

namespace ergodyn {

/// One field of many items: a View of any stride, which shares ownership of its memory.
template <class T, class Space>
using Column = Kokkos::View<T*, Kokkos::LayoutStride, typename Space::memory_space>;

/// `Fields` uninitialised columns in one allocation.
template <class T, std::size_t Fields, ExecutionSpace Space, class Rule>
std::array<Column<T, Space>, Fields> allocate_columns(const Space& space, const std::string& label,
                                                      Index items, Layout<Rule> /*policy*/) {
  using detail::to_size;
  const Strides strides = Rule::strides(items, static_cast<int>(Fields));
  const Kokkos::View<T**, Kokkos::LayoutStride, typename Space::memory_space> table(
      detail::uninitialised(space, label),
      Kokkos::LayoutStride(to_size(items), to_size(strides.item), Fields, to_size(strides.field)));
  std::array<Column<T, Space>, Fields> columns;
  for (std::size_t f = 0; f < Fields; ++f) columns[f] = Kokkos::subview(table, Kokkos::ALL, f);
  return columns;
}

}  // namespace ergodyn
