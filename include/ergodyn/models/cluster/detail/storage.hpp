// Owns the device memory of a star cluster's objects (see objects.hpp) and of their potential, and
// saves the objects in checkpoints. The arrays grow when encounters may produce more objects or
// binaries than there is room for.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/primitives/sort.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::cluster {

/// Term i of the prefix sum that numbers the binaries.
struct IsBinary {
  Objects objects;
  KOKKOS_FUNCTION int operator()(Index i) const { return objects.integer(i, link) > 0 ? 1 : 0; }
};

/// Kernel: copies the binary of object i, if it is one, to its new slot, and updates the link.
struct RenumberBinaries {
  Objects objects;
  const int* new_links;  ///< the inclusive prefix sums of IsBinary
  StarSystem* new_binaries;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (objects.integer(i, link) <= 0) return;
    new_binaries[new_links[i] - 1] = objects.system(i);
    objects.integer(i, link) = new_links[i];
  }
};

/// The arrays of one cluster. The layout is a run-time value, so the kernels are compiled only
/// once.
template <class Space>
class Storage {
 public:
  /// A layout's `strides(items, fields)`.
  using StridesOf = Strides (*)(Index, int);
  /// The sort keeps two copies of each key and index.
  static constexpr double bytes_per_object =
      sizeof(double) * real_columns + sizeof(int) * integer_columns + sizeof(SortRecord) +
      2 * (sizeof(double) + sizeof(int)) + PotentialTable<Space>::bytes_per_object;

  Space space;
  Index count = 0;            ///< the number of objects
  Index encounter_slots = 0;  ///< this step's slots in Objects::encounters; most are empty
  Counters counters{};        ///< the host's copy, as of `read_counters` or `reset_counters`
  /// Temporary arrays that the stages of a step take in turn. The largest is the sort's records.
  Workspace<Space> scratch{};
  Workspace<Space> workspace{};  ///< for the sorts, prefix sums and reductions themselves

  Storage(const Space& instance, StridesOf strides)
      : space(instance), strides_(strides), counters_(zeros<Counters>(space, label, 1)) {}

  Objects objects() const {
    return {rows(real_), rows(integer_), binaries_.data(), encounters_.data()};
  }
  /// The potential as of the last `build_potential`.
  Potential potential() const { return potential_.view(); }
  Column<double, Space> column(RealColumn which) const {
    return Kokkos::subview(real_, std::pair<Index, Index>(0, count), int{which});
  }
  Column<int, Space> column(IntegerColumn which) const {
    return Kokkos::subview(integer_, std::pair<Index, Index>(0, count), int{which});
  }

  /// The capacity to allocate for that many items, so that arrays seldom have to grow.
  static Index with_slack(Index items) { return items + items / 64 + 64; }

  /// Makes room for that many more objects and binaries. It may invalidate earlier views, and the
  /// contents of `scratch`.
  void make_room(Index more_objects, Index more_binaries) {
    if (count + more_objects > length(keys_)) {
      const Index capacity = with_slack(count + more_objects);
      require_within<Index>("the room for objects", capacity, 1, max_capacity);
      wait_for(space);
      grow(real_, capacity, real_columns);
      grow(integer_, capacity, integer_columns);
      reserve(space, keys_, label, capacity);
      reserve(space, order_, label, capacity);
      potential_.make_room(space, capacity);
      if (count > 0) build_potential();
    }
    if (counters.binaries + more_binaries > length(binaries_)) compact_binaries(more_binaries);
  }

  /// Switches Objects::encounters to a second array with `slots` uninitialised slots. Returns the
  /// previous array, from which the caller copies the encounters that go on.
  const ActiveEncounter* swap_encounters(Index slots) {
    std::swap(encounters_, previous_encounters_);
    encounter_slots = slots;
    if (slots > length(encounters_)) reserve(space, encounters_, label, slots + slots / 2 + 64);
    return previous_encounters_.data();
  }

  Counters* device_counters() const { return counters_.data(); }
  /// Copies the device's counters into `counters`. Waits for the device.
  void read_counters() { copy_to_host(space, &counters, counters_.data(), 1); }
  /// Sets the count of binary slots, and zeroes the other counters, on the host and the device.
  void reset_counters(int binaries) {
    fill(space, counters_.data(), 1, counters = {binaries, 0, 0, 0, 0});
  }

  /// The records lie in `scratch`, and keep their values until something else uses it.
  SortBuffers sort_buffers() {
    return {std::get<0>(scratch.template arrays<SortRecord>(space, length(keys_))), keys_.data(),
            order_.data()};
  }

