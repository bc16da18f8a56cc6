// FC-LSE's antisymmetriser for a Slater determinant: kernels that evaluate each function φ of
// determinant_functions.hpp, and (H − E₀)φ, from one matrix inverse for each spin.
//
// Let D[e, s] = χ_s(r_e) be the Slater matrix of a spin, for electrons e and slots (occupied spin
// orbitals) s, and let W be its inverse. The projector on a level of degenerate slots is
//   P(e, e′) = Σ χ_s(r_e) W[s, e′],
// summed over the level's slots that have the spin of e′. Every function is the determinant times a
// sum of minors of projectors (see partial_sums.hpp). With N electrons, a partial sum on k slots
// costs N^k, and each function that shares it costs N.
//
// The jet of P holds the gradient of χ_s alone. In place of a Laplacian it holds the derivative of
// P as D moves along L[e, s] = ∇²χ_s(r_e), under which dW = −WLW. That is how the Laplacians of all
// the orbitals together act on any minor. tiles.hpp explains `Real`, `Table` and `Sample`.
#pragma once

#include <ergodyn/models/fclse/detail/determinant_plan.hpp>
#include <ergodyn/models/fclse/detail/gauss_jordan.hpp>
#include <ergodyn/models/fclse/detail/team.hpp>

#include <numeric>

namespace ergodyn::detail::fclse {

/// The tables from which the projectors are formed.
template <class Real>
struct Projectors {
  int n;  ///< the number of electrons
  int levels;
  Table<Real> inverse;  ///< W[s, e]
  Table<Real> tangent;  ///< dW[s, e]
  Table<Real> scratch;  ///< workspace of the inversion, and then LW
  /// The determinant of each spin; then the point's weight times Ψ; then (H − E₀)Ψ/Ψ. Here Ψ is the
  /// Jastrow factor times both determinants.
  Table<Real> totals;

  const int* orbitals = nullptr;  ///< the orbital in each slot
  const int* starts = nullptr;    ///< [spin][level]: the first slot; one more entry ends the last

  Projectors(Arena<Real>& arena, int electrons, int level_count)
      : n(electrons),
        levels(level_count),
        inverse(arena.table(n * n)),
        tangent(arena.table(n * n)),
        scratch(arena.table(2 * n * n)),
        totals(arena.table(4)) {}

  /// P(e, column) of a level. ComputeInverse and ComputeTangent must have run.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> entry(const ElectronTables<Real>& tables, Sample sample,
                                              int level, int e, int column) const {
    const int* const slots = starts + tables.particles.spin_of(column) * levels + level;
    Jet<Real> sum;
    for (int s = slots[0]; s < slots[1]; ++s) {
      const Jet<Real> orbital = tables.orbital(sample, e, orbitals[s]);
      sum.add(orbital, inverse[sample][s * n + column]);
      sum.laplacian += orbital.value * tangent[sample][s * n + column];
    }
    return sum;
  }
};

/// Computes W and the determinant of one spin.
template <class Real>
struct ComputeInverse {
  ElectronTables<Real> tables;
  Projectors<Real> view;

  KOKKOS_FUNCTION void operator()(Sample sample, int spin) const {
    view.totals[sample][spin] = invert(
        tables.particles.first_of(spin), tables.particles.end_of(spin), view.scratch[sample],
        [&](int e, int s) { return tables.orbital(sample, e, view.orbitals[s]).value; },
        [&](int s, int e, const Real& value) { view.inverse[sample][s * view.n + e] = value; });
  }
};

/// Computes one column of LW and of dW.
template <class Real>
struct ComputeTangent {
  ElectronTables<Real> tables;
  Projectors<Real> view;

  KOKKOS_FUNCTION void operator()(Sample sample, int column) const {
    const int first = tables.particles.first_of(tables.particles.spin_of(column));
    const int end = tables.particles.end_of(tables.particles.spin_of(column));
    const int n = view.n;
    const Row<Real> w = view.inverse[sample];
    const Row<Real> product = view.scratch[sample];
    for (int e = first; e < end; ++e) {
      Real sum{};
      for (int s = first; s < end; ++s)
        sum += tables.orbital(sample, e, view.orbitals[s]).laplacian * w[s * n + column];
      product[e * n + column] = sum;
    }
    for (int s = first; s < end; ++s) {
      Real sum{};
      for (int e = first; e < end; ++e) sum -= w[s * n + e] * product[e * n + column];
      view.tangent[sample][s * n + column] = sum;
    }
  }
};

/// Completes `totals`. The Laplacian of a determinant, divided by it, is the trace of LW.
template <class Real>
struct ComputeTotals {
  ElectronTables<Real> tables;
  Projectors<Real> view;

