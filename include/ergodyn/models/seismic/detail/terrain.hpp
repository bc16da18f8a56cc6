// The curvilinear coordinates with which the seismic model's finest mesh follows a Topography.
//
// The columns of the mesh stay vertical, and are compressed so that their tops lie on the free
// surface. A point with the grid coordinate ζ lies at z = ζ + t(x, y) g(ζ). The offset t is how far
// the surface lies below its highest point, and the taper g falls from 1 at the surface to 0 at a
// depth below which the mesh is Cartesian. Everything but sloped_update.hpp works in (x, y, ζ).
//
// Under water the free surface is the sea's. The sea floor is an interface between materials, and
// the mesh does not follow it.
#pragma once

#include <ergodyn/analysis/fingerprint.hpp>
#include <ergodyn/core/hash.hpp>
#include <ergodyn/models/seismic/detail/mesh.hpp>
#include <ergodyn/primitives/for_each.hpp>

namespace ergodyn::detail::seismic {

using Host = Kokkos::DefaultHostExecutionSpace;

/// The factor by which ground of this slope needs more cells for each wavelength than flat ground.
/// The cells are longer along the slope, and its terms are less accurate than the staggered
/// differences. The coefficient is empirical, from Lamb's problem on inclined planes.
inline double refinement_for_slope(double slope) { return 1 + 1.25 * slope; }

/// The shape of one rank's part of the finest mesh.
class Terrain {
 public:
  /// The planes at the top of the mesh that have one-sided differences, with those that they read.
  static constexpr int boundary_planes = 6;

  /// Samples the topography over the `owned` columns of the finest `mesh`, of which only the
  /// horizontal geometry counts. Throws an InputError if the topography does not suit the model.
  /// Collective.
  Terrain(Topography topography, const SeismicParameters& parameters, const Mesh& mesh,
          const Box& owned)
      : topography_(std::move(topography)), h_(mesh.spacing[0]), dz_(parameters.dz()) {
    require_suitable(parameters);
    for (int axis = 0; axis < 2; ++axis)
      lattice_ =
          lattice_.along(axis, 2 * owned.begin[axis] - margin, 2 * (owned.size[axis] + margin));
    const Extremes all = sample(parameters, mesh, owned);
    hash_ = all.hash;
    top_ = without_last_bits(all.highest);
    relief_ = all.lowest - all.highest;
    deepest_ground_ = all.deepest_ground;
    const double bottom = parameters.origin[2] + parameters.size[2];
    require(deepest_ground_ < bottom,
            "the ground reaches down to z = ", rounded(deepest_ground_, 6),
            " m, and the model ends at ", rounded(bottom, 6));
    require(deepest_ground_ < parameters.coarse_below.value_or(HUGE_VAL),
            "the ground reaches down to z = ", rounded(deepest_ground_, 6),
            " m, and coarse-below must be deeper");
    choose_depth(parameters, bottom);
    for (int axis = 0; axis < 2; ++axis) smooth(axis);
    survey_slopes(parameters.ranks);
  }

  /// The z of the surface's highest point, and the ζ of the whole surface.
  double top() const { return top_; }
  /// The planes of the finest mesh that are not Cartesian, or that read such a plane. It is 0 if
  /// the surface is flat.
  int sloped_planes() const { return relief_ > 0 ? taper_planes_ + stencil_radius + 1 : 0; }
  /// The ζ below which neither the surface nor the sea has any effect on the material.
  double undisturbed_below() const { return std::max(top_ + taper_depth(), deepest_ground_); }
  /// The distance from the surface's highest point down to its lowest.
  double relief() const { return relief_; }
  /// The z of the lowest ground, which may be a sea floor.
  double deepest_ground() const { return deepest_ground_; }
  std::uint64_t hash() const { return hash_; }
  /// √(⟨s⁴⟩/⟨s²⟩) of the slope s: that of an inclined plane, or nearly the steepest of a lone hill.
  double typical_slope() const { return typical_slope_; }

  /// Whether Metric::surface holds at the node (i/2, j/2). It leaves out the term 2ab σxy of the
  /// slopes a and b. Beyond this limit on ab, the condition causes larger errors in Lamb's problem
  /// than it removes.
  bool has_surface_condition(int i, int j) const {
    constexpr double max_product = 0.1;
    return std::abs(slope(0, i, j) * slope(1, i, j)) < max_product;
  }

