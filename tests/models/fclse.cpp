// FC-LSE's energies and their errors.
//
// The exact energies are the accepted nonrelativistic ones, as in docs/models/fclse.md. Every
// energy is variational, so none may lie more than four errors below. The bound above has no
// theory: it holds the error of stopping at that order, and each case says where it comes from.
#include <ergodyn/run/state_hash.hpp>

#include "../support/doubling.hpp"
#include "../support/listener.hpp"
#include "../support/molecules.hpp"

using namespace ergodyn;

namespace {

template <class... Policies>
FclseMeasurement solved(const FclseParameters& parameters) {
  return Fclse<Fastest, Policies...>({}, parameters).solve();
}

/// Checks that the energy is at most four errors below `exact`, and within `tolerance` of it.
void check_energy(const FclseParameters& parameters, double exact, double tolerance) {
  const Estimate energy = solved(parameters).energy;
  CAPTURE(exact, energy.value - exact, energy.error);
  CHECK(energy.value > exact - 4 * energy.error);
  CHECK(std::abs(energy.value - exact) < tolerance);
  CHECK(energy.error < tolerance);
  CHECK(energy.reliable);
}

/// The scatter of the energy over 40 seeds, divided by the reported error. It should be 1 ± 0.11.
double scatter_over_error(FclseParameters parameters) {
  std::vector<double> energies;
  double claimed = 0;
  for (parameters.seed = 1; parameters.seed <= 40; ++parameters.seed) {
    const Estimate energy = solved(parameters).energy;
    energies.push_back(energy.value);
    claimed += energy.error * energy.error / 40;
  }
  return std::sqrt(40 * detail::variance_of_mean(energies) / claimed);
}

}  // namespace

TEST_CASE("one electron has its exact energy and wave function", "[fclse]") {
  for (const int order : {0, 3, 12}) {
    CHECK(std::abs(solved({.nuclei = {{1}}, .order = order, .points = 4096}).energy.value + 0.5) <
          1e-12);
    CHECK(
        std::abs(solved({.nuclei = {{10, {1, 2, 3}}}, .charge = 9, .order = order, .points = 4096})
                     .energy.value +
                 50) < 1e-10);
  }
  // With g = r the second state, (1 − r/2) e^(−r/2), is among the functions.
  Fclse<Fastest, Scaling<Linear>> second(
      {}, {.nuclei = {{1}}, .state = 1, .order = 2, .points = 40000});
  CHECK_ERROR(InputError, "not been fitted", second.wave_function({{}}));
  CHECK(std::abs(second.solve().energy.value + 0.125) < 1e-12);
  const std::vector<WaveValue> psi = second.wave_function({{0, 1, 0}, {0, 0, 2}});
  // The norm is sampled, so the amplitude is good only to a few times 1/√40000.
  CHECK(std::abs(std::abs(psi[0].value) / (std::exp(-0.5) / std::sqrt(32 * math::pi)) - 1) < 0.03);
  CHECK(std::abs(psi[0].applied / psi[0].value + 0.125) < 1e-10);
  CHECK(std::abs(psi[1].value) < 1e-10);
}

