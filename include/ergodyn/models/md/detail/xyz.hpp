// Extended XYZ, as libAtoms specifies it and ASE and OVITO use it.
#pragma once

#include <ergodyn/models/md/detail/atom_table.hpp>

namespace ergodyn::detail::md {

/// The key=value pairs of a frame's second line, with the keys in lower case.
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

class XyzReader {
 public:
  explicit XyzReader(Lines& lines) : lines_(lines) {}

  Atoms read(Index frame) {
    atoms_.frame = seek_frame(lines_, frame, [&](Lines& /*same*/) {
      const Index atoms = count();
      bool whole = lines_.next();
      for (Index i = 0; whole && i < atoms; ++i) whole = lines_.next_filled();
      return whole;
    });
    const Index atoms = count();
    lines_.next();
    const Lines head = lines_;
    keys_ = xyz_keys(lines_.line());
    lines_.require(keys_.contains("lattice"),
                   "there is no Lattice=\"...\" here, and so no periodic box");
    std::array<Vector3, 3> edges = vectors<3>("lattice");
    const Vector3 origin = keys_.contains("origin") ? vectors<1>("origin")[0] : Vector3{};
    if (flat()) {
      atoms_.box.dimensions = 2;
      if (squared(edges[2]) == 0) edges[2][2] = 1;
    }
    AtomTable table(atoms_, name_columns());
    for (Index i = 0; i < atoms && lines_.next_filled(); ++i) table.add(lines_);
    table.finish();
    if (momenta_) divide_by_masses(head);
    if (keys_.contains("time")) atoms_.time = parse_number(keys_["time"]).value_or(0);
    if (keys_.contains("step")) atoms_.step = head.whole(keys_["step"], "the step", 0, most_id);
    set_edges(atoms_, edges, origin, head);
    sort_by_id(atoms_);
    return std::move(atoms_);
  }

 private:
  Index count() const {
    return lines_.whole(lines_.bare(), "a frame's number of atoms", 0, most_atoms);
  }

  Words list(const std::string& key) {
    Words words;
    split_words(keys_[key], words, " \t[]{},");
    return words;
  }

  template <std::size_t Count>
  std::array<Vector3, Count> vectors(const std::string& key) {
    const Words words = list(key);
    lines_.require(words.size() == 3 * Count, "the ", key, " has ", words.size(),
                   " numbers; it must have ", 3 * Count);
    std::array<Vector3, Count> all{};
    for (std::size_t k = 0; k < words.size(); ++k)
      all[k / 3][static_cast<int>(k % 3)] = lines_.number(words[k], "a number of the " + key);
    return all;
  }

  bool flat() {
    std::string periodic;
    for (const std::string_view word : list("pbc"))
      periodic += std::string_view("Tt1").find(word[0]) != std::string_view::npos ? 'T' : 'F';
    lines_.require(periodic.empty() || periodic == "T" || periodic == "TTT" || periodic == "TTF",
                   "pbc is \"", keys_["pbc"],
                   "\"; the box must be periodic: T T T, or in two dimensions T T F");
    return periodic == "TTF";
  }

  AtomColumns name_columns() {
    const std::string properties =
        lower_case(keys_.contains("properties") ? keys_["properties"] : "species:S:1:pos:R:3");
    const Words parts = split(properties, ':');
    lines_.require(parts.size() % 3 == 0, "Properties must be name:kind:columns, and so on");
    AtomColumns columns;
    std::map<std::string_view, std::pair<std::size_t, Index>> places;
    for (std::size_t k = 0; k < parts.size(); k += 3) {
      const Index width = lines_.whole(parts[k + 2], "a property's number of columns", 1, 1 << 20);
      places[parts[k]] = {std::exchange(columns.width, columns.width + to_size(width)), width};
    }
    const auto find = [&](Index width,
                          std::initializer_list<std::string_view> names) -> AtomColumns::One {
      for (const std::string_view name : names) {
        if (!places.contains(name)) continue;
        lines_.require(places[name].second == width, "the property ", name, " must have ", width,
                       " columns");
        return places[name].first;
      }
      return {};
    };
    const auto three = [&](std::initializer_list<std::string_view> names) {
      const AtomColumns::One first = find(3, names);
      return first ? AtomColumns::from(*first) : AtomColumns::Three{};
    };
    columns = {columns.width,
               find(1, {"id"}),
               find(1, {"type"}),
               find(1, {"species", "element"}),
               find(1, {"masses", "mass"}),
               find(1, {"initial_charges", "charges", "charge", "q"}),
               three({"pos", "positions"}),
               three({"velo", "vel", "velocities", "velocity"}),
               three({"image", "travel"}),
               {find(1, {"bonds"}), find(1, {"angles"}), find(1, {"dihedrals"})}};
    lines_.require(columns.species || columns.type || !places.contains("z"),
                   "the atoms have a Z, but no species or type");
    // ASE changes only the momenta, and carries any other velocities along.
    momenta_ = places.contains("momenta") && (columns.mass || !columns.velocity[0]);
    if (momenta_) columns.velocity = three({"momenta"});
    lines_.require(columns.position[0].has_value(), "Properties has no pos:R:3");
    return columns;
  }

  /// ASE leaves out masses that are the elements' own. That of its dummy, X, is 1.
  void divide_by_masses(const Lines& head) {
    const bool dummies = std::all_of(atoms_.species.begin(), atoms_.species.end(),
                                     [](const std::string& name) { return name == "X"; });
    for (Index i = 0; i < atoms_.size(); ++i) {
      Vector3& v = atoms_.velocities[to_size(i)];
      head.require(!atoms_.masses.empty() || dummies || squared(v) == 0,
                   "there are momenta but no masses; in ASE, call set_masses before writing");
      for (double& part : v.values) part /= atoms_.mass(atoms_.type(i));
    }
  }

  Lines& lines_;
  Atoms atoms_;
  std::map<std::string, std::string> keys_;
  bool momenta_ = false;
};

/// Readers want an element, so a type without a name is a noble gas.
inline std::string species_of(const Atoms& atoms, int type) {
  constexpr const char* gases[] = {"Ar", "Ne", "Kr", "Xe", "He", "Rn"};
  const auto place = to_size(type - 1);
  if (place >= atoms.species.size() || atoms.species[place].empty())
    return place < std::size(gases) ? gases[place] : "X";
  std::string name = atoms.species[place];
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return c <= ' ' || c == '#'; }, '_');
  return name;
}

/// ASE takes velocities from the momenta.
template <class Sink>
void print_xyz(Printer<Sink>& out, const Atoms& atoms) {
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
