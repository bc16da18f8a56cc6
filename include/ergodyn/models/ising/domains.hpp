// DomainMeter: the typical size of the ordered domains of Ising lattices, which grows as the square
// root of the time after a quench.
#pragma once

#include <ergodyn/models/ising/detail/setup.hpp>
#include <ergodyn/models/ising/flip.hpp>
#include <ergodyn/models/ising/measure.hpp>

namespace ergodyn {

/// Measures the mean distance between domain walls: the bonds of a lattice divided by those that
/// cross a wall. For J < 0, a wall lies between equal spins.
///
/// Above T = 0, most broken bonds soon belong to thermal flips inside the domains, and would hide
/// their growth. So the walls are counted after one heat-bath sweep at T = 0 and h = 0, which
/// removes those flips. The spins are then restored from a copy, which takes one bit for each.
template <ExecutionSpace Space>
class DomainMeter {
 public:
  /// `parameters` are those of the model to measure, and `space` is its execution space.
  template <class Order>
  DomainMeter(const Space& space, const IsingParameters<Order>& parameters)
      : space_(space),
        size_(parameters.size),
        bonds_(detail::ising::bond_count(parameters)),
        antiferromagnet_(parameters.coupling < 0) {
    const IsingParameters<> quench{.size = size_,
                                   .coupling = antiferromagnet_ ? -1.0 : 1.0,
                                   .algorithm = IsingAlgorithm::heat_bath};
    const std::vector<Table> tables(parameters.temperatures.size(), Table::at(0, 0, quench));
    table_ = to_buffer(space, "ergodyn::ising::quench", tables);
  }

  /// Returns the length for each lattice of a model's `spins()`, in lattice spacings. It is at most
  /// the longest side. Waits for the device, and is collective.
  template <class Sweep>
  std::vector<double> lengths(Sweep& spins) {
    using Memory = typename Space::memory_space;
    const std::size_t bytes = spins.words().size() * sizeof(*spins.words().data());
    if (copy_.size() != bytes)
      copy_ = detail::allocate<char>(space_, "ergodyn::ising::copy", static_cast<Index>(bytes));
    detail::copy_bytes<Memory, Memory>(space_, copy_.data(), spins.words().data(), bytes);
    spins.start(detail::ising::Flip<false>{table_.data()});
    const auto sums = spins.sum(detail::ising::Measure{spins.site_count(), bonds_,
                                                       static_cast<int>(size_.size()) - 1,
                                                       static_cast<int>(size_.back()), 1, 0});
    detail::copy_bytes<Memory, Memory>(space_, spins.words().data(), copy_.data(), bytes);

    const auto longest = static_cast<double>(*std::max_element(size_.begin(), size_.end()));
    std::vector<double> all(sums.size(), longest);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Index walls = antiferromagnet_ ? bonds_ - sums[i][0] : sums[i][0];
      if (walls > 0)
        all[i] = std::min(longest, static_cast<double>(bonds_) / static_cast<double>(walls));
    }
    return all;
  }

 private:
  using Table = detail::ising::FlipTable;

  Space space_;
  std::vector<Index> size_;
  Index bonds_;
  bool antiferromagnet_;
  Buffer<Table, Space> table_;  // the same for each group of the sweep
  Buffer<char, Space> copy_;
};

}  // namespace ergodyn
