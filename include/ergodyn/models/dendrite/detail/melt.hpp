// The grid of a melt: its seed, its steps, and the noise in its flow of heat.
#pragma once

#include <ergodyn/engines/stencil.hpp>
#include <ergodyn/models/dendrite/detail/step.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn::detail::dendrite {

/// One pair of the grid's components.
template <class Real>
struct State {
  GridView<Real> grid;
  int first;

  KOKKOS_FORCEINLINE_FUNCTION Real& operator()(Component which, int x, int y, int z) const {
    return grid(first + which, grid.cell(x, y, z));
  }
};

template <class Real>
struct Seed {
  State<Real> state;
  Array<double, 3> centre;  ///< in cells
  double dx;
  double radius;
  Real cold;

  KOKKOS_FUNCTION void operator()(int x, int y, int z) const {
    const double square = (x - centre[0]) * (x - centre[0]) + (y - centre[1]) * (y - centre[1]) +
                          (z - centre[2]) * (z - centre[2]);  // exact
    const double depth = math::fma(-dx, math::sqrt(square), radius);
    state(phase, x, y, z) = static_cast<Real>(radius > 0 ? ::tanh(depth / math::sqrt(2.0)) : -1);
    state(temperature, x, y, z) = cold;
  }
};

/// Karma and Rappel, "Phase-field model of dendritic sidebranching with thermal noise". Heat
/// crosses each face at random, so that none is made or lost. Only the variance matters, so it is
/// uniform.
template <class Real>
struct Shake {
  State<Real> state;
  Coordinates cells;
  RandomKey key;
  Index step;
  Real scale;  ///< of a difference of 24 random bits from their mean

  /// Through the face after a cell.
  KOKKOS_FORCEINLINE_FUNCTION int flow(const RandomBlock& bits, int axis, int place) const {
    return place >= 0 && place + 1 < cells[axis]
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

inline DomainParameters domain_of(const DendriteParameters& given) {
  return {.size = given.size,
          .components = 2 * components,
          .depth = 2,
          .ends = {Ends::mirrored, Ends::mirrored, Ends::mirrored},
          .spacing = given.dx,
          .ranks = given.ranks};
}

/// Between steps, the ghosts of the current state are always filled.
template <class Space, class Real>
class Melt {
 public:
  Melt(const Space& space, const DendriteParameters& given)
      : given_(given), domain_(space, domain_of(given)) {
    Seed<Real> seed{
        state(), {}, given.dx, given.seed_radius, static_cast<Real>(-given.undercooling)};
    for (int axis = 0; axis < given.dimensions(); ++axis)
      seed.centre[axis] = given.origin(axis) - 0.5;
    apply_stencil(space, "ergodyn::dendrite::seed", mine(), seed);
    domain_.fill_ghosts(first_, components);
  }

  const Space& space() const { return domain_.space(); }
  const DendriteParameters& given() const { return given_; }
  /// This rank's cells.
  const Box& mine() const { return domain_.mine(); }
  State<Real> state() const { return {domain_.view(), first_}; }
  Domain<Real, Space>& domain() { return domain_; }

  void advance(Index step) {
    given_.dimensions() == 2 ? sweep<2>() : sweep<3>();
    first_ = components - first_;
    if (given_.noise > 0) {
      const double variance = 2 * given_.diffusivity * given_.noise * *given_.dt /
                              std::pow(given_.dx, given_.dimensions() + 2);
      apply_stencil(space(), "ergodyn::dendrite::noise", mine(),
                    Shake<Real>{state(), given_.cells(), random_key(given_.seed), step,
                                static_cast<Real>(std::sqrt(3 * variance) * 0x1p-24)});
    }
    domain_.fill_ghosts(first_, components);
  }

  std::vector<Field> fields() const {
    const Coordinates origin{given_.origin(0), given_.origin(1), given_.origin(2), 0};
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
  void sweep() {
    const char* const label = "ergodyn::dendrite::step";
    const auto c = Coefficients<Real>::of(given_);
    first_ == 0 ? domain_.apply(label, Step<Real, Dims, 0>{c})
                : domain_.apply(label, Step<Real, Dims, components>{c});
  }

  DendriteParameters given_;
  Domain<Real, Space> domain_;
  int first_ = 0;
};

}  // namespace ergodyn::detail::dendrite
