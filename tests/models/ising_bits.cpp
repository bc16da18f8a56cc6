// Exact tests of the Ising model: each flip and measurement against a plain loop, and that the
// spins do not depend on the backend, the kernel, the batch or pauses in the run.
#include <ergodyn/ising.hpp>
#include <ergodyn/ising_glass.hpp>
#include <ergodyn/run/state_hash.hpp>

#include "../support/listener.hpp"
#include "../support/mix.hpp"
#include "../support/plain_lattice.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

/// The 32-bit number of one spin, put together from the draws of its word. Its highest 8 bits are
/// drawn as their difference from the threshold's. A word holds `merged` layers.
std::uint32_t number_of_spin(const Neighbourhood<bool>& site, const std::vector<Index>& size,
                             int merged, RandomKey key, Index step, double threshold) {
  const int dimensions = site.count / 2;
  const auto& [x, y, z, t] = site.position.values;
  Index column = dimensions > 1 ? x / 64 : 0;
  if (dimensions > 2) column += (size[0] + 63) / 64 * (y + (dimensions > 3 ? size[1] * z : 0));
  const PatchDraws<Philox> draws{
      key,
      static_cast<std::uint32_t>(dimensions > 1 ? site.position[dimensions - 1] / merged : x / 64),
      static_cast<std::uint32_t>(2 * column + (x + y + z + t) % 2), step};
  const int lane = x / 2 % 32 + z % merged * (32 / merged);
  std::uint32_t number = draws.block(0, 2 + lane)[0] >> 8U;
  for (int bit = 0; bit < 8; ++bit)
    number |= (draws.block(0, bit / 4)[bit % 4] >> lane & 1U) << (24 + bit);
  return number ^ (static_cast<std::uint32_t>(std::min(threshold, 0x1p32 - 1)) & 0xff000000U);
}

double spin(bool up) { return up ? 1 : -1; }

double local_field(const Neighbourhood<bool>& site, double coupling, double field) {
  for (const bool up : site) field += coupling * spin(up);
  return field;
}

/// Advances the model, and checks its lattice 1 against a plain loop, which it returns.
template <class Model>
PlainLattice<bool> check_flips(Model& model, int merged) {
  const IsingParameters<>& given = model.parameters();
  const RandomKey key =
      random_key(1, detail::scramble(detail::ising::sweep_parameters(given).groups[1]));
  PlainLattice<bool> plain{given.size, model.spins().sites(1)};
  model.advance(12);
  for (Index step = 0; step < 12; ++step) {
    plain.sweep([&](const auto& site, Index /*number*/) {
      const double weight =
          std::exp(-2 * spin(site.own) * local_field(site, given.coupling, given.field) /
                   given.temperatures[1]);
      const bool metropolis = given.algorithm == IsingAlgorithm::metropolis;
      const double threshold = std::round(0x1p32 * (metropolis ? weight : weight / (1 + weight)));
      return site.own !=
             (number_of_spin(site, given.size, merged, key, step, threshold) < threshold);
    });
  }
  CHECK((model.spins().sites(1) == plain.sites));
  return plain;
}

