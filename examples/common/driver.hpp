// What every driver shares: the common flags, scans, resuming, dry runs, plots and exit statuses.
// A driver gives its own flags, and a function from their values to a Plan.
#pragma once

#include <ergodyn/policies/detail/select.hpp>
#include <ergodyn/run/scan_models.hpp>

#include <functional>

#include "flags.hpp"

namespace ergodyn::driver {

/// What the common flags and the launcher have settled.
struct Context {
  std::string backend;
  std::uint64_t seed;
  Communicator ranks;
  /// Tells the user, once, of something that is not an error.
  std::function<void(const std::string&)> note;
  /// Likewise, of something that may spoil the results, even if the run is quiet.
  std::function<void(const std::string&)> warn;
  /// Records a default that was derived from the input, so that a resumed run keeps it.
  std::function<void(const std::string& flag, const std::string& value)> remember;
};

/// What a model would be, found without building it.
struct Forecast {
  Description description;
  double averages = 0;  ///< that the run will keep on the host, over all replicas
};

struct Plan {
  Index steps;  ///< with the warmup
  Index warmup;
  /// The physical parameters. If any has several values, the run is a scan.
  std::vector<ScanAxis> axes{};
  /// Throws the InputError that making the model would.
  std::function<Forecast(const ScanPoint&)> check{};
  ScanModels models{};
  Index measure_every = 10;  ///< unless the user says otherwise
  /// Optional: gives `steps`, where only a started Kokkos can.
  std::function<Index()> count_steps{};
  /// Optional: called on every rank when the run is complete, with its points if it is a scan.
  std::function<void(const std::vector<ScanPoint>&)> finish{};
  /// What `finish` writes in the folder of a scan.
  std::vector<std::string> scan_files{};
};

struct Driver {
  std::string name;  ///< as in ergodyn-NAME
  std::string about;
  std::string examples;
  std::vector<Flag> flags;
  std::function<Plan(const Flags&, const Context&)> plan;
  /// Optional: for a run folder of format 1, suggests the defaults that its run was made with.
  std::function<void(Flags&)> migrate{};
};

/// The whole of a driver's main. Returns 0 if done, 1 if the run failed, 2 for bad input, and
/// 128 + the signal if stopped with a checkpoint.
int main(const Driver& driver, int argc, char** argv);

/// The enumerator that has the place of that name among them.
template <class Enum, class Names>
Enum choice(const Names& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

/// Calls `function` with an instance of the backend of that name.
template <class Function>
auto with_backend(const std::string& backend, const Function& function) {
#ifdef KOKKOS_ENABLE_CUDA
  if (backend == "cuda") return function(Kokkos::Cuda{});
#endif
#ifdef KOKKOS_ENABLE_OPENMP
  if (backend == "openmp") return function(Kokkos::OpenMP{});
#endif
#ifdef KOKKOS_ENABLE_SERIAL
  if (backend == "serial") return function(Kokkos::Serial{});
#endif
  throw InputError("backend is '" + backend + "', which this program was built without");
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

/// Calls `function` with the one of the policy's tags that has that name.
template <template <class> class Policy, class Tag, class... Others, class Function>
auto with_policy([[maybe_unused]] const std::string& name, const Function& function) {
  if constexpr (sizeof...(Others) > 0) {
    if (name != detail::name_of<Tag>()) return with_policy<Policy, Others...>(name, function);
  }
  return function(Policy<Tag>{});
}

}  // namespace ergodyn::driver
