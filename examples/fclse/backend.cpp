// Compiled once for each backend, with ERGODYN_BACKEND naming it.
#include <ergodyn/fclse.hpp>

#include "case.hpp"

namespace ergodyn::driver {

template <class Space>
FclseForecast FclseOn<Space>::check(const Space& space, const FclseCase& run) {
  return with_policy<Scaling, Saturating, Rational, Linear>(run.scaling, [&](auto scaling) {
    const auto outline = Fclse<Space, decltype(scaling)>::validate(space, run.parameters);
    return FclseForecast{
        {outline.description, outline.bytes}, *outline.parameters.points, outline.steps};
  });
}

template <class Space>
AnyModel FclseOn<Space>::make(const Space& space, const FclseCase& run) {
  return with_policy<Scaling, Saturating, Rational, Linear>(run.scaling, [&](auto scaling) {
    return AnyModel(Fclse<Space, decltype(scaling)>(space, run.parameters));
  });
}

template struct FclseOn<Kokkos::ERGODYN_BACKEND>;

}  // namespace ergodyn::driver
