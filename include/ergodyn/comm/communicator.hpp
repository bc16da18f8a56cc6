// The ranks that share a model. It hides MPI, so that a model compiles without it.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/index.hpp>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace ergodyn {

/// Messages that have been posted, and not yet waited for.
using PendingMessages = std::vector<std::int64_t>;

namespace detail {

/// Moves bytes between ranks. comm/mpi.hpp implements it.
struct Transport {
  int rank = 0;
  int size = 1;
  int rank_on_node = 0;
  int size_on_node = 1;
  bool reaches_gpu = false;

  virtual ~Transport() = default;
  virtual void all_gather(const void* mine, void* all, std::size_t bytes) const = 0;
  virtual void broadcast(void* data, std::size_t bytes, int from) const = 0;
  virtual void send(const void* data, std::size_t bytes, int to) const = 0;
  virtual void receive(void* data, std::size_t bytes, int from) const = 0;
  virtual std::int64_t post_send(const void* data, std::size_t bytes, int to, int tag) const = 0;
  virtual std::int64_t post_receive(void* data, std::size_t bytes, int from, int tag) const = 0;
  virtual void wait(std::int64_t message) const = 0;
};

}  // namespace detail

/// One process by default; `mpi_communicator` makes one from an MPI_Comm. Every rank must make the
/// same calls in the same order.
class Communicator {
 public:
  Communicator() = default;
  explicit Communicator(std::shared_ptr<const detail::Transport> transport)
      : transport_(std::move(transport)) {}

  int rank() const { return transport_ ? transport_->rank : 0; }
  int size() const { return transport_ ? transport_->size : 1; }
  int rank_on_node() const { return transport_ ? transport_->rank_on_node : 0; }
  int size_on_node() const { return transport_ ? transport_->size_on_node : 1; }
  bool is_root() const { return rank() == 0; }
  /// Whether messages may lie in a GPU's memory.
  bool reaches_gpu() const { return transport_ && transport_->reaches_gpu; }

  /// This rank's part of `total` items.
  Range share(Index total) const { return detail::share(total, size(), rank()); }

  /// Every rank's value, in the order of the ranks.
  template <class T>
  std::vector<T> all_gather(const T& mine) const {
    std::vector<T> all(to_size(size()), mine);
    if (transport_) transport_->all_gather(&mine, all.data(), sizeof(T));
    return all;
  }

  /// Every rank's values, however many, in the order of the ranks.
  template <class T>
  std::vector<T> concatenate(std::vector<T> mine) const {
    if (size() == 1) return mine;
    const std::vector<std::size_t> counts = all_gather(mine.size());
    const std::size_t most = *std::max_element(counts.begin(), counts.end());
    std::vector<T> padded(most * counts.size());
    mine.resize(most);
    transport_->all_gather(mine.data(), padded.data(), most * sizeof(T));
    std::vector<T> all;
    for (std::size_t r = 0; r < counts.size(); ++r)
      all.insert(all.end(), padded.data() + r * most, padded.data() + r * most + counts[r]);
    return all;
  }

  /// Replaces each value with its sum over the ranks, added in their order. `all` is scratch.
  template <class T>
  void sum(std::vector<T>& values, std::vector<T>& all) const {
    const std::size_t count = values.size();
    if (size() == 1 || count == 0) return;
    all.resize(count * to_size(size()));
    transport_->all_gather(values.data(), all.data(), count * sizeof(T));
    for (std::size_t i = 0; i < all.size(); ++i) {
      values[i % count] = i < count ? all[i] : values[i % count] + all[i];
    }
  }

  template <class T>
  void sum(std::vector<T>& values) const {
    constexpr std::size_t most = 1U << 16U;  // at a time, so that the scratch stays small
    std::vector<T> all;
    std::vector<T> piece;
    for (std::size_t done = 0; size() > 1 && done < values.size(); done += most) {
      piece.assign(values.data() + done, values.data() + std::min(done + most, values.size()));
      sum(piece, all);
      std::copy(piece.begin(), piece.end(), values.data() + done);
    }
  }

  /// The text that rank `from` gives.
  std::string broadcast(std::string text, int from = 0) const {
    if (!transport_) return text;
    std::size_t length = text.size();
    transport_->broadcast(&length, sizeof(length), from);
    text.resize(length);
    transport_->broadcast(text.data(), length, from);
    return text;
  }

  void send(const void* data, std::size_t bytes, int to) const { others().send(data, bytes, to); }
  void receive(void* data, std::size_t bytes, int from) const {
    others().receive(data, bytes, from);
  }

  /// These return at once; the memory is in use until `wait` returns.
  void post_send(const void* data, std::size_t bytes, int to, int tag,
                 PendingMessages& pending) const {
    pending.push_back(others().post_send(data, bytes, to, tag));
  }
  void post_receive(void* data, std::size_t bytes, int from, int tag,
                    PendingMessages& pending) const {
    pending.push_back(others().post_receive(data, bytes, from, tag));
  }
  void wait(PendingMessages& pending) const {
    for (const std::int64_t message : pending) transport_->wait(message);
    pending.clear();
  }

  /// Calls `work`, which must not fail between two of its own messages. If it throws on any rank,
  /// it throws on all, so that none is left waiting.
  template <class Work>
  void agree(const Work& work) const {
    agree_on([](const void* erased) { (*static_cast<const Work*>(erased))(); }, &work);
  }

  /// Calls `work` on rank 0 alone. If it throws, every rank does.
  template <class Work>
  void on_root(const Work& work) const {
    agree([&] {
      if (is_root()) work();
    });
  }

 private:
  /// The body of `agree`, which is no template so that a program compiles it once.
  [[gnu::noinline]] void agree_on(void (*call)(const void*), const void* work) const {
    if (size() == 1) return call(work);
    enum Outcome : char { fine, bad_input, unstable, failed };
    char outcome = fine;
    std::string message;
    try {
      call(work);
    } catch (const std::exception& error) {
      outcome = dynamic_cast<const InputError*>(&error) ? bad_input : failed;
      if (dynamic_cast<const UnstableRun*>(&error)) outcome = unstable;
      message = error.what();
    }
    std::string outcomes(to_size(size()), fine);
    transport_->all_gather(&outcome, outcomes.data(), 1);
    int from = 0;
    for (const char theirs : outcomes) {
      if (theirs == bad_input) throw InputError(broadcast(message, from));
      if (theirs == unstable) throw UnstableRun(broadcast(message, from));
      if (theirs == failed) throw RunError(broadcast(message, from));
      ++from;
    }
  }

  const detail::Transport& others() const {
    require(transport_ != nullptr, "a lone rank has no other to exchange messages with");
    return *transport_;
  }

  std::shared_ptr<const detail::Transport> transport_;
};

}  // namespace ergodyn
