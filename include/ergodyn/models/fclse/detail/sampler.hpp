// A block of weighted points. A rank has a share of its slots, and a slot's random numbers depend
// only on its place in the block and the block's in the run.
#pragma once

#include <ergodyn/models/fclse/detail/schedule.hpp>
#include <ergodyn/models/fclse/detail/walkers.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::fclse {

template <class Space, class Generator>
class Sampler {
 public:
  using Real = RealOf<Space>;

  Sampler(const Space& space, const Problem& problem)
      : space_(space),
        block_(problem.given.block),
        mine_(problem.given.ranks.share(block_)),
        padded_(in_whole_tiles<Real>(mine_.count)),
        key_(random_key<Generator>(problem.given.seed)),
        constants_(space),
        memory_(zeros<double>(space, "ergodyn::fclse::points", padded_ * numbers_a_point(problem))),
        tables_({memory_.data(), padded_}, problem) {
    const Molecule& molecule = problem.molecule();
    if (problem.start) {
      seatings_ = Seatings<Real>::of(*problem.start, molecule, constants_);
      return;
    }
    Walkers<Real>& walkers = *tables_.walkers;
    walkers.particles.nuclei = constants_.keep(molecule.nuclei);
    walkers.points = points();
    walkers.orbitals = OrbitalsView::of(problem.basis.orbitals, molecule, constants_);
    walkers.cloud = Cloud::of(puffs_of(molecule), constants_);
    walkers.filling = constants_.keep(problem.filling().orbitals);
    offer(-1, true, points().places);
    keep();
  }

  static Index numbers_a_point(const Problem& problem) { return Tables({}, problem).arena.numbers; }

  Index size() const { return mine_.count; }
  const Points<Real>& points() const { return tables_.points; }

  void draw(const Schedule::Place& place) {
    if (!tables_.walkers) {
      const Turn turn{key_, place.block * block_ + mine_.begin, place.number};
      for_each(space_, "ergodyn::fclse::draw", padded_,
               DrawPoints<Real, Generator>{seatings_, turn, points().places});
      for_each_item(space_, "ergodyn::fclse::weigh", padded_, 1,
                    WeighPoints<Real>{seatings_, points()});
      return;
    }
    // The first fresh points are walked further, so that they have forgotten the fit's last.
    const Index step = (place.number << 40) + rests + place.block;
    for (Index k = place.stage == Schedule::Stage::measuring && place.block == 0 ? rests : 0;
         k >= 0; --k)
      walk(step - k);
  }

  /// Walkers can go back to where they were kept, to fit more points.
  void keep() { copy_places(tables_.kept, points().places); }
  void go_back() { copy_places(points().places, tables_.kept); }

  void serialize(Archive& archive) {
    if (!tables_.walkers) return;
    serialize(archive, "walkers", points().places);
    serialize(archive, "kept", tables_.kept);
  }

 private:
  static constexpr int sweeps = 4;  // between points, which leaves them nearly independent
  static constexpr Index rests = 4;

  struct Tables {
    Arena<Real> arena;
    Points<Real> points;
    Table<Real> kept{};
    std::optional<Walkers<Real>> walkers{};

    Tables(const Arena<Real>& memory, const Problem& problem)
        : arena(memory), points(Points<Real>::in(arena, problem.molecule().electrons())) {
      if (problem.start) return;
      kept = arena.table(points.places.size);
      walkers.emplace(arena, Particles::of(problem.molecule()), problem.basis.orbitals.size);
    }
  };

  void serialize(Archive& archive, const std::string& name, const Table<Real>& table) {
    const Index numbers = mine_.count * table.size;
    const auto plain = allocate<double>(space_, "ergodyn::fclse::walkers", numbers);
    copy_elements(space_, plain.data(), Untiled<Real>{table}, numbers);
    archive.array(space_, name, plain, {block_, table.size, {0, table.size}, mine_});
    copy_elements(space_, Untiled<Real>{table}, plain.data(), numbers);
    wait_for(space_);
  }

  void copy_places(const Table<Real>& to, const Table<Real>& from) {
    copy_elements(space_, to.data, from.data, padded_ * tables_.kept.size);
  }

  /// Sweep −1 is the start.
  void offer(Index sweep, bool leaps, const Table<Real>& to) {
    const Walkers<Real>& walkers = *tables_.walkers;
    for_each(space_, "ergodyn::fclse::offer", padded_ * walkers.particles.electrons,
             OfferMoves<Real, Generator>{walkers, {key_, mine_.begin, sweep + 1}, leaps, to});
  }

  void find_values(const Table<Real>& places) {
    const Walkers<Real>& walkers = *tables_.walkers;
    for_each_item(space_, "ergodyn::fclse::values", padded_,
                  walkers.particles.electrons * walkers.orbitals.groups,
                  FindValues<Real>{walkers, places});
  }

  void walk(Index step) {
    const Walkers<Real>& walkers = *tables_.walkers;
    find_values(points().places);
    for_each_item(space_, "ergodyn::fclse::start", padded_, 2, StartWalkers<Real>{walkers});
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      const bool leaps = sweep == 0;
      offer(step * sweeps + sweep, leaps, walkers.offers);
      find_values(walkers.offers);
      for_each_item(space_, "ergodyn::fclse::judge", padded_, 2, JudgeMoves<Real>{walkers, leaps});
    }
  }

  Space space_;
  Index block_;
  Range mine_;
  Index padded_;
  RandomKey key_;
  Constants<Space> constants_;
  Buffer<double, Space> memory_;
  Tables tables_;
  Seatings<Real> seatings_{};
};

}  // namespace ergodyn::detail::fclse
