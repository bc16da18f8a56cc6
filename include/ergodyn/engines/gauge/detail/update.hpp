// The local Monte Carlo updates of a gauge field: heat bath, overrelaxation and the starts. E is
// the type of a link, and w the sum of its staples.
//
// A link of a MatrixGaugeGroup is updated in each of its SU(2) subgroups in turn, as in Cabibbo and
// Marinari, "A new method for updating SU(N) matrices in computer simulations of gauge theories".
#pragma once

#include <ergodyn/engines/gauge/detail/staples.hpp>
#include <ergodyn/engines/gauge/su2_group.hpp>

namespace ergodyn::detail::gauge {

/// Replaces each of K sums w of a GaugeGroup with a sample from the density exp(β U·w). It draws V
/// from exp(α V₀) with α = β|w|, and takes U = V w/|w|. `random(k, draw)` returns a RandomBlock.
template <class V, int K, class Random>
KOKKOS_FORCEINLINE_FUNCTION void sample_links(Array<V, K>& w, typename V::Real beta,
                                              const Random& random) {
  using Real = typename V::Real;
  Array<Real, K> alpha;
  Array<Real, K> value;
  Array<Real, K> margin;
  const auto propose = [&](int k, int draw) __attribute__((always_inline)) {
    const GroupProposal<Real> proposal = V::Group::propose(alpha[k], random(k, draw));
    value[k] = proposal.value;
    margin[k] = proposal.margin;
  };
  for (int k = 0; k < K; ++k) {
    alpha[k] = beta * w[k].norm();
    w[k] = w[k].unit();
  }
  // Draw 0 is for complete(), and the trials use draws 1, 2, ... A CPU vectorises the first trial.
  for (int k = 0; k < K; ++k) K > 1 ? propose(k, 1) : void(margin[k] = -1);
  for (int k = 0; k < K; ++k) {
    for (int draw = K > 1 ? 2 : 1; margin[k] < 0; ++draw) propose(k, draw);
  }
  for (int k = 0; k < K; ++k) w[k] = V{V::Group::complete(value[k], random(k, 0))} * w[k];
}

/// The loop of update_subgroups. It is a recursion because nvcc does not unroll such a loop in
/// double even when told to, and then keeps the matrices in memory, which halves the speed.
template <int Subgroup, class E, int K, class Choose>
KOKKOS_FORCEINLINE_FUNCTION void rotate_from_subgroup(Lanes<typename E::Staple, K>& u,
                                                      const Lanes<typename E::Staple, K>& w,
                                                      const Choose& choose) {
  Array<GroupElement<Su2Group, typename E::Real>, K> r;
  for (int k = 0; k < K; ++k) r[k] = w[k].subgroup_part(Subgroup, u[k]);
  choose(r, Subgroup);
  for (int k = 0; k < K; ++k) u.set(k, u[k].rotated(Subgroup, r[k]));
  if constexpr (Subgroup + 1 < E::Group::subgroups)
    rotate_from_subgroup<Subgroup + 1, E>(u, w, choose);
}

/// Multiplies each of K links U by an element r of each SU(2) subgroup in turn. As a function of r,
/// U·w is r·q plus a constant. `choose(values, subgroup)` gets the q of the K links, and overwrites
/// each with the r to apply.
template <class E, int K, class Choose>
KOKKOS_FORCEINLINE_FUNCTION void update_subgroups(Lanes<E, K>& links,
                                                  const Lanes<typename E::Staple, K>& w,
                                                  const Choose& choose) {
  Lanes<typename E::Staple, K> u;
  for (int k = 0; k < K; ++k) u.set(k, links[k].staple());
  rotate_from_subgroup<0, E>(u, w, choose);
  for (int k = 0; k < K; ++k) links.set(k, u[k].reunitarised());
}

/// The rule that replaces a link with a sample from the density exp(β U·w).
template <class E, class Generator>
struct HeatBath {
  using Real = typename E::Real;

  Staples<E> staples;
  Real beta;
  RandomKey key;
  Index step;
  PlaquetteShares<E> shares{};  ///< only for a GaugeGroup; larger staples would spill registers

