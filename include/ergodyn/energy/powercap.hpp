// Processor and memory energy, from Linux's powercap interface to RAPL.
#pragma once

#include <ergodyn/energy/counter.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace ergodyn {
namespace detail {

template <class T>
std::optional<T> first_word(const std::filesystem::path& path) {
  T word{};
  if (std::ifstream(path) >> word) return word;
  return std::nullopt;
}

inline std::filesystem::path powercap_root() {
  const char* const chosen = std::getenv("ERGODYN_POWERCAP");
  return chosen != nullptr ? chosen : "/sys/class/powercap";
}

}  // namespace detail

/// Each package, and each package's DRAM. The other zones (cores, graphics, the whole platform, and
/// the same package again through MMIO) overlap these.
inline EnergyCounters powercap_counters(
    const std::filesystem::path& root = detail::powercap_root()) {
  std::vector<std::filesystem::path> zones;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(root, absent)) {
    if (entry.path().filename().string().starts_with("intel-rapl:")) zones.push_back(entry.path());
  }
  std::sort(zones.begin(), zones.end());

  EnergyCounters counters;
  std::string package;  // of the last package zone, which comes just before its DRAM
  for (const std::filesystem::path& zone : zones) {
    const std::string name = detail::first_word<std::string>(zone / "name").value_or("");
    if (!name.starts_with("package") && name != "dram") continue;
    const auto joules = [file = zone / "energy_uj"]() -> std::optional<double> {
      const auto microjoules = detail::first_word<double>(file);
      return microjoules ? std::optional(*microjoules / 1e6) : std::nullopt;
    };
    if (!joules())
      return {{}, (zone / "energy_uj").string() + " is not readable (it usually needs root)"};
    const double range = detail::first_word<double>(zone / "max_energy_range_uj").value_or(0);
    // Each die has a zone, as in package-0-die-1, but on some processors they read one counter.
    if (name != "dram") package = name.substr(0, name.find("-die"));
    counters.found.push_back({zone.filename().string() + ' ' + name, joules, range / 1e6, 0.01,
                              name == "dram" ? package + " dram" : package});
  }
  if (counters.found.empty()) counters.reason = "no RAPL zones in " + root.string();
  return counters;
}

}  // namespace ergodyn
