// Sets up an FC-LSE run on the host. A `Problem` checks the parameters, chooses every value that
// the user left empty, and generates the orbitals and the complement functions. Its `Schedule`
// divides the run into stages of blocks of sample points. Nothing here allocates device memory.
#pragma once

#include <ergodyn/models/fclse/detail/expansion.hpp>
#include <ergodyn/models/fclse/detail/gaussian_orbitals.hpp>
#include <ergodyn/models/fclse/parameters.hpp>

namespace ergodyn::detail::fclse {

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
  const int total = Molecule{nuclei}.nuclear_charge();
  require_within("charge", parameters.charge.value_or(0), total - max_electrons, total - 1);
  const int electrons = total - parameters.charge.value_or(0);
  int spin = default_spin(count(nuclei), electrons);
  if (parameters.orbitals) {
    const std::string& name = parameters.orbitals->name;
    const auto same = [](const Nucleus& a, const Nucleus& b) {
      return a.charge == b.charge && distance(a, b) < geometry_tolerance;
    };
    require(parameters.nuclei.empty() || std::ranges::equal(nuclei, parameters.nuclei, same),
            "the atoms are not those of ", name, ", which in bohr are ", format_nuclei(nuclei));
    check_orbitals(*parameters.orbitals);
    const auto [up, down] = electrons_in(*parameters.orbitals);
    require(parameters.charge || up + down == electrons, name, " has ", up + down,
            " electrons, but the neutral molecule has ", electrons, "; give the charge");
    if (up + down == electrons) spin = std::abs(up - down);
  }
  spin = parameters.spin.value_or(spin);
  require(spin >= 0 && spin <= electrons && (electrons - spin) % 2 == 0, "spin is ", spin,
          ", which is impossible for ", electrons, " electrons; it is 2S, an ",
          electrons % 2 == 0 ? "even" : "odd", " number from ", electrons % 2, " to ", electrons);
  return {nuclei, (electrons + spin) / 2, (electrons - spin) / 2};
}

/// The accepted non-relativistic energy with fixed nuclei, in hartree, if this system has one. From
/// boron on the values are the estimates of Chakravorty, Gwaltney, Davidson, Parpia and Froese
/// Fischer, "Ground-state correlation energies for atomic ions with 3 to 18 electrons".
inline std::optional<double> known_energy(const Molecule& molecule, int state) {
  struct Known {
    std::array<int, 2> charges;  ///< the heavier nucleus first; the second is 0 in an atom
    double separation;
    int up;
    int down;
    int state;
    double energy;
  };
  constexpr Known table[] = {
      {{1, 0}, 0, 1, 1, 0, -0.527751017},      {{2, 0}, 0, 1, 1, 0, -2.903724377},
      {{2, 0}, 0, 1, 1, 1, -2.145974046},      {{2, 0}, 0, 2, 0, 0, -2.175229378},
      {{3, 0}, 0, 2, 1, 0, -7.478060324},      {{4, 0}, 0, 2, 2, 0, -14.6673565},
      {{5, 0}, 0, 3, 2, 0, -24.65391},         {{6, 0}, 0, 4, 2, 0, -37.8450},
      {{7, 0}, 0, 5, 2, 0, -54.5892},          {{8, 0}, 0, 5, 3, 0, -75.0673},
      {{9, 0}, 0, 5, 4, 0, -99.7339},          {{10, 0}, 0, 5, 5, 0, -128.9376},
      {{1, 1}, 1.4011, 1, 1, 0, -1.174475931}, {{3, 1}, 3.015, 2, 2, 0, -8.070548}};
  if (count(molecule.nuclei) > 2) return {};
  const bool atom = molecule.is_atom();
  const int heavy = std::max(molecule.nuclei.front().charge, molecule.nuclei.back().charge);
  const int light = molecule.nuclear_charge() - heavy;
  if (atom && molecule.electrons() == 1) return -0.5 * heavy * heavy / ((state + 1) * (state + 1));
  for (const Known& entry : table) {
    if (entry.charges == std::array{heavy, light} && entry.up == molecule.up &&
        entry.down == molecule.down && entry.state == state &&
        (atom || std::abs(molecule.separation(0, 1) - entry.separation) < 5e-5))
      return entry.energy;
  }
  return {};
}

/// A hash of the basis and the orbitals, by which a resumed run notices a changed file.
inline std::string hash_of(const MolecularOrbitals& input) {
  Digest digest;
  for (const MolecularOrbitals::Shell& shell : input.shells) {
    digest.add({1.0 * shell.nucleus, 1.0 * shell.l, 1.0 * shell.functions()});
    digest.add(shell.exponents);
    digest.add(shell.coefficients);
  }
  for (const MolecularOrbitals::Orbital& orbital : input.orbitals) {
    digest.add({orbital.energy, orbital.occupation, orbital.beta ? 1.0 : 0.0});
    digest.add(orbital.coefficients);
  }
  return digest.text();
}

/// The stages of a run, in order: the walkers equilibrate, the Jastrow factor is fitted in six
/// rounds, the coefficients are fitted, and the energy is measured on fresh points. The values
/// appear in series.csv.
enum class Stage { equilibrating, jastrow, fitting, measuring };

