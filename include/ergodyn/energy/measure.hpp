// The seconds and joules of a piece of work, repeated for long enough to trust.
#pragma once

#include <ergodyn/energy/trace.hpp>

namespace ergodyn {

/// The least seconds for which work is repeated. It is always done once.
struct WorkWindow {
  double metered = 5;  ///< a GPU's counter moves ten times a second, so that is good to 2%
  double unmetered = 0;

  void validate() const {
    require_within("seconds", metered, 0, 1e9);
    require_within("seconds", unmetered, 0, 1e9);
  }
};

/// Of all the repeats together.
struct WorkMeasurement {
  Index repeats = 0;
  double seconds = 0;
  double spread = NAN;  ///< the standard deviation of a repeat's time, over its mean
  EnergyReading energy{};
  Trace trace{};

  /// NaN if there is no figure.
  double watts() const { return energy.joules.value_or(NAN) / seconds; }
};

/// `work()` must have ended on its device when it returns.
template <class Work>
WorkMeasurement measure_work(const Instruments& instruments, const Work& work,
                             const WorkWindow& window = {}) {
  window.validate();
  const double least = instruments.counters.found.empty() ? window.unmetered : window.metered;
  WorkMeasurement all;
  Tracer tracer(instruments.sensors);
  EnergyMeter meter(instruments.counters);
  const Stopwatch watch;
  double squares = 0;
  do {
    work();
    const double before = std::exchange(all.seconds, watch.seconds());
    squares += (all.seconds - before) * (all.seconds - before);
    ++all.repeats;
  } while (all.seconds < least);
  all.energy = meter.read();
  all.trace = tracer.finish();
  const auto n = static_cast<double>(all.repeats);
  if (n > 1)
    all.spread =
        std::sqrt(std::max(0.0, n * squares / (all.seconds * all.seconds) - 1) * n / (n - 1));
  return all;
}

}  // namespace ergodyn
