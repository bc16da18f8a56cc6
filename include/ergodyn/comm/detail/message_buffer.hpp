#pragma once
#include <ergodyn/comm/halo.hpp>
