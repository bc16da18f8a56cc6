#pragma once
#include <ergodyn/core/bits.hpp>
