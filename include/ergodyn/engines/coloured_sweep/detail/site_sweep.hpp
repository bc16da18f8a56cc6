// SiteSweep: owns this rank's lattices of a ColouredSweep, and runs checkerboard and tiled sweeps
// on them, with the halo exchanges in between. geometry.hpp has the memory layout.
#pragma once

#include <ergodyn/comm/halo.hpp>
#include <ergodyn/engines/coloured_sweep/cuda/launcher.hpp>
#include <ergodyn/engines/coloured_sweep/detail/decomposition.hpp>
#include <ergodyn/engines/coloured_sweep/detail/readout.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::sweep {

/// The sweep number reserved for ColouredSweep::start. Steps use the numbers below it.
inline constexpr Index start_sweep = (Index{1} << 48) - 1;

/// The implementation behind ColouredSweep. Under MPI, every rank makes the same calls.
template <class Space, class Site, class Generator>
class SiteSweep {
 public:
  template <class Order>
  SiteSweep(const Space& space, const Decomposition& decomposition,
            const SweepParameters<Order>& parameters)
      : space_(space),
        decomposition_(decomposition),
        resident_(parameters.tuning.resident && !decomposition.in_slabs()),
        launcher_(space, parameters.tuning),
        halo_(space, decomposition.slabs, decomposition.owned(), 1,
              2 * decomposition.local_lattices()),
        words_(zeros<Word<Site>>(space, "ergodyn::sweep::words",
                                 2 * decomposition.local_lattices() * halo_.whole().cells())) {
    std::vector<RandomKey> keys;
    for (Index replica = decomposition.local_replicas.begin;
         replica < decomposition.local_replicas.end(); ++replica) {
      for (const std::uint64_t stream : parameters.groups)
        keys.push_back(random_key<Generator>(parameters.seed, scramble(stream) + to_size(replica)));
    }
    keys_ = to_buffer(space, "ergodyn::sweep::keys", keys);
  }

  const Space& space() const { return space_; }
  const Decomposition& decomposition() const { return decomposition_; }
  const Buffer<Word<Site>, Space>& words() const { return words_; }
  BatchView<Site> lattices() const {
    return {decomposition_.geometry,         words_.data(),        halo_.whole(), keys_.data(),
            decomposition_.local_lattices(), decomposition_.groups};
  }

  Index step() const { return step_; }

  /// Adds `steps` to the step count, and returns the numbers of those steps for the caller to
  /// perform.
  Range claim_steps(Index steps) {
    require_within<Index>("steps", steps, 0, start_sweep / decomposition_.tiling.hits - step_);
    return {std::exchange(step_, step_ + steps), steps};
  }

  /// Queues one checkerboard sweep, with the random numbers of sweep `number`. A slab's outer
  /// layers are updated first, and are sent while its interior is updated.
  template <class Rule>
  void sweep(const Rule& rule, Index number) {
    const SiteUpdater<Site, Generator, Rule> updater{lattices(), rule};
    for (int colour = 0; colour < 2; ++colour) {
      halo_.overlap({words_.data() + colour * words_per_colour(), decomposition_.local_lattices(),
                     2 * words_per_colour()},
                    std::min(patch_words<Space>, 16),
                    [&](const Box& box) { launcher_.update_sites(updater, box, colour, number); });
    }
  }

  /// Queues `count` steps of a TiledOrder.
  template <class Rule>
  void advance(Index count, const Rule& rule) {
    const SiteUpdater<Site, Generator, Rule> updater{lattices(), rule};
    const int hits = decomposition_.tiling.hits;
    const Range steps = claim_steps(count);
    const Range sweeps{steps.begin * hits, steps.count * hits};
    if (decomposition_.tiling.tile > 0) {
      for (Index first = sweeps.begin; first < sweeps.end(); first += hits) {
        for (int colour = 0; colour < 2; ++colour) {
          launcher_.sweep_tiles(
              updater, {decomposition_.tiles, decomposition_.slabs.mine(), colour, {first, hits}});
          fill_ghosts();
        }
      }
    } else if (count > 0 && !(resident_ && launcher_.try_resident_sweeps(updater, sweeps))) {
      for (Index number = sweeps.begin; number < sweeps.end(); ++number) sweep(rule, number);
    }
  }

  /// Exchanges the ghost layers of both colours with the neighbouring ranks.
  void fill_ghosts() {
    halo_.start({words_.data(), 2 * decomposition_.local_lattices(), words_per_colour()});
    halo_.finish();
  }

  /// Sums the term over each of this rank's lattices, including the slabs on other ranks. Returns a
  /// device pointer that is valid until the next sum.
  template <class Term>
  const TotalSum<Term, Site>* sum(const Term& term) const {
    auto* const totals = sum_box(space_, lattices(), decomposition_.owned(), term, workspace_);
    if (!decomposition_.in_slabs()) return totals;
    auto all = to_host(totals);
    decomposition_.ranks.sum(all);
    copy_from_host(space_, totals, all.data(), std::ssize(all));
    return totals;
  }

  /// Copies one value per local lattice from the device, and waits for them.
  template <class T>
  std::vector<T> to_host(const T* values) const {
    return fetch(space_, values, decomposition_.local_lattices());
  }

  /// Archives the step count and lattices `first`, `first + every` and so on. Each colour is a
  /// table with one row per lattice and no ghosts. A Site that is not a number is stored as bytes.
  void serialize(Archive& archive, int first, int every) {
    using Unit = std::conditional_t<std::is_arithmetic_v<Site>, Word<Site>, unsigned char>;
    const Box box = decomposition_.owned();
    const Index word = sizeof(Word<Site>) / (std::is_arithmetic_v<Site> ? sizeof(Word<Site>) : 1);
    const Index layer = word * cells_per_layer(box);
    const Index rows = decomposition_.groups / every;
    const Distribution table{
        decomposition_.replicas * rows,
        word * decomposition_.geometry.words.cells(),
        {layer * box.begin[layer_axis], layer * box.size[layer_axis]},
        {decomposition_.local_replicas.begin * rows, decomposition_.local_replicas.count * rows},
        2 * word * words_per_colour() * every};
    archive.value("step", step_);
    for (int colour = 0; colour < 2; ++colour) {
      Word<Site>* const start = words_.data() + (2 * first + colour) * words_per_colour() +
                                halo_.whole().number_of(box.begin);
      const Buffer<Unit, Space> view(
          reinterpret_cast<Unit*>(start),
          to_size((table.my_rows.count - 1) * table.pitch + table.mine.count));
      archive.array(space_, concat("colour_", colour), view, table);
    }
    if (archive.loading()) fill_ghosts();
  }

 private:
  /// The words stored for one colour of one lattice, ghosts included.
  Index words_per_colour() const { return halo_.whole().cells(); }

  Space space_;
  Decomposition decomposition_;
  bool resident_;
  Launcher<Space> launcher_;
  Halo<Word<Site>, Space> halo_;
  Buffer<Word<Site>, Space> words_;
  Buffer<RandomKey, Space> keys_;
  mutable Workspace<Space> workspace_;
  Index step_ = 0;
};

}  // namespace ergodyn::detail::sweep