  /// The norm of the discrete gradient in the column where it is largest, in 1/m: in the planes at
  /// the surface, or in those below. Collective.
  double max_gradient(bool at_surface, const Communicator& ranks) const {
    // The largest singular values of the differences along ζ of sloped_update.hpp, for unit spacing
    // and in the norm of Mesh::weight, as computed from their matrices.
    const double centred_norm = at_surface ? 3.39 : 1.38;
    const auto staggered_norm = [&](int i, int j) {
      return at_surface && !has_surface_condition(i, j) ? 3.15 : 2.35;
    };
    // The slope's term is interpolated, and so vanishes for the shortest waves, where the
    // horizontal difference is largest.
    constexpr int wave_numbers = 16;
    std::array<std::pair<double, double>, wave_numbers + 1> gains;
    for (std::size_t k = 0; k < gains.size(); ++k) {
      const double phase = math::pi / 2 * static_cast<double>(k) / wave_numbers;
      gains[k] = {(27 * std::sin(phase) - std::sin(3 * phase)) / (12 * h_),
                  (9 * std::cos(phase) - std::cos(3 * phase)) / 8 * centred_norm};
    }
    double largest = 0;
    for_each_column([&](int i, int j) {
      const double height = dz_ * (1 + offset(i, j) * taper_slope(top_));
      Vector3 along{0, 0, staggered_norm(i, j) / height};
      for (int axis = 0; axis < 2; ++axis) {
        const double tilt = std::abs(slope(axis, i, j)) / height;
        for (const auto& [difference, interpolation] : gains)
          along[axis] = std::max(along[axis], difference + tilt * interpolation);
      }
      largest = std::max(largest, squared(along));
    });
    return std::sqrt(std::ranges::max(ranks.all_gather(largest)));
  }

  /// The taper g.
  double taper(double zeta) const {
    const double u = std::clamp((zeta - top_) / taper_depth(), 0.0, 1.0);
    return 1 - u * (5 - u * u * u * u) / 4;
  }
  /// dg/dζ, which is nearly constant near the surface, and goes to 0 without a jump.
  double taper_slope(double zeta) const {
    const double u = std::clamp((zeta - top_) / taper_depth(), 0.0, 1.0);
    return steepest_taper * (u * u * u * u - 1) / taper_depth();
  }

  /// The smoothed offset t at the point (i/2, j/2), in indices of the mesh. The point may be up to
  /// `stencil_radius` cells from the owned columns.
  double offset(int i, int j) const {
    return heights_[to_size(lattice_.number_of({i, j, 0, 0}))] - top_;
  }
  /// The slope ∂t/∂x or ∂t/∂y there, by the staggered difference that the wave field gets too.
  double slope(int axis, int i, int j) const {
    const auto at = [&](int d) { return axis == 0 ? offset(i + d, j) : offset(i, j + d); };
    return (27 * (at(1) - at(-1)) - (at(3) - at(-3))) / (24 * h_);
  }

  /// The ground and the free surface of one column, without smoothing. Positions and materials are
  /// mapped with these, so that a station on the ground is on the mesh's surface.
  struct Column {
    double ground;
    double offset;
    double sea_floor;  ///< the ζ down to which there is water; −∞ if there is none
  };
  Column column_at(double x, double y) const {
    const double ground = topography_.ground(x, y);
    Column column{ground, (topography_.sea ? std::min(ground, 0.0) : ground) - top_, -HUGE_VAL};
    if (!topography_.sea || ground <= 0) return column;
    // A cell with any water has no rigidity, so one that is mostly rock gets none.
    const double cells = (zeta_of(column, ground) - top_) / dz_;
    const double wet_cells = std::min(cells, std::round(cells));
    if (wet_cells > 0) column.sea_floor = top_ + (wet_cells - rounding) * dz_;
    return column;
  }

  /// The material at the grid coordinates `at`, which lie in `column`. The velocity model's top
  /// continues up to the ground.
  Rock rock_at(const Earth& earth, const Column& column, const Vector3& at) const {
    if (topography_.sea && at[2] < column.sea_floor) return *topography_.sea;
    const double z = at[2] + column.offset * taper(at[2]);
    return earth.rock_at({at[0], at[1], std::max(z, earth.low[2])});
  }

