// An irregular all-to-all exchange, in which each rank sends any number of items to any other. The
// pattern is agreed on once, and then serves many exchanges in either direction.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/primitives/buffer.hpp>
#include <ergodyn/primitives/columns.hpp>
#include <ergodyn/primitives/for_each.hpp>
#include <ergodyn/primitives/workspace.hpp>

#include <numeric>

namespace ergodyn::detail {

/// Says which rows this rank sends to each rank, and how many it receives from each. Rows are sent
/// in the order of their destinations, and arrive in the order of their sources.
class Routes {
 public:
  /// A row of this rank, and a rank to which it goes. A row may go to several.
  struct Route {
    int row;
    int rank;
  };

  Routes() = default;

  /// Collective.
  Routes(Communicator ranks, const std::vector<Route>& routes)
      : ranks_(std::move(ranks)), rows_(routes.size()) {
    const std::size_t size = to_size(ranks_.size());
    std::vector<Index> counts(size);
    for (const Route& route : routes) ++counts[to_size(route.rank)];
    const std::vector<Index> all = ranks_.concatenate(counts);
    for (std::size_t rank = 0; rank < size; ++rank) {
      sent_.push_back(sent_.back() + counts[rank]);
      received_.push_back(received_.back() + all[rank * size + to_size(ranks_.rank())]);
    }
    std::vector<Index> next = sent_;
    for (const Route& route : routes) rows_[to_size(next[to_size(route.rank)]++)] = route.row;
  }

  const Communicator& ranks() const { return ranks_; }
  /// The rows that this rank sends, in order.
  const std::vector<int>& rows() const { return rows_; }
  Index sent() const { return sent_.back(); }
  Index received() const { return received_.back(); }

  /// Sends `width` numbers for each of rows(), and receives as many for each row that arrives.
  /// `backward` sends from the receivers to the senders instead. Collective.
  template <class T>
  void exchange(const T* from, T* to, Index width, bool backward = false) const {
    const std::vector<Index>& outgoing = backward ? received_ : sent_;
    const std::vector<Index>& incoming = backward ? sent_ : received_;
    const auto bytes = [&](const std::vector<Index>& starts, std::size_t rank) {
      return to_size((starts[rank + 1] - starts[rank]) * width) * sizeof(T);
    };
    PendingMessages pending;
    for (std::size_t rank = 0; rank + 1 < incoming.size(); ++rank) {
      if (const std::size_t length = bytes(incoming, rank); length > 0)
        ranks_.post_receive(to + incoming[rank] * width, length, static_cast<int>(rank), 0,
                            pending);
    }
    for (std::size_t rank = 0; rank + 1 < outgoing.size(); ++rank) {
      if (const std::size_t length = bytes(outgoing, rank); length > 0)
        ranks_.post_send(from + outgoing[rank] * width, length, static_cast<int>(rank), 0, pending);
    }
    ranks_.wait(pending);
  }

  /// Sends the element of `by_row` for each of rows(), and returns those that arrive. Collective.
  template <class T>
  std::vector<T> deliver(const std::vector<T>& by_row) const {
    std::vector<T> from;
    from.reserve(rows_.size());
    for (const int row : rows_) from.push_back(by_row[to_size(row)]);
    std::vector<T> to(to_size(received()));
    exchange(from.data(), to.data(), 1);
    return to;
  }

 private:
  Communicator ranks_;
  std::vector<int> rows_;
  std::vector<Index> sent_{0};      ///< [rank]: the rows that go to lower ranks
  std::vector<Index> received_{0};  ///< [rank]: the rows that come from lower ranks
};

/// Some rows of a device table: those of a device array, or else consecutive ones.
struct RowList {
  Index count = 0;
  const int* rows = nullptr;
  Index first = 0;

  KOKKOS_FORCEINLINE_FUNCTION Index operator[](Index k) const {
    return rows != nullptr ? rows[k] : first + k;
  }
};

/// Returns a buffer's data, after enlarging it to hold `count` elements and a margin. A count that
/// fluctuates thus seldom causes an allocation.
template <class Space, class View>
typename View::value_type* reserve_with_margin(const Space& space, View& buffer, Index count) {
  return count > length(buffer) ? reserve(space, buffer, "ergodyn::routes", count + count / 4)
                                : buffer.data();
}

/// Copies rows to `buffer` on the device, and returns them as a RowList.
template <class Space>
RowList upload_rows(const Space& space, Buffer<int, Space>& buffer, const std::vector<int>& rows) {
  copy_from_host(space, reserve_with_margin(space, buffer, std::ssize(rows)), rows.data(),
                 std::ssize(rows));
  return {std::ssize(rows), buffer.data()};
}

/// Copies the first `width` columns of some rows into a message, or unless `Packs`, out of it.
template <class T, bool Packs>
struct PackRows {
  Rows<T> table;
  RowList rows;
  T* message;
  int width;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index row = rows[k];
    for (int field = 0; field < width; ++field) {
      T& stored = table(row, field);
      T& packed = message[k * width + field];
      (Packs ? packed : stored) = Packs ? stored : packed;
    }
  }
};

/// Sends device data along Routes, and keeps the buffers for that. A GPU's messages pass through
/// the host, unless the Communicator is CUDA-aware.
template <class Space>
class RoutedCopy {
 public:
  explicit RoutedCopy(const Space& space) : space_(space) {}

  /// A device buffer for a message of `count` numbers, which `send` then sends.
  template <class T>
  T* outgoing(Index count) {
    return reinterpret_cast<T*>(reserve_with_margin(space_, outgoing_, count * Index{sizeof(T)}));
  }

  /// Sends the outgoing message, of `width` numbers for each row. Returns the device buffer of the
  /// numbers that have arrived. Collective.
  template <class T>
  T* send(const Routes& routes, Index width, bool backward = false) {
    const Index row_bytes = width * Index{sizeof(T)};
    const Index sent = (backward ? routes.received() : routes.sent()) * row_bytes;
    const Index received = (backward ? routes.sent() : routes.received()) * row_bytes;
    char* const incoming = reserve_with_margin(space_, incoming_, received);
    if (is_cpu<Space> || routes.ranks().cuda_aware()) {
      if constexpr (!is_cpu<Space>) wait_for(space_);
      routes.exchange(outgoing_.data(), incoming, row_bytes, backward);
    } else {
      on_host_.resize(std::max(on_host_.size(), to_size(sent + received)));
      copy_to_host(space_, on_host_.data(), outgoing_.data(), sent);
      routes.exchange(on_host_.data(), on_host_.data() + sent, row_bytes, backward);
      copy_from_host(space_, incoming, on_host_.data() + sent, received);
    }
    return reinterpret_cast<T*>(incoming);
  }

  /// Copies `width` columns from some rows of the senders' tables to some rows of the receivers'.
  /// Collective.
  template <class T>
  void copy(const Routes& routes, const Rows<T>& from, const RowList& from_rows, const Rows<T>& to,
            const RowList& to_rows, int width, bool backward = false) {
    const char* const label = "ergodyn::routes::pack";
    for_each(space_, label, from_rows.count,
             PackRows<T, true>{from, from_rows, outgoing<T>(from_rows.count * width), width});
    for_each(space_, label, to_rows.count,
             PackRows<T, false>{to, to_rows, send<T>(routes, width, backward), width});
  }

 private:
  Space space_;
  Buffer<char, Space> outgoing_;
  Buffer<char, Space> incoming_;
  std::vector<char> on_host_;
};

}  // namespace ergodyn::detail
