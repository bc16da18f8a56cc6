// The natural units of a potential and its atoms, which scale the defaults of lengths and times.
#pragma once

#include <ergodyn/engines/pair_forces/potential.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace ergodyn {

/// What a potential's optional `scales()` gives: its counterparts of Lennard-Jones's σ and ε.
struct PairScales {
  double length;
  double energy;
};

/// The units of length, energy and time in which a system has numbers near 1.
struct NaturalUnits {
  double length = 1;
  double energy = 1;
  double time = 1;
};

/// The largest σ and ε among like pairs, and their shortest σ√(m/ε). All are 1 for a potential
/// without `scales()`. `masses` are by type, and may be empty for masses of 1.
template <class Potential>
NaturalUnits natural_units(const Mixture<Potential>& mixture, const std::vector<double>& masses) {
  NaturalUnits units{0, 0, HUGE_VAL};
  if constexpr (requires(Potential potential) { potential.scales(); }) {
    for (int type = 1; type <= std::max(mixture.types(), static_cast<int>(masses.size())); ++type) {
      const int entry = std::min(type, mixture.types());
      const auto [length, energy] = mixture(entry, entry).potential.scales();
      if (!(length > 0 && energy > 0)) continue;  // an ideal gas has no scale
      const double mass = type <= std::ssize(masses) ? masses[to_size(type - 1)] : 1;
      units = {std::max(units.length, length), std::max(units.energy, energy),
               std::min(units.time, length * std::sqrt(mass / energy))};
    }
  }
  return std::isfinite(units.time) ? units : NaturalUnits{};
}

/// A parameter that is used like a double. Until one is assigned to it, it holds a default in
/// natural units, which the model converts to those of its potential.
class ScaledDefault {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  KOKKOS_FUNCTION ScaledDefault(double given) : value_(given) {}
  KOKKOS_FUNCTION operator double() const { return value_; }
  // NOLINTEND(google-explicit-constructor)

  static ScaledDefault in_natural_units(double value) {
    ScaledDefault unset(value);
    unset.given_ = false;
    return unset;
  }

  ScaledDefault& operator*=(double factor) { return *this = value_ * factor; }
  ScaledDefault& operator/=(double divisor) { return *this = value_ / divisor; }

  /// The value that was given; or else the default in that unit, and at least `floor`.
  double in(double unit, double floor = 0) const {
    return given_ ? value_ : std::max(value_ * unit, floor);
  }

 private:
  double value_;
  bool given_ = true;
};

}  // namespace ergodyn
