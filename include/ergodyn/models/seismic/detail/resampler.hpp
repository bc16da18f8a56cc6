// Resamples a horizontal plane between the seismic model's fine and coarse meshes, for
// grid_interface.hpp.
#pragma once

#include <ergodyn/engines/stencil/apply.hpp>
#include <ergodyn/models/seismic/detail/differences.hpp>

namespace ergodyn::detail::seismic {

inline constexpr const char* interface_label = "ergodyn::seismic::interface";

/// The points of the other mesh that one point gets its value from along an axis: six coarse ones
/// for a fine point, or the 17 fine ones within eight cells of a coarse point.
template <bool ToFine>
inline constexpr int resampled_points = ToFine ? 6 : 17;

/// Stencil: resamples one component of a plane along one axis.
template <class Real, bool ToFine, int Axis>
struct Resample {
  GridView<Real> from;
  GridView<Real> to;
  int component;
  const int* firsts;    ///< [index]: the first point of `from` that it reads
  const Real* weights;  ///< [point][index]
  int length;           ///< the indices along the axis

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int /*z*/) const {
    const int index = Axis == 0 ? x : y;
    const int first = firsts[index];
    const Real* const line =
        &from(component, from.cell(Axis == 0 ? first : x, Axis == 0 ? y : first, 0));
    Real sum = 0;
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < resampled_points<ToFine>; ++k)
      sum = math::fma(weights[k * length + index], line[k * (Axis == 0 ? 1 : from.row)], sum);
    to(component, to.cell(x, y, 0)) = sum;
  }
};

/// Brings the other mesh's buffer plane onto this rank's points of one mesh, one axis at a time.
/// The pass along x is the slower on a CPU, so it works on the coarse rows.
template <class Space, class Real, bool ToFine>
class Resampler {
 public:
  /// `cells` is the plane of points that are wanted.
  Resampler(const Space& space, const Mesh& own, const Mesh& other, const Box& cells)
      : space_(space), cells_(cells), between_(cells), lengths_(own.cells) {
    for (int axis = 0; axis < 2; ++axis) {
      int begin = other.cells[axis];
      int end = 0;
      for (const bool half : {false, true}) {
        const std::vector<int> firsts = tabulate(axis, half, other.cells[axis]);
        begin = std::min(begin, firsts[to_size(cells.begin[axis])]);
        end = std::max(end, firsts[to_size(cells.begin[axis] + cells.size[axis] - 1)] + points);
      }
      if (axis != first_axis) between_ = cells.along(axis, begin, end - begin);
    }
    for (const int k : {0, 1}) {
      const Box& box = k == 0 ? between_ : cells_;
      memory_[to_size(k)] = zeros<Real>(space, interface_label, GridView<Real>::span_of(box, 2));
      planes_[k] = GridView<Real>(memory_[to_size(k)].data(), box, 2);
    }
  }

  /// The plane of the results, in which direction i has the component i % 2.
  const GridView<Real>& result() const { return planes_[1]; }

  /// Queues the resampling of direction i.
  void resample(const GridView<Real>& from, int i) const {
    along<first_axis>(from, planes_[0], between_, i);
    along<1 - first_axis>(planes_[0], planes_[1], cells_, i);
  }

 private:
  static constexpr int points = resampled_points<ToFine>;
  static constexpr int first_axis = ToFine ? 0 : 1;

  template <int Axis>
  void along(const GridView<Real>& from, const GridView<Real>& to, const Box& box, int i) const {
    const std::size_t table = 2 * Axis + (i == Axis ? 1 : 0);
    apply_stencil(space_, interface_label, box,
                  Resample<Real, ToFine, Axis>{from, to, i % 2, firsts_[table].data(),
                                               weights_[table].data(), lengths_[Axis]});
  }

  /// Fills the tables of six-point Lagrange interpolation, or of its transpose, and returns that of
  /// the first points. Points beyond the other mesh count as 0.
  std::vector<int> tabulate(int axis, bool half, int other_length) {
    constexpr int reach = 8;  // in fine cells
    // Coarse point j coincides with fine point 3j + 1 on nodes, and with 3j + 2 on half points.
    const int shift = half ? 2 : 1;
    const int length = lengths_[axis];
    std::vector<int> firsts(to_size(length));
    std::vector<Real> weights(to_size(points * length));
    for (int index = 0; index < length; ++index) {
      const int wanted = ToFine ? (index - shift + coarsening) / coarsening - 3
                                : coarsening * index + shift - reach;
      const int first = firsts[to_size(index)] = std::clamp(wanted, 0, other_length - points);
      for (int k = 0; k < points; ++k) {
        const int d = std::abs(ToFine ? coarsening * (first + k) + shift - index
                                      : coarsening * index + shift - (first + k));
        if (d <= reach)
          weights[to_size(k * length + index)] =
              static_cast<Real>(lagrange(2 - d / 3, 6, 2 + d % 3 / 3.0));
      }
    }
    const auto table = to_size(2 * axis + (half ? 1 : 0));
    firsts_[table] = to_buffer(space_, interface_label, firsts);
    weights_[table] = to_buffer(space_, interface_label, weights);
    return firsts;
  }

  Space space_;
  Box cells_;
  Box between_;  ///< the points after the first pass
  Coordinates lengths_;
  std::array<Buffer<int, Space>, 4> firsts_;  ///< [axis][nodes or half points]
  std::array<Buffer<Real, Space>, 4> weights_;
  std::array<Buffer<Real, Space>, 2> memory_;
  Array<GridView<Real>, 2> planes_{};
};

}  // namespace ergodyn::detail::seismic
