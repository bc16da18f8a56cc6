// Benchmarks of dendrites, through the public interface. An item is one step of one cell, and a
// name ends in the size of the grid. A GPU skips work far from a front, so before it is timed the
// crystal grows from its corner until its arms reach about half way across.
#include <ergodyn/dendrite.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

template <class Real>
void add_melt(const std::vector<Index>& size) {
  add(concat(detail::name_of<Real>(), '/', join(size, "x")), [=](benchmark::State& state) {
    const DendriteParameters melt{.size = size, .dx = 0.8, .undercooling = 0.65, .diffusivity = 2};
    std::optional<Dendrite<Space, Precision<Real>>> model;
    const double bytes = bytes_allocated([&] { model.emplace(Space{}, melt); });
    model->advance(melt.steps_for((size.size() == 3 ? 0.5 : 1.2) * static_cast<double>(size[0])));
    state.counters["tip_share"] = model->measure().tip_position / melt.wall_distance();
    state.counters["solid_fraction"] = model->measure().solid_fraction;
    const double cells = model->describe().work_per_step;
    constexpr Index steps = 100;
    time(state, steps * static_cast<Index>(cells), Bound::bytes(4 * sizeof(Real)),
         [&] { model->advance(steps); });
    state.counters["bytes_per_cell"] = bytes / cells;
  })->Iterations(5);
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  using namespace ergodyn;
  const bool cpu = is_cpu<bench::Space>;
  const Index side = cpu ? 128 : 512;
  bench::add_melt<float>(std::vector(3, side));
  bench::add_melt<float>(std::vector(3, side / 2));
  bench::add_melt<double>(std::vector(3, side / 2));
  bench::add_melt<float>(std::vector(2, 4 * side));
  bench::add_melt<double>(std::vector(2, 4 * side));
  return bench::run(argc, argv);
}
