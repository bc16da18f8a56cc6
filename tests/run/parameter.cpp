// A parameter's declaration: its text, its range, and its place in a description and in a driver.
#include <ergodyn/driver/for_model.hpp>
#include <ergodyn/run/schedule.hpp>

#include <random>

#include "../support/catch.hpp"

namespace {

using namespace ergodyn;

enum class Weather { dry, wet };
constexpr std::array<const char*, 2> weather_names{"dry", "wet"};

struct Declared {
  double step_size = 0.5;
  int count = 3;
  std::uint64_t seed = 1;
  std::vector<Index> size{4, 6};
  Weather weather = Weather::dry;
  double rainfall = -1;
  std::optional<double> limit{};
  bool verbose = false;

  std::vector<Parameter> declare() {
    return {
        Parameter("step_size", step_size, "the step").unit("metres").above(0).below(1),
        Parameter("count", count, "the number of items").at_least(1),
        Parameter("seed", seed, "of the random numbers"),
        Parameter("size", size, "the sides").between(2, 8),
        Parameter("weather", weather, "the weather").one_of(weather_names),
        Parameter("rainfall", rainfall, "in a day").at_least(0).used_if(weather == Weather::wet),
        Parameter("limit", limit, "derived by default"),
        Parameter("verbose", verbose, "print more").setting()};
  }
};

/// The message with which `text` is refused for the parameter `name`, or an empty one.
std::string refusal_of(std::string_view name, const char* text) {
  try {
    Declared parameters;
    for (const Parameter& parameter : parameters.declare()) {
      if (parameter.name() == name) parameter.assign(text);
    }
    check_parameters(parameters);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST_CASE("a declared parameter is refused outside its range and its type", "[run]") {
  CHECK(refusal_of("step_size", "0.999").empty());
  CHECK(refusal_of("step_size", "0") == "step-size is 0; it must be above 0 and below 1");
  CHECK(refusal_of("step_size", "1") == "step-size is 1; it must be above 0 and below 1");
  CHECK(refusal_of("limit", "nan") == "limit is nan; it must be finite");
  CHECK(refusal_of("count", "1e3").empty());
  CHECK(refusal_of("count", "0") == "count is 0; it must be at least 1");
  CHECK(refusal_of("count", "2.5").starts_with("count is 2.5; it must be a whole number"));
  CHECK(refusal_of("count", "4294967297").starts_with("count is 4294967297; it must be from"));
  CHECK(refusal_of("count", "-1e10") == "count is -1e10; it must be at least 1");
  CHECK(refusal_of("seed", "-1").starts_with("seed is '-1'"));
  CHECK(refusal_of("size", "2X8").empty());
  CHECK(refusal_of("size", "2x9") == "a side of size is 9; it must be from 2 to 8");
  CHECK(refusal_of("weather", "fog") == "weather is 'fog'; it must be one of dry, wet");
  CHECK(refusal_of("weather", "wet") == "rainfall is -1; it must be finite and at least 0");
}

TEST_CASE("a number may have a word for infinity", "[run]") {
  double end = 2;
  const Parameter parameter = Parameter("end", end, "the end").at_least(0).or_infinite("never");
  for (const char* bad : {"inf", "soon"})
    CHECK_ERROR(InputError, "it must be a finite number, or never", parameter.assign(bad));
  Description description;
  parameter.record(description);
  CHECK(Json::object(description.parameters).text() == R"({"end": 2})");
  parameter.assign("never");
  CHECK_NOTHROW(parameter.check());
  parameter.record(description = {});
  CHECK((std::isinf(end) && Json::object(description.parameters).text() == R"({"end": "never"})"));
}

TEST_CASE("a description holds the parameters that are set and used", "[run]") {
  const Description description = with_parameters({.name = "model"}, Declared{});
  CHECK(Json::object(description.parameters).text() ==
        R"({"step_size": 0.5, "count": 3, "seed": 1, "size": "4x6", "weather": "dry"})");
  CHECK(Json::object(description.settings).text() == R"({"verbose": false})");
  CHECK(Declared{}.declare()[0].help() == "the step, in metres; above 0 and below 1");
}

TEST_CASE("a parameter's text gives back its bits", "[run]") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    Declared from{.step_size = std::ldexp(static_cast<double>(random()), trial - 500),
                  .seed = random()};
    Declared to;
    for (const std::size_t row : {0U, 2U}) to.declare()[row].assign(from.declare()[row].text());
    CHECK(to.step_size == from.step_size);
    CHECK(to.seed == from.seed);
  }
}

namespace {

struct Damped {
  double temperature = 1;
  double friction = 0;
  double memory = 2;
  std::string weather = "dry";
  std::uint64_t seed = 0;

  std::vector<Parameter> declare() {
    return {Parameter("T", temperature, "the temperature"),
            Parameter("friction", friction, "of the bath").scanned(),
            Parameter("memory", memory, "of that friction").scanned().used_if(friction > 0),
            Parameter("weather", weather, "the weather").one_of(weather_names),
            Parameter("seed", seed, "of the random numbers")};
  }
};

/// A model whose description lists no parameter.
struct Forgetful {
  void advance(Index /*steps*/) {}
  void serialize(Archive& /*archive*/) {}
  static std::vector<Observable> observe() { return {}; }
  static Description describe() { return {.name = "forgetful"}; }
};

/// The parameters in the description of the last point that these arguments ask for.
std::string described(const std::vector<std::string>& arguments) {
  const driver::Driver program =
      driver::for_model("damped", "", Damped{}, [](auto, const Damped&) { return Forgetful{}; });
  driver::Flags flags(program.flags + std::vector<driver::Flag>{{"seed", "N", "1", ""}});
  flags.read_command_line(arguments);
  const driver::Plan plan = program.plan(flags, {"serial", 1, {}, {}, {}, {}});
  return Json::object(plan.check(scan_points(plan.axes).back()).description.parameters).text();
}

}  // namespace

#ifdef KOKKOS_ENABLE_SERIAL
TEST_CASE("each flag that a run uses reaches its description", "[run]") {
  CHECK(described({"--memory", "5"}) == R"({"T": 1, "friction": 0, "weather": "dry", "seed": 1})");
  CHECK(described({"--t", "3", "--friction", "0,1", "--memory", "5", "--weather", "WET"}) ==
        R"({"T": 3, "friction": 1, "memory": 5, "weather": "wet", "seed": 1})");
}
#endif

TEST_CASE("a schedule is linear between its points, and constant outside them", "[run]") {
  const Schedule schedule = Schedule::parse("10:4, 1e2 : -5,100:1,108:0");
  const std::pair<Index, double> expected[] = {{0, 4},      {10, 4},  {55, -0.5}, {100, 1},
                                               {102, 0.75}, {108, 0}, {999, 0}};
  for (const auto& [step, value] : expected) CHECK(schedule.at(step) == value);
  CHECK(schedule.text() == "10:4,100:-5,100:1,108:0");
  CHECK(Schedule::parse("").at(5, 2.5) == 2.5);
  CHECK_ERROR(InputError, "write STEP:VALUE", Schedule::parse("0:1,2"));
  CHECK_ERROR(InputError, "in order", Schedule::parse("5:1,4:2"));
  CHECK_ERROR(InputError, "three values", Schedule::parse("5:1,5:2,5:3"));
  CHECK_ERROR(InputError, "a step of heat", Schedule::parse("-1:2", "heat"));
  CHECK_ERROR(InputError, "a value of", Schedule::parse("0:nan"));
}
