// Exponents and rough energies of atoms and ions, by Slater, "Atomic shielding constants".
#pragma once

#include <ergodyn/models/fclse/molecule.hpp>

#include <algorithm>

namespace ergodyn::detail::fclse {

struct Ion {
  int charge;                  ///< of its nucleus
  std::vector<int> numbers{};  ///< each electron's principal quantum number

  /// With its electrons in the lowest shells.
  static Ion ground(int charge, int electrons) {
    Ion ion{charge};
    for (int e = 0; e < electrons; ++e)
      ion.numbers.push_back(e < 2 ? 1 : (e < 10 ? 2 : (e < 18 ? 3 : 4)));
    return ion;
  }

  /// Of an electron that it has.
  double exponent(int n) const {
    const double beside = n == 1 ? 0.3 : 0.35;
    double screened = charge + beside;
    for (const int other : numbers)
      screened -= other > n ? 0 : (other == n ? beside : (other == n - 1 ? 0.85 : 1));
    return std::max(screened, 0.3) / n;
  }

  double outer_exponent() const {
    return exponent(*std::max_element(numbers.begin(), numbers.end()));
  }

  double energy() const {
    double sum = 0;
    for (const int n : numbers) sum -= exponent(n) * exponent(n) / 2;
    return sum;
  }
};

/// Within a few hundredths of a molecule's: that of its atoms, with any charge on the heaviest.
inline double rough_energy(const Molecule& molecule) {
  std::vector<int> charges;
  charges.reserve(molecule.nuclei.size());
  for (const Nucleus& nucleus : molecule.nuclei) charges.push_back(nucleus.charge);
  std::sort(charges.begin(), charges.end());
  int extra = molecule.electrons() - protons(molecule.nuclei);
  double sum = 0;
  for (; !charges.empty(); charges.pop_back()) {
    const int electrons = std::max(0, charges.back() + extra);
    extra -= electrons - charges.back();
    sum += Ion::ground(charges.back(), electrons).energy();
  }
  return sum;
}

/// The order in which an atom's orbitals fill, for either spin.
struct AtomicOrbital {
  int n;
  int axis;  ///< of a p orbital; −1 for s
};
inline constexpr AtomicOrbital aufbau[] = {{1, -1}, {2, -1}, {2, 2}, {2, 0}, {2, 1},
                                           {3, -1}, {3, 2},  {3, 0}, {3, 1}};

/// Its coefficients in a Shell.
inline std::vector<double> angular_part(int axis) {
  std::vector<double> parts(axis < 0 ? 1 : 3);
  at(parts, std::max(axis, 0)) = 1;
  return parts;
}

}  // namespace ergodyn::detail::fclse
