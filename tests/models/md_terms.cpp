// The force terms of molecular dynamics against brute force and their own energies, and what acts
// on all of them: open axes, units, the minimiser, schedules and the barostat of each axis.
#include <ergodyn/md.hpp>
#include <ergodyn/models/md/analysis.hpp>

#include "../support/composed_forces.hpp"
#include "../support/folder.hpp"
#include "../support/run.hpp"

using namespace ergodyn;

namespace terms_test {
namespace {

using namespace composed_forces;
using Model = Md<Fastest, Integrator<Scheme>>;
using Parameters = PairParameters<>;

/// A model with every kind of term.
Model everything(const Parameters& parameters, const Atoms& atoms,
                 const PairPolicies<Fastest>& policies = PairPolicies<Fastest>()) {
  return {{}, parameters, every_term(), atoms, policies};
}

/// The total energy of `everything` with a shifted cutoff of 1.8, written out.
double energy_by_hand(const Atoms& atoms, const Vector3& weights) {
  const auto apart = [&](Index i, Index j) {
    const Vector3 d = difference(atoms.positions[to_size(i)], atoms.positions[to_size(j)]);
    return difference(d, atoms.box.span(atoms.box.nearest_image(d)));
  };
  const auto values = [&](Index i) {
    return Array<double, 2>{atoms.properties.at("diameter")[to_size(i)],
                            atoms.properties.at("charge")[to_size(i)]};
  };
  double energy = 0;
  std::vector<double> rho(atoms.positions.size());
  all_pairs(atoms, 2.5, [&](Index i, Index j, const Vector3& d) {
    const auto bonds = static_cast<int>(std::min(std::abs(i - j), 6 - std::abs(i - j)));
    const bool special = i / 6 == j / 6 && i / 6 % 4 != 3 && distance(d, apart(i, j)) < 1e-9;
    const double weight = special ? weights[bonds - 1] : 1;
    const double r2 = squared(d);
    const double end2 = std::pow(0.9 * (values(i)[0] + values(j)[0]), 2);
    double pair = 0;
    if (r2 < end2)
      pair += ChargedSpheres{}(r2, values(i), values(j)).energy -
              ChargedSpheres{}(end2, values(i), values(j)).energy;
    if (r2 < 1.69) pair += 0.3 * std::pow(1.69 - r2, 2);
    if (r2 < 4) pair += Crowding::pair(r2, atoms.type(i), atoms.type(j)).energy;
    if (r2 < 4)
      rho[to_size(i)] += weight * Crowding::density(r2, atoms.type(i), atoms.type(j)).energy;
    energy += weight * pair / 2;
  });
  for (const auto& [ends, type] : atoms.bonds.groups) {
    const HarmonicBond& spring = springs[to_size(type - 1)];
    energy += spring.k * std::pow(std::sqrt(squared(apart(ends[0], ends[1]))) - spring.length, 2);
  }
  for (const auto& [three, type] : atoms.angles.groups) {
    const Vector3 a = apart(three[0], three[1]);
    const Vector3 b = apart(three[2], three[1]);
    energy +=
        3 * std::pow(std::atan2(std::sqrt(squared(cross(a, b))), dot(a, b)) - math::pi * 5 / 6, 2);
  }
  for (Index i = 0; i < atoms.size(); ++i) {
    const Vector3& position = atoms.positions[to_size(i)];
    const AtomState atom{position, position + atoms.box.span(vector_cast<double>(atoms.image(i))),
                         atoms.mass(atoms.type(i)), atoms.type(i)};
    energy += Crowding::embed(rho[to_size(i)], atom.type).energy + floor_wall(atom).energy +
              gravity(atom).energy + on_charges(atom, {values(i)[1]}).energy;
  }
  return energy;
}

double total_energy(PairSystem<Fastest>&& md) {
  return md.potential_energy() * static_cast<double>(md.atoms());
}

/// Compares the forces on some atoms with central differences of the energy. With h = 10⁻⁵ their
/// truncation and rounding errors are both below 10⁻⁶.
template <class Build>
void check_gradient(const Atoms& atoms, const Build& build) {
  constexpr double h = 1e-5;
  auto md = build(atoms);
  const std::vector<Vector3> forces = forces_of(md);
  for (std::size_t i = 0; i < forces.size(); i += forces.size() / 7) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto energy_at = [&](double shift) {
        Atoms moved = atoms;
        moved.positions[i][axis] += shift;
        return total_energy(build(moved));
      };
      CHECK(std::abs((energy_at(-h) - energy_at(h)) / (2 * h) - forces[i][axis]) < 2e-6);
    }
  }
}

