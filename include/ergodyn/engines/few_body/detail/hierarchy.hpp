// Sorts the bodies of a few-body encounter into binary trees of unperturbed binaries and stable
// triples, after Fregeau, Cheung, Portegies Zwart and Rasio, "Stellar collisions during
// binary-binary and binary-single star interactions". G = 1.
//
// The leaves of a tree are bodies, and each inner node is a bound pair that the other bodies hardly
// perturb. Encounter::advance integrates only the roots of the trees, as point masses, and the
// orbits inside them follow Kepler's laws. The trees also tell when an encounter has ended, and
// what its products are.
#pragma once

#include <ergodyn/engines/few_body/detail/kepler.hpp>
#include <ergodyn/engines/few_body/stars.hpp>

namespace ergodyn::detail::few_body {

inline constexpr int max_bodies = 4;

/// A node of a tree: one body, or two child nodes in a bound orbit.
struct Node {
  double mass;
  Vector3 x;            ///< position of the centre of mass
  Vector3 v;            ///< velocity of the centre of mass
  double size;          ///< a star's radius, or the apocentre plus the sizes of the children
  int first = -1;       ///< index of the first child in Hierarchy::nodes, or −1 for a body
  int second = -1;      ///< index of the second child
  KeplerOrbit orbit{};  ///< of the second child about the first

  KOKKOS_FUNCTION bool is_body() const { return first < 0; }
};

/// The two-body orbit of `b` about `a`.
KOKKOS_INLINE_FUNCTION KeplerOrbit relative_orbit(const Node& a, const Node& b) {
  return {a.mass + b.mass, difference(b.x, a.x), difference(b.v, a.v)};
}

/// The trees of up to four bodies at one instant. A "root mask" below has bit k set for `root(k)`.
struct Hierarchy {
  /// The bodies come first, in their given order, and every pair comes after its children.
  Array<Node, 2 * max_bodies - 1> nodes{};
  int node_count;
  int roots[max_bodies]{0, 1, 2, 3};  ///< indices of the nodes that have no parent
  int root_count;
  double max_perturbation;  ///< a tidal force below this share of a pair's own force is ignored
  double contact_distance;  ///< the distance at which even point masses merge

  /// Builds the trees, by pairing roots for as long as any can be paired.
  KOKKOS_FUNCTION Hierarchy(const Body* bodies, int count, double perturbation, double contact)
      : node_count(count),
        root_count(count),
        max_perturbation(perturbation),
        contact_distance(contact) {
    for (int i = 0; i < count; ++i)
      nodes[i] = {bodies[i].star.mass, bodies[i].position, bodies[i].velocity,
                  bodies[i].star.radius};
    while (join_one_pair()) {
    }
  }

  KOKKOS_FUNCTION Node& root(int i) { return nodes[roots[i]]; }
  KOKKOS_FUNCTION const Node& root(int i) const { return nodes[roots[i]]; }

  /// The distance within which two nodes cannot be treated as point masses, because they touch or
  /// because one perturbs the inner orbit of the other.
  KOKKOS_FUNCTION double interaction_distance(const Node& a, const Node& b) const {
    return math::max(math::max(contact_distance, a.size + b.size),
                     math::max(tidal_distance(a, b.mass), tidal_distance(b, a.mass)));
  }

  /// Whether the roots will never interact again. That holds for one root; for two that are unbound
  /// and either recede or will miss each other; and for more if every pair recedes faster than the
  /// escape speed of the total mass.
  KOKKOS_FUNCTION bool is_resolved() const {
    double mass = 0;
    for (int i = 0; i < root_count; ++i) mass += root(i).mass;
    for (int j = 1; j < root_count; ++j) {
      for (int i = 0; i < j; ++i) {
        const KeplerOrbit orbit = relative_orbit(root(i), root(j));
        const double outward = dot(orbit.x, orbit.v);
        if (root_count == 2)
          return orbit.binding() <= 0 &&
                 (outward >= 0 || orbit.pericentre() >= interaction_distance(root(i), root(j)));
        if (outward < 0 || outward * outward < 2 * mass * norm(orbit.x)) return false;
      }
    }
    return true;
  }

  /// Reorders the roots so that root 0 belongs to the closest pair, as DirectIntegrator needs.
  KOKKOS_FUNCTION void put_closest_first() {
    int closest = 0;
    double min_square = squared(difference(root(0).x, root(1).x));
    for (int j = 2; j < root_count; ++j) {
      for (int i = 0; i < j; ++i) {
        const double square = squared(difference(root(i).x, root(j).x));
        closest = square < min_square ? i : closest;
        min_square = math::min(min_square, square);
      }
    }
    const int first = roots[0];
    roots[0] = roots[closest];
    roots[closest] = first;
  }

