// Compiled once for each backend, with ERGODYN_BACKEND naming it.
#include <ergodyn/dendrite.hpp>

#include "case.hpp"

namespace ergodyn::driver {

template <class Space>
Forecast DendriteOn<Space>::check(const Space& space, const DendriteCase& run) {
  return with_policy<Precision, double, float>(run.precision, [&](auto precision) {
    return Forecast{Dendrite<Space, decltype(precision)>::validate(space, run.parameters)};
  });
}

template <class Space>
AnyModel DendriteOn<Space>::make(const Space& space, const DendriteCase& run) {
  return with_policy<Precision, double, float>(run.precision, [&](auto precision) {
    return AnyModel(Dendrite<Space, decltype(precision)>(space, run.parameters));
  });
}

template struct DendriteOn<Kokkos::ERGODYN_BACKEND>;

}  // namespace ergodyn::driver
