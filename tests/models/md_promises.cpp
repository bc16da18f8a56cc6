// The guarantees of molecular dynamics: reproducible bits, access through Views, clear errors, and
// no allocation in a steady run.
#include <ergodyn/md.hpp>

#include "../support/folder.hpp"
#include "../support/listener.hpp"
#include "../support/pairs.hpp"
#include "../support/run.hpp"

using namespace ergodyn;

namespace {

template <class... Policies>
using Model = Md<Fastest, Integrator<Scheme>, Policies...>;
using Parameters = PairParameters<>;

}  // namespace

TEST_CASE("the bits do not depend on the calls, the layout, the threads or a resume",
          "[md][bits]") {
  for (const Dynamics dynamics :
       {Dynamics::nve, Dynamics::langevin, Dynamics::nvt, Dynamics::npt}) {
    const Parameters parameters{
        .surroundings = {dynamics, 1.5, 2},
        .radial = {.every = 7},
        .integrator = dynamics == Dynamics::nvt ? Scheme(Pefrl{}) : Scheme(Leapfrog{}),
        .tuning = {.tile = 200}};
    const Crystal crystal{{7, 6, 6}};
    Model<> whole({}, parameters, LennardJones{}, crystal);
    whole.advance(45);
    const std::string expected = state_hash(whole);

    Model<Layout<AoS>> cut({}, parameters, LennardJones{}, crystal);
    for (Index steps = 0; steps < 10; ++steps) {
      cut.advance(steps);
      cut.measure();
      cut.forces();
      cut.snapshot();
    }
    CHECK(state_hash(cut) == expected);

    const TemporaryFolder folder;
    for (const Index steps : {13, 14, 45}) {
      Model<> leg({}, parameters, LennardJones{}, crystal);
      const Report report =
          run_model(leg, {.steps = steps, .out = folder / "run", .if_exists = IfExists::resume});
      CHECK((report.state_hash == expected) == (steps == 45));
    }
    if constexpr (is_cpu<Fastest>) {
      Md<std::conditional_t<is_cpu<Fastest>, Oracle, Fastest>, Integrator<Scheme>> serial(
          {}, parameters, LennardJones{}, crystal);
      serial.advance(45);
      CHECK(state_hash(serial) == expected);
    }
  }
}

TEST_CASE("policies chosen at run time give the model of the same template arguments",
          "[md][bits]") {
  const Crystal crystal{{4, 4, 4}};
  Model<Neighbours<CellSearch>, Layout<AoS>> compiled({}, {}, LennardJones{}, crystal);
  PairPolicies<Fastest> policies;
  policies.set(Neighbours<CellSearch>{});
  policies.set(Layout<AoS>{});
  Model<> chosen({}, {}, LennardJones{}, crystal, policies);
  compiled.advance(20);
  chosen.advance(20);
  CHECK(state_hash(chosen) == state_hash(compiled));
  CHECK(chosen.positions().stride(1) == 1);
}

TEST_CASE("a user's Views give and take the state, and time runs backwards", "[md]") {
  Model<> md({}, verlet({.truncation = Truncation::smooth}), LennardJones{}, Crystal{{4, 4, 4}});
  using Vectors = Kokkos::View<double**, Kokkos::LayoutRight, Fastest::memory_space>;
  const Vectors x("x", 256, 3);
  const Vectors v("v", 256, 3);
  md.advance(50);
  md.copy_to(x, v);
  const auto reversed = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, v);
  for (std::size_t k = 0; k < reversed.size(); ++k) reversed.data()[k] *= -1;
  Kokkos::deep_copy(v, reversed);
  md.copy_from(x, v);
  md.advance(50);
  CHECK(md.measure().mean_squared_displacement < 1e-20);

  Kokkos::deep_copy(v, std::nan(""));
  CHECK_ERROR(InputError, "atom 1 has no finite", md.copy_from(x, v));
  CHECK(std::abs(md.temperature() - 1.44) < 1e-10);
  CHECK_ERROR(InputError, "not 256 by 3", md.copy_to(Vectors("x", 5, 3), v));
}

