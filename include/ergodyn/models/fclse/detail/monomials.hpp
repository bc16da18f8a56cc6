// Products of variables, a degree at a time, and the limit on the functions made of them.
#pragma once

#include <ergodyn/models/fclse/molecule.hpp>

#include <algorithm>

namespace ergodyn::detail::fclse {

inline constexpr int most_order = 30;
inline constexpr int most_functions = 12000;

/// Its variables, rising, each as often as its power.
using Monomial = std::vector<int>;

inline void require_few_functions(bool few, int order) {
  require(few, "at order ", order, " there would be over ", most_functions,
          " functions; lower the order");
}

/// All those of the next degree. `symmetries` bounds how many may prove to be one function.
inline std::vector<Monomial> raised(const std::vector<Monomial>& all, int variables,
                                    Index symmetries) {
  std::vector<Monomial> next;
  for (const Monomial& one : all) {
    for (int k = one.empty() ? 0 : one.back(); k < variables; ++k)
      next.emplace_back(one).push_back(k);
    require_few_functions(std::ssize(next) <= symmetries * most_functions, count(one) + 1);
  }
  return next;
}

inline Monomial image_of(Monomial monomial, const std::vector<int>& images) {
  for (int& variable : monomial) variable = at(images, variable);
  std::sort(monomial.begin(), monomial.end());
  return monomial;
}

/// The sign of a permutation.
inline int parity_of(const std::vector<int>& images) {
  int sign = 1;
  for (int i = 0; i < count(images); ++i) {
    for (int j = 0; j < i; ++j) sign = at(images, j) > at(images, i) ? -sign : sign;
  }
  return sign;
}

/// Calls `visit(images)` for each permutation of so many things, the identity first.
template <class Visit>
void for_each_permutation(int things, const Visit& visit) {
  std::vector<int> images(to_size(things));
  for (int i = 0; i < things; ++i) at(images, i) = i;
  do {
    visit(images);
  } while (std::next_permutation(images.begin(), images.end()));
}

}  // namespace ergodyn::detail::fclse
