// The observables of the mean-field engine, summed on the device in double precision.
#pragma once

#include <ergodyn/engines/mean_field/detail/stage.hpp>
#include <ergodyn/primitives/histogram.hpp>

#include <cmath>
#include <complex>
#include <vector>

namespace ergodyn {

/// The state of one replica, per particle.
struct MeanFieldMeasurement {
  std::vector<std::complex<double>> moments;  ///< M_1, M_2, ...: the mean of e^{ikq}
  double momentum;
  double kinetic_energy;
  double potential_energy;

  double magnetization() const { return std::abs(moments[0]); }
  double energy() const { return kinetic_energy + potential_energy; }
  /// The variance of p.
  double temperature() const { return 2 * kinetic_energy - momentum * momentum; }
};

/// Equal bins of q over [−π, π] and of p over [−p_limit, p_limit).
struct PhaseSpaceBins {
  int q = 1;
  int p = 1;
  double p_limit = 1;
};

namespace detail::mean_field {

/// One particle's terms: the harmonics, then p, p² and U(q).
template <class Interaction, class Real, class S>
struct MeasureParticle {
  static constexpr int at = 2 * Interaction::modes;
  static constexpr int count = at + (HasExternalField<Interaction> ? 3 : 2);
  using Sums = Array<S, count>;

  Strided<Real> q;
  Strided<Real> p;
  Index particles;
  const Constants<Interaction>* constants;

  KOKKOS_FORCEINLINE_FUNCTION Sums operator()(Index replica, Index i) const {
    const Phase<double> phase = math::sincos(static_cast<double>(q[replica * particles + i]));
    const double momentum = p[replica * particles + i];
    const auto waves = harmonics<S, Interaction::modes>(phase);
    Sums terms{};
    for (int k = 0; k < at; ++k) terms[k] = waves[k];
    terms[at] = S::of(momentum);
    terms[at + 1] =
        S::of(math::fma(momentum, momentum, 0.0));  // a product that cannot be contracted
    if constexpr (HasExternalField<Interaction>) {
      terms[at + 2] = S::of(constants[replica].interaction.external_potential(phase));
    }
    return terms;
  }

  /// From the sums over all `total` particles of a replica.
  static MeanFieldMeasurement finish(const Sums& sums, Index total,
                                     const Interaction& interaction) {
    const auto mean = [&](int k) {
      return k < count ? sums[k].value() / static_cast<double>(total) : 0.0;
    };
    MeanFieldMeasurement result{{}, mean(at), mean(at + 1) / 2, mean(at + 2)};
    for (int k = 0; k < Interaction::modes; ++k) {
      const double x = mean(2 * k);
      const double y = mean(2 * k + 1);
      result.moments.emplace_back(x, y);
      result.potential_energy =
          math::fma(0.5 * interaction.coupling(k + 1), math::fma(-x, x, math::fma(-y, y, 1.0)),
                    result.potential_energy);
    }
    return result;
  }
};

template <class Real>
struct PhaseSpaceBin {
  Strided<Real> q;
  Strided<Real> p;
  PhaseSpaceBins bins;

  KOKKOS_FUNCTION Index operator()(Index i) const {
    const double across =
        math::fma(math::wrap_angle(static_cast<double>(q[i])), 0.5 / math::pi, 0.5);
    const double up = math::fma(static_cast<double>(p[i]), 0.5 / bins.p_limit, 0.5);
    if (!(up >= 0 && up < 1 && math::is_finite(across))) return -1;
    const auto cell = [](double fraction, int cells) {
      return math::max<Index>(0, math::min<Index>(static_cast<Index>(fraction * cells), cells - 1));
    };
    return cell(up, bins.p) * bins.q + cell(across, bins.q);
  }
};

}  // namespace detail::mean_field
}  // namespace ergodyn
