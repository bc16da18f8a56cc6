// Reads and writes LAMMPS data files, whose format the LAMMPS manual describes under read_data. A
// file has a title line, a header of counts and box bounds, and then named sections such as Masses,
// Atoms and Velocities.
#pragma once

#include <ergodyn/core/version.hpp>
#include <ergodyn/models/md/detail/text_formats.hpp>

#include <set>

namespace ergodyn::detail::md {

/// Reads one data file. Anything that a pair potential would silently ignore, such as bonds or
/// charges, is an InputError.
class DataReader : AtomsReader {
 public:
  using AtomsReader::AtomsReader;

  Atoms read() {
    read_title();
    while (next_entry()) read_header();
    lines_.require(atom_count_ > 0,
                   "the header has no line 'N atoms'; the first line of a data file is a title");
    lines_.require(type_count_ > 0, "the header has no line 'N atom types'");
    lines_.require(edges_[0][0] != 0 || general_triclinic_, "the header has no line 'xlo xhi'");
    lines_.require(edges_[1][1] != 0 || general_triclinic_, "the header has no line 'ylo yhi'");
    while (has_line_) read_section();
    lines_.require(atoms_.size() > 0, "the file ends with no section of Atoms");
    if (atoms_.masses.empty()) atoms_.masses.assign(to_size(type_count_), 1);
    set_box_from_edges(atoms_, edges_, origin_, lines_);
    return std::move(atoms_);
  }

 private:
  void read_title() {
    lines_.next();
    const auto value_after = [&](std::string_view key) {
      const std::size_t start = lines_.line().find(key);
      const std::string_view rest =
          start == std::string_view::npos ? "" : lines_.line().substr(start + key.size());
      return rest.substr(0, rest.find_first_of(", \t"));
    };
    // Only titles written by ergodyn or LAMMPS have a known form. Any other is free text.
    const bool ours = lines_.line().starts_with("LAMMPS data file from ergodyn");
    if (ours && value_after("dimension = ") == "2") atoms_.box.dimensions = 2;
    if (lines_.line().starts_with("LAMMPS data file via") && !value_after("units = ").empty())
      require_reduced_units(value_after("units = "));
  }

  /// Moves to the next line. Returns false at the end of the file, or at the name of a section,
  /// which is the only kind of line without a digit.
  bool next_entry() {
    has_line_ = lines_.next_nonblank();
    return has_line_ && has_digit(lines_.bare());
  }

  /// Reads one line of the header, which is some numbers followed by a keyword.
  void read_header() {
    const Words& words = lines_.words();
    const auto is_keyword = [](auto word) { return !has_digit(word) && !parse_number(word); };
    const auto name = std::find_if(words.begin(), words.end(), is_keyword);
    const std::string key = lower_case(join(Words(name, words.end()), " "));
    const auto numbers = [&](std::ptrdiff_t count) {
      lines_.require(name - words.begin() == count, "'", key, "' takes ", count,
                     " values before it");
      Vector3 values{};
      for (int k = 0; k < count; ++k) values[k] = number_at(to_size(k), key);
      return values;
    };
    lines_.require(key.empty() || seen_.insert(key).second, "'", key, "' is given twice");
    if (key == "atoms" || key == "atom types") {
      numbers(1);
      (key == "atoms" ? atom_count_ : type_count_) = lines_.whole(
          words[0], "the number of " + key, 1, key == "atoms" ? max_atoms : max_atom_types);
    } else if (key == "xlo xhi" || key == "ylo yhi" || key == "zlo zhi") {
      const int axis = key[0] - 'x';
      const Vector3 bounds = numbers(2);
      lines_.require(bounds[0] < bounds[1], "the box must end after it begins");
      origin_[axis] = bounds[0];
      edges_[to_size(axis)][axis] = bounds[1] - bounds[0];
    } else if (key == "xy xz yz") {
      const Vector3 tilts = numbers(3);
      edges_[1][0] = tilts[0];
      edges_[2][0] = tilts[1];
      edges_[2][1] = tilts[2];
    } else if (key == "avec" || key == "bvec" || key == "cvec") {
      edges_[to_size(key[0] - 'a')] = numbers(3);
      general_triclinic_ = true;
    } else if (key == "abc origin") {
      origin_ = numbers(3);
    } else if (is_topology(key)) {
      lines_.require(numbers(1)[0] == 0, "the file has ", key,
                     ", which a pair potential would leave out");
    } else {
      lines_.require(key.ends_with(" types") || key.starts_with("extra "), "'",
                     lines_.bare().substr(0, 60),
                     "' is no line of the header of a LAMMPS data file, nor the start of a dump or "
                     "of extended XYZ");
    }
  }

