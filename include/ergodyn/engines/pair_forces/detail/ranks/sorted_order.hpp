// Sums over atoms that are spread over ranks, with the bits of one rank.
//
// One rank adds the atoms in the order in which it has sorted them: by cell, and then by number.
// So each of several ranks takes a range of the cells, receives the terms of the atoms in them, and
// adds those in that order.
#pragma once

#include <ergodyn/comm/detail/routes.hpp>
#include <ergodyn/comm/detail/spread_sum.hpp>
#include <ergodyn/engines/pair_forces/detail/storage.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/detail/neighbours/tiled_cell_list.hpp>

namespace ergodyn::detail::pair_forces {

/// Writes an atom's key: its cell in the high half, and its number in the low half.
struct WriteSortKeys {
  neighbours::CellOf cell_of;
  const int* numbers;
  Index* keys;

  KOKKOS_FUNCTION void operator()(Index i) const { keys[i] = cell_of(i) << 32 | numbers[i]; }
};

template <class Space>
class SortedOrder {
 public:
  explicit SortedOrder(const Space& space) : space_(space) {}

  /// Finds the order of the atoms, of which this rank has `count`. It holds until they move to
  /// other cells or rows. Collective.
  void find(const Communicator& ranks, const neighbours::CellOf& cell_of, const int* numbers,
            Index count) {
    Index* const on_device = reserve_with_margin(space_, keys_, count);
    for_each(space_, "ergodyn::pair_forces::sum", count,
             WriteSortKeys{cell_of, numbers, on_device});
    const std::vector<Index> keys = fetch(space_, on_device, count);
    const Index cells_each = ceil_div(cell_of.grid.cell_count(), ranks.size());
    std::vector<Routes::Route> routes(keys.size());
    for (std::size_t row = 0; row < keys.size(); ++row)
      routes[row] = {static_cast<int>(row), static_cast<int>((keys[row] >> 32) / cells_each)};
    routes_ = Routes(ranks, routes);
    rows_ = upload_rows(space_, row_buffer_, routes_.rows());
    sort_arrivals(routes_.deliver(keys), cells_each * ranks.rank(), cells_each);
    const std::vector<Index> counts = ranks.all_gather(routes_.received());
    first_ = std::accumulate(counts.begin(), counts.begin() + ranks.rank(), Index{0});
  }

  /// This rank's rows, in the order in which `sums` takes their terms.
  const RowList& rows() const { return rows_; }
  /// The rows for which to allocate. It grows less often than their number.
  Index capacity() const { return length(keys_); }

  /// Returns `width` sums over all atoms. `terms` is a device array of that many terms for each of
  /// rows(). Collective.
  template <class Rule>
  std::vector<double> sums(const double* terms, Index width) {
    using Adding = Summation<Rule, double>;
    if constexpr (!is_cpu<Space>) {
      outgoing_.resize(to_size(routes_.sent() * width));
      copy_to_host(space_, outgoing_.data(), terms, std::ssize(outgoing_));
      terms = outgoing_.data();
    }
    incoming_.resize(to_size(routes_.received() * width));
    routes_.exchange(terms, incoming_.data(), width);
    std::vector<Subtrees<typename Adding::Sum>> partial(to_size(width));
    constexpr int run = 8;
    for (Index k = 0; k < routes_.received();) {
      const bool is_subtree = (first_ + k) % run == 0 && k + run <= routes_.received();
      for (Index which = 0; which < width; ++which) {
        const auto term = [&](int offset) {
          return Adding::of(incoming_[to_size(sorted_[to_size(k + offset)] * width + which)]);
        };
        const auto four = [&](int at) {
          return (term(at) + term(at + 1)) + (term(at + 2) + term(at + 3));
        };
        partial[to_size(which)].add(
            {first_ + k, is_subtree ? run : 1, is_subtree ? four(0) + four(4) : term(0)});
      }
      k += is_subtree ? run : 1;
    }
    std::vector<double> totals;
    for (const auto& sum : complete_sums(routes_.ranks(), partial))
      totals.push_back(Adding::value(sum));
    return totals;
  }

 private:
  /// A counting sort by cell, and then a sort of each cell's few atoms.
  void sort_arrivals(const std::vector<Index>& keys, Index first_cell, Index cells) {
    const auto cell_of = [&](Index key) { return to_size((key >> 32) - first_cell); };
    std::vector<int> starts(to_size(cells + 1));
    for (const Index key : keys) ++starts[cell_of(key)];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    sorted_.resize(keys.size());
    for (std::size_t k = 0; k < keys.size(); ++k)
      sorted_[to_size(--starts[cell_of(keys[k])])] = static_cast<int>(k);
    for (std::size_t cell = 0; cell < to_size(cells); ++cell) {
      if (starts[cell + 1] - starts[cell] < 2) continue;
      std::sort(sorted_.begin() + starts[cell], sorted_.begin() + starts[cell + 1],
                [&](int a, int b) { return keys[to_size(a)] < keys[to_size(b)]; });
    }
  }

  Space space_;
  Routes routes_;
  RowList rows_;
  std::vector<int> sorted_;  ///< the atoms that arrive here, in order
  Index first_ = 0;          ///< the place of the first of them among all atoms
  Buffer<Index, Space> keys_;
  Buffer<int, Space> row_buffer_;
  std::vector<double> outgoing_;
  std::vector<double> incoming_;
};

}  // namespace ergodyn::detail::pair_forces
