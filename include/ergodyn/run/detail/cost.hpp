// The seconds and joules of a run, over all its ranks and all its legs.
#pragma once

#include <ergodyn/energy/meter.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/run/archive.hpp>

#include <unistd.h>

namespace ergodyn::detail {

/// A reading as text: the reason on the first line, then the joules and name of each part.
inline std::string to_text(const EnergyReading& reading) {
  std::string text = reading.reason + '\n';
  for (const auto& [name, joules] : reading.parts) text += concat(joules, ' ', name, '\n');
  return text;
}

inline EnergyReading reading_from(const std::string& text) {
  EnergyReading reading;
  for_each_line(text, [&](std::size_t number, std::string_view line) {
    if (number == 1) {
      reading.reason = line;
      return;
    }
    const double joules = parse_number(line.substr(0, line.find(' '))).value_or(0);
    reading.parts[std::string(line.substr(line.find(' ') + 1))] = joules;
    reading.joules = reading.joules.value_or(0) + joules;
  });
  return reading;
}

/// Two stretches of time together. If one has no figure, neither has the whole; a reading with
/// neither figure nor reason is of no time at all.
inline EnergyReading in_sequence(EnergyReading first, const EnergyReading& second) {
  if (!first.reason.empty()) return first;
  if (!second.reason.empty()) return second;
  for (const auto& [name, joules] : second.parts) {
    first.parts[name] += joules;
    first.joules = first.joules.value_or(0) + joules;
  }
  return first;
}

/// Every rank's counters. One that several ranks of a node can see is counted once.
inline EnergyReading over_ranks(const EnergyReading& mine, const Communicator& ranks) {
  if (ranks.size() == 1) return mine;
  char host[256] = {};
  gethostname(host, sizeof(host) - 1);
  EnergyReading all;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const std::string node = ranks.broadcast(host, rank);
    EnergyReading theirs = reading_from(ranks.broadcast(to_text(mine), rank));
    if (!theirs.joules) return theirs;
    for (const auto& [name, joules] : theirs.parts) {
      if (all.parts.emplace(concat(node, ' ', name), joules).second)
        all.joules = all.joules.value_or(0) + joules;
    }
  }
  return all;
}

struct Cost {
  double seconds = 0;
  EnergyReading energy;

  Cost operator+(const Cost& later) const {
    return {seconds + later.seconds, in_sequence(energy, later.energy)};
  }

  /// One of that many equal shares.
  Cost operator/(double shares) const {
    Cost each{seconds / shares, energy};
    if (energy.joules) each.energy.joules = *energy.joules / shares;
    for (auto& part : each.energy.parts) part.second /= shares;
    return each;
  }

  void serialize(Archive& archive) {
    std::string text = to_text(energy);
    archive.value("seconds", seconds);
    archive.values("energy", text);
    energy = reading_from(text);
  }
};

}  // namespace ergodyn::detail
