// Generates, on the host, FC-LSE's complement functions for up to four electrons. A function is a
// valence-bond structure times a monomial in the scaled distances g(r), antisymmetrised by a sum
// over all permutations. `InitialFunctions` chooses the orbitals and the structures,
// `ValenceBondFunctions` lists the functions that symmetry leaves distinct, and permutations.hpp
// evaluates them.
//
// A slot is an electron's place in the product before it is antisymmetrised.
#pragma once

#include <ergodyn/models/fclse/detail/atomic_orbitals.hpp>
#include <ergodyn/models/fclse/detail/electrons.hpp>
#include <ergodyn/models/fclse/detail/monomials.hpp>

#include <set>

namespace ergodyn::detail::fclse {

/// A valence-bond structure: the orbital in each slot. The slots (0, 1), (2, 3) and so on are
/// singlet pairs αβ − βα, one pair for each electron of spin down. The remaining slots have spin α.
using Structure = std::vector<int>;

/// The two ends of a distance. A partner is a nucleus, or the number of nuclei plus an earlier
/// electron.
struct Distance {
  int electron;
  int partner;
};

/// All the electron–nucleus and electron–electron distances, which are the monomials' variables.
inline std::vector<Distance> distances_of(const Particles& particles) {
  std::vector<Distance> all;
  for (int e = 0; e < particles.electrons; ++e) {
    for (int k = 0; k < particles.nucleus_count + e; ++k) all.push_back({e, k});
  }
  return all;
}

/// A set of complement functions that is antisymmetrised by permutations.
struct ValenceBondFunctions {
  /// One function, before it is antisymmetrised.
  struct Function {
    int structure;      ///< index into `structures`
    Monomial monomial;  ///< in the variables of `distances`
  };
  /// One term in the antisymmetrised sum of a structure.
  struct Term {
    int sign;
    std::vector<int> orbitals;  ///< the orbital of each electron
    std::vector<int> images;    ///< the distance that replaces each variable of a monomial
  };

  Particles particles{};
  std::vector<Distance> distances = distances_of(particles);
  /// In a homonuclear diatomic molecule, each orbital's image on the other nucleus. Otherwise
  /// empty.
  std::vector<int> mirror{};
  int parity = 1;  ///< the state's sign under the exchange of those nuclei
  std::vector<Structure> structures{};
  std::vector<Function> functions{};  ///< by rising order
  std::vector<int> sizes{};           ///< the number of functions up to each order

  /// Adds a structure, unless a symmetry maps an earlier structure to it.
  void add_structure(const Structure& structure) {
    for (const Structure& earlier : structures) {
      if (!symmetries_between(earlier, structure).empty()) return;
    }
    structures.push_back(structure);
  }

  /// Lists the functions up to `order`. Of the monomials that a structure's symmetry makes
  /// equivalent, it keeps the first, unless the symmetry makes the function vanish.
  void generate(int order) {
    std::vector<std::vector<Term>> groups;  // the symmetry group of each structure
    groups.reserve(structures.size());
    for (const Structure& structure : structures)
      groups.push_back(symmetries_between(structure, structure));
    std::vector<Monomial> monomials(1);
    for (int degree = 0; degree <= order; ++degree) {
      if (degree > 0) monomials = next_degree(monomials, count(distances), count(groups[0]));
      for (int s = 0; s < count(structures); ++s) {
        for (const Monomial& monomial : monomials) {
          const auto makes_redundant = [&](const Term& symmetry) {
            const Monomial image = image_of(monomial, symmetry.images);
            return image < monomial || (image == monomial && symmetry.sign < 0);
          };
          if (std::ranges::none_of(at(groups, s), makes_redundant))
            functions.push_back({s, monomial});
        }
        require_function_limit(count(functions) <= max_functions, degree);
      }
      sizes.push_back(count(functions));
    }
  }

  /// The terms of a structure, in the spin component in which the first `particles.up` electrons
  /// are up.
  std::vector<Term> terms_of(const Structure& structure) const {
    return expand(structure, [&](int first, int second) {
      return particles.spin_of(second) - particles.spin_of(first);
    });
  }

