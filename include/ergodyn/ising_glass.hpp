// The Ising model with a coupling of its own on each bond: spin glasses and diluted magnets.
//
// Include this header to get the class IsingGlass and the reader of bond files. It needs only
// Kokkos. docs/models/ising-glass.md is the manual.
#pragma once

#include <ergodyn/models/ising/glass/bond_file.hpp>
#include <ergodyn/models/ising/glass/by_temperature.hpp>
#include <ergodyn/models/ising/glass/model.hpp>
