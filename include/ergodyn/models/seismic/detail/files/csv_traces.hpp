#pragma once
#include <ergodyn/models/seismic/detail/seismogram_writers.hpp>
