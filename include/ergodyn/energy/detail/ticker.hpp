#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace ergodyn::detail {

/// While it lives, a thread calls `tick` so many seconds apart. That must not throw.
class Ticker {
 public:
  Ticker(double seconds, std::function<void()> tick)
      : thread_([this, period = std::chrono::duration<double>(seconds), tick = std::move(tick)] {
          std::unique_lock lock(mutex_);
          while (!wake_.wait_for(lock, period, [this] { return stopping_.load(); })) tick();
        }) {}
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  ~Ticker() {
    stopping_ = true;
    { const std::lock_guard lock(mutex_); }  // so that it is waiting, or has yet to look
    wake_.notify_all();
    thread_.join();
  }

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace ergodyn::detail
