// With D[e, s] the Slater matrix of a spin and W its inverse, a level's projector is
//   P(e, e′) = Σ χ_s(r_e) W[s, e′],
// over its slots s that have the spin of e′. Its jet holds the gradient of that χ alone. In place
// of a Laplacian it has the derivative as D moves along L[e, s] = ∇²χ_s(r_e), under which dW =
// −WLW: that is how the Laplacians of all the orbitals together act on any minor.
#pragma once

#include <ergodyn/models/fclse/detail/electrons.hpp>
#include <ergodyn/models/fclse/detail/inverse.hpp>

namespace ergodyn::detail::fclse {

template <class Real>
struct Projectors {
  int n;
  int levels;
  Table<Real> inverse;  ///< W[s, e]
  Table<Real> tangent;  ///< dW
  Table<Real> scratch;  ///< for the inverse, and then LW
  Table<Real> totals;  ///< each spin's determinant; then the factor of a row, and (H − E₀)Ψ/Ψ

  const int* orbitals = nullptr;  ///< of each slot
  const int* starts = nullptr;    ///< [spin][level]: the first slot

  Projectors(Arena<Real>& arena, int electrons, int level_count)
      : n(electrons),
        levels(level_count),
        inverse(arena.table(n * n)),
        tangent(arena.table(n * n)),
        scratch(arena.table(2 * n * n)),
        totals(arena.table(4)) {}

  template <class Space>
  void load(const Filling& filling, int up, Constants<Space>& constants) {
    std::vector<int> firsts(to_size(2 * levels + 1));
    for (int s = 0; s < n; ++s) {
      for (int k = (s < up ? 0 : levels) + at(filling.levels, s) + 1; k < count(firsts); ++k)
        ++at(firsts, k);
    }
    orbitals = constants.keep(filling.orbitals);
    starts = constants.keep(firsts);
  }

  /// P(e, column) of a level, after `find`.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> entry(const Electrons<Real>& all, Spot spot, int level,
                                              int e, int column) const {
    const int* const slots = starts + all.particles.spin_of(column) * levels + level;
    Jet<Real> sum;
    for (int s = slots[0]; s < slots[1]; ++s) {
      const Jet<Real> orbital = all.orbital(spot, e, orbitals[s]);
      sum.add(orbital, inverse[spot][s * n + column]);
      sum.laplacian += orbital.value * tangent[spot][s * n + column];
    }
    return sum;
  }

  template <class Space>
  void find(const Space& space, Index points, const Electrons<Real>& all) const;
};

template <class Real>
struct FindInverse {
  Electrons<Real> all;
  Projectors<Real> view;

  KOKKOS_FUNCTION void operator()(Spot spot, int spin) const {
    view.totals[spot][spin] = invert(
        all.particles.first_of(spin), all.particles.end_of(spin), view.scratch[spot],
        [&](int e, int s) { return all.orbital(spot, e, view.orbitals[s]).value; },
        [&](int s, int e, const Real& value) { view.inverse[spot][s * view.n + e] = value; });
  }
};

template <class Real>
struct FindTangent {
  Electrons<Real> all;
  Projectors<Real> view;

  KOKKOS_FUNCTION void operator()(Spot spot, int column) const {
    const int first = all.particles.first_of(all.particles.spin_of(column));
    const int end = all.particles.end_of(all.particles.spin_of(column));
    const int n = view.n;
    const Row<Real> w = view.inverse[spot];
    const Row<Real> product = view.scratch[spot];
    for (int e = first; e < end; ++e) {
      Real sum{};
      for (int s = first; s < end; ++s)
        sum += all.orbital(spot, e, view.orbitals[s]).laplacian * w[s * n + column];
      product[e * n + column] = sum;
    }
    for (int s = first; s < end; ++s) {
      Real sum{};
      for (int e = first; e < end; ++e) sum -= w[s * n + e] * product[e * n + column];
      view.tangent[spot][s * n + column] = sum;
    }
  }
};

template <class Real>
struct FindTotals {
  Electrons<Real> all;
  Projectors<Real> view;

  KOKKOS_FUNCTION void operator()(Spot spot, int /*only*/) const {
    const int n = view.n;
    typename Electrons<Real>::Common common = all.common(spot);
    for (int e = 0; e < n; ++e) common.energy -= 0.5 * view.scratch[spot][e * n + e];
    const Row<Real> totals = view.totals[spot];
    totals[2] = common.factor * totals[0] * totals[1];
    totals[3] = common.energy;
  }
};

template <class Real>
template <class Space>
void Projectors<Real>::find(const Space& space, Index points, const Electrons<Real>& all) const {
  for_each_item(space, "ergodyn::fclse::inverse", points, 2, FindInverse<Real>{all, *this});
  for_each_item(space, "ergodyn::fclse::tangent", points, n, FindTangent<Real>{all, *this});
  for_each_item(space, "ergodyn::fclse::totals", points, 1, FindTotals<Real>{all, *this});
}

}  // namespace ergodyn::detail::fclse
