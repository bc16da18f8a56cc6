// The Cuda form of `sort_by_key`, by CUB's stable radix sort.
#pragma once

#include <ergodyn/primitives/buffer.hpp>
#include <ergodyn/primitives/cuda/cub.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cub/device/device_radix_sort.cuh>

namespace ergodyn::detail {

/// Sorts in place. CUB alternates between the caller's arrays and a second pair in the workspace,
/// so the result is copied back if it ends in the second pair.
template <class Key, class Value>
void sort_pairs(const Kokkos::Cuda& space, std::string_view label, Key* keys, Value* values,
                Index count, Workspace<Kokkos::Cuda>& workspace) {
  const cuda::Launch launch(space, label);
  cub::DoubleBuffer<Key> key_pair(keys, nullptr);
  cub::DoubleBuffer<Value> value_pair(values, nullptr);
  std::size_t bytes = 0;
  const auto sort = [&](void* storage) {
    launch(cub::DeviceRadixSort::SortPairs(storage, bytes, key_pair, value_pair, count, 0,
                                           8 * static_cast<int>(sizeof(Key)), launch.stream()));
  };
  sort(nullptr);
  char* storage = nullptr;
  std::tie(key_pair.d_buffers[1], value_pair.d_buffers[1], storage) =
      workspace.arrays<Key, Value, char>(space, count, count, static_cast<Index>(bytes) + 1);
  sort(storage);
  if (key_pair.Current() != keys)
    copy_elements(space, Strided<Key>{keys}, Strided<Key>{key_pair.Current()}, count);
  if (value_pair.Current() != values)
    copy_elements(space, Strided<Value>{values}, Strided<Value>{value_pair.Current()}, count);
}

}  // namespace ergodyn::detail

#endif
