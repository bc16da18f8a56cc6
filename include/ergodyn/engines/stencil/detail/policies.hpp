// The Reducer and Layout policies of a Domain, and of the models on the stencil engine: their
// defaults, and their entries in a Description.
#pragma once

#include <ergodyn/policies/detail/select.hpp>
#include <ergodyn/policies/layout.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::stencil {

template <class... Policies>
using ReducerOf = TagOf<Reducer, Tree, Policies...>;

template <class... Policies>
using LayoutOf = TagOf<Layout, SoA, Policies...>;

/// Names the reducer and the layout in a Description, unless they are the defaults. The layout is
/// a setting, since it changes no result and a resumed run may therefore have another.
template <class ReducerTag, class LayoutTag>
Description with_policies(Description description) {
  if constexpr (!std::same_as<ReducerTag, Tree>)
    description.parameters.emplace_back("reducer", name_of<ReducerTag>());
  if constexpr (!std::same_as<LayoutTag, SoA>)
    description.settings.emplace_back("layout", name_of<LayoutTag>());
  return description;
}

}  // namespace ergodyn::detail::stencil
