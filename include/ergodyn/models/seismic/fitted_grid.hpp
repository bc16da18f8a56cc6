// Derives a seismic model's box and grid from its velocity model, its sources, its stations and the
// highest frequency that is wanted. docs/models/seismic.md gives the rules and their accuracy.
#pragma once

#include <ergodyn/models/seismic/detail/terrain.hpp>
#include <ergodyn/models/seismic/sources.hpp>

namespace ergodyn {

/// The fields of SeismicParameters that with_fitted_grid() must leave as they are.
struct FixedGrid {
  bool origin = false;        ///< keep the corner; the box still reaches beyond all points
  bool size = false;          ///< keep the extent; without `origin`, centre it on the points
  bool spacing = false;       ///< keep the spacing
  bool coarse_below = false;  ///< keep the depth of the coarse grid, or its absence
};

namespace detail::seismic {

/// The steps of with_fitted_grid(), each of which changes `parameters`.
struct GridFitter {
  /// The farthest that a station may be from the hypocentre, in m, since the Earth is taken as
  /// flat.
  static constexpr double max_distance = 1e6;
  /// The box includes structure whose reflection may have this fraction of the direct wave's size.
  static constexpr double min_reflection = 0.02;
  /// The margin around the sources and stations is at least this many cells,
  static constexpr double margin_cells = 10;
  /// and at least this fraction of their extent, since absorbers reflect waves that graze them.
  static constexpr double margin_fraction = 0.1;

  SeismicParameters parameters;
  const Earth& earth;
  FixedGrid fixed;
  double frequency;  ///< the top of the sources' band, after the low-pass
  Vector3 low;       ///< the lower corner of the box around the sources and stations
  Vector3 high;      ///< its upper corner
  // `survey_ground` sets these from the topography. Without one, they do not affect the grid.
  double refinement = 1;               ///< of the finest grid, for the slopes
  double sea_speed = HUGE_VAL;         ///< if the box has water that fills half a cell
  double cartesian_below = -HUGE_VAL;  ///< the z below which the grid may end or become coarse

  /// The horizontal diagonal of that box.
  double extent() const { return std::hypot(high[0] - low[0], high[1] - low[1]); }
  double top() const { return parameters.origin[2]; }

  /// The material at a depth, in column `index` of a lattice of `side` × `side` over the box.
  Rock in_column(int index, int side, double z) const {
    const int row = index / side;
    const double intervals = std::max(side - 1, 1);
    return earth.rock_at({parameters.origin[0] + parameters.size[0] * (index % side) / intervals,
                          parameters.origin[1] + parameters.size[1] * row / intervals, z});
  }

  /// Element k is the slowest speed in the box at or below the depth top() + k × depth_step().
  /// Invalid materials are left for the model's own survey to report.
  std::vector<double> slowest_below() const {
    const int side = earth.flat ? 1 : 65;
    std::vector<double> slowest(to_size(depth_steps()) + 1);
    double speed = HUGE_VAL;
    for (int k = depth_steps(); k >= 0; --k) {
      for (int column = 0; column < side * side; ++column) {
        const Rock rock = in_column(column, side, top() + k * depth_step());
        if (rock.problem().empty()) speed = std::min(speed, rock.slowest());
      }
      slowest[to_size(k)] = speed;
    }
    require(std::isfinite(speed), "the velocity model is invalid around the sources and stations: ",
            in_column(0, side, top()).problem());
    return slowest;
  }
  int depth_steps() const { return earth.flat ? 4096 : 256; }
  double depth_step() const { return parameters.size[2] / depth_steps(); }

  /// The largest spacing that resolves waves of this speed at SeismicParameters::max_frequency.
  double spacing_for(double speed) const {
    return speed / (SeismicParameters::cells_per_wavelength * parameters.max_frequency.value_or(0));
  }

  /// Surveys any topography over the present box, at the present spacing.
  void survey_ground() {
    if (!earth.topography) return;
    constexpr double depth_in_reliefs = 4;
    constexpr double spare_cells = 14;
    constexpr double max_columns = 1e9;
    SeismicParameters deep = parameters;
    deep.size[2] = 1e6 * deep.dz();
    deep.coarse_below.reset();
    deep.absorber_cells = 0;
    deep.ranks = {};
    deep.validate();
    const Mesh mesh = plan_meshes(deep)[0];
    const Box plane{{}, mesh.plane()};
    require(static_cast<double>(plane.cells()) < max_columns, "the grid would have ", mesh.cells[0],
            " x ", mesh.cells[1], " cells in each plane; lower max-frequency");
    const Terrain terrain(*earth.topography, deep, mesh, plane);
    refinement = std::max(refinement, refinement_for_slope(terrain.typical_slope()));
    if (earth.topography->sea && terrain.deepest_ground() >= deep.dz() / 2)
      sea_speed = earth.topography->sea->slowest();
    cartesian_below =
        std::max(terrain.top() + depth_in_reliefs * terrain.relief(), terrain.deepest_ground()) +
        spare_cells * deep.dz();
  }

