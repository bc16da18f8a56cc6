// The cluster update of Swendsen and Wang, "Nonuniversal critical dynamics in Monte Carlo
// simulations", for the Ising model.
//
// A step activates each satisfied bond with probability 1 − exp(−2|J|/T), finds the connected
// clusters by parallel union–find, and flips each cluster with probability ½. That takes four
// kernels: DrawBonds, JoinBonds, MarkFlips and FlipMarked. A cluster's root is always its lowest
// site, whose coin decides the flip, so the result does not depend on the order of the threads. A
// field is a ghost spin, node 0, that couples to every site and never flips.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>
#include <ergodyn/models/ising/flip.hpp>
#include <ergodyn/primitives/buffer.hpp>

namespace ergodyn::detail::ising {

/// Lock-free union–find over nodes numbered from 0. A parent is always lower than its child, so the
/// root of a set is its lowest node.
struct UnionFind {
  volatile std::uint32_t* parent;

  /// Finds the root of a node's set, and shortens the path to it.
  KOKKOS_FUNCTION std::uint32_t root(std::uint32_t node) const {
    for (std::uint32_t parent_node = parent[node]; parent_node != node;) {
      const std::uint32_t next = parent[parent_node];
      if (next != parent_node)
        parent[node] = next;  // any ancestor will do, so a race here does no harm
      node = parent_node;
      parent_node = next;
    }
    return node;
  }

  /// Merges the sets of two nodes. It retries if another thread has moved a root meanwhile.
  KOKKOS_FUNCTION void join(std::uint32_t a, std::uint32_t b) const {
    for (a = root(a), b = root(b); a != b; a = root(a), b = root(b)) {
      const std::uint32_t high = math::max(a, b);
      auto* const link = const_cast<std::uint32_t*>(parent + high);
      if (Kokkos::atomic_compare_exchange(link, high, math::min(a, b)) == high) return;
    }
  }
};

/// The probabilities, times 2^32, of activating a satisfied bond to a neighbour and to the field.
struct BondThresholds {
  std::uint64_t pair;
  std::uint64_t field;
};

/// The arguments that the four kernels share. Site i of a lattice is node i + 1 of its UnionFind.
template <class Generator>
struct ClusterData {
  // A site's byte in `flags`: bits 0 to 3 are its active bonds along each axis that JoinBonds has
  // yet to merge. The next three are these.
  static constexpr unsigned flip_bit = 1U << max_axes;  // the site is to be flipped
  static constexpr unsigned coin_bit = 2 * flip_bit;    // if the site is a root, its cluster flips
  static constexpr unsigned field_bond_bit = 2 * coin_bit;  // it is bonded to the ghost spin

  sweep::BatchView<bool> lattices;
  const BondThresholds* thresholds;  // for each group
  unsigned ferromagnet;              // 0 or 1
  unsigned field_is_up;              // 0 or 1
  std::uint32_t* parents;            // each lattice's UnionFind: the ghost spin, and then the sites
  std::uint8_t* flags;
  Index step;

  struct Site {
    Index lattice;
    std::uint32_t number;
    UnionFind sets;
  };
  /// Decodes an index that runs over the sites of all the lattices.
  KOKKOS_FORCEINLINE_FUNCTION Site site_of(Index item) const {
    const Index sites = lattices.geometry.sites.cells();
    const Index lattice = lattices.count > 1 ? item / sites : 0;
    return {lattice,
            static_cast<std::uint32_t>(item - lattice * sites),
            {parents + lattice * (sites + 1)}};
  }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t node_at(const Coordinates& position) const {
    return static_cast<std::uint32_t>(lattices.geometry.sites.number_of(position)) + 1;
  }
};

/// Reads, as 0 or 1, the spins of the row along x that passes through a site.
class SpinRow {
 public:
  SpinRow() = default;
  KOKKOS_FORCEINLINE_FUNCTION SpinRow(const sweep::Geometry& geometry,
                                      const sweep::LatticeView<bool>& view,
                                      const Coordinates& site) {
    const Coordinates first = geometry.with_x(site, 0);
    even_ = &view.at(sweep::colour_of(first), first);
    odd_ = &view.at(1 - sweep::colour_of(first), first);
  }

