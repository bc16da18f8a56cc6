// The tests that need several MPI ranks. test_ranks.py runs this program with different numbers of
// ranks.
#include <ergodyn/comm/mpi.hpp>
#include <ergodyn/models/md/trajectory.hpp>
#include <ergodyn/run.hpp>
#include <ergodyn/su2.hpp>

#include "../../examples/symanzik/symanzik.hpp"
#include "../support/composed_forces.hpp"
#include "../support/disorder.hpp"
#include "../support/domain.hpp"
#include "../support/drifting_atoms.hpp"
#include "../support/folder.hpp"
#include "../support/quake.hpp"
#include "../support/spaces.hpp"
#include "../support/user_policies.hpp"

using namespace ergodyn;

namespace {

Communicator world() { return mpi_communicator(MPI_COMM_WORLD); }

struct Walk {
  std::uint64_t seed;
  Index step = 0;
  std::vector<double> trail{};
  Buffer<double, Fastest> ballast =
      to_buffer(Fastest{}, "ballast", uniform_numbers(40, 1, static_cast<unsigned>(seed)));
  bool fails = false;

  void advance(Index steps) {
    if (fails) throw UnstableRun("it fell");
    while (steps-- > 0) trail.push_back(Draws<>(random_key(seed), step++).normal());
  }
  std::vector<Observable> observe() const {
    return {{"x", {std::accumulate(trail.begin(), trail.end(), 0.0)}}};
  }
  void serialize(Archive& archive) {
    require(!fails, "it is broken");
    archive.value("step", step);
    archive.values("trail", trail);
    archive.array(Fastest{}, "ballast", ballast);
  }
  Description describe() const {
    const Json::Members parameters{{"seed", seed}};
    return {.name = "walk", .parameters = parameters};
  }
};

template <class Site, class Order, class... Policies>
void check_sweep(SweepParameters<Order> parameters) {
  ColouredSweep<Fastest, Site, Lattice<Order>, Policies...> alone(Fastest{}, parameters);
  parameters.ranks = world();
  ColouredSweep<Fastest, Site, Lattice<Order>, Policies...> shared(Fastest{}, parameters);
  for (auto* sweep : {&alone, &shared}) {
    sweep->start(Mix<Site>{});
    sweep->advance(3, Mix<Site>{});
  }
  const Index last = 2 * parameters.replicas - 1;
  const std::vector<Index> every(parameters.size.size(), 3);
  CHECK((shared.sites(last) == alone.sites(last)));
  CHECK((shared.sites(0, every) == alone.sites(0, every)));
  CHECK(shared.sum(Weigh<Site>{}) == alone.sum(Weigh<Site>{}));
}

}  // namespace

TEST_CASE("a domain's ghosts do not depend on how it is cut") {
  for (const std::vector<Index>& size : {std::vector<Index>{37}, {13, 12}, {70, 3}, {9, 8, 9}}) {
    domain_test::check_domain<Fastest>(size, world());
    domain_test::check_domain<Fastest, Layout<Padded>>(size, world());
  }
}

TEST_CASE("a domain's exact sum loses nothing between ranks") {
  CHECK(domain_test::cancelling_sum<Fastest, Reducer<Exact>>(world()) == 60);
}

/// A model of all the ranks that saves its array without a Distribution.
struct Undistributed {
  Buffer<double, Fastest> values;
  Communicator ranks = world();

  void advance(Index /*steps*/) {}
  static std::vector<Observable> observe() { return {}; }
  void serialize(Archive& archive) const { archive.array(Fastest{}, "values", values); }
  Description describe() const { return {.name = "undistributed", .ranks = ranks}; }
};

TEST_CASE("an array that differs between the ranks is not saved without its distribution") {
  Undistributed same{to_buffer(Fastest{}, "values", std::vector{1.0, 2.0})};
  Undistributed alone{same.values, {}};
  CHECK(state_hash(same) == state_hash(alone));
  if (world().size() == 1) return;
  Undistributed shares{to_buffer(Fastest{}, "values", std::vector{1.0, 1.0 * world().rank()})};
  CHECK_ERROR(InputError, "'values' differs between the ranks", state_hash(shares));
}

