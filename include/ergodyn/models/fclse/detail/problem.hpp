// Sets up an FC-LSE run on the host. A `Problem` checks the parameters, chooses every value that
// the user left empty, and generates the orbitals and the complement functions. A `Schedule` then
// divides the run into stages of blocks of sample points. Neither allocates device memory.
#pragma once

#include <ergodyn/models/fclse/detail/expansion.hpp>
#include <ergodyn/models/fclse/detail/gaussian_orbitals.hpp>
#include <ergodyn/models/fclse/parameters.hpp>

namespace ergodyn::detail::fclse {

/// The fewest points in one round of the Jastrow factor's fit.
inline constexpr Index min_jastrow_points = 2048;

/// 2S of the ground state: by Hund's rule in an atom, and otherwise the lowest possible.
inline int default_spin(int nuclei, int electrons) {
  const int in_p = electrons <= 10 ? electrons - 4 : electrons - 12;
  return nuclei == 1 && in_p > 0 && in_p < 6 ? std::min(in_p, 6 - in_p) : electrons % 2;
}

/// The nuclei and the electrons of each spin. Throws an InputError if the parameters contradict
/// each other.
inline Molecule molecule_of(const FclseParameters& parameters) {
  const std::vector<Nucleus>& nuclei =
      parameters.orbitals ? parameters.orbitals->nuclei : parameters.nuclei;
  check_nuclei(nuclei);
  const int total = total_nuclear_charge(nuclei);
  require_within("charge", parameters.charge.value_or(0), total - max_electrons, total - 1);
  const int electrons = total - parameters.charge.value_or(0);
  int spin = default_spin(count(nuclei), electrons);
  if (parameters.orbitals) {
    const std::string& name = parameters.orbitals->name;
    const auto same = [](const Nucleus& a, const Nucleus& b) {
      return a.charge == b.charge && distance(a, b) < geometry_tolerance;
    };
    require(parameters.nuclei.empty() ||
                std::equal(nuclei.begin(), nuclei.end(), parameters.nuclei.begin(),
                           parameters.nuclei.end(), same),
            "the atoms are not those of ", name, ", which in bohr are ", format_nuclei(nuclei));
    check_orbitals(*parameters.orbitals);
    const auto [up, down] = electrons_in(*parameters.orbitals);
    require(parameters.charge || up + down == electrons, name, " has ", up + down,
            " electrons, and the neutral molecule ", electrons, "; give the charge");
    if (up + down == electrons) spin = std::abs(up - down);
  }
  spin = parameters.spin.value_or(spin);
  require(spin >= 0 && spin <= electrons && (electrons - spin) % 2 == 0, "spin is ", spin,
          ", which is impossible for ", electrons, " electrons; it is 2S, an ",
          electrons % 2 == 0 ? "even" : "odd", " number from ", electrons % 2, " to ", electrons);
  return {nuclei, (electrons + spin) / 2, (electrons - spin) / 2};
}

/// A complete and checked description of what to solve.
struct Problem {
  FclseParameters parameters;                      ///< with every default filled in
  Basis basis;                                     ///< the functions in which ψ is expanded
  std::optional<ValenceBondStart> valence_bond{};  ///< set if the antisymmetriser is permutations
  std::optional<Basis> jastrow_basis{};  ///< the Jastrow terms as functions, if they are fitted

  /// Throws an InputError if the parameters are invalid.
  explicit Problem(const FclseParameters& input)
      : parameters(input), basis{molecule_of(parameters), {}, ValenceBondFunctions{}, {}} {
    choose_method();
    basis.reference_energy = estimate_energy(molecule());
    parameters.antisymmetriser == Antisymmetriser::permutations ? make_valence_bond_functions()
                                                                : make_determinant_functions();
    require_within("gamma", *parameters.gamma, 1e-3, 1e3);
    basis.rates.assign(molecule().nuclei.size() + 1, *parameters.gamma);
    if (parameters.jastrow == Jastrow::pade) basis.jastrow = JastrowForm::pade(molecule());
    if (parameters.jastrow == Jastrow::fitted) {
      basis.jastrow = JastrowForm::general(molecule());
      jastrow_basis = {molecule(),
                       basis.orbitals,
                       DeterminantFunctions::of(basis.jastrow, occupation()),
                       basis.jastrow.rates,
                       basis.jastrow,
                       basis.reference_energy};
    }
    choose_points();
  }

