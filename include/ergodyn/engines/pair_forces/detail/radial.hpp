// The radial distribution function, g(r).
#pragma once

#include <ergodyn/engines/pair_forces/detail/stepper.hpp>
#include <ergodyn/primitives/neighbour_list.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::pair_forces {

struct CountDistances {
  Index* counts;  ///< [row][bin]: many rows, so that threads seldom meet
  const std::uint8_t* types;
  Index rows;
  Index row_shift;
  int bins;
  double per_length;
  int a;  ///< the types from 1, or 0 for any
  int b;

  KOKKOS_FUNCTION void operator()(Index i, Index j, const Vector3& /*d*/, double r2) const {
    if ((a > 0 && types[i] + 1 != a) || (b > 0 && types[j] + 1 != b)) return;
    const int bin = math::min(bins - 1, static_cast<int>(math::sqrt(r2) * per_length));
    fetch_add(counts + ((i >> row_shift) & (rows - 1)) * bins + bin, 1);
  }
};

/// Counts of pairs by their distance, over some states.
struct RadialCounts {
  std::vector<Index> pairs{};
  double ideal = 0;  ///< pairs a unit volume, in a gas without forces

  void add(const RadialCounts& more) {
    pairs.resize(more.pairs.size());
    for (std::size_t bin = 0; bin < pairs.size(); ++bin) pairs[bin] += more.pairs[bin];
    ideal += more.ideal;
  }

  std::vector<double> normalised(double radius, int dimensions) const {
    const auto ball = [&](std::size_t bin) {
      const double r = radius * static_cast<double>(bin) / static_cast<double>(pairs.size());
      return math::pi * r * r * (dimensions == 3 ? r * 4 / 3 : 1);
    };
    std::vector<double> g(pairs.size());
    for (std::size_t bin = 0; ideal > 0 && bin < g.size(); ++bin)
      g[bin] = static_cast<double>(pairs[bin]) / (ideal * (ball(bin + 1) - ball(bin)));
    return g;
  }

  void serialize(Archive& archive) {
    archive.values("pairs", pairs);
    archive.value("ideal", ideal);
  }
};

template <class Space>
class RadialCounter {
 public:
  RadialCounts count(const Stepper<Space>& stepper, int a, int b) {
    const Space& space = stepper.space();
    const Setup<Space>& setup = stepper.setup();
    const double radius = setup.parameters.radial.radius.value_or(setup.cutoff);
    const int bins = setup.parameters.radial.bins;
    Index* const counts = reserve(space, counts_, label, rows * bins);
    fill(space, counts, rows * bins, 0);
    const CountDistances visit{counts, stepper.arrays().types, rows, is_cpu<Space> ? 10 : 0,
                               bins,   bins / radius,          a,    b};
    if (radius <= setup.cutoff) {
      stepper.tiles().sweep(
          label, stepper.gate(), stepper.arrays().positions, stepper.growth(),
          neighbours::VisitPairs<CountDistances>{stepper.tiles().lists(), radius * radius, visit});
    } else {
      if (!wider_) wider_.emplace(space, setup.atoms(), radius, 0, Neighbours<CellSearch>{});
      wider_->update(stepper.box(), stepper.storage().positions[to_size(stepper.cursor().side)]);
      wider_->for_each_pair(label, visit);
    }

    const auto atoms_of = [&](int type) {
      return static_cast<double>(type == 0 ? setup.atoms() : setup.counts[to_size(type - 1)]);
    };
    const double of_both = a == 0 || b == 0 || a == b ? atoms_of(std::max(a, b)) : 0;
    RadialCounts found{std::vector<Index>(to_size(bins)),
                       (atoms_of(a) * atoms_of(b) - of_both) / stepper.box().volume()};
    const std::vector<Index> all = to_vector(space, counts_);
    for (std::size_t k = 0; k < all.size(); ++k) found.pairs[k % to_size(bins)] += all[k];
    return found;
  }

 private:
  static constexpr const char* label = "ergodyn::pair_forces::radial";
  static constexpr Index rows = 64;

  Buffer<Index, Space> counts_;
  std::optional<NeighbourList<Space>> wider_;
};

}  // namespace ergodyn::detail::pair_forces