template <class Space, class Order = Checkerboard>
std::string hash_after(std::initializer_list<Index> legs,
                       const IsingParameters<Order>& parameters) {
  Ising<Space, Lattice<Order>> model(Space{}, parameters);
  for (const Index steps : legs) model.advance(steps);
  return state_hash(model);
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("each spin flips by a 32-bit number of its own", "[ising][bits]", Spaces) {
  struct Case {
    IsingAlgorithm algorithm;
    double coupling;
    double field;
  };
  for (const std::vector<Index>& size : awkward_lattices) {
    for (const Case& given :
         {Case{IsingAlgorithm::metropolis, 1, 0}, Case{IsingAlgorithm::metropolis, -0.5, 0},
          Case{IsingAlgorithm::metropolis, 1, -0.25}, Case{IsingAlgorithm::heat_bath, -1, 0.75}}) {
      const bool metropolis = given.algorithm == IsingAlgorithm::metropolis;
      if (metropolis && (size.size() == 1 || size == std::vector<Index>{2, 2})) continue;
      INFO(join(size, "x") << ", J = " << given.coupling << ", h = " << given.field);
      const double temperature = 1.5 * static_cast<double>(size.size());
      Ising<TestType> model(
          TestType{},
          {size, {1, temperature}, given.coupling, given.field, given.algorithm, IsingStart::hot});
      const int merged = size.size() == 3 && size[0] <= 32 ? (size[0] <= 16 ? 4 : 2) : 1;
      const PlainLattice<bool> plain = check_flips(model, merged);

      IsingMeasurement sum{};
      for (Index number = 0; number < std::ssize(plain.sites); ++number) {
        const auto site = plain.at(number);
        const auto& [x, y, z, t] = site.position.values;
        const double staggered = spin(site.own == ((x + y + z + t) % 2 == 0));
        sum.energy -= spin(site.own) * local_field(site, given.coupling / 2, given.field);
        sum.magnetization += spin(site.own);
        sum.staggered_magnetization += staggered;
        sum.mode += (given.coupling < 0 ? staggered : spin(site.own)) *
                    std::polar(1.0, 2 * math::pi * site.position[site.count / 2 - 1] /
                                        static_cast<double>(size.back()));
      }
      const IsingMeasurement measured = model.measure()[1];
      const auto sites = static_cast<double>(plain.sites.size());
      CHECK(measured.energy == sum.energy / sites);
      CHECK(measured.magnetization == sum.magnetization / sites);
      CHECK(measured.staggered_magnetization == sum.staggered_magnetization / sites);
      CHECK(std::abs(measured.mode - sum.mode / sites) < 1e-6);
    }
  }
}

TEST_CASE("a glass with three layers in a word gives each spin a number of its own",
          "[ising][bits]") {
  using Size = std::vector<Index>;
  const Size size = GENERATE(Size{18, 6, 18}, Size{20, 4, 16}, Size{20, 2, 50});
  const double field = GENERATE(0.0, -0.25);
  CAPTURE(size, field);
  IsingGlass<Fastest> glass(
      {}, {.size = size, .temperatures = {1, 4.5}, .field = field, .start = IsingStart::hot},
      {.samples = 1, .negative_share = 0});
  check_flips(glass, 3);
}

TEMPLATE_LIST_TEST_CASE("no spin depends on the backend, the path, or where a run pauses",
                        "[ising][bits]", Spaces) {
  const std::vector<Index> sizes[] = {{64, 64},    {1030, 522}, {66, 10, 36},
                                      {14, 6, 22}, {24, 4, 10}, {4, 6, 4, 8}};
  for (const std::vector<Index>& size : sizes) {
    for (const IsingAlgorithm algorithm :
         {IsingAlgorithm::metropolis, IsingAlgorithm::heat_bath, IsingAlgorithm::swendsen_wang}) {
      INFO(join(size, "x") << ", algorithm " << static_cast<int>(algorithm));
      const bool clusters = algorithm == IsingAlgorithm::swendsen_wang;
      IsingParameters<> parameters{.size = size,
                                   .temperatures = {2.26, 2.27, 4.5},
                                   .field = clusters ? 1e-3 : 0,
                                   .algorithm = algorithm,
                                   .start = IsingStart::hot,
                                   .replicas = size[0] < 99 ? 3 : 1,
                                   .swap_every = 7};
      const std::string expected = hash_after<Oracle>({16}, parameters);
      for (const SweepTuning tuning : {SweepTuning{},
                                       {.ghost_layers = 4},
                                       {.resident = false},
                                       {.resident = false, .run_layers = 9}}) {
        parameters.tuning = tuning;
        CHECK(hash_after<TestType>({1, 6, 0, 9}, parameters) == expected);
        if (clusters) break;
      }
    }
    const IsingParameters<DoubleCheckerboard> tiled{.size = size, .start = IsingStart::hot};
    CHECK(hash_after<TestType>({1, 2}, tiled) == hash_after<Oracle>({3}, tiled));
  }
}

TEMPLATE_LIST_TEST_CASE("a lattice does not depend on its batch", "[ising][bits]", Spaces) {
  IsingParameters<> parameters{.size = {20, 12}, .temperatures = {2, 2.5, 3}, .replicas = 5};
  std::vector<AnyModel> each = by_temperature(Ising<TestType>(TestType{}, parameters));
  for (AnyModel& model : each) model.advance(9);
  parameters.temperatures = {2.5};
  CHECK(state_hash(each[1]) == hash_after<TestType>({9}, parameters));
  CHECK(state_hash(each[2]) != state_hash(each[1]));
  each[0].advance(1);
  CHECK_ERROR(RunError, "must take the same steps", each[1].observe());
}

TEMPLATE_LIST_TEST_CASE("starts are ordered along the field, or random", "[ising][bits]", Spaces) {
  const auto start = [](const IsingParameters<>& parameters) {
    return Ising<TestType>(TestType{}, parameters).measure()[0];
  };
  CHECK(start({.size = {70, 6}}).energy == -2);
  CHECK(start({.size = {70, 6}}).mode == 0.0);
  CHECK(start({.size = {70, 6}, .field = -1}).magnetization == -1);
  CHECK(start({.size = {6, 6, 6}, .coupling = -2}).energy == -6);
  CHECK(start({.size = {6, 6, 6}, .coupling = -2}).staggered_magnetization == 1);
  CHECK(start({.size = {6, 6}, .coupling = -1, .field = -4.5}).magnetization == -1);
  const IsingMeasurement hot = start({.size = {1000, 1000}, .start = IsingStart::hot});
  CHECK(std::abs(hot.magnetization) + std::abs(hot.staggered_magnetization) + std::abs(hot.energy) <
        0.01);
}

TEMPLATE_LIST_TEST_CASE("bad Ising parameters are refused before anything is allocated",
                        "[ising][bits]", Spaces) {
  using Model = Ising<TestType>;
  const Listener listener;
  CHECK_ERROR(InputError, "temperature is 0", Model({}, {.size = {8, 8}, .temperatures = {1, 0}}));
  CHECK_ERROR(InputError, "twice", Model({}, {.size = {8, 8}, .temperatures = {1, 1}}));
  CHECK_ERROR(InputError, "field is nan", Model({}, {.size = {8, 8}, .field = std::nan("")}));
  CHECK_ERROR(InputError, "not ergodic", Model({}, {.size = {64}}));
  CHECK_ERROR(InputError, "not ergodic", Model({}, {.size = {8, 8}, .coupling = 0}));
  CHECK_ERROR(InputError, "not ergodic", Model({}, {.size = {8, 8}, .temperatures = {1, 1e9}}));
  CHECK_ERROR(InputError, "not ergodic",
              Model({}, {.size = {8, 8, 8}, .coupling = -1, .field = -6}));
  static_assert(!std::is_copy_constructible_v<Model> && std::is_move_constructible_v<Model>);
  CHECK_ERROR(InputError, "two temperatures", Model({}, {.size = {8, 8}, .swap_every = 1}));
  CHECK_ERROR(InputError, "2^32",
              Model({}, {.size = {65536, 65536}, .algorithm = IsingAlgorithm::swendsen_wang}));
  CHECK(events.allocations == 0);
}

TEMPLATE_LIST_TEST_CASE(
    "steady Ising steps allocate nothing, fence nothing global, and are labelled", "[ising][bits]",
    Spaces) {
  for (const IsingAlgorithm algorithm :
       {IsingAlgorithm::metropolis, IsingAlgorithm::swendsen_wang}) {
    Ising<TestType> model(
        TestType{},
        {.size = {256, 256}, .temperatures = {2, 3}, .algorithm = algorithm, .swap_every = 2});
    model.measure();
    const Listener listener;
    model.advance(5);
    model.measure();
    check_steady("ergodyn::sweep::", "ergodyn::ising::");
  }
  CHECK(Ising<TestType>::validate({}, {.size = {32768, 32768}}).bytes < 1.02 * 0x1p30 / 8);
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("a lattice of more than 2^32 sites has the exact energy, and does not repeat",
          "[ising][large]") {
  const std::vector<Index> size{65538, 131074};
  Ising<Kokkos::Cuda> model({}, {.size = size, .temperatures = {3}});
  CHECK(model.energy() == -2);
  model.advance(300);
  const IsingExact exact = *ising_exact(size, 3);
  CHECK(std::abs(model.energy() - exact.energy) < 4 * 3 * std::sqrt(exact.specific_heat / 0x1p33));
  const auto rows = model.spins().sites(0, {1, 65536});
  CHECK_FALSE(std::equal(rows.begin(), rows.begin() + 65538, rows.begin() + 65538));
}
#endif
