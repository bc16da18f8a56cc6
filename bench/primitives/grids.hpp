// Benchmarks on a cube of floats: a coloured sweep, a stencil, a Domain's step and sum, and the
// packing of a halo. An item is a cell, or for the halo one number in a ghost cell.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>
#include <ergodyn/engines/stencil.hpp>

#include "forms.hpp"

namespace ergodyn::bench {

inline constexpr int cube_side = is_cpu<Space> ? 256 : 512;

/// The cheapest realistic Monte Carlo rule: it reads every neighbour and draws one number.
struct NoisyMean {
  KOKKOS_FUNCTION float operator()(const Neighbourhood<float>& site, Draws<>& draws) const {
    float sum = site.own;
    for (const float neighbour : site) sum += neighbour;
    return 0.1F * sum + static_cast<float>(draws.uniform());
  }
};

/// Each colour's pass reads both colours and writes one, which makes 12 bytes per site and sweep.
inline void time_coloured_sweep(benchmark::State& state) {
  ColouredSweep<Space, float> lattice(Space{}, {.size = {cube_side, cube_side, cube_side}});
  time(state, lattice.site_count(), Bound::bytes(12), [&] { lattice.advance(1, NoisyMean{}); });
}

/// A seven-point stencil that reads component 0 and writes component 1.
struct Diffusion {
  static constexpr unsigned carried = 1;
  static constexpr bool light = true;

  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Cell&& cell) const {
    const float around = cell(0, -1, 0, 0) + cell(0, 1, 0, 0) + cell(0, 0, -1, 0) +
                         cell(0, 0, 1, 0) + cell(0, 0, 0, -1) + cell(0, 0, 0, 1);
    cell.store(1, 0.4F * cell(0) + 0.1F * around);
  }
};

/// Times one of the two forms of apply_stencil: the functor gets a grid cell (ByCell), or only the
/// cell's coordinates.
template <bool ByCell>
void time_stencil(benchmark::State& state) {
  const Box whole{{}, {cube_side, cube_side, cube_side, 1}};
  const Box inside{{2, 2, 2, 0}, {cube_side - 4, cube_side - 4, cube_side - 4, 1}};
  const StencilGrid<float, Space> grid(
      Space{}, Cartesian({}, whole.size),
      {.cells = whole.size, .owned = whole, .components = 2, .depth = 2, .aligned_x = 2});
  const GridView<float> view = grid.view();
  const auto start = KOKKOS_LAMBDA(int x, int y, int z) {
    view(0, view.cell(x, y, z)) = 0.37F * static_cast<float>(x ^ y ^ z);
  };
  const auto by_place = KOKKOS_LAMBDA(int x, int y, int z) {
    Diffusion{}(GridCell<float>{view, x, y, z});
  };
  apply_stencil(Space{}, "start", whole, start);
  time(state, inside.cells(), Bound::bytes(8), [&] {
    ByCell ? apply_stencil("diffusion", grid, inside, Diffusion{})
           : apply_stencil(Space{}, "diffusion", inside, by_place);
  });
}

/// Gives component 0 values that vary from cell to cell.
struct Texture {
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Cell& cell) const {
    cell.store(0, 0.37F * static_cast<float>(cell.x ^ cell.y ^ cell.z));
  }
};

/// A periodic cube of two components, of which the first is filled.
template <class... Policies>
Domain<float, Space, Policies...> textured_cube() {
  Domain<float, Space, Policies...> domain(
      Space{}, {.size = {cube_side, cube_side, cube_side}, .components = 2});
  domain.apply("texture", Texture{}, 0);
  return domain;
}

/// Times a stencil on a Domain, with the filling of its ghosts. To time your own, copy this and
/// replace Diffusion, the component that it stores, and the bytes that it must move for each cell.
template <class LayoutTag>
void time_domain_apply(benchmark::State& state) {
  auto domain = textured_cube<Layout<LayoutTag>>();
  time(state, domain.mine().cells(), Bound::bytes(8),
       [&] { domain.apply("diffusion", Diffusion{}, 1); });
}

/// A term of a sum that reads one component.
struct SquaredValue {
  template <class Cell>
  KOKKOS_FUNCTION double operator()(const Cell& cell) const {
    const double value = cell(0);
    return value * value;
  }
};

/// Times a Domain's sum, with the copy of its result to the host. To time your own, replace
/// SquaredValue.
template <class ReducerTag, class LayoutTag>
void time_domain_sum(benchmark::State& state) {
  auto domain = textured_cube<Reducer<ReducerTag>, Layout<LayoutTag>>();
  time(state, domain.mine().cells(), Bound::bytes(4),
       [&] { benchmark::DoNotOptimize(domain.sum("squares", SquaredValue{})); });
}

/// Acts as one rank of eight, and drops all messages. A single rank would have no halo, and real
/// ranks would time the network.
struct NoNetwork : detail::Transport {
  explicit NoNetwork(bool from_gpu) {
    size = 8;
    cuda_aware = from_gpu;
  }

  void all_gather(const void*, void*, std::size_t) const override {}
  void broadcast(void*, std::size_t, int) const override {}
  std::int64_t post_send(const void*, std::size_t, int, int) const override { return 0; }
  std::int64_t post_receive(void*, std::size_t, int, int) const override { return 0; }
  void wait(std::int64_t) const override {}
};

/// Packs and unpacks six faces of three components, two cells deep. Without a CUDA-aware MPI, a
/// GPU's messages lie in pinned host memory.
template <bool Pinned>
void time_halo(benchmark::State& state) {
  constexpr int depth = 2;
  constexpr Index components = 3;
  const Cartesian ranks(Communicator(std::make_shared<NoNetwork>(!Pinned)),
                        {2 * cube_side, 2 * cube_side, 2 * cube_side, 1}, {2, 2, 2, 1});
  Halo<float, Space> halo(Space{}, ranks, ranks.mine(), depth, components);
  const Index cells = halo.whole().cells();
  const auto memory = zeros<float>(Space{}, "grids", components * cells);
  time(state, 6 * components * depth * cube_side * cube_side, Bound::bytes(16), [&] {
    halo.start({memory.data(), components, cells});
    halo.finish();
  });
}

inline void add_grids() {
  add_case("coloured_sweep", time_coloured_sweep);
  add_case("stencil_by_cell", time_stencil<true>);
  add_case("stencil_by_place", time_stencil<false>);
  add_case("domain_apply_soa", time_domain_apply<SoA>);
  add_case("domain_apply_aos", time_domain_apply<AoS>);
  add_case("domain_sum_soa", time_domain_sum<Tree, SoA>);
  add_case("domain_sum_aos", time_domain_sum<Tree, AoS>);
  add_case("domain_sum_exact", time_domain_sum<Exact, SoA>);
  add_case("halo", time_halo<false>);
  if (!is_cpu<Space>) add_case("halo_pinned", time_halo<true>);
}

}  // namespace ergodyn::bench
