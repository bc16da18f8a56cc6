// Turns a name that is known only at run time, such as the value of --backend or --precision, into
// a type. The function that is passed is compiled once for each type that could be chosen.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/kokkos.hpp>
#include <ergodyn/policies/detail/select.hpp>

namespace ergodyn::driver {

/// Returns `function(space)`, with an instance of the execution space that is called "cuda",
/// "openmp" or "serial". Throws an InputError if Kokkos was built without it.
///
/// Define ERGODYN_DRIVER_GPU_ONLY to compile `function` for Cuda alone, which is quicker.
template <class Function>
auto with_backend(const std::string& backend, const Function& function) {
#ifdef KOKKOS_ENABLE_CUDA
  if (backend == "cuda") return function(Kokkos::Cuda{});
#endif
#if defined(KOKKOS_ENABLE_OPENMP) && !defined(ERGODYN_DRIVER_GPU_ONLY)
  if (backend == "openmp") return function(Kokkos::OpenMP{});
#endif
#if defined(KOKKOS_ENABLE_SERIAL) && !defined(ERGODYN_DRIVER_GPU_ONLY)
  if (backend == "serial") return function(Kokkos::Serial{});
#endif
  throw InputError("backend is '" + backend + "', which this program was built without");
}

/// Returns `function(Policy<Tag>{})` for the listed tag that has this `name`, as in
/// `with_policy<Layout, SoA, AoS>("aos", function)`. Any other name takes the last tag, so declare
/// the flag as a choice.
template <template <class> class Policy, class Tag, class... Others, class Function>
auto with_policy([[maybe_unused]] const std::string& name, const Function& function) {
  if constexpr (sizeof...(Others) > 0) {
    if (name != ergodyn::detail::name_of<Tag>())
      return with_policy<Policy, Others...>(name, function);
  }
  return function(Policy<Tag>{});
}

}  // namespace ergodyn::driver
