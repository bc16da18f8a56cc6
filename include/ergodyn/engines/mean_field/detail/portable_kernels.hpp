// The portable Kokkos kernels that advance a mean-field batch. CPUs run them, and the tests compare
// the Cuda kernels in ../cuda with them.
//
// Both kernels apply one row of the integrator (a kick and a drift; see stage.hpp) to one tile of
// consecutive particles at a time, and sum the tile's harmonics (cos kq and sin kq) for the next
// kick. System is a SystemView.
// - The resident kernel gives each CPU thread whole replicas for all the steps, so a replica stays
//   in one core's cache and no thread waits for another.
// - The streamed kernel spreads the tiles over all threads, and is launched once for each row.
#pragma once

#include <ergodyn/engines/mean_field/detail/stage.hpp>
#include <ergodyn/engines/mean_field/parameters.hpp>
#include <ergodyn/primitives/detail/segmented_sum.hpp>

namespace ergodyn::detail::mean_field {

/// Stores cos q and sin q from the sum of the moments until the next kick, so that they are
/// computed once a stage. The pointers are null if there is no cache.
template <class Real>
struct PhaseCache {
  Real* cos = nullptr;
  Real* sin = nullptr;

  /// The part of the cache that starts at particle `first`.
  KOKKOS_FORCEINLINE_FUNCTION PhaseCache from(Index first) const {
    return cos != nullptr ? PhaseCache{cos + first, sin + first} : PhaseCache{};
  }
};

/// A tile of up to Size consecutive particles of one replica. Strided particles are first gathered
/// into contiguous scratch arrays, which fit the first-level cache, so that every loop vectorises.
template <class System, int Size>
class Tile {
  using Real = typename System::Real;
  using Moments = typename System::Moments;

 public:
  KOKKOS_FORCEINLINE_FUNCTION Tile(const System& system, Index replica, Index tile,
                                   PhaseCache<Real> cache)
      : count_(static_cast<int>(math::min<Index>(Size, system.particles - tile * Size))),
        global_q_(system.q.from(replica * system.particles + tile * Size)),
        global_p_(system.p.from(replica * system.particles + tile * Size)),
        q_(gather(global_q_, scratch_[0])),
        cos_(cache.cos != nullptr ? cache.cos + tile * Size : scratch_[2]),
        sin_(cache.cos != nullptr ? cache.sin + tile * Size : scratch_[3]) {}
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;

  /// Computes cos q and sin q of the current positions, and returns the sum of their harmonics.
  KOKKOS_FORCEINLINE_FUNCTION Moments evaluate() {
    compute_phases(count_, q_, cos_, sin_);
    return moments();
  }

