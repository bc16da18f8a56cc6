// Figures 3.1 and 3.2 of Aoki's thesis: the state that each water bag (e, M0) relaxes to, compared
// with the predictions of Lynden-Bell's theory and the core-halo theory.
#pragma once

#include "findings.hpp"

namespace hmf_study {

/// Tabulates the measured and the predicted M of each point, and Lynden-Bell's transition line.
/// Reports the root mean square and the largest error of each theory, and collects the final
/// f(q, p) of every point in the field "montage".
inline void analyse_map(const BagScan& scan, const BagScanResult& result, Findings& findings) {
  findings.row(scan.name, "energy", "m0", "magnetization", "late_magnetization", "lynden_bell",
               "core_halo");
  const std::vector<Runs> points = runs_by_point(scan, result);
  const auto count = static_cast<double>(points.size());
  Field montage{"montage",
                {{"point", std::ssize(points), 0, count},
                 {"p", scan.bins.p, -scan.bins.p_limit, scan.bins.p_limit},
                 {"q", scan.bins.q, -math::pi, math::pi}},
                {}};
  std::map<std::string, std::vector<double>> squared_errors;
  for (const Runs runs : points) {
    const BagRun& first = runs[0];
    const double late = mean_of(values_of(runs, &BagRun::late_magnetization));
    const double lynden_bell_m =
        first.bag.energy >= 1e-6 ? lynden_bell(first.bag).magnetization : unknown;
    double core_halo_m = unknown;  // of the branch nearest to the run
    for (const CoreHalo& branch : core_halo_branches(first.bag, first.profile.top)) {
      if (!(std::abs(core_halo_m - late) < std::abs(branch.magnetization - late)))
        core_halo_m = branch.magnetization;
    }
    findings.row(scan.name, first.bag.energy, first.bag.magnetization,
                 mean_of(values_of(runs, &BagRun::magnetization)), late, lynden_bell_m,
                 core_halo_m);
    if (!std::isnan(lynden_bell_m))
      squared_errors["lynden_bell"].push_back(std::pow(lynden_bell_m - late, 2));
    if (!std::isnan(core_halo_m))
      squared_errors["core_halo"].push_back(std::pow(core_halo_m - late, 2));
    montage.values.insert(montage.values.end(), first.snapshots[0].begin(),
                          first.snapshots[0].end());
  }
  findings.fields.push_back(std::move(montage));
  for (const auto& [theory, squares] : squared_errors) {
    findings.numbers[theory + "_misfit"] = std::sqrt(mean_of(squares));
    findings.numbers[theory + "_worst"] =
        std::sqrt(*std::max_element(squares.begin(), squares.end()));
  }

  const LyndenBellTransition tricritical = lynden_bell_tricritical_point();
  findings.numbers["tricritical_m0"] = tricritical.m0;
  findings.numbers["tricritical_energy"] = tricritical.energy;
  findings.row(scan.name + "-transition", "m0", "energy", "jump");
  for (int i = 0; i <= 20; ++i) {
    const LyndenBellTransition line = lynden_bell_transition(i / 20.0);
    findings.row(scan.name + "-transition", line.m0, line.energy, line.jump);
  }
}

}  // namespace hmf_study
