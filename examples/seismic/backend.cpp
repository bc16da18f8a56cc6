// Compiled once for each backend, with ERGODYN_BACKEND naming it.
#include <ergodyn/seismic.hpp>

#include "case.hpp"

namespace ergodyn::driver {

template <class Space>
Forecast SeismicOn<Space>::check(const Space& space, const SeismicCase& run) {
  return with_policy<Precision, float, double>(run.precision, [&](auto precision) {
    using Real = typename Seismic<Space, decltype(precision)>::Real;
    const std::vector<Vector3>& places = run.output.stations.places;
    const detail::seismic::Plan plan(run.parameters, run.earth, *run.sources, places);
    return Forecast{run.output.added_to(detail::seismic::checked_description<Real>(
                                            space, plan, *run.sources, places),
                                        run.parameters),
                    detail::seismic::bytes_needed<Space, Real>(plan, *run.sources, places.size())};
  });
}

template <class Space>
AnyModel SeismicOn<Space>::make(const Space& space, const SeismicCase& run) {
  return with_policy<Precision, float, double>(run.precision, [&](auto precision) {
    using Model = Seismic<Space, decltype(precision)>;
    return AnyModel(Recorded<Model>(
        Model(space, run.parameters, run.earth, *run.sources, run.output.stations.places),
        run.output));
  });
}

template struct SeismicOn<Kokkos::ERGODYN_BACKEND>;

}  // namespace ergodyn::driver
