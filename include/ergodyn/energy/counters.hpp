// Finds the machine's hardware energy counters, which an EnergyMeter then reads. Processor packages
// and DRAM are read through Linux's powercap interface to RAPL, and NVIDIA GPUs through NVML. NVML
// comes with the GPU's driver and is loaded with dlopen, so a program builds and runs without it.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/io/detail/file.hpp>

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <functional>
#include <memory>
#include <optional>

namespace ergodyn {

/// A running count of the energy that a device has used since some time in the past.
struct EnergyCounter {
  std::string name;                               ///< the key of its joules in EnergyReading::parts
  std::function<std::optional<double>()> joules;  ///< reads it; nothing if that fails
  double wraps_at = 0;     ///< the joules at which it returns to 0; 0 if it never does
  double min_seconds = 0;  ///< the shortest window that it can measure: ten of its updates
  /// Optional. Counters of one group may be views of the same hardware, and are counted once if
  /// their readings agree.
  std::string mirror_group{};
};

/// A set of counters, or the reason that there is none.
struct EnergyCounters {
  std::vector<EnergyCounter> found{};  ///< the counters that can be read
  std::string reason{};                ///< why `found` is empty
};

namespace detail {

/// The first word of a sysfs file as a T; nothing if the file cannot be read.
template <class T>
std::optional<T> read_first_word(const std::filesystem::path& path) {
  T word{};
  if (std::ifstream(path) >> word) return word;
  return std::nullopt;
}

/// The folder of the powercap zones, which the environment variable ERGODYN_POWERCAP overrides.
inline std::filesystem::path powercap_root() {
  const char* const chosen = std::getenv("ERGODYN_POWERCAP");
  return chosen != nullptr ? chosen : "/sys/class/powercap";
}

}  // namespace detail

/// The RAPL counters of each processor package and of its DRAM. Reading them usually needs root.
///
/// The other zones (cores, graphics, the whole platform, and the same package again through MMIO)
/// overlap these, and are left out. `root` defaults to $ERGODYN_POWERCAP, or else
/// /sys/class/powercap.
inline EnergyCounters powercap_counters(
    const std::filesystem::path& root = detail::powercap_root()) {
  EnergyCounters counters;
  std::string package;  // of the last package zone, which comes just before its DRAM
  for (const std::filesystem::path& zone : detail::list_folder(root)) {
    if (!zone.filename().string().starts_with("intel-rapl:")) continue;
    const std::string name = detail::read_first_word<std::string>(zone / "name").value_or("");
    if (!name.starts_with("package") && name != "dram") continue;
    const auto joules = [file = zone / "energy_uj"]() -> std::optional<double> {
      const auto microjoules = detail::read_first_word<double>(file);
      return microjoules ? std::optional(*microjoules / 1e6) : std::nullopt;
    };
    if (!joules())
      return {{}, (zone / "energy_uj").string() + " is not readable (it usually needs root)"};
    const double range = detail::read_first_word<double>(zone / "max_energy_range_uj").value_or(0);
    // Each die has a zone, as in package-0-die-1, but on some processors they read one counter.
    if (name != "dram") package = name.substr(0, name.find("-die"));
    constexpr double min_seconds = 0.01;  // RAPL updates a counter every millisecond
    counters.found.push_back({zone.filename().string() + ' ' + name, joules, range / 1e6,
                              min_seconds, name == "dram" ? package + " dram" : package});
  }
  if (counters.found.empty()) counters.reason = "no RAPL zones in " + root.string();
  return counters;
}

namespace detail {

/// Loads and initialises NVML, and calls its functions by name.
class Nvml {
 public:
  explicit Nvml(const std::string& library)
      : handle_(dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL)), status_(call("nvmlInit_v2")) {}
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  // The library stays loaded: its threads may outlive the shutdown.
  ~Nvml() {
    if (status_ == 0) call("nvmlShutdown");
  }

  bool loaded() const { return handle_ != nullptr; }
  /// The return code of nvmlInit; 0 for success.
  int status() const { return status_; }

  /// Calls an NVML function, and returns its code, which is 0 for success. The arguments must have
  /// the function's exact types, with `void*` for a pointer to one of NVML's own types.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    constexpr int function_not_found = 13;
    void* const function = loaded() ? dlsym(handle_, name) : nullptr;
    if (function == nullptr) return function_not_found;
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  /// Sets `device` to the handle of the GPU at the PCI address `bus`, and returns NVML's code.
  int find_device(const std::string& bus, void** device) const {
    return status_ != 0 ? status_ : call("nvmlDeviceGetHandleByPciBusId_v2", bus.c_str(), device);
  }

 private:
  void* handle_;
  int status_;
};

}  // namespace detail

/// The file name under which NVML is loaded. Tests pass a stand-in.
inline constexpr const char* nvml_library = "libnvidia-ml.so.1";

/// The PCI addresses of this machine's GPUs, in the order of nvidia-smi; empty without NVML.
inline std::vector<std::string> nvml_buses(const std::string& library = nvml_library) {
  // The layout of nvmlPciInfo_t.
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

/// The counter of the whole GPU board at the PCI address `bus`. GPUs are named by address because
/// NVML and CUDA may number them differently.
inline EnergyCounters nvml_counters(const std::string& bus,
                                    const std::string& library = nvml_library) {
  const auto nvml = std::make_shared<detail::Nvml>(library);
  if (!nvml->loaded()) return {{}, library + " could not be loaded"};
  void* device = nullptr;
  const int status = nvml->find_device(bus, &device);
  if (status != 0) return {{}, concat("NVML cannot reach GPU ", bus, " (code ", status, ")")};

  const auto joules = [nvml, device]() -> std::optional<double> {
    unsigned long long millijoules = 0;
    if (nvml->call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules) != 0) return {};
    return static_cast<double>(millijoules) / 1e3;
  };
  if (!joules()) return {{}, "GPU " + bus + " has no energy counter"};
  constexpr double min_seconds = 1;  // an H100 updates its counter ten times a second
  return {{{"gpu " + bus, joules, 0, min_seconds}}, {}};
}

/// The counters of the processors, and of the GPUs at the PCI addresses `gpus`. If one of those
/// GPUs has no counter, none is returned, because the sum would lack its largest part.
inline EnergyCounters counters_of(const std::vector<std::string>& gpus) {
  EnergyCounters all = powercap_counters();
  for (const std::string& bus : gpus) {
    EnergyCounters one = nvml_counters(bus);
    if (one.found.empty()) return one;
    all.found.push_back(one.found[0]);
    all.reason.clear();
  }
  return all;
}

/// The PCI address of the machine's GPU, as a list; empty for a CPU backend.
inline std::vector<std::string> gpus_of(const Machine& machine) {
  if (machine.gpu_bus.empty()) return {};
  return {machine.gpu_bus};
}

}  // namespace ergodyn
