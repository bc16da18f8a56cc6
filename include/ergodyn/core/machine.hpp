// Describes the hardware behind an execution space instance, and checks that a problem fits in its
// memory before anything is allocated. Host figures come from Linux's /proc and /sys.
#pragma once

#include <ergodyn/core/cuda/runtime.hpp>

#include <cstdlib>
#include <fstream>
#include <limits>

namespace ergodyn {

/// The hardware that a run uses, as its summary reports it. Get it from `machine_of`.
struct Machine {
  std::string backend{};  ///< "serial", "openmp" or "cuda"
  std::string device{};   ///< model name of the CPU or the GPU
  int threads = 1;        ///< number of host threads; 1 for a GPU
  std::string gpu_bus{};  ///< PCI address of the GPU; empty for a CPU
};

namespace detail {

/// Reads a file of "key: value" lines, and returns the value on the first line that starts with
/// `key`. Returns an empty string if there is no such file or line.
[[gnu::noinline]] inline std::string read_system_entry(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    return line.substr(std::min(line.size(), line.find_first_not_of(" \t:", key.size())));
  }
  return {};
}

/// Returns the positive number at the start of an entry of `read_system_entry`, or infinity if
/// there is none, as for "unlimited". With no key, it reads the file's first line.
[[gnu::noinline]] inline double system_limit(const char* path, std::string_view key = {}) {
  const double limit = std::strtod(read_system_entry(path, key).c_str(), nullptr);
  return limit > 0 ? limit : std::numeric_limits<double>::infinity();
}

/// Returns the host memory that this process may use: the smallest of the machine's available
/// memory, the process's address space limit, and the limits of its cgroups (v1 or v2).
inline double free_host_bytes() {
  double bytes = std::min({1024 * system_limit("/proc/meminfo", "MemAvailable"),
                           system_limit("/proc/self/limits", "Max address space"),
                           system_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes")});
  for (std::string group = read_system_entry("/proc/self/cgroup", "0::"); !group.empty();
       group.resize(group.rfind('/') == std::string::npos ? 0 : group.rfind('/'))) {
    bytes = std::min(bytes, system_limit(concat("/sys/fs/cgroup", group, "/memory.max").c_str()));
  }
  return bytes;
}

/// Throws an InputError if `needed` bytes exceed `free`. `where` names the memory: "host" or "GPU".
inline void require_bytes(std::string_view what, double needed, double free,
                          std::string_view where) {
  require(needed <= free, what, " need ", rounded(needed / 1e9, 3), " GB of ", where,
          " memory, and ", rounded(free / 1e9, 3), " GB are free");
}

}  // namespace detail

/// Returns the backend, the device's name and the thread count of an instance.
template <ExecutionSpace Space>
Machine machine_of(const Space& space) {
  const std::string backend = lower_case(Space::name());
  if constexpr (std::same_as<typename Space::memory_space, Kokkos::HostSpace>) {
    return {backend, detail::read_system_entry("/proc/cpuinfo", "model name"), space.concurrency()};
  } else {
    return {backend, Space::name()};
  }
}

/// Throws an InputError if `bytes` would not fit in the free memory of the instance.
///
/// `what` is the plural subject of the message, such as "4096 particles". Host memory is shared, so
/// it must hold `bytes` for each of the `ranks_on_node` MPI ranks on this node.
template <ExecutionSpace Space>
void require_memory(const Space& /*space*/, std::string_view what, double bytes,
                    int ranks_on_node = 1) {
  if constexpr (std::same_as<typename Space::memory_space, Kokkos::HostSpace>) {
    detail::require_bytes(what, bytes * ranks_on_node, detail::free_host_bytes(), "host");
  }
}

#ifdef KOKKOS_ENABLE_CUDA

/// Returns the name and the PCI address of the instance's GPU.
inline Machine machine_of(const Kokkos::Cuda& space) {
  char bus[32] = {};
  detail::cuda::check(cudaDeviceGetPCIBusId(bus, sizeof(bus), space.cuda_device()),
                      "cudaDeviceGetPCIBusId");
  return {"cuda", space.cuda_device_prop().name, 1, bus};
}

/// Throws an InputError if `bytes` would not fit in the memory that is free on the GPU now.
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