  const Molecule& molecule() const { return basis.molecule; }
  /// The slots of the determinant. Only for the determinant antisymmetriser.
  const Occupation& occupation() const {
    return std::get<DeterminantFunctions>(basis.functions).occupation;
  }

  /// The number of leading functions that define the reference state (see eigenproblem.hpp). Their
  /// order is low enough to have no spurious eigenvalues, and high enough to contain the wanted
  /// state.
  int reference_size() const {
    return at(basis.sizes(), parameters.state == 0 ? 0 : parameters.state + 1);
  }

  /// Explains why the determinant may not lead to the lowest state of its spin; empty if it should.
  std::string excited_state_warning() const {
    const int up = molecule().up;
    const int down = molecule().down;
    if (parameters.orbitals) {
      const auto [first, second] = electrons_in(*parameters.orbitals);
      if (first == up && second == down) return {};
      return "the orbitals are filled otherwise than in the file, by their energies, which may "
             "give an excited state";
    }
    const bool open_p =
        !valence_bond && up < count(aufbau) && aufbau[up].axis >= 0 && aufbau[up - 1].axis >= 0;
    if (!open_p || down == 0 || aufbau[down - 1].axis < 0 || aufbau[down - 1].n != aufbau[up].n)
      return {};
    return "below Hund's spin one determinant is a mixture of an atom's terms, so the energy lies "
           "between theirs";
  }

 private:
  bool is_atom() const { return count(molecule().nuclei) == 1; }

  /// Chooses and checks the antisymmetriser, the Jastrow factor and the order.
  void choose_method() {
    const int electrons = molecule().electrons();
    parameters.nuclei = molecule().nuclei;
    parameters.charge = total_nuclear_charge(parameters.nuclei) - electrons;
    parameters.spin = molecule().up - molecule().down;
    const bool can_permute = electrons <= max_permuted_electrons && !parameters.orbitals;
    parameters.antisymmetriser = parameters.antisymmetriser.value_or(
        can_permute ? Antisymmetriser::permutations : Antisymmetriser::determinants);
    const bool permutes = parameters.antisymmetriser == Antisymmetriser::permutations;
    require(can_permute || !permutes, "permutations are for up to ", max_permuted_electrons,
            " electrons in built-in orbitals");
    require(permutes || parameters.orbitals || (is_atom() && molecule().up <= count(aufbau)),
            "determinants of ", electrons,
            " electrons need orbitals from a Molden file; built in are those of atoms, up to ",
            count(aufbau), " electrons of a spin, and of molecules of up to ",
            max_permuted_electrons, " electrons");
    require(permutes || parameters.exponents.empty(), "exponents are for permutations");
    require_within("triple-order", parameters.triple_order, 0, max_order);
    require(!permutes || parameters.triple_order == 0, "triple-order is for determinants");

    const bool no_jastrow = electrons < (permutes ? 4 : 2);
    parameters.jastrow = parameters.jastrow.value_or(
        no_jastrow ? Jastrow::none : (permutes ? Jastrow::pade : Jastrow::fitted));
    require(parameters.jastrow != Jastrow::fitted || (!permutes && electrons > 1),
            "a Jastrow factor is fitted only with determinants, of two electrons or more");
    require_within("state", parameters.state, 0, 10);
    const int permutation_order =
        electrons <= 2 ? 6 - count(parameters.nuclei) : (is_atom() ? 4 : 2);
    parameters.order =
        parameters.order.value_or(permutes ? std::max(2 + parameters.state, permutation_order)
                                           : (is_atom() ? 4 : (electrons <= 20 ? 2 : 1)));
    require_within("order", *parameters.order, 0, max_order);
    require(parameters.state == 0 || permutes, "state is ", parameters.state,
            ", but a determinant gives only the lowest state of its symmetry; choose another spin, "
            "or other occupations in a Molden file");
    require(parameters.state == 0 || *parameters.order > parameters.state, "state is ",
            parameters.state, ", which needs an order of at least ", parameters.state + 1);
  }

  /// Makes the basis for permutations. The default γ is a fraction of the orbitals' exponents.
  void make_valence_bond_functions() {
    valence_bond.emplace(molecule(), parameters.state);
    for (const double exponent : parameters.exponents)
      require_within("an exponent", exponent, 0.01, 100);
    if (!parameters.exponents.empty()) {
      valence_bond->replace_exponents(parameters.exponents);
    } else {
      parameters.exponents = valence_bond->exponents();
    }
    const auto [outer, inner] =
        std::minmax_element(parameters.exponents.begin(), parameters.exponents.end());
    parameters.gamma = parameters.gamma.value_or(
        std::min(0.22 * std::sqrt(*outer * *inner), 0.45 * *outer) / (1 + parameters.state));
    ValenceBondFunctions functions = valence_bond->functions();
    functions.generate(*parameters.order);
    basis.orbitals = valence_bond->orbitals();
    basis.functions = std::move(functions);
  }

