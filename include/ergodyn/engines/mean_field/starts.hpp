// Starts that give every particle: from the host, or in the caller's own Views.
#pragma once

#include <ergodyn/core/angle.hpp>
#include <ergodyn/core/error.hpp>
#include <ergodyn/io/table.hpp>

#include <filesystem>
#include <vector>

namespace ergodyn {

/// Every particle of a replica, on the host. Each rank takes its part.
struct Particles {
  std::vector<double> q{};
  std::vector<double> p{};

  Index size() const { return std::ssize(q); }

  /// From a text table with columns q and p.
  static Particles read(const std::filesystem::path& file) {
    auto columns =
        read_table(file, {{"q", "theta", "θ", "angle", "angles", "position", "positions", "x"},
                          {"p", "momentum", "momenta", "velocity", "velocities", "v"}});
    return {std::move(columns[0]), std::move(columns[1])};
  }
};

/// The caller's one-dimensional Views, of any stride, which the model then works on in place. They
/// hold this rank's particles, replica by replica.
template <class Positions, class Momenta>
struct InPlace {
  Positions q;
  Momenta p;
};

template <class Positions, class Momenta>
InPlace(Positions, Momenta) -> InPlace<Positions, Momenta>;

namespace detail {
template <class Start>
inline constexpr bool is_in_place = false;
template <class Positions, class Momenta>
inline constexpr bool is_in_place<InPlace<Positions, Momenta>> = true;
}  // namespace detail

struct PhasePoint {
  double q;
  double p;
};

/// A start that draws its particles. `sampler(interaction)` checks it, and returns a functor from
/// Draws to a PhasePoint, with p of order one. The engine then removes the mean of p and scales it,
/// so that the energy per particle is exactly `energy`.
template <class Start, class Interaction>
concept SampledStart = requires(const Start& start, const Interaction& interaction) {
  { start.energy } -> std::convertible_to<double>;
  start.sampler(interaction);
};

}  // namespace ergodyn
