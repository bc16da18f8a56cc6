// One run of ergodyn-dendrite, with its policy as a name. backend.cpp turns it into a model.
#pragma once

#include <ergodyn/models/dendrite/parameters.hpp>

#include "../common/driver.hpp"

namespace ergodyn::driver {

struct DendriteCase {
  DendriteParameters parameters;
  std::string precision;
};

template <class Space>
struct DendriteOn {
  static Forecast check(const Space& space, const DendriteCase& run);
  static AnyModel make(const Space& space, const DendriteCase& run);
};

}  // namespace ergodyn::driver
