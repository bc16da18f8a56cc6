// The host's view of the system that FC-LSE solves: the elements, the checks on the nuclei, and a
// `Molecule`, which adds the numbers of electrons and finds the symmetries of the nuclei. Lengths
// are in bohr, and energies in hartree.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/models/fclse/molecule.hpp>

#include <algorithm>

namespace ergodyn::detail::fclse {

inline constexpr const char* element_symbols[] = {
    "H",  "He", "Li", "Be", "B",  "C",  "N",  "O",  "F",  "Ne", "Na", "Mg",
    "Al", "Si", "P",  "S",  "Cl", "Ar", "K",  "Ca", "Sc", "Ti", "V",  "Cr",
    "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Ga", "Ge", "As", "Se", "Br", "Kr"};
inline constexpr int max_atomic_number = std::size(element_symbols);
inline constexpr int max_nuclei = 64;
inline constexpr int max_electrons = 100;
inline constexpr double bohr_in_angstrom = 0.529177210903;
inline constexpr double max_coordinate = 1e4;
inline constexpr double min_separation = 0.01;
inline constexpr double geometry_tolerance = 1e-3;  ///< lengths that differ by less are equal

/// Indexes a host container by int, the index type of the kernels, without a sign conversion.
template <class Container>
decltype(auto) at(Container&& container, int i) {
  return container[static_cast<std::size_t>(i)];
}

/// The size of a host container as an int.
template <class Container>
int count(const Container& container) {
  return static_cast<int>(std::size(container));
}

inline double distance(const Nucleus& a, const Nucleus& b) {
  return std::sqrt(squared(difference(a.position, b.position)));
}

/// Throws an InputError unless the number, charges and positions of the nuclei are within the
/// limits.
inline void check_nuclei(const std::vector<Nucleus>& nuclei) {
  require_within<Index>("the number of nuclei", std::ssize(nuclei), 1, max_nuclei);
  for (int a = 0; a < count(nuclei); ++a) {
    require_within(concat("the charge of nucleus ", a + 1), at(nuclei, a).charge, 1,
                   max_atomic_number);
    for (const double x : at(nuclei, a).position.values)
      require_within(concat("a coordinate of nucleus ", a + 1), x, -max_coordinate, max_coordinate);
    for (int b = 0; b < a; ++b)
      require(distance(at(nuclei, a), at(nuclei, b)) >= min_separation, "nuclei ", b + 1, " and ",
              a + 1, " are coincident; they must be at least ", min_separation, " bohr apart");
  }
}

/// Fixed nuclei and their electrons. An atom is a molecule with one nucleus.
struct Molecule {
  std::vector<Nucleus> nuclei;
  int up = 0;    ///< electrons of spin up, which are numbered first; at least `down`
  int down = 0;  ///< electrons of spin down

  int electrons() const { return up + down; }
  int spin() const { return up - down; }  ///< 2S
  bool is_atom() const { return nuclei.size() == 1; }
  int charge_of(int nucleus) const { return at(nuclei, nucleus).charge; }
  double separation(int a, int b) const { return distance(at(nuclei, a), at(nuclei, b)); }

  /// The charge of all the nuclei.
  int nuclear_charge() const {
    int sum = 0;
    for (const Nucleus& nucleus : nuclei) sum += nucleus.charge;
    return sum;
  }
  int net_charge() const { return nuclear_charge() - electrons(); }

  /// The Coulomb energy of the nuclei.
  double repulsion() const {
    double sum = 0;
    for (int a = 0; a < count(nuclei); ++a) {
      for (int b = 0; b < a; ++b) sum += charge_of(a) * charge_of(b) / separation(a, b);
    }
    return sum;
  }

  /// The distance from nucleus `a` to the nearest other nucleus, which is infinite in an atom.
  double nearest_distance(int a) const {
    double nearest = HUGE_VAL;
    for (int b = 0; b < count(nuclei); ++b)
      nearest = b == a ? nearest : std::min(nearest, separation(a, b));
    return nearest;
  }

  /// The permutations of the nuclei that preserve every charge and distance. The identity comes
  /// first.
  std::vector<std::vector<int>> symmetries() const {
    std::vector<std::vector<int>> partial(1);
    for (int a = 0; a < count(nuclei); ++a) {
      std::vector<std::vector<int>> longer;
      for (const std::vector<int>& images : partial) {
        for (int to = 0; to < count(nuclei); ++to) {
          bool matches = charge_of(to) == charge_of(a);
          for (int b = 0; matches && b < a; ++b)
            matches =
                std::abs(separation(a, b) - separation(to, at(images, b))) < geometry_tolerance;
          if (matches) longer.emplace_back(images).push_back(to);
        }
      }
      partial = std::move(longer);
    }
    return partial;
  }
};

/// Writes the nuclei in the form that `parse_nuclei` reads.
inline std::string format_nuclei(const std::vector<Nucleus>& nuclei) {
  std::vector<std::string> atoms;
  atoms.reserve(nuclei.size());
  for (const Nucleus& nucleus : nuclei)
    atoms.push_back(
        concat(element_symbols[nucleus.charge - 1], ' ', join(nucleus.position.values, " ")));
  return join(atoms, "; ");
}

/// The atomic number of an element that is given by that number, or by its symbol in any case with
/// an optional label such as the 1 of "H1". D and T are hydrogen. Returns 0 for any other word.
inline int atomic_number_or_zero(std::string_view word) {
  const std::string name = lower_case(word.substr(0, word.find_last_not_of("0123456789") + 1));
  if (name == "d" || name == "t") return 1;
  for (int charge = 1; charge <= max_atomic_number; ++charge) {
    if (name == lower_case(element_symbols[charge - 1]) || parse_number(word) == charge)
      return charge;
  }
  return 0;
}

/// The atomic number of an element. For an unknown one, throws an InputError that starts with
/// `where`.
inline int atomic_number(std::string_view word, const std::string& where) {
  const int charge = atomic_number_or_zero(word);
  require(charge > 0, where, "'", word.substr(0, 40),
          "' is an unknown element; those from H to Kr are known");
  return charge;
}

}  // namespace ergodyn::detail::fclse
