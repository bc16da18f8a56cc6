// Checks the Ising model's schedules against a plain loop, and the domain length on known states.
#include <ergodyn/ising.hpp>
#include <ergodyn/models/ising/recorded.hpp>

#include "../support/plain_lattice.hpp"
#include "../support/run.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

/// Spins that are up where `is_up(site number)`.
template <class IsUp>
IsingSpins spins_where(const std::vector<Index>& size, const IsUp& is_up) {
  IsingSpins spins{size};
  for (Index number = 0; number < spins.sites(); ++number)
    spins.up.push_back(is_up(number) ? 1 : 0);
  return spins;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("at T = 0 a field schedule moves the spins as a plain loop does",
                        "[ising][protocols]", Spaces) {
  // It dwells on ties, and changes on both sides of step 512, where new thresholds are uploaded.
  const Schedule field =
      Schedule::parse("2:0,3:1.5,4:-2,6:-2,7:0,510:0,511:1,512:-2,514:0.5,520:7");
  for (const std::vector<Index>& size : {std::vector<Index>{70, 6}, {8, 4, 8}}) {
    for (const double coupling : {1.0, -1.0}) {
      for (const Index batch : {1, 173, 519}) {
        Ising<TestType> model(TestType{}, {.size = size,
                                           .coupling = coupling,
                                           .start = IsingStart::hot,
                                           .temperature_schedule = Schedule::parse("0:0"),
                                           .field_schedule = field});
        PlainLattice<bool> plain{size, model.spins().sites()};
        for (Index step = 0; step < 519; ++step) {
          plain.sweep([&](const Neighbourhood<bool>& site, Index /*number*/) {
            const double local =
                coupling * (2 * site.count_equal(true) - site.count) + field.at(step);
            return local == 0 ? !site.own : local > 0;  // Metropolis flips a tie
          });
          if ((step + 1) % batch != 0) continue;
          model.advance(batch);
          REQUIRE((model.spins().sites() == plain.sites));
        }
      }
    }
  }
}

TEMPLATE_LIST_TEST_CASE("free spins follow both schedules with no delay", "[ising][protocols]",
                        Spaces) {
  const Schedule temperature = Schedule::parse("0:4,8:0,9:0,9:2");
  const Schedule field = Schedule::parse("0:1,3:-1,8:-0.5,9:0.5,11:0");
  Ising<TestType> model(TestType{}, {.size = {256, 256},
                                     .coupling = 0,
                                     .algorithm = IsingAlgorithm::heat_bath,
                                     .temperature_schedule = temperature,
                                     .field_schedule = field});
  for (Index step = 0; step < 13; ++step) {
    model.advance(1);
    const double exact = std::tanh(field.at(step) / temperature.at(step));
    CHECK(std::abs(model.magnetization() - exact) <= 4.5 * std::sqrt(1 - exact * exact) / 256);
    CHECK(model.energy() == -field.at(step + 1) * model.magnetization());
  }
}

TEMPLATE_LIST_TEST_CASE("the domain length counts walls, but not single flips",
                        "[ising][protocols]", Spaces) {
  for (const double coupling : {2.0, -2.0}) {
    Ising<TestType> model(TestType{}, {.size = {80, 12}, .coupling = coupling, .replicas = 2});
    DomainMeter meter(TestType{}, model.parameters());
    CHECK(meter.lengths(model.spins()) == std::vector<double>{80, 80});

    // Stripes of width 10 break a tenth of the bonds along x, and none along y.
    const IsingSpins stripes = spins_where({80, 12}, [&](Index number) {
      const Index x = number % 80;
      const bool flipped = number == 5 * 80 + 4 || number == 7 * 80 + 34;
      const bool staggered = coupling < 0 && (x + number / 80) % 2 != 0;
      return ((x / 10 % 2 == 0) != flipped) != staggered;
    });
    set_spins(TestType{}, model, stripes);
    CHECK(meter.lengths(model.spins()) == std::vector<double>{20, 20});
    CHECK((model.spins().sites(1) == stripes.up));
    CHECK(model.step() == 0);
    CHECK_THROWS_AS(set_spins(TestType{}, model, {{12, 80}, stripes.up}), InputError);
  }
}

TEST_CASE("a plain Ising model under a schedule reports no averages", "[ising][protocols]") {
  Ising<Fastest> model({}, {.size = {8, 8},
                            .algorithm = IsingAlgorithm::heat_bath,
                            .field_schedule = Schedule::parse("0:-9,20:9")});
  const Report report = run_model(model, {.steps = 40, .measure_every = 1});
  CHECK(std::isnan(report["magnetization"].value));
  CHECK(report["final_magnetization"].value > 0.9);
}

TEST_CASE("cluster updates follow a schedule, wherever the run pauses", "[ising][protocols]") {
  const auto spins_after = [](const char* schedule, std::initializer_list<Index> legs) {
    Ising<Fastest> model({}, {.size = {16, 12},
                              .temperatures = {3},
                              .algorithm = IsingAlgorithm::swendsen_wang,
                              .start = IsingStart::hot,
                              .temperature_schedule = Schedule::parse(schedule)});
    for (const Index steps : legs) model.advance(steps);
    return model.spins().sites();
  };
  CHECK(spins_after("0:3,9:3,9:0", {9}) == spins_after("", {9}));
  CHECK(spins_after("0:3,20:2", {3, 8, 4}) == spins_after("0:3,20:2", {15}));
  const auto frozen = spins_after("0:3,9:3,9:0", {60});
  CHECK(std::count(frozen.begin(), frozen.end(), frozen[0]) == 16 * 12);
}
