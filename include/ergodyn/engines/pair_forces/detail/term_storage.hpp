// The per-atom data of the terms: properties, and the partners in bonds and angles.
//
// They are constant, and are kept in the order of the atoms' numbers. After each sort a kernel
// copies them into the order of the rows, so that the force kernel's loads coalesce. It also finds
// each partner's row and nearest periodic image, which hold until the next sort.
#pragma once

#include <ergodyn/engines/pair_forces/detail/term_list.hpp>

namespace ergodyn::detail::pair_forces {

/// The partners of every atom, on the host, as TermArrays describes them. An atom's row has the
/// entries of its bonds, then of its special neighbours, and then of its angles.
class PartnerTable {
 public:
  enum Kind { bonds, special, angles, kinds };
  /// It bounds the memory, since every atom has room for as many partners as any other.
  static constexpr int max_width = 512;

  Array<int, kinds> widths{};
  std::vector<neighbours::SlotSource> entries;  ///< [number][k], with numbers as the particles

  PartnerTable() = default;

  /// Lists as special the neighbours whose weight is not 1. Throws an InputError past max_width.
  PartnerTable(const Atoms& atoms, const Vector3& special_weights) {
    if (atoms.bonds.groups.empty() && atoms.angles.groups.empty()) return;
    std::vector<std::vector<int>> bonded(to_size(atoms.size()));
    for (const auto& [pair, type] : atoms.bonds.groups) {
      bonded[to_size(pair[0])].push_back(static_cast<int>(pair[1]));
      bonded[to_size(pair[1])].push_back(static_cast<int>(pair[0]));
    }
    std::vector<Array<int, kinds>> counts(bonded.size());
    for_each_entry(atoms, bonded, special_weights, [&](Kind kind, Index atom, Index, int) {
      widths[kind] = std::max(widths[kind], ++counts[to_size(atom)][kind]);
      require(widths[kind] <= max_width, "atom ", atoms.id(atom), " has over ",
              kind == angles ? max_width / 2 : max_width,
              kind == bonds ? " bonds" : (kind == angles ? " angles" : " special neighbours"));
    });
    entries.assign(bonded.size() * to_size(width()), {-1, {}, 0});
    counts.assign(bonded.size(), {0, widths[bonds], widths[bonds] + widths[special]});
    for_each_entry(atoms, bonded, special_weights,
                   [&](Kind kind, Index atom, Index other, int tag) {
                     entries[to_size(atom * width() + counts[to_size(atom)][kind]++)] = {
                         static_cast<int>(other), {}, static_cast<std::uint8_t>(tag)};
                   });
  }

  int width() const { return widths[bonds] + widths[special] + widths[angles]; }

 private:
  /// Calls add(kind, atom, partner, type) for every entry.
  template <class Add>
  static void for_each_entry(const Atoms& atoms, const std::vector<std::vector<int>>& bonded,
                             const Vector3& weights, const Add& add) {
    for (const auto& [pair, type] : atoms.bonds.groups) {
      add(bonds, pair[0], pair[1], type - 1);
      add(bonds, pair[1], pair[0], type - 1);
    }
    for (const auto& [triple, type] : atoms.angles.groups) {
      add(angles, triple[1], triple[0], type - 1);
      add(angles, triple[1], triple[2], 0);
      for (const int end : {0, 2}) {
        add(angles, triple[end], triple[1], type - 1);
        add(angles, triple[end], triple[2 - end], TermArrays::far_end);
      }
    }
    // A breadth-first search from each atom, so that the shortest path to a neighbour counts.
    int depth = 3;
    while (depth > 0 && weights[depth - 1] == 1) --depth;
    std::vector<int> found;
    std::vector<int> found_from(bonded.size(), -1);
    for (int atom = 0; atom < atoms.size(); ++atom) {
      found.assign(1, found_from[to_size(atom)] = atom);
      std::size_t next = 0;
      for (int level = 0; level < depth; ++level) {
        for (const std::size_t end = found.size(); next < end; ++next) {
          for (const int other : bonded[to_size(found[next])]) {
            if (std::exchange(found_from[to_size(other)], atom) == atom) continue;
            found.push_back(other);
            if (weights[level] != 1) add(special, atom, other, level);
          }
        }
      }
    }
  }
};

/// The terms' tables by number; see AtomArrays::table_row.
struct TermTables {
  Rows<double> properties;
  neighbours::SlotSource* partners;  ///< [row][k], with numbers as the particles
  int columns;
  int width;        ///< of a row of partners
  int first_angle;  ///< in such a row
};

/// Gathers an atom's properties into its row, and notes which row it has.
struct GatherProperties {
  AtomArrays atoms;
  TermTables tables;
  Rows<double> by_index;
  int* rows_by_number;  ///< null if the atoms have no partners

  KOKKOS_FUNCTION void operator()(Index i) const {
    for (int k = 0; k < tables.columns; ++k)
      by_index(i, k) = tables.properties(atoms.table_row(i), k);
    if (rows_by_number != nullptr) rows_by_number[atoms.numbers[i]] = static_cast<int>(i);
  }
};

/// Finds the row and the periodic image of each of an atom's partners.
struct LocatePartners {
  AtomArrays atoms;
  TermTables tables;
  const int* rows_by_number;
  neighbours::SlotSource* by_index;  ///< [k][index]
  PeriodicBox box;
  Index capacity;  ///< the rows of `by_index`
  Index held;      ///< the rows that hold an atom or a ghost
  int* lacks_one;  ///< set to 1 if a partner is not among those; null if all atoms are

