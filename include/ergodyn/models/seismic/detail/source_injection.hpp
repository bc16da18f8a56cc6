// Adds the point sources to the seismic model's grid at each step.
//
// A rupture has up to millions of sources, whose 4 × 4 × 4 footprints overlap. Scattering them with
// atomic additions would make the result depend on the threads and the ranks. Instead, the grid is
// cut into tiles of 8 × 4 × 4 cells, the host lists the sources that touch each tile, and every
// cell gathers its tile's sources in the order of that list.
#pragma once

#include <ergodyn/models/seismic/detail/interpolation.hpp>
#include <ergodyn/models/seismic/detail/sloped_update.hpp>

namespace ergodyn::detail::seismic {

/// A source's delay and Pulse, in a form for the device.
struct SourceTiming {
  double delay;
  double width;
  Index first;  ///< its first row in the table of {rate, integral}, unless it is a Gaussian
  int length_in_widths;
  bool gaussian;

  /// The fraction of its full size that the source has reached at `time`.
  KOKKOS_FUNCTION double growth(double time, const Array<double, 2>* table) const {
    const double t = (time - delay) / width;
    if (t <= 0 || t >= length_in_widths) return t <= 0 ? 0 : 1;
    if (gaussian) return ::erfc((6 - t) * 0.7071067811865476) / 2;
    const Array<double, 2>* const at = table + first + static_cast<int>(t);
    const double f = t - static_cast<int>(t);
    return math::fma(f, math::fma(f / 2, at[1][0] - at[0][0], at[0][0]), at[0][1]);
  }
};

/// Kernel: each source's factor for the step between the times `from` and `to`. A force gives its
/// impulse per unit force. A moment gives minus its growth, since it is subtracted from the stress.
template <class Real>
struct ComputeAmplitudes {
  const SourceTiming* timings;
  const Array<double, 2>* table;
  Real* amplitudes;
  double from;
  double to;
  bool forces;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const SourceTiming timing = timings[i];
    amplitudes[i] =
        static_cast<Real>(forces ? (to - from) * timing.growth((from + to) / 2, table)
                                 : timing.growth(from, table) - timing.growth(to, table));
  }
};

/// A tile that some source touches. A thread takes one column along z, and a warp the whole tile.
struct SourceTile {
  static constexpr int depth = 4;
  static constexpr int columns = 32;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int side(int axis) { return axis == 0 ? 8 : 4; }

  Array<int, 3> corner{};    ///< the first cell
  int count = 0;             ///< number of its batches
  Index first = 0;           ///< index of its first batch
  double begins = HUGE_VAL;  ///< the time at which its first source starts
  double ends = 0;           ///< the time at which its last source stops acting
};

/// One source in a tile's list.
struct TileEntry {
  int source;  ///< index of the source
  /// The distance from the source's first grid point to the tile's end, in four bits for each axis
  /// and for both nodes and half points.
  unsigned shifts;

  KOKKOS_FORCEINLINE_FUNCTION unsigned shift(int axis, int half) const {
    return shifts >> (8 * axis + 4 * half) & 15U;
  }
};

/// Four entries of a tile's list, whose loads are issued together.
struct alignas(16) TileBatch {
  static constexpr int size = 4;
  TileEntry entries[size];
};

/// A source's strength and its interpolation weights. The six rows of four weights (per axis, for
/// nodes and for half points) are separated by zeros, so that every cell of a tile can load its
/// weight without a bounds check.
template <class Real>
struct alignas(16) GriddedSource {
  Symmetric<Real> strength;  ///< the moment tensor, or the force in the first three entries
  Real weights[64];

  /// The index in `weights` at which a row begins: first a tile's side of zeros, then its four
  /// weights.
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int start(int axis, int half) {
    return axis == 0 ? 12 * half : 12 + 16 * axis + 8 * half;
  }
};

