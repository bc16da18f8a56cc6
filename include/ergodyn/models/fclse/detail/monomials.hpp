// Combinatorics for generating FC-LSE's complement functions on the host. A function contains a
// monomial in scaled distances, and its order is the monomial's degree. This header enumerates
// monomials and permutations, and enforces the limit on the number of functions.
#pragma once

#include <ergodyn/models/fclse/detail/molecule.hpp>

namespace ergodyn::detail::fclse {

inline constexpr int max_functions = 12000;

/// The indices of a monomial's variables in rising order, with repeats: x₀² x₃ is {0, 0, 3}.
using Monomial = std::vector<int>;

/// Throws the InputError for too many functions at `order`, unless `within_limit`.
inline void require_function_limit(bool within_limit, int order) {
  require(within_limit, "at order ", order, " there would be over ", max_functions,
          " functions; lower the order");
}

/// All the monomials of the next degree, given all those of one degree. At most `symmetries`
/// monomials merge into one function, so it throws as soon as the functions are sure to be too
/// many.
inline std::vector<Monomial> next_degree(const std::vector<Monomial>& monomials, int variables,
                                         Index symmetries) {
  std::vector<Monomial> next;
  for (const Monomial& monomial : monomials) {
    for (int k = monomial.empty() ? 0 : monomial.back(); k < variables; ++k)
      next.emplace_back(monomial).push_back(k);
    require_function_limit(std::ssize(next) <= symmetries * max_functions, count(monomial) + 1);
  }
  return next;
}

/// The monomial with each variable k replaced by `images[k]`.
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

/// Calls `visit(images)` for each permutation of 0 to n − 1, starting with the identity.
template <class Visit>
void for_each_permutation(int n, const Visit& visit) {
  std::vector<int> images(to_size(n));
  for (int i = 0; i < n; ++i) at(images, i) = i;
  do {
    visit(images);
  } while (std::next_permutation(images.begin(), images.end()));
}

}  // namespace ergodyn::detail::fclse
