// The Ising model, H = −J Σ s s' − h Σ s, on periodic lattices of one to four dimensions.
//
// Include this header to get the class Ising, with Metropolis, heat-bath and Swendsen–Wang updates
// and parallel tempering, and the exact solutions in ising_exact. It needs only Kokkos.
// examples/ising/minimal.cpp shows its use, and docs/models/ising.md is the manual.
#pragma once

#include <ergodyn/models/ising/algorithm_choice.hpp>
#include <ergodyn/models/ising/by_temperature.hpp>
#include <ergodyn/models/ising/model.hpp>
