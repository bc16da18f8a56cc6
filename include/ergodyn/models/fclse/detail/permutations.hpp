// The antisymmetriser that sums every permutation. For a term f = f₀ Π g_k^p_k, with f₀ its
// orbitals,
//   ∇²f/f = ∇²f₀/f₀ + Σ p_k λ_k + Σ p_k p_l Γ_kl,
// where λ_k = ∇² ln g_k + 2 ∇ln g_k·∇ln f₀, and Γ_kl = ∇ln g_k·∇ln g_l.
#pragma once

#include <ergodyn/models/fclse/detail/products.hpp>

namespace ergodyn::detail::fclse {

template <class Real>
struct PermutationsView {
  struct Factor {
    int variable;
    int power;
  };
  struct Function {
    int number;
    int first_factor;
    int factors;
    int first_term;
    int end_term;
  };

  /// The distances in one function. No order with more has few enough functions.
  static constexpr int most_factors = 12;

  int variables;
  int order;
  int terms = 0;
  Table<Real> powers;  ///< [variable][p − 1]
  Table<Real> angles;  ///< Γ
  Table<Real> bases;   ///< [term]: f₀, (H − E₀)f₀/f₀, and each −½λ

  const Variables::Ends* ends = nullptr;
  const double* signs = nullptr;
  const int* orbitals = nullptr;  ///< [term][electron]
  const int* images = nullptr;    ///< [term][variable]
  const Factor* factors = nullptr;
  const Function* functions = nullptr;

  PermutationsView(Arena<Real>& arena, const Products& products)
      : variables(count(products.variables().ends)),
        order(count(products.functions.back().monomial)),
        terms(count(products.structures) * count(products.terms_of(products.structures[0]))),
        powers(arena.table(variables * order)),
        angles(arena.table(variables * variables)),
        bases(arena.table(Index{terms} * (variables + 2))) {}

  template <class Space>
  void load(const Products& products, Constants<Space>& constants) {
    std::vector<double> all_signs;
    std::vector<int> all_orbitals;
    std::vector<int> all_images;
    for (const Structure& structure : products.structures) {
      for (const Products::Term& term : products.terms_of(structure)) {
        all_signs.push_back(term.sign);
        all_orbitals.insert(all_orbitals.end(), term.orbitals.begin(), term.orbitals.end());
        all_images.insert(all_images.end(), term.images.begin(), term.images.end());
      }
    }
    const int each = terms / count(products.structures);
    std::vector<Factor> all_factors;
    std::vector<Function> all_functions;
    for (const Products::Function& function : products.functions) {
      const int first = count(all_factors);
      for (const int variable : function.monomial) {
        if (count(all_factors) == first || all_factors.back().variable != variable)
          all_factors.push_back({variable, 0});
        ++all_factors.back().power;
      }
      require_within("the distances in a function", count(all_factors) - first, 0, most_factors);
      all_functions.push_back({count(all_functions), first, count(all_factors) - first,
                               function.structure * each, (function.structure + 1) * each});
    }
    // Neighbouring threads of a GPU then keep step, and read the same numbers.
    const auto shape = [&](const Function& function) {
      std::vector<int> key{function.first_term, function.factors};
      for (int i = 0; i < function.factors; ++i)
        key.push_back(at(all_factors, function.first_factor + i).variable);
      return key;
    };
    std::stable_sort(all_functions.begin(), all_functions.end(),
                     [&](const Function& a, const Function& b) { return shape(a) < shape(b); });
    ends = constants.keep(products.variables().ends);
    signs = constants.keep(all_signs);
    orbitals = constants.keep(all_orbitals);
    images = constants.keep(all_images);
    factors = constants.keep(all_factors);
    functions = constants.keep(all_functions);
  }

  /// Calls `visit(electron, g)` for each electron at an end of a distance.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_end(const Electrons<Real>& all, Spot spot, int variable,
                                                const Visit& visit) const {
    const Variables::Ends one = ends[variable];
    const int other = one.partner - all.particles.centres;
    visit(one.electron, all.scaled[spot].jet(all.particles.to_nucleus(one.electron, one.partner)));
    if (other >= 0)
      visit(other, all.scaled[spot].jet(all.particles.to_electron(other, one.electron)));
  }

  template <class Space>
  void evaluate(const Space& space, Index points, const Electrons<Real>& all,
                const Rows<Real>& rows) const;
};

template <class Real>
struct FindAngles {
  Electrons<Real> all;
  PermutationsView<Real> view;

