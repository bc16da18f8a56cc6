// Strip: reads and updates sites other than bools, up to W of them along x at a time. It is the
// counterpart of Column, and geometry.hpp explains words and layers.
//
// A strip is the same W words of a row in every layer, and starts at a multiple of W. The box that
// is being swept may cut it short at either end. A CPU takes a long strip in a loop that
// vectorises. A GPU thread takes the sites that share their random blocks, or just one large site.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/quad_draws.hpp>

namespace ergodyn::detail::sweep {

/// One strip of a LatticeView, in a lattice of D dimensions. In a chain, W is 1.
template <class Site, class Words, int D, int W>
class Strip {
 public:
  /// The sites of one colour in one layer of the strip. Pointers and offsets refer to lane 0, the
  /// first of the W words.
  struct Row {
    Words own;
    Words centre;                 ///< the other colour's words at the same x / 2
    Array<Index, 2 * D> offsets;  ///< from `centre` to the neighbours; along x, see `edge`
    /// From `centre` to the one neighbour along x that is not among the strip's own lanes. It
    /// follows them if `odd`, and otherwise precedes them.
    Index edge;
    bool odd;              ///< whether these sites have odd x
    Coordinates position;  ///< of lane 0
    Index number;          ///< of lane 0, in the whole lattice with x varying fastest
    Index sweep;
  };

  /// The number of strips in a box.
  KOKKOS_FORCEINLINE_FUNCTION static int count(const Box& box) {
    return across(box) * box.size[1] * box.size[2];
  }

  /// Selects strip `number` of `box`, which lies inside the view.
  KOKKOS_FORCEINLINE_FUNCTION Strip(const Geometry& geometry, const LatticeView<Site, Words>& view,
                                    const Box& box, int number)
      : geometry_(geometry), view_(view), layer_words_(cells_per_layer(view.box)) {
    int stride = 1;
    ERGODYN_UNROLL
    for (int axis = 0; axis < D - 1; ++axis) {
      const int extent = axis == 0 ? across(box) : box.size[axis];
      const int index = axis == D - 2 ? number : number % extent;
      number /= extent;
      word_[axis] = axis == 0 ? (box.begin[0] / W + index) * W : box.begin[axis] + index;
      if (axis == 0 && W > 1) {
        first_lane_ = math::max(box.begin[0] - word_[0], 0);
        end_lane_ = math::min(box.begin[0] + box.size[0] - word_[0], W);
      }
      const int local = word_[axis] - view.box.begin[axis];
      const int low = axis == 0 ? first_lane_ : 0;
      const int high = axis == 0 ? end_lane_ - 1 : 0;
      const int size = view.box.size[axis];
      cell_ += local * stride;
      offsets_[2 * axis] = (low + (local + low > 0 ? -1 : size - 1)) * stride;
      offsets_[2 * axis + 1] = (high + (local + high < size - 1 ? 1 : 1 - size)) * stride;
      stride *= size;
    }
  }

  /// Locates the sites of one colour in a layer, which may be a ghost.
  KOKKOS_FORCEINLINE_FUNCTION Row row(int colour, int layer, Index sweep) const {
    const int layers = view_.box.size[layer_axis];
    const int local = layer - view_.box.begin[layer_axis];
    Row row{};
    row.sweep = sweep;
    row.own = view_.words + (Index{colour * layers + local} * layer_words_ + cell_);
    row.centre = view_.words + (Index{(1 - colour) * layers + local} * layer_words_ + cell_);
    ERGODYN_UNROLL_INNER
    for (int n = 0; n < 2 * D - 2; ++n) row.offsets[n] = offsets_[n];
    row.offsets[2 * D - 2] = Index{local > 0 ? -1 : layers - 1} * layer_words_;
    row.offsets[2 * D - 1] = Index{local < layers - 1 ? 1 : 1 - layers} * layer_words_;

    row.position = word_;
    row.position[D - 1] = wrapped(layer, geometry_.words.size[layer_axis]);
    row.odd = ((colour ^ row.position[1] ^ row.position[2] ^ row.position[3]) & 1) != 0;
    row.position[0] = 2 * row.position[0] + (row.odd ? 1 : 0);
    row.edge = row.odd ? Index{row.offsets[1]} : Index{row.offsets[0]};
    row.number = site_number<D>(geometry_, row.position);
    return row;
  }

