// Reading the ground, sources and stations, and writing seismograms and snapshots. Needs the target
// ergodyn::hdf5.
#pragma once

#include <ergodyn/models/seismic/files/earth_grid.hpp>
#include <ergodyn/models/seismic/files/recorded.hpp>
#include <ergodyn/models/seismic/files/sources.hpp>
#include <ergodyn/models/seismic/files/stations.hpp>
