// One run of ergodyn-cluster, with its policies as names. backend.cpp turns it into a model.
#pragma once

#include <ergodyn/models/cluster/start.hpp>

#include "../common/driver.hpp"

namespace ergodyn::driver {

struct ClusterCase {
  ClusterParameters parameters;
  ClusterStart start;
  double mass_loss;
  Index snapshot_every;
  std::string layout;
  std::string random;
};

template <class Space>
struct ClusterOn {
  static Forecast check(const Space& space, const ClusterCase& run);
  static AnyModel make(const Space& space, const ClusterCase& run);
};

}  // namespace ergodyn::driver
