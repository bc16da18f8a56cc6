// The parameters of a seismic simulation: the simulated box (called the model), its grid, its
// absorbing boundaries, the time step and the sampling of the output. The velocity model, the
// sources and the stations are passed to Seismic separately.
//
// Units are SI, with x north, y east and z down.
#pragma once

#include <ergodyn/core/box.hpp>
#include <ergodyn/models/seismic/earth.hpp>
#include <ergodyn/run/parameter.hpp>

#include <array>

namespace ergodyn {

/// The kind of absorbing layer that surrounds the model.
enum class Absorber {
  sponge,  ///< damping: stable, but reflects waves longer than it is thick
  /// A convolutional perfectly matched layer. It is the thinnest, but diverges where slow layers
  /// guide waves into it.
  cpml,
  supergrid,  ///< a stretched grid: stable, and absorbs waves of any length
  automatic,  ///< CPML where it is stable and accurate, or else the supergrid
};

/// The names of the Absorber values, in their order, as flags and summaries spell them.
inline constexpr std::array<const char*, 4> absorber_names{"sponge", "cpml", "supergrid", "auto"};

/// The band in which Q is constant, and the frequency at which the wave speeds are given.
struct Attenuation {
  /// The top of the band, in Hz; its bottom is a fiftieth of that. The default is the sources'
  /// highest frequency, or twice the highest that the grid resolves if that is lower.
  std::optional<double> highest{};
  double reference = 1;  ///< frequency at which Rock::vp and Rock::vs hold, in Hz; above 0
  /// Whether a cell keeps one of the three relaxation mechanisms, in the planes where Q is high
  /// enough for that. It takes a third less time than keeping all three.
  bool coarse_grained = true;
};

/// The quantity that seismograms hold.
enum class GroundMotion {
  displacement,  ///< in m: the velocity, integrated over every step by the trapezium rule
  velocity,      ///< in m/s
  acceleration,  ///< in m/s²: the velocity's backward difference of second order
};

/// The names of the GroundMotion values, in their order, as flags and files spell them.
inline constexpr std::array<const char*, 3> ground_motion_names{"displacement", "velocity",
                                                                "acceleration"};

/// The processing of seismograms: causal fourth-order Butterworth filters, and then decimation. A
/// corner frequency must be from 10⁻⁶/dt to 0.45/dt.
struct Sampling {
  std::optional<double> high_pass{};  ///< corner in Hz, below `low_pass`; by default no filter
  std::optional<double> low_pass{};   ///< corner in Hz; by default no filter
  Index every = 1;                    ///< time steps between samples; at least 1
  GroundMotion motion = GroundMotion::velocity;  ///< the quantity that is recorded
};

/// The evenly spaced points of a snapshot, which start at the model's origin.
struct SnapshotGrid {
  std::optional<double> spacing{};  ///< in m; by default the model's horizontal spacing
  bool volume = false;              ///< whether to sample the whole model, or only its top face
};

/// The box, the grid and the numerical options of a Seismic model.
struct SeismicParameters {
  Vector3 origin{};  ///< the model's corner of least x, y and z, in m
  /// The model's extent in m, without the absorbers; 4 to 10⁶ cells along each axis.
  Vector3 size{10000, 10000, 5000};
  double spacing = 100;                      ///< horizontal grid spacing, in m
  std::optional<double> vertical_spacing{};  ///< in m; by default `spacing`
  /// The depth below which the grid is three times as coarse, in m. It must be at least 8 cells
  /// below the top and 12 above the bottom. By default there is one uniform grid.
  std::optional<double> coarse_below{};
  bool free_surface = true;                 ///< whether the top is a free surface, or absorbs
  Absorber absorber = Absorber::automatic;  ///< the layer around the model
  /// The absorber's thickness in cells of the coarsest grid, from 0 to 1000. The default is 10 for
  /// CPML (15 with two grids), 24 for the supergrid and 20 for a sponge.
  std::optional<int> absorber_cells{};
  std::optional<double> dt{};  ///< time step, in s; by default 0.9 of the stability limit
  Attenuation attenuation{};   ///< used if any Q is finite
  Sampling sampling{};         ///< filters and decimation of the seismograms
  Communicator ranks{};        ///< the ranks that share the grid, which is divided along x and y
  /// Whether sources with frequencies that the grid cannot resolve are low-passed with a Gaussian.
  /// That may delay all sources; the result `origin_time` says by how much.
  bool limit_band = true;
  /// The frequency, in Hz, to which the sources are low-passed in the same way, even if the grid
  /// resolves more. with_fitted_grid() derives the box and the grid from it.
  std::optional<double> max_frequency{};
  bool peak_displacement = false;  ///< whether to map the peak horizontal displacement
  /// The periods at which to map the 5%-damped spectral acceleration, in s; distinct, and from 10⁻⁶
  /// to 10⁴.
  std::vector<double> periods{};

