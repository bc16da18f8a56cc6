// Breadth-first search, as Graph500 specifies it. Needs Kokkos alone.
#pragma once

#include <ergodyn/models/bfs/files.hpp>
#include <ergodyn/models/bfs/graph500.hpp>
