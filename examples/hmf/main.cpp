// ergodyn-hmf: runs the Hamiltonian mean-field model. The flags of the physics come from the
// `declare` functions of MeanFieldParameters and WaterBag; this file adds the choice of start, the
// length of the run and the policies.
#include <ergodyn/driver.hpp>
#include <ergodyn/hmf.hpp>

#include <memory>

namespace {

using namespace ergodyn;
using namespace ergodyn::driver;

using Parameters = MeanFieldParameters<Cosine, Scheme>;

constexpr Index default_particles = 16384;

std::vector<Flag> hmf_flags() {
  return flags_of(Parameters{.particles = default_particles}) + flags_of(WaterBag{}) +
         std::vector<Flag>{
             {"start", "waterbag|thermal", "waterbag",
              "the initial state: a uniform rectangle in (q, p), or equilibrium at that energy"},
             {"initial", "FILE", "", "start from a text table with columns q (radians) and p"},
             {"steps", "N", "2000", "the number of time steps, with the warm-up"},
             {"warmup", "N", "0", "the step at which the averages start"},
             {"reducer", "tree|atomic|exact", "tree",
              "how the magnetization is summed; exact gives the same bits on any number of ranks, "
              "and atomic may differ from run to run"},
             {"layout", "soa|aos", "soa", "q and p in separate arrays, or interleaved"},
             {"precision", "double|float", "double",
              "the number type of q and p; fp64 and fp32 are understood too"}};
}

/// Returns a plan that builds the model for the backend and the policies that the flags name. At
/// each point of the scan, its start is `start_at(point)`.
template <class StartAt>
Plan plan_with_start(const Flags& flags, const Context& context, const Parameters& base,
                     const StartAt& start_at) {
  // Calls `use` with the backend's instance and a tag that holds the model's type.
  const auto with_model = [backend = context.backend, reducer = flags.text("reducer"),
                           layout = flags.text("layout"),
                           precision = flags.text("precision")](const auto& use) {
    return with_backend(backend, [&](auto space) {
      return with_policy<Reducer, Tree, Atomic, Exact>(reducer, [&](auto reducer_policy) {
        return with_policy<Layout, SoA, AoS>(layout, [&](auto layout_policy) {
          return with_policy<Precision, double, float>(precision, [&](auto precision_policy) {
            using Model = Hmf<decltype(space), Integrator<Scheme>, decltype(reducer_policy),
                              decltype(layout_policy), decltype(precision_policy)>;
            return use(space, std::type_identity<Model>{});
          });
        });
      });
    });
  };
  Plan plan{.steps = flags.count("steps"), .warmup = flags.count("warmup")};
  plan.check = [=](const ScanPoint& point) {
    return with_model([&]<class Model>(auto space, std::type_identity<Model>) {
      // Each replica averages its magnetization and its temperature.
      return Forecast{.description = Model::validate(space, at_point(base, point), start_at(point)),
                      .averages = 2 * static_cast<double>(base.replicas)};
    });
  };
  plan.models = ScanModels::one_by_one([=](const ScanPoint& point) {
    return with_model([&]<class Model>(auto space, std::type_identity<Model>) {
      return AnyModel(Model(space, at_point(base, point), start_at(point)));
    });
  });
  return plan;
}

/// The plan for a start that is drawn at random, and whose parameters may be scanned.
template <class Start>
Plan sampled_plan(const Flags& flags, const Context& context, const Parameters& base,
                  const std::string& start_name) {
  Plan plan = plan_with_start(flags, context, base,
                              [](const ScanPoint& point) { return at_point(Start{}, point); });
  // The order of the axes names a scan's folders: particles, the start's own, and then dt.
  const std::vector<ScanAxis> start_axes = scan_axes(Start{}, flags);
  plan.axes = scan_axes(base, flags);
  plan.axes.insert(plan.axes.begin() + 1, start_axes.begin(), start_axes.end());
  plan.subject = "the HMF model from " + start_name;
  return plan;
}

/// The plan for --initial. The table fixes the number of particles, so only dt may be scanned.
Plan table_plan(const Flags& flags, const Context& context, Parameters base) {
  const std::string& file = flags.text("initial");
  const auto table = std::make_shared<const Particles>(Particles::read(file));
  require(!flags.given("particles") || flags.count("particles") == table->size(), "particles is ",
          flags.text("particles"), ", but ", file, " has ", table->size(), " rows");
  for (const char* name : {"energy", "m0", "start"}) {
    if (flags.given(name)) context.note(concat("--", name, " is not used with --initial"));
  }
  base.particles = table->size();
  Plan plan = plan_with_start(flags, context, base,
                              [table](const ScanPoint&) -> const Particles& { return *table; });
  plan.axes = {ScanAxis::parse("dt", flags.text("dt"))};
  plan.subject = concat("the HMF model from a table of ", table->size(), " particles");
  return plan;
}

Plan hmf_plan(const Flags& flags, const Context& context) {
  const Parameters base = read_parameters(
      Parameters{.particles = default_particles, .seed = context.seed, .ranks = context.ranks},
      flags);
  if (flags.given("initial")) return table_plan(flags, context, base);
  if (flags.text("start") == "waterbag")
    return sampled_plan<WaterBag>(flags, context, base, "a water bag");
  if (flags.given("m0"))
    context.note(
        "--m0 is not used by a thermal start, whose magnetization follows from the energy");
  return sampled_plan<Thermal>(flags, context, base, "equilibrium");
}

}  // namespace

int main(int argc, char** argv) {
  const Driver hmf{
      .name = "ergodyn-hmf",
      .about = "the Hamiltonian mean-field model, H = sum p^2/2 + N (1 - M^2)/2.",
      .examples =
          "  ergodyn-hmf --particles 65536 --energy 0.69 --m0 1 --dt 0.1 --steps 65536 --plot\n"
          "  ergodyn-hmf --start thermal --energy 0.1:0.9:9 --out curve --plot\n"
          "  mpirun -np 2 ergodyn-hmf --particles 1e6 --reducer exact --out big\n",
      .flags = hmf_flags(),
      .plan = hmf_plan};
  return driver::main(hmf, argc, argv);
}
