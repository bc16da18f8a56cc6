// Fixed nuclei, and the electrons about them. Lengths are in bohr, and energies in hartree.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

#include <vector>

namespace ergodyn {

struct Nucleus {
  int charge;
  Vector3 position{};
};

namespace detail::fclse {

inline constexpr const char* elements[] = {"H",  "He", "Li", "Be", "B",  "C",  "N",  "O",  "F",
                                           "Ne", "Na", "Mg", "Al", "Si", "P",  "S",  "Cl", "Ar",
                                           "K",  "Ca", "Sc", "Ti", "V",  "Cr", "Mn", "Fe", "Co",
                                           "Ni", "Cu", "Zn", "Ga", "Ge", "As", "Se", "Br", "Kr"};
inline constexpr int heaviest = std::size(elements);
inline constexpr int most_nuclei = 64;
inline constexpr int most_electrons = 100;

/// An element of a host container. Here everything is counted by int, as in the kernels.
template <class Container>
decltype(auto) at(Container&& all, int i) {
  return all[static_cast<std::size_t>(i)];
}

template <class Container>
int count(const Container& all) {
  return static_cast<int>(std::size(all));
}

inline double distance(const Nucleus& a, const Nucleus& b) {
  return std::sqrt(squared(difference(a.position, b.position)));
}

inline void check_nuclei(const std::vector<Nucleus>& nuclei) {
  require_within<Index>("the number of nuclei", std::ssize(nuclei), 1, most_nuclei);
  for (int a = 0; a < count(nuclei); ++a) {
    require_within(concat("the charge of nucleus ", a + 1), at(nuclei, a).charge, 1, heaviest);
    for (const double x : at(nuclei, a).position.values)
      require_within(concat("a coordinate of nucleus ", a + 1), x, -1e4, 1e4);
    for (int b = 0; b < a; ++b)
      require(distance(at(nuclei, a), at(nuclei, b)) >= 0.01, "nuclei ", b + 1, " and ", a + 1,
              " are coincident; they must be at least 0.01 bohr apart");
  }
}

struct Molecule {
  std::vector<Nucleus> nuclei;
  int up;  ///< the electrons of that spin, which come first
  int down;

  int electrons() const { return up + down; }
  int charge_of(int nucleus) const { return at(nuclei, nucleus).charge; }
  double apart(int a, int b) const { return distance(at(nuclei, a), at(nuclei, b)); }

  double repulsion() const {
    double sum = 0;
    for (int a = 0; a < count(nuclei); ++a) {
      for (int b = 0; b < a; ++b) sum += charge_of(a) * charge_of(b) / apart(a, b);
    }
    return sum;
  }

  /// From a nucleus to the next one; infinite in an atom.
  double room_of(int a) const {
    double least = HUGE_VAL;
    for (int b = 0; b < count(nuclei); ++b) least = b == a ? least : std::min(least, apart(a, b));
    return least;
  }

  /// The permutations of the nuclei that keep every charge and distance, the identity first.
  std::vector<std::vector<int>> symmetries() const {
    std::vector<std::vector<int>> partial(1);
    for (int a = 0; a < count(nuclei); ++a) {
      std::vector<std::vector<int>> longer;
      for (const std::vector<int>& images : partial) {
        for (int to = 0; to < count(nuclei); ++to) {
          bool fits = charge_of(to) == charge_of(a);
          for (int b = 0; fits && b < a; ++b)
            fits = std::abs(apart(a, b) - apart(to, at(images, b))) < 1e-3;
          if (fits) longer.emplace_back(images).push_back(to);
        }
      }
      partial = std::move(longer);
    }
    return partial;
  }
};

inline int protons(const std::vector<Nucleus>& nuclei) {
  int sum = 0;
  for (const Nucleus& nucleus : nuclei) sum += nucleus.charge;
  return sum;
}

/// As `parse_nuclei` reads them.
inline std::string text_of(const std::vector<Nucleus>& nuclei) {
  std::vector<std::string> each;
  each.reserve(nuclei.size());
  for (const Nucleus& nucleus : nuclei)
    each.push_back(concat(elements[nucleus.charge - 1], ' ', join(nucleus.position.values, " ")));
  return join(each, "; ");
}

}  // namespace detail::fclse
}  // namespace ergodyn
