// What one particle feels from the mean field.
#pragma once

#include <ergodyn/engines/mean_field/interaction.hpp>
#include <ergodyn/engines/mean_field/theory/pendulum.hpp>
#include <ergodyn/engines/mean_field/theory/well.hpp>

#include <complex>

namespace ergodyn {

/// V(q) = −Σₖ Jₖ (Re Mₖ cos kq + Im Mₖ sin kq) + U(q).
template <MeanFieldInteraction Interaction>
class MeanPotential {
 public:
  static constexpr bool is_pendulum = Interaction::modes == 1 && !HasExternalField<Interaction>;

  /// From M₁, M₂, ..., as a measurement has them.
  MeanPotential(const Interaction& interaction, const std::vector<std::complex<double>>& moments)
      : interaction_(interaction) {
    for (int k = 0; k < Interaction::modes; ++k) {
      const std::complex<double> pull =
          interaction.coupling(k + 1) * moments.at(static_cast<std::size_t>(k));
      pulls_[k] = {pull.real(), pull.imag()};
    }
  }

  struct Local {
    double value;
    double force;
  };

  KOKKOS_FUNCTION Local at(Phase<double> phase) const {
    Local local{0, 0};
    if constexpr (HasExternalField<Interaction>)
      local = {interaction_.external_potential(phase), interaction_.external_force(phase)};
    Phase<double> wave = phase;
    for (int k = 0; k < Interaction::modes; ++k) {
      local.value -= pulls_[k].cos * wave.cos + pulls_[k].sin * wave.sin;
      local.force += (k + 1) * (pulls_[k].sin * wave.cos - pulls_[k].cos * wave.sin);
      wave = wave * phase;
    }
    return local;
  }

  /// A Pendulum if there is one mode and no external field, and otherwise a Well.
  auto orbits() const {
    if constexpr (is_pendulum) {
      return Pendulum{std::hypot(pulls_[0].cos, pulls_[0].sin)};
    } else {
      return Well([&](double q) { return at(math::sincos(q)).value; });
    }
  }

 private:
  Interaction interaction_;
  Array<Phase<double>, Interaction::modes> pulls_{};
};

}  // namespace ergodyn
