// Molecular dynamics against brute force, NIST's values, and the laws of its ensembles.
#include <ergodyn/md.hpp>

#include <fstream>

#include "../support/averages.hpp"
#include "../support/coverage.hpp"
#include "../support/pairs.hpp"
#include "../support/reference_data.hpp"
#include "../support/run.hpp"

using namespace ergodyn;

namespace {

template <class... Policies>
using Model = Md<Fastest, Integrator<Scheme>, Policies...>;
using Parameters = PairParameters<>;

/// V and −V′/r, written out for each truncation.
PairTerm<double> by_hand(double r, double cutoff, const LennardJones& lj, Truncation truncation) {
  const auto v = [&](double x) {
    return 4 * lj.epsilon * (std::pow(lj.sigma / x, 12) - std::pow(lj.sigma / x, 6));
  };
  const auto f = [&](double x) {
    return 24 * lj.epsilon * (2 * std::pow(lj.sigma / x, 12) - std::pow(lj.sigma / x, 6)) / x;
  };
  if (r >= cutoff) return {0, 0};
  if (truncation == Truncation::plain) return {v(r), f(r) / r};
  if (truncation == Truncation::shifted) return {v(r) - v(cutoff), f(r) / r};
  if (truncation == Truncation::force_shifted)
    return {v(r) - v(cutoff) + (r - cutoff) * f(cutoff), (f(r) - f(cutoff)) / r};
  return {v(r) - v(cutoff) + f(cutoff) * (r * r - cutoff * cutoff) / (2 * cutoff),
          f(r) / r - f(cutoff) / cutoff};
}

/// Compares the energy, stress and forces of the present state with a sum over all pairs.
void check_state(PairSystem<Fastest>& md, const Mixture<LennardJones>& mixture,
                 Truncation truncation, double force_error = 1e-9) {
  const Atoms atoms = md.snapshot();
  double energy = 0;
  Array<double, 6> stress{};
  const auto add_stress = [&](double weight, const Vector3& d) {
    stress =
        stress + Array<double, 6>{weight * d[0] * d[0], weight * d[1] * d[1], weight * d[2] * d[2],
                                  weight * d[0] * d[1], weight * d[0] * d[2], weight * d[1] * d[2]};
  };
  std::vector<Vector3> forces(atoms.positions.size());
  all_pairs(atoms, 2.5, [&](Index i, Index j, const Vector3& d) {
    const auto& entry = mixture(atoms.type(i), atoms.type(j));
    const PairTerm<double> term =
        by_hand(std::sqrt(squared(d)), entry.cutoff.value_or(2.5), entry.potential, truncation);
    energy += term.energy / 2;
    add_stress(term.force / 2, d);
    forces[to_size(i)] = plus_times(forces[to_size(i)], term.force, d);
  });
  for (Index i = 0; i < atoms.size(); ++i) add_stress(atoms.mass(atoms.type(i)), atoms.velocity(i));
  const PairMeasurement now = md.measure();
  CHECK(std::abs(now.potential_energy - energy / static_cast<double>(atoms.size())) < 1e-11);
  for (int part = 0; part < 6; ++part)
    CHECK(std::abs(now.pressure_tensor[part] - stress[part] / atoms.box.volume()) < 1e-10);
  const std::vector<Vector3> found = forces_of(md);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < found.size(); ++i)
    wrong += distance(found[i], forces[i]) < force_error ? 0 : 1;
  CHECK(wrong == 0);
}

const Mixture<LennardJones> argon = Mixture<LennardJones>(1).set(1, 1, {});

Atoms liquid(const PeriodicBox& box, const std::array<int, 3>& sides) {
  Atoms atoms = on_grid(box, sides, 0.05);
  atoms.temperature = 1.5;
  return atoms;
}

/// The root mean square of the energy's error.
double energy_error(const Parameters& parameters, const PairStart& start, double time) {
  Model<> md({}, parameters, LennardJones{}, start);
  const double first = md.measure().conserved_energy;
  double sum = 0;
  for (int k = 0; k < 20; ++k) {
    md.advance(std::llround(time / 20 / parameters.dt));
    sum += std::pow(md.measure().conserved_energy - first, 2);
  }
  return std::sqrt(sum / 20);
}

