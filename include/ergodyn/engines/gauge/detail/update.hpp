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

/// Multiplies a link by `choose(q, subgroup)` for each SU(2) subgroup in turn. Multiplying by r
/// makes U·w equal to r·q plus a constant.
template <class E, class Choose>
KOKKOS_FORCEINLINE_FUNCTION E update_subgroups(const E& link, const typename E::Staple& w,
                                               const Choose& choose) {
  typename E::Staple u = link.staple();
  ERGODYN_UNROLL_INNER
  for (int subgroup = 0; subgroup < E::Group::subgroups; ++subgroup)
    u = u.rotated(subgroup, choose(w.subgroup_part(subgroup, u), subgroup));
  return u.reunitarised();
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
    Array<typename E::Staple, K> earlier{};
    Array<typename E::Staple, K> w = staples(sites, earlier);
    Array<Index, K> link;
    for (int k = 0; k < K; ++k) link[k] = grid.link_number(sites[k], staples.axis);
    const auto random = [&](int k, int draw) __attribute__((always_inline)) {
      return Draws<Generator>(key, link[k], step, draw).block();
    };

    if constexpr (MatrixGaugeGroup<typename E::Group>) {
      using Su2 = GroupElement<Su2Group, Real>;
      const auto sample = [&](const Su2& q, int subgroup) __attribute__((always_inline)) {
        Array<Su2, 1> r{q};
        sample_links(
            r, beta, [&](int k, int draw) __attribute__((always_inline)) {
              return random(k, draw * E::Group::subgroups + subgroup);
            });
        return r[0];
      };
      staples.own().set(sites[0], update_subgroups(staples.own()(sites[0]), w[0], sample));
    } else {
      sample_links(w, beta, random);
      for (int k = 0; k < K; ++k) w[k] = w[k].reunitarised();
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
    Array<typename E::Staple, K> earlier{};
    const Array<typename E::Staple, K> w = staples(sites, earlier);
    Array<E, K> u;
    for (int k = 0; k < K; ++k) u[k] = staples.own()(sites[k]);
    for (int k = 0; k < K; ++k) {
      if constexpr (MatrixGaugeGroup<typename E::Group>) {
        u[k] = update_subgroups(
            u[k], w[k],
            [](const auto& q, int) __attribute__((always_inline)) { return q.unit() * q.unit(); });
      } else {
        const E mirror = w[k].unit();
        u[k] = u[k].times(-1).plus(2 * u[k].dot(mirror), mirror).reunitarised();
      }
    }
    for (int k = 0; k < count; ++k) staples.own().set(sites[k], u[k]);
    if constexpr (!MatrixGaugeGroup<typename E::Group>)
      shares.store(sites, count, staples.axis, u, earlier);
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
