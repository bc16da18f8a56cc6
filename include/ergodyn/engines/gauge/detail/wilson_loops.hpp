// Measures rectangular R × T Wilson loops, optionally with APE smearing of the spatial links and
// multihit averaging of the temporal ones. E is the type of a link.
//
// Products of links are kept as fields, and lengthened by one link per kernel. At site x, `base` is
// the straight path of R links from x, `far` is the temporal link at its end, and `top` is the path
// that goes T links up in time, R across and T down again. The loop is the trace of top × base†.
// Each kernel reads only nearest neighbours, so a halo one site deep serves loops of any size. The
// mean of a link lies outside the group, so paths have the type of a staple.
#pragma once

#include <ergodyn/engines/gauge/detail/evolution.hpp>
#include <ergodyn/engines/gauge/parameters.hpp>

namespace ergodyn::detail::gauge {

/// Kernel for one step of APE smearing: adds the weighted staples to a link, and projects the sum
/// onto the group. From Albanese and others, "Glueball masses and string tension in lattice QCD".
template <class E>
struct ApeSmear {
  Links<E> links;
  typename E::Real weight;
  Links<E> smeared;

  KOKKOS_FUNCTION void operator()(const LinkSite& site, int axis) const {
    const typename E::Staple w = Staples<E>{links, axis}(site);
    smeared[axis].set(site, links[axis](site).staple().plus(weight, w).unit());
  }
};

/// Kernel for the exact mean of a link with all other links fixed. From Parisi, Petronzio and
/// Rapuano, "A measurement of the string tension near the continuum limit". Links that share no
/// plaquette can all be replaced with their means, which lowers a loop's noise but keeps its
/// average. Where the group cannot compute the mean, the link itself has the same average.
template <class E>
struct Multihit {
  Staples<E> staples;
  double beta;
  SiteField<typename E::Staple> means;

  KOKKOS_FUNCTION void operator()(const LinkSite& site, int /*axis*/) const {
    typename E::Staple mean = staples(site).mean_link(beta);
    if (!math::is_finite(mean.x[0])) mean = staples.own()(site).staple();
    means.set(site, mean);
  }
};

/// Kernel that computes to(x) = before(x) from(x + 1) after(x)†, where x + 1 is the next site along
/// `axis` and a null field counts as the identity. As the term of a sum, it also returns the trace
/// of to(x) base(x)†.
template <class Path>
struct ExtendPath {
  SiteField<Path> to;
  SiteField<Path> from;
  int axis;
  SiteField<Path> before{};
  SiteField<Path> after{};
  SiteField<Path> base{};

  KOKKOS_FORCEINLINE_FUNCTION Path operator()(const LinkSite& site, int /*field*/) const {
    Path path = from.one_hop(site, component(site.forward, axis));
    if (before.data != nullptr) path = before(site) * path;
    if (after.data != nullptr) path = path.times_dagger(after(site));
    to.set(site, path);
    return path;
  }

  KOKKOS_FORCEINLINE_FUNCTION double operator()(Index /*lattice*/, const LinkSite& site,
                                                int /*task*/) const {
    return (*this)(site, 0).dot(base(site));
  }
};

/// Measures the loops. It allocates its work fields at their first use.
template <class Space, class E, class ReducerTag>
class WilsonLoopMeter {
  using Sweep = LinkSweep<Space, E>;
  using Path = typename E::Staple;
  using Sums = QueuedSums<Space, ReducerTag, double>;

  static constexpr const char* label = "ergodyn::gauge::loops";
  static constexpr bool converts_links = !std::same_as<Path, E>;
  // The first work field of each kind. Paths alternate between two copies.
  static constexpr int base_fields = 0;
  static constexpr int far_fields = 2;
  static constexpr int top_fields = 4;
  static constexpr int multihit_field = 6;
  static constexpr int path_fields = 7;

 public:
  /// The memory of the work fields.
  static std::size_t bytes_per_site(const WilsonLoopOptions& options, int dimensions) {
    return sizeof(Path) * to_size(path_fields + (converts_links ? dimensions : 0)) +
           sizeof(E) * to_size(options.smear > 0 ? 2 * (dimensions - 1) : 0);
  }

