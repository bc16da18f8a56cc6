// The HMF model, with the tools to study its quasi-stationary states: surveys over many water bags,
// the theories of Lynden-Bell and of the core and halo, linear stability, canonical equilibrium,
// fits and spectra.
//
// This front header needs Kokkos alone. The manual is docs/models/hmf-study.md.
#pragma once

#include <ergodyn/analysis/fit.hpp>
#include <ergodyn/analysis/spectrum.hpp>
#include <ergodyn/hmf.hpp>
#include <ergodyn/models/hmf/canonical.hpp>
#include <ergodyn/models/hmf/core_halo.hpp>
#include <ergodyn/models/hmf/lynden_bell.hpp>
#include <ergodyn/models/hmf/survey.hpp>
#include <ergodyn/models/hmf/vlasov_stability.hpp>

namespace ergodyn {

/// A survey of water bags in the HMF model. See MeanFieldSurvey.
template <class Space, class... Policies>
using HmfSurvey = MeanFieldSurvey<Space, Cosine, Policies...>;

}  // namespace ergodyn
