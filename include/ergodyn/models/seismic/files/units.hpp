// The units that a table's header may give.
#pragma once

#include <ergodyn/core/error.hpp>

#include <filesystem>
#include <optional>

namespace ergodyn::detail::seismic {

/// Nothing if it gives none.
inline std::optional<double> metres_in(const std::filesystem::path& file, const std::string& unit) {
  if (unit.empty()) return {};
  const bool kilo = unit == "km" || unit.starts_with("kilomet");
  require(kilo || unit == "m" || unit.starts_with("met"), file.string(), ": a length is in '", unit,
          "'; it must be in m or km");
  return kilo ? 1000 : 1;
}

}  // namespace ergodyn::detail::seismic
