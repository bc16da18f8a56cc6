// Benchmarks SU(2) through its public interface, at β = 2.5. An item is one link. Names end in the
// side of the lattice.
#include <ergodyn/su2.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

template <class... Policies>
void add_model(const std::string& name, Index side) {
  for (const std::string work : {"heat_bath", "overrelax", "plaquette"}) {
    add(concat(work, '/', name, '/', side), [=](benchmark::State& state) {
      std::optional<Su2<Space, Policies...>> model;
      const double bytes = bytes_allocated([&] {
        model.emplace(Space{}, GaugeParameters{.size = {side, side, side, side}, .beta = 2.5});
        model->plaquette();
      });
      model->advance(10);
      constexpr int sweeps = 4;
      const Index links = 4 * side * side * side * side;
      // With one pass per colour, eight links move through memory for each link that is updated.
      const double link = (std::same_as<Policies, Precision<float>> || ...) ? 16 : 32;
      time(state, sweeps * links, Bound::bytes(work == "plaquette" ? link : 8 * link), [&] {
        for (int sweep = 0; sweep < sweeps; ++sweep) {
          if (work == "heat_bath") model->advance(1);
          if (work == "overrelax") model->overrelax();
          if (work == "plaquette") model->plaquette();
        }
      });
      state.counters["bytes_per_link"] = bytes / static_cast<double>(links);
    });
  }
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  using namespace ergodyn;
  const Index side = is_cpu<bench::Space> ? 32 : 48;
  for (const Index l : {side / 2, side, side * 7 / 4}) {
    bench::add_model<Precision<float>>("float", l);
    bench::add_model<>("double", l);
  }
  bench::add_model<Precision<float>, Layout<AoS>>("float_aos", side);
  return bench::run(argc, argv);
}
