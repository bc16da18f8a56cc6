// The radial distribution function g(r): a histogram of the distances between atoms, divided by
// that of an ideal gas. The counts are integers, so adding them atomically is reproducible.
#pragma once

#include <ergodyn/engines/pair_forces/detail/tiled_stepper.hpp>
#include <ergodyn/primitives/kernel_batch.hpp>

#include <bit>

namespace ergodyn::detail::pair_forces {

/// With more types than this, only all pairs together are counted in one pass.
inline constexpr int max_partial_types = 8;

/// Adds each pair of an atom of type a and an atom of type b to a histogram. There are several
/// copies of the histogram, so that threads seldom add to the same counter.
struct CountDistances {
  Index* counts;  ///< [copy][pair of types][bin]
  const std::uint8_t* types;
  Index copies;      ///< a power of two
  Index copy_shift;  ///< 2^copy_shift consecutive atoms share a copy
  int bins;
  double bins_per_length;
  int a;  ///< type of the first atom, from 1; 0 for any
  int b;  ///< type of the second atom
  /// The types whose pairs (1, 1), (1, 2), ..., (2, 2), ... are counted apart; 1 to count them
  /// together.
  int kinds;
  Index owned;  ///< the rows after these are ghosts, whose pairs their owners count

  KOKKOS_FUNCTION void operator()(Index i, Index j, const Vector3& /*d*/, double r2) const {
    if (is_counted(i, j)) add(i, j, r2, 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_counted(Index i, Index j) const {
    return i < owned && (a == 0 || types[i] + 1 == a) && (b == 0 || types[j] + 1 == b);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Index i, Index j, double r2, int pairs) const {
    const int bin = math::min(bins - 1, static_cast<int>(math::sqrt(r2) * bins_per_length));
    Index row = (i >> copy_shift) & (copies - 1);
    if (kinds > 1) {
      const int low = math::min<int>(types[i], types[j]);
      const int high = math::max<int>(types[i], types[j]);
      row = row * (kinds * (kinds + 1) / 2) + low * (2 * kinds - low - 1) / 2 + high;
    }
    fetch_add(counts + row * bins + bin, pairs);
  }
};

/// Counts all pairs of a small system at their nearest images, without a list. Each atom has
/// several work items, which share the half of the atoms that follow it cyclically.
struct CountAllPairs {
  static constexpr int items_per_atom = 32;
  CountDistances count;
  Rows<double> positions;
  PeriodicBox box;
  Array<Vector3, 3>
      reciprocal;  ///< the box's reciprocal edges, or 0 for an axis that is not periodic
  double radius2;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const CountAllPairs own = *this;  // which the additions cannot alias
    const auto atoms = static_cast<int>(count.owned);
    const auto i = static_cast<int>(item / items_per_atom);
    const int last = (atoms - (i < atoms / 2 ? 0 : 1)) / 2;
    const Vector3 position = positions[i];
    for (int k = 1 + static_cast<int>(item % items_per_atom); k <= last; k += items_per_atom) {
      const int j = wrapped(i + k, atoms);
      Vector3 d = difference(position, own.positions[j]);
      d = difference(
          d, own.box.span({::rint(dot(own.reciprocal[0], d)), ::rint(dot(own.reciprocal[1], d)),
                           ::rint(dot(own.reciprocal[2], d))}));
      if (squared(d) < own.radius2)
        own.count.add(i, j, squared(d),
                      int{own.count.is_counted(i, j)} + int{own.count.is_counted(j, i)});
    }
  }
};

/// A bin's count in one copy of the histogram.
struct CountInCopy {
  const Index* counts;
  Index length;  ///< of a copy
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index bin, Index copy) const {
    return counts[copy * length + bin];
  }
};

/// The counts of ordered pairs in each bin of distance, summed over some states.
struct PairHistogram {
  std::vector<Index> pairs{};
  double ideal_density = 0;  ///< pairs per unit volume in an ideal gas, summed over the same states

  /// Returns g(r) in each bin.
  std::vector<double> normalised(double radius, int dimensions) const {
    const auto ball = [&](std::size_t bin) {
      const double r = radius * static_cast<double>(bin) / static_cast<double>(pairs.size());
      return math::pi * r * r * (dimensions == 3 ? r * 4 / 3 : 1);
    };
    std::vector<double> g(pairs.size());
    for (std::size_t bin = 0; ideal_density > 0 && bin < g.size(); ++bin)
      g[bin] = static_cast<double>(pairs[bin]) / (ideal_density * (ball(bin + 1) - ball(bin)));
    return g;
  }