  /// After the roots have been advanced by `time`, advances the orbits inside them by the same
  /// time, and updates the positions and velocities of all their descendants.
  KOKKOS_FUNCTION void advance_inner_orbits(double time) {
    for (int n = node_count - 1; !nodes[n].is_body(); --n) {
      Node& parent = nodes[n];
      parent.orbit.advance(time);
      for (int side = 0; side < 2; ++side) {
        Node& child = nodes[side == 0 ? parent.first : parent.second];
        const double share =
            (side == 0 ? -nodes[parent.second].mass : nodes[parent.first].mass) / parent.mass;
        child.x = plus_times(parent.x, share, parent.orbit.x);
        child.v = plus_times(parent.v, share, parent.orbit.v);
      }
    }
  }

 private:
  /// The distance at which the tide of `other_mass` on a pair is `max_perturbation` of the pair's
  /// own force, but at least three times the pair's size. It is 0 for a body.
  KOKKOS_FUNCTION double tidal_distance(const Node& node, double other_mass) const {
    return node.is_body()
               ? 0
               : node.size *
                     math::max(3.0, ::cbrt(2 * other_mass / (node.mass * max_perturbation)));
  }

  /// A new parent for the nodes `first` and `second`, whose relative orbit is `orbit`.
  KOKKOS_FUNCTION Node parent_of(int first, int second, const KeplerOrbit& orbit) const {
    const Node& a = nodes[first];
    const double share = nodes[second].mass / orbit.mass;
    // The size is fused by hand, because the compiler's choice would depend on what it inlines.
    return {
        orbit.mass,
        plus_times(a.x, share, orbit.x),
        plus_times(a.v, share, orbit.v),
        math::fma(orbit.semi_major_axis(), 1 + orbit.eccentricity(), a.size) + nodes[second].size,
        first,
        second,
        orbit};
  }

  /// The mask of the roots that perturb `node`, leaving out `members`, the roots that make it up.
  KOKKOS_FUNCTION unsigned perturbers_of(const Node& node, unsigned members) const {
    unsigned mask = 0;
    for (int k = 0; k < root_count; ++k) {
      if ((members >> k & 1U) == 0 &&
          norm(difference(root(k).x, node.x)) < interaction_distance(node, root(k)))
        mask |= 1U << k;
    }
    return mask;
  }

  /// The stability criterion for triples of Mardling and Aarseth, "Tidal interactions in star
  /// cluster simulations". The last factor depends on the inclination between the two orbits.
  KOKKOS_FUNCTION static bool is_stable_triple(const KeplerOrbit& inner, const KeplerOrbit& outer) {
    const double e = outer.eccentricity();
    const Vector3 a = cross(inner.x, inner.v);
    const Vector3 b = cross(outer.x, outer.v);
    return outer.pericentre() >
           2.8 * inner.semi_major_axis() *
               ::pow(outer.mass / inner.mass * (1 + e) / math::sqrt(1 - e), 0.4) *
               (1 - 0.3 * ::atan2(norm(cross(a, b)), dot(a, b)) / math::pi);
  }

  /// Joins the first two roots that form an unperturbed binary, or the inner binary of a stable
  /// triple. Returns false if there are none.
  KOKKOS_FUNCTION bool join_one_pair() {
    for (int j = 1; j < root_count; ++j) {
      for (int i = 0; i < j; ++i) {
        const KeplerOrbit orbit = relative_orbit(root(i), root(j));
        if (!(orbit.binding() > 0 && orbit.pericentre() >= interaction_distance(root(i), root(j))))
          continue;
        nodes[node_count] = parent_of(roots[i], roots[j], orbit);
        const unsigned members = 1U << i | 1U << j;
        const unsigned perturbers = perturbers_of(nodes[node_count], members);
        if (perturbers == 0) return replace_roots(members, 1);
        if (forms_triple(members, perturbers)) return replace_roots(members | perturbers, 2);
      }
    }
    return false;
  }

  /// Whether the candidate pair in `nodes[node_count]` has a single body as its only perturber, and
  /// forms with it a stable triple that nothing else perturbs. Writes the triple to the next node.
  KOKKOS_FUNCTION bool forms_triple(unsigned members, unsigned perturbers) {
    const Node& pair = nodes[node_count];
    for (int k = 0; k < root_count; ++k) {
      if (perturbers != 1U << k || !root(k).is_body()) continue;
      const KeplerOrbit outer = relative_orbit(pair, root(k));
      if (!(outer.binding() > 0 && outer.pericentre() > pair.size + root(k).size &&
            is_stable_triple(pair.orbit, outer)))
        return false;
      nodes[node_count + 1] = parent_of(node_count, roots[k], outer);
      return perturbers_of(nodes[node_count + 1], members | perturbers) == 0;
    }
    return false;
  }

  /// Accepts the `new_nodes` candidates, and makes the last of them a root in place of the roots in
  /// the mask `members`. Always returns true.
  KOKKOS_FUNCTION bool replace_roots(unsigned members, int new_nodes) {
    int kept = 0;
    for (int k = 0; k < root_count; ++k) {
      if ((members >> k & 1U) == 0) roots[kept++] = roots[k];
    }
    node_count += new_nodes;
    roots[kept] = node_count - 1;
    root_count = kept + 1;
    return true;
  }
};

}  // namespace ergodyn::detail::few_body
