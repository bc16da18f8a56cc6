// Meters, traces, the tuner and facility logs. Needs the target ergodyn::energy.
#pragma once

#include <ergodyn/energy/facility_log.hpp>
#include <ergodyn/energy/tuner.hpp>
