// A determinant's function is a sum of leaves, each a stem times the first slot's factor, over the
// electrons. That of their twins is the next function. A few functions of the same stems are summed
// together, since reading the stems is most of the cost.
#pragma once

#include <ergodyn/models/fclse/molecule.hpp>
#include <ergodyn/models/fclse/tiles.hpp>

#include <algorithm>
#include <map>
#include <span>

namespace ergodyn::detail::fclse {

struct LeafSum {
  static constexpr int most = 3;

  Array<int, most> functions;
  int size;
  bool has_twins;
  int first;
  int end;  ///< of its leaves
};

/// Rows of a team's scratch.
struct Leaf {
  int stem;
  int twin;
  Array<int, LeafSum::most> factors;
};

/// A sum of products of two jets, whose Laplacian is `laplacians` + 2 `gradients`.
template <class Real>
struct JetProducts {
  Real value{};
  Real laplacians{};
  Real gradients{};

  KOKKOS_FORCEINLINE_FUNCTION void add(const Jet<Real>& a, const Jet<Real>& b) {
    value += a.value * b.value;
    laplacians = laplacians + a.laplacian * b.value + a.value * b.laplacian;
    gradients = gradients + a.gradient.x * b.gradient.x + a.gradient.y * b.gradient.y +
                a.gradient.z * b.gradient.z;
  }
};

struct LeafPlan {
  using Stem = std::pair<int, int>;  ///< its row, and its twin's

  struct Function {
    int number;
    bool has_twin;
    std::multimap<Stem, int> leaves;  ///< with the row of each one's factor
  };

  /// The sums that a team works out at once.
  struct Batch {
    int first;
    int sums;
    int width;  ///< the most functions of a sum
  };

  std::vector<LeafSum> sums;
  std::vector<Leaf> leaves;

  /// Sums are as wide as still leaves work for a GPU's block. Each two neighbours there have the
  /// same factors, which its shared memory then reads at half the cost.
  Batch add(const std::vector<Function>& functions) {
    const int first = count(sums);
    const int width = std::min(LeafSum::most, 1 + (count(functions) - 1) / enough);
    std::map<std::pair<bool, std::vector<Stem>>, std::vector<const Function*>> sharers;
    for (const Function& function : functions) {
      std::vector<Stem> stems;
      for (const auto& leaf : function.leaves) stems.push_back(leaf.first);
      sharers[{function.has_twin, stems}].push_back(&function);
    }
    std::map<std::pair<int, std::vector<int>>, std::vector<LeafSum>> alike;  // the longest first
    for (const auto& shared : sharers) {
      const std::span all(shared.second);
      for (int k = 0; k < std::ssize(all); k += width) {
        const LeafSum sum = join(all.subspan(to_size(k)), width);
        alike[{sum.first - sum.end, factors_of(sum)}].push_back(sum);
      }
    }
    for (const auto& run : alike) {
      sums.insert(sums.end(), run.second.begin(), run.second.end());
      if (run.second.size() % 2 == 1) sums.emplace_back(run.second.back()).size = 0;
    }
    return {first, count(sums) - first, width};
  }

 private:
  static constexpr int enough = 250;  // sums

  /// Of the first few. What a sum leaves of the width repeats its last function, and is not kept.
  LeafSum join(std::span<const Function* const> functions, int width) {
    const int size = std::min(width, static_cast<int>(functions.size()));
    LeafSum sum{{}, size, functions[0]->has_twin, count(leaves), count(leaves)};
    for (const auto& leaf : functions[0]->leaves)
      leaves.push_back({leaf.first.first, leaf.first.second, {}});
    for (int k = 0; k < width; ++k) {
      const Function& function = *functions[to_size(std::min(k, size - 1))];
      sum.functions[k] = function.number;
      sum.end = sum.first;
      for (const auto& leaf : function.leaves) at(leaves, sum.end++).factors[k] = leaf.second;
    }
    return sum;
  }

  std::vector<int> factors_of(const LeafSum& sum) const {
    std::vector<int> all;
    for (int j = sum.first; j < sum.end; ++j) {
      for (int k = 0; k < LeafSum::most; ++k) all.push_back(at(leaves, j).factors[k]);
    }
    return all;
  }
};

}  // namespace ergodyn::detail::fclse
