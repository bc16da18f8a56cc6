// Finds a model's policies in a list of any order.
#pragma once

#include <type_traits>

namespace ergodyn::detail {

template <template <class> class Kind, class Policy>
inline constexpr bool is_kind = false;
template <template <class> class Kind, class Tag>
inline constexpr bool is_kind<Kind, Kind<Tag>> = true;

template <template <class> class Kind, class Default, class... Policies>
struct Find {
  using type = Default;
};
template <template <class> class Kind, class Default, class Other, class... Rest>
struct Find<Kind, Default, Other, Rest...> : Find<Kind, Default, Rest...> {};
// A tag that fails its concept has had its error; going on with the default keeps it the only one.
template <template <class> class Kind, class Default, class Tag, class... Rest>
struct Find<Kind, Default, Kind<Tag>, Rest...> {
  using type = std::conditional_t<Kind<Tag>::valid, Tag, Default>;
};

/// The tag inside the policy of that Kind, or the Default where the list has none.
template <template <class> class Kind, class Default, class... Policies>
using TagOf = typename Find<Kind, Default, Policies...>::type;

/// The kinds of policy that a model takes.
template <template <class> class... Kinds>
struct PolicyKinds {
  template <class Policy>
  static constexpr bool has = (is_kind<Kinds, Policy> || ...);

  template <template <class> class Kind, class... Policies>
  static constexpr int count = (0 + ... + int{is_kind<Kind, Policies>});

  template <class... Policies>
  struct Cover : std::bool_constant<(has<Policies> && ...)> {
    static_assert(((count<Kinds, Policies...> <= 1) && ...),
                  "ergodyn: a kind of policy is given twice");
  };

  /// Whether each is of one of the kinds. A kind that is repeated is a compile error.
  template <class... Policies>
  static constexpr bool cover = Cover<Policies...>::value;
};

/// A tag's `name`, which a user's tag need not have.
template <class Tag>
constexpr const char* name_of([[maybe_unused]] const char* otherwise = "custom") {
  if constexpr (requires { Tag::name; }) {
    return Tag::name;
  } else if constexpr (std::is_floating_point_v<Tag>) {
    return sizeof(Tag) == 8 ? "double" : "float";
  } else {
    return otherwise;
  }
}

}  // namespace ergodyn::detail
