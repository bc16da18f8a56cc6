// The fast form of an IsingGlass, for bonds of ±1 on a periodic hypercubic lattice.
//
// A neighbour across a negative bond acts as its reverse would across a positive one. So each word
// of spins has a mask of its negative bonds for each neighbour, and once those are XORed into the
// neighbours, the clean model's multi-spin-coded rules apply as they are.
#pragma once

#include <ergodyn/models/ising/detail/local_updates.hpp>
#include <ergodyn/models/ising/glass/detail/draw_bond.hpp>

namespace ergodyn::detail::ising {

/// The masks for a word's two neighbours along one axis, in the order of Patch::neighbours.
struct alignas(8) AxisSigns {
  bits::Word first;
  bits::Word second;
};

/// This rank's masks: by sample, colour, row, column and axis. A row is a layer, or as many layers
/// as are merged into one word, in the same lanes.
struct SignMasks {
  AxisSigns* data;
  Index first_sample;
  int first_row;
  int rows;
  int columns;
  Array<int, 3> row_extent;  ///< in words, along the axes before the last

  /// The masks of a patch's column in one row.
  template <int D, int K>
  KOKKOS_FORCEINLINE_FUNCTION const AxisSigns* of(const Patch<bits::Word, D, K>& patch,
                                                  int row) const {
    int column = 0;
    ERGODYN_UNROLL_INNER
    for (int axis = D - 2; axis >= 0; --axis)
      column = column * row_extent[axis] + (patch.position[axis] >> (axis == 0 ? 6 : 0));
    const Index grid = (patch.sample - first_sample) * 2 + patch.colour;
    return data + ((grid * rows + (row - first_row)) * columns + column) * D;
  }
};

/// Locates a layer among the rows of SignMasks, without a division in the kernels.
struct RowLayout {
  int layers;             ///< in a row, from 1 to 4
  int lanes;              ///< of each layer
  std::uint32_t inverse;  ///< 2^31 / layers, rounded up

  static RowLayout of(int layers) {
    return {layers, 32 / layers, static_cast<std::uint32_t>(ceil_div(Index{1} << 31, layers))};
  }
  KOKKOS_FORCEINLINE_FUNCTION int row_of(int layer) const {
    return static_cast<int>(std::uint64_t{2U * static_cast<std::uint32_t>(layer)} * inverse >> 32U);
  }
  KOKKOS_FORCEINLINE_FUNCTION int first_lane_of(int layer) const {
    return (layer - row_of(layer) * layers) * lanes;
  }
};

/// Kernel that packs the signs of the bonds into one AxisSigns.
struct PackSigns {
  QuenchedView<std::int8_t> bonds;
  SignMasks masks;
  RowLayout layout;
  Box sites;
  int dimensions;

  KOKKOS_FUNCTION void operator()(Index i) const {
    auto next = [rest = i](Index count) mutable {
      const Index digit = rest % count;
      rest /= count;
      return static_cast<int>(digit);
    };
    const int axis = next(dimensions);
    Coordinates word{};
    for (int along = 0; along < dimensions - 1; ++along)
      word[along] = next(masks.row_extent[along]);
    const int row = masks.first_row + next(masks.rows);
    const int colour = next(2);
    const Index sample = masks.first_sample + next(Index{1} << 30);

    AxisSigns signs{0, 0};
    for (int lane = 0; lane < layout.layers * layout.lanes; ++lane) {
      Coordinates site = word;
      site[dimensions - 1] = row * layout.layers + lane / layout.lanes;
      const int odd = (colour + site[1] + site[2] + site[3]) % 2;
      site[0] = 64 * word[0] + 2 * (lane % layout.lanes) + odd;
      const Index number = sites.number_of(site);
      if (site[0] >= sites.size[0] || number < bonds.first_site ||
          number >= bonds.first_site + bonds.sites)
        continue;
      const std::int8_t* const pair = bonds.at(sample, number) + 2 * Index{axis};
      const int swapped = axis == 0 ? 1 - odd : 0;
      signs.first |= (pair[swapped] < 0 ? 1U : 0U) << lane;
      signs.second |= (pair[1 - swapped] < 0 ? 1U : 0U) << lane;
    }
    masks.data[i] = signs;
  }
};

/// A WordRule that applies a Flip with the signs of the bonds. It goes inside a rule that merges
/// layers, where there are fewer words, and where `draws.layer` is the row.
template <class Rule>
struct WithSigns {
  static constexpr int gpu_words = Rule::gpu_words;

  Rule rule;
  SignMasks masks;

  template <int D, int K, class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION void update_words([[maybe_unused]] Patch<bits::Word, D, K>& patch,
                                                [[maybe_unused]] const AnyDraws& draws) const {
    if constexpr (D > 1) {  // a chain takes the general form
      const AxisSigns* const first = masks.of(patch, static_cast<int>(draws.layer));
      const int words = K <= sweep::max_unrolled_words ? K : patch.layers;
      ERGODYN_UNROLL
      for (int k = 0; k < words; ++k) {
        if (k >= patch.layers) break;
        ERGODYN_UNROLL_INNER
        for (int axis = 0; axis < D; ++axis) {
          const AxisSigns signs = first[Index{k} * masks.columns * D + axis];
          patch.neighbours[2 * axis][k] ^= signs.first;
          patch.neighbours[2 * axis + 1][k] ^= signs.second;
        }
      }
      rule.update_words(patch, draws);
    }
  }
};

/// The term that counts [0] the bonds with J_ij s_i s_j = −1 and [1] the spins that are up.
struct SignEnergy {
  SignMasks masks;
  RowLayout layout;
  Index sites;
  Index bonds;
  double coupling;
  double field;