TEST_CASE("few electrons come near their exact energies, from above", "[fclse][long]") {
  // Each bound is at least four errors above what the run gives on a CPU, so that another sample
  // would pass too. In microhartree, the energy less the exact one is:
  //   He 4(13)     He 2³S −2(4)     He 2¹S 9(20)     H⁻ −4(13)     H₂ 31(24)
  //   H₂⁺ −0.03(6)     Li −100(110)     Be 1200(400)     LiH 1100(960)
  const auto he = parse_nuclei("He");
  check_energy({.nuclei = he, .order = 6, .points = 200000}, -2.903724377, 1e-4);
  check_energy({.nuclei = he, .spin = 2, .order = 5, .points = 50000}, -2.175229378, 1e-4);
  check_energy({.nuclei = he, .state = 1, .order = 6, .points = 100000}, -2.145974046, 2e-4);
  check_energy({.nuclei = {{1}}, .charge = -1, .order = 7, .points = 100000}, -0.527751017, 2e-4);
  check_energy({.nuclei = parse_nuclei("H; H 0 0 1.4011"), .order = 3, .points = 100000},
               -1.174475931, 5e-4);
  check_energy({.nuclei = parse_nuclei("H; H 0 0 2"), .charge = 1, .order = 6, .points = 50000},
               -0.602634214, 1e-5);
  check_energy({.nuclei = parse_nuclei("Li"), .order = 4, .points = 100000}, -7.478060324, 2e-3);
  check_energy({.nuclei = parse_nuclei("Be"), .order = 4, .points = 60000}, -14.6673565, 3e-3);
  check_energy({.nuclei = parse_nuclei("Li; H 0 0 3.015"), .order = 2, .points = 60000}, -8.070548,
               6e-3);
  CHECK(std::abs(
            solved<Scaling<Hyperbolic>>({.nuclei = he, .order = 5, .points = 50000}).energy.value +
            2.903724) < 1e-3);
}

TEST_CASE("determinants find most of the correlation energy", "[fclse][long][slow]") {
  const auto atom = [](int charge, int order) {
    return FclseParameters{.nuclei = {{charge}},
                           .order = order,
                           .points = 30000,
                           .block = 1024,
                           .jastrow_points = 8192};
  };
  // A bound is a share of the correlation energy: exact less the Hartree–Fock limit. These runs
  // miss 10(1)%, 2(1)% and 8(3)% of it, and each bound leaves at least four errors beyond that.
  check_energy(atom(6, 3), -37.8450, 0.15 * 0.1564);
  check_energy(atom(10, 4), -128.9376, 0.07 * 0.3905);
  check_energy(
      {.orbitals = example_orbitals("h2o"), .points = 30000, .block = 1024, .jastrow_points = 8192},
      -76.438, 0.35 * 0.3706);
}

TEST_CASE("a Jastrow factor is sound on the fewest points", "[fclse][long]") {
  // A loose electron often goes where no point of the fit has been. Hartree–Fock gives −7.428,
  // so the bound asks for about half of the correlation energy. These runs miss at most 0.019.
  FclseParameters parameters{.nuclei = {{3}},
                             .charge = -1,
                             .order = 0,
                             .points = 1,
                             .fresh_points = 4096,
                             .block = 512,
                             .antisymmetriser = Antisymmetriser::determinants,
                             .jastrow_points = 2048};
  for (parameters.seed = 1; parameters.seed <= 12; ++parameters.seed)
    check_energy(parameters, -7.50077, 0.04);
}

TEST_CASE("a molecule's excited state is found", "[fclse][long]") {
  // H₂⁺ separates. At 2 bohr these are its 2sσg and 3dσg, with the protons' 1/2. The runs are
  // within their errors of 3e-6 and 1e-6, and the bound is seven of the larger.
  FclseParameters parameters{
      .nuclei = parse_nuclei("H; H 0 0 2"), .charge = 1, .state = 1, .order = 6, .points = 100000};
  check_energy(parameters, 0.5 - 0.36086488, 2e-5);
  parameters.state = 2;
  check_energy(parameters, 0.5 - 0.23577763, 2e-5);
}

TEST_CASE("both samplers give the energies of starts that are known", "[fclse][long]") {
  // One exponent ζ gives helium ζ² − 27ζ/8. The others are Hartree–Fock limits.
  const auto check = [](const FclseParameters& parameters, double exact) {
    const FclseMeasurement found = solved(parameters);
    CAPTURE(exact, found.energy.value, found.energy.error);
    CHECK(std::abs(found.energy.value - exact) < 4 * found.energy.error);
    // These two only keep a poor sample, with a wide error bar, from passing.
    CHECK(found.energy.error < 1e-3 * std::abs(exact));
    CHECK(found.effective_sample_fraction > 0.6);
  };
  check({.nuclei = {{2}}, .order = 0, .points = 1, .fresh_points = 400000, .exponents = {1.5}},
        2.25 - 5.0625);
  const std::pair<int, double> limits[] = {{3, -7.432726931}, {6, -37.688619}, {10, -128.547098}};
  for (const auto& [charge, exact] : limits) {
    check({.nuclei = {{charge}},
           .order = 0,
           .points = 1,
           .fresh_points = 150000,
           .block = 1024,
           .antisymmetriser = Antisymmetriser::determinants,
           .jastrow = Jastrow::none},
          exact);
  }
}

