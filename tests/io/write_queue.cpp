// WriteQueue's order, bounds and failures, how it keeps clear of other HDF5 calls, and the
// formatting of text on several threads.
#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/io/detail/parallel_text.hpp>
#include <ergodyn/io/write_queue.hpp>

#include <atomic>
#include <future>

#include "../support/catch.hpp"
#include "../support/folder.hpp"

using namespace ergodyn;

namespace {

/// Gives a thread that wrongly fails to wait the time to show it.
void linger() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

WriteJob slow_increment(std::atomic<int>& count, Index bytes = 0) {
  return {bytes, [&count] {
            linger();
            ++count;
          }};
}

}  // namespace

TEST_CASE("write jobs run in order on another thread, and a queue's end finishes them", "[io]") {
  std::string order;
  std::promise<void> submitted;
  {
    WriteQueue first;
    WriteQueue second;
    first.submit({0, [&] { submitted.get_future().wait(); }});
    submitted.set_value();  // never reached if the job had run on this thread
    for (char letter = 'a'; letter <= 'z'; ++letter)
      (letter % 3 == 0 ? first : second).submit({0, [&order, letter] { order += letter; }});
    first.submit({0, linger});
    first.submit({0, [&] { order += '.'; }});
  }
  CHECK(order == "abcdefghijklmnopqrstuvwxyz.");
}

TEST_CASE("a write queue bounds its jobs, and the bytes of all queues", "[io]") {
  std::atomic<int> done = 0;
  std::array<WriteQueue, 3> queues;
  for (int job = 0; job < 3; ++job) queues[0].submit(slow_increment(done));
  CHECK(done >= 1);
  queues[0].wait();
  for (WriteQueue& queue : queues) queue.submit(slow_increment(done, Index{50} << 20));
  CHECK(done >= 4);
  queues[0].submit(slow_increment(done, Index{1} << 40));
  CHECK(done >= 6);
  WriteQueue::wait_for_all();
  CHECK(done == 7);
}

TEST_CASE("a failed write job stops its own queue, and no other", "[io]") {
  std::atomic<int> done = 0;
  std::promise<void> submitted;
  WriteQueue failing;
  WriteQueue sound;
  failing.submit({0, [&] {
                    submitted.get_future().wait();
                    throw RunError("no room");
                  }});
  failing.submit(slow_increment(done));
  submitted.set_value();
  CHECK_ERROR(RunError, "no room", failing.wait());
  CHECK_ERROR(RunError, "no room", failing.check());
  CHECK_ERROR(RunError, "no room", failing.submit(slow_increment(done)));
  sound.submit(slow_increment(done));
  sound.wait();
  CHECK(done == 1);
}

TEST_CASE("only the outermost scope waits for write jobs", "[io]") {
  std::atomic<int> done = 0;
  std::promise<void> left;
  WriteQueue queue;
  {
    const WriteQueue::Scope outer;
    {
      const WriteQueue::Scope inner;
      queue.submit({0, [&] { left.get_future().wait(); }});
    }
    left.set_value();
    queue.submit(slow_increment(done));
  }
  CHECK(done == 1);
}

TEST_CASE("no write job runs beside another thread's use of HDF5", "[io]") {
  std::atomic<int> done = 0;
  WriteQueue queue;
  WriteQueue other_threads;
  queue.submit(slow_increment(done));
  {
    const detail::hdf5::Quiet quiet;
    CHECK(done == 1);
    std::thread([&] { other_threads.submit({0, [&] { done += 10; }}); }).join();
    // A checkpoint takes a frame and waits for it while its own file is open.
    queue.submit(slow_increment(done));
    queue.wait();
    CHECK(done == 2);
  }
  other_threads.wait();
  CHECK(done == 12);
}

TEST_CASE("text that several threads format is written in order, or throws", "[io]") {
  const TemporaryFolder folder;
  constexpr Index blocks = 500;
  const auto format = [](Index block, std::string& text) {
    if (block % 200 == 3) linger();
    text += concat(block, '\n');
  };
  std::string expected;
  for (Index block = 0; block < blocks; ++block) format(block, expected);
  for (const Index threads : {7, 1}) {
    const detail::File file(folder / "text", O_WRONLY | O_CREAT | O_TRUNC);
    detail::write_blocks_on_threads(file, blocks, threads, format);
    CHECK(folder.read("text") == expected);
    const auto refuse = [](Index block, std::string&) { require(block != 99, "a bad block"); };
    CHECK_ERROR(InputError, "a bad block",
                detail::write_blocks_on_threads(file, blocks, threads, refuse));
    const detail::File read_only(folder / "text", O_RDONLY);
    CHECK_ERROR(RunError, "cannot write",
                detail::write_blocks_on_threads(read_only, blocks, threads, format));
  }
}