/// Reads a NIST sample configuration. The triclinic file gives the count before the box.
Atoms nist(const std::string& name) {
  std::ifstream file(reference_file("nist/" + name));
  Atoms atoms;
  std::size_t count = 0;
  int id = 0;
  const bool tilted = name.ends_with(".xyz");
  if (tilted) file >> count >> id;
  for (double& length : atoms.box.lengths.values) file >> length;
  tilted ? file >> atoms.box.tilts[0] >> atoms.box.tilts[1] >> atoms.box.tilts[2] : file >> count;
  atoms.positions.resize(count);
  for (Vector3& at : atoms.positions) file >> id >> at[0] >> at[1] >> at[2];
  REQUIRE(!file.fail());
  return atoms;
}

/// A harmonic potential: two atoms have a known motion, and the tail correction diverges.
struct Spring {
  KOKKOS_FUNCTION PairTerm<double> operator()(double r2) const { return {r2 / 2, -1}; }
};

}  // namespace

TEST_CASE("NIST's configurations have their energies and virials", "[.nist]") {
  // Skip before any check, so that a skip cannot hide a failure.
  for (const char* name : {"lj_sample_config_periodic1.txt", "lj_sample_config_periodic4.txt",
                           "lj_triclinic_sample_config_periodic3.xyz"})
    reference_file(std::string("nist/") + name);
  struct Row {
    const char* file;
    double cutoff, plain, virial, tail, force_shifted;
  };
  for (const Row& row :
       {Row{"lj_sample_config_periodic1.txt", 3, -4351.540195, -568.6654653, -198.4888837,
            -3870.924886},
        Row{"lj_sample_config_periodic1.txt", 4, -4467.495725, -1263.883372, -83.7689864,
            -4260.549428},
        Row{"lj_sample_config_periodic4.txt", 3, -16.7903213, -46.24919675, -0.5451660015,
            -15.00140229},
        Row{"lj_sample_config_periodic4.txt", 4, -17.06045322, -47.86882819, -0.2300783928,
            -16.40688544},
        Row{"lj_triclinic_sample_config_periodic3.xyz", 3, -505.785679453, 0, -29.371864307, 0}}) {
    const Atoms atoms = nist(row.file);
    INFO(row.file << " at " << row.cutoff);
    const auto measure = [&](Truncation truncation, bool tail) {
      return Model<>({}, {.cutoff = row.cutoff, .truncation = truncation, .tail = tail},
                     LennardJones{}, atoms)
          .measure();
    };
    const auto count = static_cast<double>(atoms.size());
    const PairMeasurement plain = measure(Truncation::plain, false);
    CHECK(std::abs(count * plain.potential_energy / row.plain - 1) < 1e-9);
    CHECK(std::abs(
              count * (measure(Truncation::plain, true).potential_energy - plain.potential_energy) /
                  row.tail -
              1) < 1e-9);
    if (row.virial == 0) continue;
    CHECK(std::abs(plain.virial / row.virial - 1) < 1e-9);
    CHECK(std::abs(count * measure(Truncation::force_shifted, false).potential_energy /
                       row.force_shifted -
                   1) < 1e-9);
  }
}

