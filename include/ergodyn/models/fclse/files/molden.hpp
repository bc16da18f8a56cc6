// Molden's format: the sections [Atoms], [GTO] and [MO], and the marks of
// spherical functions.
#pragma once

#include <ergodyn/models/fclse/detail/files/molden_dialects.hpp>
#include <ergodyn/models/fclse/files/atoms.hpp>

namespace ergodyn {
namespace detail::fclse {

class MoldenReader {
 public:
  MoldenReader(const std::string& name, std::string_view text) : all_{name} {
    std::vector<std::pair<std::string, Lines>> sections;
    for (Lines lines(name, text); lines.next_filled();) {
      const std::string line = lower_case(lines.bare());
      if (line.starts_with('[')) sections.emplace_back(line.substr(1, line.find(']') - 1), lines);
      lines.require(sections.size() <= 1000, "there are over 1000 sections");
    }
    for (const auto& [section, lines] : sections) note(section, lines);
    for (const std::string wanted : {"atoms", "gto", "mo"}) {
      int found = 0;
      for (auto& [section, lines] : sections) {
        if (section != wanted) continue;
        lines.require(found++ == 0 || wanted == "mo", "this section comes twice");
        wanted == "atoms" ? read_atoms(lines)
                          : (wanted == "gto" ? read_shells(lines) : read_orbitals(lines));
      }
      require(found > 0, name, ": it has no section [", wanted,
              "], and so is no Molden file of orbitals");
    }
    require(!all_.orbitals.empty(), name, ": it has no orbitals");
  }

  const MolecularOrbitals& orbitals() const { return all_; }

 private:
  static constexpr int most_basis = 3000;

  static bool next_in_section(Lines& lines) {
    return lines.next_filled() && !lines.bare().starts_with('[');
  }

  void note(const std::string& section, const Lines& lines) {
    lines.require(section != "core" && section != "pseudo",
                  "there is a pseudopotential; all the electrons are needed");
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
      lines.require(all_.nuclei.size() < most_nuclei, "there are over ", most_nuclei, " atoms");
      const Words& words = lines.words();
      Nucleus& nucleus = all_.nuclei.emplace_back(
          Nucleus{static_cast<int>(lines.whole(words[2], "the atomic number", 1, heaviest))});
      lines.require(charge_named(words[0], all_.name + ": ") == nucleus.charge, words[0],
                    " has a charge of ", nucleus.charge,
                    ", as under a pseudopotential; all the electrons are needed");
      for (int axis = 0; axis < 3; ++axis)
        nucleus.position[axis] = lines.number(at(words, 3 + axis), "a coordinate") /
                                 (in_angstrom ? bohr_in_angstrom : 1);
    }
  }

  void read_shells(Lines& lines) {
    int nucleus = -1;
    while (next_in_section(lines)) {
      const Words words = lines.words();
      if (parse_number(words[0])) {
        lines.require(words.size() <= 2, "an atom's number or a shell must come here");
        nucleus =
            static_cast<int>(lines.whole(words[0], "the atom's number", 1, count(all_.nuclei))) - 1;
        continue;
      }
      const std::string kind = lower_case(words[0]);
      lines.require(
          nucleus >= 0 && words.size() >= 2 &&
              (kind == "sp" || (kind.size() == 1 && degree_of(kind[0]) <= 4)),
          "a shell is s, sp, p, d, f or g and its number of primitives, after its atom's number");
      const Index primitives = lines.whole(words[1], "the number of primitives", 1, 100);
      const double scale = words.size() > 2 ? lines.number(words[2], "the scale") : 1;
      lines.require(scale == 1 || scale == 0, "the scale is ", scale, "; it must be 1");
      for (const char letter : kind)
        all_.shells.push_back(
            {nucleus, static_cast<int>(degree_of(letter)), spherical_[degree_of(letter)]});
      lines.require(all_.functions() <= most_basis, "there are over ", most_basis,
                    " basis functions");
      for (Index k = 0; k < primitives; ++k) read_primitive(lines, kind.size());
    }
  }

  static std::size_t degree_of(char letter) { return std::string_view("spdfg").find(letter); }

  /// Of the last so many shells.
  void read_primitive(Lines& lines, std::size_t shells) {
    lines.require(next_in_section(lines), "a shell is cut short");
    lines.require_words(1 + shells, "a primitive");
    const double exponent = lines.number(lines.words()[0], "the exponent");
    lines.require(exponent > 0, "the exponent is ", exponent, "; it must be above 0");
    for (std::size_t k = 0; k < shells; ++k) {
      MolecularOrbitals::Shell& shell = all_.shells[all_.shells.size() - shells + k];
      shell.exponents.push_back(exponent);
      shell.coefficients.push_back(lines.number(lines.words()[1 + k], "the coefficient"));
    }
  }

  void read_orbitals(Lines& lines) {
    const int functions = all_.functions();
    bool in_head = false;
    while (next_in_section(lines)) {
      const std::string line = lower_case(lines.bare());
      const std::size_t equals = line.find('=');
      if (equals == std::string::npos) {
        lines.require_words(2, "a coefficient, with its number,");
        lines.require(!all_.orbitals.empty(), "an orbital must begin with its Occup=");
        const Index k = lines.whole(lines.words()[0], "the basis function's number", 1, functions);
        all_.orbitals.back().coefficients[to_size(k - 1)] =
            lines.number(lines.words()[1], "the coefficient");
        in_head = false;
        continue;
      }
      if (!std::exchange(in_head, true)) {
        lines.require(count(all_.orbitals) < 2 * functions,
                      "there are more orbitals than the basis can hold");
        all_.orbitals.emplace_back().coefficients.resize(to_size(functions));
      }
      const std::string_view value = trimmed(std::string_view(line).substr(equals + 1));
      MolecularOrbitals::Orbital& orbital = all_.orbitals.back();
      if (line.starts_with("ene")) orbital.energy = lines.number(value, "the energy");
      if (line.starts_with("occ")) orbital.occupation = lines.number(value, "the occupation");
      if (!line.starts_with("spin")) continue;
      lines.require(value == "alpha" || value == "beta", "Spin= takes Alpha or Beta");
      orbital.beta = value == "beta";
    }
  }

  MolecularOrbitals all_;
  bool spherical_[5] = {};
};

}  // namespace detail::fclse

/// Also reads the normalisations of ORCA, Psi4, Turbomole and CFOUR, and converts them.
inline MolecularOrbitals read_molden(const std::filesystem::path& path) {
  return detail::fclse::in_molden_conventions(
      detail::fclse::MoldenReader(path.string(), read_text(path)).orbitals());
}

}  // namespace ergodyn
