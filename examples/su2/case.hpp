// One run of ergodyn-su2, with its policies as names. backend.cpp turns it into a model.
#pragma once

#include <ergodyn/models/su2/parameters.hpp>

#include "../common/driver.hpp"

namespace ergodyn::driver {

struct Su2Case {
  GaugeParameters parameters;
  std::string group;
  std::string precision;
  std::string layout;
};

using SaveField = std::function<void(const std::filesystem::path&)>;

template <class Space>
struct Su2On {
  static Forecast check(const Space& space, const Su2Case& run);
  /// If `save` is given, it owns the model, and writes its links.
  static AnyModel make(const Space& space, const Su2Case& run, SaveField* save);
};

}  // namespace ergodyn::driver
