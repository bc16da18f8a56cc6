// This rank's lattices, and the steps that it takes them through.
#pragma once

#include <ergodyn/comm/halo.hpp>
#include <ergodyn/engines/coloured_sweep/cuda/launcher.hpp>
#include <ergodyn/engines/coloured_sweep/detail/partition.hpp>
#include <ergodyn/engines/coloured_sweep/detail/sums.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::sweep {

/// The sweep whose random numbers are kept for starts.
inline constexpr Index start_sweep = (Index{1} << 48) - 1;

template <class Space, class Site, class Generator>
class Batch {
 public:
  template <class Order>
  Batch(const Space& space, const Partition& part, const SweepParameters<Order>& given)
      : space_(space),
        part_(part),
        resident_(given.tuning.resident && !part.cut()),
        launcher_(space, given.tuning),
        halo_(space, part.slabs, part.owned(), 1, 2 * part.my_lattices()),
        words_(zeros<Word<Site>>(space, "ergodyn::sweep::words",
                                 2 * part.my_lattices() * halo_.whole().cells())) {
    std::vector<RandomKey> keys;
    for (Index replica = part.my_replicas.begin; replica < part.my_replicas.end(); ++replica) {
      for (const std::uint64_t stream : given.groups)
        keys.push_back(random_key<Generator>(given.seed, scramble(stream) + to_size(replica)));
    }
    keys_ = to_buffer(space, "ergodyn::sweep::keys", keys);
  }

  const Space& space() const { return space_; }
  const Partition& partition() const { return part_; }
  const Buffer<Word<Site>, Space>& words() const { return words_; }
  Lattices<Site> lattices() const {
    return {part_.geometry, words_.data(),       halo_.whole(),
            keys_.data(),   part_.my_lattices(), part_.groups};
  }

  Index step() const { return step_; }

  /// Counts that many steps as taken, and returns them.
  Range take(Index steps) {
    require_within<Index>("steps", steps, 0, start_sweep / part_.tiling.hits - step_);
    return {std::exchange(step_, step_ + steps), steps};
  }

  /// One checkerboard sweep.
  template <class Rule>
  void sweep(const Rule& rule, Index number) {
    const Job<Site, Generator, Rule> job{lattices(), rule};
    for (int colour = 0; colour < 2; ++colour) {
      halo_.overlap({words_.data() + colour * stored(), part_.my_lattices(), 2 * stored()},
                    std::min(patch_words<Space>, 16),
                    [&](const Box& box) { launcher_.pass(job, box, colour, number); });
    }
  }

  template <class Rule>
  void advance(Index count, const Rule& rule) {
    const Job<Site, Generator, Rule> job{lattices(), rule};
    const int hits = part_.tiling.hits;
    const Range steps = take(count);
    const Range sweeps{steps.begin * hits, steps.count * hits};
    if (part_.tiling.tile > 0) {
      for (Index first = sweeps.begin; first < sweeps.end(); first += hits) {
        for (int colour = 0; colour < 2; ++colour) {
          launcher_.visit(job, {part_.tiles, part_.slabs.mine(), colour, {first, hits}});
          fill_ghosts();
        }
      }
    } else if (count > 0 && !(resident_ && launcher_.resident(job, sweeps))) {
      for (Index number = sweeps.begin; number < sweeps.end(); ++number) sweep(rule, number);
    }
  }

  void fill_ghosts() {
    halo_.start({words_.data(), 2 * part_.my_lattices(), stored()});
    halo_.finish();
  }

  /// For each of this rank's lattices, over all of it. They are on the device until the next sum.
  template <class Term>
  const TotalSum<Term, Site>* sum(const Term& term) const {
    auto* const totals = sum_box(space_, lattices(), part_.owned(), term, workspace_);
    if (!part_.cut()) return totals;
    auto all = on_host(totals);
    part_.ranks.sum(all);
    copy_from_host(space_, totals, all.data(), std::ssize(all));
    return totals;
  }

  /// From one value for each of this rank's lattices.
  template <class T>
  std::vector<T> on_host(const T* values) const {
    return fetch(space_, values, part_.my_lattices());
  }

  /// Lattices `first`, `first + every` and so on: each colour is a table with a row for each.
  void serialize(Archive& archive, int first, int every) {
    using Unit = std::conditional_t<std::is_arithmetic_v<Site>, Word<Site>, unsigned char>;
    const Box box = part_.owned();
    const Index word = sizeof(Word<Site>) / (std::is_arithmetic_v<Site> ? sizeof(Word<Site>) : 1);
    const Index layer = word * columns_of(box);
    const Index rows = part_.groups / every;
    const Distribution table{part_.replicas * rows,
                             word * part_.geometry.words.cells(),
                             {layer * box.begin[layer_axis], layer * box.size[layer_axis]},
                             {part_.my_replicas.begin * rows, part_.my_replicas.count * rows},
                             2 * word * stored() * every};
    archive.value("step", step_);
    for (int colour = 0; colour < 2; ++colour) {
      Word<Site>* const start =
          words_.data() + (2 * first + colour) * stored() + halo_.whole().number_of(box.begin);
      const Buffer<Unit, Space> view(
          reinterpret_cast<Unit*>(start),
          to_size((table.my_rows.count - 1) * table.pitch + table.mine.count));
      archive.array(space_, concat("colour_", colour), view, table);
    }
    if (archive.loading()) fill_ghosts();
  }

 private:
  /// The words of one colour of a lattice, with its ghosts.
  Index stored() const { return halo_.whole().cells(); }

  Space space_;
  Partition part_;
  bool resident_;
  Launcher<Space> launcher_;
  Halo<Word<Site>, Space> halo_;
  Buffer<Word<Site>, Space> words_;
  Buffer<RandomKey, Space> keys_;
  mutable Workspace<Space> workspace_;
  Index step_ = 0;
};

}  // namespace ergodyn::detail::sweep
