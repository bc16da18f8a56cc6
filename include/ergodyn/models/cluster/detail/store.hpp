// The memory of a cluster's objects, which grows when encounters need more.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/primitives/sort.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::cluster {

struct IsBinary {
  Objects objects;
  KOKKOS_FUNCTION int operator()(Index i) const { return objects.whole(i, link) > 0 ? 1 : 0; }
};

struct Renumber {
  Objects objects;
  const int* numbers;
  StarSystem* to;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (objects.whole(i, link) <= 0) return;
    to[numbers[i] - 1] = objects.system(i);
    objects.whole(i, link) = numbers[i];
  }
};

template <class Space>
class Store {
 public:
  using StridesOf = Strides (*)(Index, int);
  /// With the keys and places of the sort, twice.
  static constexpr double bytes_each =
      8 * quantities + 4 * labels + sizeof(Transit) + 24 + Shells<Space>::bytes_each;

  Space space;
  Index count = 0;
  Index meeting_count = 0;
  Counts counts{};  ///< as last read
  Shells<Space> shells{};
  Workspace<Space> scratch{};  ///< each stage's own; the transits are the largest
  Workspace<Space> workspace{};

  Store(const Space& instance, StridesOf strides)
      : space(instance), strides_(strides), counts_(zeros<Counts>(space, label, 1)) {}

  Objects objects() const {
    return {rows(real_), rows(whole_), binaries_.data(), meetings_.data()};
  }
  Column<double, Space> column(Quantity which) const {
    return Kokkos::subview(real_, std::pair<Index, Index>(0, count), int{which});
  }
  Column<int, Space> column(Label which) const {
    return Kokkos::subview(whole_, std::pair<Index, Index>(0, count), int{which});
  }

  static Index with_slack(Index objects) { return objects + objects / 64 + 64; }

  /// For that many more of each than it has.
  void make_room(Index more_objects, Index more_binaries) {
    if (count + more_objects > length(keys_)) {
      const Index room = with_slack(count + more_objects);
      require_within<Index>("the room for objects", room, 1, 0x7ffffff0);
      wait_for(space);
      grow(real_, room, quantities);
      grow(whole_, room, labels);
      reserve(space, keys_, label, room);
      reserve(space, order_, label, room);
      shells.make_room(space, room);
      if (count > 0) build_potential();
    }
    if (counts.binaries + more_binaries > length(binaries_)) tidy(more_binaries);
  }

  /// This step's meetings take the place of the last's, which are returned.
  const Meeting* renew_meetings(Index slots) {
    std::swap(meetings_, earlier_);
    meeting_count = slots;
    if (slots > length(meetings_)) reserve(space, meetings_, label, slots + slots / 2 + 64);
    return earlier_.data();
  }

  Counts* device_counts() const { return counts_.data(); }
  void read_counts() { copy_to_host(space, &counts, counts_.data(), 1); }
  void reset_counts(int binaries) {
    fill(space, counts_.data(), 1, counts = {binaries, 0, 0, 0, 0});
  }

  Departures departures() {
    return {std::get<0>(scratch.template arrays<Transit>(space, length(keys_))), keys_.data(),
            order_.data()};
  }

  void sort(Index departed) {
    const std::pair<Index, Index> range(0, departed);
    sort_by_key(space, "ergodyn::cluster::sort", Kokkos::subview(keys_, range),
                Kokkos::subview(order_, range), workspace);
  }

  /// Returns the mass up to and with each object, in the scratch.
  const double* build_potential() {
    return shells.build(space, objects().column(mass), objects().column(radius), count, scratch,
                        workspace);
  }

  /// The same, but leaves the potential as it is.
  const double* enclosed_masses() {
    double* const within = std::get<0>(scratch.template arrays<double>(space, count));
    inclusive_scan(space, label, MassOf{objects().column(mass)},
                   Buffer<double, Space>(within, to_size(count)), workspace);
    return within;
  }

  /// Numbers the binaries in the order of their objects, which frees the slots of those that are
  /// gone.
  void tidy(Index more = 0) {
    const auto [numbers, kept] =
        scratch.template arrays<int, StarSystem>(space, count, counts.binaries);
    int live = 0;
    if (counts.binaries > 0 && count > 0) {
      inclusive_scan(space, label, IsBinary{objects()}, Buffer<int, Space>(numbers, to_size(count)),
                     workspace);
      for_each(space, label, count, Renumber{objects(), numbers, kept});
      copy_to_host(space, &live, numbers + count - 1, 1);
    }
    if (more > 0) reserve(space, binaries_, label, live + live / 8 + more + 256);
    copy_elements(space, Strided<StarSystem>{binaries_.data()}, Strided<StarSystem>{kept}, live);
    reset_counts(live);
  }

  void serialize(Archive& archive) {
    if (!archive.loading()) tidy();
    Index sizes[] = {count, counts.binaries, meeting_count};
    archive.value("objects", sizes[0]);
    archive.value("binary_count", sizes[1]);
    archive.value("meeting_count", sizes[2]);
    if (archive.loading()) {
      count = counts.binaries = 0;
      make_room(sizes[0], sizes[1]);
      count = sizes[0];
      reset_counts(static_cast<int>(sizes[1]));
      renew_meetings(sizes[2]);
    }
    constexpr const char* names[] = {"mass", "radius", "radial_velocity", "tangential_velocity",
                                     "size", "owed"};
    for (int k = 0; k < quantities; ++k)
      archive.array(space, names[k], column(static_cast<Quantity>(k)));
    archive.array(space, "id", column(id));
    archive.array(space, "link", column(link));
    archive.array(space, "binaries", words_of(binaries_, sizes[1]));
    archive.array(space, "meetings", words_of(meetings_, sizes[2]));
  }

 private:
  static constexpr const char* label = "ergodyn::cluster::objects";

  template <class View>
  static Buffer<std::uint64_t, Space> words_of(const View& view, Index items) {
    return Buffer<std::uint64_t, Space>(reinterpret_cast<std::uint64_t*>(view.data()),
                                        to_size(items) * sizeof(typename View::value_type) / 8);
  }

  template <class T>
  void grow(ergodyn::Table<T, Space>& table, Index room, int fields) {
    const auto larger = allocate_table<T>(space, label, room, fields, strides_(room, fields));
    for (int f = 0; f < fields && count > 0; ++f)
      copy_elements(space, strided(Kokkos::subview(larger, Kokkos::ALL, f)),
                    strided(Kokkos::subview(table, Kokkos::ALL, f)), count);
    wait_for(space);
    table = larger;
  }

  StridesOf strides_;
  ergodyn::Table<double, Space> real_;
  ergodyn::Table<int, Space> whole_;
  Buffer<double, Space> keys_;
  Buffer<int, Space> order_;
  Buffer<StarSystem, Space> binaries_;
  Buffer<Meeting, Space> meetings_;
  Buffer<Meeting, Space> earlier_;
  Buffer<Counts, Space> counts_;
};

}  // namespace ergodyn::detail::cluster
