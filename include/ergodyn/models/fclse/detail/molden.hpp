// The parser behind `read_molden`. It reads the sections [Atoms], [GTO] and [MO] of a Molden file,
// and the flags such as [5D] that select spherical functions.
//
// Several programs write Molden files with a normalisation of their own, and do not say so;
// IOData's documentation lists these dialects. The dialect of a file is taken to be the one that
// makes its occupied orbitals orthonormal.
#pragma once

#include <ergodyn/io/detail/lines.hpp>
#include <ergodyn/models/fclse/detail/gaussian_orbitals.hpp>

namespace ergodyn::detail::fclse {

/// Parses the text of a Molden file, and leaves its numbers as they were written.
class MoldenReader {
 public:
  MolecularOrbitals result;

  /// Throws an InputError that starts with `name` if the text is malformed.
  MoldenReader(const std::string& name, std::string_view text) : result{name} {
    std::vector<std::pair<std::string, Lines>> sections;
    for (Lines lines(name, text); lines.next_nonblank();) {
      const std::string line = lower_case(lines.bare());
      if (line.starts_with('[')) sections.emplace_back(line.substr(1, line.find(']') - 1), lines);
      lines.require(sections.size() <= max_sections, "there are over ", max_sections, " sections");
    }
    for (const auto& [section, lines] : sections) read_flag(section, lines);
    for (const std::string wanted : {"atoms", "gto", "mo"}) {
      int found = 0;
      for (auto& [section, lines] : sections) {
        if (section != wanted) continue;
        lines.require(found++ == 0 || wanted == "mo", "this section appears twice");
        if (wanted == "atoms") read_atoms(lines);
        if (wanted == "gto") read_shells(lines);
        if (wanted == "mo") read_orbitals(lines);
      }
      require(found > 0, name, ": the file has no section [", wanted,
              "]; a Molden file needs [Atoms], [GTO] and [MO]");
    }
    require(!result.orbitals.empty(), name, ": the section [MO] has no orbitals");
  }

 private:
  static constexpr int max_basis_functions = 3000;
  static constexpr int max_primitives = 100;
  static constexpr std::size_t max_sections = 1000;
  static constexpr std::string_view shell_letters = "spdfg";  ///< by angular momentum

  /// Moves to the next line with content. Returns false at the next section or at the end.
  static bool next_in_section(Lines& lines) {
    return lines.next_nonblank() && !lines.bare().starts_with('[');
  }

  /// Handles the sections whose name is all that matters, such as [5D10F], and refuses unsupported
  /// ones.
  void read_flag(const std::string& section, const Lines& lines) {
    lines.require(section != "core" && section != "pseudo",
                  "the file uses a pseudopotential; only all-electron orbitals are supported");
    lines.require(section != "sto", "Slater functions are not read; the basis must be [GTO]");
    if (section.starts_with("5d")) spherical_[2] = true;
    if (section == "5d" || section.ends_with("7f")) spherical_[3] = true;
    if (section.ends_with("10f")) spherical_[3] = false;
    if (section == "9g") spherical_[4] = true;
  }

  void read_atoms(Lines& lines) {
    const std::string head = lower_case(lines.bare());
    const bool in_angstrom = head.find("angs") != std::string::npos;
    lines.require(in_angstrom || head.find("au") != std::string::npos,
                  "[Atoms] needs its unit, AU or Angs");
    while (next_in_section(lines)) {
      lines.require_words(6, "an atom");
      lines.require(result.nuclei.size() < max_nuclei, "there are over ", max_nuclei, " atoms");
      const Words& words = lines.words();
      Nucleus& nucleus = result.nuclei.emplace_back(Nucleus{
          static_cast<int>(lines.whole(words[2], "the atomic number", 1, max_atomic_number))});
      lines.require(atomic_number(words[0], result.name + ": ") == nucleus.charge, words[0],
                    " has a charge of ", nucleus.charge,
                    ", which suggests a pseudopotential; only all-electron orbitals are supported");
      for (int axis = 0; axis < 3; ++axis)
        nucleus.position[axis] = lines.number(at(words, 3 + axis), "a coordinate") /
                                 (in_angstrom ? bohr_in_angstrom : 1);
    }
  }

  void read_shells(Lines& lines) {
    Index nucleus = -1;
    while (next_in_section(lines)) {
      const Words words = lines.words();
      if (parse_number(words[0])) {
        lines.require(words.size() <= 2, "expected an atom's number or a shell");
        nucleus = lines.whole(words[0], "the atom's number", 1, count(result.nuclei)) - 1;
        continue;
      }
      const std::string kind = lower_case(words[0]);
      lines.require(nucleus >= 0 && words.size() >= 2 &&
                        (kind == "sp" || (kind.size() == 1 && shell_letters.find(kind) <= 4)),
                    "expected a shell (s, sp, p, d, f or g, and the number of primitives) below an "
                    "atom's number");
      const Index primitives = lines.whole(words[1], "the number of primitives", 1, max_primitives);
      const double scale = words.size() > 2 ? lines.number(words[2], "the scale") : 1;
      lines.require(scale == 1 || scale == 0, "the scale is ", scale, "; it must be 1");
      for (const char letter : kind) {
        const auto l = static_cast<int>(shell_letters.find(letter));
        result.shells.push_back({static_cast<int>(nucleus), l, spherical_[l]});
      }
      lines.require(result.functions() <= max_basis_functions, "there are over ",
                    max_basis_functions, " basis functions");
      for (Index k = 0; k < primitives; ++k) read_primitive(lines, kind.size());
    }
  }

