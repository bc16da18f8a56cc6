// The parameters checked, their gaps filled, and the functions generated.
#pragma once

#include <ergodyn/models/fclse/detail/atom.hpp>
#include <ergodyn/models/fclse/detail/evaluator.hpp>
#include <ergodyn/models/fclse/detail/occupation.hpp>
#include <ergodyn/models/fclse/detail/valence_bond.hpp>
#include <ergodyn/models/fclse/parameters.hpp>

namespace ergodyn::detail::fclse {

inline constexpr Index least_round = 2048;  ///< points, in the fit of a Jastrow factor

/// 2S of a ground state: by Hund's rule in an atom, and else the least.
inline int usual_spin(int nuclei, int electrons) {
  const int in_p = electrons <= 10 ? electrons - 4 : electrons - 12;
  return nuclei == 1 && in_p > 0 && in_p < 6 ? std::min(in_p, 6 - in_p) : electrons % 2;
}

inline Molecule molecule_of(const FclseParameters& given) {
  const std::vector<Nucleus>& nuclei = given.orbitals ? given.orbitals->nuclei : given.nuclei;
  check_nuclei(nuclei);
  const int total = protons(nuclei);
  require_within("charge", given.charge.value_or(0), total - most_electrons, total - 1);
  const int electrons = total - given.charge.value_or(0);
  int spin = usual_spin(count(nuclei), electrons);
  if (given.orbitals) {
    const std::string& name = given.orbitals->name;
    const auto same = [](const Nucleus& a, const Nucleus& b) {
      return a.charge == b.charge && distance(a, b) < 1e-3;
    };
    require(given.nuclei.empty() || std::equal(nuclei.begin(), nuclei.end(), given.nuclei.begin(),
                                               given.nuclei.end(), same),
            "the atoms are not those of ", name, ", which in bohr are ", text_of(nuclei));
    check_orbitals(*given.orbitals);
    const auto [up, down] = electrons_in(*given.orbitals);
    require(given.charge || up + down == electrons, name, " has ", up + down,
            " electrons, and the neutral molecule ", electrons, "; give the charge");
    if (up + down == electrons) spin = std::abs(up - down);
  }
  spin = given.spin.value_or(spin);
  require(spin >= 0 && spin <= electrons && (electrons - spin) % 2 == 0, "spin is ", spin,
          ", which is impossible for ", electrons, " electrons; it is 2S, an ",
          electrons % 2 == 0 ? "even" : "odd", " number from ", electrons % 2, " to ", electrons);
  return {nuclei, (electrons + spin) / 2, (electrons - spin) / 2};
}

struct Problem {
  FclseParameters given;  ///< with nothing left empty
  Basis basis;
  std::optional<ValenceBond> start{};    ///< with permutations
  std::optional<Basis> jastrow_basis{};  ///< if the Jastrow factor is fitted

  explicit Problem(const FclseParameters& parameters)
      : given(parameters), basis{molecule_of(given), {}, Products{}, {}} {
    choose_method();
    basis.shift = rough_energy(molecule());
    given.antisymmetriser == Antisymmetriser::permutations ? make_products() : make_level_sums();
    require_within("gamma", *given.gamma, 1e-3, 1e3);
    basis.rates.assign(molecule().nuclei.size() + 1, *given.gamma);
    if (given.jastrow == Jastrow::pade) basis.jastrow = JastrowForm::pade(molecule());
    if (given.jastrow == Jastrow::fitted) {
      basis.jastrow = JastrowForm::general(molecule());
      jastrow_basis = {molecule(),          basis.orbitals, LevelSums::of(basis.jastrow, filling()),
                       basis.jastrow.rates, basis.jastrow,  basis.shift};
    }
    choose_points();
  }

  const Molecule& molecule() const { return basis.molecule; }
  const Filling& filling() const { return std::get<LevelSums>(basis.functions).filling; }

  /// The functions of so low an order that they have no false roots, and yet have this state.
  int guides() const { return at(basis.sizes(), given.state == 0 ? 0 : given.state + 1); }

  /// Why the start may not lead to the lowest state of its spin; empty if there is no sign of that.
  std::string caveat() const {
    const int up = molecule().up;
    const int down = molecule().down;
    if (given.orbitals) {
      const auto [first, second] = electrons_in(*given.orbitals);
      if (first == up && second == down) return {};
      return "the orbitals are filled otherwise than in the file, by their energies, which may "
             "give an excited state";
    }
    const bool open_p =
        !start && up < count(aufbau) && aufbau[up].axis >= 0 && aufbau[up - 1].axis >= 0;
    if (!open_p || down == 0 || aufbau[down - 1].axis < 0 || aufbau[down - 1].n != aufbau[up].n)
      return {};
    return "below Hund's spin one determinant is a mixture of an atom's terms, so the energy lies "
           "between theirs";
  }