  KOKKOS_FUNCTION void operator()(Index i) const {
    const neighbours::SlotSource* const entries =
        tables.partners + atoms.table_row(i) * tables.width;
    const Vector3 own = atoms.positions[i];
    Vector3 previous{};
    for (int k = 0; k < tables.width; ++k) {
      neighbours::SlotSource entry = entries[k];
      if (entry.particle() >= 0) {
        const int row = rows_by_number[entry.particle()];
        if (lacks_one != nullptr && (row >= held || atoms.numbers[row] != entry.particle())) {
          *lacks_one = 1;
          return;
        }
        // The far end of an angle is sought next to the vertex, which is the entry before it.
        const bool far_end = k > tables.first_angle && (k - tables.first_angle) % 2 == 1 &&
                             entry.type() == TermArrays::far_end;
        const Vector3 image =
            box.nearest_image(difference(far_end ? previous : own, atoms.positions[row]));
        previous = atoms.positions[row] + box.span(image);
        entry = {row, vector_cast<int>(image), static_cast<std::uint8_t>(entry.type())};
      }
      by_index[k * capacity + i] = entry;
    }
  }
};

/// Owns those data on the device.
template <class Space>
class TermStorage {
 public:
  static double bytes_per_atom(const TermFacts& facts, const PartnerTable& partners) {
    return 16.0 * static_cast<double>(std::ssize(facts.columns()) + partners.width()) +
           (partners.width() > 0 ? 4 : 0);
  }

  /// Loads the atoms with the numbers `mine`, into `capacity` rows. `atoms` is the start, or null
  /// for a crystal.
  TermStorage(const Space& space, const TermFacts& facts, const Contents& contents,
              const Atoms* atoms, const PartnerTable& partners, const Vector3& special_weights,
              Range mine, Index capacity)
      : columns_(static_cast<int>(facts.columns().size())),
        widths_(partners.widths),
        width_(partners.width()),
        special_weights_(special_weights),
        masses_(to_buffer(space, label, contents.masses)),
        rows_by_number_(zeros<int>(space, label, width_ > 0 ? contents.atoms() : 0)),
        lacks_partner_(allocate<int>(space, label, width_ > 0 ? 1 : 0)) {
    allocate_rows(space, capacity);
    double* column = properties_.data();
    for (const std::string& name : facts.columns()) {
      if (!name.empty())
        copy_from_host(space, column, atoms->properties.at(name).data() + mine.begin, mine.count);
      column += capacity;
    }
    copy_from_host(space, partners_by_number_.data(), partners.entries.data() + mine.begin * width_,
                   mine.count * width_);
  }

  /// Replaces the tables by empty ones of `capacity` rows.
  void allocate_rows(const Space& space, Index capacity) {
    capacity_ = capacity;
    properties_ = zeros<double>(space, label, capacity * columns_);
    values_ = zeros<double>(space, label, capacity * columns_);
    partners_by_number_ = allocate<neighbours::SlotSource>(space, label, capacity * width_);
    partners_ = allocate<neighbours::SlotSource>(space, label, capacity * width_);
  }

  /// Queues the kernels that bring the data into the order of the rows. The atoms must be in `box`.
  /// The first `owned` rows are this rank's atoms, and the rest up to `held` are ghosts.
  void follow_sort(const Space& space, const AtomArrays& atoms, const PeriodicBox& box, Index owned,
                   Index held) const {
    if (columns_ == 0 && width_ == 0) return;
    for_each(space, label, held,
             GatherProperties{atoms, tables(), columns_of(values_),
                              width_ > 0 ? rows_by_number_.data() : nullptr});
    if (width_ == 0) return;
    int* const lacks_one = atoms.table_rows == nullptr ? lacks_partner_.data() : nullptr;
    if (lacks_one != nullptr) fill(space, lacks_one, 1, 0);
    for_each(space, label, owned,
             LocatePartners{atoms, tables(), rows_by_number_.data(), partners_.data(), box,
                            capacity_, held, lacks_one});
  }

  /// Whether `follow_sort` has missed a partner of one of this rank's atoms. Only for a system of
  /// several ranks. Waits for the instance.
  bool lacks_partner(const Space& space) const {
    return width_ > 0 && fetch(space, lacks_partner_.data()) != 0;
  }

  TermTables tables() const {
    return {columns_of(properties_), partners_by_number_.data(), columns_, width_,
            width_ - widths_[PartnerTable::angles]};
  }

  TermArrays arrays(const Rows<int>& images) const {
    const auto fractional = [](double weight) { return weight != 0 && weight != 1; };
    TermArrays all{columns_of(values_),
                   {.width = widths_[PartnerTable::bonds]},
                   {.width = widths_[PartnerTable::special]},
                   {.width = widths_[PartnerTable::angles]},
                   special_weights_,
                   std::ranges::any_of(special_weights_.values, fractional),
                   images,
                   masses_.data()};
    all.set_partners(partners_.data(), capacity_);
    return all;
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::term_data";

  Rows<double> columns_of(const Buffer<double, Space>& buffer) const {
    return {buffer.data(), {1, capacity_}};
  }

  Index capacity_ = 0;
  int columns_;
  Array<int, PartnerTable::kinds> widths_;
  int width_;
  Vector3 special_weights_;
  Buffer<double, Space> masses_;
  Buffer<int, Space> rows_by_number_;
  Buffer<int, Space> lacks_partner_;
  Buffer<double, Space> properties_;  ///< by number
  Buffer<double, Space> values_;      ///< by index
  Buffer<neighbours::SlotSource, Space> partners_by_number_;
  Buffer<neighbours::SlotSource, Space> partners_;
};

}  // namespace ergodyn::detail::pair_forces
