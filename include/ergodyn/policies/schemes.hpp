#pragma once
#include <ergodyn/policies/integrator.hpp>
