// The antisymmetriser by determinants. After one inverse, a stem on k slots costs N^k, and each
// function that shares it N.
#pragma once

#include <ergodyn/models/fclse/detail/projectors.hpp>
#include <ergodyn/models/fclse/detail/stem_plan.hpp>
#include <ergodyn/models/fclse/detail/team.hpp>

namespace ergodyn::detail::fclse {

template <class Real>
struct DeterminantsView {
  /// A factor is an earlier one times g of the distance to a nucleus.
  struct Growth {
    int parent;
    int nucleus;
  };

  Projectors<Real> projectors;
  StemLayout layout{};
  int batch_count = 0;
  const StemBatch* batches = nullptr;
  const DirectSum* directs = nullptr;
  const StemGroup* groups = nullptr;
  const StemTask* tasks = nullptr;
  const LeafSum* sums = nullptr;
  const Leaf* leaves = nullptr;
  const Growth* growths = nullptr;
  double* scratch = nullptr;

  DeterminantsView(Arena<Real>& arena, const LevelSums& all)
      : projectors(arena, count(all.filling.levels), all.levels()) {}

  /// Of all the teams, in doubles.
  template <class Space>
  static Index scratch_for(const Space& space, const StemPlan& plan) {
    const Index numbers = plan.layout.numbers();
    return teams_in_memory(space, numbers) * numbers * points_a_thread<Real>;
  }

  template <class Space>
  void load(const Space& space, const LevelSums& all, int up, Constants<Space>& constants) {
    const StemPlan plan(all, numbers_on_chip(space));
    projectors.load(all.filling, up, constants);
    std::map<Monomial, int> numbers;
    std::vector<Growth> all_growths;
    for (const Monomial& factor : all.factors) {
      numbers[factor] = count(all_growths);
      all_growths.push_back(
          factor.empty()
              ? Growth{}
              : Growth{numbers[Monomial(factor.begin(), factor.end() - 1)], factor.back()});
    }
    layout = plan.layout;
    batch_count = count(plan.batches);
    batches = constants.keep(plan.batches);
    directs = constants.keep(plan.directs);
    groups = constants.keep(plan.groups);
    tasks = constants.keep(plan.tasks);
    sums = constants.keep(plan.leaves.sums);
    leaves = constants.keep(plan.leaves.leaves);
    growths = constants.keep(all_growths);
    scratch = constants.template room<double>(scratch_for(space, plan));
  }

  template <class Space>
  void evaluate(const Space& space, Index points, const Electrons<Real>& all,
                const Rows<Real>& rows) const;
};

/// All the functions of one spot, by one team.
template <class Real>
struct SumDeterminants {
  Electrons<Real> all;
  DeterminantsView<Real> view;
  Rows<Real> rows;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Spot spot,
                                              const OwnRow<Real>& scratch) const {
    const Stems<Real> stems{all.particles, view.layout, scratch};
    const int n = view.layout.n;
    team.each(view.layout.stems * n,
              [&](int item) { stems.set(item / n, item % n, entry(spot, item / n, item % n)); });
    for (int b = 0; b < view.batch_count; ++b) {
      const StemBatch batch = view.batches[b];
      team.each(batch.directs * n, [&](int item) {
        stems.sum(view.directs[batch.first_direct + item % batch.directs], item / batch.directs);
      });
      team.each(batch.tasks, [&](int item) {
        const StemTask task = view.tasks[batch.first_task + item];
        if (task.group >= 0) stems.sum(view.groups[task.group], task.e);
      });
      team.each(batch.leaves.sums, [&](int item) {
        const LeafSum sum = view.sums[batch.leaves.first + item];
        with_size<Real, LeafSum::most>(in_step ? batch.leaves.width : sum.size,
                                       [&](auto width) { sum_leaves(stems, spot, sum, width); });
      });
    }
  }

 private:
  /// A warp is quicker if all its threads do the same work, wanted or not.
  static constexpr bool in_step = threads_a_tile<Real> > 1;

  /// Of the tables from which stems are made.
  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> entry(Spot spot, int row, int e) const {
    const int n = view.layout.n;
    if (row < view.layout.links) return view.projectors.entry(all, spot, row / n, row % n, e);
    if (row < view.layout.factors) return link(spot, 1 + (row - view.layout.links) / n, row % n, e);
    Jet<Real> factor = Jet<Real>::one();
    for (int k = row - view.layout.factors; k > 0; k = view.growths[k].parent)
      factor = factor * all.scaled[spot].jet(all.particles.to_nucleus(e, view.growths[k].nucleus));
    return factor;
  }

  KOKKOS_FORCEINLINE_FUNCTION Jet<Real> link(Spot spot, int power, int e, int other) const {
    if (e == other) return {};
    Jet<Real> g = all.scaled[spot].jet(all.particles.to_electron(e, other));
    g.laplacian += all.scaled[spot].jet(all.particles.to_electron(other, e)).laplacian;
    Jet<Real> product = g;
    for (int p = 1; p < power; ++p) {
      const Real crossed = 2.0 * product.gradient.dot(g.gradient);  // the other electron's
      product = product * g;
      product.laplacian += crossed;
    }
    return product;
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_leaves(const Stems<Real>& stems, Spot spot,
                                              const LeafSum sum, int width) const {
    const Row<Real> totals = view.projectors.totals[spot];
    const Real weight = totals[2];
    const Real energy = totals[3];
    Array<JetProducts<Real>, LeafSum::most> own{};
    Array<JetProducts<Real>, LeafSum::most> twins{};
    for (int j = sum.first; j < sum.end; ++j) {
      const Leaf leaf = view.leaves[j];
      for (int e = 0; e < view.layout.n; ++e) {
        const Jet<Real> stem = stems.get(leaf.stem, e);
        const Jet<Real> twin = stems.get(leaf.twin, e);
        for_each_below<LeafSum::most>(width, [&](int k) {
          const Jet<Real> factor = stems.get(leaf.factors[k], e);
          own[k].add(stem, factor);
          if (in_step || sum.has_twins) twins[k].add(twin, factor);
        });
      }
    }
    const auto store = [&](int function, const JetProducts<Real>& one) {
      rows.set(spot, function, weight * one.value,
               weight * (energy * one.value - 0.5 * one.laplacians - one.gradients));
    };
    for_each_below<LeafSum::most>(width, [&](int k) {
      if (k >= sum.size) return;
      store(sum.functions[k], own[k]);
      if (sum.has_twins) store(sum.functions[k] + 1, twins[k]);
    });
  }
};

template <class Real>
template <class Space>
void DeterminantsView<Real>::evaluate(const Space& space, Index points, const Electrons<Real>& all,
                                      const Rows<Real>& rows) const {
  projectors.find(space, points, all);
  for_each_team(space, "ergodyn::fclse::determinants", points, scratch, layout.numbers(),
                SumDeterminants<Real>{all, *this, rows});
}

}  // namespace ergodyn::detail::fclse
