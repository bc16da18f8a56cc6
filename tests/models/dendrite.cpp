// The phase field against theory, and against its own conservation law and symmetries.
#include <ergodyn/dendrite.hpp>

#include "../support/folder.hpp"
#include "../support/listener.hpp"
#include "../support/run.hpp"
#include "../support/spaces.hpp"
#include "../support/term_counter.hpp"

using namespace ergodyn;

namespace {

using Model = Dendrite<Fastest>;
using Quick = Dendrite<Fastest, Precision<float>>;

/// A crystal that has grown for that time.
template <class M = Model>
M grown(const DendriteParameters& parameters, double time) {
  M model({}, parameters);
  model.advance(parameters.steps_for(time));
  return model;
}

DendriteParameters small(std::vector<Index> size) {
  return {.size = std::move(size), .dx = 0.8, .diffusivity = 2, .seed_radius = 5};
}

}  // namespace

TEST_CASE("tips move as fast as solvability theory says", "[dendrite][long]") {
  const double dx = is_cpu<Fastest> ? 0.8 : 0.4;
  const auto cells = [&](double length) -> Index { return std::lround(length / dx); };
  const auto cold = grown<Quick>({.size = {cells(120), cells(80)}, .dx = dx}, 800);
  CHECK(std::abs(cold.tip_velocity() / 0.0469 - 1) < 0.05);
  const auto mild = grown<Quick>({.size = {cells(280), cells(80)},
                                  .dx = dx,
                                  .undercooling = 0.55,
                                  .diffusivity = 4,
                                  .seed_radius = 3},
                                 450);
  CHECK(std::abs(mild.tip_velocity() / 0.0170 - 1) < 0.05);
}

TEST_CASE("a circle and a sphere shrink as their curvature says", "[dendrite]") {
  // With so weak a coupling, dR/dt = −(d − 1)/R.
  for (const int d : {2, 3}) {
    auto model = grown({.size = std::vector<Index>(to_size(d), 30),
                        .dx = 0.8,
                        .undercooling = 0,
                        .diffusivity = 0.01,
                        .anisotropy = 0,
                        .seed_radius = 16},
                       1);
    const double first = model.measure().tip_position;
    const double start = model.time();
    model.advance(model.parameters().steps_for(1));
    const double fall = first * first - std::pow(model.measure().tip_position, 2);
    CHECK(std::abs(fall / (2 * (d - 1) * (model.time() - start)) - 1) < 0.05);
  }
}

TEST_CASE("a thin slab in three dimensions grows like a crystal in two", "[dendrite][long]") {
  // The seed is a sphere, so the slab's is made as wide as the disc at the height of its cells.
  DendriteParameters slab = small({50, 40, 2});
  slab.seed_radius = 12;
  slab.dt = 0.02;
  DendriteParameters flat = slab;
  flat.size.pop_back();
  flat.seed_radius = std::sqrt(144 - 1.25 * 0.64);
  CHECK(std::abs(grown(slab, 20).measure().tip_position - grown(flat, 20).measure().tip_position) <
        0.02);
}

TEST_CASE("enthalpy is kept to rounding, at the longest step, with noise, whatever the parameters",
          "[dendrite][long]") {
  for (unsigned seed = 0; seed < 16; ++seed) {
    const std::vector<double> u = uniform_numbers(5, 0.5, seed);
    DendriteParameters parameters{.size = {27, 18},
                                  .dx = 0.65 + 0.7 * u[0],
                                  .undercooling = 0.5 + u[1],
                                  .diffusivity = 2 * std::pow(40, u[2]),
                                  .anisotropy = seed % 4 < 2 ? 0.0666 : (0.5 + u[3]) / 15,
                                  .seed_radius = 4,
                                  .noise = 1e-5 * (0.5 + u[4])};
    if (seed % 2 == 1) parameters.size = {17, 11, 13};
    parameters.dt = parameters.longest_dt();
    Model model({}, parameters);
    const double first = model.measure().enthalpy;
    model.advance(600);
    CAPTURE(seed);
    CHECK(std::abs(model.measure().enthalpy - first) < 1e-14);
    const std::vector<double> phase = model.fields()[0].values;
    CHECK(std::all_of(phase.begin(), phase.end(), [](double phi) { return std::abs(phi) < 1.02; }));
  }
}

