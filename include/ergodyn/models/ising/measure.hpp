// What is measured of a lattice: whole numbers, summed on the device.
#pragma once

#include <ergodyn/engines/coloured_sweep/rule.hpp>

#include <complex>

namespace ergodyn {

/// The state of one lattice, per spin.
struct IsingMeasurement {
  double energy;
  double magnetization;
  double staggered_magnetization;  ///< with the spins at odd x + y + z + t reversed
  /// The longest Fourier mode along the last axis, of the spins; staggered for an antiferromagnet.
  std::complex<double> mode;
};

namespace detail::ising {

/// Unlike pairs, spins that are up on each colour, and the two parts of the mode.
using Counts = Array<Index, 5>;

struct Measure {
  static constexpr float unit = 0x1p22F;  // of the mode

  Index sites;
  int dimensions;
  int half_side;  // of the last axis
  double coupling;
  double field;

  template <int D, int K>
  KOKKOS_FORCEINLINE_FUNCTION Counts of_words(const Patch<bits::Word, D, K>& patch) const {
    const int sign = coupling < 0 && patch.colour == 1 ? -1 : 1;
    Array<int, K> order;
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
        add_wave(counts, patch.position[D - 1] + k, order[k]);
      } else {
        for (int lane = 0; lane < bits::count(patch.valid[k]); ++lane)
          add_wave(counts, patch.position[0] + 64 * k + 2 * lane,
                   (patch.own[k] >> lane & 1U) != 0 ? sign : -sign);
      }
    }
    return counts;
  }

  /// Of the whole lattice.
  KOKKOS_FUNCTION double energy(const Counts& counts) const {
    const auto bonds = static_cast<double>(2 * counts[0] - dimensions * sites);
    const auto against = static_cast<double>(sites - 2 * (counts[1] + counts[2]));
    return math::fma(coupling, bonds, math::fma(field, against, 0.0));
  }

  IsingMeasurement per_spin(const Counts& counts) const {
    const auto mean = [&](Index sum) {
      return static_cast<double>(sum) / static_cast<double>(sites);
    };
    return {energy(counts) / static_cast<double>(sites),
            mean(2 * (counts[1] + counts[2]) - sites),
            mean(2 * (counts[1] - counts[2])),
            {mean(counts[3]) / unit, mean(counts[4]) / unit}};
  }

 private:
  // The second half of the wave is the first negated, so that a uniform state has exactly none.
  KOKKOS_FORCEINLINE_FUNCTION void add_wave(Counts& counts, int place, int spins) const {
    const int second = place >= half_side ? 1 : 0;
    const float turned =
        static_cast<float>(place - second * half_side) / static_cast<float>(half_side);
    const Phase<float> phase = math::sincos(math::fma(turned, static_cast<float>(math::pi), 0.0F));
    counts[3] += (1 - 2 * second) * spins * static_cast<int>(phase.cos * unit);
    counts[4] += (1 - 2 * second) * spins * static_cast<int>(phase.sin * unit);
  }
};

}  // namespace detail::ising
}  // namespace ergodyn