/// Kernel: sums the sources of a tile for one column of cells, and adds the sums to the grid. It
/// handles forces in the velocity pass, and moments in the stress pass.
template <class Real, bool VelocityPass, class LayoutTag>
struct GatherSources {
  static constexpr int parts = VelocityPass ? 3 : 6;
  using Sums = Array<Symmetric<Real>, SourceTile::depth>;

  Medium<Real> medium;
  GridView<Real, LayoutTag> grid;
  Metric<Real> metric;
  Box box;  ///< the cells that may be changed
  const SourceTile* tiles;
  const TileBatch* batches;
  const GriddedSource<Real>* sources;
  const Real* amplitudes;
  double from;
  double to;

  KOKKOS_FUNCTION void operator()(Index column) const {
    const auto within = static_cast<int>(column % SourceTile::columns);
    const SourceTile tile = tiles[column / SourceTile::columns];
    if (to < tile.begins || from > tile.ends) return;
    const Array<int, 3> top = tile.corner + Array<int, 3>{within % 8, within / 8, 0};
    if (!contains(0, top[0]) || !contains(1, top[1])) return;
    Sums sums{};
    for (int k = 0; k < tile.count; ++k) {
      const TileBatch batch = batches[tile.first + k];
      Real batch_amplitudes[TileBatch::size];
      bool any = false;
      ERGODYN_UNROLL_INNER
      for (int b = 0; b < TileBatch::size; ++b) {
        batch_amplitudes[b] = amplitudes[batch.entries[b].source];
        any |= batch_amplitudes[b] != 0;
      }
      if (!any) continue;
      ERGODYN_UNROLL_INNER
      for (int b = 0; b < TileBatch::size; ++b)
        add(sums, batch.entries[b], batch_amplitudes[b], within);
    }
    // The sums are shifted instead of indexed by k, so that they can stay in registers.
    ERGODYN_NO_UNROLL
    for (int k = 0; k < SourceTile::depth; ++k) {
      if (contains(2, top[2] + k)) add_to_cell({grid, top[0], top[1], top[2] + k}, sums[0]);
      ERGODYN_UNROLL
      for (int below = 1; below < SourceTile::depth; ++below) sums[below - 1] = sums[below];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool contains(int axis, int index) const {
    return index >= box.begin[axis] && index < box.begin[axis] + box.size[axis];
  }

  /// Adds one source to the sums of column number `within` of the tile.
  KOKKOS_FORCEINLINE_FUNCTION void add(Sums& sums, const TileEntry& entry, Real amplitude,
                                       int within) const {
    const GriddedSource<Real>& source = sources[entry.source];
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < parts; ++part) {
      const auto weights = [&](int axis, int cell) {
        const int half = staggered(VelocityPass ? part : xx + part, axis) ? 1 : 0;
        return source.weights + cell + entry.shift(axis, half) + source.start(axis, half);
      };
      const Real weight =
          amplitude * *weights(0, within % 8) * *weights(1, within / 8) * source.strength[part];
      const Real* const down = weights(2, 0);
      ERGODYN_UNROLL_INNER
      for (int k = 0; k < SourceTile::depth; ++k)
        sums[k][part] = math::fma(weight, down[k], sums[k][part]);
    }
  }

  /// Adds the summed impulse or stress to one cell.
  KOKKOS_FORCEINLINE_FUNCTION void add_to_cell(const GridCell<Real, LayoutTag>& at,
                                               Symmetric<Real> sum) const {
    // A fluid cannot bear shear stress, which would accelerate it for ever.
    if (!VelocityPass && Medium<Real>::is_fluid(at)) {
      sum[xz - xx] = sum[yz - xx] = 0;
      if (Medium<Real>::is_fluid(at, Medium<Real>::above(at))) {
        sum[0] = sum[1] = sum[2] = (sum[0] + sum[1] + sum[2]) / 3;
        sum[xy - xx] = 0;
      }
    }
    // Skip a zero sum. Which cells get here depends on the ranks, and at the free surface even
    // adding zero changes a last bit.
    bool any = false;
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < parts; ++part) any = any || sum[part] != 0;
    if (!any) return;
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < parts; ++part) {
      if (at.z < metric.planes)
        sum[part] /= metric.jacobian(VelocityPass ? part : xx + part, at.x, at.y, at.z);
    }
    const Real damping = medium.damping_at(at);
    [[maybe_unused]] const SurfaceCondition<Real> surface =
        metric.planes > 0 ? metric.surface(at.x, at.y, at.z)
                          : medium.template flat_surface<true>(at.z);
    if constexpr (VelocityPass) {
      medium.template add_impulse<false>(at, {sum[0], sum[1], sum[2]}, damping);
    } else if (medium.losses_in(at.z) == Losses::all) {
      medium.template add_strain<Losses::all, false>(at, {}, damping, surface, &sum);
    } else {
      // Only on the surface does a source cause a strain, and so change the memory variables.
      medium.template add_strain<Losses::none, false>(at, {}, damping, surface, &sum);
    }
  }
};

