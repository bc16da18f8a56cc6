// FC-LSE's antisymmetriser for up to four electrons: kernels that evaluate each function φ of
// valence_bond.hpp, and (H − E₀)φ, as an explicit sum over permutations.
//
// One term of that sum is f = f₀ Π g_k^p_k, where f₀ is a product of orbitals and g_k is the
// scaling function of distance k. With gradients over all the electrons, its Laplacian is
//   ∇²f/f = ∇²f₀/f₀ + Σ p_k λ_k + Σ p_k p_l Γ_kl,
//   λ_k = ∇² ln g_k + 2 ∇ln g_k·∇ln f₀,    Γ_kl = ∇ln g_k·∇ln g_l.
// Γ and λ do not depend on the powers p, so two kernels tabulate them once for a point, and a third
// sums the terms of every function. tiles.hpp explains `Real`, `Table` and `Sample`.
#pragma once

#include <ergodyn/models/fclse/detail/valence_bond.hpp>

namespace ergodyn::detail::fclse {

/// The tables and the device arrays of the antisymmetriser. Kernels hold a copy as their `view`. A
/// structure is a product of orbitals with a spin coupling, and a term is one permutation of it.
template <class Real>
struct Permutations {
  /// g of one distance, to a power.
  struct Factor {
    int variable;
    int power;
  };
  /// One function: a range of `factors`, and the range of its structure's terms.
  struct Function {
    int column;  ///< its place in the output
    int first_factor;
    int factors;
    int first_term;
    int end_term;
  };

  /// The most distances in one function. Any order with more has too many functions anyway.
  static constexpr int max_factors = 12;

  int variables;                  ///< the number of distances
  int order;                      ///< the highest power
  int terms = 0;                  ///< of all the structures
  Table<Real> powers;             ///< [k][p − 1]: g_k^p
  Table<Real> gradient_products;  ///< [k][l]: Γ_kl
  /// [term]: the weighted, signed f₀, then (H − E₀)f₀/f₀, then each −½λ_k.
  Table<Real> term_factors;

  const Distance* pairs = nullptr;  ///< the two ends of each distance
  const double* signs = nullptr;    ///< [term]
  const int* orbitals = nullptr;    ///< [term][electron]
  const int* images = nullptr;  ///< [term][variable]: the distance that the permutation puts there
  const Factor* factors = nullptr;
  const Function* functions = nullptr;

  /// Allocates the tables. `load` must follow before `antisymmetrise`.
  Permutations(Arena<Real>& arena, const ValenceBondFunctions& basis)
      : variables(count(basis.distances)),
        order(count(basis.functions.back().monomial)),
        terms(count(basis.structures) * count(basis.terms_of(basis.structures[0]))),
        powers(arena.table(variables * order)),
        gradient_products(arena.table(variables * variables)),
        term_factors(arena.table(Index{terms} * (variables + 2))) {}

  /// Copies the description of the functions to the device.
  template <class Space>
  void load(const ValenceBondFunctions& basis, DeviceArrays<Space>& arrays) {
    std::vector<double> all_signs;
    std::vector<int> all_orbitals;
    std::vector<int> all_images;
    for (const Structure& structure : basis.structures) {
      for (const ValenceBondFunctions::Term& term : basis.terms_of(structure)) {
        all_signs.push_back(term.sign);
        all_orbitals.insert(all_orbitals.end(), term.orbitals.begin(), term.orbitals.end());
        all_images.insert(all_images.end(), term.images.begin(), term.images.end());
      }
    }
    const int terms_per_structure = terms / count(basis.structures);
    std::vector<Factor> all_factors;
    std::vector<Function> all_functions;
    for (const ValenceBondFunctions::Function& function : basis.functions) {
      std::map<int, int> power_of;
      for (const int variable : function.monomial) ++power_of[variable];
      require_within("the distances in a function", count(power_of), 0, max_factors);
      const int first_term = function.structure * terms_per_structure;
      all_functions.push_back({count(all_functions), count(all_factors), count(power_of),
                               first_term, first_term + terms_per_structure});
      for (const auto& [variable, power] : power_of) all_factors.push_back({variable, power});
    }
    // Sorted by shape, neighbouring GPU threads do not diverge, and read the same numbers.
    const auto shape = [&](const Function& function) {
      std::vector<int> key{function.first_term, function.factors};
      for (int i = 0; i < function.factors; ++i)
        key.push_back(at(all_factors, function.first_factor + i).variable);
      return key;
    };
    std::ranges::stable_sort(all_functions, {}, shape);
    pairs = arrays.upload(basis.distances);
    signs = arrays.upload(all_signs);
    orbitals = arrays.upload(all_orbitals);
    images = arrays.upload(all_images);
    factors = arrays.upload(all_factors);
    functions = arrays.upload(all_functions);
  }

  /// Calls `visit(electron, g)` for each electron at an end of a distance, with g's derivatives by
  /// it.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_end(const ElectronTables<Real>& tables, Sample sample,
                                                int variable, const Visit& visit) const {
    const Distance pair = pairs[variable];
    const int other = pair.partner - tables.particles.nucleus_count;
    visit(pair.electron,
          tables.scaled[sample].jet(tables.particles.to_partner(pair.electron, pair.partner)));
    if (other >= 0)
      visit(other, tables.scaled[sample].jet(tables.particles.to_electron(other, pair.electron)));
  }
};