/// Whether `slope` is the derivative of `function` at x.
template <class Function>
bool is_slope(const Function& function, double x, double slope) {
  constexpr double h = 1e-6;
  return std::abs((function(x + h) - function(x - h)) / (2 * h) - slope) <
         1e-6 * (1 + std::abs(slope));
}

/// Smooth tables for two elements, with a density that is not symmetric.
EamTables two_metals(int intervals = 400) {
  const double step = 4.0 / intervals;
  EamTables tables{.elements = {{"Aa", 60}, {"Bb", 30}},
                   .cutoff = 4,
                   .distance_step = step,
                   .density_step = step,
                   .max_density = 3.99};
  const auto table = [&](const auto& function) {
    std::vector<double> values(to_size(intervals + 1));
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = function(step * static_cast<double>(k));
    return values;
  };
  for (int a = 1; a <= 2; ++a) {
    tables.embedding.push_back(table([&](double rho) { return a * rho * (0.1 * rho - 1); }));
    for (int b = 1; b <= 2; ++b) {
      tables.density.push_back(
          table([&](double r) { return (a + 2 * b) * std::pow(4 - r, 3) / 50; }));
      tables.pair_times_r.push_back(
          table([&](double r) { return (a + b) * std::pow(4 - r, 6) / 80; }));
    }
  }
  return tables;
}

}  // namespace

TEST_CASE("a sum of all kinds of term has the energy of brute force, after many lists", "[md]") {
  for (const bool keeps_lists : {true, false}) {
    for (const Vector3& weights : {Vector3{0, 0, 0}, Vector3{1, 0, 1}}) {
      PairPolicies<Fastest> policies;
      if (!keeps_lists) policies.set(Neighbours<CellSearch>{});
      if (!keeps_lists) policies.set(Layout<AoS>{});
      Model md = everything(verlet({.cutoff = 1.8,
                                    .truncation = Truncation::shifted,
                                    .skin = 0.2,
                                    .dt = 0.002,
                                    .tuning = {.sort = weights[0] == 0, .tile = 32},
                                    .special_bonds = weights}),
                            rings(), policies);
      md.advance(300);
      CHECK(md.list_builds() > 8);
      const Atoms now = md.snapshot();
      CHECK(std::abs(216 * md.potential_energy() - energy_by_hand(now, weights)) < 1e-9);
      CHECK(now.properties == rings().properties);
      CHECK(std::ranges::any_of(now.positions, [](const Vector3& x) { return x[2] > 7.8; }));
      CHECK(std::ranges::any_of(now.images, [](const auto& image) { return image[0] != 0; }));
    }
  }
}

TEST_CASE("the forces of every kind of term are the gradient of its energy", "[md]") {
  for (const Truncation truncation :
       {Truncation::shifted, Truncation::force_shifted, Truncation::smooth}) {
    check_gradient(rings(), [&](const Atoms& atoms) {
      return everything({.cutoff = 1.8, .truncation = truncation}, atoms);
    });
  }
  Atoms alloy = Crystal{{2, 2, 2}, 6, 0, {1, 1}, {60, 30}}.atoms(Units::metal);
  const std::vector<double> noise = uniform_numbers(32, 0.2, 3);
  for (std::size_t i = 0; i < 32; ++i) alloy.positions[i][static_cast<int>(i % 3)] += noise[i];
  const Eam eam(Fastest{}, two_metals());
  check_gradient(
      alloy, [&](const Atoms& atoms) { return Model({}, {.units = Units::metal}, eam, atoms); });
  CHECK_ERROR(InputError, "eam is in metal units", Model({}, {}, eam, Crystal{}));
}