/// The sources in this rank's part of mesh m: the forces if `VelocityPass`, and otherwise the
/// moments.
template <class Space, class Real, bool VelocityPass>
class SourceInjector {
 public:
  /// Sorts the sources into tiles on the host, and copies the lists to the device.
  SourceInjector(const Space& space, const Plan& plan, std::size_t m, const Earth& earth,
                 const Sources& all)
      : space_(space), box_(overlap_of(plan.owned(m), plan.meshes[m].active())) {
    // Source 0 has no strength and never starts. It pads the last batch of each tile.
    std::vector<GriddedSource<Real>> sources(1);
    std::vector<SourceTiming> timings{{1e300, 1, 0, 1, true}};
    std::vector<Array<double, 2>> table;
    // Each pulse's first row in `table`, or −1 until it is needed.
    std::vector<Index> table_rows(all.pulses.size(), -1);
    // Each entry is paired with its tile's number in a lattice that is larger than any grid.
    std::vector<std::pair<Index, TileEntry>> touched;
    const Box grid{{}, {1 << 20, 1 << 20, 1 << 20, 1}};
    for (const PointSource& point : all.points) {
      const Vector3 at = plan.to_grid(point.at);
      if (!plan.reaches(m, at[2]) ||
          (VelocityPass ? squared(point.force) : point.scalar_moment()) == 0)
        continue;
      const PointWeights<Real> footprint = weights_at<Real>(plan, m, earth, at, true);
      const Box tiles = tiles_of(footprint);
      if (tiles.cells() == 0) continue;
      for (Index k = 0; k < tiles.cells(); ++k)
        touched.emplace_back(grid.number_of(tiles.at(k)),
                             entry_of(footprint, sources.size(), tiles.at(k)));
      sources.push_back(source_of(footprint, point));
      const Pulse& pulse = all.pulses[to_size(point.pulse)];
      Index& first = table_rows[to_size(point.pulse)];
      if (first < 0) first = tabulate(pulse, table);
      timings.push_back(
          {point.delay, pulse.width, first, pulse.length_in_widths(), pulse.rates.empty()});
    }

    std::stable_sort(touched.begin(), touched.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<SourceTile> tiles;
    std::vector<TileBatch> batches;
    int filled = 0;
    for (std::size_t k = 0; k < touched.size(); ++k) {
      if (k == 0 || touched[k].first != touched[k - 1].first) {
        const Coordinates at = grid.at(touched[k].first);
        tiles.push_back({.first = std::ssize(batches)});
        for (int axis = 0; axis < 3; ++axis)
          tiles.back().corner[axis] = at[axis] * SourceTile::side(axis);
        filled = 0;
      }
      SourceTile& tile = tiles.back();
      if (filled % TileBatch::size == 0) {
        batches.emplace_back();
        ++tile.count;
      }
      batches.back().entries[filled++ % TileBatch::size] = touched[k].second;
      const SourceTiming& timing = timings[to_size(touched[k].second.source)];
      tile.begins = std::min(tile.begins, timing.delay);
      // A force keeps acting after its pulse has ended.
      const double pulse_end = timing.delay + timing.width * timing.length_in_widths;
      tile.ends = VelocityPass ? HUGE_VAL : std::max(tile.ends, pulse_end);
      ends_ = std::max(ends_, tile.ends);
    }
    sources_ = to_buffer(space, label, sources);
    timings_ = to_buffer(space, label, timings);
    table_ = to_buffer(space, label, table);
    tiles_ = to_buffer(space, label, tiles);
    batches_ = to_buffer(space, label, batches);
    amplitudes_ = allocate<Real>(space, label, std::ssize(sources));
  }

  /// Queues the injection for the step between the times `from` and `to`.
  template <class LayoutTag>
  void apply(const Medium<Real>& medium, const GridView<Real, LayoutTag>& grid,
             const Metric<Real>& metric, double from, double to) const {
    if (length(tiles_) == 0 || from > ends_) return;
    for_each(space_, label, length(timings_),
             ComputeAmplitudes<Real>{timings_.data(), table_.data(), amplitudes_.data(), from, to,
                                     VelocityPass});
    for_each_irregular<SourceTile::columns>(
        space_, label, SourceTile::columns * length(tiles_),
        GatherSources<Real, VelocityPass, LayoutTag>{medium, grid, metric, box_, tiles_.data(),
                                                     batches_.data(), sources_.data(),
                                                     amplitudes_.data(), from, to});
  }

 private:
  static constexpr const char* label = "ergodyn::seismic::sources";

  /// The tiles of this rank that a source touches, in units of tiles.
  Box tiles_of(const PointWeights<Real>& footprint) const {
    Box box = box_;
    for (int axis = 0; axis < 3; ++axis)
      box = overlap_of(box, box.along(axis, footprint[axis].first[1],
                                      footprint[axis].first[0] + 4 - footprint[axis].first[1]));
    for (int axis = 0; axis < 3 && box.cells() > 0; ++axis) {
      const int first = box.begin[axis] / SourceTile::side(axis);
      box = box.along(axis, first,
                      (box.begin[axis] + box.size[axis] - 1) / SourceTile::side(axis) + 1 - first);
    }
    return box;
  }

  static TileEntry entry_of(const PointWeights<Real>& footprint, std::size_t source,
                            const Coordinates& tile) {
    TileEntry entry{static_cast<int>(source), 0};
    for (int k = 0; k < 6; ++k)
      entry.shifts |= static_cast<unsigned>((tile[k / 2] + 1) * SourceTile::side(k / 2) -
                                            footprint[k / 2].first[k % 2])
                      << (4 * k);
    return entry;
  }

  static GriddedSource<Real> source_of(const PointWeights<Real>& footprint,
                                       const PointSource& point) {
    GriddedSource<Real> source{};
    for (int part = 0; part < (VelocityPass ? 3 : 6); ++part)
      source.strength[part] =
          static_cast<Real>(VelocityPass ? point.force[part] : point.moment[part]);
    for (int k = 0; k < 6; ++k)
      std::copy_n(footprint[k / 2].weights[k % 2], 4,
                  source.weights + source.start(k / 2, k % 2) + SourceTile::side(k / 2));
    return source;
  }

  /// Appends a pulse's normalised rates and their running integral to `table`, with time in units
  /// of the pulse's width. Returns the first row.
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
  double ends_ = 0;  ///< the time after which no source acts
  Buffer<GriddedSource<Real>, Space> sources_;
  Buffer<SourceTiming, Space> timings_;
  Buffer<Array<double, 2>, Space> table_;
  Buffer<SourceTile, Space> tiles_;
  Buffer<TileBatch, Space> batches_;
  Buffer<Real, Space> amplitudes_;
};

}  // namespace ergodyn::detail::seismic