  KOKKOS_FUNCTION void operator()(Sample sample, int /*only*/) const {
    const int n = view.n;
    auto shared = tables.shared_terms(sample);
    for (int e = 0; e < n; ++e) shared.energy -= 0.5 * view.scratch[sample][e * n + e];
    const Row<Real> totals = view.totals[sample];
    totals[2] = shared.factor * totals[0] * totals[1];
    totals[3] = shared.energy;
  }
};

/// A sum of products of two jets. Its Laplacian is `laplacians` + 2 `gradients`.
template <class Real>
struct JetProducts {
  Real value{};
  Real laplacians{};
  Real gradients{};

  KOKKOS_FORCEINLINE_FUNCTION void add(const Jet<Real>& a, const Jet<Real>& b) {
    value += a.value * b.value;
    laplacians = laplacians + a.laplacian * b.value + a.value * b.laplacian;
    gradients = gradients + a.gradient[0] * b.gradient[0] + a.gradient[1] * b.gradient[1] +
                a.gradient[2] * b.gradient[2];
  }
};

/// The antisymmetriser's tables, and its DeterminantPlan in device memory. The main kernel holds a
/// copy as its `view`.
template <class Real>
struct Determinants {
  /// A one-electron factor is the earlier factor `parent` times g of the distance to `nucleus`.
  struct FactorRule {
    int parent;
    int nucleus;
  };

  Projectors<Real> projectors;
  ScratchLayout layout{};
  int batch_count = 0;
  const FunctionBatch* batches = nullptr;
  const DirectSum* directs = nullptr;
  const PartialSumGroup* groups = nullptr;
  const PartialSumTask* tasks = nullptr;
  const FunctionGroup* function_groups = nullptr;
  const FunctionTerm* terms = nullptr;
  const FactorRule* factor_rules = nullptr;
  double* scratch = nullptr;  ///< for teams whose scratch is not in shared memory

  /// Allocates the tables. `load` must follow before `antisymmetrise`.
  Determinants(Arena<Real>& arena, const DeterminantFunctions& basis)
      : projectors(arena, count(basis.occupation.levels), basis.levels()) {}

  /// The doubles of device memory that the scratch of all the teams takes.
  template <class Space>
  static Index scratch_for(const Space& space, const DeterminantPlan& plan) {
    const Index size = plan.layout.doubles();
    return teams_with_global_scratch(space, size) * size * points_per_thread<Real>;
  }

  /// Plans the work, and copies the plan to the device. `up` is the number of spin-up electrons.
  template <class Space>
  void load(const Space& space, const DeterminantFunctions& basis, int up,
            DeviceArrays<Space>& arrays) {
    const DeterminantPlan plan(basis, shared_memory_doubles(space));
    std::vector<int> starts(to_size(2 * projectors.levels + 1));
    for (int s = 0; s < projectors.n; ++s)
      ++at(starts, (s < up ? 0 : projectors.levels) + at(basis.occupation.levels, s) + 1);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    projectors.starts = arrays.upload(starts);
    projectors.orbitals = arrays.upload(basis.occupation.orbitals);
    std::map<Monomial, int> indices;
    std::vector<FactorRule> rules(1);  // factor 0 is the constant 1
    for (int k = 1; k < count(basis.factors); ++k) {
      const Monomial& factor = at(basis.factors, k);
      indices[factor] = k;
      rules.push_back({indices[Monomial(factor.begin(), factor.end() - 1)], factor.back()});
    }
    layout = plan.layout;
    batch_count = count(plan.batches);
    batches = arrays.upload(plan.batches);
    directs = arrays.upload(plan.directs);
    groups = arrays.upload(plan.groups);
    tasks = arrays.upload(plan.tasks);
    function_groups = arrays.upload(plan.term_plan.groups);
    terms = arrays.upload(plan.term_plan.terms);
    factor_rules = arrays.upload(rules);
    scratch = arrays.template reserve<double>(scratch_for(space, plan));
  }
};

