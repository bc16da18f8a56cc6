// The sum of staples of the Wilson action. E is the type of a link.
//
// A staple is a path of three links, around one plaquette, between the two ends of a link. The part
// of the action that depends on a link U is −β U·w, where w is the sum of its staples and the dot
// is the normalised trace of U w†.
#pragma once

#include <ergodyn/engines/gauge/detail/links.hpp>
#include <ergodyn/engines/gauge/element.hpp>

namespace ergodyn::detail::gauge {

/// Sums the staples of the links along one axis, in the planes that `links` has axes for.
template <class E>
struct Staples {
  using Staple = typename E::Staple;

  Links<E> links;
  int axis;

  KOKKOS_FORCEINLINE_FUNCTION SiteField<E> own() const { return links[axis]; }

  /// Returns w for the link at each of the sites.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION Array<Staple, K> operator()(const Array<LinkSite, K>& sites) const {
    Array<Staple, K> sums{};
    if constexpr (MatrixGaugeGroup<typename E::Group>) {  // unrolled, it would spill registers
      ERGODYN_NO_UNROLL
      for (int n = 0; n < links.axes - 1; ++n) add_plane(sums, sites, n);
    } else {
      ERGODYN_UNROLL
      for (int n = 0; n < max_axes - 1; ++n) {
        if (n < links.axes - 1) add_plane(sums, sites, n);
      }
    }
    return sums;
  }

  KOKKOS_FORCEINLINE_FUNCTION Staple operator()(const LinkSite& site) const {
    return (*this)(Array<LinkSite, 1>{site})[0];
  }

 private:
  /// Adds the forward and the backward staple along the nth of the other axes.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void add_plane(Array<Staple, K>& sums,
                                             const Array<LinkSite, K>& sites, int n) const {
    const int nu = n < axis ? n : n + 1;
    const SiteField<E> along = own();
    const SiteField<E> across = links[nu];
    Array<Array<E, K>, 6> u;  // gathered first, so that a CPU vectorises the products
    for (int k = 0; k < K; ++k) {
      const LinkSite& site = sites[k];
      const int ahead = component(site.forward, axis);
      const int up = component(site.forward, nu);
      const int down = component(site.backward, nu);
      u[0][k] = across(site);
      u[1][k] = along.one_hop(site, up);
      u[2][k] = across.one_hop(site, ahead);
      u[3][k] = across.one_hop(site, down);
      u[4][k] = along.one_hop(site, down);
      u[5][k] = across.two_hops(site, down + ahead);
    }
    for (int k = 0; k < K; ++k)
      sums[k] = sums[k] + (u[0][k] * u[1][k]).times_dagger(u[2][k]).staple() +
                (u[3][k].dagger() * u[4][k] * u[5][k]).staple();
  }
};

}  // namespace ergodyn::detail::gauge
