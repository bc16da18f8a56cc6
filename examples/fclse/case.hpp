// One run of ergodyn-fclse, with its policy as a name. backend.cpp turns it into a model.
#pragma once

#include <ergodyn/models/fclse/parameters.hpp>

#include "../common/driver.hpp"

namespace ergodyn::driver {

struct FclseCase {
  FclseParameters parameters;
  std::string scaling;
};

template <class Space>
struct FclseOn {
  static Forecast check(const Space& space, const FclseCase& run);
  static AnyModel make(const Space& space, const FclseCase& run);
};

}  // namespace ergodyn::driver
