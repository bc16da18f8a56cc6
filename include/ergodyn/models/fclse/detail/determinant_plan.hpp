// Plans, once and on the host, the work of FC-LSE's determinant kernel (determinants.hpp).
//
// At a sample point, a function is a sum of terms. Each term is the sum over the electrons of a
// partial sum (see partial_sums.hpp) times a one-electron factor. The partial sums of all the
// functions would not fit in a team's scratch memory, so the functions are split into batches. For
// each batch the kernel computes the direct sums, then the partial sums, and then the functions;
// the next batch reuses the same scratch rows. The plan lists that work in an order that suits a
// GPU's warps.
//
// A function's exchanged form is the one in which two slots have swapped their orbitals; see
// determinant_functions.hpp, which also explains slots, levels and factors.
#pragma once

#include <ergodyn/models/fclse/detail/determinant_functions.hpp>
#include <ergodyn/models/fclse/detail/partial_sums.hpp>

#include <span>

namespace ergodyn::detail::fclse {

/// A few functions with the same partial sums. One thread evaluates them together, because reading
/// the partial sums is most of the cost.
struct FunctionGroup {
  static constexpr int max_size = 3;

  Array<int, max_size> functions;  ///< their columns in the output
  int size;                        ///< the number of functions; 0 in a group that is only padding
  bool has_exchanged;  ///< whether each function has an exchanged form, in the next column
  int first;           ///< its first term
  int end;             ///< one past its last term
};

/// One term of each function in a group, as rows of the team's scratch.
struct FunctionTerm {
  int partial_sum;
  int exchanged;                                  ///< the exchanged partial sum
  Array<int, FunctionGroup::max_size> factors{};  ///< the first slot's factor in each function
};

/// The last phase of every batch: the groups of functions, and their terms.
struct TermPlan {
  using SumRows = std::pair<int, int>;  ///< a partial sum and its exchanged form

  /// A function before it is put in a group.
  struct Function {
    int column;
    bool has_exchanged;
    std::multimap<SumRows, int> terms;  ///< the row of each term's factor
  };

  /// The groups of one batch.
  struct Batch {
    int first;
    int groups;
    int width;  ///< the most functions in a group
  };

  std::vector<FunctionGroup> groups;
  std::vector<FunctionTerm> terms;

  /// Groups the functions of one batch. Each two neighbouring threads of a GPU get groups with the
  /// same factors, which shared memory then serves at half the cost.
  Batch add(const std::vector<Function>& functions) {
    const int first = count(groups);
    const int width =
        std::min(FunctionGroup::max_size, 1 + (count(functions) - 1) / functions_per_width);
    std::map<std::pair<bool, std::vector<SumRows>>, std::vector<const Function*>> by_partial_sums;
    for (const Function& function : functions) {
      std::vector<SumRows> partial_sums;
      for (const auto& term : function.terms) partial_sums.push_back(term.first);
      by_partial_sums[{function.has_exchanged, partial_sums}].push_back(&function);
    }
    // The key starts with minus the number of terms, so that the longest groups come first.
    std::map<std::pair<int, std::vector<int>>, std::vector<FunctionGroup>> by_factors;
    for (const auto& entry : by_partial_sums) {
      const std::span all(entry.second);
      for (int k = 0; k < std::ssize(all); k += width) {
        const FunctionGroup group = make_group(all.subspan(to_size(k)), width);
        std::vector<int> factors;
        for (const FunctionTerm& term : std::span(terms).subspan(to_size(group.first)))
          factors.insert(factors.end(), term.factors.values, std::end(term.factors.values));
        by_factors[{group.first - group.end, factors}].push_back(group);
      }
    }
    for (const auto& run : by_factors) {
      groups.insert(groups.end(), run.second.begin(), run.second.end());
      if (run.second.size() % 2 == 1) groups.push_back({});
    }
    return {first, count(groups) - first, width};
  }

 private:
  /// Groups get one function wider for every so many functions in the batch. Wider groups would
  /// leave most of a GPU's block idle.
  static constexpr int functions_per_width = 250;

