// Swendsen and Wang, "Nonuniversal critical dynamics in Monte Carlo simulations".
//
// Clusters are found by union–find, and named by their first site, so that no bit depends on the
// order of the threads. A field is one more spin, number 0, that is bonded to all and never flips.
#pragma once

#include <ergodyn/engines/coloured_sweep/geometry.hpp>
#include <ergodyn/models/ising/flip_table.hpp>
#include <ergodyn/models/ising/forest.hpp>
#include <ergodyn/primitives/strided.hpp>

namespace ergodyn::detail::ising {

struct BondChances {
  std::uint64_t pair;
  std::uint64_t field;
};

/// What the four kernels of a step share. Site i is node i + 1.
template <class Generator>
struct Clusters {
  static constexpr unsigned to_field = 1U << most_axes;

  sweep::Lattices<bool> lattices;
  const BondChances* chances;  // for each group
  bool antiferromagnet;
  bool field_is_up;
  std::uint32_t* parents;
  std::uint8_t* marks;  // for each site: its bonds that are yet to be joined, then whether it flips
  Index step;

  struct Site {
    Index lattice;
    std::uint32_t number;
    Forest forest;
  };
  KOKKOS_FORCEINLINE_FUNCTION Site site_of(Index item) const {
    const Index sites = lattices.geometry.sites.cells();
    const Index lattice = item / sites;
    return {lattice,
            static_cast<std::uint32_t>(item - lattice * sites),
            {parents + lattice * (sites + 1)}};
  }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t node_at(const Coordinates& place) const {
    return static_cast<std::uint32_t>(lattices.geometry.sites.number_of(place)) + 1;
  }
};

/// Draws a site's bonds toward −x, −y, ... and the field. The first to a lower site is its parent.
template <class Generator>
struct DrawBonds : Clusters<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const auto [lattice, number, forest] = this->site_of(item);
    const sweep::Geometry& geometry = this->lattices.geometry;
    const auto window = this->lattices[lattice];
    const BondChances chance = this->chances[window.group];
    const Coordinates place = geometry.sites.at(number);
    const bool own = this->lattices.get(window, place);
    Draws<Generator> draws(window.key, number, this->step);
    draws.block();  // the cluster's coin
    const RandomBlock random = draws.block();

    std::uint32_t parent = number + 1;
    unsigned bonds = 0;
    ERGODYN_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      if (geometry.sites.size[axis] == 1 || random[axis] >= chance.pair) continue;
      const Coordinates other = geometry.beside(place, axis, -1);
      if ((this->lattices.get(window, other) != own) != this->antiferromagnet) continue;
      if (parent > number && place[axis] > 0) {
        parent = this->node_at(other);
      } else {
        bonds |= 1U << axis;
      }
    }
    if (chance.field > 0 && own == this->field_is_up && draws.block()[0] < chance.field)
      bonds |= this->to_field;
    if (number == 0) forest.parent[0] = 0;
    forest.parent[number + 1] = parent;
    this->marks[item] = static_cast<std::uint8_t>(bonds);
  }
};

template <class Generator>
struct JoinBonds : Clusters<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const unsigned bonds = this->marks[item];
    if (bonds == 0) return;
    const auto [lattice, number, forest] = this->site_of(item);
    const sweep::Geometry& geometry = this->lattices.geometry;
    const Coordinates place = geometry.sites.at(number);
    ERGODYN_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      if ((bonds >> axis & 1U) != 0)
        forest.join(number + 1, this->node_at(geometry.beside(place, axis, -1)));
    }
    if ((bonds & this->to_field) != 0) forest.join(number + 1, 0);
  }
};

template <class Generator>
struct TossCoins : Clusters<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const auto [lattice, number, forest] = this->site_of(item);
    const std::uint32_t root = forest.root(number + 1);
    Draws<Generator> draws(this->lattices.keys[lattice], Index{root} - 1, this->step);
    this->marks[item] = root != 0 && (draws.block()[0] & 1U) != 0 ? 1 : 0;
  }
};

/// One word of both colours.
template <class Generator>
struct FlipMarked : Clusters<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const sweep::Geometry& geometry = this->lattices.geometry;
    const Index lattice = item / geometry.words.cells();
    const Coordinates word = geometry.words.at(item % geometry.words.cells());
    const int x = 64 * geometry.x_of(word);
    const Coordinates first = geometry.with_x(word, x);
    const std::uint8_t* const mark =
        this->marks + lattice * geometry.sites.cells() + geometry.sites.number_of(first);
    const int pairs = math::min(32, (geometry.x_of(geometry.sites.size) - x) / 2);
    bits::Word even = 0;
    bits::Word odd = 0;
    for (int lane = 0; lane < pairs; ++lane) {
      even |= bits::Word{mark[2 * lane]} << lane;
      odd |= bits::Word{mark[2 * lane + 1]} << lane;
    }
    this->lattices[lattice].at(sweep::colour_of(first), word) ^= even;
    this->lattices[lattice].at(1 - sweep::colour_of(first), word) ^= odd;
  }
};

inline constexpr Index most_cluster_sites = (Index{1} << 32) - 2;
inline constexpr double cluster_bytes_a_site = 5;

template <class Space, class Generator>
class SwendsenWang {
 public:
  template <class Parameters>
  SwendsenWang(const Space& space, const sweep::Lattices<bool>& lattices, const Parameters& model)
      : space_(space),
        sites_(lattices.count * lattices.geometry.sites.cells()),
        parents_(
            allocate<std::uint32_t>(space, "ergodyn::ising::parents", sites_ + lattices.count)),
        marks_(allocate<std::uint8_t>(space, "ergodyn::ising::marks", sites_)) {
    std::vector<BondChances> chances;
    for (const double temperature : model.temperatures) {
      const auto bond = [&](double strength) {
        return threshold_of(-std::expm1(-2 * std::abs(strength) / temperature));
      };
      chances.push_back({bond(model.coupling), bond(model.field)});
    }
    chances_ = to_buffer(space, "ergodyn::ising::chances", chances);
    clusters_ = {lattices,        chances_.data(), model.coupling<0, model.field> 0,
                 parents_.data(), marks_.data(),   0};
  }

  void advance(Range steps) {
    const Index words = clusters_.lattices.count * clusters_.lattices.geometry.words.cells();
    for (clusters_.step = steps.begin; clusters_.step < steps.end(); ++clusters_.step) {
      for_each(space_, "ergodyn::ising::bonds", sites_, DrawBonds<Generator>{clusters_});
      for_each(space_, "ergodyn::ising::join", sites_, JoinBonds<Generator>{clusters_});
      for_each(space_, "ergodyn::ising::coins", sites_, TossCoins<Generator>{clusters_});
      for_each(space_, "ergodyn::ising::flip", words, FlipMarked<Generator>{clusters_});
    }
  }

 private:
  Space space_;
  Index sites_;
  Buffer<std::uint32_t, Space> parents_;
  Buffer<std::uint8_t, Space> marks_;
  Buffer<BondChances, Space> chances_;
  Clusters<Generator> clusters_{};
};

}  // namespace ergodyn::detail::ising
