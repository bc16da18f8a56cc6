// The results of a gauge run, from made-up measurements whose answers are known: the flow's scales
// and curve, the topological charge, hybrid Monte Carlo's acceptance, and SU(3)'s Polyakov loop.
#include <ergodyn/engines/gauge/detail/report.hpp>
#include <ergodyn/policies/random.hpp>
#include <ergodyn/run/ensemble.hpp>

#include "../support/catch.hpp"
#include "../support/folder.hpp"
#include "../support/run.hpp"

namespace gauge_results {

using namespace ergodyn;

struct PlainGroup {};
struct ThreeColours {
  static constexpr int colours = 3;
  static constexpr double flow_target = 0.3;
};

/// A curve t²E with the shape of a real one, and its t d/dt.
double t2e(double t) { return 0.03 * (1 - std::exp(-4 * t)) + 0.04 * t + 0.002 * t * t; }
double w(double t) { return t * (0.12 * std::exp(-4 * t) + 0.04 + 0.004 * t); }

double normal(Index step, Index which = 0) { return Draws<>(random_key(1), which, step).normal(); }

/// A model with no links, whose measurements are functions of the step.
template <class Group = PlainGroup>
struct MadeUp {
  GaugeParameters parameters;
  /// The factor by which a field's curve differs from t2e.
  std::function<double(Index)> height = [](Index) { return 1; };
  std::function<double(Index, double)> charge = [](Index, double /*time*/) { return 0; };
  std::function<void(Index, GaugeMeasurements&)> adjust = [](Index, GaugeMeasurements&) {};
  Index step = 0;
  Index flow_steps = 0;
  bool skip = false;

