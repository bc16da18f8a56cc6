// Column: gathers words and their neighbours from a lattice into a Patch, and stores them back. All
// parallel kernels over sites reach memory through it.
//
// A column is the line of words at one place in every layer (geometry.hpp has the layout). The
// offsets to the neighbouring columns are computed once, and then serve for every layer.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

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
template <class Site, int D>
class Column {
 public:
  template <int K>
  using ColumnPatch = Patch<Word<Site>, D, K>;

  /// Selects column `number` of `box`, which lies inside the view.
  KOKKOS_FORCEINLINE_FUNCTION Column(const Geometry& geometry, const LatticeView<Site>& view,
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
  KOKKOS_FORCEINLINE_FUNCTION ColumnPatch<K> load(int colour, int first, int count) const {
    const int layers = view_.box.size[layer_axis];
    const int local = first - view_.box.begin[layer_axis];
    const int layer = global(first);
    const Word<Site>* const own = in_layer(colour, local);
    const Word<Site>* const other = in_layer(1 - colour, local);

    const Word<Site> after = *in_layer(1 - colour, local + count < layers ? local + count : 0);
    // At an odd x, the other colour's word holds the site before; at an even one, the site after.
    const int first_odd = D == 1 ? colour : (colour ^ word_[1] ^ word_[2] ^ layer) & 1;
    const auto odd = [&](int k) { return (D == 1 ? first_odd : first_odd ^ (k & 1)) != 0; };

    ColumnPatch<K> patch;
    patch.layers = count;
    Array<Word<Site>, K + 2> line;  // the other colour's column, from layer `first` − 1
    auto& x_neighbour = patch.neighbours[1];
    const auto fetch = [&](int k, bool in_use) {
      const auto word = [&](const Word<Site>* from, int offset, const Word<Site>& fallback = {}) {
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
    [[maybe_unused]] const RowEnd row_end{geometry_.words.size[storage_axis(0, D)] - 1,
                                          geometry_.last_lane};
    const int word_x = word_[0];
    ERGODYN_UNROLL
    for (int k = 0; k < size; ++k) {
      [[maybe_unused]] const int x = D == 1 ? layer + k : word_x;
      if constexpr (D == 1) {
        x_neighbour[k] = colour == 1 ? line[k + 2] : line[k];
      } else {
        patch.neighbours[2 * D - 2][k] = line[k];
        patch.neighbours[2 * D - 1][k] = line[k + 2];
      }
      patch.neighbours[0][k] = line[k + 1];
      if constexpr (std::same_as<Site, bool>)
        x_neighbour[k] = row_end.shifted(line[k + 1], x_neighbour[k], x, odd(k));
      patch.valid[k] =
          (sites_per_word<Site> > 1 ? (2U << row_end.top_lane(x)) - 1 : 1) & (k < count ? ~0U : 0U);
    }
    patch.position = word_;
    patch.position[D - 1] = layer;
    patch.position[0] = 2 * sites_per_word<Site> * patch.position[0] + first_odd;
    patch.colour = colour;
    patch.group = view_.group;
    return patch;
  }

  /// Writes back `patch.own`, which was loaded from layer `first`. Unused lanes are cleared.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void store(const ColumnPatch<K>& patch, int first) const {
    Word<Site>* const own = in_layer(patch.colour, first - view_.box.begin[layer_axis]);
    for_each_word(patch, [&](int k, bool in_use) {
      Word<Site> word = patch.own[k];
      if constexpr (std::same_as<Site, bool>) word &= patch.valid[k];
      if (in_use) own[Index{k} * layer_words_] = word;
    });
  }

  /// The random numbers of the patch that starts at layer `first`.
  template <class Generator>
  KOKKOS_FORCEINLINE_FUNCTION PatchDraws<Generator> draws(int colour, int first,
                                                          Index sweep) const {
    return {view_.key, static_cast<std::uint32_t>(global(first)),
            static_cast<std::uint32_t>(2 * global_cell_ + colour), sweep};
  }

  /// Unpacks a one-word patch, and calls `visit(neighbourhood, lane, index)` for each of its sites.
  /// The index numbers the whole lattice with x varying fastest.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_site(const ColumnPatch<1>& patch,
                                                 const Visit& visit) const {
    const bool odd = (patch.position[0] & 1) != 0;
    for (int lane = 0; lane < sites_per_word<Site> && (patch.valid[0] >> lane) != 0; ++lane) {
      Neighbourhood<Site> site{
          get_lane<Site>(patch.own[0], lane), {}, 2 * D, patch.position, patch.group};
      site.position[0] += 2 * lane;
      ERGODYN_UNROLL
      for (int n = 0; n < 2 * D; ++n)
        site.neighbours[n] = get_lane<Site>(
            n < 2 && !odd ? patch.neighbours[n ^ 1][0] : patch.neighbours[n][0], lane);
      Index number = 0;
      ERGODYN_UNROLL
      for (int axis = D - 1; axis >= 0; --axis)
        number = number * geometry_.sites.size[storage_axis(axis, D)] + site.position[axis];
      visit(site, lane, number);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION RandomKey key() const { return view_.key; }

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
  KOKKOS_FORCEINLINE_FUNCTION Word<Site>* in_layer(int colour, int local) const {
    return view_.words +
           (Index{colour * view_.box.size[layer_axis] + local} * layer_words_ + cell_);
  }

  /// Wraps a layer, which may be a ghost, into the lattice.
  KOKKOS_FORCEINLINE_FUNCTION int global(int layer) const {
    return wrapped(layer, geometry_.words.size[layer_axis]);
  }

  Geometry geometry_;
  LatticeView<Site> view_;
  int layer_words_;
  Coordinates word_{};           // the column's coordinates within a layer
  int cell_ = 0;                 // its index in a layer of the view
  int global_cell_ = 0;          // its index in a layer of the whole lattice
  Array<int, 2 * D> offsets_{};  // to the neighbouring columns: −x, +x, −y, ...
};

}  // namespace ergodyn::detail::sweep
