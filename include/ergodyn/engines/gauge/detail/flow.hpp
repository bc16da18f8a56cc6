// The gradient (Wilson) flow of a gauge field, which smooths it, and the energy density along the
// flow, from which the scale t0 follows. E is a GroupElement.
//
// The integrator is the third-order Runge–Kutta scheme of Lüscher, "Properties and uses of the
// Wilson flow in lattice QCD". Each of its three stages updates a Lie-algebra field X from the
// force, and then replaces every link U with exp(X) U.
#pragma once

#include <ergodyn/engines/gauge/detail/update.hpp>
#include <ergodyn/engines/gauge/parameters.hpp>

namespace ergodyn::detail::gauge {

/// Kernel for the first half of a stage: exponent = keep × exponent + step × force.
template <class E>
struct AddForce {
  Staples<E> staples;
  SiteField<E> exponent;
  typename E::Real keep;
  typename E::Real step;

  KOKKOS_FUNCTION void operator()(const LinkSite& site) const {
    const E force = (staples(site) * staples.own(site).dagger()).traceless();
    exponent(site) = exponent(site).times(keep).plus(step, force);
  }
};

/// Kernel for the second half of a stage: to = exp(exponent) × from.
template <class E>
struct ApplyExponent {
  SiteField<E> to;
  SiteField<E> from;
  SiteField<E> exponent;

  KOKKOS_FUNCTION void operator()(const LinkSite& site) const {
    to(site) = (exponent(site).exp() * from(site)).reunitarised();
  }
};

/// Kernel for the energy density ¼ F² of the plane (mu, nu), whose links are `a` and `b`. F is the
/// traceless part of the mean of the four plaquettes that meet at the site, the clover's leaves.
template <class E>
struct Clover {
  SiteField<E> a;
  SiteField<E> b;
  int mu;
  int nu;

  KOKKOS_FUNCTION Array<double, 1> operator()(const LinkSite& site) const {
    const int right = component(site.forward, mu);
    const int left = component(site.backward, mu);
    const int up = component(site.forward, nu);
    const int down = component(site.backward, nu);
    const E leaves =
        a(site) * b.one_hop(site, right) * a.one_hop(site, up).dagger() * b(site).dagger() +
        b(site) * a.two_hops(site, left + up).dagger() * b.one_hop(site, left).dagger() *
            a.one_hop(site, left) +
        a.one_hop(site, left).dagger() * b.two_hops(site, left + down).dagger() *
            a.two_hops(site, left + down) * b.one_hop(site, down) +
        b.one_hop(site, down).dagger() * a.one_hop(site, down) * b.two_hops(site, right + down) *
            a(site).dagger();
    Array<double, 1> energy{};
    energy[0] = E::Group::energy_factor / 16 * leaves.traceless().dot(leaves.traceless());
    return energy;
  }
};

/// The number of equal steps, none longer than `options.step`, that end at `options.time`. The
/// factor just below 1 keeps rounding from adding a step.
inline int flow_steps(const FlowOptions& options) {
  return static_cast<int>(std::ceil(options.time / options.step * (1 - 1e-12)));
}

/// Flows a copy of the links, and returns the mean energy density after each step. `memory` is
/// allocated at the first call, for two fields per axis: the flowed link and the exponent.
template <class ReducerTag, class Space, class E>
std::vector<double> gradient_flow(LinkSweep<Space, E>& sweep, Links<E> links,
                                  const FlowOptions& options, Buffer<E, Space>& memory) {
  using Real = typename E::Real;
  const int dimensions = sweep.grid().geometry.dimensions;
  sweep.reserve(memory, "ergodyn::gauge::flow", 2 * dimensions);
  const Links<E> flowed = sweep.links(memory);
  const Links<E> exponents = sweep.links(memory, dimensions);
  const int steps = flow_steps(options);
  constexpr double stages[3][2] = {{0, 0.25}, {-17.0 / 9, 8.0 / 9}, {-1, 0.75}};  // keep, step

  std::vector<double> energies(to_size(steps));
  for (double& energy : energies) {
    for (const auto& stage : stages) {
      const auto keep = static_cast<Real>(stage[0]);
      const auto step = static_cast<Real>(stage[1] * options.time / steps);
      for (const int axis : sweep.axes())
        sweep.for_each_site("ergodyn::gauge::force",
                            AddForce<E>{Staples<E>::of(links, axis), exponents[axis], keep, step});
      for (const int axis : sweep.axes())
        sweep.for_each_site("ergodyn::gauge::flow",
                            ApplyExponent<E>{flowed[axis], links[axis], exponents[axis]});
      sweep.fill_ghosts(links = flowed);
    }
    for (const int nu : sweep.axes()) {
      for (const int mu : sweep.axes()) {
        const Clover<E> clover{links[mu], links[nu], mu, nu};
        if (mu < nu) energy += sweep.template mean<ReducerTag>("ergodyn::gauge::clover", clover)[0];
      }
    }
  }
  return energies;
}

}  // namespace ergodyn::detail::gauge
