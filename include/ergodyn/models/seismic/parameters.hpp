// What a model of seismic waves is given, besides the ground, the sources and the stations.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/core/box.hpp>
#include <ergodyn/models/seismic/earth.hpp>

#include <array>
#include <optional>

namespace ergodyn {

enum class Absorber {
  sponge,     ///< cannot diverge, but reflects waves that are longer than it is thick
  cpml,       ///< the thinnest, but it diverges where slow layers guide waves into it
  supergrid,  ///< a stretched grid: cannot diverge, and takes waves of any length
  automatic,  ///< CPML where that is safe and accurate, and else the supergrid
};

inline constexpr std::array<const char*, 4> absorber_names{"sponge", "cpml", "supergrid", "auto"};

/// Q is constant from a fiftieth of the highest frequency up to it.
struct Attenuation {
  std::optional<double>
      highest{};         ///< without one, that of the sources, or twice what the grid carries
  double reference = 1;  ///< the frequency at which the ground's speeds hold
};

/// Causal Butterworth filters of fourth order, and decimation after them.
struct Sampling {
  std::optional<double> high_pass{};
  std::optional<double> low_pass{};
  Index every = 1;  ///< steps between samples
};

/// Evenly spaced places from the model's origin.
struct SnapshotGrid {
  std::optional<double> spacing{};  ///< without one, that of the model
  bool volume = false;              ///< or else the top alone
};

struct SeismicParameters {
  Vector3 origin{};  ///< the model's least x, y and z. The absorbers lie outside it.
  Vector3 size{10000, 10000, 5000};
  double spacing = 100;
  std::optional<double> vertical_spacing{};
  std::optional<double> coarse_below{};  ///< the depth from which the grid is three times as coarse
  bool free_surface = true;              ///< at the top, or else an absorber
  Absorber absorber = Absorber::automatic;
  /// Of the coarsest grid. Without it 10 for CPML, or 15 on two grids; 24 for the supergrid; and 20
  /// for a sponge.
  std::optional<int> absorber_cells{};
  std::optional<double> dt{};  ///< without one, 0.9 of the longest that is stable
  Attenuation attenuation{};   ///< if any Q is finite
  Sampling sampling{};
  Communicator ranks{};
  /// Whether sources that are too sharp for the grid are low-passed, with a Gaussian. That delays
  /// them, by the result `origin_time`.
  bool limit_band = true;

  double hz() const { return vertical_spacing.value_or(spacing); }
  int absorber_width() const {
    if (absorber == Absorber::supergrid) return absorber_cells.value_or(24);
    return absorber_cells.value_or(absorber == Absorber::sponge ? 20 : (coarse_below ? 15 : 10));
  }

  bool holds(const Vector3& at) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!(at[axis] >= origin[axis] && at[axis] <= origin[axis] + size[axis])) return false;
    }
    return true;
  }

  /// The place in the model that is nearest.
  Vector3 nearest(Vector3 at) const {
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = std::clamp(at[axis], origin[axis], origin[axis] + size[axis]);
    return at;
  }

  /// The message for something that it does not hold.
  std::string outside(const std::string& what, const Vector3& at) const {
    return concat(what, ", at ", detail::seismic::place_text(at),
                  ", is outside the model, which is from ", detail::seismic::place_text(origin),
                  " to ", detail::seismic::place_text(origin + size));
  }

  /// The places along each axis. Throws an InputError if they are too many.
  Coordinates places(const SnapshotGrid& grid) const {
    const double h = grid.spacing.value_or(spacing);
    require_positive("snapshot-spacing", h);
    Vector3 counts{1, 1, 1};
    for (int axis = 0; axis < (grid.volume ? 3 : 2); ++axis)
      counts[axis] = std::floor(size[axis] / h + 1e-9) + 1;
    require(counts[0] * counts[1] * counts[2] <= 0x1p27,
            "a snapshot would have more than 2^27 places; raise snapshot-spacing");
    return {static_cast<int>(counts[0]), static_cast<int>(counts[1]), static_cast<int>(counts[2]),
            1};
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require_within("spacing", spacing, 1e-6, 1e7);
    require_within("vertical-spacing", hz(), 1e-6, 1e7);
    for (int axis = 0; axis < 3; ++axis) {
      const double h = axis == 2 ? hz() : spacing;
      require_within(concat("the origin's ", "xyz"[axis]), origin[axis], -1e9 * h, 1e9 * h);
      require_within(concat("the size along ", "xyz"[axis]), size[axis], 4 * h, 1e6 * h);
    }
    if (coarse_below)
      require_within("coarse-below", *coarse_below, origin[2] + 8 * hz(),
                     origin[2] + size[2] - 12 * hz());
    require_within("absorber-cells", absorber_width(), 0, 1000);
    require_positive("dt", dt.value_or(1));
    require_positive("the highest frequency of constant Q", attenuation.highest.value_or(1));
    require_positive("the reference frequency", attenuation.reference);
    require_within<Index>("the steps between samples", sampling.every, 1, 1 << 30);
    require(sampling.high_pass.value_or(0) < sampling.low_pass.value_or(1e300),
            "the high-pass corner must be below the low-pass one");
  }
};

}  // namespace ergodyn
