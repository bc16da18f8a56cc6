// The order of work for a determinant's functions: their stems in groups, and the groups in batches
// that are summed, used and forgotten one after the other.
#pragma once

#include <ergodyn/models/fclse/detail/leaves.hpp>
#include <ergodyn/models/fclse/detail/level_sums.hpp>
#include <ergodyn/models/fclse/detail/stems.hpp>

namespace ergodyn::detail::fclse {

/// A group at one electron of the first slot. Group −1 is none.
struct alignas(8) StemTask {
  int group;
  int e;
};

struct StemBatch {
  int first_direct;
  int directs;
  int first_task;
  int tasks;
  LeafPlan::Batch leaves;
};

class StemPlan {
 public:
  StemLayout layout{};
  std::vector<StemBatch> batches;
  std::vector<DirectSum> directs;
  std::vector<StemGroup> groups;
  std::vector<StemTask> tasks;
  LeafPlan leaves;

  /// Batches are as large as so many numbers of scratch allow, if that is enough.
  StemPlan(const LevelSums& all, Index numbers) {
    std::map<FamilyName, Family> families;
    int highest_link = 0;
    for (int k = 0; k < count(all.functions); ++k) {
      const std::vector<LevelSum>& parts = at(all.functions, k);
      Family& family = families[family_of(parts[0])];
      parts[0].exchanged ? void(family.functions.back().has_twin = true)
                         : family.functions.push_back({k, false, {}});
      for (const LevelSum& part : parts) {
        Kin& kin = family.stems[kin_of(part)];
        kin.has_twins = kin.has_twins || part.exchanged;
        kin.lasts.insert(last_of(part));
        highest_link = std::max({highest_link, part.links[0], part.links[1], part.links[2]});
      }
    }
    const int n = count(all.filling.levels);
    layout = {n, all.levels() * n, (all.levels() + highest_link) * n, 0, 0};
    layout.end = layout.stems = layout.factors + count(all.factors);
    const Index rows = numbers / layout.pitch() - layout.stems;
    // A CPU has no scratch on the chip. Its batches are larger, and so share more direct sums.
    const Index room = rows > 16 ? rows : (numbers > 0 ? 2048 : 8192) / n;
    Draft draft;
    for (const auto& family : families) {
      if (!draft.groups.empty() && Draft(draft).with(family.second).rows > room)
        add(all, std::exchange(draft, {}));
      draft.with(family.second);
    }
    add(all, std::move(draft));
  }

 private:
  struct Kin {
    bool has_twins = false;
    std::set<int> lasts;
  };

  /// Functions, with stems that no others use.
  struct Family {
    std::map<LevelSum, Kin> stems;
    std::vector<LeafPlan::Function> functions;
  };

  /// What no symmetry of the nuclei changes. The links lead, so that a batch needs few direct sums.
  using FamilyName = std::tuple<int, std::array<int, 3>, std::array<int, 3>>;

  /// The start has a part on each level.
  static FamilyName family_of(LevelSum part) {
    std::sort(part.levels.begin(), part.levels.end());
    std::sort(part.links.begin(), part.links.end());
    return part.slots == 1 ? FamilyName{} : FamilyName{part.slots, part.links, part.levels};
  }

  static int last_of(const LevelSum& part) {
    return part.slots > 1 ? at(part.factors, part.slots - 1) : 0;
  }

  static LevelSum kin_of(const LevelSum& part) {
    return {
        part.slots, false, part.levels, part.links, {0, part.slots == 3 ? part.factors[1] : 0, 0}};
  }

  /// Groups of two slots have the same direct sums if this is the same.
  static std::vector<int> directs_of(const StemGroup& group) {
    std::vector<int> name{group.levels[1], group.links[2]};
    for (int k = 0; k < group.size; ++k) name.push_back(group.last[k]);
    return name;
  }

  using Named = std::pair<LevelSum, StemGroup>;  // by its kin