  /// The index of the distance between electron `e` and a partner, which may be any other electron.
  int index_of(int e, int partner) const {
    const int nuclei = particles.nucleus_count;
    if (partner > nuclei + e) return index_of(partner - nuclei, nuclei + e);
    return e * nuclei + e * (e - 1) / 2 + partner;
  }

 private:
  int paired_slots() const { return 2 * (particles.electrons - particles.up); }

  /// The term in which the electron of slot i is `permutation[i]`. If `mirrored`, the two nuclei of
  /// a diatomic molecule are exchanged too.
  Term term_of(const Structure& structure, const std::vector<int>& permutation, bool mirrored,
               int spin_factor) const {
    Term term{spin_factor * parity_of(permutation) * (mirrored ? parity : 1), structure, {}};
    for (int slot = 0; slot < count(structure); ++slot)
      at(term.orbitals, at(permutation, slot)) =
          mirrored ? at(mirror, at(structure, slot)) : at(structure, slot);
    const int nuclei = particles.nucleus_count;
    for (const auto& [e, partner] : distances) {
      const int nucleus = mirrored ? 1 - partner : partner;
      const int image = partner < nuclei ? nucleus : nuclei + at(permutation, partner - nuclei);
      term.images.push_back(index_of(at(permutation, e), image));
    }
    return term;
  }

  /// The terms of all the permutations, with and without any mirror, that do not vanish. Each
  /// singlet pair contributes `pair_factor(first electron, second electron)`, which is 1, −1 or 0.
  template <class PairFactor>
  std::vector<Term> expand(const Structure& structure, const PairFactor& pair_factor) const {
    std::vector<Term> terms;
    for_each_permutation(particles.electrons, [&](const std::vector<int>& permutation) {
      int spin_factor = 1;
      for (int slot = 0; slot < paired_slots(); slot += 2)
        spin_factor *= pair_factor(at(permutation, slot), at(permutation, slot + 1));
      if (spin_factor == 0) return;
      terms.push_back(term_of(structure, permutation, false, spin_factor));
      if (!mirror.empty()) terms.push_back(term_of(structure, permutation, true, spin_factor));
    });
    return terms;
  }

  /// The operations that turn `from` into `to`, and singlet pairs into singlet pairs.
  std::vector<Term> symmetries_between(const Structure& from, const Structure& to) const {
    std::vector<Term> all = expand(from, [&](int first, int second) {
      return first < paired_slots() && second == (first ^ 1) ? second - first : 0;
    });
    std::erase_if(all, [&](const Term& term) { return term.orbitals != to; });
    return all;
  }
};

/// The limit on the electrons, since a function costs N! terms.
inline constexpr int max_permuted_electrons = 4;

/// The orbital e^(−ζr), times a coordinate if it is a p orbital. It has no radial nodes; the
/// complement functions supply them.
struct SlaterOrbital {
  int nucleus;
  int n;            ///< the principal quantum number, which sets ζ and the sampling density
  int axis;         ///< 0, 1 or 2 for p_x, p_y or p_z; −1 for s
  double exponent;  ///< ζ, in 1/bohr

  bool operator==(const SlaterOrbital&) const = default;
};

/// The functions of order 0, from which the complement functions grow: valence-bond structures of
/// single Slater orbitals.
class InitialFunctions {
 public:
  std::vector<SlaterOrbital> orbitals;
  ValenceBondFunctions functions;  ///< it has the structures; call `generate` for the functions

  /// For an excited `state`, an outer electron is raised by that many shells.
  InitialFunctions(const Molecule& molecule, int state)
      : functions{Particles::of(molecule)}, molecule_(molecule) {
    molecule.is_atom() ? add_atom(state) : add_structures(state);
    require(!functions.structures.empty(), "the built-in orbitals cannot give a spin of ",
            molecule.spin(), " in this molecule; give a Molden file");
  }

