// A determinant's function is a sum of leaves, each a stem times the first slot's factor, over the
// electrons. With the stems' twins, whose two slots are exchanged, they give the next function. A
// few functions of the same stems are summed together, since reading the stems is most of the cost.
#pragma once

#include <ergodyn/models/fclse/detail/tiles.hpp>
#include <ergodyn/models/fclse/molecule.hpp>

#include <algorithm>
#include <map>
#include <span>

namespace ergodyn::detail::fclse {

struct LeafSum {
  static constexpr int most = 3;

  Array<int, most> functions;
  int size;  ///< 0 in padding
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

  /// Each two neighbours in a GPU's block get the same factors, which its shared memory then reads
  /// at half the cost.
  Batch add(const std::vector<Function>& functions) {
    const int first = count(sums);
    const int width = std::min(LeafSum::most, 1 + (count(functions) - 1) / functions_a_width);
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
      if (run.second.size() % 2 == 1) sums.push_back({});
    }
    return {first, count(sums) - first, width};
  }

 private:
  /// Wide sums of fewer would give most of a GPU's block nothing to do.
  static constexpr int functions_a_width = 250;

  /// Of the first few. The rest of the width repeats the last of them, and is not stored.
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
