// Pairwise summation of terms that are spread over ranks, with the bits that one rank would get
// from primitives/detail/summation_tree.hpp.
#pragma once

#include <ergodyn/comm/communicator.hpp>

namespace ergodyn::detail {

/// The sums of the complete subtrees that a range of consecutive terms falls into. There are at
/// most two of each size.
template <class S>
class Subtrees {
 public:
  struct Subtree {
    Index first;  ///< a multiple of `count`
    Index count;  ///< of its terms; a power of two
    S sum;
  };

  /// Adds the subtree that follows those so far.
  void add(Subtree right) {
    for (; !all_.empty() && all_.back().count == right.count && (right.first & right.count) != 0;
         all_.pop_back())
      right = {all_.back().first, 2 * right.count, all_.back().sum + right.sum};
    all_.push_back(right);
  }

  const std::vector<Subtree>& all() const { return all_; }

  /// The sum of all terms, if they start with term 0.
  S total() const {
    S sum{};
    for (std::size_t k = all_.size(); k-- > 0;) sum = all_[k].sum + sum;
    return sum;
  }

 private:
  std::vector<Subtree> all_;
};

/// Completes several sums of equally many terms, of which each rank has added a consecutive range.
/// The ranges are in the order of the ranks. Collective.
template <class S>
std::vector<S> complete_sums(const Communicator& ranks, const std::vector<Subtrees<S>>& mine) {
  std::vector<typename Subtrees<S>::Subtree> parts;  // [subtree][sum]
  for (std::size_t k = 0; !mine.empty() && k < mine[0].all().size(); ++k) {
    for (const Subtrees<S>& sum : mine) parts.push_back(sum.all()[k]);
  }
  parts = ranks.concatenate(std::move(parts));
  std::vector<Subtrees<S>> whole(mine.size());
  for (std::size_t k = 0; k < parts.size(); ++k) whole[k % whole.size()].add(parts[k]);
  std::vector<S> totals;
  totals.reserve(whole.size());
  for (const Subtrees<S>& sum : whole) totals.push_back(sum.total());
  return totals;
}

}  // namespace ergodyn::detail
