// Owns the device memory of a star cluster's objects (see objects.hpp) and of their potential. It
// sorts the objects by radius, builds the potential, and saves the objects in checkpoints. The
// arrays grow when encounters may produce more objects or binaries than there is room for.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/primitives/scan.hpp>
#include <ergodyn/primitives/sort.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::cluster {

/// Term i of the prefix sum that numbers the binaries.
struct IsBinary {
  Objects objects;
  KOKKOS_FUNCTION int operator()(Index i) const { return objects(i, link) > 0 ? 1 : 0; }
};

/// Kernel: copies the binary of object i, if it is one, to its new slot, and updates the link.
struct RenumberBinaries {
  Objects objects;
  const int* new_links;  ///< the inclusive prefix sums of IsBinary
  StarSystem* new_binaries;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (objects(i, link) <= 0) return;
    new_binaries[new_links[i] - 1] = objects.system(i);
    objects(i, link) = new_links[i];
  }
};

/// Kernel: unpacks the record with the k-th smallest key into the object of its rank by radius. In
/// a step, three columns then hold intermediate values (see SortRecord) until CorrectEnergies has
/// run.
struct GatherSorted {
  Objects objects;
  SortBuffers sorted;
  Index count;

  /// The rank of entry k, which moves past the entries of its own key that are out of order.
  KOKKOS_FUNCTION Index rank_of(Index k, double r) const {
    const SortKey key = sorted.keys[k];
    Index rank = k;
    if (key >= first_escaper_key) return rank;
    for (Index j = k - 1; j >= 0 && sorted.keys[j] == key; --j)
      rank -= sorted.records[sorted.order[j]].radius > r ? 1 : 0;
    for (Index j = k + 1; j < count && sorted.keys[j] == key; ++j)
      rank += sorted.records[sorted.order[j]].radius < r ? 1 : 0;
    return rank;
  }

  KOKKOS_FUNCTION void operator()(Index k) const {
    const SortRecord record = sorted.records[sorted.order[k]];
    const Index i = rank_of(k, record.radius);
    objects(i, mass) = record.mass;
    objects(i, radius) = record.radius;
    objects(i, v_r) = record.signed_v_t;
    objects(i, v_t) = record.old_u;
    objects(i, reach) = record.reach;
    objects(i, owed_energy) = record.kinetic;
    objects(i, id) = record.id;
    objects(i, link) = record.link;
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
  static constexpr double bytes_per_object = sizeof(double) * real_columns +
                                             sizeof(int) * integer_columns + sizeof(SortRecord) +
                                             2 * (sizeof(SortKey) + sizeof(int)) + sizeof(Knot) +
                                             double{sizeof(int)} / Potential::objects_per_cell;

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
  Potential potential() const { return {knots_.data(), cell_starts_.data(), shells_}; }
  /// A View of one column, for the `count` objects.
  auto column(RealColumn c) const { return Kokkos::subview(real_, Span(0, count), int{c}); }
  auto column(IntegerColumn c) const { return Kokkos::subview(integer_, Span(0, count), int{c}); }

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
      reserve(space, knots_, label, capacity + 2);
      reserve(space, cell_starts_, label, capacity / Potential::objects_per_cell + 2);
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
    counters = Counters{};
    counters.binaries = binaries;
    fill(space, counters_.data(), 1, counters);
  }

  /// The records lie in `scratch`, and keep their values until something else uses it.
  SortBuffers sort_buffers() {
    return {std::get<0>(scratch.template arrays<SortRecord>(space, length(keys_))), keys_.data(),
            order_.data()};
  }

  /// Sorts the first `records` entries of `sort_buffers()` by radius, unpacks them as the objects,
  /// and reads the counters.
  void sort(Index records) {
    sort_by_key(space, "ergodyn::cluster::sort", Kokkos::subview(keys_, Span(0, records)),
                Kokkos::subview(order_, Span(0, records)), workspace);
    for_each_irregular<256>(space, "ergodyn::cluster::gather", records,
                            GatherSorted{objects(), sort_buffers(), records});
    read_counters();
  }

  /// Rebuilds the potential from the objects, and returns what `enclosed_masses` would.
  const double* build_potential() {
    constexpr const char* stage = "ergodyn::cluster::potential";
    const Strided<double> masses = strided(column(mass));
    const Strided<double> radii = strided(column(radius));
    const auto [enclosed, outer] = scratch.template arrays<double, double>(space, count, count);
    const Knot empty[] = {{Potential::centre_u, 0}, {0, 0}};
    if (count == 0) copy_from_host(space, knots_.data(), empty, 2);
    shells_ = static_cast<int>(count);
    inclusive_scan(space, stage, MassOf{masses}, per_object(enclosed), workspace);
    exclusive_scan(space, stage, MassOverRadius{masses, radii, count - 1}, per_object(outer),
                   workspace);
    for_each(space, stage, count, WriteKnots{radii, enclosed, outer, count - 1, knots_.data()});
    for_each_irregular<256>(space, stage, potential().cells() + 1,
                            WriteCellStarts{potential(), cell_starts_.data()});
    return enclosed;
  }

  /// The enclosed mass at each object, including its own. The array lies in `scratch`.
  const double* enclosed_masses() {
    double* const sums = std::get<0>(scratch.template arrays<double>(space, count));
    inclusive_scan(space, label, MassOf{strided(column(mass))}, per_object(sums), workspace);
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
    // The names, like "meetings" for the encounters, are fixed by the format of checkpoints.
    constexpr const char* names[] = {"mass", "radius", "radial_velocity", "tangential_velocity",
                                     "size", "owed"};
    for (int k = 0; k < real_columns; ++k)
      archive.array(space, names[k], column(static_cast<RealColumn>(k)));
    archive.array(space, "id", column(id));
    archive.array(space, "link", column(link));
    archive.array(space, "binaries", words_of(binaries_, binary_count));
    archive.array(space, "meetings", words_of(encounters_, slot_count));
  }

  /// The first `items` structs of a View, seen as 64-bit words.
  template <class View>
  static Buffer<std::uint64_t, Space> words_of(const View& view, Index items) {
    return Buffer<std::uint64_t, Space>(reinterpret_cast<std::uint64_t*>(view.data()),
                                        to_size(items) * sizeof(typename View::value_type) / 8);
  }

 private:
  using Span = std::pair<Index, Index>;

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
      inclusive_scan(space, label, IsBinary{objects()}, per_object(new_links), workspace);
      for_each(space, label, count, RenumberBinaries{objects(), new_links, kept});
      copy_to_host(space, &live, new_links + count - 1, 1);
    }
    if (more > 0) reserve(space, binaries_, label, live + live / 8 + more + 256);
    copy_elements(space, Strided<StarSystem>{binaries_.data()}, Strided<StarSystem>{kept}, live);
    reset_counters(live);
  }

  /// A View of an array that has one value for each object.
  template <class T>
  auto per_object(T* values) const {
    return Buffer<T, Space>(values, to_size(count));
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
  ergodyn::Table<double, Space> real_;
  ergodyn::Table<int, Space> integer_;
  Buffer<SortKey, Space> keys_;
  Buffer<int, Space> order_;
  Buffer<Knot, Space> knots_;
  Buffer<int, Space> cell_starts_;
  int shells_ = 0;  ///< `count` at the last `build_potential`
  Buffer<StarSystem, Space> binaries_;
  Buffer<ActiveEncounter, Space> encounters_;
  Buffer<ActiveEncounter, Space> previous_encounters_;
  Buffer<Counters, Space> counters_;
};

}  // namespace ergodyn::detail::cluster
