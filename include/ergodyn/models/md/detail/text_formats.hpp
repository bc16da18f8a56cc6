// The code that the readers and writers of LAMMPS data files, LAMMPS dumps and extended XYZ share.
// All three formats have one line for each atom. A format's reader derives from AtomsReader: it
// finds the box and which columns hold what, and leaves the atoms' lines to its base.
#pragma once

#include <ergodyn/models/md/detail/frame_layout.hpp>

#include <functional>
#include <map>
#include <numeric>

namespace ergodyn::detail::md {

/// The largest id or step that is read. Numbers are parsed as doubles, which are exact up to here.
inline constexpr Index max_id = (Index{1} << 53) - 1;
inline constexpr auto max_image_flag = static_cast<Index>(neighbours::max_image);

inline constexpr std::string_view digits = "0123456789";
inline bool has_digit(std::string_view word) { return word.find_first_of(digits) != word.npos; }
inline bool is_digits(std::string_view word) { return word.find_first_not_of(digits) == word.npos; }

/// The column, from 0, of each value on an atom's line; empty for a value that the file
/// lacks.
struct AtomColumns {
  using Column = std::optional<std::size_t>;
  using VectorColumns = std::array<Column, 3>;

  std::size_t width = 0;  ///< columns on a line
  Column id{}, type{}, species{}, mass{}, charge{}, molecule{};
  VectorColumns position{}, velocity{}, image{};
  VectorColumns topology{};  ///< ASE's bonds, angles and dihedrals, where "_" means none
  std::map<std::string, std::size_t> properties{};  ///< other than the charge, by name

  static VectorColumns three_from(std::size_t first) { return {first, first + 1, first + 2}; }
};

/// The base of the three readers. Errors are InputErrors that name the file and the line.
class AtomsReader {
 public:
  /// `dimensions` and `units` are those of ReadAtomsOptions.
  AtomsReader(const Lines& lines, int dimensions, std::optional<Units> units)
      : lines_(lines), atoms_{.units = units}, dimensions_(dimensions) {}

 protected:
  /// Moves to frame `wanted`, which counts back from the end if it is negative, and reads its
  /// header. `read_header()` must set `atom_count_`, and move from a frame's first line to the line
  /// before its atoms. It returns false if the file ends sooner.
  template <class ReadHeader>
  void seek_frame(Index wanted, const ReadHeader& read_header) {
    std::vector<Lines> starts;
    bool complete = true;
    while (complete && (wanted < 0 || std::ssize(starts) <= wanted) && lines_.next_nonblank()) {
      starts.push_back(lines_);
      complete = read_header();
      for (Index i = 0; complete && i < atom_count_; ++i) complete = lines_.next_nonblank();
    }
    const Index frame = atoms_.frame = wanted < 0 ? wanted + std::ssize(starts) : wanted;
    lines_.require(frame >= 0 && frame < std::ssize(starts), "there is no frame ", wanted,
                   "; the file has ", starts.size(), ", counted from 0");
    lines_.require(complete || frame + 1 < std::ssize(starts), "the file is cut off in frame ",
                   frame, frame > 0 ? "; an earlier frame can be chosen" : "");
    lines_ = starts[to_size(frame)];
    read_header();
  }