  /// Makes a group of the first `width` functions, and appends its terms. If there are fewer
  /// functions, the last is repeated, and the kernel does not store the repeats.
  FunctionGroup make_group(std::span<const Function* const> functions, int width) {
    const int size = std::min(width, static_cast<int>(functions.size()));
    FunctionGroup group{{}, size, functions[0]->has_exchanged, count(terms), count(terms)};
    for (const auto& [rows, factor] : functions[0]->terms)
      terms.push_back({rows.first, rows.second});
    for (int k = 0; k < width; ++k) {
      const Function& function = *functions[to_size(std::min(k, size - 1))];
      group.functions[k] = function.column;
      group.end = group.first;
      for (const auto& term : function.terms) at(terms, group.end++).factors[k] = term.second;
    }
    return group;
  }
};

/// One thread's work: a group of partial sums at one electron.
struct alignas(8) PartialSumTask {
  int group;  ///< −1 for padding, which does nothing
  int e;
};

/// One batch, as ranges in the arrays of the plan.
struct FunctionBatch {
  int first_direct;
  int directs;
  int first_task;
  int tasks;
  TermPlan::Batch functions;
};

/// The whole plan. The antisymmetriser copies its arrays to the device.
class DeterminantPlan {
 public:
  ScratchLayout layout{};
  std::vector<FunctionBatch> batches;
  std::vector<DirectSum> directs;
  std::vector<PartialSumGroup> groups;
  std::vector<PartialSumTask> tasks;
  TermPlan term_plan;

  /// Makes batches that fit in `shared_doubles` of on-chip scratch. If that is too little, the
  /// scratch will be in global memory, and the batches have a fixed size.
  DeterminantPlan(const DeterminantFunctions& basis, Index shared_doubles) {
    std::map<FamilyKey, Family> families;
    int max_pair_power = 0;
    for (int k = 0; k < count(basis.functions); ++k) {
      const std::vector<SlotMonomial>& monomials = at(basis.functions, k);
      Family& family = families[family_of(monomials[0])];
      // An exchanged function directly follows its plain form, and is evaluated with it.
      if (!monomials[0].exchanged) family.functions.push_back({k, false, {}});
      family.functions.back().has_exchanged = monomials[0].exchanged;
      for (const SlotMonomial& monomial : monomials) {
        Variants& variants = family.partial_sums[group_key(monomial)];
        variants.has_exchanged = variants.has_exchanged || monomial.exchanged;
        variants.last_factors.insert(last_factor(monomial));
        max_pair_power = std::max(max_pair_power, std::ranges::max(monomial.pair_powers));
      }
    }
    const int n = count(basis.occupation.levels);
    layout = {n, basis.levels() * n, (basis.levels() + max_pair_power) * n, 0, 0};
    layout.end = layout.partial_sums = layout.factors + count(basis.factors);
    const Index rows = shared_doubles / layout.pitch() - layout.partial_sums;
    // A CPU has no on-chip scratch. Its batches are larger, and so share more direct sums.
    const Index max_rows =
        rows > min_shared_rows ? rows : (shared_doubles > 0 ? gpu_batch_jets : cpu_batch_jets) / n;
    Draft draft;
    for (const auto& family : families) {
      if (!draft.groups.empty() && Draft(draft).add_family(family.second).rows > max_rows)
        add(basis, std::exchange(draft, {}));
      draft.add_family(family.second);
    }
    add(basis, std::move(draft));
  }

 private:
  static constexpr int min_shared_rows = 16;   ///< for a batch, or else global memory is used
  static constexpr int gpu_batch_jets = 2048;  ///< the size of a batch in global memory
  static constexpr int cpu_batch_jets = 8192;  ///< the size of a batch on a CPU
  static constexpr std::size_t warp_size = 32;

  /// The partial sums that are needed for one `group_key`.
  struct Variants {
    bool has_exchanged = false;
    std::set<int> last_factors;
  };

  /// Functions, with partial sums that no other family uses. A batch takes whole families.
  struct Family {
    std::map<SlotMonomial, Variants> partial_sums;
    std::vector<TermPlan::Function> functions;
  };

  /// The number of slots, and the sorted pair powers and levels, which no symmetry of the nuclei
  /// changes. The powers come before the levels, so that a batch needs few direct sums.
  using FamilyKey = std::tuple<int, std::array<int, 3>, std::array<int, 3>>;

  /// All one-slot monomials form one family, because function 0 has a monomial on every level.
  static FamilyKey family_of(SlotMonomial monomial) {
    if (monomial.slots == 1) return {};
    std::ranges::sort(monomial.levels);
    std::ranges::sort(monomial.pair_powers);
    return {monomial.slots, monomial.pair_powers, monomial.levels};
  }

  /// The factor of the last slot, or 0 if the first slot is the only one.
  static int last_factor(const SlotMonomial& monomial) {
    return monomial.slots > 1 ? at(monomial.factors, monomial.slots - 1) : 0;
  }

  /// The monomial without its first and last factors. Equal keys can share a PartialSumGroup.
  static SlotMonomial group_key(SlotMonomial monomial) {
    monomial.exchanged = false;
    monomial.factors = {0, monomial.slots == 3 ? monomial.factors[1] : 0, 0};
    return monomial;
  }

