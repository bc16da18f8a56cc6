// The grid on which a dendrite grows: it sets up the initial crystal, takes the steps of step.hpp,
// and adds thermal noise. The stencil engine's Domain divides the grid among the MPI ranks and
// fills the ghost cells. `Dendrite` owns one Melt, and tip.hpp and measure.hpp read it.
#pragma once

#include <ergodyn/engines/stencil.hpp>
#include <ergodyn/models/dendrite/detail/step.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn::detail::dendrite {

/// A device-side view of the phase and the temperature, in one of the grid's two copies.
template <class Real>
struct FieldView {
  GridView<Real> grid;
  int first;  ///< the grid's component that holds the phase: 0 or 2

  KOKKOS_FORCEINLINE_FUNCTION Real& operator()(Component which, int x, int y, int z) const {
    return grid(first + which, grid.cell(x, y, z));
  }
};

/// Kernel: the initial state. It is a ball of solid with the equilibrium profile, tanh(d/√2) at the
/// depth d, and a uniform temperature.
template <class Real>
struct SetInitialState {
  FieldView<Real> state;
  Array<double, 3> centre;  ///< in cells
  double dx;
  double radius;
  Real initial_temperature;

  KOKKOS_FUNCTION void operator()(int x, int y, int z) const {
    const double square = (x - centre[0]) * (x - centre[0]) + (y - centre[1]) * (y - centre[1]) +
                          (z - centre[2]) * (z - centre[2]);  // has no rounding
    const double depth = math::fma(-dx, math::sqrt(square), radius);
    state(phase, x, y, z) = static_cast<Real>(radius > 0 ? ::tanh(depth / math::sqrt(2.0)) : -1);
    state(temperature, x, y, z) = initial_temperature;
  }
};

/// Kernel: adds thermal noise, after Karma and Rappel, "Phase-field model of dendritic
/// sidebranching with thermal noise". A random amount of heat crosses each face between two cells.
/// Both cells compute it from the same random numbers, so heat is conserved. Only its variance
/// matters, so its distribution is uniform.
template <class Real>
struct AddNoise {
  FieldView<Real> state;
  Coordinates cells;
  RandomKey key;
  Index step;
  Real scale;  ///< the change of temperature for one unit of `flow`

  /// The flow through a cell's upper face along `axis`, from that cell's random `bits`: an odd
  /// number between −2²⁴ and 2²⁴, or 0 at a wall. `coordinate` is the cell's coordinate along the
  /// axis.
  KOKKOS_FORCEINLINE_FUNCTION int flow(const RandomBlock& bits, int axis, int coordinate) const {
    return coordinate >= 0 && coordinate + 1 < cells[axis]
               ? static_cast<int>(bits[axis] >> 7U | 1U) - (1 << 24)
               : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    const Index cell = x + cells[0] * (y + Index{cells[1]} * z);
    const RandomBlock own = Draws<>(key, cell, step).block();
    int gain = flow(Draws<>(key, cell - 1, step).block(), 0, x - 1) - flow(own, 0, x) +
               flow(Draws<>(key, cell - cells[0], step).block(), 1, y - 1) - flow(own, 1, y);
    if (cells[2] > 1)
      gain += flow(Draws<>(key, cell - Index{cells[0]} * cells[1], step).block(), 2, z - 1) -
              flow(own, 2, z);
    Real& u = state(temperature, x, y, z);
    u = math::fma(scale, static_cast<Real>(gain), u);
  }
};

/// The grid: two copies of two fields, with two layers of ghosts for the fourth-order differences.
inline DomainParameters domain_of(const DendriteParameters& parameters) {
  return {.size = parameters.size,
          .components = 2 * components,
          .depth = 2,
          .ends = {Ends::mirrored, Ends::mirrored, Ends::mirrored},
          .spacing = parameters.dx,
          .ranks = parameters.ranks};
}

/// The fields of one dendrite. Between steps, the ghost cells of the current copy are always
/// filled.
template <class Space, class Real>
class Melt {
 public:
  /// `parameters.dt` must be set.
  Melt(const Space& space, const DendriteParameters& parameters)
      : parameters_(parameters), domain_(space, domain_of(parameters)) {
    SetInitialState<Real> initial{state(),
                                  {},
                                  parameters.dx,
                                  parameters.seed_radius,
                                  static_cast<Real>(-parameters.undercooling)};
    for (int axis = 0; axis < parameters.dimensions(); ++axis)
      initial.centre[axis] = parameters.origin(axis) - 0.5;
    apply_stencil(space, "ergodyn::dendrite::seed", mine(), initial);
    domain_.fill_ghosts(first_, components);
  }

  const Space& space() const { return domain_.space(); }
  const DendriteParameters& parameters() const { return parameters_; }
  /// This rank's cells.
  const Box& mine() const { return domain_.mine(); }
  /// The current copy of the fields.
  FieldView<Real> state() const { return {domain_.view(), first_}; }
  Domain<Real, Space>& domain() { return domain_; }

  /// Takes one step. The number `step` selects the noise's random numbers.
  void advance(Index step) {
    parameters_.dimensions() == 2 ? apply_step<2>() : apply_step<3>();
    first_ = components - first_;
    if (parameters_.noise > 0) {
      // The variance of the change of u by one face. A uniform number in ±b has the variance b²/3.
      const double variance = 2 * parameters_.diffusivity * parameters_.noise * *parameters_.dt /
                              std::pow(parameters_.dx, parameters_.dimensions() + 2);
      apply_stencil(space(), "ergodyn::dendrite::noise", mine(),
                    AddNoise<Real>{state(), parameters_.cells(), random_key(parameters_.seed), step,
                                   static_cast<Real>(std::sqrt(3 * variance) * 0x1p-24)});
    }
    domain_.fill_ghosts(first_, components);
  }

  /// Both fields on the host, with coordinates from the centre of the initial crystal.
  std::vector<Field> fields() const {
    const Coordinates origin{parameters_.origin(0), parameters_.origin(1), parameters_.origin(2),
                             0};
    std::vector<Field> both;
    both.push_back(domain_.field("phase", first_ + phase, origin));
    both.push_back(domain_.field("temperature", first_ + temperature, origin));
    return both;
  }

  void serialize(Archive& archive) {
    domain_.serialize(archive, "phase", first_ + phase);
    domain_.serialize(archive, "temperature", first_ + temperature);
  }

 private:
  template <int Dims>
  void apply_step() {
    const char* const label = "ergodyn::dendrite::step";
    const auto c = Coefficients<Real>::of(parameters_);
    first_ == 0 ? domain_.apply(label, Step<Real, Dims, 0>{c})
                : domain_.apply(label, Step<Real, Dims, components>{c});
  }

  DendriteParameters parameters_;
  Domain<Real, Space> domain_;
  int first_ = 0;  ///< the first component of the current copy
};

}  // namespace ergodyn::detail::dendrite
