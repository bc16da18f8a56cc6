#pragma once
#include <ergodyn/core/hash.hpp>
