// A wall-clock timer.
#pragma once

#include <chrono>

namespace ergodyn {

/// Measures wall-clock time from its construction. It does not wait for the device, so fence the
/// instance first to time kernels.
class Stopwatch {
 public:
  /// Returns the seconds since construction.
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace ergodyn
