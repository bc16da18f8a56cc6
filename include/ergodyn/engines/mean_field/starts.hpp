// Initial conditions ("starts") of a MeanField model. Particles and InPlace give every particle
// explicitly. A SampledStart, such as WaterBag, draws the particles from a distribution on the
// device.
#pragma once

#include <ergodyn/analysis/roots.hpp>
#include <ergodyn/engines/mean_field/interaction.hpp>
#include <ergodyn/io/table.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// A start that lists every particle of a replica on the host. Every rank passes the whole list,
/// and keeps its own part.
struct Particles {
  std::vector<double> q{};  ///< angles in radians; |q| at most 1e12
  std::vector<double> p{};  ///< momenta; |p| at most 1e12, or 1e4 in float

  /// The number of particles.
  Index size() const { return std::ssize(q); }

  /// Reads a text table with columns q and p. Throws an InputError if the file cannot be read.
  static Particles read(const std::filesystem::path& file) {
    auto columns =
        read_table(file, {{"q", "theta", "θ", "angle", "angles", "position", "positions", "x"},
                          {"p", "momentum", "momenta", "velocity", "velocities", "v"}});
    return {std::move(columns[0]), std::move(columns[1])};
  }
};

/// A start made of the caller's one-dimensional Views, of any stride, which the model then updates
/// in place. They hold this rank's particles, replica by replica, in the model's Precision.
template <class Positions, class Momenta>
struct InPlace {
  Positions q;  ///< angles in radians; the model wraps them into [−π, π]
  Momenta p;    ///< momenta
};

/// Deduces the types of the Views in `InPlace{q, p}`.
template <class Positions, class Momenta>
InPlace(Positions, Momenta) -> InPlace<Positions, Momenta>;

namespace detail {
template <class Start>
inline constexpr bool is_in_place = false;
template <class Positions, class Momenta>
inline constexpr bool is_in_place<InPlace<Positions, Momenta>> = true;
}  // namespace detail

/// One particle, as a sampler draws it.
struct PhasePoint {
  double q;  ///< angle in radians
  double p;  ///< momentum, before the engine rescales it
};

/// A start that draws its particles at random. `sampler(interaction)` validates the start, and
/// returns a device functor from `Draws&` to a PhasePoint with p of order one. The engine then
/// removes the mean of p and rescales p, so that the energy per particle is exactly `energy`.
template <class Start, class Interaction>
concept SampledStart = requires(const Start& start, const Interaction& interaction) {
  { start.energy } -> std::convertible_to<double>;
  start.sampler(interaction);
};

/// The water bag: a SampledStart that is uniform on the rectangle |q| < Δq, |p| < Δp. The
/// magnetization M0 = sin Δq / Δq fixes Δq, and the energy then fixes Δp.
struct WaterBag {
  double energy = 0.69;      ///< energy per particle; at least the potential energy of the bag
  double magnetization = 1;  ///< initial magnetization M0, from 0 (uniform) to 1 (all at q = 0)

  /// Lists the parameters for the checks, the summary and a driver's flags.
  std::vector<Parameter> declare() {
    return {Parameter("energy", energy, "e, the energy per particle")
                .unit("units of the coupling")
                .scanned(),
            Parameter("m0", magnetization, "M0, the initial magnetization of the water bag")
                .between(0, 1)
                .scanned()};
  }

  /// Device functor that draws q uniformly from ±Δq, and p from ±1.
  struct Sampler {
    double half_width;  ///< Δq

    /// Draws one particle.
    template <class Draws>
    KOKKOS_FUNCTION PhasePoint operator()(Draws& draws) const {
      const double q = half_width * math::fma(2.0, draws.uniform(), -1.0);
      return {q, math::fma(2.0, draws.uniform(), -1.0)};
    }
  };

  /// Whether the energy is finite and at least the bag's potential energy. Throws an InputError if
  /// M0 is outside [0, 1].
  template <class Interaction>
  bool exists(const Interaction& interaction) const {
    constexpr double rounding = 1e-12;
    return std::isfinite(energy) &&
           energy >= potential_energy(interaction, half_width()) - rounding;
  }

  /// Returns the bag's sampler. Throws an InputError unless the bag exists.
  template <class Interaction>
  Sampler sampler(const Interaction& interaction) const {
    const double width = half_width();
    require(exists(interaction), "energy is ", energy,
            "; no water bag of magnetization M0 = ", magnetization,
            " exists unless it is finite and at least ",
            rounded(potential_energy(interaction, width), 12));
    return {width};
  }

  /// The bag's entries among the parameters of a run.
  Json::Members describe() const {
    return with_parameters({.parameters = Json::Members{{"start", "waterbag"}}}, *this).parameters;
  }

 private:
  static double sinc(double x) { return x == 0 ? 1 : math::sincos(x).sin / x; }

  double half_width() const {
    check_parameters(*this);
    if (magnetization == 1) return 0;
    return bisect(0, math::pi, [&](double x) { return sinc(x) <= magnetization; });
  }

  // Per particle, at infinite N, where M_k = sinc(k Δq). U is averaged by the midpoint rule.
  template <class Interaction>
  static double potential_energy(const Interaction& interaction, double width) {
    double total = 0;
    for (int k = 1; k <= Interaction::modes; ++k) {
      total += interaction.coupling(k) * (1 - sinc(k * width) * sinc(k * width)) / 2;
    }
    if constexpr (HasExternalField<Interaction>) {
      constexpr int points = 4096;
      for (int i = 0; i < points; ++i) {
        total +=
            interaction.external_potential(math::sincos(width * ((2 * i + 1.0) / points - 1))) /
            points;
      }
    }
    return total;
  }
};

}  // namespace ergodyn
