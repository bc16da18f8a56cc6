// The code that the readers and writers of LAMMPS data files, LAMMPS dumps and extended XYZ share.
// All three formats have one line for each atom. A format's reader finds out which columns hold
// what, and AtomLineReader parses the lines.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>
#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/io/detail/lines.hpp>

#include <map>
#include <numeric>

namespace ergodyn::detail::md {

/// The largest id or step that is read. Numbers are parsed as doubles, which are exact up to here.
inline constexpr Index max_id = (Index{1} << 53) - 1;
inline constexpr auto max_image_flag = static_cast<Index>(neighbours::max_image);

/// The column, from 0, of each property on an atom's line; empty for a property that the file
/// lacks.
struct AtomColumns {
  using Column = std::optional<std::size_t>;
  using VectorColumns = std::array<Column, 3>;

  std::size_t width = 0;  ///< columns on a line
  Column id{}, type{}, species{}, mass{}, charge{};
  VectorColumns position{}, velocity{}, image{};
  VectorColumns topology{};  ///< ASE's bonds, angles and dihedrals, where "_" means none

  static VectorColumns three_from(std::size_t first) { return {first, first + 1, first + 2}; }
};

/// Parses the atoms' lines into an Atoms. Errors are InputErrors that name the file and the line.
class AtomLineReader {
 public:
  /// `labels` are LAMMPS's type labels: names that may stand in the column of types.
  AtomLineReader(Atoms& atoms, const AtomColumns& columns,
                 std::map<std::string, int, std::less<>> labels = {})
      : atoms_(atoms), columns_(columns), labels_(std::move(labels)) {}

  /// Appends the atom on the present line. Refuses a charge or a bond.
  void add(Lines& lines) {
    lines.require_words(columns_.width, "an atom");
    const Words& words = lines.words();
    if (columns_.charge) {
      lines.require(lines.number(words[*columns_.charge], "the charge") == 0,
                    "this atom has a charge, ", words[*columns_.charge],
                    ", and a pair potential with a cutoff would leave it out");
    }
    for (const AtomColumns::Column& column : columns_.topology)
      lines.require(!column || words[*column] == "_",
                    "this atom has bonds, which a pair potential would leave out");
    if (columns_.id) atoms_.ids.push_back(lines.whole(words[*columns_.id], "the id", 0, max_id));
    atoms_.positions.push_back(vector(lines, columns_.position, "a coordinate"));
    if (columns_.velocity[0])
      atoms_.velocities.push_back(vector(lines, columns_.velocity, "a velocity"));
    if (columns_.image[0]) {
      Array<int, 3>& image = atoms_.images.emplace_back();
      for (int axis = 0; axis < 3; ++axis) {
        if (const auto column = columns_.image[to_size(axis)])
          image[axis] = static_cast<int>(
              lines.whole(words[*column], "an image flag", -max_image_flag, max_image_flag));
      }
    }
    add_type(lines);
  }

  /// Call after the last line. If the file has no type numbers, this numbers the types by species
  /// and then mass, so that the order of the lines does not matter.
  void finish() {
    if (unnumbered_types_.empty()) return;
    std::vector<int> sorted(unnumbered_types_.size());
    std::size_t offset = 0;
    for (const auto& [species_and_mass, type] : unnumbered_types_) {
      if (columns_.species) atoms_.species[offset] = species_and_mass.first;
      if (columns_.mass) atoms_.masses[offset] = species_and_mass.second;
      sorted[to_size(type - 1)] = static_cast<int>(++offset);
    }
    for (int& type : atoms_.types) type = sorted[to_size(type - 1)];
  }

  /// The type that a number or a label stands for.
  int type_named(const Lines& lines, std::string_view word) const {
    const auto label = labels_.find(word);
    return label != labels_.end()
               ? label->second
               : static_cast<int>(lines.whole(word, "the type", 1, max_atom_types));
  }

 private:
  static Vector3 vector(Lines& lines, const AtomColumns::VectorColumns& columns,
                        std::string_view name) {
    Vector3 vector{};
    for (int axis = 0; axis < 3; ++axis) {
      if (const auto column = columns[to_size(axis)])
        vector[axis] = lines.number(lines.words()[*column], name);
    }
    return vector;
  }

  /// Reads the atom's type, species and mass. Without a column of types, a species that is a number
  /// is the type, and otherwise each combination of species and mass is a type.
  void add_type(Lines& lines) {
    const Words& words = lines.words();
    const std::string_view species = columns_.species ? words[*columns_.species] : "";
    const double mass = columns_.mass ? lines.number(words[*columns_.mass], "the mass") : 1;
    const bool numbered =
        !species.empty() && species.find_first_not_of("0123456789") == std::string_view::npos;
    const int type = columns_.type || numbered
                         ? type_named(lines, columns_.type ? words[*columns_.type] : species)
                         : unnumbered_types_
                               .try_emplace({std::string(species), mass},
                                            static_cast<int>(unnumbered_types_.size()) + 1)
                               .first->second;
    lines.require(type <= max_atom_types, "there are over ", max_atom_types,
                  " kinds of atom, by species and mass");
    lines.require(
        columns_.type || numbered == std::exchange(numbered_, numbered) || atoms_.types.empty(),
        "some species are numbers, and some are not");
    atoms_.types.push_back(type);
    const auto offset = to_size(type - 1);
    if (!species.empty() && !numbered) {
      atoms_.species.resize(std::max(atoms_.species.size(), offset + 1));
      atoms_.species[offset] = species;
    }
    if (!columns_.mass) return;
    atoms_.masses.resize(std::max(atoms_.masses.size(), offset + 1), 1);
    lines.require(!std::exchange(has_mass_[offset], true) || atoms_.masses[offset] == mass, "type ",
                  type, " has the masses ", atoms_.masses[offset], " and ", mass);
    atoms_.masses[offset] = mass;
  }