TEST_CASE("the scatter over seeds matches the error bar", "[fclse][long]") {
  const double drawn = scatter_over_error({.nuclei = {{2}}, .order = 3, .points = 20000});
  const double walked = scatter_over_error({.nuclei = {{5}},
                                            .order = 0,
                                            .points = 1,
                                            .fresh_points = 4096,
                                            .block = 256,
                                            .jastrow = Jastrow::none});
  CHECK(std::abs(drawn - 1) < 0.35);  // three errors of a scatter from 40 seeds
  CHECK(std::abs(walked - 1) < 0.35);
}

TEST_CASE("a poor sample brings a warning", "[fclse][long]") {
  Fclse<Fastest> sound({}, {.nuclei = {{2}}, .order = 3, .points = 20000});
  CHECK(std::isnan(sound.measure().energy.value));
  sound.solve();
  CHECK(sound.warning().empty());
  // The walkers follow the determinant, which this Jastrow factor distorts.
  Fclse<Fastest> poor({}, {.orbitals = example_orbitals("c2h4"),
                           .order = 0,
                           .points = 1,
                           .fresh_points = 4096,
                           .block = 512,
                           .jastrow = Jastrow::pade});
  CHECK_FALSE(poor.solve().energy.reliable);
  CHECK(poor.warning().find("effective sample fraction") != std::string::npos);
}

TEST_CASE("FC-LSE agrees on every backend, and its steps neither allocate nor fence globally",
          "[fclse]") {
  for (const int charge : {3, 7}) {
    const FclseParameters parameters{
        .nuclei = {{charge}}, .order = 2, .points = 4000, .block = 1001, .jastrow_points = 2048};
    Fclse<Fastest> model({}, parameters);
    for (const Index left : {7, 3}) {  // in the fit, and among the fresh points
      model.advance(model.steps() - left - model.step());
      const Listener listener;
      model.advance(2);
      check_steady("ergodyn::");
    }
    // The points are the same. Rounding differs, and the near-singular overlap matrix magnifies it.
    CHECK(std::abs(model.solve().energy.value -
                   Fclse<Oracle>({}, parameters).solve().energy.value) < 1e-7);
  }
}

TEST_CASE("FC-LSE refuses what it cannot do, and says why", "[fclse]") {
  const auto use = [](const FclseParameters& parameters) {
    Fclse<Fastest>::validate({}, parameters);
  };
  CHECK_ERROR(InputError, "coincident", use({.nuclei = {{1}, {1}}}));
  CHECK_ERROR(InputError, "impossible for 2 electrons", use({.nuclei = {{2}}, .spin = 1}));
  CHECK_ERROR(InputError, "impossible for 2 electrons", use({.nuclei = {{2}}, .spin = 4}));
  CHECK_ERROR(InputError, "charge is 2", use({.nuclei = {{2}}, .charge = 2}));
  CHECK_ERROR(InputError, "fewer points, 49, than functions, 50",
              use({.nuclei = {{2}}, .order = 6, .points = 49}));
  CHECK_ERROR(InputError, "Molden file", use({.nuclei = parse_nuclei("C; O 0 0 2.1")}));
  CHECK_ERROR(InputError, "lower the order",
              use({.nuclei = parse_nuclei("Li; H 0 0 3"), .order = 30}));
  CHECK_ERROR(InputError, "lower the order",
              use({.orbitals = example_orbitals("furan"), .order = 30}));
  CHECK_ERROR(InputError, "order of at least 4", use({.nuclei = {{2}}, .state = 3, .order = 3}));
  CHECK_ERROR(InputError, "only the lowest state", use({.nuclei = {{10}}, .state = 1}));
}

