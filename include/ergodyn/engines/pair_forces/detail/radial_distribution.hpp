// The radial distribution function g(r): a histogram of the distances between atoms, divided by
// that of an ideal gas. The counts are integers, so adding them atomically is reproducible.
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>

namespace ergodyn::detail::pair_forces {

/// Adds each pair of an atom of type a and an atom of type b to a histogram. There are several
/// copies of the histogram, so that threads seldom add to the same counter.
struct CountDistances {
  Index* counts;  ///< [copy][bin]
  const std::uint8_t* types;
  Index copies;      ///< a power of two
  Index copy_shift;  ///< 2^copy_shift consecutive atoms share a copy
  int bins;
  double bins_per_length;
  int a;  ///< type of the first atom, from 1; 0 for any
  int b;  ///< type of the second atom

  KOKKOS_FUNCTION void operator()(Index i, Index j, const Vector3& /*d*/, double r2) const {
    if ((a > 0 && types[i] + 1 != a) || (b > 0 && types[j] + 1 != b)) return;
    const int bin = math::min(bins - 1, static_cast<int>(math::sqrt(r2) * bins_per_length));
    fetch_add(counts + ((i >> copy_shift) & (copies - 1)) * bins + bin, 1);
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
/// neighbour lists, and for a larger radius a cell search of its own.
template <class Space>
class PairCounter {
 public:
  /// Adds the pairs of types a and b to `histogram`, where 0 is any type. Waits for the instance.
  void count(const Stepper<Space>& stepper, int a, int b, PairHistogram& histogram) {
    const Space& space = stepper.space;
    const Setup<Space>& setup = stepper.setup;
    const double radius = *setup.parameters.radial.radius;
    const int bins = setup.parameters.radial.bins;
    Index* const counts = reserve(space, counts_, label, copies * bins);
    fill(space, counts, copies * bins, 0);
    const CountDistances visit{counts, stepper.arrays().types, copies, is_cpu<Space> ? 10 : 0,
                               bins,   bins / radius,          a,      b};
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

    const auto atoms_of = [&](int type) {
      return static_cast<double>(type == 0 ? setup.atoms()
                                           : setup.contents.counts[to_size(type - 1)]);
    };
    // An atom that has both types is not paired with itself.
    const double of_both = a == 0 || b == 0 || a == b ? atoms_of(std::max(a, b)) : 0;
    histogram.ideal_density += (atoms_of(a) * atoms_of(b) - of_both) / stepper.box().volume();
    histogram.pairs.resize(to_size(bins));
    const std::vector<Index> all = to_vector(space, counts_);
    for (std::size_t k = 0; k < all.size(); ++k) histogram.pairs[k % to_size(bins)] += all[k];
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::radial";
  static constexpr Index copies = 64;

  Buffer<Index, Space> counts_;
  std::optional<NeighbourList<Space>> wide_search_;
};

}  // namespace ergodyn::detail::pair_forces
