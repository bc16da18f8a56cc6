// Column: gathers words of bool sites and their neighbours into a Patch, and stores them back. The
// parallel kernels reach bool sites through it, and all other sites through a Strip.
//
// A column is the line of words at one place in every layer (geometry.hpp has the layout). The
// offsets to the neighbouring columns are computed once, and then serve for every layer.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/quad_draws.hpp>

namespace ergodyn::detail::sweep {

/// The end of a row of bool sites along x. Its last word may be only partly used, which decides how
/// bits carry from word to word across the periodic boundary.
struct RowEnd {
  int last_word;
  int last_lane;

  /// The highest lane in use in word x.
  KOKKOS_FORCEINLINE_FUNCTION int top_lane(int x) const { return x == last_word ? last_lane : 31; }

  /// Returns each site's second neighbour along x. The first is in the same lane of `centre`, the
  /// other colour's word x. The second is one lane up for sites at `odd` x and one lane down
  /// otherwise, so one bit is carried in from `x_neighbour`, the adjacent word in that direction.
  KOKKOS_FORCEINLINE_FUNCTION bits::Word shifted(bits::Word centre, bits::Word x_neighbour, int x,
                                                 bool odd) const {
    const int top = top_lane(x);
    const int top_before = x == 0 ? last_lane : 31;
    const int lane = odd ? top : 0;
    return bits::select(1U << lane, bits::rotate(x_neighbour, odd ? top : -top_before),
                        bits::rotate(centre, odd ? -1 : 1));
  }
};

/// One column of a LatticeView, in a lattice of D dimensions.
template <int D>
class Column {
 public:
  template <int K>
  using ColumnPatch = Patch<bits::Word, D, K>;

  /// The number of columns in a box.
  KOKKOS_FORCEINLINE_FUNCTION static int count(const Box& box) { return cells_per_layer(box); }

  /// Selects column `number` of `box`, which lies inside the view.
  KOKKOS_FORCEINLINE_FUNCTION Column(const Geometry& geometry, const LatticeView<bool>& view,
                                     const Box& box, int number)
      : geometry_(geometry), view_(view), layer_words_(cells_per_layer(view.box)) {
    Coordinates local{};
    int stride = 1;
    int global_stride = 1;
    ERGODYN_UNROLL
    for (int axis = 0; axis < D - 1; ++axis) {
      const int index = box.begin[axis] + (axis == D - 2 ? number : number % box.size[axis]);
      number /= box.size[axis];
      word_[axis] = index;
      local[axis] = index - view.box.begin[axis];
      cell_ += local[axis] * stride;
      global_cell_ += index * global_stride;
      const int size = view.box.size[axis];
      offsets_[2 * axis] = (local[axis] > 0 ? -1 : size - 1) * stride;
      offsets_[2 * axis + 1] = (local[axis] < size - 1 ? 1 : 1 - size) * stride;
      stride *= size;
      global_stride *= geometry.words.size[axis];
    }
  }

  /// Loads the words of one colour in `count` <= K layers from layer `first`, with their
  /// neighbours. All the neighbours lie in the other colour's grid: in the same column for the last
  /// axis and for one side along x, and otherwise in the adjacent columns.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION ColumnPatch<K> load(int colour, int first, int count,
                                                  Index sweep) const {
    const int layers = view_.box.size[layer_axis];
    const int local = first - view_.box.begin[layer_axis];
    const int layer = global(first);
    const bits::Word* const own = in_layer(colour, local);
    const bits::Word* const other = in_layer(1 - colour, local);

    const bits::Word after = *in_layer(1 - colour, local + count < layers ? local + count : 0);
    // At an odd x, the other colour's word holds the site before; at an even one, the site after.
    const int first_odd = D == 1 ? colour : (colour ^ word_[1] ^ word_[2] ^ layer) & 1;
    const auto odd = [&](int k) { return (D == 1 ? first_odd : first_odd ^ (k & 1)) != 0; };

    ColumnPatch<K> patch;
    patch.layers = count;
    Array<bits::Word, K + 2> line;  // the other colour's column, from layer `first` − 1
    auto& x_neighbour = patch.neighbours[1];
    const auto fetch = [&](int k, bool in_use) {
      const auto word = [&](const bits::Word* from, int offset, const bits::Word& fallback = {}) {
        return in_use ? from[Index{k} * layer_words_ + offset] : fallback;
      };
      patch.own[k] = word(own, 0);
      line[k + 1] = word(other, 0, after);
      if constexpr (D > 1) x_neighbour[k] = word(other, odd(k) ? +offsets_[1] : +offsets_[0]);
      ERGODYN_UNROLL_INNER
      for (int n = 2; n < 2 * D - 2; ++n) patch.neighbours[n][k] = word(other, offsets_[n]);
    };
    line[0] = *in_layer(1 - colour, local > 0 ? local - 1 : layers - 1);
    line[patch.size() + 1] = after;
    for_each_word(patch, fetch);

    const int size = patch.size();
    const RowEnd row_end{geometry_.words.size[storage_axis(0, D)] - 1, geometry_.last_lane};
    const int word_x = word_[0];
    ERGODYN_UNROLL
    for (int k = 0; k < size; ++k) {
      const int x = D == 1 ? layer + k : word_x;
      if constexpr (D == 1) {
        x_neighbour[k] = colour == 1 ? line[k + 2] : line[k];
      } else {
        patch.neighbours[2 * D - 2][k] = line[k];
        patch.neighbours[2 * D - 1][k] = line[k + 2];
      }
      patch.neighbours[0][k] = line[k + 1];
      x_neighbour[k] = row_end.shifted(line[k + 1], x_neighbour[k], x, odd(k));
      patch.valid[k] = ((2U << row_end.top_lane(x)) - 1) & (k < count ? ~0U : 0U);
    }
    patch.position = word_;
    patch.position[D - 1] = layer;
    patch.position[0] = 2 * sites_per_word<bool> * patch.position[0] + first_odd;
    patch.colour = colour;
    patch.group = view_.group;
    patch.replica = view_.replica;
    patch.sample = view_.sample;
    patch.step = view_.step_of(sweep);
    return patch;
  }

