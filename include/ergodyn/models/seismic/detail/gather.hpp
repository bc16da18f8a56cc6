// The kernels that add sources to a grid. Each cell sums those of its tile in their order, so
// nothing is added atomically, and the bits do not depend on the threads or the ranks.
#pragma once

#include <ergodyn/models/seismic/detail/medium.hpp>

namespace ergodyn::detail::seismic {

struct Timing {
  double delay;
  double width;
  Index first;  ///< in the table of rates and their integrals
  int widths;
  bool gaussian;

  KOKKOS_FUNCTION double grown(double time, const Array<double, 2>* table) const {
    const double t = (time - delay) / width;
    if (t <= 0 || t >= widths) return t <= 0 ? 0 : 1;
    if (gaussian) return ::erfc((6 - t) * 0.7071067811865476) / 2;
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

/// A thread takes a column of its cells, and a warp all of them.
struct SourceTile {
  static constexpr int depth = 4;
  static constexpr int columns = 32;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int side(int axis) { return axis == 0 ? 8 : 4; }

  Array<int, 3> corner;
  int count;
  Index first;  ///< of its batches
  // When any of them acts.
  double begins;
  double ends;
};

/// A source in a tile.
struct TileEntry {
  int source;
  unsigned
      shifts;  ///< four bits for each axis and staggering: from its first point to the tile's end

  KOKKOS_FORCEINLINE_FUNCTION unsigned shift(int axis, int half) const {
    return shifts >> (8 * axis + 4 * half) & 15U;
  }
};

/// Sources whose loads are under way together.
struct alignas(16) TileBatch {
  static constexpr int size = 4;
  TileEntry entries[size];
};

/// Its weights have zeros between them, so that each cell of a tile reads its own with no test.
template <class Real>
struct alignas(16) SpreadSource {
  Symmetric<Real> size;
  Real weights[64];

  /// Where the zeros before those weights begin. They are as many as a tile's side.
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int start(int axis, int half) {
    return axis == 0 ? 12 * half : 12 + 16 * axis + 8 * half;
  }
};

template <class Real, bool Moves>
struct Gather {
  static constexpr int parts = Moves ? 3 : 6;
  using Sums = Array<Symmetric<Real>, SourceTile::depth>;

  Medium<Real> medium;
  GridView<Real> grid;
  Box box;
  const SourceTile* tiles;
  const TileBatch* list;
  const SpreadSource<Real>* sources;
  const Real* amplitudes;
  double from;
  double to;
  bool lossy;

  KOKKOS_FUNCTION void operator()(Index column) const {
    const auto within = static_cast<int>(column % SourceTile::columns);
    const SourceTile tile = tiles[column / SourceTile::columns];
    if (to < tile.begins || from > tile.ends) return;
    const Array<int, 3> top = tile.corner + Array<int, 3>{within % 8, within / 8, 0};
    if (!holds(0, top[0]) || !holds(1, top[1])) return;
    Sums sums{};
    for (int k = 0; k < tile.count; ++k) {
      const TileBatch batch = list[tile.first + k];
      Real sizes[TileBatch::size];
      bool any = false;
      ERGODYN_UNROLL_INNER
      for (int b = 0; b < TileBatch::size; ++b) {
        sizes[b] = amplitudes[batch.entries[b].source];
        any |= sizes[b] != 0;
      }
      if (!any) continue;
      ERGODYN_UNROLL_INNER
      for (int b = 0; b < TileBatch::size; ++b) add(sums, batch.entries[b], sizes[b], within);
    }
    ERGODYN_NO_UNROLL
    for (int k = 0; k < SourceTile::depth; ++k) {
      if (holds(2, top[2] + k)) give({grid, top[0], top[1], top[2] + k}, sums[0]);
      ERGODYN_UNROLL
      for (int below = 1; below < SourceTile::depth; ++below) sums[below - 1] = sums[below];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool holds(int axis, int index) const {
    return index >= box.begin[axis] && index < box.begin[axis] + box.size[axis];
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Sums& sums, const TileEntry& entry, Real amplitude,
                                       int within) const {
    const SpreadSource<Real>& source = sources[entry.source];
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < parts; ++part) {
      const auto weights = [&](int axis, int cell) {
        const int half = staggered(Moves ? part : xx + part, axis) ? 1 : 0;
        return source.weights + cell + entry.shift(axis, half) + source.start(axis, half);
      };
      const Real weight =
          amplitude * *weights(0, within % 8) * *weights(1, within / 8) * source.size[part];
      const Real* const down = weights(2, 0);
      ERGODYN_UNROLL_INNER
      for (int k = 0; k < SourceTile::depth; ++k)
        sums[k][part] = math::fma(weight, down[k], sums[k][part]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void give(const GridCell<Real>& at, Symmetric<Real> sum) const {
    // A fluid bears no shear, which would accelerate it for ever.
    if (!Moves && Medium<Real>::is_fluid(at)) {
      sum[xz - xx] = sum[yz - xx] = 0;
      if (Medium<Real>::is_fluid(at, Medium<Real>::above(at))) {
        sum[0] = sum[1] = sum[2] = (sum[0] + sum[1] + sum[2]) / 3;
        sum[xy - xx] = 0;
      }
    }
    // Which cells come here depends on the ranks, and at the surface even adding 0 changes a last
    // bit.
    bool any = false;
    ERGODYN_UNROLL_INNER
    for (int part = 0; part < parts; ++part) any = any || sum[part] != 0;
    if (!any) return;
    const Real damping = medium.damping_at(at);
    if constexpr (Moves) {
      medium.template push<false>(at, {sum[0], sum[1], sum[2]}, damping);
    } else if (lossy) {
      medium.template strain<true, false, true>(at, {}, damping, &sum);
    } else {
      medium.template strain<false, false, true>(at, {}, damping, &sum);
    }
  }
};

}  // namespace ergodyn::detail::seismic
