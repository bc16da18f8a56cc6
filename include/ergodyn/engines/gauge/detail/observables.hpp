// Measures the plaquette and the Polyakov loop, which every run records, on each field of a batch.
// The measurements are queued, so that the device can go on before the host has read them.
//
// A plaquette is the product of the links around a unit square. A Polyakov loop, here called a
// line, is the product of the links around the periodic time axis at one point of space. E is the
// type of a link, and Wide is the same type in double precision.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/engines/gauge/detail/link_sweep.hpp>
#include <ergodyn/engines/gauge/element.hpp>
#include <ergodyn/engines/gauge/measurements.hpp>

namespace ergodyn::detail::gauge {

/// The term of three sums of traces at one site: of its spatial plaquettes, of its plaquettes that
/// contain the time axis, and of its links.
template <class E>
struct PlaquetteTerms {
  LinkBatch<E> batch;

  KOKKOS_FORCEINLINE_FUNCTION Array<double, 3> operator()(Index lattice, const LinkSite& site,
                                                          int /*task*/) const {
    const Links<E> links = batch[lattice];
    Array<double, 3> sums{};
    const auto add_planes = [&](int nu) __attribute__((always_inline)) {
      const E along_nu = links[nu](site);
      sums[2] += along_nu.trace()[0];
      for (int mu = 0; mu < nu; ++mu) {
        const E one_way = links[mu](site) * links[nu].one_hop(site, component(site.forward, mu));
        const E other_way = along_nu * links[mu].one_hop(site, component(site.forward, nu));
        const double trace = one_way.staple().dot(other_way.staple());
        sums[0] += nu < links.axes - 1 ? trace : 0;
        sums[1] += nu < links.axes - 1 ? 0 : trace;
      }
    };
    if constexpr (MatrixGaugeGroup<typename E::Group>) {
      for (int nu = 0; nu < links.axes; ++nu) add_planes(nu);
    } else {
      ERGODYN_UNROLL
      for (int nu = 0; nu < max_axes; ++nu) {
        if (nu < links.axes) add_planes(nu);
      }
    }
    return sums;
  }
};

template <class ReducerTag, class Space, class E>
Pending<Plaquette> measure_plaquettes(LinkSweep<Space, E>& sweep, const LinkBatch<E>& batch) {
  typename LinkSweep<Space, E>::template Sums<ReducerTag, Array<double, 3>> sums(sweep,
                                                                                 batch.count);
  sums.add("ergodyn::gauge::plaquette", PlaquetteTerms<E>{batch}, 1, batch.count);
  return [totals = sums.finish(sweep.ranks()), d = sweep.dimensions(), sites = sweep.sites()] {
    std::vector<Plaquette> plaquettes;
    for (const Array<double, 3>& total : totals()) {
      const double space = total[0] / sites;
      const double time = total[1] / sites;
      plaquettes.push_back({2 * (space + time) / (d * (d - 1)),
                            d > 2 ? 2 * space / ((d - 1) * (d - 2)) : unknown, time / (d - 1),
                            total[2] / sites / d});
    }
    return plaquettes;
  };
}

/// Converts a box of cells (pairs of sites along x) to the box of its sites in one time slice.
KOKKOS_FORCEINLINE_FUNCTION Box spatial_sites(const Box& cells) {
  return cells.along(0, 2 * cells.begin[0], 2 * cells.size[0]).along(time_axis, 0, 1);
}

/// Kernel that multiplies this rank's temporal links at one point of space of one lattice.
template <class E, class Wide>
struct PolyakovLine {
  LinkGrid grid;
  LinkBatch<E> batch;
  Wide* lines;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Box space = spatial_sites(grid.owned);
    const auto points = static_cast<unsigned>(space.cells());
    const SiteField<E> links = batch[static_cast<unsigned>(i) / points][grid.dimensions() - 1];
    Coordinates position = space.at(static_cast<unsigned>(i) % points);
    position[time_axis] = grid.owned.begin[time_axis];
    const LinkSite first =
        grid.at(sweep::colour_of(position), grid.geometry.with_x(position, position[0] / 2));
    const int layer = sweep::cells_per_layer(grid.stored);
    Wide line = Wide::one();
    for (int t = 0; t < grid.owned.size[time_axis]; ++t) {
      const E link = links((first.colour + t) % 2, first.cell + t * layer);
      Wide wide;
      for (int n = 0; n < E::reals; ++n) wide.x[n] = link.x[n];
      line = line * wide;
    }
    lines[i] = line;
  }
};

