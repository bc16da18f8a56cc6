// Tests of EnergyMeter, on a fake powercap folder and on the fake NVML of fake_nvml.cpp.
#include <ergodyn/energy/meter.hpp>

#include <atomic>

#include "../support/catch.hpp"
#include "../support/folder.hpp"

using namespace ergodyn;

namespace {

void pause_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

std::string fake_nvml() {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / "libfake_nvml.so")
      .string();
}

void check_unavailable(const EnergyReading& reading, const std::string& words) {
  CAPTURE(reading.reason);
  CHECK_FALSE(reading.joules.has_value());
  CHECK(reading.reason.find(words) != std::string::npos);
}

}  // namespace

TEST_CASE("powercap adds packages and DRAM, across a wrap, and leaves out what overlaps",
          "[energy]") {
  const TemporaryFolder folder;
  const std::pair<std::string, std::string> zones[] = {{"intel-rapl:0", "package-0"},
                                                       {"intel-rapl:0:0", "core"},
                                                       {"intel-rapl:0:1", "dram"},
                                                       {"intel-rapl:1", "psys"},
                                                       {"intel-rapl-mmio:0", "package-0"}};
  for (const auto& [zone, name] : zones) {
    folder.write(zone + "/name", name + '\n');
    folder.write(zone + "/max_energy_range_uj", "100000000\n");
    folder.write(zone + "/energy_uj", "90000000\n");
  }
  EnergyMeter meter(powercap_counters(folder / ""));
  pause_for(0.02);
  check_unavailable(meter.read(), "did not advance");
  for (const auto& zone : zones)
    folder.write(zone.first + "/energy_uj", zone.second == "dram" ? "93000000\n" : "5000000\n");
  const EnergyReading reading = meter.read();
  CHECK(reading.joules == 15 + 3);
  CHECK(reading.parts.size() == 2);

  std::filesystem::remove(folder / "intel-rapl:0/energy_uj");
  check_unavailable(meter.read(), "could not be read");
  check_unavailable(EnergyMeter(powercap_counters(folder / "")).read(), "is not readable");
  check_unavailable(EnergyMeter(powercap_counters(folder / "absent")).read(),
                    "no meter on this machine");
}

TEST_CASE("dies that mirror one counter count once, and a reset is no wrap", "[energy]") {
  const TemporaryFolder folder;
  const auto set = [&](std::initializer_list<double> joules) {
    for (int die = 0; const double value : joules) {
      const std::string zone = concat("intel-rapl:", die);
      folder.write(zone + "/name", concat("package-0-die-", die++, '\n'));
      folder.write(zone + "/max_energy_range_uj", "262143000000\n");
      folder.write(zone + "/energy_uj", concat(1e6 * value, '\n'));
    }
  };
  const auto reading = [&](std::initializer_list<double> from, std::initializer_list<double> to) {
    set(from);
    EnergyMeter meter(powercap_counters(folder / ""), 1000);
    set(to);
    pause_for(0.02);
    return meter.read();
  };
  CHECK(reading({5000, 5000.25}, {5100, 5100.25}).joules == 100);
  CHECK(reading({5000, 9000}, {5100, 9100}).joules == 200);
  CHECK(reading({262100, 262100}, {57, 57}).joules == 100);
  check_unavailable(reading({5000, 9000}, {10, 9100}), "was reset");
}

TEST_CASE("a counter that wraps many times between readings is followed", "[energy]") {
  std::atomic<int> polls{0};
  const auto joules = [&] { return std::optional<double>(std::min(polls++, 50) * 7 % 10); };
  EnergyMeter meter(EnergyCounters{{{"fast", joules, 10, 0}}}, 0.001);
  while (polls < 51) pause_for(0.001);
  CHECK(meter.read().joules == 50 * 7);
}

TEST_CASE("NVML is loaded at run time, and too short a window gives no figure", "[energy]") {
  EnergyCounters counters = nvml_counters("0000:01:00.0", fake_nvml());
  REQUIRE(counters.found.size() == 1);
  counters.found[0].min_seconds = 1000;
  check_unavailable(EnergyMeter(counters).read(), "too short");
  counters.found[0].min_seconds = 0;
  CHECK(EnergyMeter(counters).read().joules == 2.5);
  check_unavailable(EnergyMeter(nvml_counters("0000:02:00.0", fake_nvml())).read(),
                    "cannot reach GPU");
  check_unavailable(EnergyMeter(nvml_counters("0000:01:00.0", "libabsent.so")).read(),
                    "could not be loaded");
}
