// What the ground is made of. Everything is in SI units, with x north, y east and z down.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/core/vector.hpp>

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

namespace ergodyn {

struct Rock {
  double vp;
  double vs;  ///< 0 for a fluid
  double density;
  double qp = std::numeric_limits<double>::infinity();
  double qs = std::numeric_limits<double>::infinity();

  static constexpr double least_q = 5;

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

struct Earth {
  /// It is called on the host, by many threads at once, for places in the model. It must not throw.
  std::function<Rock(const Vector3&)> rock_at;
  bool flat = false;  ///< whether the depth alone matters, which is far quicker to set up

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
};

}  // namespace ergodyn
