// The gradient (Wilson) flow of a gauge field, which smooths it, and the energy density and the
// topological charge along the flow. E is the type of a link.
//
// The integrator is the third-order Runge–Kutta scheme of Lüscher, "Properties and uses of the
// Wilson flow in lattice QCD".
#pragma once

#include <ergodyn/engines/gauge/detail/evolution.hpp>
#include <ergodyn/engines/gauge/flow_options.hpp>

namespace ergodyn::detail::gauge {

/// One site's contributions to two sums: the energy density ¼ F², and the charge density
/// ε Tr F F / 32π². F is the mean of the four plaquettes that meet at the site, the clover's
/// leaves, projected onto the Lie algebra.
///
/// A task takes one plane of the first three axes and, in four dimensions, the plane dual to it.
template <class E>
struct CloverTerms {
  using Algebra = typename E::Algebra;

  Links<E> links;

  int tasks() const { return links.axes == 2 ? 1 : 3; }

  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> operator()(Index /*lattice*/, const LinkSite& site,
                                                          int task) const {
    // Four times F, in the plane (task, task + 1) and in (task + 2, 3), counting modulo 3. These
    // axes are an even permutation of 0, 1, 2, 3. A loop keeps the kernel's code half as long.
    Algebra plane{};
    Algebra dual{};
    ERGODYN_NO_UNROLL
    for (int pass = 0; pass < (links.axes == max_axes ? 2 : 1); ++pass) {
      dual = leaves(site, (task + 2 * pass) % 3, pass == 0 ? (task + 1) % 3 : 3);
      if (pass == 0) plane = dual;
    }
    if (links.axes < max_axes) dual = {};
    constexpr double colours = LinkType<typename E::Group, double>::colours;
    constexpr double energy = E::Group::energy_factor / 16;
    constexpr double charge = colours / (4 * math::pi * math::pi) / 16;
    const double squares = static_cast<double>(plane.dot(plane)) + dual.dot(dual);
    return {math::fma(energy, squares, 0.0), math::fma(charge, double{plane.dot(dual)}, 0.0)};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Algebra leaves(const LinkSite& site, int mu, int nu) const {
    const SiteField<E> a = links[mu];
    const SiteField<E> b = links[nu];
    const int right = component(site.forward, mu);
    const int left = component(site.backward, mu);
    const int up = component(site.forward, nu);
    const int down = component(site.backward, nu);
    // Each leaf is one path of two links times the inverse of another, to the opposite corner.
    const auto leaf = [](const E& there, const E& back) __attribute__((always_inline)) {
      return there.times_dagger(back).staple().algebra();
    };
    const E b_here = b(site);
    Algebra sum = leaf(a(site) * b.one_hop(site, right), b_here * a.one_hop(site, up));
    const E a_left = a.one_hop(site, left).dagger();
    sum = sum.plus(
        1, leaf(b_here.times_dagger(a.two_hops(site, left + up)), a_left * b.one_hop(site, left)));
    const E b_down = b.one_hop(site, down).dagger();
    sum = sum.plus(1, leaf(a_left.times_dagger(b.two_hops(site, left + down)),
                           b_down.times_dagger(a.two_hops(site, left + down))));
    return sum.plus(1, leaf(b_down * a.one_hop(site, down),
                            a(site).times_dagger(b.two_hops(site, right + down))));
  }
};

/// Flows a copy of the links as the plan says, and measures it after each step.
template <class ReducerTag, class Space, class E>
std::vector<FlowPoint> gradient_flow(LinkSweep<Space, E>& sweep, Evolution<Space, E>& evolution,
                                     const Links<E>& links, const FlowPlan& plan) {
  const double h = plan.step;
  const Stage<double> stages[] = {
      {0, h / 4, 1, true}, {-17.0 / 9, 8 * h / 9, 1, true}, {-1, 3 * h / 4, 1, false}};
  evolution.start_from(links);
  std::vector<FlowPoint> curve;
  do {
    for (const Stage<double>& stage : stages) evolution.advance(sweep, WilsonAction{}, stage);
    const CloverTerms<E> clover{evolution.links()};
    const auto sums =
        sweep.template sum<ReducerTag>("ergodyn::gauge::clover", clover, clover.tasks());
    curve.push_back({h * static_cast<double>(curve.size() + 1), sums[0] / sweep.sites(), sums[1]});
  } while (!plan.is_done(curve));
  return curve;
}

}  // namespace ergodyn::detail::gauge
