// Fields on a grid that is cut among ranks, and the stencils that change them.
#pragma once

#include <ergodyn/engines/stencil/domain.hpp>
