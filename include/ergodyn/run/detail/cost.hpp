// The cost of a run in seconds and joules, and how it adds up: over the ranks of a job, and over
// the legs of a run (the stretches between one resume and the next). Checkpoints store it.
#pragma once

#include <ergodyn/energy/meter.hpp>
#include <ergodyn/run/archive.hpp>

#include <unistd.h>

namespace ergodyn::detail {

/// The sum of all ranks' readings, in which a counter that several ranks of a node can see is
/// counted once. Collective.
inline EnergyReading sum_over_ranks(const EnergyReading& mine, const Communicator& ranks) {
  if (ranks.size() == 1) return mine;
  char host[256] = {};
  gethostname(host, sizeof(host) - 1);
  EnergyReading all;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const std::string node = ranks.broadcast(host, rank);
    EnergyReading theirs = EnergyReading::from_text(ranks.broadcast(mine.to_text(), rank));
    if (!theirs.joules) return theirs;
    for (const auto& [name, joules] : theirs.parts) {
      const std::string part = concat(node, ' ', name);
      if (!all.parts.contains(part)) all.add(part, joules);
    }
  }
  return all;
}

/// The wall time and the energy of a part of a run.
struct Cost {
  double seconds = 0;
  EnergyReading energy;

  Cost operator+(const Cost& later) const {
    return {seconds + later.seconds, energy + later.energy};
  }

  /// An equal share of the cost, for each of several models that ran together.
  Cost operator/(double shares) const {
    Cost each{seconds / shares, energy};
    if (energy.joules) each.energy.joules = *energy.joules / shares;
    for (auto& part : each.energy.parts) part.second /= shares;
    return each;
  }

  void serialize(Archive& archive) {
    std::string text = energy.to_text();
    archive.value("seconds", seconds);
    archive.values("energy", text);
    energy = EnergyReading::from_text(text);
  }
};

}  // namespace ergodyn::detail
