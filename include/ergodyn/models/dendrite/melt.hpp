// The grid of a melt: its seed, its mirrors, and the noise in its flow of heat.
#pragma once

#include <ergodyn/engines/stencil.hpp>
#include <ergodyn/models/dendrite/step.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn::detail::dendrite {

inline constexpr int ghosts = 2;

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

/// Gives a ghost beyond a wall the values of its image.
template <class Real>
struct Reflect {
  State<Real> state;
  Coordinates cells;

  KOKKOS_FORCEINLINE_FUNCTION int image(int axis, int place) const {
    return math::min(math::max(place, -1 - place), 2 * cells[axis] - 1 - place);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    const Real phi = state(phase, image(0, x), image(1, y), image(2, z));
    const Real u = state(temperature, image(0, x), image(1, y), image(2, z));
    state(phase, x, y, z) = phi;
    state(temperature, x, y, z) = u;
  }
};

/// All the walls in one launch.
template <class Real>
struct Mirror {
  Reflect<Real> reflect;
  Array<Box, 6> walls;
  Array<Index, 7> starts;

  KOKKOS_FUNCTION void operator()(Index i) const {
    int wall = 0;
    while (i >= starts[wall + 1]) ++wall;
    const Coordinates at = walls[wall].at(static_cast<unsigned>(i - starts[wall]));
    reflect(at[0], at[1], at[2]);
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

/// Between steps, the ghosts of the current state are always filled.
template <class Space, class Real>
class Melt {
 public:
  Melt(const Space& space, const DendriteParameters& given)
      : Melt(space, given, Cartesian(given.ranks, given.cells())) {}

  static double bytes_needed(const DendriteParameters& given) {
    const Box mine = Cartesian(given.ranks, given.cells()).mine();
    for (int axis = 0; axis < given.dimensions(); ++axis)
      require(mine.size[axis] >= ghosts, "size is ", join(given.size, "x"),
              ", which is too small for ", given.ranks.size(), " ranks");
    const Box all = with_ghosts(given, mine);
    return 4.0 * sizeof(Real) * StencilGrid<Real, Space>::padded_row(all.size[0]) * all.size[1] *
           all.size[2];
  }

  const Space& space() const { return grid_.space(); }
  const DendriteParameters& given() const { return given_; }
  /// This rank's cells.
  const Box& mine() const { return mine_; }
  State<Real> state() const { return {grid_.view(), first_}; }

  void advance(Index step) {
    given_.dimensions() == 2 ? sweep<2>() : sweep<3>();
    first_ = components - first_;
    if (given_.noise > 0) {
      const double variance = 2 * given_.diffusivity * given_.noise * *given_.dt /
                              std::pow(given_.dx, given_.dimensions() + 2);
      apply_stencil(space(), "ergodyn::dendrite::noise", mine_,
                    Shake<Real>{state(), given_.cells(), random_key(given_.seed), step,
                                static_cast<Real>(std::sqrt(3 * variance) * 0x1p-24)});
    }
    fill_ghosts();
  }

  void serialize(Archive& archive) {
    const GridView<Real>& view = grid_.view();
    for (const Component which : {phase, temperature})
      archive.grid(space(), which == phase ? "phase" : "temperature",
                   view.data + (first_ + which) * view.pitch,
                   {given_.cells(), mine_, grid_.stored()});
    if (archive.loading()) fill_ghosts();
  }

 private:
  Melt(const Space& space, const DendriteParameters& given, const Cartesian& ranks)
      : given_(given),
        mine_(ranks.mine()),
        grid_(space, ranks,
              {given.cells(), with_ghosts(given, mine_, &ranks), 2 * components, ghosts, components,
               Reach::edges, mine_.begin[0]}),
        mirror_{{state(), given.cells()}, {}, {}} {
    for (int wall = 0; wall < 6; ++wall) {
      const int axis = wall / 2;
      const Box all = with_ghosts(given, mine_);
      mirror_.walls[wall] =
          overlap_of(all, all.along(axis, wall % 2 == 0 ? -ghosts : given.cells()[axis], ghosts));
      mirror_.starts[wall + 1] = mirror_.starts[wall] + mirror_.walls[wall].cells();
    }
    Seed<Real> seed{
        state(), {}, given.dx, given.seed_radius, static_cast<Real>(-given.undercooling)};
    for (int axis = 0; axis < given.dimensions(); ++axis)
      seed.centre[axis] = given.origin(axis) - 0.5;
    apply_stencil(space, "ergodyn::dendrite::seed", mine_, seed);
    fill_ghosts();
  }

  /// If `ranks` is given, only where no halo adds them.
  static Box with_ghosts(const DendriteParameters& given, Box box,
                         const Cartesian* ranks = nullptr) {
    for (int axis = 0; axis < given.dimensions(); ++axis) {
      if (ranks == nullptr || ranks->parts(axis) == 1)
        box = box.along(axis, box.begin[axis] - ghosts, box.size[axis] + 2 * ghosts);
    }
    return box;
  }

  template <int Dims>
  void sweep() const {
    const std::string label = "ergodyn::dendrite::step";
    const auto c = Coefficients<Real>::of(given_);
    first_ == 0 ? apply_stencil(label, grid_, mine_, Step<Real, Dims, 0>{c})
                : apply_stencil(label, grid_, mine_, Step<Real, Dims, components>{c});
  }

  void fill_ghosts() {
    grid_.start_exchange(first_, components);
    grid_.finish_exchange();
    mirror_.reflect.state = state();
    if constexpr (is_cpu<Space>) {
      for (const Box& wall : mirror_.walls.values)
        apply_stencil(space(), "ergodyn::dendrite::mirror", wall, mirror_.reflect);
    } else {
      for_each_irregular<128>(space(), "ergodyn::dendrite::mirror", mirror_.starts[6], mirror_);
    }
  }

  DendriteParameters given_;
  Box mine_;
  int first_ = 0;
  StencilGrid<Real, Space> grid_;
  Mirror<Real> mirror_;
};

}  // namespace ergodyn::detail::dendrite
