// What happens to one particle in one row of the integrator. Every path calls these functions,
// which is why they all give the same bits.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/engines/mean_field/interaction.hpp>
#include <ergodyn/primitives/strided.hpp>

#include <limits>

namespace ergodyn::detail::mean_field {

/// A row of the integrator's table.
struct Row {
  double kick;
  double drift;
  bool evaluates;  ///< the next row needs the moments of the new positions
};

/// What may differ between the replicas of a batch.
template <class Interaction>
struct Constants {
  double dt;
  Interaction interaction;
};

/// cos q, sin q, cos 2q, sin 2q, ..., each made into an S.
template <class S, int Modes, class Real>
KOKKOS_FORCEINLINE_FUNCTION Array<S, 2 * Modes> harmonics(Phase<Real> phase) {
  Array<S, 2 * Modes> terms{};
  Phase<Real> power = phase;
  ERGODYN_UNROLL
  for (int k = 0; k < Modes; ++k) {
    terms[2 * k] = S::of(power.cos);
    terms[2 * k + 1] = S::of(power.sin);
    power = power * phase;
  }
  return terms;
}

/// One row, with the time step and the mean field folded into its coefficients.
template <class Interaction, class Real>
struct Update {
  Phase<Real> impulse[Interaction::modes];  ///< the factors of cos kq and sin kq in the kick
  Real kick_time;
  Real drift_time;
  Real turns_per_radian;  ///< 0 in a row with no drift, which must leave q as its phase knows it
  Interaction interaction;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Real& q, Real& p, Phase<Real> phase) const {
    kick(p, phase);
    drift(q, p);
  }

  KOKKOS_FORCEINLINE_FUNCTION void kick(Real& p, Phase<Real> phase) const {
    Phase<Real> power = phase;
    ERGODYN_UNROLL
    for (int k = 0; k < Interaction::modes; ++k) {
      p = math::fma(impulse[k].cos, power.cos, math::fma(impulse[k].sin, power.sin, p));
      power = power * phase;
    }
    if constexpr (HasExternalField<Interaction>) {
      const double force = interaction.external_force(Phase<double>{phase.cos, phase.sin});
      p = math::fma(kick_time, static_cast<Real>(force), p);
    }
  }

  // Wrapping at once keeps every digit of q, however often it has gone round.
  KOKKOS_FORCEINLINE_FUNCTION void drift(Real& q, Real p) const {
    q = subtract_whole_turns(math::fma(drift_time, p, q), turns_per_radian);
  }
};

inline constexpr Index no_fault = std::numeric_limits<Index>::max();

/// A kernel's view of a batch. S is the reducer's sum of one Real.
template <class Interaction, class RealType, class S>
struct System {
  using Real = RealType;
  using Sum = S;
  static constexpr int modes = Interaction::modes;
  using Moments = Array<S, 2 * modes>;  ///< the harmonics, summed over a replica

  Strided<Real> q;  ///< replica by replica
  Strided<Real> p;
  Index particles;  ///< of one replica, on this rank
  Index replicas;
  double weight;  ///< 1/N, over all ranks
  const Constants<Interaction>* constants;
  const Row* rows;
  int row_count;
  Index* fault;  ///< the first step that met a force that is not finite

  KOKKOS_FORCEINLINE_FUNCTION static Moments leaf(Phase<Real> phase) {
    return harmonics<S, modes>(phase);
  }

  KOKKOS_FORCEINLINE_FUNCTION Update<Interaction, Real> update(
      const Constants<Interaction>& replica, const Row& row, const Moments& moments) const {
    const double kick = row.kick * replica.dt;
    Update<Interaction, Real> update{{},
                                     static_cast<Real>(kick),
                                     static_cast<Real>(row.drift * replica.dt),
                                     static_cast<Real>(row.drift != 0 ? 0.5 / math::pi : 0),
                                     replica.interaction};
    ERGODYN_UNROLL
    for (int k = 0; k < modes; ++k) {
      const double scale = kick * (weight * (k + 1) * replica.interaction.coupling(k + 1));
      update.impulse[k] = {static_cast<Real>(scale * moments[2 * k + 1].value()),
                           static_cast<Real>(-scale * moments[2 * k].value())};
    }
    return update;
  }

  /// One thread of each replica calls this. A particle that is not finite spoils every sum.
  KOKKOS_FORCEINLINE_FUNCTION void watch(const Moments& moments, Index step) const {
    if (!math::is_finite(moments[0].value()) && step < *fault)
      Kokkos::atomic_fetch_min(fault, step);
  }
};

}  // namespace ergodyn::detail::mean_field