TEST_CASE("a crystal has the symmetry of a square or a cube, and one in a corner is a part of it",
          "[dendrite][long]") {
  for (const int d : {2, 3}) {
    constexpr int half = 24;
    const auto corner = grown(small(std::vector<Index>(to_size(d), half)), 12).fields()[0].values;
    DendriteParameters parameters = small(std::vector<Index>(to_size(d), 2 * half));
    parameters.centred = true;
    auto model = grown(parameters, 12);
    const std::vector<double> whole = model.fields()[0].values;
    const Box all{{}, parameters.cells()};
    const Box part{{}, {half, half, d == 3 ? half : 1, 1}};
    double worst = 0;
    double swapped = 0;
    for (Index i = 0; i < all.cells(); ++i) {
      Coordinates at = all.at(i);
      swapped +=
          std::abs(whole[to_size(i)] - whole[to_size(all.number_of({at[1], at[0], at[2], 0}))]);
      for (int axis = 0; axis < d; ++axis)
        at[axis] = std::max(at[axis] - half, half - 1 - at[axis]);
      std::swap(at[0], at[d - 1]);
      worst = std::max(worst, std::abs(whole[to_size(i)] - corner[to_size(part.number_of(at))]));
    }
    CHECK(swapped == 0);
    CHECK(worst < 1e-9);
    // It is no ball: the diagonal is still liquid as far out as the tip.
    const int diagonal =
        static_cast<int>(model.measure().tip_position / parameters.dx / std::sqrt(d));
    CHECK(corner[to_size(part.number_of({diagonal, diagonal, d == 3 ? diagonal : 0, 0}))] < -0.3);
  }
}

TEST_CASE("a dendrite's grid holds its fields, after an odd step and an even one", "[dendrite]") {
  Model model({}, small({12, 10}));
  REQUIRE(model.mine().cells() == 120);
  for (int step = 0; step < 2; ++step) {
    model.advance(1);
    const GridView<double> grid = model.grid();
    for (int component = 0; component < 2; ++component) {
      const Kokkos::View<double*, Fastest::memory_space> row(&grid(component, grid.cell(0, 3, 0)),
                                                             12);
      const std::vector<double> all = model.fields()[to_size(component)].values;
      CHECK(to_vector(Fastest{}, row) == std::vector(all.begin() + 36, all.begin() + 48));
    }
  }
}

TEST_CASE("noise gives the temperature its variance", "[dendrite][long]") {
  for (const std::vector<Index>& size :
       {std::vector<Index>{200, 200}, std::vector<Index>{34, 34, 34}}) {
    DendriteParameters parameters{
        .size = size, .dx = 0.5, .seed_radius = 0, .noise = 1e-4, .dt = 0.0025};
    const std::vector<double> u = grown(parameters, 1.5).fields()[1].values;
    double variance = 0;
    for (const double one : u) variance += std::pow(one + 0.65, 2) / static_cast<double>(u.size());
    // Euler's step adds d D dt/dx², and long waves still lack dx²/8πDt in two dimensions.
    const double expected =
        1e-4 / std::pow(0.5, parameters.dimensions()) * (size.size() == 2 ? 1.02 - 0.007 : 1.03);
    CHECK(std::abs(variance / expected - 1) < 4 * std::sqrt(2 / static_cast<double>(u.size())));
  }
}

TEST_CASE("a dendrite's bits do not depend on the calls, the threads or a resume",
          "[dendrite][bits]") {
  for (DendriteParameters parameters : {small({131, 67}), small({37, 21, 19})}) {
    parameters.noise = 1e-4;
    Quick whole({}, parameters);
    whole.advance(200);
    whole.observe();
    const TemporaryFolder folder;
    for (const Index steps : {1, 171, 200}) {
      Dendrite<std::conditional_t<is_cpu<Fastest>, Oracle, Fastest>, Precision<float>> leg(
          {}, parameters);
      const Report report =
          run_model(leg, {.steps = steps, .out = folder / "run", .if_exists = IfExists::resume});
      CHECK((report.state_hash == state_hash(whole)) == (steps == 200));
      CHECK((report["tip_position"].value == whole.measure().tip_position) == (steps == 200));
    }
    Dendrite<Oracle> oracle({}, parameters);
    oracle.advance(200);
    CHECK(std::abs(oracle.measure().tip_position - whole.measure().tip_position) < 1e-4);
    CHECK(std::abs(oracle.measure().free_energy / whole.measure().free_energy - 1) < 1e-5);

    const Listener listener;
    whole.advance(30);
    whole.observe();
    check_steady("ergodyn::");
  }
}

