// A GPU's energy, from NVIDIA's management library. That comes with the driver and is loaded at run
// time, so neither building nor running needs it.
#pragma once

#include <ergodyn/energy/counter.hpp>

#include <dlfcn.h>

#include <memory>

namespace ergodyn {
namespace detail {

class Nvml {
 public:
  explicit Nvml(const std::string& library)
      : handle_(dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    status_ = call("nvmlInit_v2");
  }
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  // The library stays loaded: its threads may outlive the shutdown.
  ~Nvml() {
    if (status_ == 0) call("nvmlShutdown");
  }

  bool loaded() const { return handle_ != nullptr; }
  int status() const { return status_; }

  /// NVML's return code, which is 0 for success. A pointer to a type of NVML's own goes as `void*`.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    constexpr int function_not_found = 13;
    void* const function = loaded() ? dlsym(handle_, name) : nullptr;
    if (function == nullptr) return function_not_found;
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

 private:
  void* handle_;
  int status_ = 0;
};

}  // namespace detail

inline constexpr const char* nvml_library = "libnvidia-ml.so.1";

/// The PCI addresses of this machine's GPUs, in the order of nvidia-smi.
inline std::vector<std::string> nvml_buses(const std::string& library = nvml_library) {
  struct PciInfo {
    char short_bus[16];
    unsigned numbers[5];
    char bus[32];
  };
  const detail::Nvml nvml(library);
  unsigned count = 0;
  if (nvml.status() == 0) nvml.call("nvmlDeviceGetCount_v2", &count);
  std::vector<std::string> buses;
  for (unsigned k = 0; k < count; ++k) {
    void* device = nullptr;
    PciInfo info{};
    if (nvml.call("nvmlDeviceGetHandleByIndex_v2", k, &device) == 0 &&
        nvml.call("nvmlDeviceGetPciInfo_v3", device, static_cast<void*>(&info)) == 0)
      buses.emplace_back(info.short_bus);
  }
  return buses;
}

/// The whole board at that PCI address. NVML's own numbering may differ from CUDA's.
inline EnergyCounters nvml_counters(const std::string& bus,
                                    const std::string& library = nvml_library) {
  const auto nvml = std::make_shared<detail::Nvml>(library);
  if (!nvml->loaded()) return {{}, library + " could not be loaded"};
  void* device = nullptr;
  int status = nvml->status();
  if (status == 0) status = nvml->call("nvmlDeviceGetHandleByPciBusId_v2", bus.c_str(), &device);
  if (status != 0)
    return {{}, "NVML cannot reach GPU " + bus + " (code " + std::to_string(status) + ")"};

  const auto joules = [nvml, device]() -> std::optional<double> {
    unsigned long long millijoules = 0;
    if (nvml->call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules) != 0)
      return std::nullopt;
    return static_cast<double>(millijoules) / 1e3;
  };
  if (!joules()) return {{}, "GPU " + bus + " has no energy counter"};
  return {{{"gpu " + bus, joules, 0, 1.0}}, {}};  // an H100 updates it ten times a second
}

}  // namespace ergodyn
