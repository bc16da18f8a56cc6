#pragma once
#include <ergodyn/policies/random.hpp>
