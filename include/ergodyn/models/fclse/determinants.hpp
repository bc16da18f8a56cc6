// The antisymmetriser by determinants. After one inverse, a stem on k slots costs N^k, and each
// function that shares it N.
#pragma once

#include <ergodyn/models/fclse/level_sums.hpp>
#include <ergodyn/models/fclse/stems.hpp>

namespace ergodyn::detail::fclse {

/// The stems of some functions, numbered.
struct StemPlan {
  std::map<LevelSum, int> numbers;
  std::array<std::vector<StemGroup>, 3> groups;  ///< by their slots
  int highest_link = 0;

  explicit StemPlan(const LevelSums& sums) {
    for (const std::vector<LevelSum>& parts : sums.functions) {
      for (const LevelSum& part : parts) numbers[stem_of(part)] = 0;
    }
    LevelSum shared{0};
    int next = 0;
    for (auto& [stem, number] : numbers) {
      LevelSum own = stem;
      const int last = std::exchange(at(own.factors, stem.slots - 1), 0);
      std::vector<StemGroup>& kind = at(groups, stem.slots - 1);
      if (std::exchange(shared, own) != own || kind.back().size == StemGroup::most)
        kind.push_back({next,
                        0,
                        stem.exchanged,
                        {stem.levels[0], stem.levels[1], stem.levels[2]},
                        {stem.links[0], stem.links[1], stem.links[2]},
                        own.factors[1],
                        {}});
      kind.back().last[kind.back().size++] = last;
      highest_link = std::max({highest_link, stem.links[0], stem.links[1], stem.links[2]});
      number = next++;
    }
  }

  static LevelSum stem_of(LevelSum part) {
    part.factors[0] = 0;
    return part;
  }
};

template <class Real>
struct DeterminantsView {
  struct Growth {
    int parent;
    int nucleus;
  };
  struct Leaf {
    int stem;
    int factor;
  };

  Stems<Real> stems;
  int factor_count;
  int highest_link;
  Array<int, 3> group_counts{};
  Array<const StemGroup*, 3> groups{};
  const Growth* growths = nullptr;  ///< of each factor
  const Leaf* leaves = nullptr;
  const int* starts = nullptr;  ///< each function's first leaf

  DeterminantsView(Arena<Real>& arena, const Particles& particles, const LevelSums& sums)
      : DeterminantsView(arena, particles, sums, StemPlan(sums)) {}

  template <class Space>
  void load(const LevelSums& sums, Constants<Space>& constants) {
    const StemPlan plan(sums);
    stems.projectors.load(sums.filling, stems.particles.up, constants);
    for (int k = 0; k < 3; ++k) {
      group_counts[k] = count(at(plan.groups, k));
      groups[k] = constants.keep(at(plan.groups, k));
    }
    std::map<Monomial, int> numbers;
    std::vector<Growth> all_growths;
    for (const Monomial& factor : sums.factors) {
      numbers[factor] = count(all_growths);
      all_growths.push_back(
          factor.empty()
              ? Growth{}
              : Growth{numbers[Monomial(factor.begin(), factor.end() - 1)], factor.back()});
    }
    std::vector<Leaf> all_leaves;
    std::vector<int> firsts{0};
    for (const std::vector<LevelSum>& parts : sums.functions) {
      for (const LevelSum& part : parts)
        all_leaves.push_back({plan.numbers.at(StemPlan::stem_of(part)), part.factors[0]});
      firsts.push_back(count(all_leaves));
    }
    growths = constants.keep(all_growths);
    leaves = constants.keep(all_leaves);
    starts = constants.keep(firsts);
  }

  template <class Space>
  void evaluate(const Space& space, Index points, const Electrons<Real>& all,
                const Rows<Real>& rows) const;

 private:
  DeterminantsView(Arena<Real>& arena, const Particles& particles, const LevelSums& sums,
                   const StemPlan& plan)
      : stems{particles, Projectors<Real>(arena, particles.electrons, sums.levels()),
              arena.jets(std::ssize(sums.factors) * particles.electrons),
              arena.jets((plan.highest_link + 1) * particles.electrons * particles.electrons),
              arena.jets(std::ssize(plan.numbers) * particles.electrons)},
        factor_count(count(sums.factors)),
        highest_link(plan.highest_link) {}
};

/// An item is two electrons. If they are one, it finds that one's factors.
template <class Real>
struct FindPowers {
  Table<Real> scaled;
  DeterminantsView<Real> view;

  KOKKOS_FUNCTION void operator()(Spot spot, int item) const {
    const Stems<Real>& stems = view.stems;
    const int n = stems.projectors.n;
    const int e = item / n;
    const int other = item % n;
    if (e == other) {
      stems.factors[spot].set(e, Jet<Real>::one());
      for (int k = 1; k < view.factor_count; ++k) {
        const Jet<Real> g =
            scaled[spot].jet(stems.particles.to_nucleus(e, view.growths[k].nucleus));
        stems.factors[spot].set(k * n + e, stems.factor(spot, view.growths[k].parent, e) * g);
      }
      return;
    }
    Jet<Real> g = scaled[spot].jet(stems.particles.to_electron(e, other));
    g.laplacian += scaled[spot].jet(stems.particles.to_electron(other, e)).laplacian;
    Jet<Real> power = Jet<Real>::one();
    for (int p = 1; p <= view.highest_link; ++p) {
      const Real crossed = 2.0 * power.gradient.dot(g.gradient);  // the other electron's
      power = power * g;
      power.laplacian += crossed;
      stems.links[spot].set(p * n * n + item, power);
    }
  }
};

template <class Real>
struct SumLeaves {
  DeterminantsView<Real> view;
  Rows<Real> rows;

  KOKKOS_FUNCTION void operator()(Spot spot, int function) const {
    const Stems<Real>& stems = view.stems;
    const int n = stems.projectors.n;
    Jet<Real> sum;
    for (int k = view.starts[function]; k < view.starts[function + 1]; ++k) {
      const auto leaf = view.leaves[k];
      for (int e = 0; e < n; ++e)
        sum.add(stems.sums[spot].jet(leaf.stem * n + e) * stems.factor(spot, leaf.factor, e), 1.0);
    }
    const Row<Real> totals = stems.projectors.totals[spot];
    rows.set(spot, function, totals[2] * sum.value,
             totals[2] * (totals[3] * sum.value - 0.5 * sum.laplacian));
  }
};

template <class Real>
template <class Space>
void DeterminantsView<Real>::evaluate(const Space& space, Index points, const Electrons<Real>& all,
                                      const Rows<Real>& rows) const {
  const int n = stems.projectors.n;
  stems.projectors.find(space, points, all);
  for_each_item(space, "ergodyn::fclse::powers", points, n * n,
                FindPowers<Real>{all.scaled, *this});
  for_each_item(space, "ergodyn::fclse::singles", points, group_counts[0] * n,
                SumStems<Real, 1>{stems, groups[0]});
  for_each_item(space, "ergodyn::fclse::pairs", points, group_counts[1] * n,
                SumStems<Real, 2>{stems, groups[1]});
  for_each_item(space, "ergodyn::fclse::triples", points, group_counts[2] * n,
                SumStems<Real, 3>{stems, groups[2]});
  for_each_item(space, "ergodyn::fclse::leaves", points, static_cast<int>(rows.block.columns / 2),
                SumLeaves<Real>{*this, rows});
}

}  // namespace ergodyn::detail::fclse
