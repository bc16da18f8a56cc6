// What happens to particular stars.
#pragma once

#include <ergodyn/engines/few_body/outcome.hpp>

namespace ergodyn {

struct ClusterEvent {
  enum Kind { none, collision, formation, binary_single, binary_binary, escape };
  static constexpr std::array<const char*, 6> names{"none",          "collision",     "formation",
                                                    "binary-single", "binary-binary", "escape"};

  Kind kind = none;
  EncounterOutcome outcome = EncounterOutcome::unresolved;  ///< of an encounter with a binary
  double time = 0;  ///< at the end of its step, as `Cluster::time` has it
  double radius = 0;
  Array<Index, 4> stars{-1, -1, -1, -1};  ///< two for each object that took part, or −1
  StarSystem binary{};                    ///< the tightest that it has left, if any
  double energy = 0;                      ///< that it takes from the cluster

  KOKKOS_FUNCTION bool is_encounter() const {
    return kind == binary_single || kind == binary_binary;
  }
};

namespace detail::cluster {

KOKKOS_INLINE_FUNCTION Array<Index, 4> stars_of(const StarSystem& a, const StarSystem& b = {}) {
  return {a.first.id, a.is_binary() ? a.second.id : -1, b.mass() > 0 ? b.first.id : -1,
          b.is_binary() ? b.second.id : -1};
}

/// The totals that a cluster keeps.
enum Total : int {
  dissipated,
  escaped_energy,
  escapers,
  collisions,
  formed,
  encounters,
  unresolved,
  totals
};

struct EventTerms {
  const ClusterEvent* events;

  KOKKOS_FUNCTION Array<double, totals> operator()(Index i) const {
    const ClusterEvent& event = events[i];
    const bool met = event.is_encounter();
    Array<double, totals> terms{};
    terms[dissipated] = event.kind == ClusterEvent::escape ? 0 : event.energy;
    terms[escaped_energy] = event.energy - terms[dissipated];
    terms[escapers] = event.kind == ClusterEvent::escape ? 1 : 0;
    terms[collisions] =
        event.kind == ClusterEvent::collision || event.outcome == EncounterOutcome::merger ? 1 : 0;
    terms[formed] = event.kind == ClusterEvent::formation ? 1 : 0;
    terms[encounters] = met ? 1 : 0;
    terms[unresolved] = met && event.outcome == EncounterOutcome::unresolved ? 1 : 0;
    return terms;
  }
};

}  // namespace detail::cluster
}  // namespace ergodyn
