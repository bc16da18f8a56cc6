// The points of a parameter scan.
#pragma once

#include <ergodyn/io/text.hpp>

#include <algorithm>
#include <set>
#include <vector>

namespace ergodyn {

inline constexpr std::size_t most_scan_points = 100000;

struct ScanAxis {
  std::string name;
  std::vector<double> values;

  /// From a number, `from:to:count` with both ends included, or a list of those with commas.
  static ScanAxis parse(const std::string& name, std::string_view text) {
    const auto number = [&](std::string_view word) {
      const std::optional<double> value = parse_number(word);
      require(value.has_value(), name, " is '", text,
              "'; it must be a number, a list a,b,c or a range from:to:count");
      return *value;
    };
    ScanAxis axis{name, {}};
    for (const std::string_view item : detail::split(text, ',')) {
      const std::vector<std::string_view> parts = detail::split(item, ':');
      if (parts.size() != 3) {
        axis.values.push_back(number(item));
        continue;
      }
      const double from = number(parts[0]);
      const double to = number(parts[1]);
      const double count = number(parts[2]);
      require(std::isfinite(to - from) && count == std::floor(count) &&
                  count >= (from == to ? 1 : 2) && count <= most_scan_points,
              name, " is '", text,
              "'; in from:to:count the ends must be finite, and count a whole number from 2 to ",
              most_scan_points);
      for (int i = 0; i < count; ++i) {
        // To 14 digits, so that the middle of 0.1:0.3:3 is the 0.2 that one would type.
        const double value = std::lerp(from, to, i / std::max(count - 1, 1.0));
        axis.values.push_back(std::abs(value) < 1e-14 * std::abs(to - from) && i > 0 &&
                                      i < count - 1
                                  ? 0
                                  : number(detail::rounded(value, 14)));
      }
    }
    return axis;
  }
};

/// One value of each axis.
struct ScanPoint {
  std::vector<std::pair<std::string, double>> values;

  double operator[](std::string_view name) const {
    for (const auto& [axis, value] : values) {
      if (axis == name) return value;
    }
    throw InputError(detail::concat("the scan has no parameter called '", name, "'"));
  }

  /// As in "energy=0.5,m0=1". It names the point's folder.
  std::string label() const {
    std::vector<std::string> parts;
    for (const auto& [axis, value] : values) parts.push_back(detail::concat(axis, '=', value));
    return detail::join(parts, ",");
  }

  static ScanPoint from_label(std::string_view label) {
    ScanPoint point;
    for (const std::string_view part : detail::split(label, ',')) {
      const std::size_t equals = part.find('=');
      point.values.emplace_back(part.substr(0, equals),
                                parse_number(part.substr(equals + 1)).value_or(0));
    }
    return point;
  }
};

/// Every combination, each once, with the last axis varying fastest.
inline std::vector<ScanPoint> scan_points(const std::vector<ScanAxis>& axes) {
  std::vector<ScanPoint> points(1);
  for (const ScanAxis& axis : axes) {
    require(!axis.values.empty(), "the scan has no values of ", axis.name);
    require(points.size() * axis.values.size() <= most_scan_points, "a scan may have at most ",
            most_scan_points, " points");
    std::vector<double> values;
    std::set<std::string> seen;
    std::copy_if(axis.values.begin(), axis.values.end(), std::back_inserter(values),
                 [&](double value) { return seen.insert(detail::concat(value)).second; });
    std::vector<ScanPoint> longer;
    for (const ScanPoint& point : points) {
      for (const double value : values)
        longer.emplace_back(point).values.emplace_back(axis.name, value);
    }
    points = std::move(longer);
  }
  return points;
}

}  // namespace ergodyn
