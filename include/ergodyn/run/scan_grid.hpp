// The grid of a parameter scan: its axes, their syntax on the command line (`a,b,c` or
// `from:to:count`), and the points that are their combinations. A value is a number, or a "shape"
// such as 64x64.
#pragma once

#include <ergodyn/io/text.hpp>

#include <set>
#include <tuple>

namespace ergodyn {

/// The largest number of points that a scan may have.
inline constexpr std::size_t max_scan_points = 100000;

/// One parameter of a scan, with the values that it takes.
struct ScanAxis {
  std::string name;                   ///< of letters, digits, _ and -
  std::vector<double> values{};       ///< the numbers that it takes
  std::vector<std::string> shapes{};  ///< or shapes such as "64x64", in place of numbers

  /// Parses a comma-separated list of numbers and of ranges `from:to:count`. A range is evenly
  /// spaced and includes both ends; with `whole`, its values are rounded to whole numbers. Throws
  /// an InputError for any other text.
  static ScanAxis parse(const std::string& name, std::string_view text, bool whole = false) {
    const auto number = [&](std::string_view word) {
      const std::optional<double> value = parse_number(word);
      require(value.has_value(), name, " is '", text,
              "'; it must be a number, a list a,b,c or a range from:to:count");
      return *value;
    };
    ScanAxis axis{name};
    for (const std::string_view item : split(text, ',')) {
      // In "1,024" the comma marks thousands, and 024 is no value of a list.
      require(item == text || item.size() != 3 || item[0] != '0' || item[1] == '.', name, " is '",
              text, "'; a comma makes a list, so write a number without one");
      const std::vector<std::string_view> parts = split(item, ':');
      if (parts.size() != 3) {
        axis.values.push_back(number(item));
        continue;
      }
      const double from = number(parts[0]);
      const double to = number(parts[1]);
      const double count = number(parts[2]);
      require(std::isfinite(to - from) && count == std::floor(count) &&
                  count >= (from == to ? 1 : 2) && count <= max_scan_points,
              name, " is '", text,
              "'; in from:to:count the ends must be finite, and count a whole number from 2 to ",
              max_scan_points);
      for (int i = 0; i < count; ++i) {
        // To 14 digits, so that the middle of 0.1:0.3:3 is the 0.2 that one would type.
        const double value = std::lerp(from, to, i / std::max(count - 1, 1.0));
        const bool zero = std::abs(value) < 1e-14 * std::abs(to - from) && i > 0 && i < count - 1;
        axis.values.push_back(whole ? std::round(value) : number(rounded(zero ? 0 : value, 14)));
      }
    }
    return axis;
  }

  /// Parses a list of shapes such as 64x64, and of ranges such as 16x16:64x64:4. The ends of a
  /// range must have equally many sides, and the sides of the shapes between them are rounded to a
  /// multiple of `multiple`. Throws an InputError for any other text.
  static ScanAxis parse_shapes(const std::string& name, std::string_view text,
                               double multiple = 1) {
    std::string plain = lower_case(text);
    detail::replace_all(plain, "×", "x");
    ScanAxis axis{name};
    for (const std::string_view item : split(plain, ',')) {
      const std::vector<std::string_view> parts = split(item, ':');
      const bool range = parts.size() == 3;
      const std::vector<std::string_view> from = split(parts[0], 'x');
      const std::vector<std::string_view> to = split(parts[range ? 1 : 0], 'x');
      std::vector<std::string> shapes;
      for (std::size_t side = 0; side < from.size(); ++side) {
        require((range || parts.size() == 1) && from.size() == to.size() &&
                    parse_number(from[side]) && parse_number(to[side]),
                name, " is '", text,
                "'; it must be a shape such as 64x64, a list of them, or a range such as "
                "16x16:64x64:4");
        const auto whole = [&](std::string_view word) {
          const Index count = parse_count("a side of " + name, word);
          require(count >= 0, name, " is '", text, "'; no side may be negative");
          return count;
        };
        const std::string ends = concat(whole(from[side]), ':', whole(to[side]), ':');
        std::vector<double> values = parse(name, concat(ends, range ? parts[2] : "1"), true).values;
        shapes.resize(values.size());
        for (std::size_t i = 0; i < values.size(); ++i) {
          if (i > 0 && i + 1 < values.size())
            values[i] = multiple * std::round(values[i] / multiple);
          shapes[i] += concat(side > 0 ? "x" : "", static_cast<Index>(values[i]));
        }
      }
      axis.shapes.insert(axis.shapes.end(), shapes.begin(), shapes.end());
    }
    return axis;
  }
};

/// The value of one axis at one point.
struct ScanValue {
  std::string name;  ///< of the axis
  double number;     ///< the value; for a shape, the product of its sides
  std::string text;  ///< the value as it appears in the name of the point's folder

