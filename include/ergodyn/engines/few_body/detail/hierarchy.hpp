// Finds which of a few bodies form bound pairs that the others leave alone, so that each such pair
// can move as a point, and within itself by Kepler's laws. After Fregeau, Cheung, Portegies Zwart
// and Rasio, "Stellar collisions during binary-binary and binary-single star interactions".
#pragma once

#include <ergodyn/engines/few_body/detail/kepler.hpp>
#include <ergodyn/engines/few_body/stars.hpp>

namespace ergodyn::detail::few_body {

inline constexpr int most_bodies = 4;

/// A body, or two nodes in orbit.
struct Node {
  double mass;
  Vector3 x;
  Vector3 v;
  double size;
  int first = -1;
  int second = -1;
  Kepler orbit{};

  KOKKOS_FUNCTION bool is_body() const { return first < 0; }
};

KOKKOS_INLINE_FUNCTION Kepler orbit_of(const Node& a, const Node& b) {
  return {a.mass + b.mass, difference(b.x, a.x), difference(b.v, a.v)};
}

/// The bodies are the first nodes, and a node comes after its parts.
struct Hierarchy {
  Array<Node, 2 * most_bodies - 1> nodes{};
  int count;
  int tops[most_bodies]{0, 1, 2, 3};  ///< those that are part of no other
  int top_count;
  double perturbation;  ///< the tide, over a pair's own force, that is too weak to matter
  double contact;       ///< at which points merge

  KOKKOS_FUNCTION Hierarchy(const Body* bodies, int number, double weak, double least)
      : count(number), top_count(number), perturbation(weak), contact(least) {
    for (int i = 0; i < number; ++i)
      nodes[i] = {bodies[i].star.mass, bodies[i].position, bodies[i].velocity,
                  bodies[i].star.radius};
    while (join_any()) {
    }
  }

  KOKKOS_FUNCTION Node& top(int i) { return nodes[tops[i]]; }
  KOKKOS_FUNCTION const Node& top(int i) const { return nodes[tops[i]]; }

  /// The distance within which two bodies touch, or one node disturbs the other.
  KOKKOS_FUNCTION double limit(const Node& a, const Node& b) const {
    return math::max(math::max(contact, a.size + b.size),
                     math::max(reach(a, b.mass), reach(b, a.mass)));
  }

  /// Whether the tops have done with each other.
  KOKKOS_FUNCTION bool is_settled() const {
    double mass = 0;
    for (int i = 0; i < top_count; ++i) mass += top(i).mass;
    for (int j = 1; j < top_count; ++j) {
      for (int i = 0; i < j; ++i) {
        const Kepler orbit = orbit_of(top(i), top(j));
        const double outward = dot(orbit.x, orbit.v);
        if (top_count == 2)
          return orbit.binding() <= 0 &&
                 (outward >= 0 || orbit.pericentre() >= limit(top(i), top(j)));
        if (outward < 0 || outward * outward < 2 * mass * norm(orbit.x)) return false;
      }
    }
    return true;
  }

  /// Puts one of the closest two tops first.
  KOKKOS_FUNCTION void lead_with_closest() {
    int closest = 0;
    double least = squared(difference(top(0).x, top(1).x));
    for (int j = 2; j < top_count; ++j) {
      for (int i = 0; i < j; ++i) {
        const double d = squared(difference(top(i).x, top(j).x));
        closest = d < least ? i : closest;
        least = math::min(least, d);
      }
    }
    const int first = tops[0];
    tops[0] = tops[closest];
    tops[closest] = first;
  }

  /// After the tops have moved for that time, brings along their parts.
  KOKKOS_FUNCTION void follow(double time) {
    for (int n = count - 1; !nodes[n].is_body(); --n) {
      Node& both = nodes[n];
      both.orbit.advance(time);
      for (int side = 0; side < 2; ++side) {
        Node& part = nodes[side == 0 ? both.first : both.second];
        const double share =
            (side == 0 ? -nodes[both.second].mass : nodes[both.first].mass) / both.mass;
        part.x = plus_times(both.x, share, both.orbit.x);
        part.v = plus_times(both.v, share, both.orbit.v);
      }
    }
  }

  KOKKOS_FUNCTION double reach(const Node& node, double other) const {
    return node.is_body()
               ? 0
               : node.size * math::max(3.0, ::cbrt(2 * other / (node.mass * perturbation)));
  }

  KOKKOS_FUNCTION Node joined(int first, int second, const Kepler& orbit) const {
    const Node& a = nodes[first];
    const double share = nodes[second].mass / orbit.mass;
    return {orbit.mass,
            plus_times(a.x, share, orbit.x),
            plus_times(a.v, share, orbit.v),
            orbit.semi_major_axis() * (1 + orbit.eccentricity()) + a.size + nodes[second].size,
            first,
            second,
            orbit};
  }

  /// A mask of the tops, other than its `own`, that disturb it.
  KOKKOS_FUNCTION unsigned disturbers(const Node& node, unsigned own) const {
    unsigned found = 0;
    for (int k = 0; k < top_count; ++k) {
      if ((own >> k & 1U) == 0 && norm(difference(top(k).x, node.x)) < limit(node, top(k)))
        found |= 1U << k;
    }
    return found;
  }

  /// Mardling and Aarseth, "Tidal interactions in star cluster simulations".
  KOKKOS_FUNCTION static bool is_stable(const Kepler& inner, const Kepler& outer) {
    const double e = outer.eccentricity();
    const Vector3 a = cross(inner.x, inner.v);
    const Vector3 b = cross(outer.x, outer.v);
    return outer.pericentre() >
           2.8 * inner.semi_major_axis() *
               ::pow(outer.mass / inner.mass * (1 + e) / math::sqrt(1 - e), 0.4) *
               (1 - 0.3 * ::atan2(norm(cross(a, b)), dot(a, b)) / math::pi);
  }

  KOKKOS_FUNCTION bool join_any() {
    for (int j = 1; j < top_count; ++j) {
      for (int i = 0; i < j; ++i) {
        const Kepler orbit = orbit_of(top(i), top(j));
        if (!(orbit.binding() > 0 && orbit.pericentre() >= limit(top(i), top(j)))) continue;
        nodes[count] = joined(tops[i], tops[j], orbit);
        const unsigned own = 1U << i | 1U << j;
        const unsigned others = disturbers(nodes[count], own);
        if (others == 0) return replace(own, 1);
        if (join_triple(own, others)) return replace(own | others, 2);
      }
    }
    return false;
  }

  /// Whether the new pair and the one body that disturbs it are a stable triple, and left alone.
  KOKKOS_FUNCTION bool join_triple(unsigned own, unsigned others) {
    const Node& pair = nodes[count];
    for (int k = 0; k < top_count; ++k) {
      if (others != 1U << k || !top(k).is_body()) continue;
      const Kepler outer = orbit_of(pair, top(k));
      if (!(outer.binding() > 0 && outer.pericentre() > pair.size + top(k).size &&
            is_stable(pair.orbit, outer)))
        return false;
      nodes[count + 1] = joined(count, tops[k], outer);
      return disturbers(nodes[count + 1], own | others) == 0;
    }
    return false;
  }

  /// The last of so many new nodes takes the place of those tops.
  KOKKOS_FUNCTION bool replace(unsigned parts, int added) {
    int kept = 0;
    for (int k = 0; k < top_count; ++k) {
      if ((parts >> k & 1U) == 0) tops[kept++] = tops[k];
    }
    count += added;
    tops[kept] = count - 1;
    top_count = kept + 1;
    return true;
  }
};

}  // namespace ergodyn::detail::few_body
