// ergodyn-hmf
#include "case.hpp"

namespace ergodyn::driver {
namespace {

std::vector<Flag> hmf_flags() {
  return {{"particles", "VALUES", "16384", "N, in each replica"},
          {"energy", "VALUES", "0.69", "e, the energy per particle, in units of the coupling"},
          {"m0", "VALUES", "1", "the water bag's magnetization, from 0 to 1"},
          {"start", "waterbag|thermal", "waterbag",
           "a rectangle in (q, p), or equilibrium at that energy"},
          {"initial", "FILE", "", "start from a text table with columns q (radians) and p"},
          {"dt", "VALUES", "0.1",
           "the time step; a particle at the bottom of a full well swings in 2 pi"},
          {"steps", "N", "2000", "the length of the run"},
          {"warmup", "N", "0", "the step at which averages start"},
          {"replicas", "N", "1", "independent systems, advanced together"},
          {"integrator", "NAME", "symplectic4",
           "symplectic1, leapfrog, symplectic4, pefrl, symplectic6, blanes-moan4 or blanes-moan6"},
          {"reducer", "tree|atomic|exact", "tree",
           "exact gives the same bits on any number of ranks; atomic does not repeat"},
          {"layout", "soa|aos", "soa", "of q and p in memory"},
          {"precision", "double|float", "double", "of q and p; fp64 and fp32 are understood too"}};
}

Plan hmf_plan(const Flags& flags, const Context& context) {
  HmfCase base{
      MeanFieldParameters<Cosine, Scheme>{.seed = context.seed,
                                          .replicas = flags.count("replicas"),
                                          .integrator = Scheme::named(flags.text("integrator")),
                                          .ranks = context.ranks},
      WaterBag{}, flags.text("reducer"), flags.text("layout"), flags.text("precision")};
  std::vector<std::string> physical{"particles", "energy", "m0", "dt"};
  const auto drop = [&](const std::string& name, const std::string& why) {
    std::erase(physical, name);
    if (flags.given(name)) context.note(concat("--", name, " is not used ", why));
  };
  if (flags.given("initial")) {
    const auto table = std::make_shared<const Particles>(Particles::read(flags.text("initial")));
    require(!flags.given("particles") || flags.count("particles") == table->size(), "particles is ",
            flags.text("particles"), ", but ", flags.text("initial"), " has ", table->size(),
            " rows");
    base.start = table;
    base.parameters.particles = table->size();
    std::erase(physical, "particles");
    for (const char* name : {"energy", "m0", "start"}) drop(name, "with --initial");
  } else if (flags.text("start") == "thermal") {
    base.start = Thermal{};
    drop("m0", "by a thermal start, whose magnetization follows from the energy");
  }

  const auto at = [base](const ScanPoint& point) {
    HmfCase run = base;
    run.parameters.dt = point["dt"];
    if (run.start.index() != 2)
      run.parameters.particles = whole_number("particles", point["particles"]);
    if (run.start.index() == 0) run.start = WaterBag{point["energy"], point["m0"]};
    if (run.start.index() == 1) run.start = Thermal{point["energy"]};
    return run;
  };
  Plan plan{flags.count("steps"), flags.count("warmup")};
  for (const std::string& name : physical)
    plan.axes.push_back(ScanAxis::parse(name, flags.text(name), name == "particles"));
  plan.check = [at, backend = context.backend](const ScanPoint& point) {
    return check_on<HmfOn>(backend, at(point));
  };
  plan.models = ScanModels::one_by_one([at, backend = context.backend](const ScanPoint& point) {
    return make_on<HmfOn>(backend, at(point));
  });
  return plan;
}

}  // namespace
}  // namespace ergodyn::driver

int main(int argc, char** argv) {
  namespace driver = ergodyn::driver;
  return driver::main(
      {"ergodyn-hmf", "the Hamiltonian mean-field model, H = sum p^2/2 + N (1 - M^2)/2.",
       "  ergodyn-hmf --particles 65536 --energy 0.69 --m0 1 --dt 0.1 --steps 65536 --plot\n"
       "  ergodyn-hmf --start thermal --energy 0.1:0.9:9 --out curve --plot\n"
       "  mpirun -np 2 ergodyn-hmf --particles 1e6 --reducer exact --out big\n",
       driver::hmf_flags(), driver::hmf_plan},
      argc, argv);
}
