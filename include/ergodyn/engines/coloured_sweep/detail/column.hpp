// One word of every layer of a window: the unit of work of every kernel of the sweep.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/geometry.hpp>

namespace ergodyn::detail::sweep {

/// Where a row of words ends, and so how bits pass from one word to the next.
struct Ends {
  int last_word;
  int last_lane;

  /// The last lane in use of word x.
  KOKKOS_FORCEINLINE_FUNCTION int top_lane(int x) const { return x == last_word ? last_lane : 31; }

  /// The other colour's sites along x that are not in the same lanes of `centre`.
  KOKKOS_FORCEINLINE_FUNCTION bits::Word shifted(bits::Word centre, bits::Word beside, int x,
                                                 bool odd) const {
    const int top = top_lane(x);
    const int top_before = x == 0 ? last_lane : 31;
    const int lane = odd ? top : 0;
    return bits::select(1U << lane, bits::rotate(beside, odd ? top : -top_before),
                        bits::rotate(centre, odd ? -1 : 1));
  }
};

template <class Site, int D>
class Column {
 public:
  template <int K>
  using Words = Patch<Word<Site>, D, K>;

  /// Column `number` of a box inside the window.
  KOKKOS_FORCEINLINE_FUNCTION Column(const Geometry& geometry, const Window<Site>& window,
                                     const Box& box, int number)
      : geometry_(geometry), window_(window), layer_words_(columns_of(window.box)) {
    Coordinates local{};
    int stride = 1;
    int global_stride = 1;
    ERGODYN_UNROLL
    for (int axis = 0; axis < D - 1; ++axis) {
      const int place = box.begin[axis] + (axis == D - 2 ? number : number % box.size[axis]);
      number /= box.size[axis];
      word_[axis] = place;
      local[axis] = place - window.box.begin[axis];
      cell_ += local[axis] * stride;
      global_cell_ += place * global_stride;
      const int size = window.box.size[axis];
      steps_[2 * axis] = (local[axis] > 0 ? -1 : size - 1) * stride;
      steps_[2 * axis + 1] = (local[axis] < size - 1 ? 1 : 1 - size) * stride;
      stride *= size;
      global_stride *= geometry.words.size[axis];
    }
  }

  /// The words of `count` <= K layers from `first`, with their neighbours.
  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION Words<K> load(int colour, int first, int count) const {
    const int layers = window_.box.size[layer_axis];
    const int local = first - window_.box.begin[layer_axis];
    const int layer = global(first);
    const Word<Site>* const own = in_layer(colour, local);
    const Word<Site>* const other = in_layer(1 - colour, local);

    const Word<Site> after = *in_layer(1 - colour, local + count < layers ? local + count : 0);
    // At an odd x, the other colour's word holds the site before; at an even one, the site after.
    const int first_odd = D == 1 ? colour : (colour ^ word_[1] ^ word_[2] ^ layer) & 1;
    const auto odd = [&](int k) { return (D == 1 ? first_odd : first_odd ^ (k & 1)) != 0; };

    Words<K> patch;
    patch.layers = count;
    Array<Word<Site>, K + 2> line;  // the other colour, from the layer before
    auto& beside = patch.neighbours[1];
    const auto fetch = [&](int k, bool wanted) {
      const auto word = [&](const Word<Site>* from, int step, const Word<Site>& otherwise = {}) {
        return wanted ? from[Index{k} * layer_words_ + step] : otherwise;
      };
      patch.own[k] = word(own, 0);
      line[k + 1] = word(other, 0, after);
      if constexpr (D > 1) beside[k] = word(other, odd(k) ? +steps_[1] : +steps_[0]);
      ERGODYN_UNROLL_INNER
      for (int n = 2; n < 2 * D - 2; ++n) patch.neighbours[n][k] = word(other, steps_[n]);
    };
    line[0] = *in_layer(1 - colour, local > 0 ? local - 1 : layers - 1);
    line[patch.size() + 1] = after;
    for_each_word(patch, fetch);

    const int size = patch.size();
    [[maybe_unused]] const Ends ends{geometry_.words.size[kept_axis(0, D)] - 1,
                                     geometry_.last_lane};
    const int across = word_[0];
    ERGODYN_UNROLL
    for (int k = 0; k < size; ++k) {
      [[maybe_unused]] const int x = D == 1 ? layer + k : across;
      if constexpr (D == 1) {
        beside[k] = colour == 1 ? line[k + 2] : line[k];
      } else {
        patch.neighbours[2 * D - 2][k] = line[k];
        patch.neighbours[2 * D - 1][k] = line[k + 2];
      }
      patch.neighbours[0][k] = line[k + 1];
      if constexpr (lanes < Site >> 1) beside[k] = ends.shifted(line[k + 1], beside[k], x, odd(k));
      patch.valid[k] =
          (lanes<Site> > 1 ? (2U << ends.top_lane(x)) - 1 : 1) & (k < count ? ~0U : 0U);
    }
    patch.position = word_;
    patch.position[D - 1] = layer;
    patch.position[0] = 2 * lanes<Site> * patch.position[0] + first_odd;
    patch.colour = colour;
    patch.group = window_.group;
    return patch;
  }

  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Words<K>& patch, int first) const {
    Word<Site>* const own = in_layer(patch.colour, first - window_.box.begin[layer_axis]);
    for_each_word(patch, [&](int k, bool wanted) {
      Word<Site> word = patch.own[k];
      if constexpr (lanes < Site >> 1) word &= patch.valid[k];
      if (wanted) own[Index{k} * layer_words_] = word;
    });
  }

