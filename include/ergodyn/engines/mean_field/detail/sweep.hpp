// The portable kernel: one row of the integrator over one tile of particles.
#pragma once

#include <ergodyn/engines/mean_field/detail/stage.hpp>
#include <ergodyn/primitives/detail/tree.hpp>

namespace ergodyn::detail::mean_field {

/// cos q and sin q of a run of particles, from one evaluation to the next kick. May be absent.
template <class Real>
struct KeptPhases {
  Real* cos = nullptr;
  Real* sin = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION KeptPhases from(Index first) const {
    return cos != nullptr ? KeptPhases{cos + first, sin + first} : KeptPhases{};
  }
};

/// Up to Size particles, contiguous in the first-level cache. Each loop here vectorises.
template <class System, int Size>
class Tile {
  using Real = typename System::Real;
  using Moments = typename System::Moments;

 public:
  KOKKOS_FORCEINLINE_FUNCTION Tile(const System& system, Index replica, Index tile,
                                   KeptPhases<Real> kept)
      : count_(static_cast<int>(math::min<Index>(Size, system.particles - tile * Size))),
        home_q_(system.q.from(replica * system.particles + tile * Size)),
        home_p_(system.p.from(replica * system.particles + tile * Size)),
        q_(packed(home_q_, spare_[0])),
        cos_(kept.cos != nullptr ? kept.cos + tile * Size : spare_[2]),
        sin_(kept.cos != nullptr ? kept.sin + tile * Size : spare_[3]) {}
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;

  /// The harmonics of the positions as they are, summed.
  KOKKOS_FORCEINLINE_FUNCTION Moments evaluate() {
    find_phases(count_, q_, cos_, sin_);
    return moments();
  }

  /// Kicks and drifts; then as `evaluate`, if the row asks for it.
  template <class Update>
  KOKKOS_FORCEINLINE_FUNCTION Moments apply(const Update update, const Row& row) {
    Real* const p = packed(home_p_, spare_[1]);
    if (row.kick != 0) {
      if (cos_ == spare_[2]) find_phases(count_, q_, cos_, sin_);
      move(count_, update, q_, p, cos_, sin_);
      unpack(p, home_p_);
    } else {
      for (int i = 0; i < count_; ++i) update.drift(q_[i], p[i]);
    }
    unpack(q_, home_q_);
    return row.evaluates ? evaluate() : Moments{};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static void find_phases(int count, const Real* __restrict__ q,
                                                      Real* __restrict__ cos,
                                                      Real* __restrict__ sin) {
    for (int i = 0; i < count; ++i) {
      const Phase<Real> phase = math::sincos(q[i]);
      cos[i] = phase.cos;
      sin[i] = phase.sin;
    }
  }

  template <class Update>
  KOKKOS_FORCEINLINE_FUNCTION static void move(int count, Update update, Real* __restrict__ q,
                                               Real* __restrict__ p, const Real* __restrict__ cos,
                                               const Real* __restrict__ sin) {
    for (int i = 0; i < count; ++i) update(q[i], p[i], {cos[i], sin[i]});
  }

  KOKKOS_FORCEINLINE_FUNCTION Moments moments() {
    Moments sums{};
    const Real* cos = cos_;
    const Real* sin = sin_;
    for (int k = 0; k < System::modes; ++k) {
      if (k > 0) {  // q and p are home by now, so their spare rows are free
        for (int i = 0; i < count_; ++i) {
          const Phase<Real> power = Phase<Real>{cos[i], sin[i]} * Phase<Real>{cos_[i], sin_[i]};
          spare_[0][i] = power.cos;
          spare_[1][i] = power.sin;
        }
        cos = spare_[0];
        sin = spare_[1];
      }
      for (int part = 0; part < 2; ++part) {
        const Real* const terms = part == 0 ? cos : sin;
        sums[2 * k + part] =
            sum_run<typename System::Sum, Size>(count_, [=](int i) { return terms[i]; });
      }
    }
    return sums;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real* packed(Strided<Real> home, Real* spare) const {
    if (home.stride == 1) return home.data;
    for (int i = 0; i < count_; ++i) spare[i] = home[i];
    return spare;
  }

  KOKKOS_FORCEINLINE_FUNCTION void unpack(const Real* values, Strided<Real> home) const {
    if (home.stride == 1) return;
    for (int i = 0; i < count_; ++i) home[i] = values[i];
  }

  alignas(64) Real spare_[4][static_cast<std::size_t>(Size)];  // q, p, cos q, sin q
  int count_;
  Strided<Real> home_q_;
  Strided<Real> home_p_;
  Real* q_;
  Real* cos_;
  Real* sin_;
};

/// A row over one tile, or with no row the evaluation alone. Returns the tile's moments.
template <int Size, class System>
KOKKOS_FORCEINLINE_FUNCTION typename System::Moments sweep(
    const System& system, Index replica, Index tile, KeptPhases<typename System::Real> kept,
    const Row* row, const typename System::Moments& moments) {
  Tile<System, Size> particles(system, replica, tile, kept);
  if (row == nullptr) return particles.evaluate();
  return particles.apply(system.update(system.constants[replica], *row, moments), *row);
}

}  // namespace ergodyn::detail::mean_field
