// Lets a run stop cleanly, with a checkpoint, on Ctrl-C or on a batch queue's warning signal.
#pragma once

#include <array>
#include <atomic>
#include <csignal>

namespace ergodyn {

/// While this object exists, SIGINT, SIGTERM and SIGUSR1 make a run write a checkpoint and return.
/// The run loop installs no handler by itself; make one of these before calling run().
class StopSignals {
 public:
  /// Installs the signal handlers.
  StopSignals() {
    struct sigaction action {};
    action.sa_handler = [](int signal) { last = signal; };
    action.sa_flags = SA_RESTART;
    for (std::size_t i = 0; i < caught.size(); ++i) sigaction(caught[i], &action, &previous_[i]);
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  /// Restores the earlier handlers, and forgets any signal that was received.
  ~StopSignals() {
    for (std::size_t i = 0; i < caught.size(); ++i) sigaction(caught[i], &previous_[i], nullptr);
    last = 0;
  }

  /// The number of the last signal received, or 0.
  static int received() { return last; }

 private:
  static constexpr std::array<int, 3> caught{SIGINT, SIGTERM, SIGUSR1};
  static inline std::atomic<int> last{0};
  std::array<struct sigaction, caught.size()> previous_{};
};

}  // namespace ergodyn