  /// Two-slot groups with equal keys need the same direct sums.
  static std::vector<int> direct_key(const PartialSumGroup& group) {
    std::vector<int> key{group.levels[1], group.pair_powers[2]};
    for (int k = 0; k < group.size; ++k) key.push_back(group.last_factors[k]);
    return key;
  }

  using KeyedGroup = std::pair<SlotMonomial, PartialSumGroup>;  ///< a group with its `group_key`

  /// A batch that is being filled. Its rows are counted, but not yet assigned.
  struct Draft {
    /// By shape, with the costliest first. Groups of one shape run the same instructions.
    std::map<std::tuple<int, int, bool, bool>, std::vector<KeyedGroup>, std::greater<>> groups;
    std::map<std::vector<int>, PartialSumGroup> directs;
    std::vector<TermPlan::Function> functions;
    int rows = 0;

    Draft& add_family(const Family& family) {
      for (const auto& [key, variants] : family.partial_sums) {
        const int total = count(variants.last_factors);
        const Index parts = ceil_div(total, PartialSumGroup::max_size);
        auto last = variants.last_factors.begin();
        for (int part = 0; part < parts; ++part) {
          PartialSumGroup group{key.slots,
                                static_cast<int>(share(total, parts, part).count),
                                variants.has_exchanged,
                                {key.levels[0], key.levels[1], key.levels[2]},
                                {key.pair_powers[0], key.pair_powers[1], key.pair_powers[2]},
                                key.factors[1]};
          for (int k = 0; k < group.size; ++k) group.last_factors[k] = *last++;
          rows += group.rows();
          if (group.slots == 2 && directs.emplace(direct_key(group), group).second)
            rows += group.size;
          groups[{key.slots, group.size, key.pair_powers[2] > 0, group.has_exchanged}].emplace_back(
              key, group);
        }
      }
      functions.insert(functions.end(), family.functions.begin(), family.functions.end());
      return *this;
    }
  };

  /// The rows of each partial sum, by its `group_key` and its last factor.
  using RowMap = std::map<std::pair<SlotMonomial, int>, TermPlan::SumRows>;

  /// Assigns the rows of a batch, and appends its work to the plan.
  void add(const DeterminantFunctions& basis, Draft draft) {
    const int first_direct = count(directs);
    const int first_task = count(tasks);
    int row = layout.partial_sums;
    for (auto& direct : draft.directs) {
      PartialSumGroup& group = direct.second;
      group.direct_row = row;
      for (int k = 0; k < group.size; ++k)
        directs.push_back({group.levels[1], group.pair_powers[2], group.last_factors[k], row++});
    }
    const RowMap row_map = add_groups(draft, row);
    for (TermPlan::Function& function : draft.functions) {
      const std::vector<SlotMonomial>& monomials = at(basis.functions, function.column);
      // In function 0 the projectors of all the levels add up to 1 at each electron, which is
      // factor 0.
      if (monomials[0].slots == 1 && monomials[0].factors[0] == 0) {
        function.terms.emplace(std::pair(layout.factors, layout.factors), layout.factors);
        continue;
      }
      for (const SlotMonomial& monomial : monomials)
        function.terms.emplace(row_map.at({group_key(monomial), last_factor(monomial)}),
                               layout.factors + monomial.factors[0]);
    }
    batches.push_back({first_direct, count(directs) - first_direct, first_task,
                       count(tasks) - first_task, term_plan.add(draft.functions)});
  }

  /// Assigns rows from `row` on to the groups, and makes their tasks, with the costliest first. A
  /// warp gets groups of one shape, mostly at one electron, so that it does not diverge. Their rows
  /// are adjacent, and so lie in different banks of shared memory.
  RowMap add_groups(const Draft& draft, int row) {
    RowMap row_map;
    for (const auto& [shape, members] : draft.groups) {
      const int size = count(members);
      for (int k = 0; k < size * layout.n; ++k)
        tasks.push_back({count(groups) + k % size, k / size});
      while (tasks.size() % warp_size != 0) tasks.push_back({-1, 0});
      for (int k = 0; k < size; ++k) {
        PartialSumGroup& group = groups.emplace_back(at(members, k).second);
        group.first_row = row + k;
        group.stride = size;
        if (group.slots == 2) group.direct_row = draft.directs.at(direct_key(group)).direct_row;
        for (int j = 0; j < group.size; ++j)
          row_map[{at(members, k).first, group.last_factors[j]}] = {
              group.row(j), group.has_exchanged ? group.exchanged_row(j) : group.row(j)};
      }
      row += size * groups.back().rows();
    }
    layout.end = std::max(layout.end, row);
    return row_map;
  }
};

}  // namespace ergodyn::detail::fclse
