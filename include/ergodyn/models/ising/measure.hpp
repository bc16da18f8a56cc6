// Measures the energy, the magnetisation and the longest Fourier mode of Ising lattices in one
// pass.
//
// The device counts spins and bonds in integers, 32 at a time, so the results are the same on every
// backend. The host converts the counts to an IsingMeasurement.
#pragma once

#include <ergodyn/engines/coloured_sweep/rule.hpp>

#include <complex>

namespace ergodyn {

/// The observables of one spin configuration, each divided by the number of spins N.
struct IsingMeasurement {
  double energy;                   ///< H/N
  double magnetization;            ///< Σ s / N, from −1 to 1
  double staggered_magnetization;  ///< the same with the spins at odd x + y + z + t reversed
  /// Σ s exp(2πi z/L) / N, where z is the last coordinate and L the last side. For an
  /// antiferromagnet the staggered spins are used. It gives the correlation length.
  std::complex<double> mode;
};

namespace detail::ising {

/// Sums over a lattice: [0] antiparallel pairs, [1] and [2] up spins on even and odd sites, and [3]
/// and [4] the real and imaginary parts of the Fourier mode, in fixed point.
using Counts = Array<Index, 5>;

/// The term that ColouredSweep::sum adds up to Counts, and the conversion of Counts to observables.
struct Measure {
  static constexpr float mode_scale = 0x1p22F;  // the fixed-point value of 1

  Index sites;
  Index bonds;
  int last_axis;
  int last_side;
  double coupling;
  double field;

  KOKKOS_FUNCTION Counts operator()(const Neighbourhood<bool>& site) const {
    const auto& [x, y, z, t] = site.position.values;
    const bool odd = (x + y + z + t) % 2 != 0;
    // A bond between unlike spins is counted at its end that is up.
    Counts counts{site.own ? site.count_equal(false) : 0, site.own && !odd, site.own && odd, 0, 0};
    add_to_mode(counts, site.position[last_axis], site.own != (coupling < 0 && odd) ? 1 : -1);
    return counts;
  }

  template <int D, int K>
  KOKKOS_FORCEINLINE_FUNCTION Counts of_words(const Patch<bits::Word, D, K>& patch) const {
    const int sign = coupling < 0 && patch.colour == 1 ? -1 : 1;
    Array<int, K> order;  // each word's sum of spins, staggered if J < 0
    Index up = 0;
    Index unlike = 0;
    for (int k = 0; k < patch.size(); ++k) {
      const bits::Word own = patch.own[k];
      order[k] = sign * (2 * bits::count(own) - bits::count(patch.valid[k]));
      up += bits::count(own);
      if (patch.colour == 1) continue;  // each bond has one end of each colour
      ERGODYN_UNROLL
      for (int n = 0; n < 2 * D; ++n)
        unlike += bits::count((own ^ patch.neighbours[n][k]) & patch.valid[k]);
    }

    Counts counts{unlike, patch.colour == 0 ? up : 0, patch.colour == 1 ? up : 0, 0, 0};
    for (int k = 0; k < patch.size(); ++k) {
      if constexpr (D > 1) {
        add_to_mode(counts, patch.position[D - 1] + k, order[k]);
      } else {
        for (int lane = 0; lane < bits::count(patch.valid[k]); ++lane)
          add_to_mode(counts, patch.position[0] + 64 * k + 2 * lane,
                      (patch.own[k] >> lane & 1U) != 0 ? sign : -sign);
      }
    }
    return counts;
  }

  /// The total energy H of the lattice.
  KOKKOS_FUNCTION double energy(const Counts& counts) const {
    const auto minus_bond_sum = static_cast<double>(2 * counts[0] - bonds);
    const auto minus_spin_sum = static_cast<double>(sites - 2 * (counts[1] + counts[2]));
    return math::fma(coupling, minus_bond_sum, math::fma(field, minus_spin_sum, 0.0));
  }

  IsingMeasurement per_spin(const Counts& counts) const {
    const auto mean = [&](Index sum) {
      return static_cast<double>(sum) / static_cast<double>(sites);
    };
    return {energy(counts) / static_cast<double>(sites),
            mean(2 * (counts[1] + counts[2]) - sites),
            mean(2 * (counts[1] - counts[2]) - sites % 2),
            {mean(counts[3]) / mode_scale, mean(counts[4]) / mode_scale}};
  }

 private:
  /// Adds `spins` times the wave at `position` along the last axis. The second half of the wave is
  /// computed as minus the first, so that a uniform state has a mode of exactly 0.
  KOKKOS_FORCEINLINE_FUNCTION void add_to_mode(Counts& counts, int position, int spins) const {
    const int in_second_half = 2 * position >= last_side ? 1 : 0;
    const float half_turns = static_cast<float>(2 * position - in_second_half * last_side) /
                             static_cast<float>(last_side);
    const Phase<float> phase =
        math::sincos(math::fma(half_turns, static_cast<float>(math::pi), 0.0F));
    counts[3] += (1 - 2 * in_second_half) * spins * static_cast<int>(phase.cos * mode_scale);
    counts[4] += (1 - 2 * in_second_half) * spins * static_cast<int>(phase.sin * mode_scale);
  }
};

}  // namespace detail::ising
}  // namespace ergodyn
