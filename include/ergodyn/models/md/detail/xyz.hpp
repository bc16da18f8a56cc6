// Reads and writes extended XYZ, as libAtoms specifies it and ASE and OVITO use it. A frame has the
// number of atoms, a line of key=value pairs with the box (Lattice) and the columns (Properties),
// and a line for each atom.
#pragma once

#include <ergodyn/models/md/detail/text_formats.hpp>

namespace ergodyn::detail::md {

/// Parses the key=value pairs of a frame's second line, with the keys in lower case. A value may be
/// in quotes or brackets. A key without a value is skipped.
inline std::map<std::string, std::string> xyz_keys(std::string_view line) {
  const auto token = [&] {
    std::string text;
    int depth = 0;
    char quote = 0;
    for (line = trimmed(line); !line.empty(); line.remove_prefix(1)) {
      const char c = line[0];
      if (quote == 0 && depth == 0 && (c == ' ' || c == '\t' || c == '=')) break;
      if (c == '\\' && line.size() > 1) {
        line.remove_prefix(1);
      } else if (c == quote || (quote == 0 && (c == '"' || (c == '\'' && text.empty())))) {
        quote = c == quote ? '\0' : c;
        continue;
      } else if (quote == 0) {
        depth += (c == '[' || c == '{' ? 1 : 0) - (depth > 0 && (c == ']' || c == '}') ? 1 : 0);
      }
      text += line[0];
    }
    line = trimmed(line);
    return text;
  };
  std::map<std::string, std::string> keys;
  while (!trimmed(line).empty()) {
    const std::string key = lower_case(token());
    if (!line.starts_with('=')) continue;
    line.remove_prefix(1);
    keys[key] = token();
  }
  return keys;
}

/// Reads one frame of an XYZ file. Errors are InputErrors that name the file and the line.
class XyzReader {
 public:
  explicit XyzReader(Lines& lines) : lines_(lines) {}

  /// `frame` counts from 0, or back from the end if it is negative.
  Atoms read(Index frame) {
    atoms_.frame = seek_frame(lines_, frame, [&](Lines& /*same*/) {
      const Index atoms = count();
      bool whole = lines_.next();
      for (Index i = 0; whole && i < atoms; ++i) whole = lines_.next_nonblank();
      return whole;
    });
    const Index atoms = count();
    lines_.next();
    const Lines header = lines_;
    keys_ = xyz_keys(lines_.line());
    lines_.require(keys_.contains("lattice"),
                   "there is no Lattice=\"...\" here, and so no periodic box");
    std::array<Vector3, 3> edges = vectors<3>("lattice");
    const Vector3 origin = keys_.contains("origin") ? vectors<1>("origin")[0] : Vector3{};
    if (is_two_dimensional()) {
      atoms_.box.dimensions = 2;
      if (squared(edges[2]) == 0) edges[2][2] = 1;
    }
    AtomLineReader reader(atoms_, find_columns());
    for (Index i = 0; i < atoms && lines_.next_nonblank(); ++i) reader.add(lines_);
    reader.finish();
    if (has_momenta_) divide_by_masses(header);
    if (keys_.contains("time")) atoms_.time = parse_number(keys_["time"]).value_or(0);
    if (keys_.contains("step")) atoms_.step = header.whole(keys_["step"], "the step", 0, max_id);
    set_box_from_edges(atoms_, edges, origin, header);
    sort_by_id(atoms_);
    return std::move(atoms_);
  }

 private:
  Index count() const {
    return lines_.whole(lines_.bare(), "a frame's number of atoms", 0, max_atoms);
  }

  Words words_of(const std::string& key) {
    Words words;
    split_words(keys_[key], words, " \t[]{},");
    return words;
  }

  /// Parses the value of a key as `Count` 3-vectors.
  template <std::size_t Count>
  std::array<Vector3, Count> vectors(const std::string& key) {
    const Words words = words_of(key);
    lines_.require(words.size() == 3 * Count, "the ", key, " has ", words.size(),
                   " numbers; it must have ", 3 * Count);
    std::array<Vector3, Count> all{};
    for (std::size_t k = 0; k < words.size(); ++k)
      all[k / 3][static_cast<int>(k % 3)] = lines_.number(words[k], "a number of the " + key);
    return all;
  }

  /// Whether `pbc` is "T T F". Refuses any other boundary that is not periodic.
  bool is_two_dimensional() {
    std::string periodic;
    for (const std::string_view word : words_of("pbc"))
      periodic += std::string_view("Tt1").find(word[0]) != std::string_view::npos ? 'T' : 'F';
    lines_.require(periodic.empty() || periodic == "T" || periodic == "TTT" || periodic == "TTF",
                   "pbc is \"", keys_["pbc"],
                   "\"; the box must be periodic: T T T, or in two dimensions T T F");
    return periodic == "TTF";
  }

