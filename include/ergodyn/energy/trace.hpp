// What sensors have read over a time.
#pragma once

#include <ergodyn/energy/sensors.hpp>
#include <ergodyn/io/csv.hpp>

namespace ergodyn {

struct Trace {
  struct Sample {
    double seconds;
    std::string device;
    Conditions conditions;
  };

  std::vector<Sample> samples{};

  /// Over time, by the trapezoid rule, for each device.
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
        Integral& so_far =
            integrals.try_emplace(sample.device, Integral{&sample, &sample, 0}).first->second;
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

  /// The integral of the power of all the devices that tell it; NaN if none does.
  double joules() const {
    double watts = NAN;
    for (const auto& [device, mean] : means()) {
      if (!std::isnan(mean.values[Conditions::watts]))
        watts = std::fmax(watts, 0) + mean.values[Conditions::watts];
    }
    return samples.empty() ? NAN : watts * (samples.back().seconds - samples.front().seconds);
  }

  /// From that sample on. The header comes with the first.
  std::string csv(std::size_t first = 0) const {
    Csv csv;
    if (first == 0) {
      csv << "seconds"
          << "device";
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

/// Reads sensors on a thread of its own, from its construction until `finish`.
class Tracer {
 public:
  /// `on_rows` is given each new part of the trace's CSV, on either thread. It must not throw.
  explicit Tracer(std::vector<Sensor> sensors, double interval = 0.2,
                  std::function<void(const std::string&)> on_rows = {})
      : sensors_(std::move(sensors)), on_rows_(std::move(on_rows)) {
    require_within("interval", interval, 0.02, 60);
    sample();
    ticker_.emplace(interval, [this] { sample(); });
  }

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
