// The interaction that makes the mean-field engine the Hamiltonian mean-field (HMF) model. It is
// also the smallest example of a MeanFieldInteraction.
#pragma once

#include <ergodyn/core/kokkos.hpp>

namespace ergodyn {

/// The HMF pair potential (1 − cos(qᵢ − qⱼ))/N, which gives H = Σ p²/2 + N (1 − M²)/2.
struct Cosine {
  static constexpr const char* name = "hmf";  ///< the model's name in summaries and checkpoints
  static constexpr int modes = 1;             ///< only the first Fourier mode
  /// The coupling J₁ = 1.
  KOKKOS_FUNCTION static constexpr double coupling(int /*k*/) { return 1; }
};

}  // namespace ergodyn
