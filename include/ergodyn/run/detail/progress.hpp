// The progress line of a run, with its step, its speed and the time that is left.
#pragma once

#include <ergodyn/run/options.hpp>

#include <unistd.h>

#include <iostream>

namespace ergodyn::detail {

/// A duration for people, in seconds, minutes or hours.
inline std::string duration_text(double seconds) {
  if (seconds < 120) return rounded(seconds, 3) + " s";
  if (seconds < 7200) return rounded(seconds / 60, 3) + " min";
  return rounded(seconds / 3600, 4) + " h";
}

/// On a terminal it shows one line that rewrites itself; in a log file, a new line every half
/// minute.
class Progress {
 public:
  /// `steps` are those that are still to be taken. Nothing is shown if `stream` is null.
  Progress(std::ostream* stream, Range steps, double work_per_step, std::string unit)
      : stream_(stream),
        terminal_((stream == &std::cerr && isatty(STDERR_FILENO) != 0) ||
                  (stream == &std::cout && isatty(STDOUT_FILENO) != 0)),
        steps_(steps),
        work_per_step_(work_per_step),
        unit_(std::move(unit)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  ~Progress() {
    if (terminal_ && shown_at_ > 0) *stream_ << erase_line << std::flush;
  }

  /// Shows the current step, unless the last update was too recent.
  void show(Index step) {
    const double seconds_between_updates = terminal_ ? 0.2 : 30;
    if (stream_ == nullptr || watch_.seconds() - shown_at_ < seconds_between_updates) return;
    shown_at_ = watch_.seconds();
    const double speed = static_cast<double>(step - steps_.begin) / shown_at_;
    const auto percent =
        static_cast<int>(100 * static_cast<double>(step) / static_cast<double>(steps_.end()));
    std::string text = concat("step ", step);
    const bool ends = steps_.end() < endless;
    if (ends) text += concat(" of ", steps_.end(), " (", percent, "%)");
    text += concat(", ", rounded(speed * work_per_step_, 3), ' ', unit_, "/s");
    if (ends)
      text += ", " + duration_text(static_cast<double>(steps_.end() - step) / speed) + " left";
    *stream_ << (terminal_ ? erase_line + text : text + '\n') << std::flush;
  }

 private:
  static constexpr const char* erase_line = "\r\033[K";

  std::ostream* stream_;
  bool terminal_;
  Range steps_;
  double work_per_step_;
  std::string unit_;
  Stopwatch watch_;
  double shown_at_ = 0;
};

}  // namespace ergodyn::detail
