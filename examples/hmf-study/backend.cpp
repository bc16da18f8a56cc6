// Compiled once for the CPU backends, and once for Cuda.
#include <ergodyn/models/hmf/cosine.hpp>
#include <ergodyn/models/hmf/survey.hpp>

#include "case.hpp"

namespace ergodyn::driver {

template <class Space>
AnySurvey SurveyOn<Space>::make(const Space& space, const SurveyCase& run) {
  using Survey = MeanFieldSurvey<Space, Cosine>;
  const typename Survey::Parameters parameters{.dt = run.dt, .seed = run.seed, .ranks = run.ranks};
  const auto survey = std::make_shared<Survey>(space, parameters, run.scans);
  return {{survey, &survey->results()}, AnyModel(*survey), survey->steps()};
}

ERGODYN_INSTANTIATE_BACKENDS(SurveyOn)

}  // namespace ergodyn::driver
