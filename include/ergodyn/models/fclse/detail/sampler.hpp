// Produces FC-LSE's weighted sample points, one block at a time. With the permutation
// antisymmetriser the points are drawn independently (gamma_mixture.hpp). With a determinant, each
// point of a block is the current state of one Metropolis walker (metropolis.hpp).
//
// Each rank has a contiguous share of the block. A point's random numbers depend only on its index
// in the block and on the block's place in the run, and so not on the ranks or the threads.
#pragma once

#include <ergodyn/models/fclse/detail/metropolis.hpp>
#include <ergodyn/models/fclse/detail/problem.hpp>

namespace ergodyn::detail::fclse {

/// Owns this rank's share of the current block of points.
template <class Space, class Generator>
class Sampler {
 public:
  using Real = RealOf<Space>;

  /// With a determinant, it also draws the walkers' first positions from a one-electron density.
  Sampler(const Space& space, const Problem& problem)
      : space_(space),
        block_(problem.parameters.block),
        local_(problem.parameters.ranks.share(block_)),
        padded_(round_up_to_tiles<Real>(local_.count)),
        key_(random_key<Generator>(problem.parameters.seed)),
        arrays_(space),
        memory_(
            zeros<double>(space, "ergodyn::fclse::points", padded_ * doubles_per_point(problem))),
        tables_({memory_.data(), padded_}, problem) {
    const Molecule& molecule = problem.molecule();
    if (problem.valence_bond) {
      mixture_ = ProductMixture::of(*problem.valence_bond, molecule, arrays_);
      return;
    }
    Walkers<Real>& walkers = *tables_.walkers;
    walkers.particles.nuclei = arrays_.upload(molecule.nuclei);
    walkers.points = points();
    walkers.orbitals = OrbitalsView::of(problem.basis.orbitals, molecule, arrays_);
    walkers.mixture = GammaMixture::of(molecule_components(molecule), arrays_);
    walkers.slot_orbitals = arrays_.upload(problem.occupation().orbitals);
    propose(-1, true, points().positions);
    save_positions();
  }

  /// The device memory that the sampler needs for each point.
  static Index doubles_per_point(const Problem& problem) {
    return Tables({}, problem).arena.doubles;
  }

  /// The number of points on this rank.
  Index size() const { return local_.count; }
  const Points<Real>& points() const { return tables_.points; }

  /// Replaces `points()` with the next block. Does not wait for the device.
  void draw(const BlockInfo& info) {
    if (!tables_.walkers) {
      const RandomCounter counter{key_, info.block * block_ + local_.begin, info.stage_index};
      for_each(space_, "ergodyn::fclse::draw", padded_,
               DrawPoints<Real, Generator>{mixture_, counter, points().positions});
      for_each_item(space_, "ergodyn::fclse::weigh", padded_, 1,
                    WeighPoints<Real>{mixture_, points()});
      return;
    }
    // The first fresh points are walked further, so that they are independent of the fit's last
    // points.
    const Index step = (info.stage_index << stage_shift) + extra_walks + info.block;
    const bool is_first_fresh = info.stage == Stage::measuring && info.block == 0;
    for (Index k = is_first_fresh ? extra_walks : 0; k >= 0; --k) walk(step - k);
  }

  /// Remembers the walkers at the end of the fit, so that a resumed run can extend the fit.
  void save_positions() { copy_positions(tables_.saved, points().positions); }
  /// Returns the walkers to the saved positions.
  void restore_positions() { copy_positions(points().positions, tables_.saved); }

  /// Saves or loads the walkers. Independent points have no state.
  void serialize(Archive& archive) {
    if (!tables_.walkers) return;
    serialize(archive, "walkers", points().positions);
    serialize(archive, "kept", tables_.saved);
  }

 private:
  /// A walk takes a walker from one block to the next. This many sweeps leave its successive points
  /// nearly independent.
  static constexpr int sweeps_per_walk = 4;
  static constexpr Index extra_walks = 4;  ///< before the first block of fresh points
  static constexpr int stage_shift = 40;   ///< gives each stage its own range of random numbers

  /// The sampler's tables, which share one buffer.
  struct Tables {
    Arena<Real> arena;
    Points<Real> points;
    Table<Real> saved{};
    std::optional<Walkers<Real>> walkers{};

    Tables(const Arena<Real>& memory, const Problem& problem)
        : arena(memory), points(Points<Real>::allocate(arena, problem.molecule().electrons())) {
      if (problem.valence_bond) return;
      saved = arena.table(points.positions.size);
      walkers.emplace(arena, Particles::of(problem.molecule()), problem.basis.orbitals.size);
    }
  };

  /// Saves or loads a table as a [point][value] array, which does not depend on the tile size.
  void serialize(Archive& archive, const std::string& name, const Table<Real>& table) {
    const Index doubles = local_.count * table.size;
    const auto flat = allocate<double>(space_, "ergodyn::fclse::walkers", doubles);
    copy_elements(space_, flat.data(), UntiledView<Real>{table}, doubles);
    archive.array(space_, name, flat, {block_, table.size, {0, table.size}, local_});
    copy_elements(space_, UntiledView<Real>{table}, flat.data(), doubles);
    wait_for(space_);
  }

  void copy_positions(const Table<Real>& to, const Table<Real>& from) {
    copy_elements(space_, to.data, from.data, padded_ * tables_.saved.size);
  }

  /// Writes a proposed position for every electron to `to`. Sweep −1 draws the initial positions.
  void propose(Index sweep, bool long_moves, const Table<Real>& to) {
    const Walkers<Real>& walkers = *tables_.walkers;
    const RandomCounter counter{key_, local_.begin, sweep + 1};
    for_each(space_, "ergodyn::fclse::propose", padded_ * walkers.particles.electrons,
             ProposeMoves<Real, Generator>{walkers, counter, long_moves, to});
  }

  void evaluate_orbitals(const Table<Real>& positions) {
    const Walkers<Real>& walkers = *tables_.walkers;
    for_each_item(space_, "ergodyn::fclse::values", padded_,
                  walkers.particles.electrons * walkers.orbitals.groups,
                  ComputeOrbitalValues<Real>{walkers, positions});
  }

  /// Advances every walker by one sweep of long moves, and then by sweeps of short moves.
  void walk(Index step) {
    const Walkers<Real>& walkers = *tables_.walkers;
    evaluate_orbitals(points().positions);
    for_each_item(space_, "ergodyn::fclse::invert", padded_, 2,
                  InvertSlaterMatrices<Real>{walkers});
    for (int sweep = 0; sweep < sweeps_per_walk; ++sweep) {
      const bool long_moves = sweep == 0;
      propose(step * sweeps_per_walk + sweep, long_moves, walkers.proposals);
      evaluate_orbitals(walkers.proposals);
      for_each_item(space_, "ergodyn::fclse::accept", padded_, 2,
                    AcceptMoves<Real>{walkers, long_moves});
    }
  }

  Space space_;
  Index block_;
  Range local_;   ///< this rank's points within a block
  Index padded_;  ///< their number, rounded up to whole tiles
  RandomKey key_;
  DeviceArrays<Space> arrays_;
  Buffer<double, Space> memory_;
  Tables tables_;
  ProductMixture mixture_{};  ///< used only if there are no walkers
};

}  // namespace ergodyn::detail::fclse
