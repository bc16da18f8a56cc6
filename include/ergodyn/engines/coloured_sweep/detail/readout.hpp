// The kernels that read results out of the lattices of a ColouredSweep: the sum of a term over the
// sites, and a copy of the sites for the host. SiteSweep launches them, and geometry.hpp explains
// words, layers and columns.
//
// Under Reducer<Exact>, a sum does not depend on how threads and ranks divide the work. Under any
// other reducer, each leaf of the summation tree is one word of each colour, on every backend.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/any_lattice.hpp>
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

/// Wraps a term that takes the same site, or patch, of two replicas.
template <class Term>
struct OfPairs {
  Term term;
};

template <class Term>
inline constexpr bool is_pair_term = false;
template <class Term>
inline constexpr bool is_pair_term<OfPairs<Term>> = true;

/// The value of a term at a site. Only a term of pairs gets the partner.
template <class Term, class Site>
KOKKOS_FORCEINLINE_FUNCTION auto of_site(const Term& term, const Site& site,
                                         const Site& /*partner*/) -> decltype(term(site)) {
  return term(site);
}
template <class Term, class Site>
KOKKOS_FORCEINLINE_FUNCTION auto of_site(const OfPairs<Term>& pairs, const Site& site,
                                         const Site& partner)
    -> decltype(pairs.term(site, partner)) {
  return pairs.term(site, partner);
}

/// The same for a Patch.
template <class Term, class AnyPatch>
KOKKOS_FORCEINLINE_FUNCTION auto of_patch(const Term& term, const AnyPatch& patch,
                                          const AnyPatch& /*partner*/)
    -> decltype(term.of_words(patch)) {
  return term.of_words(patch);
}
template <class Term, class AnyPatch>
KOKKOS_FORCEINLINE_FUNCTION auto of_patch(const OfPairs<Term>& pairs, const AnyPatch& patch,
                                          const AnyPatch& partner)
    -> decltype(pairs.term.of_words(patch, partner)) {
  return pairs.term.of_words(patch, partner);
}

/// A term that takes one site at a time.
template <class Term, class Site>
concept SiteTerm = requires(const Term& term, const Neighbourhood<Site>& site) {
  sweep::of_site(term, site, site);
};

/// A term that takes a whole Patch of bool sites at once.
template <class Term, class Site>
concept WordTerm = std::same_as<Site, bool> &&
    requires(const Term& term, const Patch<bits::Word, 2, 1>& patch) {
  sweep::of_patch(term, patch, patch);
};

/// The type that a term returns.
template <class Term, class Site>
auto term_result(const Term& term) {
  if constexpr (WordTerm<Term, Site>) {
    return sweep::of_patch(term, Patch<bits::Word, 2, 1>{}, Patch<bits::Word, 2, 1>{});
  } else {
    return sweep::of_site(term, Neighbourhood<Site>{}, Neighbourhood<Site>{});
  }
}

/// The type of a finished sum.
template <class Term, class Site>
using Total = typename Widened<decltype(term_result<Term, Site>(std::declval<Term>()))>::type;

/// Whether all the numbers of a Total are integers.
template <class T>
inline constexpr bool is_integer_total = std::integral<T>;
template <class T, int N>
inline constexpr bool is_integer_total<Array<T, N>> = std::integral<T>;

/// The reducer that adds up a term. All reducers are the same for integers, so those use Exact.
template <class ReducerTag, class Term, class Site>
using ReducerFor = std::conditional_t<is_integer_total<Total<Term, Site>>, Exact, ReducerTag>;

/// The layers in a run of an exact sum on a GPU. Longer runs share the cost of setting up a column,
/// as long as there are enough for the GPU, and for each lattice.
inline int gpu_sum_layers(const Box& box, Index lattices) {
  constexpr Index threads_that_fill_a_gpu = Index{1} << 17;
  constexpr Index min_threads_per_lattice = 256;  // one block
  constexpr Index max_layers = 16;
  return static_cast<int>(
      std::clamp<Index>(std::min(box.cells() * lattices / threads_that_fill_a_gpu,
                                 box.cells() / min_threads_per_lattice),
                        1, max_layers));
}

/// Kernel that sums the term over both colours of one run of a column. K is the words per Patch. A
/// segment is a lattice, or a pair of them.
template <class Lattices, class AnyColumn, class Add, class Term, int K>
struct SumOfRun {
  static constexpr bool is_costly = true;

  Lattices lattices;
  ColumnRuns runs;
  Term term;
  Index sweep;

  KOKKOS_FUNCTION typename Add::Sum operator()(Index segment, Index item) const {
    constexpr bool pairs = is_pair_term<Term>;
    const ColumnRuns::Run run = runs[item];
    const Index lattice = pairs ? lattices.first_of_pair(segment) : segment;
    const AnyColumn column(lattices.geometry, lattices[lattice], runs.box, run.column);
    typename Add::Sum sum{};
    [[maybe_unused]] const auto add_site = [&](const auto& site, int /*lane*/) {
      sum = sum + Add::of(of_site(term, site, site));
    };
    for (int half = 0; run.first + half / 2 * K < run.end; ++half) {
      const int first = run.first + half / 2 * K;
      if constexpr (requires { typename AnyColumn::Row; }) {
        column.for_each_site(column.row(half % 2, first, sweep), add_site);
      } else {
        const int count = math::min(K, run.end - first);
        const auto patch = column.template load<K>(half % 2, first, count, sweep);
        if constexpr (pairs) {
          const AnyColumn partner(lattices.geometry, lattices[lattice + lattices.groups], runs.box,
                                  run.column);
          sum = sum + Add::of(of_patch(term, patch,
                                       partner.template load<K>(half % 2, first, count, sweep)));
        } else if constexpr (WordTerm<Term, bool>) {
          sum = sum + Add::of(term.of_words(patch));
        } else {
          column.for_each_site(patch, sweep, add_site);
        }
      }
    }
    return sum;
  }
};

/// Kernel that sums the term over the sites of one word of each grid, on any lattice.
template <class Site, class Words, class Add, class Term>
struct SumOfCell {
  static constexpr bool is_costly = true;

  SiteReader<Site, Words> reader;
  Term term;
  Box owned;
  Index sweep;

  KOKKOS_FUNCTION typename Add::Sum operator()(Index segment, Index cell) const {
    const Index lattice = is_pair_term<Term> ? reader.lattices.first_of_pair(segment) : segment;
    const Coordinates first = reader.first_site(owned.at(cell));
    SiteRow<Site, Words> row(reader, lattice, first, sweep);
    typename Add::Sum sum{};
    if constexpr (is_pair_term<Term>) {
      SiteRow<Site, Words> partner(reader, lattice + reader.lattices.groups, first, sweep);
      for (int x = first[0]; x < reader.end_of(first); ++x)
        sum = sum + Add::of(of_site(term, row.gather(x), partner.gather(x)));
    } else {
      for (int x = first[0]; x < reader.end_of(first); ++x)
        sum = sum + Add::of(term(row.gather(x)));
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
