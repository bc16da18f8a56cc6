// Each policy that the docs show a user writing, on every model that takes it. Only the sanitizers'
// build has these cases, since they instantiate every model again to look for memory errors.
#include "../support/user_policies.hpp"

#include <ergodyn/cluster.hpp>
#include <ergodyn/fclse.hpp>
#include <ergodyn/hmf.hpp>
#include <ergodyn/ising.hpp>
#include <ergodyn/md.hpp>
#include <ergodyn/su2.hpp>

#include "../support/run.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

template <class Model>
Report ten_steps(Model model) {
  return run_model(model, {.steps = 10, .measure_every = 2});
}

}  // namespace

TEST_CASE("a user's policies conserve the energy of HMF, MD and a cluster", "[policies]") {
  using Rotors = Hmf<Fastest, Integrator<Ruth3>, Reducer<InDouble>, Layout<Padded>, Random<Salted>>;
  CHECK(ten_steps(Rotors({}, {.particles = 1001, .replicas = 2}, WaterBag{0.69, 1}))["energy_drift"]
            .value < 1e-3);
  using Fluid = Md<Fastest, Integrator<Ruth3>, Reducer<InDouble>, Layout<Padded>, Random<Salted>>;
  const Fluid::Parameters bath{.truncation = Truncation::smooth,
                               .surroundings = {Dynamics::langevin}};
  CHECK(ten_steps(Fluid({}, bath, LennardJones{}, Crystal{{3, 4, 5}}))["energy_drift"].value <
        1e-3);
  using Stars = Cluster<Fastest, Layout<Padded>, Random<Salted>>;
  CHECK(ten_steps(Stars({}, {}, {Plummer{}, {.objects = 999, .binaries = 0.3}}))["energy_drift"]
            .value < 1e-9);
}

TEST_CASE("a user's policies run the lattice models", "[policies]") {
  const GaugeParameters gauge{.size = {6, 4, 4, 4},
                              .beta = 20,
                              .overrelax = 1,
                              .loops = {.size = 2, .smear = 1, .multihit = true},
                              .correlator = 2,
                              .flow = {0.04}};
  // At weak coupling the plaquette is 1 − (the group's dimension)/4β.
  CHECK(
      std::abs(ten_steps(Su2<Fastest, Layout<Padded>, Random<Salted>>({}, gauge))["final_plaquette"]
                   .value -
               (1 - 3 / 80.0)) < 0.005);
  CHECK(
      std::abs(ten_steps(U1<Fastest, Layout<Padded>, Random<Salted>>({}, gauge))["final_plaquette"]
                   .value -
               (1 - 1 / 80.0)) < 0.005);
  const Report typed = ten_steps(Ising<Oracle, Lattice<Typewriter>, Random<Salted>>(
      {}, {.size = {70, 36}, .temperatures = {1.5}}));
  CHECK(std::abs(typed["final_abs_magnetization"].value - 0.9865) < 0.02);
}

TEST_CASE("a user's generator samples helium", "[policies]") {
  Fclse<Fastest, Random<Salted>> helium({}, {.nuclei = parse_nuclei("He"), .order = 2});
  CHECK(std::abs(helium.solve().energy.value + 2.9037) < 0.01);
}
