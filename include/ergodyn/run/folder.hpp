#pragma once
#include <ergodyn/run/detail/folder.hpp>
