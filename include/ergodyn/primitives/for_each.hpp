// for_each: a parallel loop over indices, in the form that is fastest on each backend.
//
// On a CPU, each thread runs a plain loop over one contiguous range, which the compiler can
// vectorise. The ranges are multiples of a "grain", the fewest iterations that are worth a thread.
// Cuda uses CUB, and any other backend uses Kokkos::parallel_for.
#pragma once

#include <ergodyn/core/math.hpp>
#include <ergodyn/primitives/cuda/for_each.hpp>

namespace ergodyn {
namespace detail {

// run_vectorised(loop) calls loop(). In a build for baseline x86-64, every fma would be a call into
// libm, 30 times slower. So there the loop is also compiled for AVX2 and FMA, and that version runs
// if the processor supports it. Both give the same bits.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__FMA__) && !defined(__CUDA_ARCH__)
template <class Loop>
__attribute__((target("avx2,fma"), flatten)) void run_with_fma(const Loop& loop) {
  loop();
}

template <class Loop>
void run_vectorised(const Loop& loop) {
  __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? run_with_fma(loop) : loop();
}
#else
template <class Loop>
void run_vectorised(const Loop& loop) {
  loop();
}
#endif

/// Calls the Body at address `body` for each index in [begin, end). It is never inlined: with two
/// copies, a compiler might fuse different multiply-adds in each, and the bits would then depend on
/// which copy ran.
template <class Body>
ERGODYN_NOINLINE void loop_over(const void* body, Index begin, Index end) {
  run_vectorised([&] {
    // A copy, so that stores through its pointers cannot alias its members.
    const Body local = *static_cast<const Body*>(body);
    for (Index i = begin; i < end; ++i) local(i);
  });
}

/// The Kokkos functor of every CPU loop: it gives each thread one contiguous range of whole grains.
/// The body's type is erased, so that a program compiles one parallel_for for all its loops.
struct ThreadLoop {
  void (*loop)(const void*, Index, Index);
  const void* body;
  Index count;
  Index grain;
  Index threads = 1;

  void operator()(Index thread) const {
    const Range grains = share(ceil_div(count, grain), threads, thread);
    loop(body, grains.begin * grain, math::min(count, grains.end() * grain));
  }
};

template <class Space>
using IndexPolicy = Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>>;

/// Runs `loop` on as many threads as it has work for. One thread's work is run directly.
template <class Space>
ERGODYN_NOINLINE void run_on_threads(const Space& space, std::string_view label, ThreadLoop loop) {
  loop.threads = math::min<Index>(space.concurrency(), ceil_div(loop.count, loop.grain));
  if (loop.threads > 1)
    return Kokkos::parallel_for(std::string(label), IndexPolicy<Space>(space, 0, loop.threads),
                                loop);
  const ProfileRegion region(label);
  loop(0);
}

/// for_each with a given grain: the fewest iterations that a CPU thread takes.
template <class Space, class Body>
void for_each_in_grains(const Space& space, std::string_view label, Index count,
                        [[maybe_unused]] Index grain, const Body& body) {
  if (count <= 0) return;
  if constexpr (is_cpu<Space>) {
    run_on_threads(space, label, {loop_over<Body>, &body, count, grain});
#ifdef KOKKOS_ENABLE_CUDA
  } else if constexpr (std::same_as<Space, Kokkos::Cuda>) {
    cuda::for_each(space, label, count, body);
#endif
  } else {
    Kokkos::parallel_for(std::string(label), IndexPolicy<Space>(space, 0, count), body);
  }
}

/// for_each for iterations that are each large enough to be worth a CPU thread.
template <class Space, class Body>
void for_each_task(const Space& space, std::string_view label, Index count, const Body& body) {
  for_each_in_grains(space, label, count, 1, body);
}

/// for_each for iterations that search memory or differ in cost. On Cuda each thread takes one
/// iteration, in blocks of `Threads`, with the largest L1 cache. A CPU's grain is `Threads / 8`.
template <int Threads, class Space, class Body>
void for_each_irregular(const Space& space, std::string_view label, Index count, const Body& body) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (std::same_as<Space, Kokkos::Cuda>) {
    if (count > 0) cuda::for_each_one_per_thread<Threads>(space, label, count, body);
  } else
#endif
    for_each_in_grains(space, label, count, Threads / 8, body);
}

}  // namespace detail

/// Calls `body(i)` for each i in [0, count), in parallel and in any order, on the instance `space`.
/// It does not wait for the instance. `label` names the kernel for profilers.
template <ExecutionSpace Space, class Body>
void for_each(const Space& space, std::string_view label, Index count, const Body& body) {
  // Each thread gets whole SIMD vectors, so which elements fall in a scalar remainder loop depends
  // only on `count`, and not on the number of threads.
  constexpr Index grain = 256;
  detail::for_each_in_grains(space, label, count, grain, body);
}

}  // namespace ergodyn
