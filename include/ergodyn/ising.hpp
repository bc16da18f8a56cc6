// The Ising model. Needs Kokkos alone.
#pragma once

#include <ergodyn/models/ising/by_temperature.hpp>
#include <ergodyn/models/ising/model.hpp>