/// The main kernel, in which one team evaluates all the functions at one sample. The team fills the
/// tables of its scratch, and then for each batch computes direct sums, partial sums and functions.
template <class Real>
struct SumDeterminants {
  ElectronTables<Real> tables;
  Determinants<Real> view;
  OutputRows<Real> rows;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Sample sample,
                                              const ContiguousRow<Real>& scratch) const {
    const PartialSums<Real> partial_sums{tables.particles, view.layout, scratch};
    const int n = view.layout.n;
    team.each(view.layout.partial_sums * n, [&](int item) {
      partial_sums.set(item / n, item % n, entry(sample, item / n, item % n));
    });
    for (int b = 0; b < view.batch_count; ++b) {
      const FunctionBatch batch = view.batches[b];
      team.each(batch.directs * n, [&](int item) {
        partial_sums.sum(view.directs[batch.first_direct + item % batch.directs],
                         item / batch.directs);
      });
      team.each(batch.tasks, [&](int item) {
        const PartialSumTask task = view.tasks[batch.first_task + item];
        if (task.group >= 0) partial_sums.sum(view.groups[task.group], task.e);
      });
      team.each(batch.functions.groups, [&](int item) {
        const FunctionGroup group = view.function_groups[batch.functions.first + item];
        dispatch_size<Real, FunctionGroup::max_size>(
            lockstep ? batch.functions.width : group.size,
            [&](auto width) { sum_functions(partial_sums, sample, group, width); });
      });
    }
  }

 private:
  /// True on a GPU, where a warp is faster if all its threads do the same work, even needless work.
  static constexpr bool lockstep = threads_per_tile<Real> > 1;

  /// One element of the tables that ScratchLayout lists before the partial sums.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> entry(Sample sample, int row, int e) const {
    const int n = view.layout.n;
    if (row < view.layout.pair_factors)
      return view.projectors.entry(tables, sample, row / n, row % n, e);
    if (row < view.layout.factors)
      return pair_factor(sample, 1 + (row - view.layout.pair_factors) / n, row % n, e);
    Jet<Real> factor = Jet<Real>::one();
    for (int k = row - view.layout.factors; k > 0; k = view.factor_rules[k].parent)
      factor = factor * tables.scaled[sample].jet(
                            tables.particles.to_partner(e, view.factor_rules[k].nucleus));
    return factor;
  }

  /// A power of g(r) between two electrons, with the gradient by `e` and the Laplacian over both.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> pair_factor(Sample sample, int power, int e,
                                                    int other) const {
    if (e == other) return {};
    Jet<Real> g = tables.scaled[sample].jet(tables.particles.to_electron(e, other));
    g.laplacian += tables.scaled[sample].jet(tables.particles.to_electron(other, e)).laplacian;
    Jet<Real> product = g;
    for (int p = 1; p < power; ++p) {
      // The product rule gives this term for electron e only; the other electron has an equal one.
      const Real cross_term = 2.0 * plain_dot(product.gradient, g.gradient);
      product = product * g;
      product.laplacian += cross_term;
    }
    return product;
  }

  /// Sums the terms of a group of functions, and stores each φ and (H − E₀)φ.
  KOKKOS_FORCEINLINE_FUNCTION void sum_functions(const PartialSums<Real>& partial_sums,
                                                 Sample sample, const FunctionGroup group,
                                                 int width) const {
    const Row<Real> totals = view.projectors.totals[sample];
    const Real weight = totals[2];
    const Real energy = totals[3];
    Array<JetProducts<Real>, FunctionGroup::max_size> plain_sums{};
    Array<JetProducts<Real>, FunctionGroup::max_size> exchanged_sums{};
    for (int j = group.first; j < group.end; ++j) {
      const FunctionTerm term = view.terms[j];
      for (int e = 0; e < view.layout.n; ++e) {
        const Jet<Real> partial_sum = partial_sums.get(term.partial_sum, e);
        const Jet<Real> exchanged = partial_sums.get(term.exchanged, e);
        unrolled_for<FunctionGroup::max_size>(width, [&](int k) {
          const Jet<Real> factor = partial_sums.get(term.factors[k], e);
          plain_sums[k].add(partial_sum, factor);
          if (lockstep || group.has_exchanged) exchanged_sums[k].add(exchanged, factor);
        });
      }
    }
    const auto store = [&](int function, const JetProducts<Real>& products) {
      rows.set(sample, function, weight * products.value,
               weight * (energy * products.value - 0.5 * products.laplacians - products.gradients));
    };
    unrolled_for<FunctionGroup::max_size>(width, [&](int k) {
      if (k >= group.size) return;
      store(group.functions[k], plain_sums[k]);
      if (group.has_exchanged) store(group.functions[k] + 1, exchanged_sums[k]);
    });
  }
};

/// Fills a row for each of the first `points` points. Does not wait for the device.
template <class Space, class Real>
void antisymmetrise(const Space& space, Index points, const ElectronTables<Real>& tables,
                    const Determinants<Real>& view, const OutputRows<Real>& rows) {
  const Projectors<Real>& p = view.projectors;
  for_each_item(space, "ergodyn::fclse::inverse", points, 2, ComputeInverse<Real>{tables, p});
  for_each_item(space, "ergodyn::fclse::tangent", points, p.n, ComputeTangent<Real>{tables, p});
  for_each_item(space, "ergodyn::fclse::totals", points, 1, ComputeTotals<Real>{tables, p});
  for_each_team(space, "ergodyn::fclse::determinants", points, view.scratch, view.layout.doubles(),
                SumDeterminants<Real>{tables, view, rows});
}

}  // namespace ergodyn::detail::fclse