/// Tabulates the powers of g_k, and Γ_kl for l ≤ k.
template <class Real>
struct ComputeGradientProducts {
  ElectronTables<Real> tables;
  Permutations<Real> view;

  KOKKOS_FUNCTION void operator()(Sample sample, int k) const {
    const Distance pair = view.pairs[k];
    const Real g =
        tables.scaled[sample].jet(tables.particles.to_partner(pair.electron, pair.partner)).value;
    Real power = g;
    for (int p = 0; p < view.order; ++p, power *= g)
      view.powers[sample][k * view.order + p] = power;
    for (int l = 0; l <= k; ++l) {
      Real sum{};
      view.for_each_end(tables, sample, k, [&](int e, const Jet<Real>& first) {
        view.for_each_end(tables, sample, l, [&](int other, const Jet<Real>& second) {
          if (e == other) sum += plain_dot(first.gradient, second.gradient) / (g * second.value);
        });
      });
      view.gradient_products[sample][k * view.variables + l] = sum;
      view.gradient_products[sample][l * view.variables + k] = sum;
    }
  }
};

/// Tabulates the parts of one term that do not depend on the powers.
template <class Real>
struct ComputeTermFactors {
  ElectronTables<Real> tables;
  Permutations<Real> view;

  KOKKOS_FUNCTION void operator()(Sample sample, int term) const {
    const Particles& particles = tables.particles;
    const Row<Real> term_row = view.term_factors[sample].from(term * (view.variables + 2));
    const auto shared = tables.shared_terms(sample);
    term_row[0] = view.signs[term] * shared.factor;
    term_row[1] = shared.energy;
    for (int e = 0; e < particles.electrons; ++e) {
      const Jet<Real> f = orbital(sample, term, e);
      term_row[0] *= f.value;
      term_row[1] -= 0.5 * f.laplacian / f.value;
    }
    for (int k = 0; k < view.variables; ++k) {
      Real sum = 0.5 * view.gradient_products[sample][k * view.variables + k];
      view.for_each_end(tables, sample, k, [&](int e, const Jet<Real>& g) {
        const Jet<Real> f = orbital(sample, term, e);
        sum -=
            (0.5 * g.laplacian * f.value + plain_dot(g.gradient, f.gradient)) / (g.value * f.value);
      });
      term_row[2 + k] = sum;
    }
  }

  /// The orbital of electron `e` in a term. Its value is kept away from 0, because it is a divisor.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> orbital(Sample sample, int term, int e) const {
    Jet<Real> f = tables.orbital(sample, e, view.orbitals[term * tables.particles.electrons + e]);
    f.value = f.value * f.value < 1e-200 ? Real{} + 1e-100 : f.value;
    return f;
  }
};

/// Sums the terms of one function, and stores φ and (H − E₀)φ.
template <class Real>
struct SumPermutations {
  Permutations<Real> view;
  OutputRows<Real> rows;

  KOKKOS_FUNCTION void operator()(Sample sample, int item) const {
    const auto function = view.functions[item];
    const Row<Real> powers = view.powers[sample];
    constexpr int max_factors = Permutations<Real>::max_factors;
    Array<typename Permutations<Real>::Factor, max_factors> factors{};
    Array<double, max_factors> p{};
    ERGODYN_UNROLL
    for (int i = 0; i < max_factors; ++i) {
      if (i >= function.factors) break;
      factors[i] = view.factors[function.first_factor + i];
      p[i] = factors[i].power;
    }
    Real value{};
    Real applied{};
    Array<int, max_factors> k{};
    for (int term = function.first_term; term < function.end_term; ++term) {
      const int* const images = view.images + term * view.variables;
      const Row<Real> term_row = view.term_factors[sample].from(term * (view.variables + 2));
      Real f = term_row[0];
      Real energy = term_row[1];
      ERGODYN_UNROLL
      for (int i = 0; i < max_factors; ++i) {
        if (i >= function.factors) break;
        k[i] = images[factors[i].variable];
        const Row<Real> gradient_products =
            view.gradient_products[sample].from(k[i] * view.variables);
        Real sum = term_row[2 + k[i]] - 0.5 * p[i] * gradient_products[k[i]];
        ERGODYN_UNROLL
        for (int j = 0; j < i; ++j) sum -= p[j] * gradient_products[k[j]];
        f *= powers[k[i] * view.order + factors[i].power - 1];
        energy += p[i] * sum;
      }
      value += f;
      applied += f * energy;
    }
    rows.set(sample, function.column, value, applied);
  }
};

/// Fills a row for each of the first `points` points. Does not wait for the device.
template <class Space, class Real>
void antisymmetrise(const Space& space, Index points, const ElectronTables<Real>& tables,
                    const Permutations<Real>& view, const OutputRows<Real>& rows) {
  for_each_item(space, "ergodyn::fclse::gradient_products", points, view.variables,
                ComputeGradientProducts<Real>{tables, view});
  for_each_item(space, "ergodyn::fclse::term_factors", points, view.terms,
                ComputeTermFactors<Real>{tables, view});
  for_each_item(space, "ergodyn::fclse::permutations", points,
                static_cast<int>(rows.block.columns / 2), SumPermutations<Real>{view, rows});
}

}  // namespace ergodyn::detail::fclse
