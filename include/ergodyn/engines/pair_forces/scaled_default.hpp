// ScaledDefault: a length or a time of molecular dynamics whose default follows the potential.
#pragma once

#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// A parameter that is used like a double, but whose default is in NaturalUnits. The model converts
/// a default to the units of its potential, and takes an assigned value as it is.
class ScaledDefault {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  /// An assigned value, which is never scaled.
  KOKKOS_FUNCTION ScaledDefault(double value) : value_(value) {}
  /// The assigned value, or the default before scaling.
  KOKKOS_FUNCTION operator double() const { return value_; }
  // NOLINTEND(google-explicit-constructor)

  /// A default of `value` natural units.
  static ScaledDefault in_natural_units(double value) { return {value, false}; }

  /// Multiplies the number, which then counts as assigned.
  ScaledDefault& operator*=(double factor) { return *this = value_ * factor; }
  /// Divides the number, which then counts as assigned.
  ScaledDefault& operator/=(double divisor) { return *this = value_ / divisor; }

  /// Whether a value has been assigned.
  bool is_set() const { return is_set_; }

  /// Returns an assigned value unchanged. Returns a default times `unit`, but at least `minimum`.
  double in(double unit, double minimum = 0) const {
    return is_set_ ? value_ : std::max(value_ * unit, minimum);
  }

 private:
  ScaledDefault(double value, bool is_set) : value_(value), is_set_(is_set) {}

  double value_;
  bool is_set_ = true;
};

/// Lets a ScaledDefault be a declared Parameter. Like an empty optional, it has no text until a
/// value is assigned.
template <>
struct ParameterText<ScaledDefault> {
  /// A real number.
  static constexpr ParameterKind kind = ParameterKind::real;

  /// Returns an assigned value as text, and a default as an empty text.
  static std::string format(const ScaledDefault& value) {
    return value.is_set() ? ParameterText<double>::format(value) : std::string();
  }

  /// Returns the number that `text` spells, or throws an InputError that starts with `name`.
  static ScaledDefault parse(std::string_view name, std::string_view text) {
    return ParameterText<double>::parse(name, text);
  }
};

}  // namespace ergodyn
