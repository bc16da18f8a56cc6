// The kernels for lattices other than the periodic hypercubic one: those with a table of offsets or
// an open axis. They look up each neighbour of each site, and so serve any Topology.
//
// The sites are stored as geometry.hpp says, whatever their colours in the Topology. A thread owns
// whole words. It may change some bool sites of its word while other threads read others, which
// stay.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

namespace ergodyn::detail::sweep {

/// This rank's lattices, with the Topology that says which of their sites are neighbours.
template <class Site, class Words>
struct SiteReader {
  BatchView<Site, Words> lattices;
  Topology topology;

  /// The position of the first site of a cell: the words at the same place in both grids.
  KOKKOS_FORCEINLINE_FUNCTION Coordinates first_site(const Coordinates& cell) const {
    const int d = topology.dimensions;
    const int last = cell[layer_axis];
    return {2 * sites_per_word<Site> * lattices.geometry.x_of(cell), d == 2 ? last : cell[1],
            d == 3 ? last : cell[2], d == 4 ? last : 0};
  }

  /// The end of the sites along x in `cells` cells, from the one whose first site is `first`.
  KOKKOS_FORCEINLINE_FUNCTION int end_of(const Coordinates& first, int cells = 1) const {
    return math::min(topology.sides[0], first[0] + 2 * sites_per_word<Site> * cells);
  }
};

/// One row of a lattice along x. It locates the neighbouring rows once, for all its sites.
template <class Site, class Words>
class SiteRow {
 public:
  /// Selects the row that passes through `position`.
  KOKKOS_FORCEINLINE_FUNCTION SiteRow(const SiteReader<Site, Words>& reader, Index lattice,
                                      const Coordinates& position, Index sweep)
      : reader_(reader),
        view_(reader.lattices[lattice]),
        site_(view_.neighbourhood(position, 0, reader.topology.sites().number_of(position), sweep)),
        own_(start_of(position)) {
    for (int direction = 0; direction < 2 * reader.topology.offset_count; ++direction) {
      Coordinates other = position;
      if (!reader.topology.template move<1>(other, direction)) missing_rows_ |= 1U << direction;
      rows_[direction] = start_of(other);
    }
  }

  /// The site at x with its neighbours. It is valid until the next call.
  KOKKOS_FORCEINLINE_FUNCTION const Neighbourhood<Site>& gather(int x) {
    const Topology& topology = reader_.topology;
    site_.number += x - site_.position[0];
    site_.position[0] = x;
    site_.own = get(own_, x);
    int count = 0;
    std::uint32_t missing = missing_rows_;
    for (int direction = 0; direction < 2 * topology.offset_count; ++direction) {
      const int offset = topology.offsets[direction / 2][0];
      const int moved = x + ((direction & 1) == 0 ? -offset : offset);
      const int other = wrapped(moved, topology.sides[0]);
      if (other != moved && (topology.open & 1U) != 0) missing |= 1U << direction;
      if ((missing >> direction & 1U) == 0)
        site_.neighbours[count++] = get(rows_[direction], other);
    }
    site_.count = count;
    site_.missing = missing;
    return site_;
  }

  /// Writes the site at x. No other thread may write to its word.
  KOKKOS_FORCEINLINE_FUNCTION void set(int x, const Site& value) const {
    Word<Site> word = view_.words[index_of(own_, x)];
    set_lane<Site>(word, lane_of(x), value);
    put(view_.words, index_of(own_, x), word);
  }

  KOKKOS_FORCEINLINE_FUNCTION RandomKey key() const { return view_.key; }

 private:
  /// The indices of a row's first word of sites at even x, and at odd x.
  struct Start {
    Index even;
    Index odd;
  };

  KOKKOS_FORCEINLINE_FUNCTION Start start_of(const Coordinates& p) const {
    const int d = reader_.topology.dimensions;
    const Box& box = view_.box;
    const int layer = d == 1
                          ? box.begin[layer_axis]
                          : reader_.lattices.stored_layer(d == 2 ? p[1] : (d == 3 ? p[2] : p[3]));
    const Index cell = box.number_of({0, d > 2 ? p[1] : 0, d > 3 ? p[2] : 0, layer});
    const int grid = colour_of({0, p[1], p[2], p[3]});
    return {cell + grid * box.cells(), cell + (1 - grid) * box.cells()};
  }

  KOKKOS_FORCEINLINE_FUNCTION Index index_of(const Start& row, int x) const {
    auto word = static_cast<int>(static_cast<unsigned>(x) / (2 * sites_per_word<Site>));
    if (reader_.topology.dimensions == 1)
      word = reader_.lattices.stored_layer(word) - view_.box.begin[layer_axis];
    return ((x & 1) == 0 ? Index{row.even} : Index{row.odd}) + word;
  }
  KOKKOS_FORCEINLINE_FUNCTION static int lane_of(int x) {
    return x >> 1 & (sites_per_word<Site> - 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION Site get(const Start& row, int x) const {
    return get_lane<Site>(view_.words[index_of(row, x)], lane_of(x));
  }

  const SiteReader<Site, Words>& reader_;
  LatticeView<Site, Words> view_;
  Neighbourhood<Site> site_;
  Start own_;
  Array<Start, 2 * max_offsets> rows_;
  std::uint32_t missing_rows_ = 0;  // a bit for each direction whose row lies beyond an open edge
};

/// Kernel that updates the sites of one colour of the Topology. Each call takes `cells` consecutive
/// cells of a row, and `chunks` is the box of this rank's cells with its x counted in those.
template <class Site, class Words, class Generator, class Rule>
struct AnyLatticePass {
  SiteReader<Site, Words> reader;
  Rule rule;
  Box chunks;
  int cells;
  int colour;
  Index sweep;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index lattice = item / chunks.cells();
    Coordinates cell = chunks.at(item - lattice * chunks.cells());
    cell[0] *= cells;
    const Coordinates first = reader.first_site(cell);
    const int end = reader.end_of(first, cells);
    const Colouring& colouring = reader.topology.colouring;
    const int period = colouring.period[0];
    // Colours repeat along x with `period`. Finding the offsets that have this colour beforehand
    // lets the threads of a warp call the rule together.
    bits::Word places = 0;
    for (int i = 0; i < math::min(period, end - first[0]); ++i)
      places |= (colouring.of(first + Coordinates{i, 0, 0, 0}) == colour ? 1U : 0U) << i;
    if (places == 0) return;
    SiteRow<Site, Words> row(reader, lattice, first, sweep);
    while (places != 0) {
      const int place = bits::highest(places);
      places ^= 1U << place;
      for (int x = first[0] + place; x < end; x += period) {
        const Neighbourhood<Site>& site = row.gather(x);
        Draws<Generator> draws(row.key(), site.number, sweep);
        row.set(x, rule(site, draws));
      }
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
      SiteRow row(reader, lattice, position, step);
      row.set(position[0], rule(row.gather(position[0]), draws));
    }
  }
}

}  // namespace ergodyn::detail::sweep
