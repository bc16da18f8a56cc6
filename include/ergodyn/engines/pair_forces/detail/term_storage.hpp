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

/// Gathers an atom's properties into its row, and notes which row it has.
struct GatherProperties {
  const int* numbers;
  Rows<double> by_number;
  Rows<double> by_index;
  int columns;
  int* rows_by_number;  ///< null if the atoms have no partners

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int number = numbers[i];
    for (int k = 0; k < columns; ++k) by_index(i, k) = by_number(number, k);
    if (rows_by_number != nullptr) rows_by_number[number] = static_cast<int>(i);
  }
};

/// Finds the row and the periodic image of each of an atom's partners.
struct LocatePartners {
  Rows<double> positions;
  const int* numbers;
  const int* rows_by_number;
  const neighbours::SlotSource* by_number;  ///< [number][k]
  neighbours::SlotSource* by_index;         ///< [k][index]
  PeriodicBox box;
  Index count;
  int first_angle;
  int width;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const neighbours::SlotSource* const entries = by_number + Index{numbers[i]} * width;
    const Vector3 own = positions[i];
    Vector3 previous{};
    for (int k = 0; k < width; ++k) {
      neighbours::SlotSource entry = entries[k];
      if (entry.particle() >= 0) {
        const int row = rows_by_number[entry.particle()];
        // The far end of an angle is sought next to the vertex, which is the entry before it.
        const bool far_end =
            k > first_angle && (k - first_angle) % 2 == 1 && entry.type() == TermArrays::far_end;
        const Vector3 image =
            box.nearest_image(difference(far_end ? previous : own, positions[row]));
        previous = positions[row] + box.span(image);
        entry = {row, vector_cast<int>(image), static_cast<std::uint8_t>(entry.type())};
      }
      by_index[k * count + i] = entry;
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

  /// `atoms` is the start, or null for a crystal.
  TermStorage(const Space& space, const TermFacts& facts, const Contents& contents,
              const Atoms* atoms, const PartnerTable& partners, const Vector3& special_weights)
      : count_(contents.atoms()),
        columns_(static_cast<int>(facts.columns().size())),
        widths_(partners.widths),
        width_(partners.width()),
        special_weights_(special_weights),
        masses_(to_buffer(space, label, contents.masses)),
        properties_(zeros<double>(space, label, count_ * columns_)),
        values_(allocate<double>(space, label, count_ * columns_)),
        partners_by_number_(to_buffer(space, label, partners.entries)),
        partners_(allocate<neighbours::SlotSource>(space, label, count_ * width_)),
        rows_by_number_(allocate<int>(space, label, width_ > 0 ? count_ : 0)) {
    double* column = properties_.data();
    for (const std::string& name : facts.columns()) {
      if (!name.empty()) copy_from_host(space, column, atoms->properties.at(name).data(), count_);
      column += count_;
    }
  }

  /// Queues the kernels that bring the data into the order of the rows. The atoms must be in `box`.
  void follow_sort(const Space& space, const AtomArrays& atoms, const PeriodicBox& box) const {
    if (columns_ == 0 && width_ == 0) return;
    for_each(space, label, count_,
             GatherProperties{atoms.numbers, columns_of(properties_), columns_of(values_), columns_,
                              width_ > 0 ? rows_by_number_.data() : nullptr});
    if (width_ == 0) return;
    for_each(space, label, count_,
             LocatePartners{atoms.positions, atoms.numbers, rows_by_number_.data(),
                            partners_by_number_.data(), partners_.data(), box, count_,
                            width_ - widths_[PartnerTable::angles], width_});
  }

  TermArrays arrays(const Rows<int>& images) const {
    const auto fractional = [](double weight) { return weight != 0 && weight != 1; };
    return {columns_of(values_),
            partners(PartnerTable::bonds),
            partners(PartnerTable::special),
            partners(PartnerTable::angles),
            special_weights_,
            std::ranges::any_of(special_weights_.values, fractional),
            images,
            masses_.data()};
  }

  neighbours::Partners partners(PartnerTable::Kind kind) const {
    const int first = std::accumulate(widths_.values, widths_.values + kind, 0);
    return {partners_.data() + first * count_, count_, widths_[kind]};
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::term_data";

  Rows<double> columns_of(const Buffer<double, Space>& buffer) const {
    return {buffer.data(), {1, count_}};
  }

  Index count_;
  int columns_;
  Array<int, PartnerTable::kinds> widths_;
  int width_;
  Vector3 special_weights_;
  Buffer<double, Space> masses_;
  Buffer<double, Space> properties_;  ///< by number
  Buffer<double, Space> values_;      ///< by index
  Buffer<neighbours::SlotSource, Space> partners_by_number_;
  Buffer<neighbours::SlotSource, Space> partners_;
  Buffer<int, Space> rows_by_number_;
};

}  // namespace ergodyn::detail::pair_forces