  /// The distinct exponents, with the largest first.
  std::vector<double> exponents() const {
    std::set<double> distinct;
    for (const SlaterOrbital& orbital : orbitals) distinct.insert(orbital.exponent);
    return {distinct.rbegin(), distinct.rend()};
  }

  /// Replaces the values of `exponents()` one for one. Throws an InputError if the counts differ.
  void replace_exponents(const std::vector<double>& replacements) {
    const std::vector<double> old = exponents();
    require(replacements.size() == old.size(), replacements.size(),
            " exponents were given, but there must be ", old.size(), ", to replace ",
            join(old, ", "));
    for (SlaterOrbital& orbital : orbitals)
      orbital.exponent =
          replacements[to_size(std::ranges::find(old, orbital.exponent) - old.begin())];
  }

  /// The orbitals in the form that kernels evaluate.
  Orbitals as_shells() const {
    Orbitals all;
    for (const SlaterOrbital& orbital : orbitals) {
      const int l = orbital.axis < 0 ? 0 : 1;
      const Primitive primitive{std::pow(orbital.exponent, l + 1.5), orbital.exponent};
      all.shells.push_back({orbital.nucleus, l, false, {primitive}});
      all.shells.back().set_coefficients(all.size++, angular_part(orbital.axis));
    }
    return all;
  }

 private:
  /// Rounds the exponent to three decimals, adds the orbital if it is new, and returns its index.
  int add_orbital(SlaterOrbital orbital) {
    orbital.exponent = std::round(1000 * orbital.exponent) / 1000;
    const auto index = static_cast<int>(std::ranges::find(orbitals, orbital) - orbitals.begin());
    if (index == count(orbitals)) orbitals.push_back(orbital);
    return index;
  }

  /// Adds the single structure of an atom, filled in the aufbau order.
  void add_atom(int state) {
    std::vector<AtomicOrbital> occupied;
    for (int k = 0; k < molecule_.up; ++k)
      occupied.insert(occupied.end(), k < molecule_.down ? 2 : 1, aufbau[k]);
    occupied.back().n += state;
    Ion ion{molecule_.charge_of(0)};
    for (const AtomicOrbital& orbital : occupied) ion.shells.push_back(orbital.n);
    // The true 1s² decays more slowly than Slater's rules say, and a bounded g cannot correct that.
    const double reduction = ion.shells == std::vector{1, 1} ? 0.15 : 0;
    Structure structure;
    for (const AtomicOrbital& orbital : occupied)
      structure.push_back(
          add_orbital({0, orbital.n, orbital.axis, ion.exponent(orbital.n) - reduction}));
    functions.add_structure(structure);
  }

  /// The ways to distribute the electrons over the nuclei that leave enough of them unpaired. Each
  /// is a count for every nucleus, and they are grouped by their estimated energy in microhartree.
  std::map<double, std::vector<std::vector<int>>> electron_distributions() const {
    const int nucleus_count = count(molecule_.nuclei);
    constexpr int max_centres = 6;
    require(nucleus_count <= max_centres, "built-in orbitals are for up to ", max_centres,
            " nuclei; give a Molden file");
    std::vector<Monomial> assignments(1);
    for (int e = 0; e < molecule_.electrons(); ++e)
      assignments = next_degree(assignments, nucleus_count, 1);
    std::map<double, std::vector<std::vector<int>>> all;
    for (const Monomial& assignment : assignments) {
      std::vector<int> population(to_size(nucleus_count));
      for (const int nucleus : assignment) ++at(population, nucleus);
      double energy = 0;
      int unpaired = 0;
      bool fits = true;
      for (int a = 0; a < nucleus_count; ++a) {
        energy += Ion::ground_state(molecule_.charge_of(a), at(population, a)).energy();
        unpaired += at(population, a) % 2;
        fits = fits && at(population, a) <= (molecule_.charge_of(a) <= 2 ? 2 : 4);
      }
      if (fits && unpaired >= molecule_.spin()) all[std::round(1e6 * energy)].push_back(population);
    }
    return all;
  }

