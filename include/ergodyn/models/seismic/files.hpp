// File input and output for the seismic model: read_earth, read_sources, read_stations and
// read_topography, and RecordedSeismic, which writes seismograms and snapshots. Link the target
// ergodyn::hdf5.
#pragma once

#include <ergodyn/models/seismic/files/earth.hpp>
#include <ergodyn/models/seismic/files/peak_statistics.hpp>
#include <ergodyn/models/seismic/files/recorded.hpp>
#include <ergodyn/models/seismic/files/sources.hpp>
#include <ergodyn/models/seismic/files/stations.hpp>
#include <ergodyn/models/seismic/files/topography.hpp>
