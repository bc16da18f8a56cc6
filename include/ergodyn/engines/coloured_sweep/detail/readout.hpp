// The kernels that read results out of the lattices of a ColouredSweep: the sum of a term over the
// sites, and a copy of the sites for the host. SiteSweep launches them, and geometry.hpp explains
// words, layers and columns.
//
// Under Reducer<Exact>, a sum does not depend on how threads and ranks divide the work. Under any
// other reducer, each leaf of the summation tree is one word of each colour, on every backend.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/site_kernels.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/detail/segmented_sum.hpp>

namespace ergodyn::detail::sweep {

/// The type in which terms of type T are summed: Index for integers, and otherwise double.
template <class T>
struct Widened {
  using type = std::conditional_t<std::integral<T>, Index, double>;
};
template <class T, int N>
struct Widened<Array<T, N>> {
  static_assert(sizeof(T) == 8, "ergodyn: an Array of terms holds Index or double");
  using type = Array<T, N>;
};

/// A term that takes a whole Patch of bool sites at once.
template <class Term, class Site>
concept WordTerm = std::same_as<Site, bool> &&
    requires(const Term& term, Patch<bits::Word, 2, 1> patch) {
  term.of_words(patch);
};

/// The type that a term returns.
template <class Term, class Site>
struct TermResult : std::invoke_result<Term, Neighbourhood<Site>> {};
template <class Term, class Site>
requires WordTerm<Term, Site>
struct TermResult<Term, Site> {
  using type = decltype(std::declval<Term>().of_words(Patch<bits::Word, 2, 1>{}));
};

/// The type of a finished sum.
template <class Term, class Site>
using Total = typename Widened<typename TermResult<Term, Site>::type>::type;

/// Whether all the numbers of a Total are integers.
template <class T>
inline constexpr bool is_integer_total = std::integral<T>;
template <class T, int N>
inline constexpr bool is_integer_total<Array<T, N>> = std::integral<T>;

/// The reducer that adds up a term. All reducers are the same for integers, so those use Exact.
template <class ReducerTag, class Term, class Site>
using ReducerFor = std::conditional_t<is_integer_total<Total<Term, Site>>, Exact, ReducerTag>;

/// Kernel that sums the term over both colours of one run of a column. K is the words per Patch.
template <class Lattices, class AnyColumn, class Add, class Term, int K>
struct SumOfRun {
  Lattices lattices;
  ColumnRuns runs;
  Term term;

  KOKKOS_FUNCTION typename Add::Sum operator()(Index lattice, Index item) const {
    const ColumnRuns::Run run = runs[item];
    const AnyColumn column(lattices.geometry, lattices[lattice], runs.box, run.column);
    typename Add::Sum sum{};
    const auto add_site = [&](const auto& site, int /*lane*/) { sum = sum + Add::of(term(site)); };
    for (int half = 0; run.first + half / 2 * K < run.end; ++half) {
      const int first = run.first + half / 2 * K;
      if constexpr (requires { typename AnyColumn::Row; }) {
        column.for_each_site(column.row(half % 2, first), add_site);
      } else {
        const auto patch = column.template load<K>(half % 2, first, math::min(K, run.end - first));
        if constexpr (WordTerm<Term, bool>) {
          sum = sum + Add::of(term.of_words(patch));
        } else {
          column.for_each_site(patch, add_site);
        }
      }
    }
    return sum;
  }
};

/// The type of a site in a host copy. A bool becomes a byte, since std::vector<bool> has no array
/// to copy into.
template <class Site>
using HostSite = std::conditional_t<std::same_as<Site, bool>, std::uint8_t, Site>;

/// Kernel that copies the site at `stride` times the coordinates of sample i.
template <class Site, class Words>
struct SampleSite {
  BatchView<Site, Words> lattices;
  Index lattice;
  Box samples;
  Coordinates stride;
  HostSite<Site>* values;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Coordinates site = samples.at(i);
    for (int axis = 0; axis < max_axes; ++axis) site[axis] *= stride[axis];
    values[i] = lattices.get(lattices[lattice], site);
  }
};

}  // namespace ergodyn::detail::sweep
