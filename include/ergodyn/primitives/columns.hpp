// Stores several fields of many items in one allocation, arranged by a Layout policy. The Views are
// strided, so the same kernel code serves a structure of arrays and an array of structures.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/policies/layout.hpp>

#include <array>

namespace ergodyn {

/// One field of many items: a one-dimensional View of any stride, which shares ownership of its
/// memory.
template <class T, class Space>
using Column = Kokkos::View<T*, Kokkos::LayoutStride, typename Space::memory_space>;

/// All fields of many items: a two-dimensional View of any strides, indexed as (item, field).
template <class T, class Space>
using Table = Kokkos::View<T**, Kokkos::LayoutStride, typename Space::memory_space>;

namespace detail {

/// Allocates an uninitialised Table.
template <class T, class Space>
Table<T, Space> allocate_table(const Space& space, std::string_view label, Index items, int fields,
                               Strides strides) {
  return Table<T, Space>(uninitialised(space, label),
                         Kokkos::LayoutStride(to_size(items), to_size(strides.item),
                                              to_size(fields), to_size(strides.field)));
}

/// A View of (item, field) reduced to what a kernel needs: a pointer and strides. It owns nothing.
template <class T>
struct Rows {
  T* data = nullptr;
  Strides strides{};

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Index item, int field) const {
    return data[item * strides.item + field * strides.field];
  }
  /// Returns the first three fields of an item, as a vector.
  KOKKOS_FORCEINLINE_FUNCTION Array<std::remove_const_t<T>, 3> operator[](Index item) const {
    return {(*this)(item, 0), (*this)(item, 1), (*this)(item, 2)};
  }
  /// Sets the first three fields of an item.
  KOKKOS_FORCEINLINE_FUNCTION void set(Index item, const Array<T, 3>& vector) const {
    ERGODYN_UNROLL_INNER
    for (int field = 0; field < 3; ++field) (*this)(item, field) = vector[field];
  }
};

template <class View>
Rows<typename View::value_type> rows(const View& view) {
  static_assert(View::rank == 2, "ergodyn: this takes a two-dimensional View");
  return {view.data(), {static_cast<Index>(view.stride(0)), static_cast<Index>(view.stride(1))}};
}

}  // namespace detail

/// Allocates `Fields` uninitialised columns of `items` elements each, in one allocation with the
/// given layout. Throws an InputError if `items` is negative.
template <class T, std::size_t Fields, ExecutionSpace Space, class Rule>
std::array<Column<T, Space>, Fields> allocate_columns(const Space& space, std::string_view label,
                                                      Index items, Layout<Rule> /*policy*/) {
  require(items >= 0, label, ": the count is ", items, "; it must not be negative");
  constexpr int fields = Fields;
  const auto table =
      detail::allocate_table<T>(space, label, items, fields, Rule::strides(items, fields));
  std::array<Column<T, Space>, Fields> columns;
  for (std::size_t f = 0; f < Fields; ++f) columns[f] = Kokkos::subview(table, Kokkos::ALL, f);
  return columns;
}

}  // namespace ergodyn
