// The HMF model, with the theory, scans and analysis of its quasi-stationary states. Needs Kokkos
// alone.
#pragma once

#include <ergodyn/analysis/fit.hpp>
#include <ergodyn/analysis/spectrum.hpp>
#include <ergodyn/engines/mean_field/theory/canonical.hpp>
#include <ergodyn/engines/mean_field/theory/stability.hpp>
#include <ergodyn/engines/mean_field_survey.hpp>
#include <ergodyn/hmf.hpp>
#include <ergodyn/models/hmf/core_halo.hpp>
#include <ergodyn/models/hmf/lynden_bell.hpp>

namespace ergodyn {

template <class Space, class... Policies>
using HmfSurvey = MeanFieldSurvey<Space, Cosine, Policies...>;

}  // namespace ergodyn