  /// Sets the spacing, rounded down to two digits.
  void fit_spacing(double slowest) {
    if (fixed.spacing) return;
    const double spacing = spacing_for(slowest) / refinement;
    const double unit = std::pow(10, std::floor(std::log10(spacing)) - 1);
    parameters.spacing = std::floor(spacing / unit) * unit;
  }

  /// The depth of the deepest structure that matters, in one column. A change c of impedance within
  /// a wavelength reflects about c / (2 cos²θ) of a wave at the incidence θ, so near grazing even a
  /// gradient counts, as it does for diving waves. The reflection is weakened by its longer path,
  /// and must arrive before the slowest direct wave has passed.
  double deepest_reflector(int column, int side, double slowest) const {
    const double direct = std::hypot(extent(), high[2] - top());
    const double last_arrival = direct / (0.8 * slowest) + 4 / frequency;
    // Beyond a few wavelengths and source depths, the largest waves are guided by the surface. They
    // fall off as the root of the distance, which leaves a deep reflection smaller beside them.
    const double guided_from = 4 * std::max(high[2] - top(), slowest / frequency);
    const double spreading = std::min(direct, std::sqrt(direct * guided_from));
    double deepest = high[2];
    double fastest = 0;
    for (double z = high[2], step = 0; z < earth.high[2]; z += step) {
      const Rock here = in_column(column, side, z);
      if (!here.problem().empty()) break;
      const double wavelength = here.slowest() / frequency;
      step = std::max(wavelength / 8, direct / 4096);
      fastest = std::max(fastest, here.vp);
      const double down_and_up = 2 * z - high[2] - top();
      const double path = std::hypot(extent(), down_and_up);
      if (path > fastest * last_arrival) break;
      const auto reflects = [&](double distance) {
        const Rock other = in_column(column, side, std::min(z + distance, earth.high[2]));
        const double change = std::max(std::abs(std::log(other.vp / here.vp)),
                                       std::abs(std::log(other.slowest() / here.slowest()))) +
                              std::abs(std::log(other.density / here.density));
        const double cosine = std::max(down_and_up, step) / std::max(path, step);
        return std::min(1.0, change / (2 * cosine * cosine)) * spreading > min_reflection * path;
      };
      // Shorter distances find a layer that is thinner than a wavelength.
      for (double distance = step; distance <= std::max(wavelength, step); distance += step) {
        if (!reflects(distance)) continue;
        deepest = std::max(deepest, z + distance);
        break;
      }
    }
    return deepest;
  }

  /// Sets the box, in whole cells unless the edge of the velocity model cuts it short.
  void fit_box(double slowest) {
    const double h = parameters.spacing;
    const double margin =
        std::max({margin_cells * h, margin_fraction * extent(), (high[2] - top()) / 2});
    const int side = earth.flat ? 1 : 3;
    double bottom = high[2];
    for (int column = 0; column < side * side; ++column)
      bottom = std::max(bottom, deepest_reflector(column, side, slowest));
    bottom = std::max(bottom, cartesian_below - margin_cells * parameters.dz());
    // A fixed coarse grid needs room below its top.
    if (fixed.coarse_below && parameters.coarse_below)
      bottom = std::max(bottom, *parameters.coarse_below + coarsening * parameters.dz());
    const Vector3 from{low[0] - margin, low[1] - margin, top()};
    const Vector3 to{high[0] + margin, high[1] + margin,
                     bottom + std::max(margin, margin_cells * parameters.dz())};
    place_box(from, to, h);
  }

  /// Sets whichever of the origin and the size is not fixed, so that the box reaches from `from` to
  /// `to`, rounded outward to multiples of `unit`.
  void place_box(const Vector3& from, const Vector3& to, double unit) {
    for (int axis = 0; axis < 3; ++axis) {
      double& origin = parameters.origin[axis];
      double& size = parameters.size[axis];
      const bool has_ground = earth.topography && axis < 2;
      const double first =
          std::max(earth.low[axis], has_ground ? earth.topography->low[axis] : -HUGE_VAL);
      const double last =
          std::min(earth.high[axis], has_ground ? earth.topography->high[axis] : HUGE_VAL);
      if (!fixed.origin && axis < 2) {
        origin = fixed.size ? (low[axis] + high[axis] - size) / 2
                            : std::max(unit * std::floor(from[axis] / unit), first);
      }
      if (fixed.size) continue;
      size = std::max(unit * std::ceil((to[axis] - origin) / unit), unit);
      if (origin + size > last) size = last - origin;
      while (origin + size > last) size -= 1e-15 * (std::abs(origin) + std::abs(size));
    }
  }

