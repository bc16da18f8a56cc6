// The velocity model of a seismic simulation: the material (Rock) at each position, as an Earth.
// Helpers build one from flat layers and sedimentary basins; files.hpp reads one from a file.
//
// Units are SI, with x north, y east and z down.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace ergodyn {
namespace detail::seismic {
struct SurveyCache;
}

/// An isotropic, viscoelastic material. With attenuation, the speeds are those at the frequency
/// Attenuation::reference.
struct Rock {
  double vp;       ///< P-wave speed, in m/s; 1 to 10⁵
  double vs;       ///< S-wave speed, in m/s; below 0.866 `vp`, and 0 for a fluid
  double density;  ///< in kg/m³; 1 to 10⁵
  /// Quality factor of P waves: at least 5, or infinite for no attenuation.
  double qp = HUGE_VAL;
  /// Quality factor of S waves: at least 5, or infinite for no attenuation.
  double qs = HUGE_VAL;

  /// The smallest quality factor that the attenuation model fits.
  static constexpr double min_q = 5;
  /// A Vp or a density below this value must be in km/s or g/cm³, and not in SI units. The file
  /// readers tell the units apart by it.
  static constexpr double min_si_value = 30;

  /// Whether all five values are equal.
  bool operator==(const Rock&) const = default;

  /// The speed of the slowest body wave: Vs, or Vp in a fluid.
  double slowest() const { return vs > 0 ? vs : vp; }
  /// The shear modulus μ = ρ Vs², in Pa.
  double rigidity() const { return density * vs * vs; }

  /// Says which value is out of range, or returns an empty text if the material is valid.
  std::string_view problem() const {
    if (std::isnan(vp + vs + density)) return "the velocity model has no value there";
    if (!(vp >= 1 && vp <= 1e5)) return "Vp must be from 1 to 100000 m/s";
    if (!(density >= 1 && density <= 1e5)) return "the density must be from 1 to 100000 kg/m^3";
    if (!(vs >= 0)) return "Vs must not be negative";
    if (!(4 * vs * vs < 3 * vp * vp)) return "Vs is too high for Vp: it must be below 0.866 Vp";
    return qp >= min_q && qs >= min_q ? "" : "Qp and Qs must be at least 5";
  }
};

/// A horizontal layer, which reaches down to the top of the next.
struct Layer {
  double top;  ///< depth of its upper face, in m
  Rock rock;   ///< its material
};

/// An ellipsoid of sediment, with its axes along x, y and z.
struct Basin {
  Vector3 centre;  ///< in m; usually on the surface
  Vector3 radii;   ///< semi-axes, in m; above 0
  Rock rock;       ///< its material

  /// Whether a position is inside the ellipsoid.
  bool contains(const Vector3& at) const {
    const Vector3 d = difference(at, centre);
    return squared(Vector3{d[0] / radii[0], d[1] / radii[1], d[2] / radii[2]}) < 1;
  }
};

/// The shape of the ground. Sea level is at z = 0.
struct Topography {
  /// The z of the solid surface at (x, y), in m, which is minus its elevation. Many host threads
  /// call this function at once, and it must not throw.
  std::function<double(double x, double y)> ground;
  /// The material between sea level and any ground below it. If empty, that ground is dry.
  std::optional<Rock> sea = Rock{.vp = 1500, .vs = 0, .density = 1025};
  Array<double, 2> low{-HUGE_VAL, -HUGE_VAL};  ///< the least x and y at which `ground` is defined
  Array<double, 2> high{HUGE_VAL, HUGE_VAL};   ///< the greatest x and y

  /// Throws an InputError unless `ground` is defined over the box with these corners.
  void require_cover(const Vector3& from, const Vector3& to) const {
    require(ground != nullptr, "the Topography has no ground");
    for (int axis = 0; axis < 2; ++axis)
      require(low[axis] <= from[axis] && to[axis] <= high[axis], "the model reaches from ",
              rounded(from[axis], 7), " to ", rounded(to[axis], 7), " m along ", "xy"[axis],
              ", but the topography is known only from ", rounded(low[axis], 7), " to ",
              rounded(high[axis], 7));
  }
};

/// A velocity model: the material as a function of position.
struct Earth {
  /// The material at a position inside the simulated box. Many host threads call this function at
  /// once, and it must not throw.
  std::function<Rock(const Vector3&)> rock_at;
  /// Whether the material depends on depth alone, which makes the setup far quicker.
  bool flat = false;

  /// The lower corner of the box in which `rock_at` is defined.
  Vector3 low{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  /// The upper corner of that box.
  Vector3 high{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  /// Whether the model comes from a file that does not state the unit of its depths.
  bool unit_assumed = false;
  /// The shape of the ground. It replaces the model's flat top, and `rock_at` keeps its depths
  /// below sea level. A Seismic model keeps a copy of it.
  std::optional<Topography> topography{};
  /// The surveys so far, which `with_cached_surveys` makes the models of this Earth share.
  std::shared_ptr<detail::seismic::SurveyCache> surveys{};

  /// Throws an InputError unless `rock_at` is defined throughout the box with these corners.
  void require_cover(const Vector3& from, const Vector3& to) const {
    require(rock_at != nullptr, "the Earth has no rock_at");
    for (int axis = 0; axis < 3; ++axis)
      require(low[axis] <= from[axis] && to[axis] <= high[axis], "the model reaches from ",
              from[axis], " to ", to[axis], " m along ", "xyz"[axis],
              ", but the velocity model is known only from ", low[axis], " to ", high[axis]);
  }

  /// One material everywhere. Throws an InputError if the material is invalid.
  static Earth uniform(const Rock& rock) { return layered({{0, rock}}); }

  /// Horizontal layers, listed from the top down. The first also extends upward without limit, and
  /// the last downward. Throws an InputError if a material is invalid or the order is wrong.
  static Earth layered(std::vector<Layer> layers) {
    require(!layers.empty(), "there are no layers");
    for (std::size_t k = 0; k < layers.size(); ++k) {
      require(layers[k].rock.problem().empty(), "in layer ", k + 1, ", ", layers[k].rock.problem());
      require(k == 0 || layers[k].top > layers[k - 1].top, "layer ", k + 1,
              " must begin below layer ", k);
    }
    const auto in_layers = [all = std::move(layers)](const Vector3& at) {
      const auto is_above = [](double z, const Layer& layer) { return z < layer.top; };
      return std::prev(std::upper_bound(all.begin() + 1, all.end(), at[2], is_above))->rock;
    };
    return {.rock_at = in_layers, .flat = true};
  }

  /// A copy of this model with basins added. Where basins overlap, the last one counts. Throws an
  /// InputError if a basin is invalid.
  Earth with(const std::vector<Basin>& basins) const {
    for (std::size_t k = 0; k < basins.size(); ++k) {
      require(basins[k].rock.problem().empty(), "in basin ", k + 1, ", ", basins[k].rock.problem());
      for (const double radius : basins[k].radii.values)
        require_positive(concat("a radius of basin ", k + 1), radius);
    }
    if (basins.empty()) return *this;
    const auto with_basins = [basins, background = rock_at](const Vector3& at) {
      const auto found = std::find_if(basins.rbegin(), basins.rend(),
                                      [&](const Basin& basin) { return basin.contains(at); });
      return found != basins.rend() ? found->rock : background(at);
    };
    return {.rock_at = with_basins, .low = low, .high = high, .topography = topography};
  }
};

}  // namespace ergodyn
