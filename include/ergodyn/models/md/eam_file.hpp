// Reads embedded-atom potentials in the three DYNAMO formats that LAMMPS's manual describes under
// pair_style eam: funcfl (.eam), setfl (.eam.alloy) and Finnis–Sinclair (.eam.fs).
#pragma once

#include <ergodyn/engines/pair_forces/potential.hpp>
#include <ergodyn/io/detail/lines.hpp>
#include <ergodyn/models/md/detail/elements.hpp>
#include <ergodyn/models/md/eam_tables.hpp>

namespace ergodyn {

namespace detail::md {

/// Reads one potential file, with a type for each of its elements. Errors are InputErrors that name
/// the file and the line.
class EamReader {
 public:
  explicit EamReader(const Lines& lines) : lines_(lines) {}

  EamTables read() {
    lines_.require(lines_.next(), "the file is empty");
    check_units();
    Lines setfl = lines_;
    if (setfl.next() && setfl.next() && setfl.next_nonblank() && lists_elements(setfl.words())) {
      lines_ = setfl;
      read_setfl();
    } else {
      read_funcfl();
    }
    check_end();
    return std::move(tables_);
  }

 private:
  using Table = std::vector<double>;

  static bool is_number(std::string_view word) { return parse_number(word).has_value(); }

  /// Whether a line is a count followed by names, like the fourth line of a setfl file.
  static bool lists_elements(const Words& words) {
    return words.size() > 1 && is_number(words[0]) && !starts_like_number(words[1]) &&
           !is_number(words[1]);
  }

  /// Whether a line is an atomic number, a mass, and optionally a lattice constant and a lattice.
  static bool describes_element(const Words& words) {
    return words.size() > 1 && words[0].find_first_not_of("0123456789") == std::string_view::npos &&
           parse_number(words[1]) > 0.0 && (words.size() < 4 || !is_number(words[3]));
  }

  /// LAMMPS's files have a tag such as "UNITS: metal" in their first line.
  void check_units() const {
    Words words;
    split_words(lines_.line(), words);
    const auto tag = std::find(words.begin(), words.end(), "UNITS:");
    if (words.end() - tag < 2) return;
    lines_.require(lower_case(tag[1]) == "metal", "the potential's units are ", tag[1],
                   "; they must be metal");
  }

  void next_line(std::string_view what) {
    lines_.require(lines_.next_nonblank(), "the file ends before ", what);
  }

  /// A funcfl file has one element, with F(ρ), an effective charge Z(r) and f(r).
  void read_funcfl() {
    next_line("its element");
    const bool meam =
        lower_case(std::filesystem::path(lines_.file()).filename().string()).find("meam") !=
        std::string::npos;
    const Words& words = lines_.words();
    lines_.require(
        words.size() > 1 && is_number(words[0]) && is_number(words[1]),
        meam ? "MEAM potentials are not supported"
             : "there is no atomic number and mass here, nor a list of elements in line 4",
        "; the file must be funcfl (.eam), setfl (.eam.alloy) or Finnis-Sinclair "
        "(.eam.fs)");
    const Index number =
        lines_.whole(words[0], "the atomic number", 1, std::ssize(chemical_elements));
    read_element(chemical_elements[number - 1].symbol);
    read_grid();
    Table embedding = read_table(density_points_, "the embedding energy");
    Table pair = read_table(distance_points_, "the effective charge");
    Table density = read_table(distance_points_, "the density");
    // r φ = Z² in hartree × bohr. The potentials were fitted with these rounded factors.
    constexpr double hartree_times_bohr = 27.2 * 0.529;
    for (double& value : pair) value = hartree_times_bohr * value * value;
    // LAMMPS resamples a funcfl file on a grid that has the same steps, and one point less.
    for (Table* table : {&embedding, &pair, &density}) table->pop_back();
    tables_.embedding = {embedding};
    tables_.density = {density};
    tables_.pair_times_r = {pair};
  }

  /// A setfl file has F(ρ) and f(r) for each element, and then r φ(r) for each pair. In the
  /// Finnis–Sinclair form, an element has one f(r) for each element at which it makes a density.
  void read_setfl() {
    const Words names(lines_.words().begin() + 1, lines_.words().end());
    const std::size_t count = names.size();
    const Index stated =
        lines_.whole(lines_.words()[0], "the number of elements", 1, max_atom_types);
    lines_.require(to_size(stated) == count, "there are ", count, " names for ", stated,
                   " elements");
    read_grid();
    tables_.density.resize(count * count);
    bool finnis_sinclair = false;
    for (std::size_t source = 0; source < count; ++source) {
      const std::string_view name = names[source];
      next_line(concat("the element ", name));
      lines_.require(describes_element(lines_.words()), "the atomic number and mass of ", name,
                     " should be here; are the lengths of the tables right?");
      read_element(name);
      tables_.embedding.push_back(
          read_table(density_points_, concat("the embedding energy of ", name)));
      const std::string what = concat("the density of ", name);
      tables_.density[source] = read_table(distance_points_, what);
      if (Lines ahead = lines_; source == 0 && ahead.next_nonblank())
        finnis_sinclair = !describes_element(ahead.words());
      for (std::size_t host = 1; host < count; ++host)
        tables_.density[host * count + source] =
            finnis_sinclair ? read_table(distance_points_, what) : tables_.density[source];
    }
    tables_.pair_times_r.resize(count * count);
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b <= a; ++b)
        tables_.pair_times_r[a * count + b] = tables_.pair_times_r[b * count + a] = read_table(
            distance_points_, concat("the pair energy of ", names[a], " and ", names[b]));
    }
  }

