// The results that the FC-LSE model, `Fclse`, returns: the energy of its fitted wave function, and
// the wave function's values at chosen points.
#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/core/index.hpp>

namespace ergodyn {

/// Monte Carlo averages over the fitted wave function ψ. The values are NaN while `points` is 0.
struct FclseMeasurement {
  Estimate energy{};          ///< ⟨H⟩ in hartree, with the repulsion of the nuclei
  Estimate h_square_error{};  ///< ⟨(H − E)²⟩, the variance of the local energy, in hartree²
  /// (Σw)²/(points Σw²) for the weights w = ψ²/density. It is 1 if the points are drawn from ψ².
  double effective_sample_fraction = unknown;
  Index points = 0;  ///< the number of sample points in the averages, over all ranks
};

/// The wave function at one configuration of the electrons.
struct WaveValue {
  double value;    ///< ψ
  double applied;  ///< Hψ, so that `applied / value` is the local energy in hartree
};

}  // namespace ergodyn
