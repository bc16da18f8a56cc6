// Symanzik's improved gauge action, as an example of a user's own action:
//
//     S = β Σ (c₀ (1 − plaquette) + c₁ (1 − rectangle)),    c₀ = 1 − 8 c₁,
//
// where a rectangle has 1 × 2 links. It works for every gauge group.
#pragma once

#include <ergodyn/engines/gauge.hpp>

struct Symanzik {
  static constexpr const char* name = "symanzik";
  static constexpr int reach = 2;  // a rectangle goes two links from its start

  double c1 = -1.0 / 12;  // the tree-level value; Iwasaki's action has −0.331

  std::vector<ergodyn::Parameter> declare() { return {{"c1", c1, "the weight of the rectangles"}}; }

  // The loops that start at one site. Each plaquette appears twice, once in each direction.
  template <class Site>
  KOKKOS_FUNCTION double density(const Site& site) const {
    double sum = 0;
    for (ergodyn::Direction mu{0}; mu.axis < site.dimensions(); ++mu.axis) {
      for (ergodyn::Direction nu{0}; nu.axis < site.dimensions(); ++nu.axis) {
        if (nu.axis == mu.axis) continue;
        sum += (1 - 8 * c1) / 2 * (1 - site.loop(mu, nu, -mu, -nu));
        sum += c1 * (1 - site.loop(mu, mu, nu, -mu, -mu, -nu));
      }
    }
    return sum;
  }

  // The rest of each loop that contains the link from this site along mu.
  template <class Site>
  KOKKOS_FUNCTION auto staple(const Site& site, ergodyn::Direction mu) const {
    using Real = typename Site::Real;
    typename Site::Staple sum{};
    for (int n = 0; n < 2 * site.dimensions(); ++n) {
      const ergodyn::Direction nu{n / 2, n % 2 == 0 ? +1 : -1};
      if (nu.axis == mu.axis) continue;
      sum = sum.plus(static_cast<Real>(1 - 8 * c1), site.path(nu, mu, -nu))
                .plus(static_cast<Real>(c1), site.path(nu, nu, mu, -nu, -nu) +
                                                 site.path(nu, mu, mu, -nu, -mu) +
                                                 site.path(-mu, nu, mu, mu, -nu));
    }
    return sum;
  }
};