/// Where a block of points lies in the run.
struct BlockInfo {
  Stage stage;
  Index stage_index;  ///< among the run's stages, with each Jastrow round counted as one
  Index block;        ///< within the stage
  bool is_last;       ///< whether the block ends its stage
};

/// The stages of one run. One step of the model is one block of points.
struct Schedule {
  std::vector<std::pair<Stage, Index>> stages;  ///< each with its number of blocks

  /// The first step of a stage.
  Index start_of(Stage wanted) const {
    Index sum = 0;
    for (const auto& [stage, blocks] : stages) sum += stage < wanted ? blocks : 0;
    return sum;
  }
  /// The steps of the whole run.
  Index steps() const { return start_of(Stage::measuring) + stages.back().second; }

  /// Locates a step. Steps past the end of the run extend the last stage.
  BlockInfo block_at(Index step) const {
    int k = 0;
    while (k + 1 < count(stages) && step >= at(stages, k).second) step -= at(stages, k++).second;
    return {at(stages, k).first, k, step, step + 1 == at(stages, k).second};
  }
};

/// A complete and checked description of what to solve.
struct Problem {
  FclseParameters parameters;                      ///< with every default filled in
  Basis basis;                                     ///< the functions in which ψ is expanded
  std::optional<InitialFunctions> valence_bond{};  ///< set if the antisymmetriser is permutations
  std::optional<Basis> jastrow_basis{};  ///< the Jastrow terms as functions, if they are fitted
  Schedule schedule{};

