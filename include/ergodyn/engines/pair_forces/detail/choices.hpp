// The policies of a model of pair forces, as values, so that the rest is compiled once for them
// all.
#pragma once

#include <ergodyn/engines/pair_forces/detail/field.hpp>
#include <ergodyn/engines/pair_forces/detail/sums.hpp>
#include <ergodyn/policies/neighbours.hpp>
#include <ergodyn/policies/precision.hpp>

#include <memory>

namespace ergodyn::detail::pair_forces {

template <class Space>
struct Choices {
  decltype(&sum_terms<Space, Tree, false>) sum = nullptr;
  typename Storage<Space>::LayoutOf layout = nullptr;
  bool keeps_lists = true;
  bool in_float = false;
  std::shared_ptr<const ForceField<Space>> field{};
  RandomKey (*key)(std::uint64_t seed, std::uint64_t stream) = nullptr;
  struct {
    std::string reducer, layout, neighbours, precision, random;
  } names{};

  template <class Rule>
  void take(Reducer<Rule> /*policy*/) {
    sum = &sum_terms<Space, std::conditional_t<std::same_as<Rule, Atomic>, Tree, Rule>,
                     allows_any_order<Rule>>;
    names.reducer = name_of<Rule>();
  }

  template <class Rule>
  void take(Layout<Rule> /*policy*/) {
    layout = [](Index items, int fields) { return Rule::strides(items, fields); };
    names.layout = name_of<Rule>();
  }

  template <class Rule>
  void take(Neighbours<Rule> /*policy*/) {
    keeps_lists = Rule::keeps_lists;
    names.neighbours = name_of<Rule>();
  }

  template <class Tag, class Generator, class Potential>
  void take(Precision<Tag> /*policy*/, Random<Generator> /*policy*/, const Space& space,
            const PairParameters<>& given, int dimensions, const Potential& potential) {
    using Real = std::conditional_t<std::same_as<Tag, Mixed>, float, double>;
    given.validate();
    in_float = std::same_as<Real, float>;
    field = field_of<Real, Generator>(space, given, dimensions, potential);
    key = [](std::uint64_t seed, std::uint64_t stream) {
      return random_key<Generator>(seed, stream);
    };
    names.precision = name_of<Tag>();
    names.random = name_of<Generator>();
  }

 private:
  template <class Real, class Generator, class Potential>
  static auto field_of(const Space& space, const PairParameters<>& given, int dimensions,
                       const Potential& potential) {
    return std::make_shared<FieldOf<Space, Potential, false, Real, Generator>>(
        space, given, dimensions, as_mixture(potential));
  }

  template <class Real, class Generator, class Potential>
  static auto field_of(const Space& space, const PairParameters<>& given, int dimensions,
                       const Mixture<Potential>& mixture) {
    return std::make_shared<FieldOf<Space, Potential, true, Real, Generator>>(space, given,
                                                                              dimensions, mixture);
  }
};

}  // namespace ergodyn::detail::pair_forces
