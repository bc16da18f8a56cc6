// Front header for breadth-first search as the Graph500 benchmark specifies it: graph generation
// and input, the search, and its validation and statistics. It needs only Kokkos.
#pragma once

#include <ergodyn/models/bfs/files.hpp>
#include <ergodyn/models/bfs/graph500.hpp>
