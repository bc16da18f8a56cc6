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
class XyzReader : AtomsReader {
 public:
  using AtomsReader::AtomsReader;

  /// `frame` counts from 0, or back from the end if it is negative.
  Atoms read(Index frame) {
    seek_frame(frame, [&] {
      atom_count_ = lines_.whole(lines_.bare(), "a frame's number of atoms", 0, max_atoms);
      return lines_.next();
    });
    const Lines header = lines_;
    keys_ = xyz_keys(lines_.line());
    lines_.require(keys_.contains("lattice"),
                   "there is no Lattice=\"...\" here, and so no periodic box");
    edges_ = vectors("lattice", 3);
    origin_ = keys_.contains("origin") ? vectors("origin", 1)[0] : Vector3{};
    read_boundaries();
    find_columns();
    read_frame_atoms();
    if (has_momenta_) divide_by_masses(header);
    atoms_.time = parse_number(keys_["time"]).value_or(0);
    if (keys_.contains("step")) atoms_.step = header.whole(keys_["step"], "the step", 0, max_id);
    set_box_from_edges(atoms_, edges_, origin_, header);
    return std::move(atoms_);
  }

 private:
  Words words_of(const std::string& key) {
    Words words;
    split_words(keys_[key], words, " \t[]{},");
    return words;
  }

  /// Parses the value of a key as `count` vectors, at most three.
  std::array<Vector3, 3> vectors(const std::string& key, std::size_t count) {
    const Words words = words_of(key);
    lines_.require(words.size() == 3 * count, "the ", key, " has ", words.size(),
                   " numbers; it must have ", 3 * count);
    std::array<Vector3, 3> all{};
    for (std::size_t k = 0; k < words.size(); ++k)
      all[k / 3][static_cast<int>(k % 3)] = lines_.number(words[k], "a number of the " + key);
    return all;
  }

  /// Reads `pbc`. "T T F" means two dimensions; any other boundary must be periodic.
  void read_boundaries() {
    std::string periodic;
    for (const std::string_view word : words_of("pbc"))
      periodic += std::string_view("Tt1").find(word[0]) != std::string_view::npos ? 'T' : 'F';
    lines_.require(is_among(periodic, {"", "T", "TTT", "TTF"}), "pbc is \"", keys_["pbc"],
                   "\"; the box must be periodic: T T T, or in two dimensions T T F");
    if (periodic != "TTF") return;
    atoms_.box.dimensions = 2;
    if (squared(edges_[2]) == 0) edges_[2][2] = 1;
  }

  /// Parses Properties, which is a list of name:type:width.
  void find_columns() {
    keys_.emplace("properties", "species:S:1:pos:R:3");  // the default
    const std::string properties = lower_case(keys_["properties"]);
    const Words parts = split(properties, ':');
    lines_.require(parts.size() % 3 == 0, "Properties must be name:kind:columns, and so on");
    std::map<std::string_view, Range> listed;  // the columns of each property
    for (std::size_t k = 0; k < parts.size(); k += 3) {
      const Index width = lines_.whole(parts[k + 2], "a property's number of columns", 1, 1 << 20);
      listed[parts[k]] = {static_cast<Index>(columns_.width), width};
      columns_.width += to_size(width);
    }
    const auto find = [&](const Words& names, Index width = 1) -> AtomColumns::Column {
      for (const std::string_view name : names) {
        if (!listed.contains(name)) continue;
        lines_.require(listed[name].count == width, "the property ", name, " must have ", width,
                       " columns");
        return to_size(listed[name].begin);
      }
      return {};
    };
    const auto find_vector = [&](const Words& names) {
      const AtomColumns::Column first = find(names, 3);
      return first ? AtomColumns::three_from(*first) : AtomColumns::VectorColumns{};
    };
    columns_.id = find({"id"});
    columns_.type = find({"type"});
    columns_.species = find({"species", "element"});
    columns_.mass = find({"masses", "mass"});
    columns_.charge = find({"initial_charges", "charges", "charge", "q"});
    columns_.position = find_vector({"pos", "positions"});
    columns_.velocity = find_vector({"velo", "vel", "velocities", "velocity"});
    columns_.image = find_vector({"image", "travel"});
    columns_.topology = {find({"bonds"}), find({"angles"}), find({"dihedrals"})};
    lines_.require(columns_.species || columns_.type || !listed.contains("z"),
                   "the atoms have a Z, but no species or type");
    // Momenta take precedence: ASE updates them, but copies any column of velocities unchanged.
    has_momenta_ = listed.contains("momenta") && (columns_.mass || !columns_.velocity[0]);
    if (has_momenta_) columns_.velocity = find_vector({"momenta"});
    lines_.require(columns_.position[0].has_value(), "Properties has no pos:R:3");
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
  for (char& c : name) c = static_cast<unsigned char>(c) <= ' ' || c == '#' ? '_' : c;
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