TEST_CASE("thermalize gives a temperature with no momentum, and the Views hold that state",
          "[md]") {
  Model<> md({}, verlet({}), LennardJones{}, Crystal{{4, 4, 4}});
  md.advance(50);
  REQUIRE(md.measure().mean_squared_displacement > 0.01);
  md.reset_displacements();
  CHECK(md.measure().mean_squared_displacement < 1e-20);
  md.thermalize(0.3);
  CHECK(std::abs(md.temperature() - 0.3) < 1e-12);
  CHECK_ERROR(InputError, "temperature", md.thermalize(-1));

  const Atoms atoms = md.snapshot();
  const std::vector<int> numbers = to_vector(Fastest{}, md.numbers());
  for (int axis = 0; axis < 3; ++axis) {
    const auto x = to_vector(Fastest{}, Kokkos::subview(md.positions(), Kokkos::ALL, axis));
    const auto v = to_vector(Fastest{}, Kokkos::subview(md.velocities(), Kokkos::ALL, axis));
    double momentum = 0;
    double apart = 0;
    for (std::size_t place = 0; place < numbers.size(); ++place) {
      const double wrapped = atoms.positions[to_size(numbers[place])][axis];
      apart += std::abs(std::remainder(x[place] - wrapped, atoms.box.lengths[axis])) +
               std::abs(v[place] - atoms.velocity(numbers[place])[axis]);
      momentum += v[place];
    }
    CHECK(apart < 1e-11);
    CHECK(std::abs(momentum) < 1e-12);
  }
}

TEST_CASE("overlaps and blow-ups name the atom and the step", "[md]") {
  Atoms atoms = on_grid({{8, 8, 8}}, {4, 4, 4}, 0);
  for (Index i = 0; i < 64; ++i) atoms.ids.push_back(100 + 2 * i);
  const auto advance = [&] { Model<>({}, verlet({}), LennardJones{}, atoms).advance(100); };
  const Vector3 place = atoms.positions[9];
  atoms.positions[9] = atoms.positions[5] + Vector3{0, 8, 0};
  CHECK_ERROR(InputError, "step 0", advance());
  CHECK_ERROR(InputError, "atom 110", advance());
  CHECK_ERROR(InputError, "atom 118 is 0 from it", advance());
  atoms.positions[9][0] += 1e-12;
  CHECK_ERROR(InputError, "at step 0 atoms overlap", advance());
  atoms.positions[9][0] += 0.6;
  Model<> near({}, verlet({}), LennardJones{}, atoms);
  CHECK_ERROR(UnstableRun, "The fastest is atom 11", run_model(near, {.steps = 5}));
  atoms.positions[9][0] -= 0.5;
  CHECK_ERROR(UnstableRun, "at step 1 atom 110 blows up", advance());
  CHECK_ERROR(UnstableRun, "atom 118 is 0.1 from it", advance());

  atoms.positions[9] = place;
  atoms.velocities.resize(64);
  atoms.velocities[9][0] = 1e15;  // many boxes in a step
  CHECK_ERROR(UnstableRun, "at step 1 atom 118 blows up", advance());
  atoms.velocities.clear();
  const double energy = Model<>({}, {}, LennardJones{}, atoms).potential_energy();
  atoms.positions[9][2] += 8e6;
  CHECK(Model<>({}, {}, LennardJones{}, atoms).potential_energy() == energy);
  atoms.positions[9][2] = 1e20;
  CHECK_ERROR(InputError, "atom 118 has a position that is not finite", advance());

  Model<> hot({}, verlet({.dt = 0.05}), LennardJones{}, Crystal{{4, 4, 4}, 0.8, 5});
  CHECK_ERROR(UnstableRun, "blows up", hot.advance(500));
  CHECK_ERROR(UnstableRun, "dt is too long", hot.advance(500));
  CHECK_THROWS_AS(hot.measure(), UnstableRun);
}