  /// Sorts the first `records` keys and indices of `sort_buffers()`.
  void sort(Index records) {
    const std::pair<Index, Index> range(0, records);
    sort_by_key(space, "ergodyn::cluster::sort", Kokkos::subview(keys_, range),
                Kokkos::subview(order_, range), workspace);
  }

  /// Rebuilds the potential from the objects, and returns what `enclosed_masses` would.
  const double* build_potential() {
    return potential_.build(space, objects().column(mass), objects().column(radius), count, scratch,
                            workspace);
  }

  /// The enclosed mass at each object, including its own. The array lies in `scratch`.
  const double* enclosed_masses() {
    double* const sums = std::get<0>(scratch.template arrays<double>(space, count));
    inclusive_scan(space, label, MassOf{objects().column(mass)},
                   Buffer<double, Space>(sums, to_size(count)), workspace);
    return sums;
  }

  /// Saves or loads the objects. The binaries are compacted first, so that the saved bytes do not
  /// depend on the order in which threads took their slots. Loading does not build the potential.
  void serialize(Archive& archive) {
    if (!archive.loading()) compact_binaries(0);
    Index object_count = count;
    Index binary_count = counters.binaries;
    Index slot_count = encounter_slots;
    archive.value("objects", object_count);
    archive.value("binary_count", binary_count);
    archive.value("meeting_count", slot_count);
    if (archive.loading()) {
      count = counters.binaries = 0;
      make_room(object_count, binary_count);
      count = object_count;
      reset_counters(static_cast<int>(binary_count));
      swap_encounters(slot_count);
    }
    constexpr const char* names[] = {"mass", "radius", "radial_velocity", "tangential_velocity",
                                     "size", "owed"};
    for (int k = 0; k < real_columns; ++k)
      archive.array(space, names[k], column(static_cast<RealColumn>(k)));
    archive.array(space, "id", column(id));
    archive.array(space, "link", column(link));
    archive.array(space, "binaries", words_of(binaries_, binary_count));
    archive.array(space, "meetings", words_of(encounters_, slot_count));
  }

 private:
  static constexpr const char* label = "ergodyn::cluster::objects";
  /// Kernels index objects and knots with an int.
  static constexpr Index max_capacity = 0x7ffffff0;

  /// Renumbers the binaries in the order of their objects, which frees the slots of binaries that
  /// are gone, and makes room for `more` new ones.
  void compact_binaries(Index more) {
    const auto [new_links, kept] =
        scratch.template arrays<int, StarSystem>(space, count, counters.binaries);
    int live = 0;
    if (counters.binaries > 0 && count > 0) {
      inclusive_scan(space, label, IsBinary{objects()},
                     Buffer<int, Space>(new_links, to_size(count)), workspace);
      for_each(space, label, count, RenumberBinaries{objects(), new_links, kept});
      copy_to_host(space, &live, new_links + count - 1, 1);
    }
    if (more > 0) reserve(space, binaries_, label, live + live / 8 + more + 256);
    copy_elements(space, Strided<StarSystem>{binaries_.data()}, Strided<StarSystem>{kept}, live);
    reset_counters(live);
  }

  /// The first `items` structs of a View, seen as 64-bit words.
  template <class View>
  static Buffer<std::uint64_t, Space> words_of(const View& view, Index items) {
    return Buffer<std::uint64_t, Space>(reinterpret_cast<std::uint64_t*>(view.data()),
                                        to_size(items) * sizeof(typename View::value_type) / 8);
  }

  /// Moves a table to a larger allocation, keeping its first `count` rows.
  template <class T>
  void grow(ergodyn::Table<T, Space>& table, Index capacity, int fields) {
    const auto larger =
        allocate_table<T>(space, label, capacity, fields, strides_(capacity, fields));
    for (int f = 0; f < fields && count > 0; ++f)
      copy_elements(space, strided(Kokkos::subview(larger, Kokkos::ALL, f)),
                    strided(Kokkos::subview(table, Kokkos::ALL, f)), count);
    wait_for(space);
    table = larger;
  }

  StridesOf strides_;
  PotentialTable<Space> potential_;
  ergodyn::Table<double, Space> real_;
  ergodyn::Table<int, Space> integer_;
  Buffer<double, Space> keys_;
  Buffer<int, Space> order_;
  Buffer<StarSystem, Space> binaries_;
  Buffer<ActiveEncounter, Space> encounters_;
  Buffer<ActiveEncounter, Space> previous_encounters_;
  Buffer<Counters, Space> counters_;
};

}  // namespace ergodyn::detail::cluster
