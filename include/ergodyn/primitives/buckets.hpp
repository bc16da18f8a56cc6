// A counting sort of items into many small buckets, as in the cell lists of molecular dynamics.
//
// It counts each bucket with atomic additions, scans the counts, and places the items. Atomics
// finish in any order, so a last pass sorts each bucket by a key, which makes the result
// reproducible.
#pragma once

#include <ergodyn/primitives/scan.hpp>

#include <limits>

namespace ergodyn {
namespace detail::buckets {

/// The provisional position of an item, before its bucket is sorted.
struct Slot {
  int bucket;  ///< negative if the item is in no bucket
  int rank;    ///< position in the bucket, which differs from run to run
};

/// Kernel that counts item i in its bucket, and records its slot.
template <class BucketOf>
struct CountItems {
  BucketOf bucket_of;
  Index buckets;
  int* counts;
  Slot* slots;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index bucket = bucket_of(i);
    slots[i] = bucket >= 0 && bucket < buckets
                   ? Slot{static_cast<int>(bucket), fetch_add(counts + bucket, 1)}
                   : Slot{-1, 0};
  }
};

/// Kernel that stores the key of item i at its slot, so that each bucket's keys are contiguous.
template <class KeyOf, class Key>
struct ScatterKeys {
  KeyOf key_of;
  const int* starts;
  const Slot* slots;
  Key* keys;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Slot slot = slots[i];
    if (slot.bucket >= 0) keys[starts[slot.bucket] + slot.rank] = key_of(i);
  }
};

/// Kernel that writes i to its final position: the bucket's start plus the number of smaller keys
/// in the bucket.
template <class Key>
struct RankInBucket {
  const int* starts;
  const Slot* slots;
  const Key* keys;
  int* order;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Slot slot = slots[i];
    if (slot.bucket < 0) return;
    const int first = starts[slot.bucket];
    const int end = starts[slot.bucket + 1];
    const Key own_key = keys[first + slot.rank];
    int position = first;
    for (int other = first; other < end; ++other) position += keys[other] < own_key ? 1 : 0;
    order[position] = static_cast<int>(i);
  }
};

/// The default key: the item's index.
struct IndexAsKey {
  KOKKOS_FUNCTION int operator()(Index i) const { return static_cast<int>(i); }
};

}  // namespace detail::buckets

/// Groups items into many small buckets, such as particles into cells. Sorting a bucket costs the
/// square of its size, so for large buckets use `sort_by_key`.
template <ExecutionSpace Space>
class Buckets {
 public:
  /// The largest number of items, and of buckets.
  static constexpr Index max_items = std::numeric_limits<int>::max() - 1;

  /// Puts each item i in [0, count) into bucket `bucket_of(i)`, or leaves it out if that is not in
  /// [0, buckets). Each bucket is sorted by `key_of(i)`, which must differ between its items.
  ///
  /// It allocates and waits for the instance only when its arrays must grow. Throws an InputError
  /// unless `count` and `buckets` are from 0 to `max_items`.
  template <class BucketOf, class KeyOf = detail::buckets::IndexAsKey>
  void sort(const Space& space, std::string_view label, Index count, Index buckets,
            const BucketOf& bucket_of, const KeyOf& key_of = {}) {
    using namespace detail::buckets;
    using Key = std::remove_cvref_t<decltype(key_of(Index{}))>;
    require_within<Index>(concat(label, ": the count"), count, 0, max_items);
    require_within<Index>(concat(label, ": the number of buckets"), buckets, 0, max_items);
    int* const first = detail::reserve(space, starts_, "ergodyn::buckets::starts", buckets + 1);
    int* const items = detail::reserve(space, order_, "ergodyn::buckets::order", count);
    const auto [slots, keys] = scratch_.template arrays<Slot, Key>(space, count, count);
    buckets_ = buckets;

    detail::fill(space, first, buckets + 1, 0);
    for_each(space, label, count, CountItems<BucketOf>{bucket_of, buckets, first, slots});
    exclusive_scan(space, label, detail::Elements<int>{first}, starts(), workspace_);
    for_each(space, label, count, ScatterKeys<KeyOf, Key>{key_of, first, slots, keys});
    for_each(space, label, count, RankInBucket<Key>{first, slots, keys, items});
  }

  /// Returns the offset of each bucket in `order()`, and then the total. Bucket b holds the items
  /// `order()(starts()(b))` to `order()(starts()(b + 1) − 1)`.
  Buffer<int, Space> starts() const {
    return Kokkos::subview(starts_, std::pair<Index, Index>(0, buckets_ + 1));
  }
  /// Returns the items' indices, bucket by bucket. Elements past the total are unspecified.
  const Buffer<int, Space>& order() const { return order_; }

 private:
  Index buckets_ = -1;
  Buffer<int, Space> starts_;
  Buffer<int, Space> order_;
  Workspace<Space> scratch_;
  Workspace<Space> workspace_;
};

}  // namespace ergodyn
