// The analyses of molecular dynamics against brute force, exact results and published values.
#include <ergodyn/md.hpp>
#include <ergodyn/models/md/analysis.hpp>

#include <complex>

#include "../support/averages.hpp"
#include "../support/coverage.hpp"
#include "../support/folder.hpp"
#include "../support/pairs.hpp"

using namespace ergodyn;

namespace {
namespace of_analyses {

using System = Md<Fastest, Integrator<Scheme>>;
using Wrapper = AnalysedMd<PairSystem<Fastest>&>;
using detail::md_analysis::GreenKubo;

constexpr MdAnalysis everything{.diffusion = true,
                                .viscosity = true,
                                .structure = true,
                                .pressure_tensor = true,
                                .sample_every = 2,
                                .structure_every = 7,
                                .from = 5};

Report run_with(PairSystem<Fastest>& md, const MdAnalysis& analysis, const RunOptions& options) {
  Wrapper wrapper(md, analysis);
  return run_model(wrapper, options);
}

Result result_of(const Report& report, const std::string& name) {
  for (const Result& result : report.results) {
    if (result.name == name) return result;
  }
  throw InputError("there is no result " + name);
}

bool doubts(const Result& result, const std::string& words) {
  UNSCOPED_INFO(result.name << " is " << result.estimate.value << ": " << result.reason);
  return !result.estimate.reliable && result.reason.find(words) != std::string::npos;
}

/// Atoms that do not interact.
System free_atoms(const Atoms& atoms, const Surroundings& surroundings = {}, double dt = 0.01) {
  return {{},
          {.cutoff = 1, .skin = 1, .dt = dt, .surroundings = surroundings},
          LennardJones{.epsilon = 0},
          atoms};
}

/// Gives every third atom the second of two types.
Atoms with_two_types(Atoms atoms, double second_mass = 1) {
  for (Index i = 0; i < atoms.size(); ++i) atoms.types.push_back(i % 3 == 0 ? 2 : 1);
  atoms.masses = {1, second_mass};
  return atoms;
}

/// A crystal with empty space along one axis.
Atoms slab(const Crystal& crystal, int axis, double stretch) {
  Atoms atoms = System({}, {}, LennardJones{}, crystal).snapshot();
  atoms.box.lengths[axis] *= stretch;
  return atoms;
}

/// Two independent Ornstein–Uhlenbeck series of variance 1, each plus `slow_share` of another that
/// is 30 times slower. The time between samples is 1.
Result green_kubo_of_noise(double decay_time, int samples, unsigned seed, double slow_share = 0) {
  Draws<> draws(random_key(seed), 0);
  const std::array kept{std::exp(-1 / decay_time), std::exp(-1 / (30 * decay_time))};
  std::array x{draws.normals(), draws.normals()};
  GreenKubo correlator(1);
  for (int n = 0; n < samples; ++n) {
    for (std::size_t k = 0; k < (slow_share > 0 ? 2U : 1U); ++k) {
      const auto noise = draws.normals();
      for (int c = 0; c < 2; ++c)
        x[k][c] = kept[k] * x[k][c] + std::sqrt(1 - kept[k] * kept[k]) * noise[c];
    }
    const double weight = std::sqrt(slow_share);
    correlator.add({x[0][0] + weight * x[1][0], x[0][1] + weight * x[1][1]});
  }
  return correlator.viscosity(1);
}

TEST_CASE("the partial g(r) and S(q) of a state are those of direct sums", "[md][analysis]") {
  const PeriodicBox triclinic{{6, 7, 8}, {1, -2, 0.5}, {-3, 1, 2}};
  const PeriodicBox flat{{12, 13, 1}, {2, 0, 0}, {0, 0, -0.5}, 2};
  for (const PeriodicBox& box : {triclinic, flat}) {
    const bool plane = box.dimensions == 2;
    Atoms atoms = on_grid(box, plane ? std::array{11, 11, 1} : std::array{5, 5, 7}, 0.15);
    for (Index i = 0; i < atoms.size(); ++i) atoms.types.push_back(1 + static_cast<int>(i % 7 % 3));
    constexpr int bins = 20;
    const double radius = plane ? 4 : 2.5;
    System md({}, {.radial = {.bins = bins, .radius = radius}}, LennardJones{}, atoms);
    // No sample is due, so the tables are those of the last state.
    const Report report = run_with(md, {.structure = true, .from = 1}, {.steps = 0});

    const ResultTable& radial = report.tables.at("radial_distribution");
    CHECK(radial.columns.size() == 1 + 2 * 7);
    CHECK(std::isnan(radial["g_error"][bins - 1]));
    CHECK(radial["g"] == md.radial_distribution());
    for (int a = 1; a <= 3; ++a) {
      for (int b = a; b <= 3; ++b) {
        std::vector<double> pairs(bins);
        all_pairs(atoms, radius, [&](Index i, Index j, const Vector3& d) {
          if (atoms.type(i) == a && atoms.type(j) == b)
            ++pairs[static_cast<std::size_t>(std::sqrt(squared(d)) / radius * bins)];
        });
        const auto count = [&](int type) {
          return static_cast<double>(std::count(atoms.types.begin(), atoms.types.end(), type));
        };
        const auto ball = [&](std::size_t bin) {
          return std::pow(radius * static_cast<double>(bin) / bins, box.dimensions) * math::pi *
                 (plane ? 1 : 4.0 / 3);
        };
        const double ideal = count(a) * (count(b) - (a == b ? 1 : 0)) / box.volume();
        const std::vector<double> g = radial[concat("g_", a, '_', b)];
        for (std::size_t k = 0; k < bins; ++k)
          CHECK(std::abs(g[k] - pairs[k] / (ideal * (ball(k + 1) - ball(k)))) < 1e-11);
      }
    }

    using namespace detail::md_analysis;
    const ResultTable& factor = report.tables.at("structure_factor");
    const std::vector<Shell> shells =
        choose_shells(Geometry::of({{}, atoms.size(), {0, atoms.size()}, atoms}, {}));
    REQUIRE(factor.rows.size() == shells.size());
    const Vector3 a = box.span({1, 0, 0});
    const Vector3 b = box.span({0, 1, 0});
    const Vector3 c = box.span({0, 0, 1});
    for (std::size_t s = 0; s < shells.size(); ++s) {
      const auto size = static_cast<double>(shells[s].size());
      double wave_number = 0;
      double power = 0;
      for (const Array<int, 3>& wave : shells[s]) {
        const Vector3 n = times(2 * math::pi / box.volume(), vector_cast<double>(wave));
        const Vector3 q =
            times(n[0], cross(b, c)) + times(n[1], cross(c, a)) + times(n[2], cross(a, b));
        std::complex<double> mode;
        for (const Vector3& x : atoms.positions) mode += std::polar(1.0, dot(q, x));
        power += std::norm(mode) / (size * static_cast<double>(atoms.size()));
        wave_number += std::sqrt(squared(q)) / size;
      }
      CHECK(std::abs(factor["q"][s] - wave_number) < 1e-11);
      CHECK(std::abs(factor["structure_factor"][s] - power) < 1e-9);
    }
  }
}

TEST_CASE("the first shells of a cube hold all of their wave vectors", "[md][analysis]") {
  System md({}, {}, LennardJones{}, Crystal{{4, 4, 4}});
  const ResultTable table =
      run_with(md, {.structure = true}, {.steps = 0}).tables.at("structure_factor");
  const std::array<double, 3> vectors{3, 6, 4};
  for (std::size_t s = 0; s < vectors.size(); ++s) {
    CHECK(table["wave_vectors"][s] == vectors[s]);
    CHECK(std::abs(table["q"][s] * md.box().lengths[0] / (2 * math::pi) - std::sqrt(s + 1)) <
          1e-12);
  }
}

TEST_CASE("ballistic atoms have the exact displacements and scattering", "[md][analysis]") {
  // The second system has more atoms than there are tracers.
  for (const int side : {6, 34}) {
    const double length = 3.0 * side;
    Atoms atoms =
        with_two_types(on_grid({{length, length, length}, {2, 1, -1}}, {side, side, side}, 0.3), 4);
    const std::vector<double> noise = uniform_numbers(3 * atoms.size(), 1, 2);
    Vector3 momentum{};
    for (std::size_t i = 0; i < to_size(atoms.size()); ++i) {
      // The later atoms are the faster, which would bias a choice of the first ones.
      const double speed = static_cast<double>(i) / static_cast<double>(atoms.size());
      atoms.velocities.push_back(
          {0.5 + speed * noise[3 * i], speed * noise[3 * i + 1], speed * noise[3 * i + 2]});
      momentum = plus_times(momentum, atoms.mass(atoms.types[i]), atoms.velocities[i]);
    }
    const Vector3 drift = times(1 / (2 * static_cast<double>(atoms.size())), momentum);
    const bool all_traced = side == 6;
    constexpr double q = 0.7;
    constexpr double dt = 0.25;
    System md = free_atoms(atoms, {}, dt);
    const Report report = run_with(md, {.diffusion = true, .sample_every = 1, .wave_number = q},
                                   {.steps = all_traced ? 200 : 2, .measure_every = 100});
    const ResultTable& table = report.tables.at("displacement");
    if (all_traced) {
      CHECK(table["time"] ==
            std::vector<double>{0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48});
      CHECK(table["origins"] ==
            std::vector<double>{200, 100, 99, 50, 49, 25, 24, 12, 12, 6, 5, 3, 2, 1, 1});
      CHECK(doubts(result_of(report, "diffusion_constant"), "as the power 2 of time"));
    }
    for (const int type : {0, 1, 2}) {
      const std::string suffix = type == 0 ? "" : concat('_', type);
      for (std::size_t row = 0; row < table.rows.size(); ++row) {
        const double time = table["time"][row];
        std::vector<double> squares;
        std::vector<double> cosines;
        for (Index i = 0; i < atoms.size(); ++i) {
          if (type != 0 && atoms.type(i) != type) continue;
          const Vector3 d = times(time, difference(atoms.velocity(i), drift));
          squares.push_back(squared(d));
          cosines.push_back((std::cos(q * d[0]) + std::cos(q * d[1]) + std::cos(q * d[2])) / 3);
        }
        // A random choice of tracers is held to four of its standard errors.
        const double share = all_traced ? 0 : 4 / std::sqrt(detail::md_analysis::max_tracers / 2);
        CHECK(std::abs(table["mean_squared_displacement" + suffix][row] - mean_of(squares)) <
              1e-9 + share * standard_deviation(squares));
        CHECK(std::abs(table["self_scattering" + suffix][row] - mean_of(cosines)) <
              1e-9 + share * standard_deviation(cosines));
      }
    }
  }
}

TEST_CASE("free Langevin atoms diffuse as Einstein's relation says", "[md][analysis]") {
  constexpr double temperature = 1.5;
  constexpr double damping_time = 0.5;
  const PeriodicBox plane{{30, 30, 1}, {}, {0, 0, -0.5}, 2};
  const std::array<Atoms, 3> starts{on_grid({{18, 18, 18}}, {6, 6, 6}, 0.3),
                                    on_grid(plane, {15, 15, 1}, 0.3),
                                    on_grid({{18, 18, 18}, {3, 2, 1}}, {6, 6, 6}, 0.3)};
  for (std::size_t k = 0; k < starts.size(); ++k) {
    Atoms atoms = with_two_types(starts[k], 2);
    atoms.temperature = temperature;
    // The step is short enough that the splitting adds only (dt/τ)²/12 = 0.3% to D.
    System md = free_atoms(atoms, {Dynamics::langevin, temperature, 0, damping_time}, 0.1);
    MdAnalysis analysis{.diffusion = true};
    if (k == 2) analysis.interface_axis = BoxAxis::x;  // which leaves two directions
    const Report report = run_with(md, analysis, {.steps = 6000, .measure_every = 1000});
    // Taking out the centre of mass, of mass M, subtracts kTτ/M.
    const double total_mass = static_cast<double>(atoms.size()) * 4 / 3;
    const auto exact = [&](double mass) {
      return temperature * damping_time * (1 / mass - 1 / total_mass);
    };
    check_result(report, "diffusion_constant_1", exact(1), 0.03);
    check_result(report, "diffusion_constant_2", exact(2), 0.03);
    check_result(report, "diffusion_constant", (2 * exact(1) + exact(2)) / 3, 0.02);
    CHECK(doubts(result_of(report, "diffusion_constant"), "Langevin"));
  }
}

TEST_CASE("the error of the diffusion constant covers that of random walks", "[md][analysis]") {
  constexpr std::size_t walkers = 64;
  constexpr std::size_t samples = 512;
  Coverage coverage;
  for (unsigned seed = 1; seed <= 200; ++seed) {
    // Steps of variance 1, in one dimension.
    const std::vector<double> steps = uniform_numbers(walkers * samples, std::sqrt(3.0), seed);
    std::vector<double> x(walkers * (samples + 1));
    detail::md_analysis::DisplacementAverages averages(1, 1, 1);
    for (std::size_t n = 1; n <= samples; ++n) {
      for (std::size_t i = n * walkers; i < (n + 1) * walkers; ++i)
        x[i] = x[i - walkers] + steps[i - walkers];
      for (std::size_t lag = 1; n % lag == 0; lag *= 2) {
        double square = 0;
        for (std::size_t i = n * walkers; i < (n + 1) * walkers; ++i)
          square += std::pow(x[i] - x[i - lag * walkers], 2) / walkers;
        averages.add(static_cast<Index>(n), static_cast<Index>(lag), std::array{square, 0.0});
      }
    }
    coverage.add(averages.diffusion_constant(0, 2.5).estimate, 0.5);
  }
  check_calibration(coverage);
}

TEST_CASE("a crystal has no reliable diffusion constant or viscosity", "[md][analysis]") {
  System md({}, {}, LennardJones{}, Crystal{{3, 3, 3}, 1.1, 0.5});
  const Report report = run_with(md, {.diffusion = true, .viscosity = true, .sample_every = 4},
                                 {.steps = 6000, .measure_every = 1000});
  CHECK(doubts(result_of(report, "diffusion_constant"), "solid"));
  CHECK(!report["viscosity"].reliable);
}

TEST_CASE("the Green-Kubo integral of noise has the right value and error", "[md][analysis]") {
  Coverage coverage;
  for (unsigned seed = 1; seed <= 150; ++seed)
    coverage.add(green_kubo_of_noise(3, 12000, seed).estimate, 3);
  check_calibration(coverage);

  // A weak, slow relaxation doubles the integral. The runs are 1000 of its decay times long, which
  // lifts it out of the noise.
  std::vector<Estimate> two_steps;
  for (unsigned seed = 1; seed <= 12; ++seed)
    two_steps.push_back(green_kubo_of_noise(2, 60000, seed, 1.0 / 30).estimate);
  const Estimate mean = combine(two_steps);
  CHECK(std::abs(mean.value - 4) < 4 * mean.error);
  CHECK(mean.error < 0.2);

  CHECK(doubts(green_kubo_of_noise(0.4, 12000, 1), "do not resolve"));
  CHECK(doubts(green_kubo_of_noise(1000, 2000, 1), "no plateau"));
  CHECK(std::isnan(green_kubo_of_noise(3, 10, 1).estimate.value));
}

TEST_CASE("the stress correlation is that of the pressure tensor's series", "[md][analysis]") {
  for (const Crystal& crystal : {Crystal{{3, 3, 3}}, Crystal{{8, 5}}}) {
    System md({}, {}, LennardJones{}, crystal);
    Wrapper wrapper(md, {.viscosity = true, .sample_every = 3});
    std::vector<PairMeasurement> series{md.measure()};
    std::vector<double> temperatures;
    for (int n = 0; n < 40; ++n) {
      wrapper.advance(3);
      series.push_back(md.measure());
    }
    for (std::size_t n = 0; n < series.size(); n += 8)
      temperatures.push_back(series[n].temperature);
    // Daivis and Evans's form: the product of the traceless tensors, over (d − 1)(d + 2).
    const int d = crystal.dimensions();
    const auto product = [&](const PairMeasurement& a, const PairMeasurement& b) {
      double total = -d * a.pressure * b.pressure;
      for (int k = 0; k < 6; ++k)
        total += (k < 3 ? 1 : 2) * a.pressure_tensor[k] * b.pressure_tensor[k];
      return total / ((d - 1) * (d + 2));
    };
    const ResultTable table = wrapper.describe().tables.at("stress_correlation")({});
    const double interval = 3 * md.parameters().dt;
    double integral = 0;
    for (std::size_t lag = 0; lag <= 8; ++lag) {
      std::vector<double> products;
      for (std::size_t n = 14; n < series.size(); ++n)
        products.push_back(product(series[n], series[n - lag]));
      CHECK(std::abs(table["correlation"][lag] - mean_of(products)) < 1e-11);
      if (lag > 0) integral += interval * (table["correlation"][lag - 1] + mean_of(products)) / 2;
      CHECK(std::abs(table["viscosity"][lag] -
                     integral * series[0].volume / mean_of(temperatures)) < 1e-10);
    }
  }
}

TEST_CASE("the density profile follows a drifting slab", "[md][analysis]") {
  // Planes at 3, 4, 5 and 6 along y, of which the outer two are of the second type.
  Atoms atoms = on_grid({{8, 4, 8}, {}, {0, 3, 0}}, {8, 4, 8}, 0);
  for (const Vector3& x : atoms.positions) atoms.types.push_back(std::abs(x[1] - 4.5) > 1 ? 2 : 1);
  atoms.box = {{8, 13.3, 8}, {}, {0, -2, 0}};
  atoms.velocities.assign(atoms.positions.size(), {0, 3, 0});
  System md = free_atoms(atoms, {}, 0.1);
  const Report report = run_with(
      md, {.viscosity = true, .interface_axis = BoxAxis::y, .structure_every = 5}, {.steps = 100});
  const ResultTable& table = report.tables.at("density_profile");
  const std::vector<double> y = table["position"];
  const double thickness = y[1] - y[0];
  const double plane = 1 / thickness;
  for (std::size_t k = 0; k < y.size(); ++k) {
    const auto holds = [&](double offset) {
      return std::abs(std::abs(y[k] - md.box().centre()[1]) - offset) < thickness / 2 ? plane : 0;
    };
    CHECK(std::abs(table["density_1"][k] - holds(0.5)) < 1e-9);
    CHECK(std::abs(table["density_2"][k] - holds(1.5)) < 1e-9);
    CHECK(std::abs(table["density"][k] - holds(0.5) - holds(1.5)) < 1e-9);
    CHECK(table["density_error"][k] < 1e-9);
  }
  // The only stress is the momentum flux along the normal.
  CHECK(std::abs(report["surface_tension"].value - 256 * 9.0 / (2 * 64)) < 1e-9);
  CHECK(std::isnan(report["viscosity"].value));
  CHECK(doubts(result_of(report, "viscosity"), "interface"));
}

TEST_CASE("the density profile of an open axis reaches the atoms outside the box",
          "[md][analysis]") {
  using namespace detail::md_analysis;
  Atoms atoms{{{2, 2, 10}, {}, {0, 0, 5}}, {{1, 1, 2.02}, {1, 1, 9.02}, {1, 1, 1e6}}};
  atoms.box.open[2] = true;
  const AtomBlock block{{}, 3, {0, 3}, atoms};
  KernelBatch<Fastest> kernels(Fastest{});
  SampledAtoms<Fastest> sampled({}, block, kernels);
  sampled.box = atoms.box;
  sampled.positions = to_buffer(Fastest{}, "positions", atoms.positions);
  sampled.compute_fractional();
  DensityProfile<Fastest> profile({}, block, {atoms.box, 2, 1});
  profile.sample(sampled);
  const ResultTable table = profile.table();
  REQUIRE(table.rows.size() == 130);
  for (std::size_t k = 0; k < table.rows.size(); ++k) {
    CHECK(std::abs(table["position"][k] - (2.05 + 0.1 * static_cast<double>(k))) < 1e-12);
    CHECK(table["density"][k] == (k == 0 || k == 70 ? 2.5 : 0));
  }
}

TEST_CASE("the surface tension of a tilted box is taken along the faces' normal",
          "[md][analysis]") {
  // The faces that the first edge joins have the normal (0.8, −0.6, 0), and are 8 apart.
  const PeriodicBox box{{10, 4, 5}, {3, 0, 0}};
  const Array<double, 6> pressure{1 + 0.64, 1 + 0.36, 1, -0.48, 0, 0};  // 1 + n n
  CHECK(std::abs(detail::md_analysis::surface_tension(box, 0, pressure) - 4) < 1e-12);
}

TEST_CASE("only an evident slab has an interface", "[md][analysis]") {
  const Crystal crystal{{5, 5, 5}};
  CHECK(interface_axis_of(slab(crystal, 0, 2)) == BoxAxis::x);
  CHECK(interface_axis_of(slab(crystal, 2, 5)) == BoxAxis::z);
  CHECK(interface_axis_of(slab(Crystal{{20, 10}}, 1, 2)) == BoxAxis::y);
  Atoms atoms = slab(crystal, 0, 1);
  CHECK(!interface_axis_of(atoms));
  atoms.box.open[1] = true;
  CHECK(interface_axis_of(atoms) == BoxAxis::y);
  atoms = slab(crystal, 0, 2);
  atoms.box.lengths[1] *= 2;
  CHECK(!interface_axis_of(atoms));  // a wire
  atoms.box.lengths[2] *= 2;
  CHECK(!interface_axis_of(atoms));  // a droplet
  for (unsigned seed = 1; seed <= 100; ++seed) {
    const int side = 1 + static_cast<int>(seed % 10);
    CHECK(!interface_axis_of(on_grid({{50, 50, 400}}, {side, side, side}, 100, seed)));  // a gas
  }
}

TEST_CASE("an empty analysis adds nothing, and a wrong one is refused", "[md][analysis]") {
  System md({}, {}, LennardJones{}, Crystal{{3, 3, 3}});
  Wrapper wrapper(md, {.from = 7, .wave_number = 3});
  wrapper.advance(20);
  CHECK(state_hash(wrapper) == state_hash(md));
  CHECK(wrapper.describe().parameters.size() == md.describe().parameters.size());
  CHECK(wrapper.describe().bytes == md.describe().bytes);
  CHECK(wrapper.describe().tables.empty());
  CHECK(wrapper.observe().size() == md.observe().size());
  CHECK(wrapper.findings().empty());

  CHECK_ERROR(InputError, "sample-every", Wrapper(md, {.diffusion = true, .sample_every = 0}));
  CHECK_ERROR(InputError, "wave-number", Wrapper(md, {.diffusion = true, .wave_number = 0}));
  CHECK_ERROR(InputError, "two dimensions",
              with_analysis({}, {.interface_axis = BoxAxis::z}, 100, 2));
  Wrapper bypassed(md, {.diffusion = true});
  md.advance(11);
  CHECK_ERROR(InputError, "has passed the sample", bypassed.advance(1));
}

TEST_CASE("the analyses' bits do not depend on the calls, the threads or a resume",
          "[md][analysis][bits]") {
  for (const bool has_interface : {false, true}) {
    const PairParameters<> parameters{.surroundings = {Dynamics::npt, 1.5, 2}};
    const Crystal crystal{{7, 7, 6}, 1.2, 1.5, {4, 1}};
    MdAnalysis analysis = everything;
    if (has_interface) analysis.interface_axis = BoxAxis::z;
    const auto make = [&] { return System({}, parameters, kob_andersen(), crystal); };
    constexpr Index total = 45;
    System whole = make();
    const Report expected = run_with(whole, analysis, {.steps = total});
    CHECK(result_of(expected, "pressure_xy").averaged);

    System plain = make();
    plain.advance(total);
    CHECK(state_hash(plain) == state_hash(whole));

    System cut = make();
    Wrapper wrapper(cut, analysis);
    for (Index steps = 0; steps < 10; ++steps) {
      wrapper.advance(steps);
      wrapper.findings();
    }
    CHECK(state_hash(wrapper) == expected.state_hash);

    const TemporaryFolder folder;
    for (const Index steps : {Index{3}, Index{6}, Index{21}, total}) {
      System leg = make();
      const Report report = run_with(
          leg, analysis, {.steps = steps, .out = folder / "run", .if_exists = IfExists::resume});
      if (steps < total) continue;
      CHECK(report.state_hash == expected.state_hash);
      for (const auto& [name, table] : expected.tables) {
        const ResultTable& resumed = report.tables.at(name);
        REQUIRE(resumed.rows.size() == table.rows.size());
        for (const std::string& column : table.columns)
          CHECK(hash_values(resumed[column]) == hash_values(table[column]));
      }
    }
    if constexpr (is_cpu<Fastest>) {
      using Space = std::conditional_t<is_cpu<Fastest>, Oracle, Fastest>;
      Md<Space, Integrator<Scheme>> serial({}, parameters, kob_andersen(), crystal);
      AnalysedMd<PairSystem<Space>&> one_thread(serial, analysis);
      one_thread.advance(total);
      CHECK(state_hash(one_thread) == expected.state_hash);
    }
  }
}

TEST_CASE("the liquid near its triple point has the known diffusion constant and viscosity",
          "[md][analysis][slow]") {
  constexpr double temperature = 0.722;
  constexpr Index warmup = 10000;
  System melt({}, {.surroundings = {Dynamics::nvt, 2}}, LennardJones{}, Crystal{{5, 5, 5}});
  melt.advance(2000);
  System md({}, {.surroundings = {Dynamics::nvt, temperature}}, LennardJones{}, melt.snapshot());
  PairSystem<Fastest>& liquid = md;
  AnalysedMd analysed(liquid, {.diffusion = true, .viscosity = true, .from = warmup});
  const Report report =
      run_model(analysed, {.steps = 410000, .measure_every = 100, .warmup = warmup});
  check_result(report, "viscosity", 3.3, 0.15, 0.1);
  // D depends on the size of the box, so the reference is for these 500 atoms: the slope between
  // the lags 2.5 and 5, over all origins of 150000 steps of LAMMPS with the same thermostat.
  check_result(report, "diffusion_constant", 0.0313, 0.0005, 0.0003);
  CHECK(report["viscosity"].reliable);
  CHECK(report["diffusion_constant"].reliable);
}

TEST_CASE("a liquid slab has the known surface tension and coexisting densities",
          "[md][analysis][slow]") {
  constexpr Index warmup = 20000;
  const Atoms start = slab(Crystal{{6, 6, 10}, 0.73, 0.8}, 2, 2.5);
  System md({}, {.truncation = Truncation::shifted, .surroundings = {Dynamics::nvt, 0.8}},
            LennardJones{}, start);
  const Report report = run_with(md, {.interface_axis = interface_axis_of(start), .from = warmup},
                                 {.steps = 170000, .measure_every = 20, .warmup = warmup});
  check_result(report, "surface_tension", 0.39, 0.02, 0.02);
  const ResultTable& table = report.tables.at("density_profile");
  std::vector<double> liquid;
  std::vector<double> vapour;
  for (const std::vector<double>& row : table.rows) {
    const double depth = std::abs(row[0] - md.box().centre()[2]);
    if (depth < 4) liquid.push_back(row[1]);
    if (depth > 14) vapour.push_back(row[1]);
  }
  // One layer has an error of 0.009 in the liquid and 0.002 in the vapour. These are means of
  // about 70 and 140 layers, of which the vapour's fluctuate together.
  CHECK(std::abs(mean_of(liquid) - 0.730) < 0.004);
  CHECK(std::abs(mean_of(vapour) - 0.020) < 0.003);
}

}  // namespace of_analyses
}  // namespace
