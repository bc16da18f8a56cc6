// Both translation units include these headers, so they link only if every function is inline.
#pragma once

#include <ergodyn/hmf.hpp>
#include <ergodyn/ising.hpp>
#include <ergodyn/primitives.hpp>
#include <ergodyn/run.hpp>

#include <functional>
#include <string>

// Kokkos 3.4 has one instance of each CPU backend, so there the second is another backend's.
#if defined(KOKKOS_ENABLE_SERIAL) && !defined(KOKKOS_ENABLE_CUDA)
using SecondSpace = Kokkos::Serial;
#else
using SecondSpace = Kokkos::DefaultExecutionSpace;
#endif

/// The state hash of an Ising lattice after some rounds, each of which ends with `between`.
std::string run_ising(const SecondSpace& space, const ergodyn::Communicator& ranks, int rounds,
                      const std::function<void()>& between);
