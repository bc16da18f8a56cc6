// A bucket sort by a prefix sum: count each bucket, scan the counts, and place the items.
#pragma once

#include <ergodyn/primitives/scan.hpp>

#include <limits>

namespace ergodyn {
namespace detail::buckets {

struct Arrival {
  int bucket;  ///< negative for none
  int rank;    ///< in the order of arrival, which differs from run to run
};

template <class BucketOf>
struct Count {
  BucketOf bucket_of;
  Index buckets;
  int* counts;
  Arrival* arrivals;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index bucket = bucket_of(i);
    arrivals[i] = bucket >= 0 && bucket < buckets
                      ? Arrival{static_cast<int>(bucket), fetch_add(counts + bucket, 1)}
                      : Arrival{-1, 0};
  }
};

template <class KeyOf, class Key>
struct PlaceKeys {
  KeyOf key_of;
  const int* starts;
  const Arrival* arrivals;
  Key* keys;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Arrival arrival = arrivals[i];
    if (arrival.bucket >= 0) keys[starts[arrival.bucket] + arrival.rank] = key_of(i);
  }
};

/// An item's place in its bucket is the number of smaller keys there.
template <class Key>
struct Rank {
  const int* starts;
  const Arrival* arrivals;
  const Key* keys;
  int* order;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Arrival arrival = arrivals[i];
    if (arrival.bucket < 0) return;
    const int first = starts[arrival.bucket];
    const int end = starts[arrival.bucket + 1];
    const Key mine = keys[first + arrival.rank];
    int place = first;
    for (int other = first; other < end; ++other) place += keys[other] < mine ? 1 : 0;
    order[place] = static_cast<int>(i);
  }
};

struct OwnNumber {
  KOKKOS_FUNCTION int operator()(Index i) const { return static_cast<int>(i); }
};

}  // namespace detail::buckets

/// Items grouped into many small buckets, such as particles into cells. Putting a bucket in order
/// takes the square of its size, so for large ones use sort_by_key.
template <ExecutionSpace Space>
class Buckets {
 public:
  static constexpr Index most = std::numeric_limits<int>::max() - 1;  ///< items, and buckets

  /// Item i goes into bucket `bucket_of(i)`, or is left out if there is no such. A bucket is in
  /// order of `key_of(i)`, which must differ between items. It does not wait for the instance, or
  /// allocate, unless there are more items or buckets than before.
  template <class BucketOf, class KeyOf = detail::buckets::OwnNumber>
  void sort(const Space& space, std::string_view label, Index count, Index buckets,
            const BucketOf& bucket_of, const KeyOf& key_of = {}) {
    using namespace detail::buckets;
    using Key = std::remove_cvref_t<decltype(key_of(Index{}))>;
    require_within<Index>(concat(label, ": the count"), count, 0, most);
    require_within<Index>(concat(label, ": the number of buckets"), buckets, 0, most);
    int* const first = detail::reserve(space, starts_, "ergodyn::buckets::starts", buckets + 1);
    int* const items = detail::reserve(space, order_, "ergodyn::buckets::order", count);
    const auto [arrivals, keys] = scratch_.template arrays<Arrival, Key>(space, count, count);
    buckets_ = buckets;

    detail::fill(space, first, buckets + 1, 0);
    for_each(space, label, count, Count<BucketOf>{bucket_of, buckets, first, arrivals});
    exclusive_scan(space, label, detail::Elements<int>{first}, starts(), workspace_);
    for_each(space, label, count, PlaceKeys<KeyOf, Key>{key_of, first, arrivals, keys});
    for_each(space, label, count, Rank<Key>{first, arrivals, keys, items});
  }

  /// Bucket b holds the items order()(starts()(b)) to order()(starts()(b + 1) − 1).
  Buffer<int, Space> starts() const {
    return Kokkos::subview(starts_, std::pair<Index, Index>(0, buckets_ + 1));
  }
  const Buffer<int, Space>& order() const { return order_; }

 private:
  Index buckets_ = -1;
  Buffer<int, Space> starts_;
  Buffer<int, Space> order_;
  Workspace<Space> scratch_;
  Workspace<Space> workspace_;
};

}  // namespace ergodyn
