// Measures the plaquette and the Polyakov loop, which every run records, on each field of a batch.
// The measurements are queued, so that the device can go on before the host has read them.
//
// A plaquette is the product of the links around a unit square. A Polyakov loop, here called a
// line, is the product of the links around the periodic time axis at one point of space. E is the
// type of a link, and Wide is the same type in double precision.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/engines/gauge/detail/link_sweep.hpp>
#include <ergodyn/engines/gauge/detail/staples.hpp>
#include <ergodyn/engines/gauge/measurements.hpp>

namespace ergodyn::detail::gauge {

/// The term of three sums of traces: of the spatial plaquettes, of those that contain the time
/// axis, and of the links. The plaquettes are counted at the odd sites, by their PlaquetteShares.
/// If a sweep has left those, no link is read, and the third sum is 0.
template <class E>
struct PlaquetteTerms {
  LinkBatch<E> batch;
  PlaquetteShares<E> shares{};

  KOKKOS_FORCEINLINE_FUNCTION Array<double, 3> operator()(Index lattice, const LinkSite& site,
                                                          int /*task*/) const {
    const Links<E> links = batch[lattice];
    Array<double, 3> sums{};
    ERGODYN_NO_UNROLL
    for (int axis = 0; axis < links.axes; ++axis) {
      const bool has_share = site.colour == 1 && axis > 0;
      double share = 0;
      if (shares.data == nullptr) {
        const typename E::Staple link = links[axis](site).staple();
        sums[2] += link.trace()[0];
        if (has_share) share = link.dot(Staples<E>{{links.first, axis + 1}, axis}(site));
      } else if (has_share) {
        share = shares(site, axis);
      }
      sums[0] += axis < links.axes - 1 ? share : 0;
      sums[1] += axis < links.axes - 1 ? 0 : share;
    }
    return sums;
  }
};

template <class ReducerTag, class Space, class E>
Pending<Plaquette> measure_plaquettes(LinkSweep<Space, E>& sweep, const LinkBatch<E>& batch,
                                      const PlaquetteShares<E>& shares = {}) {
  const CellTasks work = sweep.cell_tasks();
  auto sums = sweep.template sums<ReducerTag, Array<double, 3>>(batch.count, work.items());
  sums.add_over_cells("ergodyn::gauge::plaquette", work, PlaquetteTerms<E>{batch, shares},
                      batch.count);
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

/// Kernel that multiplies this rank's temporal links at one point of space of one lattice. If
/// earlier times are on other ranks, it continues their product.
template <class E, class Wide>
struct PolyakovLine {
  LinkGrid grid;
  LinkBatch<E> batch;
  Wide* lines;  ///< by lattice, and by point of all space

  /// Item i counts this rank's points of each lattice in turn.
  KOKKOS_FUNCTION void operator()(Index i) const {
    const Box mine = spatial_sites(grid.owned);
    const Box space = spatial_sites(grid.geometry.words);
    Wide& line =
        lines[i / mine.cells() * space.cells() + space.number_of(mine.at(i % mine.cells()))];
    line = product(i, grid.owned.begin[time_axis] > 0 ? Wide{line} : Wide::one());
  }

  KOKKOS_FORCEINLINE_FUNCTION Wide product(Index i, Wide line) const {
    const Box space = spatial_sites(grid.owned);
    const auto points = static_cast<unsigned>(space.cells());
    const SiteField<E> links = batch[static_cast<unsigned>(i) / points][grid.dimensions() - 1];
    Coordinates position = space.at(static_cast<unsigned>(i) % points);
    position[time_axis] = grid.owned.begin[time_axis];
    const LinkSite first =
        grid.at(sweep::colour_of(position), grid.geometry.with_x(position, position[0] / 2));
    const int layer = sweep::cells_per_layer(grid.stored);
    for (int t = 0; t < grid.owned.size[time_axis]; ++t) {
      const E link = links((first.colour + t) % 2, first.cell + t * layer);
      Wide wide;
      for (int n = 0; n < E::reals; ++n) wide.x[n] = link.x[n];
      line = line * wide;
    }
    return line;
  }
};

/// The terms of a lattice's Polyakov sums, with one for each point i of space. Sum 0 is of the real
/// and imaginary parts of the line's trace. Sum r > 0 is of the correlation at distance r, averaged
/// over the spatial axes. If no lines are stored, there is only sum 0, whose leaves multiply the
/// links themselves.
template <class E, class Wide, class Sum>
struct PolyakovTerm {
  static constexpr bool is_costly = true;

  PolyakovLine<E, Wide> source;
  int sums_per_lattice;

  KOKKOS_FORCEINLINE_FUNCTION Array<Sum, 2> operator()(Index segment, Index i) const {
    Array<double, 2> term{};
    call_outlined(*this, static_cast<int>(segment), i, &term);
    return {{Sum::of(term[0]), Sum::of(term[1])}};
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int segment, Index i, Array<double, 2>* term) const {
    const sweep::Geometry& geometry = source.grid.geometry;
    const Box space = spatial_sites(geometry.words);
    const int r = segment % sums_per_lattice;
    const Index first = segment / sums_per_lattice * space.cells();
    *term = source.lines == nullptr ? source.product(first + i, Wide::one()).trace()
                                    : source.lines[first + i].trace();
    if (r == 0) return;
    double sum = 0;
    for (int axis = 0; axis < geometry.dimensions - 1; ++axis) {
      const Index j = space.number_of(geometry.shifted(space.at(i), axis, r));
      sum += dot(*term, source.lines[first + j].trace());
    }
    *term = {sum / (geometry.dimensions - 1), 0};
  }
};

/// Measures the Polyakov loop and its correlator. Under MPI, every rank holds all the lines, which
/// takes the memory of one time slice.
template <class Space, class E, class ReducerTag>
class PolyakovMeter {
  // Every rank sums all the lines, so pairwise sums already keep the promise of Exact.
  using Rule = std::conditional_t<std::same_as<ReducerTag, Exact>, Tree, ReducerTag>;
  using Wide = typename LinkType<typename E::Group, double>::type;

 public:
  Pending<Polyakov> measure(LinkSweep<Space, E>& sweep, const LinkBatch<E>& batch, int distance) {
    const LinkGrid& grid = sweep.grid();
    const Index points = spatial_sites(grid.geometry.words).cells();
    PolyakovLine<E, Wide> source{grid, batch, nullptr};
    if (distance > 0 || sweep.ranks().size() > 1) {
      source.lines = reserve(sweep.space(), lines_, label, batch.count * points);
      sweep.ranks().size() == 1 ? multiply(sweep, source) : multiply_in_turn(sweep, source);
    }

    const Index segments = Index{batch.count} * (distance + 1);
    auto sums = sweep.template sums<Rule, Array<double, 2>>(segments, points);
    sums.add(label, segments,
             PolyakovTerm<E, Wide, typename Rule::template Sum<double>>{source, distance + 1});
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
  static constexpr const char* label = "ergodyn::gauge::polyakov";

  static void multiply(const LinkSweep<Space, E>& sweep, const PolyakovLine<E, Wide>& source) {
    constexpr int gpu_threads = 64;
    for_each_irregular<gpu_threads>(sweep.space(), label,
                                    source.batch.count * spatial_sites(source.grid.owned).cells(),
                                    source);
  }

  /// The ranks extend the lines in the order of their times, and share them after each turn. The
  /// products then have the same rounding as on one rank.
  static void multiply_in_turn(const LinkSweep<Space, E>& sweep,
                               const PolyakovLine<E, Wide>& source) {
    const Box space = spatial_sites(source.grid.geometry.words);
    const std::vector<Box> boxes = sweep.ranks().all_gather(source.grid.owned);
    std::vector<Wide> all(to_size(space.cells()));
    const auto for_each_line = [&](const Box& cells, const auto& visit) {
      const Box points = spatial_sites(cells);
      for (Index i = 0; i < points.cells(); ++i) visit(all[to_size(space.number_of(points.at(i)))]);
    };
    for (int time = 0; time < source.grid.geometry.sites.size[time_axis];) {
      std::vector<Wide> mine;
      if (source.grid.owned.begin[time_axis] == time) {
        multiply(sweep, source);
        all = fetch(sweep.space(), source.lines, space.cells());
        for_each_line(source.grid.owned, [&](const Wide& line) { mine.push_back(line); });
      }
      const std::vector<Wide> extended = sweep.ranks().concatenate(std::move(mine));
      auto next = extended.begin();
      int times = 0;
      for (const Box& box : boxes) {
        if (box.begin[time_axis] != time) continue;
        for_each_line(box, [&](Wide& line) { line = *next++; });
        times = box.size[time_axis];
      }
      copy_from_host(sweep.space(), source.lines, all.data(), space.cells());
      time += times;
    }
  }

  Buffer<Wide, Space> lines_;
};

}  // namespace ergodyn::detail::gauge
