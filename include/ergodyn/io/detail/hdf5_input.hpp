#pragma once
#include <ergodyn/io/detail/hdf5.hpp>
