// The motion of one particle in a frozen mean field, with energy h = p²/2 + V(q).
//
// MeanPotential builds V from the moments M_k. Pendulum (for V = −M cos q, by elliptic integrals)
// and TabulatedWell (for any V, by quadrature) give the two functions that describe the orbits: the
// action S(h), which is the area of phase space with energy below h, and the density of states
// D(h) = dS/dh. MeanField::energy_profiles and the theories in models/hmf use them.
#pragma once

#include <ergodyn/engines/mean_field/interaction.hpp>

#include <algorithm>
#include <complex>
#include <limits>
#include <vector>

namespace ergodyn {
namespace detail {

/// The complete elliptic integrals K(k) and E(k), in a form that is free of cancellation at small
/// k.
struct EllipticIntegrals {
  double first;  ///< K
  double tail;   ///< defined by E/K = 1 − k²/2 − k² tail
};

/// Computes K and E by the arithmetic-geometric mean, from `k2` = k² and `complement` = 1 − k².
KOKKOS_INLINE_FUNCTION EllipticIntegrals elliptic_integrals(double k2, double complement) {
  double a = 1;
  double b = math::sqrt(math::max(complement, 1e-60));
  double term = 1;  // cₙ²/k², where cₙ is half the last difference of a and b
  double tail = 0;
  for (int power = 1; power < 1 << 16; power *= 2) {
    const double mean = (a + b) / 2;
    b = math::sqrt(a * b);
    a = mean;
    term *= term * k2 / (16 * a * a);
    tail += power * term;
    if (term * k2 < 1e-17 * a * a) break;
  }
  return {math::pi / (a + b), tail};
}

}  // namespace detail

/// The orbits of the pendulum h = p²/2 − M cos q, in closed form. Below the separatrix h = M a
/// particle librates; above it, there are two rotating orbits, which are counted together.
struct Pendulum {
  double magnetization;  ///< M, the amplitude of the potential; at least 0

  /// Integrals over the region of phase space that an orbit encloses.
  struct Orbit {
    double density_of_states;  ///< D(h); large but finite on the separatrix
    double action;             ///< S(h), the area of the region
    double cosine;             ///< the integral of cos q over the region
    double energy;             ///< the integral of h − bottom() over the region
  };

  /// The minimum of the potential, −M.
  KOKKOS_FUNCTION double bottom() const { return -magnetization; }

  /// The orbit with energy h = bottom() + height, for a height of at least 0.
  KOKKOS_FUNCTION Orbit at_height(double height) const {
    const double m = magnetization;
    const double x = math::max(height, 1e-200);
    const bool librates = x < 2 * m;
    const double larger = librates ? 2 * m : x;
    const double k2 = (librates ? x : 2 * m) / larger;
    const detail::EllipticIntegrals integrals =
        detail::elliptic_integrals(k2, math::abs(x - 2 * m) / larger);
    const double tail = integrals.tail;
    const double density = 4 * math::sqrt(2 / larger) * integrals.first;
    const double action = density * x * (librates ? 1 - 2 * tail : 2 - k2 * (1 + 2 * tail));
    // This equals (2/3) D (h <cos q> + M), where <> is the time average, since p sin q is periodic.
    const double cosine =
        2 * density / 3 * (librates ? x + (m - x) * k2 * (1 + 2 * tail) : m - 2 * (x - m) * tail);
    return {density, action, cosine, x * action - 2 * ((x - m) * action + m * cosine) / 3};
  }

  /// The density of states D(h) = ∫ δ(h − h(q, p)) dq dp: the period of a libration, or twice the
  /// period of a rotation. It is infinite on the separatrix, and 0 below bottom().
  double density_of_states(double h) const {
    if (h == magnetization) return std::numeric_limits<double>::infinity();
    return h < bottom() ? 0 : at_height(h - bottom()).density_of_states;
  }