TEST_CASE("in float, long cubics replace a fine table only if they are accurate", "[md]") {
  const EamTables fine = two_metals(4007);
  CHECK(detail::md::coarsest_stride(fine.pair_times_r) == 10);
  std::vector<std::vector<double>> rippled = fine.pair_times_r;
  std::vector<std::vector<double>> with_a_step = fine.pair_times_r;
  for (std::size_t k = 0; k < rippled[3].size(); ++k) {
    rippled[3][k] += 1e-5 * std::sin(static_cast<double>(k));
    with_a_step[1][k] += k > 2003 ? 0.01 : 0;
  }
  CHECK(detail::md::coarsest_stride(rippled) == 1);
  CHECK(detail::md::coarsest_stride(with_a_step) == 1);

  const Eam eam(Fastest{}, fine);
  Model exact({}, verlet({.units = Units::metal}), eam,
              Crystal{{4, 4, 4}, 6, 2000, {1, 1}, {60, 30}});
  exact.advance(50);
  Md<Fastest, Precision<Mixed>> mixed({}, {.units = Units::metal}, eam, exact.snapshot());
  CHECK(relative_error(forces_of(mixed), forces_of(exact)) < 1e-5);
}

TEST_CASE("the shipped bonds, angles and wall return their own derivatives", "[md]") {
  for (const double x : uniform_numbers(50, 0.99, 5)) {
    const double r = 1.1 + 0.35 * x;
    const auto check_bond = [&](const auto& bond) {
      CHECK(is_slope([&](double at) { return bond(at * at).energy; }, r, -r * bond(r * r).force));
    };
    check_bond(Fene{});
    check_bond(springs[1]);
    const auto check_angle = [&](const auto& angle) {
      CHECK(is_slope([&](double at) { return angle(at).energy; }, x, angle(x).slope));
    };
    check_angle(bending);
    check_angle(CosineAngle{1.5});
    const Wall wall{.axis = 1, .position = 3, .facing = -1, .epsilon = 2, .sigma = 0.9};
    CHECK(is_slope(
        [&](double y) {
          return wall({{0, y, 0}}).energy;
        },
        3 - r, -wall({{0, 3 - r, 0}}).force[1]));
  }
}