  /// Reads the atoms that follow a frame's header, and sorts them. If the file has no type numbers,
  /// the types are numbered by species and then mass, so that the order of the lines does not
  /// matter.
  void read_frame_atoms() {
    for (Index i = 0; i < atom_count_ && lines_.next_nonblank(); ++i) add_atom();
    sort_by_id();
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

  /// Appends the atom on the present line.
  void add_atom() {
    lines_.require_words(columns_.width, "an atom");
    const Words& words = lines_.words();
    if (columns_.charge)
      atoms_.properties["charge"].push_back(number_at(*columns_.charge, "the charge"));
    for (const auto& [name, column] : columns_.properties)
      atoms_.properties[name].push_back(parse_number(words[column]).value_or(HUGE_VAL));
    if (columns_.molecule) atoms_.molecules.push_back(molecule_at(*columns_.molecule));
    for (const AtomColumns::Column& column : columns_.topology)
      lines_.require(!column || words[*column] == "_",
                     "this atom has bonds, which are read only from a LAMMPS data file");
    if (columns_.id) atoms_.ids.push_back(lines_.whole(words[*columns_.id], "the id", 0, max_id));
    atoms_.positions.push_back(vector_at(columns_.position, "a coordinate"));
    if (columns_.velocity[0])
      atoms_.velocities.push_back(vector_at(columns_.velocity, "a velocity"));
    if (columns_.image[0]) {
      Array<int, 3>& image = atoms_.images.emplace_back();
      for (int axis = 0; axis < 3; ++axis) {
        if (const auto column = columns_.image[to_size(axis)])
          image[axis] = static_cast<int>(
              lines_.whole(words[*column], "an image flag", -max_image_flag, max_image_flag));
      }
    }
    add_type();
  }

  /// Sorts the atoms by id, so that a run does not depend on the order of a file's lines.
  void sort_by_id() {
    const std::vector<Index>& ids = atoms_.ids;
    if (std::is_sorted(ids.begin(), ids.end())) return;
    std::vector<std::size_t> order(ids.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](auto a, auto b) { return ids[a] < ids[b]; });
    const auto arrange = [&](auto& list) {
      const auto before = list;
      for (std::size_t i = 0; i < list.size(); ++i) list[i] = before[order[i]];
    };
    arrange(atoms_.positions);
    arrange(atoms_.velocities);
    arrange(atoms_.types);
    arrange(atoms_.images);
    arrange(atoms_.molecules);
    for (auto& property : atoms_.properties) arrange(property.second);
    arrange(atoms_.ids);
  }

  /// Returns the atoms, once they and their box are read. Drops the charges or molecule ids if all
  /// are 0, and any other column that is not all finite numbers.
  Atoms finish() {
    const auto all = [](const auto& list, const auto& holds) {
      return std::all_of(list.begin(), list.end(), holds);
    };
    std::erase_if(atoms_.properties, [&](const auto& property) {
      return property.first == "charge"
                 ? all(property.second, [](double charge) { return charge == 0; })
                 : !all(property.second, [](double value) { return std::isfinite(value); });
    });
    if (all(atoms_.molecules, [](Index id) { return id == 0; })) atoms_.molecules.clear();
    if (dimensions_ != 0) atoms_.box.dimensions = dimensions_;
    return std::move(atoms_);
  }

  Index molecule_at(std::size_t column) {
    return lines_.whole(lines_.words()[column], "the molecule id", -max_id, max_id);
  }

  /// Parses a column of the present line. An error calls the value `name`.
  double number_at(std::size_t column, std::string_view name) {
    return lines_.number(lines_.words()[column], name);
  }

  /// Parses three columns of the present line. A component without a column is 0.
  Vector3 vector_at(const AtomColumns::VectorColumns& columns, std::string_view name) {
    Vector3 vector{};
    for (int axis = 0; axis < 3; ++axis) {
      if (const auto column = columns[to_size(axis)]) vector[axis] = number_at(*column, name);
    }
    return vector;
  }

  /// The type that a number or a label stands for.
  int type_named(std::string_view word) const {
    if (const auto label = labels_.find(word); label != labels_.end()) return label->second;
    return static_cast<int>(lines_.whole(word, "the type", 1, max_atom_types));
  }

  /// Takes the units that the file states, which must agree with any that the caller gave.
  void set_units(std::string_view name) {
    const auto* const found = std::find(unit_names.begin(), unit_names.end(), lower_case(name));
    lines_.require(found != unit_names.end(), "the units are ", name,
                   "; they must be lj, real or metal");
    const auto units = static_cast<Units>(found - unit_names.begin());
    lines_.require(atoms_.units.value_or(units) == units, "the file's units are ", name, ", not ",
                   unit_name(atoms_.units.value_or(units)));
    atoms_.units = units;
  }

  Lines lines_;
  Atoms atoms_;
  int dimensions_;        ///< as the caller gives them; 0 leaves them to the file
  Index atom_count_ = 0;  ///< as the header gives it
  AtomColumns columns_;
  Edges edges_{{{}, {}, {0, 0, 1}}};  ///< of the box; a 2D data file may omit z
  Vector3 origin_{0, 0, -0.5};
  /// LAMMPS's type labels: names that may stand in the column of types.
  std::map<std::string, int, std::less<>> labels_;