  /// Parses Properties, which is a list of name:type:width.
  AtomColumns find_columns() {
    const std::string properties =
        lower_case(keys_.contains("properties") ? keys_["properties"] : "species:S:1:pos:R:3");
    const Words parts = split(properties, ':');
    lines_.require(parts.size() % 3 == 0, "Properties must be name:kind:columns, and so on");
    AtomColumns columns;
    std::map<std::string_view, std::pair<std::size_t, Index>> properties_by_name;
    for (std::size_t k = 0; k < parts.size(); k += 3) {
      const Index width = lines_.whole(parts[k + 2], "a property's number of columns", 1, 1 << 20);
      properties_by_name[parts[k]] = {std::exchange(columns.width, columns.width + to_size(width)),
                                      width};
    }
    const auto find = [&](Index width,
                          std::initializer_list<std::string_view> names) -> AtomColumns::Column {
      for (const std::string_view name : names) {
        if (!properties_by_name.contains(name)) continue;
        lines_.require(properties_by_name[name].second == width, "the property ", name,
                       " must have ", width, " columns");
        return properties_by_name[name].first;
      }
      return {};
    };
    const auto find_vector = [&](std::initializer_list<std::string_view> names) {
      const AtomColumns::Column first = find(3, names);
      return first ? AtomColumns::three_from(*first) : AtomColumns::VectorColumns{};
    };
    columns = {columns.width,
               find(1, {"id"}),
               find(1, {"type"}),
               find(1, {"species", "element"}),
               find(1, {"masses", "mass"}),
               find(1, {"initial_charges", "charges", "charge", "q"}),
               find_vector({"pos", "positions"}),
               find_vector({"velo", "vel", "velocities", "velocity"}),
               find_vector({"image", "travel"}),
               {find(1, {"bonds"}), find(1, {"angles"}), find(1, {"dihedrals"})}};
    lines_.require(columns.species || columns.type || !properties_by_name.contains("z"),
                   "the atoms have a Z, but no species or type");
    // Momenta take precedence: ASE updates them, but copies any column of velocities unchanged.
    has_momenta_ = properties_by_name.contains("momenta") && (columns.mass || !columns.velocity[0]);
    if (has_momenta_) columns.velocity = find_vector({"momenta"});
    lines_.require(columns.position[0].has_value(), "Properties has no pos:R:3");
    return columns;
  }

  /// Turns the momenta into velocities. ASE omits masses that are the elements' standard ones,
  /// which are unknown here, except that its dummy element X has mass 1.
  void divide_by_masses(const Lines& header) {
    const bool dummies = std::all_of(atoms_.species.begin(), atoms_.species.end(),
                                     [](const std::string& name) { return name == "X"; });
    for (Index i = 0; i < atoms_.size(); ++i) {
      Vector3& v = atoms_.velocities[to_size(i)];
      header.require(!atoms_.masses.empty() || dummies || squared(v) == 0,
                     "there are momenta but no masses; in ASE, call set_masses before writing");
      for (double& component : v.values) component /= atoms_.mass(atoms_.type(i));
    }
  }

  Lines& lines_;
  Atoms atoms_;
  std::map<std::string, std::string> keys_;
  bool has_momenta_ = false;
};

/// The chemical symbol to write for a type. Other programs need an element, so a type without a
/// species gets a noble gas.
inline std::string species_of(const Atoms& atoms, int type) {
  constexpr const char* gases[] = {"Ar", "Ne", "Kr", "Xe", "He", "Rn"};
  const auto offset = to_size(type - 1);
  if (offset >= atoms.species.size() || atoms.species[offset].empty())
    return offset < std::size(gases) ? gases[offset] : "X";
  std::string name = atoms.species[offset];
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return c <= ' ' || c == '#'; }, '_');
  return name;
}

/// Writes one frame. It has momenta and masses, because ASE derives its velocities from those.
inline void write_xyz(TextWriter& out, const Atoms& atoms) {
  const PeriodicBox& box = atoms.box;
  const auto edge = [&](const Vector3& which) { return join(box.span(which).values, " "); };
  out.line(atoms.size());
  out.line(
      concat("Lattice=\"", edge({1, 0, 0}), ' ', edge({0, 1, 0}), ' ', edge({0, 0, 1}),
             "\" Origin=\"", join(box.origin.values, " "),
             "\" Properties=species:S:1:pos:R:3:momenta:R:3:masses:R:1:id:I:1:type:I:1:image:I:3 "
             "pbc=\"T T ",
             box.dimensions == 3 ? 'T' : 'F', "\" Step=", atoms.step, " Time=", atoms.time));
  for (Index i = 0; i < atoms.size(); ++i) {
    const double mass = atoms.mass(atoms.type(i));
    out.line(species_of(atoms, atoms.type(i)), atoms.positions[to_size(i)],
             times(mass, atoms.velocity(i)), mass, atoms.id(i), atoms.type(i), atoms.image(i));
  }
}

}  // namespace ergodyn::detail::md
