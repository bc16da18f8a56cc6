// Figures 3.1 and 3.2, beside theory.
#pragma once

#include <ergodyn/models/hmf/core_halo.hpp>
#include <ergodyn/models/hmf/lynden_bell.hpp>

#include "findings.hpp"

namespace ergodyn::driver::study {

inline void map(const BagScan& scan, const BagScanResult& result, Findings& found) {
  found.row(scan.name, "energy", "m0", "magnetization", "late_magnetization", "lynden_bell",
            "core_halo");
  const std::vector<Runs> points = points_of(scan, result);
  const auto count = static_cast<double>(points.size());
  Field montage{"montage",
                {{"point", std::ssize(points), 0, count},
                 {"p", scan.bins.p, -scan.bins.p_limit, scan.bins.p_limit},
                 {"q", scan.bins.q, -math::pi, math::pi}},
                {}};
  std::map<std::string, std::vector<double>> misses;
  for (const Runs runs : points) {
    const BagRun& first = runs[0];
    const double late = mean_of(each(runs, &BagRun::late_magnetization));
    const double mixed = first.bag.energy >= 1e-6 ? lynden_bell(first.bag).magnetization : unknown;
    double halo = unknown;  // of the branch nearest to the run
    for (const CoreHalo& branch : core_halo_branches(first.bag, first.profile.top)) {
      if (!(std::abs(halo - late) < std::abs(branch.magnetization - late)))
        halo = branch.magnetization;
    }
    found.row(scan.name, first.bag.energy, first.bag.magnetization,
              mean_of(each(runs, &BagRun::magnetization)), late, mixed, halo);
    if (!std::isnan(mixed)) misses["lynden_bell"].push_back(std::pow(mixed - late, 2));
    if (!std::isnan(halo)) misses["core_halo"].push_back(std::pow(halo - late, 2));
    montage.values.insert(montage.values.end(), first.snapshots[0].begin(),
                          first.snapshots[0].end());
  }
  found.fields.push_back(std::move(montage));
  for (const auto& [theory, squares] : misses) {
    found.numbers[theory + "_misfit"] = std::sqrt(mean_of(squares));
    found.numbers[theory + "_worst"] = std::sqrt(*std::max_element(squares.begin(), squares.end()));
  }

  const LyndenBellTransition tricritical = lynden_bell_tricritical_point();
  found.numbers["tricritical_m0"] = tricritical.m0;
  found.numbers["tricritical_energy"] = tricritical.energy;
  found.row(scan.name + "-transition", "m0", "energy", "jump");
  for (int i = 0; i <= 20; ++i) {
    const LyndenBellTransition line = lynden_bell_transition(i / 20.0);
    found.row(scan.name + "-transition", line.m0, line.energy, line.jump);
  }
}

}  // namespace ergodyn::driver::study
