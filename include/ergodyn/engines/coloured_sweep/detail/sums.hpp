// Sums over the sites of each lattice. They are exact, so no split of the work changes them.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/kernels.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/detail/segment_sums.hpp>

namespace ergodyn::detail::sweep {

template <class T>
struct Widened {
  using type = std::conditional_t<std::integral<T>, Index, double>;
};
template <class T, int N>
struct Widened<Array<T, N>> {
  static_assert(sizeof(T) == 8, "ergodyn: an Array of terms holds Index or double");
  using type = Array<T, N>;
};

template <class Term, class Site>
concept WordTerm = std::same_as<Site, bool> &&
    requires(const Term& term, Patch<bits::Word, 2, 1> patch) {
  term.of_words(patch);
};

template <class Term, class Site>
struct TermResult {
  using type = std::invoke_result_t<Term, Neighbourhood<Site>>;
};
template <class Term, class Site>
requires WordTerm<Term, Site>
struct TermResult<Term, Site> {
  using type = decltype(std::declval<Term>().of_words(Patch<bits::Word, 2, 1>{}));
};

template <class Term, class Site>
using Total = typename Widened<typename TermResult<Term, Site>::type>::type;

template <class Term, class Site>
using TotalSum = typename Summation<Exact, Total<Term, Site>>::Sum;

/// Both colours of one run.
template <class Site, class Term, int D, int K>
struct SumOfRun {
  using Add = Summation<Exact, Total<Term, Site>>;

  Lattices<Site> lattices;
  Runs runs;
  Term term;

  KOKKOS_FUNCTION typename Add::Sum operator()(Index lattice, Index item) const {
    const Runs::Run run = runs[item];
    const Column<Site, D> column(lattices.geometry, lattices[lattice], runs.box, run.column);
    typename Add::Sum sum{};
    for (int half = 0; run.first + half / 2 * K < run.end; ++half) {
      const int first = run.first + half / 2 * K;
      const auto patch = column.template load<K>(half % 2, first, math::min(K, run.end - first));
      if constexpr (WordTerm<Term, Site>) {
        sum = sum + Add::of(term.of_words(patch));
      } else {
        column.for_each_site(patch, [&](const Neighbourhood<Site>& site, int, Index) {
          sum = sum + Add::of(term(site));
        });
      }
    }
    return sum;
  }
};

/// Over a box of each lattice. Leaves them in the workspace.
template <class Space, class Site, class Term>
TotalSum<Term, Site>* sum_box(const Space& space, const Lattices<Site>& lattices, const Box& box,
                              const Term& term, Workspace<Space>& workspace) {
  constexpr int words = is_cpu<Space> && WordTerm<Term, Site> ? patch_words<Space> : 1;
  const Index length =
      is_cpu<Space> ? patch_words<Space> : std::clamp<Index>(box.cells() >> 18, 1, 16);
  const Runs runs{box, static_cast<int>(length)};
  const Segments<TotalSum<Term, Site>> segments{lattices.count, runs.count(), false, nullptr};
  return with_dimensions(lattices.geometry.dimensions, [&](auto d) {
    return sum_segments(space, "ergodyn::sweep::sum", segments,
                        SumOfRun<Site, Term, decltype(d)::value, words>{lattices, runs, term},
                        workspace);
  });
}

}  // namespace ergodyn::detail::sweep
