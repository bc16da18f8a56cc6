// A background thread that calls a function at a fixed interval. The energy meter polls its
// counters with one, and the tracer samples its sensors.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace ergodyn::detail {

/// Calls `tick`, which must not throw, every `seconds` until the Ticker is destroyed.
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
    { const std::lock_guard lock(mutex_); }  // so that the thread cannot miss the notification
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