  void advance(Index steps) { step += steps; }
  void serialize(Archive& archive) { archive.value("step", step); }
  void skip_costly_measurements(bool on) { skip = on; }
  Description describe() const { return detail::gauge::describe<Group>(parameters, {}, ""); }
  std::vector<Observable> observe() {
    GaugeMeasurements measured{{0.6 + 0.01 * normal(step, 9), 0.6, 0.6, 0}, {0.1, {}}};
    const auto plan = detail::gauge::plan_flow<Group>(parameters.flow, parameters.size);
    if (!skip && plan.max_steps > 0) {
      std::vector<FlowPoint>& curve = measured.flow.emplace();
      for (; !plan.is_done(curve); ++flow_steps) {
        const double t = plan.step * static_cast<double>(curve.size() + 1);
        curve.push_back({t, height(step) * t2e(t) / (t * t), charge(step, t)});
      }
    }
    adjust(step, measured);
    return detail::gauge::observables<Group>(parameters, measured);
  }
};

template <class Group = PlainGroup>
MadeUp<Group> flowing(Index side, const FlowOptions& flow) {
  return {{.size = {side, side, side, side}, .flow = flow}};
}

template <class Model>
Report measure(Model&& model, Index fields, const std::filesystem::path& out = {}) {
  return run_model(model, {.steps = fields,
                           .measure_every = 1,
                           .warmup = 1,
                           .out = out,
                           .if_exists = IfExists::resume});
}

const Result& result_of(const Report& report, std::string_view name) {
  const auto found = std::find_if(report.results.begin(), report.results.end(),
                                  [&](const Result& result) { return result.name == name; });
  REQUIRE(found != report.results.end());
  return *found;
}

bool has_reason(const Report& report, std::string_view name, std::string_view words) {
  UNSCOPED_INFO(name << ": " << result_of(report, name).reason);
  return !report[name].reliable && result_of(report, name).reason.find(words) != std::string::npos;
}

bool is_withheld(const Report& report, std::string_view name, std::string_view words) {
  return has_reason(report, name, words) && std::isnan(report[name].value);
}

TEST_CASE("t0, w0 and the flow's table follow the curve between its points", "[su2]") {
  const TemporaryFolder folder;
  const Report report = measure(flowing(24, {3, 0.1}), 1, folder / "run");
  // The longest step allowed. A run of 10⁴ fields on a large lattice has errors of about 10⁻⁴.
  CHECK(std::abs(t2e(report["t0"].value) / 0.1 - 1) < 1e-6);
  CHECK(std::abs(w(std::pow(report["w0"].value, 2)) / 0.1 - 1) < 1e-6);
  const ResultTable& table = report.tables.at("flow");
  REQUIRE(table.rows.size() == 30);
  for (std::size_t k = 0; k < 30; ++k) {
    const double t = table["t"][k];
    CHECK(std::abs(t - 0.1 * static_cast<double>(k + 1)) < 1e-14);
    CHECK(std::abs(table["t2e"][k] - t2e(t)) < 1e-14);
    CHECK(std::abs(table["w"][k] / w(t) - 1) < 1e-3);
  }
  CHECK(folder.read("run/flow.csv")
            .starts_with("t,energy,energy_error,t2e,t2e_error,w,w_error,charge_squared,"
                         "charge_squared_error\n0.1,"));

  const Report su3 = measure(flowing<ThreeColours>(24, {6, 0.1}), 1);
  CHECK(std::abs(t2e(su3["t0"].value) / 0.3 - 1) < 1e-6);
  CHECK(Json::object(su3.description.settings).text().find("\"flow_target\": 0.3") !=
        std::string::npos);

  const Report brief = measure(flowing(24, {1.8, 0.1}), 1);
  CHECK(std::abs(brief["t0"].value / report["t0"].value - 1) < 1e-6);
  CHECK(is_withheld(brief, "w0", "the flow ends at t = 1.8"));
  CHECK(has_reason(measure(flowing(6, {3, 0.1}), 1), "t0", "over half the shortest side"));
}

TEST_CASE("an automatic flow gives the scales of a long one, or says why not", "[su2]") {
  const auto fields = [](Index side, double time, double spread) {
    auto model = flowing(side, {time, 0.05});
    model.height = [=](Index step) { return 1 + spread * normal(step); };
    return model;
  };
  const TemporaryFolder folder;
  auto automatic = fields(32, FlowOptions::automatic, 0.03);  // about the spread of SU(2)
  const Report found = measure(automatic, 300, folder / "whole");
  const Report expected = measure(fields(32, 5, 0.03), 300);
  for (const char* scale : {"t0", "w0"}) {
    CHECK(found[scale].value == expected[scale].value);
    CHECK(std::abs(found[scale].error / expected[scale].error - 1) < 0.01);
  }
  CHECK(0.05 * static_cast<double>(automatic.flow_steps) / 300 <
        1.5 * std::pow(found["w0"].value, 2));
  // The table ends where some field's flow does, and its errors are those of the fields' spread.
  const ResultTable& table = found.tables.at("flow");
  const std::size_t last = table.rows.size() - 1;
  CHECK(table["t2e"][last] == expected.tables.at("flow")["t2e"][last]);
  for (const std::string column : {"t2e", "w"}) {
    const double ratio =
        table[column + "_error"][last] / table[column][last] / 0.03 * std::sqrt(300);
    CHECK((ratio > 0.75 && ratio < 1.6));  // the noise of 32 blocks, and a short run's allowance
  }

  measure(fields(32, FlowOptions::automatic, 0.03), 100, folder / "parts");
  measure(fields(32, FlowOptions::automatic, 0.03), 300, folder / "parts");
  CHECK(folder.read("parts/flow.csv") == folder.read("whole/flow.csv"));
  auto retargeted = fields(32, FlowOptions::automatic, 0.03);
  retargeted.parameters.flow.target = 0.2;
  CHECK_ERROR(InputError, "flow_target was 0.1", measure(retargeted, 400, folder / "parts"));

  // Replicas whose flows end at different steps.
  const auto pair = [&](double time) {
    return Ensemble(2, [&](Index i) { return fields(32, time, i == 0 ? 0.03 : -0.03); });
  };
  CHECK(measure(pair(FlowOptions::automatic), 20)["w0"].value == measure(pair(5), 20)["w0"].value);

  auto outlier = flowing(32, {FlowOptions::automatic, 0.05});
  outlier.height = [](Index step) { return step == 1 ? 3 : 1; };
  CHECK(is_withheld(measure(outlier, 50), "t0", "a field far above the mean"));
  const Report small = measure(flowing(6, {FlowOptions::automatic, 0.025}), 2);
  CHECK(is_withheld(small, "t0", "t = 1.125, where sqrt(8t) is half the shortest side"));
}

TEST_CASE("the susceptibility needs a charge that moves, and a flow that is long enough", "[su2]") {
  constexpr Index fields = 4000;
  const auto in_sectors = [](const std::function<double(Index)>& sector, double time = 1) {
    auto model = flowing(8, {time, 0.1});
    model.charge = [=](Index step, double) { return 0.88 * sector(step) + 0.1 * normal(step, 1); };
    return model;
  };
  // A new sector every fourth field makes τ = 2. Rounding adds 1/12 to the variance.
  const auto moving = [](Index step) { return std::round(2 * normal(step / 4)); };
  const Report report = measure(in_sectors(moving), fields);
  const auto agrees = [&](const char* name, double expected) {
    return report[name].reliable &&
           std::abs(report[name].value - expected) < 4 * report[name].error;
  };
  CHECK(agrees("topological_charge", 0));
  CHECK(agrees("topological_susceptibility", (0.88 * 0.88 * (4 + 1.0 / 12) + 0.01) / 4096));
  CHECK(agrees("topological_autocorrelation_time", 2));
  CHECK(std::abs(report.tables.at("flow")["charge_squared"].back() / 4096 /
                     report["topological_susceptibility"].value -
                 1) < 1e-12);
  // In a small box, the charge is nearly always 0, but leaves it often enough.
  CHECK(measure(in_sectors([](Index step) { return std::round(0.22 * normal(step)); }),
                fields)["topological_susceptibility"]
            .value > 0);

  const std::vector<std::function<double(Index)>> frozen{
      [](Index) { return 0; }, [](Index) { return 4; },  // whose charge jitters about 3.5
      [](Index step) { return step < fields / 2 ? -1 : 1; },
      [](Index step) { return step % 1000 < 5 ? 1 : 0; },
      [](Index step) { return std::round(2 * normal(step / 800)); }};
  for (const auto& sector : frozen) {
    const Report stuck = measure(in_sectors(sector), fields);
    CHECK(is_withheld(stuck, "topological_susceptibility", "frozen"));
    CHECK(is_withheld(stuck, "topological_autocorrelation_time", "frozen"));
    CHECK(has_reason(stuck, "topological_charge", "frozen"));
  }
  Ensemble apart(3, [&](Index i) { return in_sectors([=](Index) { return double(i - 1); }); });
  CHECK(is_withheld(measure(apart, 500), "topological_susceptibility", "frozen"));

  CHECK(is_withheld(measure(in_sectors(moving, 0.5), 500), "topological_susceptibility",
                    "lattice artefacts"));
  auto rough = flowing(8, {1, 0.1});
  rough.charge = [&](Index step, double t) { return moving(step) + normal(step, 1) / (t * t); };
  CHECK(has_reason(measure(rough, fields), "topological_susceptibility", "still changes"));

  const Report flat = measure(MadeUp<>{{.size = {8, 8, 8}, .flow = {1, 0.1}}}, 1);
  CHECK_ERROR(InputError, "no result", flat["topological_charge"]);
}

TEST_CASE("a run of hybrid Monte Carlo that hardly accepts is distrusted", "[su2]") {
  const auto accepting_one_in = [](Index count) {
    MadeUp<> model{{.size = {4, 4}}};
    model.parameters.algorithm = GaugeAlgorithm::hmc;
    model.adjust = [=](Index step, GaugeMeasurements& measured) {
      const bool accepted = step % count == 0;
      if (step > 0)
        measured.trajectory = {accepted ? -std::log(double(count)) : HUGE_VAL, accepted, 1};
    };
    return run_model(model, {.steps = 1000, .measure_every = 1});
  };
  const Report good = accepting_one_in(2);
  CHECK(std::abs(good["hmc_acceptance"].value - 0.5) < 1e-12);
  CHECK(std::abs(good["exp_minus_delta_h"].value - 1) < 1e-12);
  CHECK(good["plaquette"].reliable);
  CHECK(has_reason(accepting_one_in(50), "plaquette", "hardly any trajectory"));
}

TEST_CASE("SU(3) confines while its complex Polyakov loop is Gaussian", "[su2]") {
  const auto with = [](double order, double tension) {
    MadeUp<ThreeColours> model{{.size = {6, 6, 6, 6}, .loops = {3}}};
    model.adjust = [=](Index step, GaugeMeasurements& measured) {
      measured.polyakov.mean = {order + normal(step), normal(step, 1)};
      WilsonLoops& loops = measured.loops.emplace(WilsonLoops{3});
      for (const double r : {1, 2, 3}) {
        for (const double t : {1, 2, 3})
          loops.values.push_back(std::exp(-t * (tension * r - math::pi / (12 * r))));
      }
    };
    return measure(model, 2000);
  };
  const Report confined = with(0, 0.1);
  CHECK(std::abs(confined["polyakov_binder"].value - 1.0 / 3) <
        4 * confined["polyakov_binder"].error);
  CHECK(std::abs(confined["string_tension"].value - 0.1) < 1e-12);
  CHECK(confined["final_polyakov_imaginary"].value == normal(2000, 1));
  CHECK(is_withheld(with(10, 0.1), "string_tension", "does not confine"));
  CHECK(is_withheld(with(0, 0.0625), "string_tension", "does not confine"));  // a side of 1.5/√σ
}

}  // namespace gauge_results
