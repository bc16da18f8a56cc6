// SwendsenWang, against a plain labelling, against exact energies, and across backends.
#include <ergodyn/engines/coloured_sweep/quenched.hpp>
#include <ergodyn/models/ising/clusters.hpp>

#include "../../examples/heisenberg/clusters.hpp"
#include "../../examples/potts/clusters.hpp"
#include "../support/spaces.hpp"
#include "../support/spin_energies.hpp"

#include <map>

using namespace ergodyn;

namespace {

/// Lattices with sides of 2 and odd ones, with rows that straddle words, and with long offsets.
std::vector<SweepParameters<>> cluster_lattices() {
  const Offsets far{{0, 1}, {-1, 0}, {2, 1}, {-2, 1}, {1, 2}, {1, -2}, {3, 0}};
  return {{.size = {2}, .open = {false}},
          {.size = {331}, .open = {true}},
          {.size = {2, 2}, .open = {false, false}},
          {.size = {134, 36}, .open = {false, false}},
          {.size = {69, 9}, .offsets = triangular_offsets(), .open = {false, false}},
          {.size = {7, 5}, .offsets = triangular_offsets(), .open = {true, true}},
          {.size = {2, 9}, .offsets = square_with_diagonals_offsets(), .open = {false, true}},
          {.size = {37, 12}, .offsets = far, .open = {true, false}},
          {.size = {6, 2, 10}, .open = {false, false, false}},
          {.size = {4, 3, 2, 6}, .open = {false, true, false, false}}};
}

/// Gives each cluster 64 random bits. Its bonds depend on everything that a rule can see, but not
/// on chance.
struct PaintClusters {
  QuenchedView<int> on_bonds;
  QuenchedView<int> on_sites;
  int in_a_hundred;

  KOKKOS_FUNCTION bool joins(int quenched, const ClusterStep& at, std::uint64_t values) const {
    return (static_cast<std::uint64_t>(quenched + 17 * at.step + 29 * at.group + 43 * at.replica) +
            values % 100) %
               100 <
           static_cast<std::uint64_t>(in_a_hundred);
  }
  KOKKOS_FUNCTION static bool pins(int quenched, int x) { return (quenched + x) % 50 == 0; }

  KOKKOS_FUNCTION double bond_probability(const Bond<std::uint64_t>& bond) const {
    return joins(on_bonds(bond) + *on_sites.at(bond.sample, bond.other_number), bond,
                 bond.own + 2 * bond.other)
               ? 1
               : -1;
  }
  KOKKOS_FUNCTION float field_probability(const ClusterSite<std::uint64_t>& site) const {
    return pins(on_sites(site), site.position[0]) ? 1 : 0;
  }
  KOKKOS_FUNCTION std::uint64_t move(const ClusterSite<std::uint64_t>& /*site*/,
                                     Draws<>& draws) const {
    return std::uint64_t{draws.word()} << 32U | draws.block()[0];
  }
};

struct BelowAHundred {
  KOKKOS_FUNCTION int operator()(Draws<>& draws) const { return draws.below(100); }
};

/// Labels the clusters of PaintClusters by passing on the lowest label until nothing changes. The
/// ghost's is −1.
std::vector<Index> plain_labels(const SweepParameters<>& lattice, const PaintClusters& rule,
                                const ClusterStep& at, const std::vector<std::uint64_t>& values,
                                const std::vector<int>& on_bonds,
                                const std::vector<int>& on_sites) {
  const Offsets offsets = lattice.offsets.empty()
                              ? hypercubic_offsets(static_cast<int>(lattice.size.size()))
                              : lattice.offsets;
  std::vector<Index> labels(values.size());
  std::vector<std::pair<std::size_t, std::size_t>> bonds;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto number = static_cast<Index>(i);
    labels[i] = rule.pins(on_sites[i], static_cast<int>(number % lattice.size[0])) ? -1 : number;
    for (std::size_t k = 0; k < offsets.size(); ++k) {
      Index other = 0;
      Index stride = 1;
      bool exists = true;
      for (std::size_t axis = 0; axis < lattice.size.size(); stride *= lattice.size[axis++]) {
        const Index side = lattice.size[axis];
        const Index x = number / stride % side + offsets[k].values[axis];
        exists &= (x >= 0 && x < side) || !lattice.open.values[axis];
        other += (x + side) % side * stride;
      }
      const std::size_t j = to_size(other);
      if (exists &&
          rule.joins(on_bonds[i * offsets.size() + k] + on_sites[i], at, values[j] + 2 * values[i]))
        bonds.emplace_back(i, j);
    }
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const auto& [i, j] : bonds) {
      changed |= labels[i] != labels[j];
      labels[i] = labels[j] = std::min(labels[i], labels[j]);
    }
  }
  return labels;
}

