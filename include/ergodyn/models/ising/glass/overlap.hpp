// Measures the overlap of two replicas of an IsingGlass: that is, the spins q_i = s_i s'_i.
#pragma once

#include <ergodyn/models/ising/measure.hpp>

namespace ergodyn {

/// The overlap of two spin configurations s and s′ with the same bonds.
struct IsingOverlap {
  double overlap;       ///< q = Σ s_i s′_i / N, from −1 to 1
  double link_overlap;  ///< the mean of s_i s_j s′_i s′_j over the lattice's bonds
  /// Σ s_i s′_i exp(2πi z/L) / N, where z is the last coordinate and L the last side.
  std::complex<double> mode;
};

namespace detail::ising {

/// The term for ColouredSweep::sum_pairs. It measures the products of two replicas' spins as if
/// they were the spins of a clean ferromagnet.
struct MeasureOverlap {
  Measure products;  ///< with J = 1 and h = 0

  KOKKOS_FUNCTION Counts operator()(Neighbourhood<bool> site,
                                    const Neighbourhood<bool>& partner) const {
    site.own = site.own == partner.own;
    for (int n = 0; n < site.count; ++n)
      site.neighbours[n] = site.neighbours[n] == partner.neighbours[n];
    return products(site);
  }

  template <int D, int K>
  KOKKOS_FORCEINLINE_FUNCTION Counts of_words(Patch<bits::Word, D, K> patch,
                                              const Patch<bits::Word, D, K>& partner) const {
    for (int k = 0; k < patch.size(); ++k) {
      patch.own[k] = ~(patch.own[k] ^ partner.own[k]) & patch.valid[k];
      ERGODYN_UNROLL_INNER
      for (int n = 0; n < 2 * D; ++n) patch.neighbours[n][k] ^= ~partner.neighbours[n][k];
    }
    return products.of_words(patch);
  }

  IsingOverlap overlap(const Counts& counts) const {
    const IsingMeasurement spins = products.per_spin(counts);
    return {spins.magnetization, -products.energy(counts) / static_cast<double>(products.bonds),
            spins.mode};
  }
};

}  // namespace detail::ising
}  // namespace ergodyn