  KOKKOS_FORCEINLINE_FUNCTION unsigned operator[](int x) const {
    return ((x & 1) != 0 ? +odd_ : +even_)[x >> 6] >> (x >> 1 & 31) & 1U;
  }

 private:
  const bits::Word* even_ = nullptr;
  const bits::Word* odd_ = nullptr;
};

/// Kernel that draws, for `length` consecutive sites of a row, the coin and the bonds toward −x,
/// −y, ... and to the field. A site's first active bond to a lower site sets its parent at once,
/// which leaves fewer bonds for JoinBonds.
template <class Generator>
struct DrawBonds : ClusterData<Generator> {
  int length;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const sweep::Geometry& geometry = this->lattices.geometry;
    const auto [lattice, first, sets] = this->site_of(item * length);
    const auto view = this->lattices[lattice];
    const BondThresholds threshold = this->thresholds[view.group];
    const Coordinates position = geometry.sites.at(first);
    const int side = geometry.x_of(geometry.sites.size);
    const auto in_use = [&](int axis) {
      return axis == 0 || (geometry.dimensions > 1 && geometry.sites.size[axis] > 1);
    };

    Array<SpinRow, max_axes> rows;
    Array<std::uint32_t, max_axes> back{1, 0, 0, 0};  // node − back[axis] is the previous neighbour
    ERGODYN_UNROLL
    for (int axis = 0; axis < max_axes; ++axis) {
      if (!in_use(axis)) continue;
      const Coordinates other = axis == 0 ? position : geometry.shifted(position, axis, -1);
      rows[axis] = {geometry, view, other};
      if (axis > 0) back[axis] = first + 1 - this->node_at(other);
    }

    if (first == 0) sets.parent[0] = 0;
    for (int i = 0; i < length; ++i) {
      const int x = geometry.x_of(position) + i;
      const std::uint32_t node = first + static_cast<std::uint32_t>(i) + 1;
      Draws<Generator> draws(view.key, node, this->step);
      const RandomBlock random = draws.block();
      // With fewer than four axes, the first block has a word to spare.
      const bool needs_second_block = threshold.field > 0 || geometry.dimensions == max_axes;
      const RandomBlock extra =
          needs_second_block ? draws.block() : RandomBlock{random[2], 0, 0, 0};

      // Written without branches, since none of them could be predicted.
      const unsigned own = rows[0][x];
      unsigned flag =
          (extra[0] & this->coin_bit) |
          (own == this->field_is_up && extra[1] < threshold.field ? this->field_bond_bit : 0);
      std::uint32_t parent = node;
      ERGODYN_UNROLL
      for (int axis = 0; axis < max_axes; ++axis) {
        if (!in_use(axis)) continue;
        const unsigned other = rows[axis][axis > 0 ? x : wrapped(x - 1, side)];
        const unsigned bond =
            (own ^ other ^ this->ferromagnet) & unsigned{random[axis] < threshold.pair};
        const unsigned becomes_parent =
            bond & unsigned{parent == node} & unsigned{(axis > 0 ? position[axis] : x) > 0};
        parent -= becomes_parent * back[axis];
        flag |= (bond - becomes_parent) << axis;
      }
      sets.parent[node] = parent;
      this->flags[item * length + i] = static_cast<std::uint8_t>(flag);
    }
  }
};

/// Kernel that merges the clusters across the remaining active bonds of one site.
template <class Generator>
struct JoinBonds : ClusterData<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const unsigned bonds = this->flags[item] & ~this->coin_bit;
    if (bonds == 0) return;
    const auto [lattice, number, sets] = this->site_of(item);
    const sweep::Geometry& geometry = this->lattices.geometry;
    const Coordinates position = geometry.sites.at(number);
    ERGODYN_UNROLL
    for (int axis = 0; axis < max_axes; ++axis) {
      if ((bonds >> axis & 1U) == 0) continue;
      const Coordinates other = geometry.dimensions == 1
                                    ? geometry.shifted(position, sweep::layer_axis, -1)
                                    : geometry.shifted(position, axis, -1);
      sets.join(number + 1, this->node_at(other));
    }
    if ((bonds & this->field_bond_bit) != 0) sets.join(number + 1, 0);
  }
};