  /// The action S(h), the area of phase space with energy below h. Its derivative is D.
  double action(double h) const { return h <= bottom() ? 0 : at_height(h - bottom()).action; }
};

/// The orbits of h = p²/2 + V(q) for any periodic V, which is interpolated linearly between 1024
/// points. Orbits of one energy in separate wells are counted together. Host only.
class TabulatedWell {
 public:
  /// Tabulates `potential(q)` over [0, 2π].
  template <class Potential>
  explicit TabulatedWell(const Potential& potential) {
    for (int i = 0; i <= points; ++i) values_.push_back(potential(2 * math::pi * i / points));
  }

  /// The minimum of the tabulated potential.
  double bottom() const { return *std::min_element(values_.begin(), values_.end()); }

  /// The density of states D(h), the integral of 1/|p| dq over both signs of p.
  double density_of_states(double h) const {
    return integral(h, [](double a, double b) { return 2 / (a + b); });
  }

  /// The action S(h), the integral of |p| dq over both signs of p.
  double action(double h) const {
    return integral(h, [](double a, double b) { return 2 * (a + b - a * b / (a + b)) / 3; });
  }

 private:
  static constexpr int points = 1024;

  // Integrates a function of |p| over the q that energy h allows, for both signs of p. `mean(a, b)`
  // is its exact mean over an interval of linear V, given |p| at the two ends.
  template <class Mean>
  double integral(double h, const Mean& mean) const {
    double total = 0;
    for (std::size_t i = 0; i < points; ++i) {
      const double max_kinetic = h - std::min(values_[i], values_[i + 1]);
      const double min_kinetic = h - std::max(values_[i], values_[i + 1]);
      if (max_kinetic <= 0) continue;
      total += min_kinetic >= 0 ? mean(std::sqrt(2 * max_kinetic), std::sqrt(2 * min_kinetic))
                                : mean(std::sqrt(2 * max_kinetic), 0.0) * max_kinetic /
                                      (max_kinetic - min_kinetic);
    }
    return total * 4 * math::pi / points;
  }

  std::vector<double> values_;
};

/// The potential that one particle feels in given moments:
/// V(q) = −Σₖ Jₖ (Re Mₖ cos kq + Im Mₖ sin kq) + U(q). It may be copied to the device.
template <MeanFieldInteraction Interaction>
class MeanPotential {
 public:
  /// Whether V is a single cosine, so that the orbits have closed forms.
  static constexpr bool is_pendulum = Interaction::modes == 1 && !HasExternalField<Interaction>;

  /// Builds V from the moments M₁, M₂, ..., one for each mode, as in MeanFieldMeasurement.
  MeanPotential(const Interaction& interaction, const std::vector<std::complex<double>>& moments)
      : interaction_(interaction) {
    for (int k = 0; k < Interaction::modes; ++k) {
      const std::complex<double> field =
          interaction.coupling(k + 1) * moments.at(static_cast<std::size_t>(k));
      fields_[k] = {field.real(), field.imag()};
    }
  }

  /// The potential and the force at one angle.
  struct ValueAndForce {
    double value;  ///< V(q)
    double force;  ///< −V'(q)
  };

  /// Evaluates V and the force at the angle whose cosine and sine are `phase`.
  KOKKOS_FUNCTION ValueAndForce at(Phase<double> phase) const {
    ValueAndForce result{0, 0};
    if constexpr (HasExternalField<Interaction>)
      result = {interaction_.external_potential(phase), interaction_.external_force(phase)};
    Phase<double> harmonic = phase;
    for (int k = 0; k < Interaction::modes; ++k) {
      result.value -= fields_[k].cos * harmonic.cos + fields_[k].sin * harmonic.sin;
      result.force += (k + 1) * (fields_[k].sin * harmonic.cos - fields_[k].cos * harmonic.sin);
      harmonic = harmonic * phase;
    }
    return result;
  }

  /// The orbits in V: a Pendulum if `is_pendulum`, and otherwise a TabulatedWell.
  auto orbits() const {
    if constexpr (is_pendulum) {
      return Pendulum{std::hypot(fields_[0].cos, fields_[0].sin)};
    } else {
      return TabulatedWell([&](double q) { return at(math::sincos(q)).value; });
    }
  }

 private:
  Interaction interaction_;
  Array<Phase<double>, Interaction::modes> fields_{};  // Jₖ Mₖ, as real and imaginary parts
};

}  // namespace ergodyn
