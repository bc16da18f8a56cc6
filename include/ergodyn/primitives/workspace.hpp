#pragma once

#include <ergodyn/core/kokkos.hpp>

#include <cstddef>
#include <tuple>
#include <utility>

namespace ergodyn {

/// Scratch memory for the primitives. It only grows, so a call that is given the same Workspace
/// again neither allocates nor waits. Use one for each instance.
template <ExecutionSpace Space>
class Workspace {
 public:
  /// One array of each type, of the given lengths, valid until the next call.
  template <class... T, class... Count>
  std::tuple<T*...> arrays(const Space& space, Count... counts) {
    const Index bytes = (padded<T>(counts) + ...);
    if (bytes > static_cast<Index>(bytes_.size())) {
      detail::wait_for(space);  // earlier kernels may still be using the old memory
      bytes_ = {};
      bytes_ = detail::allocate<char>(space, "ergodyn::workspace", bytes);
    }
    char* next = bytes_.data();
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
