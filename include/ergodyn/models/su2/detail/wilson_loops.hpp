// Wilson loops. Each grows from the last by one step, so a halo one site deep serves any size.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/link_sweep.hpp>
#include <ergodyn/models/su2/detail/update.hpp>
#include <ergodyn/models/su2/measurements.hpp>
#include <ergodyn/models/su2/parameters.hpp>

namespace ergodyn::detail::gauge {

/// Albanese and others, "Glueball masses and string tension in lattice QCD".
template <class E>
struct Smear {
  Staples<E> staples;
  typename E::Real weight;
  SiteField<E> smeared;

  KOKKOS_FUNCTION void operator()(const LinkSite& site) const {
    const E sum = staples.own(site).plus(weight, staples(site));
    smeared(site) = sum.unit();
  }
};

/// A link's mean with all others held: Parisi, Petronzio and Rapuano, "A measurement of the string
/// tension near the continuum limit". Links that share no plaquette may all be replaced with it.
template <class E>
struct MeanLink {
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

/// to(x) = before(x) from(x + 1) after(x)†, along an axis, where a field without data is 1. Returns
/// the trace of the loop that this closes with `base`.
template <class E>
struct Extend {
  SiteField<E> to;
  SiteField<E> from;
  int axis;
  SiteField<E> before{};
  SiteField<E> after{};
  SiteField<E> base{};

  KOKKOS_FUNCTION Array<double, 1> operator()(const LinkSite& site) const {
    E path = from.near(site, along(site.forward, axis));
    if (before.data != nullptr) path = before(site) * path;
    if (after.data != nullptr) path = path * after(site).dagger();
    to(site) = path;
    Array<double, 1> trace{};
    if (base.data != nullptr) trace[0] = path.dot(base(site));
    return trace;
  }
};

template <class Space, class E>
class LoopMeter {
  using Sweep = sweep::LinkSweep<Space, E>;

 public:
  /// Two each for a loop's base, far side and top; the mean links; and two sets of smeared links.
  static int fields(const WilsonLoopOptions& options, int dimensions) {
    return 7 + (options.smear > 0 ? 2 * dimensions : 0);
  }

  WilsonLoops measure(Sweep& sweep, const Links<E>& links, double beta,
                      const WilsonLoopOptions& options) {
    const sweep::LinkGrid& grid = sweep.grid();
    const int needed = fields(options, grid.geometry.dimensions);
    if (needed > fields_) memory_ = sweep.allocate("ergodyn::gauge::loops", fields_ = needed);

    const Links<E> space = smeared(sweep, links, options);
    SiteField<E> means = links[time_axis];
    if (options.multihit) {
      means = sweep.field(memory_, 6);
      sweep.for_each_site("ergodyn::gauge::multihit",
                          MeanLink<E>{Staples<E>::of(links, time_axis), beta, means});
      sweep.fill_ghosts(means);
    }

    // Where nothing sets time apart, each axis serves as it in turn.
    bool alike = options.smear == 0 && !options.multihit;
    sweep.for_each_axis([&](int axis) {
      alike = alike && grid.geometry.sites.size[axis] == grid.geometry.sites.size[0];
    });
    WilsonLoops loops{options.size, std::vector<double>(to_size(options.size * options.size))};
    int planes = 0;
    sweep.for_each_axis([&](int time) {
      sweep.for_each_axis([&](int axis) {
        if (axis == time || (time != time_axis && !alike)) return;
        add_plane(sweep, loops, {space[axis], axis}, {links[time], time},
                  alike ? links[time] : means);
        ++planes;
      });
    });
    for (double& value : loops.values) value /= planes;
    return loops;
  }

 private:
  struct Line {
    SiteField<E> links;
    int axis;
  };

  Links<E> smeared(Sweep& sweep, Links<E> links, const WilsonLoopOptions& options) const {
    for (int step = 0; step < options.smear; ++step) {
      Links<E> next = sweep.links(memory_, 7 + step % 2 * sweep.grid().geometry.dimensions);
      links[time_axis] = next[time_axis] = {};
      sweep.for_each_axis([&](int axis) {
        if (axis == time_axis) return;
        sweep.for_each_site(
            "ergodyn::gauge::smear",
            Smear<E>{Staples<E>::of(links, axis),
                     static_cast<typename E::Real>(options.smear_weight), next[axis]});
        sweep.fill_ghosts(next[axis]);
      });
      links = next;
    }
    return links;
  }

  /// The sides of a loop one wide share plaquettes, so it takes the links and not their `means`.
  void add_plane(Sweep& sweep, WilsonLoops& loops, const Line& across, const Line& time,
                 const SiteField<E>& means) const {
    const auto extend = [&](const Extend<E>& step) {
      sweep.for_each_site("ergodyn::gauge::loops", step);
      sweep.fill_ghosts(step.to);
      return step.to;
    };
    SiteField<E> base = across.links;
    SiteField<E> far = extend({sweep.field(memory_, 3), time.links, across.axis});
    for (int r = 1; r <= loops.size; ++r) {
      if (r == 2) far = extend({sweep.field(memory_, 3), means, across.axis});
      if (r >= 2) {
        base = extend({sweep.field(memory_, r % 2), base, across.axis, across.links});
        far = extend({sweep.field(memory_, 2 + r % 2), far, across.axis});
      }
      SiteField<E> top = base;
      for (int t = 1; t <= loops.size; ++t) {
        const Extend<E> step{sweep.field(memory_, 4 + t % 2), top, time.axis,
                             r == 1 ? time.links : means,     far, base};
        loops.values[to_size((r - 1) * loops.size + t - 1)] +=
            sweep.mean("ergodyn::gauge::loops", step)[0];
        sweep.fill_ghosts(top = step.to);
      }
    }
  }

  Buffer<E, Space> memory_;
  int fields_ = 0;
};

}  // namespace ergodyn::detail::gauge
