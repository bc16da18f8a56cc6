// Measures the time and energy of a piece of work. Energy counters update slowly, so short work is
// repeated until the window is long enough to trust.
#pragma once

#include <ergodyn/energy/trace.hpp>

namespace ergodyn {

/// The shortest time for which work is repeated. The work is always done at least once.
struct WorkWindow {
  /// Seconds, where there is an energy counter. A GPU's counter updates ten times a second, so 5 s
  /// is good to 2%.
  double metered = 5;
  double unmetered = 0;  ///< seconds, where there is no counter

  /// Throws an InputError unless both are from 0 to 10⁹.
  void validate() const {
    require_within("seconds", metered, 0, 1e9);
    require_within("seconds", unmetered, 0, 1e9);
  }
};

/// The cost of all the repeats of some work together.
struct WorkMeasurement {
  Index repeats = 0;       ///< how often the work was done
  double seconds = 0;      ///< the wall time of all repeats
  double spread = NAN;     ///< a repeat's time's relative standard deviation; NaN for one repeat
  EnergyReading energy{};  ///< the energy of all repeats
  Trace trace{};           ///< the sensors' readings meanwhile

  /// The mean power; NaN if the energy is not known.
  double watts() const { return energy.joules.value_or(NAN) / seconds; }
};

/// Calls `work()` repeatedly for the window's time, and measures it. `work` must wait for its
/// device before it returns. Throws an InputError if the window is invalid.
template <class Work>
WorkMeasurement measure_work(const Instruments& instruments, const Work& work,
                             const WorkWindow& window = {}) {
  window.validate();
  const double min_seconds = instruments.counters.found.empty() ? window.unmetered : window.metered;
  WorkMeasurement result;
  Tracer tracer(instruments.sensors);
  EnergyMeter meter(instruments.counters);
  const Stopwatch watch;
  double squares = 0;
  do {
    work();
    const double before = std::exchange(result.seconds, watch.seconds());
    squares += (result.seconds - before) * (result.seconds - before);
    ++result.repeats;
  } while (result.seconds < min_seconds);
  result.energy = meter.read();
  result.trace = tracer.finish();
  const auto n = static_cast<double>(result.repeats);
  if (n > 1)
    result.spread =
        std::sqrt(std::max(0.0, n * squares / (result.seconds * result.seconds) - 1) * n / (n - 1));
  return result;
}

}  // namespace ergodyn
