// LAMMPS's text dumps, of the styles atom and custom.
#pragma once

#include <ergodyn/models/md/detail/atom_table.hpp>

namespace ergodyn::detail::md {

/// A dump's bounds are those of the upright box around the cell, which a tilt moves out by this.
inline std::pair<double, double> overhang(const Vector3& tilts, int axis) {
  if (axis == 0) return std::minmax({0.0, tilts[0], tilts[1], tilts[0] + tilts[1]});
  return std::minmax({0.0, axis == 1 ? tilts[2] : 0.0});
}

class DumpReader {
 public:
  explicit DumpReader(Lines& lines) : lines_(lines) {}

  Atoms read(Index frame) {
    atoms_.frame = seek_frame(lines_, frame, [&](Lines& /*same*/) {
      bool whole = read_head();
      for (Index i = 0; whole && i < count_; ++i) whole = lines_.next_filled();
      return whole;
    });
    read_head();
    const AtomColumns columns = name_columns();
    const Lines head = lines_;
    AtomTable table(atoms_, columns);
    for (Index i = 0; i < count_ && lines_.next_filled(); ++i) table.add(lines_);
    table.finish();
    if (scaled_) {
      for (Vector3& at : atoms_.positions) {
        const Vector3 edges = std::exchange(at, origin_);
        for (int axis = 0; axis < 3; ++axis)
          at = plus_times(at, edges[axis], edges_[to_size(axis)]);
      }
    }
    set_edges(atoms_, edges_, origin_, head);
    sort_by_id(atoms_);
    return std::move(atoms_);
  }

 private:
  /// From a frame's first line to the names of its columns. Returns false if the file ends first.
  bool read_head() {
    count_ = 0;
    bool has_box = false;
    do {
      const std::string item = lower_case(join(lines_.words(), " "));
      if (!item.starts_with("item:") && !Lines(lines_).next_filled() &&
          std::string_view("item:").starts_with(item))
        return false;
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
      if (!lines_.next_filled()) return false;
      const std::string_view value = lines_.bare();
      if (name == "timestep") atoms_.step = lines_.whole(value, "the step", 0, most_id);
      if (name == "time") atoms_.time = lines_.number(value, "the time");
      if (name == "number of atoms")
        count_ = lines_.whole(value, "the number of atoms", 0, most_atoms);
      lines_.require(name != "units" || value == "lj", "the units are ", value,
                     "; only reduced ones, lj, can be run");
      lines_.require(name != "number of entries", "this is a dump of bonds or pairs, not of atoms");
    } while (lines_.next_filled());
    return false;
  }

  bool read_box(std::string_view name) {
    const bool general = name.find("abc origin") != std::string_view::npos;
    const bool tilted = name.find("xy xz yz") != std::string_view::npos;
    for (const std::string_view word : split(name, ' ')) {
      lines_.require(word.size() != 2 || word.find_first_not_of("fsm") != std::string_view::npos,
                     "the box has the boundary ", word, "; it must be periodic, pp");
    }
    std::array<Array<double, 4>, 3> rows{};
    for (Array<double, 4>& row : rows) {
      if (!lines_.next_filled() || !Lines(lines_).next_filled()) return false;
      lines_.require_words(general ? 4 : (tilted ? 3 : 2), "a line of the bounds");
      for (int k = 0; k < std::ssize(lines_.words()); ++k)
        row[k] = lines_.number(lines_.words()[to_size(k)], "a bound");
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

  AtomColumns name_columns() {
    const std::string item = lower_case(lines_.bare());
    Words names;
    split_words(std::string_view(item).substr(item.find("atoms") + 5), names);
    const auto one = [&](const std::string& name) -> AtomColumns::One {
      const auto found = std::find(names.begin(), names.end(), name);
      return found == names.end() ? AtomColumns::One{} : to_size(found - names.begin());
    };
    // A dump in two dimensions may have no z.
    const auto three = [&](const std::string& before, const std::string& after) {
      const AtomColumns::Three found{one(before + 'x' + after), one(before + 'y' + after),
                                     one(before + 'z' + after)};
      return found[0] && found[1] ? found : AtomColumns::Three{};
    };
    AtomColumns columns{names.size(), one("id"), one("type"),    one("element"), one("mass"),
                        one("q"),     {},        three("v", ""), three("i", "")};
    for (const std::string kind : {"", "u", "s", "su"}) {
      if (columns.position[0]) break;
      columns.position = three("", kind);
      scaled_ = kind.starts_with('s');
      if (columns.position[0] && kind.ends_with('u')) columns.image = {};
    }
    lines_.require(columns.position[0].has_value(),
                   "the columns have no positions: x, xu, xs or xsu, and the same for y and z");
    if (!columns.position[2]) atoms_.box.dimensions = 2;
    lines_.require(
        !columns.position[2] || columns.velocity[2] || !(one("vx") || one("vy") || one("vz")),
        "the columns have only some of vx, vy and vz");
    return columns;
  }

  Lines& lines_;
  Atoms atoms_;
  Index count_ = 0;
  std::array<Vector3, 3> edges_{};
  Vector3 origin_{};
  bool scaled_ = false;
};

template <class Sink>
void print_dump(Printer<Sink>& out, const Atoms& atoms) {
  const PeriodicBox& box = atoms.box;
  out.line(concat("ITEM: TIMESTEP\n", atoms.step, "\nITEM: NUMBER OF ATOMS\n", atoms.size()));
  out.line(box.tilted() ? "ITEM: BOX BOUNDS xy xz yz" : "ITEM: BOX BOUNDS", "pp pp pp");
  for (int axis = 0; axis < 3; ++axis) {
    const auto [below, above] = overhang(box.tilts, axis);
    const std::string bounds =
        concat(box.origin[axis] + below, ' ', box.origin[axis] + box.lengths[axis] + above);
    box.tilted() ? out.line(bounds, box.tilts[axis]) : out.line(bounds);
  }
  out.line("ITEM: ATOMS id type x y z ix iy iz vx vy vz mass");
  for (Index i = 0; i < atoms.size(); ++i)
    out.line(atoms.id(i), atoms.type(i), atoms.positions[to_size(i)], atoms.image(i),
             atoms.velocity(i), atoms.mass(atoms.type(i)));
}

}  // namespace ergodyn::detail::md