TEST_CASE("a grid is cut where that leaves the least surface") {
  const Communicator ranks = world();
  const Cartesian bar(ranks, {100, 6, 1, 1});
  CHECK(bar.parts(0) == ranks.size());
  const std::vector<Index> cells = ranks.all_gather(bar.mine().cells());
  CHECK(std::accumulate(cells.begin(), cells.end(), Index{0}) == 600);
  CHECK(bar.neighbour({-1, 0, 0, 0}) == (ranks.rank() + ranks.size() - 1) % ranks.size());
  CHECK(Cartesian(ranks, {100, 6, 1, 1}, {1, 0, 0, 0}).parts(1) == ranks.size());
  CHECK_ERROR(InputError, "cannot be cut", Cartesian(ranks, {1, 1, 1, 1}));
}

TEST_CASE("a halo holds the neighbours' cells") {
  const Box all{{}, {9, 3, 10, 1}};
  const int pairs = world().size() == 4 ? 2 : 1;
  const Cartesian grid(world(), all.size, {pairs, 1, 0, 1});
  const Box mine = grid.mine();
  Halo<Index, Fastest> halo(Fastest{}, grid, mine, 2, 3);
  const auto value = [&](Index i, int most_outside) -> Index {
    Coordinates place = halo.whole().at(i / 3);
    int outside = 0;
    for (int axis = 0; axis < max_axes; ++axis) {
      outside += place[axis] < mine.begin[axis] || place[axis] >= mine.begin[axis] + mine.size[axis]
                     ? 1
                     : 0;
      place[axis] = detail::wrapped(place[axis], all.size[axis]);
    }
    return outside > most_outside ? -1 : 3 * all.number_of(place) + i % 3;
  };
  std::vector<Index> before;
  std::vector<Index> after;
  for (Index i = 0; i < 3 * halo.whole().cells(); ++i) {
    before.push_back(value(i, 0));
    after.push_back(value(i, 1));
  }
  const auto cells = to_buffer(Fastest{}, "cells", before);
  halo.start({.data = cells.data(), .count = 3, .pitch = 1, .stride = 3});
  halo.finish();
  CHECK(before != after);
  CHECK(to_vector(Fastest{}, cells) == after);
  CHECK_ERROR(InputError, "depth of a halo is 6", Halo<Index, Fastest>(Fastest{}, grid, mine, 6));
}

TEST_CASE("a coloured sweep does not depend on the ranks") {
  for (const std::vector<Index>& size :
       {std::vector<Index>{1000}, {66, 4}, {130, 150}, {6, 4, 10}, {4, 2, 6, 8}}) {
    for (const Index replicas : {1, 3, 5}) {
      INFO(join(size, "x") << ", " << replicas << " replicas");
      check_sweep<bool, Checkerboard>({.size = size, .replicas = replicas, .groups = {0, 1}});
      check_sweep<bool, DoubleCheckerboard>({.size = size, .replicas = replicas, .groups = {0, 1}});
      check_sweep<Trio, Checkerboard, Layout<SoA>>(
          {.size = size, .replicas = replicas, .groups = {0, 1}});
    }
  }
}