 private:
  /// Reads the atom's type, species and mass. Without a column of types, a species that is a number
  /// is the type, and otherwise each combination of species and mass is a type.
  void add_type() {
    const Words& words = lines_.words();
    const std::string_view species = columns_.species ? words[*columns_.species] : "";
    const double mass = columns_.mass ? number_at(*columns_.mass, "the mass") : 1;
    const bool numbered = !species.empty() && is_digits(species);
    const int unused = static_cast<int>(unnumbered_types_.size()) + 1;
    const int type =
        columns_.type || numbered
            ? type_named(words[columns_.type ? *columns_.type : *columns_.species])
            : unnumbered_types_.try_emplace({std::string(species), mass}, unused).first->second;
    lines_.require(type <= max_atom_types, "there are over ", max_atom_types,
                   " kinds of atom, by species and mass");
    lines_.require(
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
    lines_.require(!std::exchange(has_mass_[offset], true) || atoms_.masses[offset] == mass,
                   "type ", type, " has the masses ", atoms_.masses[offset], " and ", mass);
    atoms_.masses[offset] = mass;
  }

  /// Provisional type of each species and mass.
  std::map<std::pair<std::string, double>, int> unnumbered_types_;
  std::array<bool, max_atom_types> has_mass_{};  ///< [type − 1]
  bool numbered_ = false;  ///< whether the previous atom's species was a number
};

/// Formats lines of text in memory.
struct TextLines {
  std::string text;

  /// Adds values to the present line, with spaces between them. A 3-vector gives three values.
  template <class... Values>
  void add(const Values&... values) {
    (put(values), ...);
  }

  /// Adds any further values to the present line, and ends it. A line must not be empty.
  template <class... Values>
  void line(const Values&... values) {
    add(values...);
    text.back() = '\n';
  }

 private:
  template <class T>
  void put(const Array<T, 3>& vector) {
    for (const T component : vector.values) put(component);
  }

  template <class T>
  void put(const T& value) {
    append(text, value);
    text += ' ';
  }
};

/// Formats lines of text, and writes them to a file in large blocks. Call `flush` at the end.
class TextWriter {
 public:
  /// The type of write_blocks_in_parallel. A caller that may use threads passes that function in,
  /// since md.hpp needs Kokkos alone.
  using WriteBlocks = void (*)(const File&, Index, const std::function<void(Index, std::string&)>&);

  explicit TextWriter(const File& file, WriteBlocks in_parallel = nullptr)
      : file_(file), in_parallel_(in_parallel) {}

  /// As TextLines::add.
  template <class... Values>
  void add(const Values&... values) {
    lines_.add(values...);
  }

  /// As TextLines::line.
  template <class... Values>
  void line(const Values&... values) {
    lines_.line(values...);
    flush_if_full();
  }

  /// Writes `count` lines in order. `format(lines, i)` adds line i to a TextLines, and may be
  /// called on several threads at once.
  template <class Format>
  void lines(Index count, const Format& format) {
    if (in_parallel_ == nullptr || count <= lines_per_block) {
      for (Index i = 0; i < count; ++i, flush_if_full()) format(lines_, i);
      return;
    }
    flush();
    in_parallel_(file_, ceil_div(count, lines_per_block), [&](Index block, std::string& text) {
      TextLines own{std::move(text)};  // so that no two threads' strings share a cache line
      const Index end = std::min(count, (block + 1) * lines_per_block);
      for (Index i = block * lines_per_block; i < end; ++i) format(own, i);
      text = std::move(own.text);
    });
  }

  void flush() {
    file_.write(lines_.text);
    lines_.text.clear();
  }

 private:
  static constexpr std::size_t block_bytes = 1U << 20U;
  static constexpr Index lines_per_block = 2048;

  void flush_if_full() {
    if (lines_.text.size() > block_bytes) flush();
  }

  const File& file_;
  WriteBlocks in_parallel_;
  TextLines lines_;
};

}  // namespace ergodyn::detail::md
