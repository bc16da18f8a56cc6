// Power, temperature and clocks. They are only ever read.
#pragma once

#include <ergodyn/energy/meter.hpp>

#include <array>

namespace ergodyn {

/// NaN for what a device does not tell.
struct Conditions {
  enum : std::size_t { watts, celsius, clock_mhz, memory_mhz, limit_watts };
  static constexpr std::array<const char*, 5> names{"watts", "celsius", "clock_mhz", "memory_mhz",
                                                    "limit_watts"};

  std::array<double, names.size()> values{NAN, NAN, NAN, NAN, NAN};
};

struct Sensor {
  std::string name;
  std::function<Conditions()> read;
};

/// An H100's power is its mean over the last second.
inline Sensor gpu_sensor(const std::string& bus, const std::string& library = nvml_library) {
  const auto nvml = std::make_shared<detail::Nvml>(library);
  void* device = nullptr;
  if (nvml->status() != 0 ||
      nvml->call("nvmlDeviceGetHandleByPciBusId_v2", bus.c_str(), &device) != 0)
    device = nullptr;
  return {
      "gpu " + bus, [nvml, device] {
        const auto ask = [&](const char* name, auto... which) -> double {
          unsigned value = 0;
          return device != nullptr && nvml->call(name, device, which..., &value) == 0 ? 1.0 * value
                                                                                      : NAN;
        };
        constexpr unsigned die = 0;
        constexpr unsigned multiprocessors = 1;
        constexpr unsigned memory = 2;
        return Conditions{
            {ask("nvmlDeviceGetPowerUsage") / 1e3, ask("nvmlDeviceGetTemperature", die),
             ask("nvmlDeviceGetClockInfo", multiprocessors), ask("nvmlDeviceGetClockInfo", memory),
             ask("nvmlDeviceGetEnforcedPowerLimit") / 1e3}};
      }};
}

namespace detail {

/// The number in `file`, in each folder of `root` whose name has that start, and whose own `name`
/// is wanted.
template <class Wanted>
std::vector<double> numbers_under(const std::filesystem::path& root, std::string_view start,
                                  const char* file, const Wanted& wanted) {
  std::vector<double> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator at(root, error), end; !error && at != end;
       at.increment(error)) {
    if (!at->path().filename().string().starts_with(start) ||
        !wanted(first_word<std::string>(at->path() / "name").value_or("")))
      continue;
    if (const auto number = first_word<double>(at->path() / file)) numbers.push_back(*number);
  }
  return numbers;
}

/// The hottest package, the fastest core, and the packages' limits together.
inline Conditions host_conditions(const std::filesystem::path& powercap) {
  Conditions now;
  auto& [watts, celsius, clock, memory, limit] = now.values;
  const auto is_processor = [](const std::string& name) {
    return name == "coretemp" || name == "k10temp";
  };
  for (const double value : numbers_under("/sys/class/hwmon", "hwmon", "temp1_input", is_processor))
    celsius = std::fmax(celsius, value / 1e3);
  for (const double value :
       numbers_under("/sys/devices/system/cpu/cpufreq", "policy", "scaling_cur_freq",
                     [](const std::string&) { return true; }))
    clock = std::fmax(clock, value / 1e3);
  if (const double first = std::isnan(clock) ? system_limit("/proc/cpuinfo", "cpu MHz") : NAN;
      std::isfinite(first))
    clock = first;
  for (const double value :
       numbers_under(powercap, "intel-rapl:", "constraint_0_power_limit_uw",
                     [](const std::string& name) { return name.starts_with("package"); }))
    limit = std::fmax(limit, 0) + value / 1e6;
  return now;
}

}  // namespace detail

/// The processors and their memory. Their power is the mean since the last reading.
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

/// What a measurement reads.
struct Instruments {
  EnergyCounters counters{};
  std::vector<Sensor> sensors{};

  /// Of the processors, and of the GPUs at those PCI addresses.
  static Instruments of(const std::vector<std::string>& gpus) {
    Instruments all{counters_of(gpus), {host_sensor()}};
    for (const std::string& bus : gpus) all.sensors.push_back(gpu_sensor(bus));
    return all;
  }
  static Instruments of(const Machine& machine) { return of(gpus_of(machine)); }
};

}  // namespace ergodyn
