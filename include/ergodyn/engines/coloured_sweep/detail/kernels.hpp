// The portable kernels of the sweep.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/coloured_sweep/detail/column.hpp>
#include <ergodyn/engines/coloured_sweep/detail/tiles.hpp>
#include <ergodyn/primitives/for_each.hpp>

namespace ergodyn::detail::sweep {

/// The words that a rule gets at once: a few vectors' worth on a CPU. Elsewhere, enough that the
/// rare branches of a warp's threads are taken together.
template <class Space>
inline constexpr int patch_words = is_cpu<Space> ? 64 : 8;

/// A rule, and the lattices that it updates.
template <class GivenSite, class Generator, class Rule>
struct Job {
  using Site = GivenSite;

  Lattices<Site> lattices;
  Rule rule;

  /// One colour of up to K layers of a column, from `first`, and before `end`.
  template <int K, int D>
  KOKKOS_FUNCTION void update(const Column<Site, D>& column, int colour, Index sweep, int first,
                              int end) const {
    const int count = math::min(K, end - first);
    if constexpr (!WordRule<Rule, Site, Generator>) {
      for (int layer = first; layer < first + count; ++layer)
        update_sites(column, colour, sweep, layer);
    } else if constexpr (K > most_unrolled_words) {
      update_words<K>(column, colour, sweep, first, count);
    } else if (count == K) {  // which spares a test for each word
      update_words<K>(column, colour, sweep, first, K);
    } else {
      ERGODYN_NO_UNROLL
      for (int layer = first; layer < end; ++layer)
        update_words<1>(column, colour, sweep, layer, 1);
    }
  }

 private:
  template <int K, int D>
  KOKKOS_FORCEINLINE_FUNCTION void update_words(const Column<Site, D>& column, int colour,
                                                Index sweep, int first, int count) const {
    auto patch = column.template load<K>(colour, first, count);
    rule.update_words(patch, column.template draws<Generator>(colour, first, sweep));
    column.store(patch, first);
  }

  template <int D>
  KOKKOS_FORCEINLINE_FUNCTION void update_sites(const Column<Site, D>& column, int colour,
                                                Index sweep, int layer) const {
    auto patch = column.template load<1>(colour, layer, 1);
    column.for_each_site(patch, [&](const Neighbourhood<Site>& site, int lane, Index number) {
      Draws<Generator> draws(column.key(), number, sweep);
      put_site<Site>(patch.own[0], lane, rule(site, draws));
    });
    column.store(patch, layer);
  }
};

/// The work items of a box in one lattice: each is `length` layers of one column.
struct Runs {
  Box box;
  int length;

  Index count() const { return columns_of(box) * ceil_div(box.size[layer_axis], length); }

  struct Run {
    int column;
    int first;
    int end;
  };
  KOKKOS_FORCEINLINE_FUNCTION Run operator[](Index item) const {
    const auto run = static_cast<int>(item / columns_of(box));
    const int done = run * length;
    const int first = box.begin[layer_axis] + done;
    return {static_cast<int>(item - Index{run} * columns_of(box)), first,
            first + math::min(length, box.size[layer_axis] - done)};
  }
};

/// One colour of a box of every lattice.
template <class AnyJob, int D, int K>
struct Pass {
  AnyJob job;
  Runs runs;
  Index runs_each;
  int colour;
  Index sweep;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    (*this)(item / runs_each, item % runs_each);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index lattice, Index item) const {
    const Runs::Run run = runs[item];
    const Column<typename AnyJob::Site, D> column(job.lattices.geometry, job.lattices[lattice],
                                                  runs.box, run.column);
    for (int first = run.first; first < run.end; first += K)
      job.template update<K>(column, colour, sweep, first, run.end);
  }
};

/// Whole sweeps of some tiles, each with its surroundings held.
struct Visits {
  Tiles tiles;
  Box mine;    ///< of the tiles
  int colour;  ///< of the tiles
  Range sweeps;
};

/// One tile of one lattice, by one thread.
template <class AnyJob, int D, int K>
struct VisitTile {
  AnyJob job;
  Visits visits;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Coordinates tile = visits.mine.at(task % visits.mine.cells());
    if (colour_of(tile) != visits.colour) return;
    const Box box = visits.tiles.words_of({tile, {1, 1, 1, 1}});
    const auto window = job.lattices[task / visits.mine.cells()];
    const int end = box.begin[layer_axis] + box.size[layer_axis];
    for (Index half = 0; half < 2 * visits.sweeps.count; ++half) {
      for (int first = box.begin[layer_axis]; first < end; first += K) {
        for (int number = 0; number < columns_of(box); ++number) {
          const Column<typename AnyJob::Site, D> column(job.lattices.geometry, window, box, number);
          job.template update<K>(column, static_cast<int>(half % 2), visits.sweeps.begin + half / 2,
                                 first, end);
        }
      }
    }
  }
};

/// All the steps of one lattice, a site at a time.
template <class Generator, class AnyJob, class Order>
void visit_sites(const AnyJob& job, const Order& order, Index lattice, Range steps) {
  const Geometry& geometry = job.lattices.geometry;
  const auto window = job.lattices[lattice];
  const Index sites = geometry.sites.cells();
  for (Index step = steps.begin; step < steps.end(); ++step) {
    for (Index visit = 0; visit < sites; ++visit) {
      Draws<Generator> draws(window.key, visit, step);
      Index number = 0;
      if constexpr (requires { order.site(visit, sites, draws); }) {
        number = order.site(visit, sites, draws);
      } else {
        // The order takes only the default generator. The rule draws as items 0 to sites - 1, so
        // the order draws as the items after those.
        Draws<> own(window.key, sites + visit, step);
        number = order.site(visit, sites, own);
      }
      if (number < 0 || number >= sites)
        throw RunError(concat("at step ", step, " the order picked site ", number, " of ", sites));
      const Coordinates place = geometry.sites.at(number);
      Neighbourhood<typename AnyJob::Site> site{
          job.lattices.get(window, place), {}, 2 * geometry.dimensions, {}, window.group};
      for (int n = 0; n < site.count; ++n) {
        const int axis = kept_axis(n / 2, geometry.dimensions);
        site.position[n / 2] = place[axis];
        site.neighbours[n] =
            job.lattices.get(window, geometry.beside(place, axis, 2 * (n % 2) - 1));
      }
      job.lattices.set(window, place, job.rule(site, draws));
    }
  }
}

}  // namespace ergodyn::detail::sweep
