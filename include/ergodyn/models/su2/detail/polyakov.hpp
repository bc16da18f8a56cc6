// Polyakov loops: the product of the links around the time axis.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/link_sweep.hpp>
#include <ergodyn/models/su2/detail/update.hpp>
#include <ergodyn/models/su2/measurements.hpp>
#include <ergodyn/models/su2/parameters.hpp>

namespace ergodyn::detail::gauge {

/// The sites of one time in a box of cells.
KOKKOS_FORCEINLINE_FUNCTION Box space_of(const Box& cells) {
  return cells.along(0, 2 * cells.begin[0], 2 * cells.size[0]).along(time_axis, 0, 1);
}

/// The product of this rank's links in time, at one place in space.
template <class E, class Wide>
struct TimeLine {
  sweep::LinkGrid grid;
  SiteField<E> links;
  Wide* lines;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Coordinates site = space_of(grid.owned).at(i);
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

/// Segment 0 is the trace, which is complex if the group commutes, and segment r the correlation.
template <class Wide>
struct PolyakovTerm {
  sweep::Geometry geometry;
  const Wide* lines;

  KOKKOS_FUNCTION Array<PlainSum<double>, 2> operator()(Index r, Index i) const {
    const auto imaginary = [&](Index j) {
      return Wide::reals == 2 ? lines[j].x[Wide::reals - 1] : 0.0;
    };
    if (r == 0) return {{{lines[i].x[0]}, {imaginary(i)}}};
    const Box space = space_of(geometry.words);
    double sum = 0;
    for (int axis = 0; axis < geometry.dimensions - 1; ++axis) {
      const Index j = space.number_of(geometry.beside(space.at(i), axis, static_cast<int>(r)));
      sum += lines[i].x[0] * lines[j].x[0] + imaginary(i) * imaginary(j);
    }
    return {{{sum / (geometry.dimensions - 1)}, {0}}};
  }
};

/// Every rank gets the lines of all of space, which is one layer's worth.
template <class Space, class E>
class PolyakovMeter {
  using Wide = GroupElement<typename E::Group, double>;

 public:
  explicit PolyakovMeter(const sweep::LinkSweep<Space, E>& sweep)
      : lines_(allocate<Wide>(sweep.space(), "ergodyn::gauge::lines",
                              space_of(sweep.grid().geometry.words).cells())) {}

  Polyakov measure(sweep::LinkSweep<Space, E>& sweep, const Links<E>& links, int distance) const {
    const Space& space = sweep.space();
    const sweep::LinkGrid& grid = sweep.grid();
    const Index mine = space_of(grid.owned).cells();
    for_each(space, "ergodyn::gauge::lines", mine,
             TimeLine<E, Wide>{grid, links[time_axis], lines_.data()});

    if (sweep.ranks().size() > 1) {  // the ranks are in the order of time
      const std::vector<Wide> parts = sweep.ranks().concatenate(fetch(space, lines_.data(), mine));
      std::vector<Wide> all(lines_.size(), Wide::one());
      const Wide* part = parts.data();
      for (const Box& box : sweep.ranks().all_gather(space_of(grid.owned))) {
        for (Index i = 0; i < box.cells(); ++i) {
          Wide& line = all[to_size(space_of(grid.geometry.words).number_of(box.at(i)))];
          line = line * *part++;
        }
      }
      copy_from_host(space, lines_.data(), all.data(), std::ssize(all));
    }

    using Sums = Array<PlainSum<double>, 2>;
    const Segments<Sums> segments{distance + 1, length(lines_), false, nullptr};
    const std::vector<Sums> sums =
        fetch(space,
              sum_segments(space, "ergodyn::gauge::polyakov", segments,
                           PolyakovTerm<Wide>{grid.geometry, lines_.data()}, sweep.workspace()),
              distance + 1);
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
