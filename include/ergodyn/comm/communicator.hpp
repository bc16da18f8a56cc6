// Communicator: the group of processes (ranks) that share a model, and the messages between them.
//
// MPI is hidden behind the abstract class Transport, so that models compile without it. Only
// comm/mpi.hpp includes MPI. Values travel as bytes, so their types must be trivially copyable.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <algorithm>
#include <cstring>
#include <memory>

namespace ergodyn {

/// Handles of nonblocking sends and receives that `Communicator::wait` has yet to complete.
using PendingMessages = std::vector<std::int64_t>;

namespace detail {

/// The part of MPI that Communicator needs, in terms of bytes. comm/mpi.hpp implements it.
/// `post_send` and `post_receive` take a tag of at least −1, and return a handle for `wait`.
struct Transport {
  int rank = 0;
  int size = 1;
  int rank_on_node = 0;
  int size_on_node = 1;
  bool cuda_aware = false;  ///< whether messages may be in GPU memory

  virtual ~Transport() = default;
  virtual void all_gather(const void* mine, void* all, std::size_t bytes) const = 0;
  virtual void broadcast(void* data, std::size_t bytes, int from) const = 0;
  virtual std::int64_t post_send(const void* data, std::size_t bytes, int to, int tag) const = 0;
  virtual std::int64_t post_receive(void* data, std::size_t bytes, int from, int tag) const = 0;
  virtual void wait(std::int64_t message) const = 0;
};

}  // namespace detail

/// A group of ranks. A default Communicator is a single process that needs no MPI, and
/// `mpi_communicator` makes one from an MPI_Comm. Copies refer to the same group.
///
/// Every rank must call the collective functions, in the same order.
class Communicator {
 public:
  /// Makes the group that holds only this process.
  Communicator() = default;
  /// Wraps a transport. Users call `mpi_communicator` instead.
  explicit Communicator(std::shared_ptr<const detail::Transport> transport)
      : transport_(std::move(transport)) {}

  /// Returns this process's rank, from 0 to `size() − 1`.
  int rank() const { return transport_ ? transport_->rank : 0; }
  /// Returns the number of ranks.
  int size() const { return transport_ ? transport_->size : 1; }
  /// Returns this process's rank among those that share its node's memory.
  int rank_on_node() const { return transport_ ? transport_->rank_on_node : 0; }
  /// Returns the number of ranks on this node.
  int size_on_node() const { return transport_ ? transport_->size_on_node : 1; }
  /// Returns whether this is rank 0.
  bool is_root() const { return rank() == 0; }
  /// Returns whether messages may be in GPU memory; see `MpiOptions`.
  bool cuda_aware() const { return transport_ && transport_->cuda_aware; }

  /// Returns this rank's block of `total` items. The blocks are consecutive, in rank order, and
  /// their sizes differ by at most one.
  Range share(Index total) const { return detail::share(total, size(), rank()); }

  /// Returns every rank's value, in rank order. Collective.
  template <class T>
  std::vector<T> all_gather(const T& mine) const {
    std::vector<T> all(to_size(size()), mine);
    if (transport_) transport_->all_gather(&mine, all.data(), sizeof(T));
    return all;
  }

  /// Returns all ranks' vectors joined in rank order. Their lengths may differ. Collective.
  template <class T>
  std::vector<T> concatenate(std::vector<T> mine) const {
    if (size() == 1) return mine;
    const std::vector<std::size_t> counts = all_gather(mine.size());
    const std::size_t max_count = *std::max_element(counts.begin(), counts.end());
    std::vector<T> padded(max_count * counts.size());
    mine.resize(max_count);
    transport_->all_gather(mine.data(), padded.data(), max_count * sizeof(T));
    std::vector<T> all;
    for (std::size_t r = 0; r < counts.size(); ++r)
      all.insert(all.end(), padded.data() + r * max_count,
                 padded.data() + r * max_count + counts[r]);
    return all;
  }

