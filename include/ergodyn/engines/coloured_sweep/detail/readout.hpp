// Reads results out of the lattices of a ColouredSweep: sums of a term over the sites, and host
// copies of the sites. These implement ColouredSweep::sum and ColouredSweep::sites.
//
// Sums use exact accumulators, so they do not depend on how threads and ranks divide the work.
#pragma once

#include <ergodyn/engines/coloured_sweep/detail/decomposition.hpp>
#include <ergodyn/engines/coloured_sweep/detail/site_kernels.hpp>
#include <ergodyn/policies/reducer.hpp>
#include <ergodyn/primitives/buffer.hpp>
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
struct TermResult {
  using type = std::invoke_result_t<Term, Neighbourhood<Site>>;
};
template <class Term, class Site>
requires WordTerm<Term, Site>
struct TermResult<Term, Site> {
  using type = decltype(std::declval<Term>().of_words(Patch<bits::Word, 2, 1>{}));
};

/// The type of a finished sum.
template <class Term, class Site>
using Total = typename Widened<typename TermResult<Term, Site>::type>::type;

/// The exact accumulator of a sum.
template <class Term, class Site>
using TotalSum = typename Summation<Exact, Total<Term, Site>>::Sum;

/// Kernel that sums the term over both colours of one run of a column.
template <class Site, class Term, int D, int K>
struct SumOfRun {
  using Add = Summation<Exact, Total<Term, Site>>;

  BatchView<Site> lattices;
  ColumnRuns runs;
  Term term;

  KOKKOS_FUNCTION typename Add::Sum operator()(Index lattice, Index item) const {
    const ColumnRuns::Run run = runs[item];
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

/// Queues the sum of the term over `box` in each lattice. Returns a device pointer to one
/// accumulator per lattice, which lives in the workspace.
template <class Space, class Site, class Term>
TotalSum<Term, Site>* sum_box(const Space& space, const BatchView<Site>& lattices, const Box& box,
                              const Term& term, Workspace<Space>& workspace) {
  constexpr int words = is_cpu<Space> && WordTerm<Term, Site> ? patch_words<Space> : 1;
  const Index length =
      is_cpu<Space> ? patch_words<Space> : std::clamp<Index>(box.cells() >> 18, 1, 16);
  const ColumnRuns runs{box, static_cast<int>(length)};
  const Segments<TotalSum<Term, Site>> segments{lattices.count, runs.count(), false, nullptr};
  return with_dimensions(lattices.geometry.dimensions, [&](auto d) {
    return sum_segments(space, "ergodyn::sweep::sum", segments,
                        SumOfRun<Site, Term, decltype(d)::value, words>{lattices, runs, term},
                        workspace);
  });
}

/// The type of a site in a host copy. A bool becomes a byte, since std::vector<bool> has no array
/// to copy into.
template <class Site>
using HostSite = std::conditional_t<std::same_as<Site, bool>, std::uint8_t, Site>;

/// Kernel that copies the site at `stride` times the coordinates of sample i.
template <class Site>
struct SampleSite {
  BatchView<Site> lattices;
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

/// Copies every `strides[axis]`-th site of one lattice to the host, with x varying fastest; all
/// sites if `strides` is empty. Collective: each rank adds the samples that it owns, and gets them
/// all.
template <class Space, class Site>
std::vector<HostSite<Site>> sample(const Space& space, const Decomposition& decomposition,
                                   const BatchView<Site>& lattices, Index lattice,
                                   const std::vector<Index>& strides) {
  const Geometry& geometry = decomposition.geometry;
  require_within<Index>("lattice", lattice, 0, decomposition.replicas * decomposition.groups - 1);
  require(strides.empty() || std::ssize(strides) == geometry.dimensions, "there are ",
          strides.size(), " strides for ", geometry.dimensions, " axes");
  Coordinates stride{1, 1, 1, 1};
  for (int axis = 0; axis < std::ssize(strides); ++axis) {
    require_within<Index>("a stride", strides[to_size(axis)], 1, 1 << 30);
    stride[storage_axis(axis, geometry.dimensions)] = static_cast<int>(strides[to_size(axis)]);
  }

  const Box words = decomposition.owned();
  Box samples{};
  for (int axis = 0; axis < max_axes; ++axis) {
    const Index sites_spanned =
        axis == storage_axis(0, geometry.dimensions) ? 2 * sites_per_word<Site> : 1;
    const auto sample_at = [&](int word) {
      return static_cast<int>(
          ceil_div(std::min<Index>(word * sites_spanned, geometry.sites.size[axis]), stride[axis]));
    };
    const int first = sample_at(words.begin[axis]);
    samples = samples.along(axis, first, sample_at(words.begin[axis] + words.size[axis]) - first);
  }

  const Index local = lattice - decomposition.local_replicas.begin * decomposition.groups;
  const Index count = local >= 0 && local < lattices.count ? samples.cells() : 0;
  const auto values = allocate<HostSite<Site>>(space, "ergodyn::sweep::sample", count);
  for_each(space, "ergodyn::sweep::sample", count,
           SampleSite<Site>{lattices, local, samples, stride, values.data()});
  return decomposition.ranks.concatenate(to_vector(space, values));
}

}  // namespace ergodyn::detail::sweep
