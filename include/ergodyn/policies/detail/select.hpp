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

// The message of a static_assert cannot name a type, but every compiler prints the class in which
// a member is missing. So these two classes have no members, and are asked for one.
template <class Policy, class Taken>
struct UnknownPolicy {};
template <class Policy>
struct RepeatedPolicy {};

template <class Policy, class Taken>
struct RejectUnknown : std::true_type {
  static_assert(UnknownPolicy<Policy, Taken>::this_model_takes_only_the_kinds_listed);
};
template <class Policy>
struct RejectRepeated : std::true_type {
  static_assert(RepeatedPolicy<Policy>::a_kind_of_policy_is_given_twice);
};

/// The kinds of policy that a model takes, for use in its static_assert.
template <template <class> class... Kinds>
struct PolicyKinds {
  template <class Policy>
  static constexpr bool has = (is_kind<Kinds, Policy> || ...);

  template <class A, class B>
  static constexpr bool same_kind = ((is_kind<Kinds, A> && is_kind<Kinds, B>) || ...);

  template <class... Policies>
  struct Check : std::true_type {};
  template <class Policy, class... Rest>
  struct Check<Policy, Rest...>
      : std::conditional_t<!has<Policy>, RejectUnknown<Policy, PolicyKinds>,
                           std::conditional_t<(same_kind<Policy, Rest> || ...),
                                              RejectRepeated<Policy>, Check<Rest...>>> {};

  /// Checks that Policies are of these Kinds, with no kind twice. If not, it causes one compile
  /// error, which names the first offender. It is true even then, so that no second error follows.
  template <class... Policies>
  static constexpr bool accepts = Check<Policies...>::value;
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
