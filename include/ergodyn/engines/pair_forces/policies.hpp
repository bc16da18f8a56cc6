// PairPolicies: the policies of molecular dynamics that can be chosen at run time.
#pragma once

#include <ergodyn/engines/pair_forces/detail/sums.hpp>
#include <ergodyn/policies/neighbours.hpp>

#include <string>

namespace ergodyn {

namespace detail::pair_forces {

/// The Neighbours, Reducer and Layout policies as values, so that the engine is compiled once for
/// all their combinations.
template <class Space>
struct PolicyValues {
  bool keeps_lists = true;
  decltype(&compute_totals<Space, Tree, false>) sum = nullptr;
  typename AtomStorage<Space>::LayoutOf layout = nullptr;
  std::string neighbours_name;
  std::string reducer_name;
  std::string layout_name;
};

}  // namespace detail::pair_forces

/// The Neighbours, Reducer and Layout policies as one value. Pass it to PairForces to choose them
/// at run time, without compiling the model again for each combination. Precision and Random change
/// the force kernel, so they are always template arguments.
template <ExecutionSpace Space>
class PairPolicies {
 public:
  /// Starts with the given policies; by default VerletLists, Tree and SoA.
  template <class NeighboursTag = VerletLists, class ReducerTag = Tree, class LayoutTag = SoA>
  explicit PairPolicies(Neighbours<NeighboursTag> neighbours = {}, Reducer<ReducerTag> reducer = {},
                        Layout<LayoutTag> layout = {}) {
    set(neighbours);
    set(reducer);
    set(layout);
  }

  /// Chooses how an atom finds its neighbours.
  template <class Rule>
  void set(Neighbours<Rule> /*policy*/) {
    values_.keeps_lists = Rule::keeps_lists;
    values_.neighbours_name = detail::name_of<Rule>();
  }

  /// Chooses how sums over the atoms are added up.
  template <class Rule>
  void set(Reducer<Rule> /*policy*/) {
    // Atomic and Tree hold their sums in the same type, and so share their kernels.
    using SumRule = std::conditional_t<std::same_as<Rule, Atomic>, Tree, Rule>;
    values_.sum =
        &detail::pair_forces::compute_totals<Space, SumRule, detail::allows_any_order<Rule>>;
    values_.reducer_name = detail::name_of<Rule>();
  }

  /// Chooses how positions, velocities and forces lie in memory.
  template <class Rule>
  void set(Layout<Rule> /*policy*/) {
    values_.layout = [](Index items, int fields) { return Rule::strides(items, fields); };
    values_.layout_name = detail::name_of<Rule>();
  }

 private:
  template <class, class...>
  friend class PairForces;

  detail::pair_forces::PolicyValues<Space> values_;
};

}  // namespace ergodyn
