// Adds the sources to a grid. Each cell sums those of its tile in their order, so nothing is added
// atomically, and the bits do not depend on the threads or the ranks.
#pragma once

#include <ergodyn/models/seismic/medium.hpp>
#include <ergodyn/models/seismic/plan.hpp>
#include <ergodyn/models/seismic/spread.hpp>

namespace ergodyn::detail::seismic {

struct Timing {
  double delay;
  double width;
  Index first;    ///< in the table of rates and their integrals
  int intervals;  ///< 0 for a Gaussian

  KOKKOS_FUNCTION double grown(double time, const Array<double, 2>* table) const {
    const double t = (time - delay) / width;
    if (t <= 0 || t >= (intervals > 0 ? intervals : 12)) return t <= 0 ? 0 : 1;
    if (intervals == 0) return ::erfc((6 - t) * 0.7071067811865476) / 2;
    const Array<double, 2>* const at = table + first + static_cast<int>(t);
    const double f = t - static_cast<int>(t);
    return math::fma(f, math::fma(f / 2, at[1][0] - at[0][0], at[0][0]), at[0][1]);
  }
};

/// What a step adds of each source: a force for its length, or a moment's growth over it.
template <class Real>
struct Amplitudes {
  const Timing* timings;
  const Array<double, 2>* table;
  Real* amplitudes;
  double from;
  double to;
  bool forces;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Timing timing = timings[i];
    amplitudes[i] = static_cast<Real>(forces ? (to - from) * timing.grown((from + to) / 2, table)
                                             : timing.grown(from, table) - timing.grown(to, table));
  }
};

struct SourceTile {
  static constexpr int side = 4;
  static constexpr int cells = side * side * side;

  Array<int, 3> corner;
  int count;
  Index first;  ///< of its sources, in the list
  // When any of them acts.
  double begins;
  double ends;
};

template <class Real>
struct SpreadSource {
  Spread<Real> spread;
  Symmetric<Real> size;
};

template <class Real, bool Moves>
struct Gather {
  Medium<Real> medium;
  Box box;
  const SourceTile* tiles;
  const int* list;
  const SpreadSource<Real>* sources;
  const Real* amplitudes;
  double from;
  double to;
  bool lossy;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const SourceTile& tile = tiles[item / SourceTile::cells];
    if (to < tile.begins || from > tile.ends) return;
    const auto within = static_cast<int>(item % SourceTile::cells);
    const Array<int, 3> at = tile.corner + Array<int, 3>{within % 4, within / 4 % 4, within / 16};
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] < box.begin[axis] || at[axis] >= box.begin[axis] + box.size[axis]) return;
    }
    Symmetric<Real> sum{};
    for (Index k = tile.first; k < tile.first + tile.count; ++k) {
      const Real amplitude = amplitudes[list[k]];
      if (amplitude != 0) add(sum, sources[list[k]], amplitude, at);
    }
    // Which cells come here depends on the ranks, and at the surface even adding 0 changes a last
    // bit.
    bool any = false;
    for (const Real part : sum.values) any = any || part != 0;
    if (!any) return;
    const Index cell = medium.grid.cell(at[0], at[1], at[2]);
    const Real damping = medium.damping_at(at[0], at[1], at[2]);
    if constexpr (Moves) {
      medium.template push<false>(cell, at[2], {sum[0], sum[1], sum[2]}, damping);
    } else if (lossy) {
      medium.template strain<true, false, true>(cell, at[2], {}, damping, &sum);
    } else {
      medium.template strain<false, false, true>(cell, at[2], {}, damping, &sum);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add(Symmetric<Real>& sum,
                                              const SpreadSource<Real>& source, Real amplitude,
                                              const Array<int, 3>& at) {
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < (Moves ? 3 : 6); ++part) {
      Real weight = amplitude;
      ERGODYN_UNROLL_INNER
      for (int axis = 0; axis < 3; ++axis)
        weight *=
            source.spread.weight(axis, staggered(Moves ? part : xx + part, axis) ? 1 : 0, at[axis]);
      sum[part] = math::fma(weight, source.size[part], sum[part]);
    }
  }
};

