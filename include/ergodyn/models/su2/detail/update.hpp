// Staples, and the rules that update a link from them.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/links.hpp>
#include <ergodyn/models/su2/element.hpp>

namespace ergodyn::detail::gauge {

using sweep::along;
using sweep::Links;
using sweep::LinkSite;
using sweep::SiteField;

inline constexpr int time_axis = sweep::layer_axis;

/// The links along one axis, and the others that their staples take.
template <class E>
struct Staples {
  Links<E> links;  ///< one without data is left out
  SiteField<E> own;
  int axis;

  static Staples of(Links<E> links, int axis) {
    const SiteField<E> own = std::exchange(links[axis], {});
    return {links, own, axis};
  }

  /// The sum w of the three-link paths that go where the link U does. Its action is −β U·w.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION Array<E, K> operator()(const Array<LinkSite, K>& sites) const {
    Array<E, K> sum{};
    ERGODYN_UNROLL
    for (int side = 0; side < most_axes; ++side) {
      const SiteField<E> other = links[side];
      if (other.data == nullptr) continue;
      Array<Array<E, K>, 6> u;  // gathered first, so that the products vectorise
      for (int k = 0; k < K; ++k) {
        const LinkSite& site = sites[k];
        const int ahead = along(site.forward, axis);
        u[0][k] = other(site);
        u[1][k] = own.near(site, site.forward[side]);
        u[2][k] = other.near(site, ahead);
        u[3][k] = other.near(site, site.backward[side]);
        u[4][k] = own.near(site, site.backward[side]);
        u[5][k] = other.across(site, site.backward[side] + ahead);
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

/// Draws a link from exp(β U·w), whatever it was.
template <class E, class Generator>
struct HeatBath {
  using Real = typename E::Real;
  using Group = typename E::Group;

  Staples<E> staples;
  Box sites_box;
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
      link[k] = most_axes * sites_box.number_of(sites[k].position) + staples.axis;

    for (int k = 0; k < K; ++k) {
      alpha[k] = beta * w[k].norm();
      w[k] = w[k].unit();
    }
    // A CPU makes the first try for all the links at once.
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

/// Reflects a link about w, which keeps the action.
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

template <class E>
struct SetToOne {
  SiteField<E> field;
  KOKKOS_FUNCTION void operator()(const LinkSite& site) const { field(site) = E::one(); }
};

}  // namespace ergodyn::detail::gauge