  /// The cells that the shortest wave must span for the grid to resolve it.
  static constexpr double cells_per_wavelength = 5;

  /// The names, help and ranges of the parameters. Those without a flag have one of another form in
  /// the driver, and the model's description adds the unrecorded ones where they apply.
  std::vector<Parameter> declare() {
    return {
        Parameter("origin", origin, "the model's corner of least x, y and z").unit("m"),
        Parameter("size", size, "the model's extent along x, y and z, without its absorbers")
            .unit("m"),
        Parameter("spacing", spacing, "the horizontal grid spacing")
            .unit("m")
            .between(1e-6, 1e7)
            .scanned(),
        Parameter("vertical_spacing", vertical_spacing,
                  "the grid spacing along z (by default the horizontal one)")
            .unit("m")
            .between(1e-6, 1e7),
        Parameter("coarse_below", coarse_below, "the depth below which the grid is coarser")
            .without_flag(),
        Parameter("free_surface", free_surface, "whether the top is a free surface").without_flag(),
        Parameter("absorber", absorber,
                  "the absorbing layer around the model. auto takes cpml, or the thicker supergrid "
                  "for strong contrasts and very long waves; a sponge reflects long waves")
            .one_of(absorber_names),
        Parameter("absorber_cells", absorber_cells,
                  "the absorber's thickness in cells of the coarsest grid (by default 10 for cpml, "
                  "or 15 with two grids; 24 for supergrid; 20 for sponge)")
            .between(0, 1000),
        Parameter("dt", dt,
                  "the time step (by default 0.9 of the stability limit, at every point of a scan)")
            .unit("s")
            .above(0),
        Parameter("q_highest", attenuation.highest,
                  "the top of the 50:1 band in which Q is constant (by default from the sources)")
            .unit("Hz")
            .above(0)
            .unrecorded(),
        Parameter("q_reference", attenuation.reference,
                  "the frequency at which the wave speeds hold if Q is finite")
            .unit("Hz")
            .above(0)
            .unrecorded(),
        Parameter("coarse_grained_q", attenuation.coarse_grained,
                  "whether a cell keeps only one relaxation mechanism, where Q is high")
            .used_if(!attenuation.coarse_grained)
            .without_flag(),
        Parameter("high_pass", sampling.high_pass,
                  "the corner of a causal fourth-order Butterworth high-pass for the seismograms")
            .unit("Hz")
            .above(0),
        Parameter("low_pass", sampling.low_pass,
                  "the corner of a causal fourth-order Butterworth low-pass for the seismograms")
            .unit("Hz")
            .above(0),
        Parameter("decimate", sampling.every, "the time steps between two samples of a seismogram")
            .between(1, 1 << 30)
            .unrecorded(),
        Parameter("motion", sampling.motion, "the quantity that the seismograms hold")
            .one_of(ground_motion_names)
            .unrecorded(),
        Parameter("max_frequency", max_frequency,
                  "low-pass the sources to this frequency, and derive from the input whichever of "
                  "the origin, size, spacing and coarse grid is not given")
            .unit("Hz")
            .between(1e-6, 1e9)
            .unrecorded(),
        Parameter("peak_displacement", peak_displacement,
                  "also map the peak horizontal displacement")
            .unrecorded()};
  }