/// The Ising rule, on sites of a byte.
struct FlipBytes {
  IsingClusters rule;

  KOKKOS_FUNCTION double bond_probability(const Bond<std::uint8_t>& bond) const {
    return bond.own == bond.other ? rule.activation : 0;
  }
  KOKKOS_FUNCTION double field_probability(const ClusterSite<std::uint8_t>& site) const {
    return site.own != 0 ? rule.ghost_activation : 0;
  }
  KOKKOS_FUNCTION std::uint8_t move(const ClusterSite<std::uint8_t>& site, Draws<>& draws) const {
    return rule.move({site, site.own != 0, {}, 0}, draws) ? 1 : 0;
  }
};

/// The bytes of the last lattice after six cluster updates, which are taken `at_once`.
template <class Space, class Site, class... Policies, class Rule>
std::string bytes_after_clusters(const SweepParameters<>& parameters, const Rule& rule,
                                 Index tile_sites, Index at_once) {
  ColouredSweep<Space, Site, Policies...> sweep({}, parameters);
  if constexpr (std::same_as<Site, heisenberg::Spin>) sweep.start(heisenberg::RandomSpin{});
  SwendsenWang clusters(sweep, tile_sites);
  while (sweep.step() < 6) clusters.advance(sweep, at_once, rule);
  const auto sites = sweep.sites(parameters.replicas - 1);
  return {reinterpret_cast<const char*>(sites.data()), sites.size() * sizeof(Site)};
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("clusters are those of a plain labelling", "[engines]", Spaces) {
  for (SweepParameters<> parameters : cluster_lattices()) {
    parameters.replicas = 4;
    parameters.replicas_per_sample = 2;
    parameters.groups = {5, 6};
    ColouredSweep<TestType, std::uint64_t> sweep({}, parameters);
    Quenched<int, TestType> on_bonds(sweep, "bonds", QuenchedOn::bonds);
    Quenched<int, TestType> on_sites(sweep, "sites", QuenchedOn::sites);
    on_bonds.draw(1, BelowAHundred{});
    on_sites.draw(1, BelowAHundred{});
    // Near the threshold of percolation, where clusters have every size.
    const auto offsets =
        static_cast<int>(std::max(parameters.size.size(), parameters.offsets.size()));
    const PaintClusters rule{on_bonds.view(), on_sites.view(), 85 / offsets};

    for (const Index tile_sites : {0, 1, 7, 100}) {
      INFO(join(parameters.size, "x") << ", in tiles of " << tile_sites);
      const Index lattice = (tile_sites + 5) % 8;
      const ClusterStep at{static_cast<int>(lattice % 2), static_cast<int>(lattice / 2),
                           static_cast<int>(lattice / 4), sweep.step()};
      const std::vector<std::uint64_t> before = sweep.sites(lattice);
      SwendsenWang(sweep, tile_sites).advance(sweep, 1, rule);
      const std::vector<std::uint64_t> after = sweep.sites(lattice);
      const std::vector<Index> labels = plain_labels(
          parameters, rule, at, before, on_bonds.values(at.sample), on_sites.values(at.sample));

      std::map<std::uint64_t, Index> label_of_value;
      Index wrong = 0;
      for (std::size_t i = 0; i < labels.size(); ++i) {
        const bool right =
            labels[i] < 0
                ? after[i] == before[i]
                : after[i] != before[i] && after[i] == after[to_size(labels[i])] &&
                      label_of_value.emplace(after[i], labels[i]).first->second == labels[i];
        wrong += right ? 0 : 1;
      }
      CHECK(wrong == 0);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("cluster updates do not depend on the backend, the tiles or the storage",
                        "[engines]", Spaces) {
  for (SweepParameters<> parameters : cluster_lattices()) {
    parameters.replicas = 2;
    const auto offsets = std::max(parameters.size.size(), parameters.offsets.size());
    const auto ising = IsingClusters::at(1.1 * static_cast<double>(offsets), 1, 0.02);
    const heisenberg::Clusters wolff{2.5F / static_cast<float>(offsets)};
    const auto bytes =
        bytes_after_clusters<Oracle, std::uint8_t>(parameters, FlipBytes{ising}, 0, 6);
    const auto vectors = bytes_after_clusters<Oracle, heisenberg::Spin>(parameters, wolff, 0, 6);
    for (const Index tile_sites : {0, 50}) {
      INFO(join(parameters.size, "x") << ", in tiles of " << tile_sites);
      CHECK((bytes_after_clusters<TestType, bool>(parameters, ising, tile_sites, 2) == bytes));
      CHECK((bytes_after_clusters<TestType, heisenberg::Spin, Layout<SoA>>(
                 parameters, wolff, tile_sites, 3) == vectors));
    }
  }
}

TEST_CASE("Potts clusters give the energy of the transfer matrix", "[engines][long]") {
  // A side of 2 has double bonds.
  for (const int length : {8, 2}) {
    ColouredSweep<Fastest, potts::Spin> sweep({}, {.size = {length, 4}, .replicas = 1024 / length});
    SwendsenWang clusters(sweep);
    const auto advance = [&](Index steps) {
      clusters.advance(sweep, steps, potts::Clusters{3, 0.875});
    };
    test::check_energy(sweep, advance, potts::Energy{}, test::exact_potts_energy(length, 0.875));
  }
}

TEST_CASE("Wolff's embedding gives the energy of the exact Heisenberg chain", "[engines][long]") {
  ColouredSweep<Fastest, heisenberg::Spin> sweep({},
                                                 {.size = {255}, .replicas = 4, .open = {true}});
  sweep.start(heisenberg::RandomSpin{});
  SwendsenWang clusters(sweep);
  const auto advance = [&](Index steps) {
    clusters.advance(sweep, steps, heisenberg::Clusters{2});
  };
  test::check_energy(sweep, advance, heisenberg::Energy{}, (0.5 - 1 / std::tanh(2.0)) * 254 / 255);
  float worst = 0;
  for (const heisenberg::Spin& spin : sweep.sites())
    worst = std::max(worst, std::abs(squared(spin) - 1));
  CHECK(worst < 1e-6F);
}

TEST_CASE("bad cluster updates are refused", "[engines]") {
  using Clusters = SwendsenWang<Fastest>;
  CHECK_ERROR(InputError, "2^32",
              Clusters::validate<bool>(SweepParameters<>{.size = {65536, 65536}}));
  CHECK(Clusters::validate<bool>(SweepParameters<>{.size = {8, 8}, .replicas = 3}) == 3 * 65 * 4);
  ColouredSweep<Fastest, potts::Spin> sweep({}, {.size = {8, 8}});
  SwendsenWang clusters(sweep);
  clusters.advance(sweep, 10, potts::Clusters{3, 1});
  CHECK_ERROR(InputError, "tile_sites", Clusters(sweep, -1));
  CHECK_ERROR(InputError, "steps", clusters.advance(sweep, -1, potts::Clusters{3, 1}));
  CHECK(sweep.step() == 10);
}