  /// Kicks and drifts the particles. Returns the sum of the new harmonics if the row needs it, and
  /// otherwise zeros.
  template <class Update>
  KOKKOS_FORCEINLINE_FUNCTION Moments apply(const Update update, const SchemeRow& row) {
    Real* const p = gather(global_p_, scratch_[1]);
    if (row.kick != 0) {
      if (cos_ == scratch_[2]) compute_phases(count_, q_, cos_, sin_);  // no cache
      kick_and_drift(count_, update, q_, p, cos_, sin_);
      scatter(p, global_p_);
    } else {
      for (int i = 0; i < count_; ++i) update.drift(q_[i], p[i]);
    }
    scatter(q_, global_q_);
    return row.sums_moments ? evaluate() : Moments{};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static void compute_phases(int count, const Real* __restrict__ q,
                                                         Real* __restrict__ cos,
                                                         Real* __restrict__ sin) {
    for (int i = 0; i < count; ++i) {
      const Phase<Real> phase = math::sincos(q[i]);
      cos[i] = phase.cos;
      sin[i] = phase.sin;
    }
  }

  template <class Update>
  KOKKOS_FORCEINLINE_FUNCTION static void kick_and_drift(int count, Update update,
                                                         Real* __restrict__ q, Real* __restrict__ p,
                                                         const Real* __restrict__ cos,
                                                         const Real* __restrict__ sin) {
    for (int i = 0; i < count; ++i) update(q[i], p[i], {cos[i], sin[i]});
  }

  KOKKOS_FORCEINLINE_FUNCTION Moments moments() {
    Moments sums{};
    const Real* cos = cos_;
    const Real* sin = sin_;
    for (int k = 0; k < System::modes; ++k) {
      if (k > 0) {  // q and p have been written back, so their scratch arrays are free
        for (int i = 0; i < count_; ++i) {
          const Phase<Real> power = Phase<Real>{cos[i], sin[i]} * Phase<Real>{cos_[i], sin_[i]};
          scratch_[0][i] = power.cos;
          scratch_[1][i] = power.sin;
        }
        cos = scratch_[0];
        sin = scratch_[1];
      }
      for (int part = 0; part < 2; ++part) {
        const Real* const terms = part == 0 ? cos : sin;
        sums[2 * k + part] =
            sum_terms<typename System::Sum, Size>(count_, [=](int i) { return terms[i]; });
      }
    }
    return sums;
  }

  /// Returns the tile's values as a contiguous array: in place if they are contiguous already, and
  /// otherwise copied to `scratch`.
  KOKKOS_FORCEINLINE_FUNCTION Real* gather(Strided<Real> global, Real* scratch) const {
    if (global.stride == 1) return global.data;
    for (int i = 0; i < count_; ++i) scratch[i] = global[i];
    return scratch;
  }

  /// Writes back values that `gather` copied.
  KOKKOS_FORCEINLINE_FUNCTION void scatter(const Real* values, Strided<Real> global) const {
    if (global.stride == 1) return;
    for (int i = 0; i < count_; ++i) global[i] = values[i];
  }

  alignas(64) Real scratch_[4][static_cast<std::size_t>(Size)];  // q, p, cos q, sin q
  int count_;
  Strided<Real> global_q_;
  Strided<Real> global_p_;
  Real* q_;
  Real* cos_;
  Real* sin_;
};

/// Applies `row` to one tile, and returns the tile's part of the new moments. With a null `row`, it
/// only sums the harmonics of the current positions.
template <int Size, class System>
KOKKOS_FORCEINLINE_FUNCTION typename System::Moments advance_tile(
    const System& system, Index replica, Index tile, PhaseCache<typename System::Real> cache,
    const SchemeRow* row, const typename System::Moments& moments) {
  Tile<System, Size> particles(system, replica, tile, cache);
  if (row == nullptr) return particles.evaluate();
  return particles.apply(system.update(system.constants[replica], *row, moments), *row);
}

/// The work of one launch of a streamed kernel: consecutive rows of the integrator, applied to the
/// particles as they are in memory. Only the Cuda kernel takes more than one row, or omits the
/// store.
template <class Moments>
struct Pass {
  Index step;         ///< the step that the first row belongs to
  int first_row = 0;  ///< index into the integrator's table
  int rows = 0;       ///< how many, wrapping around the table; with 0, it only sums the moments
  bool sums_moments = true;  ///< whether the pass ends by summing the harmonics
  bool stores = false;  ///< whether it writes q and p back; if not, the next pass repeats its rows
  bool backward = false;  ///< whether a GPU takes the tiles from last to first
  Moments* ring;          ///< ring buffer [slot][replica] of the moments of the last few stages
  int slots;              ///< length of the ring buffer
  int first_slot = 0;     ///< the slot with the moments that the first row uses

  /// Every replica's moments after `evaluation` sums, counted from the first row.
  KOKKOS_FORCEINLINE_FUNCTION Moments* moments(int evaluation, Index replicas) const {
    const int slot = first_slot + evaluation;
    return ring + (slot < slots ? slot : slot - slots) * replicas;
  }
};

/// Applies a pass to one tile of one replica, and puts the tile's sum in the sink.
template <class System, int Size>
struct StreamedKernel {
  using Moments = typename System::Moments;

  System system;
  PhaseCache<typename System::Real> cache;  ///< covers every replica
  Pass<Moments> pass;                       ///< has at most one row
  TileSink<Moments> sink;

