// Nuclei from a line of text, or from an XYZ file.
#pragma once

#include <ergodyn/io/detail/lines.hpp>
#include <ergodyn/models/fclse/molecule.hpp>

namespace ergodyn {

inline constexpr double bohr_in_angstrom = 0.529177210903;

namespace detail::fclse {

/// From a symbol in any case, perhaps with a number after it, or from an atomic number. Else 0.
inline int charge_if_named(std::string_view word) {
  const std::string name = lower_case(word.substr(0, word.find_last_not_of("0123456789") + 1));
  if (name == "d" || name == "t") return 1;
  for (int charge = 1; charge <= heaviest; ++charge) {
    if (name == lower_case(elements[charge - 1]) || parse_number(word) == charge) return charge;
  }
  return 0;
}

inline int charge_named(std::string_view word, const std::string& where) {
  const int charge = charge_if_named(word);
  require(charge > 0, where, "'", word.substr(0, 40),
          "' is an unknown element; those from H to Kr are known");
  return charge;
}

/// Commas part its words, unless blanks already make enough of them.
inline Words atom_words(std::string_view line) {
  Words words;
  split_words(line, words);
  const auto has_decimal_comma = [](std::string_view word) {
    return word.find(',') > 0 && word.find(',') < word.size() - 1;
  };
  if (words.size() >= 4 && std::any_of(words.begin(), words.end(), has_decimal_comma)) return words;
  split_words(line, words, " \t,");
  return words;
}

/// An element and three coordinates in that unit; in a file, other columns may follow.
inline Nucleus nucleus_from(std::string_view line, double unit, bool in_file,
                            const std::string& where) {
  Words words = atom_words(line);
  if (words.size() == 1 && !in_file) words.resize(4, "0");
  require(words.size() == 4 || (in_file && words.size() > 4), where, "'",
          trimmed(line).substr(0, 60), "' must be an element and three coordinates");
  Nucleus nucleus{charge_named(words[0], where)};
  for (int axis = 0; axis < 3; ++axis)
    nucleus.position[axis] = parse_finite(where + "a coordinate", at(words, axis + 1)) / unit;
  return nucleus;
}

/// Even if its element or a coordinate is mistyped.
inline bool looks_like_atom(std::string_view line) {
  const Words words = atom_words(line);
  const auto numbers = std::count_if(words.begin(), words.end(), starts_like_number);
  return numbers >= 2 || (numbers == 1 && charge_if_named(words[0]) > 0);
}

/// As GAMESS has it, with the nuclear charge before the coordinates.
inline bool has_charge_column(std::string_view line) {
  const Words words = atom_words(line);
  return words.size() == 5 && parse_number(words[1]) == charge_if_named(words[0]);
}

}  // namespace detail::fclse

/// From "H 0 0 0; H 0 0 1.4011", in bohr. An element alone is at the origin.
inline std::vector<Nucleus> parse_nuclei(std::string text) {
  std::replace(text.begin(), text.end(), '\n', ';');
  std::vector<Nucleus> nuclei;
  for (const std::string_view atom : split(text, ';')) {
    if (!trimmed(atom).empty())
      nuclei.push_back(detail::fclse::nucleus_from(atom, 1, false, "atoms: "));
  }
  detail::fclse::check_nuclei(nuclei);
  return nuclei;
}

/// One frame, in ångström. Its count and its title may be left out.
inline std::vector<Nucleus> read_nuclei(const std::filesystem::path& path) {
  using namespace detail::fclse;
  const std::string text = read_text(path);
  std::vector<std::pair<std::string, std::string>> lines;  // each with its place
  std::optional<double> claimed;
  std::size_t title = 0;
  bool titled = false;
  detail::for_each_line(text, [&](std::size_t number, std::string_view whole) {
    const std::string_view line = trimmed(whole.substr(0, whole.find_first_of("#!")));
    if (line.empty()) return;
    const std::string where = concat(path.string(), ", line ", number, ": ");
    const std::optional<double> value =
        parse_number(line.substr(0, line.find_last_not_of(",;") + 1));
    if (lines.empty() && !claimed && value) {
      claimed = value;
      title = number + 1;
      return;
    }
    require(!value || number == title, where,
            "a second frame seems to begin; the file must hold one");
    require(lines.size() <= most_nuclei, where, "there are over ", most_nuclei, " atoms");
    titled = titled || number == title;
    lines.emplace_back(line, where);
  });
  const bool one_more = claimed && titled && static_cast<double>(lines.size()) == *claimed + 1;
  if (!lines.empty() && (one_more || ((titled || !claimed) && !looks_like_atom(lines[0].first)))) {
    const std::string words = lower_case(lines[0].first);
    require(!words.ends_with("bohr") || words.find_first_of("0123456789") != std::string::npos,
            lines[0].second, "the title says bohr, but an XYZ file is in angstrom");
    lines.erase(lines.begin());
  }
  std::vector<Nucleus> nuclei;
  nuclei.reserve(lines.size());
  for (const auto& [line, where] : lines)
    nuclei.push_back(nucleus_from(line, bohr_in_angstrom, true, where));
  require(!nuclei.empty(), path.string(), ": it has no atoms");
  require(claimed.value_or(count(nuclei)) == count(nuclei), path.string(), ": it has ",
          nuclei.size(), " atoms, and its first line says ", claimed.value_or(0));
  require(!std::all_of(lines.begin(), lines.end(),
                       [](const auto& line) { return has_charge_column(line.first); }),
          path.string(), ": the second column seems to be the nuclear charge; remove it");
  check_nuclei(nuclei);
  return nuclei;
}

}  // namespace ergodyn
