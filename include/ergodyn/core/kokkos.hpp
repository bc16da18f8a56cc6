// The one header that knows Kokkos versions. Everything else is written for 4.x.
#pragma once

#include <ergodyn/core/index.hpp>

#include <Kokkos_Core.hpp>
#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>

#if KOKKOS_VERSION < 30400
#error "ergodyn needs Kokkos 3.4 or later"
#endif

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "ergodyn cannot be compiled with -ffast-math or -Ofast: they break its sums and NaN checks"
#endif

// Unrolls a device loop, so that the arrays it indexes stay in registers.
#ifdef __CUDA_ARCH__
#define ERGODYN_UNROLL _Pragma("unroll")
#define ERGODYN_NO_UNROLL _Pragma("unroll 1")
#else
#define ERGODYN_UNROLL
#define ERGODYN_NO_UNROLL
#endif

// The first unrolls a short loop on the host too, so that the loop around it vectorises. The second
// keeps a short loop whole, so that it does itself.
#if defined(__CUDA_ARCH__) || !defined(__GNUC__)
#define ERGODYN_UNROLL_INNER ERGODYN_UNROLL
#define ERGODYN_VECTOR_LOOP
#elif defined(__NVCC__)  // it passes on a pragma that it does not know, and would warn of it
#define ERGODYN_UNROLL_INNER _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 16")
#define ERGODYN_VECTOR_LOOP _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 1")
#else
#define ERGODYN_UNROLL_INNER _Pragma("GCC unroll 16")
#define ERGODYN_VECTOR_LOOP _Pragma("GCC unroll 1")
#endif

// Tells the host's compiler that no turn of a loop reads what another writes.
#if defined(__CUDA_ARCH__) || !defined(__GNUC__) || defined(__clang__)
#define ERGODYN_INDEPENDENT_LOOP
#elif defined(__NVCC__)
#define ERGODYN_INDEPENDENT_LOOP _Pragma("nv_diag_suppress 1675") _Pragma("GCC ivdep")
#else
#define ERGODYN_INDEPENDENT_LOOP _Pragma("GCC ivdep")
#endif

#if defined(__clang__) || defined(__NVCC__)
#define ERGODYN_ONE_COPY __attribute__((noinline))
#elif defined(__GNUC__)
#define ERGODYN_ONE_COPY __attribute__((noinline, noclone))
#else
#define ERGODYN_ONE_COPY
#endif

namespace ergodyn {

template <class Space>
concept ExecutionSpace = Kokkos::is_execution_space<Space>::value;

/// A one-dimensional View in the memory of an execution space.
template <class T, class Space>
using Buffer = Kokkos::View<T*, typename Space::memory_space>;

/// True for Kokkos::Serial and Kokkos::OpenMP, whose kernels are host code and have finished when
/// the launch returns.
template <class Space>
inline constexpr bool is_cpu = false;
/// @cond
#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool is_cpu<Kokkos::Serial> = true;
#endif
#ifdef KOKKOS_ENABLE_OPENMP
template <>
inline constexpr bool is_cpu<Kokkos::OpenMP> = true;
#endif
/// @endcond

namespace detail {

using ergodyn::is_cpu;  // TEMPORARY

inline std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + '.' + std::to_string(KOKKOS_VERSION / 100 % 100) +
         '.' + std::to_string(KOKKOS_VERSION % 100);
}

/// Waits for one instance, never for the device.
template <class Space>
void wait_for(const Space& space) {
#if KOKKOS_VERSION < 30500
  space.fence();
#else
  space.fence("ergodyn::wait");
#endif
}

/// Atomically adds `term` to `*total`, and returns the previous value.
///
/// On a GPU, each Kokkos release has a native 64-bit integer addition for only some spellings of
/// the type: 3.4 for `unsigned long long`, and 4.x for `std::int64_t` and `std::uint64_t`. The
/// others become a compare-and-swap loop, 50 times slower under contention, so CUDA is called here.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T fetch_add(T* total, std::type_identity_t<T> term) {
#ifdef __CUDA_ARCH__
  if constexpr (std::integral<T> && sizeof(T) == 8) {
    using Native = unsigned long long;
    return static_cast<T>(::atomicAdd(reinterpret_cast<Native*>(total), static_cast<Native>(term)));
  } else
#endif
    return Kokkos::atomic_fetch_add(total, term);
}

/// The first argument of a View whose contents are left as found.
template <class Space>
auto uninitialised([[maybe_unused]] const Space& space, std::string_view label) {
#if KOKKOS_VERSION < 30700
  return Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label));
#else
  return Kokkos::view_alloc(space, Kokkos::WithoutInitializing, std::string(label));
#endif
}

/// A Buffer whose elements are left uninitialised.
template <class T, class Space>
[[gnu::noinline]] Buffer<T, Space> allocate(const Space& space, std::string_view label,
                                            Index count) {
#if KOKKOS_VERSION < 30500
  // Kokkos 3.4 would compile kernels to construct and destroy each T, and never launch them.
  if constexpr (!std::same_as<T, char>) {
    const auto bytes = allocate<char>(space, label, count * Index{sizeof(T)});
    const Buffer<T, Space> elements(reinterpret_cast<T*>(bytes.data()), to_size(count));
    return {bytes.impl_track(), elements.impl_map()};
  } else
#endif
    return Buffer<T, Space>(uninitialised(space, label), to_size(count));
}

/// Names, for Kokkos Tools, work that is not launched through Kokkos.
class ProfileRegion {
 public:
  [[gnu::noinline]] explicit ProfileRegion(std::string_view label) {
    Kokkos::Profiling::pushRegion(std::string(label));
  }
  ProfileRegion(const ProfileRegion&) = delete;
  ProfileRegion& operator=(const ProfileRegion&) = delete;
  ~ProfileRegion() { Kokkos::Profiling::popRegion(); }
};

}  // namespace detail
}  // namespace ergodyn
