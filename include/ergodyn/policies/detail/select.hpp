// Compile-time look-up of a model's policies.
//
// A policy is written Kind<Tag>, such as Layout<SoA>: the kind says what is being chosen, and the
// tag is the choice. A model takes its policies as template arguments in any order. It checks the
// list with PolicyKinds, and finds each choice with TagOf.
#pragma once

#include <type_traits>

namespace ergodyn::detail {

/// Whether Policy is Kind<Tag> for some Tag.
template <template <class> class Kind, class Policy>
inline constexpr bool is_kind = false;
template <template <class> class Kind, class Tag>
inline constexpr bool is_kind<Kind, Kind<Tag>> = true;

/// Searches Policies for the first one of this Kind. `type` is its tag, or else Default.
template <template <class> class Kind, class Default, class... Policies>
struct Find {
  using type = Default;
};
template <template <class> class Kind, class Default, class Other, class... Rest>
struct Find<Kind, Default, Other, Rest...> : Find<Kind, Default, Rest...> {};
// An invalid tag has already caused a compile error. Using the default avoids further ones.
template <template <class> class Kind, class Default, class Tag, class... Rest>
struct Find<Kind, Default, Kind<Tag>, Rest...> {
  using type = std::conditional_t<Kind<Tag>::valid, Tag, Default>;
};

/// The tag of the policy of this Kind among Policies, or Default if there is none.
template <template <class> class Kind, class Default, class... Policies>
using TagOf = typename Find<Kind, Default, Policies...>::type;

/// The kinds of policy that a model takes, for use in its static_assert.
template <template <class> class... Kinds>
struct PolicyKinds {
  template <class Policy>
  static constexpr bool has = (is_kind<Kinds, Policy> || ...);

  template <template <class> class Kind, class... Policies>
  static constexpr int count = (0 + ... + int{is_kind<Kind, Policies>});

  template <class... Policies>
  struct Accepts : std::bool_constant<(has<Policies> && ...)> {
    static_assert(((count<Kinds, Policies...> <= 1) && ...),
                  "ergodyn: a kind of policy is given twice");
  };

  /// Whether every one of Policies is of one of the Kinds. A repeated kind is a compile error.
  template <class... Policies>
  static constexpr bool accepts = Accepts<Policies...>::value;
};

/// Returns a tag's name for summaries and checkpoints: its member `name`, "float" or "double" for
/// those types, and otherwise `fallback`.
template <class Tag>
constexpr const char* name_of([[maybe_unused]] const char* fallback = "custom") {
  if constexpr (requires { Tag::name; }) {
    return Tag::name;
  } else if constexpr (std::is_floating_point_v<Tag>) {
    return sizeof(Tag) == 8 ? "double" : "float";
  } else {
    return fallback;
  }
}

}  // namespace ergodyn::detail
