// SU(2) lattice gauge theory, and compact U(1). Needs Kokkos alone.
#pragma once

#include <ergodyn/models/su2/model.hpp>

namespace ergodyn {

template <class Space, class... Policies>
using Su2 = GaugeTheory<Space, Su2Group, Policies...>;

template <class Space, class... Policies>
using U1 = GaugeTheory<Space, U1Group, Policies...>;

}  // namespace ergodyn