 private:
  bool is_atom() const { return count(molecule().nuclei) == 1; }

  void choose_method() {
    const int electrons = molecule().electrons();
    given.nuclei = molecule().nuclei;
    given.charge = protons(given.nuclei) - electrons;
    given.spin = molecule().up - molecule().down;
    const bool few = electrons <= most_permuted && !given.orbitals;
    given.antisymmetriser = given.antisymmetriser.value_or(few ? Antisymmetriser::permutations
                                                               : Antisymmetriser::determinants);
    const bool permutes = given.antisymmetriser == Antisymmetriser::permutations;
    require(few || !permutes, "permutations are for up to ", most_permuted,
            " electrons in built-in orbitals");
    require(permutes || given.orbitals || (is_atom() && molecule().up <= count(aufbau)),
            "determinants of ", electrons,
            " electrons need orbitals from a Molden file; built in are those of atoms, up to ",
            count(aufbau), " electrons of a spin, and of molecules of up to ", most_permuted,
            " electrons");
    require(permutes || given.exponents.empty(), "exponents are for permutations");
    require_within("triple-order", given.triple_order, 0, most_order);
    require(!permutes || given.triple_order == 0, "triple-order is for determinants");

    const bool bare = electrons < (permutes ? 4 : 2);
    given.jastrow =
        given.jastrow.value_or(bare ? Jastrow::none : (permutes ? Jastrow::pade : Jastrow::fitted));
    require(given.jastrow != Jastrow::fitted || (!permutes && electrons > 1),
            "a Jastrow factor is fitted only with determinants, of two electrons or more");
    require_within("state", given.state, 0, 10);
    const int few_order = electrons <= 2 ? 6 - count(given.nuclei) : (is_atom() ? 4 : 2);
    given.order = given.order.value_or(permutes ? std::max(2 + given.state, few_order)
                                                : (is_atom() ? 4 : (electrons <= 20 ? 2 : 1)));
    require_within("order", *given.order, 0, most_order);
    require(given.state == 0 || permutes, "state is ", given.state,
            ", but a determinant gives only the lowest state of its symmetry; choose another spin, "
            "or other occupations in a Molden file");
    require(given.state == 0 || *given.order > given.state, "state is ", given.state,
            ", which needs an order of at least ", given.state + 1);
  }

  void make_products() {
    start.emplace(molecule(), given.state);
    for (const double exponent : given.exponents)
      require_within("an exponent", exponent, 0.01, 100);
    if (!given.exponents.empty()) {
      start->replace_exponents(given.exponents);
    } else {
      given.exponents = start->exponents();
    }
    const auto [outer, inner] = std::minmax_element(given.exponents.begin(), given.exponents.end());
    given.gamma = given.gamma.value_or(std::min(0.22 * std::sqrt(*outer * *inner), 0.45 * *outer) /
                                       (1 + given.state));
    Products products = start->products();
    products.generate(*given.order);
    basis.orbitals = start->orbitals();
    basis.functions = std::move(products);
  }

  void make_level_sums() {
    Filling filled;
    if (given.orbitals) {
      Occupied occupied = occupy(*given.orbitals, molecule());
      basis.orbitals = std::move(occupied.orbitals);
      filled = occupied.filling;
    } else {
      const AtomicField field(molecule());
      basis.orbitals = field.orbitals();
      filled = field.filling();
    }
    given.gamma = given.gamma.value_or(
        is_atom()
            ? 0.2 * Ion::ground(molecule().charge_of(0), molecule().electrons()).outer_exponent()
            : 0.3);
    basis.functions = LevelSumMaker(molecule(), filled).make(*given.order, given.triple_order);
  }

  void choose_points() {
    constexpr Index most = Index{1} << 40;
    given.points = given.points.value_or(
        std::max<Index>(start ? 1 << 19 : 1 << 17, Index{100} * basis.size()));
    given.fresh_points = given.fresh_points.value_or(*given.points);
    require(*given.points >= basis.size(), "there are fewer points, ", *given.points,
            ", than functions, ", basis.size(), "; a good fit takes a hundred times as many");
    require_within<Index>("points", *given.points, 1, most);
    require_within<Index>("fresh-points", *given.fresh_points, 1, most);
    require_within<Index>("block", given.block, std::max(64, given.ranks.size()), 1 << 22);
    require_within<Index>("jastrow-points", given.jastrow_points, least_round, most);
  }
};

}  // namespace ergodyn::detail::fclse