  /// Writes back `patch.own`, which was loaded from layer `first`. Unused lanes are cleared.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void store(const ColumnPatch<K>& patch, int first) const {
    bits::Word* const own = in_layer(patch.colour, first - view_.box.begin[layer_axis]);
    for_each_word(patch, [&](int k, bool in_use) {
      if (in_use) own[Index{k} * layer_words_] = patch.own[k] & patch.valid[k];
    });
  }

  /// The random numbers of the patch that starts at layer `first`.
  template <class Generator>
  KOKKOS_FORCEINLINE_FUNCTION PatchDraws<Generator> draws(int colour, int first,
                                                          Index sweep) const {
    return {view_.key, static_cast<std::uint32_t>(global(first)),
            static_cast<std::uint32_t>(2 * global_cell_ + colour), sweep};
  }

  /// Unpacks a one-word patch, and calls `visit(neighbourhood, lane)` for each of its sites.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_site(const ColumnPatch<1>& patch, Index sweep,
                                                 const Visit& visit) const {
    const bool odd = (patch.position[0] & 1) != 0;
    const Index first = site_number<D>(geometry_, patch.position);
    for (int lane = 0; lane < sites_per_word<bool> && (patch.valid[0] >> lane) != 0; ++lane) {
      Neighbourhood<bool> site = view_.neighbourhood(
          patch.position + Coordinates{2 * lane, 0, 0, 0}, 2 * D, first + 2 * lane, sweep);
      site.own = get_lane<bool>(patch.own[0], lane);
      ERGODYN_UNROLL
      for (int n = 0; n < 2 * D; ++n)
        site.neighbours[n] = get_lane<bool>(
            n < 2 && !odd ? patch.neighbours[n ^ 1][0] : patch.neighbours[n][0], lane);
      visit(site, lane);
    }
  }

  /// Applies a SiteRule to the sites of one colour in one layer.
  template <class Generator, class Rule>
  KOKKOS_FORCEINLINE_FUNCTION void update(const Rule& rule, int colour, int layer,
                                          Index sweep) const {
    auto patch = load<1>(colour, layer, 1, sweep);
    const auto shared =
        QuadDraws<Generator>::template at<D>(geometry_, view_.key, patch.position, sweep);
    Array<RandomBlock, quad_sites> words{};
    for_each_site(patch, sweep, [&](const Neighbourhood<bool>& site, int lane) {
      if (lane % quad_sites == 0) words = shared.words(lane / quad_sites);
      Draws<Generator> draws(view_.key, site.number, sweep, words_at(words, site.position[0]));
      set_lane<bool>(patch.own[0], lane, rule(site, draws));
    });
    store(patch, layer);
  }

 private:
  /// Calls `visit(k, in_use)` for each word, where `in_use` says whether word k holds real sites. A
  /// CPU's long patches get a main loop without that test, so that it vectorises.
  template <int K, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_word(const ColumnPatch<K>& patch,
                                                        const Visit& visit) {
    if constexpr (K > max_unrolled_words) {
      const int paired = patch.layers & ~1;
      for (int k = 0; k < paired; k += 2) {
        visit(k, true);
        visit(k + 1, true);
      }
      for (int k = paired; k < patch.size(); ++k) visit(k, k < patch.layers);
    } else {
      ERGODYN_UNROLL
      for (int k = 0; k < K; ++k) visit(k, k < patch.layers);
    }
  }

  /// This column's word in a layer, which is counted from the start of the view.
  KOKKOS_FORCEINLINE_FUNCTION bits::Word* in_layer(int colour, int local) const {
    return view_.words +
           (Index{colour * view_.box.size[layer_axis] + local} * layer_words_ + cell_);
  }

  /// Wraps a layer, which may be a ghost, into the lattice.
  KOKKOS_FORCEINLINE_FUNCTION int global(int layer) const {
    return wrapped(layer, geometry_.words.size[layer_axis]);
  }

  Geometry geometry_;
  LatticeView<bool> view_;
  int layer_words_;
  Coordinates word_{};           // the column's coordinates within a layer
  int cell_ = 0;                 // its index in a layer of the view
  int global_cell_ = 0;          // its index in a layer of the whole lattice
  Array<int, 2 * D> offsets_{};  // to the neighbouring columns: −x, +x, −y, ...
};

}  // namespace ergodyn::detail::sweep