  KOKKOS_FUNCTION void operator()(Index task) const {
    const Index replica = task / sink.tiles;
    const Index tile = task % sink.tiles;
    const SchemeRow* const row = pass.rows > 0 ? system.rows + pass.first_row : nullptr;
    const Moments moments =
        row != nullptr && row->kick != 0 ? pass.moments(0, system.replicas)[replica] : Moments{};
    if (tile == 0) system.record_fault(moments, pass.step);
    const Moments sum = advance_tile<Size>(system, replica, tile,
                                           cache.from(replica * system.particles), row, moments);
    if (pass.sums_moments) sink.put(replica, tile, sum);
  }
};

/// Advances whole replicas through all the steps. Worker w takes replicas w, w + workers, and so
/// on.
template <class System, int Size>
struct ResidentKernel {
  using Moments = typename System::Moments;

  System system;
  PhaseCache<typename System::Real> cache;  ///< has room for one replica for each worker
  Index workers;
  Range steps;

  KOKKOS_FUNCTION void operator()(Index worker) const {
    for (Index replica = worker; replica < system.replicas; replica += workers) {
      Moments moments =
          system.rows[0].kick != 0 ? apply_row(worker, replica, nullptr, {}) : Moments{};
      for (Index step = steps.begin; step < steps.begin + steps.count; ++step) {
        for (const SchemeRow* row = system.rows; row != system.rows + system.row_count; ++row) {
          system.record_fault(moments, step);
          const Moments next = apply_row(worker, replica, row, moments);
          if (row->sums_moments) moments = next;
        }
      }
    }
  }

  /// Applies `row` to every tile of a replica, and adds the tiles' sums in the fixed tree order.
  KOKKOS_FUNCTION Moments apply_row(Index worker, Index replica, const SchemeRow* row,
                                    const Moments& moments) const {
    StreamingTreeSum<Moments> tree;
    for (Index tile = 0; tile * Size < system.particles; ++tile) {
      tree.add(advance_tile<Size>(system, replica, tile, cache.from(worker * system.particles), row,
                                  moments));
    }
    return tree.total();
  }
};

/// Chooses between the resident and the streamed kernel for one batch, and launches them.
/// cuda/kernels.hpp specialises this class for Cuda.
template <class Space, class System>
class Kernels {
  using Real = typename System::Real;
  static constexpr int tile_size = is_cpu<Space> ? 512 : portable_tile_size<Space>;

 public:
  using Moments = typename System::Moments;

  Kernels(const Space& space, const System& system, const MeanFieldTuning& tuning) {
    if constexpr (is_cpu<Space>) {
      // Costs are in particle updates per thread and stage. The streamed kernel balances the load
      // perfectly, but pays for a barrier at each stage.
      constexpr Index barrier_cost = 4096;
      const Index threads = space.concurrency();
      const Index resident_cost = ceil_div(system.replicas, threads) * system.particles;
      const Index streamed_cost = system.replicas * system.particles / threads + barrier_cost;
      if (tuning.resident && resident_cost <= streamed_cost)
        workers_ = math::min(threads, system.replicas);
      const Index cached = (resident() ? workers_ : system.replicas) * system.particles;
      if (cached <= tuning.max_cached_phases) {
        phases_ = allocate<Real>(space, "ergodyn::mean_field::phases", 2 * cached);
        cache_ = {phases_.data(), phases_.data() + cached};
      }
    }
  }

  /// Whether the batch uses `advance_resident`, and not `launch`.
  bool resident() const { return workers_ > 0; }
  /// The particles in one tile of the streamed kernel.
  Index tile() const { return tile_size; }
  /// Whether a pass may hold several rows and omit its store. See cuda/streamed.hpp.
  static constexpr bool replays = false;

  void advance_resident([[maybe_unused]] const Space& space, [[maybe_unused]] const System& system,
                        [[maybe_unused]] Range steps) const {
    if constexpr (is_cpu<Space>) {
      for_each_task(space, "ergodyn::mean_field::advance", workers_,
                    ResidentKernel<System, tile_size>{system, cache_, workers_, steps});
    }
  }

  /// Launches one pass of the streamed kernel.
  void launch(const Space& space, const System& system, const Pass<Moments>& pass,
              const TileSink<Moments>& sink) const {
    for_each_task(space, "ergodyn::mean_field::stage", system.replicas * sink.tiles,
                  StreamedKernel<System, tile_size>{system, cache_, pass, sink});
  }

 private:
  Index workers_ = 0;
  Buffer<Real, Space> phases_;
  PhaseCache<Real> cache_;
};

}  // namespace ergodyn::detail::mean_field
