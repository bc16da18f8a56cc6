// Measures the energy that a computation uses: meters, traces of power and temperature, a tuner
// that trades time against joules, and the reader of a facility's power log. Needs the target
// ergodyn::energy.
#pragma once

#include <ergodyn/energy/facility_log.hpp>
#include <ergodyn/energy/tuner.hpp>
