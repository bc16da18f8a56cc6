// Generates, on the host, FC-LSE's complement functions for up to four electrons. A function is a
// valence-bond structure times a monomial in the scaled distances g(r), antisymmetrised by a sum
// over all permutations. `ValenceBondStart` chooses the orbitals and the structures,
// `ValenceBondFunctions` lists the functions that symmetry leaves distinct, and permutations.hpp
// evaluates them.
//
// A slot is an electron's place in the product before it is antisymmetrised.
#pragma once

#include <ergodyn/models/fclse/detail/atomic_orbitals.hpp>
#include <ergodyn/models/fclse/detail/electrons.hpp>
#include <ergodyn/models/fclse/detail/monomials.hpp>

namespace ergodyn::detail::fclse {

/// A valence-bond structure: the orbital in each slot. The slots (0, 1), (2, 3) and so on are
/// singlet pairs αβ − βα, one pair for each electron of spin down. The remaining slots have spin α.
using Structure = std::vector<int>;

/// Numbers the electron–nucleus and electron–electron distances, which are the monomials'
/// variables.
struct DistanceList {
  /// The two ends of a distance. A partner is a nucleus, or `nucleus_count` plus an earlier
  /// electron.
  struct Pair {
    int electron;
    int partner;
  };

  std::vector<Pair> pairs{};
  int nucleus_count = 0;

  static DistanceList of(const Particles& particles) {
    DistanceList all{{}, particles.nucleus_count};
    for (int e = 0; e < particles.electrons; ++e) {
      for (int partner = 0; partner < all.nucleus_count + e; ++partner)
        all.pairs.push_back({e, partner});
    }
    return all;
  }

  /// The index of the distance between electron `e` and a partner, which may be any other electron.
  int index_of(int e, int partner) const {
    if (partner > nucleus_count + e) return index_of(partner - nucleus_count, nucleus_count + e);
    return e * nucleus_count + e * (e - 1) / 2 + partner;
  }

  /// The index that each distance gets when electron i becomes `permutation[i]` and, if `mirrored`,
  /// the two nuclei of a diatomic molecule are exchanged.
  std::vector<int> images(const std::vector<int>& permutation, bool mirrored) const {
    std::vector<int> all;
    for (const Pair& pair : pairs) {
      const int nucleus = mirrored ? 1 - pair.partner : pair.partner;
      all.push_back(index_of(at(permutation, pair.electron),
                             pair.partner < nucleus_count
                                 ? nucleus
                                 : nucleus_count + at(permutation, pair.partner - nucleus_count)));
    }
    return all;
  }
};

/// A set of complement functions that is antisymmetrised by permutations.
struct ValenceBondFunctions {
  /// One function, before it is antisymmetrised.
  struct Function {
    int structure;      ///< index into `structures`
    Monomial monomial;  ///< in the variables of `distances()`
  };
  /// One term in the antisymmetrised sum of a structure.
  struct Term {
    double sign;
    std::vector<int> orbitals;  ///< the orbital of each electron
    std::vector<int> images;    ///< the distance that replaces each variable of a monomial
  };