TEST_CASE("the pressure tensor of pairs, bonds and angles is the derivative by a strain", "[md]") {
  Atoms atoms = rings();
  atoms.properties.clear();
  atoms.temperature = 0;
  const auto build = [](const Atoms& start) {
    return Model(
        {},
        {.cutoff = 1.5, .truncation = Truncation::smooth, .special_bonds = Vector3{0.2, 0, 0.5}},
        Forces(LennardJones{}, Bonds(Fene{}), Angles(CosineAngle{2})), start);
  };
  check_gradient(atoms, build);
  const PairMeasurement now = build(atoms).measure();
  constexpr double h = 1e-6;
  // Component k is conjugate to the strain x[moved] += h x[by].
  const std::array<std::pair<int, int>, 6> strains{
      {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
  for (int k = 0; k < 6; ++k) {
    const auto energy_at = [&](double strain) {
      const auto strained = [&](Vector3 x) {
        x[strains[to_size(k)].first] += strain * x[strains[to_size(k)].second];
        return x;
      };
      Atoms moved = atoms;
      const Vector3 b = strained(slab.span({0, 1, 0}));
      const Vector3 c = strained(slab.span({0, 0, 1}));
      moved.box.lengths = {strained(slab.span({1, 0, 0}))[0], b[1], c[2]};
      moved.box.tilts = {b[0], c[0], c[1]};
      for (Vector3& x : moved.positions) x = strained(x);
      return total_energy(build(moved));
    };
    CHECK(std::abs((energy_at(-h) - energy_at(h)) / (2 * h * now.volume) - now.pressure_tensor[k]) <
          1e-6);
  }

  atoms.positions[1][1] += 1.6;
  CHECK_ERROR(InputError, "a bond is overstretched", build(atoms));
}

TEST_CASE("the bits of composed forces do not depend on the calls or a resume", "[md][bits]") {
  const Parameters parameters = verlet({.cutoff = 1.8,
                                        .skin = 0.3,
                                        .dt = 0.002,
                                        .surroundings = {Dynamics::npt, 1, 5},
                                        .tuning = {.tile = 32},
                                        .barostat = {"x,y", {{6, {}, {}}}},
                                        .temperature_schedule = Schedule({{0, 1}, {60, 2}})});
  Model whole = everything(parameters, rings());
  whole.advance(90);
  CHECK(whole.list_builds() > 2);
  const TemporaryFolder folder;
  for (const Index steps : {1, 37, 90}) {
    Model leg = everything(parameters, rings());
    const Report report = run_model(
        leg,
        {.steps = steps, .measure_every = 7, .out = folder / "run", .if_exists = IfExists::resume});
    CHECK((report.state_hash == state_hash(whole)) == (steps == 90));
  }
  Atoms other = rings();
  other.properties["diameter"][5] = 1;
  Model changed = everything(parameters, other);
  CHECK_ERROR(
      InputError, "atoms_hash",
      run_model(
          changed,
          {.steps = 99, .measure_every = 7, .out = folder / "run", .if_exists = IfExists::resume}));
}

TEST_CASE("what the forces would leave out, or cannot find, is refused", "[md]") {
  const auto with_pairs = [](const Atoms& atoms) {
    return Model::validate({}, {}, LennardJones{}, atoms);
  };
  Atoms atoms = rings();
  CHECK_ERROR(InputError, "have bonds", with_pairs(atoms));
  atoms.bonds = {};
  CHECK_ERROR(InputError, "have angles", with_pairs(atoms));
  atoms.angles = {};
  CHECK_ERROR(InputError, "atom 1 has a charge", with_pairs(atoms));
  atoms.properties.erase("charge");
  CHECK(Model({}, {}, LennardJones{}, atoms).snapshot().properties.empty());
  CHECK_ERROR(InputError, "property 'charge'", everything({}, atoms));
  atoms.units = Units::real;
  CHECK_ERROR(InputError, "in real units", with_pairs(atoms));

  atoms = rings();
  CHECK_ERROR(InputError, "0 or 1", everything({.special_bonds = Vector3{0, 0, 0.5}}, atoms));
  CHECK_ERROR(InputError, "z, which is not a periodic",
              everything({.surroundings = {Dynamics::npt}, .barostat = {"xyz"}}, atoms));
  CHECK_ERROR(
      InputError, "same pressure",
      everything({.surroundings = {Dynamics::npt}, .barostat = {"xy", {{1, {}, {}}}}}, atoms));
  CHECK_ERROR(InputError, "needs a thermostat",
              everything({.temperature_schedule = Schedule({{0, 1}})}, atoms));
  atoms.positions[20][2] = -1;
  CHECK_ERROR(InputError, "behind a wall: the force on atom 21", everything({}, atoms));
  atoms.bonds.groups[0].type = 3;
  CHECK_ERROR(InputError, "3 types of bond", everything({}, atoms));
}

TEST_CASE("atoms that leave along open axes keep their neighbours, and meet no image", "[md]") {
  Atoms drop = on_grid({{4.4, 4.4, 4.4}}, {4, 4, 4}, 0.02);
  drop.velocities.assign(64, {9, 30, -12});
  drop.box.open = {true, true, true};
  Model open({}, verlet({.tuning = {.tile = 8}}), LennardJones{}, drop);
  drop.box = {{300, 300, 300}, {}, {-100, -100, -100}};
  Model periodic({}, verlet({}), LennardJones{}, drop);
  open.advance(200);
  periodic.advance(200);
  const std::vector<Vector3> expected = periodic.snapshot().positions;
  const std::vector<Vector3> found = open.snapshot().positions;
  for (std::size_t i = 0; i < 64; ++i) REQUIRE(distance(found[i], expected[i]) < 1e-9);
}

TEST_CASE("FIRE finds the icosahedron of 13 atoms, and parts atoms that overlap", "[md]") {
  Atoms cluster{{{9, 9, 9}, {}, {-4.5, -4.5, -4.5}, 3, {true, true, true}}, {Vector3{}}};
  for (int k = 0; k < 12; ++k) {
    Vector3& vertex = cluster.positions.emplace_back();
    vertex[k / 4] = (k % 2 == 0 ? 0.7 : -0.6);
    vertex[(k / 4 + 1) % 3] = (k % 4 < 2 ? 1.1 : -0.9);
  }
  cluster.temperature = 0.2;
  Model md({}, {.cutoff = 8}, LennardJones{}, cluster);
  const Atoms before = md.snapshot();
  CHECK(md.minimize().converged);
  // Wales and Doye, "Global optimization by basin-hopping".
  CHECK(std::abs(13 * md.potential_energy() + 44.326801) < 1e-6);
  CHECK(distance(md.snapshot().velocities[3], before.velocities[3]) == 0);
  CHECK(md.minimize().steps == 0);

  const Atoms gas = on_grid({{6, 6, 6}}, {6, 6, 5}, 3);
  Model relaxed({}, {.minimize = true}, LennardJones{}, gas);
  for (const Vector3& force : forces_of(relaxed)) REQUIRE(squared(force) <= 1e-12);
  CHECK(relaxed.potential_energy() < -5);
  CHECK(relaxed.warning().empty());
  Model hurried({}, {.minimize = true, .minimization = {.max_steps = 5}}, LennardJones{}, gas);
  CHECK(hurried.warning().starts_with("the minimisation has not converged"));
  const StopSignals signals;
  std::raise(SIGUSR1);
  CHECK_ERROR(RunError, "a signal has stopped", hurried.minimize());
}

TEST_CASE("FIRE parts random walks without breaking a FENE bond", "[md]") {
  Atoms walks{{{6, 6, 6}}};
  for (Index i = 0; i < 180; ++i) {
    Draws draws(random_key(1), i);
    const Vector3 way{draws.normal(), draws.normal(), draws.normal()};
    const double length = i % 20 == 0 ? 50 : 0.97;
    walks.positions.push_back(plus_times(i == 0 ? Vector3{} : walks.positions.back(),
                                         length / std::sqrt(squared(way)), way));
    if (i % 20 != 0) walks.bonds.groups.push_back({{i - 1, i}});
  }
  Model md({}, {.cutoff = 1.122462, .minimization = {.tolerance = 1}},
           Forces(LennardJones{}, Bonds(Fene{}), Angles(CosineAngle{})), walks);
  CHECK(md.minimize().converged);
}

TEST_CASE("real units give the motion of reduced ones, with every bath", "[md]") {
  constexpr UnitConstants real = constants_of(Units::real);
  const LennardJones argon{0.238, 3.405};
  const double kelvin = argon.epsilon / real.boltzmann;
  const double atmospheres = real.pressure * argon.epsilon / std::pow(argon.sigma, 3);
  const double grams = real.density * 39.948 / std::pow(argon.sigma, 3);
  for (const Dynamics dynamics : {Dynamics::langevin, Dynamics::npt}) {
    Model reduced({}, verlet({.tail = true, .surroundings = {dynamics, 2, 3}}), LennardJones{},
                  Crystal{{3, 3, 3}, 0.8, 1});
    Model physical({},
                   verlet({.tail = true,
                           .surroundings = {dynamics, 2 * kelvin, 3 * atmospheres},
                           .units = Units::real}),
                   argon, Crystal{{3, 3, 3}, 0.8 * grams, kelvin, {1}, {39.948}});
    reduced.advance(100);
    physical.advance(100);
    CHECK(std::abs(physical.temperature() / kelvin - reduced.temperature()) < 1e-9);
    CHECK(std::abs(physical.pressure() / atmospheres - reduced.pressure()) < 1e-9);
    CHECK(std::abs(physical.measure().conserved_energy / 0.238 -
                   reduced.measure().conserved_energy) < 1e-9);
  }
}

TEST_CASE("each axis reaches its own pressure, and a fixed one keeps its length", "[md][long]") {
  Model md({},
           verlet({.truncation = Truncation::smooth,
                   .surroundings = {Dynamics::npt, 0.2, 1, 0.2, 1},
                   .barostat = {"x,z", {{2, {}, {}}}}}),
           LennardJones{}, Crystal{{3, 3, 3}, 1.05, 0.4});
  const double width = md.box().lengths[1];
  const Report report = [&] {
    AnalysedMd analysed(md, {.pressure_tensor = true});
    return run_model(analysed, {.steps = 8000, .measure_every = 3, .warmup = 1000});
  }();
  for (const auto& [name, target] : {std::pair{"pressure_xx", 2}, {"pressure_zz", 1}}) {
    CHECK(std::abs(report[name].value - target) < 4 * report[name].error);
    CHECK(report[name].error < 0.03);
  }
  CHECK(report["length_x"].value < report["length_z"].value);
  CHECK(md.box().lengths[1] == width);
}

TEST_CASE("with schedules and unequal pressures the energy's error is of second order",
          "[md][long]") {
  const auto error = [](Index steps) {
    Model md({},
             verlet({.truncation = Truncation::smooth,
                     .dt = 0.4 / static_cast<double>(steps),
                     .surroundings = {Dynamics::npt, 1, 0, 0.1, 0.4},
                     .barostat = {"xy,z", {{{}, {}, 3}}},
                     .temperature_schedule = Schedule({{0, 1}, {steps / 2, 2}}),
                     .pressure_schedule = Schedule({{0, 0}, {steps, 5}})}),
             LennardJones{}, Crystal{{3, 3, 3}, 0.9, 1});
    const double first = md.measure().conserved_energy;
    double sum = 0;
    for (int k = 0; k < 20; ++k) {
      md.advance(steps / 20);
      sum += std::pow(md.measure().conserved_energy - first, 2);
    }
    return std::sqrt(sum);
  };
  CHECK(std::abs(std::log2(error(200) / error(400)) - 2) < 0.1);
}

TEST_CASE("each thermostat follows a schedule", "[md][long]") {
  for (const Dynamics dynamics : {Dynamics::langevin, Dynamics::nvt}) {
    Model md({},
             verlet({.surroundings = {dynamics, 9, 0, 0.05},
                     .temperature_schedule = Schedule({{0, 2}, {1000, 1}})}),
             LennardJones{}, Crystal{{5, 5, 5}, 0.7, 2});
    md.advance(200);
    RunningMean ratio;
    for (; md.step() < 1400; md.advance(5))
      ratio.add(md.temperature() / md.parameters().temperature_schedule.at(md.step()));
    CHECK(std::abs(ratio.estimate().value - 1) < 0.03);  // a lag of 0.5%, and errors of 0.5%
  }
}

TEST_CASE("each crystal structure has its coordination and its density", "[md]") {
  for (const auto& [structure, neighbours] : {std::pair{CrystalStructure::fcc, 12},
                                              {CrystalStructure::bcc, 8},
                                              {CrystalStructure::hcp, 12}}) {
    const Crystal crystal{.cells = {4, 3, 3}, .density = 1.1, .structure = structure};
    const Atoms atoms = Model({}, {}, LennardJones{}, crystal).snapshot();
    CHECK(std::abs(static_cast<double>(atoms.size()) / atoms.box.volume() - 1.1) < 1e-12);
    Index pairs = 0;
    all_pairs(atoms, 1.1, [&](Index, Index, const Vector3&) { ++pairs; });
    CHECK(pairs == neighbours * atoms.size());
  }
}

}  // namespace terms_test
