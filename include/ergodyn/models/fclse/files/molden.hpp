#pragma once
#include <ergodyn/models/fclse/files.hpp>
