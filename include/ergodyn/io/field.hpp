#pragma once

#include <ergodyn/core/index.hpp>

#include <string>
#include <vector>

namespace ergodyn {

/// Values on a regular grid of one to three dimensions, the last varying fastest.
struct Field {
  struct Axis {
    std::string name;
    Index cells;
    double low;
    double high;
  };
  std::string name;
  std::vector<Axis> axes;
  std::vector<double> values;
};

}  // namespace ergodyn