  /// Whether the keyword is for bonded interactions or extended particles.
  static bool is_topology(const std::string& name) {
    return is_among(name, {"bonds", "angles", "dihedrals", "impropers", "ellipsoids", "lines",
                           "triangles", "bodies", "crossterms"});
  }

  /// Calls `read()` on each line of the section. There must be `count`, unless that is negative.
  template <class Read>
  void for_each_entry(Index count, const Read& read) {
    const std::string name(lines_.bare());
    Index found = 0;
    for (; next_entry(); ++found) read();
    lines_.require(count < 0 || found == count, "the section ", name, " has ", found,
                   " lines, and the header calls for ", count);
  }

  /// Parses a column of the present line as a type number or label.
  int type_at(std::size_t column) { return checked_type(type_named(lines_.words()[column])); }

  int checked_type(int type) const {
    lines_.require(type <= type_count_, "the type is ", type, ", and the header has ", type_count_,
                   " atom types");
    return type;
  }

  void read_section() {
    const std::string name = lower_case(join(lines_.words(), " "));
    lines_.require(seen_.insert("section " + name).second, "the section ", lines_.bare(),
                   " is given twice");
    if (name == "atoms") {
      read_atoms();
    } else if (name == "velocities") {
      read_velocities();
    } else if (name == "masses") {
      read_masses();
    } else if (name == "pair coeffs" || name == "pairij coeffs") {
      read_pairs(name == "pair coeffs" ? 1 : 2);
    } else if (name == "atom type labels") {
      for_each_entry(type_count_, [&] {
        lines_.require_words(2, "a label");
        labels_[std::string(lines_.words()[1])] = type_at(0);
      });
    } else if (is_topology(name)) {
      lines_.require(!next_entry(), "the file has ", name,
                     ", which a pair potential would leave out");
    } else {
      lines_.require(name.ends_with(" coeffs") || name.ends_with(" labels") || name == "molecules",
                     "'", lines_.bare().substr(0, 60),
                     "' is no section of a LAMMPS data file that can be used or skipped");
      for_each_entry(-1, [] {});
    }
  }

  void read_masses() {
    atoms_.masses.assign(to_size(type_count_), 0);
    for_each_entry(type_count_, [&] {
      lines_.require_words(2, "a mass");
      double& mass = atoms_.masses[to_size(type_at(0) - 1)];
      lines_.require(mass == 0, "this type has a mass already");
      mass = number_at(1, "the mass");
    });
  }

  /// The pair style that the comment after "Pair Coeffs" names, or "" for none or plain
  /// Lennard-Jones. LAMMPS writes the style as the only word. In a longer comment, the style is the
  /// first word that starts like the name of a LAMMPS style.
  static std::string pair_style_in(std::string_view comment) {
    const std::string text = lower_case(comment);
    Words words;
    split_words(text, words, " \t,;:=()");
    const std::set<std::string_view> families{
        "beck", "born",  "buck", "colloid", "coul", "dpd",     "eam", "gauss",  "hybrid", "lj96",
        "mie",  "morse", "nm",   "soft",    "sw",   "tersoff", "ufm", "yukawa", "zbl",    "zero"};
    for (const std::string_view word : words) {
      if (word == "lj" || word == "lennard-jones") break;
      if (words.size() == 1 || word.starts_with("lj/") ||
          families.contains(word.substr(0, word.find('/'))))
        return std::string(word);
    }
    return {};
  }