  KOKKOS_FUNCTION void operator()(Spot spot, int k) const {
    const Variables::Ends own = view.ends[k];
    const Real g = all.scaled[spot].jet(all.particles.to_nucleus(own.electron, own.partner)).value;
    Real power = g;
    for (int p = 0; p < view.order; ++p, power *= g) view.powers[spot][k * view.order + p] = power;
    for (int l = 0; l <= k; ++l) {
      Real sum{};
      view.for_each_end(all, spot, k, [&](int e, const Jet<Real>& first) {
        view.for_each_end(all, spot, l, [&](int other, const Jet<Real>& second) {
          if (e == other) sum += first.gradient.dot(second.gradient) / (g * second.value);
        });
      });
      view.angles[spot][k * view.variables + l] = sum;
      view.angles[spot][l * view.variables + k] = sum;
    }
  }
};

template <class Real>
struct FindBases {
  Electrons<Real> all;
  PermutationsView<Real> view;

  KOKKOS_FUNCTION void operator()(Spot spot, int term) const {
    const Particles& particles = all.particles;
    const Row<Real> base = view.bases[spot].from(term * (view.variables + 2));
    const typename Electrons<Real>::Common common = all.common(spot);
    base[0] = view.signs[term] * common.factor;
    base[1] = common.energy;
    for (int e = 0; e < particles.electrons; ++e) {
      const Jet<Real> f = orbital(spot, term, e);
      base[0] *= f.value;
      base[1] -= 0.5 * f.laplacian / f.value;
    }
    for (int k = 0; k < view.variables; ++k) {
      Real sum = 0.5 * view.angles[spot][k * view.variables + k];
      view.for_each_end(all, spot, k, [&](int e, const Jet<Real>& g) {
        const Jet<Real> f = orbital(spot, term, e);
        sum -= (0.5 * g.laplacian * f.value + g.gradient.dot(f.gradient)) / (g.value * f.value);
      });
      base[2 + k] = sum;
    }
  }

  /// Never quite 0, so that it can be divided by.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> orbital(Spot spot, int term, int e) const {
    Jet<Real> f = all.orbital(spot, e, view.orbitals[term * all.particles.electrons + e]);
    f.value = f.value * f.value < 1e-200 ? Real{} + 1e-100 : f.value;
    return f;
  }
};

template <class Real>
struct SumPermutations {
  PermutationsView<Real> view;
  Rows<Real> rows;

  KOKKOS_FUNCTION void operator()(Spot spot, int item) const {
    const auto function = view.functions[item];
    const Row<Real> powers = view.powers[spot];
    constexpr int most = PermutationsView<Real>::most_factors;
    Array<typename PermutationsView<Real>::Factor, most> factors{};
    Array<double, most> p{};
    ERGODYN_UNROLL
    for (int i = 0; i < most; ++i) {
      if (i >= function.factors) break;
      factors[i] = view.factors[function.first_factor + i];
      p[i] = factors[i].power;
    }
    Real value{};
    Real applied{};
    Array<int, most> k{};
    for (int term = function.first_term; term < function.end_term; ++term) {
      const int* const images = view.images + term * view.variables;
      const Row<Real> base = view.bases[spot].from(term * (view.variables + 2));
      Real f = base[0];
      Real energy = base[1];
      ERGODYN_UNROLL
      for (int i = 0; i < most; ++i) {
        if (i >= function.factors) break;
        k[i] = images[factors[i].variable];
        const Row<Real> angles = view.angles[spot].from(k[i] * view.variables);
        Real sum = base[2 + k[i]] - 0.5 * p[i] * angles[k[i]];
        ERGODYN_UNROLL
        for (int j = 0; j < i; ++j) sum -= p[j] * angles[k[j]];
        f *= powers[k[i] * view.order + factors[i].power - 1];
        energy += p[i] * sum;
      }
      value += f;
      applied += f * energy;
    }
    rows.set(spot, function.number, value, applied);
  }
};

template <class Real>
template <class Space>
void PermutationsView<Real>::evaluate(const Space& space, Index points, const Electrons<Real>& all,
                                      const Rows<Real>& rows) const {
  for_each_item(space, "ergodyn::fclse::angles", points, variables, FindAngles<Real>{all, *this});
  for_each_item(space, "ergodyn::fclse::bases", points, terms, FindBases<Real>{all, *this});
  for_each_item(space, "ergodyn::fclse::permutations", points,
                static_cast<int>(rows.block.columns / 2), SumPermutations<Real>{*this, rows});
}

}  // namespace ergodyn::detail::fclse
