// A Trace is a time series of sensor readings (power, temperature and clocks), and a Tracer records
// one on a background thread.
#pragma once

#include <ergodyn/energy/sensors.hpp>
#include <ergodyn/io/csv.hpp>

namespace ergodyn {

/// The readings of some sensors over time.
struct Trace {
  /// One reading of one sensor.
  struct Sample {
    double seconds;         ///< since the start of the trace
    std::string device;     ///< the sensor's name
    Conditions conditions;  ///< what it read
  };

  std::vector<Sample> samples{};  ///< of all devices, in order of time

  /// Each device's time-averaged conditions, by the trapezoid rule. Readings of NaN are left out.
  std::map<std::string, Conditions> means() const {
    std::map<std::string, Conditions> all;
    for (std::size_t k = 0; k < Conditions::names.size(); ++k) {
      struct Integral {
        const Sample* first;
        const Sample* last;
        double area;
      };
      std::map<std::string, Integral> integrals;
      for (const Sample& sample : samples) {
        if (std::isnan(sample.conditions.values[k])) continue;
        integrals.insert({sample.device, {&sample, &sample, 0}});  // only for its first sample
        Integral& so_far = integrals.at(sample.device);
        so_far.area += (sample.seconds - so_far.last->seconds) *
                       (sample.conditions.values[k] + so_far.last->conditions.values[k]) / 2;
        so_far.last = &sample;
      }
      for (const auto& [device, whole] : integrals) {
        const double span = whole.last->seconds - whole.first->seconds;
        all[device].values[k] = span > 0 ? whole.area / span : whole.last->conditions.values[k];
      }
    }
    return all;
  }

  /// The sum of the devices' mean powers, times the length of the trace; NaN if no device reports a
  /// power.
  double joules() const {
    double watts = NAN;
    for (const auto& [device, mean] : means()) {
      if (!std::isnan(mean.values[Conditions::watts]))
        watts = std::fmax(watts, 0) + mean.values[Conditions::watts];
    }
    return samples.empty() ? NAN : watts * (samples.back().seconds - samples.front().seconds);
  }

  /// The samples from index `first` on as CSV rows, after a header line if `first` is 0.
  std::string csv(std::size_t first = 0) const {
    Csv csv;
    if (first == 0) {
      for (const char* name : {"seconds", "device"}) csv << name;
      for (const char* name : Conditions::names) csv << name;
      csv.end_row();
    }
    for (std::size_t k = first; k < samples.size(); ++k) {
      csv << std::round(1e3 * samples[k].seconds) / 1e3 << samples[k].device;
      for (const double value : samples[k].conditions.values) csv << value;
      csv.end_row();
    }
    return csv.text();
  }
};

/// Samples sensors on a background thread, from its construction until finish().
class Tracer {
 public:
  /// Takes a first sample, and then one every `interval` seconds, which must be from 0.02 to 60.
  ///
  /// `on_rows`, if given, receives the CSV text of each new sample. It may be called on either
  /// thread, and must not throw.
  explicit Tracer(std::vector<Sensor> sensors, double interval = 0.2,
                  std::function<void(const std::string&)> on_rows = {})
      : sensors_(std::move(sensors)), on_rows_(std::move(on_rows)) {
    require_within("interval", interval, 0.02, 60);
    sample();
    ticker_.emplace(interval, [this] { sample(); });
  }

  /// Stops the thread, takes a last sample, and returns the trace.
  Trace finish() {
    ticker_.reset();
    sample();
    return trace_;
  }

 private:
  void sample() {
    const std::size_t first = trace_.samples.size();
    const double seconds = watch_.seconds();
    for (const Sensor& sensor : sensors_)
      trace_.samples.push_back({seconds, sensor.name, sensor.read()});
    if (on_rows_) on_rows_(trace_.csv(first));
  }

  std::vector<Sensor> sensors_;
  std::function<void(const std::string&)> on_rows_;
  Stopwatch watch_;
  Trace trace_;
  std::optional<detail::Ticker> ticker_;
};

}  // namespace ergodyn
