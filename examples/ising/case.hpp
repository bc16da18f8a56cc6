// One batch of ergodyn-ising, with its policy as a name. backend.cpp turns it into models.
#pragma once

#include <ergodyn/models/ising/parameters.hpp>

#include "../common/driver.hpp"

namespace ergodyn::driver {

struct IsingCase {
  IsingParameters<DoubleCheckerboard> parameters;  ///< the other orders have no parameters
  std::string lattice;
};

template <class Space>
struct IsingOn {
  /// Of the batch's temperature number `t`.
  static Forecast check(const Space& space, const IsingCase& run, Index t);
  /// One for each temperature.
  static std::vector<AnyModel> make(const Space& space, const IsingCase& run);
};

}  // namespace ergodyn::driver