  /// Makes it the rule of one lattice of a batch.
  KOKKOS_FORCEINLINE_FUNCTION void select(const typename LinkBatch<E>::Member& member) {
    staples.links.first.data = member.data;
    beta = member.beta;
    key = member.key;
  }

  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const LinkGrid& grid, const Array<LinkSite, K>& sites,
                                              int count) const {
    Lanes<typename E::Staple, K> earlier{};
    Lanes<typename E::Staple, K> w = staples(sites, earlier);
    Array<Index, K> link;
    for (int k = 0; k < K; ++k) link[k] = grid.link_number(sites[k], staples.axis);
    const auto random = [&](int k, int draw) __attribute__((always_inline)) {
      return Draws<Generator>(key, link[k], step, draw).block();
    };

    if constexpr (MatrixGaugeGroup<typename E::Group>) {
      Lanes<E, K> u;
      for (int k = 0; k < K; ++k) u.set(k, staples.own()(sites[k]));
      const auto sample = [&](auto& q, int subgroup) __attribute__((always_inline)) {
        const auto of_subgroup = [&](int k, int draw) __attribute__((always_inline)) {
          return random(k, draw * E::Group::subgroups + subgroup);
        };
        sample_links(q, beta, of_subgroup);
      };
      update_subgroups(u, w, sample);
      for (int k = 0; k < count; ++k) staples.own().set(sites[k], u[k]);
    } else {
      sample_links(w.all, beta, random);
      for (int k = 0; k < K; ++k) w.set(k, w[k].reunitarised());
      for (int k = 0; k < count; ++k) staples.own().set(sites[k], w[k]);
      shares.store(sites, count, staples.axis, w, earlier);
    }
  }
};

/// The rule that reflects a link about the direction of w, which leaves the action unchanged.
template <class E>
struct Overrelax {
  Staples<E> staples;
  PlaquetteShares<E> shares{};  ///< as for HeatBath

  /// Makes it the rule of one lattice of a batch.
  KOKKOS_FORCEINLINE_FUNCTION void select(const typename LinkBatch<E>::Member& member) {
    staples.links.first.data = member.data;
  }

  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const LinkGrid& /*grid*/,
                                              const Array<LinkSite, K>& sites, int count) const {
    Lanes<typename E::Staple, K> earlier{};
    const Lanes<typename E::Staple, K> w = staples(sites, earlier);
    Lanes<E, K> u;
    for (int k = 0; k < K; ++k) u.set(k, staples.own()(sites[k]));
    if constexpr (MatrixGaugeGroup<typename E::Group>) {
      const auto reflect = [](auto& q, int /*subgroup*/) __attribute__((always_inline)) {
        for (int k = 0; k < K; ++k) q[k] = q[k].unit() * q[k].unit();
      };
      update_subgroups(u, w, reflect);
    } else {
      for (int k = 0; k < K; ++k) {
        const E mirror = w[k].unit();
        u.set(k, u[k].times(-1).plus(2 * u[k].dot(mirror), mirror).reunitarised());
      }
      shares.store(sites, count, staples.axis, u, earlier);
    }
    for (int k = 0; k < count; ++k) staples.own().set(sites[k], u[k]);
  }
};

/// Kernel that sets every link to the identity.
template <class E>
struct IdentityLinks {
  Links<E> links;

  KOKKOS_FUNCTION void operator()(const LinkSite& site, int axis) const {
    links[axis].set(site, E::one());
  }
};

/// Kernel that draws the links of a MatrixGaugeGroup from the Haar measure, by making a matrix of
/// normal numbers orthonormal. One pass through the subgroups would not reach that measure.
template <class E, class Generator>
struct HaarLinks {
  LinkGrid grid;
  Links<E> links;
  RandomKey key;
  Index step;

  KOKKOS_FUNCTION void operator()(const LinkSite& site, int axis) const {
    Draws<Generator> draws(key, grid.link_number(site, axis), step);
    // Twice, since nearly parallel rows leave a large rounding error.
    links[axis].set(site,
                    normal_components<typename E::Staple>(draws).reunitarised().reunitarised());
  }
};

}  // namespace ergodyn::detail::gauge