  /// A batch whose rows are counted, and not yet dealt out.
  struct Draft {
    std::vector<Named> groups;
    std::map<std::vector<int>, StemGroup> directs;
    std::vector<LeafPlan::Function> functions;
    int rows = 0;

    Draft& with(const Family& family) {
      for (const auto& [name, kin] : family.stems) {
        const Index parts = ceil_div(count(kin.lasts), StemGroup::most);
        auto last = kin.lasts.begin();
        for (int part = 0; part < parts; ++part) {
          StemGroup group{name.slots,
                          static_cast<int>(share(count(kin.lasts), parts, part).count),
                          kin.has_twins,
                          {name.levels[0], name.levels[1], name.levels[2]},
                          {name.links[0], name.links[1], name.links[2]},
                          name.factors[1]};
          for (int k = 0; k < group.size; ++k) group.last[k] = *last++;
          rows += group.rows();
          if (group.slots == 2 && directs.emplace(directs_of(group), group).second)
            rows += group.size;
          groups.emplace_back(name, group);
        }
      }
      functions.insert(functions.end(), family.functions.begin(), family.functions.end());
      return *this;
    }
  };

  /// Of each stem, by its kin and its last factor.
  using Places = std::map<std::pair<LevelSum, int>, LeafPlan::Stem>;

  void add(const LevelSums& all, Draft draft) {
    const int first_direct = count(directs);
    const int first_task = count(tasks);
    int row = layout.stems;
    for (auto& direct : draft.directs) {
      StemGroup& group = direct.second;
      group.direct = row;
      for (int k = 0; k < group.size; ++k)
        directs.push_back({group.levels[1], group.links[2], group.last[k], row++});
    }
    const Places places = add_groups(draft, row);
    for (LeafPlan::Function& function : draft.functions) {
      const std::vector<LevelSum>& parts = at(all.functions, function.number);
      // The start is the trace of all the levels' projectors, which is 1 for each electron.
      if (parts[0].slots == 1 && parts[0].factors[0] == 0) {
        function.leaves.emplace(std::pair(layout.factors, layout.factors), layout.factors);
        continue;
      }
      for (const LevelSum& part : parts)
        function.leaves.emplace(places.at({kin_of(part), last_of(part)}),
                                layout.factors + part.factors[0]);
    }
    batches.push_back({first_direct, count(directs) - first_direct, first_task,
                       count(tasks) - first_task, leaves.add(draft.functions)});
  }

  /// The longest first. A GPU's warp keeps step, so it gets groups of one shape, and mostly at one
  /// electron. Their rows are side by side, and so in different banks of its shared memory.
  Places add_groups(Draft& draft, int row) {
    const auto longer = [](const Named& a, const Named& b) {
      const auto shape = [](const StemGroup& group) {
        return std::tuple(group.slots, group.size, group.links[2] > 0, group.has_twins);
      };
      return shape(a.second) > shape(b.second);
    };
    std::stable_sort(draft.groups.begin(), draft.groups.end(), longer);
    Places places;
    for (auto next = draft.groups.begin(); next != draft.groups.end();) {
      const auto alike =
          static_cast<int>(std::upper_bound(next, draft.groups.end(), *next, longer) - next);
      for (int k = 0; k < alike * layout.n; ++k)
        tasks.push_back({count(groups) + k % alike, k / alike});
      while (tasks.size() % 32 != 0) tasks.push_back({-1, 0});
      for (int k = 0; k < alike; ++k, ++next) {
        StemGroup& group = groups.emplace_back(next->second);
        group.first = row + k;
        group.stride = alike;
        if (group.slots == 2) group.direct = draft.directs.at(directs_of(group)).direct;
        for (int j = 0; j < group.size; ++j)
          places[{next->first, group.last[j]}] = {group.row(j),
                                                  group.has_twins ? group.twin(j) : group.row(j)};
      }
      row += alike * groups.back().rows();
    }
    layout.end = std::max(layout.end, row);
    return places;
  }
};

}  // namespace ergodyn::detail::fclse