  /// Makes the value of the axis `name` from a number or a shape, as text.
  static ScanValue from_text(std::string_view name, std::string_view text) {
    double product = 1;
    for (const std::string_view side : split(text, 'x')) product *= parse_number(side).value_or(0);
    return {std::string(name), product, std::string(text)};
  }

  /// The sides of a shape. Throws an InputError unless they are whole numbers.
  std::vector<Index> sides() const {
    std::vector<Index> all;
    for (const std::string_view side : split(text, 'x')) all.push_back(parse_count(name, side));
    return all;
  }

  /// Compares the texts.
  bool operator==(const ScanValue& other) const { return text == other.text; }
  /// Orders by number, and then by text.
  bool operator<(const ScanValue& other) const {
    return std::tie(number, text) < std::tie(other.number, other.text);
  }
};

/// One point of a scan.
struct ScanPoint {
  std::vector<ScanValue> values;  ///< one for each axis, in the order of the axes

  /// The value of the axis `name`. Throws an InputError if there is no such axis.
  const ScanValue& at(std::string_view name) const {
    for (const ScanValue& value : values) {
      if (value.name == name) return value;
    }
    throw InputError(concat("the scan has no parameter called '", name, "'"));
  }
  /// The number of at(name).
  double operator[](std::string_view name) const { return at(name).number; }

  /// Whether all values are equal.
  bool operator==(const ScanPoint& other) const { return values == other.values; }
  /// Orders by the first axis, then by the second, and so on.
  bool operator<(const ScanPoint& other) const { return values < other.values; }

  /// The name of the point's folder, such as "energy=0.5,m0=1".
  std::string label() const {
    std::string text;
    for (const ScanValue& value : values)
      text += concat(text.empty() ? "" : ",", value.name, '=', value.text);
    return text;
  }

  /// The inverse of label().
  static ScanPoint from_label(std::string_view label) {
    ScanPoint point;
    for (const std::string_view part : split(label, ',')) {
      const std::size_t equals = part.find('=');
      point.values.push_back(ScanValue::from_text(part.substr(0, equals), part.substr(equals + 1)));
    }
    return point;
  }
};

/// Every combination of the axes' values, each once, with the last axis varying fastest. Throws an
/// InputError if an axis is empty, or there are over max_scan_points.
inline std::vector<ScanPoint> scan_points(const std::vector<ScanAxis>& axes) {
  std::vector<ScanPoint> points(1);
  for (const ScanAxis& axis : axes) {
    std::vector<std::string> texts = axis.shapes;
    for (const std::string& shape : texts) {
      require(!shape.empty() && shape.find_first_not_of("0123456789x") == std::string::npos,
              axis.name, " is '", shape, "'; a shape is written as in 64x64");
    }
    for (const double value : axis.values) texts.push_back(concat(value));
    std::set<std::string> seen;
    std::erase_if(texts, [&](const std::string& text) { return !seen.insert(text).second; });
    require(!texts.empty(), "the scan has no values of ", axis.name);
    require(points.size() * texts.size() <= max_scan_points, "a scan may have at most ",
            max_scan_points, " points");
    std::vector<ScanPoint> longer;
    for (const ScanPoint& point : points) {
      for (const std::string& text : texts)
        longer.emplace_back(point).values.push_back(ScanValue::from_text(axis.name, text));
    }
    points = std::move(longer);
  }
  return points;
}

}  // namespace ergodyn
