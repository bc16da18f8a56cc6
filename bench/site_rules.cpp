// Benchmarks users' rules on a ColouredSweep: the Potts and Heisenberg examples. An item is one
// update of a site. To time a rule of your own, copy a line of add_all.
#include "../examples/heisenberg/heisenberg.hpp"
#include "../examples/potts/potts.hpp"
#include "harness.hpp"

#include <random>

namespace ergodyn::bench {

constexpr bool on_cpu = is_cpu<Space>;

/// Times `rule`, from the sites that `start` sets, and reports the mean of `energy` as a check.
template <class Site, class... Policies, class Start, class Rule, class Energy>
void add_rule(const std::string& name, const SweepParameters<>& parameters, const Start& start,
              const Rule& rule, const Energy& energy) {
  add(concat(name, '/', join(parameters.size, "x"), '/', parameters.replicas),
      [=](benchmark::State& state) {
        ColouredSweep<Space, Site, Policies...> lattice(Space{}, parameters);
        const Index sites = lattice.site_count() * parameters.replicas;
        const Index steps = std::clamp<Index>((Index{1} << (on_cpu ? 24 : 32)) / sites, 1, 1000);
        lattice.start(start);
        lattice.advance(on_cpu ? 30 : 300, rule);
        // At the least, a sweep reads and writes each site once.
        time(state, steps * sites, Bound::bytes(2 * sizeof(Site)),
             [&] { lattice.advance(steps, rule); });
        state.counters["energy"] =
            lattice.sum(energy)[0] / static_cast<double>(lattice.site_count());
      });
}

/// The Potts rule as it would be without `count_equal`.
struct PottsByLoop : potts::Metropolis {
  KOKKOS_FUNCTION potts::Spin operator()(const Neighbourhood<potts::Spin>& site,
                                         Draws<>& draws) const {
    const auto proposed = draws.below<potts::Spin>(states);
    int gain = 0;
    for (const potts::Spin other : site) gain += int{other == proposed} - int{other == site.own};
    return draws.uniform_float() < math::exp_float(beta * static_cast<float>(gain)) ? proposed
                                                                                    : site.own;
  }
};

/// The peer on a CPU: the same Potts model as a plain loop, with the standard library's generator.
void add_plain_potts(int side, float beta) {
  add(concat("potts/plain/", side, 'x', side), [=](benchmark::State& state) {
    std::vector<std::uint8_t> spins(to_size(Index{side} * side));
    const auto at = [&](int x, int y) -> std::uint8_t& {
      return spins[to_size(Index{detail::wrapped(y, side)} * side + detail::wrapped(x, side))];
    };
    std::array<float, 9> chance{};
    for (int gain = -4; gain <= 4; ++gain)
      chance.at(to_size(gain + 4)) = std::exp(beta * static_cast<float>(gain));
    std::mt19937 generator(1);
    time(state, Index{side} * side, Bound::bytes(2), [&] {
      for (int row = 0; row < 2 * side; ++row) {
        const int y = row % side;
        for (int x = (y + row / side) % 2; x < side; x += 2) {
          const std::uint64_t random = 3 * std::uint64_t{generator()};
          const auto proposed = static_cast<std::uint8_t>(random >> 32U);
          int gain = 0;
          for (const int other : {at(x - 1, y), at(x + 1, y), at(x, y - 1), at(x, y + 1)})
            gain += int{other == proposed} - int{other == at(x, y)};
          const float uniform = 0x1p-32F * static_cast<float>(static_cast<std::uint32_t>(random));
          at(x, y) = uniform < chance[to_size(gain + 4)] ? proposed : at(x, y);
        }
      }
    });
  });
}

/// The Heisenberg model as a plain loop, with the standard library's generator and functions.
void add_plain_heisenberg(int side, float beta) {
  add(concat("heisenberg/plain/", side, 'x', side, 'x', side), [=](benchmark::State& state) {
    std::vector<heisenberg::Spin> spins(to_size(Index{side} * side * side), {0, 0, 1});
    const auto at = [&](int x, int y, int z) -> heisenberg::Spin& {
      using detail::wrapped;
      return spins[to_size((wrapped(z, side) * side + wrapped(y, side)) * side + wrapped(x, side))];
    };
    std::mt19937 generator(1);
    const auto uniform = [&] { return 0x1p-32F * static_cast<float>(generator()); };
    time(state, std::ssize(spins), Bound::bytes(24), [&] {
      for (int row = 0; row < 2 * side * side; ++row) {
        const int y = row % side;
        const int z = row / side % side;
        for (int x = (y + z + row / side / side) % 2; x < side; x += 2) {
          const float c = 2 * uniform() - 1;
          const float angle = 6.2831853F * uniform();
          const float radius = std::sqrt(1 - c * c);
          const heisenberg::Spin proposed{radius * std::cos(angle), radius * std::sin(angle), c};
          const heisenberg::Spin field = at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) +
                                         at(x, y + 1, z) + at(x, y, z - 1) + at(x, y, z + 1);
          if (uniform() < std::exp(beta * dot(difference(proposed, at(x, y, z)), field)))
            at(x, y, z) = proposed;
        }
      }
    });
  });
}

void add_all() {
  const potts::Metropolis potts_rule{3, 1 / 1.2F};
  const auto add_potts = [&](const SweepParameters<>& parameters) {
    add_rule<potts::Spin>("potts", parameters, potts_rule, potts_rule, potts::Energy{});
  };
  const Index side = on_cpu ? 1024 : 16384;
  add_potts({.size = {side, side}});
  add_potts({.size = {side - 2, side}});  // rows that are not a whole number of wide loads
  add_potts({.size = {64, 64}, .replicas = on_cpu ? 64 : 4096});
  add_rule<potts::Spin>("potts/by-loop", {.size = {side, side}}, PottsByLoop{potts_rule},
                        PottsByLoop{potts_rule}, potts::Energy{});
  if (on_cpu) add_plain_potts(static_cast<int>(side), potts_rule.beta);

  using heisenberg::Spin;
  const SweepParameters<> cube{.size = std::vector<Index>(3, on_cpu ? 128 : 512)};
  const heisenberg::Metropolis rule{0.5};
  add_rule<Spin>("heisenberg/aos", cube, heisenberg::RandomSpin{}, rule, heisenberg::Energy{});
  add_rule<Spin, Layout<SoA>>("heisenberg/soa", cube, heisenberg::RandomSpin{}, rule,
                              heisenberg::Energy{});
  if (on_cpu) add_plain_heisenberg(static_cast<int>(cube.size[0]), rule.beta);
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  ergodyn::bench::add_all();
  return ergodyn::bench::run(argc, argv);
}