  /// The ζ of the depth z in a column. It is above top() if z is above the surface.
  double zeta_of(const Column& column, double z) const {
    const double below_surface = z - (top_ + column.offset);
    if (below_surface < rounding * dz_)
      return top_ + (below_surface > -rounding * dz_ ? 0 : below_surface);
    // z is a convex function of ζ, so Newton's method converges from below the root.
    constexpr int iterations = 12;
    double zeta = z;
    for (int k = 0; k < iterations; ++k)
      zeta -= (zeta + column.offset * taper(zeta) - z) / (1 + column.offset * taper_slope(zeta));
    return zeta;
  }

  /// Whether a position is between sea level and the sea floor.
  bool is_in_sea(const Vector3& at) const {
    return topography_.sea && at[2] >= 0 &&
           at[2] < topography_.ground(at[0], at[1]) - rounding * dz_;
  }

  /// The grid coordinates of a position.
  Vector3 to_grid(const Vector3& at) const {
    return {at[0], at[1], zeta_of(column_at(at[0], at[1]), at[2])};
  }

 private:
  static constexpr double steepest_taper = 1.25;  ///< −dg/dζ at the surface, times the depth
  static constexpr double rounding = 1e-3;  ///< a point so many cells from the ground is on it
  static constexpr int filter_reach = 8;    ///< in half cells
  /// The half cells that are sampled around the owned columns: for the stencil, a slope and the
  /// filter.
  static constexpr int margin = 2 * stencil_radius + 4 + filter_reach;

  struct Extremes {
    double highest = HUGE_VAL;  ///< the least z of the surface, since z points down
    double lowest = -HUGE_VAL;
    double deepest_ground = -HUGE_VAL;
    std::uint64_t hash = 0;
    bool is_finite = true;

    void add(const Extremes& other) {
      highest = std::min(highest, other.highest);
      lowest = std::max(lowest, other.lowest);
      deepest_ground = std::max(deepest_ground, other.deepest_ground);
      hash += other.hash;
      is_finite = is_finite && other.is_finite;
    }
  };

  double taper_depth() const { return taper_planes_ * dz_; }

  void require_suitable(const SeismicParameters& parameters) const {
    topography_.require_cover(parameters.origin, parameters.origin + parameters.size);
    require(parameters.free_surface, "a topography needs a free surface on top");
    if (topography_.sea)
      require(topography_.sea->problem().empty(), "in the sea, ", topography_.sea->problem());
  }

  /// Fills `heights_` with the free surface, which is level outward from the model's sides. Returns
  /// the extremes of all ranks.
  Extremes sample(const SeismicParameters& parameters, const Mesh& mesh, const Box& owned) {
    heights_.resize(to_size(lattice_.cells()));
    std::vector<Extremes> rows(to_size(lattice_.size[1]));
    const auto is_owned = [&](int axis, int half_cells) {
      return half_cells >= 2 * owned.begin[axis] &&
             half_cells < 2 * (owned.begin[axis] + owned.size[axis]);
    };
    for_each_task(Host{}, "ergodyn::seismic::terrain", std::ssize(rows), [&](Index row) {
      const int j = lattice_.begin[1] + static_cast<int>(row);
      for (int i = lattice_.begin[0]; i < lattice_.begin[0] + lattice_.size[0]; ++i) {
        const Vector3 at =
            parameters.nearest({mesh.position(0, i / 2.0), mesh.position(1, j / 2.0), 0});
        const double ground = topography_.ground(at[0], at[1]);
        const double surface = topography_.sea ? std::min(ground, 0.0) : ground;
        heights_[to_size(lattice_.number_of({i, j, 0, 0}))] = surface;
        if (!is_owned(0, i) || !is_owned(1, j)) continue;
        const std::size_t point = to_size(Index{j} * 2 * mesh.cells[0] + i);
        rows[to_size(row)].add({surface, surface, ground,
                                hash_words(1, point, &ground, 1, sizeof(ground)),
                                std::isfinite(ground)});
      }
    });
    Extremes mine;
    for (const Extremes& row : rows) mine.add(row);
    Extremes all;
    for (const Extremes& theirs : parameters.ranks.all_gather(mine)) all.add(theirs);
    require(all.is_finite, "the topography is not finite everywhere in the model");
    return all;
  }

