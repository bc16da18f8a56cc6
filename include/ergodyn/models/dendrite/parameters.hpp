// The parameters of a dendrite, and the constants and the stable time step that follow from them.
//
// The model is the thin-interface phase field of Karma and Rappel, "Quantitative phase-field
// modeling of dendritic growth in two and three dimensions"; detail/step.hpp has its equations.
// Lengths are in units of the interface's width W0, and times in its relaxation time τ0. The
// temperature u is 0 at the melting point, and its unit is the latent heat over the specific heat.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/run/parameter.hpp>

#include <optional>

namespace ergodyn {

/// The parameters of a Dendrite, in units of W0 and τ0. `declare` and `validate` give the ranges.
struct DendriteParameters {
  std::vector<Index> size{300, 200};  ///< the cells along two or three axes; the walls are mirrors
  double dx = 0.4;                    ///< the side of a cell; above 1 the interface is not resolved
  double undercooling = 0.65;         ///< minus the initial temperature u
  double diffusivity = 1;             ///< D, the thermal diffusivity
  double anisotropy = 0.05;           ///< ε, the fourfold anisotropy of the surface energy
  double seed_radius = 8;             ///< the radius of the initial crystal, or 0 for none
  bool centred = false;    ///< whether the initial crystal is in the middle, or in the first corner
  double noise = 0;        ///< thermal noise: the variance of u, averaged over a unit of volume
  std::uint64_t seed = 1;  ///< of the random numbers for the noise
  std::optional<double> dt{};  ///< the time step; by default `default_dt()`
  Communicator ranks{};        ///< the MPI ranks that share the grid; by default this process alone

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
                  "thermal diffusivity D; the capillary length is 0.554/D")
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
        Parameter("seed", seed, "the seed of the noise"),
        Parameter("dt", dt, "the time step, by default nine tenths of the longest stable one")
            .above(0)};
  }

  /// The number of axes, 2 or 3.
  int dimensions() const { return static_cast<int>(size.size()); }
  /// The coupling λ = D/a₂ of the phase to the temperature, at which the interface has no kinetic
  /// undercooling.
  double coupling() const { return diffusivity / a2; }
  /// The capillary length, d0 = a₁/λ.
  double capillary_length() const { return a1 / coupling(); }

  /// The coefficient c in the phase's relaxation time, τ = a² − c Σn⁴, where n is the interface's
  /// normal and a is the anisotropy function.
  ///
  /// The error of the second-order Laplacian cools a front by dx² Σn⁴ ∂²u/12, which would act as a
  /// kinetic undercooling. The correction cancels it. 24/35 is the mean of (1 − φ²)² across the
  /// interface, weighted by φ′².
  double tau_correction() const { return std::min(dx * dx, 1.0) / 12 * (24.0 / 35) / (2 * a2); }

  /// The longest stable time step. Beyond it, the grid's shortest wave grows in the temperature or
  /// in the phase, at a front with the least favourable direction.
  double longest_dt() const {
    const double quartic = 1.0 / dimensions();  // Σn⁴ along a diagonal
    const double a = 1 - 3 * anisotropy + 4 * anisotropy * quartic;
    // The trace of the Hessian H of detail/step.hpp.
    const double trace = a * (dimensions() * a + 32 * anisotropy * (1 - quartic));
    const double tau = a * a - tau_correction();
    // The fastest decay rates of the two linearised equations. Euler's method needs rate × dt ≤ 2.
    // 1.54 is the maximum of 4φ (1 − φ²).
    const double heat = 4 * dimensions() * diffusivity / (dx * dx) + coupling() / (2 * tau);
    const double phase = (16 * trace / (3 * dx * dx) + 2 + 1.54 * coupling() * undercooling) / tau;
    return 2 / std::max(heat, phase);
  }

  /// Nine tenths of `longest_dt()`, rounded down to two significant digits.
  double default_dt() const {
    const double scale = std::pow(10, 1 - std::floor(std::log10(0.9 * longest_dt())));
    return std::floor(0.9 * longest_dt() * scale) / scale;
  }

  /// The number of steps from the start that reaches `time`. Throws an InputError if `time` is
  /// negative, or needs 10¹⁴ steps or more.
  Index steps_for(double time) const {
    const double steps = time / dt.value_or(default_dt());
    require(steps >= 0 && steps < 1e14, "time is ", time, "; it must be from 0 to 1e14 steps");
    return static_cast<Index>(std::ceil(steps * (1 - 1e-12)));
  }

  /// Throws an InputError that names a value out of range. Beyond the declared ranges, a side in
  /// three dimensions is at most 2¹⁵, a centred crystal needs even sides, the crystal must not
  /// reach the wall along x, the noise is at most 0.01 times a cell's volume, and `dt` must be
  /// stable.
  void validate() const {
    require(size.size() == 2 || size.size() == 3, "size is ", join(size, "x"),
            "; it must have two sides or three, as in 300x200");
    require(anisotropy < 1.0 / 15, "anisotropy is ", anisotropy,
            "; it must be below 1/15, from where the equation is ill-posed");
    check_parameters(*this);
    for (const Index side : size) {
      if (size.size() == 3) require_within<Index>("a side of size", side, 2, 1 << 15);
      require(!centred || side % 2 == 0, "size is ", join(size, "x"),
              "; about a centred seed its sides must be even");
    }
    require(seed_radius < wall_distance(), "seed-radius is ", seed_radius, "; it must be under ",
            wall_distance(), ", where the wall is");
    require_within("noise", noise, 0, 0.01 * std::pow(dx, dimensions()));
    require(dt.value_or(0) <= longest_dt(), "dt is ", dt.value_or(0),
            ", which is unstable; it must be at most ", rounded(0.999 * longest_dt(), 4));
  }

  /// The first cell beyond the centre of the initial crystal. That centre lies on a corner of
  /// cells.
  Coordinates origin() const {
    return centred ? Coordinates{cells()[0] / 2, cells()[1] / 2, cells()[2] / 2, 0} : Coordinates{};
  }
  /// The distance along `axis` from the centre of the initial crystal to the far wall.
  double wall_distance(int axis = 0) const { return (cells()[axis] - origin()[axis]) * dx; }

  /// `size` as Coordinates, with 1 for each axis that is not used.
  Coordinates cells() const {
    Coordinates all{1, 1, 1, 1};
    std::copy(size.begin(), size.end(), all.values);
    return all;
  }

 private:
  // The constants of Karma and Rappel's thin-interface analysis.
  static constexpr double a1 = 0.8839;
  static constexpr double a2 = 0.6267;
};

}  // namespace ergodyn
