// Generates, on the host, FC-LSE's complement functions for a Slater determinant; determinants.hpp
// evaluates them.
//
// A slot is one occupied spin orbital, and a level is a set of degenerate slots such as 2p. A
// function multiplies the product of the orbitals by a monomial in the scaled distances g(r) of the
// electrons in one, two or three slots, and is then antisymmetrised. Each of those slots is summed
// over a whole level, which preserves the spin and the symmetry of a degenerate level.
#pragma once

#include <ergodyn/models/fclse/detail/jastrow.hpp>
#include <ergodyn/models/fclse/detail/monomials.hpp>
#include <ergodyn/models/fclse/detail/orbitals.hpp>

#include <compare>
#include <set>

namespace ergodyn::detail::fclse {

/// A monomial on up to three slots, each summed over one level.
struct SlotMonomial {
  int slots = 1;           ///< 1, 2 or 3; array entries of unused slots are 0
  bool exchanged = false;  ///< whether two slots have swapped their orbitals and kept their spins
  std::array<int, 3> levels{};       ///< the level of the orbital that each slot then holds
  std::array<int, 3> pair_powers{};  ///< [i]: the power of g(r) between the two slots other than i
  std::array<int, 3> factors{};      ///< each slot's index into `DeterminantFunctions::factors`

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the compiler's own 0 for a pointer
  auto operator<=>(const SlotMonomial&) const = default;

  /// The same monomial with its slots in a standard order, with the highest factor first.
  SlotMonomial canonical() const {
    SlotMonomial best = *this;
    for_each_permutation(slots, [&](const std::vector<int>& order) {
      SlotMonomial candidate = *this;
      for (int i = 0; i < std::min(slots, 3); ++i) {
        at(candidate.levels, i) = at(levels, at(order, i));
        at(candidate.pair_powers, i) = at(pair_powers, at(order, i));
        at(candidate.factors, i) = at(factors, at(order, i));
      }
      if (std::tie(candidate.factors, candidate.levels, candidate.pair_powers) >
          std::tie(best.factors, best.levels, best.pair_powers))
        best = candidate;
    });
    return best;
  }
};

/// A set of complement functions of one determinant.
struct DeterminantFunctions {
  Occupation occupation;
  /// The one-electron factors: monomials in g of an electron's distances to the nuclei, by rising
  /// degree. Factor 0 is 1, and every other factor is an earlier one times one more g.
  std::vector<Monomial> factors{{}};
  std::vector<std::vector<SlotMonomial>> functions{};  ///< each is the sum of its monomials
  std::vector<int> sizes{};                            ///< the number of functions up to each order

  /// The number of levels.
  int levels() const { return 1 + std::ranges::max(occupation.levels); }

  /// The functions that fit a Jastrow factor: each of its terms times the determinant. All the
  /// slots are put in one level, because those terms treat all electrons alike.
  static DeterminantFunctions of(const JastrowForm& form, Occupation occupation) {
    std::fill(occupation.levels.begin(), occupation.levels.end(), 0);
    DeterminantFunctions result{occupation};
    const int nucleus_count = count(form.rates) - 1;
    for (int power = 1; power <= jastrow_degree; ++power) {
      for (int a = 0; a < nucleus_count; ++a) result.factors.emplace_back(power, a);
    }
    for (const JastrowTerm& term : form.terms) {
      std::vector<SlotMonomial>& monomials = result.functions.emplace_back();
      for (const int a : term.nuclei) {
        const auto factor = [&](int power) {
          return power == 0 ? 0 : 1 + (power - 1) * nucleus_count + a;
        };
        monomials.push_back({2, false, {}, {0, 0, term.c}, {factor(term.a), factor(term.b), 0}});
      }
    }
    result.sizes = {1, count(result.functions)};
    return result;
  }
};

/// Enumerates the functions by order. Monomials that a symmetry of the nuclei maps to each other
/// are summed into one function. Function 0 is the determinant itself, times the number of
/// electrons.
class FunctionGenerator {
 public:
  DeterminantFunctions result;

