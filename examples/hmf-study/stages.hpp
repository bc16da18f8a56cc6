// Figures 3.3 to 3.11 of Aoki's thesis: the two stages of a quasi-stationary state, and their
// lifetimes. In the early stage, two clusters travel round the ring in opposite directions. In the
// late stage the state is uniform, until it relaxes to equilibrium.
#pragma once

#include "findings.hpp"

namespace hmf_study {

/// The early stage ends when the travelling clusters die away, and M falls to the noise of N
/// particles.
inline Stage early_stage(const WaterBag& /*bag*/, Index particles) {
  return {50, 100, 2 / std::sqrt(static_cast<double>(particles))};
}

/// The late stage ends when M rises to its equilibrium value. Its level is measured after any
/// clusters have gone.
inline Stage late_stage(const WaterBag& bag, Index particles) {
  require(bag.energy < 0.75, "energy is ", bag.energy,
          "; from 0.75 up, equilibrium is uniform, and the late stage has no end");
  const double from =
      bag.magnetization == 0 ? 10 : std::max(100.0, static_cast<double>(particles) / 4);
  return {from, 3 * from, hmf_equilibrium(bag.energy).magnetization};
}

/// The mean of the runs' traces between two times, or NaN if no bin lies there.
inline double mean_between(double from, double to, const BagScanResult& result, Runs runs) {
  std::vector<double> values;
  for (const BagRun& run : runs) {
    for (std::size_t i = 0; i < run.trace.size(); ++i) {
      if (result.times[i] >= from && result.times[i] <= to) values.push_back(run.trace[i]);
    }
  }
  return values.empty() ? unknown : mean_of(values);
}

/// The reason not to trust a lifetime, or an empty string. `rises` says whether M should rise at
/// the end of the stage.
inline std::string lifetime_warning(const Stage& stage, bool rises, const Estimate& time,
                                    const BagScanResult& result, Runs runs) {
  const double level = mean_between(stage.from, stage.to, result, runs);
  if (rises ? level > stage.toward / 2 : level < 1.5 * stage.toward)
    return "is too near its next level";
  if (time.value < 2 * stage.to) return "is too short to have a level";
  if (!((runs.size() == 1 ? time.value : time.error) > 0)) return "had not clearly ended";
  return {};
}

/// Reports the level and the lifetime of both stages in one long run (figure 3.3).
inline void analyse_relaxation(const BagScan& scan, const BagScanResult& result,
                               Findings& findings) {
  write_traces(scan, result, findings);
  const BagRun& run = result.runs[0];
  const auto time_stage = [&](const std::string& name, const Stage& stage) {
    const Estimate time = lifetime(stage, result.times, result.runs);
    const std::string warning = lifetime_warning(stage, name == "late", time, result, result.runs);
    findings.numbers[name + "_level"] = mean_between(stage.from, stage.to, result, result.runs);
    findings.numbers[name + "_lifetime"] = warning.empty() ? time.value : unknown;
    if (!warning.empty()) findings.warnings.push_back(concat("the ", name, " stage ", warning));
  };
  time_stage("early", early_stage(run.bag, run.particles));
  if (run.bag.energy < 0.75) time_stage("late", late_stage(run.bag, run.particles));
  findings.numbers["equilibrium_level"] = hmf_equilibrium(run.bag.energy).magnetization;
}

/// A snapshot f(q, p) with each block of `q` by `p` cells averaged into one. If a block spans all
/// of q, the result is the density of p.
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

/// For each stage, gives a snapshot, the oscillation of (Mx, My) and its spectrum (figures 3.7 to
/// 3.11).
inline void analyse_clusters(const BagScan& scan, const BagScanResult& result, Findings& findings) {
  const BagRun& run = result.runs[0];
  findings.row(scan.name + "-windows", "stage", "time", "mx", "my");
  findings.row(scan.name + "-spectra", "stage", "frequency", "mx", "magnetization");
  for (std::size_t s = 0; s < 2; ++s) {
    const std::string stage = s == 0 ? "early" : "late";
    findings.fields.push_back(coarsened(stage + "_phase_space", run.snapshots[s], scan.bins, 1, 5));
    findings.fields.push_back(
        coarsened(stage + "_momenta", run.snapshots[s], scan.bins, scan.bins.q, 2));

    const BagRun::Window& window = run.windows[s];
    std::vector<double> magnitudes;
    for (std::size_t i = 0; i < window.x.size(); ++i) {
      magnitudes.push_back(std::hypot(window.x[i], window.y[i]));
      findings.row(scan.name + "-windows", stage,
                   window.start + static_cast<double>(i) * window.interval, window.x[i],
                   window.y[i]);
    }
    const Spectrum mx_spectrum(window.x, window.interval);
    const Spectrum magnitude_spectrum(magnitudes, window.interval);
    for (std::size_t k = 0; k < mx_spectrum.amplitudes().size(); ++k)
      findings.row(scan.name + "-spectra", stage, static_cast<double>(k) * mx_spectrum.spacing(),
                   mx_spectrum.amplitudes()[k], magnitude_spectrum.amplitudes()[k]);
    int rank = 0;
    for (const Spectrum::Peak& peak : mx_spectrum.peaks(2))
      findings.numbers[concat(stage, "_mx_frequency_", ++rank)] = peak.frequency;
    for (const Spectrum::Peak& peak : magnitude_spectrum.peaks(1))
      findings.numbers[stage + "_m_frequency"] = peak.frequency;
    findings.numbers[stage + "_window_level"] = mean_of(magnitudes);
  }
}

/// Tabulates each point's lifetime, and fits a power law in N, or in the part 'energy' an
/// exponential in e (figures 3.4 to 3.6). All points get the same relative error, because few seeds
/// give only rough errors.
inline void analyse_lifetimes(const BagScan& scan, const BagScanResult& result,
                              Findings& findings) {
  findings.row(scan.name, "energy", "m0", "particles", "lifetime", "lifetime_error", "fitted");
  findings.row(scan.name + "-traces", "energy", "m0", "particles", "time", "magnetization");
  const bool by_size = scan.name != "energy";
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> variances;  // of ln y
  for (const Runs runs : runs_by_point(scan, result)) {
    const auto& [energy, m0] = runs[0].bag;
    const Index particles = runs[0].particles;
    const Stage& stage = runs[0].stage;
    const Estimate time = lifetime(stage, result.times, runs);
    const std::string warning = lifetime_warning(stage, scan.name != "early", time, result, runs);
    findings.row(scan.name, energy, m0, particles, time.value, time.error, warning.empty() ? 1 : 0);
    for (std::size_t i = 0; i < runs[0].trace.size(); ++i)
      findings.row(scan.name + "-traces", energy, m0, particles, result.times[i],
                   mean_of(values_of(runs, [&](const BagRun& run) { return run.trace[i]; })));
    if (!warning.empty()) {
      findings.warnings.push_back(concat("the fit of '", scan.name, "' leaves out e = ", energy,
                                         ", N = ", particles, ", whose stage ", warning));
      continue;
    }
    x.push_back(by_size ? static_cast<double>(particles) : energy);
    y.push_back(time.value);
    variances.push_back(std::pow(time.error / time.value, 2));
  }
  std::vector<double> errors;
  for (std::size_t i = 0; scan.seeds > 1 && i < y.size(); ++i)
    errors.push_back(y[i] * std::sqrt(mean_of(variances)));
  FittedLaw law;
  if (x.size() >= 2) law = by_size ? fit_power_law(x, y, errors) : fit_exponential(x, y, errors);
  findings.estimates[scan.name + "_exponent"] = law.exponent;
  findings.estimates[scan.name + "_log_factor"] = law.log_factor;
  findings.numbers[scan.name + "_misfit"] = law.misfit;
}

}  // namespace hmf_study
