// Includes Kokkos, and hides the differences between its versions (3.4 and later) and between
// compilers. The rest of the library is written as for Kokkos 4.
//
// Throughout ergodyn, an "instance" is an execution space object, such as a Kokkos::Cuda with its
// stream. Work is queued on an instance, and waiting means fencing that instance alone.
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

// ERGODYN_UNROLL unrolls the next loop in device code, so that the arrays it indexes stay in
// registers. ERGODYN_NO_UNROLL forbids that. Neither affects host code.
#ifdef __CUDA_ARCH__
#define ERGODYN_UNROLL _Pragma("unroll")
#define ERGODYN_NO_UNROLL _Pragma("unroll 1")
#else
#define ERGODYN_UNROLL
#define ERGODYN_NO_UNROLL
#endif

// ERGODYN_UNROLL_INNER unrolls a short loop on the host too, so that the loop around it vectorises.
// ERGODYN_VECTOR_LOOP keeps the host compiler from unrolling a short loop, so that it vectorises
// that loop itself.
#if defined(__CUDA_ARCH__) || !defined(__GNUC__)
#define ERGODYN_UNROLL_INNER ERGODYN_UNROLL
#define ERGODYN_VECTOR_LOOP
#elif defined(__NVCC__)  // nvcc hands GCC's pragmas to the host compiler, but warns of them
#define ERGODYN_UNROLL_INNER _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 18")
#define ERGODYN_VECTOR_LOOP _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 1")
#else
#define ERGODYN_UNROLL_INNER _Pragma("GCC unroll 18")
#define ERGODYN_VECTOR_LOOP _Pragma("GCC unroll 1")
#endif

// Tells the host compiler that no iteration of the next loop reads what another writes.
#if defined(__CUDA_ARCH__) || !defined(__GNUC__) || defined(__clang__)
#define ERGODYN_INDEPENDENT_LOOP
#elif defined(__NVCC__)
#define ERGODYN_INDEPENDENT_LOOP _Pragma("nv_diag_suppress 1675") _Pragma("GCC ivdep")
#else
#define ERGODYN_INDEPENDENT_LOOP _Pragma("GCC ivdep")
#endif

// Keeps a function from being inlined or cloned, so that a program has one compiled copy of it.
#if defined(__clang__) || defined(__NVCC__)
#define ERGODYN_NOINLINE __attribute__((noinline))
#elif defined(__GNUC__)
#define ERGODYN_NOINLINE __attribute__((noinline, noclone))
#else
#define ERGODYN_NOINLINE
#endif

namespace ergodyn {

/// A Kokkos execution space, such as Kokkos::Serial, Kokkos::OpenMP or Kokkos::Cuda.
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

/// Whether Space is Kokkos::Serial, the only backend of a SerialOrder.
template <class Space>
inline constexpr bool is_serial = false;
#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool is_serial<Kokkos::Serial> = true;
#endif

/// Returns Kokkos's version as "major.minor.patch".
inline std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + '.' + std::to_string(KOKKOS_VERSION / 100 % 100) +
         '.' + std::to_string(KOKKOS_VERSION % 100);
}

/// Waits until the work queued on `space` is done. It does not fence other instances on the device.
template <class Space>
void wait_for(const Space& space) {
#if KOKKOS_VERSION < 30500
  space.fence();
#else
  space.fence("ergodyn::wait");
#endif
}

/// Whether two instances queue their work in one order. Those of a CPU finish it at once.
template <class Space>
bool same_instance([[maybe_unused]] const Space& a, [[maybe_unused]] const Space& b) {
  if constexpr (requires { a.cuda_stream(); }) {
    return a.cuda_stream() == b.cuda_stream();
  } else {
    return is_cpu<Space>;
  }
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

/// Returns the first constructor argument of a View whose elements are left uninitialised.
template <class Space>
auto uninitialised([[maybe_unused]] const Space& space, std::string_view label) {
#if KOKKOS_VERSION < 30700
  return Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label));
#else
  return Kokkos::view_alloc(space, Kokkos::WithoutInitializing, std::string(label));
#endif
}

/// Allocates a Buffer of `count` uninitialised elements.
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

/// A named Kokkos Tools region that lasts as long as this object. It shows profilers the work that
/// is not launched through Kokkos.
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
