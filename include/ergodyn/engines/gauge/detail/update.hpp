// The Monte Carlo updates of a gauge field: heat bath and overrelaxation, and the sum of staples
// that both need. E is a GroupElement.
//
// The part of the Wilson action that depends on a link U is −β U·w, where w is the sum of its
// staples and the dot is GroupElement::dot. LinkSweep::update calls a rule with K sites of one
// colour: 1 on a GPU, and 16 on a CPU, which vectorises the loops over k.
#pragma once

#include <ergodyn/engines/gauge/element.hpp>
#include <ergodyn/engines/gauge/link_sweep.hpp>

namespace ergodyn::detail::gauge {

using sweep::component;
using sweep::Links;
using sweep::LinkSite;
using sweep::LinkSweep;
using sweep::SiteField;

inline constexpr int time_axis = sweep::layer_axis;

/// Sums the staples of the links along one axis. A staple is a path of three links, around one
/// plaquette, between the two ends of a link.
template <class E>
struct Staples {
  Links<E> links;    ///< the links along the other axes; a null field is skipped
  SiteField<E> own;  ///< the links along `axis`
  int axis;

  /// The staples of the links along `axis`, made of `links`.
  static Staples of(Links<E> links, int axis) {
    const SiteField<E> own = std::exchange(links[axis], {});
    return {links, own, axis};
  }

  /// Returns w, the sum of the staples, for the link at each of the sites.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION Array<E, K> operator()(const Array<LinkSite, K>& sites) const {
    Array<E, K> sum{};
    ERGODYN_UNROLL
    for (int nu = 0; nu < max_axes; ++nu) {
      const SiteField<E> other = links[nu];
      if (other.data == nullptr) continue;
      Array<Array<E, K>, 6> u;  // forward and backward staple; gathered first, to vectorise
      for (int k = 0; k < K; ++k) {
        const LinkSite& site = sites[k];
        const int ahead = component(site.forward, axis);
        u[0][k] = other(site);
        u[1][k] = own.one_hop(site, site.forward[nu]);
        u[2][k] = other.one_hop(site, ahead);
        u[3][k] = other.one_hop(site, site.backward[nu]);
        u[4][k] = own.one_hop(site, site.backward[nu]);
        u[5][k] = other.two_hops(site, site.backward[nu] + ahead);
      }
      for (int k = 0; k < K; ++k)
        sum[k] =
            sum[k] + u[0][k] * u[1][k] * u[2][k].dagger() + u[3][k].dagger() * u[4][k] * u[5][k];
    }
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION E operator()(const LinkSite& site) const {
    return (*this)(Array<LinkSite, 1>{site})[0];
  }
};

/// The rule that replaces a link with a fresh sample from the density exp(β U·w). It draws V from
/// exp(α V₀) with α = β|w|, and sets U = V w/|w|.
template <class E, class Generator>
struct HeatBath {
  using Real = typename E::Real;
  using Group = typename E::Group;

  Staples<E> staples;
  Box all_sites;  ///< the whole lattice, which numbers the links for their random draws
  Real beta;
  RandomKey key;
  Index step;

  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Array<LinkSite, K>& sites, int count) const {
    Array<E, K> w = staples(sites);
    Array<Index, K> link;
    Array<Real, K> alpha;
    Array<Real, K> value;
    Array<Real, K> margin;
    const auto propose = [&](int k, int draw) __attribute__((always_inline)) {
      const GroupProposal<Real> proposal = Group::propose(alpha[k], random(link[k], draw));
      value[k] = proposal.value;
      margin[k] = proposal.margin;
    };
    for (int k = 0; k < K; ++k)
      link[k] = max_axes * all_sites.number_of(sites[k].position) + staples.axis;

    for (int k = 0; k < K; ++k) {
      alpha[k] = beta * w[k].norm();
      w[k] = w[k].unit();
    }
    // Draw 0 is for complete(), and the trials use draws 1, 2, ... A CPU vectorises the first
    // trial.
    for (int k = 0; k < K; ++k) K > 1 ? propose(k, 1) : void(margin[k] = -1);
    for (int k = 0; k < K; ++k) {
      for (int draw = K > 1 ? 2 : 1; margin[k] < 0; ++draw) propose(k, draw);
    }
    for (int k = 0; k < K; ++k)
      w[k] = (E{Group::complete(value[k], random(link[k], 0))} * w[k]).reunitarised();
    for (int k = 0; k < count; ++k) staples.own(sites[k]) = w[k];
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION RandomBlock random(Index link, int draw) const {
    return Draws<Generator>(key, link, step, draw).block();
  }
};

/// The rule that reflects a link about the direction of w, which leaves the action unchanged.
template <class E>
struct Overrelax {
  using Real = typename E::Real;

  Staples<E> staples;

  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Array<LinkSite, K>& sites, int count) const {
    Array<E, K> u;
    for (int k = 0; k < K; ++k) u[k] = staples.own(sites[k]);
    const Array<E, K> w = staples(sites);
    for (int k = 0; k < K; ++k) {
      const E mirror = w[k].unit();
      u[k] = u[k].times(-1).plus(2 * u[k].dot(mirror), mirror).reunitarised();
    }
    for (int k = 0; k < count; ++k) staples.own(sites[k]) = u[k];
  }
};

}  // namespace ergodyn::detail::gauge
