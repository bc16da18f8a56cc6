// Reusable scratch memory for the parallel primitives, so that a time loop does not allocate.
#pragma once

#include <ergodyn/core/kokkos.hpp>

#include <tuple>
#include <utility>

namespace ergodyn {
namespace detail {

/// Makes `buffer` hold at least `count` elements, and returns its data. If it must grow, this waits
/// for the instance and discards the contents.
template <class Space, class View>
[[gnu::noinline]] typename View::value_type* reserve(const Space& space, View& buffer,
                                                     const char* label, Index count) {
  if (count > static_cast<Index>(buffer.size())) {
    wait_for(space);  // earlier kernels may still be using the old memory
    buffer = {};
    buffer = allocate<typename View::value_type>(space, label, count);
  }
  return buffer.data();
}

}  // namespace detail

/// Scratch memory for `reduce`, the scans, `sort_by_key` and the other primitives.
///
/// It only grows. A call allocates and waits for the instance only if it needs more than any
/// earlier call did. Use a separate Workspace for each instance.
template <ExecutionSpace Space>
class Workspace {
 public:
  /// Returns a tuple of device pointers to uninitialised arrays, one for each type T, with the
  /// lengths `counts`. They are valid until the next use of this Workspace.
  template <class... T, class... Count>
  std::tuple<T*...> arrays(const Space& space, Count... counts) {
    char* next = detail::reserve(space, bytes_, "ergodyn::workspace", (padded<T>(counts) + ...));
    return {reinterpret_cast<T*>(std::exchange(next, next + padded<T>(counts)))...};
  }

 private:
  template <class T>
  static Index padded(Index count) {
    constexpr Index alignment = 256;
    return detail::ceil_div(count * Index{sizeof(T)}, alignment) * alignment;
  }

  Buffer<char, Space> bytes_;
};

}  // namespace ergodyn