  /// Makes all the functions on one or two slots up to `order`, and up to `triple_order` those on
  /// three slots that two or three r_ij connect.
  FunctionGenerator(const Molecule& molecule, const Occupation& slots, int order, int triple_order)
      : result{slots}, symmetries_(molecule.symmetries()), level_sizes_(to_size(result.levels())) {
    for (int s = 0; s < molecule.electrons(); ++s)
      ++at(at(level_sizes_, at(slots.levels, s)), s < molecule.up ? 0 : 1);
    std::vector<SlotMonomial>& first = result.functions.emplace_back();
    for (int level = 0; level < result.levels(); ++level) first.push_back({1, false, {level}});
    result.sizes.push_back(1);
    std::vector<Monomial> highest(1);
    for (degree_ = 1; degree_ <= order; ++degree_) {
      highest = next_degree(highest, count(symmetries_[0]), count(symmetries_));
      for (const Monomial& factor : highest) {
        factor_indices_[factor] = count(result.factors);
        result.factors.push_back(factor);
      }
      for (int k = 1; k <= (degree_ <= triple_order ? 3 : 2); ++k) choose_factors({k}, 0, degree_);
      result.sizes.push_back(count(result.functions));
    }
  }

 private:
  /// Tries every one-electron factor for `slot` and the later slots, within the `remaining` degree.
  /// The recursion goes on to choose the powers of r_ij, and then the levels.
  void choose_factors(SlotMonomial monomial, int slot, int remaining) {
    if (slot >= std::min(monomial.slots, 3)) return choose_pair_powers(monomial, remaining);
    const int end = slot == 0 ? count(result.factors) : at(monomial.factors, slot - 1) + 1;
    for (int k = 0; k < end && count(at(result.factors, k)) <= remaining; ++k) {
      at(monomial.factors, slot) = k;
      choose_factors(monomial, slot + 1, remaining - count(at(result.factors, k)));
    }
  }

  /// Spends the remaining degree on r_ij in every way that does not reduce to fewer slots.
  void choose_pair_powers(SlotMonomial monomial, int remaining) {
    for (int first = 0; first <= (monomial.slots == 3 ? remaining : 0); ++first) {
      for (int second = 0; second <= (monomial.slots == 3 ? remaining - first : 0); ++second) {
        monomial.pair_powers = {first, second, remaining - first - second};
        const auto linked_pairs = 3 - std::ranges::count(monomial.pair_powers, 0);
        const bool irreducible =
            linked_pairs >= monomial.slots - 1 || (monomial.slots == 2 && monomial.factors[1] != 0);
        if (irreducible && (monomial.slots > 1 || linked_pairs == 0)) choose_levels(monomial, 0);
      }
    }
  }

  /// Tries every level that still has a free slot, for `slot` and the later slots.
  void choose_levels(SlotMonomial monomial, int slot) {
    if (slot >= std::min(monomial.slots, 3)) {
      add_if_canonical(monomial);
      monomial.exchanged = true;
      if (monomial.slots == 2 && has_second_coupling(monomial)) add_if_canonical(monomial);
      return;
    }
    for (int level = 0; level < count(level_sizes_); ++level) {
      at(monomial.levels, slot) = level;
      const auto taken = std::count(monomial.levels.begin(), monomial.levels.begin() + slot, level);
      if (taken < at(level_sizes_, level)[0] + at(level_sizes_, level)[1])
        choose_levels(monomial, slot + 1);
    }
  }

  /// Whether the exchanged monomial is a new function, which takes two different orbitals of
  /// opposite spin.
  bool has_second_coupling(const SlotMonomial& monomial) const {
    const auto& first = at(level_sizes_, monomial.levels[0]);
    const auto& second = at(level_sizes_, monomial.levels[1]);
    return first[1] + second[1] > 0 && (monomial.levels[0] != monomial.levels[1] || first[0] > 1);
  }

  /// Adds the sum of a monomial's symmetry images as a function, if this monomial is the first of
  /// them.
  void add_if_canonical(const SlotMonomial& monomial) {
    if (monomial.canonical() != monomial) return;
    std::set<SlotMonomial> images;
    for (const std::vector<int>& symmetry : symmetries_) {
      SlotMonomial image = monomial;
      for (int& factor : image.factors)
        factor = factor_indices_[image_of(at(result.factors, factor), symmetry)];
      if (*images.insert(image.canonical()).first < monomial) return;
    }
    result.functions.emplace_back(images.begin(), images.end());
    require_function_limit(count(result.functions) <= max_functions, degree_);
  }

  std::vector<std::vector<int>> symmetries_;
  std::vector<std::array<int, 2>> level_sizes_;  ///< [level][spin]: the number of slots
  std::map<Monomial, int> factor_indices_{{{}, 0}};
  int degree_ = 0;  ///< of the functions that are being generated
};

}  // namespace ergodyn::detail::fclse
