// Where the fields of many items lie in one allocation.
#pragma once

#include <ergodyn/core/index.hpp>

#include <concepts>

namespace ergodyn {

/// Field f of item i is element `i * item + f * field`.
struct Strides {
  Index item;
  Index field;
};

template <class Tag>
concept LayoutRule = requires(Index items, int fields) {
  { Tag::strides(items, fields) } -> std::same_as<Strides>;
};

/// A structure of arrays: each field is contiguous.
struct SoA {
  static constexpr const char* name = "soa";
  static constexpr Strides strides(Index items, int /*fields*/) { return {1, items}; }
};

/// An array of structures: each item is contiguous.
struct AoS {
  static constexpr const char* name = "aos";
  static constexpr Strides strides(Index /*items*/, int fields) { return {fields, 1}; }
};

namespace detail {

/// The elements that a layout needs for so many items, with its gaps.
template <class Rule>
constexpr Index span_of(Index items, int fields) {
  const Strides strides = Rule::strides(items, fields);
  return (items - 1) * strides.item + (fields - 1) * strides.field + 1;
}

}  // namespace detail

template <class Tag>
struct Layout {
  static constexpr bool valid = LayoutRule<Tag>;
  static_assert(valid,
                "ergodyn: Layout<T> takes SoA, AoS, or a type with "
                "`static Strides strides(Index items, int fields)`");
};

}  // namespace ergodyn
