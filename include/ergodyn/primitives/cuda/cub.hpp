// Helpers for calling CUB's device-wide algorithms from the Cuda forms of scan, compact and sort.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/primitives/workspace.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/version.cuh>
#include <limits>

namespace ergodyn::detail::cuda {

/// The type in which CUB's scan and select count items: 32 bits before CUB 2.8 (CUDA 12.9).
using CubCount = std::conditional_t<(CUB_VERSION >= 200800), Index, int>;

/// Whether a count can be too large for CUB, so that the portable form must be compiled too.
inline constexpr bool cub_count_is_narrow = sizeof(CubCount) < sizeof(Index);

/// Returns whether CUB can take `count` items. The limit is half of CubCount's range, because CUB
/// rounds a count up to whole tiles in that type.
constexpr bool fits_cub(Index count) { return count <= std::numeric_limits<CubCount>::max() / 2; }

template <class T, class Function>
struct CastResult {
  Function function;
  KOKKOS_FUNCTION T operator()(Index i) const { return static_cast<T>(function(i)); }
};

/// Returns an iterator over function(0), function(1), ..., converted to T.
template <class T, class Function>
auto function_iterator(const Function& function) {
  return thrust::make_transform_iterator(thrust::make_counting_iterator(Index{0}),
                                         CastResult<T, Function>{function});
}

/// Runs `call(storage, bytes)` twice, as CUB requires: with null storage to learn how many bytes it
/// needs, and then with that much of the workspace.
template <class Call>
void call_cub(const Kokkos::Cuda& space, std::string_view label, Workspace<Kokkos::Cuda>& workspace,
              const Call& call) {
  const Launch launch(space, label);
  std::size_t bytes = 0;
  launch(call(nullptr, bytes));
  const auto [storage] = workspace.arrays<char>(space, static_cast<Index>(bytes) + 1);
  launch(call(storage, bytes));
}

}  // namespace ergodyn::detail::cuda

#endif