  template <class Generator>
  KOKKOS_FORCEINLINE_FUNCTION PatchDraws<Generator> draws(int colour, int first,
                                                          Index sweep) const {
    return {window_.key, static_cast<std::uint32_t>(global(first)),
            static_cast<std::uint32_t>(2 * global_cell_ + colour), sweep};
  }

  /// Calls `visit(site, lane, the site's number in the lattice)` for each site of a word.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_site(const Words<1>& patch, const Visit& visit) const {
    const bool odd = (patch.position[0] & 1) != 0;
    for (int lane = 0; lane < lanes<Site> && (patch.valid[0] >> lane) != 0; ++lane) {
      Neighbourhood<Site> site{
          site_in<Site>(patch.own[0], lane), {}, 2 * D, patch.position, patch.group};
      site.position[0] += 2 * lane;
      ERGODYN_UNROLL
      for (int n = 0; n < 2 * D; ++n)
        site.neighbours[n] = site_in<Site>(
            n < 2 && !odd ? patch.neighbours[n ^ 1][0] : patch.neighbours[n][0], lane);
      Index number = 0;
      ERGODYN_UNROLL
      for (int axis = D - 1; axis >= 0; --axis)
        number = number * geometry_.sites.size[kept_axis(axis, D)] + site.position[axis];
      visit(site, lane, number);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION RandomKey key() const { return window_.key; }

 private:
  /// Calls `visit(k, whether word k holds any site)`. A CPU gets loops without that test.
  template <int K, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_word(const Words<K>& patch, const Visit& visit) {
    if constexpr (K > most_unrolled_words) {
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

  KOKKOS_FORCEINLINE_FUNCTION Word<Site>* in_layer(int colour, int local) const {
    return window_.words +
           (Index{colour * window_.box.size[layer_axis] + local} * layer_words_ + cell_);
  }

  KOKKOS_FORCEINLINE_FUNCTION int global(int layer) const {
    return wrapped(layer, geometry_.words.size[layer_axis]);
  }

  Geometry geometry_;
  Window<Site> window_;
  int layer_words_;
  Coordinates word_{};  // its place in the cross-section
  int cell_ = 0;        // its number in a layer of the window
  int global_cell_ = 0;
  Array<int, 2 * D> steps_{};  // to the columns beside it
};

}  // namespace ergodyn::detail::sweep
