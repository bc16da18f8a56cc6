// The distributions of an IsingGlass's random bonds, for Quenched::draw.
#pragma once

#include <ergodyn/engines/coloured_sweep/quenched.hpp>
#include <ergodyn/models/ising/glass/parameters.hpp>

namespace ergodyn::detail::ising {

template <class T>
struct DrawBond {
  bool gaussian;
  double negative_share;
  double missing_share;

  template <class AnyDraws>
  KOKKOS_FUNCTION T operator()(AnyDraws& draws) const {
    if (draws.uniform() < missing_share) return 0;
    if constexpr (std::floating_point<T>) {
      if (gaussian) return static_cast<T>(draws.normal());
    }
    return draws.uniform() < negative_share ? -1 : 1;
  }
};

/// Draws every sample's bonds. The size enters the seed, so that the sizes of a scan are
/// independent.
template <class Generator, class T, class Space, class Order>
void draw_bonds(Quenched<T, Space>& bonds, const IsingParameters<Order>& parameters,
                const IsingDisorder& disorder) {
  bonds.template draw<Generator>(parameters.seed ^ hash_text(join(parameters.size, "x")),
                                 DrawBond<T>{disorder.distribution == IsingBonds::gaussian,
                                             disorder.negative_share, disorder.missing_share});
}

}  // namespace ergodyn::detail::ising