  WilsonLoops measure(Sweep& sweep, const Links<E>& links, double beta,
                      const WilsonLoopOptions& options) {
    const int dimensions = sweep.dimensions();
    const int last = dimensions - 1;
    if (!paths_) paths_.emplace(sweep.space(), sweep.domain(), label, path_fields);
    const Array<SiteField<Path>, max_axes> sides =
        as_paths(sweep, smeared(sweep, links, options), links[last]);
    SiteField<Path> means = sides[last];
    if (options.multihit) {
      means = (*paths_)[multihit_field];
      sweep.for_each_link("ergodyn::gauge::multihit", 1, Multihit<E>{{links, last}, beta, means});
      paths_->fill_ghosts(means);
    }

    // With equal sides and unmodified links, every axis can serve as time, for better statistics.
    const Coordinates& size = sweep.grid().geometry.sites.size;
    bool isotropic = options.smear == 0 && !options.multihit;
    for (int axis = 0; axis < last; ++axis) isotropic = isotropic && size[axis] == size[time_axis];
    const int planes = isotropic ? dimensions * last : last;
    WilsonLoops loops{options.size, std::vector<double>(to_size(options.size * options.size))};
    Sums sums = sweep.template sums<ReducerTag, double>(planes * std::ssize(loops.values),
                                                        sweep.cell_tasks().items());
    for (int time = isotropic ? 0 : last; time <= last; ++time) {
      for (int axis = 0; axis <= last; ++axis) {
        if (axis != time)
          add_plane(sweep, sums, options.size, sides, axis, time, isotropic ? sides[time] : means);
      }
    }
    const std::vector<double> totals = sums.finish(sweep.ranks())();
    for (std::size_t i = 0; i < totals.size(); ++i)
      loops.values[i % loops.values.size()] += totals[i] / sweep.sites();
    for (double& value : loops.values) value /= planes;
    return loops;
  }

 private:
  /// Returns the spatial links after `options.smear` steps, which use only spatial staples.
  Links<E> smeared(const Sweep& sweep, Links<E> links, const WilsonLoopOptions& options) {
    const auto weight = static_cast<typename E::Real>(options.smear_weight);
    --links.axes;
    for (int step = 0; step < options.smear; ++step) {
      auto& next = smeared_[step % 2];
      if (!next) next.emplace(sweep.space(), sweep.domain(), label, links.axes);
      sweep.for_each_link("ergodyn::gauge::smear", links.axes,
                          ApeSmear<E>{links, weight, next->view()});
      next->fill_ghosts();
      links = next->view();
    }
    return links;
  }

  /// Returns the links along each axis as paths of one step.
  Array<SiteField<Path>, max_axes> as_paths([[maybe_unused]] const Sweep& sweep,
                                            const Links<E>& spatial, const SiteField<E>& temporal) {
    Array<SiteField<Path>, max_axes> paths{};
    for (int axis = 0; axis <= spatial.axes; ++axis) {
      const SiteField<E> links = axis < spatial.axes ? spatial[axis] : temporal;
      if constexpr (converts_links) {
        if (!converted_) converted_.emplace(sweep.space(), sweep.domain(), label, spatial.axes + 1);
        paths[axis] = (*converted_)[axis];
        sweep.for_each_link(label, 1, CopyLinks<Path, E>{{paths[axis], 1}, {links, 1}});
        converted_->fill_ghosts(paths[axis]);
      } else {
        paths[axis] = links;
      }
    }
    return paths;
  }

  /// Queues the sums of the loops with R along `axis` and T along `time`. The temporal sides use
  /// `means`, except at R = 1, where the two sides share plaquettes and multihit would be wrong.
  void add_plane(const Sweep& sweep, Sums& sums, int size,
                 const Array<SiteField<Path>, max_axes>& links, int axis, int time,
                 const SiteField<Path>& means) {
    LinkField<Path, Space>& paths = paths_.value();
    const auto work = [&](int first, int length) { return paths[first + length % 2]; };
    const auto extend = [&](const ExtendPath<Path>& step) {
      sweep.for_each_link(label, 1, step);
      paths.fill_ghosts(step.to);
      return step.to;
    };
    SiteField<Path> base = links[axis];
    SiteField<Path> far = extend({work(far_fields, 1), links[time], axis});
    for (int r = 1; r <= size; ++r) {
      if (r == 2) far = extend({work(far_fields, 1), means, axis});
      if (r >= 2) {
        base = extend({work(base_fields, r), base, axis, links[axis]});
        far = extend({work(far_fields, r), far, axis});
      }
      SiteField<Path> top = base;
      for (int t = 1; t <= size; ++t) {
        const ExtendPath<Path> step{work(top_fields, t),          top, time,
                                    r == 1 ? links[time] : means, far, base};
        sums.add_over_cells(label, sweep.cell_tasks(), step);
        top = step.to;
        paths.fill_ghosts(top);
      }
    }
  }

  std::optional<LinkField<Path, Space>> paths_;
  std::optional<LinkField<Path, Space>> converted_;
  std::optional<LinkField<E, Space>> smeared_[2];
};

}  // namespace ergodyn::detail::gauge
