// The spin glass that docs/reference/lattices.md quotes, against an enumeration of its states.
#include <ergodyn/engines/coloured_sweep/quenched.hpp>
#include <ergodyn/engines/coloured_sweep/tempering.hpp>

#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

struct GlassHeatBath {
  QuenchedView<float> coupling;
  Array<float, 2> beta;  // of each group

  KOKKOS_FUNCTION float field(const Neighbourhood<bool>& site) const {
    float sum = 0;
    for (int n = 0; n < site.count; ++n)
      sum += site.neighbours[n] ? coupling(site, n) : -coupling(site, n);
    return sum;
  }
  KOKKOS_FUNCTION bool operator()(const Neighbourhood<bool>& site, Draws<>& draws) const {
    return draws.uniform_float() < 1 / (1 + math::exp_float(-2 * beta[site.group] * field(site)));
  }
  KOKKOS_FUNCTION float energy(const Neighbourhood<bool>& site) const {
    return (site.own ? -0.5F : 0.5F) * field(site);
  }
};

struct Normal {
  KOKKOS_FUNCTION float operator()(Draws<>& draws) const {
    return static_cast<float>(draws.normal());
  }
};

struct SpinOverlap {
  KOKKOS_FUNCTION int operator()(const Neighbourhood<bool>& a, const Neighbourhood<bool>& b) const {
    return a.own == b.own ? 1 : -1;
  }
};

/// The thermal mean of the squared overlap of two replicas, for these bonds of a 3 × 3 lattice.
double exact_squared_overlap(const std::vector<float>& bonds) {
  std::array<double, 81> correlations{};
  double partition_function = 0;
  for (int state = 0; state < 512; ++state) {
    const auto spin = [&](int site) { return 2 * (state >> site & 1) - 1; };
    double energy = 0;
    for (int bond = 0; bond < 27; ++bond) {
      const int x = (bond / 3 + (bond % 3 != 1 ? 1 : 0)) % 3;
      const int y = (bond / 9 + (bond % 3 != 0 ? 1 : 0)) % 3;
      energy -= static_cast<double>(bonds[to_size(bond)]) * spin(bond / 3) * spin(x + 3 * y);
    }
    const double weight = std::exp(-energy);
    partition_function += weight;
    for (int pair = 0; pair < 81; ++pair)
      correlations.at(to_size(pair)) += weight * spin(pair / 9) * spin(pair % 9);
  }
  double sum = 0;
  for (const double correlation : correlations)
    sum += std::pow(correlation / partition_function, 2);
  return sum;
}

}  // namespace

TEST_CASE("the manual's spin glass has the overlaps of its bonds", "[engines][long]") {
  using Space = Fastest;
  ColouredSweep<Space, bool> sweep({}, {.size = {3, 3},
                                        .replicas = 2000,
                                        .groups = {0, 1},
                                        .offsets = triangular_offsets(),
                                        .replicas_per_sample = 2});
  Quenched<float, Space> couplings(sweep, "couplings", QuenchedOn::bonds);
  couplings.draw(1, Normal{});

  const ParallelTempering<Space> tempering(sweep, {1.0, 2.0}, 5);
  tempering.advance(sweep, 100, GlassHeatBath{couplings.view(), {1.0, 0.5}});
  const std::vector<Index> overlaps = sweep.sum_pairs(SpinOverlap{});

  std::vector<double> deviations;
  deviations.reserve(1000);
  for (Index sample = 0; sample < 1000; ++sample)
    deviations.push_back(std::pow(overlaps[to_size(2 * sample)], 2) -
                         exact_squared_overlap(couplings.values(sample)));
  const double error = standard_deviation(deviations) / std::sqrt(999);
  CHECK(error < 1.2);  // of a mean near 50
  CHECK(std::abs(mean_of(deviations)) < 4 * error);
}
