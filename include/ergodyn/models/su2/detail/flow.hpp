// Gradient flow, by the third-order scheme of Lüscher, "Properties and uses of the Wilson flow in
// lattice QCD".
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/link_sweep.hpp>
#include <ergodyn/models/su2/detail/plaquette.hpp>
#include <ergodyn/models/su2/parameters.hpp>

namespace ergodyn::detail::gauge {

/// exponent = `keep` times itself, and `step` times the force.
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

template <class E>
struct Turn {
  SiteField<E> to;
  SiteField<E> from;
  SiteField<E> exponent;

  KOKKOS_FUNCTION void operator()(const LinkSite& site) const {
    to(site) = (exponent(site).exp() * from(site)).reunitarised();
  }
};

/// The steps are of equal length, at most `step`, and end at `time`.
inline int flow_steps(const FlowOptions& options) {
  return static_cast<int>(std::ceil(options.time / options.step * (1 - 1e-12)));
}

template <class Space, class E>
class FlowMeter {
  using Real = typename E::Real;

 public:
  static int fields(int dimensions) { return 2 * dimensions; }

  /// The clover's energy density after each step, of a copy of the links.
  std::vector<double> measure(sweep::LinkSweep<Space, E>& sweep, Links<E> links,
                              const FlowOptions& options) {
    const int dimensions = sweep.grid().geometry.dimensions;
    if (memory_.size() == 0) memory_ = sweep.allocate("ergodyn::gauge::flow", fields(dimensions));
    const Links<E> flowed = sweep.links(memory_);
    const Links<E> exponents = sweep.links(memory_, dimensions);
    const int steps = flow_steps(options);
    constexpr double stages[3][2] = {{0, 0.25}, {-17.0 / 9, 8.0 / 9}, {-1, 0.75}};

    std::vector<double> energies(to_size(steps));
    for (double& energy : energies) {
      for (const auto& stage : stages) {
        sweep.for_each_axis([&](int axis) {
          sweep.for_each_site(
              "ergodyn::gauge::force",
              AddForce<E>{Staples<E>::of(links, axis), exponents[axis], static_cast<Real>(stage[0]),
                          static_cast<Real>(stage[1] * options.time / steps)});
        });
        sweep.for_each_axis([&](int axis) {
          sweep.for_each_site("ergodyn::gauge::flow",
                              Turn<E>{flowed[axis], links[axis], exponents[axis]});
        });
        sweep.fill_ghosts(links = flowed);
      }
      sweep.for_each_axis([&](int nu) {
        sweep.for_each_axis([&](int mu) {
          if (mu < nu)
            energy +=
                sweep.mean("ergodyn::gauge::clover", Clover<E>{links[mu], links[nu], mu, nu})[0];
        });
      });
    }
    return energies;
  }

 private:
  Buffer<E, Space> memory_;
};

}  // namespace ergodyn::detail::gauge
