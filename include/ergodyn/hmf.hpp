// The Hamiltonian mean-field (HMF) model: N particles on a ring, with H = Σ p²/2 + N (1 − M²)/2,
// where M is the length of the mean of (cos q, sin q).
//
// This front header has the model, its starts and its exact equilibrium. It needs Kokkos alone. The
// manual is docs/models/hmf.md.
#pragma once

#include <ergodyn/engines/mean_field.hpp>
#include <ergodyn/models/hmf/cosine.hpp>
#include <ergodyn/models/hmf/equilibrium.hpp>
#include <ergodyn/models/hmf/thermal.hpp>

namespace ergodyn {

/// The HMF model: the MeanField engine with the Cosine interaction. See MeanField for its calls and
/// policies.
template <class Space, class... Policies>
using Hmf = MeanField<Space, Cosine, Policies...>;

}  // namespace ergodyn
