// Pure SU(3) lattice gauge theory, in two to four dimensions.
//
// Include this header to get the model Su3, an instance of GaugeTheory. It needs only Kokkos.
// examples/su3/minimal.cpp shows its use, and docs/models/su3.md is the manual.
#pragma once

#include <ergodyn/engines/gauge.hpp>
#include <ergodyn/models/su3/group.hpp>

namespace ergodyn {

/// SU(3) lattice gauge theory. GaugeTheory has the interface and the policies.
template <class Space, class... Policies>
using Su3 = GaugeTheory<Space, Su3Group, Policies...>;

}  // namespace ergodyn
