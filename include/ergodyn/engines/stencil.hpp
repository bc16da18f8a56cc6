// The stencil engine: fields on a structured grid that is decomposed among MPI ranks, and the
// finite-difference stencils that update them.
//
// Most models need only Domain, which also fills the ghost cells. A model with boundary conditions
// of its own uses StencilGrid and apply_stencil. See docs/reference/stencils.md.
#pragma once

#include <ergodyn/engines/stencil/domain.hpp>
