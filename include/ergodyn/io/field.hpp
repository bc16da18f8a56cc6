// A named array of values on a regular grid, in host memory. Models return their final fields in
// this form, and write_fields.hpp writes them.
#pragma once

#include <ergodyn/core/index.hpp>

#include <string>
#include <vector>

namespace ergodyn {

/// Values on a regular grid of one to three dimensions, the last varying fastest.
struct Field {
  /// One axis of the grid, divided into equal cells.
  struct Axis {
    std::string name;  ///< of letters, digits, _ and -
    Index cells;       ///< the number of cells; at least 1
    double low;        ///< the coordinate of the first cell's lower edge
    double high;       ///< the coordinate of the last cell's upper edge
  };
  std::string name;            ///< of letters, digits, _ and -
  std::vector<Axis> axes;      ///< one to three; the last varies fastest
  std::vector<double> values;  ///< one for each cell
};

}  // namespace ergodyn
