// Figures 3.3 to 3.11: the two stages, and how long they last.
#pragma once

#include <ergodyn/analysis/fit.hpp>
#include <ergodyn/analysis/spectrum.hpp>
#include <ergodyn/models/hmf/equilibrium.hpp>

#include "findings.hpp"

namespace ergodyn::driver::study {

/// The travelling clusters die away, and leave the noise of N particles.
inline Stage early_stage(const WaterBag& /*bag*/, Index particles) {
  return {50, 100, 2 / std::sqrt(static_cast<double>(particles))};
}

/// The uniform state gives way to equilibrium. Its level is taken once any clusters have gone.
inline Stage late_stage(const WaterBag& bag, Index particles) {
  require(bag.energy < 0.75, "energy is ", bag.energy,
          "; from 0.75 up, equilibrium is uniform, and the late stage has no end");
  const double from =
      bag.magnetization == 0 ? 10 : std::max(100.0, static_cast<double>(particles) / 4);
  return {from, 3 * from, hmf_equilibrium(bag.energy).magnetization};
}

/// Of the traces; NaN if they have no bin there.
inline double mean_between(double from, double to, const BagScanResult& result, Runs runs) {
  std::vector<double> values;
  for (const BagRun& run : runs) {
    for (std::size_t i = 0; i < run.trace.size(); ++i) {
      if (result.times[i] >= from && result.times[i] <= to) values.push_back(run.trace[i]);
    }
  }
  return values.empty() ? unknown : mean_of(values);
}

/// Why a lifetime is not to be trusted, or nothing.
inline std::string doubt_about(const Stage& stage, bool rises, const Estimate& time,
                               const BagScanResult& result, Runs runs) {
  const double level = mean_between(stage.from, stage.to, result, runs);
  if (rises ? level > stage.toward / 2 : level < 1.5 * stage.toward)
    return "is too near its next level";
  if (time.value < 2 * stage.to) return "is too short to have a level";
  if (!((runs.size() == 1 ? time.value : time.error) > 0)) return "had not clearly ended";
  return {};
}

inline void relaxation(const BagScan& scan, const BagScanResult& result, Findings& found) {
  traces(scan, result, found);
  const BagRun& run = result.runs[0];
  const auto time_stage = [&](const std::string& name, const Stage& stage) {
    const Estimate time = lifetime(stage, result.times, result.runs);
    const std::string doubt = doubt_about(stage, name == "late", time, result, result.runs);
    found.numbers[name + "_level"] = mean_between(stage.from, stage.to, result, result.runs);
    found.numbers[name + "_lifetime"] = doubt.empty() ? time.value : unknown;
    if (!doubt.empty()) found.doubts.push_back(concat("the ", name, " stage ", doubt));
  };
  time_stage("early", early_stage(run.bag, run.particles));
  if (run.bag.energy < 0.75) time_stage("late", late_stage(run.bag, run.particles));
  found.numbers["equilibrium_level"] = hmf_equilibrium(run.bag.energy).magnetization;
}

/// A snapshot, with every `q` by `p` of its cells made one.
inline Field coarsened(const std::string& name, const std::vector<double>& f,
                       const PhaseSpaceBins& bins, int q, int p) {
  Field field{name, {{"p", bins.p / p, -bins.p_limit, bins.p_limit}}, {}};
  if (q < bins.q) field.axes.push_back({"q", bins.q / q, -math::pi, math::pi});
  field.values.resize(to_size(bins.p / p * (bins.q / q)));
  const double weight = (q < bins.q ? 1 : 2 * math::pi) / (q * p);
  for (int i = 0; i < bins.p * bins.q; ++i)
    field.values[to_size(i / bins.q / p * (bins.q / q) + i % bins.q / q)] += weight * f[to_size(i)];
  return field;
}

inline void clusters(const BagScan& scan, const BagScanResult& result, Findings& found) {
  const BagRun& run = result.runs[0];
  found.row(scan.name + "-windows", "stage", "time", "mx", "my");
  found.row(scan.name + "-spectra", "stage", "frequency", "mx", "magnetization");
  for (std::size_t s = 0; s < 2; ++s) {
    const std::string stage = s == 0 ? "early" : "late";
    found.fields.push_back(coarsened(stage + "_phase_space", run.snapshots[s], scan.bins, 1, 5));
    found.fields.push_back(
        coarsened(stage + "_momenta", run.snapshots[s], scan.bins, scan.bins.q, 2));

    const BagRun::Window& window = run.windows[s];
    std::vector<double> size;
    for (std::size_t i = 0; i < window.x.size(); ++i) {
      size.push_back(std::hypot(window.x[i], window.y[i]));
      found.row(scan.name + "-windows", stage,
                window.start + static_cast<double>(i) * window.interval, window.x[i], window.y[i]);
    }
    const Spectrum of_x(window.x, window.interval);
    const Spectrum of_size(size, window.interval);
    for (std::size_t k = 0; k < of_x.amplitudes().size(); ++k)
      found.row(scan.name + "-spectra", stage, static_cast<double>(k) * of_x.spacing(),
                of_x.amplitudes()[k], of_size.amplitudes()[k]);
    int rank = 0;
    for (const Spectrum::Peak& peak : of_x.peaks(2))
      found.numbers[concat(stage, "_mx_frequency_", ++rank)] = peak.frequency;
    for (const Spectrum::Peak& peak : of_size.peaks(1))
      found.numbers[stage + "_m_frequency"] = peak.frequency;
    found.numbers[stage + "_window_level"] = mean_of(size);
  }
}

/// Against N, or else e. The points weigh the same, since few seeds give rough errors.
template <bool BySize>
inline void lifetimes(const BagScan& scan, const BagScanResult& result, Findings& found) {
  found.row(scan.name, "energy", "m0", "particles", "lifetime", "lifetime_error", "fitted");
  found.row(scan.name + "-traces", "energy", "m0", "particles", "time", "magnetization");
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> variances;  // of ln y
  for (const Runs runs : points_of(scan, result)) {
    const auto& [energy, m0] = runs[0].bag;
    const Index particles = runs[0].particles;
    const Stage& stage = runs[0].stage;
    const Estimate time = lifetime(stage, result.times, runs);
    const std::string doubt = doubt_about(stage, scan.name != "early", time, result, runs);
    found.row(scan.name, energy, m0, particles, time.value, time.error, doubt.empty() ? 1 : 0);
    for (std::size_t i = 0; i < runs[0].trace.size(); ++i)
      found.row(scan.name + "-traces", energy, m0, particles, result.times[i],
                mean_of(each(runs, [&](const BagRun& run) { return run.trace[i]; })));
    if (!doubt.empty()) {
      found.doubts.push_back(concat("the fit of '", scan.name, "' leaves out e = ", energy,
                                    ", N = ", particles, ", whose stage ", doubt));
      continue;
    }
    x.push_back(BySize ? static_cast<double>(particles) : energy);
    y.push_back(time.value);
    variances.push_back(std::pow(time.error / time.value, 2));
  }
  std::vector<double> errors;
  for (std::size_t i = 0; scan.seeds > 1 && i < y.size(); ++i)
    errors.push_back(y[i] * std::sqrt(mean_of(variances)));
  FittedLaw law;
  if (x.size() >= 2) law = BySize ? fit_power_law(x, y, errors) : fit_exponential(x, y, errors);
  found.estimates[scan.name + "_exponent"] = law.exponent;
  found.estimates[scan.name + "_log_factor"] = law.log_factor;
  found.numbers[scan.name + "_misfit"] = law.misfit;
}

}  // namespace ergodyn::driver::study
