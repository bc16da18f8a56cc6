// The Layout policy: how the fields of many items, such as the positions and momenta of particles,
// are arranged in one allocation. A layout changes the speed, and never a result.
#pragma once

#include <ergodyn/core/index.hpp>

#include <concepts>

namespace ergodyn {

/// A memory layout: field f of item i is element `i * item + f * field`.
struct Strides {
  Index item;   ///< distance between consecutive items, in elements
  Index field;  ///< distance between consecutive fields, in elements
};

/// A type whose static `strides(items, fields)` returns the Strides of a table of that shape.
template <class Tag>
concept LayoutRule = requires(Index items, int fields) {
  { Tag::strides(items, fields) } -> std::same_as<Strides>;
};

/// A structure of arrays: each field is contiguous.
struct SoA {
  static constexpr const char* name = "soa";  ///< name in summaries and checkpoints
  /// Returns an item stride of 1.
  static constexpr Strides strides(Index items, int /*fields*/) { return {1, items}; }
};

/// An array of structures: each item is contiguous.
struct AoS {
  static constexpr const char* name = "aos";  ///< name in summaries and checkpoints
  /// Returns a field stride of 1.
  static constexpr Strides strides(Index /*items*/, int fields) { return {fields, 1}; }
};

namespace detail {

/// Returns the number of elements to allocate for a table in this layout, including any padding.
template <class Rule>
constexpr Index required_span(Index items, int fields) {
  const Strides strides = Rule::strides(items, fields);
  return (items - 1) * strides.item + (fields - 1) * strides.field + 1;
}

}  // namespace detail

/// The policy that chooses a model's memory layout, as in `Layout<SoA>`.
/// @tparam Tag a LayoutRule
template <class Tag>
struct Layout {
  /// Whether the tag meets the concept. If not, compilation stops with a message.
  static constexpr bool valid = LayoutRule<Tag>;
  static_assert(valid,
                "ergodyn: Layout<T> takes SoA, AoS, or a type with "
                "`static Strides strides(Index items, int fields)`");
};

}  // namespace ergodyn
