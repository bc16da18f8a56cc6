#pragma once

#include <ergodyn/core/kokkos.hpp>

namespace ergodyn {

/// The interaction of the Hamiltonian mean-field model: H = Σ p²/2 + N (1 − M²)/2.
struct Cosine {
  static constexpr const char* name = "hmf";
  static constexpr int modes = 1;
  KOKKOS_FUNCTION static constexpr double coupling(int /*k*/) { return 1; }
};

}  // namespace ergodyn
