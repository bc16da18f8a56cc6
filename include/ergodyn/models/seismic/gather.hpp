// The kernels that add sources to a grid. Each cell sums those of its tile in their order, so
// nothing is added atomically, and the bits do not depend on the threads or the ranks.
#pragma once

#include <ergodyn/models/seismic/medium.hpp>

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
  static constexpr int side(int axis) { return axis == 0 ? 8 : 4; }

  Array<int, 3> corner;
  int count;
  Index first;  ///< of its sources, in the list
  // When any of them acts.
  double begins;
  double ends;
};

/// A source in a tile.
struct alignas(8) TileEntry {
  int source;
  unsigned
      firsts;  ///< four bits for each axis and staggering: its first point from the corner, plus 4

  KOKKOS_FORCEINLINE_FUNCTION int first(int axis, int half) const {
    return static_cast<int>(firsts >> (8 * axis + 4 * half) & 15U) - 4;
  }
};

/// Its weights have zeros between them, so that a column reads its own with no test.
template <class Real>
struct alignas(16) SpreadSource {
  Symmetric<Real> size;
  Real across[2][2][4];
  Real down[20];

  KOKKOS_FORCEINLINE_FUNCTION Real weight(int axis, int half, int k) const {
    return k >= 0 && k < 4 ? across[axis][half][k] : 0;
  }
  /// Of point k, which is from −4 to 7.
  KOKKOS_FORCEINLINE_FUNCTION static int place_down(int half, int k) { return 4 + 8 * half + k; }
};

template <class Real, bool Moves>
struct Gather {
  static constexpr int parts = Moves ? 3 : 6;
  static constexpr int batch = 4;  ///< sources whose loads are under way together
  using Sums = Array<Symmetric<Real>, SourceTile::depth>;

  Medium<Real> medium;
  GridView<Real> grid;
  Box box;
  const SourceTile* tiles;
  const TileEntry* list;
  const SpreadSource<Real>* sources;
  const Real* amplitudes;
  double from;
  double to;
  bool lossy;

  KOKKOS_FUNCTION void operator()(int within, int number, int /*z*/) const {
    const SourceTile tile = tiles[number];
    if (to < tile.begins || from > tile.ends) return;
    const Array<int, 3> top = tile.corner + Array<int, 3>{within % 8, within / 8, 0};
    if (!holds(0, top[0]) || !holds(1, top[1])) return;
    Sums sums{};
    for (int k = 0; k < tile.count; k += batch) {
      TileEntry entries[batch];
      Real sizes[batch];
      bool any = false;
      ERGODYN_UNROLL_INNER
      for (int b = 0; b < batch; ++b) {
        entries[b] = list[tile.first + math::min(k + b, tile.count - 1)];
        sizes[b] = math::only_if(k + b < tile.count, amplitudes[entries[b].source]);
        any |= sizes[b] != 0;
      }
      if (!any) continue;
      ERGODYN_UNROLL_INNER
      for (int b = 0; b < batch; ++b) add(sums, entries[b], sizes[b], within);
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
      const auto half = [&](int axis) { return staggered(Moves ? part : xx + part, axis) ? 1 : 0; };
      const Real weight =
          amplitude * source.weight(0, half(0), within % 8 - entry.first(0, half(0))) *
          source.weight(1, half(1), within / 8 - entry.first(1, half(1))) * source.size[part];
      const Real* const down = source.down + source.place_down(half(2), -entry.first(2, half(2)));
      ERGODYN_UNROLL_INNER
      for (int k = 0; k < SourceTile::depth; ++k)
        sums[k][part] = math::fma(weight, down[k], sums[k][part]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void give(const GridCell<Real>& at,
                                        const Symmetric<Real>& sum) const {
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