TEST_CASE("the melt starts as LAMMPS's does", "[md]") {
  const PairMeasurement now =
      Md<Fastest>({}, {}, LennardJones{}, Crystal{.cells = {20, 20, 20}}).measure();
  CHECK(std::abs(now.potential_energy + 6.7733681) < 1e-7);
  CHECK(std::abs(now.pressure + 5.0197073) < 1e-7);
  CHECK(std::abs(now.temperature - 1.44) < 1e-13);
  CHECK(squared(now.momentum) < 1e-20);
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("lists beyond 2^32 slots give the melt's energy", "[md][large]") {
  Md<Fastest> md({}, {}, LennardJones{}, Crystal{.cells = {293, 293, 293}});
  const PairMeasurement first = md.measure();
  CHECK(std::abs(first.potential_energy + 6.7733681) < 1e-7);
  md.advance(30);
  CHECK(md.list_builds() > 2);
  const double small = [] {
    Md<Fastest> same({}, {}, LennardJones{}, Crystal{.cells = {64, 64, 64}});
    same.advance(30);
    return same.potential_energy();
  }();
  CHECK(std::abs(md.potential_energy() - small) < 0.003);  // its noise is 0.0005
}
#endif

TEST_CASE("tails are their integrals", "[md]") {
  for (const Crystal& crystal : {Crystal{{3, 3, 3}, 0.7}, Crystal{{8, 5}, 0.7}}) {
    const PairMeasurement cut = Model<>({}, {.cutoff = 3}, LennardJones{}, crystal).measure();
    const PairMeasurement whole =
        Model<>({}, {.cutoff = 3, .tail = true}, LennardJones{}, crystal).measure();
    const double d = crystal.dimensions();
    const double weight = (d == 3 ? 8 : 4) * math::pi * 0.7;
    const double repulsion = std::pow(3, d - 12) / (12 - d);
    const double attraction = std::pow(3, d - 6) / (6 - d);
    CHECK(std::abs(whole.potential_energy - cut.potential_energy -
                   weight * (repulsion - attraction)) < 1e-13);
    CHECK(std::abs(whole.pressure - cut.pressure -
                   weight * 0.7 * (12 * repulsion - 6 * attraction) / d) < 1e-13);
  }
  CHECK_ERROR(InputError, "too slowly", Model<>({}, {.tail = true}, Spring{}, Crystal{}));
}

TEST_CASE("forces, energy and stress are those of brute force, after many lists", "[md]") {
  const std::vector<Atoms> starts{liquid({{8, 7, 9}}, {7, 6, 8}),
                                  liquid({{8, 7, 9}, {3, -2, 3.4}, {100, -5, 2}}, {7, 6, 8}),
                                  liquid({{2.3, 1.2, 30}, {0.4, 0, 0.1}}, {2, 1, 25}),
                                  liquid({{24, 12, 1}, {4, 0, 0}, {0, 0, 7}, 2}, {20, 10, 1})};
  for (std::size_t k = 0; k < starts.size(); ++k) {
    for (std::size_t t = 0; t < 4; ++t) {
      INFO("start " << k << ", " << truncation_names[t]);
      const Parameters parameters =
          verlet({.truncation = static_cast<Truncation>(t),
                  .skin = 0.2,
                  .surroundings = {static_cast<Dynamics>((k + t) % 4), 1.5, 3},
                  .tuning = {.sort = t != 1, .tile = 64}});
      Model<> lists({}, parameters, LennardJones{}, starts[k]);
      Model<Neighbours<CellSearch>, Layout<AoS>, Reducer<Exact>> cells({}, parameters,
                                                                       LennardJones{}, starts[k]);
      for (PairSystem<Fastest>* md : std::initializer_list<PairSystem<Fastest>*>{&lists, &cells}) {
        md->advance(57);
        CHECK(md->list_builds() > 3);
        check_state(*md, argon, parameters.truncation);
      }
      CHECK(std::abs(lists.pressure() - cells.pressure()) < 1e-9);
    }
  }
}

TEST_CASE("mixtures have each pair's own potential, cutoff and masses", "[md]") {
  Atoms atoms = liquid({{7, 7, 8}, {1, 0, 2}}, {7, 7, 8});
  for (Index i = 0; i < atoms.size(); ++i) atoms.types.push_back(i % 5 == 0 ? 2 : 1);
  atoms.masses = {1, 2.5};
  Model<> md({}, verlet({.truncation = Truncation::force_shifted, .dt = 0.002}), kob_andersen(),
             atoms);
  const PairMeasurement first = md.measure();
  md.advance(200);
  check_state(md, kob_andersen(), Truncation::force_shifted);
  CHECK(md.snapshot().types == atoms.types);
  CHECK(squared(md.measure().momentum) < 1e-20);
  CHECK(std::abs(md.measure().conserved_energy - first.conserved_energy) < 2e-3);

  const std::vector<int> types =
      Model<>({}, {}, kob_andersen(), Crystal{{5, 5, 5}, 1.2, 1, {4, 1}}).snapshot().types;
  CHECK(std::count(types.begin(), types.end(), 2) == 100);
}

TEST_CASE("mixed precision keeps its digits far from the origin", "[md]") {
  Model<Precision<Mixed>> md({}, verlet({.truncation = Truncation::smooth}), LennardJones{},
                             liquid({{9, 9, 9}, {}, {1e5, 0, 0}}, {8, 8, 8}));
  md.advance(60);
  const Atoms there = md.snapshot();
  const std::vector<Vector3> found = forces_of(md);
  Model<> exact({}, {.truncation = Truncation::smooth}, LennardJones{}, there);
  const double error = relative_error(found, forces_of(exact));
  CHECK_ERROR(
      InputError, "too empty",
      Model<Precision<Mixed>>({}, {}, LennardJones{}, liquid({{1e5, 1e5, 1e5}}, {2, 2, 2})));
  CHECK(error < 1e-5);
  CHECK(error > 1e-8);  // it is in float
  CHECK(std::abs(md.potential_energy() - exact.potential_energy()) < 1e-9);
}

TEST_CASE("the skin changes no physics, though atoms cross the box and gather", "[md][long]") {
  // Two blocks that meet through the boundary.
  Atoms atoms = on_grid({{4.4, 4.4, 4.4}, {}, {3, 1, 1}}, {4, 4, 4}, 0.02);
  for (std::size_t i = 0; i < 64; ++i)
    atoms.positions.push_back(atoms.positions[i] + Vector3{28, 0.5, 0.3});
  for (std::size_t i = 0; i < 128; ++i) atoms.velocities.push_back({i < 64 ? -6.0 : 6.0, 0, 0});
  atoms.box = {{40, 30, 30}};
  std::vector<Atoms> ends;
  for (const double skin : {0.0, 0.3, 1.5}) {
    Model<> md({}, verlet({.skin = skin, .dt = 0.002}), LennardJones{}, atoms);
    md.advance(450);
    check_state(md, argon, Truncation::plain);
    ends.push_back(md.snapshot());
    for (std::size_t i = 0; i < 128; ++i)
      REQUIRE(distance(ends[0].positions[i], ends.back().positions[i]) < 1e-9);
  }
  CHECK(std::any_of(ends[0].images.begin(), ends[0].images.end(),
                    [](const auto& image) { return image[0] != 0; }));
}

TEST_CASE("under the smooth potential the energy's error is of second order, in every ensemble",
          "[md][long]") {
  Model<> melt({}, verlet({}), LennardJones{}, Crystal{{4, 4, 4}, 0.7, 2});
  melt.advance(200);
  const Atoms start = melt.snapshot();
  for (const Dynamics dynamics : {Dynamics::nve, Dynamics::nvt, Dynamics::npt}) {
    const auto error = [&](double dt) {
      return energy_error(verlet({.truncation = Truncation::smooth,
                                  .dt = dt,
                                  .surroundings = {dynamics, 2, 3, 0.1, 0.4}}),
                          start, 0.4);
    };
    INFO(dynamics_names[static_cast<std::size_t>(dynamics)]);
    CHECK(std::abs(std::log2(error(0.002) / error(0.001)) - 2) < 0.1);
  }
}

TEST_CASE("a cluster within the cutoff shows each integrator's order", "[md][long]") {
  Atoms cluster = on_grid({{2.24, 2.24, 2.24}}, {2, 2, 2}, 0.02);
  cluster.box = {{30, 30, 30}};
  cluster.temperature = 0.3;
  for (const Scheme& scheme : Scheme::shipped()) {
    const auto error = [&](double dt) {
      return energy_error({.cutoff = 10, .dt = dt, .integrator = scheme}, cluster, 0.8);
    };
    const double dt = scheme.order == 6 ? 0.01 : 0.004;
    INFO(scheme.name);
    CHECK(std::abs(std::log2(error(dt) / error(dt / 2)) - scheme.order) < 0.2);
  }
}

TEST_CASE("a user's potential has its exact motion", "[md]") {
  const Atoms pair{{{20, 20, 20}}, {{9, 5, 5}, {10, 5, 5}}};
  Md<Fastest, Integrator<BlanesMoan6>> md({}, {.dt = 0.05}, Spring{}, pair);
  md.advance(10);
  const Atoms now = md.snapshot();
  CHECK(std::abs(now.positions[1][0] - now.positions[0][0] - std::cos(0.5 * std::sqrt(2.0))) <
        1e-11);
  CHECK(std::abs(md.measure().conserved_energy - 0.25) < 1e-11);
}

TEST_CASE("NIST's state points", "[md][long][slow]") {
  const auto averages = [](const Parameters& parameters, double density) {
    const double temperature = parameters.surroundings.temperature;
    Model<> md({}, verlet(parameters), LennardJones{},
               Crystal{{5, 5, 5}, density, 3 * temperature});
    return run_model(md, {.steps = 103000, .measure_every = 10, .warmup = 3000});
  };
  // At rc = 3 with the tail.
  const Report dense =
      averages({.cutoff = 3, .tail = true, .surroundings = {Dynamics::nvt, 0.85}}, 0.776);
  check_result(dense, "potential_energy", -5.5121, 0.002, 0.0005);
  check_result(dense, "pressure", 0.0068, 0.008, 0.0018);
  const Parameters hot{.truncation = Truncation::force_shifted,
                       .surroundings = {Dynamics::langevin, 1.5, 0.8608}};
  const Report fluid = averages(hot, 0.5);
  check_result(fluid, "potential_energy", -2.410, 0.004, 0.0005);
  check_result(fluid, "pressure", 0.8608, 0.008, 0.0002);
  Parameters pressed = hot;
  pressed.surroundings.dynamics = Dynamics::npt;
  pressed.surroundings.barostat_time = 2;
  check_result(averages(pressed, 0.45), "density", 0.5, 0.002);
}

TEST_CASE("each bath gives the kinetic energy its canonical mean and variance", "[md][long]") {
  for (const Dynamics dynamics : {Dynamics::langevin, Dynamics::nvt, Dynamics::npt}) {
    INFO(dynamics_names[static_cast<std::size_t>(dynamics)]);
    Model<> md({},
               verlet({.truncation = Truncation::smooth,
                       .dt = 0.004,
                       .surroundings = {dynamics, 2, 2, 0.1, 1}}),
               LennardJones{}, Crystal{{2, 2, 2}, 0.6, 1});
    const double freedom =
        dynamics == Dynamics::langevin ? 96 : 93;  // the chains keep the momentum
    md.advance(2000);
    RunningMean mean;
    RunningMean variance;
    for (int k = 0; k < 6000; ++k) {
      md.advance(10);
      const double excess = md.measure().kinetic_energy * 32 / freedom - 1;
      mean.add(excess);
      variance.add(excess * excess * freedom / 2);
    }
    CHECK(std::abs(mean.estimate().value) < 4 * mean.estimate().error);
    CHECK(std::abs(variance.estimate().value - 1) < 4 * variance.estimate().error);
    CHECK(variance.estimate().error < 0.04);
  }
}

TEST_CASE("free atoms diffuse as Langevin says, and have a flat g(r)", "[md][long]") {
  Model<> md({},
             verlet({.cutoff = 1,
                     .dt = 0.01,
                     .surroundings = {Dynamics::langevin, 2, 0, 0.5},
                     .radial = {10, 4, 200, 200}}),
             LennardJones{0, 0}, Crystal{{10, 10, 10}, 0.5, 2});
  md.advance(800);
  const double expected = 6 * 2 * 0.5 * (8 - 0.5 * (1 - std::exp(-16)));
  CHECK(std::abs(md.measure().mean_squared_displacement / expected - 1) <
        4 * std::sqrt(2.0 / 3 / 4000));
  const std::vector<double> g = md.fields()[0].values;
  for (std::size_t bin = 2; bin < g.size(); ++bin)
    CHECK(std::abs(g[bin] - 1) < 0.04);  // 4 errors in the first
}

TEST_CASE("g(r) counts the pairs of brute force, within the cutoff and beyond", "[md]") {
  for (const double radius : {2.0, 6.0}) {
    Model<> md({}, verlet({.radial = {7, radius}}), kob_andersen(),
               Crystal{{4, 4, 4}, 1.2, 2, {4, 1}});
    md.advance(30);
    const Atoms atoms = md.snapshot();
    std::vector<double> counts(7);
    all_pairs(atoms, radius, [&](Index i, Index j, const Vector3& d) {
      if (atoms.type(i) == 1 && atoms.type(j) == 2)
        ++counts[static_cast<std::size_t>(std::sqrt(squared(d)) / radius * 7)];
    });
    const std::vector<double> g = md.radial_distribution(1, 2);
    for (std::size_t bin = 0; bin < 7; ++bin) {
      const double shell =
          4 * math::pi / 3 * std::pow(radius / 7, 3) * static_cast<double>(3 * bin * (bin + 1) + 1);
      CHECK(std::abs(g[bin] - counts[bin] * atoms.box.volume() / (205 * 51 * shell)) < 1e-12);
    }
  }
}

TEST_CASE("a bath's results that are marked reliable are right, in short runs and long",
          "[md][long][slow]") {
  for (const Dynamics dynamics : {Dynamics::nvt, Dynamics::langevin}) {
    const auto report_of = [&](std::uint64_t seed, Index steps) {
      Md<Oracle> md({}, {.cutoff = 2, .surroundings = {dynamics, 2}, .seed = seed}, LennardJones{},
                    Crystal{{2, 2, 2}, 0.5, 2});
      return run_model(md, {.steps = steps, .measure_every = 50, .warmup = steps / 10});
    };
    const Report long_run = report_of(0, 1500000);
    const auto add = [&](Coverage& coverage, const Report& report) {
      for (const char* name : {"potential_energy", "pressure", "temperature"})
        coverage.add(report[name], long_run[name].value);
    };
    Coverage any_length;
    Coverage usual;
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
      add(any_length, report_of(seed, 8000 + 120 * static_cast<Index>(seed)));
      if (seed <= 50) add(usual, report_of(100 + seed, 50000));
    }
    check_misses(any_length);
    check_calibration(usual);
  }
}