TEST_CASE("offsets, open axes and quenched data do not depend on the ranks") {
  for (SweepParameters<> parameters :
       {SweepParameters<>{.size = {9, 15}, .offsets = triangular_offsets()},
        {.size = {6, 9}, .offsets = {{1, 0}, {0, 1}, {0, 2}}, .open = {true, false}},
        {.size = {513}, .offsets = {{1}, {2}}},
        {.size = {4, 4, 10}}}) {
    for (const Index samples : {1, 5}) {
      INFO(join(parameters.size, "x") << ", " << samples << " samples");
      parameters.replicas = 2 * samples;
      parameters.replicas_per_sample = 2;
      parameters.ranks = {};
      DisorderedModel<Fastest, bool> alone(parameters);
      parameters.ranks = world();
      DisorderedModel<Fastest, bool> shared(parameters);
      alone.advance(3);
      shared.advance(3);
      CHECK(state_hash(shared) == state_hash(alone));
      CHECK(shared.bonds.values(samples - 1) == alone.bonds.values(samples - 1));
      CHECK(shared.sweep.sum_pairs(Overlap<bool>{}) == alone.sweep.sum_pairs(Overlap<bool>{}));
    }
  }
}

TEST_CASE("an ensemble does not depend on the ranks, and resumes on others") {
  const Communicator ranks = world();
  const TemporaryFolder folder;
  const auto run_to = [&](const std::string& name, Index steps, const Communicator& on) {
    Ensemble ensemble(
        7, [](Index i) { return Walk{static_cast<std::uint64_t>(i)}; }, on);
    return run(ensemble, {.steps = steps, .out = folder / name, .if_exists = IfExists::resume});
  };
  const Report whole = run_to("whole", 90, {});
  if (ranks.is_root()) run_to("parts", 25, {});
  run_to("parts", 53, ranks);
  const Report parts = run_to("parts", 90, ranks);
  CHECK(parts.state_hash == whole.state_hash);
  CHECK(parts["x"].error == whole["x"].error);
  CHECK(parts.description.parameters == whole.description.parameters);
  CHECK(parts.work == whole.work);
  if (ranks.is_root()) {
    CHECK(folder.read("parts/series.csv") == folder.read("whole/series.csv"));
    CHECK(run_to("parts", 90, {}).state_hash == whole.state_hash);
  }
}

TEST_CASE("one member's failure is every rank's") {
  Ensemble ensemble(
      7, [](Index i) { return Walk{.seed = 1, .fails = i == 6}; }, world());
  CHECK(ensemble.mine().begin == world().share(7).begin);
  CHECK_ERROR(UnstableRun, "it fell", ensemble.advance(1));
  CHECK_ERROR(InputError, "it is broken", state_hash(ensemble));
  CHECK_ERROR(InputError, "size of an ensemble is 1",
              Ensemble(
                  1, [](Index) { return Walk{1}; }, world()));
}

TEST_CASE("a gauge field in tiles has the same links on any ranks") {
  using Model = U1<Fastest, Lattice<DoubleCheckerboard>, Reducer<Tree>>;
  const Index ranks = world().size();
  Model::Parameters parameters{
      .size = {10, 6, 8}, .overrelax = 1, .start = GaugeStart::hot, .lattice = {3, 2}};
  Model alone({}, parameters);
  alone.advance(2);
  parameters.ranks = world();
  for (const std::vector<Index>& grid :
       {std::vector<Index>{ranks, 1, 1}, {1, 1, ranks}, {2 - ranks % 2, 0, 1}}) {
    parameters.rank_grid = grid;
    Model shared({}, parameters);
    shared.advance(2);
    CHECK(state_hash(shared) == state_hash(alone));
    CHECK(std::abs(shared.plaquette().mean - alone.plaquette().mean) < 1e-14);
  }
#ifdef KOKKOS_ENABLE_SERIAL
  CHECK_ERROR(
      InputError, "cannot divide a lattice among ranks",
      U1<Kokkos::Serial, Lattice<RandomSite>>::validate({}, {.size = {8, 8}, .ranks = world()}));
#endif
}

