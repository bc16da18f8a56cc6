// Sorts the sources into tiles, and adds them at each step.
#pragma once

#include <ergodyn/engines/stencil/grid.hpp>
#include <ergodyn/models/seismic/detail/gather.hpp>
#include <ergodyn/models/seismic/detail/plan.hpp>
#include <ergodyn/models/seismic/detail/spread.hpp>

namespace ergodyn::detail::seismic {

/// The forces, which it `Moves` the ground with, or else the moments, in a rank's part of a mesh.
template <class Space, class Real, bool Moves>
class Deposit {
 public:
  Deposit(const Space& space, const Plan& plan, std::size_t m, const Sources& all)
      : space_(space),
        box_(overlap_of(plan.owned(m), plan.meshes[m].active())),
        lossy_(plan.ground.lossy) {
    // The first is nothing, and fills the last batch of a tile.
    std::vector<SpreadSource<Real>> sources(1);
    std::vector<Timing> timings{{1e300, 1, 0, 1, true}};
    std::vector<Array<double, 2>> table;
    std::vector<Index> tabled(all.pulses.size(), -1);
    std::vector<std::pair<Index, TileEntry>> touched;  // with the tile's number
    const Box grid{{}, {1 << 20, 1 << 20, 1 << 20, 1}};
    for (const PointSource& point : all.points) {
      if (!plan.reaches(m, point.at[2]) ||
          (Moves ? squared(point.force) : point.scalar_moment()) == 0)
        continue;
      const Spread<Real> spread = spread_of<Real>(plan, m, point.at, true);
      const Box tiles = tiles_of(spread);
      if (tiles.cells() == 0) continue;
      for (Index k = 0; k < tiles.cells(); ++k)
        touched.emplace_back(grid.number_of(tiles.at(k)),
                             entry_of(spread, sources.size(), tiles.at(k)));
      sources.push_back(source_of(spread, point));
      const Pulse& pulse = all.pulses[to_size(point.pulse)];
      Index& first = tabled[to_size(point.pulse)];
      if (first < 0) first = tabulate(pulse, table);
      timings.push_back({point.delay, pulse.width, first, pulse.widths(), pulse.rates.empty()});
    }

    std::stable_sort(touched.begin(), touched.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    constexpr double never = std::numeric_limits<double>::infinity();
    std::vector<SourceTile> tiles;
    std::vector<TileBatch> list;
    int filled = 0;
    for (std::size_t k = 0; k < touched.size(); ++k) {
      if (k == 0 || touched[k].first != touched[k - 1].first) {
        const Coordinates at = grid.at(touched[k].first);
        tiles.push_back({{at[0] * SourceTile::side(0), at[1] * SourceTile::side(1),
                          at[2] * SourceTile::side(2)},
                         0,
                         std::ssize(list),
                         never,
                         0});
        filled = 0;
      }
      SourceTile& tile = tiles.back();
      if (filled % TileBatch::size == 0) {
        list.emplace_back();
        ++tile.count;
      }
      list.back().entries[filled++ % TileBatch::size] = touched[k].second;
      const Timing& timing = timings[to_size(touched[k].second.source)];
      tile.begins = std::min(tile.begins, timing.delay);
      tile.ends = Moves ? never : std::max(tile.ends, timing.delay + timing.width * timing.widths);
      ends_ = std::max(ends_, tile.ends);
    }
    sources_ = to_buffer(space, label, sources);
    timings_ = to_buffer(space, label, timings);
    table_ = to_buffer(space, label, table);
    tiles_ = to_buffer(space, label, tiles);
    list_ = to_buffer(space, label, list);
    amplitudes_ = allocate<Real>(space, label, std::ssize(sources));
  }

  /// For the step between those times.
  void apply(const Medium<Real>& medium, const GridView<Real>& grid, double from, double to) const {
    if (length(tiles_) == 0 || from > ends_) return;
    for_each(space_, label, length(timings_),
             Amplitudes<Real>{timings_.data(), table_.data(), amplitudes_.data(), from, to, Moves});
    for_each_irregular<SourceTile::columns>(
        space_, label, SourceTile::columns * length(tiles_),
        Gather<Real, Moves>{medium, grid, box_, tiles_.data(), list_.data(), sources_.data(),
                            amplitudes_.data(), from, to, lossy_});
  }

 private:
  static constexpr const char* label = "ergodyn::seismic::sources";

  /// Those of this rank that any component touches.
  Box tiles_of(const Spread<Real>& spread) const {
    Box box = box_;
    for (int axis = 0; axis < 3; ++axis)
      box = overlap_of(box, box.along(axis, spread[axis].first[1],
                                      spread[axis].first[0] + 4 - spread[axis].first[1]));
    for (int axis = 0; axis < 3 && box.cells() > 0; ++axis) {
      const int first = box.begin[axis] / SourceTile::side(axis);
      box = box.along(axis, first,
                      (box.begin[axis] + box.size[axis] - 1) / SourceTile::side(axis) + 1 - first);
    }
    return box;
  }

  static TileEntry entry_of(const Spread<Real>& spread, std::size_t source,
                            const Coordinates& tile) {
    TileEntry entry{static_cast<int>(source), 0};
    for (int k = 0; k < 6; ++k)
      entry.shifts |= static_cast<unsigned>((tile[k / 2] + 1) * SourceTile::side(k / 2) -
                                            spread[k / 2].first[k % 2])
                      << (4 * k);
    return entry;
  }

  static SpreadSource<Real> source_of(const Spread<Real>& spread, const PointSource& point) {
    SpreadSource<Real> source{};
    for (int part = 0; part < (Moves ? 3 : 6); ++part)
      source.size[part] = static_cast<Real>(Moves ? point.force[part] : point.moment[part]);
    for (int k = 0; k < 6; ++k)
      std::copy_n(spread[k / 2].weights[k % 2], 4,
                  source.weights + source.start(k / 2, k % 2) + SourceTile::side(k / 2));
    return source;
  }

  static Index tabulate(const Pulse& pulse, std::vector<Array<double, 2>>& table) {
    const Index first = std::ssize(table);
    const double scale = pulse.rates.empty() ? 0 : pulse.width / pulse.area();
    for (const double rate : pulse.rates)
      table.push_back({scale * rate, std::ssize(table) == first
                                         ? 0
                                         : table.back()[1] + (table.back()[0] + scale * rate) / 2});
    return first;
  }

  Space space_;
  Box box_;
  bool lossy_;
  double ends_ = 0;
  Buffer<SpreadSource<Real>, Space> sources_;
  Buffer<Timing, Space> timings_;
  Buffer<Array<double, 2>, Space> table_;
  Buffer<SourceTile, Space> tiles_;
  Buffer<TileBatch, Space> list_;
  Buffer<Real, Space> amplitudes_;
};

}  // namespace ergodyn::detail::seismic
