// Times molecular dynamics through its public interface, in atom steps a second. Most systems are
// LAMMPS's melt benchmark: fcc at a density of 0.8442 and T = 1.44, timed after 150 steps. Each
// benchmark's name ends with its number of atoms.
//
// The metal is timed only if ERGODYN_EAM_FILE names a potential for copper, such as LAMMPS's
// Cu_u3.eam.
#include <ergodyn/md.hpp>

#include <random>

#include "harness.hpp"

namespace ergodyn::bench {

/// Times a model, 150 steps at a time. `flops` is an estimate for one atom step.
inline void time_steps(benchmark::State& state, PairSystem<Space>& model, double flops) {
  constexpr Index steps = 150;
  const Index builds = model.list_builds();
  const Index first = model.step();
  time(state, steps * model.atoms(), Bound::flops(flops), [&] { model.advance(steps); });
  state.counters["steps_per_list"] =
      static_cast<double>(model.step() - first) /
      static_cast<double>(std::max<Index>(1, model.list_builds() - builds));
}

/// 90 listed neighbours, at 20 operations each, which cost half as much in float.
template <class... Policies>
constexpr double melt_flops = 90 * 20 *
                              ((std::same_as<Policies, Precision<Mixed>> || ...) ? 0.5 : 1);

/// Registers one benchmark of the melt. `shuffled` starts from atoms in a random order.
template <class... Policies, class Potential = LennardJones>
void add_model(const std::string& name, const Crystal& crystal,
               const PairParameters<Leapfrog>& parameters = {}, bool shuffled = false,
               const Potential& potential = {}) {
  add(concat(name, '/', crystal.size()), [=](benchmark::State& state) {
    std::optional<Md<Space, Policies...>> model;
    const double bytes =
        bytes_allocated([&] { model.emplace(Space{}, parameters, potential, crystal); });
    if (shuffled) {  // as after a long run without sorting
      Atoms atoms = model->snapshot();
      std::shuffle(atoms.positions.begin(), atoms.positions.end(), std::mt19937_64(1));
      model.emplace(Space{}, parameters, potential, atoms);
    }
    time_steps(state, *model, melt_flops<Policies...>);
    state.counters["bytes_per_atom"] = bytes / static_cast<double>(model->atoms());
  });
}

/// Lennard-Jones with the mean of the two atoms' diameters as σ, as a user would write it.
struct Polydisperse {
  static constexpr std::array reads{"diameter"};