TEST_CASE("hybrid Monte Carlo with a user's action has the same bits on any ranks") {
  using Model = U1<Fastest, Action<Symanzik>, Reducer<Tree>>;
  const Index ranks = world().size();
  GaugeParameters parameters{
      .size = {4 * ranks, 4, 2 * ranks}, .start = GaugeStart::hot, .hmc = {Leapfrog{}}};
  Model alone({}, parameters);
  alone.advance(4);
  CHECK(alone.plaquette().mean > 0.2);  // so a trajectory was accepted
  parameters.ranks = world();
  for (const std::vector<Index>& grid :
       {std::vector<Index>{ranks, 1, 1}, {1, 1, ranks}, {1, 2 - ranks % 2, 0}}) {
    parameters.rank_grid = grid;
    Model shared({}, parameters);
    shared.advance(4);
    CHECK(state_hash(shared) == state_hash(alone));  // which includes ΔH
    CHECK(shared.polyakov().mean == alone.polyakov().mean);
  }
  parameters.size = {4, 4, 2 * ranks - 2};
  parameters.rank_grid = {1, 1, ranks};
  CHECK_ERROR(InputError, "each needs 2 sites", Model::validate({}, parameters));
}

int run_tests(int argc, char** argv);

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = 0;
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    status = run_tests(argc, argv);
  }
  MPI_Finalize();
  return status;
}

TEST_CASE("rank 0 writes a trajectory, and a frame that it cannot write stops every rank") {
  const TemporaryFolder folder;
  const std::filesystem::path out = world().broadcast((folder / "run").string());
  const RunOptions options{.steps = 50,
                           .measure_every = 1,
                           .out = out,
                           .if_exists = IfExists::resume,
                           .checkpoint_every = 1e-9};
  RecordedMd spoilt(DriftingAtoms{world(), 31}, folder / "a.dump", 1);
  CHECK_ERROR(InputError, "a frame has 1 atoms", run(spoilt, options));
  CHECK(detail::checkpoint_step(out / "checkpoint.h5", world()) == 30);
  RecordedMd resumed(DriftingAtoms{world()}, folder / "a.dump", 1);
  run(resumed, options);
  CHECK(exists(folder / "a.dump") == world().is_root());
  if (world().is_root()) CHECK(read_atoms(folder / "a.dump", {.frame = 50}).step == 50);
}

TEST_CASE("walls, fields and a user's terms give atoms the same bits on any ranks") {
  const auto model = [](const Communicator& ranks) {
    Md<Fastest>::Parameters parameters{.cutoff = 1.8, .skin = 0.2, .dt = 0.002};
    parameters.tuning.resident = false;
    parameters.ranks = ranks;
    return Md<Fastest>({}, parameters, composed_forces::every_term(), composed_forces::rings());
  };
  auto alone = model({});
  auto divided = model(world());
  alone.advance(400);
  divided.advance(400);
  CHECK(divided.list_builds() > 10);
  CHECK(state_hash(divided) == state_hash(alone));
  CHECK(divided.measure().conserved_energy == alone.measure().conserved_energy);
}

TEST_CASE("an earthquake has the same bits on any ranks, and across a resume") {
  Quake quake = GENERATE(Quake(), Quake::on_a_coast());
  using Model = Seismic<Fastest, Reducer<Exact>>;
  Model alone({}, quake.parameters, quake.earth, quake.sources, quake.stations);
  alone.advance(40);
  quake.parameters.ranks = world();
  const TemporaryFolder folder;
  const std::string out = world().broadcast((folder / "run").string());
  std::vector<double> pieces;
  for (const Index steps : {13, 40}) {
    Model shared({}, quake.parameters, quake.earth, quake.sources, quake.stations);
    const Report report = run(shared, {.steps = steps, .out = out, .if_exists = IfExists::resume});
    for (const double value : shared.take_seismograms().values) pieces.push_back(value);
    if (steps < 40) continue;
    CHECK(report.state_hash == state_hash(alone));
    CHECK(shared.kinetic_energy() == alone.kinetic_energy());
    CHECK(shared.fields()[1].values == alone.fields()[1].values);
    CHECK(shared.snapshot({70, true})[1].values == alone.snapshot({70, true})[1].values);
  }
  CHECK(pieces == alone.take_seismograms().values);
}
