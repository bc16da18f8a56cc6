// Readers for the input of FC-LSE: nuclei from a line of text or from an XYZ file, and molecular
// orbitals from a Molden file. All of them return positions in bohr.
#pragma once

#include <ergodyn/models/fclse/detail/molden.hpp>

namespace ergodyn {
namespace detail::fclse {

/// Splits an atom's line at blanks and commas. If blanks alone give four or more words and one has
/// a comma inside, that comma is a decimal comma, and is kept so that it will be reported.
inline Words atom_words(std::string_view line) {
  Words words;
  split_words(line, words);
  const auto has_decimal_comma = [](std::string_view word) {
    return word.find(',') > 0 && word.find(',') < word.size() - 1;
  };
  if (words.size() < 4 || std::ranges::none_of(words, has_decimal_comma))
    split_words(line, words, " \t,");
  return words;
}

/// Parses an element and three coordinates. In an XYZ file they are in ångström, and further
/// columns are ignored. Elsewhere they are in bohr, and an element alone is put at the origin.
inline Nucleus parse_nucleus(std::string_view line, bool in_file, const std::string& where) {
  const double one_bohr = in_file ? bohr_in_angstrom : 1;
  Words words = atom_words(line);
  if (words.size() == 1 && !in_file) words.resize(4, "0");
  require(words.size() == 4 || (in_file && words.size() > 4), where, "'",
          trimmed(line).substr(0, 60), "' must be an element and three coordinates");
  Nucleus nucleus{atomic_number(words[0], where)};
  for (int axis = 0; axis < 3; ++axis)
    nucleus.position[axis] = parse_finite(where + "a coordinate", at(words, axis + 1)) / one_bohr;
  return nucleus;
}

/// Tells an atom's line from a title, even if its element or a coordinate is mistyped.
inline bool looks_like_atom(std::string_view line) {
  const Words words = atom_words(line);
  const auto numbers = std::count_if(words.begin(), words.end(), starts_like_number);
  return numbers >= 2 || (numbers == 1 && atomic_number_or_zero(words[0]) > 0);
}

/// Whether the line has the nuclear charge before the coordinates, as in the input of GAMESS.
inline bool has_charge_column(std::string_view line) {
  const Words words = atom_words(line);
  return words.size() == 5 && parse_number(words[1]) == atomic_number_or_zero(words[0]);
}

}  // namespace detail::fclse

/// Parses nuclei from text such as "H 0 0 0; H 0 0 1.4011", whose coordinates are in bohr.
///
/// Semicolons or line ends separate the atoms. An element is a symbol or an atomic number, from H
/// to Kr, and an element without coordinates is at the origin.
/// @throws InputError if an atom is malformed, if there are none or over 64, or if two coincide
inline std::vector<Nucleus> parse_nuclei(std::string text) {
  std::replace(text.begin(), text.end(), '\n', ';');
  std::vector<Nucleus> nuclei;
  for (const std::string_view atom : split(text, ';')) {
    if (!trimmed(atom).empty())
      nuclei.push_back(detail::fclse::parse_nucleus(atom, false, "atoms: "));
  }
  detail::fclse::check_nuclei(nuclei);
  return nuclei;
}

/// Reads an XYZ file of one frame, in ångström, and returns its nuclei in bohr.
///
/// The count and the title that start the file may be left out. `#` and `!` start comments.
/// @throws InputError if the file cannot be read or is malformed, or if `parse_nuclei` would refuse
/// its atoms
inline std::vector<Nucleus> read_nuclei(const std::filesystem::path& path) {
  using namespace detail::fclse;
  const std::string text = read_text(path);
  std::vector<std::string_view> lines;  // those with content, but for the count
  std::vector<std::string> places;      // the file and the number of each, for messages
  std::optional<double> declared_count;
  std::size_t title_line = 0;  // the line after the count, which may be blank
  bool has_title_line = false;
  detail::for_each_line(text, [&](std::size_t number, std::string_view whole) {
    const std::string_view line = trimmed(whole.substr(0, whole.find_first_of("#!")));
    if (line.empty()) return;
    const std::string where = concat(path.string(), ", line ", number, ": ");
    const auto value = parse_number(line.substr(0, line.find_last_not_of(",;") + 1));
    if (lines.empty() && !declared_count && value) {
      declared_count = value;
      title_line = number + 1;
      return;
    }
    require(!value || number == title_line, where,
            "a second frame seems to begin; the file must hold one");
    require(lines.size() <= max_nuclei, where, "there are over ", max_nuclei, " atoms");
    has_title_line = has_title_line || number == title_line;
    lines.push_back(line);
    places.push_back(where);
  });
  // The first line is a title if the count says so, or if it may be one and is nothing like an
  // atom.
  const bool may_have_title = !lines.empty() && (has_title_line || !declared_count);
  if (may_have_title && (declared_count == count(lines) - 1 || !looks_like_atom(lines[0]))) {
    const std::string title = lower_case(lines[0]);
    require(!title.ends_with("bohr") || title.find_first_of("0123456789") != std::string::npos,
            places[0], "the title says bohr, but an XYZ file is in angstrom");
    lines.erase(lines.begin());
    places.erase(places.begin());
  }
  std::vector<Nucleus> nuclei(lines.size());
  for (std::size_t k = 0; k < lines.size(); ++k)
    nuclei[k] = parse_nucleus(lines[k], true, places[k]);
  require(!nuclei.empty(), path.string(), ": the file has no atoms");
  require(declared_count.value_or(count(nuclei)) == count(nuclei), path.string(), ": the file has ",
          nuclei.size(), " atoms, and its first line says ", declared_count.value_or(0));
  require(!std::ranges::all_of(lines, has_charge_column), path.string(),
          ": the second column seems to be the nuclear charge; remove it");
  check_nuclei(nuclei);
  return nuclei;
}

/// Reads the nuclei, the Gaussian basis (up to g functions) and the orbitals of a Molden file.
///
/// The normalisations that ORCA, Turbomole, CFOUR and older Psi4 write are recognised and
/// converted.
/// @throws InputError if the file cannot be read, is malformed, or uses a pseudopotential
inline MolecularOrbitals read_molden(const std::filesystem::path& path) {
  const detail::fclse::MoldenReader reader(path.string(), read_text(path));
  return detail::fclse::in_molden_conventions(reader.result);
}

}  // namespace ergodyn
