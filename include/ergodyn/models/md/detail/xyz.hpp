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

/// The value in a file of a unit of mass × velocity. In physical units, a file's momenta are ASE's,
/// whose unit of time is Å √(amu/eV).
inline double xyz_momentum_factor(std::optional<Units> units) {
  constexpr double ase_seconds = 1.0180505671156725e-14;
  return units.value_or(Units::lj) == Units::lj ? 1 : ase_seconds / constants_of(*units).seconds;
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
    if (keys_.contains("unitstyle")) set_units(keys_["unitstyle"]);
    read_boundaries();
    read_lattice();
    find_columns();
    read_frame_atoms();
    if (atoms_.masses.empty() && has_physical_units()) take_standard_masses();
    if (has_momenta_) divide_by_masses(header);
    atoms_.time = parse_number(keys_["time"]).value_or(0);
    if (keys_.contains("step")) atoms_.step = header.whole(keys_["step"], "the step", 0, max_id);
    set_box_from_edges(atoms_, edges_, origin_, header);
    choose_dimensions();
    fit_missing_edges();
    return finish();
  }

 private:
  Words words_of(const std::string& key) {
    Words words;
    split_words(keys_[key], words, " \t[]{},");
    return words;
  }

  /// Parses the value of a key as `count` vectors, at most three.
  Edges vectors(const std::string& key, std::size_t count) {
    const Words words = words_of(key);
    lines_.require(words.size() == 3 * count, "the ", key, " has ", words.size(),
                   " numbers; it must have ", 3 * count);
    Edges all{};
    for (std::size_t k = 0; k < words.size(); ++k)
      all[k / 3][static_cast<int>(k % 3)] = lines_.number(words[k], "a number of the " + key);
    return all;
  }

  /// Reads `pbc`, which has a truth value for each axis, or one for all.
  void read_boundaries() {
    const Words words = words_of("pbc");
    lines_.require(words.size() != 2 && words.size() <= 3, "pbc is \"", keys_["pbc"],
                   "\"; it must have three values, such as T T F");
    for (std::size_t axis = 0; axis < 3 && !words.empty(); ++axis) {
      const std::string word = lower_case(words[axis % words.size()]);
      const bool open = is_one_of(word, {"f", "false", "0"});
      lines_.require(open || is_one_of(word, {"t", "true", "1"}), "pbc has the value ", word,
                     "; each must be T or F");
      atoms_.box.open[static_cast<int>(axis)] = open;
    }
  }

  /// Reads the edges and the origin. The edge of an open axis may be zero, and a file with three
  /// open axes needs no Lattice.
  void read_lattice() {
    const Array<bool, 3>& open = atoms_.box.open;
    lines_.require(keys_.contains("lattice") || (open[0] && open[1] && open[2]),
                   "there is no Lattice=\"...\" here, and so no periodic box; an isolated cluster "
                   "needs pbc=\"F F F\"");
    edges_ = keys_.contains("lattice") ? vectors("lattice", 3) : Edges{};
    origin_ = keys_.contains("origin") ? vectors("origin", 1)[0] : Vector3{};
    for (int axis = 0; axis < 3; ++axis) {
      is_missing_[axis] = open[axis] && squared(edges_[to_size(axis)]) == 0;
      if (is_missing_[axis]) edges_[to_size(axis)] = missing_edge(edges_, axis);
    }
  }

  /// Unless the caller or the file gives the dimensions, a slab that is open only along z has two
  /// if its atoms lie in one plane and stay in it.
  void choose_dimensions() {
    PeriodicBox& box = atoms_.box;
    bool flat = !box.open[0] && !box.open[1] && box.open[2];
    for (Index i = 0; flat && i < atoms_.size(); ++i)
      flat =
          atoms_.positions[to_size(i)][2] == atoms_.positions[0][2] && atoms_.velocity(i)[2] == 0;
    const std::string& stated = keys_["dimensions"];
    box.dimensions =
        dimensions_ != 0 ? dimensions_ : (stated == "2" || (flat && stated != "3") ? 2 : 3);
    if (box.dimensions == 2 && box.open[2]) box.tilts = {box.tilts[0], 0, 0};
  }

  /// An edge that the file lacks has length 1 so far. Makes it end half a unit beyond the atoms.
  void fit_missing_edges() {
    for (int axis = 0; axis < atoms_.box.dimensions; ++axis) {
      if (!is_missing_[axis]) continue;
      const auto [low, high] = fractional_extent(atoms_, axis);
      move_faces(atoms_.box, axis, low - 0.5, high + 0.5);
    }
  }

  /// Parses Properties, which is a list of name:type:width. Any real column of width 1 without a
  /// meaning of its own is a property of the atoms.
  void find_columns() {
    keys_.emplace("properties", "species:S:1:pos:R:3");  // the default
    const Words parts = split(keys_["properties"], ':');
    lines_.require(parts.size() % 3 == 0, "Properties must be name:kind:columns, and so on");
    std::map<std::string, Range> listed;  // the columns of each name, in lower case
    for (std::size_t k = 0; k < parts.size(); k += 3) {
      const Index width = lines_.whole(parts[k + 2], "a property's number of columns", 1, 1 << 20);
      const std::string name = lower_case(parts[k]);
      const std::string kind = lower_case(parts[k + 1]);
      listed[name] = {static_cast<Index>(columns_.width), width};
      if (width == 1 && kind == "r" && name != "charge" && is_property_name(name))
        columns_.properties.emplace(parts[k], columns_.width);
      if (width == 1 && kind == "i" && is_one_of(name, {"mol", "molecule", "mol-id"}))
        columns_.molecule = columns_.width;
      columns_.width += to_size(width);
    }
    const auto find = [&](const Words& names, Index width = 1) -> AtomColumns::Column {
      for (const std::string_view name : names) {
        const auto found = listed.find(std::string(name));
        if (found == listed.end()) continue;
        lines_.require(found->second.count == width, "the property ", name, " must have ", width,
                       " columns");
        return to_size(found->second.begin);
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
    const bool knows_masses = columns_.mass || has_physical_units();
    has_momenta_ = listed.contains("momenta") && (knows_masses || !columns_.velocity[0]);
    if (has_momenta_) columns_.velocity = find_vector({"momenta"});
    lines_.require(columns_.position[0].has_value(), "Properties has no pos:R:3");
  }

  bool has_physical_units() const { return atoms_.units.value_or(Units::lj) != Units::lj; }

  /// ASE omits masses that are the standard ones. Sets those, if each atom is a chemical element.
  void take_standard_masses() {
    std::vector<double> masses(atoms_.species.size(), 1);
    for (const int type : atoms_.types) {
      const auto offset = to_size(type - 1);
      const auto mass =
          offset < masses.size() ? standard_mass(atoms_.species[offset]) : std::nullopt;
      if (!mass) return;
      masses[offset] = *mass;
    }
    atoms_.masses = masses;
  }

  /// Turns the momenta into velocities. ASE's dummy element X has mass 1.
  void divide_by_masses(const Lines& header) {
    const double factor = xyz_momentum_factor(atoms_.units);
    const bool dummies = std::all_of(atoms_.species.begin(), atoms_.species.end(),
                                     [](const std::string& name) { return name == "X"; });
    for (Index i = 0; i < atoms_.size(); ++i) {
      Vector3& v = atoms_.velocities[to_size(i)];
      header.require(
          !atoms_.masses.empty() || dummies || squared(v) == 0, "there are momenta but no masses; ",
          has_physical_units() ? "" : "give the units, real or metal, for the standard masses, or ",
          "call ASE's set_masses before writing");
      for (double& component : v.values) component /= factor * atoms_.mass(atoms_.type(i));
    }
  }

  std::map<std::string, std::string> keys_;
  bool has_momenta_ = false;
  Array<bool, 3> is_missing_{};  ///< whether each edge is zero in the file
};

/// The value of the key Properties for a layout.
inline std::string xyz_columns(const FrameLayout& layout) {
  std::string list = concat("species:S:1:pos:R:3:momenta:R:3:masses:R:1:id:I:1:type:I:1",
                            layout.wrapped ? ":image:I:3" : "", layout.molecules ? ":mol:I:1" : "");
  for (const std::string& property : layout.properties) list += concat(':', property, ":R:1");
  return list;
}

/// Writes one frame. It has momenta and masses, because ASE derives its velocities from those.
/// `atoms` gives only what `frame` lacks.
inline void write_xyz(TextWriter& out, const Atoms& atoms, const AtomsFrame& frame,
                      const FrameLayout& layout) {
  const std::vector<const double*> properties = layout.property_values(atoms);
  const std::vector<std::string> species = layout.species_names(atoms);
  const PeriodicBox& box = frame.box;
  const auto edge = [&](const Vector3& which) { return join(box.span(which).values, " "); };
  const auto periodic = [&](int axis) {
    return axis < box.dimensions && !box.open[axis] ? 'T' : 'F';
  };
  out.line(frame.size());
  out.add(concat("Lattice=\"", edge({1, 0, 0}), ' ', edge({0, 1, 0}), ' ', edge({0, 0, 1}),
                 "\" Origin=\"", join(box.origin.values, " "),
                 "\" Properties=", xyz_columns(layout), " pbc=\"", periodic(0), ' ', periodic(1),
                 ' ', periodic(2), "\" Step=", frame.step, " Time=", frame.time));
  if (box.has_open_axis()) out.add(concat("Dimensions=", box.dimensions));
  if (atoms.units && !layout.wrapped) out.add(concat("UnitStyle=", unit_name(*atoms.units)));
  out.line();
  const double factor = xyz_momentum_factor(atoms.units);
  out.lines(frame.size(), [&](TextLines& text, Index i) {
    const double mass = atoms.mass(atoms.type(i));
    text.add(species[to_size(atoms.type(i) - 1)], layout.position(frame, i),
             times(factor * mass, frame.velocity(i)), mass, atoms.id(i), atoms.type(i));
    if (layout.wrapped) text.add(frame.image(i));
    if (layout.molecules) text.add(atoms.molecules[to_size(i)]);
    for (const double* values : properties) text.add(values[i]);
    text.line();
  });
}

}  // namespace ergodyn::detail::md
