// Reads and writes LAMMPS's text dumps of the styles atom and custom. Each frame is a series of
// "ITEM:" blocks, of which the last, "ITEM: ATOMS", names the columns of the lines that follow.
#pragma once

#include <ergodyn/models/md/detail/text_formats.hpp>

namespace ergodyn::detail::md {

/// A dump gives the bounds of the orthogonal box that encloses a tilted cell. Returns how far the
/// tilts move the lower and the upper bound along an axis.
inline std::pair<double, double> overhang(const Vector3& tilts, int axis) {
  if (axis == 0) return std::minmax({0.0, tilts[0], tilts[1], tilts[0] + tilts[1]});
  return std::minmax({0.0, axis == 1 ? tilts[2] : 0.0});
}

/// Reads one frame of a dump. Errors are InputErrors that name the file and the line.
class DumpReader : AtomsReader {
 public:
  using AtomsReader::AtomsReader;

  /// `frame` counts from 0, or back from the end if it is negative.
  Atoms read(Index frame) {
    seek_frame(frame, [&] { return read_header(); });
    find_columns();
    const Lines header = lines_;
    read_frame_atoms();
    if (scaled_) {
      for (Vector3& position : atoms_.positions) {
        const Vector3 edges = std::exchange(position, origin_);
        for (int axis = 0; axis < 3; ++axis)
          position = plus_times(position, edges[axis], edges_[to_size(axis)]);
      }
    }
    set_box_from_edges(atoms_, edges_, origin_, header);
    return finish();
  }

 private:
  /// Reads from a frame's first line to its "ITEM: ATOMS". Returns false if the file ends sooner.
  bool read_header() {
    atom_count_ = 0;
    bool has_box = false;
    do {
      const std::string item = lower_case(join(lines_.words(), " "));
      const bool is_cut_short = item.size() < 5 && std::string_view("item:").starts_with(item);
      if (is_cut_short && !Lines(lines_).next_nonblank()) return false;
      lines_.require(item.starts_with("item:"),
                     "an ITEM should start here; is the number of atoms right?");
      const std::string_view name = trimmed(std::string_view(item).substr(5));
      if (name.starts_with("atoms")) {
        lines_.require(has_box, "the frame has no BOX BOUNDS");
        return true;
      }
      if (name.starts_with("box bounds")) {
        if (!(has_box = read_box(name))) return false;
        continue;
      }
      if (!lines_.next_nonblank()) return false;
      const std::string_view value = lines_.bare();
      if (name == "timestep") atoms_.step = lines_.whole(value, "the step", 0, max_id);
      if (name == "time") atoms_.time = lines_.number(value, "the time");
      if (name == "number of atoms")
        atom_count_ = lines_.whole(value, "the number of atoms", 0, max_atoms);
      if (name == "units") set_units(value);
      lines_.require(name != "number of entries", "this is a dump of bonds or pairs, not of atoms");
    } while (lines_.next_nonblank());
    return false;
  }

  /// Reads the three lines after "ITEM: BOX BOUNDS". Returns false if the file ends sooner.
  bool read_box(std::string_view name) {
    const bool general = name.find("abc origin") != std::string_view::npos;
    const bool tilted = name.find("xy xz yz") != std::string_view::npos;
    int boundaries = 0;
    for (const std::string_view word : split(name, ' ')) {
      const bool is_boundary = word.size() == 2 && word.find_first_not_of("pfsm") == word.npos;
      if (is_boundary && boundaries < 3) atoms_.box.open[boundaries++] = word != "pp";
    }
    std::array<Array<double, 4>, 3> rows{};
    for (Array<double, 4>& row : rows) {
      if (!lines_.next_nonblank() || !Lines(lines_).next_nonblank()) return false;
      lines_.require_words(general ? 4 : (tilted ? 3 : 2), "a line of the bounds");
      for (int k = 0; k < std::ssize(lines_.words()); ++k)
        row[k] = number_at(to_size(k), "a bound");
    }
    if (general) {
      for (std::size_t k = 0; k < 3; ++k) edges_[k] = {rows[k][0], rows[k][1], rows[k][2]};
      origin_ = {rows[0][3], rows[1][3], rows[2][3]};
      return true;
    }
    const Vector3 tilts{rows[0][2], rows[1][2], rows[2][2]};
    edges_ = {{{}, {tilts[0], 0, 0}, {tilts[1], tilts[2], 0}}};
    for (int axis = 0; axis < 3; ++axis) {
      const auto [below, above] = overhang(tilts, axis);
      origin_[axis] = rows[to_size(axis)][0] - below;
      edges_[to_size(axis)][axis] = rows[to_size(axis)][1] - above - origin_[axis];
      lines_.require(edges_[to_size(axis)][axis] > 0, "the box must end after it begins");
    }
    return true;
  }