/// The forces, which it `Moves` the ground with, or else the moments, in a rank's part of a mesh.
template <class Space, class Real, bool Moves>
class Deposit {
 public:
  Deposit(const Space& space, const Plan& plan, std::size_t m, const Sources& all)
      : space_(space),
        box_(overlap_of(plan.owned(m), plan.meshes[m].active())),
        lossy_(plan.ground.lossy) {
    std::vector<SpreadSource<Real>> sources;
    std::vector<Timing> timings;
    std::vector<Array<double, 2>> table;
    std::vector<Index> tabled(all.pulses.size(), -1);
    std::vector<std::pair<Index, int>> touched;  // a tile and a source
    const Box grid{{}, {1 << 20, 1 << 20, 1 << 20, 1}};
    for (const PointSource& point : all.points) {
      if (!plan.reaches(m, point.at) || (Moves ? squared(point.force) : point.scalar_moment()) == 0)
        continue;
      SpreadSource<Real> source{{plan.meshes, m, point.at, true}, {}};
      Box tiles = overlap_of(source.spread.box(), box_);
      if (tiles.cells() == 0) continue;
      for (int axis = 0; axis < 3; ++axis) {
        const int first = tiles.begin[axis] / SourceTile::side;
        tiles = tiles.along(
            axis, first, (tiles.begin[axis] + tiles.size[axis] - 1) / SourceTile::side + 1 - first);
      }
      for (Index k = 0; k < tiles.cells(); ++k)
        touched.emplace_back(grid.number_of(tiles.at(k)), static_cast<int>(sources.size()));
      for (int part = 0; part < (Moves ? 3 : 6); ++part)
        source.size[part] = static_cast<Real>(Moves ? point.force[part] : point.moment[part]);
      sources.push_back(source);
      const Pulse& pulse = all.pulses[to_size(point.pulse)];
      Index& first = tabled[to_size(point.pulse)];
      if (first < 0) first = tabulate(pulse, table);
      timings.push_back({point.delay, pulse.width, first,
                         static_cast<int>(std::max<Index>(0, std::ssize(pulse.rates) - 1))});
    }

    std::sort(touched.begin(), touched.end());
    constexpr double never = std::numeric_limits<double>::infinity();
    std::vector<SourceTile> tiles;
    std::vector<int> list(touched.size());
    for (std::size_t k = 0; k < touched.size(); ++k) {
      if (k == 0 || touched[k].first != touched[k - 1].first) {
        const Coordinates at = grid.at(touched[k].first);
        tiles.push_back(
            {{at[0] * SourceTile::side, at[1] * SourceTile::side, at[2] * SourceTile::side},
             0,
             static_cast<Index>(k),
             never,
             0});
      }
      const Timing& timing = timings[to_size(list[k] = touched[k].second)];
      SourceTile& tile = tiles.back();
      ++tile.count;
      tile.begins = std::min(tile.begins, timing.delay);
      tile.ends = Moves ? never
                        : std::max(tile.ends, timing.delay + timing.width * (timing.intervals > 0
                                                                                 ? timing.intervals
                                                                                 : 12));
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
  void apply(const Medium<Real>& medium, double from, double to) const {
    if (from > ends_) return;
    for_each(space_, label, length(timings_),
             Amplitudes<Real>{timings_.data(), table_.data(), amplitudes_.data(), from, to, Moves});
    for_each(space_, label, length(tiles_) * SourceTile::cells,
             Gather<Real, Moves>{medium, box_, tiles_.data(), list_.data(), sources_.data(),
                                 amplitudes_.data(), from, to, lossy_});
  }

 private:
  static constexpr const char* label = "ergodyn::seismic::sources";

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
  Buffer<int, Space> list_;
  Buffer<Real, Space> amplitudes_;
};

}  // namespace ergodyn::detail::seismic
