#pragma once

#include <ergodyn/driver.hpp>

namespace ergodyn::driver {

/// The enumerator that has the place of that name among them.
template <class Enum, class Names>
Enum choice(const Names& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

// Instantiates `On<Space>` at the end of a driver's backend.cpp. Serial and OpenMP are compiled
// together because they share their kernels. Cuda is compiled apart, under ERGODYN_FOR_CUDA.
#if defined(ERGODYN_FOR_CUDA)
#define ERGODYN_INSTANTIATE_BACKENDS(On) template struct On<Kokkos::Cuda>;
#elif defined(KOKKOS_ENABLE_SERIAL) && defined(KOKKOS_ENABLE_OPENMP)
#define ERGODYN_INSTANTIATE_BACKENDS(On) \
  template struct On<Kokkos::Serial>;    \
  template struct On<Kokkos::OpenMP>;
#elif defined(KOKKOS_ENABLE_SERIAL)
#define ERGODYN_INSTANTIATE_BACKENDS(On) template struct On<Kokkos::Serial>;
#elif defined(KOKKOS_ENABLE_OPENMP)
#define ERGODYN_INSTANTIATE_BACKENDS(On) template struct On<Kokkos::OpenMP>;
#else
#define ERGODYN_INSTANTIATE_BACKENDS(On)
#endif

/// Call `check` and `make` of `On<Space>`, which a driver's backend.cpp defines for each backend.
template <template <class> class On, class... Arguments>
auto check_on(const std::string& backend, const Arguments&... arguments) {
  return with_backend(backend,
                      [&](auto space) { return On<decltype(space)>::check(space, arguments...); });
}
template <template <class> class On, class... Arguments>
auto make_on(const std::string& backend, const Arguments&... arguments) {
  return with_backend(backend,
                      [&](auto space) { return On<decltype(space)>::make(space, arguments...); });
}

}  // namespace ergodyn::driver