  void serialize(Archive& archive) {
    archive.values("pairs", pairs);
    archive.value("ideal", ideal_density);
  }
};

/// Counts the pairs of a state. Up to the cutoff it uses the lists of the tiles, and for a resident
/// system it tests all pairs. Otherwise, or if bonded pairs are left out of the lists, it has a
/// cell search of its own. The results arrive when the KernelBatch hands them over.
template <class Space>
class PairCounter {
 public:
  /// Adds the pairs of types a and b to `histogram`, where 0 is any type.
  void count(Stepper<Space>& stepper, KernelBatch<Space>& batch, int a, int b,
             PairHistogram& histogram) {
    histogram.ideal_density += ideal_density(stepper, a, b);
    count_pairs(stepper, batch, a, b, 1, [&histogram](const std::vector<Index>& pairs) {
      histogram.pairs.resize(pairs.size());
      for (std::size_t bin = 0; bin < pairs.size(); ++bin) histogram.pairs[bin] += pairs[bin];
    });
  }

  /// Calls `use` with g(r) of all atoms, from one pass over the pairs. With 2 to max_partial_types
  /// types, it is followed by g(r) of the types (1, 1), (1, 2), ..., (2, 2), ...
  void distributions(Stepper<Space>& stepper, KernelBatch<Space>& batch,
                     const std::function<void(std::vector<std::vector<double>>)>& use) {
    const RadialSampling radial = stepper.setup.parameters.radial;
    const int types = stepper.setup.contents.types();
    const int kinds = types <= max_partial_types ? types : 1;
    const int dimensions = stepper.setup.contents.box.dimensions;
    std::vector<double> ideal{ideal_density(stepper, 0, 0)};
    for (int a = 1; kinds > 1 && a <= kinds; ++a) {
      // A row of unlike types holds the pairs in both orders.
      for (int b = a; b <= kinds; ++b)
        ideal.push_back(ideal_density(stepper, a, b) * (a == b ? 1 : 2));
    }
    count_pairs(stepper, batch, 0, 0, kinds, [=](const std::vector<Index>& pairs) {
      PairHistogram all{std::vector<Index>(to_size(radial.bins)), ideal[0]};
      for (std::size_t k = 0; k < pairs.size(); ++k) all.pairs[k % all.pairs.size()] += pairs[k];
      std::vector<std::vector<double>> curves{all.normalised(*radial.radius, dimensions)};
      for (auto row = pairs.begin(); curves.size() < ideal.size(); row += radial.bins) {
        const PairHistogram partial{{row, row + radial.bins}, ideal[curves.size()]};
        curves.push_back(partial.normalised(*radial.radius, dimensions));
      }
      use(std::move(curves));
    });
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::radial";

  /// The ordered pairs of types a and b per unit volume, in an ideal gas.
  static double ideal_density(const Stepper<Space>& stepper, int a, int b) {
    const Setup<Space>& setup = stepper.setup;
    const auto atoms_of = [&](int type) {
      return static_cast<double>(type == 0 ? setup.atoms()
                                           : setup.contents.counts[to_size(type - 1)]);
    };
    // An atom that has both types is not paired with itself.
    const double of_both = a == 0 || b == 0 || a == b ? atoms_of(std::max(a, b)) : 0;
    return (atoms_of(a) * atoms_of(b) - of_both) / stepper.box().volume();
  }

  /// Calls `use` with the counts of CountDistances, summed over its copies and the ranks.
  void count_pairs(Stepper<Space>& stepper, KernelBatch<Space>& batch, int a, int b, int kinds,
                   std::function<void(const std::vector<Index>&)> use) {
    const Setup<Space>& setup = stepper.setup;
    auto* const tiled = dynamic_cast<TiledStepper<Space>*>(&stepper);
    const double radius = *setup.parameters.radial.radius;
    const int bins = setup.parameters.radial.bins;
    const Index length = Index{bins} * kinds * (kinds + 1) / 2;
    // The pairs of types spread the threads over the counters too.
    const auto copies = static_cast<Index>(tiled ? 64 / std::bit_ceil(to_size(kinds)) : 1);
    if (copies * length > detail::length(counts_) && counts_.size() > 0) batch.finish();
    Index* const counts = reserve(stepper.space, counts_, label, copies * length);
    batch.for_each(label, copies * length, FillElements<Index>{counts, 0});
    const CountDistances visit{counts, stepper.arrays().types, copies, is_cpu<Space> ? 10 : 0,
                               bins,   bins / radius,          a,      b,
                               kinds,  stepper.storage.count};
    if (tiled || !try_all_pairs(stepper, batch, visit)) {
      batch.launch();
      search(stepper, tiled, visit);
    }
    batch.sum(label, length, copies, CountInCopy{counts, length},
              [use = std::move(use), length, ranks = stepper.ranks()](const Index* sums) {
                std::vector<Index> pairs(sums, sums + length);
                ranks.sum(pairs);
                use(pairs);
              });
  }

  /// Adds CountAllPairs to the batch, unless an atom is within the radius in several images.
  static bool try_all_pairs(const Stepper<Space>& stepper, KernelBatch<Space>& batch,
                            const CountDistances& visit) {
    const double radius = *stepper.setup.parameters.radial.radius;
    CountAllPairs kernel{visit, stepper.arrays().positions, stepper.box(), {}, radius * radius};
    for (int axis = 0; axis < kernel.box.dimensions; ++axis) {
      if (kernel.box.open[axis]) continue;
      if (kernel.box.width(axis) < 2 * radius) return false;
      kernel.reciprocal[axis] = kernel.box.reciprocal_edge(axis);
    }
    batch.for_each(label, visit.owned * CountAllPairs::items_per_atom, kernel);
    return true;
  }

  /// Launches the kernel that visits the pairs of a list or a cell search. `tiled` is the stepper,
  /// or null if it is resident.
  void search(const Stepper<Space>& stepper, TiledStepper<Space>* tiled,
              const CountDistances& visit) {
    const Setup<Space>& setup = stepper.setup;
    const double radius = *setup.parameters.radial.radius;
    if (tiled && radius <= setup.cutoff && !setup.force_field->has_bonds)
      return tiled->for_each_pair(label, radius, visit);
    if (tiled && tiled->domain()) return search_domain(stepper, *tiled->domain(), visit);
    if (!wide_search_)
      wide_search_.emplace(stepper.space, setup.atoms(), radius, 0, Neighbours<CellSearch>{});
    wide_search_->update(stepper.box(), stepper.positions());
    wide_search_->for_each_pair(label, visit);
  }

  /// Searches this rank's atoms, with ghosts of their own. Ranks own atoms by their reference
  /// positions, from which two atoms have together moved by less than the lists' radius.
  static void search_domain(const Stepper<Space>& stepper, Domain<Space>& domain,
                            CountDistances visit) {
    const Space& space = stepper.space;
    const double radius = *stepper.setup.parameters.radial.radius;
    const double shrinkage = std::ranges::min(stepper.bath().box_scale.values);
    const AtomArrays atoms = stepper.arrays();
    const Routes routes = domain.routes_within(
        (radius - stepper.setup.cutoff) / shrinkage + 1.01 * stepper.setup.plan.radius,
        stepper.reference_box(), atoms.reference);
    const Index count = visit.owned + routes.received();
    const auto positions = allocate_table<double>(space, label, count, 3, SoA::strides(count, 3));
    const auto types = allocate<std::uint8_t>(space, label, count);
    const auto sent_rows = to_buffer(space, label, routes.rows());
    RoutedCopy<Space> copier(space);
    const auto gather = [&](const auto& own, const auto& all, int width) {
      for (int field = 0; field < width; ++field)
        copy_elements(space, column(all, field), column(own, field), visit.owned);
      copier.copy(routes, own, {routes.sent(), sent_rows.data()}, all,
                  {routes.received(), nullptr, visit.owned}, width);
    };
    gather(atoms.positions, rows(positions), 3);
    gather(Rows<std::uint8_t>{stepper.storage.types[0].data(), {1, 0}},
           Rows<std::uint8_t>{types.data(), {1, 0}}, 1);
    visit.types = types.data();
    stepper.ranks().agree([&] {
      if (visit.owned == 0) return;
      NeighbourList<Space> search(space, count, radius, 0, Neighbours<CellSearch>{});
      search.update(stepper.box(), positions);
      search.for_each_pair(label, visit);
      wait_for(space);
    });
  }

  Buffer<Index, Space> counts_;
  std::optional<NeighbourList<Space>> wide_search_;
};

}  // namespace ergodyn::detail::pair_forces
