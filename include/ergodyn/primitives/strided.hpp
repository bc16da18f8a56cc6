#pragma once
#include <ergodyn/primitives/buffer.hpp>
