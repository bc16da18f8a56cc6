// Measures rectangular R × T Wilson loops, optionally with APE smearing of the spatial links and
// multihit averaging of the temporal ones. E is a GroupElement.
//
// Products of links are kept as fields, and lengthened by one link per kernel. At site x, `base` is
// the straight path of R links from x, `far` is the temporal link at its end, and `top` is the path
// that goes T links up in time, R across and T down again. The loop is the trace of top × base†.
// Each kernel reads only nearest neighbours, so a halo one site deep serves loops of any size.
#pragma once

#include <ergodyn/engines/gauge/detail/update.hpp>
#include <ergodyn/engines/gauge/measurements.hpp>
#include <ergodyn/engines/gauge/parameters.hpp>

namespace ergodyn::detail::gauge {

/// Kernel for one step of APE smearing: adds the weighted staples to a link, and projects the sum
/// onto the group. From Albanese and others, "Glueball masses and string tension in lattice QCD".
template <class E>
struct ApeSmear {
  Staples<E> staples;
  typename E::Real weight;
  SiteField<E> smeared;

  KOKKOS_FUNCTION void operator()(const LinkSite& site) const {
    const E sum = staples.own(site).plus(weight, staples(site));
    smeared(site) = sum.unit();
  }
};

/// Kernel for the exact mean of a link with all other links fixed. From Parisi, Petronzio and
/// Rapuano, "A measurement of the string tension near the continuum limit". Links that share no
/// plaquette can all be replaced with their means, which lowers a loop's noise but keeps its
/// average.
template <class E>
struct Multihit {
  Staples<E> staples;
  double beta;
  SiteField<E> means;

  KOKKOS_FUNCTION void operator()(const LinkSite& site) const {
    const E w = staples(site);
    const double trace =
        mean_trace<typename E::Group>(math::is_finite(w.norm()) ? beta * w.norm() : 0);
    means(site) = w.unit().times(static_cast<typename E::Real>(trace));
  }
};

/// Kernel that computes to(x) = before(x) from(x + 1) after(x)†, where x + 1 is the next site along
/// `axis` and a null field counts as the identity. If `base` is given, it returns the trace of
/// to(x) base(x)†.
template <class E>
struct ExtendPath {
  SiteField<E> to;
  SiteField<E> from;
  int axis;
  SiteField<E> before{};
  SiteField<E> after{};
  SiteField<E> base{};

  KOKKOS_FUNCTION Array<double, 1> operator()(const LinkSite& site) const {
    E path = from.one_hop(site, component(site.forward, axis));
    if (before.data != nullptr) path = before(site) * path;
    if (after.data != nullptr) path = path * after(site).dagger();
    to(site) = path;
    Array<double, 1> trace{};
    if (base.data != nullptr) trace[0] = path.dot(base(site));
    return trace;
  }
};

/// Measures the loops. It allocates its work fields at the first use.
template <class Space, class E, class ReducerTag>
class WilsonLoopMeter {
  using Sweep = LinkSweep<Space, E>;

  // The first work field of each kind. Paths and smeared links alternate between two copies.
  static constexpr int base_fields = 0;
  static constexpr int far_fields = 2;
  static constexpr int top_fields = 4;
  static constexpr int multihit_field = 6;
  static constexpr int smeared_fields = 7;

 public:
  /// The number of work fields.
  static int fields(const WilsonLoopOptions& options, int dimensions) {
    return smeared_fields + (options.smear > 0 ? 2 * dimensions : 0);
  }

  WilsonLoops measure(Sweep& sweep, const Links<E>& links, double beta,
                      const WilsonLoopOptions& options) {
    const sweep::Geometry& geometry = sweep.grid().geometry;
    sweep.reserve(memory_, "ergodyn::gauge::loops", fields(options, geometry.dimensions));

    Links<E> sides = smeared(sweep, links, options);
    SiteField<E> means = sides[time_axis] = links[time_axis];
    if (options.multihit) {
      means = sweep.field(memory_, multihit_field);
      sweep.for_each_site("ergodyn::gauge::multihit",
                          Multihit<E>{Staples<E>::of(links, time_axis), beta, means});
      sweep.fill_ghosts(means);
    }

    // With equal sides and unmodified links, every axis can serve as time, for better statistics.
    bool isotropic = options.smear == 0 && !options.multihit;
    for (const int axis : sweep.axes())
      isotropic = isotropic && geometry.sites.size[axis] == geometry.sites.size[0];
    WilsonLoops loops{options.size, std::vector<double>(to_size(options.size * options.size))};
    int planes = 0;
    for (const int time : sweep.axes()) {
      for (const int axis : sweep.axes()) {
        if (axis == time || (time != time_axis && !isotropic)) continue;
        add_plane(sweep, loops, sides, axis, time, isotropic ? links[time] : means);
        ++planes;
      }
    }
    for (double& value : loops.values) value /= planes;
    return loops;
  }

 private:
  /// Returns the spatial links after `options.smear` steps, which use only spatial staples.
  Links<E> smeared(Sweep& sweep, Links<E> links, const WilsonLoopOptions& options) const {
    const int dimensions = sweep.grid().geometry.dimensions;
    const auto weight = static_cast<typename E::Real>(options.smear_weight);
    for (int step = 0; step < options.smear; ++step) {
      Links<E> next = sweep.links(memory_, smeared_fields + step % 2 * dimensions);
      links[time_axis] = next[time_axis] = {};
      for (const int axis : sweep.axes()) {
        if (axis == time_axis) continue;
        sweep.for_each_site("ergodyn::gauge::smear",
                            ApeSmear<E>{Staples<E>::of(links, axis), weight, next[axis]});
        sweep.fill_ghosts(next[axis]);
      }
      links = next;
    }
    return links;
  }

  /// Adds to `loops` the mean loops with R along `axis` and T along `time`. The temporal sides use
  /// `means`, except at R = 1, where the two sides share plaquettes and multihit would be wrong.
  void add_plane(Sweep& sweep, WilsonLoops& loops, const Links<E>& links, int axis, int time,
                 const SiteField<E>& means) const {
    const auto work = [&](int first, int length) {
      return sweep.field(memory_, first + length % 2);
    };
    const auto extend = [&](const ExtendPath<E>& step) {
      sweep.for_each_site("ergodyn::gauge::loops", step);
      sweep.fill_ghosts(step.to);
      return step.to;
    };
    SiteField<E> base = links[axis];
    SiteField<E> far = extend({work(far_fields, 1), links[time], axis});
    for (int r = 1; r <= loops.size; ++r) {
      if (r == 2) far = extend({work(far_fields, 1), means, axis});
      if (r >= 2) {
        base = extend({work(base_fields, r), base, axis, links[axis]});
        far = extend({work(far_fields, r), far, axis});
      }
      SiteField<E> top = base;
      for (int t = 1; t <= loops.size; ++t) {
        const ExtendPath<E> step{work(top_fields, t),          top, time,
                                 r == 1 ? links[time] : means, far, base};
        loops.values[to_size((r - 1) * loops.size + t - 1)] +=
            sweep.template mean<ReducerTag>("ergodyn::gauge::loops", step)[0];
        sweep.fill_ghosts(top = step.to);
      }
    }
  }

  Buffer<E, Space> memory_;
};

}  // namespace ergodyn::detail::gauge
