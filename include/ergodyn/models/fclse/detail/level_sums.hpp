// The complement functions of a determinant: a monomial on one, two or three slots, summed over the
// slots of a level each. That keeps the spin, and the symmetry of a degenerate level.
#pragma once

#include <ergodyn/models/fclse/detail/jastrow.hpp>
#include <ergodyn/models/fclse/detail/monomials.hpp>
#include <ergodyn/models/fclse/detail/orbitals.hpp>

#include <compare>
#include <set>

namespace ergodyn::detail::fclse {

struct LevelSum {
  int slots = 1;
  bool exchanged = false;  ///< whether two slots have swapped their orbitals, and kept their spins
  std::array<int, 3> levels{};   ///< of the orbital that each slot then holds
  std::array<int, 3> links{};    ///< the power of g between the two other slots
  std::array<int, 3> factors{};  ///< each slot's monomial in its distances to the nuclei

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the compiler's own 0 for a pointer
  auto operator<=>(const LevelSum&) const = default;

  /// The same with its slots in a fixed order, the highest factor first.
  LevelSum arranged() const {
    LevelSum best = *this;
    for_each_permutation(3, [&](const std::vector<int>& order) {
      if ((slots < 3 && order[2] != 2) || (slots < 2 && order[1] != 1)) return;
      LevelSum one = *this;
      for (int i = 0; i < 3; ++i) {
        at(one.levels, i) = at(levels, at(order, i));
        at(one.links, i) = at(links, at(order, i));
        at(one.factors, i) = at(factors, at(order, i));
      }
      if (std::tie(one.factors, one.levels, one.links) >
          std::tie(best.factors, best.levels, best.links))
        best = one;
    });
    return best;
  }
};

struct LevelSums {
  Filling filling;
  /// In the nuclei, by rising degree. Each is an earlier one times one more g.
  std::vector<Monomial> factors{{}};
  std::vector<std::vector<LevelSum>> functions{};  ///< each the sum of those
  std::vector<int> sizes{};                        ///< the functions up to each order

  int levels() const { return 1 + *std::max_element(filling.levels.begin(), filling.levels.end()); }

  /// The terms of a Jastrow factor, each times the determinant.
  static LevelSums of(const JastrowForm& form, Filling filling) {
    std::fill(filling.levels.begin(), filling.levels.end(), 0);
    LevelSums sums{filling};
    const int centres = count(form.rates) - 1;
    for (int power = 1; power <= jastrow_degree; ++power) {
      for (int a = 0; a < centres; ++a) sums.factors.emplace_back(power, a);
    }
    for (const JastrowTerm& term : form.terms) {
      std::vector<LevelSum>& parts = sums.functions.emplace_back();
      for (const int a : term.nuclei) {
        const auto factor = [&](int power) {
          return power == 0 ? 0 : 1 + (power - 1) * centres + a;
        };
        parts.push_back({2, false, {}, {0, 0, term.c}, {factor(term.a), factor(term.b), 0}});
      }
    }
    sums.sizes = {1, count(sums.functions)};
    return sums;
  }
};

/// Makes all those on one or two slots up to an order, and up to `triple_order` those on three that
/// two or three r_ij join. The images of one under the nuclei's symmetries make one function.
class LevelSumMaker {
 public:
  LevelSumMaker(const Molecule& molecule, const Filling& filling)
      : sums_{filling}, symmetries_(molecule.symmetries()), slots_(to_size(sums_.levels())) {
    for (int s = 0; s < molecule.electrons(); ++s)
      ++at(at(slots_, at(filling.levels, s)), s < molecule.up ? 0 : 1);
    std::vector<LevelSum>& start = sums_.functions.emplace_back();
    for (int level = 0; level < count(slots_); ++level) start.push_back({1, false, {level, 0, 0}});
    sums_.sizes.push_back(1);
  }

  LevelSums make(int order, int triple_order) {
    std::vector<Monomial> highest(1);
    for (degree_ = 1; degree_ <= order; ++degree_) {
      highest = raised(highest, count(symmetries_[0]), count(symmetries_));
      for (const Monomial& factor : highest) {
        numbers_[factor] = count(sums_.factors);
        sums_.factors.push_back(factor);
      }
      for (int slots = 1; slots <= (degree_ <= triple_order ? 3 : 2); ++slots)
        choose_factors({slots}, 0, degree_);
      sums_.sizes.push_back(count(sums_.functions));
    }
    return sums_;
  }

 private:
  /// Each of these three settles one part of a sum in every way, with `left` of the degree to
  /// spend.
  void choose_factors(LevelSum sum, int slot, int left) {
    if (slot >= std::min(sum.slots, 3)) return choose_links(sum, left);
    const int end = slot == 0 ? count(sums_.factors) : at(sum.factors, slot - 1) + 1;
    for (int k = 0; k < end && count(at(sums_.factors, k)) <= left; ++k) {
      at(sum.factors, slot) = k;
      choose_factors(sum, slot + 1, left - count(at(sums_.factors, k)));
    }
  }

  void choose_links(LevelSum sum, int left) {
    for (int first = 0; first <= (sum.slots == 3 ? left : 0); ++first) {
      for (int second = 0; second <= (sum.slots == 3 ? left - first : 0); ++second) {
        sum.links = {first, second, left - first - second};
        const auto links = 3 - std::count(sum.links.begin(), sum.links.end(), 0);
        const bool joined = links >= sum.slots - 1 || (sum.slots == 2 && sum.factors[1] != 0);
        if (joined && (sum.slots > 1 || links == 0)) choose_levels(sum, 0);
      }
    }
  }

  void choose_levels(LevelSum sum, int slot) {
    if (slot >= std::min(sum.slots, 3)) {
      offer(sum);
      sum.exchanged = true;
      if (sum.slots == 2 && has_second_coupling(sum)) offer(sum);
      return;
    }
    for (int level = 0; level < count(slots_); ++level) {
      at(sum.levels, slot) = level;
      const auto taken = std::count(sum.levels.begin(), sum.levels.begin() + slot, level);
      if (taken < at(slots_, level)[0] + at(slots_, level)[1]) choose_levels(sum, slot + 1);
    }
  }

  /// It takes two different orbitals with opposite spins.
  bool has_second_coupling(const LevelSum& sum) const {
    const auto& first = at(slots_, sum.levels[0]);
    const auto& second = at(slots_, sum.levels[1]);
    return first[1] + second[1] > 0 && (sum.levels[0] != sum.levels[1] || first[0] > 1);
  }

  void offer(const LevelSum& sum) {
    if (sum.arranged() != sum) return;
    std::set<LevelSum> images;
    for (const std::vector<int>& symmetry : symmetries_) {
      LevelSum image = sum;
      for (int& factor : image.factors)
        factor = numbers_[image_of(at(sums_.factors, factor), symmetry)];
      if (*images.insert(image.arranged()).first < sum) return;
    }
    sums_.functions.emplace_back(images.begin(), images.end());
    require_few_functions(count(sums_.functions) <= most_functions, degree_);
  }

  LevelSums sums_;
  std::vector<std::vector<int>> symmetries_;
  std::vector<std::array<int, 2>> slots_;  // of each level and spin
  std::map<Monomial, int> numbers_{{{}, 0}};
  int degree_ = 0;
};

}  // namespace ergodyn::detail::fclse
