// Formats a long text on several threads, while the calling thread writes it to a file in order.
// Needs threads, which the target ergodyn::hdf5 brings.
#pragma once

#include <ergodyn/io/detail/file.hpp>

#include <sched.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace ergodyn::detail {

/// The cores that the calling thread may run on.
inline Index usable_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  return CPU_COUNT(&cores);
}

/// Writes the texts of the blocks 0 to `blocks` − 1, in that order. `format(block, text)` appends a
/// block to an empty string, and is called on `threads` other threads at once. Two blocks for each
/// of those threads are in memory. Throws the first error of `format` or of the file.
inline void write_blocks_on_threads(const File& file, Index blocks, Index threads,
                                    const std::function<void(Index, std::string&)>& format) {
  // Kept between calls, so that a steady run allocates no buffer.
  thread_local std::vector<std::string> kept;
  std::vector<std::string>& texts = kept;
  const Index slots = 2 * threads;
  texts.resize(std::max(texts.size(), to_size(slots)));
  std::vector<Index> block_in(to_size(slots), -1);
  Index taken = 0;
  Index written = 0;
  std::exception_ptr failure;
  std::mutex mutex;
  std::condition_variable slot_freed;
  std::condition_variable slot_filled;

  const auto fail = [&] {
    const std::lock_guard lock(mutex);
    if (!failure) failure = std::current_exception();
  };
  const auto format_blocks = [&] {
    try {
      std::unique_lock lock(mutex);
      while (true) {
        slot_freed.wait(lock,
                        [&] { return failure || taken == blocks || taken < written + slots; });
        if (failure || taken == blocks) return;
        const Index block = taken++;
        lock.unlock();
        texts[to_size(block % slots)].clear();
        format(block, texts[to_size(block % slots)]);
        lock.lock();
        block_in[to_size(block % slots)] = block;
        slot_filled.notify_one();
      }
    } catch (...) {
      fail();
      slot_filled.notify_one();
    }
  };
  std::vector<std::thread> formatters;
  try {
    while (std::ssize(formatters) < threads) formatters.emplace_back(format_blocks);
    std::unique_lock lock(mutex);
    for (; written < blocks; ++written, slot_freed.notify_one()) {
      const std::size_t slot = to_size(written % slots);
      slot_filled.wait(lock, [&] { return failure || block_in[slot] == written; });
      if (failure) break;
      lock.unlock();
      file.write(texts[slot]);
      lock.lock();
    }
  } catch (...) {
    fail();
  }
  slot_freed.notify_all();
  for (std::thread& formatter : formatters) formatter.join();
  if (failure) std::rethrow_exception(failure);
}

/// Calls write_blocks_on_threads with the threads that suit this machine.
inline void write_blocks_in_parallel(const File& file, Index blocks,
                                     const std::function<void(Index, std::string&)>& format) {
  constexpr Index other_threads = 2;  // one drives the device, and one writes
  constexpr Index max_threads = 16;   // more would only wait for the one that writes
  const Index threads = std::clamp<Index>(usable_cores() - other_threads, 1, max_threads);
  write_blocks_on_threads(file, blocks, std::min(threads, blocks), format);
}

}  // namespace ergodyn::detail
