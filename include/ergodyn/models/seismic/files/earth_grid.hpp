#pragma once
#include <ergodyn/models/seismic/files/earth.hpp>
