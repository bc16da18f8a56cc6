// What is measured on single squares: the plaquette, and the clover's energy density.
#pragma once

#include <ergodyn/models/su2/detail/update.hpp>

namespace ergodyn::detail::gauge {

/// A site's plaquettes in space, its plaquettes in time, and the traces of its links.
template <class E>
struct Plaquettes {
  Links<E> links;

  KOKKOS_FUNCTION Array<double, 3> operator()(const LinkSite& site) const {
    Array<double, 3> sums{};
    ERGODYN_UNROLL
    for (int nu = 0; nu < most_axes; ++nu) {
      if (links[nu].data == nullptr) continue;
      sums[2] += links[nu](site).x[0];
      ERGODYN_UNROLL
      for (int mu = 0; mu < nu; ++mu) {
        if (links[mu].data == nullptr) continue;
        const E one_way = links[mu](site) * links[nu].near(site, site.forward[mu]);
        sums[nu == time_axis ? 1 : 0] +=
            one_way.dot(links[nu](site) * links[mu].near(site, site.forward[nu]));
      }
    }
    return sums;
  }
};

/// ¼ F² in one plane, with F from the four plaquettes around the site.
template <class E>
struct Clover {
  SiteField<E> a;
  SiteField<E> b;
  int mu;
  int nu;

  KOKKOS_FUNCTION Array<double, 1> operator()(const LinkSite& site) const {
    const int right = along(site.forward, mu);
    const int left = along(site.backward, mu);
    const int up = along(site.forward, nu);
    const int down = along(site.backward, nu);
    const E leaves = a(site) * b.near(site, right) * a.near(site, up).dagger() * b(site).dagger() +
                     b(site) * a.across(site, left + up).dagger() * b.near(site, left).dagger() *
                         a.near(site, left) +
                     a.near(site, left).dagger() * b.across(site, left + down).dagger() *
                         a.across(site, left + down) * b.near(site, down) +
                     b.near(site, down).dagger() * a.near(site, down) *
                         b.across(site, right + down) * a(site).dagger();
    Array<double, 1> energy{};
    energy[0] = E::Group::energy_factor / 16 * leaves.traceless().dot(leaves.traceless());
    return energy;
  }
};

}  // namespace ergodyn::detail::gauge