  /// A deep taper compresses the cells little, and so allows a long time step, but its planes are
  /// slower to update. It must end above the grid interface's one-sided differences.
  void choose_depth(const SeismicParameters& parameters, double bottom) {
    constexpr double depth_in_reliefs = 5;
    constexpr double min_planes = 12;
    constexpr double max_compression = 0.7;
    constexpr int spare_planes = stencil_radius + 1 + 4;
    const double end = parameters.coarse_below.value_or(bottom);
    const double available = std::floor((end - top_) / dz_) - spare_planes;
    const double needed = std::max<double>(
        boundary_planes, std::ceil(steepest_taper * relief_ / (max_compression * dz_)));
    require(relief_ == 0 || available >= needed, "the topography has ", rounded(relief_, 4),
            " m of relief, so ", parameters.coarse_below ? "coarse-below" : "the model's bottom",
            " must be at z = ", rounded(top_ + (needed + spare_planes + 1) * dz_, 6),
            " m or deeper");
    const double wanted = std::max(min_planes, std::ceil(depth_in_reliefs * relief_ / dz_));
    taper_planes_ = static_cast<int>(relief_ > 0 ? std::min(available, wanted) : 1);
  }

  /// Removes the relief that is too fine for the mesh. With the binomial filter S of nine half
  /// cells, this filter is 2S − S². It keeps 98% of a wave of eight cells, and 12% of one of two.
  void smooth(int axis) {
    const Index stride = axis == 0 ? 1 : lattice_.size[0];
    const auto binomial = [&](std::vector<double> values) {
      for (int pass = 0; pass < filter_reach / 2; ++pass) {
        const std::vector<double> old = values;
        for (Index k = stride; k + stride < std::ssize(old); ++k)
          values[to_size(k)] =
              (old[to_size(k - stride)] + old[to_size(k + stride)]) / 4 + old[to_size(k)] / 2;
      }
      return values;
    };
    const std::vector<double> once = binomial(heights_);
    const std::vector<double> twice = binomial(once);
    for (std::size_t k = 0; k < heights_.size(); ++k) heights_[k] = 2 * once[k] - twice[k];
  }

  /// Calls visit(i, j) for the owned columns of nodes, in half cells.
  template <class Visit>
  void for_each_column(const Visit& visit) const {
    for (int j = margin; j < lattice_.size[1] - margin; j += 2) {
      for (int i = margin; i < lattice_.size[0] - margin; i += 2)
        visit(lattice_.begin[0] + i, lattice_.begin[1] + j);
    }
  }

  /// The slopes are counted in a histogram, whose sum does not depend on the ranks.
  void survey_slopes(const Communicator& ranks) {
    constexpr double bins_per_unit = 256;
    constexpr int bins = 2048;
    std::vector<Index> counts(bins);
    for_each_column([&](int i, int j) {
      const double bin = std::round(std::hypot(slope(0, i, j), slope(1, i, j)) * bins_per_unit);
      ++counts[static_cast<std::size_t>(std::min<double>(bin, bins - 1))];
    });
    ranks.sum(counts);
    double second = 0;
    double fourth = 0;
    for (int bin = 1; bin < bins; ++bin) {
      const double square = bin * bin / (bins_per_unit * bins_per_unit);
      second += static_cast<double>(counts[to_size(bin)]) * square;
      fourth += static_cast<double>(counts[to_size(bin)]) * square * square;
    }
    typical_slope_ = second > 0 ? std::sqrt(fourth / second) : 0;
  }

  Topography topography_;
  double h_;
  double dz_;
  Box lattice_{{}, {1, 1, 1, 1}};  ///< the sampled points, in half cells
  std::vector<double> heights_;    ///< the z of the free surface at those points
  double top_ = 0;
  double relief_ = 0;
  double deepest_ground_ = 0;
  int taper_planes_ = 1;
  double typical_slope_ = 0;
  std::uint64_t hash_ = 0;
};

}  // namespace ergodyn::detail::seismic
