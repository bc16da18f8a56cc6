#pragma once

#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/mean_field/interaction.hpp>
#include <ergodyn/engines/mean_field/starts.hpp>
#include <ergodyn/io/json.hpp>

namespace ergodyn {

/// Uniform on a rectangle: |q| < Δq with sin Δq / Δq = M0, and |p| < Δp as the energy requires.
struct WaterBag {
  double energy = 0.69;
  double magnetization = 1;

  struct Sampler {
    double half_width;

    template <class Draws>
    KOKKOS_FUNCTION PhasePoint operator()(Draws& draws) const {
      const double q = half_width * math::fma(2.0, draws.uniform(), -1.0);
      return {q, math::fma(2.0, draws.uniform(), -1.0)};
    }
  };

  template <class Interaction>
  bool exists(const Interaction& interaction) const {
    return std::isfinite(energy) && energy >= potential_energy(interaction, half_width()) - 1e-12;
  }

  template <class Interaction>
  Sampler sampler(const Interaction& interaction) const {
    const double width = half_width();
    require(exists(interaction), "energy is ", energy,
            "; no water bag of magnetization M0 = ", magnetization,
            " exists unless it is finite and at least ",
            rounded(potential_energy(interaction, width), 12));
    return {width};
  }

  Json::Members describe() const {
    return {{"start", "waterbag"}, {"energy", energy}, {"m0", magnetization}};
  }

 private:
  static double sinc(double x) { return x == 0 ? 1 : math::sincos(x).sin / x; }

  double half_width() const {
    require_within("the water bag's magnetization M0", magnetization, 0, 1);
    if (magnetization == 1) return 0;
    return bisect(0, math::pi, [&](double x) { return sinc(x) <= magnetization; });
  }

  template <class Interaction>
  static double potential_energy(const Interaction& interaction, double width) {
    double total = 0;
    for (int k = 1; k <= Interaction::modes; ++k) {
      total += interaction.coupling(k) * (1 - sinc(k * width) * sinc(k * width)) / 2;
    }
    if constexpr (HasExternalField<Interaction>) {
      constexpr int points = 4096;
      for (int i = 0; i < points; ++i) {
        total +=
            interaction.external_potential(math::sincos(width * ((2 * i + 1.0) / points - 1))) /
            points;
      }
    }
    return total;
  }
};

}  // namespace ergodyn
