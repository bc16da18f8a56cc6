// The Hamiltonian mean-field model. Needs Kokkos alone.
#pragma once

#include <ergodyn/engines/mean_field.hpp>
#include <ergodyn/models/hmf/cosine.hpp>
#include <ergodyn/models/hmf/equilibrium.hpp>
#include <ergodyn/models/hmf/thermal.hpp>

namespace ergodyn {

template <class Space, class... Policies>
using Hmf = MeanField<Space, Cosine, Policies...>;

}  // namespace ergodyn
