// What the text formats share: a line for each atom, whose columns the format has named.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>
#include <ergodyn/io/detail/lines.hpp>

#include <map>
#include <numeric>

namespace ergodyn::detail::md {

inline constexpr Index most_id = (Index{1} << 53) - 1;
inline constexpr Index most_atoms = Buckets<Kokkos::DefaultHostExecutionSpace>::most;

/// Where each thing is on a line, if it is.
struct AtomColumns {
  using One = std::optional<std::size_t>;
  using Three = std::array<One, 3>;

  std::size_t width = 0;
  One id{}, type{}, species{}, mass{}, charge{};
  Three position{}, velocity{}, image{};
  Three structure{};  ///< ASE's bonds, angles and dihedrals, with _ for none

  static Three from(std::size_t first) { return {first, first + 1, first + 2}; }
};

class AtomTable {
 public:
  /// `labels` are names that may stand for types.
  AtomTable(Atoms& atoms, const AtomColumns& columns,
            std::map<std::string, int, std::less<>> labels = {})
      : atoms_(atoms), columns_(columns), labels_(std::move(labels)) {}

  void add(Lines& lines) {
    lines.require_words(columns_.width, "an atom");
    const Words& words = lines.words();
    if (columns_.charge) {
      lines.require(lines.number(words[*columns_.charge], "the charge") == 0,
                    "this atom has a charge, ", words[*columns_.charge],
                    ", and a pair potential with a cutoff would leave it out");
    }
    for (const AtomColumns::One& column : columns_.structure)
      lines.require(!column || words[*column] == "_",
                    "this atom has bonds, which a pair potential would leave out");
    if (columns_.id) atoms_.ids.push_back(lines.whole(words[*columns_.id], "the id", 0, most_id));
    atoms_.positions.push_back(vector(lines, columns_.position, "a coordinate"));
    if (columns_.velocity[0])
      atoms_.velocities.push_back(vector(lines, columns_.velocity, "a velocity"));
    if (columns_.image[0]) {
      Array<int, 3>& image = atoms_.images.emplace_back();
      for (int axis = 0; axis < 3; ++axis) {
        if (const auto column = columns_.image[to_size(axis)])
          image[axis] = static_cast<int>(
              lines.whole(words[*column], "an image flag", -1000000000, 1000000000));
      }
    }
    add_type(lines);
  }

  /// Numbers the types that had no numbers by species and then mass, not by the order of the lines.
  void finish() {
    if (kinds_.empty()) return;
    std::vector<int> sorted(kinds_.size());
    std::size_t place = 0;
    for (const auto& [kind, type] : kinds_) {
      if (columns_.species) atoms_.species[place] = kind.first;
      if (columns_.mass) atoms_.masses[place] = kind.second;
      sorted[to_size(type - 1)] = static_cast<int>(++place);
    }
    for (int& type : atoms_.types) type = sorted[to_size(type - 1)];
  }

  int type_named(const Lines& lines, std::string_view word) const {
    const auto label = labels_.find(word);
    return label != labels_.end()
               ? label->second
               : static_cast<int>(lines.whole(word, "the type", 1, most_atom_types));
  }

 private:
  static Vector3 vector(Lines& lines, const AtomColumns::Three& columns, std::string_view name) {
    Vector3 vector{};
    for (int axis = 0; axis < 3; ++axis) {
      if (const auto column = columns[to_size(axis)])
        vector[axis] = lines.number(lines.words()[*column], name);
    }
    return vector;
  }

  /// Without a column of types, each species and mass is one.
  void add_type(Lines& lines) {
    const Words& words = lines.words();
    const std::string_view species = columns_.species ? words[*columns_.species] : "";
    const double mass = columns_.mass ? lines.number(words[*columns_.mass], "the mass") : 1;
    const bool numbered =
        !species.empty() && species.find_first_not_of("0123456789") == std::string_view::npos;
    const int type =
        columns_.type || numbered
            ? type_named(lines, columns_.type ? words[*columns_.type] : species)
            : kinds_.try_emplace({std::string(species), mass}, static_cast<int>(kinds_.size()) + 1)
                  .first->second;
    lines.require(type <= most_atom_types, "there are over ", most_atom_types,
                  " kinds of atom, by species and mass");
    lines.require(
        columns_.type || numbered == std::exchange(numbered_, numbered) || atoms_.types.empty(),
        "some species are numbers, and some are not");
    atoms_.types.push_back(type);
    const auto place = to_size(type - 1);
    if (!species.empty() && !numbered) {
      atoms_.species.resize(std::max(atoms_.species.size(), place + 1));
      atoms_.species[place] = species;
    }
    if (!columns_.mass) return;
    atoms_.masses.resize(std::max(atoms_.masses.size(), place + 1), 1);
    lines.require(!std::exchange(weighed_[place], true) || atoms_.masses[place] == mass, "type ",
                  type, " has the masses ", atoms_.masses[place], " and ", mass);
    atoms_.masses[place] = mass;
  }

  Atoms& atoms_;
  AtomColumns columns_;
  std::map<std::string, int, std::less<>> labels_;
  std::map<std::pair<std::string, double>, int> kinds_;
  std::array<bool, most_atom_types> weighed_{};
  bool numbered_ = false;
};

/// So that the order of a file's lines changes nothing.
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

/// Gives the atoms the box of any three edges, and turns it all so that the first is along x and
/// the second in the xy plane. Edges of the left hand are mirrored.
inline void set_edges(Atoms& atoms, const std::array<Vector3, 3>& edges, const Vector3& origin,
                      const Lines& lines) {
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
  const auto turned = [&](const Vector3& v) {
    return Vector3{dot(v, axes[0]), dot(v, axes[1]), dot(v, axes[2])};
  };
  const Vector3 b = turned(edges[1]);
  const Vector3 c = turned(edges[2]);
  atoms.box = {
      {turned(edges[0])[0], b[1], c[2]}, {b[0], c[0], c[1]}, turned(origin), atoms.box.dimensions};
  for (Vector3& at : atoms.positions) at = turned(at);
  for (Vector3& v : atoms.velocities) v = turned(v);
}

/// Goes to the start of a frame, counted from 0, or back from the end if negative. `pass(lines)`
/// goes from the first line of one to its last, and returns false if the file ends before that.
template <class Pass>
Index seek_frame(Lines& lines, Index wanted, const Pass& pass) {
  std::vector<Lines> starts;
  bool whole = true;
  while (whole && (wanted < 0 || std::ssize(starts) <= wanted) && lines.next_filled()) {
    starts.push_back(lines);
    whole = pass(lines);
  }
  const Index frame = wanted < 0 ? wanted + std::ssize(starts) : wanted;
  lines.require(frame >= 0 && frame < std::ssize(starts), "there is no frame ", wanted,
                "; the file has ", starts.size(), ", counted from 0");
  lines.require(whole || frame + 1 < std::ssize(starts), "the file is cut off in frame ", frame,
                frame > 0 ? "; an earlier frame can be chosen" : "");
  lines = starts[to_size(frame)];
  return frame;
}

/// Collects text, and passes it on in pieces.
template <class Sink>
class Printer {
 public:
  explicit Printer(const Sink& sink) : sink_(sink) {}

  /// The values, with blanks between.
  template <class... Values>
  void line(const Values&... values) {
    ((put(values), text_ += ' '), ...);
    if constexpr (sizeof...(values) > 0) text_.pop_back();
    text_ += '\n';
    if (text_.size() > 1U << 20U) finish();
  }

  void finish() {
    sink_(text_);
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

  const Sink& sink_;
  std::string text_;
};

}  // namespace ergodyn::detail::md