/// The leaf of point i in sum r of one lattice. Sum 0 is of the real and imaginary parts of the
/// line's trace. Sum r > 0 is of the correlation at distance r, averaged over the spatial axes.
template <class Wide, class Sum>
struct PolyakovTerm {
  static constexpr bool is_costly = true;

  sweep::Geometry geometry;
  const Wide* all_lines;
  int sums_per_lattice;

  KOKKOS_FUNCTION Array<Sum, 2> operator()(Index segment, Index i) const {
    const Box space = spatial_sites(geometry.words);
    const int r = static_cast<int>(segment) % sums_per_lattice;
    const Wide* const lines =
        all_lines + static_cast<int>(segment) / sums_per_lattice * space.cells();
    const Array<double, 2> trace = lines[i].trace();
    if (r == 0) return {{Sum::of(trace[0]), Sum::of(trace[1])}};
    double sum = 0;
    for (int axis = 0; axis < geometry.dimensions - 1; ++axis)
      sum += dot(trace, lines[space.number_of(geometry.shifted(space.at(i), axis, r))].trace());
    return {{Sum::of(sum / (geometry.dimensions - 1)), Sum{}}};
  }
};

/// Measures the Polyakov loop and its correlator. Under MPI, every rank gathers the partial lines
/// of all ranks and multiplies them, which takes the memory of one time slice.
template <class Space, class E, class ReducerTag>
class PolyakovMeter {
  // Every rank sums all the lines, so pairwise sums already keep the promise of Exact.
  using Rule = std::conditional_t<std::same_as<ReducerTag, Exact>, Tree, ReducerTag>;
  using Wide = typename LinkType<typename E::Group, double>::type;

 public:
  Pending<Polyakov> measure(LinkSweep<Space, E>& sweep, const LinkBatch<E>& batch, int distance) {
    constexpr const char* label = "ergodyn::gauge::polyakov";
    constexpr int gpu_threads = 64;
    const LinkGrid& grid = sweep.grid();
    const Index points = spatial_sites(grid.geometry.words).cells();
    Wide* const lines = reserve(sweep.space(), lines_, label, batch.count * points);
    for_each_irregular<gpu_threads>(sweep.space(), label,
                                    batch.count * spatial_sites(grid.owned).cells(),
                                    PolyakovLine<E, Wide>{grid, batch, lines});
    if (sweep.ranks().size() > 1) join_lines(sweep, points);

    const Index segments = Index{batch.count} * (distance + 1);
    typename LinkSweep<Space, E>::template Sums<Rule, Array<double, 2>> sums(sweep, segments);
    sums.add_segments(label, segments, points,
                      PolyakovTerm<Wide, typename Rule::template Sum<double>>{grid.geometry, lines,
                                                                              distance + 1});
    return [totals = sums.finish(Communicator{}), distance, sites = static_cast<double>(points)] {
      std::vector<Polyakov> all;
      for (const Array<double, 2>& total : totals()) {
        if (all.empty() || std::ssize(all.back().correlator) == distance)
          all.push_back({{total[0] / sites, total[1] / sites}, {}});
        else
          all.back().correlator.push_back(total[0] / sites);
      }
      return all;
    };
  }

 private:
  /// Replaces this rank's partial lines with the whole lines at all `points` points of space. A
  /// higher rank never has earlier times at the same point.
  void join_lines(const LinkSweep<Space, E>& sweep, Index points) {
    const Box mine = spatial_sites(sweep.grid().owned);
    const Box space = spatial_sites(sweep.grid().geometry.words);
    const std::vector<Wide> parts =
        sweep.ranks().concatenate(fetch(sweep.space(), lines_.data(), mine.cells()));
    std::vector<Wide> all(to_size(points), Wide::one());
    const Wide* part = parts.data();
    for (const Box& box : sweep.ranks().all_gather(mine)) {
      for (Index i = 0; i < box.cells(); ++i) {
        Wide& line = all[to_size(space.number_of(box.at(i)))];
        line = line * *part++;
      }
    }
    copy_from_host(sweep.space(), lines_.data(), all.data(), points);
  }

  Buffer<Wide, Space> lines_;
};

}  // namespace ergodyn::detail::gauge
