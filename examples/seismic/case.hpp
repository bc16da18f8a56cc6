// One run of ergodyn-seismic, with its policy as a name. backend.cpp turns it into a model.
#pragma once

#include <ergodyn/models/seismic/files/recorded.hpp>
#include <ergodyn/models/seismic/sources.hpp>

#include "../common/driver.hpp"

namespace ergodyn::driver {

struct SeismicCase {
  SeismicParameters parameters;
  Earth earth;
  std::shared_ptr<const Sources> sources;
  SeismicOutput output;
  std::string precision;
};

template <class Space>
struct SeismicOn {
  static Forecast check(const Space& space, const SeismicCase& run);
  static AnyModel make(const Space& space, const SeismicCase& run);
};

}  // namespace ergodyn::driver