  /// Reads "Pair Coeffs", whose lines start with one type, or "PairIJ Coeffs", with two.
  void read_pairs(std::size_t type_columns) {
    atoms_.pair_style = pair_style_in(lines_.comment());
    for_each_entry(-1, [&] {
      const Words& words = lines_.words();
      lines_.require(words.size() > type_columns, "there are no coefficients on this line");
      PairCoefficients pair{type_at(0), type_at(type_columns - 1), {}};
      for (std::size_t k = type_columns; k < words.size(); ++k)
        pair.numbers.push_back(number_at(k, "a coefficient"));
      std::erase_if(atoms_.pairs, [&](const PairCoefficients& old) {
        return std::minmax(old.a, old.b) == std::minmax(pair.a, pair.b);
      });
      atoms_.pairs.push_back(std::move(pair));
    });
  }

  /// The atom style, from the comment after "Atoms", or else from the columns of the first atom.
  std::string atom_style(std::string hint) {
    const Words& words = lines_.words();
    hint = hint.substr(0, hint.find_first_of("/ \t"));
    if (hint == "bond" || hint == "angle") return "molecular";
    if (is_among(hint, {"atomic", "charge", "molecular", "full"})) return hint;
    const std::set<std::string> others{
        "body", "dipole", "dpd", "edpd", "electron", "ellipsoid", "hybrid",   "line",
        "mdpd", "peri",   "smd", "sph",  "sphere",   "spin",      "template", "tri"};
    lines_.require(!others.contains(hint), "the atom style is ", hint,
                   "; it must be atomic, charge, bond, angle, molecular or full");
    const std::size_t width = words.size() > 7 ? words.size() - 3 : words.size();
    if (width != 6) return width == 7 ? "full" : "atomic";
    const bool could_be_type = is_digits(words[2]) && words[2] != "0";
    lines_.require(!could_be_type || words[1] == "0" ||
                       parse_number(words[1]) > static_cast<double>(type_count_),
                   "this may be 'id type charge' or 'id molecule type': write 'Atoms # charge' or "
                   "'Atoms # molecular'");
    return could_be_type ? "molecular" : "charge";
  }

  /// Sets the columns for an atom style. Image flags may follow the position.
  void find_columns(const std::string& style) {
    std::size_t width = style == "atomic" || style == "charge" ? 2 : 3;
    columns_ = {.id = 0, .type = width - 1};
    if (style == "charge" || style == "full") columns_.charge = width++;
    columns_.position = AtomColumns::three_from(width);
    if (lines_.words().size() == width + 6) columns_.image = AtomColumns::three_from(width + 3);
    columns_.width = width + (columns_.image[0] ? 6 : 3);
  }

  void read_atoms() {
    const std::string hint = lower_case(lines_.comment());
    for_each_entry(atom_count_, [&] {
      if (atoms_.size() == 0) find_columns(atom_style(hint));
      add_atom();
      checked_type(atoms_.types.back());
    });
    sort_by_id();
  }

  void read_velocities() {
    lines_.require(atoms_.size() > 0, "Velocities must come after Atoms");
    atoms_.velocities.resize(atoms_.positions.size());
    std::vector<bool> has_velocity(atoms_.positions.size());
    for_each_entry(atom_count_, [&] {
      lines_.require_words(4, "a velocity");
      const Index id = lines_.whole(lines_.words()[0], "the id", 0, max_id);
      const auto [first, end] = std::equal_range(atoms_.ids.begin(), atoms_.ids.end(), id);
      lines_.require(end - first == 1, end - first, " atoms have the id ", id);
      const auto i = to_size(first - atoms_.ids.begin());
      lines_.require(!has_velocity[i], "atom ", id, " has a velocity already");
      has_velocity[i] = true;
      atoms_.velocities[i] = vector_at(AtomColumns::three_from(1), "a velocity");
    });
  }