TEST_CASE("a start that may miss the lowest state has a note", "[fclse]") {
  const auto note = [](const FclseParameters& parameters) {
    return Fclse<Fastest>::validate({}, parameters).warning;
  };
  for (int charge = 1; charge <= 10; ++charge)
    CHECK(note({.nuclei = {{charge}}, .order = 0}).empty());
  for (const int charge : {6, 7, 8})
    CHECK(note({.nuclei = {{charge}}, .spin = charge % 2, .order = 0}).find("mixture") !=
          std::string::npos);
  CHECK(note({.nuclei = {{6}}, .spin = 4, .order = 0}).empty());
  CHECK(note({.orbitals = example_orbitals("n2"), .charge = 1}).find("excited") !=
        std::string::npos);
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("FC-LSE reaches its accuracy at full size", "[fclse][large]") {
  const auto at_size = [](FclseParameters parameters, int order, Index points) {
    parameters.order = order;
    parameters.points = points;
    parameters.block = 32768;
    parameters.jastrow_points = 1 << 18;
    return parameters;
  };
  // The least accuracy that the project accepts: chemical accuracy, 1.6e-3, for four electrons, 93%
  // of neon's correlation energy, and 65% of a molecule's. docs/models/fclse.md has what is
  // reached.
  check_energy(at_size({.nuclei = {{2}}}, 9, 20000000), -2.903724377, 5e-6);
  check_energy(at_size({.nuclei = parse_nuclei("H; H 0 0 1.4011")}, 5, 5000000), -1.174475931,
               3e-5);
  check_energy(at_size({.nuclei = {{3}}}, 6, 5000000), -7.478060324, 1e-4);
  check_energy(at_size({.nuclei = {{4}}}, 5, 2000000), -14.6673565, 1.6e-3);
  check_energy(at_size({.nuclei = parse_nuclei("Li; H 0 0 3.015")}, 3, 2000000), -8.070548, 1.6e-3);
  check_energy(at_size({.nuclei = {{10}}}, 6, 1000000), -128.9376, 0.07 * 0.3905);
  const std::tuple<const char*, double, double> molecules[] = {
      {"ch", -38.2798, -38.4790},    {"h2o", -76.0674, -76.438},   {"c2", -75.40666, -75.9265},
      {"n2", -108.9940, -109.5423},  {"c2h2", -76.8555, -77.3357}, {"c2h4", -78.0705, -78.5888},
      {"h2co", -113.9230, -114.5080}};
  for (const auto& [name, hartree_fock, exact] : molecules) {
    const Estimate energy =
        solved(at_size({.orbitals = example_orbitals(name)}, 2, 1000000)).energy;
    CAPTURE(name, energy.value, energy.error);
    CHECK(energy.value > exact - 4 * energy.error);
    CHECK(hartree_fock - energy.value > 0.65 * (hartree_fock - exact));
    CHECK(energy.error < 0.02 * (hartree_fock - exact));
  }
}
#endif

TEST_CASE("the reducer adds FC-LSE's chains", "[fclse]") {
  const FclseParameters helium{.nuclei = parse_nuclei("He"), .order = 2};
  const FclseMeasurement plain = solved(helium);
  const FclseMeasurement exact = solved<Reducer<Exact>>(helium);
  CHECK(std::abs(exact.energy.value - plain.energy.value) < 1e-13);
  CHECK(std::abs(exact.energy.error / plain.energy.error - 1) < 1e-11);
  // The fraction is (Σw)²/Σw², over the number of points.
  CHECK(std::abs(solved<Reducer<Doubling>>(helium).effective_sample_fraction /
                     plain.effective_sample_fraction -
                 2) < 1e-11);
}
