// Device functors with which Batch measures a mean-field model: the per-particle terms of the
// moments and energies, and the cell of a particle in a phase-space histogram. They work in double
// precision, whatever the precision of q and p.
#pragma once

#include <ergodyn/engines/mean_field/detail/stage.hpp>
#include <ergodyn/engines/mean_field/measurements.hpp>
#include <ergodyn/primitives/histogram.hpp>

namespace ergodyn::detail::mean_field {

/// One particle's terms of a measurement: cos kq and sin kq for each mode, then p, p², and U(q) if
/// there is an external field. S is the reducer's accumulator type.
template <class Interaction, class Real, class S>
struct MeasureParticle {
  static constexpr int momentum_index = 2 * Interaction::modes;
  static constexpr int count = momentum_index + (HasExternalField<Interaction> ? 3 : 2);
  using Sums = Array<S, count>;

  Strided<Real> q;
  Strided<Real> p;
  Index particles;
  const ReplicaConstants<Interaction>* constants;

  KOKKOS_FORCEINLINE_FUNCTION Sums operator()(Index replica, Index i) const {
    const Phase<double> phase = math::sincos(static_cast<double>(q[replica * particles + i]));
    const double momentum = p[replica * particles + i];
    const auto moment_terms = harmonics<S, Interaction::modes>(phase);
    Sums terms{};
    for (int k = 0; k < momentum_index; ++k) terms[k] = moment_terms[k];
    terms[momentum_index] = S::of(momentum);
    // An explicit fma, so that no compiler can fuse this product with the sum that follows.
    terms[momentum_index + 1] = S::of(math::fma(momentum, momentum, 0.0));
    if constexpr (HasExternalField<Interaction>) {
      terms[momentum_index + 2] = S::of(constants[replica].interaction.external_potential(phase));
    }
    return terms;
  }

  /// Turns the sums over all `total` particles of a replica into its measurement.
  static MeanFieldMeasurement finish(const Sums& sums, Index total,
                                     const Interaction& interaction) {
    const auto mean = [&](int k) {
      return k < count ? sums[k].value() / static_cast<double>(total) : 0.0;
    };
    MeanFieldMeasurement result{
        {}, mean(momentum_index), mean(momentum_index + 1) / 2, mean(momentum_index + 2)};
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

/// Maps a particle to its cell in [p bin][q bin], or to −1 if it lies outside the range of p or is
/// not finite.
template <class Real>
struct PhaseSpaceBin {
  Strided<Real> q;
  Strided<Real> p;
  PhaseSpaceBins bins;

  KOKKOS_FUNCTION Index operator()(Index i) const {
    const double q_fraction =
        math::fma(math::wrap_angle(static_cast<double>(q[i])), 0.5 / math::pi, 0.5);
    const double p_fraction = math::fma(static_cast<double>(p[i]), 0.5 / bins.p_limit, 0.5);
    if (!(p_fraction >= 0 && p_fraction < 1 && math::is_finite(q_fraction))) return -1;
    const auto cell = [](double fraction, int cells) {
      return math::max<Index>(0, math::min<Index>(static_cast<Index>(fraction * cells), cells - 1));
    };
    return cell(p_fraction, bins.p) * bins.q + cell(q_fraction, bins.q);
  }
};

}  // namespace ergodyn::detail::mean_field