  /// Parses "ITEM: ATOMS". Positions may be wrapped (x), unwrapped (xu), scaled (xs), or both
  /// (xsu). Image flags are ignored for unwrapped positions, which already include them.
  void find_columns() {
    const std::string item = lower_case(lines_.bare());
    Words names;
    split_words(std::string_view(item).substr(item.find("atoms") + 5), names);
    const auto column = [&](const std::string& name) -> AtomColumns::Column {
      const auto found = std::find(names.begin(), names.end(), name);
      return found == names.end() ? AtomColumns::Column{} : to_size(found - names.begin());
    };
    // A dump in two dimensions may have no z.
    const auto vector_columns = [&](const std::string& before, const std::string& after) {
      const AtomColumns::VectorColumns found{
          column(before + 'x' + after), column(before + 'y' + after), column(before + 'z' + after)};
      return found[0] && found[1] ? found : AtomColumns::VectorColumns{};
    };
    columns_ = AtomColumns{.width = names.size(),
                           .id = column("id"),
                           .type = column("type"),
                           .species = column("element"),
                           .mass = column("mass"),
                           .charge = column("q") ? column("q") : column("d_charge"),
                           .molecule = column("mol")};
    find_properties(names.size());
    columns_.velocity = vector_columns("v", "");
    columns_.image = vector_columns("i", "");
    for (const std::string kind : {"", "u", "s", "su"}) {
      if (columns_.position[0]) break;
      columns_.position = vector_columns("", kind);
      scaled_ = kind.starts_with('s');
      if (columns_.position[0] && kind.ends_with('u')) columns_.image = {};
    }
    lines_.require(columns_.position[0].has_value(),
                   "the columns have no positions: x, xu, xs or xsu, and the same for y and z");
    if (!columns_.position[2]) atoms_.box.dimensions = 2;
    lines_.require(!columns_.position[2] || columns_.velocity[2] ||
                       !(column("vx") || column("vy") || column("vz")),
                   "the columns have only some of vx, vy and vz");
  }

  /// Finds the columns `diameter` and `d_NAME` among the last `width` words of "ITEM: ATOMS".
  void find_properties(std::size_t width) {
    const Words& words = lines_.words();
    for (std::size_t column = 0; column < width; ++column) {
      const std::string_view word = words[words.size() - width + column];
      if (word == "diameter") columns_.properties["diameter"] = column;
      if (word.starts_with("d_") && word != "d_charge" && is_property_name(word.substr(2)))
        columns_.properties.emplace(word.substr(2), column);
    }
  }

  bool scaled_ = false;  ///< whether the positions are fractions of the edges
};

/// The name of a property's column in a dump. LAMMPS has its own names for two of them.
inline std::string dump_column(const std::string& property) {
  if (property == "charge") return "q";
  return property == "diameter" ? property : "d_" + property;
}

/// The line "ITEM: ATOMS" of a layout.
inline std::string dump_columns(const FrameLayout& layout) {
  std::string line =
      concat("ITEM: ATOMS id type ", layout.wrapped ? "x y z ix iy iz" : "xu yu zu",
             " vx vy vz mass", layout.molecules ? " mol" : "", layout.elements ? " element" : "");
  for (const std::string& property : layout.properties) line += ' ' + dump_column(property);
  return line;
}

/// Writes one frame, in the style `custom`. It has no "ITEM: UNITS" or "ITEM: TIME", because
/// MDAnalysis expects exactly nine lines before the atoms. `atoms` gives only what `frame` lacks.
inline void write_dump(TextWriter& out, const Atoms& atoms, const AtomsFrame& frame,
                       const FrameLayout& layout) {
  const std::vector<const double*> properties = layout.property_values(atoms);
  const std::vector<std::string> species = layout.species_names(atoms);
  const PeriodicBox& box = frame.box;
  out.line(concat("ITEM: TIMESTEP\n", frame.step, "\nITEM: NUMBER OF ATOMS\n", frame.size()));
  out.add(box.tilted() ? "ITEM: BOX BOUNDS xy xz yz" : "ITEM: BOX BOUNDS");
  for (int axis = 0; axis < 3; ++axis)
    out.add(axis < box.dimensions && box.open[axis] ? "ff" : "pp");
  out.line();
  for (int axis = 0; axis < 3; ++axis) {
    const auto [below, above] = overhang(box.tilts, axis);
    const std::string bounds =
        concat(box.origin[axis] + below, ' ', box.origin[axis] + box.lengths[axis] + above);
    box.tilted() ? out.line(bounds, box.tilts[axis]) : out.line(bounds);
  }
  out.line(dump_columns(layout));
  out.lines(frame.size(), [&](TextLines& text, Index i) {
    text.add(atoms.id(i), atoms.type(i), layout.position(frame, i));
    if (layout.wrapped) text.add(frame.image(i));
    text.add(frame.velocity(i), atoms.mass(atoms.type(i)));
    if (layout.molecules) text.add(atoms.molecules[to_size(i)]);
    if (layout.elements) text.add(species[to_size(atoms.type(i) - 1)]);
    for (const double* values : properties) text.add(values[i]);
    text.line();
  });
}

}  // namespace ergodyn::detail::md
