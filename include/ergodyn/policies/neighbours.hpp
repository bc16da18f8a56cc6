// The Neighbours policy: whether particles keep Verlet lists, or search the cell grid for their
// neighbours every time. NeighbourList and molecular dynamics take it.
#pragma once

#include <concepts>

namespace ergodyn {

/// A type whose constant `keeps_lists` chooses between Verlet lists and a cell search.
template <class Tag>
concept NeighbourRule = requires {
  { Tag::keeps_lists } -> std::convertible_to<bool>;
};

/// Each particle keeps a list of the particles within the cutoff plus a skin distance.
struct VerletLists {
  static constexpr const char* name = "lists";  ///< name in summaries and checkpoints
  static constexpr bool keeps_lists = true;     ///< lists are stored
};

/// Each particle searches the cells around it every time. This is slower than VerletLists, and
/// takes half the memory.
struct CellSearch {
  static constexpr const char* name = "cells";  ///< name in summaries and checkpoints
  static constexpr bool keeps_lists = false;    ///< no lists are stored
};

/// The policy that chooses the neighbour search, as in `Neighbours<VerletLists>`.
/// @tparam Tag a NeighbourRule
template <class Tag>
struct Neighbours {
  /// Whether the tag meets the concept. If not, compilation stops with a message.
  static constexpr bool valid = NeighbourRule<Tag>;
  static_assert(valid, "ergodyn: Neighbours<T> takes VerletLists or CellSearch");
};

}  // namespace ergodyn
