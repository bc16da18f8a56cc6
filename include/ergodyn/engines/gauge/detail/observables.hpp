// Measures the plaquette and the Polyakov loop of a gauge field, which every run records.
//
// A plaquette is the product of the links around a unit square. A Polyakov loop, here called a
// line, is the product of the links around the periodic time axis at one point of space. E is a
// GroupElement, and Wide is the same element in double precision.
#pragma once

#include <ergodyn/engines/gauge/detail/update.hpp>
#include <ergodyn/engines/gauge/measurements.hpp>

namespace ergodyn::detail::gauge {

/// Kernel that sums three kinds of trace at one site: of its spatial plaquettes, of its plaquettes
/// that contain the time axis, and of its links.
template <class E>
struct PlaquetteSums {
  Links<E> links;

  KOKKOS_FUNCTION Array<double, 3> operator()(const LinkSite& site) const {
    Array<double, 3> sums{};
    ERGODYN_UNROLL
    for (int nu = 0; nu < max_axes; ++nu) {
      if (links[nu].data == nullptr) continue;
      sums[2] += links[nu](site).x[0];
      ERGODYN_UNROLL
      for (int mu = 0; mu < nu; ++mu) {
        if (links[mu].data == nullptr) continue;
        const E one_way = links[mu](site) * links[nu].one_hop(site, site.forward[mu]);
        sums[nu == time_axis ? 1 : 0] +=
            one_way.dot(links[nu](site) * links[mu].one_hop(site, site.forward[nu]));
      }
    }
    return sums;
  }
};

/// Converts a box of cells (pairs of sites along x) to the box of its sites in one time slice.
KOKKOS_FORCEINLINE_FUNCTION Box spatial_sites(const Box& cells) {
  return cells.along(0, 2 * cells.begin[0], 2 * cells.size[0]).along(time_axis, 0, 1);
}

/// Kernel that multiplies this rank's temporal links at one point of space.
template <class E, class Wide>
struct PolyakovLine {
  sweep::LinkGrid grid;
  SiteField<E> links;
  Wide* lines;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Coordinates site = spatial_sites(grid.owned).at(i);
    Wide line = Wide::one();
    for (int t = 0; t < grid.owned.size[time_axis]; ++t) {
      site[time_axis] = grid.owned.begin[time_axis] + t;
      const E link =
          links(grid.at(sweep::colour_of(site), grid.geometry.with_x(site, site[0] / 2)));
      Wide wide;
      for (int n = 0; n < E::reals; ++n) wide.x[n] = link.x[n];
      line = line * wide;
    }
    lines[i] = line;
  }
};

/// The term of point i in sum r. Sum 0 is of the real and imaginary parts of the line's trace; only
/// U(1) has the latter. Sum r > 0 is of the correlation at distance r, averaged over the spatial
/// axes.
template <class Wide, class Sum>
struct PolyakovTerm {
  sweep::Geometry geometry;
  const Wide* lines;

  KOKKOS_FUNCTION Array<Sum, 2> operator()(Index r, Index i) const {
    const auto imaginary = [&](Index j) {
      return Wide::reals == 2 ? lines[j].x[Wide::reals - 1] : 0.0;
    };
    if (r == 0) return {{Sum::of(lines[i].x[0]), Sum::of(imaginary(i))}};
    const Box space = spatial_sites(geometry.words);
    double sum = 0;
    for (int axis = 0; axis < geometry.dimensions - 1; ++axis) {
      const Index j = space.number_of(geometry.shifted(space.at(i), axis, static_cast<int>(r)));
      sum += lines[i].x[0] * lines[j].x[0] + imaginary(i) * imaginary(j);
    }
    return {{Sum::of(sum / (geometry.dimensions - 1)), Sum{}}};
  }
};

/// Measures the Polyakov loop and its correlator. Under MPI, every rank gathers the partial lines
/// of all ranks and multiplies them, which takes the memory of one time slice.
template <class Space, class E, class ReducerTag>
class PolyakovMeter {
  // Every rank sums all the lines, so pairwise sums already keep the promise of Exact.
  using Rule = std::conditional_t<std::same_as<ReducerTag, Exact>, Tree, ReducerTag>;
  using Sum = typename Rule::template Sum<double>;
  using Wide = GroupElement<typename E::Group, double>;

 public:
  explicit PolyakovMeter(const LinkSweep<Space, E>& sweep)
      : lines_(allocate<Wide>(sweep.space(), "ergodyn::gauge::lines",
                              spatial_sites(sweep.grid().geometry.words).cells())) {}

  Polyakov measure(LinkSweep<Space, E>& sweep, const Links<E>& links, int distance) const {
    const Space& space = sweep.space();
    const sweep::LinkGrid& grid = sweep.grid();
    const Index owned_lines = spatial_sites(grid.owned).cells();
    for_each(space, "ergodyn::gauge::lines", owned_lines,
             PolyakovLine<E, Wide>{grid, links[time_axis], lines_.data()});

    if (sweep.ranks().size() > 1) {  // a higher rank never has earlier times at the same point
      const std::vector<Wide> parts =
          sweep.ranks().concatenate(fetch(space, lines_.data(), owned_lines));
      std::vector<Wide> all(lines_.size(), Wide::one());
      const Wide* part = parts.data();
      for (const Box& box : sweep.ranks().all_gather(spatial_sites(grid.owned))) {
        for (Index i = 0; i < box.cells(); ++i) {
          Wide& line = all[to_size(spatial_sites(grid.geometry.words).number_of(box.at(i)))];
          line = line * *part++;
        }
      }
      copy_from_host(space, lines_.data(), all.data(), std::ssize(all));
    }

    using Sums = Array<Sum, 2>;
    const Segments<Sums> segments{distance + 1, length(lines_), allows_any_order<Rule>, nullptr};
    const PolyakovTerm<Wide, Sum> term{grid.geometry, lines_.data()};
    const Sums* totals =
        sum_segments(space, "ergodyn::gauge::polyakov", segments, term, sweep.workspace());
    const std::vector<Sums> sums = fetch(space, totals, distance + 1);
    const auto sites = static_cast<double>(lines_.size());
    Polyakov result{{sums[0][0].value() / sites, sums[0][1].value() / sites}, {}};
    for (std::size_t r = 1; r < sums.size(); ++r)
      result.correlator.push_back(sums[r][0].value() / sites);
    return result;
  }

 private:
  Buffer<Wide, Space> lines_;
};

}  // namespace ergodyn::detail::gauge
