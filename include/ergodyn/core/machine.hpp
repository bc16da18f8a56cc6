// The hardware behind an execution space instance: its name, and the memory it has left.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/core/kokkos.hpp>

#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>

namespace ergodyn {

struct Machine {
  std::string backend{};  ///< "serial", "openmp", "cuda"
  std::string device{};   ///< the processor's or GPU's name
  int threads = 1;        ///< on the host; 1 for a GPU
  std::string gpu_bus{};  ///< the GPU's PCI address; empty on the host
};

namespace detail {

/// What follows `key` and a colon or blanks, on the first line of a file that starts with it.
[[gnu::noinline]] inline std::string system_entry(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    return line.substr(std::min(line.size(), line.find_first_not_of(" \t:", key.size())));
  }
  return {};
}

/// The number at the start of such an entry; infinite where there is none, as for "unlimited".
[[gnu::noinline]] inline double system_limit(const char* path, std::string_view key = {}) {
  const double limit = std::strtod(system_entry(path, key).c_str(), nullptr);
  return limit > 0 ? limit : std::numeric_limits<double>::infinity();
}

/// The least of the machine's free memory, the process's limit, and those of its control groups.
inline double free_host_bytes() {
  double bytes = std::min({1024 * system_limit("/proc/meminfo", "MemAvailable"),
                           system_limit("/proc/self/limits", "Max address space"),
                           system_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes")});
  for (std::string group = system_entry("/proc/self/cgroup", "0::"); !group.empty();
       group.resize(group.rfind('/') == std::string::npos ? 0 : group.rfind('/'))) {
    bytes = std::min(bytes, system_limit(concat("/sys/fs/cgroup", group, "/memory.max").c_str()));
  }
  return bytes;
}

inline void require_bytes(std::string_view what, double needed, double free,
                          std::string_view where) {
  require(needed <= free, what, " need ", rounded(needed / 1e9, 3), " GB of ", where,
          " memory, and ", rounded(free / 1e9, 3), " GB are free");
}

}  // namespace detail

template <ExecutionSpace Space>
Machine machine_of(const Space& space) {
  const std::string backend = lower_case(Space::name());
  if constexpr (std::same_as<typename Space::memory_space, Kokkos::HostSpace>) {
    return {backend, detail::system_entry("/proc/cpuinfo", "model name"), space.concurrency()};
  } else {
    return {backend, Space::name()};
  }
}

/// Throws an InputError if `bytes` would not fit; `what` is a plural, as in "4096 particles".
/// Host memory must also hold as much for each other of the `ranks_on_node`.
template <ExecutionSpace Space>
void require_memory(const Space& /*space*/, std::string_view what, double bytes,
                    int ranks_on_node = 1) {
  if constexpr (std::same_as<typename Space::memory_space, Kokkos::HostSpace>) {
    detail::require_bytes(what, bytes * ranks_on_node, detail::free_host_bytes(), "host");
  }
}

#ifdef KOKKOS_ENABLE_CUDA

inline Machine machine_of(const Kokkos::Cuda& space) {
  char bus[32] = {};
  detail::cuda::check(cudaDeviceGetPCIBusId(bus, sizeof(bus), space.cuda_device()),
                      "cudaDeviceGetPCIBusId");
  return {"cuda", space.cuda_device_prop().name, 1, bus};
}

inline void require_memory(const Kokkos::Cuda& space, std::string_view what, double bytes,
                           int /*ranks_on_node*/ = 1) {
  std::size_t free = 0;
  std::size_t total = 0;
  detail::cuda::check(cudaSetDevice(space.cuda_device()), "cudaSetDevice");
  detail::cuda::check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  detail::require_bytes(what, bytes, static_cast<double>(free), "GPU");
}

#endif

}  // namespace ergodyn
