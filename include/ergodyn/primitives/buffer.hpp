// Creates and fills one-dimensional Views, and copies them to and from the host.
//
// Unlike Kokkos's View constructor and deep_copy without an instance, nothing here fences the whole
// device: a copy to or from the host waits only for the instance that it is given.
#pragma once

#include <ergodyn/primitives/for_each.hpp>

namespace ergodyn {
namespace detail {

/// Copies bytes between two memory spaces, and returns when the copy is done.
template <class ToMemory, class FromMemory, class Space>
void copy_bytes(const Space& space, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if constexpr (is_cpu<Space>) {
    std::memcpy(to, from, bytes);
  } else {
    using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
    Kokkos::deep_copy(
        space, Kokkos::View<char*, ToMemory, Unmanaged>(static_cast<char*>(to), bytes),
        Kokkos::View<const char*, FromMemory, Unmanaged>(static_cast<const char*>(from), bytes));
    wait_for(space);
  }
}

/// Copies `count` contiguous elements to the host, and returns when the copy is done.
template <class Space, class T>
void copy_to_host(const Space& space, T* host, const T* device, Index count) {
  copy_bytes<Kokkos::HostSpace, typename Space::memory_space>(space, host, device,
                                                              to_size(count) * sizeof(T));
}

/// Returns a host copy of the element at `device`.
template <class Space, class T>
T fetch(const Space& space, const T* device) {
  T value{};
  copy_to_host(space, &value, device, 1);
  return value;
}

/// Returns a host copy of `count` contiguous elements.
template <class Space, class T>
std::vector<T> fetch(const Space& space, const T* device, Index count) {
  std::vector<T> values(to_size(count));
  copy_to_host(space, values.data(), device, count);
  return values;
}

/// Copies `count` contiguous elements from the host, and returns when the copy is done.
template <class Space, class T>
void copy_from_host(const Space& space, T* device, const T* host, Index count) {
  copy_bytes<typename Space::memory_space, Kokkos::HostSpace>(space, device, host,
                                                              to_size(count) * sizeof(T));
}

/// A pointer and a stride: a one-dimensional View reduced to what a kernel needs. It owns nothing.
template <class T>
struct Strided {
  T* data = nullptr;
  Index stride = 1;

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](Index i) const { return data[i * stride]; }
  /// Returns the elements from number `first` on.
  KOKKOS_FORCEINLINE_FUNCTION Strided from(Index first) const {
    return {data + first * stride, stride};
  }
};

/// Indexes a padded two-dimensional array as if it had no padding. Its rows have `length` elements,
/// and start `pitch` elements apart. Index 0 refers to unpadded element number `first`.
template <class T>
struct Pitched {
  Strided<T> all;
  Index length;
  Index pitch;
  Index first;

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](Index i) const {
    return all[(first + i) / length * pitch + (first + i) % length];
  }
};

template <class View>
Strided<typename View::value_type> strided(const View& view) {
  static_assert(View::rank == 1, "ergodyn: this takes a one-dimensional View");
  return {view.data(), static_cast<Index>(view.stride(0))};
}

template <class View>
Index length(const View& view) {
  return static_cast<Index>(view.extent(0));
}

/// Returns the data of a one-dimensional View. Throws an InputError if it is not contiguous.
template <class View>
typename View::value_type* contiguous(std::string_view label, const View& view) {
  require(length(view) <= 1 || strided(view).stride == 1, label, ": a View has stride ",
          strided(view).stride, "; it must be contiguous");
  return view.data();
}

template <class To, class From>
struct CopyElements {
  To to;
  From from;
  KOKKOS_FUNCTION void operator()(Index i) const {
    to[i] = static_cast<std::remove_reference_t<decltype(to[i])>>(from[i]);
  }
};

template <class T>
struct FillElements {
  T* to;
  T value;
  KOKKOS_FUNCTION void operator()(Index i) const { to[i] = value; }
};

/// Queues a kernel that sets `count` elements to `value`.
template <class Space, class T>
void fill(const Space& space, T* to, Index count, const std::type_identity_t<T>& value) {
  for_each(space, "ergodyn::fill", count, FillElements<T>{to, value});
}

/// Queues a kernel that copies `count` elements, and converts their type. `to` and `from` are each
/// Strided or Pitched.
template <class Space, class To, class From>
void copy_elements(const Space& space, const To& to, const From& from, Index count) {
  for_each(space, "ergodyn::copy", count, CopyElements<To, From>{to, from});
}

/// Copies Strided or Pitched elements to contiguous host memory, and waits for the instance.
template <class Space, class T, class From>
void gather_to_host(const Space& space, T* host, const From& from, Index count) {
  if constexpr (requires { from.stride; }) {
    if (from.stride == 1) return copy_to_host(space, host, from.data, count);
  }
  const auto packed = allocate<T>(space, "ergodyn::packed", count);
  copy_elements(space, strided(packed), from, count);
  copy_to_host(space, host, packed.data(), count);
}

/// Copies contiguous host memory to Strided or Pitched elements, and waits for the instance.
template <class Space, class To, class T>
void scatter_from_host(const Space& space, const To& to, const T* host, Index count) {
  if constexpr (requires { to.stride; }) {
    if (to.stride == 1) return copy_from_host(space, to.data, host, count);
  }
  const auto packed = allocate<T>(space, "ergodyn::packed", count);
  copy_from_host(space, packed.data(), host, count);
  copy_elements(space, to, strided(packed), count);
  wait_for(space);
}

}  // namespace detail

/// Allocates a Buffer of `count` elements, and queues a kernel that sets them to zero. Throws an
/// InputError if `count` is negative.
template <class T, ExecutionSpace Space>
[[gnu::noinline]] Buffer<T, Space> zeros(const Space& space, std::string_view label, Index count) {
  require(count >= 0, label, ": the count is ", count, "; it must not be negative");
  auto buffer = detail::allocate<T>(space, label, count);
  detail::fill(space, buffer.data(), count, T{});
  return buffer;
}

/// Allocates a Buffer that holds a copy of `values`, and waits for the copy.
template <ExecutionSpace Space, class T>
[[gnu::noinline]] Buffer<T, Space> to_buffer(const Space& space, std::string_view label,
                                             const std::vector<T>& values) {
  auto buffer = detail::allocate<T>(space, label, std::ssize(values));
  detail::copy_from_host(space, buffer.data(), values.data(), std::ssize(values));
  return buffer;
}

/// Returns a host copy of a one-dimensional View of any stride. It waits for the instance.
template <ExecutionSpace Space, class View>
std::vector<typename View::non_const_value_type> to_vector(const Space& space, const View& view) {
  std::vector<typename View::non_const_value_type> values(view.extent(0));
  detail::gather_to_host(space, values.data(), detail::strided(view), detail::length(view));
  return values;
}

}  // namespace ergodyn
