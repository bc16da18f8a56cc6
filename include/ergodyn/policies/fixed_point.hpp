#pragma once
#include <ergodyn/policies/reducer.hpp>