TEST_CASE("the jumps at a plain cutoff are no instability", "[md]") {
  Model<> md({}, verlet({.cutoff = 1.122462}), LennardJones{}, Crystal{{4, 4, 4}, 0.8, 1});
  CHECK(run_model(md, {.steps = 100})["energy_drift"].value > 0.5);
}

TEST_CASE("a drift that spoils the results stops a run, in every ensemble", "[md]") {
  for (const Dynamics dynamics :
       {Dynamics::nve, Dynamics::langevin, Dynamics::nvt, Dynamics::npt}) {
    const auto run_at = [&](double dt) {
      Model<> md({}, verlet({.dt = dt, .surroundings = {dynamics, 26, 100}}), LennardJones{},
                 Crystal{{3, 3, 3}, 0.8442, 26});
      return run_model(md, {.steps = 3000, .measure_every = 50});
    };
    CHECK_ERROR(UnstableRun, "too long for right results", run_at(0.006));
    CHECK(run_at(0.001).complete);
  }
}

TEST_CASE("the default cutoff and times follow sigma, epsilon and the mass", "[md]") {
  const auto energy_after = [](double sigma, double epsilon, double mass) {
    Atoms atoms = Model<>({}, {}, LennardJones{}, Crystal{{3, 3, 3}}).snapshot();
    atoms.box.lengths = times(sigma, atoms.box.lengths);
    for (Vector3& at : atoms.positions) at = times(sigma, at);
    for (Vector3& v : atoms.velocities) v = times(std::sqrt(epsilon / mass), v);
    atoms.masses = {mass};
    Model<> md({}, {.surroundings = {Dynamics::npt, 2 * epsilon, epsilon / std::pow(sigma, 3)}},
               LennardJones{epsilon, sigma}, atoms);
    md.advance(100);
    return md.potential_energy() / epsilon;
  };
  CHECK(std::abs(energy_after(3.405, 0.238, 39.948) - energy_after(1, 1, 1)) < 1e-9);
}

TEST_CASE("parameters out of range are refused before any atom is made", "[md]") {
  const auto check = [](const Parameters& parameters, const Crystal& crystal, const char* words) {
    CHECK_ERROR(InputError, words, Model<>::validate({}, parameters, LennardJones{}, crystal));
  };
  check({.cutoff = 0}, {}, "cutoff is 0");
  check({.cutoff = 60}, {}, "too long at this density");
  check({.truncation = Truncation::smooth, .tail = true}, {}, "plain truncation");
  check({.radial = {.radius = 60}}, {}, "rdf-radius is 60");
  check({.skin = -1}, {}, "skin is -1");
  check({.dt = std::nan("")}, {}, "dt is");
  check({.surroundings = {Dynamics::nvt, 0}}, {}, "temperature is 0");
  check({}, {{4}}, "2 or 3");
  check({}, {{2000, 2000, 2000}}, "number of atoms");
  check({}, {{4, 4, 4}, -1}, "density is -1");
  CHECK_ERROR(InputError, "no potential for the types",
              Model<>({}, {}, Mixture<LennardJones>(2).set(1, 1, {}), Crystal{}));
}

TEST_CASE("a settled run allocates nothing, fences no device, and fits 600 bytes an atom", "[md]") {
  const Crystal crystal{{20, 20, 20}};
  CHECK(Model<>::validate({}, {}, LennardJones{}, crystal).bytes < 600 * 32000);
  Model<> md({}, verlet({.surroundings = {Dynamics::nvt, 0.8}}), LennardJones{},
             Crystal{{6, 6, 6}});
  md.advance(300);
  md.measure();
  const Listener listener;
  md.advance(30);
  md.measure();
  check_steady("ergodyn::");
}
