// Figures 3.15 to 3.17 of Aoki's thesis: are the higher moments μₙ of the final distribution f(h)
// determined by the energy e, the second moment μ₂ and the magnetization M?
#pragma once

#include "findings.hpp"

namespace hmf_study {

/// At each e, tabulates the scatter of ln μₙ over the runs: about its mean, about a parabola in
/// ln μ₂, and about a quadratic form in ln μ₂ and M. Also tabulates every run's f(h).
inline void analyse_moments(const BagScan& scan, const BagScanResult& result, Findings& findings) {
  findings.row(scan.name, "energy", "n", "given_e", "given_e_mu2", "given_e_m_mu2");
  std::map<double, std::vector<BagRun>> by_energy;
  for (const BagRun& run : result.runs) {
    if (run.profile.moments[EnergyProfile::highest_moment] > 0)
      by_energy[run.bag.energy].push_back(run);
  }
  for (const auto& group : by_energy) {
    const std::vector<BagRun>& runs = group.second;
    // The three fits use the first 1, 3 and 6 of the terms below.
    const auto scatter = [&](std::size_t n, std::size_t term_count) {
      if (runs.size() < 2 * term_count) return unknown;
      std::vector<std::vector<double>> terms;
      for (const BagRun& run : runs) {
        const double x = std::log(run.profile.moments[2]);
        const double m = run.magnetization;
        terms.emplace_back(std::vector{1.0, x, x * x, m, m * x, m * m}).resize(term_count);
      }
      const auto logarithm = [&](const BagRun& run) { return std::log(run.profile.moments[n]); };
      return fit_linear(terms, values_of(runs, logarithm)).misfit;
    };
    for (std::size_t n = 3; n <= EnergyProfile::highest_moment; ++n) {
      findings.row(scan.name, group.first, n, scatter(n, 1), scatter(n, 3), scatter(n, 6));
      if (n != 4 && n != 10) continue;
      for (const auto& [given, term_count] : {std::pair{"e", 1U}, {"e_mu2", 3U}, {"e_m_mu2", 6U}}) {
        double& worst =
            findings.numbers.emplace(concat("mu", n, "_given_", given), unknown).first->second;
        worst = std::fmax(worst, scatter(n, term_count));
      }
    }
  }
  findings.row(scan.name + "-densities", "energy", "m0", "replica", "h", "area_density");
  for (const BagRun& run : result.runs) {
    const EnergyProfile& profile = run.profile;
    const auto bins = static_cast<double>(profile.area_density.size());
    for (std::size_t i = 0; i < profile.area_density.size(); ++i)
      findings.row(scan.name + "-densities", run.bag.energy, run.bag.magnetization, run.replica,
                   std::lerp(profile.bottom, profile.top, (static_cast<double>(i) + 0.5) / bins),
                   profile.area_density[i]);
  }
}

}  // namespace hmf_study
