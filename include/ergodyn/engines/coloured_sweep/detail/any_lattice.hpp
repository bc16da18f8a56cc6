// The kernels for lattices other than the periodic hypercubic one: those with a table of offsets or
// an open axis. They look up each neighbour of each site, and so serve any Topology.
//
// The sites are stored as geometry.hpp says, whatever their colours in the Topology. A thread owns
// one word. It may change some bool sites of its word while other threads read others, which stay.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

namespace ergodyn::detail::sweep {

/// Reads single sites and their neighbours, from this rank's lattices and their ghosts.
template <class Site, class Words>
struct SiteReader {
  using View = LatticeView<Site, Words>;

  BatchView<Site, Words> lattices;
  Topology topology;

  /// Converts a position along the lattice's axes to the storage axes.
  KOKKOS_FORCEINLINE_FUNCTION Coordinates stored(const Coordinates& p) const {
    const int d = topology.dimensions;
    return {d > 1 ? p[0] : 0, d > 2 ? p[1] : 0, d > 3 ? p[2] : 0,
            d == 1 ? p[0] : (d == 2 ? p[1] : (d == 3 ? p[2] : p[3]))};
  }

  KOKKOS_FORCEINLINE_FUNCTION Neighbourhood<Site> gather(const View& view,
                                                         const Coordinates& position,
                                                         Index sweep) const {
    Neighbourhood<Site> site =
        view.neighbourhood(position, 0, topology.sites().number_of(position), sweep);
    site.own = lattices.get(view, stored(position));
    for (int direction = 0; direction < 2 * topology.offset_count; ++direction) {
      if (Coordinates other = position; topology.move(other, direction)) {
        site.neighbours[site.count++] = lattices.get(view, stored(other));
      } else {
        site.missing |= 1U << direction;
      }
    }
    return site;
  }

  /// The position of lane 0 of a word in one of the two grids. Later lanes follow at every second
  /// x.
  KOKKOS_FORCEINLINE_FUNCTION Coordinates first_site(int grid, const Coordinates& word) const {
    const int d = topology.dimensions;
    const int last = word[layer_axis];
    Coordinates position{0, d == 2 ? last : word[1], d == 3 ? last : word[2], d == 4 ? last : 0};
    position[0] =
        2 * sites_per_word<Site> * lattices.geometry.x_of(word) + (grid ^ colour_of(position));
    return position;
  }

  /// The lanes that hold sites, in the word whose first site is at `first`.
  KOKKOS_FORCEINLINE_FUNCTION int lanes(const Coordinates& first) const {
    return math::min(sites_per_word<Site>, (topology.sides[0] - first[0] + 1) / 2);
  }
};

/// Kernel that updates the sites of one colour of the Topology, in one word per call.
template <class Site, class Words, class Generator, class Rule>
struct AnyLatticePass {
  SiteReader<Site, Words> reader;
  Rule rule;
  Box owned;
  int colour;
  Index sweep;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index grid = item / owned.cells();
    const auto view = reader.lattices[grid / 2];
    const Coordinates first =
        reader.first_site(static_cast<int>(grid % 2), owned.at(item - grid * owned.cells()));
    // The lanes are found first, so that the threads of a warp call the rule together.
    bits::Word todo = 0;
    for (int lane = 0; lane < reader.lanes(first); ++lane) {
      if (reader.topology.colouring.of(first + Coordinates{2 * lane, 0, 0, 0}) == colour)
        todo |= 1U << lane;
    }
    while (todo != 0) {
      const int lane = bits::highest(todo);
      todo ^= 1U << lane;
      const Neighbourhood<Site> site =
          reader.gather(view, first + Coordinates{2 * lane, 0, 0, 0}, sweep);
      Draws<Generator> draws(view.key, site.number, sweep);
      reader.lattices.set(view, reader.stored(site.position), rule(site, draws));
    }
  }
};

/// Advances one lattice on the host under a SerialOrder such as RandomSite. In each step, `order`
/// picks as many sites as the lattice has. Throws a RunError if it picks one that does not exist.
template <class Generator, class Reader, class Rule, class Order>
void sweep_serially(const Reader& reader, const Rule& rule, const Order& order, Index lattice,
                    Range steps) {
  const auto view = reader.lattices[lattice];
  const Index sites = reader.topology.sites().cells();
  for (Index step = steps.begin; step < steps.end(); ++step) {
    for (Index visit = 0; visit < sites; ++visit) {
      Draws<Generator> draws(view.key, visit, step);
      Index number = 0;
      if constexpr (requires { order.site(visit, sites, draws); }) {
        number = order.site(visit, sites, draws);
      } else {
        // The order takes only the default generator. The rule draws as items 0 to sites - 1, so
        // the order draws as the items after those.
        Draws<> order_draws(view.key, sites + visit, step);
        number = order.site(visit, sites, order_draws);
      }
      if (number < 0 || number >= sites)
        throw RunError(concat("at step ", step, " the order picked site ", number, " of ", sites));
      const Coordinates position = reader.topology.sites().at(number);
      reader.lattices.set(view, reader.stored(position),
                          rule(reader.gather(view, position, step), draws));
    }
  }
}

}  // namespace ergodyn::detail::sweep
