// One run of ergodyn-hmf, with its policies as names. backend.cpp turns it into a model.
#pragma once

#include <ergodyn/hmf.hpp>

#include <memory>
#include <variant>

#include "../common/driver.hpp"

namespace ergodyn::driver {

struct HmfCase {
  MeanFieldParameters<Cosine, Scheme> parameters;
  std::variant<WaterBag, Thermal, std::shared_ptr<const Particles>> start;
  std::string reducer;
  std::string layout;
  std::string precision;
};

template <class Space>
struct HmfOn {
  static Forecast check(const Space& space, const HmfCase& run);
  static AnyModel make(const Space& space, const HmfCase& run);
};

}  // namespace ergodyn::driver
