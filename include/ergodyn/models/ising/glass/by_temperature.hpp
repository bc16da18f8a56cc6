// by_temperature for an IsingGlass: one model for each temperature of a shared batch, as a scan
// needs them.
#pragma once

#include <ergodyn/models/ising/detail/at_temperature.hpp>
#include <ergodyn/models/ising/glass/model.hpp>

namespace ergodyn {

/// Takes over an IsingGlass, and returns one model for each of its temperatures, as it does for an
/// Ising model.
template <class Space, class... Policies>
std::vector<AnyModel> by_temperature(IsingGlass<Space, Policies...> model) {
  return detail::ising::at_each_temperature(std::move(model));
}

}  // namespace ergodyn