  /// Calls `visit(neighbourhood, lane)` for each site of a row.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_site(const Row& row, const Visit& visit) const {
    // Lane i has the neighbours line[i] and line[i + 1] along x.
    Array<Site, W + 1> line;
    const int odd = row.odd ? 1 : 0;
    if constexpr (W > max_unrolled_words) {
      for (int i = first_lane_; i < end_lane_; ++i) line[i + 1 - odd] = row.centre[i];
      line[row.odd ? end_lane_ : first_lane_] = row.centre[row.edge];
    } else {
      ERGODYN_UNROLL
      for (int i = 0; i <= W; ++i) {
        const int lane = i - 1 + odd;
        line[i] = row.centre[lane >= first_lane_ && lane < end_lane_ ? lane : row.edge];
      }
    }
    for_each_lane([&](int i) {
      Neighbourhood<Site> site = neighbourhood(row, i);
      site.own = row.own[i];
      site.neighbours[0] = line[i];
      site.neighbours[1] = line[i + 1];
      ERGODYN_UNROLL_INNER
      for (int n = 2; n < 2 * D; ++n) site.neighbours[n] = (row.centre + row.offsets[n])[i];
      visit(site, i);
    });
  }

  /// Applies a SiteRule to the sites of one colour in one layer.
  template <class Generator, class Rule>
  KOKKOS_FORCEINLINE_FUNCTION void update(const Rule& rule, int colour, int layer,
                                          Index sweep) const {
    const Row sites = row(colour, layer, sweep);
    const auto shared = quad_draws<Generator>(sites);
    Array<Site, W> next;  // stores to the lattice might alias the rule, and stop vectorisation
    const auto apply = [&](const auto& words_of_lane) {
      int used = 0;
      for_each_site(sites, [&](const Neighbourhood<Site>& site, int i) {
        int taken = 0;
        Draws<Generator> draws(view_.key, site.number, sweep, words_of_lane(i), &taken);
        next[i] = rule(site, draws);
        used = math::max(used, taken);
      });
      return math::min(used, 4);
    };
    if constexpr (W > max_unrolled_words) {
#ifndef __CUDA_ARCH__
      // A host compiler would keep unused blocks. So a thread prepares as many as the rule has ever
      // taken, and repeats the rare row in which it takes more.
      static thread_local Array<Array<std::uint32_t, W>, 4> words{};
      static thread_local int needed = 0;
      int ready = 0;
      do {
        for (ready = 0; ready < needed; ++ready) shared.fill(words[ready], ready, end_lane_);
        needed = math::max(needed, apply([&](int i) {
                             return RandomBlock{words[0][i], words[1][i], words[2][i], words[3][i]};
                           }));
      } while (ready < needed);
#endif
    } else {
      static_assert(W == 1 || W == quad_sites);
      const auto words = shared.words();
      apply([&](int i) { return words_at(words, W == 1 ? sites.position[0] : 2 * i); });
    }
    for_each_lane([&](int i) { put(sites.own, i, next[i]); });
  }

  /// The Neighbourhood of a lane, with the values of the sites yet to be filled in.
  KOKKOS_FORCEINLINE_FUNCTION Neighbourhood<Site> neighbourhood(const Row& row, int lane) const {
    return view_.neighbourhood(row.position + Coordinates{2 * lane, 0, 0, 0}, 2 * D,
                               row.number + 2 * lane, row.sweep);
  }

  template <class Generator>
  KOKKOS_FORCEINLINE_FUNCTION QuadDraws<Generator> quad_draws(const Row& row) const {
    return QuadDraws<Generator>::template at<D>(geometry_, view_.key, row.position, row.sweep);
  }

  KOKKOS_FORCEINLINE_FUNCTION RandomKey key() const { return view_.key; }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static int across(const Box& box) {
    return (box.begin[0] + box.size[0] + W - 1) / W - box.begin[0] / W;
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_lane(const Visit& visit) const {
    if constexpr (W > max_unrolled_words) {
      for (int i = first_lane_; i < end_lane_; ++i) visit(i);
    } else {
      ERGODYN_UNROLL
      for (int i = 0; i < W; ++i) {
        if (W == 1 || (i >= first_lane_ && i < end_lane_)) visit(i);
      }
    }
  }

  Geometry geometry_;
  LatticeView<Site, Words> view_;
  int layer_words_;
  Coordinates word_{};  // the coordinates of lane 0 within a layer
  int cell_ = 0;        // its index in a layer of the view
  int first_lane_ = 0;  // the lanes that lie in the box
  int end_lane_ = 1;
  Array<int, 2 * D> offsets_{};  // from lane 0 to the words beyond the strip: −x, +x, −y, ...
};

}  // namespace ergodyn::detail::sweep
