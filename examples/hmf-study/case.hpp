// The survey of ergodyn-hmf-study, behind one type for all backends.
#pragma once

#include <ergodyn/models/hmf/bag_scan.hpp>

#include "../common/driver.hpp"

namespace ergodyn::driver {

struct SurveyCase {
  double dt;
  std::uint64_t seed;
  Communicator ranks;
  std::vector<BagScan> scans;
};

struct AnySurvey {
  std::shared_ptr<const std::vector<BagScanResult>> results;  ///< it keeps the survey alive
  AnyModel model;
  Index steps;
};

template <class Space>
struct SurveyOn {
  static AnySurvey make(const Space& space, const SurveyCase& run);
};

}  // namespace ergodyn::driver
