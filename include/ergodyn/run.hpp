// The run loop, ensembles and scans, for any model. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/run/ensemble.hpp>
#include <ergodyn/run/loop.hpp>
#include <ergodyn/run/scan.hpp>
