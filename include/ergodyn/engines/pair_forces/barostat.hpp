// Barostat: which axes of the box the ensemble npt stretches, and to which pressures.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// Groups of axes that stretch alike, written with commas between the groups: "xyz" is isotropic,
/// "x,y,z" frees each axis, "xy,z" suits a membrane, and "z" keeps the other two fixed.
struct AxisGroups {
  static constexpr int none = -1;           ///< the group of an axis that is in no group
  Array<int, 3> of_axis{none, none, none};  ///< the group of x, y and z, counted from 0
  int count = 0;                            ///< the number of groups

  /// No groups.
  AxisGroups() = default;

  /// Reads the text. Throws an InputError if it has other letters, or an axis twice.
  AxisGroups(const char* text) {  // NOLINT(google-explicit-constructor)
    const std::string lower = lower_case(text);
    for (const std::string_view group : split(lower, ',')) {
      const std::string_view letters = trimmed(group);
      require(!letters.empty() && letters.find_first_not_of("xyz") == std::string_view::npos,
              "barostat-axes is '", text, "'; write groups of axes, such as x,y,z or xy,z");
      for (const char letter : letters)
        require(std::exchange(of_axis[letter - 'x'], count) == none, "barostat-axes has ", letter,
                " twice");
      ++count;
    }
  }
};

/// Lets AxisGroups be a declared Parameter.
template <>
struct ParameterText<AxisGroups> {
  static constexpr ParameterKind kind = ParameterKind::word;  ///< any text
  /// Returns the groups as text, which is empty if there are none.
  static std::string format(const AxisGroups& groups) {
    std::vector<std::string> letters(to_size(groups.count));
    for (int axis = 0; axis < 3; ++axis) {
      if (groups.of_axis[axis] != AxisGroups::none)
        letters[to_size(groups.of_axis[axis])] += "xyz"[axis];
    }
    return join(letters, ",");
  }
  /// Returns the groups that `text` spells.
  static AxisGroups parse(std::string_view /*name*/, std::string_view text) {
    return std::string(text).c_str();
  }
};

/// The axes that the barostat of Dynamics::npt stretches, and their target pressures.
struct Barostat {
  /// The axes that it stretches. If there are none, the periodic axes form one group, or each its
  /// own if any of `pressures` is set.
  AxisGroups axes{};
  /// The target along x, y and z, where it is not Surroundings::pressure.
  std::array<std::optional<double>, 3> pressures{};

  /// Whether any axis has a target of its own.
  bool has_own_pressures() const { return pressures[0] || pressures[1] || pressures[2]; }
};

}  // namespace ergodyn
