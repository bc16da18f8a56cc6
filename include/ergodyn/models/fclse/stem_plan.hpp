// The order of work for a determinant's functions: their stems in groups, and the groups in batches
// that are summed, used and forgotten one after the other.
#pragma once

#include <ergodyn/models/fclse/level_sums.hpp>

namespace ergodyn::detail::fclse {

/// Stems that follow each other, and differ only in the last slot's factor. Their twins, if they
/// have any, come next: the same with two slots exchanged.
struct StemGroup {
  static constexpr int most = 5;

  int slots;
  int first;
  int size;
  bool has_twins;
  Array<int, 3> levels;
  Array<int, 3> links;
  int middle;  ///< of three slots, the second's factor
  Array<int, most> last;
};

/// A stem, or its twin, times the first slot's factor.
struct Leaf {
  int stem;
  int twin;
  int factor;
};

/// A function is a sum of leaves. That of their twins is the next function.
struct LeafSum {
  int function;
  bool has_twin;
  int first;
  int end;
};

struct StemBatch {
  int first_group;
  int groups;
  int first_sum;
  int sums;
};

/// A team's scratch is rows of a jet for each electron. These are the first rows of its tables.
struct StemLayout {
  int n;
  int links;    ///< [power − 1][e]; before them the projectors, [level][e]
  int factors;  ///< [factor]
  int stems;    ///< of one batch
  int end;

  /// Odd, so that the rows begin in different banks of a GPU's shared memory.
  KOKKOS_FORCEINLINE_FUNCTION int pitch() const { return n | 1; }
  Index numbers() const { return Index{jet_size} * pitch() * end; }
};

class StemPlan {
 public:
  StemLayout layout{};
  std::vector<StemBatch> batches;
  std::vector<StemGroup> groups;
  std::vector<LeafSum> sums;
  std::vector<Leaf> leaves;

  /// Batches are as large as so many numbers of scratch allow, if that is enough.
  StemPlan(const LevelSums& all, Index numbers) {
    std::map<LevelSum, Family> families;
    int highest_link = 0;
    for (int k = 0; k < count(all.functions); ++k) {
      const std::vector<LevelSum>& parts = at(all.functions, k);
      Family& family = families[family_of(parts[0])];
      parts[0].exchanged ? void(family.sums.back().has_twin = true)
                         : family.sums.push_back({k, false, 0, 0});
      for (const LevelSum& part : parts) {
        Kin& kin = family.stems[kin_of(part)];
        kin.has_twins = kin.has_twins || part.exchanged;
        kin.by_last[last_of(part)] = {};
        highest_link = std::max({highest_link, part.links[0], part.links[1], part.links[2]});
      }
    }
    const int n = count(all.filling.levels);
    layout = {n, all.levels() * n, (all.levels() + highest_link) * n, 0, 0};
    layout.end = layout.stems = layout.factors + count(all.factors);
    const Index rows = numbers / (Index{jet_size} * layout.pitch()) - layout.stems;
    const Index room = rows > 16 ? rows : 2048 / n;
    for (auto& family : families) add(all, family.second, room);
    for (const StemBatch& batch : batches) sort(batch);
  }

 private:
  struct Kin {
    bool has_twins = false;
    std::map<int, Leaf> by_last;
  };

  /// Functions, with stems that no others use.
  struct Family {
    std::map<LevelSum, Kin> stems;
    std::vector<LeafSum> sums;
  };

  /// What no symmetry of the nuclei changes. The start has a part on each level.
  static LevelSum family_of(const LevelSum& part) {
    LevelSum family{part.slots, false, part.levels, part.links};
    std::sort(family.levels.begin(), family.levels.end());
    std::sort(family.links.begin(), family.links.end());
    return part.slots == 1 ? LevelSum{} : family;
  }

  static int last_of(const LevelSum& part) {
    return part.slots > 1 ? at(part.factors, part.slots - 1) : 0;
  }

  static LevelSum kin_of(const LevelSum& part) {
    return {
        part.slots, false, part.levels, part.links, {0, part.slots == 3 ? part.factors[1] : 0, 0}};
  }

  /// Of its groups.
  static std::vector<int> sizes_of(const Kin& kin) {
    std::vector<int> sizes(to_size(ceil_div(count(kin.by_last), StemGroup::most)));
    for (int part = 0; part < count(sizes); ++part)
      at(sizes, part) = static_cast<int>(share(count(kin.by_last), count(sizes), part).count);
    return sizes;
  }

  /// Groups that were a multiple of four rows apart would store into a few banks.
  static int rows_of(int size, bool has_twins) {
    const int rows = has_twins ? 2 * size : size;
    return rows % 4 == 0 ? rows + 1 : rows;
  }

  void add(const LevelSums& all, Family& family, Index room) {
    int needed = 0;
    for (const auto& one : family.stems) {
      for (const int size : sizes_of(one.second)) needed += rows_of(size, one.second.has_twins);
    }
    if (batches.empty() || next_ + needed > room) {
      batches.push_back({count(groups), 0, count(sums), 0});
      next_ = 0;
    }
    for (auto& [shared, kin] : family.stems) add_groups(shared, kin);
    for (LeafSum sum : family.sums) {
      sum.first = count(leaves);
      for (const LevelSum& part : at(all.functions, sum.function))
        leaves.emplace_back(family.stems[kin_of(part)].by_last[last_of(part)]).factor =
            part.factors[0];
      sum.end = count(leaves);
      sums.push_back(sum);
    }
    batches.back().groups = count(groups) - batches.back().first_group;
    batches.back().sums = count(sums) - batches.back().first_sum;
    layout.end = std::max(layout.end, layout.stems + next_);
  }

  void add_groups(const LevelSum& shared, Kin& kin) {
    auto stem = kin.by_last.begin();
    for (const int size : sizes_of(kin)) {
      StemGroup group{shared.slots,
                      next_,
                      size,
                      kin.has_twins,
                      {shared.levels[0], shared.levels[1], shared.levels[2]},
                      {shared.links[0], shared.links[1], shared.links[2]},
                      shared.factors[1],
                      {}};
      const int to_twin = kin.has_twins ? group.size : 0;
      for (int k = 0; k < group.size; ++k, ++stem) {
        group.last[k] = stem->first;
        stem->second = {next_ + k, next_ + k + to_twin, 0};
      }
      next_ += rows_of(size, kin.has_twins);
      groups.push_back(group);
    }
  }

  /// The longest first, and like beside like, since a GPU's neighbouring threads keep step.
  void sort(const StemBatch& batch) {
    const auto group = groups.begin() + batch.first_group;
    std::stable_sort(group, group + batch.groups, [](const StemGroup& a, const StemGroup& b) {
      return std::tie(a.slots, a.size, a.has_twins) > std::tie(b.slots, b.size, b.has_twins);
    });
    const auto sum = sums.begin() + batch.first_sum;
    std::stable_sort(sum, sum + batch.sums, [&](const LeafSum& a, const LeafSum& b) {
      return std::pair(b.end - b.first, at(leaves, a.first).stem) <
             std::pair(a.end - a.first, at(leaves, b.first).stem);
    });
  }

  int next_ = 0;  // the first stem that the last batch has not used
};

}  // namespace ergodyn::detail::fclse