  template <class Real>
  KOKKOS_FUNCTION PairTerm<Real> operator()(Real r2, Array<Real, 1> a, Array<Real, 1> b) const {
    const Real sigma = (a[0] + b[0]) / 2;
    const Real inverse = reciprocal(r2);
    const Real s2 = sigma * sigma * inverse;
    const Real s6 = s2 * s2 * s2;
    return {4 * s6 * (s6 - 1), (48 * s6 - 24) * s6 * inverse};
  }
};

/// The melt with diameters from 0.95 to 1.05 and the same cutoff, under weak gravity.
template <class... Policies>
void add_polydisperse(const std::string& name, const Crystal& crystal) {
  add(concat(name, '/', crystal.size()), [=](benchmark::State& state) {
    Atoms atoms = crystal.atoms();
    for (Index i = 0; i < atoms.size(); ++i)
      atoms.properties["diameter"].push_back(0.95 + 0.1 * Draws(random_key(1), i).uniform());
    Md<Space, Policies...> model({}, {}, Forces(Polydisperse{}, Gravity{{0, 0, -0.001}}), atoms);
    time_steps(state, model, melt_flops<Policies...>);
  });
}

/// LAMMPS's metal benchmark: copper that starts at 1600 K and so settles near 800 K, in steps of 5
/// fs.
template <class... Policies>
void add_copper(const std::string& name, const std::string& file, Index side) {
  const Crystal crystal{
      .cells = {side, side, side}, .density = 8.9356, .temperature = 1600, .masses = {63.55}};
  add(concat(name, '/', crystal.size()), [=](benchmark::State& state) {
    Md<Space, Policies...> model({}, {.dt = 0.005, .units = Units::metal},
                                 Eam(Space{}, read_eam(file, {"Cu"})), crystal);
    time_steps(state, model, 2 * melt_flops<Policies...>);
  });
}

/// LAMMPS's chain benchmark: Kremer and Grest's melt with chains of 100 beads. They start folded on
/// a cubic lattice, and are timed after 3000 steps.
inline void add_polymers(const std::string& name, Index side, Dynamics dynamics) {
  add(concat(name, '/', side * side * side), [=](benchmark::State& state) {
    const double spacing = std::cbrt(1 / 0.85);
    const double length = spacing * static_cast<double>(side);
    Atoms atoms{.box = {{length, length, length}}, .temperature = 1};
    const auto folded = [&](Index k) { return k / side % 2 == 0 ? k % side : side - 1 - k % side; };
    for (Index i = 0; i < side * side * side; ++i) {
      const Array<Index, 3> site{folded(i), folded(i / side), i / side / side};
      atoms.positions.push_back(times(spacing, vector_cast<double>(site)));
      if (i % 100 != 0) atoms.bonds.groups.push_back({{i - 1, i}});
    }
    const auto model_of = [&](Dynamics with) {
      return Md<Space>({},
                       {.cutoff = 1.122462,
                        .truncation = Truncation::shifted,
                        .dt = 0.012,
                        .surroundings = {with, 1, 0, with == dynamics ? 10.0 : 1.0}},
                       Forces(LennardJones{}, Bonds(Fene{})), atoms);
    };
    Md<Space> model = model_of(Dynamics::nvt);
    model.advance(3000);
    atoms = model.snapshot();
    model = model_of(dynamics);
    time_steps(state, model, 16 * 20 + 2 * 40);  // 16 listed neighbours, and two bonds
  });
}

/// Replicas of 864 atoms in one PairBatch.
inline void add_replicas(Index replicas, Dynamics dynamics) {
  const Crystal crystal{.cells = {6, 6, 6}};
  add(concat("replicas_", replicas, '_', dynamics_names[static_cast<std::size_t>(dynamics)], '/',
             crystal.size()),
      [=](benchmark::State& state) {
        constexpr Index steps = 1000;
        PairBatch<Space> batch(Space{});
        for (Index i = 0; i < replicas; ++i)
          batch.add(Md<Space>({}, {.surroundings = {dynamics, 1.44}, .seed = to_size(i)},
                              LennardJones{}, crystal));
        time(state, steps * replicas * crystal.size(), Bound::flops(melt_flops<>),
             [&] { batch.advance(steps); });
      });
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  using namespace ergodyn;
  using bench::add_model;
  const bool cpu = is_cpu<bench::Space>;
  const auto melt = [](Index side) { return Crystal{.cells = {side, side, side}}; };
  for (const Index side : cpu ? std::vector<Index>{20, 43} : std::vector<Index>{20, 40, 64, 138}) {
    add_model("double", melt(side));
    add_model<Precision<Mixed>>("mixed", melt(side));
  }
  const Crystal usual = melt(cpu ? 20 : 64);
  for (const double skin : {0.3, 0.4, 0.5, 0.6})
    add_model(concat("skin_", skin), usual, {.skin = skin});
  add_model<Neighbours<CellSearch>>("cells", usual);
  add_model<Layout<AoS>>("aos", usual);
  add_model("unsorted", usual, {.tuning = {.sort = false}});
  add_model("unsorted_shuffled", usual, {.tuning = {.sort = false}}, true);
  for (const Dynamics dynamics : {Dynamics::langevin, Dynamics::nvt, Dynamics::npt}) {
    add_model(dynamics_names[static_cast<std::size_t>(dynamics)], usual,
              {.surroundings = {dynamics, 0.72, 0.7}});
  }
  bench::add_replicas(1, Dynamics::nve);
  for (const Index replicas : cpu ? std::vector<Index>{1} : std::vector<Index>{1, 9, 256})
    bench::add_replicas(replicas, Dynamics::nvt);
  add_model("kob_andersen", {usual.cells, 1.2, 1, {4, 1}}, {}, false, kob_andersen());
  bench::add_polydisperse("diameters_and_field", usual);
  bench::add_polydisperse<Precision<Mixed>>("diameters_and_field_mixed", usual);
  bench::add_polymers("polymers", cpu ? 32 : 100, Dynamics::langevin);
  bench::add_polymers("polymers_nve", cpu ? 32 : 100, Dynamics::nve);
  if (const char* file = std::getenv("ERGODYN_EAM_FILE")) {
    bench::add_copper("copper", file, usual.cells[0]);
    bench::add_copper<Precision<Mixed>>("copper_mixed", file, usual.cells[0]);
  }
  return bench::run(argc, argv);
}
