// Small systems of molecular dynamics: the resident kernel against the tiles, and batches against
// their members alone. On a CPU these run the portable form of that kernel.
#include <ergodyn/models/md/batch.hpp>
#include <ergodyn/models/md/replicas.hpp>

#include "../support/composed_forces.hpp"
#include "../support/folder.hpp"
#include "../support/run.hpp"

using namespace ergodyn;

namespace batch_test {
namespace {

using Resident = Neighbours<detail::pair_forces::ResidentLists>;
using Model = Md<Fastest, Integrator<Scheme>, Resident>;
using Parameters = PairParameters<>;

constexpr std::array all_dynamics{Dynamics::nve, Dynamics::langevin, Dynamics::nvt, Dynamics::npt};

Model liquid(const Parameters& parameters, double density = 0.8, Index side = 4) {
  return {{}, parameters, LennardJones{}, Crystal{{side, side, side}, density, 1.5}};
}

std::vector<Vector3> unwrapped(const Atoms& atoms) {
  std::vector<Vector3> all = atoms.positions;
  for (Index i = 0; i < atoms.size(); ++i)
    all[to_size(i)] = all[to_size(i)] + atoms.box.span(vector_cast<double>(atoms.image(i)));
  return all;
}

/// Checks that `build(parameters)` is resident, and takes the same steps as it does on tiles. The
/// two add in different orders, and 100 steps amplify that by less than 10⁵.
template <class Build>
Atoms check_against_tiles(Parameters parameters, const Build& build, double tolerance = 1e-10) {
  auto resident = build(parameters);
  parameters.tuning.resident = false;
  auto tiled = build(parameters);
  REQUIRE((resident.is_resident() && !tiled.is_resident()));
  for (const Index steps : {1, 10, 10, 10, 69}) resident.advance(steps);
  tiled.advance(100);
  CHECK(resident.list_builds() > 1);
  Atoms found = resident.snapshot();
  const Atoms expected = tiled.snapshot();
  CHECK(relative_error(unwrapped(found), unwrapped(expected)) < tolerance);
  CHECK(relative_error(found.velocities, expected.velocities) < tolerance);
  CHECK(relative_error(forces_of(resident), forces_of(tiled)) < 10 * tolerance);
  const std::vector<Observable> ours = resident.observe();
  const std::vector<Observable> theirs = tiled.observe();
  for (std::size_t k = 0; k < theirs.size(); ++k) {
    INFO(theirs[k].name);
    const double value = theirs[k].values[0];
    CHECK(std::abs(ours.at(k).values[0] - value) < tolerance * (1 + std::abs(value)));
  }
  return found;
}

}  // namespace

TEST_CASE("a resident liquid follows the tiles in every ensemble", "[md]") {
  const auto build = [](const Parameters& parameters) { return liquid(parameters); };
  for (const Dynamics dynamics : all_dynamics)
    check_against_tiles({.surroundings = {dynamics, 1.2, 3}}, build);
  check_against_tiles({.surroundings = {Dynamics::npt},
                       .integrator = Pefrl{},
                       .barostat = {"x,yz"},
                       .temperature_schedule = Schedule({{0, 1}, {50, 2}}),
                       .pressure_schedule = Schedule({{20, 1}, {90, 4}})},
                      build);
  // Float's rounding of 10⁻⁷ grows as that of double does.
  check_against_tiles(
      {.truncation = Truncation::smooth},
      [](const Parameters& parameters) {
        return Md<Fastest, Integrator<Scheme>, Resident, Precision<Mixed>>(
            {}, parameters, LennardJones{}, Crystal{{4, 4, 4}});
      },
      1e-3);
}

TEST_CASE("resident systems of any size and shape follow the tiles", "[md]") {
  const PeriodicBox tilted{{7, 8, 7.5}, {2, -1, 1.5}, {3, -9, 1}};
  const PeriodicBox plane{{9, 11, 1}, {2, 0, 0}, {}, 2};
  const PeriodicBox sparse{{6, 6, 6}};
  for (Atoms atoms : {on_grid(tilted, {5, 7, 7}, 0.05), on_grid(plane, {7, 9, 1}, 0.05),
                      on_grid(sparse, {3, 1, 1}, 0.05)}) {
    atoms.temperature = 2;
    const auto build = [&](const Parameters& parameters) {
      return Model({}, parameters, LennardJones{}, atoms);
    };
    check_against_tiles({.surroundings = {Dynamics::nvt, 2}}, build);
  }
  const auto mixture = [](const Parameters& parameters) {
    return Model({}, parameters, kob_andersen(), Crystal{{5, 5, 5}, 1.2, 1, {4, 1}, {1, 2}});
  };
  check_against_tiles({}, mixture);
  CHECK(mixture({}).radial_distributions() ==
        mixture({.tuning = {.resident = false}}).radial_distributions());
  CHECK(!liquid({}, 0.8, 3).is_resident());
  CHECK(!liquid({}, 0.8, 11).is_resident());
}

TEST_CASE("a resident system with every kind of term follows the tiles", "[md]") {
  const auto build = [](const Parameters& parameters) {
    return Model({}, parameters, composed_forces::every_term(), composed_forces::rings());
  };
  for (const Dynamics dynamics : {Dynamics::langevin, Dynamics::npt}) {
    check_against_tiles({.cutoff = 1.8,
                         .truncation = Truncation::smooth,
                         .skin = 0.2,
                         .dt = 0.002,
                         .surroundings = {dynamics, 1, 5},
                         .special_bonds = Vector3{1, 0, 1}},
                        build);
  }
}

TEST_CASE("a resident system stays right when its lists cannot hold it", "[md]") {
  // The barostat makes the box narrower than two cutoffs.
  const Atoms squeezed = check_against_tiles(
      {.cutoff = 3.2, .skin = 0.1, .surroundings = {Dynamics::npt, 1.5, 40, 0.5, 1}},
      [](const Parameters& parameters) { return liquid(parameters); });
  CHECK(squeezed.box.lengths[0] < 6.4);

  // In this droplet an atom has more neighbours than the 512 for which there is room.
  Atoms droplet = on_grid({{9.9, 9.9, 9.9}}, {9, 9, 9}, 0.05);
  droplet.box.lengths = {60, 60, 60};
  droplet.temperature = 3;
  check_against_tiles({.cutoff = 6}, [&](const Parameters& parameters) {
    return Model({}, parameters, LennardJones{}, droplet);
  });
}

TEST_CASE("a resident system is minimised, set and resumed as any other", "[md][bits]") {
  Model relaxed = liquid({}, 1);
  const double crystal = relaxed.potential_energy();
  relaxed.thermalize(0.3);
  relaxed.advance(20);
  CHECK(relaxed.potential_energy() > crystal + 0.05);
  CHECK(relaxed.minimize().converged);
  CHECK(std::abs(relaxed.potential_energy() - crystal) < 1e-9);

  // The device runs ahead of equal calls, and must drop those steps when the state is changed.
  const Parameters parameters{.surroundings = {Dynamics::npt, 1.5, 2}};
  Model whole = liquid(parameters);
  Model pieces = liquid(parameters);
  for (int leg = 0; leg < 2; ++leg) {
    whole.advance(40 + leg);
    for (int call = 0; call < 4; ++call) pieces.advance(10);
    pieces.advance(leg);
    whole.thermalize(1);
    pieces.thermalize(1);
  }
  CHECK(state_hash(pieces) == state_hash(whole));

  Model straight = liquid(parameters);
  straight.advance(90);
  const TemporaryFolder folder;
  for (const Index steps : {1, 37, 90}) {
    Model leg = liquid(parameters);
    const Report report = run_model(
        leg,
        {.steps = steps, .measure_every = 7, .out = folder / "run", .if_exists = IfExists::resume});
    CHECK((report.state_hash == state_hash(straight)) == (steps == 90));
  }
}

TEST_CASE("each system of a batch has the bits that it has alone", "[md][bits]") {
  // On a GPU the many systems outnumber the blocks, and the few share each system among blocks.
  for (const Index count : {Index{9}, Index{is_cpu<Fastest> ? 2 : 600}}) {
    const auto build = [](Index i) {
      const auto x = static_cast<double>(i % 7);
      return liquid({.surroundings = {all_dynamics[to_size(i % 4)], 1 + x / 7, 2},
                     .seed = to_size(i),
                     .radial = {.every = 20},
                     .tuning = {.resident = i != 6}},
                    0.5 + x / 20, i == 5 ? 5 : 4);
    };
    const MdAnalysis analysis{
        .diffusion = true, .viscosity = true, .structure = true, .structure_every = 30};
    MdBatch<Fastest> batch(Fastest{});
    for (Index i = 0; i < count; ++i) batch.add(build(i), analysis);
    batch.advance(25);
    batch[1].advance(3);
    batch.advance(40);
    for (Index i = 0; i < count; i += 1 + count / 16) {
      AnalysedMd alone(build(i), analysis);
      alone.advance(i == 1 ? 68 : 65);
      CHECK(state_hash(batch[i]) == state_hash(alone));
    }
  }
}

TEST_CASE("a batch names the system that has blown up", "[md]") {
  PairBatch<Fastest> batch(Fastest{});
  for (const double dt : {0.005, 0.08, 0.005}) batch.add(liquid({.dt = dt}));
  CHECK(!batch.first_failed());
  CHECK_ERROR(InputError, "steps", batch.advance(-1));
  CHECK_ERROR(UnstableRun, "blows up", batch.advance(200));
  CHECK(batch.first_failed() == 1);
  CHECK_ERROR(UnstableRun, "dt is too long", batch.advance(1));
  CHECK(state_hash(batch[0]) == state_hash(batch[2]));
}

TEST_CASE("replicas advance in lockstep, and pool their results", "[md]") {
  using Space = Fastest;
  const Space space;
  MdBatch<Space> batch(space);
  for (Index i = 0; i < 8; ++i) {
    Md<Space> md(space, {.surroundings = {Dynamics::nvt, 1.5}, .seed = replica_seed(1, i)},
                 LennardJones{}, Crystal{.cells = {4, 4, 4}, .density = 0.7, .temperature = 1.5});
    batch.add(std::move(md), {.diffusion = true, .from = 2000});
  }
  MdReplicas replicas(batch.models());

  const Report report = run_model(replicas, {.steps = 30, .measure_every = 10});
  double mean = 0;
  for (Index i = 0; i < 8; ++i) {
    CHECK(batch[i].step() == 30);
    mean += batch.systems()[i].pressure() / 8;
  }
  CHECK(std::abs(report["final_pressure"].value - mean) < 1e-13);

  std::vector<AnyModel> models = batch.models();
  models[0].advance(5);
  CHECK_ERROR(InputError, "the same steps", models[1].advance(2));
}

}  // namespace batch_test
