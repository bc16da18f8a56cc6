// Sensors read a device's present power, temperature and clocks: from NVML for a GPU, and from
// sysfs for the processors. A Tracer (trace.hpp) samples them over time. Nothing here changes a
// clock or a power limit.
#pragma once

#include <ergodyn/energy/meter.hpp>

#include <array>

namespace ergodyn {

/// One reading of a device's power, temperature and clocks.
struct Conditions {
  /// The indices of `values`.
  enum : std::size_t {
    watts,        ///< the power drawn
    celsius,      ///< the temperature
    clock_mhz,    ///< the clock of the cores or multiprocessors
    memory_mhz,   ///< the clock of the memory
    limit_watts,  ///< the power limit
  };
  /// The name of each value, as a column of trace.csv.
  static constexpr std::array<const char*, 5> names{"watts", "celsius", "clock_mhz", "memory_mhz",
                                                    "limit_watts"};

  /// The readings; NaN for those that the device does not report.
  std::array<double, names.size()> values{NAN, NAN, NAN, NAN, NAN};
};

/// A device whose conditions can be read.
struct Sensor {
  std::string name;                  ///< such as "cpu" or "gpu 0000:01:00.0"
  std::function<Conditions()> read;  ///< may be called from another thread; must not throw
};

/// The sensor of the GPU at the PCI address `bus`; all its readings are NaN if NVML cannot reach
/// it. The power that an H100 reports is its mean over the last second.
inline Sensor gpu_sensor(const std::string& bus, const std::string& library = nvml_library) {
  const auto nvml = std::make_shared<detail::Nvml>(library);
  void* device = nullptr;
  const bool found = nvml->find_device(bus, &device) == 0;
  const auto query = [nvml, device, found](const char* name, auto... which) -> double {
    unsigned value = 0;
    return found && nvml->call(name, device, which..., &value) == 0 ? 1.0 * value : NAN;
  };
  const auto read = [query] {
    constexpr unsigned die = 0;              // NVML_TEMPERATURE_GPU
    constexpr unsigned multiprocessors = 1;  // NVML_CLOCK_SM
    constexpr unsigned memory = 2;           // NVML_CLOCK_MEM
    return Conditions{
        {query("nvmlDeviceGetPowerUsage") / 1e3, query("nvmlDeviceGetTemperature", die),
         query("nvmlDeviceGetClockInfo", multiprocessors), query("nvmlDeviceGetClockInfo", memory),
         query("nvmlDeviceGetEnforcedPowerLimit") / 1e3}};
  };
  return {"gpu " + bus, read};
}

namespace detail {

/// Reads the number in `file` from each subfolder of `root` that starts with `prefix`, and whose
/// `name` file starts with `name`.
inline std::vector<double> read_sysfs_numbers(const std::filesystem::path& root, const char* prefix,
                                              const char* name, const char* file) {
  std::vector<double> numbers;
  for (const std::filesystem::path& folder : list_folder(root)) {
    if (!folder.filename().string().starts_with(prefix) ||
        !read_first_word<std::string>(folder / "name").value_or("").starts_with(name))
      continue;
    if (const auto number = read_first_word<double>(folder / file)) numbers.push_back(*number);
  }
  return numbers;
}

/// The temperature of the hottest package, the clock of the fastest core, and the sum of the
/// packages' power limits.
inline Conditions host_conditions(const std::filesystem::path& powercap) {
  Conditions now;
  auto& [watts, celsius, clock, memory, limit] = now.values;
  for (const char* driver : {"coretemp", "k10temp"}) {  // Intel's and AMD's
    for (const double value :
         read_sysfs_numbers("/sys/class/hwmon", "hwmon", driver, "temp1_input"))
      celsius = std::fmax(celsius, value / 1e3);
  }
  for (const double value :
       read_sysfs_numbers("/sys/devices/system/cpu/cpufreq", "policy", "", "scaling_cur_freq"))
    clock = std::fmax(clock, value / 1e3);
  if (std::isnan(clock)) clock = system_limit("/proc/cpuinfo", "cpu MHz");
  if (std::isinf(clock)) clock = NAN;  // /proc/cpuinfo has no such line
  for (const double value :
       read_sysfs_numbers(powercap, "intel-rapl:", "package", "constraint_0_power_limit_uw"))
    limit = std::fmax(limit, 0) + value / 1e6;
  return now;
}

}  // namespace detail

/// The sensor of the processors and their memory. Its power is the mean since its previous reading,
/// so the first reading has none.
inline Sensor host_sensor(const std::filesystem::path& powercap = detail::powercap_root()) {
  return {"cpu", [powercap, counters = powercap_counters(powercap),
                  meter = std::shared_ptr<EnergyMeter>(), watch = Stopwatch()]() mutable {
            Conditions now = detail::host_conditions(powercap);
            if (meter)
              now.values[Conditions::watts] = meter->read().joules.value_or(NAN) / watch.seconds();
            meter = std::make_shared<EnergyMeter>(counters);
            watch = {};
            return now;
          }};
}

/// The counters and sensors that measure_work and tune read.
struct Instruments {
  EnergyCounters counters{};      ///< for the joules
  std::vector<Sensor> sensors{};  ///< for the trace

  /// The instruments of the processors, and of the GPUs at the PCI addresses `gpus`.
  static Instruments of(const std::vector<std::string>& gpus) {
    Instruments all{counters_of(gpus), {host_sensor()}};
    for (const std::string& bus : gpus) all.sensors.push_back(gpu_sensor(bus));
    return all;
  }
  /// The instruments of the processors, and of the machine's GPU if it has one.
  static Instruments of(const Machine& machine) { return of(gpus_of(machine)); }
};

}  // namespace ergodyn