TEST_CASE("a dendrite's layout moves its fields, and changes no bit", "[dendrite][bits]") {
  for (DendriteParameters parameters : {small({41, 23}), small({17, 13, 11})}) {
    parameters.noise = 1e-4;
    Quick separate({}, parameters);
    const TemporaryFolder folder;
    run_model(separate, {.steps = 20, .out = folder / "run"});
    separate.advance(21);
    Dendrite<Fastest, Layout<AoS>, Precision<float>> mixed({}, parameters);
    const Report report =
        run_model(mixed, {.steps = 41, .out = folder / "run", .if_exists = IfExists::resume});
    CHECK(report.state_hash == state_hash(separate));
    CHECK(mixed.measure().free_energy == separate.measure().free_energy);
    CHECK(mixed.measure().tip_position == separate.measure().tip_position);
    // A cell's phase and temperature are adjacent in memory.
    const auto grid = mixed.grid();
    const std::vector<Field> fields = separate.fields();
    const std::vector<float> cell = detail::fetch(Fastest{}, &grid(0, grid.cell(6, 0, 0)), 2);
    CHECK((cell[0] == fields[0].values[6] && cell[1] == fields[1].values[6]));
  }
}

TEST_CASE("a dendrite's reducer accumulates its measurements", "[dendrite]") {
  using Counted = Dendrite<Fastest, Reducer<TermCounter>>;
  const DendriteMeasurement counted = Counted({}, small({41, 23})).measure();
  CHECK((counted.solid_fraction == 1 && counted.enthalpy == 1));
  CHECK(counted.free_energy == 41 * 23 * std::pow(0.8, 2));
  // Either sum of 943 terms is within a few roundings of the true one.
  const double exact =
      grown<Dendrite<Fastest, Reducer<Exact>>>(small({41, 23}), 1).measure().enthalpy;
  CHECK(std::abs(exact - grown(small({41, 23}), 1).measure().enthalpy) < 1e-14);
}

TEST_CASE("the tip's speed is that of the last fifth, if it is free, steady and slow enough",
          "[dendrite][long]") {
  const auto reason_of = [](const DendriteParameters& parameters, double time) {
    const Result velocity = grown<Quick>(parameters, time).findings()[0];
    CHECK(std::isnan(velocity.estimate.value));
    return velocity.reason;
  };
  const DendriteParameters fast{.size = {300, 60}, .dx = 0.8, .diffusivity = 4};
  CHECK(reason_of(fast, 0).find("not advanced") != std::string::npos);
  CHECK(reason_of(fast, 80).find("not steady") != std::string::npos);
  CHECK(reason_of(fast, 220).find("thin-interface") != std::string::npos);
  CHECK(reason_of({.size = {75, 50}, .dx = 0.8, .undercooling = 0.3, .diffusivity = 10}, 100)
            .find("reached a wall") != std::string::npos);
  auto model = grown<Quick>({.size = {150, 100}, .dx = 0.8}, 640);
  const double then = model.measure().tip_position;
  model.advance(model.step() / 4);
  const double speed = (model.measure().tip_position - then) / (0.2 * model.time());
  CHECK(std::abs(model.tip_velocity() / (speed * model.parameters().capillary_length()) - 1) <
        0.01);
  auto frozen = grown({.size = {40, 20}, .dx = 0.8, .undercooling = 1, .diffusivity = 2}, 100);
  CHECK(frozen.measure().tip_position == 32);
  CHECK(std::isnan(frozen.tip_velocity()));
}

TEST_CASE("invalid parameters of a dendrite are refused", "[dendrite]") {
  CHECK_ERROR(InputError, "ill-posed", Model({}, {.anisotropy = 1.0 / 15}));
  CHECK_ERROR(InputError, "unstable", Model({}, {.diffusivity = 4, .dt = 0.0101}));
  CHECK_ERROR(InputError, "two sides or three", Model({}, {.size = {300}}));
  CHECK_ERROR(InputError, "even", Model({}, {.size = {301, 200}, .centred = true}));
  CHECK_ERROR(InputError, "where the wall is", Model({}, {.size = {10, 10}}));
  CHECK_ERROR(InputError, "GB", Model({}, {.size = {30000, 30000, 30000}}));
}
