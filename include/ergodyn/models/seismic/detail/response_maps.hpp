// Maps of the peak response of damped oscillators to the horizontal ground motion. They give the
// spectral acceleration at chosen periods. An oscillator of infinite period stays at rest while the
// ground moves, so it gives the peak ground displacement.
#pragma once

#include <ergodyn/io/text.hpp>
#include <ergodyn/models/seismic/detail/subgrid.hpp>

namespace ergodyn::detail::seismic {

/// One time step of u'' + 2ζω u' + ω² u = −a, which is exact if the ground's acceleration a is
/// constant within the step.
struct Oscillator {
  static constexpr double damping = 0.05;  ///< ζ

  /// The new u, and the new u', as weights of u, u' and the step's change of ground velocity.
  Vector3 displacement;
  Vector3 velocity;

  /// `omega` may be 0.
  static Oscillator of(double omega, double dt) {
    if (omega == 0) return {{1, dt, -dt / 2}, {0, 1, -1}};
    const double damped = omega * std::sqrt(1 - damping * damping);
    const double decay = std::exp(-damping * omega * dt);
    const double cosine = decay * std::cos(damped * dt);
    const double sine = decay * std::sin(damped * dt) / damped;
    const double kept = cosine + damping * omega * sine;
    return {{kept, sine, (kept - 1) / (omega * omega * dt)},
            {-omega * omega * sine, cosine - damping * omega * sine, -sine / dt}};
  }
};

/// Stencil over the top plane: advances a node's two oscillators, along x and y.
template <class Real>
struct UpdateResponse {
  /// The peak of u², and then for each axis u, u' and the previous step's ground velocity.
  static constexpr int components = 7;

  GridView<Real> peaks;  ///< that of UpdatePeaks, whose components 2 and 3 are the node's vx and vy
  GridView<double> state;
  Oscillator oscillator;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int /*top*/) const {
    const Index here = state.cell(x, y, 0);
    double square = 0;
    for (int axis = 0; axis < 2; ++axis) {
      const int first = 1 + 3 * axis;
      const double ground = peaks(2 + axis, peaks.cell(x, y, 0));
      const double u = state(first, here);
      const double rate = state(first + 1, here);
      const double change = ground - state(first + 2, here);
      const Vector3& a = oscillator.displacement;
      const Vector3& b = oscillator.velocity;
      const double moved = math::fma(a[0], u, math::fma(a[1], rate, a[2] * change));
      state(first, here) = moved;
      state(first + 1, here) = math::fma(b[0], u, math::fma(b[1], rate, b[2] * change));
      state(first + 2, here) = ground;
      square = math::fma(moved, moved, square);
    }
    state(0, here) = math::max(state(0, here), square);
  }
};

/// This rank's part of the maps that SeismicParameters::peak_displacement and `periods` ask for.
/// With neither, it holds nothing, launches nothing and adds nothing to a checkpoint.
template <class Space, class Real>
class ResponseMaps {
 public:
  ResponseMaps(const Space& space, const Plan& plan) {
    const auto add = [&](std::string name, double omega) {
      replace_all(name, ".", "p");
      maps_.push_back({name, omega == 0 ? 1 : omega * omega, Oscillator::of(omega, plan.dt),
                       Grid(space, plan.ranks,
                            {plan.meshes[0].plane(), plan.owned(0).along(2, 0, 1),
                             UpdateResponse<Real>::components, 1, 1})});
    };
    if (plan.parameters.peak_displacement) add("peak_displacement", 0);
    for (const double period : plan.parameters.periods)
      add(concat("spectral_acceleration_", period, 's'), 2 * math::pi / period);
  }

  /// Queues a step at the nodes `mine`, after UpdatePeaks has updated `peaks`.
  void update(const Box& mine, const GridView<Real>& peaks) const {
    for (const Map& map : maps_)
      apply_stencil(map.state.space(), "ergodyn::seismic::response", mine,
                    UpdateResponse<Real>{peaks, map.state.view(), map.oscillator});
  }

  void serialize(Archive& archive) const {
    for (const Map& map : maps_)
      map.state.serialize(archive, map.name + '_', 0, UpdateResponse<Real>::components);
  }

  /// Appends the whole maps of the `nodes` to `fields`. They take the axes of its first field, and
  /// are NaN where that is. Waits for the device. Collective.
  void append_to(std::vector<Field>& fields, const Box& nodes, const Box& mine,
                 const Communicator& ranks) const {
    for (const Map& map : maps_) {
      const GridView<double> view = map.state.view();
      const std::vector<double> squares = fetch(map.state.space(), view.data, view.plane);
      Field field{map.name, fields[0].axes, std::vector<double>(to_size(nodes.cells()))};
      for (Index i = 0; i < mine.cells(); ++i) {
        const Coordinates at = mine.at(i);
        const std::size_t pixel = to_size(nodes.number_of(at));
        const double peak = map.scale * std::sqrt(squares[to_size(view.cell(at[0], at[1], 0))]);
        field.values[pixel] = std::isnan(fields[0].values[pixel]) ? NAN : peak;
      }
      ranks.sum(field.values);
      fields.push_back(std::move(field));
    }
  }

 private:
  using Grid = StencilGrid<double, Space>;
  struct Map {
    std::string name;
    double scale;  ///< from the peak of u to the map's value
    Oscillator oscillator;
    Grid state;
  };

  std::vector<Map> maps_;
};

}  // namespace ergodyn::detail::seismic