  /// Adds one primitive to the last `shells` shells, which are two for an sp shell and otherwise
  /// one.
  void read_primitive(Lines& lines, std::size_t shells) {
    lines.require(next_in_section(lines), "a shell is cut short");
    lines.require_words(1 + shells, "a primitive");
    const double exponent = lines.number(lines.words()[0], "the exponent");
    lines.require(exponent > 0, "the exponent is ", exponent, "; it must be above 0");
    for (std::size_t k = 0; k < shells; ++k) {
      MolecularOrbitals::Shell& shell = result.shells[result.shells.size() - shells + k];
      shell.exponents.push_back(exponent);
      shell.coefficients.push_back(lines.number(lines.words()[1 + k], "the coefficient"));
    }
  }

  void read_orbitals(Lines& lines) {
    const int functions = result.functions();
    bool in_header = false;
    while (next_in_section(lines)) {
      const std::string line = lower_case(lines.bare());
      const std::size_t equals = line.find('=');
      if (equals == std::string::npos) {
        lines.require_words(2, "a coefficient, with its number,");
        lines.require(!result.orbitals.empty(),
                      "an orbital needs a header, such as Occup=, before its coefficients");
        const Index k = lines.whole(lines.words()[0], "the basis function's number", 1, functions);
        result.orbitals.back().coefficients[to_size(k - 1)] =
            lines.number(lines.words()[1], "the coefficient");
        in_header = false;
        continue;
      }
      if (!std::exchange(in_header, true)) {
        lines.require(count(result.orbitals) < 2 * functions,
                      "there are more orbitals than the basis can hold");
        result.orbitals.emplace_back().coefficients.resize(to_size(functions));
      }
      const std::string_view value = trimmed(std::string_view(line).substr(equals + 1));
      MolecularOrbitals::Orbital& orbital = result.orbitals.back();
      if (line.starts_with("ene")) orbital.energy = lines.number(value, "the energy");
      if (line.starts_with("occ")) orbital.occupation = lines.number(value, "the occupation");
      if (!line.starts_with("spin")) continue;
      lines.require(value == "alpha" || value == "beta", "Spin= takes Alpha or Beta");
      orbital.beta = value == "beta";
    }
  }

  bool spherical_[5] = {};  ///< by angular momentum
};

/// The known dialects. `old_psi4` is Psi4 before 1.0, and `cartesian_psi4` is Psi4 up to 1.3.2.
enum class Dialect { orca, old_psi4, turbomole, cfour, cartesian_psi4 };

/// (2n − 1)!!
inline double odd_double_factorial(int n) {
  return n <= 0 ? 1 : (2 * n - 1) * odd_double_factorial(n - 1);
}

/// The factor that converts a dialect's orbital coefficient of function `k` of a shell to Molden's.
inline double coefficient_factor(Dialect dialect, const MolecularOrbitals::Shell& shell, int k) {
  // ORCA has the opposite sign for |m| = 3 and 4.
  if (shell.spherical) return dialect == Dialect::orca && k >= 5 ? -1 : 1;
  // This Cartesian function's squared norm, relative to that of one such as xyz that repeats no
  // axis.
  double squared_norm = 1;
  for (const int power : Powers(angular_function(shell, k).begin()->first))
    squared_norm *= odd_double_factorial(power);
  switch (dialect) {
    case Dialect::turbomole: return std::sqrt(odd_double_factorial(shell.l));
    case Dialect::cfour: return std::sqrt(squared_norm);
    case Dialect::cartesian_psi4: return std::sqrt(squared_norm / odd_double_factorial(shell.l));
    default: return 1;
  }
}

/// Converts orbitals that were written in `dialect` to Molden's own conventions.
inline MolecularOrbitals from_dialect(MolecularOrbitals orbitals, Dialect dialect) {
  const bool unnormalised_primitives = dialect == Dialect::orca || dialect == Dialect::old_psi4;
  int function = 0;
  for (MolecularOrbitals::Shell& shell : orbitals.shells) {
    for (int k = 0; unnormalised_primitives && k < count(shell.exponents); ++k)
      at(shell.coefficients, k) /= std::pow(at(shell.exponents, k), 0.75 + 0.5 * shell.l);
    for (int k = 0; k < shell.functions(); ++k, ++function) {
      const double factor = coefficient_factor(dialect, shell, k);
      for (MolecularOrbitals::Orbital& orbital : orbitals.orbitals)
        at(orbital.coefficients, function) *= factor;
    }
  }
  return orbitals;
}

/// Detects the dialect and converts from it. The orbitals are returned unchanged if the occupied
/// ones are already orthonormal, or if no dialect makes them so.
inline MolecularOrbitals in_molden_conventions(const MolecularOrbitals& written) {
  constexpr int max_checked = 100;
  std::vector<int> chosen;
  for (int k = 0; k < count(written.orbitals) && count(chosen) < max_checked; ++k) {
    if (at(written.orbitals, k).occupation > 0.5) chosen.push_back(k);
  }
  if (worst_overlap(written, chosen).error < max_overlap_error) return written;
  MolecularOrbitals best = written;
  double best_error = max_overlap_error;
  for (const Dialect dialect : {Dialect::orca, Dialect::old_psi4, Dialect::turbomole,
                                Dialect::cfour, Dialect::cartesian_psi4}) {
    MolecularOrbitals candidate = from_dialect(written, dialect);
    const double error = worst_overlap(candidate, chosen).error;
    if (error < best_error) std::tie(best, best_error) = std::pair(std::move(candidate), error);
  }
  return best;
}

}  // namespace ergodyn::detail::fclse
