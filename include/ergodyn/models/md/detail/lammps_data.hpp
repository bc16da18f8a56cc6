// Reads LAMMPS data files, whose format the LAMMPS manual describes under read_data. A
// file has a title line, a header of counts and box bounds, and then named sections such as Masses,
// Atoms and Velocities.
#pragma once

#include <ergodyn/models/md/detail/text_formats.hpp>

#include <set>

namespace ergodyn::detail::md {

/// Reads one data file. Anything that acts on the atoms but that Atoms cannot hold, such as
/// dihedrals, is an InputError.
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
    require_all_groups(atoms_.bonds, bonds_);
    require_all_groups(atoms_.angles, angles_);
    // Without masses, only the highest type in use would tell the number of types.
    if (atoms_.type_count() != type_count_) atoms_.masses.assign(to_size(type_count_), 1);
    choose_species();
    set_box_from_edges(atoms_, edges_, origin_, lines_);
    return finish();
  }

 private:
  /// The counts and type labels that the file gives for its bonds, or for its angles.
  struct GroupHeader {
    std::string kind;  ///< "bond" or "angle"
    Index count = 0;
    Index types = 0;
    std::map<std::string, int, std::less<>> labels{};
  };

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
    if (const std::string_view boundary = value_after("boundary = "); ours && boundary.size() == 3)
      atoms_.box.open = {boundary[0] != 'p', boundary[1] != 'p', boundary[2] != 'p'};
    const bool known = ours || lines_.line().starts_with("LAMMPS data file via");
    if (known && !value_after("units = ").empty()) set_units(value_after("units = "));
  }

  /// Moves to the next line. Returns false at the end of the file, or at the name of a section,
  /// which is a line without a digit, or the single word d_NAME.
  bool next_entry() {
    has_line_ = lines_.next_nonblank();
    return has_line_ && has_digit(lines_.bare()) && !at_property_section();
  }

  bool at_property_section() {
    return lines_.bare().starts_with("d_") && lines_.words().size() == 1;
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
    } else if (is_one_of(key, {"bonds", "angles", "bond types", "angle types"})) {
      numbers(1);
      GroupHeader& header = key.starts_with("bond") ? bonds_ : angles_;
      (key.ends_with("types") ? header.types : header.count) =
          lines_.whole(words[0], "the number of " + key, 0, max_id);
    } else if (is_unsupported(key)) {
      lines_.require(numbers(1)[0] == 0, "the file has ", key, ", which are not supported");
    } else {
      lines_.require(key.ends_with(" types") || key.starts_with("extra "), "'",
                     lines_.bare().substr(0, 60),
                     "' is no line of the header of a LAMMPS data file, nor the start of a dump or "
                     "of extended XYZ");
    }
  }

  /// Whether the keyword is for interactions of four or more atoms, or for extended particles.
  static bool is_unsupported(const std::string& name) {
    return is_one_of(name, {"dihedrals", "impropers", "ellipsoids", "lines", "triangles", "bodies",
                            "crossterms"});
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
    if (at_property_section()) return read_property();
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
    } else if (name == "molecules") {
      atoms_.molecules.resize(atoms_.positions.size());
      for_each_atom(1, "a molecule id",
                    [&](std::size_t i) { atoms_.molecules[i] = molecule_at(1); });
    } else if (is_one_of(name, {"bonds", "bond coeffs", "bond type labels"})) {
      read_topology(name, atoms_.bonds, bonds_);
    } else if (is_one_of(name, {"angles", "angle coeffs", "angle type labels"})) {
      read_topology(name, atoms_.angles, angles_);
    } else if (is_unsupported(name)) {
      lines_.require(!next_entry(), "the file has ", name, ", which are not supported");
    } else {
      lines_.require(angles_.count == 0 || !is_one_of(name, {"bondbond coeffs", "bondangle coeffs",
                                                             "ureybradley coeffs"}),
                     "the file has ", lines_.bare(), ", and such cross terms are not supported");
      lines_.require(name.ends_with(" coeffs") || name.ends_with(" labels"), "'",
                     lines_.bare().substr(0, 60),
                     "' is no section of a LAMMPS data file that can be used or skipped");
      for_each_entry(-1, [] {});
    }
  }

  void read_masses() {
    atoms_.masses.assign(to_size(type_count_), 0);
    atoms_.species.resize(to_size(type_count_));
    for_each_entry(type_count_, [&] {
      lines_.require_words(2, "a mass");
      double& mass = atoms_.masses[to_size(type_at(0) - 1)];
      lines_.require(mass == 0, "this type has a mass already");
      mass = number_at(1, "the mass");
      atoms_.species[to_size(type_at(0) - 1)] = lines_.comment();
    });
  }

  /// The species are the type labels, or else the comments in Masses, provided that all of them are
  /// chemical symbols. Names such as A and B are thus not taken for elements.
  void choose_species() {
    const auto are_symbols = [](const std::vector<std::string>& names) {
      return std::all_of(names.begin(), names.end(), is_chemical_symbol);
    };
    std::vector<std::string> labels(to_size(type_count_));
    for (const auto& [label, type] : labels_) labels[to_size(type - 1)] = label;
    if (are_symbols(labels)) atoms_.species = labels;
    if (!are_symbols(atoms_.species)) atoms_.species.clear();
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
    if (is_one_of(hint, {"atomic", "charge", "molecular", "full"})) return hint;
    const std::set<std::string> others{
        "body", "dipole", "dpd", "edpd", "electron", "ellipsoid", "hybrid",   "line",
        "mdpd", "peri",   "smd", "sph",  "sphere",   "spin",      "template", "tri"};
    lines_.require(!others.contains(hint), "the atom style is ", hint,
                   "; it must be atomic, charge, bond, angle, molecular or full");
    const std::size_t width = words.size() > 7 ? words.size() - 3 : words.size();
    if (width != 6) return width == 7 ? "full" : "atomic";
    if (bonds_.count > 0 || angles_.count > 0) return "molecular";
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
    columns_ = AtomColumns{.id = 0, .type = width - 1};
    if (style == "molecular" || style == "full") columns_.molecule = 1;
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

  /// The index of the atom whose id is in a column of the present line.
  Index atom_at(std::size_t column) {
    const Index id = lines_.whole(lines_.words()[column], "the id", 0, max_id);
    const auto [first, end] = std::equal_range(atoms_.ids.begin(), atoms_.ids.end(), id);
    lines_.require(end - first == 1, end - first, " atoms have the id ", id);
    return first - atoms_.ids.begin();
  }

  void require_atoms() const {
    lines_.require(atoms_.size() > 0, lines_.bare(), " must come after Atoms");
  }

  /// Reads a section that has a line for each atom, with its id and `values` more words, and calls
  /// `read(index of the atom)` on each line. An error calls those words `what`.
  template <class Read>
  void for_each_atom(std::size_t values, std::string_view what, const Read& read) {
    require_atoms();
    std::vector<bool> is_read(atoms_.positions.size());
    for_each_entry(atom_count_, [&] {
      lines_.require_words(1 + values, what);
      const auto i = to_size(atom_at(0));
      lines_.require(!is_read[i], "atom ", atoms_.ids[i], " has ", what, " already");
      is_read[i] = true;
      read(i);
    });
  }

  void read_velocities() {
    atoms_.velocities.resize(atoms_.positions.size());
    for_each_atom(3, "a velocity", [&](std::size_t i) {
      atoms_.velocities[i] = vector_at(AtomColumns::three_from(1), "a velocity");
    });
  }

  /// Reads a section d_NAME, which has the form that LAMMPS's `fix property/atom` reads.
  void read_property() {
    const std::string name(lines_.bare().substr(2));
    lines_.require(is_property_name(name), "a property cannot have the name '", name.substr(0, 60),
                   "'");
    lines_.require(!atoms_.properties.contains(name), "the property ", name, " is given twice");
    std::vector<double>& values = atoms_.properties[name];
    values.resize(atoms_.positions.size());
    const std::string what = "a value of " + name;
    for_each_atom(1, what, [&](std::size_t i) { values[i] = number_at(1, what); });
  }

  /// Reads one of the three sections of bonds, or of angles. If the header counts no bonds, their
  /// labels and coefficients have no effect, and are skipped.
  template <int Size>
  void read_topology(const std::string& section, Topology<Size>& topology, GroupHeader& header) {
    const bool lists_groups = section == header.kind + 's';
    if (header.count == 0) return for_each_entry(lists_groups ? 0 : -1, [] {});
    lines_.require(header.types >= 1 && header.types <= max_bonded_types, "the header has ",
                   header.types, ' ', header.kind, " types; it must have from 1 to ",
                   max_bonded_types);
    if (lists_groups) {
      read_groups(topology.groups, header);
    } else if (section.ends_with("coeffs")) {
      read_coefficients(topology.style, topology.coefficients, header);
    } else {
      for_each_entry(header.types, [&] {
        lines_.require_words(2, "a label");
        header.labels[std::string(lines_.words()[1])] = group_type_at(0, header);
      });
    }
  }

  /// Parses a column of the present line as the number or label of a type of bond or angle.
  int group_type_at(std::size_t column, const GroupHeader& header) {
    const std::string_view word = lines_.words()[column];
    if (const auto label = header.labels.find(word); label != header.labels.end())
      return label->second;
    return static_cast<int>(lines_.whole(word, "the type", 1, header.types));
  }

  /// Reads Bonds or Angles, whose lines have a serial number, a type and the ids of the atoms.
  template <int Size>
  void read_groups(std::vector<BondedGroup<Size>>& groups, const GroupHeader& header) {
    require_atoms();
    const std::string what = "each " + header.kind;
    for_each_entry(header.count, [&] {
      lines_.require_words(2 + Size, what);
      BondedGroup<Size> group{.atoms = {}, .type = group_type_at(1, header)};
      for (int member = 0; member < Size; ++member)
        group.atoms[member] = atom_at(to_size(2 + member));
      for (int member = 0; member < Size; ++member)
        lines_.require(group.atoms[member] != group.atoms[(member + 1) % Size], "this ",
                       header.kind, " has atom ", atoms_.id(group.atoms[member]), " twice");
      groups.push_back(group);
    });
  }

  template <int Size>
  void require_all_groups(const Topology<Size>& topology, const GroupHeader& header) const {
    lines_.require(std::ssize(topology.groups) == header.count, "the header has ", header.count,
                   ' ', header.kind, "s, and the file ends with no section of them");
  }

  /// The style that the comment after "Bond Coeffs" or "Angle Coeffs" starts with, without a suffix
  /// that only chooses an accelerated version.
  static std::string bonded_style_in(std::string_view comment) {
    const std::string text = lower_case(comment);
    Words words;
    split_words(text, words, " \t,;:=()");
    std::erase_if(words, [](auto word) {
      return is_one_of(word, {"bond_style", "angle_style", "style"});
    });
    if (words.empty()) return {};
    Words parts = split(words[0], '/');
    while (parts.size() > 1 &&
           is_one_of(parts.back(), {"kk", "device", "host", "omp", "gpu", "intel", "opt"}))
      parts.pop_back();
    return join(parts, "/");
  }

  /// Reads "Bond Coeffs" or "Angle Coeffs". The lines of the styles hybrid and table hold names, so
  /// of those only the style is kept.
  void read_coefficients(std::string& style, std::vector<std::vector<double>>& coefficients,
                         const GroupHeader& header) {
    style = bonded_style_in(lines_.comment());
    coefficients.resize(to_size(header.types));
    std::vector<bool> is_read(coefficients.size());
    for_each_entry(header.types, [&] {
      const Words& words = lines_.words();
      const auto offset = to_size(group_type_at(0, header) - 1);
      lines_.require(!is_read[offset], "this type has coefficients already");
      is_read[offset] = true;
      if (style.empty() && words.size() > 1 && !starts_like_number(words[1]) &&
          !parse_number(words[1]))
        style = "hybrid";
      if (style.starts_with("hybrid") || style == "table") return;
      for (std::size_t k = 1; k < words.size(); ++k)
        coefficients[offset].push_back(number_at(k, "a coefficient"));
    });
  }

  bool has_line_ = true;  ///< false at the end of the file
  Index type_count_ = 0;
  GroupHeader bonds_{"bond"};
  GroupHeader angles_{"angle"};
  bool general_triclinic_ = false;  ///< whether the box is given as avec, bvec and cvec
  std::set<std::string> seen_;      ///< header keywords and sections so far
};

}  // namespace ergodyn::detail::md
