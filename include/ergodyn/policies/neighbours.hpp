// How a particle finds those near it.
#pragma once

#include <concepts>

namespace ergodyn {

template <class Tag>
concept NeighbourRule = requires {
  { Tag::keeps_lists } -> std::convertible_to<bool>;
};

/// Each particle keeps a list of those within the cutoff and a skin.
struct VerletLists {
  static constexpr const char* name = "lists";
  static constexpr bool keeps_lists = true;
};

/// Each particle searches the cells around it every time: slower, in half the memory.
struct CellSearch {
  static constexpr const char* name = "cells";
  static constexpr bool keeps_lists = false;
};

template <class Tag>
struct Neighbours {
  static constexpr bool valid = NeighbourRule<Tag>;
  static_assert(valid, "ergodyn: Neighbours<T> takes VerletLists or CellSearch");
};

}  // namespace ergodyn
