// reduce and sum: the parallel sum term(0) + ... + term(count − 1), under a Reducer policy.
//
// A term is a number, or an Array of numbers for several sums in one pass. Unlike
// Kokkos::parallel_reduce, the default policy adds in an order that depends on neither the backend
// nor the number of threads.
#pragma once

#include <ergodyn/primitives/detail/segmented_sum.hpp>

namespace ergodyn {
namespace detail {

/// Kernel of one work item that converts the final accumulator to the result's type.
template <class Rule, class Value>
struct StoreValue {
  const typename Summation<Rule, Value>::Sum* total;
  Value* result;
  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    *result = Summation<Rule, Value>::value(*total);
  }
};

/// Queues the sum, and returns a device pointer to its accumulator, which is in the workspace.
template <class Rule, class Value, class Space, class Term>
const auto* total_of(const Space& space, std::string_view label, Index count, const Term& term,
                     Workspace<Space>& workspace) {
  using Sum = typename Summation<Rule, Value>::Sum;
  require(count >= 0, label, ": the count is ", count, "; it must not be negative");
  return sum_segments(space, label, Segments<Sum>{1, count, allows_any_order<Rule>, nullptr},
                      TermAsLeaf<Rule, Value, Term>{term}, workspace);
}

}  // namespace detail

/// Sums `term(i)` over [0, count) into `result`, a View of rank 0 in the instance's memory. The
/// terms are converted to the View's type. It does not wait for the instance. Throws an InputError
/// if `count` is negative.
template <ExecutionSpace Space, class Term, class Result, class Rule = Tree>
void reduce(const Space& space, std::string_view label, Index count, const Term& term,
            const Result& result, Workspace<Space>& workspace, Reducer<Rule> /*policy*/ = {}) {
  static_assert(Result::rank == 0, "ergodyn: reduce leaves its result in a View of rank 0");
  static_assert(Kokkos::SpaceAccessibility<Space, typename Result::memory_space>::accessible,
                "ergodyn: reduce needs its result where the instance can reach it; or use sum");
  using Value = typename Result::value_type;
  const auto* total = detail::total_of<Rule, Value>(space, label, count, term, workspace);
  for_each(space, label, 1, detail::StoreValue<Rule, Value>{total, result.data()});
}

/// Returns the sum of `term(i)` over [0, count) to the host, in the type of the terms. It waits for
/// the instance. Throws an InputError if `count` is negative.
template <ExecutionSpace Space, class Term, class Rule = Tree>
auto sum(const Space& space, std::string_view label, Index count, const Term& term,
         Workspace<Space>& workspace, Reducer<Rule> /*policy*/ = {}) {
  using Value = std::remove_cvref_t<decltype(term(Index{}))>;
  return detail::Summation<Rule, Value>::value(
      detail::fetch(space, detail::total_of<Rule, Value>(space, label, count, term, workspace)));
}

/// Returns the sum of `term(i)` over [0, count), with a Workspace that it allocates and frees. In a
/// loop, prefer the overload that takes one.
template <ExecutionSpace Space, class Term, class Rule = Tree>
auto sum(const Space& space, std::string_view label, Index count, const Term& term,
         Reducer<Rule> policy = {}) {
  Workspace<Space> workspace;
  return sum(space, label, count, term, workspace, policy);
}

}  // namespace ergodyn