  bool has_line_ = true;  ///< false at the end of the file
  Index type_count_ = 0;
  bool general_triclinic_ = false;  ///< whether the box is given as avec, bvec and cvec
  std::set<std::string> seen_;      ///< header keywords and sections so far
};

inline void write_pair_coefficients(TextWriter& out, const Atoms& atoms) {
  if (atoms.pairs.empty()) return;
  const bool unlike = std::any_of(atoms.pairs.begin(), atoms.pairs.end(),
                                  [](const PairCoefficients& pair) { return pair.a != pair.b; });
  const std::string style = atoms.pair_style.substr(0, atoms.pair_style.find_first_of(" \t\r\n"));
  out.line(unlike ? "\nPairIJ" : "\nPair", style.empty() ? "Coeffs\n" : "Coeffs # " + style + '\n');
  for (const auto& [a, b, numbers] : atoms.pairs)
    out.line(unlike ? concat(a, ' ', b) : concat(a), join(numbers, " "));
}

/// Returns the same periodic system in a cell whose tilts are at most half a side, as LAMMPS
/// requires without `box tilt large`. Each atom keeps its unwrapped position. Returns nothing, and
/// copies nothing, if the tilts are small already.
inline std::optional<Atoms> with_small_tilts(const Atoms& original) {
  const PeriodicBox& old = original.box;
  Vector3 tilts = old.tilts;
  auto& [xy, xz, yz] = tilts.values;
  const Vector3& sides = old.lengths;
  const auto excess = [](double tilt, double side) {
    return std::abs(tilt) > side / 2 ? std::round(tilt / side) : 0;
  };
  xz -= excess(yz, sides[1]) * xy;
  yz -= excess(yz, sides[1]) * sides[1];
  xz -= excess(xz, sides[0]) * sides[0];
  xy -= excess(xy, sides[0]) * sides[0];
  if (squared(difference(tilts, old.tilts)) == 0) return {};
  Atoms atoms = original;
  atoms.box.tilts = tilts;
  atoms.images.resize(atoms.positions.size());
  for (std::size_t i = 0; i < atoms.positions.size(); ++i) {
    const Vector3 unwrapped = atoms.positions[i] + old.span(vector_cast<double>(atoms.images[i]));
    const Vector3 image = atoms.box.image_of(unwrapped);
    require(neighbours::image_in_range(image), "the box is too tilted for a LAMMPS data file");
    atoms.positions[i] = difference(unwrapped, atoms.box.span(image));
    atoms.images[i] = vector_cast<int>(image);
  }
  return atoms;
}

/// Writes a data file of the atom style `atomic`.
inline void write_data(TextWriter& out, const Atoms& original) {
  const std::optional<Atoms> retilted = with_small_tilts(original);
  const Atoms& atoms = retilted ? *retilted : original;
  const PeriodicBox& box = atoms.box;
  out.line(concat("LAMMPS data file from ergodyn ", version, ", timestep = ", atoms.step,
                  ", units = lj, dimension = ", box.dimensions, '\n'));
  out.line(atoms.size(), "atoms");
  out.line(atoms.type_count(), "atom types\n");
  for (int axis = 0; axis < 3; ++axis)
    out.line(box.origin[axis], box.origin[axis] + box.lengths[axis],
             concat("xyz"[axis], "lo ", "xyz"[axis], "hi"));
  if (box.tilted()) out.line(box.tilts, "xy xz yz");
  out.line("\nMasses\n");
  for (int type = 1; type <= atoms.type_count(); ++type) out.line(type, atoms.mass(type));
  write_pair_coefficients(out, atoms);
  out.line("\nAtoms # atomic\n");
  for (Index i = 0; i < atoms.size(); ++i)
    out.line(atoms.id(i), atoms.type(i), atoms.positions[to_size(i)], atoms.image(i));
  if (atoms.velocities.empty()) return;
  out.line("\nVelocities\n");
  for (Index i = 0; i < atoms.size(); ++i) out.line(atoms.id(i), atoms.velocity(i));
}

}  // namespace ergodyn::detail::md