  /// Starts the coarse grid a coarse cell below the last rock that is too slow for it, if that
  /// leaves fewer cells. It may not, since the absorbers of two grids are three times as thick.
  void fit_coarse_grid() {
    if (fixed.coarse_below) return;
    const std::vector<double> slowest = slowest_below();
    const double dz = parameters.dz();
    const auto resolved = [&](double speed) {
      return spacing_for(speed) >= coarsening * std::max(parameters.spacing, dz);
    };
    const auto first = std::find_if(slowest.begin(), slowest.end(), resolved) - slowest.begin();
    const double cells_above = std::ceil(static_cast<double>(first) * depth_step() / dz);
    SeismicParameters one = parameters;
    // Rock that is three times as fast as the rest makes the automatic choice the supergrid.
    if (one.absorber == Absorber::automatic) one.absorber = Absorber::supergrid;
    SeismicParameters two = one;
    two.coarse_below = top() + dz * std::max({cells_above + coarsening, 8.0,
                                              std::ceil((cartesian_below - top()) / dz)});
    if (*two.coarse_below > top() + parameters.size[2] - 12 * dz) return;
    const auto cells = [](const SeismicParameters& grid) {
      grid.validate();
      double all = 0;
      for (const Mesh& mesh : plan_meshes(grid))
        all += 1.0 * mesh.cells[0] * mesh.cells[1] * mesh.cells[2];
      return all;
    };
    if (cells(two) < cells(one)) parameters.coarse_below = two.coarse_below;
  }
};

}  // namespace detail::seismic

/// Returns `parameters` with an origin, a size, a spacing and a depth of the coarse grid that suit
/// the input up to `parameters.max_frequency`, which must be set.
///
/// The spacing resolves the slowest wave in the box. The box holds the sources and the stations
/// with a margin, and reaches from z = 0 to below the deepest structure that sends waves back to
/// them, but not beyond the edges of `earth`. An Earth that is not flat is sampled in 65 × 65
/// columns; if that misses its slowest rock, SeismicParameters::limit_band lowers the band.
///
/// A topography adds the speed of its sea, more cells for its slopes, and depth for its relief.
///
/// Throws an InputError if the input is invalid, or if the box is to be derived and a station is
/// over 1000 km from the hypocentre, where a flat Earth is wrong.
inline SeismicParameters with_fitted_grid(const SeismicParameters& parameters, const Earth& earth,
                                          const Sources& sources,
                                          const std::vector<Vector3>& stations,
                                          const FixedGrid& fixed = {}) {
  using detail::seismic::GridFitter;
  require(parameters.max_frequency.has_value(), "a grid can be fitted only to a max_frequency");
  check_parameters(parameters);
  sources.validate();
  const Vector3 hypocentre = sources.hypocentre();
  GridFitter fit{
      parameters, earth,
      fixed,      std::min(parameters.max_frequency.value_or(0), sources.highest_frequency()),
      hypocentre, hypocentre};
  const auto include = [&](const Vector3& at) {
    require(std::isfinite(squared(at)), "a source or a station is at no finite place");
    for (int axis = 0; axis < 3; ++axis) {
      fit.low[axis] = std::min(fit.low[axis], at[axis]);
      fit.high[axis] = std::max(fit.high[axis], at[axis]);
    }
  };
  for (const PointSource& point : sources.points) include(point.at);
  for (std::size_t k = 0; k < stations.size(); ++k) {
    const double distance = std::sqrt(squared(difference(stations[k], hypocentre)));
    require(fixed.size || distance <= GridFitter::max_distance, "station ", k + 1, " is ",
            rounded(distance / 1000, 4), " km from the source, and a flat Earth is wrong beyond ",
            GridFitter::max_distance / 1000, " km; leave the station out, or give the box's size");
    include(stations[k]);
  }
  if (earth.topography) {  // the velocity model's top continues up to the ground
    fit.low[2] = std::max(fit.low[2], 0.0);
    fit.high[2] = std::max(fit.high[2], 0.0);
    earth.topography->require_cover(fit.low, fit.high);
  }
  earth.require_cover(fit.low, fit.high);
  if (!fixed.origin)
    fit.parameters.origin[2] = parameters.free_surface ? 0 : std::min(0.0, fit.low[2]);
  if (!fixed.coarse_below) fit.parameters.coarse_below.reset();

  // The margins depend on the spacing, and the spacing on the slowest rock within the margins. A
  // finer grid also resolves steeper slopes.
  fit.place_box(fit.low, fit.high, 1);
  double slowest = HUGE_VAL;
  for (int round = 0; round < (earth.topography ? 8 : 3); ++round) {
    const double found = std::min(fit.slowest_below()[0], fit.sea_speed);
    if (found >= slowest && !earth.topography) break;
    slowest = std::min(slowest, found);
    fit.fit_spacing(slowest);
    fit.fit_box(slowest);
    fit.survey_ground();
  }
  if (earth.topography) fit.fit_box(slowest);
  fit.fit_coarse_grid();
  return fit.parameters;
}

}  // namespace ergodyn
