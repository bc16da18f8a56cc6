// Times molecular dynamics through its public interface, in atom steps a second. The system is
// LAMMPS's melt benchmark: fcc at a density of 0.8442 and T = 1.44, timed after 150 steps. Each
// benchmark's name ends with its number of atoms.
#include <ergodyn/md.hpp>

#include <random>

#include "harness.hpp"

namespace ergodyn::bench {

/// Registers one benchmark. `shuffled` starts from atoms in a random order.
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
    constexpr Index steps = 150;
    const Index builds = model->list_builds();
    // An estimate: 90 listed neighbours, at 20 operations each, which cost half as much in float.
    const double flops = 90 * 20 * ((std::same_as<Policies, Precision<Mixed>> || ...) ? 0.5 : 1);
    time(state, steps * model->atoms(), Bound::flops(flops), [&] { model->advance(steps); });
    state.counters["bytes_per_atom"] = bytes / static_cast<double>(model->atoms());
    state.counters["steps_per_list"] =
        static_cast<double>(model->step()) /
        static_cast<double>(std::max<Index>(1, model->list_builds() - builds));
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
  add_model("kob_andersen", {usual.cells, 1.2, 1, {4, 1}}, {}, false, kob_andersen());
  return bench::run(argc, argv);
}