  /// Replaces each element of `values` with its sum over the ranks. The terms are added in rank
  /// order, so the result is reproducible. `values` must have the same length on every rank. `all`
  /// is scratch space, which a caller can reuse to avoid allocations. Collective.
  template <class T>
  void sum(std::vector<T>& values, std::vector<T>& all) const {
    constexpr std::size_t max_piece = 1U << 16U;  // keeps the scratch small
    for (std::size_t first = 0; size() > 1 && first < values.size(); first += max_piece) {
      T* const piece = values.data() + first;
      const std::size_t count = std::min(max_piece, values.size() - first);
      all.resize(count * to_size(size()));
      transport_->all_gather(piece, all.data(), count * sizeof(T));
      for (std::size_t i = 0; i < all.size(); ++i)
        piece[i % count] = i < count ? all[i] : piece[i % count] + all[i];
    }
  }

  /// Sums `values` over the ranks in rank order, with scratch space of its own. Collective.
  template <class T>
  void sum(std::vector<T>& values) const {
    std::vector<T> all;
    sum(values, all);
  }

  /// Returns rank `from`'s `text` on every rank. Collective.
  std::string broadcast(std::string text, int from = 0) const {
    if (!transport_) return text;
    std::size_t length = text.size();
    transport_->broadcast(&length, sizeof(length), from);
    text.resize(length);
    transport_->broadcast(text.data(), length, from);
    return text;
  }

  /// Sends bytes to rank `to`, blocking like MPI_Send. Throws an InputError without MPI.
  void send(const void* data, std::size_t bytes, int to) const {
    transport().wait(transport().post_send(data, bytes, to, blocking_tag));
  }
  /// Waits for the bytes of a `send` from rank `from`. Throws an InputError without MPI.
  void receive(void* data, std::size_t bytes, int from) const {
    transport().wait(transport().post_receive(data, bytes, from, blocking_tag));
  }

  /// Starts a nonblocking send, and adds it to `pending`. `data` must stay unchanged until `wait`
  /// returns. `tag` must not be negative.
  void post_send(const void* data, std::size_t bytes, int to, int tag,
                 PendingMessages& pending) const {
    pending.push_back(transport().post_send(data, bytes, to, tag));
  }
  /// Starts a nonblocking receive, and adds it to `pending`. `data` is filled when `wait` returns.
  void post_receive(void* data, std::size_t bytes, int from, int tag,
                    PendingMessages& pending) const {
    pending.push_back(transport().post_receive(data, bytes, from, tag));
  }
  /// Completes every message in `pending`, and empties the list.
  void wait(PendingMessages& pending) const {
    for (const std::int64_t message : pending) transport_->wait(message);
    pending.clear();
  }

  /// Calls `work()` on every rank. If it throws on any rank, then all ranks throw the error of the
  /// lowest such rank, so that none is left waiting. Among several ranks, an exception other than
  /// InputError and UnstableRun becomes a RunError.
  ///
  /// If `work` itself communicates, it must not throw between two of its messages. Collective.
  template <class Work>
  void agree(const Work& work) const {
    agree_erased([](const void* erased) { (*static_cast<const Work*>(erased))(); }, &work);
  }

  /// Calls `work()` on rank 0 alone. If it throws, every rank throws. Collective.
  template <class Work>
  void on_root(const Work& work) const {
    agree([&] {
      if (is_root()) work();
    });
  }

 private:
  static constexpr int blocking_tag = -1;  // so that `send` never matches a `post_receive`

  /// The body of `agree`. It is not a template, so that a program compiles it only once.
  [[gnu::noinline]] void agree_erased(void (*call)(const void*), const void* work) const {
    if (size() == 1) return call(work);
    enum Outcome : char { succeeded, bad_input, unstable, failed };
    char outcome = succeeded;
    std::string message;
    try {
      call(work);
    } catch (const std::exception& error) {
      outcome = dynamic_cast<const InputError*>(&error) ? bad_input : failed;
      if (dynamic_cast<const UnstableRun*>(&error)) outcome = unstable;
      message = error.what();
    }
    int from = 0;
    for (const char theirs : all_gather(outcome)) {
      if (theirs == bad_input) throw InputError(broadcast(message, from));
      if (theirs == unstable) throw UnstableRun(broadcast(message, from));
      if (theirs == failed) throw RunError(broadcast(message, from));
      ++from;
    }
  }

  const detail::Transport& transport() const {
    require(transport_ != nullptr,
            "a Communicator without MPI has no other rank to exchange messages with");
    return *transport_;
  }

  std::shared_ptr<const detail::Transport> transport_;
};

}  // namespace ergodyn