  /// The vertical spacing in use, in m.
  double dz() const { return vertical_spacing.value_or(spacing); }
  /// The absorber's thickness in use, in cells. `automatic` counts as CPML.
  int absorber_width() const {
    if (absorber == Absorber::supergrid) return absorber_cells.value_or(24);
    return absorber_cells.value_or(absorber == Absorber::sponge ? 20 : (coarse_below ? 15 : 10));
  }

  /// Whether a position is in the model or on its boundary.
  bool contains(const Vector3& at) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!(at[axis] >= origin[axis] && at[axis] <= origin[axis] + size[axis])) return false;
    }
    return true;
  }

  /// The point of the model that is nearest to `at`.
  Vector3 nearest(Vector3 at) const {
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = std::clamp(at[axis], origin[axis], origin[axis] + size[axis]);
    return at;
  }

  /// An error message which says that `what`, at the position `at`, is outside the model.
  std::string outside_message(const std::string& what, const Vector3& at) const {
    const auto text = [](const Vector3& v) {
      return concat('(', rounded(v[0], 9), ", ", rounded(v[1], 9), ", ", rounded(v[2], 9), ')');
    };
    return concat(what, ", at ", text(at), ", is outside the model, which is from ", text(origin),
                  " to ", text(origin + size));
  }

  /// The number of a snapshot's points along each axis. Throws an InputError if they exceed 2²⁷ in
  /// all.
  Coordinates snapshot_shape(const SnapshotGrid& grid) const {
    const double h = grid.spacing.value_or(spacing);
    require_positive("snapshot-spacing", h);
    Vector3 counts{1, 1, 1};
    for (int axis = 0; axis < (grid.volume ? 3 : 2); ++axis)
      counts[axis] = std::floor(size[axis] / h + 1e-9) + 1;
    require(counts[0] * counts[1] * counts[2] <= 0x1p27,
            "a snapshot would have more than 2^27 points; raise snapshot-spacing");
    return {static_cast<int>(counts[0]), static_cast<int>(counts[1]), static_cast<int>(counts[2]),
            1};
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    check_parameters(*this);
    for (int axis = 0; axis < 3; ++axis) {
      const double h = axis == 2 ? dz() : spacing;
      require_within(concat("the origin's ", "xyz"[axis]), origin[axis], -1e9 * h, 1e9 * h);
      require_within(concat("the size along ", "xyz"[axis]), size[axis], 4 * h, 1e6 * h);
    }
    for (const double period : periods) {
      require_within("a period", period, 1e-6, 1e4);
      require(std::count(periods.begin(), periods.end(), period) == 1, "the period ", period,
              " is given twice");
    }
    if (coarse_below)
      require_within("coarse-below", *coarse_below, origin[2] + 8 * dz(),
                     origin[2] + size[2] - 12 * dz());
    require(sampling.high_pass.value_or(0) < sampling.low_pass.value_or(1e300),
            "the high-pass corner must be below the low-pass one");
  }
};

/// The times that a Seismic model derives from its input, in s. See seismic_timing().
struct SeismicTiming {
  double dt = 0;            ///< the time step
  double source_delay = 0;  ///< the delay that SeismicParameters::limit_band adds to all sources
  double duration = 0;      ///< the value of Seismic::default_duration()

  /// The number of steps from time 0 that reach `time`. Throws an InputError if `time` is negative
  /// or takes more than 10¹⁴ steps.
  Index steps_for(double time) const {
    require_within("duration", time, 0, 1e14 * dt);
    return static_cast<Index>(std::ceil(time / dt - 1e-9));
  }
};

}  // namespace ergodyn
