// The sum of staples of the Wilson action. E is the type of a link.
//
// A staple is a path of three links, around one plaquette, between the two ends of a link. The part
// of the action that depends on a link U is −β U·w, where w is the sum of its staples and the dot
// is the normalised trace of U w†.
#pragma once

#include <ergodyn/engines/gauge/detail/lanes.hpp>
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

  /// Returns w for the link at each of the sites. `earlier` gets the staples in the planes (ν,
  /// axis) with ν < axis, and is left alone for axis 0.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<Staple, K> operator()(const Array<LinkSite, K>& sites,
                                                          Lanes<Staple, K>& earlier) const {
    Lanes<Staple, K> sums{};
    const auto add = [&](int n) __attribute__((always_inline)) {
      add_plane(sums, sites, n);
      if (n < axis) earlier = sums;
    };
    if constexpr (MatrixGaugeGroup<typename E::Group>) {  // unrolled, it would spill registers
      ERGODYN_NO_UNROLL
      for (int n = 0; n < links.axes - 1; ++n) add(n);
    } else {
      ERGODYN_UNROLL
      for (int n = 0; n < max_axes - 1; ++n) {
        if (n < links.axes - 1) add(n);
      }
    }
    return sums;
  }

  KOKKOS_FORCEINLINE_FUNCTION Staple operator()(const LinkSite& site) const {
    Lanes<Staple, 1> earlier;
    return (*this)(Array<LinkSite, 1>{site}, earlier)[0];
  }

 private:
  /// Adds the forward and the backward staple along the nth of the other axes.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void add_plane(Lanes<Staple, K>& sums,
                                             const Array<LinkSite, K>& sites, int n) const {
    const int nu = n < axis ? n : n + 1;
    const SiteField<E> along = own();
    const SiteField<E> across = links[nu];
    Array<Lanes<E, K>, 6> u;  // gathered first, so that a CPU vectorises the products
    for (int k = 0; k < K; ++k) {
      const LinkSite& site = sites[k];
      const int ahead = component(site.forward, axis);
      const int up = component(site.forward, nu);
      const int down = component(site.backward, nu);
      u[0].set(k, across(site));
      u[1].set(k, along.one_hop(site, up));
      u[2].set(k, across.one_hop(site, ahead));
      u[3].set(k, across.one_hop(site, down));
      u[4].set(k, along.one_hop(site, down));
      u[5].set(k, across.two_hops(site, down + ahead));
    }
    for (int k = 0; k < K; ++k)
      sums.set(k, sums[k] + (u[0][k] * u[1][k]).times_dagger(u[2][k]).staple() +
                      (u[3][k].dagger() * u[4][k] * u[5][k]).staple());
  }
};

/// The plaquettes that an update finds on its way, so that measuring them takes no pass over the
/// links.
///
/// Each plaquette has exactly one link that starts at an odd site and lies along the later of its
/// two axes. A sweep changes that link after the other three. So the link's "share", which is its
/// dot with the staples from earlier axes, is the sum of those plaquettes at the end of the sweep.
template <class E>
struct PlaquetteShares {
  typename E::Real* data = nullptr;  ///< by axis from 1 on, and by cell; null if none are kept
  Index cells = 0;

  KOKKOS_FORCEINLINE_FUNCTION auto& operator()(const LinkSite& site, int axis) const {
    return data[(axis - 1) * cells + site.cell];
  }

  /// Stores the shares of the first `count` new links, unless they have none.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Array<LinkSite, K>& sites, int count, int axis,
                                         const Lanes<E, K>& links,
                                         const Lanes<typename E::Staple, K>& earlier) const {
    if (data == nullptr || axis == 0 || sites[0].colour == 0) return;
    for (int k = 0; k < count; ++k) (*this)(sites[k], axis) = links[k].staple().dot(earlier[k]);
  }
};

}  // namespace ergodyn::detail::gauge
