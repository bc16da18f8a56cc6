// Front header for writing a model of your own: every policy and every parallel primitive. It needs
// only Kokkos. docs/reference/primitives.md and policies.md describe them.
#pragma once

#include <ergodyn/policies/integrator.hpp>
#include <ergodyn/policies/lattice.hpp>
#include <ergodyn/policies/precision.hpp>
#include <ergodyn/policies/random.hpp>
#include <ergodyn/primitives/buckets.hpp>
#include <ergodyn/primitives/columns.hpp>
#include <ergodyn/primitives/compact.hpp>
#include <ergodyn/primitives/dice.hpp>
#include <ergodyn/primitives/for_each.hpp>
#include <ergodyn/primitives/histogram.hpp>
#include <ergodyn/primitives/kernel_batch.hpp>
#include <ergodyn/primitives/neighbour_list.hpp>
#include <ergodyn/primitives/reduce.hpp>
#include <ergodyn/primitives/scan.hpp>
#include <ergodyn/primitives/sort.hpp>
#include <ergodyn/primitives/symplectic_steps.hpp>