  Atoms& atoms_;
  AtomColumns columns_;
  std::map<std::string, int, std::less<>> labels_;
  /// Provisional type of each species and mass.
  std::map<std::pair<std::string, double>, int> unnumbered_types_;
  std::array<bool, max_atom_types> has_mass_{};  ///< [type − 1]
  bool numbered_ = false;  ///< whether the previous atom's species was a number
};

/// Sorts the atoms by id, so that a run does not depend on the order of a file's lines.
inline void sort_by_id(Atoms& atoms) {
  if (std::is_sorted(atoms.ids.begin(), atoms.ids.end())) return;
  std::vector<std::size_t> order(atoms.ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return atoms.ids[a] < atoms.ids[b]; });
  const auto arrange = [&](auto& list) {
    const auto before = list;
    for (std::size_t i = 0; i < list.size(); ++i) list[i] = before[order[i]];
  };
  arrange(atoms.positions);
  arrange(atoms.velocities);
  arrange(atoms.types);
  arrange(atoms.images);
  arrange(atoms.ids);
}

/// Sets the box from any three edge vectors. The box, positions and velocities are rotated to
/// LAMMPS's form, with the first edge along x and the second in the xy plane. A left-handed cell is
/// mirrored.
inline void set_box_from_edges(Atoms& atoms, const std::array<Vector3, 3>& edges,
                               const Vector3& origin, const Lines& lines) {
  const auto dot = [](const Vector3& a, const Vector3& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  };
  std::array<Vector3, 3> axes{};
  for (std::size_t k = 0; k < 3; ++k) {
    Vector3 rest = edges[k];
    for (std::size_t j = 0; j < k; ++j) rest = plus_times(rest, -dot(rest, axes[j]), axes[j]);
    const double length = std::sqrt(squared(rest));
    lines.require(length > 1e-12 * std::sqrt(squared(edges[k])),
                  "the edges of the box enclose no volume");
    axes[k] = {rest[0] / length, rest[1] / length, rest[2] / length};
  }
  const auto rotated = [&](const Vector3& v) {
    return Vector3{dot(v, axes[0]), dot(v, axes[1]), dot(v, axes[2])};
  };
  const Vector3 b = rotated(edges[1]);
  const Vector3 c = rotated(edges[2]);
  atoms.box = {{rotated(edges[0])[0], b[1], c[2]},
               {b[0], c[0], c[1]},
               rotated(origin),
               atoms.box.dimensions};
  for (Vector3& position : atoms.positions) position = rotated(position);
  for (Vector3& v : atoms.velocities) v = rotated(v);
}

/// Moves `lines` to the first line of frame `wanted`, and returns that frame's number from 0. A
/// negative `wanted` counts back from the end. `skip_frame(lines)` must move from the first line of
/// a frame to its last, and return false if the file ends sooner.
template <class SkipFrame>
Index seek_frame(Lines& lines, Index wanted, const SkipFrame& skip_frame) {
  std::vector<Lines> starts;
  bool complete = true;
  while (complete && (wanted < 0 || std::ssize(starts) <= wanted) && lines.next_nonblank()) {
    starts.push_back(lines);
    complete = skip_frame(lines);
  }
  const Index frame = wanted < 0 ? wanted + std::ssize(starts) : wanted;
  lines.require(frame >= 0 && frame < std::ssize(starts), "there is no frame ", wanted,
                "; the file has ", starts.size(), ", counted from 0");
  lines.require(complete || frame + 1 < std::ssize(starts), "the file is cut off in frame ", frame,
                frame > 0 ? "; an earlier frame can be chosen" : "");
  lines = starts[to_size(frame)];
  return frame;
}

/// Formats lines of text, and writes them to a file in large blocks. Call `flush` at the end.
class TextWriter {
 public:
  explicit TextWriter(const File& file) : file_(file) {}

  /// Writes one line, with spaces between the values. A 3-vector gives three values.
  template <class... Values>
  void line(const Values&... values) {
    ((put(values), text_ += ' '), ...);
    if constexpr (sizeof...(values) > 0) text_.pop_back();
    text_ += '\n';
    if (text_.size() > block_bytes) flush();
  }

  void flush() {
    file_.write(text_);
    text_.clear();
  }

 private:
  template <class T>
  void put(const Array<T, 3>& vector) {
    for (int axis = 0; axis < 3; ++axis) {
      append(text_, axis > 0 ? " " : "");
      append(text_, vector[axis]);
    }
  }

  template <class T>
  void put(const T& value) {
    append(text_, value);
  }

  static constexpr std::size_t block_bytes = 1U << 20U;

  const File& file_;
  std::string text_;
};

}  // namespace ergodyn::detail::md