  /// Reads the mass and the lattice from the present line.
  void read_element(std::string_view name) {
    const Words& words = lines_.words();
    tables_.elements.push_back(
        {.name = std::string(name),
         .mass = positive(words[1], "the mass"),
         .lattice_constant = words.size() > 2 ? lines_.number(words[2], "the lattice constant") : 0,
         .lattice = words.size() > 3 ? lower_case(words[3]) : ""});
  }

  /// Reads the line with the length and step of the tables in ρ and in r, and the cutoff.
  void read_grid() {
    next_line("the lengths of its tables");
    const Words& words = lines_.words();
    lines_.require(words.size() != 6 || !is_number(words[5]),
                   "a sixth number here marks the format eam/he, which is not supported");
    lines_.require(words.size() >= 5, "there are ", words.size(),
                   " values here, where Nrho, drho, Nr, dr and the cutoff should be");
    constexpr Index min_points = 6;  // EamTables needs five, and a funcfl table loses one
    constexpr Index max_points = Index{1} << 24;
    density_points_ = lines_.whole(words[0], "Nrho", min_points, max_points);
    tables_.density_step = positive(words[1], "drho");
    distance_points_ = lines_.whole(words[2], "Nr", min_points, max_points);
    tables_.distance_step = positive(words[3], "dr");
    tables_.cutoff = positive(words[4], "the cutoff");
    tables_.max_density = static_cast<double>(density_points_ - 1) * tables_.density_step;
  }

  double positive(std::string_view word, std::string_view name) const {
    const double value = lines_.number(word, name);
    lines_.require(value > 0, name, " is ", word, "; it must be above 0");
    return value;
  }

  /// Reads a table, which starts on a new line. Values that only fill its last line are dropped.
  /// The table grows as it is read, so a false length cannot make it larger than the file.
  Table read_table(Index points, const std::string& what) {
    const std::string name = "a value of " + what;
    Table table;
    while (std::ssize(table) < points) {
      lines_.require(lines_.next_nonblank(), "the file ends after ", table.size(), " of the ",
                     points, " values of ", what);
      for (const std::string_view word : lines_.words()) table.push_back(lines_.number(word, name));
    }
    table.resize(to_size(points));
    return table;
  }

  /// Refuses the formats that add terms to the end of a setfl file. Notes there are ignored.
  void check_end() {
    if (!lines_.next_nonblank()) return;
    const Lines first = lines_;
    const std::optional<double> degree = parse_number(lines_.words()[0]);
    Index numbers = 0;
    do {
      const Words& words = lines_.words();
      if (std::all_of(words.begin(), words.end(), is_number)) numbers += std::ssize(words);
    } while (lines_.next_nonblank());
    first.require(numbers < 3 || degree != static_cast<double>(numbers - 2),
                  "a polynomial after the tables marks the format eam/cd, which is not supported");
    first.require(numbers < distance_points_, numbers,
                  " more values follow the tables; an angular-dependent potential (adp) has such "
                  "values, and is not supported");
  }

  Lines lines_;
  EamTables tables_;
  Index density_points_ = 0;
  Index distance_points_ = 0;
};

/// Returns the tables of the named elements, in that order.
inline EamTables with_elements(const EamTables& all, const std::vector<std::string>& names) {
  require_within<Index>("the number of elements", std::ssize(names), 1, max_atom_types);
  std::vector<std::string> known(all.elements.size());
  for (std::size_t k = 0; k < known.size(); ++k) known[k] = all.elements[k].name;
  std::vector<std::size_t> chosen;
  for (const std::string& name : names) {
    chosen.push_back(to_size(std::find(known.begin(), known.end(), name) - known.begin()));
    require(chosen.back() < known.size(), "it has no element '", name, "', only ",
            join(known, ", "));
  }
  EamTables tables{.cutoff = all.cutoff,
                   .distance_step = all.distance_step,
                   .density_step = all.density_step,
                   .max_density = all.max_density};
  for (const std::size_t a : chosen) {
    tables.elements.push_back(all.elements[a]);
    tables.embedding.push_back(all.embedding[a]);
    for (const std::size_t b : chosen) {
      tables.density.push_back(all.density[a * known.size() + b]);
      tables.pair_times_r.push_back(all.pair_times_r[a * known.size() + b]);
    }
  }
  return tables;
}

}  // namespace detail::md

/// Reads an embedded-atom potential in the funcfl, setfl or Finnis–Sinclair format, whichever the
/// content shows it to be. The tables are those that LAMMPS interpolates, in eV and Å.
///
/// Throws an InputError if the file is malformed, states units other than `metal`, is of another
/// format such as ADP or MEAM, or lacks one of the elements.
/// @param path the potential file
/// @param elements the chemical symbol of each atom type, which may repeat; if empty, the types are
///   the file's elements in the file's order
inline EamTables read_eam(const std::filesystem::path& path,
                          const std::vector<std::string>& elements = {}) {
  const std::string text = read_text(path);
  EamTables tables = detail::md::EamReader({path.string(), text}).read();
  try {
    if (!elements.empty()) tables = detail::md::with_elements(tables, elements);
    tables.validate();
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  return tables;
}

}  // namespace ergodyn
