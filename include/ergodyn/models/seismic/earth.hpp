// What the ground is made of. Everything is in SI units, with x north, y east and z down.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

namespace ergodyn {
namespace detail::seismic {

inline std::string place_text(const Vector3& at) {
  return concat('(', rounded(at[0], 9), ", ", rounded(at[1], 9), ", ", rounded(at[2], 9), ')');
}

}  // namespace detail::seismic

struct Rock {
  double vp;
  double vs;  ///< 0 for a fluid
  double density;
  double qp = std::numeric_limits<double>::infinity();
  double qs = std::numeric_limits<double>::infinity();

  static constexpr double least_q = 5;

  double slowest() const { return vs > 0 ? vs : vp; }
  double rigidity() const { return density * vs * vs; }

  /// What is wrong with it, or null.
  const char* fault() const {
    if (!(vp >= 1 && vp <= 1e5)) return "Vp must be from 1 to 100000 m/s";
    if (!(density >= 1 && density <= 1e5)) return "the density must be from 1 to 100000 kg/m^3";
    if (!(vs >= 0)) return "Vs must not be negative";
    if (!(4 * vs * vs < 3 * vp * vp)) return "Vs is too high for Vp: it must be below 0.866 of it";
    return qp >= least_q && qs >= least_q ? nullptr : "Qp and Qs must be at least 5";
  }
};

struct Layer {
  double top;  ///< its depth
  Rock rock;
};

/// An ellipsoid of sediment, whose centre is usually on the surface.
struct Basin {
  Vector3 centre;
  Vector3 radii;
  Rock rock;

  bool holds(const Vector3& at) const {
    const Vector3 d = difference(at, centre);
    return squared(Vector3{d[0] / radii[0], d[1] / radii[1], d[2] / radii[2]}) < 1;
  }
};

struct Earth {
  /// It is called on the host, by many threads at once, for places in the model. It must not throw.
  std::function<Rock(const Vector3&)> rock_at;
  bool flat = false;  ///< whether the depth alone matters, which is far quicker to set up

  // Where it is known.
  Vector3 low{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  Vector3 high{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  bool unit_assumed =
      false;  ///< whether it is from a file that does not give the unit of its depths

  /// Throws an InputError unless it is known all over that box.
  void require_cover(const Vector3& from, const Vector3& to) const {
    require(rock_at != nullptr, "the Earth has no rock_at");
    for (int axis = 0; axis < 3; ++axis)
      require(low[axis] <= from[axis] && to[axis] <= high[axis], "the model reaches from ",
              from[axis], " to ", to[axis], " m along ", "xyz"[axis],
              ", but the ground is known only from ", low[axis], " to ", high[axis]);
  }

  static Earth uniform(const Rock& rock) { return layered({{0, rock}}); }

  /// The first layer also holds above its top, and the last has no bottom.
  static Earth layered(std::vector<Layer> layers) {
    require(!layers.empty(), "there are no layers");
    for (std::size_t k = 0; k < layers.size(); ++k) {
      const char* const fault = layers[k].rock.fault();
      require(fault == nullptr, "in layer ", k + 1, ", ", fault != nullptr ? fault : "");
      require(k == 0 || layers[k].top > layers[k - 1].top, "layer ", k + 1,
              " must begin below layer ", k);
    }
    return {[all = std::move(layers)](const Vector3& at) {
              return (std::upper_bound(all.begin() + 1, all.end(), at[2],
                                       [](double z, const Layer& layer) { return z < layer.top; }) -
                      1)
                  ->rock;
            },
            true};
  }

  /// The same, with those sunk into it. Where they overlap, the last counts.
  Earth with(const std::vector<Basin>& basins) const {
    for (std::size_t k = 0; k < basins.size(); ++k) {
      const char* const fault = basins[k].rock.fault();
      require(fault == nullptr, "in basin ", k + 1, ", ", fault != nullptr ? fault : "");
      for (const double radius : basins[k].radii.values)
        require_positive(concat("a radius of basin ", k + 1), radius);
    }
    if (basins.empty()) return *this;
    return {[basins, around = rock_at](const Vector3& at) {
              const auto found = std::find_if(basins.rbegin(), basins.rend(),
                                              [&](const Basin& one) { return one.holds(at); });
              return found != basins.rend() ? found->rock : around(at);
            },
            false, low, high};
  }
};

}  // namespace ergodyn
