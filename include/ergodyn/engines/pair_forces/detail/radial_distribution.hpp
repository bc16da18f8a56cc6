// The radial distribution function g(r): a histogram of the distances between atoms, divided by
// that of an ideal gas. The counts are integers, so adding them atomically is reproducible.
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>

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

  KOKKOS_FUNCTION void operator()(Index i, Index j, const Vector3& /*d*/, double r2) const {
    if ((a > 0 && types[i] + 1 != a) || (b > 0 && types[j] + 1 != b)) return;
    const int bin = math::min(bins - 1, static_cast<int>(math::sqrt(r2) * bins_per_length));
    Index row = (i >> copy_shift) & (copies - 1);
    if (kinds > 1) {
      const int low = math::min<int>(types[i], types[j]);
      const int high = math::max<int>(types[i], types[j]);
      row = row * (kinds * (kinds + 1) / 2) + low * (2 * kinds - low - 1) / 2 + high;
    }
    fetch_add(counts + row * bins + bin, 1);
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

/// Counts the pairs of a state into a PairHistogram. Up to the cutoff it uses the model's own
/// neighbour lists, and for a larger radius, or if bonded pairs are left out of those, a cell
/// search of its own.
template <class Space>
class PairCounter {
 public:
  /// Adds the pairs of types a and b to `histogram`, where 0 is any type. Waits for the instance.
  void count(const Stepper<Space>& stepper, int a, int b, PairHistogram& histogram) {
    const std::vector<Index> pairs = count_pairs(stepper, a, b, 1);
    histogram.ideal_density += ideal_density(stepper, a, b);
    histogram.pairs.resize(pairs.size());
    for (std::size_t bin = 0; bin < pairs.size(); ++bin) histogram.pairs[bin] += pairs[bin];
  }

  /// Returns g(r) of all atoms, from one pass over the pairs. With 2 to max_partial_types types, it
  /// is followed by g(r) of the types (1, 1), (1, 2), ..., (2, 2), ... Waits for the instance.
  std::vector<std::vector<double>> distributions(const Stepper<Space>& stepper) {
    const RadialSampling& radial = stepper.setup.parameters.radial;
    const auto types = static_cast<int>(stepper.setup.contents.counts.size());
    const int kinds = types <= max_partial_types ? types : 1;
    const int dimensions = stepper.setup.contents.box.dimensions;
    const std::vector<Index> pairs = count_pairs(stepper, 0, 0, kinds);
    PairHistogram all{std::vector<Index>(to_size(radial.bins)), ideal_density(stepper, 0, 0)};
    for (std::size_t k = 0; k < pairs.size(); ++k) all.pairs[k % all.pairs.size()] += pairs[k];
    std::vector<std::vector<double>> curves{all.normalised(*radial.radius, dimensions)};
    auto row = pairs.begin();
    for (int a = 1; kinds > 1 && a <= kinds; ++a) {
      for (int b = a; b <= kinds; ++b, row += radial.bins) {
        // A row of unlike types holds the pairs in both orders.
        const PairHistogram partial{{row, row + radial.bins},
                                    ideal_density(stepper, a, b) * (a == b ? 1 : 2)};
        curves.push_back(partial.normalised(*radial.radius, dimensions));
      }
    }
    return curves;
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

  /// Returns the counts of CountDistances, summed over its copies.
  std::vector<Index> count_pairs(const Stepper<Space>& stepper, int a, int b, int kinds) {
    const Space& space = stepper.space;
    const Setup<Space>& setup = stepper.setup;
    const double radius = *setup.parameters.radial.radius;
    const int bins = setup.parameters.radial.bins;
    const Index length = Index{bins} * kinds * (kinds + 1) / 2;
    // The pairs of types spread the threads over the counters too.
    const auto copies = static_cast<Index>(64 / std::bit_ceil(to_size(kinds)));
    Index* const counts = reserve(space, counts_, label, copies * length);
    fill(space, counts, copies * length, 0);
    const CountDistances visit{counts, stepper.arrays().types, copies, is_cpu<Space> ? 10 : 0,
                               bins,   bins / radius,          a,      b,
                               kinds};
    if (radius <= setup.cutoff && !setup.force_field->has_bonds) {
      const neighbours::VisitPairs<CountDistances> job{stepper.tiles.lists(), radius * radius,
                                                       visit};
      stepper.tiles.traverse(label, stepper.guard(), stepper.arrays().positions,
                             stepper.box_scale(), job);
    } else {
      if (!wide_search_)
        wide_search_.emplace(space, setup.atoms(), radius, 0, Neighbours<CellSearch>{});
      wide_search_->update(stepper.box(), stepper.positions());
      wide_search_->for_each_pair(label, visit);
    }
    const std::vector<Index> all = fetch(space, counts, copies * length);
    std::vector<Index> pairs(to_size(length));
    for (std::size_t k = 0; k < all.size(); ++k) pairs[k % pairs.size()] += all[k];
    return pairs;
  }

  Buffer<Index, Space> counts_;
  std::optional<NeighbourList<Space>> wide_search_;
};

}  // namespace ergodyn::detail::pair_forces