  /// Adds the structures of the two lowest energies, such as a bond's covalent and ionic ones.
  void add_structures(int state) {
    const bool mirrored =
        count(molecule_.nuclei) == 2 && molecule_.charge_of(0) == molecule_.charge_of(1);
    std::vector<Structure> all;
    auto by_energy = electron_distributions();
    for (int rank = 0; rank < 2 && !by_energy.empty(); ++rank, by_energy.erase(by_energy.begin())) {
      for (const std::vector<int>& population : by_energy.begin()->second)
        add_rumer_structures(population, all);
    }
    if (state > 0) add_promoted(all, state);
    for (int k = 0; mirrored && k < count(orbitals); ++k) {
      SlaterOrbital image = at(orbitals, k);
      image.nucleus = 1 - image.nucleus;
      functions.mirror.push_back(add_orbital(image));
    }
    // The electrons of either spin fill σg and σu orbitals alternately.
    functions.parity = (molecule_.up / 2 + molecule_.down / 2) % 2 == 0 ? 1 : -1;
    for (const Structure& structure : all) functions.add_structure(structure);
  }

  /// For each of a structure's most diffuse orbitals, adds a copy with a Rydberg orbital in its
  /// place.
  void add_promoted(std::vector<Structure>& all, int state) {
    // The charge that the Rydberg electron sees.
    const int core = std::max(1, molecule_.net_charge() + 1);
    for (const Structure& structure : std::vector(all)) {
      double min_exponent = HUGE_VAL;
      for (const int k : structure) min_exponent = std::min(min_exponent, at(orbitals, k).exponent);
      for (int slot = 0; slot < count(structure); ++slot) {
        SlaterOrbital orbital = at(orbitals, at(structure, slot));
        if (orbital.exponent > min_exponent) continue;
        orbital.n += state;
        orbital.exponent = 1.1 * core / orbital.n;
        at(all.emplace_back(structure), slot) = add_orbital(orbital);
      }
    }
  }

  /// Adds Rumer's spin couplings for one distribution of the electrons. Each unpaired electron
  /// either opens a bond, or closes the bond that was opened last.
  void add_rumer_structures(const std::vector<int>& population, std::vector<Structure>& all) {
    Structure closed;
    std::vector<int> single;
    for (int a = 0; a < count(population); ++a) {
      for (int e = 0; e < at(population, a); ++e) {
        const bool unpaired = e == at(population, a) - 1 && e % 2 == 0;
        const int n = 1 + e / 2;
        const int orbital = add_orbital({a, n, -1, exponent_in_bond(a, at(population, a), n)});
        (unpaired ? single : closed).push_back(orbital);
      }
    }
    for (unsigned closing = 0; closing < 1U << single.size(); ++closing) {
      Structure structure = closed;
      std::vector<int> open;
      for (std::size_t k = 0; k < single.size(); ++k) {
        if ((closing >> k & 1U) == 0) {
          open.push_back(single[k]);
        } else if (!open.empty()) {
          structure.insert(structure.end(), {open.back(), single[k]});
          open.pop_back();
        }
      }
      if (count(structure) != 2 * molecule_.down || count(open) != molecule_.spin()) continue;
      structure.insert(structure.end(), open.begin(), open.end());
      all.push_back(structure);
    }
  }

  /// The exponent of shell `n` of an atom in a molecule. An anion keeps the neutral atom's
  /// exponent. A hydrogen orbital contracts as a neighbour approaches, to an exponent of 1.2 in H₂.
  double exponent_in_bond(int nucleus, int population, int n) const {
    const int z = molecule_.charge_of(nucleus);
    const double contraction = z == 1 ? 0.8 * std::exp(-molecule_.nearest_distance(nucleus)) : 0;
    return Ion::ground_state(z, std::min(population, z)).exponent(n) + contraction;
  }

  Molecule molecule_;
};

}  // namespace ergodyn::detail::fclse
