// Connects a struct of declared parameters (see run/parameter.hpp) to a program's flags: the flags
// and their help, the values that were given, the axes of a scan, and the values at one point.
#pragma once

#include <ergodyn/driver/flags.hpp>
#include <ergodyn/run/parameter.hpp>
#include <ergodyn/run/scan_grid.hpp>

namespace ergodyn::driver {

/// Returns the flag of one parameter. Its default is the field's present value.
inline Flag flag_of(const Parameter& parameter) {
  const ParameterKind kind = parameter.kind();
  Flag flag{parameter.flag_name(), "NAME", parameter.text(), parameter.help()};
  if (kind == ParameterKind::integer) flag.argument = "N";
  if (kind == ParameterKind::real) flag.argument = "X";
  if (kind == ParameterKind::shape) flag.argument = "SHAPE";
  if (parameter.is_scanned()) flag.argument = kind == ParameterKind::shape ? "SHAPES" : "VALUES";
  if (!parameter.names().empty()) flag.argument = join(parameter.names(), "|");
  if (kind == ParameterKind::boolean) flag.argument = "";
  if (kind == ParameterKind::boolean && flag.default_value == "false") flag.default_value = "";
  return flag;
}

/// Returns a flag for each declared parameter, with the values of `defaults` as their defaults. A
/// parameter called "seed" gets none, since every program has that flag already.
template <DeclaredParameters T>
std::vector<Flag> flags_of(T defaults) {
  std::vector<Flag> flags;
  for (const Parameter& parameter : defaults.declare()) {
    if (parameter.has_flag() && parameter.flag_name() != "seed")
      flags.push_back(flag_of(parameter));
  }
  return flags;
}

/// Returns `parameters` with the values of the flags that are given, and of --seed. Scanned
/// parameters are left to `scan_axes` and `at_point`, and the ranges to `check_parameters`.
template <DeclaredParameters T>
T read_parameters(T parameters, const Flags& flags) {
  for (const Parameter& parameter : parameters.declare()) {
    const std::string flag = parameter.flag_name();
    if (parameter.has_flag() && !parameter.is_scanned() && (flags.given(flag) || flag == "seed"))
      parameter.assign(flags.text(flag));
  }
  return parameters;
}

/// Returns `parameters` with the values that a scan has at one point.
template <DeclaredParameters T>
T at_point(T parameters, const ScanPoint& point) {
  for (const Parameter& parameter : parameters.declare()) {
    for (const ScanValue& value : point.values) {
      if (parameter.is_scanned() && value.name == parameter.name()) parameter.assign(value.text);
    }
  }
  return parameters;
}

/// Returns an axis for each scanned parameter that some point uses, in the order of their
/// declaration. It holds the flag's values, or else the value in `parameters`; with neither, there
/// is no axis. The sides within a range of shapes are rounded to a multiple of `side_multiple`.
template <DeclaredParameters T>
std::vector<ScanAxis> scan_axes(T parameters, const Flags& flags, double side_multiple = 1) {
  const std::vector<Parameter> declared = parameters.declare();
  std::vector<ScanAxis> axes;
  // Whether a parameter is used may depend on the value of one that is scanned before it.
  const auto used_at_some_point = [&](std::size_t row) {
    const std::vector<ScanPoint> points = scan_points(axes);
    return std::any_of(points.begin(), points.end(), [&](const ScanPoint& point) {
      return at_point(parameters, point).declare()[row].is_used();
    });
  };
  for (std::size_t row = 0; row < declared.size(); ++row) {
    const Parameter& parameter = declared[row];
    if (!parameter.is_scanned() || !(parameter.is_used() || used_at_some_point(row))) continue;
    const std::string flag = parameter.flag_name();
    const ParameterKind kind = parameter.kind();
    require(kind != ParameterKind::word && kind != ParameterKind::boolean, flag,
            " is declared as scanned, but only numbers and shapes can be");
    const std::string text = flags.given(flag) ? flags.text(flag) : parameter.text();
    if (text.empty()) continue;
    axes.push_back(kind == ParameterKind::shape
                       ? ScanAxis::parse_shapes(flag, text, side_multiple)
                       : ScanAxis::parse(flag, text, kind == ParameterKind::integer));
    axes.back().name = parameter.name();
  }
  return axes;
}

}  // namespace ergodyn::driver