  /// Makes the basis for a determinant, from a file's orbitals or from an atom's own.
  void make_determinant_functions() {
    Occupation slots;
    if (parameters.orbitals) {
      OccupiedOrbitals occupied = occupied_orbitals(*parameters.orbitals, molecule());
      basis.orbitals = std::move(occupied.orbitals);
      slots = occupied.occupation;
    } else {
      const AtomicHartreeFock hartree_fock(molecule());
      basis.orbitals = hartree_fock.orbitals();
      slots = hartree_fock.occupation();
    }
    parameters.gamma = parameters.gamma.value_or(
        is_atom() ? 0.2 * Ion::ground_state(molecule().charge_of(0), molecule().electrons())
                              .outer_exponent()
                  : 0.3);
    basis.functions = DeterminantFunctionGenerator(molecule(), slots)
                          .make(*parameters.order, parameters.triple_order);
  }

  /// Chooses and checks the numbers of points.
  void choose_points() {
    constexpr Index max_points = Index{1} << 40;
    parameters.points = parameters.points.value_or(
        std::max<Index>(valence_bond ? 1 << 19 : 1 << 17, Index{100} * basis.size()));
    parameters.fresh_points = parameters.fresh_points.value_or(*parameters.points);
    require(*parameters.points >= basis.size(), "there are fewer points, ", *parameters.points,
            ", than functions, ", basis.size(), "; a good fit takes a hundred times as many");
    require_within<Index>("points", *parameters.points, 1, max_points);
    require_within<Index>("fresh-points", *parameters.fresh_points, 1, max_points);
    require_within<Index>("block", parameters.block, std::max(64, parameters.ranks.size()),
                          1 << 22);
    require_within<Index>("jastrow-points", parameters.jastrow_points, min_jastrow_points,
                          max_points);
  }
};

/// The stages of a run, and the blocks of points in each. One step of the model is one block.
class Schedule {
 public:
  /// In order: the walkers equilibrate, the Jastrow factor is fitted in six rounds, the
  /// coefficients are fitted, and the energy is measured on fresh points. The values appear in
  /// series.csv.
  enum class Stage { equilibrating, jastrow, fitting, measuring };

  /// Where a block lies in the run.
  struct BlockInfo {
    Stage stage;
    Index stage_index;  ///< among the run's stages, with each Jastrow round counted as one
    Index block;        ///< within the stage
    bool is_last;       ///< whether the block ends its stage
  };

  explicit Schedule(const Problem& problem) {
    const FclseParameters& parameters = problem.parameters;
    if (!problem.valence_bond) stages_.emplace_back(Stage::equilibrating, equilibration_blocks);
    // The early rounds only need to get near, and so take a fraction of the points.
    for (const Index divisor : {8, 8, 4, 4, 2, 1}) {
      if (problem.jastrow_basis)
        stages_.emplace_back(Stage::jastrow, ceil_div(std::max(min_jastrow_points,
                                                               parameters.jastrow_points / divisor),
                                                      parameters.block));
    }
    stages_.emplace_back(Stage::fitting, ceil_div(*parameters.points, parameters.block));
    stages_.emplace_back(Stage::measuring, ceil_div(*parameters.fresh_points, parameters.block));
  }

  /// The first step of a stage.
  Index start_of(Stage wanted) const {
    Index sum = 0;
    for (const auto& [stage, blocks] : stages_) sum += stage < wanted ? blocks : 0;
    return sum;
  }
  /// The steps of the whole run.
  Index steps() const { return start_of(Stage::measuring) + stages_.back().second; }

  /// Locates a step. Steps past the end of the run extend the last stage.
  BlockInfo block_at(Index step) const {
    int k = 0;
    for (; k + 1 < count(stages_) && step >= at(stages_, k).second; ++k)
      step -= at(stages_, k).second;
    return {at(stages_, k).first, k, step, step + 1 == at(stages_, k).second};
  }

 private:
  static constexpr Index equilibration_blocks = 12;
  std::vector<std::pair<Stage, Index>> stages_;  ///< each with its number of blocks
};

}  // namespace ergodyn::detail::fclse
