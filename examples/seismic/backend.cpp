// Compiled once for each backend, with ERGODYN_BACKEND naming it.
#include <ergodyn/seismic.hpp>

#include "case.hpp"

namespace ergodyn::driver {

template <class Space>
Forecast SeismicOn<Space>::check(const Space& space, const SeismicCase& run) {
  return with_policy<Precision, float, double>(run.precision, [&](auto precision) {
    const Description model = Seismic<Space, decltype(precision)>::validate(
        space, run.parameters, run.earth, *run.sources, run.output.stations.places);
    return Forecast{run.output.added_to(model, run.parameters)};
  });
}

template <class Space>
AnyModel SeismicOn<Space>::make(const Space& space, const SeismicCase& run) {
  return with_policy<Precision, float, double>(run.precision, [&](auto precision) {
    using Model = Seismic<Space, decltype(precision)>;
    return AnyModel(RecordedSeismic<Model>(
        Model(space, run.parameters, run.earth, *run.sources, run.output.stations.places),
        run.output));
  });
}

template struct SeismicOn<Kokkos::ERGODYN_BACKEND>;

}  // namespace ergodyn::driver
