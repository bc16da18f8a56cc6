// The parameters of Karma and Rappel, "Quantitative phase-field modeling of dendritic growth in two
// and three dimensions". Lengths are in the interface's width W0, and times in τ0.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/run/parameter.hpp>

#include <optional>

namespace ergodyn {
struct DendriteParameters {
  std::vector<Index> size{300, 200};  ///< in cells: two sides or three
  double dx = 0.4;
  double undercooling = 0.65;  ///< in latent heats over the specific heat
  double diffusivity = 1;
  double anisotropy = 0.05;
  double seed_radius = 8;
  bool centred = false;  ///< whether the seed is in the middle, and not in the first corner
  double noise = 0;      ///< the variance of the temperature in a unit of volume
  std::uint64_t seed = 1;
  std::optional<double> dt{};  ///< without one, `default_dt()`
  Communicator ranks{};

  /// Lists the parameters for the checks, the summary and the driver's flags.
  std::vector<Parameter> declare() {
    return {
        Parameter("size", size, "the cells along two or three axes, whose walls are mirrors")
            .between(2, 1 << 20)
            .scanned()
            .unrecorded(),  // the Domain records it
        Parameter("dx", dx, "the side of a cell, which resolves the interface up to 0.8")
            .unit("interface widths")
            .between(0.01, 2)
            .scanned(),
        Parameter("undercooling", undercooling, "how far the melt starts below the melting point")
            .unit("latent heats over the specific heat")
            .between(0, 1)
            .scanned(),
        Parameter("diffusivity", diffusivity,
                  "D, of heat, which makes the capillary length 0.554/D")
            .between(0.01, 1000)
            .scanned(),
        Parameter("anisotropy", anisotropy,
                  "the fourfold anisotropy of the surface energy; from 1/15 on, the equation is "
                  "ill-posed")
            .at_least(0)
            .below(1.0 / 15)
            .scanned(),
        Parameter("noise", noise,
                  "the variance of the temperature in a unit of volume; 3e-4 grows side branches")
            .at_least(0)
            .scanned(),
        Parameter("seed_radius", seed_radius, "the radius of the crystal at the start")
            .unit("interface widths")
            .between(0, 1e6)
            .scanned(),
        Parameter("centred", centred, "put the seed crystal in the middle, and not in a corner"),
        Parameter("seed", seed, "of the noise"),
        Parameter("dt", dt, "the time step, by default nine tenths of the longest stable one")
            .above(0)};
  }

  int dimensions() const { return static_cast<int>(size.size()); }
  /// λ, at which the interface has no kinetic undercooling.
  double coupling() const { return diffusivity / 0.6267; }
  /// d0.
  double capillary_length() const { return 0.8839 / coupling(); }

  /// The grid's Laplacian cools a front by dx² Σn⁴ ∂²u/12. Taking this times Σn⁴ from τ keeps the
  /// kinetic undercooling at zero; 24/35 is the mean of (1 − φ²)² with the weight φ′².
  double haste() const { return std::min(dx * dx, 1.0) / 12 * (24.0 / 35) / (2 * 0.6267); }

  /// Where the grid's shortest wave begins to grow, in the temperature or in the phase, at a front
  /// of the worst direction.
  double longest_dt() const {
    const double quartic = 1.0 / dimensions();
    const double a = 1 - 3 * anisotropy + 4 * anisotropy * quartic;
    const double trace = a * (dimensions() * a + 32 * anisotropy * (1 - quartic));
    const double tau = a * a - haste();
    const double heat = 4 * dimensions() * diffusivity / (dx * dx) + coupling() / (2 * tau);
    const double phase = (16 * trace / (3 * dx * dx) + 2 + 1.54 * coupling() * undercooling) / tau;
    return 2 / std::max(heat, phase);
  }

  /// Nine tenths of that, cut to two digits.
  double default_dt() const {
    const double scale = std::pow(10, 1 - std::floor(std::log10(0.9 * longest_dt())));
    return std::floor(0.9 * longest_dt() * scale) / scale;
  }

  /// The steps from the start that reach that time.
  Index steps_for(double time) const {
    const double steps = time / dt.value_or(default_dt());
    require(steps >= 0 && steps < 1e14, "time is ", time, "; it must be from 0 to 1e14 steps");
    return static_cast<Index>(std::ceil(steps * (1 - 1e-12)));
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require(size.size() == 2 || size.size() == 3, "size is ", join(size, "x"),
            "; it must have two sides or three, as in 300x200");
    check_parameters(*this);
    if (size.size() == 3) {
      for (const Index side : size) require_within<Index>("a side of size", side, 2, 1 << 15);
    }
    require(
        !centred || std::all_of(size.begin(), size.end(), [](Index side) { return side % 2 == 0; }),
        "size is ", join(size, "x"), "; about a centred seed its sides must be even");
    require(seed_radius < reach(), "seed-radius is ", seed_radius, "; it must be under ", reach(),
            ", where the wall is");
    require_within("noise", noise, 0, 0.01 * std::pow(dx, dimensions()));
    require(dt.value_or(0) <= longest_dt(), "dt is ", dt.value_or(0),
            ", which is unstable; it must be at most ", rounded(0.999 * longest_dt(), 4));
  }

  /// The first cell beyond the seed's centre along an axis.
  int origin(int axis) const { return centred && axis < dimensions() ? cells()[axis] / 2 : 0; }
  /// From there to the wall, along x.
  double reach() const { return (cells()[0] - origin(0)) * dx; }

  Coordinates cells() const {
    Coordinates all{1, 1, 1, 1};
    for (int axis = 0; axis < dimensions(); ++axis)
      all[axis] = static_cast<int>(size[to_size(axis)]);
    return all;
  }
};

}  // namespace ergodyn
