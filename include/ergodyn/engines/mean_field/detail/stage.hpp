// The arithmetic of one stage of the symplectic integrator, for one particle of a mean-field model.
//
// A time step is a table of rows. Each row kicks p with the force and then drifts q. A kick needs
// the moments M_k = mean of e^{ikq} of the current positions, so a drift that precedes a kick is
// followed by a sum over the replica. Every CPU and GPU kernel calls the functions here, which is
// why they all give the same bits.
#pragma once

#include <ergodyn/engines/mean_field/interaction.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include <limits>

namespace ergodyn::detail::mean_field {

/// One row of the integrator's table: a kick, then a drift.
struct SchemeRow {
  double kick;        ///< length of the kick, in time steps
  double drift;       ///< length of the drift, in time steps
  bool sums_moments;  ///< whether the next row needs the moments of the new positions
};

/// The parameters that may differ between the replicas of a batch.
template <class Interaction>
struct ReplicaConstants {
  double dt;
  Interaction interaction;
};

/// One particle's terms of the moments: cos q, sin q, cos 2q, sin 2q, and so on. S is the reducer's
/// accumulator type.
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

/// Applies one row to a particle. The time step and the current moments are folded into the
/// coefficients.
template <class Interaction, class Real>
struct KickDrift {
  Phase<Real> impulse[Interaction::modes];  ///< the factors of cos kq and sin kq in the kick
  Real kick_time;   ///< the row's kick times dt; only an external force needs it
  Real drift_time;  ///< the row's drift times dt
  /// 1/2π, or 0 in a row with no drift: q must then stay as it is, to match its cached cosine and
  /// sine.
  Real turns_per_radian;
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

  // Wrapping q at every drift keeps its precision, however often the particle has gone round.
  KOKKOS_FORCEINLINE_FUNCTION void drift(Real& q, Real p) const {
    q = subtract_whole_turns(math::fma(drift_time, p, q), turns_per_radian);
  }
};

/// The value of `SystemView::first_fault` while every force has been finite.
inline constexpr Index no_fault = std::numeric_limits<Index>::max();

/// The batch as kernels see it: raw device pointers and sizes, passed by value. Kernels take this
/// type as their template parameter `System`. S is the reducer's accumulator for one Real.
template <class Interaction, class RealType, class S>
struct SystemView {
  using Real = RealType;
  using Sum = S;
  static constexpr int modes = Interaction::modes;
  /// The harmonics summed over a replica: N Re M₁, N Im M₁, and so on.
  using Moments = Array<S, 2 * modes>;

  Strided<Real> q;  ///< this rank's particles, replica by replica
  Strided<Real> p;
  Index particles;  ///< of one replica, on this rank
  Index replicas;
  double inverse_n;  ///< 1/N, where N counts the particles on all ranks
  const ReplicaConstants<Interaction>* constants;  ///< one for each replica
  const SchemeRow* rows;                           ///< the integrator's table
  int row_count;
  Index* first_fault;  ///< the first step whose force was not finite, or no_fault

  KOKKOS_FORCEINLINE_FUNCTION static Moments harmonics_of(Phase<Real> phase) {
    return harmonics<S, modes>(phase);
  }

  /// Builds the kick and drift of `row` for one replica, from the moments of its current positions.
  KOKKOS_FORCEINLINE_FUNCTION KickDrift<Interaction, Real> update(
      const ReplicaConstants<Interaction>& replica, const SchemeRow& row,
      const Moments& moments) const {
    const double kick = row.kick * replica.dt;
    KickDrift<Interaction, Real> update{{},
                                        static_cast<Real>(kick),
                                        static_cast<Real>(row.drift * replica.dt),
                                        static_cast<Real>(row.drift != 0 ? 0.5 / math::pi : 0),
                                        replica.interaction};
    ERGODYN_UNROLL
    for (int k = 0; k < modes; ++k) {
      const double scale = kick * (inverse_n * (k + 1) * replica.interaction.coupling(k + 1));
      update.impulse[k] = {static_cast<Real>(scale * moments[2 * k + 1].value()),
                           static_cast<Real>(-scale * moments[2 * k].value())};
    }
    return update;
  }

  /// Records `step` if the moments are not finite. One thread of each replica calls this. Testing
  /// one moment is enough, because a particle that is not finite spoils them all.
  KOKKOS_FORCEINLINE_FUNCTION void record_fault(const Moments& moments, Index step) const {
    if (!math::is_finite(moments[0].value()) && step < *first_fault)
      Kokkos::atomic_fetch_min(first_fault, step);
  }
};

}  // namespace ergodyn::detail::mean_field
