// Pure SU(2) and compact U(1) lattice gauge theory with the Wilson action, in two to four
// dimensions.
//
// Include this header to get the models Su2 and U1, both instances of GaugeTheory. It needs only
// Kokkos. examples/su2/minimal.cpp shows its use, and docs/models/su2.md is the manual.
#pragma once

#include <ergodyn/engines/gauge.hpp>
#include <ergodyn/models/su2/groups.hpp>

namespace ergodyn {

/// SU(2) lattice gauge theory. GaugeTheory has the interface and the policies.
template <class Space, class... Policies>
using Su2 = GaugeTheory<Space, Su2Group, Policies...>;

/// Compact U(1) lattice gauge theory. GaugeTheory has the interface and the policies.
template <class Space, class... Policies>
using U1 = GaugeTheory<Space, U1Group, Policies...>;

}  // namespace ergodyn