  /// Throws an InputError if the parameters are invalid.
  explicit Problem(const FclseParameters& input)
      : parameters(input), basis{molecule_of(parameters)} {
    check_parameters(parameters);
    choose_method();
    basis.reference_energy = estimate_energy(molecule());
    parameters.antisymmetriser == Antisymmetriser::permutations ? make_valence_bond_functions()
                                                                : make_determinant_functions();
    basis.rates.assign(molecule().nuclei.size() + 1, *parameters.gamma);
    if (parameters.jastrow == Jastrow::pade) basis.jastrow = JastrowForm::pade(molecule());
    if (parameters.jastrow == Jastrow::fitted) {
      basis.jastrow = JastrowForm::general(molecule());
      jastrow_basis = basis;
      jastrow_basis->functions = DeterminantFunctions::of(basis.jastrow, occupation());
      jastrow_basis->rates = basis.jastrow.rates;
    }
    choose_points();
    check_parameters(parameters);  // now with the values that were derived
    make_schedule();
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

  /// The description from which the run loop writes the summary and checks a resumed run. `bytes`
  /// is the device memory, and `Scale` and `Generator` are the model's policies.
  template <class Scale, class Generator>
  Description describe(const Machine& machine, double bytes) const {
    FclseParameters recorded = parameters;
    const Index block = parameters.block;
    recorded.points = ceil_div(*parameters.points, block) * block;
    recorded.fresh_points = ceil_div(*parameters.fresh_points, block) * block;
    const std::string orbitals = parameters.orbitals ? hash_of(*parameters.orbitals) : "built in";
    Description model{.name = "fclse",
                      .parameters = Json::Members{{"atoms", format_nuclei(parameters.nuclei)},
                                                  {"orbitals", orbitals},
                                                  {"scaling", name_of<Scale>()},
                                                  {"random", name_of<Generator>()}},
                      .machine = machine,
                      .ranks = parameters.ranks,
                      .work_per_step = static_cast<double>(block),
                      .work_unit = "points",
                      .bytes = bytes,
                      .warning = excited_state_warning()};
    model = with_parameters(model, recorded);
    if (valence_bond) model.parameters.emplace_back("exponents", join(parameters.exponents, ","));
    if (jastrow_basis) model.parameters.emplace_back("jastrow_points", parameters.jastrow_points);
    model.constants["functions"] = basis.size();
    if (auto known = known_energy(molecule(), parameters.state)) model.exact["energy"] = *known;
    return model;
  }

 private:
  /// Explains why the determinant may not lead to the lowest state of its spin; empty if it should.
  std::string excited_state_warning() const {
    const int up = molecule().up;
    const int down = molecule().down;
    if (parameters.orbitals) {
      const auto [first, second] = electrons_in(*parameters.orbitals);
      if (first == up && second == down) return {};
      return "the charge or the spin differs from the file's, so the orbitals are filled by their "
             "energies, which may give an excited state";
    }
    // Hund's rule is broken if a p level has an electron of spin down, and room for one of spin up.
    if (valence_bond || down == 0 || up == count(aufbau)) return {};
    if (aufbau[down - 1].axis < 0 || aufbau[down - 1].n != aufbau[up].n) return {};
    return "the spin is below that of Hund's rule, so the determinant is a mixture of the atom's "
           "terms, and the energy lies between theirs";
  }

  /// Chooses and checks the antisymmetriser, the Jastrow factor and the order.
  void choose_method() {
    const int electrons = molecule().electrons();
    const bool is_atom = molecule().is_atom();
    parameters.nuclei = molecule().nuclei;
    parameters.charge = molecule().net_charge();
    parameters.spin = molecule().spin();
    const bool can_permute = electrons <= max_permuted_electrons && !parameters.orbitals;
    parameters.antisymmetriser = parameters.antisymmetriser.value_or(
        can_permute ? Antisymmetriser::permutations : Antisymmetriser::determinants);
    const bool permutes = parameters.antisymmetriser == Antisymmetriser::permutations;
    require(can_permute || !permutes, "the antisymmetriser permutations takes at most ",
            max_permuted_electrons, " electrons, and no Molden file");
    require(permutes || parameters.orbitals || (is_atom && molecule().up <= count(aufbau)),
            "a determinant of these ", electrons,
            " electrons needs orbitals from a Molden file; built-in orbitals cover atoms of up to ",
            count(aufbau), " electrons of each spin, and, with permutations, molecules of up to ",
            max_permuted_electrons, " electrons");
    require(permutes || parameters.exponents.empty(),
            "exponents can be given only with the antisymmetriser permutations");
    require(!permutes || parameters.triple_order == 0,
            "triple-order can be given only with the antisymmetriser determinants");

    const bool no_jastrow = electrons < (permutes ? 4 : 2);
    parameters.jastrow = parameters.jastrow.value_or(
        no_jastrow ? Jastrow::none : (permutes ? Jastrow::pade : Jastrow::fitted));
    require(parameters.jastrow != Jastrow::fitted || (!permutes && electrons > 1),
            "a fitted Jastrow factor needs the antisymmetriser determinants, and at least two "
            "electrons");
    const int permutation_order = electrons <= 2 ? 6 - count(parameters.nuclei) : (is_atom ? 4 : 2);
    parameters.order =
        parameters.order.value_or(permutes ? std::max(2 + parameters.state, permutation_order)
                                           : (is_atom ? 4 : (electrons <= 20 ? 2 : 1)));
    require(parameters.state == 0 || permutes, "state is ", parameters.state,
            ", but a determinant gives only the lowest state of its symmetry; choose another spin, "
            "or other occupations in a Molden file");
    require(parameters.state == 0 || *parameters.order > parameters.state, "state is ",
            parameters.state, ", which needs an order of at least ", parameters.state + 1);
  }

  /// Makes the basis for permutations. The default γ is a fraction of the orbitals' exponents.
  void make_valence_bond_functions() {
    valence_bond.emplace(molecule(), parameters.state);
    for (const double zeta : parameters.exponents) require_within("an exponent", zeta, 0.01, 100);
    if (parameters.exponents.empty()) parameters.exponents = valence_bond->exponents();
    valence_bond->replace_exponents(parameters.exponents);
    const auto [outer, inner] = std::ranges::minmax(parameters.exponents);
    parameters.gamma = parameters.gamma.value_or(
        std::min(0.22 * std::sqrt(outer * inner), 0.45 * outer) / (1 + parameters.state));
    valence_bond->functions.generate(*parameters.order);
    basis.orbitals = valence_bond->as_shells();
    basis.functions = valence_bond->functions;
  }

  /// Makes the basis for a determinant, from a file's orbitals or from an atom's own.
  void make_determinant_functions() {
    const auto [orbitals, slots] = parameters.orbitals
                                       ? occupied_orbitals(*parameters.orbitals, molecule())
                                       : AtomicHartreeFock(molecule()).result;
    const Ion atom = Ion::ground_state(molecule().charge_of(0), molecule().electrons());
    if (!parameters.gamma)
      parameters.gamma = molecule().is_atom() ? 0.2 * atom.outer_exponent() : 0.3;
    basis.orbitals = orbitals;
    basis.functions =
        FunctionGenerator(molecule(), slots, *parameters.order, parameters.triple_order).result;
  }

  /// Chooses the numbers of points, and checks that they can determine the coefficients.
  void choose_points() {
    parameters.points = parameters.points.value_or(
        std::max<Index>(valence_bond ? 1 << 19 : 1 << 17, Index{100} * basis.size()));
    parameters.fresh_points = parameters.fresh_points.value_or(*parameters.points);
    require(*parameters.points >= basis.size(), "there are fewer points, ", *parameters.points,
            ", than functions, ", basis.size(),
            "; a good fit needs about 100 points for each function");
  }

  void make_schedule() {
    constexpr Index equilibration_blocks = 12;
    const auto add = [&](Stage stage, Index points) {
      schedule.stages.emplace_back(stage, ceil_div(points, parameters.block));
    };
    if (!valence_bond) add(Stage::equilibrating, equilibration_blocks * parameters.block);
    // The early rounds of the Jastrow fit only need to get near, and so take a fraction of the
    // points.
    for (const Index divisor : {8, 8, 4, 4, 2, 1}) {
      if (jastrow_basis)
        add(Stage::jastrow, std::max(min_jastrow_points, parameters.jastrow_points / divisor));
    }
    add(Stage::fitting, *parameters.points);
    add(Stage::measuring, *parameters.fresh_points);
  }
};

}  // namespace ergodyn::detail::fclse