  Particles particles;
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
    std::vector<std::vector<Symmetry>> groups;
    groups.reserve(structures.size());
    for (const Structure& structure : structures)
      groups.push_back(symmetries_between(structure, structure));
    std::vector<Monomial> monomials(1);
    for (int degree = 0; degree <= order; ++degree) {
      if (degree > 0)
        monomials = next_degree(monomials, count(distances().pairs), count(groups[0]));
      for (int s = 0; s < count(structures); ++s) {
        for (const Monomial& monomial : monomials) {
          const auto makes_redundant = [&](const Symmetry& symmetry) {
            const Monomial image = image_of(monomial, symmetry.images);
            return image < monomial || (image == monomial && symmetry.sign < 0);
          };
          if (std::none_of(at(groups, s).begin(), at(groups, s).end(), makes_redundant))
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
    std::vector<Term> terms;
    for_each_operation([&](const std::vector<int>& permutation, bool mirrored, int sign) {
      for (int slot = 0; slot < paired_slots(); slot += 2)
        sign *=
            particles.spin_of(at(permutation, slot + 1)) - particles.spin_of(at(permutation, slot));
      if (sign != 0)
        terms.push_back({static_cast<double>(sign), transformed(structure, permutation, mirrored),
                         distances().images(permutation, mirrored)});
    });
    return terms;
  }

  DistanceList distances() const { return DistanceList::of(particles); }

 private:
  /// A symmetry operation: how it permutes the distances, and the sign that it gives the function.
  struct Symmetry {
    std::vector<int> images;
    int sign;
  };

  int paired_slots() const { return 2 * (particles.electrons - particles.up); }

  /// Calls `visit(permutation, mirrored, sign)` for each permutation, with and without any mirror.
  template <class Visit>
  void for_each_operation(const Visit& visit) const {
    for_each_permutation(particles.electrons, [&](const std::vector<int>& permutation) {
      visit(permutation, false, parity_of(permutation));
      if (!mirror.empty()) visit(permutation, true, parity_of(permutation) * parity);
    });
  }

  /// The structure after one such operation.
  Structure transformed(const Structure& structure, const std::vector<int>& permutation,
                        bool mirrored) const {
    Structure result = structure;
    for (int slot = 0; slot < count(structure); ++slot)
      at(result, at(permutation, slot)) =
          mirrored ? at(mirror, at(structure, slot)) : at(structure, slot);
    return result;
  }

  /// The operations that turn `from` into `to`, and singlet pairs into singlet pairs.
  std::vector<Symmetry> symmetries_between(const Structure& from, const Structure& to) const {
    std::vector<Symmetry> all;
    for_each_operation([&](const std::vector<int>& permutation, bool mirrored, int sign) {
      for (int slot = 0; slot < paired_slots(); slot += 2) {
        const int first = at(permutation, slot);
        const bool stays_pair = first < paired_slots() && at(permutation, slot + 1) == (first ^ 1);
        sign *= stays_pair ? at(permutation, slot + 1) - first : 0;
      }
      if (sign != 0 && transformed(from, permutation, mirrored) == to)
        all.push_back({distances().images(permutation, mirrored), sign});
    });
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

/// The functions of order 0: valence-bond structures of single Slater orbitals.
class ValenceBondStart {
 public:
  /// For an excited `state`, an outer electron is raised by that many shells.
  ValenceBondStart(const Molecule& molecule, int state)
      : molecule_(molecule), functions_{Particles::of(molecule)} {
    if (count(molecule.nuclei) == 1) {
      add_atom(state);
      return;
    }
    add_structures(count(molecule.nuclei) == 2 && molecule.charge_of(0) == molecule.charge_of(1),
                   state);
    require(!functions_.structures.empty(), "the built-in orbitals cannot give a spin of ",
            molecule.up - molecule.down, " in this molecule; give a Molden file");
  }

  const std::vector<SlaterOrbital>& slater_orbitals() const { return orbitals_; }
  /// The structures, for which no functions have been generated yet.
  const ValenceBondFunctions& functions() const { return functions_; }

  /// The distinct exponents, with the largest first.
  std::vector<double> exponents() const {
    std::vector<double> all;
    all.reserve(orbitals_.size());
    for (const SlaterOrbital& orbital : orbitals_) all.push_back(orbital.exponent);
    std::sort(all.rbegin(), all.rend());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }

  /// Replaces the values of `exponents()` one for one. Throws an InputError if the counts differ.
  void replace_exponents(const std::vector<double>& replacements) {
    const std::vector<double> old = exponents();
    require(replacements.size() == old.size(), replacements.size(),
            " exponents were given, but there must be ", old.size(), ", to replace ",
            join(old, ", "));
    for (SlaterOrbital& orbital : orbitals_)
      orbital.exponent =
          replacements[to_size(std::find(old.begin(), old.end(), orbital.exponent) - old.begin())];
  }

  /// The orbitals in the form that kernels evaluate.
  Orbitals orbitals() const {
    Orbitals all;
    for (const SlaterOrbital& orbital : orbitals_) {
      const int degree = orbital.axis < 0 ? 0 : 1;
      all.shells.push_back({orbital.nucleus,
                            degree,
                            false,
                            {{std::pow(orbital.exponent, degree + 1.5), orbital.exponent}}});
      all.shells.back().set_coefficients(all.size++, angular_part(orbital.axis));
    }
    return all;
  }

 private:
  /// Rounds the exponent to three decimals, adds the orbital if it is new, and returns its index.
  int add_orbital(SlaterOrbital orbital) {
    orbital.exponent = std::round(1000 * orbital.exponent) / 1000;
    if (std::find(orbitals_.begin(), orbitals_.end(), orbital) == orbitals_.end())
      orbitals_.push_back(orbital);
    return static_cast<int>(std::find(orbitals_.begin(), orbitals_.end(), orbital) -
                            orbitals_.begin());
  }

  /// Adds the single structure of an atom, filled in the aufbau order.
  void add_atom(int state) {
    std::vector<AtomicOrbital> occupied;
    for (int k = 0; k < molecule_.up; ++k)
      occupied.insert(occupied.end(), k < molecule_.down ? 2 : 1, aufbau[k]);
    occupied.back().n += state;
    Ion ion{molecule_.charge_of(0)};
    for (const AtomicOrbital& orbital : occupied) ion.shells.push_back(orbital.n);
    // A bounded g cannot lengthen a tail, and the tail of 1s² is longer than Slater's rules give.
    const double reduction = ion.shells == std::vector{1, 1} ? 0.15 : 0;
    Structure structure;
    for (const AtomicOrbital& orbital : occupied)
      structure.push_back(
          add_orbital({0, orbital.n, orbital.axis, ion.exponent(orbital.n) - reduction}));
    functions_.add_structure(structure);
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
      if (fits && unpaired >= molecule_.up - molecule_.down)
        all[std::round(1e6 * energy)].push_back(population);
    }
    return all;
  }

  /// Adds the structures of the two lowest energies, such as a bond's covalent and ionic ones.
  void add_structures(bool mirrored, int state) {
    std::vector<Structure> all;
    auto by_energy = electron_distributions();
    for (int rank = 0; rank < 2 && !by_energy.empty(); ++rank, by_energy.erase(by_energy.begin())) {
      for (const std::vector<int>& population : by_energy.begin()->second)
        add_rumer_structures(population, all);
    }
    if (state > 0) add_promoted(all, state);
    for (int k = 0; mirrored && k < count(orbitals_); ++k) {
      SlaterOrbital image = at(orbitals_, k);
      image.nucleus = 1 - image.nucleus;
      functions_.mirror.push_back(add_orbital(image));
    }
    // The electrons of either spin fill σg and σu orbitals alternately.
    functions_.parity = (molecule_.up / 2 + molecule_.down / 2) % 2 == 0 ? 1 : -1;
    for (const Structure& structure : all) functions_.add_structure(structure);
  }

  /// For each of a structure's most diffuse orbitals, adds a copy with a Rydberg orbital in its
  /// place.
  void add_promoted(std::vector<Structure>& all, int state) {
    const int core =
        std::max(1, total_nuclear_charge(molecule_.nuclei) - molecule_.electrons() + 1);
    for (const Structure& structure : std::vector(all)) {
      double min_exponent = HUGE_VAL;
      for (const int orbital : structure)
        min_exponent = std::min(min_exponent, at(orbitals_, orbital).exponent);
      for (int slot = 0; slot < count(structure); ++slot) {
        SlaterOrbital orbital = at(orbitals_, at(structure, slot));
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
        (unpaired ? single : closed)
            .push_back(
                add_orbital({a, 1 + e / 2, -1, exponent_in_bond(a, at(population, a), 1 + e / 2)}));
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
      if (count(structure) != 2 * molecule_.down ||
          count(structure) + count(open) != molecule_.electrons())
        continue;
      structure.insert(structure.end(), open.begin(), open.end());
      all.push_back(structure);
    }
  }

  /// The exponent of shell `n` of an atom in a molecule. An anion keeps the neutral atom's
  /// exponent. A hydrogen orbital contracts as a neighbour approaches, to an exponent of 1.2 in H₂.
  double exponent_in_bond(int nucleus, int population, int n) const {
    const int charge = molecule_.charge_of(nucleus);
    const double contraction =
        charge == 1 ? 0.8 * std::exp(-molecule_.nearest_distance(nucleus)) : 0;
    return Ion::ground_state(charge, std::min(population, charge)).exponent(n) + contraction;
  }

  Molecule molecule_;
  std::vector<SlaterOrbital> orbitals_;
  ValenceBondFunctions functions_;
};

}  // namespace ergodyn::detail::fclse