  template <int D, int K>
  KOKKOS_FORCEINLINE_FUNCTION Array<Index, 2> of_words(const Patch<bits::Word, D, K>& patch) const {
    int broken = 0;
    int up = 0;
    for (int k = 0; k < (K == 1 ? 1 : patch.layers); ++k) {
      up += bits::count(patch.own[k]);
      if (patch.colour == 1) continue;  // each bond has one end of each colour
      const int layer = patch.position[D - 1] + k;
      const AxisSigns* const row = masks.of(patch, layout.row_of(layer));
      const int lane = layout.first_lane_of(layer);
      ERGODYN_UNROLL_INNER
      for (int axis = 0; axis < D; ++axis) {
        const AxisSigns signs = row[axis];
        const auto count = [&](int n, bits::Word negative) {
          return bits::count((patch.own[k] ^ patch.neighbours[n][k] ^ (negative >> lane)) &
                             patch.valid[k]);
        };
        broken += count(2 * axis, signs.first) + count(2 * axis + 1, signs.second);
      }
    }
    return {broken, up};
  }

  /// The total energy H of the lattice.
  KOKKOS_FUNCTION double energy(const Array<Index, 2>& counts) const {
    return math::fma(coupling, static_cast<double>(2 * counts[0] - bonds),
                     math::fma(field, static_cast<double>(sites - 2 * counts[1]), 0.0));
  }
};

template <class Space>
class SignBonds {
 public:
  template <class Sweep, class Order>
  SignBonds(const Space& space, const Sweep& sweep, const IsingParameters<Order>& parameters,
            const IsingDisorder& disorder)
      : bonds_(sweep, "bonds", QuenchedOn::bonds),
        flips_(space, parameters),
        heat_bath_(space, by_heat_bath(parameters)),
        sites_(sweep.site_count()),
        dimensions_(static_cast<int>(parameters.size.size())),
        layout_(RowLayout::of(max_layers_per_word(parameters.size))) {
    draw_bonds<typename Sweep::Generator>(bonds_, parameters, disorder);

    const QuenchedView<std::int8_t> view = bonds_.view();
    Box sites{{}, {1, 1, 1, 1}};
    masks_.first_sample = view.first_sample;
    masks_.columns = 1;
    for (int axis = 0; axis < dimensions_; ++axis) {
      sites.size[axis] = static_cast<int>(parameters.size[to_size(axis)]);
      if (axis == dimensions_ - 1) break;
      masks_.row_extent[axis] = static_cast<int>(ceil_div(sites.size[axis], axis == 0 ? 64 : 1));
      masks_.columns *= masks_.row_extent[axis];
    }
    const auto row_of = [&](Index site) { return layout_.row_of(sites.at(site)[dimensions_ - 1]); };
    masks_.first_row = row_of(view.first_site);
    masks_.rows = row_of(view.first_site + view.sites - 1) + 1 - masks_.first_row;

    const Index samples =
        view.sites < sites_ ? disorder.samples : parameters.ranks.share(disorder.samples).count;
    const Index count = samples * 2 * masks_.rows * masks_.columns * dimensions_;
    storage_ = allocate<AxisSigns>(space, "ergodyn::ising::signs", count);
    masks_.data = storage_.data();
    for_each(space, "ergodyn::ising::signs", count,
             PackSigns{view, masks_, layout_, sites, dimensions_});
  }

  const Quenched<std::int8_t, Space>& bonds() const { return bonds_; }
  SignEnergy energy_term(double coupling, double field) const {
    return {masks_, layout_, sites_, sites_ * dimensions_, coupling, field};
  }

  /// Queues `steps` steps of the sweep.
  template <class Sweep, class Order>
  void advance(Sweep& sweep, const IsingParameters<Order>& parameters, Index steps) {
    if (parameters.algorithm == IsingAlgorithm::heat_bath || parameters.has_schedule())
      return advance_by(flips_, sweep, parameters, steps);
    for (Index count = 0; steps > 0; steps -= count) {
      const Index until_heat_bath = heat_bath_every - 1 - sweep.step() % heat_bath_every;
      count = std::clamp<Index>(until_heat_bath, 1, steps);
      advance_by(until_heat_bath > 0 ? flips_ : heat_bath_, sweep, parameters, count);
    }
  }

 private:
  /// Under Metropolis, a spin whose bonds cancel alternates in step with its copy in the other
  /// replica until a neighbour is excited. One sweep in this many is by heat bath, to end that.
  static constexpr Index heat_bath_every = 100;

  template <class Order>
  static IsingParameters<Order> by_heat_bath(IsingParameters<Order> parameters) {
    parameters.algorithm = IsingAlgorithm::heat_bath;
    return parameters;
  }

  template <class Sweep, class Order>
  void advance_by(const LocalUpdates<Space>& updates, Sweep& sweep,
                  const IsingParameters<Order>& parameters, Index steps) const {
    if constexpr (TiledOrder<Order>) {
      updates.with_rule(parameters, {sweep.step(), steps}, [&](Index count, const auto& flip) {
        const WithSigns<std::remove_cvref_t<decltype(flip)>> rule{flip, masks_};
        if (layout_.layers == 3) return sweep.advance(count, MergeThreeLayers{rule});
        advance_merged(sweep, parameters, count, rule);
      });
    }
  }

  Quenched<std::int8_t, Space> bonds_;
  LocalUpdates<Space> flips_;
  LocalUpdates<Space> heat_bath_;
  Index sites_;
  int dimensions_;
  RowLayout layout_;
  Buffer<AxisSigns, Space> storage_;
  SignMasks masks_{};
};

}  // namespace ergodyn::detail::ising
