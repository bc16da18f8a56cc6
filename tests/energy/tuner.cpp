// Tests of measure_work and the tuner, on a fake energy counter that the work itself advances.
#include <ergodyn/energy/tuner.hpp>

#include <random>
#include <sstream>

#include "../support/catch.hpp"

using namespace ergodyn;

namespace {

struct Bench {
  std::atomic<double> joules{0};
  const Instruments instruments{{{{"fake", [this] { return std::optional(joules.load()); }}}},
                                {{"fake", [] {
                                    return Conditions{{100, NAN, 1500, NAN, 300}};
                                  }}}};

  void use(double seconds, double more) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
    joules = joules + more;
  }
};

}  // namespace

TEST_CASE("short work is repeated where there is a meter, and only there", "[energy]") {
  Bench bench;
  const WorkMeasurement metered =
      measure_work(bench.instruments, [&] { bench.use(0.001, 2); }, {0.3});
  CHECK(metered.seconds >= 0.3);
  CHECK(metered.energy.joules == 2 * metered.repeats);
  CHECK(std::abs(metered.trace.joules() / metered.trace.samples.back().seconds - 100) < 1);
  CHECK(measure_work({}, [] {}).repeats == 1);
  const WorkMeasurement still = measure_work(bench.instruments, [] {}, {0.01});
  CHECK(still.energy.reason == "fake did not advance");
  CHECK(std::isnan(still.watts()));
}

TEST_CASE("the tuner measures each setting, and keeps going after one that fails", "[energy]") {
  Bench bench;
  const auto prepare = [&](const Setting& setting) {
    require(setting.at("kind") != "=odd", "it is odd");
    const double joules = std::stod(setting.at("cost"));
    return [&bench, joules] { bench.use(0.001, joules); };
  };
  const Tuning tuning =
      tune(bench.instruments, {{"cost", {"3", "1", "2"}}, {"kind", {"even", "=odd"}}}, prepare,
           {{0.02}});
  REQUIRE(tuning.trials.size() == 6);
  CHECK(tuning.most_frugal()->label() == "cost=1 kind=even");
  CHECK(std::abs(tuning.trials[0].joules - 3) < 1e-12);
  CHECK(tuning.csv().find("fake clock_mhz,fake limit_watts,fake watts\n3,even,") !=
        std::string::npos);
  CHECK(tuning.csv().find("\n3,'=odd,,,0,0,,it is odd,,,\n") != std::string::npos);
  CHECK_ERROR(InputError, "two parameters", settings_of({{"a", {"1"}}, {"a", {"2"}}}));
}

TEST_CASE("the front runs from the fastest to the most frugal, and beats all the rest",
          "[energy]") {
  std::mt19937 engine(1);
  for (int round = 0; round < 50; ++round) {
    Tuning tuning;
    for (int k = 0; k < 12; ++k)
      tuning.trials.push_back(
          {{}, static_cast<double>(engine() % 9), static_cast<double>(engine() % 9)});
    const std::vector<const Trial*> front = tuning.front();
    CHECK(front.front() == tuning.fastest());
    CHECK(tuning.is_on_front(*tuning.most_frugal()));
    CHECK(std::is_sorted(front.rbegin(), front.rend(),
                         [](const Trial* a, const Trial* b) { return a->joules < b->joules; }));
    for (const Trial& trial : tuning.trials)
      CHECK(std::any_of(front.begin(), front.end(), [&](const Trial* best) {
        return best->seconds <= trial.seconds && best->joules <= trial.joules;
      }));
  }
  std::ostringstream text;
  text << Tuning{{{{{"a", "1"}}, 2, 5}, {{{"a", "2"}}, 3, 6}, {{{"a", "3"}}, 4, 1}}};
  CHECK(text.str() ==
        "fastest       a=1: 2 s and 5 J a run\nmost frugal   a=3: 4 s and 1 J a run\n");
}