/// Kernel that copies the coin of a site's root to the site's flip bit.
template <class Generator>
struct MarkFlips : ClusterData<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const auto [lattice, number, sets] = this->site_of(item);
    const std::uint32_t root = sets.root(number + 1);
    const unsigned root_flags = root == 0 ? 0 : this->flags[item - number + root - 1];
    this->flags[item] |= static_cast<std::uint8_t>((root_flags & this->coin_bit) / 2);
  }
};

/// Kernel that flips the marked spins among 64 consecutive sites: one word of each colour.
template <class Generator>
struct FlipMarked : ClusterData<Generator> {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const sweep::Geometry& geometry = this->lattices.geometry;
    const Index lattice = item / geometry.words.cells();
    const Coordinates word = geometry.words.at(item % geometry.words.cells());
    const int x = 64 * geometry.x_of(word);
    const Coordinates first = geometry.with_x(word, x);
    const std::uint8_t* const flag =
        this->flags + lattice * geometry.sites.cells() + geometry.sites.number_of(first);
    const int pairs = math::min(32, (geometry.x_of(geometry.sites.size) - x) / 2);
    bits::Word even = 0;
    bits::Word odd = 0;
    for (int lane = 0; lane < pairs; ++lane) {
      even |= (flag[2 * lane] / this->flip_bit & 1U) << lane;
      odd |= (flag[2 * lane + 1] / this->flip_bit & 1U) << lane;
    }
    this->lattices[lattice].at(sweep::colour_of(first), word) ^= even;
    this->lattices[lattice].at(1 - sweep::colour_of(first), word) ^= odd;
  }
};

/// A 32-bit parent and a byte of flags.
inline constexpr double cluster_bytes_per_site = 5;

/// Owns the work arrays, and launches the kernels on the spins of a ColouredSweep.
template <class Space, class Generator>
class SwendsenWang {
 public:
  template <class Parameters>
  SwendsenWang(const Space& space, const sweep::BatchView<bool>& lattices,
               const Parameters& parameters)
      : space_(space),
        sites_(lattices.count * lattices.geometry.sites.cells()),
        parents_(
            allocate<std::uint32_t>(space, "ergodyn::ising::parents", sites_ + lattices.count)),
        flags_(allocate<std::uint8_t>(space, "ergodyn::ising::flags", sites_)) {
    std::vector<BondThresholds> thresholds;
    for (const double temperature : parameters.temperatures) {
      const auto bond = [&](double strength) {
        return to_threshold(-std::expm1(-2 * std::abs(strength) / temperature));
      };
      thresholds.push_back({bond(parameters.coupling), bond(parameters.field)});
    }
    thresholds_ = to_buffer(space, "ergodyn::ising::thresholds", thresholds);
    const bool ferromagnet = parameters.coupling >= 0;
    const bool field_is_up = parameters.field > 0;
    data_ = {lattices, thresholds_.data(), ferromagnet, field_is_up, parents_.data(), flags_.data(),
             0};
  }

  /// Queues one cluster update for each step number in `steps`.
  void advance(Range steps) {
    const sweep::Geometry& geometry = data_.lattices.geometry;
    const Index words = data_.lattices.count * geometry.words.cells();
    const int length = is_cpu<Space> ? geometry.x_of(geometry.sites.size) : 2;  // must divide a row
    for (data_.step = steps.begin; data_.step < steps.end(); ++data_.step) {
      for_each_in_grains(space_, "ergodyn::ising::bonds", sites_ / length, 4,
                         DrawBonds<Generator>{data_, length});
      for_each(space_, "ergodyn::ising::join", sites_, JoinBonds<Generator>{data_});
      for_each(space_, "ergodyn::ising::coins", sites_, MarkFlips<Generator>{data_});
      for_each(space_, "ergodyn::ising::flip", words, FlipMarked<Generator>{data_});
    }
  }

 private:
  Space space_;
  Index sites_;
  Buffer<std::uint32_t, Space> parents_;
  Buffer<std::uint8_t, Space> flags_;
  Buffer<BondThresholds, Space> thresholds_;
  ClusterData<Generator> data_{};
};

}  // namespace ergodyn::detail::ising
